import { join } from 'node:path';
import { obstacleTo, statOf } from '../../git/disk';
import type { MergePlan } from '../../git/store/merge';
import { type Conflict, type Entry, type Snapshot, someOf } from '../../model/forks/snapshot';
import { openConflicts } from '../../model/forks/undoStep';
import type { KeepStep, WorktreeFork } from '../storage/fileFormats';
import type { FolderGuard } from './folderGuard';
import { type HoldingParts, ignoredChanges } from './holdings';
import { markIn, type Resolution, resolveIn } from './resolution';
import type { Reversal } from './reversal';
import type { Saves } from './saves';
import { UndoHistory } from './undoHistory';
import { type Target, targetOf, unkeptChanges } from './unkept';
import { requireUpdateDone } from './update';
import type { WorktreeForks } from './worktreeForks';

/** A merge into `root`, planned or made. */
export interface Merge extends MergePlan {
  root: string;
  store: string;
}

export type { Resolution };

/** Brings a worktree fork's changes to its source. `unsaved` holds the paths of files with unsaved changes. */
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

type Parts = HoldingParts & { forks: WorktreeForks; guard: FolderGuard; saves: Saves };

interface Site {
  fork: WorktreeFork;
  target: Target;
  history: UndoHistory<KeepStep>;
}

export function keep(parts: Parts): Keep {
  const { catalog, records, snapshots, forks, guard, saves } = parts;

  async function siteOf(threadId: string, unsaved: string[]): Promise<Site> {
    const fork = forks.require(threadId);
    const target = await targetOf(parts, fork);
    const save = (keeps: KeepStep[]): Promise<unknown> =>
      records.forks.update(threadId, (now) => ({ ...(now ?? fork), keeps }));
    const history = new UndoHistory(
      snapshots.store(fork.base.store),
      target.root,
      { steps: target.keeps, save },
      saves.unsaved(unsaved),
    );
    return { fork, target, history };
  }

  const located = ({ fork, target }: Site, plan: MergePlan): Merge => ({
    ...plan,
    root: target.root,
    store: fork.base.store,
  });

  /** The record is read again under the folder's lock, as another window may have changed it meanwhile. */
  async function changing(
    threadId: string,
    unsaved: string[],
    doing: string,
    work: (site: Site) => Promise<MergePlan>,
  ): Promise<Merge> {
    const first = await siteOf(threadId, unsaved);
    return guard.change(first.target.root, doing, async () =>
      located(first, await work(await siteOf(threadId, unsaved))),
    );
  }

  async function finishedFiles(fork: WorktreeFork, unsaved: string[]): Promise<Snapshot> {
    await guard.requireIdle(fork.worktree.folder, 'keeping the fork');
    const behind = fork.last ? [] : await saves.unsavedIn(fork.worktree.folder, unsaved);
    if (behind.length > 0)
      throw new Error(
        `Nothing was kept, as an editor has unsaved changes to ${someOf(behind)} in the worktree. Save or revert them first.`,
      );
    const files = await forks.filesOf(fork);
    await requireUpdateDone(parts, fork, files);
    return files;
  }

  async function planKeep({ fork, target, history }: Site, files: Snapshot, reversal?: Reversal): Promise<MergePlan> {
    const reverted = reversal?.changes.map(({ path }) => path);
    const { changes, doubtful } = await unkeptChanges(parts, fork, files, target, reverted);
    // The sort is stable, so each file is still reverted before it gets the fork's changes.
    const steps = [...(reversal?.changes ?? []), ...changes].sort(
      (a, b) => Number(a.path > b.path) - Number(a.path < b.path),
    );
    const { writes, conflicts } = await history.plan(steps);
    const unsure = reversal?.conflicts.filter(({ path }) => !changes.some((change) => change.path === path)) ?? [];
    const missed = { ...files, ignored: await ignoredChanges(parts, fork, target.root) };
    const leftOut = (['oversized', 'nested', 'ignored'] as const).flatMap((reason) =>
      missed[reason].map((path): Conflict => ({ path, before: null, after: null, reason })),
    );
    const all = [...conflicts, ...doubtful, ...unsure, ...leftOut];
    return { writes, conflicts: [...new Map(all.map((conflict) => [conflict.path, conflict])).values()] };
  }

  return {
    async preview(threadId, unsaved, reversal) {
      const site = await siteOf(threadId, unsaved);
      await guard.requireIdle(site.target.root, 'keeping a fork there');
      const files = await finishedFiles(site.fork, unsaved);
      return { ...located(site, await planKeep(site, files, reversal)), files };
    },

    keep: (threadId, unsaved, { previewed, reversal } = {}) =>
      changing(threadId, unsaved, 'keeping a fork there', async ({ fork, history }) => {
        const files = previewed ?? (await finishedFiles(fork, unsaved));
        const finished = (await history.finish()).writes;
        const site = await siteOf(threadId, unsaved);
        const plan = await planKeep(site, files, reversal);
        const { base, keeps } = site.target;
        if (files.tree === base && keeps.length + plan.writes.length + plan.conflicts.length === 0) return plan;
        const replacedUntil = reversal
          ? Date.now()
          : (keeps.findLast(({ state }) => state !== 'undoing')?.replacedUntil ?? 0);
        const { writes, conflicts } = await site.history.commit(plan, { tree: files.tree, replacedUntil });
        return {
          conflicts,
          writes: [...finished.filter(({ path }) => !writes.some((write) => write.path === path)), ...writes],
        };
      }),

    undo: (threadId, unsaved) =>
      changing(threadId, unsaved, 'undoing the Keep', async ({ fork, history }) => {
        if (history.last) return history.undo(history.last);
        if (fork.updates.some(({ keeps }) => keeps.length > 0))
          throw new Error('The worktree has been updated since its last Keep. Undo the update first.');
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
      const fork = forks.forkOf(threadId);
      if (!fork || fork.last || before || after) return null;
      const { folder } = fork.worktree;
      // A rewind's conflict is in the worktree itself, and a link could lead to any file of the user's.
      if (folder === root || (await obstacleTo(folder, name))) return null;
      return (await statOf(folder, name))?.isFile() ? join(folder, name) : null;
    },

    resolve: (threadId, name, resolution, unsaved) =>
      changing(threadId, unsaved, 'resolving the conflict', ({ history }) => resolveIn(history, name, resolution)),

    markConflict: async (threadId, name) => markIn((await siteOf(threadId, [])).history, name),
  };
}
