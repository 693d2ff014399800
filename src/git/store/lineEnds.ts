// A snapshot has a file's line ends as they were on disk, where Git would have stored LF.
import { attributesOf } from '../attributes';
import type { Git } from '../git';

/** Git looks this far for a NUL byte. */
const SNIFFED = 8000;

export const hasCrlf = (content: Buffer): boolean =>
  content.includes('\r\n') && !content.subarray(0, SNIFFED).includes(0);

/** Those of the paths in which the checkout's attributes or `core.autocrlf` make Git disregard line ends. */
export async function convertedIn(git: Git, cwd: string, names: string[]): Promise<Set<string>> {
  if (names.length === 0) return new Set();
  const [attributes, autocrlf] = await Promise.all([
    attributesOf(git, { cwd }, ['text', 'eol'], names),
    git.ask(['config', '--type=bool-or-str', 'core.autocrlf'], { cwd }),
  ]);
  const isConverted = (name: string): boolean => {
    const { text, eol } = attributes.get(name) ?? {};
    return text !== 'unset' && Boolean(text ?? eol ?? (autocrlf && autocrlf !== 'false'));
  };
  return new Set(names.filter(isConverted));
}

export function withLf(content: Buffer): Buffer {
  return hasCrlf(content) ? Buffer.from(content.toString('latin1').replaceAll('\r\n', '\n'), 'latin1') : content;
}

/** Each line of a text with LF gets the end that it has in `model`. A new line gets the end that most have there. */
export function withEndsOf(model: Buffer, content: Buffer): Buffer {
  if (!hasCrlf(model)) return content;
  const ends = new Map<string, string[]>();
  let lead = 0;
  for (const line of model.toString('latin1').split('\n').slice(0, -1).reverse()) {
    const [text, end] = line.endsWith('\r') ? [line.slice(0, -1), '\r\n'] : [line, '\n'];
    if (!ends.get(text)?.push(end)) ends.set(text, [end]);
    lead += end === '\n' ? -1 : 1;
  }
  const lines = content.toString('latin1').split('\n');
  const last = lines.pop();
  const ended = lines.map((text) => text + (ends.get(text)?.pop() ?? (lead >= 0 ? '\r\n' : '\n')));
  return Buffer.from(ended.join('') + last, 'latin1');
}
