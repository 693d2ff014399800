import { conflictText, type MergePlan } from '../../git/merge';
import { type Conflict, changesOf, type Entry, type Snapshot } from '../../model/forks/snapshot';
import { openConflicts } from '../../model/forks/undoStep';
import type { KeepStep, WorktreeFork } from '../storage/fileFormats';
import type { FileParts } from './files';
import { type HoldingParts, ignoredChanges } from './holdings';
import type { Reversal } from './reversal';
import { UndoHistory } from './undoHistory';
import { type Target, targetOf, unkeptChanges } from './unkept';
import { requireUpdateDone } from './update';

/** A merge into `root`, planned or made. */
export interface Merge extends MergePlan {
  root: string;
  store: string;
}

/** `again` merges afresh, as after the file was saved. `content` is the user's own merge of two files, named by id. */
export type Resolution = 'mine' | 'theirs' | 'again' | { from: string; incoming: string; content: Buffer };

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
  /** Gives a conflict back if the file could still not be changed. */
  resolve(threadId: string, name: string, resolution: Resolution, unsaved: string[]): Promise<Merge>;
  /** The user's side of a conflict as it is now, and both sides in one text with conflict markers. */
  markConflict(threadId: string, name: string): Promise<{ ours: Entry; text: Buffer }>;
}

type Parts = HoldingParts & FileParts<'forks' | 'guard'>;

interface Site {
  fork: WorktreeFork;
  target: Target;
  history: UndoHistory<KeepStep>;
}

export function keep(parts: Parts): Keep {
  const { catalog, records, snapshots, forks, guard } = parts;

  async function siteOf(threadId: string, unsaved: string[]): Promise<Site> {
    const fork = forks.require(threadId);
    const target = await targetOf(parts, fork);
    const save = (keeps: KeepStep[]): Promise<unknown> =>
      records.forks.update(threadId, (now) => ({ ...(now ?? fork), keeps }));
    const history = new UndoHistory(
      snapshots.store(fork.base.store),
      target.root,
      { steps: target.keeps, save },
      unsaved,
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

  async function finishedFiles(fork: WorktreeFork): Promise<Snapshot> {
    await guard.requireIdle(fork.worktree.folder, 'keeping the fork');
    const files = await forks.filesOf(fork);
    await requireUpdateDone(parts, fork, files);
    return files;
  }

  async function planKeep({ fork, target, history }: Site, files: Snapshot, reversal?: Reversal): Promise<MergePlan> {
    const reverted = reversal?.changes.map(({ path }) => path);
    const { changes, doubtful } = await unkeptChanges(parts, fork, files, target, reverted);
    const { writes, conflicts } = await history.plan([...(reversal?.changes ?? []), ...changes]);
    const unsure = reversal?.conflicts.filter(({ path }) => !changes.some((change) => change.path === path)) ?? [];
    const missed = { ...files, ignored: await ignoredChanges(parts, fork, target.root) };
    const leftOut = (['oversized', 'nested', 'ignored'] as const).flatMap((reason) =>
      missed[reason].map((path): Conflict => ({ path, before: null, after: null, reason })),
    );
    const all = [...conflicts, ...doubtful, ...unsure, ...leftOut];
    return { writes, conflicts: [...new Map(all.map((conflict) => [conflict.path, conflict])).values()] };
  }

  function conflictAt({ history: { last } }: Site, name: string): { last: KeepStep; conflict: Conflict } {
    const conflict = last && openConflicts(last).find(({ path }) => path === name);
    if (!conflict) throw new Error(`${name} has no open conflict any more.`);
    return { last, conflict };
  }

  return {
    async preview(threadId, unsaved, reversal) {
      const site = await siteOf(threadId, unsaved);
      await guard.requireIdle(site.target.root, 'keeping a fork there');
      const files = await finishedFiles(site.fork);
      return { ...located(site, await planKeep(site, files, reversal)), files };
    },

    keep: (threadId, unsaved, { previewed, reversal } = {}) =>
      changing(threadId, unsaved, 'keeping a fork there', async ({ fork, history }) => {
        const files = previewed ?? (await finishedFiles(fork));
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

    resolve: (threadId, name, resolution, unsaved) =>
      changing(threadId, unsaved, 'resolving the conflict', async (site) => {
        const { history, fork } = site;
        const { last, conflict } = conflictAt(site, name);
        const { before, after, reason } = conflict;
        if (resolution === 'mine') return history.resolve(last, name, []);
        // Such a file is in no snapshot, or may be the user's own.
        if ((!before && !after) || (resolution === 'again' && reason === 'unignored'))
          return { writes: [], conflicts: [conflict] };
        if (resolution === 'again') return history.resolve(last, name, changesOf(conflict));
        const ours = await history.capture(name);
        if (resolution === 'theirs') return history.resolve(last, name, [{ path: name, before: ours, after }]);
        if (!after?.id.startsWith(resolution.incoming))
          throw new Error(
            `The fork has changed ${name} since this merge began, so it was not applied. Choose Resolve… again.`,
          );
        const id = await snapshots.store(fork.base.store).write(resolution.content);
        const mode = ours?.mode ?? after?.mode ?? '';
        const merged = { mode: mode === before?.mode ? (after?.mode ?? mode) : mode, id };
        return history.resolve(last, name, [{ path: name, before: { mode, id: resolution.from }, after: merged }]);
      }),

    async markConflict(threadId, name) {
      const site = await siteOf(threadId, []);
      const { before, after } = conflictAt(site, name).conflict;
      const ours = await site.history.capture(name);
      if (!ours || !after) throw new Error(`${name} has been deleted on one side, so there is no text to merge.`);
      return { ours, text: await conflictText(snapshots.store(site.fork.base.store), [ours, before, after]) };
    },
  };
}
