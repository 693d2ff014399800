// A file of signatures that never changes. Those of one size are stored bit by bit: first the first bit of each, then the
// second of each, and so on. A gram is then looked up in all of them with one small read.
import { createHash } from 'node:crypto';
import * as z from 'zod/mini';
import { breathe } from '../../base/timeSlice';
import { type Bytes, openBytes, readRange } from '../io/bytes';
import type { PhraseGrams } from './grams';
import type { Signature } from './signature';

/** The bits are stored in blocks that each end in a checksum, so that damage shows in whatever is read. */
const BLOCK_WORDS = 128;
const DATA_WORDS = BLOCK_WORDS - 1;
const BLOCK_BYTES = 4 * BLOCK_WORDS;
/** The table's length and its SHA-1. */
const PREFIX_BYTES = 24;

const part = z.object({
  /** A rollout's id and encoding. */
  file: z.string(),
  /** The file's size and modification time when it was read. */
  size: z.number(),
  modifiedAt: z.number(),
  /** Names the part with a lesser offset that this one adds to, if it holds only what the file has gained. */
  follows: z.optional(z.string()),
  /** A Bookmark at the end of what was read. */
  offset: z.number(),
  seam: z.string(),
  /** The id of the rollout that holds its earlier turns. */
  base: z.optional(z.string()),
});

/** What one signature stands for. */
export type Part = z.infer<typeof part>;

/** A shelf with no bits has the parts that could not be read. */
const table = z.lazy(() =>
  z.compile(z.array(z.object({ bits: z.number(), hasLong: z.boolean(), parts: z.array(part) }))),
);

type Shelf = z.infer<typeof table>[number];

export interface Signed {
  part: Part;
  signature: Signature | null;
}

const digestOf = (data: Buffer): Buffer => createHash('sha1').update(data).digest();

function checksum(block: Int32Array, place: number): number {
  let sum = 0x811c9dc5 ^ place;
  for (let at = 0; at < DATA_WORDS; at++) {
    sum = Math.imul(sum ^ (block[at] ?? 0), 0x01000193);
    sum ^= sum >>> 15;
  }
  return sum;
}

export async function encodePack(all: Signed[]): Promise<Buffer> {
  const groups = new Map<string, Shelf & { columns: Int32Array[] }>();
  for (const { part, signature } of all) {
    const { words = new Int32Array(), hasLong = false } = signature ?? {};
    const key = `${words.length} ${hasLong}`;
    const group = groups.get(key) ?? { bits: 32 * words.length, hasLong, parts: [], columns: [] };
    groups.set(key, group);
    group.parts.push(part);
    group.columns.push(words);
  }
  const shelves = [...groups.values()];
  const blocks = Math.ceil(shelves.reduce((sum, { bits, parts }) => sum + bits * parts.length, 0) / 32 / DATA_WORDS);
  const data = new Int32Array(blocks * BLOCK_WORDS);
  let start = 0;
  for (const { bits, columns } of shelves) {
    for (const [column, words] of columns.entries()) {
      for (let at = 0; at < words.length; at++) {
        if (at % 8192 === 0) await breathe();
        for (let rest = words[at] ?? 0; rest !== 0; rest &= rest - 1) {
          const bit = start + (32 * at + 31 - Math.clz32(rest & -rest)) * columns.length + column;
          const word = (bit >>> 5) + Math.floor((bit >>> 5) / DATA_WORDS);
          data[word] = (data[word] ?? 0) | (1 << bit);
        }
      }
    }
    start += bits * columns.length;
  }
  for (let place = 0; place < blocks; place++)
    data[place * BLOCK_WORDS + DATA_WORDS] = checksum(data.subarray(place * BLOCK_WORDS), place);
  const json = Buffer.from(JSON.stringify(shelves.map(({ bits, hasLong, parts }) => ({ bits, hasLong, parts }))));
  const length = Buffer.alloc(4);
  length.writeUInt32LE(json.length);
  return Buffer.concat([length, digestOf(json), json, Buffer.from(data.buffer)]);
}

/** Only the table is kept in memory. Every read throws if the file is damaged or gone. */
export class Pack {
  readonly shelves: Shelf[];
  readonly size: number;
  private readonly dataStart: number;

  constructor(readonly path: string) {
    const bytes = openBytes(path);
    try {
      const prefix = readRange(bytes, { start: 0, end: PREFIX_BYTES });
      this.size = bytes.size;
      this.dataStart = Math.min(PREFIX_BYTES + prefix.readUInt32LE(), bytes.size);
      const json = readRange(bytes, { start: PREFIX_BYTES, end: this.dataStart });
      if (!digestOf(json).equals(prefix.subarray(4))) throw new Error('Its table is damaged.');
      this.shelves = table.parse(JSON.parse(json.toString()));
    } finally {
      bytes.close();
    }
  }

  /** The parts that may have all of these grams. */
  matching(grams: PhraseGrams): Part[] {
    const bytes = openBytes(this.path);
    try {
      const isSet = this.bitReader(bytes);
      let start = 0;
      return this.shelves.flatMap(({ bits, hasLong, parts }) => {
        let columns = bits === 0 ? [] : [...parts.keys()];
        for (const hash of hasLong ? [...grams.long, ...grams.short] : grams.short) {
          const row = start + (hash & (bits - 1)) * parts.length;
          if (columns.length > 0) columns = columns.filter((column) => isSet(row + column));
        }
        start += bits * parts.length;
        return columns.flatMap((column) => parts[column] ?? []);
      });
    } finally {
      bytes.close();
    }
  }

  private bitReader(bytes: Bytes): (bit: number) => boolean {
    const block = new Int32Array(BLOCK_WORDS);
    const buffer = Buffer.from(block.buffer);
    let loaded = -1;
    return (bit) => {
      const place = Math.floor((bit >>> 5) / DATA_WORDS);
      if (place !== loaded) {
        bytes.fill(buffer, this.dataStart + place * BLOCK_BYTES);
        if (block[DATA_WORDS] !== checksum(block, place)) throw new Error('A block of it is damaged.');
        loaded = place;
      }
      return ((block[(bit >>> 5) % DATA_WORDS] ?? 0) & (1 << bit)) !== 0;
    };
  }
}
