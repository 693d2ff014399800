import fs from 'node:fs/promises';
import path from 'node:path';
import { exists } from '../base/disk/userPath';
import { unlessMissing } from './disk';
import { fields, type Git } from './git';

export const SUBMODULE = '160000';

/** The path in a line of `ls-files --stage` or `ls-tree`. */
export function nameIn(entry: string): string {
  return entry.slice(entry.indexOf('\t') + 1);
}

/** By path, the commit at which this commit has each of its submodules. */
export async function submodulesAt(git: Git, repository: string, commit: string): Promise<Map<string, string>> {
  const entries = fields(await git.bytes(['--git-dir=.', 'ls-tree', '-r', '-d', '-z', commit], { cwd: repository }));
  const links = entries.filter((entry) => entry.startsWith(SUBMODULE));
  return new Map(links.map((entry) => [nameIn(entry), entry.split(/\s/)[2] ?? '']));
}

/** Of these repositories inside a checkout, leaves out the submodules that are exactly as the commit has them. */
export async function changedRepositories(
  git: Git,
  { repository, folder, commit }: Record<'repository' | 'folder' | 'commit', string>,
  names: string[],
): Promise<string[]> {
  if (names.length === 0) return [];
  const pinned = await submodulesAt(git, repository, commit);
  const diff = ['--literal-pathspecs', 'diff-index', '-z', '--name-only', '--ignore-submodules=none', commit, '--'];
  const changed = fields(await git.bytes([...diff, ...names], { cwd: folder }));
  return names.filter((name) => !pinned.has(name) || changed.includes(name));
}

/** Lists the Git folders of submodules, and of theirs, relative to the Git folder that holds them. */
export async function submoduleFolders(gitFolder: string, below = 'modules'): Promise<string[]> {
  const found: string[] = [];
  for (const entry of (await unlessMissing(fs.readdir(path.join(gitFolder, below), { withFileTypes: true }))) ?? []) {
    if (!entry.isDirectory()) continue;
    const name = `${below}/${entry.name}`;
    const isRepository = await exists(path.join(gitFolder, name, 'HEAD'), 'file');
    if (isRepository) found.push(name);
    found.push(...(await submoduleFolders(gitFolder, isRepository ? `${name}/modules` : name)));
  }
  return found;
}

/** Lists the repositories that have their Git folder inside a checkout, at any depth, unless they are ignored. */
export async function embeddedRepositories(git: Git, folder: string): Promise<string[]> {
  if (!(await unlessMissing(fs.stat(path.join(folder, '.git'))))) return [];
  const entries = fields(
    await git.bytes(['ls-files', '-z', '--stage', '--others', '--exclude-standard'], { cwd: folder }),
  );
  const found: string[] = [];
  for (const entry of entries.filter((each) => each.startsWith(SUBMODULE) || each.endsWith('/'))) {
    const inner = path.resolve(folder, entry.endsWith('/') ? entry : nameIn(entry));
    if (await exists(path.join(inner, '.git'), 'folder')) found.push(inner);
    found.push(...(await embeddedRepositories(git, inner)));
  }
  return found;
}
