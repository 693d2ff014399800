// Tasks that wait: for a free slot, for each other, or for a time.
import * as z from 'zod/mini';
import { titleOfEntry } from '../../model/backlog/entry';
import { isLate } from '../../model/backlog/schedule';
import { readTaskList } from '../../model/backlog/taskList';
import { summaryWords } from '../../model/backlog/view';
import type { Threads } from '../../threads/threads';
import { CommandError } from '../errors';
import { internal, text, textOrNull, texts, threadId } from '../fields';
import { handOver, NewResult, planHandover, TASK_CHOICES, TERMS } from '../handover';
import { type Caller, row } from '../row';

const taskId = z.string();
const OF_WAITING = { palette: 'never', inPages: true, effect: 'acts' } as const;
const Named = z.object({ threadId, title: z.string() });
const iso = (time: number): string => new Date(time).toISOString();

/** That of the folder, or else those of the caller's workspace. */
async function repositoriesOf(
  { backlog }: Threads,
  cwd: string | undefined,
  { projects }: Caller,
  everywhere = false,
): Promise<string[]> {
  if (cwd !== undefined) return [await backlog.repositoryOf(cwd)];
  return backlog.repositories(
    (folder) => everywhere || projects.workspace.length === 0 || projects.of(folder).inWorkspace,
  );
}

function promptsOf({ texts, list }: { texts?: string[]; list?: string }): ReturnType<typeof readTaskList>['tasks'] {
  if ((texts === undefined) === (list === undefined))
    throw new CommandError('wrongCall', 'Give one of "texts" and "list".');
  const { tasks, problem } = texts
    ? { tasks: texts.map((text) => ({ text, after: [] })), problem: null }
    : readTaskList(list ?? '');
  if (problem || tasks.length === 0)
    throw new CommandError('wrongCall', `${problem ?? 'The list is empty.'} No task was made.`);
  return tasks;
}

export const BACKLOG = {
  newTasks: row({
    title: 'New Tasks from a List…',
    icon: 'checklist',
    inPages: true,
    summary:
      'Makes a waiting task of each of `texts`, or of each item of a pasted `list`, where "(after 2)" at the end of an item names another. They start in order as slots come free, and open no tabs. The other fields are as for `new`. With no argument it opens the page that takes a list.',
    effect: 'acts',
    asks: 'user',
    input: { cwd: z.string(), texts, list: text, ...TASK_CHOICES, ...TERMS },
    output: z.array(NewResult),
    plan: (threads, args, caller) => planHandover(threads, args, caller, promptsOf(args).length),
    run: (threads, args, _caller, plan) => handOver(threads, { ...args, prompts: promptsOf(args) }, plan),
  }),
  addIssues: row({
    ...OF_WAITING,
    title: 'Add Issues to the List…',
    summary: "Asks for several of the repository's open issues, and adds their text to the list in the board's form.",
    input: { cwd: z.string() },
  }),
  startTask: row({
    ...OF_WAITING,
    title: 'Start Waiting Task Now',
    summary:
      'Starts a waiting task at once, on the work that the tasks before it have now. For a schedule, it starts a run.',
    input: { taskId },
    output: NewResult,
    async run({ backlog }, args) {
      const { sourceThreadId: _, ...started } = await backlog.start(args.taskId);
      return started;
    },
  }),
  editTask: row({
    ...OF_WAITING,
    title: 'Edit Waiting Task',
    summary:
      'Changes the prompt of a waiting task, or what it waits for. An empty `at` or `repeat` removes that. `landWhenGreen` can also be changed once it has started.',
    input: { taskId, text, ...TERMS },
    async plan(threads, { taskId, landWhenGreen }, caller) {
      const entry = threads.backlog.find(taskId);
      const isNew = entry && landWhenGreen && !entry.landWhenGreen;
      return isNew ? planHandover(threads, { cwd: entry.order.cwd, landWhenGreen }, caller, 1) : null;
    },
    asks: 'user',
    async run({ backlog }, { taskId, ...changes }, _caller, plan) {
      if (plan?.scripts) await backlog.agreeTo(plan.cwd, plan.scripts);
      await backlog.edit(taskId, changes);
    },
  }),
  moveTask: row({
    ...OF_WAITING,
    title: 'Move Waiting Task',
    summary: 'Gives a waiting task another place in the order in which they start. The first is 0.',
    input: { taskId, to: z.optional(z.int().check(z.nonnegative())), by: internal(z.enum(['up', 'down'])) },
    run: ({ backlog }, { taskId, to = 0, by }) => backlog.move(taskId, by ?? to),
  }),
  cancelTask: row({
    ...OF_WAITING,
    title: 'Cancel Waiting Task',
    summary:
      'Takes a waiting task or a schedule away, and returns its prompt. Tasks that were to come after it then wait for you.',
    asks: 'user',
    input: { taskId },
    output: z.object({ text: z.string() }),
    plan({ backlog }, args, { kind }) {
      const entry = kind === 'user' && backlog.find(args.taskId);
      if (!entry) return null;
      const detail = entry.repeat ? 'Its prompt and its history are deleted. Its runs stay.' : 'Its prompt is deleted.';
      return { question: `Cancel “${titleOfEntry(entry)}”?`, detail, button: 'Cancel Task' };
    },
    run: async ({ backlog }, args) => ({ text: await backlog.cancel(args.taskId) }),
  }),
  pauseTasks: row({
    title: 'Pause Waiting Tasks',
    inPages: true,
    summary:
      'Keeps the waiting tasks and the schedules from starting, and Land When Green from landing. Running turns go on.',
    effect: 'acts',
    input: { cwd: text, everywhere: internal(z.boolean()) },
    async run(threads, { cwd, everywhere }, caller) {
      await threads.backlog.pause(await repositoriesOf(threads, cwd, caller, everywhere));
    },
  }),
  resumeTasks: row({
    title: 'Resume Waiting Tasks',
    inPages: true,
    summary: 'Lets them go on after `pauseTasks` or `stopAll`, and tries those again that could not be started.',
    effect: 'acts',
    input: { cwd: text, everywhere: internal(z.boolean()) },
    async run(threads, { cwd, everywhere }, caller) {
      for (const repository of await repositoriesOf(threads, cwd, caller, everywhere))
        await threads.backlog.resume(repository);
    },
  }),
  backlog: row({
    summary:
      "Says what has become of the tasks that were handed over since the summary was last dismissed, and lists those that wait, with each schedule's past runs.",
    effect: 'reads',
    input: { cwd: z.string() },
    output: z.object({
      summary: z.string(),
      landed: z.array(Named),
      ready: z.array(Named),
      needsYou: z.array(z.object({ threadId: textOrNull, title: z.string(), reason: z.string() })),
      waiting: z.array(
        z.object({
          taskId,
          title: z.string(),
          text: z.string(),
          reason: z.string(),
          after: z.array(z.string()),
          at: textOrNull,
          repeat: textOrNull,
          landWhenGreen: z.boolean(),
          runs: z.array(
            z.object({ threadId, dueAt: z.string(), late: z.boolean(), outcome: z.string(), answer: z.string() }),
          ),
        }),
      ),
    }),
    async run({ backlog, views, wake }, { cwd }) {
      const wanted = await backlog.repositoryOf(cwd);
      wake();
      const { summary, waiting } = await views.backlog.read((_cwd, repository) => repository === wanted);
      const { landed, ready, needsYou } = summary;
      const rows = waiting.map(({ taskId, title, text, reason, after, at, repeat, landWhenGreen, history }) => {
        const runs = history.map(({ threadId, dueAt, startedAt, outcome, answer }) => ({
          threadId,
          dueAt: iso(dueAt),
          late: isLate(dueAt, startedAt),
          outcome,
          answer,
        }));
        return { taskId, title, text, reason, after, at: at === null ? null : iso(at), repeat, landWhenGreen, runs };
      });
      return { summary: summaryWords(summary), landed, ready, needsYou, waiting: rows };
    },
  }),
  dismissSummary: row({
    inPages: true,
    summary: 'Takes the tasks that have ended out of that summary.',
    effect: 'acts',
    input: { cwd: text, everywhere: internal(z.boolean()) },
    async run(threads, { cwd, everywhere }, caller) {
      for (const repository of await repositoriesOf(threads, cwd, caller, everywhere))
        await threads.backlog.dismissSummary(repository);
    },
  }),
};
