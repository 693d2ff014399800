import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { compiled } from '../../base/compiled';
import { replaceFile } from '../../base/disk/replaceFile';
import { parseJson } from '../../base/json';
import { type Line, LineSplitter } from '../../base/process/lineSplitter';
import { breathe } from '../../base/timeSlice';
import { asBuffer } from '../io/lines';
import { type Digest, digestSchema } from './digest';

/** Raise this whenever a digest's fields, or the rules that fill them, change. */
const VERSION = 8;
/** The file is JSON Lines, so that it can be parsed and written a little at a time. */
const DIGESTS_PER_LINE = 250;

const batch = compiled(z.array(digestSchema));

function firstLine(home: string): string {
  return JSON.stringify({ version: VERSION, home });
}

/** Returns the digests that can be used. The cache is disposable, so a missing or damaged one is not an error. */
export async function loadDigests(file: string, home: string): Promise<Map<string, Digest>> {
  const digests = new Map<string, Digest>();
  const data = await fs.promises.readFile(file).catch(() => Buffer.alloc(0));
  const [first, ...lines] = new LineSplitter(data.length).push(data);
  const text = (line: Line | undefined): string => (line?.type === 'line' ? asBuffer(line.bytes).toString() : '');
  for (const line of text(first) === firstLine(home) ? lines : []) {
    for (const digest of batch.safeParse(parseJson(text(line))).data ?? []) digests.set(digest.id, digest);
    await breathe();
  }
  return digests;
}

export async function saveDigests(file: string, home: string, digests: Digest[]): Promise<void> {
  const lines = [Buffer.from(`${firstLine(home)}\n`)];
  for (let start = 0; start < digests.length; start += DIGESTS_PER_LINE) {
    lines.push(Buffer.from(`${JSON.stringify(digests.slice(start, start + DIGESTS_PER_LINE))}\n`));
    await breathe();
  }
  await fs.promises.mkdir(path.dirname(file), { recursive: true });
  // Only the user may read the cache, because it holds the start of each prompt.
  await replaceFile(file, Buffer.concat(lines), { mode: 0o600, fsync: false });
}
