// A table that fits the terminal, or else lines of tab-separated cells for `cut` and `awk`.
import stringWidth from 'string-width';
import { inert } from '../base/words/inert';
import type { Span, Style } from './terminal';

const GAP = '  ';
const NARROWEST = 6;

export interface Column {
  head: string;
  /** It is never cut, as it is there to be copied. */
  whole?: boolean;
}

function cut(text: string, room: number): string {
  if (stringWidth(text) <= room) return text;
  let kept = '';
  for (const { segment } of new Intl.Segmenter().segment(text)) {
    if (stringWidth(kept + segment) >= room) break;
    kept += segment;
  }
  return `${kept}…`;
}

/** The widest columns give way first, and then the last are left out. */
function fitted(columns: Column[], wanted: number[], room: number): number[] {
  const widths = wanted.map((width) => Math.min(width, room));
  const loose = (): number[] => widths.map((width, at) => (columns[at]?.whole ? 0 : width));
  while (widths.length > 1 && widths.reduce((sum, width) => sum + width + GAP.length, -GAP.length) > room) {
    const widest = Math.max(...loose());
    if (widest > NARROWEST) widths[loose().indexOf(widest)] = widest - 1;
    else widths.pop();
  }
  return widths;
}

/** `room` is null for a pipe. */
export function tableOf(columns: Column[], rows: Span[][], room: number | null): Span[] {
  const cellOf = (span: Span): { text: string; style?: Style } => {
    const cell = typeof span === 'string' ? { text: span } : span;
    return { ...cell, text: inert(cell.text).replace(/\s+/g, ' ').trim() };
  };
  const body = rows.map((row) => row.map(cellOf));
  if (room === null) return body.map((row) => `${row.map(({ text }) => text).join('\t')}\n`);
  const all = [columns.map(({ head }) => cellOf({ text: head.toUpperCase(), style: 'dim' })), ...body];
  const wanted = columns.map((_, at) => all.reduce((most, row) => Math.max(most, stringWidth(row[at]?.text ?? '')), 0));
  const widths = fitted(columns, wanted, room);
  return all.flatMap((row) =>
    widths.flatMap((width, at) => {
      const text = cut(row[at]?.text ?? '', width);
      return [{ ...row[at], text }, at === widths.length - 1 ? '\n' : ' '.repeat(width - stringWidth(text)) + GAP];
    }),
  );
}
