// Makes a turn's edits again in a text, which tells them from whatever else changed the same file.
import { diffLines } from '../transcript/fileChange';
import type { FileChange } from '../transcript/item';

/** Null stands for no file. */
type Text = string | null;

const withoutReturn = (line: string): string => line.replace(/\r$/, '');

/** Codex's patches mend line ends without recording that. */
function isSame(a: Text, b: Text): boolean {
  const [one, other] = [a, b].map((text) => text?.replaceAll('\r\n', '\n').replace(/\n+$/, ''));
  return one === other;
}

/** The place nearest to `near` at which the lines have this block. */
function placeOf(lines: string[], block: string[], near: number): number | undefined {
  const places = [...lines.keys()].filter((at) => block.every((line, n) => lines[at + n] === line));
  return places.sort((a, b) => Math.abs(a - near) - Math.abs(b - near))[0];
}

/** Undefined if it does not fit. */
function withEdit(text: Text, edit: FileChange): Text | undefined {
  if (edit.kind !== 'update') return edit.kind === 'add' ? edit.diff : null;
  if (text === null) return undefined;
  const lines = text.split('\n');
  for (const hunk of diffLines(edit)
    .join('\n')
    .split(/^(?=@@)/m)) {
    const body = hunk.split('\n').filter((line) => /^[-+ ]/.test(line));
    const side = (without: string): string[] => body.flatMap((line) => (line[0] === without ? [] : line.slice(1)));
    const near = Number(/^@@ \S+ \+(\d+)/.exec(hunk)?.[1] ?? 1) - 1;
    const at = placeOf(lines.map(withoutReturn), side('+').map(withoutReturn), near);
    if (at === undefined) return undefined;
    lines.splice(at, side('+').length, ...side('-'));
  }
  return lines.join('\n');
}

/**
 * Makes the edits in order, until the text is `target` or one does not fit. `made` counts them, and `text` is `target`
 * itself if they account for all of it.
 */
export function withEdits(start: Text, target: Text, edits: FileChange[]): { text: Text; made: number } {
  let [text, made] = [start, 0];
  for (const edit of edits) {
    // A move, and an edit that was recorded without its lines, say only that the file is the turn's.
    const isVague = edit.kind === 'update' && (edit.movedTo !== null || edit.diff === '');
    const next = isVague ? target : withEdit(text, edit);
    if (next === undefined) break;
    [text, made] = [next, made + 1];
    if (isSame(text, target)) return { text: target, made };
  }
  return { text, made };
}
