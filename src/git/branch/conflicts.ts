import { createReadStream } from 'node:fs';
import path from 'node:path';
import { readFile } from '../disk';
import type { Git } from '../git';
import { entriesOf } from '../uncommitted';
import type { StatusLine } from './status';

const LONGEST_MARKER = 200;

/** Whether a text still has a marker of a conflict. */
export function isMarked(content: Buffer): boolean {
  const text = content.toString('latin1');
  return /^(<{7,} Yours|>{7,} Incoming)\b/m.test(text) || (/^<{7,} /m.test(text) && /^>{7,} /m.test(text));
}

/** A large file is read in pieces, of which only the lines that could be markers are kept. */
async function markerLinesOf(file: string): Promise<Buffer> {
  const found = new Set<string>();
  let rest = '\n';
  for await (const piece of createReadStream(file, 'latin1')) {
    const text = rest + piece;
    for (const [line] of text.matchAll(/\n(<{7,}|>{7,}) \w{0,9}/g)) found.add(line);
    rest = text.slice(-LONGEST_MARKER);
  }
  return Buffer.from([...found].join(''), 'latin1');
}

export async function hasMarkers(root: string, name: string): Promise<boolean> {
  const file = await readFile(root, name);
  if (file === 'oversized') return isMarked(await markerLinesOf(path.join(root, name)));
  return file !== null && typeof file !== 'string' && isMarked(file.content);
}

/**
 * The paths that Git has as unmerged and that nobody has resolved. A sandboxed turn cannot stage a file, so the file
 * itself says that: its markers are gone or, if it could have none, it is no longer as Git left it. `unmarked` are
 * known to have got none, like a text whose attributes forbid merging.
 */
export async function openConflictsIn(
  git: Git,
  root: string,
  lines: StatusLine[],
  unmarked: string[] = [],
): Promise<string[]> {
  const open: string[] = [];
  for (const { path: name, stages, isRepository } of lines.filter(({ kind }) => kind === 'unmerged')) {
    const [, ours, theirs] = stages;
    const file = await readFile(root, name);
    const isText = file && typeof file !== 'string' && !file.content.includes(0) && file.mode.startsWith('100');
    const isAsLeft = async (): Promise<boolean> =>
      (await entriesOf(git, root, [name])).get(name)?.id === (ours ?? theirs)?.id;
    const isOpen =
      isRepository ||
      (await hasMarkers(root, name)) ||
      (!(ours && theirs && isText && !unmarked.includes(name)) && (await isAsLeft()));
    if (isOpen) open.push(name);
  }
  return open;
}
