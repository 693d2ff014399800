import { afterEach, describe, expect, test, vi } from 'vitest';
import { circleIn, type Entry, newEntry } from '../../src/model/backlog/entry';
import { newRepeat, nextRun } from '../../src/model/backlog/schedule';
import { nextSteps } from '../../src/model/backlog/steps';
import { asListItem, readTaskList } from '../../src/model/backlog/taskList';
import { momentWords, readWhen, repeatWords } from '../../src/model/backlog/when';
import { checkTerms } from '../../src/threads/backlog/terms';

const NOW = Date.parse('2027-01-04T12:00Z');
const [HOUR, DAY] = [3_600_000, 86_400_000];
const STARTED = { stage: { type: 'started' } } as const;
const entry = (id: string, terms: Partial<Entry> = {}) => newEntry(id, { cwd: '/shop', text: id, images: [] }, terms);
const trouble = (keepsSlot = false) => ({ type: 'trouble', reason: 'Check failed', keepsSlot });

/** Each step in a word or two. A task is its progress, or all that is seen of it. */
function stepsOf(entries: Entry[], tasks = {}, facts = {}) {
  const seen = Object.entries(tasks).map(([id, each]) => {
    const given = typeof each === 'string' ? { progress: { type: each } } : 'type' in each ? { progress: each } : each;
    return [id, { files: 'tree', standsOn: [], ...given }];
  });
  const steps = nextSteps(entries, {
    now: NOW,
    slots: 2,
    othersWorking: 0,
    limitUntil: null,
    tasks: new Map(seen),
    ...facts,
  });
  return Object.fromEntries([...steps].map(([id, step]) => [id, step.type === 'wait' ? `for ${step.for}` : step.type]));
}

describe('the next step', () => {
  test('the free slots go in order to the tasks that wait for nothing else', () => {
    const entries = [
      entry('a', { at: NOW + 1 }),
      entry('b', { after: ['c'] }),
      entry('c'),
      entry('d', { isPaused: true }),
      entry('e'),
      entry('f'),
    ];
    expect(stepsOf(entries)).toEqual({
      a: 'for time',
      b: 'for tasks',
      c: 'start',
      d: 'for resume',
      e: 'start',
      f: 'for slot',
    });
    expect(stepsOf(entries, {}, { othersWorking: 1 })).toMatchObject({ c: 'start', e: 'for slot' });
    expect(stepsOf(entries, {}, { limitUntil: NOW + 1 })).toMatchObject({ c: 'for reset', e: 'for reset' });
  });

  test.for([
    ['working', 'for slot', 'for tasks'],
    ['unchecked', 'for slot', 'for tasks'],
    ['asking', 'start', 'for tasks'],
    [{ type: 'landing', isHeldUp: false }, 'start', 'for tasks'],
    [{ type: 'landing', isHeldUp: true }, 'start', 'start'],
    ['green', 'start', 'start'],
    ['empty', 'start', 'start'],
    ['landed', 'start', 'start'],
    [trouble(), 'start', 'for user'],
    [trouble(true), 'for slot', 'for user'],
    ['removed', 'start', 'for user'],
  ])(
    'beside a task that is %j, the next in line has "%s", and one that comes after it "%s"',
    ([progress, next, after]) => {
      const steps = (terms) => stepsOf([entry('a', STARTED), entry('b', terms)], { a: progress }, { slots: 1 }).b;
      expect([steps({}), steps({ after: ['a'] })]).toEqual([next, after]);
    },
  );

  test('a task whose forerunner was cancelled waits for the user', () => {
    expect(stepsOf([entry('b', { after: ['a'] })])).toEqual({ b: 'for user' });
  });

  test('a green task lands only if that was chosen, is not paused or held, and stands on no other', () => {
    const step = (terms, seen = {}) =>
      stepsOf([entry('a', { ...STARTED, landWhenGreen: true, ...terms })], {
        a: { progress: { type: 'green' }, ...seen },
        below: 'green',
      }).a;
    expect([step({}), step({ held: { files: 'older' } }), step({ landWhenGreen: false })]).toEqual([
      'land',
      'land',
      'finish',
    ]);
    expect([
      step({ isPaused: true }),
      step({ held: { files: 'tree' } }),
      step({}, { standsOn: [{ id: 'below', files: 'tree' }] }),
    ]).toEqual([undefined, undefined, undefined]);
  });

  test('a task at rest follows the one below once that has finished other work, or has landed', () => {
    const step = (own, below, files) =>
      stepsOf([], { a: { progress: { type: own }, standsOn: [{ id: 'below', files }] }, below }).a;
    expect([step('green', 'green', 'older'), step('green', 'landed', 'tree')]).toEqual(['follow', 'follow']);
    expect([
      step('green', 'green', 'tree'),
      step('working', 'green', 'older'),
      step('green', trouble(), 'older'),
    ]).toEqual([undefined, undefined, undefined]);
  });

  test('a circle is found, and tasks that share a forerunner are none', () => {
    const after = (id: string, ...ids: string[]) => entry(id, { after: ids });
    expect(circleIn([after('a', 'b', 'c'), after('b', 'd'), after('c', 'd'), after('d')])).toBeNull();
    expect(circleIn([after('a', 'b'), after('b', 'c'), after('c', 'b')]).map(({ id }) => id)).toEqual(['b', 'c']);
  });
});

describe('a schedule', () => {
  const hourly = (since: number) => entry('s', { repeat: newRepeat('0 * * * *', 'UTC', since) });
  const run = (id: string) => entry(id, { ...STARTED, runOf: 's' });

  test('makes no run while its last is under way, or while three wait for the user', () => {
    const due = hourly(NOW - DAY);
    expect(stepsOf([due]).s).toBe('run');
    expect(stepsOf([entry('1', { runOf: 's' }), due]).s).toBe('for lastRun');
    for (const progress of ['working', 'asking'])
      expect(stepsOf([run('1'), due], { 1: progress }).s).toBe('for lastRun');
    const ready = { 1: 'green', 2: trouble(), 3: 'green' };
    expect(stepsOf([run('1'), run('2'), due], ready).s).toBe('run');
    expect(stepsOf([run('1'), run('2'), run('3'), due], ready).s).toBe('for review');
  });

  test('repeats no run when the clock goes back, and counts afresh when it was wrong by days', () => {
    expect([stepsOf([hourly(NOW + 3 * HOUR)]).s, stepsOf([hourly(NOW + 300 * DAY)]).s]).toEqual([
      'for time',
      'recount',
    ]);
  });

  /** As the keeper makes them: each run moves the schedule on to the moment just after it. */
  function runsOf(cron: string, from: string, count: number) {
    let since = Date.parse(from);
    return Array.from({ length: count }, () => {
      since = nextRun({ cron, zone: 'America/New_York', since }) + 1500;
      return new Date(since).toISOString().slice(5, 16);
    });
  }

  test('runs once on the days when daylight saving skips or repeats its time', () => {
    expect(runsOf('30 2 * * *', '2027-03-13T00:00Z', 3)).toEqual(['03-13T07:30', '03-14T07:00', '03-15T06:30']);
    expect(runsOf('30 1 * * *', '2027-11-06T00:00Z', 3)).toEqual(['11-06T05:30', '11-07T05:30', '11-08T06:30']);
    // A run that was missed is made in the repeated hour, before the clock shows its time again.
    expect(runsOf('30 1 * * *', '2027-11-07T06:10Z', 1)).toEqual(['11-08T06:30']);
  });

  test.for(['every day', '0 2 * *', '61 * * * *', '0 0 30 2 *', '2027-02-01T10:00:00'])(
    '"%s" is refused as cron',
    (cron) => {
      expect(() => newRepeat(cron, 'UTC', NOW)).toThrow('is not cron that can run');
    },
  );

  test.for(['tomorrow', '5', '2099-02-30T10:00', '2099-01-01T25:00'])('"%s" is refused as an ISO time', (at) => {
    expect(() => checkTerms({}, '', { at })).toThrow('is not a time');
  });
});

describe('a time in words', () => {
  afterEach(() => void vi.unstubAllEnvs());

  test.for([
    ['in 90 minutes', '2027-03-13 at 16:30'],
    ['In an hour ', '2027-03-13 at 16:00'],
    ['at 9', '2027-03-14 at 09:00'],
    ['5:30 PM', '2027-03-13 at 17:30'],
    ['tonight at 11', '2027-03-13 at 23:00'],
    ['midnight', '2027-03-14 at 00:00'],
    ['tomorrow at 12am', '2027-03-14 at 00:00'],
    ['on Thursday', '2027-03-18 at 09:00'],
    ['2027-04-01 at 07:05', '2027-04-01 at 07:05'],
  ])('"%s", on the afternoon before daylight saving begins, is %s', ([words, expected]) => {
    vi.stubEnv('TZ', 'America/New_York');
    expect(momentWords(readWhen(words, Date.parse('2027-03-13T20:00Z')).at)).toBe(expected);
  });

  test.for([
    ['hourly', '0 * * * *'],
    ['every 15 min', '*/15 * * * *'],
    ['every 6 hours', '0 */6 * * *'],
    ['nightly', '0 2 * * *'],
    ['Every weekday at 7.30', '30 7 * * 1-5'],
    ['every Tues and Saturday at 6pm', '0 18 * * 2,6'],
  ])('"%s" is the cron %s, whose words read the same', ([words, cron]) => {
    expect([readWhen(words, NOW), readWhen(repeatWords(cron), NOW)]).toEqual([{ cron }, { cron }]);
  });

  test.for(['soon', 'at 25:00', 'every 7 hours', 'every 0 minutes', 'every month', '2020-01-01', '2027-02-30'])(
    '"%s" is no time',
    (words) => {
      expect(readWhen(words, NOW)).toBeNull();
    },
  );
});

describe('a pasted list', () => {
  const textsOf = (list: string) => readTaskList(list).tasks.map(({ text }) => text);

  test.for([
    'Add tax\nFix 3 bugs',
    '\n\n  Add tax  \r\n\r\n  Fix 3 bugs\r\n',
    '- Add tax\n * Fix 3 bugs\n-',
    '•\tAdd tax\n•Fix 3 bugs',
    '1. Add tax\n\n2) Fix 3 bugs',
    '**Prices**\n1.Add tax\n\n**Bugs:**\n2.Fix 3 bugs',
    '- [x] Prices\n  - [x] Round them\n  - [ ] Add tax\n- [ ] Fix 3 bugs',
    '## Today\n- [ ] Add tax\n- [x] Ship it\n  on Monday\n---\nBugs:\n[] Fix 3 bugs',
  ])('%j gives the same two tasks', (list) => {
    expect(textsOf(list)).toEqual(['Add tax', 'Fix 3 bugs']);
  });

  test('what is indented or fenced stays with its task, and what makes no task is named', () => {
    const list = '# Plan\n- Add tax\n  - at 20%\n\n```\n# rate\n- 20\n```\n- [X] Done\n- -1 is no price';
    expect(textsOf(list)).toEqual(['Add tax\n  - at 20%\n\n```\n# rate\n- 20\n```', '-1 is no price']);
    expect(readTaskList(list).leftOut).toEqual(['# Plan', 'Done']);
  });

  test('a prompt with lists and fences of its own stays one task', () => {
    const issue = 'Add tax\n\n````\n```js\n- [x] rate\n````';
    expect(textsOf([issue, 'Fix 3 bugs'].map(asListItem).join('\n\n'))).toEqual([
      asListItem(issue).slice(2),
      'Fix 3 bugs',
    ]);
  });

  test("a task names those that it comes after by the list's own numbers, or else by their places", () => {
    expect(readTaskList('7. a\n8. [x] b\n9. c\n10. d (after 7, 8 and #9)').tasks.at(-1)).toEqual({
      text: 'd',
      after: [0, 1],
    });
    expect(readTaskList('a (After 2)\nb (after lunch)').tasks).toEqual([
      { text: 'a', after: [1] },
      { text: 'b (after lunch)', after: [] },
    ]);
    expect(readTaskList('a (after 3)').problem).toContain('has none with that number');
  });
});
