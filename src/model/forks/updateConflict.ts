import type { Conflict, Entry } from './snapshot';

/** A conflict in a task's own worktree. `after` is the incoming side, and all its entries are files in the store. */
export interface UpdateConflict extends Conflict {
  /** The task's side. */
  ours: Entry | null;
}

/**
 * A text with each of its conflicts settled for one side. What Git merged, and what has been resolved by hand, stays.
 * Null if it has no conflict, or its markers do not pair up.
 */
export function withSide(text: string, side: 'ours' | 'theirs'): string | null {
  const kept: string[] = [];
  let [part, size, count] = ['both', 0, 0];
  for (const line of text.split(/(?<=\n)/)) {
    const marker = /^([<|=>])\1{6,}(?= |\r?\n|$)/.exec(line)?.[0] ?? '';
    const sign = part === 'both' || marker.length === size ? marker[0] : undefined;
    if (part === 'both' && sign === '<') [part, size, count] = ['ours', marker.length, count + 1];
    else if (part === 'ours' && sign === '|') part = 'base';
    else if ((part === 'ours' || part === 'base') && sign === '=') part = 'theirs';
    else if (part === 'theirs' && sign === '>') part = 'both';
    else if (part === 'both' || part === side) kept.push(line);
  }
  return part === 'both' && count > 0 ? kept.join('') : null;
}

function troubleOf({ reason, ours }: Pick<UpdateConflict, 'reason' | 'ours'>): string {
  if (reason === 'overlap') return '';
  if (reason !== 'deleted') return ': both sides changed it, and it cannot have markers';
  return ours ? ': you changed it, and the newer work deleted it' : ': you deleted it, and the newer work changed it';
}

export function conflictsMessage(onto: string, conflicts: Pick<UpdateConflict, 'path' | 'reason' | 'ours'>[]): string {
  const marked = conflicts.filter(({ reason }) => reason === 'overlap').length;
  return [
    `Newer work from ${onto} was merged into this worktree, and these files have conflicts:`,
    conflicts.map((each) => `- ${each.path}${troubleOf(each)}`).join('\n'),
    marked > 0 &&
      'In the conflict markers, “Yours” is the work of this thread, and “Incoming” is the newer work. Resolve each conflict so that both go on working, and remove the markers.',
    marked < conflicts.length &&
      'For a file with no markers, `git show :2:./<path>` prints your version and `git show :3:./<path>` the newer one. Write the file as it should be, or delete it and carry its changes to where they now belong. If it should stay exactly as it is, say so, and I will confirm that.',
    'Do not stage or commit.',
  ]
    .filter(Boolean)
    .join('\n\n');
}
