// A task's way onto its target through a pull request.
import { setTimeout as sleep } from 'node:timers/promises';
import { remotesOf } from '../../../git/branch/remotes';
import { GitHub } from '../../../github/github';
import type { Message } from '../../../model/messages/message';
import {
  failedChecks,
  type MergeMethod,
  newsIds,
  openComments,
  type PullFacts,
  type PullView,
  pullViewOf,
  remarkIds,
  syncOf,
} from '../../../model/pulls/pullRequest';
import type { Sender } from '../../messages/sender';
import type { Attachments } from '../../storage/attachments';
import type { Task } from '../../storage/fileFormats';
import type { TaskPull } from '../../storage/pullFormat';
import type { Update, Updated } from '../../tasks/branch/update';
import { tipOf } from '../../tasks/state/pullTip';
import { destinationOf, fetchRef } from './branchPush';
import { feedbackId, feedbackPrompt } from './feedback';
import { Following, type FollowParts } from './following';
import { type MergePreview, merge, previewMerge } from './merging';
import { type Publishing, type PublishParts, publishing } from './publishing';
import { type Sources, sources } from './sources';

/** A list of tasks goes by the records if GitHub takes longer. */
const CATCH_UP_MS = 5000;

export interface Pulls extends Omit<Publishing, 'adopt'> {
  sources: Sources;
  following: Pick<Following, 'dispose' | 'hasOpen' | 'isAwaited' | 'poll'>;
  /** As on record, beside the files as they are now. It rejects for a task with no pull request. */
  view(threadId: string): Promise<PullView>;
  /** Rejects if the task's branch cannot be given this name. */
  checkBranch(threadId: string, name: string): Promise<unknown>;
  /** Asks GitHub now. With `mayAdopt`, it also looks for one that was opened by other means. */
  refresh(threadId: string, mayAdopt: boolean): Promise<PullView>;
  /** Makes the looks that are due, for a caller that gets one answer. */
  catchUp(): Promise<unknown>;
  /** The ids of what needs the user, by thread, for the pull requests that are on record. */
  news(): { threadId: string; ids: string[] }[];
  /** The user has chosen Land for this task. */
  preferLand(threadId: string): Promise<void>;
  /** Updates the task with what others have pushed to its branch. */
  pullBranch(threadId: string, unsaved: string[], signal?: AbortSignal): Promise<Updated>;
  sendFeedback(threadId: string): Promise<Message>;
  /** What is there now no longer needs the user. */
  dismiss(threadId: string): Promise<void>;
  /** For CI that failed on exactly the task's files, a function that fetches its logs and gives the prompt. */
  ciTrouble(task: Task): Promise<(() => Promise<string>) | null>;
  previewMerge(threadId: string, commit: string, method?: MergeMethod): Promise<MergePreview>;
  /** With no `commit`, only the task's own is merged, and only if that is all its work. */
  merge(threadId: string, commit?: string, method?: MergeMethod): Promise<void>;
}

type Below = Omit<PublishParts & FollowParts, 'following' | 'github' | 'files'> & {
  attachments: Attachments;
  env: NodeJS.ProcessEnv;
  files: PublishParts['files'] & FollowParts['files'] & Update;
  sender: Pick<Sender, 'submit'>;
};

export function createPulls(below: Below): Pulls {
  const { catalog, env, files, git, inspections, records, registry, sender, standings, timings, trusted } = below;
  const github = new GitHub({ env, trusted, timeoutMs: timings.githubMs });
  const following = new Following({ ...below, github });
  const parts = { ...below, following, github, pullOf };
  const { adopt, ...publish } = publishing(parts);

  function pullOf(task: Task): TaskPull & { facts: PullFacts } {
    const pull = records.pulls.get(task.id);
    if (pull?.facts) return { ...pull, facts: pull.facts };
    throw new Error(`“${catalog.title(task.threadId)}” has no pull request.`);
  }

  async function viewOf(task: Task): Promise<PullView> {
    const { facts, heard } = pullOf(task);
    const tip = task.last ? null : await tipOf(git, await standings.of(task), facts);
    return pullViewOf(facts, heard, tip ? syncOf(facts, tip) : 'same');
  }

  const hear = (task: Task, ids: string[]): Promise<unknown> =>
    records.pulls.update(task.id, (now) => (now ? { ...now, heard: [...new Set([...now.heard, ...ids])] } : undefined));
  const reread = (threadId: string): Promise<unknown> => inspections.read(registry.require(threadId));

  return {
    ...publish,
    following,
    sources: sources(parts),
    view: async (threadId) => viewOf(registry.require(threadId)),
    checkBranch: async (threadId, name) => destinationOf(parts, registry.requirePresent(threadId), name),
    catchUp: () => Promise.race([following.hasOpen && following.poll(), sleep(CATCH_UP_MS, null, { ref: false })]),
    preferLand: async (threadId) => following.prefer(registry.require(threadId), false),

    news: () =>
      records.pulls.values().flatMap(({ taskId, facts, heard }) => {
        const task = registry.known().find(({ id, last }) => id === taskId && !last);
        if (!task || !facts) return [];
        const ids =
          facts.state === 'open' ? newsIds(facts).filter((id) => !heard.includes(id)) : [`${facts.id} ${facts.state}`];
        return { threadId: task.threadId, ids };
      }),

    async refresh(threadId, mayAdopt) {
      const task = registry.require(threadId);
      const known = records.pulls.get(task.id);
      if (mayAdopt && !task.last && !known?.opening && known?.facts?.state !== 'open') await adopt(task);
      if (records.pulls.get(task.id)) await following.refresh(task);
      await reread(threadId);
      return viewOf(task);
    },

    async pullBranch(threadId, unsaved, signal) {
      const task = registry.requirePresent(threadId);
      const [{ remote, branch, isPushed }, { checkout: cwd }] = await Promise.all([
        destinationOf(parts, task),
        standings.targetOf(task),
      ]);
      if (!isPushed) throw new Error(`${branch} has not been pushed, so there is nothing to bring.`);
      const pull = records.pulls.get(task.id);
      const name = (await remotesOf(git, cwd)).has(remote) ? remote : pull?.head.owner;
      const from = { remote, ref: `refs/heads/${branch}`, into: `refs/remotes/${name}/${branch}` };
      const upTo = await fetchRef(git, { cwd, signal }, from);
      if (pull?.facts?.state === 'open') await following.refresh(task).catch(() => {});
      return files.update(threadId, unsaved, { currentFiles: false, upTo, upToName: `${name}/${branch}` });
    },

    async sendFeedback(threadId) {
      const task = registry.requirePresent(threadId);
      pullOf(task);
      await following.refresh(task);
      const [{ sync }, { hosted, facts, heard }] = [await viewOf(task), pullOf(task)];
      const failures = sync === 'ahead' ? [] : failedChecks(facts);
      const feedback = { hosted, facts, failures, comments: openComments(facts, heard) };
      if (failures.length + feedback.comments.length === 0)
        throw new Error(`#${facts.number} has no open comment, and no check that failed on the task's present work.`);
      const text = await feedbackPrompt(parts, feedback);
      const message = await sender.submit('send', { threadId, text, messageId: `${feedbackId(feedback)}.${threadId}` });
      await hear(task, remarkIds(feedback.comments));
      return message;
    },

    async dismiss(threadId) {
      const task = registry.require(threadId);
      await hear(task, newsIds(pullOf(task).facts));
    },

    async ciTrouble(task) {
      if (records.pulls.get(task.id)?.facts?.state !== 'open') return null;
      const [{ hosted, facts }, { news, sync, commit }] = [pullOf(task), await viewOf(task)];
      if (!news.failure || sync !== 'same' || commit !== facts.commit) return null;
      return () => feedbackPrompt(parts, { hosted, facts, failures: failedChecks(facts), comments: [] });
    },

    previewMerge: async (threadId, commit, method) => previewMerge(parts, registry.require(threadId), commit, method),

    async merge(threadId, commit, method) {
      const task = registry.require(threadId);
      const { number, state } = pullOf(task).facts;
      const own = async (): Promise<string> => {
        const { head, place } = await standings.of(registry.requirePresent(threadId));
        if (place !== 'uncommitted' || state !== 'open') return head.commit;
        throw new Error(
          `Nothing was merged, as the task has work that #${number} lacks. Push it first, or name the "commit".`,
        );
      };
      await merge(parts, task, commit ?? (await own()), method).finally(() => reread(threadId));
    },
  };
}
