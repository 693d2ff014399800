// What a landing does in the task's own worktree: it commits the work first, and brings the branch up to date afterwards.
import { confirmLocks } from '../../base/disk/lock';
import { type Log, messageOf } from '../../base/log';
import { uncommit } from '../../git/branch/stack';
import { headOf } from '../../git/branch/status';
import { findBranch } from '../../git/branch/target';
import type { Git, GitCall } from '../../git/git';
import type { Landing } from '../../model/forks/landing';
import { FolderBusyError, type FolderGuard } from '../changes/folderGuard';
import type { Operations } from '../changes/operations';
import type { Task } from '../storage/fileFormats';
import type { Files } from '../tasks/files';
import type { Registry } from '../tasks/registry';
import type { Standings } from '../tasks/state/standings';
import type { LandingQueues } from './landingQueues';
import { type HookParts, runHooksInSandbox } from './sandboxedHooks';

/** For this long the queue tries to finish an update that was cut off. After that it is left to the user. */
const PATIENCE_MS = 300_000;

export interface TaskParts extends HookParts {
  files: Pick<Files, 'commit' | 'saves' | 'update'>;
  git: Git;
  guard: FolderGuard;
  log: Log;
  operations: Operations;
  queues: LandingQueues;
  registry: Registry;
  standings: Standings;
}

/** Resolves to the task's commit that has the work which the user agreed to, and nothing newer. */
export async function commitWork(parts: TaskParts, task: Task, landing: Landing, signal: AbortSignal): Promise<string> {
  const { files, git } = parts;
  const { message, mixed, work: tree } = landing;
  const runHooks = landing.isUnattended
    ? (call: GitCall, stop: AbortSignal): Promise<void> => runHooksInSandbox(parts, task, message, call, stop)
    : undefined;
  const cwd = task.worktree.folder;
  const head = await headOf(git, cwd);
  if (head.tree !== tree || head.merging)
    return (await files.commit(task.threadId, message, { mixed, signal, tree, runHooks })).commit;
  // An earlier run was cut off after Git had committed, and maybe before the index had followed.
  await git.bytes(['reset', '--quiet'], { cwd });
  return head.commit;
}

/** The commit that the queue made is taken back, so that the task lands as one commit however often it is handed back. */
export async function takeCommitBack(
  { git, guard }: TaskParts,
  { worktree: { folder } }: Task,
  commit: string,
  parent: string,
): Promise<void> {
  await guard.change(folder, 'handing the task back', () => uncommit(git, folder, commit, parent));
}

/**
 * A task that has landed goes on from its commit on the target. One that is handed back for a clash is updated, so that
 * the clash is there to be mended. False if that has to be tried again, as when a turn runs in a task that is handed back.
 */
export async function settle(parts: TaskParts, task: Task, landing: Landing): Promise<boolean> {
  const { files, git, log, queues, standings } = parts;
  const { stage, head, parent, target } = landing;
  const { threadId, worktree } = task;
  async function follow(): Promise<void> {
    if (task.last) return;
    if (stage.type === 'returned' && head && parent) await takeCommitBack(parts, task, head, parent);
    const isClash = stage.type === 'returned' && ['conflict', 'failure'].includes(stage.setback.type);
    const upTo =
      stage.type === 'landed' ? stage.commit : isClash && (await findBranch(git, worktree.folder, target))?.commit;
    if (upTo) await files.update(threadId, files.saves.unsaved(), { currentFiles: false, upTo });
  }
  try {
    await follow();
  } catch (error) {
    if (error instanceof FolderBusyError && stage.type === 'returned') return false;
    // The task then shows as behind its target, and Update says what is in the way.
    log.warn(`[${threadId}] It was not updated after its landing: ${messageOf(error)}`);
  }
  // A process that has lost the queue to another, or a full disk, can leave the update half made.
  confirmLocks();
  const last = parts.operations.of(task, 'update').at(-1);
  const isCutOff = !task.last && last && last.state !== 'applied' && Date.now() - last.at < PATIENCE_MS;
  if (isCutOff || parts.guard.isChanging(worktree.folder)) return false;
  const left = stage.type === 'returned' ? await standings.of(task).catch(() => null) : null;
  await queues.amend(worktree.repository, [landing], ({ work }) => ({ isSettled: true, work: left?.files ?? work }));
  return true;
}
