import type { Stats } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import { statOf } from '../disk';
import { fields, type Git } from '../git';

/** The ignored files and folders of a checkout in which something passes the test. A folder's name ends in a slash. */
export async function ignoredWhere(
  git: Git,
  root: string,
  test: (name: string, stats: Stats) => Promise<boolean>,
): Promise<string[]> {
  async function holdsOne(name: string): Promise<boolean> {
    const stats = await statOf(root, name);
    if (!stats?.isDirectory()) return stats !== null && test(name, stats);
    // A folder that cannot be listed can still hold a script.
    const inside = await fs.readdir(path.join(root, name)).catch(() => null);
    for (const each of inside ?? []) if (await holdsOne(path.posix.join(name, each))) return true;
    return inside === null;
  }
  const listing = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];
  const found: string[] = [];
  for (const name of fields(await git.bytes(listing, { cwd: root }))) if (await holdsOne(name)) found.push(name);
  return found;
}
