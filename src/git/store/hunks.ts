// Takes single hunks out of a file. Texts are read as `latin1`, so that every byte comes back as it was.
import type { Store } from './store';

/** From `line` to `endLine`, counted from 1. With `old` they are lines of the file as it was before the change. */
export interface Lines {
  line: number;
  endLine?: number;
  old?: boolean;
}

/** Counted from 0, and without `to`. */
type Range = [from: number, to: number];

const HEADER = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/gm;

function rangeOf(start = '', count = '1'): Range {
  // Git names the line before an empty range.
  const from = Number(start) - Math.min(Number(count), 1);
  return [from, from + Number(count)];
}

/** A diff editor does not show that all line ends have changed, so that must not make the file one hunk. */
function withEndsLike(model: string, text: string): string {
  const isCrlf = (each: string): boolean => each.includes('\r\n') && !/(?<!\r)\n/.test(each);
  if (isCrlf(model) && !text.includes('\r\n')) return text.replaceAll('\n', '\r\n');
  return isCrlf(text) && model.includes('\n') && !model.includes('\r\n') ? text.replaceAll('\r\n', '\n') : text;
}

/** The file `after` without the hunks at those lines, and their diff. `isAll`: it has no others. */
export async function withoutHunks(
  store: Store,
  [before, after]: [string, string],
  { line, endLine = line, old }: Lines,
): Promise<{ id: string; diff: string; isAll: boolean } | 'binary' | 'unchanged'> {
  const [was, now] = [(await store.read(before)).toString('latin1'), (await store.read(after)).toString('latin1')];
  if (was.includes('\0') || now.includes('\0')) return 'binary';
  const left = withEndsLike(now, was);
  const leftId = left === was ? before : await store.write(Buffer.from(left, 'latin1'));
  const patch = await store.run(['diff', '--no-ext-diff', '--text', '-U0', '--inter-hunk-context=0', leftId, after]);
  const headers = patch.toString('latin1').replaceAll('\r', '').matchAll(HEADER);
  const hunks = [...headers].map(([, a, b, c, d]) => ({ removed: rangeOf(a, b), added: rangeOf(c, d) }));
  const chosen = hunks.filter(({ removed, added }) => {
    const [from, to] = old ? removed : added;
    // A hunk that has no lines on this side is named by the line above or below it.
    return from === to ? line <= from + 1 && from <= endLine : line <= to && from < endLine;
  });
  if (chosen.length === 0) return 'unchanged';
  const [oldLines = [], lines = []] = [left, now].map((text) => text.match(/[^\n]*\n|[^\n]+/g) ?? []);
  const marked = (sign: string, some: string[]): string[] => some.map((each) => sign + each.replace(/\r?\n$/, ''));
  const diff = chosen.flatMap(({ removed, added }) => [
    `@@ line ${added[0] + 1}`,
    ...marked('-', oldLines.slice(...removed)),
    ...marked('+', lines.slice(...added)),
  ]);
  const kept = chosen.reduceRight<string[]>(
    (rest, { removed, added }) => rest.slice(0, added[0]).concat(oldLines.slice(...removed), rest.slice(added[1])),
    lines,
  );
  return {
    id: await store.write(Buffer.from(kept.join(''), 'latin1')),
    diff: Buffer.from(diff.join('\n'), 'latin1').toString(),
    isAll: chosen.length === hunks.length,
  };
}
