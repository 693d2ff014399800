// What every screen says of a pull request, and offers for it.
import { listOf, plural } from '../../base/words/plural';
import { hasFeedback, hasNews, isOpen, type MergeMethod, type PullView } from './pullRequest';

const CHECK_WORDS = { none: null, pending: 'CI running', passed: 'CI passed', failed: 'CI failed' };
const REVIEW_WORDS = { approved: 'approved', changesRequested: 'changes requested', required: 'review required' };

export const METHOD_NAMES: Record<MergeMethod, string> = {
  merge: 'Create a Merge Commit',
  squash: 'Squash and Merge',
  rebase: 'Rebase and Merge',
};

/** What follows its number, such as "CI failed" and "2 comments". */
export function pullWords(pull: PullView): string[] {
  const { state, isDraft, checks, review, comments, conflicts, base, isQueued, sync, problem } = pull;
  if (state !== 'open') return [state];
  const ci = CHECK_WORDS[checks];
  return [
    isDraft && 'draft',
    isQueued && 'in the merge queue',
    ci && (sync === 'ahead' ? `${ci} on earlier work` : ci),
    review && REVIEW_WORDS[review],
    comments > 0 && plural(comments, 'comment'),
    conflicts && `conflicts with ${base}`,
    problem && 'may be out of date',
  ].flatMap((words) => words || []);
}

/** Why it needs the user, such as "Pull request #42 has failed CI and 2 new comments". */
export function newsSentence({ number, base, news }: PullView): string {
  const parts = [
    news.failure && 'failed CI',
    news.comments > 0 && plural(news.comments, 'new comment'),
    news.conflicts && `conflicts with ${base}`,
  ];
  return `Pull request #${number} has ${listOf(parts.flatMap((part) => part || []))}`;
}

/** The state of a task whose pull request is open. */
export function pullSentence(pull: PullView): string {
  if (hasNews(pull)) return newsSentence(pull);
  if (pull.sync === 'ahead') return `Has work that #${pull.number} lacks`;
  return pull.sync === 'behind' ? `#${pull.number} has commits that the task lacks` : 'In review';
}

export type PullAction = [
  label: string,
  name: 'sendFeedback' | 'push' | 'pullBranch' | 'updateWorktree' | 'mergePullRequest' | 'dismissFeedback',
];

/** What there is to do about an open pull request. `isUrged`: the first is the clear next step. */
export function pullActions(pull: PullView): { actions: PullAction[]; isUrged: boolean } {
  const { sync, news, checks, review, conflicts, isDraft, isQueued, base } = pull;
  const send: PullAction[] = hasFeedback(pull) ? [['Send to Codex', 'sendFeedback']] : [];
  const isForCodex = news.failure || news.comments > 0;
  const steps: (PullAction | false)[] = [
    sync === 'behind' && ['Update from Pull Request', 'pullBranch'],
    ...(isForCodex ? send : []),
    sync === 'ahead' && ['Push', 'push'],
    sync === 'same' && conflicts && [`Update from ${base}`, 'updateWorktree'],
    sync !== 'ahead' && !hasNews(pull) && !conflicts && !isDraft && !isQueued && ['Merge…', 'mergePullRequest'],
    ...(isForCodex ? [] : send),
    hasNews(pull) && ['Dismiss', 'dismissFeedback'],
  ];
  const actions = steps.filter((step) => step !== false);
  const isGreen = (checks === 'passed' || checks === 'none') && (review === 'approved' || review === null);
  const isMergeNext = actions[0]?.[1] === 'mergePullRequest' && isGreen;
  return { actions, isUrged: hasNews(pull) || sync !== 'same' || isMergeNext };
}

/** What takes a task's work on once it has been reviewed. */
export function lastStepOf(
  task: { pull?: PullView | null; prefersPull?: boolean } | null,
): [label: string, name: 'land' | 'openPullRequest' | 'push' | 'mergePullRequest', icon: string] {
  if (isOpen(task?.pull))
    return task.pull.sync === 'ahead' ? ['Push', 'push', 'repo-push'] : ['Merge…', 'mergePullRequest', 'git-merge'];
  return task?.prefersPull
    ? ['Open Pull Request…', 'openPullRequest', 'git-pull-request-create']
    : ['Land…', 'land', 'git-merge'];
}

/** What the user should know before merging. */
export function mergeDoubts({ checks, review, comments, sync }: PullView): string[] {
  return [
    checks === 'failed' && 'CI failed on this commit.',
    checks === 'pending' && 'CI is still running.',
    checks === 'none' && 'No CI has reported on this commit.',
    review === 'changesRequested' && 'A reviewer has requested changes.',
    review === 'required' && 'It has not been approved.',
    comments > 0 && `It has ${plural(comments, 'open comment')}.`,
    sync === 'ahead' && 'The task has work that is not pushed, which will not be merged.',
    sync === 'behind' && 'It has commits that the task lacks, so you have not reviewed them here.',
  ].flatMap((doubt) => doubt || []);
}
