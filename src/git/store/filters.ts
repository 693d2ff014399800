import fs from 'node:fs/promises';
import path from 'node:path';
import { messageOf } from '../../base/log';
import { statOf, unlessMissing } from '../disk';
import { fields, type Git } from '../git';

/** git-crypt 0.7 looks for its keys in the checkout's own Git folder, and each worktree has another. */
const KEYS = 'git-crypt';

/** With a link and not a copy, locking the source leaves no key behind. */
export async function shareKeys(git: Git, source: string, folder: string): Promise<void> {
  const keysOf = async (cwd: string): Promise<string> =>
    path.join(await git.text(['rev-parse', '--absolute-git-dir'], { cwd }), KEYS);
  const keys = await unlessMissing(fs.realpath(await keysOf(source)));
  if (keys) await fs.symlink(keys, await keysOf(folder), 'junction');
}

/** Git cannot even give a status where a required filter fails, so this rejects if one works only in the source. */
export async function checkFilters(git: Git, source: string, folder: string): Promise<void> {
  const settings = fields(await git.bytes(['config', '-z', '--list'], { cwd: folder }));
  const required = settings.flatMap((each) => /^filter\.([\w-]+)\.required(\n|$)/.exec(each)?.[1] ?? []);
  for (const filter of new Set(required)) {
    const name = await sampleFor(git, folder, filter);
    if (!name) continue;
    const failureIn = (cwd: string): Promise<string | null> =>
      git.bytes(['hash-object', `--path=${name}`, '--', path.join(folder, name)], { cwd }).then(() => null, messageOf);
    const failure = await failureIn(folder);
    // One that fails in the source too may only be missing from the editor's PATH.
    if (failure && !(await failureIn(source)))
      throw new Error(
        `Git's required filter “${filter}” does not work in a worktree, so no fork or task was made. ${failure}`,
      );
  }
}

async function sampleFor(git: Git, folder: string, filter: string): Promise<string | null> {
  const listing = ['ls-files', '-z', '--cached', '--others', '--', `:(attr:filter=${filter})`];
  for (const name of fields(await git.bytes(listing, { cwd: folder })))
    if ((await statOf(folder, name))?.isFile()) return name;
  return null;
}
