import { parseJson } from '../../base/json';
import { type Line, LineSplitter } from '../../base/process/lineSplitter';
import { breathe } from '../../base/timeSlice';
import { type Bytes, joinBytes, type Range, readRange } from './bytes';

const NEWLINE = 0x0a;
const CLOSING_BRACE = 0x7d;
const LINE_END: Bytes = { size: 1, fill: (target) => void target.fill(NEWLINE), close() {} };
const LONGEST_UNENDED = 8 * 1024 * 1024;
/** Most reads want only a few lines, so chunks start small and double. */
const FIRST_CHUNK = 24 * 1024;
const FIRST_STEP_BACK = 16 * 1024;
/** This is also the longest line that a scan keeps whole. A caller that needs a longer one reads it again. */
const LARGEST_CHUNK = 256 * 1024;

// Buffers are reused, as a new one for each file of a scan would add 100 MB between garbage collections.
const spareBuffers: Buffer[] = [];

/**
 * Yields a range in consecutive chunks, each valid only until the next is asked for. A chunk is cut after its last line
 * break, if it has one, because reading the rest again is cheaper than carrying it over.
 */
export async function* chunks(bytes: Bytes, { start, end }: Range): AsyncGenerator<Buffer> {
  const buffer = spareBuffers.pop() ?? Buffer.allocUnsafe(LARGEST_CHUNK);
  try {
    for (let at = start, size = FIRST_CHUNK; at < end; size = Math.min(size * 2, LARGEST_CHUNK)) {
      await breathe();
      const chunk = buffer.subarray(0, Math.min(size, end - at));
      bytes.fill(chunk, at);
      const length = chunk.lastIndexOf(NEWLINE) + 1 || chunk.length;
      at += length;
      yield chunk.subarray(0, length);
    }
  } finally {
    spareBuffers.push(buffer);
  }
}

/** Yields lines in batches, each valid only until the next is asked for. The range must begin at a line's start. */
export async function* linesForward(bytes: Bytes, range: Range): AsyncGenerator<Line[]> {
  const splitter = new LineSplitter(LARGEST_CHUNK, range.start);
  for await (const chunk of chunks(bytes, range)) yield splitter.push(chunk);
}

/** Works like `linesForward`, but yields the last line first. The range must also end at a line's end. */
export async function* linesBackward(bytes: Bytes, range: Range): AsyncGenerator<Line[]> {
  const buffer = spareBuffers.pop() ?? Buffer.allocUnsafe(LARGEST_CHUNK);
  try {
    // The buffer's last `held` bytes are the end of a line whose start has not been read yet. Copying from the page
    // cache is half the cost of a listing, so nothing is read twice and the steps grow slowly.
    let held = 0;
    for (let end = range.end, step = FIRST_STEP_BACK; end > range.start; step += step >> 2) {
      await breathe();
      step = Math.min(step, LARGEST_CHUNK);
      const size = Math.min(held + step, LARGEST_CHUNK, end - range.start);
      const start = end - size;
      const chunk = buffer.subarray(LARGEST_CHUNK - size);
      bytes.fill(chunk.subarray(0, size - held), start);
      const first = start === range.start ? 0 : chunk.indexOf(NEWLINE) + 1;
      held = first;
      if (first < size) {
        yield new LineSplitter(LARGEST_CHUNK, start + first).push(chunk.subarray(first)).reverse();
        chunk.copyWithin(size - first, 0, first);
        end = start + first;
      } else if (size === LARGEST_CHUNK) {
        const offset = await lineStart(bytes, start, range.start);
        const head = readRange(bytes, { start: offset, end: offset + 4096 });
        yield [{ type: 'oversized', head, length: end - offset - 1, offset }];
        end = offset;
        held = 0;
      }
    }
  } finally {
    spareBuffers.push(buffer);
  }
}

/** Returns the start of the line that holds `position`. Given a file's size, that is where its whole lines end. */
export async function lineStart(bytes: Bytes, position: number, floor = 0): Promise<number> {
  const buffer = spareBuffers.pop() ?? Buffer.allocUnsafe(LARGEST_CHUNK);
  try {
    for (let end = position, size = 64; end > floor; end -= size, size = Math.min(size * 16, LARGEST_CHUNK)) {
      const start = Math.max(floor, end - size);
      const chunk = buffer.subarray(0, end - start);
      bytes.fill(chunk, start);
      const found = chunk.lastIndexOf(NEWLINE);
      if (found >= 0) return start + found + 1;
      await breathe();
    }
    return floor;
  } finally {
    spareBuffers.push(buffer);
  }
}

/**
 * The file with a line end added, if what follows its last one, at `start`, is a whole line. No part of a JSON object
 * parses, so this holds whether or not somebody is still writing, and the real line end moves no offset.
 */
export function withLineEnd(bytes: Bytes, start: number): Bytes | null {
  const end = bytes.size;
  if (start === end || end - start > LONGEST_UNENDED) return null;
  if (readRange(bytes, { start: end - 1, end })[0] !== CLOSING_BRACE) return null;
  if (!parseJson(readRange(bytes, { start, end }).toString())) return null;
  return joinBytes([bytes, LINE_END].map((part) => ({ bytes: part, size: part.size })));
}

export function asBuffer(view: Uint8Array): Buffer {
  return Buffer.isBuffer(view) ? view : Buffer.from(view.buffer, view.byteOffset, view.length);
}
