import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { keepBench } from '../support/keepBench';
import { gate } from '../support/scriptedModel';

type Bench = Awaited<ReturnType<typeof keepBench>>;
type Kind = 'file' | 'other' | 'runnable' | 'link' | 'folder' | null;

const WRITES = ['mkdirSync', 'writeFileSync', 'symlinkSync', 'fchmodSync', 'renameSync', 'unlinkSync'] as const;
const REMOVALS = ['rm', 'unlink', 'rmdir'] as const;
const PARTIAL = '.codex-threads-partial';

function lay(root: string, layout: Record<string, Kind>) {
  for (const [name, kind] of Object.entries(layout)) {
    const file = path.join(root, name);
    fs.rmSync(file, { recursive: true, force: true });
    if (kind === 'folder') fs.mkdirSync(path.join(file, 'deep'), { recursive: true });
    if (kind === 'link') fs.symlinkSync('elsewhere', file);
    else if (kind) {
      const target = kind === 'folder' ? path.join(file, 'deep/inner') : file;
      fs.writeFileSync(target, `${kind} ${name}\r\n\0`.repeat(50), { mode: kind === 'runnable' ? 0o755 : 0o644 });
    }
  }
}

/**
 * Runs `work` in a window of its own, and strikes at its nth change to the checkout or to its record. A full disk fails
 * that one, after half of a file. After a kill no step is taken, so nothing is cleaned up. False if it had no such step.
 */
async function strike(
  bench: Bench,
  nth: number,
  how: 'diskFull' | 'kill',
  work: (files: Bench['files']) => Promise<unknown>,
) {
  const window = bench.open();
  // A killed window's lock goes stale after seconds, which need not be waited for here.
  window.guard.change = (_folder, _doing, change) => change();
  const killed = gate();
  let count = 0;
  const isDead = () => how === 'kill' && count >= nth;
  const step = (run: () => unknown, half?: () => void) => {
    if (!isDead() && ++count !== nth) return run();
    half?.();
    throw Object.assign(new Error('No space left on device'), { code: 'ENOSPC' });
  };
  const slowStep = async (run: () => Promise<unknown>) => {
    try {
      return await step(run);
    } catch (error) {
      if (!isDead()) throw error;
      killed.open();
      return new Promise(() => {});
    }
  };
  const update = window.records.tasks.update.bind(window.records.tasks);
  window.records.tasks.update = (...args) => slowStep(() => update(...args));
  const opened = new Map();
  const { openSync } = fs;
  vi.spyOn(fs, 'openSync').mockImplementation((...args) => {
    const descriptor = openSync(...args);
    opened.set(descriptor, args[0]);
    return descriptor;
  });
  const pathOf = (arg) => opened.get(arg) ?? String(arg);
  const inCheckout = (args) =>
    args.some(
      (arg, at) => (at === 0 || typeof arg === 'string') && `${pathOf(arg)}/`.startsWith(`${bench.source.root}/`),
    );
  for (const name of WRITES) {
    const real = fs[name];
    vi.spyOn(fs, name).mockImplementation((...args) => {
      const half = () => name === 'writeFileSync' && real(args[0], args[1].subarray(0, 100));
      return inCheckout(args) ? step(() => real(...args), half) : real(...args);
    });
  }
  for (const name of REMOVALS) {
    const real = fs.promises[name];
    vi.spyOn(fs.promises, name).mockImplementation((...args) =>
      inCheckout(args) ? slowStep(() => real(...args)) : real(...args),
    );
  }
  await Promise.race([work(window.files).catch((error) => expect(error.code).toBe('ENOSPC')), killed.opened]);
  vi.restoreAllMocks();
  return count >= nth;
}

const kind = fc.constantFrom<Kind>('file', 'other', 'runnable', 'link', 'folder', null);
const layout = fc.record({ a: kind, b: kind });
const LAYOUTS = [
  [
    { a: 'file', b: 'file' },
    { a: 'other', b: 'folder' },
  ],
  ...fc.sample(
    fc.tuple(layout, layout).filter(([old, now]) => old.a !== now.a && old.b !== now.b),
    { seed: 12, numRuns: 2 },
  ),
];

test.for(LAYOUTS.flatMap(([old, now]) => (['diskFull', 'kill'] as const).map((how) => ({ old, now, how }))))(
  'at any step of a Keep from $old to $now, $how leaves each file old or new, and Undo gives the original back',
  async ({ old, now, how }) => {
    const bench = await keepBench({ unchanged: 'same' });
    onTestFinished(bench.close);
    const { source, files } = bench;
    lay(source.root, old);
    const fork = await bench.fork('fork');
    lay(fork.root, now);
    const [original, kept] = [source.files(), fork.files()];
    const { files: previewed } = await files.preview('fork', []);
    const expectWhole = () => {
      const found = source.files();
      for (const name of Object.keys({ ...original, ...kept, ...found }))
        if (!name.endsWith(PARTIAL)) expect([original[name], kept[name]]).toContain(found[name]);
    };

    let nth = 1;
    for (; await strike(bench, nth, how, (window) => window.keep('fork', [], { previewed })); nth++) {
      expectWhole();
      // Every other time the Keep is finished first, and then the Undo is struck too.
      if (nth % 2 === 0) {
        await files.keep('fork', [], { previewed });
        expect(source.files()).toEqual(kept);
        await strike(bench, nth / 2 + 1, how, (window) => window.undo('fork', []));
        expectWhole();
      }
      while (files.operations.of(files.taskOf('fork'), 'keep').length > 0)
        expect((await files.undo('fork', [])).conflicts).toEqual([]);
      expect(source.files()).toEqual(original);
    }
    expect(nth).toBeGreaterThan(4);
  },
);

test('a Keep that is killed is reported, and Keep again finishes that same step, which one Undo takes out whole', async () => {
  const names = Array.from({ length: 6 }, (_, at) => `file${at}`);
  const bench = await keepBench(Object.fromEntries(names.map((name) => [name, 'old'])));
  onTestFinished(bench.close);
  const { source, files } = bench;
  fs.chmodSync(path.join(source.root, 'file0'), 0o640);
  const original = source.files();
  (await bench.fork('fork')).write(Object.fromEntries(names.map((name) => [name, 'new'])));
  await strike(bench, 12, 'kill', (window) => window.keep('fork', []));
  expect(new Set(names.map((name) => source.files()[name]))).toEqual(new Set(['old', 'new']));
  expect([files.keepStates.unfinished(), files.keepStates.of('fork')]).toEqual([['fork'], { type: 'keepUnfinished' }]);
  await files.keep('fork', []);
  expect([Object.values(source.files()), files.keepStates.unfinished()]).toEqual([names.map(() => 'new'), []]);
  expect(fs.statSync(path.join(source.root, 'file0')).mode & 0o777).toBe(0o640);
  await files.undo('fork', []);
  expect([source.files(), files.keepStates.of('fork')]).toEqual([original, null]);
});
