// The rule for whether a worktree is safe to remove. It goes by the files and the refs as they are now, never by a record
// of a Keep or a Commit, and it writes nothing, so that it also answers on a full disk.

import fs from 'node:fs/promises';
import path from 'node:path';
import { nameIn } from '../../../base/disk/nameIn';
import { isWithin, pathKey } from '../../../base/disk/pathKey';
import { realPath } from '../../../base/disk/realPath';
import { exists } from '../../../base/disk/userPath';
import { obstacleTo, readFile, statOf } from '../../../git/disk';
import { fields, type Git } from '../../../git/git';
import { ignoredAmong, stampOf } from '../../../git/removal/ignoredFiles';
import { onlyCopies } from '../../../git/removal/onlyCopies';
import { embeddedRepositories } from '../../../git/submodules';
import { entriesOf, statusOf, type Uncommitted } from '../../../git/uncommitted';
import { sameEntry } from '../../../model/forks/snapshot';
import { usersCheckout } from '../../changes/lineage';
import type { Operations } from '../../changes/operations';
import { keepsInto } from '../../changes/unkept';
import type { FileRecords } from '../../snapshots/fileRecords';
import type { Saves } from '../../snapshots/saves';
import type { Snapshots } from '../../snapshots/snapshots';
import type { Catalog } from '../../status/catalog';
import type { Transcripts } from '../../status/transcripts';
import type { Task } from '../../storage/fileFormats';
import type { Worktrees } from './worktrees';

export interface HoldingParts {
  catalog: Catalog;
  git: Git;
  operations: Operations;
  records: FileRecords;
  saves: Saves;
  snapshots: Snapshots;
  transcripts: Transcripts;
  worktrees: Worktrees;
}

/** What a worktree has beyond its commit. Paths are relative to its root. */
export interface Holdings {
  files: Uncommitted[];
  /** Changed submodules, and repositories that were made inside it. */
  repositories: string[];
  /** The ignored files that are somebody's work. */
  ignored: string[];
  /** The ignored files that it was given, whether or not they are still there, each with its stamp then. */
  given: Map<string, string>;
  /** The paths, among all these, of changes that are on no ref and in no other checkout. */
  onlyHere: string[];
}

/** The checkouts in which a worktree's changes count as safe: those that it came from, and that Keep writes to. */
async function checkoutsOf(parts: HoldingParts, task: Task): Promise<string[]> {
  const target = await keepsInto(parts, task).catch(() => null);
  const own = await usersCheckout(parts.records.tasks, task.sourceRoot, task.worktree.repository);
  return [...new Set([...(target ? [target.root] : []), ...((await exists(own, 'folder')) ? [own] : [])])];
}

/** The files that a patch of any thread in the worktree has touched, a sub-agent's included. */
async function patchedIn({ catalog, transcripts }: HoldingParts, { threadId, worktree }: Task): Promise<string[]> {
  const isInside = (file: string): boolean => isWithin(pathKey(file), pathKey(worktree.folder));
  await catalog.refresh();
  const files = new Set<string>();
  for (const { id, cwd } of [...catalog.threads.values()]) {
    if (id !== threadId && !(cwd && isInside(cwd))) continue;
    const items = (await transcripts.read(id)).flatMap((turn) => turn.items);
    for (const change of items.flatMap((item) => (item.type === 'edit' ? item.changes : [])))
      files.add(path.resolve(cwd ?? worktree.folder, change.movedTo ?? change.path));
  }
  return (await Promise.all([...files].map(realPath))).filter(isInside);
}

/** A folder stands for the files in it, as when the user has moved one there. */
async function filesAt(folder: string, name: string): Promise<string[]> {
  const stats = (await obstacleTo(folder, name)) ? null : await statOf(folder, name);
  if (!stats?.isDirectory()) return stats?.isFile() || stats?.isSymbolicLink() ? [name] : [];
  const inside = await fs.readdir(path.join(folder, name));
  return (await Promise.all(inside.map((each) => filesAt(folder, `${name}/${each}`)))).flat();
}

/** The ignored files that we copied in, that a patch touched, that an editor saved, or that were not ignored at first. */
async function ignoredWork(parts: HoldingParts, task: Task, given: Map<string, string>): Promise<string[]> {
  const { git, saves, snapshots } = parts;
  const { folder } = task.worktree;
  const written = [...(await patchedIn(parts, task)), ...saves.savedIn(folder).map(({ file }) => file)];
  const first = await snapshots.store(task.base.store).run(['ls-tree', '-r', '-z', '--name-only', task.base.tree]);
  const known = [...given.keys(), ...written.map((file) => nameIn(folder, file)), ...fields(first)];
  const found: string[] = [];
  for (const name of await ignoredAmong(git, folder, known)) found.push(...(await filesAt(folder, name)));
  return [...new Set(found)];
}

async function asUncommitted({ git }: HoldingParts, folder: string, names: string[]): Promise<Uncommitted[]> {
  return [...(await entriesOf(git, folder, names))].map(([name, disk]) => ({
    path: name,
    head: null,
    staged: null,
    disk,
  }));
}

/** Leaves out the committed or new files that are as the set-up left them, since it can make them again. */
async function withoutSetUp(parts: HoldingParts, task: Task, files: Uncommitted[]): Promise<Uncommitted[]> {
  const { base, shared, worktree } = task;
  if (!shared || shared === base.tree) return files;
  const made = new Set<string>();
  for (const { path: name, before, after } of await parts.snapshots.store(base.store).diff(shared, base.tree)) {
    const file = files.find((each) => each.path === name);
    if (!file || !sameEntry(before, file.head) || !sameEntry(file.staged, file.head)) continue;
    const now = await readFile(worktree.folder, name);
    if (typeof now !== 'string' && sameEntry(now, after)) made.add(name);
  }
  return files.filter((file) => !made.has(file.path));
}

export async function holdingsOf(parts: HoldingParts, task: Task): Promise<Holdings> {
  const { git, worktrees } = parts;
  const { folder } = task.worktree;
  // Without the worktree's `.git` file, Git would answer for whichever repository holds the folder.
  if (!(await exists(path.join(folder, '.git'), 'file'))) throw new Error(`${folder} is no longer a Git worktree.`);
  const status = await statusOf(git, folder);
  const embedded = (await embeddedRepositories(git, folder)).map((root) => nameIn(folder, root));
  const repositories = [...new Set([...status.repositories, ...embedded])];
  const given = await worktrees.givenTo(task);
  const ignored = await ignoredWork(parts, task, given);
  const changes = [
    ...(await withoutSetUp(parts, task, status.files)),
    ...(await asUncommitted(parts, folder, ignored)),
  ];
  const only = await onlyCopies(git, task.worktree, changes, await checkoutsOf(parts, task));
  return {
    files: status.files,
    repositories,
    ignored,
    given,
    onlyHere: [...new Set([...only, ...repositories])].sort(),
  };
}

/** The ignored files that have been written in the worktree, with changes that the checkout `root` lacks. */
export async function ignoredChanges(parts: HoldingParts, task: Task, root: string): Promise<string[]> {
  if (task.last) return [];
  const { folder } = task.worktree;
  const given = await parts.worktrees.givenTo(task);
  const written: string[] = [];
  for (const name of await ignoredWork(parts, task, given))
    if (given.get(name) !== (await stampOf(folder, name))) written.push(name);
  return onlyCopies(parts.git, task.worktree, await asUncommitted(parts, folder, written), [root]);
}
