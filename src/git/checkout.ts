import path from 'node:path';
import { type Git, GitError, NoRepositoryError } from './git';

export interface Checkout {
  root: string;
  /** The `.git` folder that all the repository's worktrees share. */
  repository: string;
  /** The folder that was asked about, relative to `root`. */
  subfolder: string;
  /** Null before the first commit. */
  head: string | null;
}

export async function findCheckout(git: Git, folder: string): Promise<Checkout> {
  const args = ['rev-parse', '--path-format=absolute', '--show-toplevel', '--git-common-dir', '--show-prefix'];
  const lines = await git.ofRefs([...args, '--revs-only', 'HEAD'], folder).catch((error: unknown) => {
    const outside = error instanceof GitError && /not a git repository|must be run in a work tree/.test(error.message);
    throw outside ? new NoRepositoryError(`${folder} is not in a Git repository.`) : error;
  });
  const [root = '', repository = '', subfolder = '', head = null, ...rest] = lines.split('\n');
  if (rest.length > 0 || !/^[0-9a-f]*$/.test(head ?? ''))
    throw new Error(`${folder} needs Git 2.31 or newer, and a path with no line break in it.`);
  return { root: path.resolve(root), repository: path.resolve(repository), subfolder, head };
}

/** Returns null when there is no such commit. `HEAD` names none in a repository that has no commits yet. */
export function findCommit(git: Git, cwd: string, name: string): Promise<string | null> {
  return git.ask(['rev-parse', '--quiet', '--verify', '--end-of-options', `${name}^{commit}`], { cwd });
}

/** Local and remote branches, with the latest commit first. */
export async function listBranches(git: Git, cwd: string): Promise<string[]> {
  const format = '--format=%(if)%(symref)%(then)%(else)%(refname:short)%(end)';
  const lines = await git.text(['for-each-ref', '--sort=-committerdate', format, 'refs/heads', 'refs/remotes'], {
    cwd,
  });
  return lines.split('\n').filter(Boolean);
}

/** The checkout that holds the `.git` folder. A bare repository has none. */
export function mainCheckoutOf(repository: string): string | null {
  return path.basename(repository) === '.git' ? path.dirname(repository) : null;
}
