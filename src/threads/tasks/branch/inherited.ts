// The uncommitted changes that a worktree has and that are not its task's work.
import type { Git } from '../../../git/git';
import { committedFiles } from '../../../git/store/committedFiles';
import type { Inherited } from '../../../model/forks/branch';
import { type Change, type Snapshot, sameEntry } from '../../../model/forks/snapshot';
import { broughtBase } from '../../changes/broughtBase';
import type { Operations } from '../../changes/operations';
import type { Split } from '../../snapshots/ownChanges';
import type { Snapshots } from '../../snapshots/snapshots';
import type { Task } from '../../storage/fileFormats';

interface Parts {
  git: Git;
  snapshots: Snapshots;
}

/** From a commit's files to those of a snapshot. Large files, which no snapshot has, are left out. */
export async function uncommittedIn(
  { git, snapshots }: Parts,
  files: Snapshot,
  commit = files.head,
): Promise<Change[]> {
  const store = snapshots.store(files.store);
  const from = commit ? (await committedFiles(git, store, files, commit)).tree : await store.treeOf([]);
  const changes = from === files.tree ? [] : await store.diff(from, files.tree);
  return changes.flatMap(({ path, before, after }) => (files.oversized.includes(path) ? [] : { path, before, after }));
}

export const madeBy = (by: Inherited['by'], changes: Change[]): Inherited[] =>
  changes.map(({ path, before, after }) => ({ path, before, after, by }));

/** What others than the thread have changed. */
export function othersOf(splits: Split[]): Inherited[] {
  return splits.flatMap(({ path, before, after, others }): Inherited[] => {
    if (others === 'mixed') return [{ path, before, after, by: 'user', isMixed: true }];
    return sameEntry(before, others) ? [] : [{ path, before, after: others, by: 'user' }];
  });
}

/** A file that both lists have gets one change, from the start of the first to the end of the second. */
export function joined(first: Inherited[], second: Inherited[]): Inherited[] {
  const all = new Map(first.map((each) => [each.path, each]));
  for (const each of second) all.set(each.path, { ...each, ...all.get(each.path), after: each.after });
  return [...all.values()];
}

/** As it was at a time, or as it is now. */
export async function inheritedBy(
  parts: Parts & { operations: Operations },
  task: Task,
  at = Infinity,
): Promise<Inherited[]> {
  const update = parts.operations.of(task, 'update').findLast((each) => each.at <= at);
  const recorded = (update ?? task).inherited;
  if (recorded) return recorded;
  const { base, shared, worktree } = task;
  const store = parts.snapshots.store(base.store);
  const given = { ...base, root: worktree.folder, tree: update ? await broughtBase(store, task, update) : base.tree };
  const changes = await uncommittedIn(parts, given, worktree.commit);
  const setUp = shared && shared !== base.tree ? await store.diff(shared, base.tree) : [];
  return changes.flatMap((change) =>
    madeBy(setUp.some(({ path }) => path === change.path) ? 'setUp' : 'user', [change]),
  );
}
