import fs from 'node:fs/promises';
import path from 'node:path';
import { exists } from '../../../base/disk/userPath';
import { findCommit } from '../../../git/checkout';
import { currentBranch } from '../../../git/commit';
import { obstacleTo, removeFile, statOf, unlessMissing } from '../../../git/disk';
import type { Git } from '../../../git/git';
import { bringRemains, deleteAll, rubbishOf } from '../../../git/removal/remains';
import { gitFolderOf } from '../../../git/removal/removal';
import { committedFiles } from '../../../git/store/committedFiles';
import { shareKeys } from '../../../git/store/filters';
import { applyModes } from '../../../git/store/privateFiles';
import { copyIndexFlags, fillWorktree, registerAgain, startingCommit, type Worktree } from '../../../git/worktree';
import { usersCheckout } from '../../changes/lineage';
import type { Snapshots } from '../../snapshots/snapshots';
import type { Task } from '../../storage/fileFormats';
import type { RecordStore } from '../../storage/recordStore';

/** The steps that `Worktrees` shares with making a new one. */
export interface Maker {
  inLane<T>(work: () => Promise<T>): Promise<T>;
  remove(worktree: Worktree): Promise<unknown>;
  giveIgnored(source: string): Promise<void>;
  gitFolder(): Promise<string>;
}

/**
 * Makes a removed worktree again. `use` gets its branch, and records that. If anything fails, it stays removed.
 * Resolves to what the user must be told of how it differs from before.
 */
export async function restoreWorktree(
  { git, snapshots, tasks, maker }: { git: Git; snapshots: Snapshots; tasks: RecordStore<Task>; maker: Maker },
  { worktree, base, sourceRoot }: Task,
  last: NonNullable<Task['last']>,
  use: (branch: string) => Promise<unknown>,
): Promise<string[]> {
  const { folder, repository } = worktree;
  const { branch: was = worktree.branch, snapshot = true, deleted = [], modes = {} } = last.removal ?? {};
  if (!(await exists(repository, 'folder'))) throw new Error(`Its repository, ${repository}, is gone.`);
  if ((await unlessMissing(fs.readdir(folder)))?.length)
    throw new Error(`There are files in ${folder} already. Move them away, and restore the worktree again.`);
  const source = (await exists(sourceRoot, 'folder')) ? sourceRoot : await usersCheckout(tasks, sourceRoot, repository);
  const store = snapshots.store(base.store);
  // The user may have deleted the branch since, and Git its commits.
  const commit =
    (last.head && (await findCommit(git, source, last.head))) || (await startingCommit(git, source, worktree.commit));
  await deleteAll(rubbishOf(folder));
  if (await gitFolderOf(worktree)) await maker.remove(worktree);
  await fs.mkdir(folder, { recursive: true, mode: 0o700 });
  // Nobody else may look in until the private files have their permissions back.
  await fs.chmod(folder, 0o700);
  let branch = worktree.branch;
  try {
    branch = await maker.inLane(() => registerAgain(git, worktree, commit, was));
    await shareKeys(git, source, folder);
    const large: string[] = [];
    for (const name of new Set([...base.oversized, ...last.oversized]))
      if (!(await store.has(last.tree, name))) large.push(name);
    const files = snapshot ? { ...last, oversized: large } : await committedFiles(git, store, last, commit);
    await store.forgetIndex(folder);
    await fillWorktree(git, store, { ...worktree, commit }, files);
    await copyIndexFlags(git, source, folder);
    await bringRemains(git, folder, await maker.gitFolder());
    await maker.giveIgnored(source);
    for (const name of deleted) {
      // A file can have given way to a folder of the same name.
      const stats = (await obstacleTo(folder, name)) ? null : await statOf(folder, name);
      if (stats && !stats.isDirectory()) await removeFile(folder, name);
    }
    // These large files had changed since the fork point. A new modification time marks them as changed again.
    for (const name of last.oversized) await unlessMissing(fs.lutimes(path.join(folder, name), new Date(), new Date()));
    await applyModes(folder, modes);
    await fs.chmod(folder, (await fs.stat(await maker.gitFolder())).mode & 0o777);
    const now = await currentBranch(git, folder);
    await use(branch);
    return [
      ...(was && now !== was
        ? [`It is on a new branch, ${now}, because ${was} has moved or is checked out elsewhere.`]
        : []),
      ...(last.head && commit !== last.head
        ? [
            `Its last commit, ${last.head.slice(0, 7)}, is no longer in the repository, so ${snapshot ? 'that work came back as uncommitted changes' : 'only what was uncommitted came back'}.`,
          ]
        : []),
    ];
  } catch (error) {
    await deleteAll(folder);
    await maker.remove({ ...worktree, branch }).catch(() => {});
    throw error;
  }
}
