import { plural } from '../../base/words/plural';
import { CONFLICT_REASONS, type Conflict, someOf } from './snapshot';

interface Outcome {
  isMade: boolean;
  onto: string;
  how: 'rebase' | 'merge';
  behind: number;
  writes: unknown[];
  large: string[];
  /** What stood in the way, or could not be written. */
  conflicts: Pick<Conflict, 'path' | 'reason'>[];
  marked: string[];
  replaced: string[];
  pending: number;
}

/** What an update did to the task that is called `name`. */
export function updateWords(name: string, outcome: Outcome): string {
  const { isMade, onto, how, behind, writes, large, conflicts, marked, replaced, pending } = outcome;
  const obstacles = someOf(
    conflicts.map(({ path, reason }) => `${path} (${CONFLICT_REASONS[reason]})`),
    3,
  );
  if (!isMade && obstacles)
    return `${name} was not updated from ${onto}, because of ${obstacles}. Nothing was changed.`;
  const moved = how === 'merge' ? `Merged ${onto} into ${name}` : `Rebased ${name} onto ${onto}`;
  const done = `${behind > 0 ? moved : `Updated ${name}`}: ${plural(writes.length + large.length, 'file')} changed.`;
  return [
    isMade ? done : `${name} is up to date with ${onto}.`,
    marked.length > 0 && `There are conflicts in ${someOf(marked, 3)}.`,
    pending > 0 && `${plural(pending, 'commit')} will be made again when you resolve them and commit.`,
    replaced.length > 0 && `Its copy of your uncommitted changes to ${someOf(replaced, 3)} gave way to newer work.`,
    obstacles && `It could not write ${obstacles}. Update again to finish.`,
  ]
    .filter(Boolean)
    .join(' ');
}
