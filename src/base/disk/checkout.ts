import { readFile, realpath, stat } from 'node:fs/promises';
import path from 'node:path';
import { pathKey } from './pathKey';

/** Both are keys. `repository` is the Git folder that a checkout shares with its linked worktrees. */
export interface Checkout {
  root: string;
  repository: string;
}

/** Reads `.git` rather than run Git, which listing must not need. In a linked worktree it is a file that names the repository. */
export async function checkoutOf(folder: string): Promise<Checkout | null> {
  const dotGit = path.join(folder, '.git');
  const found = await stat(dotGit).catch(() => null);
  if (!found) return path.dirname(folder) === folder ? null : checkoutOf(path.dirname(folder));
  const gitDir = found.isDirectory()
    ? dotGit
    : path.resolve(folder, (await readFile(dotGit, 'utf8')).replace(/^gitdir:/, '').trim());
  const common = await readFile(path.join(gitDir, 'commondir'), 'utf8').catch(() => '.');
  return { root: pathKey(folder), repository: pathKey(await realpath(path.resolve(gitDir, common.trim()))) };
}
