import { isMarked } from '../../../git/branch/conflicts';
import type { Head } from '../../../git/branch/status';
import { type Snapshot, someOf } from '../../../model/forks/snapshot';
import type { Operations } from '../../changes/operations';
import type { Snapshots } from '../../snapshots/snapshots';
import type { Task } from '../../storage/fileFormats';
import { type Operation, operationsIn, type UpdateStep } from '../../storage/operationFormat';

/** The last update, for as long as the branch is where that left it. */
export function updateInForce(updates: UpdateStep[], head: Head): UpdateStep | null {
  const last = updates.at(-1);
  return last?.move?.to.head === head.commit && last.move.merging === head.merging ? last : null;
}

/** The name of the branch that the task's worktree is on. */
export function requireBranch({ worktree }: Task, { branch }: Head): string {
  if (!branch) throw new Error(`The worktree is on no branch. Run "git switch ${worktree.branch}" there first.`);
  return branch;
}

/** Half an update or a drop, a rebase that has stopped, or a conflict's markers would pass for the task's own work. */
export function requireSettled(logged: Operation[], head: Head, conflicts: string[]): void {
  if (operationsIn(logged, 'drop').some(({ state }) => state !== 'applied'))
    throw new Error('A drop was cut off. Drop that file again, or run Undo Drop, first.');
  const updates = operationsIn(logged, 'update');
  const last = updates.at(-1);
  if (last && last.state !== 'applied')
    throw new Error('The last update of the worktree was cut off. Run Update or Undo Update first.');
  if (head.underWay && !(head.merging && updateInForce(updates, head)))
    throw new Error(`A ${head.underWay} is under way in the worktree, so nothing was done. Finish or abort it first.`);
  if (conflicts.length > 0) throw new Error(`Resolve the conflicts in ${someOf(conflicts)} first, or run Undo Update.`);
}

/** As `requireSettled`, for a worktree that has been removed. It goes by the files that the worktree had then. */
export async function requireUnmarked(
  parts: { operations: Operations; snapshots: Snapshots },
  task: Task,
  files: Snapshot,
): Promise<void> {
  const last = parts.operations.of(task, 'update').at(-1);
  let isOpen = last !== undefined && last.state !== 'applied';
  for (const name of last?.marked ?? []) {
    const file = await parts.snapshots
      .store(files.store)
      .read(`${files.tree}:${name}`)
      .catch(() => null);
    isOpen ||= file !== null && isMarked(file);
  }
  if (isOpen)
    throw new Error('The worktree was removed in the middle of an update. Restore it, and finish that first.');
}
