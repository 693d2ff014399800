// Which turn wrote a line. Git's blame has followed the line back to the commit that brought it, and this judges the
// turns that added such a line against the file as it was then.
import { listOf, plural } from '../../base/words/plural';
import { hashesIn } from './lineMap';
import { CONTEXT_LINES, MARKS, type WrittenFile } from './writtenLines';

/**
 * How a turn's work can have come to the checkout that is asked about. It was written there or `brought`, as by Keep;
 * or it was `committed` in its worktree, so that Git can have brought it; or it has `never` left that.
 */
export const ARRIVALS = ['brought', 'committed', 'never'] as const;
export type Arrival = (typeof ARRIVALS)[number];

export interface Claim {
  isSure: boolean;
  /** The part of the telling lines that the turn added to the file which the file has. */
  share: number;
}

/**
 * For the line `at` of a file's hashes. `isSameFile` is false if the turn wrote in a file that has gone since, and
 * `isCommonplace` is true of a line that is not sure without both its neighbours.
 */
export function claimOf(
  file: WrittenFile,
  hashes: string[],
  at: number,
  { isSameFile, isCommonplace }: Record<'isSameFile' | 'isCommonplace', boolean>,
): Claim | null {
  const hunks = file.hunks.map(({ print, marks }) => ({ lines: hashesIn(print), marks }));
  const placesIn = (lines: string[]): number[] => lines.flatMap((hash, place) => (hash === hashes[at] ? place : []));
  const written = hunks.flatMap(({ lines, marks }) =>
    placesIn(lines).flatMap((place) => (marks[place] === MARKS.context ? [] : { lines, place, mark: marks[place] })),
  );
  if (written.length === 0) return null;
  const others = placesIn(hashes).filter((place) => place !== at);
  const present = new Set(hashes);
  const telling = hunks.flatMap(({ lines, marks }) => lines.filter((_, place) => marks[place] === MARKS.new));
  const share = telling.length > 0 ? telling.filter((hash) => present.has(hash)).length / telling.length : 1;
  const fits = written.flatMap(({ lines, place, mark }) => {
    const matches = (here: number, away: number): boolean =>
      place + away in lines && lines[place + away] === hashes[here + away];
    const scoreAt = (here: number): number => {
      let score = 0;
      for (let away = 1; away <= CONTEXT_LINES; away++)
        score += (Number(matches(here, -away)) + Number(matches(here, away))) * (CONTEXT_LINES + 1 - away);
      return score;
    };
    const [score, rival] = [scoreAt(at), Math.max(-1, ...others.map(scoreAt))];
    const isHeld = matches(at, -1) && matches(at, 1);
    const areAllOwn = mark !== MARKS.repeated && others.length < written.length;
    if (mark !== MARKS.new ? !isHeld : score === 0 && !(isSameFile && share >= 0.5)) return [];
    if (!areAllOwn && score < rival) return [];
    const isPlaced = areAllOwn
      ? score > 0 && (isHeld || (isSameFile && !isCommonplace))
      : isHeld && rival < CONTEXT_LINES;
    return mark !== MARKS.repeated && isPlaced;
  });
  return fits.length > 0 ? { isSure: file.isSure && share >= 0.5 && fits.includes(true), share } : null;
}

/** The likeliest of the turns that claim a line. It is certain only if no other can have put the line there. */
export function likeliest<T extends Claim & { arrival: Arrival; at: number }>(
  claims: T[],
): (T & { certain: boolean }) | null {
  const rank = ({ arrival }: T): number => ARRIVALS.indexOf(arrival);
  const [best, ...rivals] = claims
    .filter(({ arrival }) => arrival !== 'never')
    .sort((a, b) => b.share - a.share || rank(a) - rank(b) || b.at - a.at);
  if (!best) return null;
  return { ...best, certain: best.isSure && rivals.every((rival) => best.share === 1 && rank(rival) > rank(best)) };
}

const MOST_NAMED_LINES = 3;

/** For a selection it says which lines, as the others may be the user's. */
export function writtenWords({ certain, lines }: { certain: boolean; lines: number[] }, isSelection: boolean): string {
  if (!isSelection) return certain ? 'Written' : 'Probably written';
  const named = `${lines.length === 1 ? 'Line' : 'Lines'} ${listOf(lines.map(String))}`;
  const which = lines.length > MOST_NAMED_LINES ? `${plural(lines.length, 'line')} from line ${lines[0]}` : named;
  return `${which} ${certain ? 'written' : 'probably written'}`;
}
