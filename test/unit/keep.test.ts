import fs from 'node:fs';
import path from 'node:path';
import { test as base, expect, vi } from 'vitest';
import { keepBench } from '../support/keepBench';

/** Thirty lines, some of them changed. */
const text = (changes: Record<number, string> = {}) =>
  Array.from({ length: 30 }, (_, at) => `${changes[at + 1] ?? `line ${at + 1}`}\n`).join('');

type Bench = Awaited<ReturnType<typeof keepBench>>;
const test = base.extend<{ bench: Bench }>({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's dependencies from this pattern.
  bench: async ({}, use) => {
    const bench = await keepBench({ a: text(), b: text() });
    await use(bench);
    await bench.close();
  },
});

const shows = ({ files }: Bench, state: object | null, id = 'fork') =>
  expect.poll(() => files.keepStates.of(id)).toEqual(state);
const incoming = async ({ files }: Bench) =>
  (await files.conflicts('fork')).conflicts.find(({ path }) => path === 'a').after.id;
const DAYS_40 = 40 * 86_400_000;

test('Undo goes back Keep by Keep, sparing what the user did between them', async ({ bench }) => {
  const { files, source } = bench;
  const fork = await bench.fork('fork');
  fork.write({ a: text({ 2: 'first' }), added: 'new' });
  await files.keep('fork', []);
  source.write({ a: text({ 2: 'first', 28: 'mine' }) });
  fork.write({ a: text({ 2: 'second' }), b: null });
  expect((await files.keep('fork', [])).conflicts).toEqual([]);
  expect(source.files()).toEqual({ a: text({ 2: 'second', 28: 'mine' }), added: 'new' });
  await files.undo('fork', []);
  expect(source.files()).toEqual({ a: text({ 2: 'first', 28: 'mine' }), b: text(), added: 'new' });
  await shows(bench, { type: 'newer' });
  await files.undo('fork', []);
  expect(source.files()).toEqual({ a: text({ 28: 'mine' }), b: text() });
  await shows(bench, null);
  await expect(files.undo('fork', [])).rejects.toThrow(/nothing to undo/);
});

test('a conflict is counted until it is resolved, is not raised again, and its resolution is undone too', async ({
  bench,
}) => {
  const { files, source } = bench;
  const fork = await bench.fork('fork');
  fork.write({ a: text({ 2: 'theirs', 20: 'also theirs' }), b: null });
  source.write({ a: text({ 2: 'mine' }), b: text({ 1: 'mine' }) });
  const before = source.files();
  await files.keep('fork', []);
  await shows(bench, { type: 'conflicts', count: 2 });

  const { ours, text: marked } = await files.markConflict('fork', 'a');
  expect(String(marked)).toBe(text({ 2: '<<<<<<< Yours\nmine\n=======\ntheirs\n>>>>>>> Incoming', 20: 'also theirs' }));
  expect(source.files()).toEqual(before);
  // The user goes on editing their file while the merge editor is open.
  source.write({ a: text({ 2: 'mine', 28: 'meanwhile' }) });
  await files.resolve(
    'fork',
    'a',
    { from: ours.id, incoming: await incoming(bench), content: Buffer.from(text({ 2: 'both', 20: 'also theirs' })) },
    [],
  );
  await shows(bench, { type: 'conflicts', count: 1 });
  await files.resolve('fork', 'b', 'theirs', []);
  expect(source.files()).toEqual({ a: text({ 2: 'both', 20: 'also theirs', 28: 'meanwhile' }) });
  await shows(bench, { type: 'kept' });
  // The line that the user did not take is still only in the fork.
  expect([await files.onlyIn('fork'), await files.keep('fork', [])]).toMatchObject([
    ['a'],
    { writes: [], conflicts: [] },
  ]);

  await files.undo('fork', []);
  expect(source.files()).toEqual({ ...before, a: text({ 2: 'mine', 28: 'meanwhile' }) });
});

test("another window's unsaved files are named, in the worktree and in the checkout", async ({ bench }) => {
  const { files, source } = bench;
  const fork = await bench.fork('fork');
  fork.write({ a: text({ 2: 'theirs' }) });
  const { saves } = bench.open().files;
  await saves.setUnsaved([path.join(fork.root, 'a')]);
  await expect(files.keep('fork', [])).rejects.toThrow('unsaved changes to a in the worktree');
  await saves.setUnsaved([path.join(source.root, 'a')]);
  expect(await files.keep('fork', [])).toMatchObject({ writes: [], conflicts: [{ path: 'a', reason: 'unsaved' }] });
});

test('an open conflict is still open after the next Keep, and merges once its cause has gone', async ({ bench }) => {
  const { files, source } = bench;
  const fork = await bench.fork('fork');
  fork.write({ a: text({ 2: 'theirs' }) });
  await files.keep('fork', [path.join(source.root, 'a')]);
  fork.write({ b: 'newer' });
  expect((await files.keep('fork', [path.join(source.root, 'a')])).conflicts).toMatchObject([
    { path: 'a', reason: 'unsaved' },
  ]);
  expect(await files.hasUnkeptWork('fork')).toBe(true);
  await files.resolve('fork', 'a', 'again', []);
  expect(source.files()).toEqual(fork.files());
});

test('an Undo that cannot put a file back names it, and goes on to earlier Keeps once that is settled', async ({
  bench,
}) => {
  const { files, source } = bench;
  (await bench.fork('fork')).write({ a: text({ 2: 'theirs' }), b: 'theirs' });
  await files.keep('fork', []);
  source.write({ a: text({ 2: 'rewritten' }) });
  expect((await files.undo('fork', [])).conflicts).toMatchObject([{ path: 'a', reason: 'overlap' }]);
  await shows(bench, { type: 'conflicts', count: 1 });
  await files.resolve('fork', 'a', 'mine', []);
  expect(source.files()).toEqual({ a: text({ 2: 'rewritten' }), b: text() });
  await shows(bench, null);
});

test('a fork reads as kept only while all of its changes are in the checkout', async ({ bench }) => {
  const { files, source } = bench;
  const fork = await bench.fork('fork');
  await files.keep('fork', []);
  expect(files.keepStates.of('fork')).toBeNull();
  fork.write({ a: 'theirs' });
  await files.keep('fork', []);
  await shows(bench, { type: 'kept' });
  source.git('restore', '.');
  await shows(bench.open(), { type: 'reverted' });
  expect(await files.hasUnkeptWork('fork')).toBe(true);
  await files.keep('fork', []);
  expect(source.files().a).toBe('theirs');
  fork.write({ b: 'more' });
  await shows(bench.open(), { type: 'newer' });
});

test.for([
  ['was not kept', false],
  ['was kept', true],
] as const)(
  "a fork of a worktree that %s and is gone is kept into the nearest checkout, with its parent's work",
  async ([, kept], { bench }) => {
    const { files, source } = bench;
    const parent = await bench.fork('parent');
    parent.write({ a: text({ 2: 'parent', 20: 'parent' }) });
    const child = await bench.fork('child', parent.root);
    child.write({ a: text({ 2: 'child', 20: 'parent' }) });
    if (kept) await files.keep('parent', []);
    await files.removeWorktree('parent', true);
    await bench.prune(Date.now() + DAYS_40);
    expect(await files.keep('child', [])).toMatchObject({ root: source.root, conflicts: [] });
    expect(source.files()).toEqual(child.files());
  },
);

test('nothing is pruned while a record cannot be read', async ({ bench }) => {
  const { files, source, storage } = bench;
  source.write({ a: 'uncommitted' });
  (await bench.fork('fork')).write({ a: 'theirs' });
  const [file] = fs
    .readdirSync(path.join(storage, 'worktree-forks'))
    .map((name) => path.join(storage, 'worktree-forks', name));
  const record = fs.readFileSync(file, 'utf8');
  fs.writeFileSync(file, JSON.stringify({ ...JSON.parse(record), version: 99 }));
  await expect(bench.prune(Date.now() + DAYS_40)).rejects.toThrow(/cannot be read/);
  fs.writeFileSync(file, record);
  await files.keep('fork', []);
  await bench.prune(Date.now() + DAYS_40);
  await files.undo('fork', []);
  expect(source.files().a).toBe('uncommitted');
});

test.for([true, false])(
  'a Keep that version 1 recorded can be undone or carried on (whole: %s)',
  async (whole, { bench }) => {
    const { source, storage } = bench;
    const fork = await bench.fork('fork');
    fork.write({ a: 'theirs', b: 'theirs' });
    await bench.files.keep('fork', whole ? [] : [path.join(source.root, 'b')]);
    const [file] = fs
      .readdirSync(path.join(storage, 'worktree-forks'))
      .map((name) => path.join(storage, 'worktree-forks', name));
    const { value } = JSON.parse(fs.readFileSync(file, 'utf8'));
    const [{ tree, before, after, at }] = bench.operations.of(value, 'keep');
    fs.rmSync(path.join(storage, 'rewinds'), { recursive: true });
    const released = JSON.stringify({
      version: 1,
      key: 'fork',
      value: { ...value, kept: { tree, before, after, at, whole } },
    });

    fs.writeFileSync(file, released);
    const upgraded = bench.open();
    await shows(upgraded, { type: whole ? 'kept' : 'keepUnfinished' });
    await upgraded.files.keep('fork', []);
    expect(source.files()).toEqual(fork.files());
    while (upgraded.files.keepStates.of('fork')) await upgraded.files.undo('fork', []);
    expect(source.files()).toEqual({ a: text(), b: text() });
  },
);

/** What it takes to revert the source's turn that `write` makes. */
async function turnOf({ snapshots, source }: Bench, write: Record<string, string>) {
  const start = await snapshots.take(source.root);
  source.write(write);
  return {
    turns: 1,
    changes: (await snapshots.difference(await snapshots.take(source.root), start)).changes,
    conflicts: [],
  };
}

test("trying a conflict again after Replace does not take the user's edit for a part of the later turn", async ({
  bench,
}) => {
  const { files, source } = bench;
  (await bench.fork('fork')).write({ a: text({ 2: 'theirs' }) });
  source.write({ a: text({ 2: 'mine' }) });
  await files.keep('fork', [], { reversal: await turnOf(bench, { a: text({ 2: 'mine', 20: 'wrong' }) }) });
  for (const merge of [await files.resolve('fork', 'a', 'again', []), await files.keep('fork', [])])
    expect(merge.conflicts).toMatchObject([{ path: 'a', reason: 'overlap' }]);
  source.write({ a: text({ 20: 'wrong', 28: 'mine' }) });
  await files.resolve('fork', 'a', 'again', []);
  expect(source.files().a).toBe(text({ 2: 'theirs', 28: 'mine' }));
});

test('Replace after Add takes out the later turn, but not what the fork did as well', async ({ bench }) => {
  const { files, source } = bench;
  (await bench.fork('fork')).write({ a: text({ 2: 'both', 10: 'theirs' }) });
  const reversal = await turnOf(bench, { a: text({ 2: 'both', 20: 'wrong' }) });
  await files.keep('fork', []);
  const added = source.files();
  await files.keep('fork', [], { reversal });
  expect(source.files().a).toBe(text({ 2: 'both', 10: 'theirs' }));
  await files.undo('fork', []);
  expect(source.files()).toEqual(added);
});

test("a write that failed does not cost the user's edit when the fork changes that file again", async ({ bench }) => {
  const { files, source } = bench;
  const fork = await bench.fork('fork');
  fork.write({ a: text({ 20: 'first' }) });
  source.write({ a: text({ 2: 'mine' }) });
  const chmod = vi.spyOn(fs, 'fchmodSync').mockImplementation(() => {
    throw Object.assign(new Error('full'), { code: 'ENOSPC' });
  });
  expect((await files.keep('fork', []).finally(() => chmod.mockRestore())).conflicts).toMatchObject([
    { reason: 'diskFull' },
  ]);
  fork.write({ a: text({ 20: 'second' }) });
  await files.keep('fork', []);
  expect(source.files().a).toBe(text({ 2: 'mine', 20: 'second' }));
});

test('a second Keep that only conflicts is a step of its own, and a merge begun before the fork changed is refused', async ({
  bench,
}) => {
  const { files, source } = bench;
  const fork = await bench.fork('fork');
  fork.write({ a: text({ 2: 'first', 20: 'first' }) });
  await files.keep('fork', []);
  source.write({ a: text({ 2: 'first', 20: 'first', 28: 'mine' }) });
  fork.write({ a: text({ 2: 'first', 20: 'first', 28: 'second' }) });
  await files.keep('fork', []);
  const begun = { from: (await files.markConflict('fork', 'a')).ours.id, incoming: await incoming(bench) };
  fork.write({ a: text({ 2: 'first', 20: 'first', 28: 'third' }) });
  await files.keep('fork', []);
  await expect(files.resolve('fork', 'a', { ...begun, content: Buffer.from('stale') }, [])).rejects.toThrow(
    /since this merge began/,
  );
  await files.resolve('fork', 'a', 'theirs', []);
  for (const _ of [1, 2]) await files.undo('fork', []);
  expect(source.files().a).toBe(text({ 28: 'mine' }));
});

test('a fork whose folder was deleted stays kept, and its child brings what the parent did after that Keep', async ({
  bench,
}) => {
  const { files, source } = bench;
  const parent = await bench.fork('fork');
  parent.write({ a: 'kept' });
  await files.keep('fork', []);
  parent.write({ helper: 'not kept' });
  const child = await bench.fork('child', parent.root);
  child.write({ b: 'child' });
  source.git('worktree', 'remove', '--force', parent.root);
  await files.removeWorktree('fork', false);
  expect((await files.keep('fork', [])).writes).toEqual([]);
  await files.keep('child', []);
  expect(source.files()).toEqual(child.files());
});
