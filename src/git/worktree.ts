import fs from 'node:fs/promises';
import path from 'node:path';
import type { Snapshot } from '../model/forks/snapshot';
import { vouchFor } from './branch/realIndex';
import { findCommit } from './checkout';
import { obstacleTo } from './disk';
import { fieldList, fields, type Git } from './git';
import { treeOf } from './revisions';
import { bringLargeFiles, indexLfsFiles } from './store/largeFiles';
import type { Store } from './store/store';
import { nameIn, SUBMODULE } from './submodules';

export interface Worktree {
  repository: string;
  folder: string;
  branch: string;
  /** Where the branch began. */
  commit: string;
}

export const BRANCHES = 'codex-threads';
export const OUR_EMAIL = 'codex-threads@invalid';
/** Git needs an author to make a commit, and the user may not have configured one. */
const IDENTITY = ['-c', 'user.name=Codex Threads', '-c', `user.email=${OUR_EMAIL}`];

/** Returns the snapshot's commit, or today's if that is gone. With neither, it makes an empty one for the worktree. */
export async function startingCommit(git: Git, cwd: string, head: string | null): Promise<string> {
  const found = head && ((await findCommit(git, cwd, head)) ?? (await findCommit(git, cwd, 'HEAD')));
  if (found) return found;
  const empty = await git.text(['mktree'], { cwd });
  return git.text([...IDENTITY, 'commit-tree', '--no-gpg-sign', '-m', 'Start from nothing', empty], { cwd });
}

/** Git cannot have a branch and a folder of branches with the same name. */
export async function branchFor(git: Git, cwd: string, name: string): Promise<string> {
  return `${BRANCHES}${(await findCommit(git, cwd, `refs/heads/${BRANCHES}`)) ? '-' : '/'}${name}`;
}

/** Makes the branch and an empty folder. Git can fail when two of these run at once in one repository. */
export async function registerWorktree(git: Git, { repository, folder, branch, commit }: Worktree): Promise<void> {
  const args = ['--git-dir=.', 'worktree', 'add', '--no-checkout', '--no-track', '-b', branch, folder, commit];
  await git.bytes(args, { cwd: repository });
}

/**
 * Registers a removed worktree again, at this commit, and gives the worktree's own branch. `was` is the branch that it had
 * checked out. If that has moved or is in use, it is left alone, and the commit gets a new one.
 */
export async function registerAgain(git: Git, worktree: Worktree, head: string, was: string | null): Promise<string> {
  const { repository: cwd, folder } = worktree;
  const run = (...args: string[]): Promise<string> => git.text(['--git-dir=.', ...args], { cwd });
  const stateOf = (name: string): Promise<string> =>
    run('for-each-ref', '--format=%(objectname)%(worktreepath)', `refs/heads/${name}`);
  let name = was;
  for (let n = 2; name && !['', head].includes(await stateOf(name)); n++) name = `${was}-${n}`;
  const branch = name && was === worktree.branch ? name : worktree.branch;
  if (name && !(await stateOf(name))) await run('branch', '--no-track', name, head);
  if (!(await stateOf(branch))) await run('branch', '--no-track', branch, head);
  await run('worktree', 'add', '--no-checkout', ...(name ? [folder, name] : ['--detach', folder, head]));
  return branch;
}

/** The files come from the store, byte for byte. What was uncommitted in the source is uncommitted here. */
export async function fillWorktree(
  git: Git,
  store: Store,
  { folder, commit }: Worktree,
  snapshot: Snapshot,
): Promise<void> {
  const call = { cwd: folder };
  const [tree, index] = await Promise.all([treeOf(git, call, commit), indexOf(git, folder)]);
  const writing = store.withIndex(folder, async (run) => {
    await run(['-c', 'checkout.workers=0', 'read-tree', '--reset', '-u', snapshot.tree]);
    await store.privateFiles.restoreIn(folder);
  });
  // Our index then serves Git too. It knows each file's size and time, without which every `git status` reads them all.
  if (tree === snapshot.tree)
    return writing.then(() => fs.cp(store.indexOf(folder), index, { preserveTimestamps: true }));
  const indexing = git.bytes(['read-tree', commit], call).then(() => git.bytes(['ls-files', '-z', '--stage'], call));
  // If one fails, the other must have ended before the folder is cleared away.
  await Promise.allSettled([indexing, writing]);
  await writing;
  // What a snapshot leaves out must not look deleted, or the fork's first commit would delete it.
  const entries = fields(await indexing);
  for (const name of entries.filter((entry) => entry.startsWith(SUBMODULE)).map(nameIn))
    if (!(await obstacleTo(folder, `${name}/`))) await fs.mkdir(path.join(folder, name), { recursive: true });
  const large = entries.map(nameIn).filter((name) => snapshot.oversized.includes(name));
  await bringLargeFiles(git, folder, large, snapshot);
  await indexLfsFiles(git, folder);
}

export function indexOf(git: Git, cwd: string): Promise<string> {
  return git.text(['rev-parse', '--path-format=absolute', '--git-path', 'index'], { cwd });
}

/** Call it only if nothing has been written since `fillWorktree`. */
export async function vouchForFiles(git: Git, store: Store, folder: string): Promise<void> {
  await vouchFor([store.indexOf(folder), await indexOf(git, folder)], Date.now());
}

/** Hides from Git the files that the source hides, as a sparse checkout or a private edit to a tracked file does. */
export async function copyIndexFlags(git: Git, from: string, to: string): Promise<void> {
  const list = async (cwd: string): Promise<string[]> =>
    fields(await git.bytes(['ls-files', '-z', '-v'], { cwd }), 'latin1');
  const entries = await list(from);
  for (const [flag, tag] of Object.entries({ '--skip-worktree': /^[Ss]/, '--assume-unchanged': /^[a-z]/ })) {
    const flagged = new Set(entries.filter((entry) => tag.test(entry)).map((entry) => entry.slice(2)));
    if (flagged.size === 0) continue;
    const names = (await list(to)).map((entry) => entry.slice(2)).filter((name) => flagged.has(name));
    const input = fieldList(names, 'latin1');
    await git.bytes(['update-index', flag, '-z', '--stdin'], { cwd: to, input });
  }
}
