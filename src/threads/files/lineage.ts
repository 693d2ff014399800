// How a worktree relates to the checkouts and the attempts around it.
import path from 'node:path';
import { isWithin, pathKey } from '../../base/disk/pathKey';
import { exists } from '../../base/disk/userPath';
import { mainCheckoutOf } from '../../git/checkout';
import { changesOf } from '../../model/forks/snapshot';
import type { WorktreeFork } from '../storage/fileFormats';
import type { RecordStore } from '../storage/recordStore';
import type { Snapshots } from './snapshots';

type Forks = RecordStore<WorktreeFork>;

/** The fork whose worktree holds this file, as the records were last read. */
export function forkHolding(forks: Forks, file: string): WorktreeFork | null {
  const key = pathKey(file);
  return forks.values().find(({ worktree }) => isWithin(key, pathKey(worktree.folder))) ?? null;
}

/**
 * For a folder in one of our worktrees, the same folder in the user's own checkout, even through a chain of worktrees.
 */
export function outsideWorktrees(forks: Forks, folder: string): string {
  const fork = forkHolding(forks, folder);
  return fork
    ? outsideWorktrees(forks, path.join(fork.sourceRoot, path.relative(fork.worktree.folder, folder)))
    : folder;
}

/** Where scripts and hooks are taken from: a checkout of the user's, never a worktree that a model has edited. */
export async function usersCheckout(forks: Forks, root: string, repository: string): Promise<string> {
  forks.refresh();
  const own = outsideWorktrees(forks, root);
  return (await exists(own, 'folder')) ? own : (mainCheckoutOf(repository) ?? own);
}

/** The tree from which a worktree's own changes count. A file that an update could not change counts from before it. */
export async function baseOf(snapshots: Snapshots, { base, updates }: WorktreeFork): Promise<string> {
  const last = updates.at(-1);
  if (!last) return base.tree;
  const missed = last.conflicts.flatMap((conflict) => changesOf(conflict).slice(0, 1));
  return snapshots.store(base.store).treeOf(
    missed.map(({ path: name, before }) => [name, before]),
    last.base,
  );
}
