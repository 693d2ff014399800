import { type Bytes, type Range, readRange } from '../io/bytes';
import { chunks } from '../io/lines';
import { BACKSLASH, QUOTE } from './envelope';

/** Above Codex's longest prompt, 1,048,576 characters, even if each is escaped as six bytes. */
export const STRING_LIMIT = 8 * 1024 * 1024;
/** For a reader that asked for the whole of something. No line is parsed if it is still longer when abridged. */
export const HARD_LIMIT = 64 * 1024 * 1024;
/** What is kept at each end of a string that is cut: an exit code comes first, and a command's result last. */
const RETAINED_BYTES = 64 * 1024;

const LETTER_U = 0x75;

/** A line's JSON with the middle cut out of each string longer than `limit`, or null if it is too long even so. */
export async function readLongLine(
  bytes: Bytes,
  line: Range,
  limit: number,
): Promise<{ text: string; abridged: boolean } | null> {
  const cuts = line.end - line.start > limit ? await findCuts(bytes, line, limit) : [];
  const kept = [...cuts, null].map((cut, index) => ({
    start: cuts[index - 1]?.end ?? line.start,
    end: cut?.start ?? line.end,
  }));
  if (kept.reduce((sum, range) => sum + range.end - range.start, 0) > HARD_LIMIT) return null;
  return { text: kept.map((range) => readRange(bytes, range).toString()).join('\\n…\\n'), abridged: cuts.length > 0 };
}

async function findCuts(bytes: Bytes, line: Range, limit: number): Promise<Range[]> {
  const finder = new CutFinder(line.start, limit);
  for await (const chunk of chunks(bytes, line)) finder.push(chunk);
  return finder.cuts;
}

class CutFinder {
  readonly cuts: Range[] = [];
  /** Inside a string: its start, then a place about every RETAINED_BYTES that splits no escape and no character. */
  private marks: number[] | null = null;
  private nextMark = 0;
  private afterBackslash = false;
  private hexDigits = 0;

  constructor(
    private position: number,
    private readonly limit: number,
  ) {}

  push(chunk: Buffer): void {
    for (let index = 0; index < chunk.length; index++) {
      if (!this.marks) index = chunk.indexOf(QUOTE, index);
      if (index < 0) break;
      this.step(chunk[index] ?? 0, this.position + index);
    }
    this.position += chunk.length;
  }

  /** Outside a string, it is given only the quote that opens the next. */
  private step(byte: number, position: number): void {
    if (!this.marks) {
      this.marks = [position];
      this.nextMark = position + RETAINED_BYTES;
    } else if (this.afterBackslash) {
      this.afterBackslash = false;
      if (byte === LETTER_U) this.hexDigits = 4;
    } else if (this.hexDigits > 0) {
      this.hexDigits--;
    } else if (byte === QUOTE) {
      const [opening = 0, start = 0] = this.marks;
      if (position - opening > this.limit) this.cuts.push({ start, end: this.marks.at(-2) ?? start });
      this.marks = null;
    } else {
      this.afterBackslash = byte === BACKSLASH;
      if (position < this.nextMark || (byte & 0xc0) === 0x80) return;
      this.marks.push(position);
      this.nextMark = position + RETAINED_BYTES;
    }
  }
}
