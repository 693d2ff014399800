// A task's pull request: what GitHub last said of it, and what that means beside the task's own files.
import type { Place } from '../forks/branch';

export const PULL_STATES = ['open', 'merged', 'closed'] as const;
export const CHECKS = ['none', 'pending', 'passed', 'failed'] as const;
export const REVIEWS = ['approved', 'changesRequested', 'required'] as const;
export const MERGE_METHODS = ['merge', 'squash', 'rebase'] as const;
export type MergeMethod = (typeof MERGE_METHODS)[number];

/** A repository on GitHub, or on a GitHub Enterprise server. */
export interface Hosted {
  host: string;
  owner: string;
  name: string;
}

export interface CiCheck {
  /** A run that is repeated gets another. */
  id: string;
  name: string;
  state: Exclude<(typeof CHECKS)[number], 'none'>;
  url: string | null;
  summary: string;
}

/** An unresolved conversation on some lines, or with no `place` a remark on the whole. */
export interface PullComment {
  id: string;
  /** `isOld`: the lines are ones that the pull request deletes. */
  place: { path: string; line: number; endLine: number; quote: string; isOld: boolean } | null;
  remarks: { id: string; author: string; isOwn: boolean; text: string }[];
}

export interface PullFacts {
  /** GitHub's own id. */
  id: string;
  number: number;
  url: string;
  state: (typeof PULL_STATES)[number];
  isDraft: boolean;
  base: string;
  /** The commit that it is at, and on which `checks` ran. */
  commit: string;
  checks: CiCheck[];
  review: (typeof REVIEWS)[number] | null;
  conflicts: boolean;
  /** Whether its base has a merge queue, and whether it is in that. */
  queue: 'none' | 'required' | 'joined';
  comments: PullComment[];
}

/** The task's files are the pull request's, or it has work that the pull request lacks, or the other way round. */
export type Sync = 'same' | 'ahead' | 'behind';

export interface PullView
  extends Pick<PullFacts, 'number' | 'url' | 'state' | 'isDraft' | 'base' | 'commit' | 'review' | 'conflicts'> {
  checks: (typeof CHECKS)[number];
  /** How many are open. */
  comments: number;
  isQueued: boolean;
  sync: Sync;
  /** What the user has not dealt with. */
  news: { failure: boolean; comments: number; conflicts: boolean };
  /** Why GitHub could not be asked the last time, so that all of this may be out of date. */
  problem: string | null;
}

export function checksOf({ checks }: Pick<PullFacts, 'checks'>): PullView['checks'] {
  const some = (['failed', 'pending', 'passed'] as const).find((state) => checks.some((each) => each.state === state));
  return some ?? 'none';
}

export const failedChecks = ({ checks }: PullFacts): CiCheck[] => checks.filter(({ state }) => state === 'failed');

const isNew = ({ remarks }: PullComment, heard: string[]): boolean =>
  remarks.some(({ id, isOwn }) => !isOwn && !heard.includes(id));

/** A remark on the whole cannot be resolved on GitHub, so it is open until it has been sent or dismissed. */
export function openComments({ comments }: PullFacts, heard: string[]): PullComment[] {
  return comments.filter((comment) => comment.place !== null || isNew(comment, heard));
}

export const remarkIds = (comments: PullComment[]): string[] =>
  comments.flatMap(({ remarks }) => remarks.map(({ id }) => id));

const conflictsId = ({ commit }: PullFacts): string => `conflicts ${commit}`;

/** The ids of all that could need the user now. */
export function newsIds(facts: PullFacts): string[] {
  const failures = failedChecks(facts).map(({ id }) => id);
  return [...failures, ...remarkIds(facts.comments), ...(facts.conflicts ? [conflictsId(facts)] : [])];
}

/** Where a task's branch is. `holds` is the pull request's commit when the branch was last found to have that. */
export interface Tip {
  place: Place;
  commit: string;
  holds: string | null;
}

export function syncOf({ commit }: PullFacts, tip: Tip): Sync {
  if (tip.place === 'uncommitted') return 'ahead';
  if (tip.commit === commit) return 'same';
  return tip.place === 'committed' || tip.holds === commit ? 'ahead' : 'behind';
}

export function pullViewOf(facts: PullFacts, heard: string[], sync: Sync, problem: string | null = null): PullView {
  const { number, url, state, isDraft, base, commit, review, conflicts } = facts;
  const isOpen = state === 'open';
  // A result belongs to the commit that it ran on, and says nothing of newer work.
  const isCurrent = isOpen && sync !== 'ahead';
  return {
    ...{ number, url, state, isDraft, base, commit, review, conflicts, sync },
    checks: checksOf(facts),
    comments: openComments(facts, heard).length,
    isQueued: facts.queue === 'joined',
    news: {
      failure: isCurrent && failedChecks(facts).some(({ id }) => !heard.includes(id)),
      comments: isOpen ? facts.comments.filter((comment) => isNew(comment, heard)).length : 0,
      conflicts: isCurrent && conflicts && !heard.includes(conflictsId(facts)),
    },
    problem: isOpen ? problem : null,
  };
}

export const isOpen = (pull: PullView | null | undefined): pull is PullView & { state: 'open' } =>
  pull?.state === 'open';

export const hasNews = ({ news }: PullView): boolean => news.failure || news.conflicts || news.comments > 0;

/** There is something for Send to Codex to send. */
export const hasFeedback = ({ checks, comments, sync }: PullView): boolean =>
  comments > 0 || (checks === 'failed' && sync !== 'ahead');

/** The pause before GitHub is asked again, as a multiple of the shortest. */
export function nextPause(
  last: number,
  { hasChanged, isRunning }: Record<'hasChanged' | 'isRunning', boolean>,
): number {
  return hasChanged ? 1 : Math.min(last * 2, isRunning ? 4 : LONGEST_PAUSE);
}
export const LONGEST_PAUSE = 20;
