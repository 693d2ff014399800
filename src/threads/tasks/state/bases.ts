// The left sides of a task's diffs, as files in the store.
import { baseWith, isAncestor } from '../../../git/branch/target';
import type { Git } from '../../../git/git';
import { checkedOut, type Files } from '../../../git/store/checkedOut';
import { mergeEach } from '../../../git/store/mergeEach';
import { SUBMODULE } from '../../../git/submodules';
import { treeDiff } from '../../../git/treeDiff';
import {
  type Change,
  type CountedChange,
  type Difference,
  type Entry,
  type Snapshot,
  sameEntry,
} from '../../../model/forks/snapshot';
import type { Operations } from '../../changes/operations';
import { recordedBase } from '../../changes/unkept';
import type { Snapshots } from '../../snapshots/snapshots';
import type { Task } from '../../storage/fileFormats';
import type { Standing } from './standings';

interface Parts {
  git: Git;
  operations: Operations;
  snapshots: Snapshots;
}

const small = (entry: Entry | 'oversized' | undefined): Entry | null => (typeof entry === 'object' ? entry : null);
const sideOf = (changes: Change[], side: 'before' | 'after'): Files => changes.map((each) => [each.path, each[side]]);

/**
 * The tree from which Keep counts: the task's fork point, with what the target's commits have brought into the
 * worktree since, whoever rebased or merged.
 */
export async function keepBase(parts: Parts, task: Task, files: Snapshot, standing: Standing): Promise<string> {
  const { git, snapshots } = parts;
  const { base: now, target, trial } = standing;
  const { tree, head } = await recordedBase(parts, task);
  const start = head ?? task.worktree.commit;
  if (!target || start === now) return tree;
  const then = (await baseWith(git, trial.cwd, target, start).catch(() => null)) ?? task.worktree.commit;
  if (await isAncestor(git, trial.cwd, now, then)) return tree;
  const store = snapshots.store(files.store);
  const [arrived, beyond] = await Promise.all([
    treeDiff(git, trial, then, now),
    treeDiff(git, trial, now, standing.files),
  ]);
  const names = arrived.map(({ path }) => path);
  const [onDisk, before] = await Promise.all([store.entriesIn(files.tree, names), store.entriesIn(tree, names)]);
  const touched = new Set(beyond.map(({ path }) => path));
  const shared = arrived.filter(({ path }) => touched.has(path));
  const call = { ...trial, cwd: task.worktree.folder };
  const [older, newer] = await Promise.all(
    (['before', 'after'] as const).map((side) => checkedOut(git, store, call, sideOf(shared, side))),
  );
  // A file that the task has left alone is taken from the disk, so that filters and a sparse checkout play no part.
  const entries = new Map(arrived.map(({ path }) => [path, onDisk.get(path) ?? null]));
  const steps = shared.map(({ path }) => ({
    path,
    before: small(older?.get(path)),
    after: small(newer?.get(path)),
    into: before.get(path) ?? null,
  }));
  const outcomes = await mergeEach(store, steps, { root: standing.checkout });
  for (const { path, after } of steps) {
    const merged = outcomes.get(path) ?? null;
    entries.set(path, typeof merged === 'string' ? after : merged);
  }
  return store.treeOf([...entries], tree);
}

/** The task's work as Git lists it, from the merge base's files and what the task inherited to the files on disk. */
export async function workDifference(
  { git, snapshots }: Parts,
  task: Task,
  files: Snapshot,
  standing: Standing,
): Promise<Difference & { large: Change[] }> {
  const store = snapshots.store(files.store);
  const listed = standing.changes.filter(({ before, after }) => ![before?.mode, after?.mode].includes(SUBMODULE));
  const names = listed.map(({ path }) => path);
  const [onDisk, given] = await Promise.all([
    store.entriesIn(files.tree, names),
    store.entriesIn(task.base.tree, names),
  ]);
  // Where the disk has had both sides just as Git stores them, nothing converts the file, and it need not be checked out.
  const isStored = ({ path, before, after }: Change): boolean =>
    sameEntry(before, given.get(path) ?? null) && sameEntry(after, onDisk.get(path) ?? null);
  const others = listed.filter((change) => !isStored(change));
  const older = await checkedOut(git, store, { ...standing.trial, cwd: files.root }, sideOf(others, 'before'));
  for (const { path, before } of listed.filter(isStored)) if (before) older.set(path, before);
  const steps = standing.taken.flatMap(({ of }) =>
    listed.some(({ path }) => path === of.path) ? { ...of, into: small(older.get(of.path)) } : [],
  );
  const withInherited = await mergeEach(store, steps, { root: standing.checkout });
  const changes: CountedChange[] = [];
  const large: Change[] = [];
  for (const change of listed) {
    const { path, after, lines } = change;
    const merged = withInherited.get(path);
    const before = merged === undefined || typeof merged === 'string' ? small(older.get(path)) : merged;
    if (older.get(path) === 'oversized' || (after && !onDisk.has(path))) large.push(change);
    else changes.push({ path, before, after: after && (onDisk.get(path) ?? null), lines });
  }
  return { store: files.store, changes, large, oversized: large.map(({ path }) => path), approximate: false };
}
