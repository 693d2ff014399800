import { plural } from '../../base/words/plural';
import type { Conflict } from './snapshot';

/** One change to a checkout's files, with the way back from it. It is recorded before the first file is touched. */
export interface UndoStep {
  root: string;
  at: number;
  /** A step that is left `applying`, or `undoing` with nothing `left`, was cut off. */
  state: 'applying' | 'applied' | 'undoing';
  /** Trees of just the files that it writes, as they were and as it leaves them. A resolved conflict joins them. */
  before: string;
  after: string;
  /** The changes that it could not make, until each is resolved. */
  conflicts: Conflict[];
  /** The changes that undoing it could not make, until each is resolved. */
  left: Conflict[];
}

export function openConflicts(step: UndoStep): Conflict[] {
  return step.state === 'undoing' ? step.left : step.conflicts;
}

export function isUnfinished({ state, left }: UndoStep): boolean {
  return state === 'applying' || (state === 'undoing' && left.length === 0);
}

/** Where a fork stands once it has been kept. `reverted`: some of its changes have since left the checkout again. */
export type KeepState =
  | { type: 'kept' | 'newer' | 'reverted' | 'changing' | 'keepUnfinished' | 'undoUnfinished' }
  | { type: 'conflicts'; count: number };

/**
 * The state that the record of a fork's last Keep gives. Only a look at the files can tell `kept` from `newer` and
 * `reverted`.
 */
export function recordedState(step: UndoStep, underWay: boolean): KeepState {
  if (isUnfinished(step))
    return { type: underWay ? 'changing' : step.state === 'applying' ? 'keepUnfinished' : 'undoUnfinished' };
  const count = openConflicts(step).length;
  return count > 0 ? { type: 'conflicts', count } : { type: 'kept' };
}

const WORDS = {
  kept: 'Kept',
  newer: 'Newer changes',
  reverted: 'Kept, then reverted',
  changing: 'Changing files…',
  keepUnfinished: 'Keep unfinished',
  undoUnfinished: 'Undo unfinished',
};

export function keepWords(state: KeepState): string {
  return state.type === 'conflicts' ? `${plural(state.count, 'conflict')} left` : WORDS[state.type];
}
