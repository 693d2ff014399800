import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LineSplitter } from '../../../src/base/process/lineSplitter';
import { readLongLine } from '../../../src/rollouts/format/longLine';
import type { Bytes } from '../../../src/rollouts/io/bytes';
import { linesBackward, linesForward } from '../../../src/rollouts/io/lines';
import { CORPUS, expectedThreads } from './corpus';
import { openHome, scratchHome } from './scratchHome';

const seed = 20_261_225;

const inMemory = (data: Buffer): Bytes => ({
  size: data.length,
  fill: (target, position) => void data.copy(target, 0, position),
  close() {},
});

test.each(expectedThreads.filter((thread) => !thread.files[0]?.endsWith('.zst')))(
  '$writerVersion $scenario, arriving in any pieces, always reads as its whole lines would',
  async ({ id, files }) => {
    const file = files.at(-1) ?? '';
    const data = fs.readFileSync(path.join(CORPUS, file));
    const { at } = scratchHome('corpus');
    const wholeLines = scratchHome('corpus');
    // Most of a file is its header, so the cuts are drawn line by line.
    const starts = [0, ...[...data.entries()].flatMap(([index, byte]) => (byte === 0x0a ? index + 1 : []))];
    const cut = fc
      .tuple(fc.nat(starts.length - 2), fc.oneof(fc.constant(0), fc.nat()))
      .map(([line, within]) => starts[line] + (within % (starts[line + 1] - starts[line])));

    const property = fc.asyncProperty(fc.array(cut, { minLength: 3, maxLength: 12 }), async (cuts) => {
      fs.writeFileSync(at(file), '');
      const { home } = openHome(at(''));
      const history = await home.openHistory(id, 100);
      let written = 0;
      for (const end of [...cuts.sort((a, b) => a - b), data.length]) {
        fs.appendFileSync(at(file), data.subarray(written, end));
        written = end;
        await history.catchUp();
        fs.writeFileSync(
          wholeLines.at(file),
          data.subarray(0, data.subarray(0, end < starts[1] ? 0 : end + 1).lastIndexOf(0x0a) + 1),
        );
        const fresh = openHome(wholeLines.at('')).home;
        const { settings, usage } = await fresh.state(id);
        expect([history.turns, history.settings, history.usage]).toEqual([await fresh.readTurns(id), settings, usage]);
        // Lines with no time of their own take the file's.
        const untimed = { updatedAt: 0 };
        expect({ ...(await home.lookup(id)), ...untimed }).toEqual({ ...(await fresh.lookup(id)), ...untimed });
      }
    });
    await fc.assert(property, { seed, numRuns: 4 });
  },
);

test('the line splitter gives the same lines and offsets for any chunking', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'é', '🛒', '\u2028', '\r', '\n'), size: 'medium' });
  const property = fc.property(text, fc.integer({ min: 1, max: 20 }), (whole, size) => {
    const data = Buffer.from(whole);
    const splitter = new LineSplitter(12);
    const found = [];
    for (let start = 0; start < data.length; start += size)
      found.push(...splitter.push(data.subarray(start, start + size)));
    const lines = whole.split('\n').slice(0, -1);
    expect(found.map((line) => (line.type === 'line' ? Buffer.from(line.bytes).toString() : line.length))).toEqual(
      lines.map((line) => (Buffer.byteLength(line) > 12 ? Buffer.byteLength(line) : line)),
    );
    expect(found.map((line) => line.offset)).toEqual(
      lines.map((_, index) => lines.slice(0, index).reduce((sum, line) => sum + Buffer.byteLength(line) + 1, 0)),
    );
  });
  fc.assert(property, { seed });
});

test('lines of any length are found at the same places forwards and backwards', async () => {
  const nearChunk = fc.tuple(fc.constantFrom(24, 48, 72, 256, 512), fc.integer({ min: -2, max: 2 }));
  const length = fc.oneof(
    fc.nat(100),
    nearChunk.map(([kb, off]) => kb * 1024 + off),
  );
  const property = fc.asyncProperty(fc.array(length, { maxLength: 6 }), async (lengths) => {
    const bytes = inMemory(Buffer.from(lengths.map((each) => `${'x'.repeat(each)}\n`).join('')));
    const read = async (direction: typeof linesForward) => {
      const found = [];
      for await (const lines of direction(bytes, { start: 0, end: bytes.size })) {
        found.push(...lines.map((line) => [line.offset, line.type === 'line' ? line.bytes.length : line.length]));
      }
      return found;
    };
    const forward = await read(linesForward);
    expect(forward.map(([, each]) => each)).toEqual(lengths);
    expect((await read(linesBackward)).reverse()).toEqual(forward);
  });
  await fc.assert(property, { seed });
});

test('an abridged line is valid JSON that keeps both ends of a long string, whatever it escapes', async () => {
  const unit = fc.string({ unit: fc.constantFrom('a', '"', '\\', '\n', '\u0001', 'é', '🛒'), minLength: 1 });
  const property = fc.asyncProperty(unit, async (piece) => {
    const long = piece.repeat(300_000 / piece.length + 1);
    const bytes = inMemory(Buffer.from(JSON.stringify({ long, after: piece })));
    const read = await readLongLine(bytes, { start: 0, end: bytes.size }, 256 * 1024);
    const parsed = JSON.parse(read?.text ?? '');
    const [start, end] = parsed.long.split('\n…\n');
    expect([long.startsWith(start), long.endsWith(end), end.length > 10_000, parsed.after]).toEqual([
      true,
      true,
      true,
      piece,
    ]);
  });
  await fc.assert(property, { seed, numRuns: 30 });
});
