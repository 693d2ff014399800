import { baseName } from '../../base/disk/pathKey';

const HEADING = /^(Review comment|Full review comments):$/m;
const PLACE = /^(- .{1,500} — )((?:\/|[a-z]:\\).{1,1000}):(\d+)-(\d+)$/gim;

/** Codex ends the title of each finding of a review with a bare path and lines. This makes them Markdown links. */
export function withFindingLinks(text: string): string {
  if (!HEADING.test(text)) return text;
  const literal = (words: string): string => words.replace(/[\\<>[\]*_`&~]/g, '\\$&');
  return text.replace(PLACE, (_line, title: string, file: string, start: string, end: string) => {
    const lines = start === end ? start : `${start}-${end}`;
    return `${title}[${literal(baseName(file))}:${lines}](<${literal(file)}:${start}>)`;
  });
}

export interface Finding {
  /** Absolute. */
  file: string;
  line: number;
  endLine: number;
  /** Its title, and then its explanation. */
  text: string;
}

/** The findings in a review's answer. Codex indents each one's explanation, so no line of that passes for a title. */
export function findingsIn(answer: string): Finding[] {
  const list = answer.slice(HEADING.exec(answer)?.index ?? answer.length);
  const titles = [...list.matchAll(PLACE)];
  return titles.map(({ 0: whole, 1: title = '', 2: file = '', 3: start, 4: end, index }, at) => {
    const body = list.slice(index + whole.length, titles[at + 1]?.index).replace(/^ {2}/gm, '');
    const text = `${title.slice('- '.length, -' — '.length)}${body}`.trim();
    return { file, line: Number(start), endLine: Number(end), text };
  });
}
