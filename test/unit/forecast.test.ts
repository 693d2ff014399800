import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { keepBench } from '../support/keepBench';

const lines = (changed: Record<number, string> = {}) =>
  Array.from({ length: 6 }, (_, at) => `${changed[at] ?? at}\n`).join('');
const open = () => keepBench({ a: lines(), 'é b': lines() });

test('for any two tasks and any edit of the checkout, the forecast touches no file and names what the Keeps then leave', async () => {
  const edit = fc.record({
    name: fc.constantFrom('a', 'a', 'é b', 'new', 'new/file'),
    line: fc.nat(5),
    how: fc.constantFrom('own', 'own', 'own', 'same', 'delete'),
  });
  const edits = (minLength: number, maxLength: number) => fc.array(edit, { minLength, maxLength });
  await fc.assert(
    fc.asyncProperty(edits(1, 3), edits(1, 3), edits(0, 1), async (...sides) => {
      const bench = await open();
      const { files, source } = bench;
      try {
        const folders = [await bench.task('one'), await bench.task('two'), source];
        for (const [side, folder] of folders.entries()) {
          for (const { name, line, how } of sides[side]) {
            if (name.startsWith('new')) fs.rmSync(path.join(folder.root, 'new'), { recursive: true, force: true });
            const text = folder.files()[name];
            const next = (text ?? lines())
              .split('\n')
              .with(line, how === 'same' ? how : `side ${side}`)
              .join('\n');
            folder.write({ [name]: how === 'delete' && text ? null : next });
          }
        }
        const before = folders.map((folder) => folder.files());
        const pairs = await files.forecast.read(source.root);
        expect(folders.map((folder) => folder.files())).toEqual(before);
        const foreseen = (...ids: string[]) =>
          pairs.find(({ threadIds }) => threadIds.join() === ids.join())?.conflicts ?? [];
        const keep = async (id: string) => (await files.keep(id, [])).conflicts.map((each) => each.path).sort();
        const together = new Set<string>();
        for (const [first, second] of [
          ['one', 'two'],
          ['two', 'one'],
        ]) {
          expect(await keep(first)).toEqual(foreseen(first));
          for (const name of await keep(second)) if (!foreseen(second).includes(name)) together.add(name);
          for (const id of [second, first])
            while (files.operations.of(files.taskOf(id), 'keep').length > 0) await files.undo(id, []);
        }
        // Where a file and a folder need one place, Git names the place.
        const places = (names: Iterable<string>) => [...names].map((name) => name.split('/')[0]);
        const alone = [...foreseen('one'), ...foreseen('two')];
        expect(places(foreseen('one', 'two'))).toEqual(expect.arrayContaining(places(together)));
        expect(places([...together, ...alone])).toEqual(expect.arrayContaining(places(foreseen('one', 'two'))));
      } finally {
        await bench.close();
      }
    }),
    { seed: 18, numRuns: Number(process.env.RUNS ?? 6) },
  );
});

test('only a pair whose files have changed is merged again, and a task that was kept conflicts through the checkout', async ({
  onTestFinished,
}) => {
  const bench = await open();
  onTestFinished(bench.close);
  const { files, source } = bench;
  const [one, two, three, four] = [
    await bench.task('1'),
    await bench.task('2'),
    await bench.task('3'),
    await bench.task('4'),
  ];
  one.write({ a: lines({ 0: 'one' }) });
  two.write({ a: lines({ 0: 'two' }) });
  three.write({ 'é b': lines({ 0: 'three' }) });
  four.write({ 'é b': lines({ 5: 'four' }) });
  const git = vi.spyOn(bench.git, 'bytes');
  const read = async () => {
    git.mockClear();
    const pairs = await files.forecast.read(source.root);
    return [
      pairs.map((pair) => Object.values(pair).join(' | ')),
      git.mock.calls.flatMap(([args, { input }]) =>
        args[0] === 'merge-tree' && input ? String(input).match(/\n/g) : [],
      ).length,
    ];
  };
  expect(await read()).toEqual([['1,2 | a | a', '3,4 | é b | '], 2]);
  one.write({ 'é b': lines() });
  expect((await read())[1]).toBe(0);
  four.write({ 'é b': lines({ 0: 'four' }) });
  expect(await read()).toEqual([['1,2 | a | a', '3,4 | é b | é b'], 1]);
  await files.keep('1', []);
  expect((await read())[0]).toEqual(['2 | a | a', '1,2 | a | a', '3,4 | é b | é b']);
  expect(files.forecast.of('2')[0]).toEqual({ other: null, files: ['a'], conflicts: ['a'] });
  expect((await files.forecast.difference('2')).changes).toMatchObject([
    { path: 'a', lines: { added: 1, removed: 1 } },
  ]);
});

test.for([
  ['conflict', 0, ['a']],
  ['merge', 5, []],
] as const)(
  'two tasks that %s are said to, though one conflicts with the checkout',
  async ([, line, conflicts], { onTestFinished }) => {
    const bench = await open();
    onTestFinished(bench.close);
    (await bench.task('1')).write({ a: lines({ 0: 'one' }) });
    (await bench.task('2')).write({ a: lines({ [line]: 'two' }) });
    bench.source.write({ a: lines({ 0: 'mine' }) });
    const pairs = await bench.files.forecast.read(bench.source.root);
    expect(pairs.at(-1)).toEqual({ threadIds: ['1', '2'], files: ['a'], conflicts });
  },
);

test('a task conflicts with the upstream of its target by name, across a rename, and with nothing once it has landed', async ({
  onTestFinished,
}) => {
  const bench = await open();
  onTestFinished(bench.close);
  const { files, source } = bench;
  const [one, two] = [await bench.task('1'), await bench.task('2')];
  one.commit({ a: lines({ 0: 'one' }) });
  two.write({ a: null, moved: lines({ 0: 'two' }) });
  expect(await files.forecast.read(source.root)).toEqual([
    { threadIds: ['1', '2'], files: ['a', 'moved'], conflicts: ['moved'] },
  ]);

  source.git('remote', 'add', 'origin', source.root);
  source.git('update-ref', 'refs/remotes/origin/main', one.git('rev-parse', 'HEAD'));
  source.git('branch', '--set-upstream-to=origin/main');
  // The checkout's changes are no concern of a task's while it is on another branch.
  source.git('switch', '-c', 'elsewhere');
  source.write({ a: lines({ 0: 'mine' }) });
  await files.forecast.read(source.root);
  expect([files.forecast.of('1'), files.forecast.of('2')]).toEqual([
    [],
    [{ other: null, target: 'origin/main', files: ['a', 'moved'], conflicts: ['moved'] }],
  ]);
  const { store, changes } = await files.forecast.difference('2');
  expect(Buffer.from(await bench.snapshots.read(store, changes[0].before.id)).toString()).toBe(lines({ 0: 'one' }));
});

test("the target's own changes between two tasks' bases are no conflict of theirs, and only a group is rivals", async ({
  onTestFinished,
}) => {
  const bench = await open();
  onTestFinished(bench.close);
  const { files, source } = bench;
  (await bench.task('1')).write({ a: lines({ 0: 'one' }) });
  source.commit({ a: lines({ 0: 'main' }) });
  (await bench.task('2')).write({ a: lines({ 0: 'main', 5: 'two' }) });
  expect(await files.forecast.read(source.root)).toEqual([
    { threadIds: ['1'], files: ['a'], conflicts: ['a'] },
    { threadIds: ['1', '2'], files: ['a'], conflicts: [] },
  ]);
  expect(files.forecast.of('2')).toMatchObject([{ other: { id: '1' } }]);
  for (const id of ['1', '2']) await bench.records.tasks.update(id, (task) => ({ ...task, group: 'together' }));
  expect(files.forecast.of('2')).toEqual([]);
});
