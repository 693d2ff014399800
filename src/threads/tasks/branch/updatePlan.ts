// Works out all of an update before anything is changed.

import { hiddenIn } from '../../../git/branch/headMove';
import { requireUnlocked } from '../../../git/branch/realIndex';
import { type Rebased, rebased, unmoved } from '../../../git/branch/rebase';
import { type Staged, withStaged } from '../../../git/branch/staging';
import { headOf, statusLines } from '../../../git/branch/status';
import type { Target } from '../../../git/branch/target';
import { mergeSince } from '../../../git/branch/treeMerge';
import type { Git, GitCall } from '../../../git/git';
import { treeTaking, treeWith } from '../../../git/scratchIndex';
import { mergeEach } from '../../../git/store/mergeEach';
import type { Store } from '../../../git/store/store';
import { SUBMODULE } from '../../../git/submodules';
import { type IndexEntry, treeDiff } from '../../../git/treeDiff';
import type { HeadMove, Inherited } from '../../../model/forks/branch';
import { type Change, type Conflict, type Snapshot, sameEntry } from '../../../model/forks/snapshot';
import type { UndoStep } from '../../../model/forks/undoStep';
import type { Operations } from '../../changes/operations';
import type { Snapshots } from '../../snapshots/snapshots';
import type { Task } from '../../storage/fileFormats';
import type { UpdateStep } from '../../storage/operationFormat';
import type { Registry } from '../registry';
import type { Reading, Relation, Standings } from '../state/standings';
import { joined, madeBy, uncommittedIn } from './inherited';
import { requireBranch, requireSettled, updateInForce } from './settled';
import { updateFiles } from './updateFiles';

export interface PlanParts {
  git: Git;
  operations: Operations;
  registry: Registry;
  snapshots: Snapshots;
  standings: Standings;
}

export interface UpdateOptions {
  /** Also brings the checkout's uncommitted changes. True if left out. */
  currentFiles?: boolean;
  /** One of the target's commits, to go on top of in place of its newest. */
  upTo?: string;
  /** What that commit is called, where it is not the target's. */
  upToName?: string;
  /** Goes on the pushed commits of the task that it comes after, as a task with an open pull request does anyway. */
  onPushed?: boolean;
  /** Commits that were taken off the target, when that was at `since`, and that the task is to have again. */
  again?: { commits: string[]; since: string };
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
): Promise<{ files?: Snapshot; changes: Change[] } | null> {
  const head = await headOf(parts.git, checkout).catch(() => null);
  if (head?.branch !== target.name || head.underWay) return null;
  // Asking Git whether the checkout is clean costs a fraction of a snapshot.
  const [lines, hidden] = await Promise.all([statusLines(parts.git, checkout, 'dirty'), hiddenIn(parts.git, checkout)]);
  if (lines.length === 0 && hidden.size === 0) return { changes: [] };
  const files = await parts.snapshots.take(checkout);
  const store = parts.snapshots.store(files.store);
  const changes = new Map((await uncommittedIn(parts, files)).map((change) => [change.path, change]));
  for (const keep of parts.operations.of(task, 'keep').toReversed()) {
    const steps = (keep.root === checkout ? await store.diff(keep.after, keep.before) : []).flatMap((back) => {
      const change = changes.get(back.path);
      // What the user has committed of the Keep is no longer theirs to take back.
      return change && !sameEntry(change.before, back.before) ? { ...back, into: change.after } : [];
    });
    for (const [name, without] of await mergeEach(store, steps, { root: checkout, isStrict: true })) {
      const change = changes.get(name);
      if (change && typeof without !== 'string') change.after = without;
    }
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
  // What is not staged when a merge is concluded by hand would be missing from it. And a file that a pending commit
  // added would be lost if Git ignores it, or has it outside a sparse checkout.
  if (next.merging || next.pending.length > 0) return [from, next.work.tree];
  if (from === head.commit) return [from, next.head];
  const { tree, conflicts } = await mergeSince(git, merging, head.commit, from, next.head);
  return [
    from,
    await treeTaking(
      git,
      merging,
      tree,
      next.head,
      conflicts.map(({ path }) => path),
    ),
  ];
}

/** The task's fork point, with the inherited changes that it is to have in place of those that it had. */
async function baseWithGiven(
  store: Store,
  root: string,
  base: string,
  had: Inherited[],
  has: Inherited[],
): Promise<string> {
  const entries = await store.entriesIn(
    base,
    [...had, ...has].map(({ path }) => path),
  );
  const changed = new Map<string, Change['after']>();
  const now = (path: string): Change['after'] => (changed.has(path) ? changed : entries).get(path) ?? null;
  const back = had.map(({ path, before, after }) => ({ path, before: after, after: before }));
  for (const changes of [back, has]) {
    const steps = changes.map((change) => ({ ...change, into: now(change.path) }));
    const outcomes = await mergeEach(store, steps, { root, isStrict: changes === back });
    for (const { path, after } of changes) {
      const merged = outcomes.get(path) ?? null;
      changed.set(path, typeof merged === 'string' ? after : merged);
    }
  }
  return store.treeOf([...changed], base);
}

/** It rejects unless the worktree is at rest on a branch. */
async function readyBranch(
  { operations, standings }: PlanParts,
  task: Task,
  reading: Reading,
): Promise<{ name: string; target: Target }> {
  const { head, lines, target } = reading;
  requireSettled(operations.all(task), head, await standings.conflictsOf(task, lines));
  if (head.merging) throw new Error('The merge of the last update is not committed yet. Commit it first.');
  const name = requireBranch(task, head);
  if (!target) throw new Error('The repository has no branch to update the task from, so nothing was changed.');
  await requireUnlocked(head.gitFolder, 'nothing was changed');
  return { name, target };
}

/** Sorts inherited changes by what becomes of them. `users` are the checkout's, which replace those that it gave before. */
function inheritance(
  { inherited }: Reading,
  { taken, mixed }: Staged,
  users: Change[] | undefined,
): Record<'stuck' | 'fresh' | 'giving' | 'gone', Inherited[]> {
  const had = taken.map(({ of }) => of);
  // A change that is mixed with the task's own is in the files already, and only a newer version of it is brought.
  const stuck = inherited.filter(({ path }) => mixed.includes(path));
  const fresh = madeBy('user', users ?? []).flatMap((change) => {
    const given = stuck.find(({ path }) => path === change.path);
    return !given ? change : sameEntry(given.after, change.after) ? [] : { ...change, before: given.after };
  });
  const stays = ({ by }: Inherited): boolean => !users || by === 'setUp';
  return { stuck, fresh, giving: had.filter(stays), gone: had.filter((each) => !stays(each)) };
}

/** A submodule's checkout that an earlier update left behind is still at the commit that it had then. */
function inheritedAfter({ inherited, lines }: Reading, stuck: Inherited[], found: Inherited[]): Inherited[] {
  const stale = inherited.filter(
    ({ path, after }) => after?.mode === SUBMODULE && lines.some((line) => line.path === path),
  );
  return joined(
    [...stuck, ...stale],
    found.filter(({ path }) => !stale.some((each) => each.path === path)),
  );
}

/** Whether the task had work, and the commit `tip` leaves it none. */
async function isAbsorbed(
  git: Git,
  call: GitCall,
  { base }: Relation,
  work: string,
  tip: string,
  next: Rebased,
): Promise<boolean> {
  if (next.work.conflicts.length > 0 || (await treeDiff(git, call, tip, next.work.tree)).length > 0) return false;
  return (await treeDiff(git, call, base, work)).length > 0;
}

export async function planUpdate(
  parts: PlanParts,
  task: Task,
  { currentFiles = true, upTo, upToName, again }: UpdateOptions,
): Promise<UpdatePlan> {
  const { git, operations, registry, snapshots, standings } = parts;
  const [root, store] = [task.worktree.folder, snapshots.store(task.base.store)];
  const reading = await standings.read(task);
  const { head, checkout, lines } = reading;
  const { name, target } = await readyBranch(parts, task, reading);
  const onto = upTo ? { name: upToName ?? target.name, commit: upTo } : target.onto;
  const aimed = upTo ? { ...target, commit: again?.since ?? upTo, upstream: null, onto } : target;
  const [relation, users, staged] = await Promise.all([
    standings.relationOf(task, { ...reading, target: aimed }),
    currentFiles ? usersChanges(parts, task, checkout, target) : null,
    withStaged(git, store, { cwd: root }, reading, async (found) => found),
  ]);
  const [{ base, behind, commits, unpushed }, { work }] = [relation, staged];
  const nothing: UpdatePlan = {
    step: null,
    changes: [],
    obstacles: [],
    onto: onto.name,
    how: 'rebase',
    behind,
    replaced: [],
  };
  const moves = behind > 0 || again !== undefined || relation.isOnFooting;
  if (!moves && !users) return nothing;

  const merging = { cwd: checkout, isOnline: true };
  const branch = { name, head: head.commit, tree: head.tree, work, base, commits, isPublished: unpushed < commits };
  const next = moves ? await rebased(git, merging, branch, onto, again?.commits) : unmoved(branch);
  const { stuck, fresh, giving, gone } = inheritance(reading, staged, users?.changes);
  const site = { git, store, root, gitFolder: head.gitFolder };
  const [found, [from, to], hasLanded] = await Promise.all([
    updateFiles(site, { work, merged: next.work }, { taken: staged.taken, giving, fresh }),
    stagedTrees(git, merging, reading, next),
    isAbsorbed(git, merging, relation, work, onto.commit, next),
  ]);
  const { changes, large, outside, marked, replaced, obstacles } = found;
  if (!moves && changes.length === 0) return { ...nothing, replaced };

  const move: HeadMove = {
    reason: next.how === 'merge' ? `merge ${onto.name}` : `rebase (finish): refs/heads/${name} onto ${onto.commit}`,
    from: { head: head.commit, index: from },
    to: { head: next.head, index: to },
    unmerged: next.work.conflicts,
    resolved: lines.flatMap(({ kind, path, stages }) => (kind === 'unmerged' ? { path, stages } : [])),
    merging: next.merging,
    outside,
    large,
  };
  const given = found.inherited.filter((each) => fresh.includes(each));
  const brought = async (): Promise<UpdateStep['brought']> => ({
    root: checkout,
    files: (users?.files ?? (await snapshots.take(checkout))).tree,
    base: await baseWithGiven(store, root, await registry.baseOf(task, await registry.filesOf(task)), gone, given),
    head: base,
  });
  const step = {
    kind: 'update' as const,
    move,
    pending: [...next.pending, ...(updateInForce(operations.of(task, 'update'), head)?.pending ?? [])],
    marked,
    landedIn: hasLanded && !upToName ? onto.commit : null,
    inherited: inheritedAfter(reading, stuck, found.inherited),
    brought: given.length + gone.length > 0 ? await brought() : null,
  };
  return { ...nothing, step, changes, obstacles, how: next.how, replaced };
}
