// Lays a family of threads out as a history graph: a row for each thread, and a column for each turn that is shown.
import type { TurnStatus } from '../transcript/transcript';

/** A shorter run of plain turns is not worth folding. */
const SHORTEST_FOLD = 4;

export interface Lane {
  id: string;
  title: string;
  /** `rewound` keeps the turns that a rewind has dropped. */
  state: 'running' | 'needsYou' | 'failed' | 'kept' | 'committed' | 'rewound' | 'archived' | null;
  /** Where a task's work is, in words. */
  where?: string;
  /** A task's target has its work. */
  hasLanded?: boolean;
  /** The lane that it leaves, and how many of that lane's own turns it has. Null if it leaves none. */
  from: { id: string; after: number } | null;
  /** How many turns come before its own. */
  depth: number;
  /** Those that no lane before it has. */
  turns: { id: string; status: TurnStatus }[];
}

/** A turn, or with a `count` above 1 a folded run of them. `index` is the place of the first in its lane. */
export interface Mark {
  column: number;
  index: number;
  count: number;
}

export interface Track {
  lane: Lane;
  row: number;
  /** 1 for a lane that leaves no other. */
  level: number;
  /** Where its line begins: on the mark that it leaves, or else at the start of its own row. */
  start: { row: number; column: number };
  marks: Mark[];
}

/** Names a fold, so that it can be opened. */
export function foldKey({ id }: Lane, { index }: Pick<Mark, 'index'>): string {
  return `${id}:${index}`;
}

function marksOf(lane: Lane, column: number, forkedAt: ReadonlySet<number>, opened: ReadonlySet<string>): Mark[] {
  const { turns } = lane;
  const isPlain = (index: number): boolean =>
    index > 0 && index < turns.length - 1 && turns[index]?.status === 'completed' && !forkedAt.has(index + 1);
  const marks: Mark[] = [];
  for (let index = 0; index < turns.length; ) {
    let end = index;
    while (isPlain(end)) end++;
    const folds = end - index >= SHORTEST_FOLD && !opened.has(foldKey(lane, { index }));
    if (folds) marks.push({ column: column + marks.length + 1, index, count: end - index });
    else
      for (let at = index; at < Math.max(end, index + 1); at++)
        marks.push({ column: column + marks.length + 1, index: at, count: 1 });
    index = Math.max(end, index + 1);
  }
  return marks;
}

/**
 * `lanes` has each after the one that it leaves. Below a lane come those that leave it last, so that a line on its way down
 * to an earlier one passes to the left of them, and crosses nothing.
 */
export function layOutGraph(lanes: Lane[], opened: ReadonlySet<string>): Track[] {
  const leaving = new Map<string | null, Lane[]>();
  for (const lane of lanes) leaving.set(lane.from?.id ?? null, [...(leaving.get(lane.from?.id ?? null) ?? []), lane]);
  const tracks: Track[] = [];
  const afterOf = ({ from }: Lane): number => from?.after ?? 0;
  const place = (lane: Lane, level: number, start: Track['start']): void => {
    const forks = (leaving.get(lane.id) ?? []).toSorted((a, b) => afterOf(b) - afterOf(a));
    const marks = marksOf(lane, start.column, new Set(forks.map(afterOf)), opened);
    const row = tracks.length;
    tracks.push({ lane, row, level, start, marks });
    const columns = new Map(marks.map(({ index, column }) => [index + 1, column]));
    for (const fork of forks) place(fork, level + 1, { row, column: columns.get(afterOf(fork)) ?? start.column });
  };
  for (const root of leaving.get(null) ?? []) place(root, 1, { row: tracks.length, column: 0 });
  return tracks;
}

/** What pointing at a turn shows. `files` is null if the turn has no snapshots. */
export interface TurnDetail {
  threadId: string;
  turnId: string;
  prompt: string;
  files: string[] | null;
  /** Those of them that are not known to be the turn's. */
  unknown?: string[];
}
