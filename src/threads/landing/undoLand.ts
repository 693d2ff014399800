// Takes a task's work off its target, and gives it back to the task.
import { messageOf } from '../../base/log';
import { commitsOfSpan, withoutSpan } from '../../git/branch/stack';
import { headOf } from '../../git/branch/status';
import { findBranch, hasMoved } from '../../git/branch/target';
import { revList } from '../../git/revisions';
import type { Landing } from '../../model/forks/landing';
import { someOf } from '../../model/forks/snapshot';
import type { Task } from '../storage/fileFormats';
import { WaitError } from './checkoutMove';
import { type MoveParts, moveTarget, withTargets } from './targetMove';
import { type TaskParts, takeCommitBack } from './taskSide';

type Parts = MoveParts & TaskParts;

export const nothingToUndo = (title: string): Error =>
  new Error(`“${title}” was not put on its target by Land, so there is nothing to undo.`);

/** Gives an `undoing` task its work back, or marks it as landed again if the target never moved. Use it inside `withTargets`. */
export async function finishUndo(parts: Parts, repository: string, landing: Landing): Promise<void> {
  const { files, git, operations, queues, registry, standings } = parts;
  const [{ stage }, task] = [landing, registry.byId(landing.taskId)];
  if (stage.type !== 'undoing') return;
  const { from, commit, tip, to } = stage;
  const now = await findBranch(git, repository, landing.target);
  if (!now || !(await hasMoved(git, repository, now.commit, tip, to)))
    return void (await queues.amend(repository, [landing], () => ({ stage: { type: 'landed', from, commit } })));
  // A task that has been removed meanwhile has no worktree to get its work back in.
  if (!task || task.last) return void (await queues.amend(repository, [landing], () => null));
  try {
    const call = { cwd: (await standings.targetOf(task)).checkout };
    const commits = await commitsOfSpan(git, call, from, commit, landing.message);
    const hasBegun = operations.of(task, 'update').some(({ at }) => at > landing.at);
    const again = hasBegun ? undefined : { commits, since: tip };
    const { conflicts } = await files.update(task.threadId, files.saves.unsaved(), {
      currentFiles: false,
      upTo: to,
      again,
    });
    if (conflicts.length > 0)
      throw new Error(
        `The task did not get its work back, because ${someOf(conflicts.map(({ path }) => path))} could not be changed.`,
      );
    const { commit: head } = await headOf(git, task.worktree.folder);
    const own = await revList(git, call, '--parents', head, `^${to}`);
    const [, parent] = own[0]?.split(' ') ?? [];
    if (landing.parent && parent && own.length === commits.length) await takeCommitBack(parts, task, head, parent);
  } catch (error) {
    // It stays on record, and is tried again.
    throw new WaitError(
      `The work is off ${now.name}, and the task gets it back as soon as it can. ${messageOf(error)}`,
    );
  }
  await queues.amend(repository, [landing], () => null);
}

/** Resolves to the target's commit afterwards. */
export async function undoLand(parts: Parts, task: Task, title: string): Promise<string> {
  const { git, guard, queues, standings } = parts;
  const { repository, folder } = task.worktree;
  const finish = async (): Promise<void> => {
    const landing = queues.of(task);
    if (landing) await finishUndo(parts, repository, landing);
  };
  /** Null if it has to be worked out again, as when the target has moved meanwhile. */
  async function attempt(): Promise<string | null> {
    const landing = queues.of(task);
    if (landing?.stage.type === 'undoing') {
      await finish();
      return queues.of(task) ? null : landing.stage.to;
    }
    if (landing?.stage.type !== 'landed' || landing.stage.from === landing.stage.commit) throw nothingToUndo(title);
    await guard.requireIdle(folder, 'undoing its landing');
    await parts.registry.requireSettled(task);
    const { from, commit } = landing.stage;
    const call = { cwd: (await standings.targetOf(task)).checkout, isOnline: true };
    const found = await findBranch(git, call.cwd, landing.target);
    if (!found) throw new Error(`The branch ${landing.target} has been deleted, so nothing was undone.`);
    const { name: branch, commit: tip } = found;
    const without = await withoutSpan(git, call, tip, landing.stage);
    if ('conflicts' in without)
      throw new Error(
        `Later commits on ${branch} changed the same lines of ${someOf(without.conflicts, 3)}, so nothing was undone.`,
      );
    const to = without.commit;
    const undoing = (): Partial<Landing> => ({
      at: Date.now(),
      target: branch,
      stage: { type: 'undoing', from, commit, tip, to },
    });
    const move = { repository, cwd: call.cwd, branch, from: tip, to, reason: 'land: undone' };
    const isMoved = await moveTarget(parts, move, () => queues.amend(repository, [landing], undoing)).catch(
      async (error: unknown) => {
        await finish();
        throw error instanceof WaitError ? new Error(`Nothing was undone. ${error.message}`) : error;
      },
    );
    await finish();
    return isMoved ? to : null;
  }
  return withTargets(parts, repository, async () => {
    for (;;) {
      const tip = await attempt();
      if (tip) return tip;
    }
  });
}
