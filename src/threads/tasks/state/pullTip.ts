// How a task's branch relates to its pull request.

import type { Head } from '../../../git/branch/status';
import { isAncestor } from '../../../git/branch/target';
import type { Git } from '../../../git/git';
import type { PullFacts, Tip } from '../../../model/pulls/pullRequest';
import type { TaskPull } from '../../storage/pullFormat';

/** A commit that somebody else has pushed may not be here. */
const has = (git: Git, cwd: string, tip: string, commit: string): Promise<boolean> =>
  isAncestor(git, cwd, commit, tip).catch(() => false);

export async function tipOf(
  git: Git,
  { head, place, checkout }: { head: Head; place: Tip['place']; checkout: string },
  { commit }: PullFacts,
): Promise<Tip> {
  return { place, commit: head.commit, holds: (await has(git, checkout, head.commit, commit)) ? commit : null };
}

/** The branch into which the task's pull request was merged, if that had all the commits up to `tip`. */
export async function mergedInto(git: Git, cwd: string, pull: TaskPull | null, tip: string): Promise<string | null> {
  if (pull?.facts?.state !== 'merged') return null;
  return (await has(git, cwd, pull.facts.commit, tip)) ? pull.facts.base : null;
}
