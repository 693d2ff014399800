// A move as a step of an `UndoHistory`, which takes the thread along before it touches the checkout's files.
import path from 'node:path';
import type { Direction } from '../../../git/branch/headMove';
import { type Change, isTransient } from '../../../model/forks/snapshot';
import type { ThreadSettings } from '../../../model/thread/thread';
import type { Operations } from '../../changes/operations';
import { UndoHistory } from '../../changes/undoHistory';
import type { Saves } from '../../snapshots/saves';
import type { Snapshots } from '../../snapshots/snapshots';
import type { Task } from '../../storage/fileFormats';
import type { MoveStep } from '../../storage/operationFormat';
import type { Worktrees } from '../../tasks/worktrees/worktrees';
import { type LoadParts, loadQuietly } from '../loadQuietly';

export type HistoryParts = LoadParts & {
  operations: Operations;
  saves: Saves;
  snapshots: Snapshots;
  worktrees: Worktrees;
};

export const cwdIn = ({ worktree }: Task, { subfolder }: MoveStep): string => path.resolve(worktree.folder, subfolder);

/** What Undo gives back of a sandbox, which the worktree narrows. */
export function reachIn({ sandbox }: ThreadSettings): MoveStep['reach'] {
  if (sandbox?.mode !== 'workspace-write') return null;
  const { writableRoots, excludeSlashTmp, excludeTmpdirEnvVar } = sandbox;
  return { writableRoots, excludeSlashTmp, excludeTmpdirEnvVar };
}

/** The trees of a step that makes these writes. */
export async function sidesOf(
  snapshots: Snapshots,
  store: string,
  writes: Change[],
): Promise<Pick<MoveStep, 'before' | 'after'>> {
  const side = (which: 'before' | 'after'): Promise<string> =>
    snapshots.store(store).treeOf(writes.map((write) => [write.path, write[which]]));
  return { before: await side('before'), after: await side('after') };
}

/** Run it in the thread's lane. It is safe to repeat. */
async function relocate(parts: HistoryParts, task: Task, step: MoveStep, direction: Direction): Promise<void> {
  const { threadId, worktree } = task;
  const isBack = direction === 'back';
  const cwd = isBack ? step.cwd : cwdIn(task, step);
  const { session, server } = await loadQuietly(parts, threadId, 'settings', cwd);
  const before = await parts.routes.settings(threadId);
  const { sandbox } = before;
  const moved = isBack
    ? { ...before, cwd, sandbox: sandbox?.mode === 'workspace-write' ? { ...sandbox, ...step.reach } : sandbox }
    : await parts.worktrees.confine(before, cwd, step.root);
  // A sandbox that is spelt out would take the place of the profile.
  const settings = before.permissionProfile ? { ...before, cwd } : moved;
  // A command that is still running keeps its folder and its sandbox.
  await server.endCommands(threadId, () => true);
  await server.updateSettings(threadId, settings, before);
  session.configure(settings);
  await server.inform(
    threadId,
    isBack
      ? `You work in the user's checkout again, in ${cwd}, and your changes are there. The worktree ${worktree.folder} is gone.`
      : `You now work in a Git worktree of your own, in ${cwd}, on the branch ${worktree.branch}. Your uncommitted changes have been moved there. The user's have stayed in ${step.root}, which you must no longer change.`,
  );
}

export function moveHistory(parts: HistoryParts, task: Task, unsaved: string[]): UndoHistory<MoveStep> {
  const { operations, saves, snapshots } = parts;
  return new UndoHistory<MoveStep>(
    snapshots.store(task.base.store),
    task.sourceRoot,
    {
      steps: operations.of(task, 'move'),
      // An undone move stays on record until its worktree has gone.
      save: async (steps) => steps.length > 0 && operations.change(task, 'move', () => steps),
      beforeFiles: (step, direction) => relocate(parts, task, step, direction),
      isCutOff: (conflicts) => conflicts.some(isTransient),
    },
    saves.unsaved(unsaved),
  );
}
