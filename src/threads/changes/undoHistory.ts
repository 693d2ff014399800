import fs from 'node:fs/promises';
import path from 'node:path';
import { pathKey } from '../../base/disk/pathKey';
import type { Direction } from '../../git/branch/headMove';
import { clearPartial, readFile } from '../../git/disk';
import { applyMerge, type MergePlan, planMerge, type Write } from '../../git/store/merge';
import type { Store } from '../../git/store/store';
import { type Change, type Conflict, type Entry, sameEntry } from '../../model/forks/snapshot';
import { isUnfinished, openConflicts, type UndoStep } from '../../model/forks/undoStep';

/** Where the steps of one history are stored. */
export interface Journal<Step> {
  /** Oldest first. */
  steps: readonly Step[];
  save(steps: Step[]): Promise<unknown>;
  /** What a step does besides, such as moving a branch. It is called again if the step was cut off. */
  beforeFiles?(step: Step, direction: Direction): Promise<void>;
  /** Trees of the files that a step knew, by which its Undo follows a file that has been renamed since. */
  known?(step: Step): string[];
  /** Whether a step that could not write these files is to stay unfinished, instead of having them as conflicts. */
  isCutOff?(conflicts: Conflict[]): boolean;
}

export const NOTHING: MergePlan = { writes: [], conflicts: [] };

/**
 * The only way in which a user's files are changed. Each step is on disk before its first file is touched, and each
 * file is replaced whole, so a step that is cut off anywhere can be finished or undone. Use it inside `FolderGuard`.
 */
export class UndoHistory<Step extends UndoStep> {
  private steps: readonly Step[];

  constructor(
    readonly store: Store,
    readonly root: string,
    private readonly journal: Journal<Step>,
    /** The paths of files with unsaved changes, which are never written. */
    private readonly unsaved: string[],
  ) {
    this.steps = journal.steps;
  }

  get last(): Step | undefined {
    return this.steps.at(-1);
  }

  /** Works out how to merge these changes into the files as they are now, and writes nothing there. `known` is as in `Planning`. */
  async plan(changes: Change[], known?: string[]): Promise<MergePlan> {
    const dirty = await Promise.all(
      this.unsaved.map(async (file) => pathKey(await fs.realpath(file).catch(() => file))),
    );
    const isUnsaved = (name: string): boolean => dirty.includes(pathKey(path.join(this.root, name)));
    return planMerge(this.store, this.root, changes, isUnsaved, known?.length ? { known } : {});
  }

  /**
   * Makes a plan's writes as a new step. A plan with no writes and no new conflict is joined to the last step, so that
   * Undo always has an effect.
   */
  async commit(plan: MergePlan, fields: Omit<Step, keyof UndoStep>): Promise<MergePlan> {
    const { last, root } = this;
    const known = plan.conflicts.every((conflict) => last?.conflicts.some((open) => open.path === conflict.path));
    if (plan.writes.length === 0 && known && last?.state === 'applied') {
      await this.amend({ ...last, ...fields, conflicts: plan.conflicts });
      return plan;
    }
    const sides = await this.sidesOf(plan.writes);
    const step = { ...fields, ...sides, root, at: Date.now(), state: 'applying', conflicts: plan.conflicts, left: [] };
    await this.save([...this.steps, step as UndoStep as Step]);
    return this.complete(step as UndoStep as Step, plan.writes, []);
  }

  /** Carries the last step through, if it was cut off. */
  async finish(): Promise<MergePlan> {
    const { last } = this;
    if (!last || !isUnfinished(last)) return NOTHING;
    if (last.state === 'undoing') return this.undo(last);
    const { writes, conflicts } = await this.replay(last, last.before, last.after);
    return this.complete(last, writes, conflicts);
  }

  /** Takes the last step out again, as a merge of its own, so that edits made since are spared. `first` is made before it. */
  async undo(last: Step, first: Change[] = []): Promise<MergePlan> {
    const { writes, conflicts } = await this.replay(last, last.after, last.before, first);
    await this.amend({ ...last, state: 'undoing', left: [] });
    await this.journal.beforeFiles?.(last, 'back');
    const merge = await this.apply(writes, conflicts);
    await this.amend(merge.conflicts.length > 0 ? { ...last, state: 'undoing', left: merge.conflicts } : null);
    return merge;
  }

  /** Closes one of the last step's conflicts by making these changes to its file, which can be none. */
  async resolve(last: Step, name: string, changes: Change[]): Promise<MergePlan> {
    const plan = await this.plan(changes);
    if (plan.conflicts.length > 0) return plan;
    let step = last;
    const [write] = plan.writes;
    if (write && last.state !== 'undoing') {
      const written = await this.store.diff(last.before, last.after);
      // A window can be killed between writing a resolution and closing its conflict.
      const first = written.find((each) => each.path === name && sameEntry(each.after, write.before)) ?? write;
      const others = written.filter((each) => each.path !== name);
      step = { ...last, ...(await this.sidesOf([...others, { ...write, before: first.before }])) };
      await this.amend(step);
    }
    const merge = await this.apply(plan.writes, []);
    if (merge.conflicts.length > 0) return merge;
    const open = openConflicts(step).filter((conflict) => conflict.path !== name);
    if (step.state !== 'undoing') await this.amend({ ...step, conflicts: open });
    else await this.amend(open.length > 0 ? { ...step, left: open } : null);
    return merge;
  }

  /** The file as it is now, with its content put in the store. */
  async capture(name: string): Promise<Entry | null> {
    const file = await readFile(this.root, name);
    if (typeof file === 'string')
      throw new Error(`${name} cannot be replaced: it is too large, or is not a plain file.`);
    return file && { mode: file.mode, id: await this.store.write(file.content) };
  }

  private async complete(step: Step, writes: Write[], more: Conflict[]): Promise<MergePlan> {
    await this.journal.beforeFiles?.(step, 'forward');
    const merge = await this.apply(writes, [...step.conflicts, ...more]);
    if (!this.journal.isCutOff?.(merge.conflicts))
      await this.amend({ ...step, state: 'applied', conflicts: merge.conflicts });
    return merge;
  }

  /** Plans the way from one of a step's trees to the other. Files that are there already need no write. */
  private async replay(step: Step, from: string, to: string, first: Change[] = []): Promise<MergePlan> {
    const changes = [...first, ...(await this.store.diff(from, to))];
    // A step that was cut off can leave a partial file, and a deleted file can leave an empty folder where another file
    // has to come back.
    for (const { path: name, after } of changes) if (isUnfinished(step) || !after) await clearPartial(this.root, name);
    // The half-made renames of a step that was cut off are not the user's.
    return this.plan(changes, isUnfinished(step) ? undefined : this.journal.known?.(step));
  }

  private async apply(writes: Write[], conflicts: Conflict[]): Promise<MergePlan> {
    const failed = await applyMerge(this.store, this.root, writes);
    const names = new Set(failed.map((conflict) => conflict.path));
    return { writes: writes.filter((write) => !names.has(write.path)), conflicts: [...conflicts, ...failed] };
  }

  private async sidesOf(writes: Change[]): Promise<Pick<UndoStep, 'before' | 'after'>> {
    const side = (which: 'before' | 'after'): Promise<string> =>
      this.store.treeOf(writes.map((write) => [write.path, write[which]]));
    return { before: await side('before'), after: await side('after') };
  }

  /** Replaces the last step, or removes it. */
  private amend(step: Step | null): Promise<void> {
    return this.save([...this.steps.slice(0, -1), ...(step ? [step] : [])]);
  }

  private async save(steps: Step[]): Promise<void> {
    await this.journal.save(steps);
    this.steps = steps;
  }
}
