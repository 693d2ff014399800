// Where a task's changes go, and which of them are not there yet.

import { exists } from '../../base/disk/userPath';
import { mainCheckoutOf } from '../../git/checkout';
import { readFile } from '../../git/disk';
import { mergeInto, planMerge } from '../../git/store/merge';
import type { Store } from '../../git/store/store';
import { type Change, type Conflict, changesOf, type Snapshot, sameEntry } from '../../model/forks/snapshot';
import type { FileRecords } from '../snapshots/fileRecords';
import type { Snapshots } from '../snapshots/snapshots';
import type { Task } from '../storage/fileFormats';
import type { KeepStep } from '../storage/operationFormat';
import { broughtBase } from './broughtBase';
import type { Operations } from './operations';

interface Parts {
  operations: Operations;
  records: FileRecords;
  snapshots: Snapshots;
}

export interface Destination {
  /** The checkout that Keep writes to. */
  root: string;
  /** The tree from which the task's changes count. */
  base: string;
  /** The Keeps that were made there. */
  keeps: KeepStep[];
}

/** The fork point as it was recorded, with the commit that it stands on. Uncommitted changes that an update brought are in it. */
export async function recordedBase(
  { operations, snapshots }: Omit<Parts, 'records'>,
  task: Task,
): Promise<Pick<Snapshot, 'head' | 'tree'>> {
  const last = operations.of(task, 'update').findLast(({ brought }) => brought);
  if (!last?.brought) return task.base;
  // An earlier release's update went on without the files that it could not change.
  const missed = last.move ? [] : last.conflicts.flatMap((conflict) => changesOf(conflict).slice(0, 1));
  const entries = missed.map(({ path, before }): [string, Change['before']] => [path, before]);
  const store = snapshots.store(task.base.store);
  return { tree: await store.treeOf(entries, await broughtBase(store, task, last)), head: last.brought.head };
}

/** The source's checkout or, if that was a worktree which has gone, the nearest one that still exists, with the tasks in between. */
export async function keepsInto(
  { records }: Pick<Parts, 'records'>,
  task: Task,
): Promise<{ root: string; gone: Task[] }> {
  const gone: Task[] = [];
  let root = task.sourceRoot;
  while (!(await exists(root, 'folder'))) {
    records.tasks.refresh();
    const parent = records.tasks.values().find(({ worktree }) => worktree.folder === root);
    const next = parent?.sourceRoot ?? mainCheckoutOf(task.worktree.repository) ?? root;
    if (next === root) throw new Error(`The source's folder, ${task.sourceRoot}, is gone.`);
    if (parent) gone.push(parent);
    root = next;
  }
  return { root, gone };
}

/** `own` is the task's fork point as it is now. */
export async function destinationOf(parts: Parts, task: Task, own: string): Promise<Destination> {
  const { operations, snapshots } = parts;
  const { root, gone } = await keepsInto(parts, task);
  let base = task.base.tree;
  // The task was built on its parent's work, which has to come along as far as that was not kept itself.
  for (const parent of gone) {
    const kept = operations.of(parent, 'keep').findLast(({ state }) => state === 'applied');
    if (!kept || kept.at < task.base.at)
      base = kept?.tree ?? parent.last?.base ?? (await recordedBase(parts, parent)).tree;
  }
  const moved = await movedWith(snapshots.store(task.base.store), base, task.base.tree, own);
  return { root, base: moved, keeps: operations.of(task, 'keep').filter((step) => step.root === root) };
}

/** A tree that stood on the base `from`, on the base `to`. Where they conflict, the newer base has the last word. */
export async function movedWith(store: Store, tree: string, from: string, to: string): Promise<string> {
  if (from === to) return tree;
  if (tree === from) return to;
  const merged = await mergeInto(store, tree, from, await store.diff(from, to));
  return store.treeOf(
    merged.conflicts.map(({ path, after }) => [path, after]),
    merged.tree,
  );
}

/** A file also leaves the snapshots by being ignored or outgrowing the limit, and that is no reason to delete it. */
export async function unlistedIn(folder: string, changes: Change[]): Promise<string[]> {
  const names: string[] = [];
  for (const { path: name, after } of changes) {
    const found = after ? null : await readFile(folder, name);
    if (found && found !== 'obstructed') names.push(name);
  }
  return names;
}

/**
 * The steps that bring a file's `newer` changes to the checkout, along with any part of its `whole` change that the
 * user has reverted there. A part that conflicts was edited further or resolved by the user, so it is not raised again.
 */
async function withReverted(
  store: Store,
  root: string,
  known: string[],
  newer: Change[],
  whole: Change,
): Promise<Change[]> {
  const plan = (steps: Change[]): ReturnType<typeof planMerge> =>
    planMerge(store, root, steps, () => false, { known, isStrict: true });
  const alone = await plan(newer);
  const steps = alone.conflicts.length > 0 ? [whole] : [...newer, whole];
  const { writes, conflicts } = await plan(steps);
  const isSame = alone.conflicts.length === 0 && writes[0]?.after?.id === alone.writes[0]?.after?.id;
  return conflicts.length > 0 || (isSame && writes.length === alone.writes.length) ? newer : steps;
}

/**
 * What a Keep of these files would have to merge: its open conflicts, all that is new since the last one, what has left the
 * checkout again, and the whole change to any file that is about to be as at the fork point (`afresh`). `doubtful` conflicts stay
 * open, as only the user can settle them.
 */
export async function unkeptChanges(
  { snapshots }: Pick<Parts, 'snapshots'>,
  task: Task,
  files: Snapshot,
  { root, base, keeps }: Destination,
  afresh: string[] = [],
): Promise<{ changes: Change[]; doubtful: Conflict[] }> {
  const store = snapshots.store(task.base.store);
  const last = keeps.findLast(({ state }) => state !== 'undoing');
  // An update has settled the conflicts in the files that it brought.
  const settled = new Set((last ? await store.diff(last.base, base) : []).map(({ path }) => path));
  const open = last?.conflicts.filter(({ path, before, after }) => (before || after) && !settled.has(path)) ?? [];
  const changes = new Map(
    open.filter(({ reason }) => reason !== 'unignored').map((each) => [each.path, changesOf(each)]),
  );
  for (const change of await store.diff(last ? await movedWith(store, last.tree, last.base, base) : base, files.tree))
    changes.set(change.path, [...(changes.get(change.path) ?? []), change]);
  for (const change of last ? await store.diff(base, files.tree) : []) {
    const ours = await readFile(root, change.path);
    const reverted = typeof ours !== 'string' && sameEntry(ours, change.before);
    if (reverted || afresh.includes(change.path)) changes.set(change.path, [change]);
    else if (
      typeof ours !== 'string' &&
      !sameEntry(ours, change.after) &&
      !open.some(({ path }) => path === change.path)
    )
      changes.set(
        change.path,
        await withReverted(store, root, [base, files.tree], changes.get(change.path) ?? [], change),
      );
  }
  const latest = [...changes.values()].flatMap((steps) => steps.slice(-1));
  for (const name of task.last?.unlisted ?? (await unlistedIn(task.worktree.folder, latest))) changes.delete(name);
  return {
    changes: [...changes.values()].flat(),
    doubtful: open.filter(({ path: name, reason }) => reason === 'unignored' && !changes.has(name)),
  };
}
