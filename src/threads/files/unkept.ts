// Where a worktree fork's changes go, and which of them are not there yet.

import { exists } from '../../base/disk/userPath';
import { mainCheckoutOf } from '../../git/checkout';
import { readFile } from '../../git/disk';
import { planMerge } from '../../git/store/merge';
import type { Store } from '../../git/store/store';
import { type Change, type Conflict, changesOf, type Snapshot, sameEntry } from '../../model/forks/snapshot';
import type { KeepStep, WorktreeFork } from '../storage/fileFormats';
import type { FileRecords } from './fileRecords';
import { baseOf } from './lineage';
import type { Snapshots } from './snapshots';

interface Parts {
  records: FileRecords;
  snapshots: Snapshots;
}

export interface Target {
  /** The checkout that Keep writes to. */
  root: string;
  /** The tree from which the fork's changes count. */
  base: string;
  /** The Keeps that were made there. */
  keeps: KeepStep[];
}

/** The source's checkout or, if that was a worktree which has gone, the nearest one that still exists. */
export async function targetOf({ records, snapshots }: Parts, fork: WorktreeFork): Promise<Target> {
  const own = await baseOf(snapshots, fork);
  let [root, base] = [fork.sourceRoot, own];
  while (!(await exists(root, 'folder'))) {
    records.forks.refresh();
    const parent = records.forks.values().find(({ worktree }) => worktree.folder === root);
    const next = parent?.sourceRoot ?? mainCheckoutOf(fork.worktree.repository) ?? root;
    if (next === root) throw new Error(`The source's folder, ${fork.sourceRoot}, is gone.`);
    // The fork was built on its parent's work, which has to come along as far as that was not kept itself.
    const landed = parent?.keeps.findLast(({ state }) => state === 'applied');
    if (parent && (!landed || landed.at < fork.base.at)) base = landed?.tree ?? (await baseOf(snapshots, parent));
    root = next;
    if (fork.updates.at(-1)?.from === root) base = own;
  }
  return { root, base, keeps: fork.keeps.filter((step) => step.root === root) };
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
async function withReverted(store: Store, root: string, newer: Change[], whole: Change): Promise<Change[]> {
  const plan = (steps: Change[]): ReturnType<typeof planMerge> => planMerge(store, root, steps, () => false);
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
  { snapshots }: Parts,
  fork: WorktreeFork,
  files: Snapshot,
  { root, base, keeps }: Target,
  afresh: string[] = [],
): Promise<{ changes: Change[]; doubtful: Conflict[] }> {
  const store = snapshots.store(fork.base.store);
  const last = keeps.findLast(({ state }) => state !== 'undoing');
  const open = last?.conflicts.filter(({ before, after }) => before || after) ?? [];
  const changes = new Map(
    open.filter(({ reason }) => reason !== 'unignored').map((each) => [each.path, changesOf(each)]),
  );
  for (const change of await store.diff(last?.tree ?? base, files.tree))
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
      changes.set(change.path, await withReverted(store, root, changes.get(change.path) ?? [], change));
  }
  const latest = [...changes.values()].flatMap((steps) => steps.slice(-1));
  for (const name of fork.last?.unlisted ?? (await unlistedIn(fork.worktree.folder, latest))) changes.delete(name);
  return {
    changes: [...changes.values()].flat(),
    doubtful: open.filter(({ path: name, reason }) => reason === 'unignored' && !changes.has(name)),
  };
}
