import { join } from 'node:path';
import { obstacleTo, statOf } from '../../git/disk';
import type { MergePlan } from '../../git/store/merge';
import { type Conflict, type Entry, type Snapshot, someOf } from '../../model/forks/snapshot';
import { openConflicts } from '../../model/forks/undoStep';
import type { FileRecords } from '../snapshots/fileRecords';
import type { Saves } from '../snapshots/saves';
import type { Snapshots } from '../snapshots/snapshots';
import type { Catalog } from '../status/catalog';
import type { Task } from '../storage/fileFormats';
import type { KeepStep } from '../storage/operationFormat';
import type { FolderGuard } from './folderGuard';
import type { Operations } from './operations';
import { markIn, type Resolution, resolveIn } from './resolution';
import type { Reversal } from './reversal';
import { UndoHistory } from './undoHistory';
import { type Destination, destinationOf, keepsInto, unkeptChanges } from './unkept';

/** A merge into `root`, planned or made. */
export interface Merge extends MergePlan {
  root: string;
  store: string;
}

export type { Resolution };

/** Brings a task's changes to its source. `unsaved` holds the paths of files with unsaved changes. */
export interface Keep {
  preview(threadId: string, unsaved: string[], reversal?: Reversal): Promise<Merge & { files: Snapshot }>;
  /** With the `files` of a preview it keeps those, and nothing written since. A reversal is made in the same merge. */
  keep(threadId: string, unsaved: string[], options?: { previewed?: Snapshot; reversal?: Reversal }): Promise<Merge>;
  /** Takes the last Keep out again, with what was resolved for it. Each further call goes back one more. */
  undo(threadId: string, unsaved: string[]): Promise<Merge>;
  /** Carries through a Keep or an Undo that was cut off. */
  finish(threadId: string, unsaved: string[]): Promise<Merge>;
  /** The conflicts that the last Keep or Undo has left open. */
  conflicts(threadId: string): Promise<Merge & { ofUndo: boolean }>;
  /** For a conflict whose file no snapshot holds, such as an ignored one, the path of the worktree's own. Null if it has none. */
  fileInWorktree(threadId: string, root: string, conflict: Conflict): Promise<string | null>;
  /** Gives a conflict back if the file could still not be changed. */
  resolve(threadId: string, name: string, resolution: Resolution, unsaved: string[]): Promise<Merge>;
  /** The user's side of a conflict as it is now, and both sides in one text with conflict markers. */
  markConflict(threadId: string, name: string): Promise<{ ours: Entry; text: Buffer }>;
}

/** What Keep needs to know of tasks. */
export interface KeptTasks {
  taskOf(threadId: string): Task | null;
  require(threadId: string): Task;
  /** Its files as they are now, or as they were when the worktree was removed. */
  filesOf(task: Task): Promise<Snapshot>;
  /** Its fork point, with what has come from its target since. */
  baseOf(task: Task, files: Snapshot): Promise<string>;
  /** Rejects while an update, a rebase or a conflict is open in the worktree. */
  requireSettled(task: Task): Promise<void>;
  /** Its changes that no snapshot holds, and that the checkout `root` lacks. */
  beyondSnapshots(
    task: Task,
    files: Snapshot,
    root: string,
  ): Promise<Record<'oversized' | 'nested' | 'ignored', string[]>>;
}

interface Parts {
  catalog: Catalog;
  guard: FolderGuard;
  operations: Operations;
  records: FileRecords;
  registry: KeptTasks;
  saves: Saves;
  snapshots: Snapshots;
}

interface Site {
  task: Task;
  root: string;
  history: UndoHistory<KeepStep>;
}

export function keep(parts: Parts): Keep {
  const { catalog, operations, snapshots, registry, guard, saves } = parts;

  async function siteOf(threadId: string, unsaved: string[]): Promise<Site> {
    const task = registry.require(threadId);
    const { root } = await keepsInto(parts, task);
    const journal = operations.journal<'keep', KeepStep>(task, 'keep', (step) => step.root === root);
    const history = new UndoHistory(
      snapshots.store(task.base.store),
      root,
      { ...journal, known: ({ base, tree }: KeepStep) => [base, tree] },
      saves.unsaved(unsaved),
    );
    return { task, root, history };
  }

  const located = ({ task, root }: Site, plan: MergePlan): Merge => ({ ...plan, root, store: task.base.store });

  /** The record is read again under the folder's lock, as another window may have changed it meanwhile. */
  async function changing(
    threadId: string,
    unsaved: string[],
    doing: string,
    work: (site: Site) => Promise<MergePlan>,
  ): Promise<Merge> {
    const first = await siteOf(threadId, unsaved);
    return guard.change(first.root, doing, async () => located(first, await work(await siteOf(threadId, unsaved))));
  }

  async function finishedFiles(task: Task, unsaved: string[]): Promise<Snapshot> {
    await guard.requireIdle(task.worktree.folder, 'keeping the fork');
    const behind = task.last ? [] : await saves.unsavedIn(task.worktree.folder, unsaved);
    if (behind.length > 0)
      throw new Error(
        `Nothing was kept, as an editor has unsaved changes to ${someOf(behind)} in the worktree. Save or revert them first.`,
      );
    const [files] = await Promise.all([registry.filesOf(task), registry.requireSettled(task)]);
    return files;
  }

  async function planKeep(
    { task, root, history }: Site,
    files: Snapshot,
    reversal?: Reversal,
  ): Promise<MergePlan & { target: Destination }> {
    const target = await destinationOf(parts, task, await registry.baseOf(task, files));
    const reverted = reversal?.changes.map(({ path }) => path);
    const { changes, doubtful } = await unkeptChanges(parts, task, files, target, reverted);
    // The sort is stable, so each file is still reverted before it gets the task's changes.
    const steps = [...(reversal?.changes ?? []), ...changes].sort(
      (a, b) => Number(a.path > b.path) - Number(a.path < b.path),
    );
    const { writes, conflicts } = await history.plan(steps, [target.base, files.tree]);
    const unsure = reversal?.conflicts.filter(({ path }) => !changes.some((change) => change.path === path)) ?? [];
    const missed = await registry.beyondSnapshots(task, files, root);
    const leftOut = (['oversized', 'nested', 'ignored'] as const).flatMap((reason) =>
      missed[reason].map((path): Conflict => ({ path, before: null, after: null, reason })),
    );
    const all = [...conflicts, ...doubtful, ...unsure, ...leftOut];
    return { target, writes, conflicts: [...new Map(all.map((conflict) => [conflict.path, conflict])).values()] };
  }

  return {
    async preview(threadId, unsaved, reversal) {
      const site = await siteOf(threadId, unsaved);
      await guard.requireIdle(site.root, 'keeping a fork there');
      const files = await finishedFiles(site.task, unsaved);
      const { target: _, ...plan } = await planKeep(site, files, reversal);
      return { ...located(site, plan), files };
    },

    keep: (threadId, unsaved, { previewed, reversal } = {}) =>
      changing(threadId, unsaved, 'keeping a fork there', async ({ task, history }) => {
        const files = previewed ?? (await finishedFiles(task, unsaved));
        const finished = (await history.finish()).writes;
        const site = await siteOf(threadId, unsaved);
        const { target, ...plan } = await planKeep(site, files, reversal);
        const { base, keeps } = target;
        if (files.tree === base && keeps.length + plan.writes.length + plan.conflicts.length === 0) return plan;
        const replacedUntil = reversal
          ? Date.now()
          : (keeps.findLast(({ state }) => state !== 'undoing')?.replacedUntil ?? 0);
        const { writes, conflicts } = await site.history.commit(plan, {
          kind: 'keep',
          tree: files.tree,
          base,
          replacedUntil,
        });
        return {
          conflicts,
          writes: [...finished.filter(({ path }) => !writes.some((write) => write.path === path)), ...writes],
        };
      }),

    undo: (threadId, unsaved) =>
      changing(threadId, unsaved, 'undoing the Keep', async ({ history }) => {
        if (history.last) return history.undo(history.last);
        throw new Error(`“${catalog.title(threadId)}” has not been kept, so there is nothing to undo.`);
      }),

    finish: (threadId, unsaved) => changing(threadId, unsaved, 'changing its files', ({ history }) => history.finish()),

    async conflicts(threadId) {
      const site = await siteOf(threadId, []);
      const { last } = site.history;
      return {
        ...located(site, { writes: [], conflicts: last ? openConflicts(last) : [] }),
        ofUndo: last?.state === 'undoing',
      };
    },

    async fileInWorktree(threadId, root, { path: name, before, after }) {
      const task = registry.taskOf(threadId);
      if (!task || task.last || before || after) return null;
      const { folder } = task.worktree;
      // A rewind's conflict is in the worktree itself, and a link could lead to any file of the user's.
      if (folder === root || (await obstacleTo(folder, name))) return null;
      return (await statOf(folder, name))?.isFile() ? join(folder, name) : null;
    },

    resolve: (threadId, name, resolution, unsaved) =>
      changing(threadId, unsaved, 'resolving the conflict', ({ history }) => resolveIn(history, name, resolution)),

    markConflict: async (threadId, name) => markIn((await siteOf(threadId, [])).history, name),
  };
}
