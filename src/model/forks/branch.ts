// Where a task stands in Git. Unlike a snapshot's, the ids of `Unmerged` and `HeadMove` are the user's repository's.
import type { Change, Entry } from './snapshot';
import type { KeepState } from './undoStep';

/**
 * An uncommitted change that a worktree has and that is not its task's work. Its sides are files in the store, and
 * `before` is the file as it was committed.
 */
export interface Inherited extends Change {
  by: 'user' | 'setUp';
  /** A thread of the task's own history changed the same lines, so `after` holds its work too. */
  isMixed?: boolean;
}

/** A path that Git could not merge, with the base's version, the task's and the incoming one. */
export interface Unmerged {
  path: string;
  stages: (Entry | null)[];
}

/** A checkout's commit, and the tree of what is staged there. */
export interface Position {
  head: string;
  index: string;
}

/** What changes in Git when a checkout's files are moved to another commit. It can be made again, and backwards. */
export interface HeadMove {
  /** For Git's own log of the branch. */
  reason: string;
  from: Position;
  to: Position;
  /** The conflicts that `to` has open. */
  unmerged: Unmerged[];
  /** Those that `from` has, which were resolved in the files and never staged. */
  resolved?: Unmerged[];
  /** The commit whose merge `to` has under way. */
  merging: string | null;
  /** The paths that a sparse checkout leaves off the disk. */
  outside: string[];
  /** The changes to files that are too large for the store. */
  large: Change[];
}

/** Where a task's work is. Only work that the target holds has `landed`. */
export type Place = 'empty' | 'uncommitted' | 'committed' | 'pushed' | 'landed';

/** A task's branch, as a screen shows it. */
export interface BranchView {
  /** Null on a detached HEAD. */
  name: string | null;
  target: string | null;
  /** What an update would put it on top of: the target, or its upstream if that is ahead. */
  onto: string | null;
  place: Place;
  /** How many commits of `onto` it lacks, and the files in which it would conflict with them. */
  behind: number;
  clashes: string[];
  /** What Git has stopped in the middle of, such as "rebase". */
  underWay: string | null;
  /** The target has a remote. */
  canFetch: boolean;
  /** It has landed, and the target's remote lacks that. */
  awaitsPush?: boolean;
  /** It has landed through its pull request, into this branch of the remote. */
  mergedInto?: string;
}

/** Such as "committed" or "on main". Null for a task with no work. */
export function placeWords(place: Place, target: string | null): string | null {
  const landed = `on ${target ?? 'its target'}`;
  return { empty: null, uncommitted: 'not committed', committed: 'committed', pushed: 'pushed', landed }[place];
}

/** Such as "3 behind origin/main". Null if it lacks nothing, or has landed. */
export function behindWords({ place, behind, onto }: BranchView): string | null {
  return behind > 0 && place !== 'landed' ? `${behind} behind ${onto}` : null;
}

/** All that a row says of where the work is. In the middle of a rebase, the place says nothing of the task's work. */
export function branchWords(branch: BranchView | null | undefined): string[] {
  if (!branch) return [];
  if (branch.underWay) return [`${branch.underWay} unfinished`];
  if (branch.mergedInto) return [`merged into ${branch.mergedInto}`];
  return [placeWords(branch.place, branch.target), branch.awaitsPush && 'not pushed', behindWords(branch)].flatMap(
    (words) => words || [],
  );
}

/** Git waits for the user to go on or abort. A merge is not counted, as Commit concludes the one that Update began. */
export function isStopped(branch: BranchView | null | undefined): boolean {
  return Boolean(branch?.underWay) && branch?.underWay !== 'merge';
}

/** All the work is in commits: on the task's branch, or on the target. */
export function isCommitted(branch: BranchView | null | undefined): boolean {
  return !branch?.underWay && ['committed', 'pushed', 'landed'].includes(branch?.place ?? '');
}

/** It has work that its target lacks, and Git is not in the middle of something. */
export function canLand(branch: BranchView | null | undefined): boolean {
  return !isStopped(branch) && ['uncommitted', 'committed', 'pushed'].includes(branch?.place ?? '');
}

/** The work is committed or kept, so removing the worktree loses none of it. */
export function isSecured(branch: BranchView | null | undefined, keep: KeepState | null | undefined): boolean {
  return isCommitted(branch) || keep?.type === 'kept';
}

export function updateLabel(branch: BranchView | null | undefined): string {
  return `Update from ${branch?.onto ?? 'Target'}`;
}
