import { plural } from '../../base/words/plural';
import { mergeBase, uncapturedChanges } from '../../git/checkout';
import { readFile } from '../../git/disk';
import type { Git } from '../../git/git';
import { committedFiles } from '../../git/store/committedFiles';
import { conflictText, hasMarkers, type MergePlan, mergeInto } from '../../git/store/merge';
import type { Store } from '../../git/store/store';
import { type Change, type Conflict, changesOf, type Snapshot, someOf } from '../../model/forks/snapshot';
import { isUnfinished } from '../../model/forks/undoStep';
import type { Catalog } from '../status/catalog';
import type { UpdateStep, WorktreeFork } from '../storage/fileFormats';
import type { FileRecords } from './fileRecords';
import type { FolderGuard } from './folderGuard';
import { baseOf } from './lineage';
import type { Saves } from './saves';
import type { Snapshots } from './snapshots';
import { UndoHistory } from './undoHistory';
import { type Target, targetOf, unlistedIn } from './unkept';
import type { WorktreeForks } from './worktreeForks';

/**
 * `marked` files were written, with conflict markers. Those in `conflicts` were left as they were, and so were the
 * `leftOut` ones, which are large files and submodules that the checkout's new commits have changed.
 */
export interface Updated extends MergePlan {
  marked: string[];
  leftOut?: string[];
}

/** Brings a checkout's newer work into a worktree. `unsaved` holds the paths of files with unsaved changes. */
export interface Update {
  update(threadId: string, unsaved: string[]): Promise<Updated>;
  undoUpdate(threadId: string, unsaved: string[]): Promise<MergePlan>;
}

interface Parts {
  catalog: Catalog;
  forks: WorktreeForks;
  git: Git;
  guard: FolderGuard;
  records: FileRecords;
  saves: Saves;
  snapshots: Snapshots;
}

/** The files that still have an update's conflict markers. */
export async function stillMarked(
  { snapshots }: Pick<Parts, 'snapshots'>,
  fork: WorktreeFork,
  files: Snapshot,
): Promise<string[]> {
  const names: string[] = [];
  for (const name of fork.updates.at(-1)?.marked ?? []) {
    const file = fork.last
      ? await snapshots
          .store(files.store)
          .read(`${files.tree}:${name}`)
          .catch(() => null)
      : await readFile(files.root, name).then((found) => (typeof found === 'string' ? null : found?.content));
    if (file && hasMarkers(file)) names.push(name);
  }
  return names;
}

/** Half an update, or its markers, would pass for the thread's own work. */
export async function requireUpdateDone(
  parts: Pick<Parts, 'snapshots'>,
  fork: WorktreeFork,
  files: Snapshot,
): Promise<void> {
  const last = fork.updates.at(-1);
  if (last && last.state !== 'applied')
    throw new Error('The last update of the worktree was cut off. Run Update from Checkout or Undo Update first.');
  const marked = await stillMarked(parts, fork, files);
  if (marked.length > 0)
    throw new Error(`Resolve the conflict markers in ${someOf(marked)} first, or run Undo Update.`);
}

export function update(parts: Parts): Update {
  const { catalog, forks, git, guard, records, snapshots } = parts;

  /**
   * An undo history that holds only this update. The task's Keeps are moved into the update's record, or back out, in
   * the same write.
   */
  function historyOf(fork: WorktreeFork, last: UpdateStep | undefined, unsaved: string[]): UndoHistory<UpdateStep> {
    const earlier = last ? fork.updates.slice(0, -1) : fork.updates;
    const save = (steps: UpdateStep[]): Promise<unknown> =>
      records.forks.update(fork.threadId, (now) => ({
        ...(now ?? fork),
        updates: [...earlier, ...steps],
        keeps: steps.length > 0 ? [] : (last?.keeps ?? []),
      }));
    return new UndoHistory(
      snapshots.store(fork.base.store),
      fork.worktree.folder,
      { steps: last ? [last] : [], save },
      parts.saves.unsaved(unsaved),
    );
  }

  /** The checkout's files that the worktree last agreed with. */
  async function sharedWith(fork: WorktreeFork, target: Target, now: Snapshot): Promise<string> {
    if (target.base !== (await baseOf(snapshots, fork))) return target.base;
    const known = fork.updates.at(-1)?.shared ?? fork.shared;
    if (known) return known;
    const common = now.head && (await mergeBase(git, now.root, fork.worktree.commit, now.head));
    if (!common) throw new Error('The worktree and the checkout have no commit in common, so nothing was changed.');
    return (await committedFiles(git, snapshots.store(now.store), now, common)).tree;
  }

  /**
   * The changes that were kept and are still in the checkout. They no longer count as the task's work, and an update
   * need not bring them.
   */
  async function keptChanges(store: Store, { base, keeps }: Target, shared: string, now: Snapshot): Promise<Change[]> {
    const last = keeps.at(-1);
    if (!last) return [];
    const open = last.conflicts.flatMap((conflict) =>
      conflict.before || conflict.after ? changesOf(conflict).slice(0, 1) : [],
    );
    const landed = await store.treeOf(
      open.map(({ path, before }) => [path, before]),
      last.tree,
    );
    const moved = new Set((await store.diff(shared, now.tree)).map(({ path }) => path));
    const changes = (await store.diff(base, landed)).filter(({ path }) => moved.has(path));
    // A kept change that merges into the checkout afresh is one that the user has reverted. A kept change that
    // conflicts is still there, with later edits on top.
    const again = await store.diff(now.tree, (await mergeInto(store, now.tree, base, changes)).tree);
    return changes.filter(({ path }) => !again.some((each) => each.path === path));
  }

  /** Where both sides changed the same lines, the file gets both, between markers. */
  async function withMarkers(store: Store, history: UndoHistory<UpdateStep>, plan: MergePlan): Promise<Updated> {
    const result: Updated = { writes: [...plan.writes], conflicts: [], marked: [] };
    for (const conflict of plan.conflicts) {
      const { reason, ...asked } = conflict;
      const ours = reason === 'overlap' ? await history.capture(asked.path) : null;
      if (!ours) result.conflicts.push(conflict);
      else {
        const id = await store.write(await conflictText(store, [ours, asked.before, asked.after]));
        result.writes.push({ path: asked.path, before: ours, after: { mode: ours.mode, id }, asked });
        result.marked.push(asked.path);
      }
    }
    return result;
  }

  async function bring(fork: WorktreeFork, unsaved: string[]): Promise<Updated> {
    const store = snapshots.store(fork.base.store);
    const target = await targetOf(parts, fork);
    if (fork.keeps.some(({ state }) => state !== 'applied'))
      throw new Error('Its last Keep or Undo is not finished. Finish that before updating the worktree.');
    await requireUpdateDone(parts, fork, await forks.filesOf(fork));
    const now = await snapshots.take(target.root);
    const before = await sharedWith(fork, target, now);
    const kept = await keptChanges(store, target, before, now);
    const agreed = (await mergeInto(store, before, target.base, kept)).tree;
    const start = await store.treeOf(
      kept.map(({ path, after }) => [path, after]),
      target.base,
    );

    const all = await store.diff(agreed, now.tree);
    const unlisted = await unlistedIn(target.root, all);
    const incoming = all.filter(({ path }) => !unlisted.includes(path));
    // The last update's conflicts are tried again. Their incoming versions are in that update's record, and not in
    // `start`.
    const missed = (fork.updates.at(-1)?.conflicts ?? []).filter(
      ({ path }) => !kept.some((each) => each.path === path),
    );
    const whole = await store.treeOf(
      missed.map(({ path, after }) => [path, after]),
      start,
    );
    // The task's base differs from the checkout by what the set-up did and by the branch that it started from, so the
    // incoming changes are merged into it.
    const next = await mergeInto(store, whole, agreed, incoming);
    const clashes = (name: string): boolean => next.conflicts.some(({ path }) => path === name);
    const shared = await store.treeOf(
      incoming.flatMap(({ path, after }) => (clashes(path) ? [] : [[path, after]])),
      agreed,
    );

    const history = historyOf(fork, undefined, unsaved);
    const changes = await store.diff(start, next.tree);
    const { marked, ...plan } = await withMarkers(store, history, await history.plan(changes));
    const since = fork.updates.at(-1)?.head ?? fork.base.head;
    const leftOut = since && now.head ? await uncapturedChanges(git, now.root, [since, now.head], now.oversized) : [];
    const isNews = changes.length > plan.conflicts.length || now.head !== since;
    const step = { from: now.root, head: now.head, base: next.tree, shared, marked, keeps: fork.keeps };
    const done = isNews ? await history.commit(plan, step) : plan;
    return { ...report(done, marked, next.conflicts), leftOut };
  }

  const report = ({ writes, conflicts }: MergePlan, marked: string[], more: Conflict[]): Updated => ({
    writes,
    conflicts: [...conflicts, ...more],
    marked: marked.filter((name) => writes.some(({ path }) => path === name)),
  });

  const changing = <T>(threadId: string, doing: string, work: (fork: WorktreeFork) => Promise<T>): Promise<T> =>
    guard.change(forks.requirePresent(threadId).worktree.folder, doing, () => work(forks.requirePresent(threadId)));

  return {
    update: (threadId, unsaved) =>
      changing(threadId, 'updating the worktree', async (fork) => {
        const last = fork.updates.at(-1);
        if (!last || !isUnfinished(last)) return bring(fork, unsaved);
        const finished = await historyOf(fork, last, unsaved).finish();
        if (last.state === 'undoing') return bring(forks.require(threadId), unsaved);
        return { ...finished, marked: await stillMarked(parts, fork, await forks.filesOf(fork)) };
      }),

    undoUpdate: (threadId, unsaved) =>
      changing(threadId, 'undoing the update', async (fork) => {
        const last = fork.updates.at(-1);
        if (!last) throw new Error(`“${catalog.title(threadId)}” has not been updated, so there is nothing to undo.`);
        if (fork.keeps.length > 0) throw new Error('It has been kept since that update. Undo the Keep first.');
        const history = historyOf(fork, last, unsaved);
        // If the undo left part of the update in a file, that part would count as the thread's own work.
        const { conflicts } = await history.plan(await snapshots.store(fork.base.store).diff(last.after, last.before));
        const names = someOf(conflicts.map(({ path }) => path));
        if (conflicts.length > 0)
          throw new Error(
            `The update was not undone, because ${plural(conflicts.length, 'file')} changed since: ${names}.`,
          );
        return history.undo(last);
      }),
  };
}
