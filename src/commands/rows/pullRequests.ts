// Pushing a task, and its pull request from opening to merging.
import * as z from 'zod/mini';
import { MERGE_METHODS } from '../../model/pulls/pullRequest';
import {
  Changed,
  flag,
  internal,
  Message,
  OF_TASK,
  PullRequest,
  paths,
  publicPull,
  text,
  textOrNull,
  threadId,
} from '../fields';
import { type PushPlan, planMerge, planOpen, planPush, refuseAgent } from '../pullPlans';
import { row } from '../row';
import { updatedFiles } from './branch';

const PUSHES = { ...OF_TASK, notWhileLanding: true, effect: 'needsConsent' } as const;
const OF_PULL = { ...OF_TASK, palette: 'pull' } as const;
const PUSHED = {
  threadId,
  message: text,
  branch: text,
  force: flag,
  mixed: internal(paths),
  work: internal(z.string()),
};

/** What the caller has agreed to commit although it cannot be separated from the work, and the work that it saw. */
function agreedIn(
  args: { force?: boolean; mixed?: string[]; work?: string },
  plan: PushPlan,
): { mixed: string[]; work: string } {
  return { mixed: args.mixed ?? (args.force ? plan.mixed : []), work: args.work ?? plan.preview.work };
}

export const PULL_REQUESTS = {
  push: row({
    ...PUSHES,
    title: 'Push Branch',
    icon: 'repo-push',
    summary:
      "Commits the task's work, and pushes its branch with your own Git and hooks, never over a commit that is there. `branch` renames it first, and `force` is as for `commit`. `url` is that of its pull request, or else the link that the remote printed.",
    input: PUSHED,
    output: z.object({ branch: z.string(), url: textOrNull }),
    plan: planPush,
    async run(threads, args, caller, agreed) {
      const plan = agreed ?? (await planPush(threads, args, caller));
      const isDrafted = !agreed && args.message === undefined && plan.message && !plan.preview.isMerge;
      const message = isDrafted ? await threads.actions.draftMessage(args.threadId) : plan.message;
      threads.wake();
      return threads.pulls.push(args.threadId, {
        ...agreedIn(args, plan),
        message,
        branch: args.branch,
        signal: caller.signal,
      });
    },
  }),
  openPullRequest: row({
    ...PUSHES,
    title: 'Open Pull Request…',
    icon: 'git-pull-request-create',
    summary:
      'Is `push`, and then opens a pull request with your own `gh`. Codex drafts a `title` or a `body` that is left out. If the branch has an open one already, that is returned.',
    input: { ...PUSHED, title: text, body: text, draft: flag },
    output: z.object({ number: z.number(), url: z.string() }),
    plan: planOpen,
    async run(threads, args, caller, agreed) {
      const plan = agreed ?? (await planOpen(threads, args, caller));
      const { threadId, branch, draft } = args;
      threads.wake();
      const choices = {
        ...agreedIn(args, plan),
        ...plan.text,
        message: plan.message,
        branch,
        draft,
        signal: caller.signal,
      };
      const { number, url } = await threads.pulls.open(threadId, choices);
      return { number, url };
    },
  }),
  acceptPullRequestText: row({
    title: 'Open Pull Request with This Text',
    icon: 'check',
    when: 'codexThreads.describingPull',
    summary: "Is the button of a pull request's editor.",
    effect: 'acts',
    input: {},
  }),
  refreshPullRequest: row({
    ...OF_TASK,
    title: 'Refresh Pull Request',
    summary: "Asks GitHub now. It also finds a pull request that was opened for the task's branch by other means.",
    effect: 'reads',
    output: PullRequest,
    run: ({ pulls }, { threadId }, { kind }) => pulls.refresh(threadId, kind !== 'agent'),
    result: publicPull,
  }),
  sendFeedback: row({
    ...OF_PULL,
    title: 'Send Feedback to Codex',
    summary:
      "Gives the thread the pull request's failed checks, with the end of their logs, and its open comments, in a file of data.",
    output: Message,
    run: ({ pulls }, { threadId }) => pulls.sendFeedback(threadId),
  }),
  dismissFeedback: row({
    ...OF_PULL,
    title: 'Dismiss Feedback',
    summary: 'Makes the failures, comments and conflicts that the pull request has now no longer need you.',
    done: 'Dismissed the feedback on',
    run(threads, { threadId }, caller) {
      refuseAgent(caller, 'dismiss feedback');
      return threads.pulls.dismiss(threadId);
    },
  }),
  pullBranch: row({
    ...OF_PULL,
    title: 'Update from Pull Request',
    notWhileLanding: true,
    summary: "Is `updateWorktree` with the commits that others have pushed to the task's branch.",
    output: Changed,
    run({ pulls }, { threadId }, caller) {
      refuseAgent(caller, 'fetch');
      return pulls.pullBranch(threadId, caller.unsaved(), caller.signal);
    },
    result: updatedFiles,
  }),
  mergePullRequest: row({
    ...OF_PULL,
    title: 'Merge Pull Request…',
    icon: 'git-merge',
    summary:
      "Merges it by `method`, or else by your usual one, or adds it to the merge queue where there is one. It rejects unless it is at `commit`, which is the one in the question, or for a caller who is not asked the task's own.",
    effect: 'needsConsent',
    asks: 'user',
    input: { threadId, method: z.optional(z.enum(MERGE_METHODS)), commit: text },
    plan: planMerge,
    run({ pulls, wake }, { threadId, method, commit }, _caller, plan) {
      wake();
      return pulls.merge(threadId, plan?.commit ?? commit, plan?.methods[0] ?? method);
    },
  }),
  newTaskFromGitHub: row({
    title: 'New Task from an Issue or Pull Request…',
    icon: 'issues',
    inPages: true,
    summary: 'Lists the open issues and pull requests to start a task from, and takes a pasted link.',
    effect: 'acts',
    input: { cwd: text },
  }),
};
