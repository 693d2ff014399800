// Resolves the conflicts that an update has left in a task's own worktree.
import { isMarked } from '../../../git/branch/conflicts';
import { readFile } from '../../../git/disk';
import { checkedOut } from '../../../git/store/checkedOut';
import { applyMerge, type MergePlan } from '../../../git/store/merge';
import { SUBMODULE } from '../../../git/submodules';
import { isStopped } from '../../../model/forks/branch';
import { type Entry, sameEntry } from '../../../model/forks/snapshot';
import { type UpdateConflict, withSide } from '../../../model/forks/updateConflict';
import type { Keep } from '../../changes/keep';
import type { Resolution } from '../../changes/resolution';
import type { Task } from '../../storage/fileFormats';
import { branchViewOf, type Inspections } from '../state/inspections';
import type { Standing } from '../state/standings';
import { updateInForce } from './settled';
import { type Update, updateHistory } from './update';

type Conflicts = Pick<Keep, 'conflicts' | 'markConflict' | 'resolve'>;
type Parts = Parameters<typeof updateHistory>[0] & { inspections: Inspections };

export interface UpdateConflicts extends Conflicts {
  /** Only the one at `name`, if that is given. */
  updateConflicts(threadId: string, name?: string): Promise<UpdateConflict[]>;
}

/** These come before the conflicts of the task's Keep, which cannot be made while any is open. */
export function withUpdateConflicts(parts: Parts, keep: Conflicts, { onDidUpdate }: Update): UpdateConflicts {
  const { git, guard, inspections, operations, registry, snapshots, standings } = parts;

  async function sidesOf(task: Task, { inherited, lines, trial }: Standing, path: string): Promise<UpdateConflict> {
    const { folder } = task.worktree;
    const store = snapshots.store(task.base.store);
    const stages = lines.find((line) => line.path === path)?.stages ?? [];
    const none = { path, before: null, ours: null, after: null };
    if (stages.some((stage) => stage?.mode === SUBMODULE)) return { ...none, reason: 'nested' };
    const stage = async (at: number): Promise<Entry | 'oversized' | null> =>
      (await checkedOut(git, store, { ...trial, cwd: folder }, [[path, stages[at] ?? null]])).get(path) ?? null;
    const [file, base] = [await readFile(folder, path), await stage(0)];
    if (typeof file === 'string') return { ...none, reason: file };
    if (base === 'oversized') return { ...none, reason: base };
    // A whole stage would drop what the other side changed elsewhere in the file, and what the task inherited.
    const texts = (['ours', 'theirs'] as const).map((side) => file && withSide(file.content.toString('latin1'), side));
    const [mine, incoming] = texts;
    if (file && typeof mine === 'string' && typeof incoming === 'string') {
      const stored = async (text: string): Promise<Entry> => ({
        mode: file.mode,
        id: await store.write(Buffer.from(text, 'latin1')),
      });
      const before = base ?? inherited.find((each) => each.path === path)?.before ?? null;
      return { path, before, ours: await stored(mine), after: await stored(incoming), reason: 'overlap' };
    }
    if (file && isMarked(file.content)) return { ...none, reason: 'overlap' };
    const [ours, after] = [await stage(1), await stage(2)];
    if (ours === 'oversized' || after === 'oversized') return { ...none, reason: 'oversized' };
    return { path, before: base, ours, after, reason: ours && after ? 'unmergeable' : 'deleted' };
  }

  async function updateConflicts(threadId: string, name?: string): Promise<UpdateConflict[]> {
    const task = registry.taskOf(threadId);
    const standing = task && !task.last && (await standings.of(task).catch(() => null));
    // In a rebase that the user began, Git's "ours" is the target. The user has to finish such a rebase in Git.
    if (!standing || isStopped(branchViewOf(standing))) return [];
    const found: UpdateConflict[] = [];
    for (const path of standing.conflicts) if (path === (name ?? path)) found.push(await sidesOf(task, standing, path));
    return found;
  }

  function chosenBy(conflict: UpdateConflict, resolution: Exclude<Resolution, 'again'>): Entry | Buffer | null {
    const { path, ours, after } = conflict;
    if (!ours && !after)
      throw new Error(`No side of ${path} can be taken here. Resolve it in the worktree, and stage it with Git.`);
    if (typeof resolution === 'string') return resolution === 'mine' ? ours : after;
    if (ours?.id === resolution.from && after?.id.startsWith(resolution.incoming)) return resolution.content;
    throw new Error(`${path} has changed since this merge began, so it was not applied. Choose Resolve… again.`);
  }

  async function settle(task: Task, name: string, resolution: Resolution, unsaved: string[]): Promise<MergePlan> {
    const { folder } = task.worktree;
    const store = snapshots.store(task.base.store);
    const { head, lines } = await standings.of(task);
    const last = updateInForce(operations.of(task, 'update'), head) ?? undefined;
    const history = updateHistory(parts, task, last, unsaved);
    const [conflict] = await updateConflicts(task.threadId, name);
    if (!conflict) throw new Error(`${name} has no open conflict any more.`);
    if (resolution === 'again') return { writes: [], conflicts: [conflict] };
    const chosen = chosenBy(conflict, resolution);
    const before = await history.capture(name);
    const after = Buffer.isBuffer(chosen) ? before && { ...before, id: await store.write(chosen) } : chosen;
    const changes = sameEntry(before, after) ? [] : [{ path: name, before, after }];
    const written = last && (await store.diff(last.before, last.after)).find(({ path }) => path === name);
    // Undo takes a resolution out with its update. Once the file has been edited, that would take the edit too.
    const isUndoable = last && (!written || sameEntry(written.after, before));
    const merge = isUndoable ? await history.resolve(last, name, changes) : await history.plan(changes);
    const failed =
      isUndoable || merge.conflicts.length > 0 ? merge.conflicts : await applyMerge(store, folder, merge.writes);
    if (failed.length > 0) return { writes: [], conflicts: failed };
    // Only the index can say that a file with no markers is to stay as it is.
    const isUnmerged = lines.some(({ path, kind }) => path === name && kind === 'unmerged');
    if (isUnmerged && !(Buffer.isBuffer(chosen) && isMarked(chosen)))
      await git.bytes(['update-index', '--add', '--remove', '--', name], { cwd: folder });
    return merge;
  }

  const placeOf = ({ worktree, base }: Task): { root: string; store: string } => ({
    root: worktree.folder,
    store: base.store,
  });

  return {
    updateConflicts,

    async conflicts(threadId) {
      const conflicts = await updateConflicts(threadId);
      if (conflicts.length === 0) return keep.conflicts(threadId);
      return { ...placeOf(registry.require(threadId)), writes: [], conflicts, ofUndo: false };
    },

    async markConflict(threadId, name) {
      const [conflict] = await updateConflicts(threadId, name);
      if (!conflict) return keep.markConflict(threadId, name);
      const file = await readFile(registry.require(threadId).worktree.folder, name);
      if (conflict.reason !== 'overlap' || !conflict.ours || !file || typeof file === 'string')
        throw new Error(`${name} has no text to merge.`);
      return { ours: conflict.ours, text: file.content };
    },

    async resolve(threadId, name, resolution, unsaved) {
      if ((await updateConflicts(threadId, name)).length === 0)
        return keep.resolve(threadId, name, resolution, unsaved);
      const place = placeOf(registry.require(threadId));
      const merge = await guard.change(place.root, 'resolving the conflict', () =>
        settle(registry.requirePresent(threadId), name, resolution, unsaved),
      );
      inspections.refresh(threadId);
      onDidUpdate.fire(threadId);
      return { ...merge, ...place };
    },
  };
}
