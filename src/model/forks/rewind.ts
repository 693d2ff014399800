import { plural } from '../../base/words/plural';
import { type OtherShares, othersWords } from './authorship';
import { type Conflict, MAX_FILE_MEGABYTES, someOf } from './snapshot';
import { openConflicts, type UndoStep } from './undoStep';

/** One rewind of a thread. It is recorded before anything is changed, so that one which is cut off can go on. */
export interface Rewind {
  /** `revert` drops the turns in place, `fork` goes on in a fork that lacks them, and `stay` leaves the conversation. */
  conversation: 'revert' | 'fork' | 'stay';
  /** The turns that it goes back over, oldest first. */
  turnIds: string[];
  /** The turn before them. */
  keptTurnId: string | null;
  /** The thread that has the whole history: a backup, or the source of the fork. */
  wholeId: string | null;
  /** The checkout, or outside Git the thread's folder. */
  root: string;
  /** The name of the store with the snapshots. Null if the files are to stay. */
  store: string | null;
  step: UndoStep | null;
  /** The files that the user has chosen to leave, beforehand or after a conflict. */
  givenUp?: string[];
  stage: 'making' | 'made' | 'undoing';
}

/** A thread's last rewind, as a screen shows it. */
export interface RewindState {
  type: 'made' | 'changing' | 'unfinished' | 'undoUnfinished' | 'undoLeft';
  conversation: Rewind['conversation'];
  withFiles: boolean;
  turns: number;
  /** The thread's last turn once it was made. */
  lastTurnId: string | null;
  wholeId: string | null;
  left: Pick<Conflict, 'path' | 'reason'>[];
}

/** What is known of the turns' changes besides the changes themselves. Turns are counted. */
export interface Doubts {
  unrecorded: number;
  approximate: number;
  rewound: number;
  committed: boolean;
  /** A sub-agent was at work while no turn was, and so outside the snapshots. */
  strayHelper: boolean;
  oversized: string[];
  /** The titles of threads that worked in the same folder at the same time. */
  others: string[];
  shares: OtherShares;
}

export interface RewindPreview {
  turnId: string;
  /** The turns that go, oldest first. */
  turns: { id: string; prompt: string }[];
  /** `unknown`: some of its change is not known to be the turns'. */
  files: { path: string; kind: 'add' | 'delete' | 'update'; unknown: boolean }[];
  left: RewindState['left'];
  /** Sentences on what does not come back, and on what else the rewind ends. */
  notes: string[];
  /** Why Codex cannot drop the turns in place. */
  obstacle: string | null;
}

export function rewindState(rewind: Rewind, underWay: boolean): RewindState {
  const { conversation, keptTurnId, stage, step, store, turnIds, wholeId } = rewind;
  const left = (step ? openConflicts(step) : []).map(({ path, reason }) => ({ path, reason }));
  const cutOff = stage === 'making' ? 'unfinished' : step?.left.length ? 'undoLeft' : 'undoUnfinished';
  return {
    type: stage === 'made' ? 'made' : underWay ? 'changing' : cutOff,
    conversation,
    withFiles: store !== null,
    turns: turnIds.length,
    lastTurnId: conversation === 'stay' ? (turnIds.at(-1) ?? null) : keptTurnId,
    wholeId,
    left,
  };
}

export function isCutOff(state: RewindState | null): boolean {
  return state?.type === 'unfinished' || state?.type === 'undoUnfinished';
}

/** Whether one of these rewinds has taken a turn's change to a file out of the folder already. */
export function isTakenBack(rewinds: Rewind[], turnId: string, name: string): boolean {
  return rewinds.some(
    ({ givenUp = [], stage, step, turnIds }) =>
      step &&
      stage !== 'undoing' &&
      turnIds.includes(turnId) &&
      ![...givenUp, ...step.conflicts.map(({ path }) => path)].includes(name),
  );
}

export function doubtWords({
  unrecorded,
  approximate,
  rewound,
  committed,
  strayHelper,
  oversized,
  others,
  shares,
}: Doubts): string[] {
  const turnsHave = (count: number): string => `${plural(count, 'turn')} ${count === 1 ? 'has' : 'have'}`;
  const names = new Intl.ListFormat('en').format(others.map((title) => `“${title}”`));
  return [
    unrecorded > 0 && `${turnsHave(unrecorded)} no snapshots, so any changes from there stay.`,
    approximate > 0 && `${turnsHave(approximate)} an approximate snapshot, which may hold too little or too much.`,
    rewound > 0 && `${turnsHave(rewound)} had changes rewound already.`,
    strayHelper && 'A sub-agent worked between or after these turns, and what it changed then stays.',
    committed && 'The commit that is checked out changed during these turns, and is left as it is.',
    oversized.length > 0 && `Files over ${MAX_FILE_MEGABYTES} MB stay as they are: ${someOf(oversized)}.`,
    others.length > 0 && `${names} worked in this folder at the same time.`,
    ...othersWords(shares, 'stay'),
    'Ignored files, commits and anything outside the checkout are not taken back.',
  ].filter((words): words is string => Boolean(words));
}
