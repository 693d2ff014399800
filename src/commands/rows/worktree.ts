// Opening worktrees, clearing them away, and bringing them back.
import * as z from 'zod/mini';
import { checkPath } from '../../base/disk/userPath';
import { listOf } from '../../base/words/plural';
import { TASK_STATES } from '../../model/forks/taskState';
import {
  flag,
  internal,
  OF_TASK,
  PullRequest,
  paths,
  publicPull,
  STAND,
  text,
  textOrNull,
  texts,
  threadId,
} from '../fields';
import { withWaiting } from '../handover';
import { applyRemoval, planRemoval } from '../removal';
import { row } from '../row';

const AGREEING = { threadId, force: flag, withoutCopy: flag };
const REMOVES = { ...OF_TASK, effect: 'destroys', asks: 'user', input: AGREEING, result: () => {} } as const;

export const WORKTREE = {
  tasks: row({
    summary:
      'Lists the tasks that have a worktree in the repository of `cwd`, oldest first, and then those that wait, in their order. `files` are those of its work, `behind` counts the commits that an update would bring, and `reason` says why it needs you, or what it waits for.',
    effect: 'reads',
    input: { cwd: z.string() },
    output: z.array(
      z.object({
        taskId: z.string(),
        threadId: textOrNull,
        title: z.string(),
        state: z.enum(TASK_STATES),
        reason: textOrNull,
        cwd: textOrNull,
        branch: textOrNull,
        target: textOrNull,
        behind: z.number(),
        files: paths,
        port: z.nullable(z.number()),
        pullRequest: z.nullable(PullRequest),
        ...STAND,
      }),
    ),
    async run(threads, { cwd }) {
      await threads.pulls.catchUp();
      const listed = await withWaiting(threads, cwd, await threads.tasks.list([await checkPath(cwd, 'folder')]));
      return listed.map(({ pull, ...task }) => ({ ...task, pullRequest: pull && publicPull(pull) }));
    },
  }),
  openWorktree: row({
    ...OF_TASK,
    title: 'Open Worktree…',
    summary: 'Opens the worktree `in` a new `window` or a `terminal`.',
    input: { threadId, in: z.enum(['window', 'terminal']) },
  }),
  removeWorktree: row({
    ...REMOVES,
    title: 'Remove Worktree…',
    summary:
      'Removes the worktree. It rejects for work that exists nowhere else, unless forced, and if that work cannot be kept for Restore, unless `withoutCopy` is set.',
    input: { ...AGREEING, others: internal(z.array(z.string())) },
    plan(threads, { threadId, others = [] }, caller) {
      const ids = [threadId, ...others];
      const { folder } = threads.files.require(threadId).worktree;
      const which =
        others.length > 0
          ? `worktrees of ${listOf(ids.map(caller.describe))}`
          : `worktree ${caller.describePath(folder)}`;
      return planRemoval(threads, ids, caller, { question: `Remove the ${which}?`, button: 'Remove' });
    },
    run(threads, { threadId, others = [], ...args }, caller, plan) {
      threads.files.require(threadId);
      return applyRemoval(threads, [threadId, ...others], { ...args, archive: false }, caller, plan);
    },
  }),
  tidy: row({
    ...REMOVES,
    title: 'Archive and Remove Worktree',
    summary: 'Is `removeWorktree`, and then archives the thread.',
    plan(threads, { threadId }, caller) {
      threads.files.require(threadId);
      const question = `Archive ${caller.describe(threadId)}, and remove its worktree?`;
      return planRemoval(threads, [threadId], caller, { question, button: 'Archive and Remove' });
    },
    run(threads, args, caller, plan) {
      threads.files.require(args.threadId);
      return applyRemoval(threads, [args.threadId], { ...args, archive: true }, caller, plan);
    },
  }),
  archiveOtherForks: row({
    ...REMOVES,
    title: 'Archive the Other Forks…',
    palette: 'kin',
    summary: 'Is `tidy` for the other forks in `threadIds`, or else for all the siblings.',
    input: { ...AGREEING, threadIds: texts },
    async plan(threads, args, caller) {
      const ids = await threads.tidy.othersThan(args.threadId, args.threadIds);
      const removes = ids.some((id) => threads.tidy.hasWorktree(id));
      const removal = removes ? `, and remove ${ids.length === 1 ? 'its worktree' : 'their worktrees'}` : '';
      const question = `Archive ${listOf(ids.map(caller.describe))}${removal}?`;
      return planRemoval(threads, ids, caller, { question, button: removes ? 'Archive and Remove' : 'Archive' });
    },
    async run(threads, args, caller, plan) {
      const ids =
        plan?.each.map((each) => each.threadId) ?? (await threads.tidy.othersThan(args.threadId, args.threadIds));
      return applyRemoval(threads, ids, { ...args, archive: true }, caller, plan);
    },
  }),
  restoreWorktree: row({
    title: 'Restore Worktree',
    inPages: true,
    summary:
      'Brings a worktree back, with the files as they were when it was removed, and unarchives its thread. `notice` says if it is on a new branch, or its commit is gone.',
    effect: 'acts',
    input: { threadId },
    output: z.object({ cwd: z.string(), notice: text }),
    run: ({ tidy }, args) => tidy.restore(args.threadId),
  }),
  worktrees: row({
    title: 'Worktrees…',
    summary: 'Lists the worktrees. Run by hand, it offers to remove them.',
    effect: 'reads',
    input: {},
    output: z.array(
      z.object({
        threadId,
        folder: z.string(),
        branch: z.string(),
        bytes: z.number(),
        archived: z.boolean(),
        missing: z.boolean(),
        safe: z.boolean(),
      }),
    ),
    run: ({ tidy }, _args, caller) => tidy.worktrees(caller.unsaved()),
    result: (rows) => rows.map(({ risk, looseEnds, isFinished, ...row }) => row),
  }),
  leftBranches: row({
    title: 'Branches Left Behind…',
    summary:
      'Lists the branches of removed worktrees, in the repositories of the workspace and of every task on record. `threadId` is null unless a worktree can be restored on it.',
    effect: 'reads',
    input: {},
    output: z.array(
      z.object({
        repository: z.string(),
        branch: z.string(),
        target: z.string(),
        merged: z.boolean(),
        commits: z.number(),
        threadId: textOrNull,
      }),
    ),
    async run({ catalog, tidy }, _args, { projects }) {
      await catalog.refresh();
      return tidy.leftBranches(projects.workspace.flatMap(({ folder }) => folder ?? []));
    },
  }),
};
