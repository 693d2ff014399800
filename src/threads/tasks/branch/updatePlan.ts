// Works out all of an update before anything is changed.
import { type Rebased, rebased } from '../../../git/branch/rebase';
import { withStaged } from '../../../git/branch/staging';
import { headOf } from '../../../git/branch/status';
import type { Target } from '../../../git/branch/target';
import { mergeSince } from '../../../git/branch/treeMerge';
import type { Git, GitCall } from '../../../git/git';
import { treeWith } from '../../../git/scratchIndex';
import { mergeSteps } from '../../../git/store/merge';
import type { Store } from '../../../git/store/store';
import { type IndexEntry, treeDiff } from '../../../git/treeDiff';
import { entriesOf } from '../../../git/uncommitted';
import type { HeadMove, Inherited } from '../../../model/forks/branch';
import { type Change, type Conflict, type Snapshot, sameEntry } from '../../../model/forks/snapshot';
import type { UndoStep } from '../../../model/forks/undoStep';
import type { Operations } from '../../changes/operations';
import type { Snapshots } from '../../snapshots/snapshots';
import type { Task } from '../../storage/fileFormats';
import type { UpdateStep } from '../../storage/operationFormat';
import type { Registry } from '../registry';
import type { Reading, Standings } from '../state/standings';
import { joined, madeBy, uncommittedIn } from './inherited';
import { requireSettled, updateInForce } from './settled';
import { updateFiles } from './updateFiles';

export interface PlanParts {
  git: Git;
  operations: Operations;
  registry: Registry;
  snapshots: Snapshots;
  standings: Standings;
}

export interface UpdatePlan {
  /** Null if there is nothing to bring. */
  step: Omit<UpdateStep, keyof UndoStep> | null;
  changes: Change[];
  obstacles: Conflict[];
  onto: string;
  how: Rebased['how'];
  behind: number;
  replaced: string[];
}

/** The checkout's uncommitted changes, without those that a Keep of this task made. Null unless it is at rest on the target. */
async function usersChanges(
  parts: PlanParts,
  task: Task,
  checkout: string,
  target: Target,
): Promise<{ files: Snapshot; changes: Change[] } | null> {
  const head = await headOf(parts.git, checkout).catch(() => null);
  if (head?.branch !== target.name || head.underWay) return null;
  const files = await parts.snapshots.take(checkout);
  const store = parts.snapshots.store(files.store);
  const changes = new Map((await uncommittedIn(parts, files)).map((change) => [change.path, change]));
  for (const keep of parts.operations.of(task, 'keep').toReversed())
    for (const back of keep.root === checkout ? await store.diff(keep.after, keep.before) : []) {
      const change = changes.get(back.path);
      const without = change && (await mergeSteps(store, (id) => store.read(id), [back], change.after));
      // What the user has committed of the Keep is no longer theirs to take back.
      const isCommitted = change && sameEntry(change.before, back.before);
      if (change && without !== undefined && typeof without !== 'string' && !isCommitted) change.after = without;
    }
  return { files, changes: [...changes.values()].filter(({ before, after }) => !sameEntry(before, after)) };
}

/** What is staged now, and that on top of the new commit. Where the two conflict, the file is no longer staged. */
async function stagedTrees(
  git: Git,
  merging: GitCall,
  { head, lines }: Reading,
  next: Rebased,
): Promise<[string, string]> {
  const entries = lines.flatMap(({ path, isStaged, kind, staged }): IndexEntry[] =>
    isStaged && kind === 'tracked' ? [[path, staged]] : [],
  );
  const from = await treeWith(git, merging, head.commit, entries);
  // What is not staged when a merge is concluded by hand would be missing from it.
  if (next.merging) return [from, next.work.tree];
  if (from === head.commit || next.pending.length > 0) return [from, next.head];
  const { tree, conflicts } = await mergeSince(git, merging, head.commit, from, next.head);
  const unstaged = (await treeDiff(git, merging, tree, next.head)).filter(({ path }) =>
    conflicts.some((each) => each.path === path),
  );
  return [
    from,
    await treeWith(
      git,
      merging,
      tree,
      unstaged.map(({ path, after }): IndexEntry => [path, after]),
    ),
  ];
}

/** The task's fork point, with the inherited changes that it is to have in place of those that it had. */
async function baseWithGiven(store: Store, base: string, had: Inherited[], has: Inherited[]): Promise<string> {
  const entries = await store.entriesIn(base);
  const changed = new Map<string, Change['after']>();
  for (const change of [...had.map(({ path, before, after }) => ({ path, before: after, after: before })), ...has]) {
    const now = changed.has(change.path) ? changed.get(change.path) : entries.get(change.path);
    const merged = await mergeSteps(store, (id) => store.read(id), [change], now ?? null);
    changed.set(change.path, typeof merged === 'string' ? change.after : merged);
  }
  return store.treeOf([...changed], base);
}

export async function planUpdate(parts: PlanParts, task: Task, currentFiles: boolean): Promise<UpdatePlan> {
  const { git, operations, registry, snapshots, standings } = parts;
  const root = task.worktree.folder;
  const reading = await standings.read(task);
  const { head, target, checkout, lines } = reading;
  const updates = operations.of(task, 'update');
  requireSettled(updates, head, await standings.conflictsOf(task, lines));
  if (head.merging) throw new Error('The merge of the last update is not committed yet. Commit it first.');
  if (!head.branch)
    throw new Error(`The worktree is on no branch. Run "git switch ${task.worktree.branch}" there first.`);
  if (!target) throw new Error('The repository has no branch to update the task from, so nothing was changed.');
  const { onto } = target;
  const [relation, users] = await Promise.all([
    standings.relationOf(task, reading),
    currentFiles ? usersChanges(parts, task, checkout, target) : null,
  ]);
  const { base, behind, commits, unpushed } = relation;
  const nothing = {
    step: null,
    changes: [],
    obstacles: [],
    onto: onto.name,
    how: 'rebase' as const,
    behind,
    replaced: [],
  };
  if (behind === 0 && !users) return nothing;

  const store = snapshots.store(task.base.store);
  const merging = { cwd: checkout, isOnline: true };
  const { work, taken, mixed } = await withStaged(git, store, { cwd: root }, reading, async (staged) => staged);
  const branch = {
    name: head.branch,
    head: head.commit,
    tree: head.tree,
    work,
    base,
    commits,
    isPublished: unpushed < commits,
  };
  const unmoved = {
    how: 'rebase' as const,
    head: head.commit,
    work: { tree: work, conflicts: [], labels: [] },
    pending: [],
    merging: null,
  };
  const next: Rebased = behind > 0 ? await rebased(git, merging, branch, onto) : unmoved;
  const had = taken.map(({ of }) => of);
  // A change that is mixed with the task's own is in the files already, and only a newer version of it is brought.
  const stuck = reading.inherited.filter(({ path }) => mixed.includes(path));
  const fresh = madeBy('user', users?.changes ?? []).flatMap((change) => {
    const given = stuck.find(({ path }) => path === change.path);
    return !given ? change : sameEntry(given.after, change.after) ? [] : { ...change, before: given.after };
  });
  const giving = had.filter(({ by }) => !users || by === 'setUp');
  const site = { git, store, root, gitFolder: head.gitFolder };
  const found = await updateFiles(site, { work, merged: next.work }, { taken, giving, fresh });
  const { changes, large, outside, marked, replaced, obstacles } = found;
  if (behind === 0 && changes.length === 0) return { ...nothing, replaced };
  const onDisk = await entriesOf(
    git,
    root,
    large.map(({ path }) => path),
  );
  for (const { path, before } of large)
    if (onDisk.get(path)?.id !== before?.id) obstacles.push({ path, before: null, after: null, reason: 'oversized' });

  const [from, to] = await stagedTrees(git, merging, reading, next);
  const move: HeadMove = {
    reason:
      next.how === 'merge' ? `merge ${onto.name}` : `rebase (finish): refs/heads/${head.branch} onto ${onto.commit}`,
    from: { head: head.commit, index: from },
    to: { head: next.head, index: to },
    // The last update's conflicts are resolved, but may never have been staged.
    unmerged: next.work.conflicts,
    merging: next.merging,
    outside,
    large,
  };
  const stale = reading.inherited.filter(
    ({ path, after }) => after?.mode === '160000' && lines.some((line) => line.path === path),
  );
  const inherited = joined(
    [...stuck, ...stale],
    found.inherited.filter(({ path }) => !stale.some((each) => each.path === path)),
  );
  const isEmpty =
    next.work.conflicts.length === 0 && (await treeDiff(git, merging, onto.commit, next.work.tree)).length === 0;
  const hadWork = isEmpty && (await treeDiff(git, merging, base, work)).length > 0;
  const given = found.inherited.filter((each) => fresh.includes(each));
  const gone = had.filter((each) => !giving.includes(each));
  const brought =
    users && given.length + gone.length > 0
      ? {
          root: checkout,
          files: users.files.tree,
          base: await baseWithGiven(store, await registry.baseOf(task, await registry.filesOf(task)), gone, given),
          head: base,
        }
      : null;
  const pending = [...next.pending, ...(updateInForce(updates, head)?.pending ?? [])];
  const step = {
    kind: 'update' as const,
    move,
    pending,
    marked,
    landedIn: hadWork ? onto.commit : null,
    inherited,
    brought,
  };
  return { ...nothing, step, changes, obstacles, how: next.how, replaced };
}
