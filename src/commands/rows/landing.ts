// Putting tasks' work on their target, and what comes after.
import * as z from 'zod/mini';
import { checkPath } from '../../base/disk/userPath';
import { listOf } from '../../base/words/plural';
import type { Landed, Threads } from '../../threads/threads';
import { CommandError } from '../errors';
import { flag, internal, OF_TASK, paths, text, textOrNull, texts, threadId } from '../fields';
import { planLanding } from '../landPlan';
import { applyRemoval, planRemoval } from '../removal';
import { row } from '../row';

interface Chosen {
  threadId?: string;
  threadIds?: string[];
  taskIds?: string[];
  message?: string;
}

/** In the order given, and each once. An id that is nobody's is a wrong call, so nothing lands. */
async function threadsOf(
  { catalog, files }: Threads,
  { threadId, threadIds, taskIds, message }: Chosen,
): Promise<string[]> {
  const given = [threadId, threadIds, taskIds].filter((each) => each !== undefined);
  if (given.length !== 1) throw new CommandError('wrongCall', 'Give one of "threadId", "threadIds" and "taskIds".');
  const found = given.flat().map((id) => files.byId(id.trim())?.threadId ?? catalog.require(id));
  const ids = [...new Set(await Promise.all(found))];
  if (message !== undefined && ids.length > 1)
    throw new CommandError('wrongCall', 'A "message" is for one task, so nothing was landed.');
  return ids;
}

/** The board names the rows that it shows, which can be of several repositories. */
async function landedIn({ files, tasks }: Threads, cwd: string, among?: string[]): Promise<string[]> {
  const folders = among?.map((id) => files.require(id).worktree.folder) ?? [await checkPath(cwd, 'folder')];
  const listed = await tasks.list([...new Set(folders)]);
  return listed.flatMap(({ threadId, state }) =>
    state === 'landed' && (among?.includes(threadId) ?? true) ? threadId : [],
  );
}

export const LANDING = {
  land: row({
    ...OF_TASK,
    title: 'Land…',
    icon: 'git-merge',
    summary:
      'Commits the tasks, checks them together on top of their target, and moves that. It resolves once each has landed, or has a null `commit` and a `reason`. The work goes on if the caller goes, and a second call joins it. `force` is as for `commit`.',
    effect: 'needsConsent',
    asks: 'user',
    input: {
      threadId: text,
      threadIds: texts,
      taskIds: texts,
      message: text,
      force: flag,
      detach: internal(z.boolean()),
    },
    output: z.array(z.object({ threadId, commit: textOrNull, reason: text })),
    async plan(threads, args, caller) {
      const plan = await planLanding(threads, await threadsOf(threads, args), caller, args.message);
      return plan.previews.length > 0 ? plan : null;
    },
    async run(threads, args, caller, agreed) {
      const { landings } = threads;
      const ids = await threadsOf(threads, args);
      const { sheet, previews } = agreed ?? (await planLanding(threads, ids, caller, args.message));
      // Work that has appeared since the user's plan found none has not been agreed to.
      if (!agreed && caller.kind !== 'program' && previews.length > 0)
        throw new Error('The tasks changed meanwhile, so nothing was landed. Choose Land again.');
      const takesMixed = args.force || caller.kind === 'user';
      threads.wake();
      await landings.request(
        previews.map((preview, at) => ({
          preview,
          message: sheet.tasks[at]?.message ?? '',
          mixed: takesMixed ? preview.commit?.mixed : [],
        })),
      );
      for (const { threadId } of previews) await threads.pulls.preferLand(threadId);
      const outcome = (id: string): Landed[] | Promise<Landed> => {
        const refusal = sheet.refused.find(({ threadId }) => threadId === id);
        // Another caller's landing can have begun while this one was reading the task.
        if (refusal && !landings.isUnderWay(id)) return [{ ...refusal, commit: null }];
        return args.detach ? [] : landings.ended(id, caller.signal);
      };
      return (await Promise.all(ids.map(outcome))).flat();
    },
  }),
  cancelLanding: row({
    ...OF_TASK,
    title: 'Cancel Landing',
    palette: 'landing',
    summary: 'Takes the task out of the queue, with its work as it was. It is too late once the target is moving.',
    output: z.object({ cancelled: z.boolean() }),
    async run({ landings, wake }, { threadId }) {
      wake();
      return { cancelled: await landings.cancel(threadId) };
    },
  }),
  undoLand: row({
    ...OF_TASK,
    title: 'Undo Land',
    palette: 'task',
    summary:
      "Takes the task's commit off the target if it is the unpushed tip, and otherwise reverts it, with no check. The task has its work again, in a worktree that is restored if need be. `commit` is the target's tip afterwards.",
    effect: 'needsConsent',
    output: z.object({ commit: z.string() }),
    plan: (_threads, { threadId }, { describe }) => ({
      question: `Take ${describe(threadId)} off its target?`,
      detail: 'Its commit is dropped or reverted, with no check, and the task has its work again.',
      button: 'Undo Land',
    }),
    async run({ files, landings, tidy, wake }, { threadId }) {
      wake();
      const isRemoved = files.require(threadId).last !== null;
      if (isRemoved) landings.requireUndoable(threadId);
      if (isRemoved) await tidy.restore(threadId);
      return { commit: await landings.undo(threadId) };
    },
  }),
  pushTarget: row({
    ...OF_TASK,
    title: 'Push Target',
    palette: 'task',
    summary: "Pushes the task's target to its upstream, with your own Git and hooks, and never by force.",
    effect: 'needsConsent',
    output: z.object({ branch: z.string(), remote: z.string() }),
    plan: (_threads, { threadId }, { describe }) => ({
      question: `Push the target of ${describe(threadId)}?`,
      detail: 'Every commit of that branch that its upstream lacks is pushed.',
      button: 'Push',
    }),
    async run({ files, tasks }, { threadId }, { signal }) {
      const pushed = await files.pushTarget(threadId, signal);
      for (const task of files.known()) if (!task.last) tasks.views.refresh(task.threadId);
      return pushed;
    },
  }),
  tidyLanded: row({
    title: 'Archive and Remove Landed Tasks',
    inPages: true,
    summary: 'Is `tidy` for each task in the repository of `cwd` that has landed. It returns their threads.',
    effect: 'destroys',
    asks: 'user',
    input: { cwd: z.string(), threadIds: internal(paths) },
    output: z.object({ threadIds: paths }),
    async plan(threads, { cwd, threadIds }, caller) {
      const ids = await landedIn(threads, cwd, threadIds);
      const question = `Archive ${listOf(ids.map(caller.describe))}, and remove ${ids.length === 1 ? 'its worktree' : 'their worktrees'}?`;
      return ids.length > 0 ? planRemoval(threads, ids, caller, { question, button: 'Archive and Remove' }) : null;
    },
    async run(threads, { cwd }, caller, plan) {
      const ids =
        plan?.each.map(({ threadId }) => threadId) ?? (caller.kind === 'program' ? await landedIn(threads, cwd) : []);
      return applyRemoval(threads, ids, { archive: true }, caller, plan);
    },
    result: ({ threadIds }) => ({ threadIds }),
  }),
};
