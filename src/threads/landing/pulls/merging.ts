import { messageOf } from '../../../base/log';
import { listOf } from '../../../base/words/plural';
import { GitHubError } from '../../../github/gh';
import type { GitHub } from '../../../github/github';
import type { MergeMethod, PullFacts } from '../../../model/pulls/pullRequest';
import type { Task } from '../../storage/fileFormats';
import type { TaskPull } from '../../storage/pullFormat';
import type { Following } from './following';

interface Parts {
  following: Following;
  github: GitHub;
  /** As on record now. It throws for a task with no pull request. */
  pullOf(task: Task): TaskPull & { facts: PullFacts };
}

export interface MergePreview {
  facts: PullFacts;
  /** What the repository allows, with the chosen or usual one first. None where a merge queue decides. */
  methods: MergeMethod[];
}

const SHORTEST_ID = 7;
const isCommit = (whole: string, typed: string): boolean =>
  typed.trim().length >= SHORTEST_ID && whole.startsWith(typed.trim().toLowerCase());

/** Asks GitHub afresh, and rejects unless the pull request can be merged at `commit`. */
export async function previewMerge(
  parts: Parts,
  task: Task,
  commit: string,
  method?: MergeMethod,
): Promise<MergePreview> {
  const { following, github, pullOf } = parts;
  await following.refresh(task);
  const { facts, hosted } = pullOf(task);
  const refusals = [
    facts.state === 'closed' && 'has been closed',
    facts.state === 'open' &&
      !isCommit(facts.commit, commit) &&
      `is at ${facts.commit.slice(0, 7)}, and not at ${commit.slice(0, 7)}, which you saw`,
    facts.state === 'open' && facts.isDraft && 'is a draft. Mark it as ready on GitHub first',
    facts.state === 'open' && facts.conflicts && `conflicts with ${facts.base}. Update the task and push it first`,
  ];
  const refusal = refusals.find(Boolean);
  if (refusal) throw new Error(`Nothing was merged, as #${facts.number} ${refusal}.`);
  if (facts.state === 'merged' || facts.queue !== 'none') return { facts, methods: [] };
  const { methods } = await github.repository(hosted);
  if (method && !methods.includes(method))
    throw new Error(`Nothing was merged, as the repository allows only ${listOf(methods.map((each) => `"${each}"`))}.`);
  return { facts, methods: method ? [method] : methods };
}

/** Resolves once it is merged or in the merge queue. It asks once, and looks up what an unanswered request did. */
export async function merge(parts: Parts, task: Task, commit: string, method?: MergeMethod): Promise<void> {
  const { following, github, pullOf } = parts;
  const isDone = ({ state, queue }: PullFacts): boolean => state === 'merged' || queue === 'joined';
  const { facts, methods } = await previewMerge(parts, task, commit, method);
  if (isDone(facts)) return;
  try {
    await github.merge(pullOf(task).hosted, facts.id, facts.commit, methods[0] ?? null);
  } catch (error) {
    await following.refresh(task).catch(() => {});
    if (isDone(pullOf(task).facts)) return;
    const outcome =
      error instanceof GitHubError && error.trouble !== 'unanswered'
        ? `#${facts.number} was not merged.`
        : `It is not known whether #${facts.number} was merged. The task will show it if so.`;
    throw new Error(`${outcome} ${messageOf(error)}`, { cause: error });
  } finally {
    await following.hurry(task);
  }
  await following.refresh(task).catch(() => {});
}
