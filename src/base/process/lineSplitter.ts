const NEWLINE = 0x0a;

export type Line =
  /** `bytes` may be a view of the chunk that was pushed, so it is good only until that chunk is reused. */
  | { type: 'line'; bytes: Uint8Array; offset: number }
  /** The line was longer than `maxBytes`, so only its first bytes were kept. */
  | { type: 'oversized'; head: Uint8Array; length: number; offset: number };

const HEAD_BYTES = 4096;

/**
 * Splits bytes on 0x0A alone: Codex writes U+2028 raw, and Node 24's readline would split on it.
 * An unterminated last line waits for the next chunk.
 */
export class LineSplitter {
  private parts: Uint8Array[] = [];
  private length = 0;

  /** `offset` starts as the position of the first byte, and then tracks the first line that is not yet returned. */
  constructor(
    private readonly maxBytes: number,
    public offset = 0,
  ) {}

  push(chunk: Uint8Array): Line[] {
    const lines: Line[] = [];
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      this.keep(chunk.subarray(start, end));
      lines.push(this.take());
      start = end + 1;
    }
    if (start < chunk.length) this.keep(new Uint8Array(chunk.subarray(start)));
    return lines;
  }

  private keep(part: Uint8Array): void {
    const wasOversized = this.length > this.maxBytes;
    this.length += part.length;
    if (wasOversized) return;
    this.parts.push(part);
    if (this.length > this.maxBytes) this.parts = [join(this.parts, Math.min(HEAD_BYTES, this.maxBytes))];
  }

  private take(): Line {
    const { parts, length, offset } = this;
    this.parts = [];
    this.length = 0;
    this.offset += length + 1;
    const bytes = parts.length === 1 && parts[0] ? parts[0] : join(parts, length);
    return length > this.maxBytes
      ? { type: 'oversized', head: bytes, length, offset }
      : { type: 'line', bytes, offset };
  }
}

function join(parts: Uint8Array[], length: number): Uint8Array {
  const joined = new Uint8Array(length);
  let at = 0;
  for (const part of parts) {
    const piece = part.subarray(0, length - at);
    joined.set(piece, at);
    at += piece.length;
  }
  return joined;
}
