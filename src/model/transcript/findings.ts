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
