// Whether a branch holds some work, however that got there: by a merge, a rebase, a squash or a commit by hand.
import type { Git, GitCall } from '../git';
import { treeOf } from '../revisions';
import { isAncestor } from './target';
import { type Merged, mergeCommits } from './treeMerge';

/** Of the commits that changed a file in which the work now conflicts, this many of the oldest are tried. */
const TRIED = 10;
const MADE_HERE = /^(commit\b|cherry-pick\b|revert\b|am\b)/;

/** `merged` is the merge of the commit `work` into `tip`, for a caller that has it already. */
export async function holds(git: Git, call: GitCall, tip: string, work: string, merged?: Merged): Promise<boolean> {
  const addsNothing = async (commit: string, { tree, conflicts }: Merged): Promise<boolean> =>
    conflicts.length === 0 && tree === (await treeOf(git, call, commit));
  const now = merged ?? (await mergeCommits(git, call, tip, work));
  const [conflict] = now.conflicts;
  if (!conflict) return addsNothing(tip, now);
  // Later commits may have built on the work.
  const listing = ['--literal-pathspecs', 'rev-list', '--reverse', tip, `^${work}`, '--', conflict.path];
  const earlier = (await git.text(listing, call)).split('\n').filter((commit) => commit && commit !== tip);
  for (const commit of earlier.slice(0, TRIED))
    if (await addsNothing(commit, await mergeCommits(git, call, commit, work))) return true;
  return false;
}

/**
 * For a branch with nothing beyond its target, whether that is because the target took its commits. Only the branch's
 * log can tell that from a branch that never had any, or whose commits were thrown away.
 */
export async function gaveCommits(git: Git, call: GitCall, branch: string, tip: string): Promise<boolean> {
  const args = ['log', '--walk-reflogs', '--no-show-signature', '--format=%H %gs', `refs/heads/${branch}`, '--'];
  for (const line of (await git.text(args, call)).split('\n')) {
    const [, commit = '', action = ''] = /^(\w+) (.*)/.exec(line) ?? [];
    const onto = /\(finish\): .* onto (\w+)$/.exec(action)?.[1];
    if (MADE_HERE.test(action) || (onto && onto !== commit))
      return (await isAncestor(git, call.cwd, commit, tip)) || holds(git, call, tip, commit);
  }
  return false;
}
