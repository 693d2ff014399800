import fs from 'node:fs';
import path from 'node:path';
import { test as base, expect, vi } from 'vitest';
import { applyMerge, planMerge } from '../../src/git/store/merge';
import { keepBench } from '../support/keepBench';
import type { Repository } from '../support/repository';

const test = base.extend<{ bench: Awaited<ReturnType<typeof keepBench>> }>({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's dependencies from this pattern.
  bench: async ({}, use) => {
    const bench = await keepBench({ key: 'secret', plain: 'text' });
    await use(bench);
    await bench.close();
  },
});

const modeOf = ({ root }: Repository, name: string) => fs.statSync(path.join(root, name)).mode & 0o777;
const chmod = ({ root }: Repository, name: string, mode: number) => fs.chmodSync(path.join(root, name), mode);

test('a private file is private in a worktree, after Keep and after Undo, and other files are not', async ({
  bench,
}) => {
  const { source, files } = bench;
  const usual = modeOf(source, 'plain');
  chmod(source, 'key', 0o600);
  const task = await bench.task('t');
  expect([modeOf(task, 'key'), modeOf(task, 'plain')]).toEqual([0o600, usual]);
  task.write({ key: null, 'né w': 'token', tool: '#!', public: 'token' });
  chmod(task, 'né w', 0o600);
  chmod(task, 'tool', 0o700);
  await files.keep('t', []);
  expect(['né w', 'tool', 'public'].map((name) => modeOf(source, name))).toEqual([0o600, 0o700, usual]);
  await files.undo('t', []);
  expect(modeOf(source, 'key')).toBe(0o600);
});

test.for([
  ['deleted', {}],
  ['replaced by a public one', { key: 'other' }],
] as const)('a private file that a turn %s comes back private', async ([, written], { bench }) => {
  const { source, snapshots } = bench;
  chmod(source, 'key', 0o600);
  const start = await snapshots.take(source.root);
  source.write({ key: null });
  source.write(written);
  const store = snapshots.store(start.store);
  const back = await store.diff((await snapshots.take(source.root)).tree, start.tree);
  await applyMerge(store, source.root, (await planMerge(store, source.root, back, () => false)).writes);
  expect([source.files().key, modeOf(source, 'key')]).toEqual(['secret', 0o600]);
});

test("nobody else can read a snapshot's objects", async ({ bench }) => {
  const { store } = await bench.snapshots.take(bench.source.root);
  const objects = path.join(bench.snapshots.store(store).folder, 'objects');
  const modes = fs
    .readdirSync(objects, { recursive: true })
    .map((name) => fs.statSync(`${objects}/${name}`).mode & 0o77);
  expect(new Set(modes)).toEqual(new Set([0]));
});

test('Keep outlasts a program that has the file open for a moment', async ({ bench }) => {
  (await bench.task('t')).write({ plain: 'changed' });
  const rename = fs.renameSync;
  const busy = vi.spyOn(fs, 'renameSync').mockImplementation((from, to) => {
    if (String(to).endsWith('plain')) throw Object.assign(new Error('In use'), { code: 'EBUSY' });
    rename(from, to);
  });
  const { conflicts } = await bench.files.keep('t', []).finally(() => busy.mockRestore());
  expect([conflicts, bench.source.files().plain]).toEqual([[], 'changed']);
});
