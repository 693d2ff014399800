import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { replaceFile } from '../../base/disk/replaceFile';
import { escapedJson } from '../../base/json';
import { LineSplitter } from '../../base/process/lineSplitter';
import { breathe } from '../../base/timeSlice';
import { asBuffer } from '../io/lines';
import type { Digest } from './digest';

/** Raise this whenever a digest's fields, or the rules that fill them, change. */
const VERSION = 10;
/** The file has lines, so that it can be parsed and written a little at a time. */
const DIGESTS_PER_LINE = 250;
const SUM_LENGTH = 16;

/** Each line starts with this. It vouches for the line's shape, which a schema would take as long to check as JSON to parse. */
function sumOf(home: string, json: Uint8Array): string {
  return createHash('sha256').update(`${VERSION} ${home} `).update(json).digest('hex').slice(0, SUM_LENGTH);
}

/** Gives `use` the digests that can be used. The cache is disposable, so a missing or damaged one is not an error. */
export async function loadDigests(file: string, home: string, use: (digest: Digest) => void): Promise<void> {
  const data = await fs.promises.readFile(file).catch(() => Buffer.alloc(0));
  for (const line of new LineSplitter(data.length).push(data)) {
    const bytes = asBuffer(line.type === 'line' ? line.bytes : line.head);
    const json = bytes.subarray(SUM_LENGTH);
    if (bytes.toString('latin1', 0, SUM_LENGTH) !== sumOf(home, json)) continue;
    for (const digest of JSON.parse(json.toString('latin1')) as Digest[]) use(digest);
    await breathe();
  }
}

export async function saveDigests(file: string, home: string, digests: Digest[]): Promise<void> {
  const lines: Buffer[] = [];
  for (let start = 0; start < digests.length; start += DIGESTS_PER_LINE) {
    // ASCII needs no decoding when it is read.
    const json = Buffer.from(escapedJson(digests.slice(start, start + DIGESTS_PER_LINE), /[^ -~]/g));
    lines.push(Buffer.from(sumOf(home, json)), json, Buffer.from('\n'));
    await breathe();
  }
  await fs.promises.mkdir(path.dirname(file), { recursive: true });
  // Only the user may read the cache, because it holds the start of each prompt.
  await replaceFile(file, Buffer.concat(lines), { mode: 0o600, fsync: false });
}
