import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { Decompress } from 'fzstd';
import * as z from 'zod/mini';
import { breathe } from '../../base/timeSlice';
import { type Bytes, descriptorBytes, openBytes, readRange } from './bytes';
import type { RolloutFile } from './rolloutFile';

const RETAINED_COPIES = 4;
/** Pieces are small, because one can unpack to a hundred times its size and the event loop waits while it does. */
const PIECE_BYTES = 8192;

const jsonRollout = z.object({ session: z.looseObject({}), items: z.array(z.unknown()) });

interface Copy {
  bytes: Promise<Bytes>;
  readers: number;
}

/** Opens any rollout as JSON Lines. A compressed or `.json` one is first unpacked into an unnamed temporary file. */
export class Unpacker {
  /** The least recently used copy comes first. */
  private readonly copies = new Map<string, Copy>();
  private capacity = RETAINED_COPIES;

  async open(file: RolloutFile): Promise<Bytes> {
    if (file.encoding === 'jsonl') return openBytes(file.path);
    const { size, mtimeMs } = fs.statSync(file.path);
    const key = `${file.path}:${size}:${mtimeMs}`;
    const copy = this.copies.get(key) ?? { bytes: unpack(file), readers: 0 };
    this.copies.delete(key);
    this.copies.set(key, copy);
    copy.readers++;
    const close = (): void => {
      copy.readers--;
      this.evict();
    };
    try {
      return { ...(await copy.bytes), close };
    } catch (error) {
      this.copies.delete(key);
      throw error;
    }
  }

  dispose(): void {
    this.capacity = 0;
    this.evict();
  }

  private evict(): void {
    for (const [key, copy] of this.copies) {
      if (this.copies.size <= this.capacity || copy.readers > 0) continue;
      this.copies.delete(key);
      void copy.bytes.then((bytes) => bytes.close());
    }
  }
}

async function unpack(file: RolloutFile): Promise<Bytes> {
  const name = path.join(os.tmpdir(), `codex-threads-${randomUUID()}`);
  const descriptor = fs.openSync(name, 'wx+', 0o600);
  const write = (data: Uint8Array | string): void => fs.writeFileSync(descriptor, data);
  try {
    fs.unlinkSync(name);
    await (file.encoding === 'json' ? splitJson : decompress)(file.path, write);
    return descriptorBytes(descriptor, fs.fstatSync(descriptor).size);
  } catch (error) {
    fs.closeSync(descriptor);
    throw error;
  }
}

/** The TypeScript CLI wrote one JSON object, whose parts are exactly the lines that the next format wrote. */
async function splitJson(file: string, write: (text: string) => void): Promise<void> {
  const { session, items } = jsonRollout.parse(JSON.parse(await fs.promises.readFile(file, 'utf8')));
  write([session, ...items].map((line) => `${JSON.stringify(line)}\n`).join(''));
}

async function decompress(file: string, write: (data: Uint8Array) => void): Promise<void> {
  const stream = new Decompress(write);
  const packed = openBytes(file);
  try {
    for (let start = 0; start < packed.size; start += PIECE_BYTES) {
      const end = Math.min(start + PIECE_BYTES, packed.size);
      stream.push(readRange(packed, { start, end }), end === packed.size);
      await breathe();
    }
  } finally {
    packed.close();
  }
}
