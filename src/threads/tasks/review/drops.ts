import { randomUUID } from 'node:crypto';
import { moveIndex, planUnstaging } from '../../../git/branch/unstaging';
import type { Git } from '../../../git/git';
import type { MergePlan } from '../../../git/store/merge';
import { isTransient, someConflicts } from '../../../model/forks/snapshot';
import type { FolderGuard } from '../../changes/folderGuard';
import type { Operations, Owner } from '../../changes/operations';
import { UndoHistory } from '../../changes/undoHistory';
import type { Saves } from '../../snapshots/saves';
import type { Snapshots } from '../../snapshots/snapshots';
import type { Catalog } from '../../status/catalog';
import type { DropStep } from '../../storage/operationFormat';
import type { Changes } from '../changes';
import type { Registry } from '../registry';
import type { Standings } from '../state/standings';
import { type DropRequest, isAtOrIn, nameOf, planDrop, refusal } from './dropPlan';
import type { Seen } from './seen';

export type Drop = Pick<DropStep, 'at' | 'files' | 'hunk' | 'id'>;

interface Parts {
  catalog: Catalog;
  files: Pick<Changes, 'liveChanges'>;
  git: Git;
  guard: FolderGuard;
  operations: Operations;
  registry: Registry;
  saves: Saves;
  seen: Pick<Seen, 'noteOwn'>;
  snapshots: Snapshots;
  standings: Standings;
}

/** Takes files and hunks out of a thread's changes. `unsaved` holds the paths of files with unsaved changes. */
export class Drops {
  constructor(private readonly parts: Parts) {}

  /** Those that have not been undone, oldest first. */
  of(threadId: string): DropStep[] {
    return this.parts.operations.of(this.ownerOf(threadId), 'drop').filter(({ isUndone }) => !isUndone);
  }

  /** All of it is dropped, or none. A drop that was cut off is finished first. */
  async drop(threadId: string, request: DropRequest, unsaved: string[]): Promise<Drop> {
    const { files, git, guard, registry, snapshots, standings } = this.parts;
    if (request.paths.length === 0) throw refusal('give the "paths" to drop');
    const task = registry.taskOf(threadId) && registry.requirePresent(threadId);
    const root = task?.worktree.folder ?? (await files.liveChanges(threadId)).root ?? '';
    return guard.change(root, 'dropping changes', async () => {
      const names = new Map<string, string>();
      for (const typed of request.paths) names.set(typed, await nameOf(root, typed));
      const finished = await this.finish(threadId, unsaved);
      if (task) await registry.requireSettled(task);
      const difference = await files.liveChanges(threadId);
      if (finished) {
        // Lines have moved since they were given, and a path that is asked for again may have no change left.
        const has = (all: string[], given: string): boolean => all.some((name) => isAtOrIn(name, given));
        const left = request.line === undefined ? difference.changes.map(({ path }) => path) : [];
        for (const [typed, given] of names) if (has(finished.files, given) && !has(left, given)) names.delete(typed);
        if (names.size === 0) return finished;
      }
      const [store, standing] = [snapshots.store(difference.store), task && (await standings.of(task))];
      const { changes, hunk } = await planDrop({ ...difference, store, root, standing }, names, request);
      const id = randomUUID().slice(0, 8);
      const history = this.historyOf(threadId, { id, root, store: difference.store }, unsaved);
      const plan = await history.plan(changes);
      if (plan.conflicts.length > 0) throw refusal(someConflicts(plan.conflicts));
      const atBase = new Map(hunk ? [] : standing?.changes.map(({ path, before }) => [path, before]));
      const unstaging = await planUnstaging(git, store, root, changes, atBase);
      const drop = { id, files: changes.map(({ path }) => path).sort(), ...(hunk && { hunk }) };
      const made = await history.commit(plan, { kind: 'drop', store: difference.store, ...drop, ...unstaging });
      await this.conclude(threadId, made);
      return { ...drop, at: Date.now() };
    });
  }

  /** The last one, unless `id` names another. Edits that have been made since stay. */
  async undo(threadId: string, unsaved: string[], id?: string): Promise<Drop> {
    const { catalog, guard, registry } = this.parts;
    const find = (): DropStep => {
      const step = this.of(threadId).findLast((each) => id === undefined || each.id === id);
      if (step) return step;
      throw new Error(id ? 'That drop has been undone already.' : `“${catalog.title(threadId)}” has no drop to undo.`);
    };
    const task = registry.taskOf(threadId) && registry.requirePresent(threadId);
    return guard.change(task?.worktree.folder ?? find().root, 'undoing the drop', async () => {
      const step = find();
      if (step.state === 'applied') {
        if (task) await registry.requireSettled(task);
        const history = this.historyOf(threadId, step, unsaved);
        const { conflicts } = await history.plan(await history.store.diff(step.after, step.before));
        if (conflicts.length > 0) throw new Error(`The drop was not undone: ${someConflicts(conflicts)}.`);
      }
      await this.takeBack(threadId, step, unsaved);
      return step;
    });
  }

  private ownerOf(threadId: string): Owner {
    return this.parts.registry.taskOf(threadId) ?? threadId;
  }

  /** Carries through a drop or an Undo that was cut off, and gives the drop if it was one. */
  private async finish(threadId: string, unsaved: string[]): Promise<DropStep | null> {
    const step = this.of(threadId).find(({ state }) => state !== 'applied');
    if (step?.state === 'undoing') await this.takeBack(threadId, step, unsaved);
    if (step?.state !== 'applying') return null;
    await this.conclude(threadId, await this.historyOf(threadId, step, unsaved).finish());
    return step;
  }

  private async conclude(threadId: string, { writes, conflicts }: MergePlan): Promise<void> {
    // The drop is made, whether or not the review's memory can follow it.
    await this.parts.seen.noteOwn(threadId, writes).catch(() => {});
    if (conflicts.length > 0)
      throw new Error(`Not all was dropped: ${someConflicts(conflicts)}. Drop it again, or run Undo Drop.`);
  }

  private async takeBack(threadId: string, step: DropStep, unsaved: string[]): Promise<void> {
    const { conflicts } = await this.historyOf(threadId, step, unsaved).undo(step);
    if (conflicts.length === 0) return;
    // Trying again cannot get past a later edit, and a drop that stayed cut off would hold up Commit.
    if (!conflicts.some(isTransient)) await this.save(threadId, step.id, { ...step, state: 'applied', left: [] });
    throw new Error(`Not all of the drop was undone: ${someConflicts(conflicts)}.`);
  }

  /** A history of just this drop, which need not be in the log yet. */
  private historyOf(
    threadId: string,
    { id, root, store: name }: Pick<DropStep, 'id' | 'root' | 'store'>,
    unsaved: string[],
  ): UndoHistory<DropStep> {
    const { git, saves, snapshots } = this.parts;
    const store = snapshots.store(name);
    return new UndoHistory<DropStep>(
      store,
      root,
      {
        steps: this.of(threadId).filter((each) => each.id === id),
        save: ([step]) => this.save(threadId, id, step),
        beforeFiles: (step, direction) => moveIndex(git, store, root, step, direction),
        isCutOff: (conflicts) => conflicts.some(isTransient),
      },
      saves.unsaved(unsaved),
    );
  }

  /** Without `step`, the drop has been undone. It stays in the log, as the thread may have to be told of that. */
  private save(threadId: string, id: string, step?: DropStep): Promise<void> {
    return this.parts.operations.change(this.ownerOf(threadId), 'drop', (all) =>
      step && !all.some((each) => each.id === id)
        ? [...all, step]
        : all.map((each) => (each.id === id ? (step ?? { ...each, state: 'applied', isUndone: true }) : each)),
    );
  }
}
