// Which parts of a change another version of its file lacks. Both diffs start from the changed file, so they share its line numbers.

/** The lines `from` up to `to` of the changed file, counted from 0, and what the other version has in their place. */
export interface Hunk {
  from: number;
  to: number;
  lines: string[];
}

/** Reads a diff of one file that has no lines of context. */
export function hunksIn(diff: string): Hunk[] {
  const hunks: Hunk[] = [];
  for (const line of diff.split('\n')) {
    const [, start, count = '1'] = /^@@ -(\d+)(?:,(\d+))? /.exec(line) ?? [];
    // Git names the line before an empty range.
    const from = Number(start) - Math.min(Number(count), 1);
    if (start) hunks.push({ from, to: from + Number(count), lines: [] });
    else if (line.startsWith('+')) hunks.at(-1)?.lines.push(line.slice(1).replace(/\r$/, ''));
  }
  return hunks;
}

/**
 * Names each line that the change wrote and the other version lacks, and each that it deleted and the other still has.
 * `toBase` leads to the file before the change. Unlike a merge, this is not put off by an edit in the next line.
 */
export function lackedLines(toBase: Hunk[], toOther: Hunk[]): string[] {
  return toBase.flatMap((own) =>
    toOther
      .filter(({ from, to }) => from <= own.to && own.from <= to)
      .flatMap((other) => {
        const first = Math.max(own.from, other.from);
        const written = Array.from({ length: Math.min(own.to, other.to) - first }, (_, at) => `+${first + at}`);
        const deleted = own.lines.filter((line) => other.lines.includes(line));
        return [...written, ...deleted.map((line) => `-${own.from}:${line}`)];
      }),
  );
}
