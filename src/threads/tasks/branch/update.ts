import { Signal } from '../../../base/signal';
import { plural } from '../../../base/words/plural';
import { type Direction, moveHead, refreshIndex } from '../../../git/branch/headMove';
import { requireUnlocked } from '../../../git/branch/realIndex';
import { headOf, statusLines } from '../../../git/branch/status';
import { isAncestor } from '../../../git/branch/target';
import type { Git } from '../../../git/git';
import type { MergePlan } from '../../../git/store/merge';
import { isTransient, someOf } from '../../../model/forks/snapshot';
import type { FolderGuard } from '../../changes/folderGuard';
import { NOTHING, UndoHistory } from '../../changes/undoHistory';
import type { FileRecords } from '../../snapshots/fileRecords';
import type { Saves } from '../../snapshots/saves';
import type { Catalog } from '../../status/catalog';
import type { Stack, Task } from '../../storage/fileFormats';
import type { UpdateStep } from '../../storage/operationFormat';
import { footingOn, tasksUnder } from './footing';
import { type PlanParts, planUpdate, type UpdateOptions, type UpdatePlan } from './updatePlan';

/** If there are `conflicts` and no `writes`, those files stood in the way, and nothing was changed. */
export interface Updated extends MergePlan, Pick<UpdatePlan, 'behind' | 'how' | 'onto' | 'replaced'> {
  /** False if there was nothing to bring, or something stood in the way. */
  isMade: boolean;
  /** The files in which the update and the task conflict. Texts among them have markers. */
  marked: string[];
  /** The changed files that are too large for `writes`. */
  large: string[];
  /** How many of the task's commits wait for those to be resolved. */
  pending: number;
}

/** Puts a task on top of its target. `unsaved` holds the paths of files with unsaved changes. */
export interface Update {
  update(threadId: string, unsaved: string[], options?: UpdateOptions): Promise<Updated>;
  undoUpdate(threadId: string, unsaved: string[]): Promise<MergePlan>;
  /** Fires with the thread's id when an update or its Undo has changed the files. */
  onDidUpdate: Signal<string>;
}

type Parts = PlanParts & { catalog: Catalog; guard: FolderGuard; records: FileRecords; saves: Saves };

/** An undo history that holds only the update `last`. Without `last` it is empty, and ready for a new update. */
export function updateHistory(
  parts: Parts,
  task: Task,
  last: UpdateStep | undefined,
  unsaved: string[],
): UndoHistory<UpdateStep> {
  const { git, operations, saves, snapshots } = parts;
  const { folder } = task.worktree;
  const earlier = operations.of(task, 'update').length - (last ? 1 : 0);
  return new UndoHistory<UpdateStep>(
    snapshots.store(task.base.store),
    folder,
    {
      steps: last ? [last] : [],
      save: (steps) => operations.change(task, 'update', (all) => [...all.slice(0, earlier), ...steps]),
      beforeFiles: async ({ move }, direction) => (move ? moveHead(git, folder, move, direction) : undefined),
      // A file that still lacks the target's change would pass for the task taking that change back.
      isCutOff: (conflicts) => conflicts.some(isTransient),
    },
    saves.unsaved(unsaved),
  );
}

/** Whether a step that was cut off is to be finished or taken back. If the user has committed since, the files follow the branch. */
async function wayOut(git: Git, cwd: string, { move, state }: UpdateStep): Promise<Direction> {
  const { commit } = await headOf(git, cwd);
  if (!move || commit === move.from.head || commit === move.to.head) return state === 'undoing' ? 'back' : 'forward';
  return (await isAncestor(git, cwd, move.merging ?? move.to.head, commit)) ? 'forward' : 'back';
}

export function update(parts: Parts): Update {
  const { catalog, git, guard, operations, registry, snapshots, standings } = parts;
  const onDidUpdate = new Signal<string>();

  async function outcome(
    task: Task,
    merge: MergePlan,
    plan: Omit<UpdatePlan, 'changes' | 'obstacles'>,
  ): Promise<Updated> {
    const { step, onto, how, behind, replaced } = plan;
    const { folder } = task.worktree;
    const facts = { ...merge, onto, how, behind, replaced, isMade: step !== null };
    if (!step) return { ...facts, marked: [], large: [], pending: 0 };
    await refreshIndex(git, folder);
    const lines = step.move?.unmerged.length ? await statusLines(git, folder, 'dirty') : [];
    const large = step.move?.large.map(({ path }) => path) ?? [];
    return { ...facts, marked: await standings.conflictsOf(task, lines), large, pending: step.pending.length };
  }

  async function restack(threadId: string, change: (stack: Stack) => Partial<Stack>): Promise<Task> {
    await parts.records.tasks.update(threadId, (now) =>
      now?.stack ? { ...now, stack: { ...now.stack, ...change(now.stack) } } : undefined,
    );
    return registry.require(threadId);
  }

  /** A task that comes after others goes on top of their work too. A landing gives `upTo`, and theirs came first. */
  async function bring(task: Task, unsaved: string[], options: UpdateOptions): Promise<Updated> {
    const { threadId, stack } = task;
    if (!stack || options.upToName || (stack.after.length === 0 && !stack.isDue))
      return bringOnto(task, unsaved, options);
    const { checkout: cwd, target } = await standings.targetOf(task);
    const ids = options.upTo || !target ? [] : stack.after.map(({ id }) => id);
    const { commit: ours, after } = await footingOn(parts, { cwd, tip: target?.onto.commit ?? '' }, ids);
    // A pull request would show a commit of ours as its own work.
    const isProposed = options.onPushed || parts.records.pulls.get(task.id)?.facts?.state === 'open';
    const commit = (ours && isProposed && (await tasksUnder(parts, task)).top?.pushed) || ours;
    // It is on record before the branch stands on it, or it would pass for the task's own work.
    const known = commit
      ? await restack(threadId, ({ footings }) => ({
          footings: [...footings.filter((each) => each !== commit), commit],
        }))
      : task;
    const updated = await bringOnto(known, unsaved, { ...options, upTo: commit ?? options.upTo });
    if (updated.isMade || updated.conflicts.length === 0) await restack(threadId, () => ({ after, isDue: false }));
    return updated;
  }

  async function bringOnto(task: Task, unsaved: string[], options: UpdateOptions): Promise<Updated> {
    const plan = await planUpdate(parts, task, options);
    if (!plan.step) return outcome(task, NOTHING, plan);
    const history = updateHistory(parts, task, undefined, unsaved);
    const { writes, conflicts } = await history.plan(plan.changes);
    const obstacles = [...plan.obstacles, ...conflicts];
    if (obstacles.length > 0) return outcome(task, { writes: [], conflicts: obstacles }, { ...plan, step: null });
    return outcome(task, await history.commit({ writes, conflicts }, plan.step), plan);
  }

  async function changing<T extends MergePlan>(
    threadId: string,
    doing: string,
    work: (task: Task) => Promise<T>,
  ): Promise<T> {
    const { worktree } = registry.requirePresent(threadId);
    const logged = (): unknown => operations.all(registry.require(threadId));
    const before = logged();
    const done = await guard.change(worktree.folder, doing, () => work(registry.requirePresent(threadId)));
    if (logged() !== before) onDidUpdate.fire(threadId);
    return done;
  }

  return {
    onDidUpdate,

    update: (threadId, unsaved, options = {}) =>
      changing(threadId, 'updating the worktree', async (task) => {
        const last = operations.of(task, 'update').at(-1);
        if (!last || last.state === 'applied') return bring(task, unsaved, options);
        const direction = await wayOut(git, task.worktree.folder, last);
        if (direction === 'back') {
          const undone = await updateHistory(parts, task, last, unsaved).undo(last);
          if (undone.conflicts.length > 0)
            throw new Error(
              `The last update was cut off, and ${someOf(undone.conflicts.map(({ path }) => path))} could not be put back.`,
            );
          return bring(task, unsaved, options);
        }
        const finished = await updateHistory(parts, task, { ...last, state: 'applying' }, unsaved).finish();
        const onto = (await standings.targetOf(task)).target?.onto.name ?? 'the checkout';
        const how = last.move?.reason.startsWith('merge') ? 'merge' : 'rebase';
        return outcome(task, finished, { step: last, onto, how, behind: 0, replaced: [] });
      }),

    undoUpdate: (threadId, unsaved) =>
      changing(threadId, 'undoing the update', async (task) => {
        const last = operations.of(task, 'update').at(-1);
        if (!last) throw new Error(`“${catalog.title(threadId)}” has not been updated, so there is nothing to undo.`);
        const { folder } = task.worktree;
        const { commit, gitFolder } = await headOf(git, folder);
        await requireUnlocked(gitFolder, 'the update was not undone');
        if (last.move && commit !== last.move.to.head && (last.state === 'applied' || commit !== last.move.from.head))
          throw new Error('The update was not undone, because the branch has moved since, as by a commit.');
        const history = updateHistory(parts, task, last, unsaved);
        // If the undo left part of the update in a file, that part would count as the task's own work.
        const { conflicts } = await history.plan(await snapshots.store(task.base.store).diff(last.after, last.before));
        const names = someOf(conflicts.map(({ path }) => path));
        if (conflicts.length > 0)
          throw new Error(
            `The update was not undone, because ${plural(conflicts.length, 'file')} changed since: ${names}.`,
          );
        return history.undo(last).finally(() => refreshIndex(git, folder));
      }),
  };
}
