import fc from 'fast-check';
import { expect, test } from 'vitest';
import { placeRows } from '../../src/model/board/board';
import { foldKey, type Lane, layOutGraph } from '../../src/model/board/forkGraph';
import { groupOf, tabIconOf } from '../../src/model/board/stand';
import { boardRow, boardTask } from '../webview/boardSamples';

const exited = { stage: { type: 'exited', exitCode: 1 }, outdated: false };

test.for([
  ['needsYou', { need: 'request', working: true }],
  ['needsYou', { lastTurn: 'failed', need: 'failure', unread: true }],
  ['done', { lastTurn: 'failed' }],
  ['needsYou', { need: 'plan' }],
  ['working', { goesOn: 'subagent', unread: true }],
  ['unknown', { reading: 'server', working: true }],
  ['needsYou', { reading: 'server', working: true, need: 'request' }],
  ['unknown', { reading: 'first', task: boardTask({ files: null }) }],
  ['working', { reading: 'again', unread: true, task: boardTask({ files: 0 }) }],
  ['needsYou', { task: boardTask({ files: null }) }],
  ['needsYou', { unread: true, task: boardTask({ check: exited }) }],
  ['needsYou', { task: boardTask({ blocked: true }) }],
  ['needsYou', { task: boardTask({ keep: { type: 'conflicts', count: 1 } }) }],
  ['needsYou', { task: boardTask({ setup: exited }) }],
  ['working', { working: true, task: boardTask({ blocked: true }) }],
  ['working', { lastTurn: 'failed', goesOn: 'reset' }],
  ['working', { task: boardTask({ check: { stage: { type: 'waiting' } } }) }],
  ['needsYou', { task: boardTask({ check: exited }) }],
  ['needsYou', { task: boardTask({ landing: { type: 'returned' } }) }],
  ['needsYou', { task: boardTask({ landing: { type: 'returned' }, check: { stage: { type: 'running' } } }) }],
  ['working', { task: boardTask({ check: exited, landing: { type: 'queued' } }) }],
  ['ready', { task: boardTask({ check: { ...exited, outdated: true } }) }],
  ['ready', { task: boardTask({ branch: { place: 'committed' }, landing: { type: 'landed' } }) }],
  ['landed', { task: boardTask({ files: 0, branch: { place: 'landed' } }) }],
  ['review', { unread: true }],
  ['done', { unread: true, task: boardTask({ keep: { type: 'kept' } }) }],
  ['done', { task: boardTask({ files: 0 }) }],
] as const)('a row is in %s with %j', ([group, fields]) => {
  expect(groupOf(boardRow('a', fields))).toBe(group);
});

test.for([
  ['running', { goesOn: 'subagent', unread: true }],
  ['running', { goesOn: 'goal' }],
  ['needsYou', { need: 'question', working: true }],
  ['needsYou', { need: 'plan' }],
  ['needsYou', { unread: true, task: boardTask({ check: exited }) }],
  ['failed', { lastTurn: 'failed', need: 'failure' }],
  ['failed', { lastTurn: 'failed', goesOn: 'reset' }],
  ['unread', { unread: true, task: boardTask() }],
  ['idle', {}],
] as const)("a tab's icon is %s with %j", ([icon, fields]) => {
  expect(tabIconOf(boardRow('a', fields))).toBe(icon);
});

test('through any changes every row is drawn once, a held one stays in its group, and no two that stay change places', () => {
  const looks = [{ need: 'request' }, { working: true }, { unread: true }, {}];
  const id = fc.constantFrom(...'abcdef');
  const step = fc.record({
    rows: fc.uniqueArray(fc.tuple(id, fc.nat(3)), { selector: ([name]) => name }),
    held: fc.array(id, { maxLength: 2 }),
  });
  fc.assert(
    fc.property(fc.array(step, { minLength: 2 }), (steps) => {
      let before = placeRows(null, [], new Set());
      for (const { rows: given, held } of steps) {
        const rows = given.map(([name, look]) => boardRow(name, looks[look]));
        const after = placeRows(before, rows, new Set(held));
        const drawn = Object.values(after).flat();
        expect(new Set(drawn.map((row) => row.id)).size).toBe(drawn.length);
        expect(drawn).toEqual(expect.arrayContaining(rows));
        for (const group of Object.keys(after)) {
          const [was, is] = [before[group], after[group]].map((list) => list.map((row) => row.id));
          expect(is.filter((name) => was.includes(name))).toEqual(was.filter((name) => is.includes(name)));
          expect(is).toEqual(expect.arrayContaining(was.filter((name) => held.includes(name))));
          for (const row of after[group])
            if (!held.includes(row.id)) expect([groupOf(row), rows.includes(row)]).toEqual([group, true]);
        }
        before = after;
      }
    }),
    { seed: 18 },
  );
});

const status = fc.nat(11).map((n) => ['failed', 'interrupted'][n] ?? 'completed');
const family = fc
  .array(fc.record({ source: fc.nat(), after: fc.nat(), statuses: fc.array(status, { maxLength: 25, size: 'max' }) }), {
    minLength: 1,
    maxLength: 12,
  })
  .map((plans) => {
    const lanes: Lane[] = [];
    for (const [at, { source, after, statuses }] of plans.entries()) {
      const left = lanes[source % (at + 1)];
      const from = left ? { id: left.id, after: after % (left.turns.length + 1) } : null;
      const turns = statuses.map((each, index) => ({ id: `${at}.${index}`, status: each }));
      lanes.push({ id: String(at), title: '', state: null, from, depth: 0, turns });
    }
    return lanes;
  });

test('in any family each turn is drawn once and in order, each fork leaves its turn, and no line crosses another lane', () => {
  fc.assert(
    fc.property(family, (lanes) => {
      const tracks = layOutGraph(lanes, new Set());
      expect(tracks.map(({ lane }) => lane.id).sort()).toEqual(lanes.map(({ id }) => id).sort());
      for (const [row, track] of tracks.entries()) {
        const { lane, marks, start } = track;
        expect(track.row).toBe(row);
        expect(marks.flatMap(({ index, count }) => lane.turns.slice(index, index + count))).toEqual(lane.turns);
        expect(marks.map(({ column }) => column)).toEqual(marks.map((_, at) => start.column + at + 1));
        for (const { index, count } of marks.filter((mark) => mark.count > 1)) {
          expect(lane.turns.slice(index, index + count).filter((turn) => turn.status !== 'completed')).toEqual([]);
          expect([index > 0, index + count < lane.turns.length]).toEqual([true, true]);
        }
        if (!lane.from) continue;
        const source = tracks[start.row];
        const left = source.marks.find(({ column }) => column === start.column);
        expect([source.lane.id, start.row < row, track.level]).toEqual([lane.from.id, true, source.level + 1]);
        expect(left ? [left.index + 1, left.count] : [0, 1]).toEqual([lane.from.after, 1]);
        for (const passed of tracks.slice(start.row + 1, row))
          expect(passed.start.column).toBeGreaterThanOrEqual(start.column);
      }
    }),
    { seed: 18, numRuns: 200 },
  );
});

test('a long straight run folds into one mark, until it is opened', () => {
  const turns = Array.from({ length: 1000 }, (_, at) => ({ id: String(at), status: 'completed' }));
  const lane = { id: 'a', title: '', state: null, from: null, depth: 0, turns };
  const [{ marks }] = layOutGraph([lane], new Set());
  expect(marks.map(({ count }) => count)).toEqual([1, 998, 1]);
  expect(layOutGraph([lane], new Set([foldKey(lane, marks[1])]))[0].marks).toHaveLength(1000);
});
