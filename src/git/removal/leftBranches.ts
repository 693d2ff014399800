import { fields, type Git } from '../git';
import { BRANCHES } from '../worktree';

/** A branch of ours that no worktree has checked out. */
export interface LeftBranch {
  repository: string;
  branch: string;
  /** The branch of the repository's main checkout. */
  target: string;
  /** The target has its work, by a merge, a rebase or a squash. */
  merged: boolean;
  /** How many of its commits the target does not descend from. */
  commits: number;
}

/** The latest commit first. */
export async function leftBranches(git: Git, repository: string): Promise<LeftBranch[]> {
  const run = (...args: string[]): Promise<Buffer> => git.bytes(['--git-dir=.', ...args], { cwd: repository });
  const lines = async (...args: string[]): Promise<string[]> =>
    String(await run(...args))
      .split('\n')
      .filter(Boolean);
  const changed = async (...range: string[]): Promise<string[]> =>
    fields(await run('diff', '--name-only', '--no-renames', '-z', ...range, '--'));

  /** Whether some commit of the target's since then has the branch's version of each file that it changed. */
  async function isSquashed(ref: string): Promise<boolean> {
    const own = new Set(await changed(`HEAD...${ref}`));
    const [first = '.'] = own;
    const touching = await lines('--literal-pathspecs', 'rev-list', '--max-count=20', `${ref}..HEAD`, '--', first);
    for (const commit of ['HEAD', ...touching])
      if (!(await changed(commit, ref)).some((name) => own.has(name))) return true;
    return false;
  }

  const format = '--format=%(if)%(worktreepath)%(then)%(else)%(refname:lstrip=2)%(end)';
  const patterns = [`refs/heads/${BRANCHES}/`, `refs/heads/${BRANCHES}-*`];
  const [target = 'HEAD'] = await lines('branch', '--show-current');
  const found: LeftBranch[] = [];
  for (const branch of await lines('for-each-ref', '--sort=-committerdate', format, ...patterns)) {
    const ref = `refs/heads/${branch}`;
    const commits = Number(String(await run('rev-list', '--count', '--ignore-missing', ref, '^HEAD', '--')));
    const unpicked = ['rev-list', '--max-count=1', '--cherry-pick', '--right-only', `HEAD...${ref}`, '--'];
    // Git cannot compare a branch that has no commit in common with the target.
    const isCopied = async (): Promise<boolean> => (await lines(...unpicked)).length === 0 || isSquashed(ref);
    found.push({ repository, branch, target, commits, merged: commits === 0 || (await isCopied().catch(() => false)) });
  }
  return found;
}
