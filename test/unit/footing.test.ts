// A task that comes after others, on real Git.
import { test as base, expect } from 'vitest';
import { landBench } from '../support/landBench';

const test = base.extend<{ bench: Awaited<ReturnType<typeof stackBench>> }>({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's dependencies from this pattern.
  bench: async ({}, use) => {
    const bench = await stackBench();
    await use(bench);
    await bench.close();
  },
});

/** `tax` has uncommitted work, and `report` has changed one of that work's lines. */
async function stackBench() {
  const bench = await landBench({ readme: 'shop\n' });
  const { tax } = await bench.tasks({ tax: { tax: 'rate 20\n1\n2\n3\nnet\n' } });
  const update = (id: string) => bench.files.update(id, [], { currentFiles: false });
  async function after(id: string, from: object) {
    const made = await bench.task(id, from);
    await update(id);
    return made;
  }
  const idOf = (id: string) => bench.registry.require(id).id;
  const report = await after('report', { after: [idOf('tax')] });
  report.write({ tax: 'rate 20\n1\n2\n3\ngross\n', report: 'r\n' });
  const workOf = async (id: string) =>
    (await bench.standings.of(bench.registry.require(id))).changes.map(({ path, lines }) => `${path} +${lines.added}`);
  return { ...bench, tax, report, after, idOf, update, workOf };
}

test('its work is only its own through an update and its undoing, and it lands after the other', async ({ bench }) => {
  const { report, source, tax, workOf } = bench;
  const own = ['report +1', 'tax +1'];
  expect([await workOf('report'), tax.git('status', '--porcelain')]).toEqual([own, '?? tax']);
  tax.write({ tax: 'rate 21\n1\n2\n3\nnet\n' });
  source.commit({ mine: '' });
  await bench.update('report');
  expect([await workOf('report'), report.files()]).toMatchObject([own, { tax: 'rate 21\n1\n2\n3\ngross\n', mine: '' }]);
  await bench.files.undoUpdate('report', []);
  expect(await workOf('report')).toEqual(own);

  expect(await bench.land('report')).toMatchObject([
    { commit: null, reason: expect.stringContaining('“tax”, which has to land first') },
  ]);
  await bench.land('report', 'tax');
  expect([bench.subjects(), source.files().tax]).toEqual([['Work', 'tax', 'report'], 'rate 21\n1\n2\n3\ngross\n']);
  expect([await bench.placeOf('tax'), await bench.placeOf('report')]).toEqual(['landed', 'landed']);
});

test('it is handed back with the task below, and has no false conflict once that has landed', async ({ bench }) => {
  bench.project.check = 'test ! -e tax';
  expect(await bench.land('tax', 'report')).toMatchObject([{ commit: null }, { commit: null }]);
  bench.project.check = '';
  await bench.land('tax');
  expect(await bench.standings.of(bench.registry.require('report'))).toMatchObject({ clashes: [] });
  await bench.update('report');
  expect([await bench.workOf('report'), bench.report.git('log', '--format=%s')]).toEqual([
    ['report +1', 'tax +1'],
    'tax\nWork',
  ]);
});

test("one that starts from a task's branch has that task's uncommitted work, and the work below that", async ({
  bench,
}) => {
  const { source, report } = bench;
  const base = report.git('branch', '--show-current');
  expect((await bench.origins.ofTask(source.root, { base })).notices).toEqual([
    expect.stringContaining('committed or not'),
  ]);
  const third = await bench.after('third', { base });
  expect([third.files(), await bench.workOf('third')]).toEqual([report.files(), []]);
});

test('tasks that conflict with each other are named, and a removed one is left out only by an update', async ({
  bench,
}) => {
  await bench.tasks({ rival: { tax: 'none\n' } });
  await expect(bench.after('both', { after: ['tax', 'rival'].map(bench.idOf) })).rejects.toThrow(
    /“rival” conflicts .* in tax/,
  );
  const notes = await bench.after('notes', { after: [bench.idOf('tax')] });
  notes.write({ notes: 'n\n' });
  await bench.registry.removeWorktree('tax', true, {});
  expect(await bench.land('notes')).toMatchObject([{ reason: expect.stringContaining('a task that was removed') }]);
  await bench.update('notes');
  await bench.land('notes');
  expect(bench.source.files()).toEqual({ readme: 'shop\n', notes: 'n\n' });
});
