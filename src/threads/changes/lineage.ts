// How a worktree relates to the checkouts and the attempts around it.
import path from 'node:path';
import { isWithin, pathKey } from '../../base/disk/pathKey';
import { exists } from '../../base/disk/userPath';
import { mainCheckoutOf } from '../../git/checkout';
import type { Task } from '../storage/fileFormats';
import type { RecordStore } from '../storage/recordStore';

type Tasks = RecordStore<Task>;

/** The task whose worktree holds this file, as the records were last read. */
export function taskHolding(tasks: Tasks, file: string): Task | null {
  const key = pathKey(file);
  return tasks.values().find(({ worktree }) => isWithin(key, pathKey(worktree.folder))) ?? null;
}

/**
 * For a folder in one of our worktrees, the same folder in the user's own checkout, even through a chain of worktrees.
 */
export function outsideWorktrees(tasks: Tasks, folder: string): string {
  const task = taskHolding(tasks, folder);
  return task
    ? outsideWorktrees(tasks, path.join(task.sourceRoot, path.relative(task.worktree.folder, folder)))
    : folder;
}

/** Where scripts and hooks are taken from: a checkout of the user's, never a worktree that a model has edited. */
export async function usersCheckout(tasks: Tasks, root: string, repository: string): Promise<string> {
  tasks.refresh();
  const own = outsideWorktrees(tasks, root);
  return (await exists(own, 'folder')) ? own : (mainCheckoutOf(repository) ?? own);
}
