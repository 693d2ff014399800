import { holds } from '../branch/landed';
import type { Target } from '../branch/target';
import type { Git, GitCall } from '../git';
import { BRANCHES } from '../worktree';

/** A branch of ours that no worktree has checked out. */
export interface LeftBranch {
  repository: string;
  branch: string;
  /** Its task's target, or with no task on record the branch of the repository's main checkout. */
  target: string;
  /** The target has its work, by a merge, a rebase or a squash. */
  merged: boolean;
  /** How many of its commits the target does not descend from. */
  commits: number;
}

/** The latest commit first. `trial` is a call in the main checkout that writes its objects elsewhere. */
export async function leftBranches(
  git: Git,
  repository: string,
  trial: GitCall,
  targetOf: (branch: string) => Promise<Target | null>,
): Promise<LeftBranch[]> {
  const format = '--format=%(if)%(worktreepath)%(then)%(else)%(objectname) %(refname:lstrip=2)%(end)';
  const patterns = [`refs/heads/${BRANCHES}/`, `refs/heads/${BRANCHES}-*`];
  const listing = await git.text(['for-each-ref', '--sort=-committerdate', format, ...patterns], trial);
  const found: LeftBranch[] = [];
  for (const line of listing.split('\n').filter(Boolean)) {
    const [work = '', branch = ''] = line.split(' ');
    const target = await targetOf(branch);
    const tips = target ? [target.commit, ...(target.upstream ? [target.upstream.commit] : [])] : ['HEAD'];
    const commits = Number(
      await git.text(['rev-list', '--count', '--ignore-missing', work, '--not', ...tips, '--'], trial),
    );
    let merged = commits === 0;
    // Git cannot merge a branch that has no commit in common with the target.
    for (const tip of tips) merged ||= await holds(git, trial, tip, work).catch(() => false);
    found.push({ repository, branch, target: target?.name ?? 'HEAD', commits, merged });
  }
  return found;
}
