// The lines that a turn added, kept as hashes with those around them, so that they can be known again with no snapshot.
import { diffLines } from '../transcript/fileChange';
import type { FileChange } from '../transcript/item';
import { hashesIn, hashOf, hunksBetween, linesOf, printOf } from './lineMap';

export const CONTEXT_LINES = 3;
/** Stands before a file's first line and after its last. */
const EDGE = '\0';
/** A change of more lines, such as a lockfile's, is not kept. */
const MOST_LINES = 5000;

/** A line is `new` if its file had none like it, and `repeated` if it had. A `short` one, such as a brace, says little. */
export const MARKS = { context: '.', new: 'N', short: 'n', repeated: 'r' } as const;

export interface WrittenFile {
  path: string;
  /** The change is known to be the turn's. */
  isSure: boolean;
  /** Each has one of `MARKS` for each hash of its `print`. */
  hunks: { print: string; marks: string }[];
}

export function isTelling(line: string): boolean {
  return (line.match(/[\p{L}\p{N}]/gu)?.length ?? 0) >= 6;
}

/** People type such a line, as `return total;`, again and again, so only its neighbours say which one it is. */
export function isCommonplace(line: string): boolean {
  const words = line.match(/[\p{L}\p{N}]+/gu) ?? [];
  return !isTelling(line) || (words.length < 3 && words.join('').length < 16 && !/\d/.test(line));
}

/** Line `n` of the text, counted from 1, is at index `n`. */
export function edgedLines(text: string): string[] {
  return [EDGE, ...(text === '' ? [] : linesOf(text.replace(/^\uFEFF/, '').replace(/\r?\n$/, ''))), EDGE];
}

function hunksOf(lines: string[], marks: string[]): WrittenFile['hunks'] {
  const all = marks.join('');
  const added = new RegExp(
    `\\.{0,${CONTEXT_LINES}}[^.](?:\\.{0,${2 * CONTEXT_LINES}}[^.])*\\.{0,${CONTEXT_LINES}}`,
    'g',
  );
  return [...all.matchAll(added)].map(({ 0: found, index }) => ({
    print: printOf(lines.slice(index, index + found.length)),
    marks: found,
  }));
}

const newMark = (line: string): string => (isTelling(line) ? MARKS.new : MARKS.short);

/** A line that the turn also took out, in any of its files, was only moved, and stays its writer's. */
export function writtenIn(changes: { path: string; before: string; after: string; isSure: boolean }[]): WrittenFile[] {
  const removed = new Map<string, number>();
  const compared = changes.map(({ before, after, ...file }) => {
    const [old, lines] = [printOf(edgedLines(before)), edgedLines(after)];
    const [had, hunks] = [hashesIn(old), hunksBetween(old, printOf(lines))];
    for (const hash of hunks.flatMap((hunk) => had.slice(hunk.old.start, hunk.old.end)))
      removed.set(hash, (removed.get(hash) ?? 0) + 1);
    return { file, lines, had: new Set(had), spans: hunks.map(({ now }) => now) };
  });
  return compared.flatMap(({ file, lines, had, spans }) => {
    if (spans.reduce((sum, { start, end }) => sum + end - start, 0) > MOST_LINES) return [];
    const marks: string[] = lines.map(() => MARKS.context);
    for (const { start, end } of spans)
      for (const [at, line] of lines.slice(start, end).entries()) {
        const hash = hashOf(line.trim());
        const moves = removed.get(hash) ?? 0;
        if (moves > 0) removed.set(hash, moves - 1);
        else if (line.trim() !== '')
          marks[start + at] = had.has(hash) || removed.has(hash) ? MARKS.repeated : newMark(line);
      }
    const hunks = hunksOf(lines, marks);
    return hunks.length > 0 ? { ...file, hunks } : [];
  });
}

/** A patch does not show the rest of the file, nor what became of it, so nothing that comes of it is sure. */
export function writtenByPatch(path: string, change: FileChange): WrittenFile {
  const diff = diffLines(change);
  const removed = new Set(diff.flatMap((line) => (line[0] === '-' ? line.slice(1).trim() : [])));
  const edge = change.kind === 'add' ? [` ${EDGE}`] : [];
  const after = [...edge, ...diff.filter((line) => line[0] !== '-'), ...edge];
  const lines = after.map((line) => line.slice(1));
  const isAdded = (line: string, at: number): boolean => after[at]?.[0] === '+' && line !== '' && !removed.has(line);
  const marks = lines.map((line, at) => (isAdded(line.trim(), at) ? newMark(line) : MARKS.context));
  return { path, isSure: false, hunks: hunksOf(lines, marks) };
}
