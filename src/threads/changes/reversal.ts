import path from 'node:path';
import type { Change, Conflict, CountedChange } from '../../model/forks/snapshot';

/** What it takes to get some turns' changes out of a checkout again. */
export interface Reversal {
  /** How many of them changed a file. */
  turns: number;
  /** Latest first. */
  changes: Change[];
  conflicts: Conflict[];
  /** The files with a change that is not known to be the turns'. */
  unknown: string[];
  /** The tree from which the first turn started. A file that it lacks can be one that has been renamed since. */
  known?: string[];
}

export type LeaveOut = boolean | string[];

/** `turns` holds the changes that lead from each turn's end to its start, oldest turn first. */
export function reversalOf(turns: CountedChange[][]): Reversal {
  const reversal: Reversal = { turns: 0, changes: [], conflicts: [], unknown: [] };
  for (const changes of turns.toReversed()) {
    if (changes.length > 0) reversal.turns++;
    // A file that a turn stopped ignoring looks like one that it made.
    const unignored = changes.some(restoresIgnoreRule);
    for (const change of changes) {
      if (unignored && !change.after) reversal.conflicts.push({ ...change, reason: 'unignored' });
      else reversal.changes.push(change);
    }
  }
  const doubtful = new Set(reversal.conflicts.map((conflict) => conflict.path));
  return { ...reversal, changes: reversal.changes.filter((change) => !doubtful.has(change.path)) };
}

/** Leaves these files as they are, or with `true` those in which some change is not known to be the turns'. */
export function leavingOut(reversal: Reversal, given: LeaveOut = []): Reversal & { leftOut: string[] } {
  const { changes, conflicts, unknown } = reversal;
  const leftOut = given === true ? unknown : given || [];
  const names = new Set([...unknown, ...[...changes, ...conflicts].map((change) => change.path)]);
  const stray = leftOut.find((name) => !names.has(name));
  if (stray !== undefined)
    throw new Error(
      `${stray} is not among the files of those turns, so nothing was changed. Give its path from the repository's root.`,
    );
  return { ...without(reversal, leftOut), leftOut };
}

export function without(reversal: Reversal, names: string[]): Reversal {
  const stays = ({ path: name }: Change): boolean => !names.includes(name);
  return { ...reversal, changes: reversal.changes.filter(stays), conflicts: reversal.conflicts.filter(stays) };
}

function restoresIgnoreRule({ path: name, lines }: CountedChange): boolean {
  return path.posix.basename(name) === '.gitignore' && lines?.added !== 0;
}
