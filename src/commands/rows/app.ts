// A task's app: the server that runs in its worktree.
import * as z from 'zod/mini';
import { messageOf } from '../../base/log';
import { type Server, urlOf } from '../../model/forks/app';
import { MAX_FORKS } from '../../model/forks/comparison';
import type { AppQuestion, Threads } from '../../threads/threads';
import type { Plan } from '../consent';
import { OF_TASK, textOrNull, threadId } from '../fields';
import { type Caller, row } from '../row';
import { scriptPlan } from './scripts';

const Address = z.object({ port: z.number(), url: z.string() });
const addressOf = (server: Server): z.infer<typeof Address> => ({ port: server.port, url: urlOf(server) });
const RUNS = { effect: 'needsConsent', asks: 'anyone' } as const;

/** One question for all the apps that need one. */
async function planFor(
  { tasks }: Threads,
  ids: string[],
  caller: Caller,
): Promise<(Plan & { about: AppQuestion[] }) | null> {
  const about = (await Promise.all(ids.map((id) => tasks.apps.question(id)))).filter((each) => each !== null);
  const plans = about.map(({ threadId: id, script, unseen }) => ({
    ...scriptPlan(`the app of ${caller.describe(id)}`, script, unseen),
    name: caller.describe(id),
  }));
  if (plans.length < 2) return plans[0] ? { ...plans[0], about } : null;
  const detail = plans.map((plan) => `${plan.name}: ${plan.detail.replace('\n\n', '\n')}`).join('\n\n');
  return { question: `Run the apps of ${plans.length} tasks?`, detail, button: 'Run', about };
}

export const APP = {
  runApp: row({
    ...OF_TASK,
    ...RUNS,
    title: 'Run App',
    icon: 'play',
    summary:
      "Runs the repository's run action, or else the `dev` or `start` script of package.json, unless the task has a server already. It asks as `runAction` does, and resolves when the app listens.",
    output: Address,
    plan: (threads, args, caller) => planFor(threads, [args.threadId], caller),
    run: async ({ tasks }, args, _caller, plan) => addressOf(await tasks.apps.run(args.threadId, plan?.about[0])),
  }),
  openApp: row({
    ...OF_TASK,
    title: 'Open App',
    icon: 'globe',
    summary: "Does `runApp`, and opens the app in VS Code's Simple Browser.",
  }),
  appOutput: row({
    ...OF_TASK,
    title: 'Show App Output',
    palette: 'app',
    effect: 'reads',
    summary:
      "Gives what the task's server has printed. `url` is null while nothing of the task's listens, and `output` is null if a terminal has it.",
    output: z.object({ url: textOrNull, output: textOrNull }),
    run: ({ tasks }, args) => tasks.apps.read(args.threadId),
    result: ({ server, output }) => ({ url: server && urlOf(server), output }),
  }),
  stopApp: row({
    ...OF_TASK,
    title: 'Stop App',
    palette: 'app',
    summary:
      "Ends the task's server, whether a turn, an action or `runApp` started it. Another program on its port is left alone.",
    run: ({ tasks }, args) => tasks.apps.stop(args.threadId),
    done: 'Stopped the app of',
  }),
  runSideBySide: row({
    ...RUNS,
    title: 'Run Side by Side',
    palette: 'never',
    summary:
      'Does `runApp` for each of these tasks, with one question. One that does not listen has a null `url` and a `reason`. By hand, they open beside each other.',
    input: { threadIds: z.array(z.string()).check(z.minLength(1), z.maxLength(MAX_FORKS)) },
    output: z.array(z.object({ threadId, url: textOrNull, reason: z.optional(z.string()) })),
    async plan(threads, args, caller) {
      return planFor(threads, await Promise.all(args.threadIds.map((id) => threads.catalog.require(id))), caller);
    },
    async run({ catalog, tasks }, args, _caller, plan) {
      const ids = await Promise.all(args.threadIds.map((id) => catalog.require(id)));
      return Promise.all(
        ids.map((id) =>
          tasks.apps
            .run(
              id,
              plan?.about.find((each) => each.threadId === id),
            )
            .then(
              (server) => ({ threadId: id, url: urlOf(server) }),
              (error: unknown) => ({ threadId: id, url: null, reason: messageOf(error) }),
            ),
        ),
      );
    },
  }),
};
