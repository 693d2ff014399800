// A repository's scripts, as they run in a task's worktree.
import * as z from 'zod/mini';
import { endWords, hasPassed, type Unseen } from '../../model/forks/job';
import { someOf } from '../../model/forks/snapshot';
import { withUnseenShown } from '../../model/transcript/unseen';
import type { Plan } from '../consent';
import { internal, Message, OF_TASK, text, textOrNull, threadId } from '../fields';
import { row } from '../row';

const NAMED_FILES = 20;

/** Shows a script that would run outside the sandbox. */
export function scriptPlan(what: string, script: string, unseen: Unseen | null): Plan {
  const terms = unseen
    ? `It runs outside the sandbox, and can run what Codex may have written in ${someOf(unseen.files, NAMED_FILES)}.`
    : 'It runs in the worktree, outside the sandbox. You are asked again if it changes, or Codex changes the files.';
  return { question: `Run ${what}?`, detail: `${withUnseenShown(script)}\n\n${terms}`, button: 'Run' };
}

const ALLOW_NETWORK: Plan = {
  question: "Let this repository's checks use the network?",
  detail:
    'A check runs code that Codex wrote. That code could then reach the internet and the services on this machine, and send them what it can read. Deny the Network to Checks takes this back.',
  button: 'Allow',
};

export const SCRIPTS = {
  setUp: row({
    ...OF_TASK,
    title: 'Run Set-up',
    summary:
      'Tries the set-up again. `choice` is `run`, `skip` or `cancel`, and `run` agrees to the script that is being asked about, outside the sandbox.',
    effect: 'needsConsent',
    input: { threadId, choice: z.optional(z.enum(['run', 'skip', 'cancel'])), jobId: internal(z.string()) },
    plan({ tasks }, { threadId, choice }) {
      if (choice !== 'run') return null;
      const job = tasks.jobs.of('setup', threadId);
      const offer = job?.stage.type === 'asking' ? job.stage.offer : undefined;
      const scripts = {
        'Set-up': offer?.setup ?? job?.script,
        'Clean-up, on removal': offer?.cleanup,
        'Check, in the sandbox after each turn': offer?.check,
      };
      const script = Object.entries(scripts)
        .flatMap(([use, lines]) => (lines ? `# ${use}\n${lines}` : []))
        .join('\n\n');
      return { ...scriptPlan("the repository's scripts", script, offer?.unseen ?? null), jobId: job?.id };
    },
    run({ tasks }, { threadId, choice, jobId }, _caller, plan) {
      if (choice === 'cancel') return tasks.jobs.cancel(threadId, 'setup');
      if (choice === 'skip') return tasks.setUp.skip(threadId);
      return tasks.setUp.run(threadId, { agree: choice === 'run', jobId: jobId ?? plan?.jobId });
    },
  }),
  check: row({
    ...OF_TASK,
    title: 'Run Check',
    icon: 'beaker',
    summary:
      "Runs the check, and resolves when it has ended. A `command` becomes the project's, unless the setting names one. If it did not run to its end, `exitCode` is null and `reason` says why.",
    input: { threadId, command: text },
    output: z.object({
      ok: z.boolean(),
      exitCode: z.nullable(z.number()),
      output: z.string(),
      reason: z.optional(textOrNull),
    }),
    plan: (_threads, { command }) =>
      command === undefined
        ? null
        : { question: "Make this the project's check?", detail: withUnseenShown(command), button: 'Run Check' },
    run: async ({ tasks }, args) => tasks.jobs.ended(await tasks.startCheck(args.threadId, args.command)),
    result(job) {
      const exitCode = job.stage.type === 'exited' ? job.stage.exitCode : null;
      return {
        ok: hasPassed(job),
        exitCode,
        output: job.output,
        ...(exitCode === null && { reason: endWords(job.stage) }),
      };
    },
  }),
  changeCheck: row({ ...OF_TASK, title: 'Change Check Command…', summary: 'Asks for another command, and runs it.' }),
  cancelCheck: row({
    ...OF_TASK,
    title: 'Cancel Check',
    palette: 'checking',
    summary: 'Ends the running check.',
    run: ({ tasks }, args) => tasks.jobs.cancel(args.threadId, 'check'),
  }),
  sendCheck: row({
    ...OF_TASK,
    title: 'Send Failed Check to Codex',
    palette: 'checkFailed',
    summary:
      "Sends the failed check's output to the thread. It refuses a failure that the sandbox seems to have caused.",
    output: Message,
    run: ({ tasks }, args) => tasks.sendCheck(args.threadId),
  }),
  blameCode: row({
    ...OF_TASK,
    title: 'Blame the Code for the Failed Check',
    palette: 'never',
    summary: 'Says that a failure which looks like a refusal by the sandbox is not one, so that `sendCheck` sends it.',
    run: ({ tasks }, args) => tasks.blameCode(args.threadId),
  }),
  allowCheckNetwork: row({
    ...OF_TASK,
    title: 'Allow the Network for Checks…',
    summary:
      "Lets all the repository's checks reach the network and this machine's services. This task's runs again if it was refused them.",
    effect: 'needsConsent',
    asks: 'user',
    plan: async ({ tasks }, args) => ((await tasks.checksAreOnline(args.threadId)) ? null : ALLOW_NETWORK),
    run: ({ tasks }, args) => tasks.chooseCheckNetwork(args.threadId, true),
  }),
  denyCheckNetwork: row({
    ...OF_TASK,
    title: 'Deny the Network to Checks',
    summary: 'Takes back `allowCheckNetwork`. A check still has the network if its thread has.',
    run: ({ tasks }, args) => tasks.chooseCheckNetwork(args.threadId, false),
    done: 'Denied the network to the checks in the repository of',
  }),
  checkInTerminal: row({
    ...OF_TASK,
    title: 'Open Check in Terminal',
    summary: "Types the check's command into a terminal in the worktree, and does not run it.",
  }),
  runAction: row({
    ...OF_TASK,
    title: 'Run Repository Action…',
    summary:
      "Runs one of the repository's actions in a terminal. It asks if the action, or the changes that it could run, have not been approved.",
    effect: 'needsConsent',
    input: { threadId, name: z.string() },
  }),
};
