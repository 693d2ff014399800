// A snapshot leaves large files out. A worktree needs the tracked ones, or its first commit would delete them.
import fs from 'node:fs/promises';
import path from 'node:path';
import type { Snapshot } from '../../model/forks/snapshot';
import { obstacleTo, statOf } from '../disk';
import { fields, type Git } from '../git';

/**
 * A time just before the worktree was made, in seconds. Each large file is given it as its modification time, so
 * that a later write is noticed without reading the file. Some file systems count in steps of two seconds.
 */
async function stampOf(folder: string): Promise<number> {
  return Math.floor((await fs.stat(path.join(folder, '.git'))).mtimeMs / 2000) * 2 - 2;
}

/** Each comes from the snapshot's checkout if it has not been written since, and otherwise as it was committed. */
export async function bringLargeFiles(
  git: Git,
  folder: string,
  names: string[],
  { root, at }: Snapshot,
): Promise<void> {
  const stamp = await stampOf(folder);
  for (const name of names) {
    if (await obstacleTo(folder, name)) continue;
    const file = path.join(folder, name);
    const original = await statOf(root, name);
    if (original?.isFile() && Math.floor(original.mtimeMs) <= at) {
      await fs.mkdir(path.dirname(file), { recursive: true });
      await fs.copyFile(path.join(root, name), file, fs.constants.COPYFILE_FICLONE);
    } else await git.bytes(['checkout-index', '--', name], { cwd: folder });
    await fs.lutimes(file, stamp, stamp);
  }
}

/**
 * Git LFS writes a whole copy of each file that Git asks it about, and Git asks at every status until its index has the
 * file's size and a time that is older than its own.
 */
export async function indexLfsFiles(git: Git, folder: string): Promise<void> {
  const names = fields(await git.bytes(['ls-files', '-z', '--', ':(attr:filter=lfs)'], { cwd: folder }));
  if (names.length === 0) return;
  const stamp = await stampOf(folder);
  for (const name of names)
    if (!(await obstacleTo(folder, name)) && (await statOf(folder, name))?.isFile())
      await fs.lutimes(path.join(folder, name), stamp, stamp);
  // It only saves work, and a filter that fails is reported elsewhere.
  await git.bytes(['update-index', '-q', '--refresh'], { cwd: folder }).catch(() => {});
}

/** Leaves out those that are still as `bringLargeFiles` left them. */
export async function changedLargeFiles(folder: string, names: string[]): Promise<string[]> {
  const stamp = await stampOf(folder);
  const found = await Promise.all(names.map((name) => statOf(folder, name)));
  return names.filter((_name, at) => found[at]?.mtimeMs !== stamp * 1000);
}
