import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { overlay } from '../../src/model/transcript/overlay';
import { turnsReversal } from '../../src/threads/changes/turnsReversal';
import { trim } from '../../src/threads/snapshots/pruning';
import { keepBench } from '../support/keepBench';

const NAMES = ['a', 'é b', 'c/d'];
const BLANK = Array.from({ length: 9 }, (_, at) => `${at}\n`).join('');

/** A thread whose turns are snapshots round what `work` does. */
async function open() {
  const bench = await keepBench({ a: BLANK, 'é b': BLANK, '.gitignore': 'ignored\n' });
  const { source, snapshots, records, rewinds } = bench;
  const turns = [];
  bench.transcripts.read = async () => turns;
  return {
    ...bench,
    turns,
    async turn(work: () => unknown, recorded = {}) {
      const start = await snapshots.take(source.root);
      const turnId = `turn-${turns.length}`;
      await records.turns.update(turnId, () => ({ turnId, start, end: null }));
      await work();
      const end = await snapshots.take(source.root);
      await records.turns.update(turnId, (now) => ({ ...now, end, ...recorded }));
      turns.push({ id: turnId, status: 'completed', items: [{ type: 'command', command: 'make' }] });
    },
    async rewind(from: number) {
      const site = { root: source.root, store: (await snapshots.take(source.root)).store };
      const turnIds = turns.slice(from).map(({ id }) => id);
      const { reversal, doubts } = await turnsReversal(bench, 't', turns.slice(from), site);
      await rewinds.add('t', {
        ...site,
        conversation: 'stay',
        turnIds,
        keptTurnId: null,
        wholeId: null,
        step: null,
        stage: 'made',
      });
      const history = rewinds.historyOf('t', []);
      return { ...(await history.commit(await history.plan(reversal.changes, reversal.known), {})), doubts };
    },
    async undo() {
      const history = rewinds.historyOf('t', []);
      const merge = await history.undo(history.last);
      await rewinds.amend('t', null);
      return merge;
    },
  };
}

test("for any turns and edits between them, Rewind loses no edit of the user's, and Undo gives back the same bytes", async () => {
  const edit = fc.record({ name: fc.constantFrom(...NAMES), line: fc.nat(8), deletes: fc.nat(5).map((n) => n === 5) });
  const round = fc.record({
    codex: fc.array(edit, { minLength: 1, maxLength: 2 }),
    user: fc.array(edit, { maxLength: 1 }),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(round, { minLength: 2, maxLength: 4 }), fc.nat(), async (rounds, pick) => {
      const bench = await open();
      const { source } = bench;
      const apply = ({ name, line, deletes }, text: string) => {
        const now = source.files()[name];
        // A new file is unlike any other, or Git would take it for a deleted one under a new name.
        const fresh = BLANK.replaceAll('\n', ` of ${name}\n`);
        source.write({ [name]: deletes && now ? null : (now ?? fresh).split('\n').with(line, text).join('\n') });
      };
      const linesOf = (files: object) =>
        Object.entries(files).flatMap(([name, text]) => text.split('\n').map((line) => `${name}:${line}`));
      try {
        const from = pick % rounds.length;
        const starts = [];
        for (const [at, { codex, user }] of rounds.entries()) {
          starts.push(source.files());
          await bench.turn(() => codex.map((each) => apply(each, `codex ${at}`)));
          for (const each of user) apply(each, `user ${at}`);
        }
        const before = source.files();
        const { conflicts } = await bench.rewind(from);
        const after = source.files();
        const left = conflicts.map(({ path }) => path);
        const touched = rounds.slice(from).flatMap(({ user }) => user.map(({ name }) => name));
        expect(linesOf(after)).toEqual(expect.arrayContaining(linesOf(before).filter((line) => line.includes('user'))));
        for (const name of NAMES) {
          if (!touched.includes(name)) expect(after[name]).toBe(starts[from][name]);
          else if (left.includes(name)) expect(after[name]).toBe(before[name]);
          else for (const [, at] of (after[name] ?? '').matchAll(/codex (\d)/g)) expect(Number(at)).toBeLessThan(from);
        }
        expect((await bench.undo()).conflicts).toEqual([]);
        expect(source.files()).toEqual(before);
      } finally {
        await bench.close();
      }
    }),
    { seed: 17, numRuns: Number(process.env.RUNS ?? 12) },
  );
});

test('turns whose files were rewound before are passed over, and the way back outlasts pruning', async ({
  onTestFinished,
}) => {
  const bench = await open();
  onTestFinished(bench.close);
  const { source } = bench;
  for (const text of ['one', 'two', 'three']) await bench.turn(() => source.write({ a: text }));
  await bench.rewind(2);
  expect(await bench.rewind(1)).toMatchObject({ conflicts: [], doubts: { rewound: 1 } });
  expect(source.files().a).toBe('one');
  await bench.snapshots.take(source.root);
  await bench.prune(Date.now() + 400 * 86_400_000);
  await bench.undo();
  await bench.undo();
  expect(source.files().a).toBe('three');
});

test('commits, ignored files and turns with no snapshot stay, and are counted', async ({ onTestFinished }) => {
  const bench = await open();
  onTestFinished(bench.close);
  const { source } = bench;
  await bench.turn(() => source.commit({ a: 'committed', ignored: 'built' }));
  await bench.turn(() => source.write({ unseen: '1' }), { end: null });
  const head = source.git('rev-parse', 'HEAD');
  expect((await bench.rewind(0)).doubts).toMatchObject({ committed: true, unrecorded: 1, approximate: 0 });
  expect(source.files()).toMatchObject({ a: BLANK, ignored: 'built', unseen: '1' });
  expect([source.git('rev-parse', 'HEAD'), source.git('status', '--porcelain')]).toEqual([head, ' M a\n?? unseen']);
});

test('a turn that was stopped can have run a command that it did not record', async ({ onTestFinished }) => {
  const bench = await open();
  onTestFinished(bench.close);
  await bench.turn(() => bench.source.write({ a: 'half done' }));
  Object.assign(bench.turns[0], { status: 'interrupted', items: [] });
  await bench.rewind(0);
  expect(bench.source.files().a).toBe(BLANK);
});

const withLine = (text: string, at: number, line: string) => text.split('\n').with(at, line).join('\n');
const patch = (file: string, at: number, line: string) => ({
  type: 'edit',
  status: 'completed',
  changes: [{ path: file, kind: 'update', movedTo: null, diff: `@@ -${at + 1} +${at + 1} @@\n-${at}\n+${line}\n` }],
});

test("what the user saves in any window during a turn stays, down to the line, and an ignored file's content is not copied", async ({
  onTestFinished,
}) => {
  const bench = await open();
  onTestFinished(bench.close);
  const { source } = bench;
  const { saves } = bench.open().files;
  const setLine = (name: string, at: number, line: string) =>
    source.write({ [name]: withLine(source.files()[name] ?? BLANK, at, line) });
  const save = async (name: string, at: number) => {
    saves.expect(path.join(source.root, name));
    setLine(name, at, 'mine');
    await saves.note(path.join(source.root, name));
  };
  source.write({ ignored: BLANK });
  await bench.turn(async () => {
    setLine('a', 0, 'codex');
    for (const [name, at] of [
      ['a', 2],
      ['a', 4],
      ['new', 0],
      ['ignored', 0],
    ] as const)
      await save(name, at);
    setLine('a', 8, 'codex');
    setLine('made', 0, 'codex');
    await save('made', 4);
  });
  const recorded = bench.records.turns.get('turn-0').saves;
  expect(recorded.map((each) => [each.path, 'after' in each])).toEqual([
    ['a', true],
    ['new', false],
    ['ignored', false],
    ['made', true],
  ]);
  await trim(bench, { limit: 1e9, days: 400 }, Date.now() + 86_400_000);

  expect((await bench.files.turnChanges('t', 'turn-0')).changes).toMatchObject([
    { path: 'a', lines: { added: 2, removed: 2 } },
    { path: 'made', before: null },
  ]);
  expect(await bench.rewind(0)).toMatchObject({
    conflicts: [{ path: 'made' }],
    doubts: { shares: { user: ['a', 'made', 'new'] } },
  });
  expect(source.files()).toMatchObject({
    a: withLine(withLine(BLANK, 2, 'mine'), 4, 'mine'),
    new: withLine(BLANK, 0, 'mine'),
  });
});

test('lines that another editor wrote in a file that the turn patched stay', async ({ onTestFinished }) => {
  const bench = await open();
  onTestFinished(bench.close);
  await bench.turn(() => bench.source.write({ a: withLine(withLine(BLANK, 1, 'codex'), 6, 'mine') }));
  bench.turns[0].items = [patch('a', 1, 'codex')];
  await bench.rewind(0);
  expect(bench.source.files().a).toBe(withLine(BLANK, 6, 'mine'));
});

test.for([
  ['a fast-forward', ['merge', 'upstream']],
  ['a merge commit', ['merge', '--no-ff', 'upstream']],
  ['a switch', ['switch', 'upstream']],
] as const)("what came with %s stays, and the turn's own commit goes", async ([, args], { onTestFinished }) => {
  const bench = await open();
  onTestFinished(bench.close);
  const { source } = bench;
  source.git('switch', '--create', 'upstream');
  source.commit({ a: withLine(BLANK, 0, 'upstream'), merged: 'upstream' });
  const upstream = source.files();
  source.git('switch', 'main');
  await bench.turn(() => {
    source.git('-c', 'user.name=Ada', '-c', 'user.email=ada@example.com', ...args);
    source.commit({ a: withLine(upstream.a, 8, 'codex'), own: 'codex' });
  });
  expect((await bench.rewind(0)).doubts.shares.commit).toEqual(['a', 'merged']);
  expect(source.files()).toEqual(upstream);
});

test('turns that were seen live and have since been dropped do not come back with the next subscription', () => {
  const [one, two, next] = ['one', 'two', 'next'].map((id) => ({ id, items: [], startedAt: 5000 }));
  const live = { turns: [one, two, next], whole: new Set(['one', 'two', 'next']), staleTurnId: 'two' };
  expect(overlay([one], live, true)).toEqual([one, next]);
});

test('Rewind and its Undo follow a file that the user has renamed', async ({ onTestFinished }) => {
  const bench = await open();
  onTestFinished(bench.close);
  const { source } = bench;
  const text = (first: string) => `${first}\n${'a line that stays\n'.repeat(9)}`;
  source.write({ long: text('before') });
  await bench.turn(() => source.write({ long: text('turn') }));
  source.write({ long: null, moved: `${text('turn')}mine\n` });
  expect((await bench.rewind(0)).conflicts).toEqual([]);
  expect(source.files().moved).toBe(`${text('before')}mine\n`);
  source.write({ moved: null, again: source.files().moved });
  expect((await bench.undo()).conflicts).toEqual([]);
  expect(source.files().again).toBe(`${text('turn')}mine\n`);
});
