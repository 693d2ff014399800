import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { test as base, expect, vi } from 'vitest';
import { tidy, trim } from '../../src/threads/snapshots/pruning';
import { keepBench } from '../support/keepBench';

const HOUR = 3_600_000;
const SIZE = 100_000;
const atMost = (limit: number) => ({ limit, days: 30 });

async function open() {
  const bench = await keepBench({ a: 'committed' });
  const { records, snapshots, source } = bench;
  const rewrite = () => fs.writeFileSync(path.join(source.root, 'data'), randomBytes(SIZE));
  /** Each one rewrites a file that does not compress. */
  async function turns(count: number) {
    for (let n = 0; n < count; n++) {
      const start = await snapshots.take(source.root);
      rewrite();
      const end = await snapshots.take(source.root);
      await records.turns.update(`t${n}`, () => ({ turnId: `t${n}`, start, end }));
    }
  }
  const left = () =>
    records.turns
      .values()
      .map(({ turnId }) => turnId)
      .sort();
  return { ...bench, rewrite, turns, left };
}

const test = base.extend<{ bench: Awaited<ReturnType<typeof open>> }>({
  bench: async ({ onTestFinished }, use) => {
    const bench = await open();
    onTestFinished(bench.close);
    await use(bench);
  },
});

test('past the limit the oldest turns lose their snapshots, and the others can still be read', async ({ bench }) => {
  await bench.turns(10);
  expect(await bench.snapshots.size()).toBeGreaterThan(10 * SIZE);
  await trim(bench, atMost(6 * SIZE), Date.now() + HOUR);
  expect(bench.left()).toEqual(['t7', 't8', 't9']);
  expect(await bench.snapshots.size()).toBeLessThan(5 * SIZE);
  const { start, end } = bench.records.turns.get('t7');
  const { store, changes } = await bench.snapshots.difference(start, end);
  expect(await bench.snapshots.read(store, changes[0].before.id)).toHaveLength(SIZE);
});

test('a worktree can be kept and undone however small the limit is', async ({ bench }) => {
  const { source, files } = bench;
  source.write({ a: 'uncommitted' });
  bench.rewrite();
  const before = source.files();
  (await bench.fork('kept')).write({ a: 'kept' });
  (await bench.fork('live')).write({ b: 'live' });
  await files.keep('kept', []);
  await bench.turns(2);
  await trim(bench, atMost(1), Date.now() + HOUR);
  expect(bench.left()).toEqual([]);
  await files.undo('kept', []);
  await files.keep('live', []);
  expect(source.files()).toMatchObject({ a: before.a, b: 'live' });
});

test('a turn that has just ended or is still running keeps its snapshots', async ({ bench }) => {
  await bench.turns(2);
  await trim(bench, atMost(1), Date.now());
  expect(bench.left()).toEqual(['t0', 't1']);
  await bench.records.turns.update('t0', (turn) => ({ ...turn, end: null }));
  await trim(bench, atMost(1), Date.now() + 72 * HOUR);
  expect(bench.left()).toEqual(['t0']);
});

test('a keeper trims too', async ({ bench, onTestFinished }) => {
  await bench.turns(4);
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + HOUR / 2 });
  onTestFinished(() => void vi.useRealTimers());
  await tidy(bench, atMost(10 * SIZE), false);
  expect(bench.left()).toHaveLength(4);
  await tidy(bench, atMost(3 * SIZE), false);
  expect(bench.left()).toEqual(['t3']);
});

test("the turns that a fork's Keep may replace are spared until it is kept", async ({ bench }) => {
  (await bench.fork('fork')).write({ a: 'kept' });
  await bench.records.tasks.update('fork', (fork) => ({ ...fork, inheritedTokens: 100 }));
  await bench.turns(2);
  await trim(bench, atMost(1), Date.now() + HOUR);
  expect(bench.left()).toEqual(['t0', 't1']);
  await bench.files.keep('fork', []);
  await trim(bench, atMost(1), Date.now() + HOUR);
  expect(bench.left()).toEqual([]);
});
