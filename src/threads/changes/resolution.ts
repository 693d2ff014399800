// Closes one conflict of a Keep or a rewind, in the way that the user has chosen.
import { conflictText, type MergePlan } from '../../git/store/merge';
import { type Conflict, changesOf, type Entry } from '../../model/forks/snapshot';
import { openConflicts, type UndoStep } from '../../model/forks/undoStep';
import type { UndoHistory } from './undoHistory';

/** `again` merges afresh, as after the file was saved. `content` is the user's own merge of two files, named by id. */
export type Resolution = 'mine' | 'theirs' | 'again' | { from: string; incoming: string; content: Buffer };

function conflictAt<Step extends UndoStep>(
  { last }: UndoHistory<Step>,
  name: string,
): { last: Step; conflict: Conflict } {
  const conflict = last && openConflicts(last).find(({ path }) => path === name);
  if (!conflict) throw new Error(`${name} has no open conflict any more.`);
  return { last, conflict };
}

/** Gives the conflict back if the file could still not be changed. */
export async function resolveIn<Step extends UndoStep>(
  history: UndoHistory<Step>,
  name: string,
  resolution: Resolution,
): Promise<MergePlan> {
  const { last, conflict } = conflictAt(history, name);
  const { before, after, reason } = conflict;
  if (resolution === 'mine') return history.resolve(last, name, []);
  // The conflict stays open if no snapshot has the file, or if the file was once ignored and so may be the user's own.
  if ((!before && !after) || (resolution === 'again' && reason === 'unignored'))
    return { writes: [], conflicts: [conflict] };
  if (resolution === 'again') return history.resolve(last, name, changesOf(conflict));
  const ours = await history.capture(name);
  if (resolution === 'theirs') return history.resolve(last, name, [{ path: name, before: ours, after }]);
  if (!after?.id.startsWith(resolution.incoming))
    throw new Error(
      `The incoming ${name} has changed since this merge began, so it was not applied. Choose Resolve… again.`,
    );
  const id = await history.store.write(resolution.content);
  const mode = ours?.mode ?? after?.mode ?? '';
  const merged = { mode: mode === before?.mode ? (after?.mode ?? mode) : mode, id };
  return history.resolve(last, name, [{ path: name, before: { mode, id: resolution.from }, after: merged }]);
}

/** The user's side of a conflict as it is now, and both sides in one text with conflict markers. */
export async function markIn<Step extends UndoStep>(
  history: UndoHistory<Step>,
  name: string,
): Promise<{ ours: Entry; text: Buffer }> {
  const { before, after } = conflictAt(history, name).conflict;
  const ours = await history.capture(name);
  if (!ours || !after) throw new Error(`${name} has been deleted on one side, so there is no text to merge.`);
  return { ours, text: await conflictText(history.store, [ours, before, after], { root: history.root, name }) };
}
