// Following lines from one text of a file to another. A text is known by a short hash of each line, so none is stored.
import { diffArrays } from 'diff';

/** Lines from `start` up to `end`, counted from 0. An empty span is the place between two lines. */
export interface Span {
  start: number;
  end: number;
}

const HASH_LENGTH = 6;
/** A diff takes the square of this in time. Texts that differ by more are taken to share no line. */
const MAX_EDITS = 2000;

export function linesOf(text: string): string[] {
  return text.split(/\r?\n/);
}

/** FNV-1a, since the pages share this layer and have no `node:crypto`. */
export function hashOf(text: string): string {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return (hash >>> 1).toString(36).padStart(HASH_LENGTH, '0');
}

/** Indentation is left out, so that code is still found after it has been wrapped in a block. */
export function printOf(lines: string[]): string {
  return lines.map((line) => hashOf(line.trim())).join('');
}

export function hashesIn(print: string): string[] {
  return print.match(new RegExp(`.{${HASH_LENGTH}}`, 'g')) ?? [];
}

/** For each line of `before` that `after` still has, its index there. */
function matches(before: string[], after: string[]): Map<number, number> {
  // Lines that only one side has cannot match, and without them a rewritten file costs little.
  const shared = (own: string[], other: Set<string>): number[] =>
    own.flatMap((hash, at) => (other.has(hash) ? at : []));
  const [left, right] = [shared(before, new Set(after)), shared(after, new Set(before))];
  const comparator = (a: number, b: number): boolean => before[a] === after[b];
  const pairs = new Map<number, number>();
  let [from, to] = [0, 0];
  for (const { added, removed, count } of diffArrays(left, right, { comparator, maxEditLength: MAX_EDITS }) ?? []) {
    if (!added && !removed) for (let at = 0; at < count; at++) pairs.set(left[from + at] ?? 0, right[to + at] ?? 0);
    if (!added) from += count;
    if (!removed) to += count;
  }
  return pairs;
}

/** Where two texts differ: the old lines, and those that stand in their place. Either can be none. */
export function hunksBetween(beforePrint: string, afterPrint: string): { old: Span; now: Span }[] {
  const [before, after] = [hashesIn(beforePrint), hashesIn(afterPrint)];
  const hunks: { old: Span; now: Span }[] = [];
  let [start, nowStart] = [0, 0];
  for (const [end, nowEnd] of matches(before, after).set(before.length, after.length)) {
    if (end > start || nowEnd > nowStart) hunks.push({ old: { start, end }, now: { start: nowStart, end: nowEnd } });
    [start, nowStart] = [end + 1, nowEnd + 1];
  }
  return hunks;
}

/** Where a span's lines are now, or what has taken their place. */
export function follow(beforePrint: string, afterPrint: string, span: Span): Span {
  const hunks = hunksBetween(beforePrint, afterPrint);
  const placeOf = (line: number): Span => {
    const hunk = hunks.findLast(({ old }) => old.start <= line);
    if (!hunk) return { start: line, end: line + 1 };
    const { old, now } = hunk;
    if (line >= old.end) return { start: line - old.end + now.end, end: line - old.end + now.end + 1 };
    const start = Math.max(now.start, Math.min(now.start + line - old.start, now.end - 1));
    return { start, end: line === old.end - 1 ? now.end : Math.min(start + 1, now.end) };
  };
  return { start: placeOf(span.start).start, end: placeOf(span.end - 1).end };
}

/** Every index at which these lines stand together. */
export function startsOf(wantedPrint: string, print: string): number[] {
  const count = print.length / HASH_LENGTH;
  return [...Array(count).keys()].filter((at) => print.startsWith(wantedPrint, at * HASH_LENGTH));
}

/** The share of their lines that two texts have in common, from 0 to 1. Blank lines do not count. */
export function likeness(onePrint: string, otherPrint: string): number {
  const [one, other] = [new Set(hashesIn(onePrint)), new Set(hashesIn(otherPrint))];
  for (const hashes of [one, other]) hashes.delete(hashOf(''));
  return [...one].filter((hash) => other.has(hash)).length / Math.max(1, one.size, other.size);
}
