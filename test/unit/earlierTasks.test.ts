// Tasks that an earlier release left, on real Git.
import { test as base, expect } from 'vitest';
import { earlierTask } from '../support/earlierRelease';
import { keepBench } from '../support/keepBench';

const lines = (changed: Record<number, string> = {}) =>
  Array.from({ length: 12 }, (_, at) => `${changed[at] ?? at}\n`).join('');
const [OWN, MAIN, BOTH] = [{ 1: 'own' }, { 9: 'main' }, { 1: 'own', 9: 'main' }].map(lines);
const START = { a: lines(), b: lines() };

async function open() {
  const bench = await keepBench(START);
  bench.source.git('config', 'user.name', 'Ada');
  bench.source.git('config', 'user.email', 'ada@example.com');
  async function standing() {
    const { changes, behind, conflicts, clashes, target } = await bench.files.standings.of(bench.files.require('t'));
    return { work: changes.map(({ path }) => path), behind, conflicts, clashes, target: target?.name };
  }
  /** The files that the task's branch has beyond its target, once its work is committed. */
  async function committed(target = 'main') {
    const { branch } = await bench.files.commit('t', 'Work');
    return bench.source.git('diff', '--name-only', `${target}...${branch}`).split('\n');
  }
  return { ...bench, standing, committed };
}

const test = base.extend<{ bench: Awaited<ReturnType<typeof open>> }>({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's dependencies from this pattern.
  bench: async ({}, use) => {
    const bench = await open();
    await use(bench);
    await bench.close();
  },
});

test("what an old update brought is not the task's work, and the next update moves the branch", async ({ bench }) => {
  const { source, files } = bench;
  const task = await earlierTask(bench, 3);
  task.write({ a: OWN });
  source.commit({ a: MAIN, b: MAIN });
  await task.update({ a: BOTH, b: MAIN });
  expect(await bench.standing()).toMatchObject({ work: ['a'], behind: 1, clashes: [], target: 'main' });
  await files.keep('t', []);
  expect(source.files()).toEqual({ a: BOTH, b: MAIN });
  await files.undo('t', []);
  expect(source.git('status', '--porcelain')).toBe('');

  await files.update('t', []);
  expect([task.files(), task.git('status', '--porcelain')]).toEqual([{ a: BOTH, b: MAIN }, ' M a']);
  await files.undoUpdate('t', []);
  await files.undoUpdate('t', []);
  expect(task.files()).toEqual({ ...START, a: OWN });
});

test("an old update's markers hold the task back, and their resolution is what is committed", async ({ bench }) => {
  const { source, files } = bench;
  const task = await earlierTask(bench, 4);
  task.write({ a: OWN });
  source.commit({ a: lines({ 1: 'main' }), b: MAIN });
  await task.update({ a: lines({ 1: '<<<<<<< Yours\nown\n=======\nmain\n>>>>>>> Incoming' }), b: MAIN });
  expect((await bench.standing()).conflicts).toEqual(['a']);
  await expect(files.keep('t', [])).rejects.toThrow(/conflict/);

  const resolved = { a: lines({ 1: 'own and main' }), b: MAIN };
  task.write(resolved);
  expect([task.files(), await bench.committed()]).toEqual([resolved, ['a']]);
});

test('an old update that was cut off is finished', async ({ bench }) => {
  const { source, files } = bench;
  const task = await earlierTask(bench, 4);
  task.write({ a: OWN });
  source.commit({ a: MAIN, b: MAIN });
  await task.update({ a: BOTH, b: MAIN }, { b: START.b });
  await expect(files.keep('t', [])).rejects.toThrow(/cut off/);
  await files.update('t', []);
  expect([task.files(), await bench.committed()]).toEqual([{ a: BOTH, b: MAIN }, ['a']]);
});

test("work that was kept before an old update is still the task's, and the Keep can be undone", async ({ bench }) => {
  const { source, files } = bench;
  const task = await earlierTask(bench, 4);
  source.commit({ b: MAIN });
  task.write({ a: OWN });
  await task.keep({ a: OWN });
  await task.update({ b: MAIN });
  expect(await bench.standing()).toMatchObject({ work: ['a'], behind: 1 });
  await files.undo('t', []);
  expect(source.git('status', '--porcelain')).toBe('');
  await files.keep('t', []);
  expect(source.files()).toEqual({ a: OWN, b: MAIN });
  await files.update('t', []);
  expect([task.files(), await bench.committed()]).toEqual([{ a: OWN, b: MAIN }, ['a']]);
});

test('an old task from another branch commits only its own work there', async ({ bench }) => {
  const { source } = bench;
  source.git('switch', '-c', 'other');
  source.commit({ c: 'other' });
  source.git('switch', 'main');
  const task = await earlierTask(bench, 4, { base: 'other' });
  task.write({ a: OWN });
  source.commit({ b: MAIN });
  await task.update({ b: MAIN });
  expect(await bench.standing()).toMatchObject({ work: ['a'], behind: 0, target: 'other' });
  expect([await bench.committed('other'), task.files()]).toEqual([['a'], { a: OWN, b: MAIN, c: 'other' }]);
});

test('an old task that was removed after an update can be kept and restored', async ({ bench }) => {
  const { source, files } = bench;
  const task = await earlierTask(bench, 4);
  task.write({ a: OWN });
  source.commit({ a: MAIN, b: MAIN });
  await task.update({ a: BOTH, b: MAIN });
  await task.remove();
  source.commit({ b: 'later' });
  await files.keep('t', []);
  expect(source.files()).toEqual({ a: BOTH, b: 'later' });
  await files.restoreWorktree('t');
  expect([task.files(), await bench.standing()]).toMatchObject([
    { a: BOTH, b: MAIN },
    { work: ['a'], behind: 2 },
  ]);
});
