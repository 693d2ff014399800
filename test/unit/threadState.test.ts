import { expect, test } from 'vitest';
import { Signal } from '../../src/base/signal';
import { comparable, siblingPlace } from '../../src/model/forks/forkPlace';
import { guessedThread, type OnScreen, threadInView } from '../../src/model/thread/commandTarget';
import { type ThreadFacts, threadState } from '../../src/model/thread/threadState';
import { Attention } from '../../src/threads/status/attention';

const QUEUE = { messages: [], paused: false, resumesAtReset: false, resumeAt: null, failing: null, lifting: false };
const NOTHING = { recorded: null, live: null, server: null, writer: null, requests: 0, archived: false, queue: QUEUE };
const stateOf = (facts: object) => threadState({ ...NOTHING, ...facts } as ThreadFacts, 0);

const ours = { holder: 'thisWindow', active: true };
const running = { status: 'running', items: [] };
const refused = { queue: { ...QUEUE, messages: [{ stage: { state: 'notSent', reason: 'no' } }] } };
const unseen = (what: object) => ({ unseen: { question: false, end: false, ...what } });

// biome-ignore format: one row for each case
test.for([
  ['has ended', { recorded: 'completed' }, ['idle', false, 'completed', 'nobody', null]],
  ['has no end and no writer', { recorded: 'running' }, ['idle', false, 'unfinished', 'nobody', null]],
  ['has no end, under codex exec', { recorded: 'running', writer: 'exec' }, ['running', true, 'running', 'exec', null]],
  ['runs in the daemon', { recorded: 'running', server: { holder: 'daemon', active: true } }, ['running', true, 'running', 'daemon', null]],
  ['has no end, but our server is idle', { recorded: 'running', server: { ...ours, active: false } }, ['idle', false, 'unfinished', 'thisWindow', null]],
  ['runs here ahead of its file', { recorded: 'failed', live: running, server: ours }, ['running', true, 'running', 'thisWindow', null]],
  ['waits for an approval', { live: running, server: ours, requests: 1, ...refused }, ['needsYou', true, 'running', 'thisWindow', 'request']],
  ['failed in view', { recorded: 'failed' }, ['failed', false, 'failed', 'nobody', null]],
  ['failed out of sight', { recorded: 'failed', ...unseen({ end: true }) }, ['failed', false, 'failed', 'nobody', 'failure']],
  ['ended well out of sight', { recorded: 'completed', ...unseen({ end: true }) }, ['idle', false, 'completed', 'nobody', null]],
  ['asked a question out of sight', unseen({ question: true }), ['idle', false, null, 'nobody', 'question']],
  ['asked one and was archived', { archived: true, ...unseen({ question: true }) }, ['idle', false, null, 'nobody', null]],
  ['runs in the server of another workspace', { recorded: 'running', server: { holder: 'otherWindow', active: true } }, ['running', true, 'running', 'otherWindow', null]],
  ['was stopped', { recorded: 'interrupted' }, ['idle', false, 'interrupted', 'nobody', null]],
  ['was cut off as its window closed', { recorded: 'interrupted', cut: 'open' }, ['idle', false, 'interrupted', 'nobody', 'cutOff']],
  ['was cut off by a crash', { recorded: 'running', cut: 'open' }, ['idle', false, 'unfinished', 'nobody', 'cutOff']],
  ['was cut off, which the user dismissed', { recorded: 'running', cut: 'dismissed' }, ['idle', false, 'unfinished', 'nobody', null]],
  ['was cut off, and has a later one', { recorded: 'completed', cut: 'open' }, ['idle', false, 'completed', 'nobody', null]],
  ['has a message that was refused', refused, ['idle', false, null, 'nobody', 'message']],
] as const)('the state of a thread whose turn %s', ([, facts, expected]) => {
  const { status, working, lastTurn, holder, need } = stateOf(facts);
  expect([status, working, lastTurn, holder, need]).toEqual(expected);
});

// biome-ignore format: one row for each case
test.for([
  ['a sub-agent works', { recorded: 'completed', childWorks: true }, ['subagent', null]],
  ['its goal is between turns', { recorded: 'completed', hasGoal: true }, ['goal', null]],
  ['its goal has met a failure', { recorded: 'failed', hasGoal: true, ...unseen({ end: true }) }, [null, 'failure']],
  ['it resumes at a reset', { recorded: 'failed', queue: { ...QUEUE, resumeAt: 1 }, ...unseen({ end: true }) }, ['reset', null]],
  ['its plan waits', { recorded: 'completed', planWaits: true }, [null, 'plan']],
  ['its plan is being answered', { recorded: 'completed', planWaits: true, queue: { ...QUEUE, messages: [{ stage: { state: 'sending' } }] } }, ['message', null]],
] as const)('between turns, when %s', ([, facts, expected]) => {
  const { goesOn, need } = stateOf(facts);
  expect([goesOn, need]).toEqual(expected);
});

test("a codex exec run is told apart from other turns, and this window's own from a script's", () => {
  const underExec = { recorded: 'running', writer: 'exec' };
  const all = [
    underExec,
    { ...underExec, headless: true },
    { live: running, headless: true },
    { live: running, server: ours },
  ];
  expect(all.map((facts) => stateOf(facts).execRun)).toEqual(['foreign', 'own', 'own', null]);
});

// biome-ignore format: one row for each case
test.for([
  ['the focused tab', { focused: 'a', visible: ['b'], selected: 'c' }, 'a'],
  ["a diff's thread, whatever else is shown or selected", { owners: ['a'], visible: ['b'], selected: 'b' }, 'a'],
  ['the one in view, of the threads that share a worktree', { owners: ['a', 'b'], visible: ['c', 'b'] }, 'b'],
  ['the panel in view', { visible: ['b'], selected: 'c' }, 'b'],
  ['the panel used last, and never a hidden selection', { visible: ['a', 'b'], selected: 'c' }, 'a'],
  ['the panel in view that the file was opened from', { opener: 'b', visible: ['a', 'b'] }, 'b'],
  ['the panel in view, though the file was opened from another', { opener: 'a', visible: ['b'] }, 'b'],
  ['the thread that the file was opened from', { opener: 'a', visible: [], selected: 'b' }, 'a'],
  ['the selected row', { visible: [], selected: 'c' }, 'c'],
  ['no thread when none is shown', { visible: [] }, undefined],
] as [string, OnScreen, string | undefined][])('a command means %s', ([, screen, meant]) => {
  expect(threadInView(screen)).toBe(meant);
});

test('Stop takes the one panel in view, but does not choose between several', () => {
  expect([['a'], ['a', 'b']].map((visible) => threadInView({ visible }, true))).toEqual(['a', undefined]);
});

test('the newest thread is no guess for Stop while another is at work', () => {
  const [a, b] = [{ id: 'a' }, { id: 'b' }];
  expect([[], [a], [b], [a, b]].map((rivals) => guessedThread(a, rivals))).toEqual(['a', 'a', undefined, undefined]);
  expect(guessedThread(null, [])).toBeUndefined();
});

test("another try at a fork's first prompt starts from its source, and any other from the fork", async () => {
  const turn = (id: string, inherited = false) => ({ id, inherited });
  const source = (inheritedTurns: number) => async () => ({
    id: 'source',
    point: { inheritedTurns, lastInheritedTurnId: null },
    turns: [turn('one'), turn('two')],
  });
  const unread = () => Promise.reject(new Error('The source was read.'));
  const turns = [turn('one', true), turn('first'), turn('second')];
  expect(await siblingPlace(turns, 'first', source(1))).toEqual({ threadId: 'source', afterTurnId: 'one' });
  expect(await siblingPlace([turn('first')], 'first', source(0))).toEqual({ threadId: 'source', beforeTurnId: 'one' });
  expect(await siblingPlace(turns, 'second', unread)).toBeNull();
  expect(await siblingPlace([turn('reverted', true), turn('first')], 'first', source(1))).toBeNull();
  expect(await siblingPlace(turns, 'first', async () => null)).toBeNull();
});

test('Compare takes siblings before forks, and asks when they left at different turns or are too many', () => {
  const marks = (...turns: number[]) => turns.map((inheritedTurns, id) => ({ id, point: { inheritedTurns } }));
  const [siblings, forks] = [marks(1, 1), marks(1, 2)];
  expect(comparable(siblings, forks)).toEqual({ marks: siblings, obvious: true });
  expect(comparable(marks(1), forks)).toEqual({ marks: forks, obvious: false });
  expect(comparable([], marks(...Array(9).fill(1))).obvious).toBe(false);
});

test('a turn that ends out of sight is unread until it is shown, and a failure comes first', async () => {
  const facts = new Map<string, object>();
  const threads = new Map(
    ['done', 'failed', 'stopped', 'seen', 'script', 'asks'].map((id) => [
      id,
      { kind: id === 'script' ? 'exec' : 'interactive' },
    ]),
  );
  const catalog = {
    lineage: (id: string) => [id],
    threads,
    onDidChange: new Signal<string[]>(),
    state: (id, known) => stateOf({ ...facts.get(id), ...known }),
  };
  const onEvent = new Signal<object>();
  const shown = new Set(['seen']);
  const viewer = {
    inPanel: (id) => shown.has(id),
    inComparison: () => false,
    inWorkspace: () => true,
    unread: [],
    saveUnread() {},
  };
  const live = { sessions: { onEvent }, sightings: { asking: () => [], onQuestion: new Signal() } };
  const attention = new Attention(catalog, live, { threadIds: () => [], onDidChange: new Signal() }, viewer);
  const alerts: string[] = [];
  attention.onAlert.on(({ threadId, about }) => alerts.push(`${threadId}: ${about}`));
  const change = (id: string, now: object) => facts.set(id, now) && catalog.onDidChange.fire([id]);

  for (const id of threads.keys()) change(id, { live: running, server: ours });
  expect(attention.running).toHaveLength(6);
  const ends = { done: 'completed', failed: 'failed', stopped: 'interrupted', seen: 'failed', script: 'completed' };
  for (const [id, recorded] of Object.entries(ends)) change(id, { recorded });
  change('asks', { live: running, server: ours, requests: 1 });
  expect([attention.running, attention.waiting, [...attention.unread]]).toEqual([
    [],
    ['asks', 'failed'],
    ['done', 'failed'],
  ]);
  await expect.poll(() => alerts).toEqual(['failed: failure']);

  shown.add('failed');
  attention.noticeScreen();
  expect([attention.waiting, [...attention.unread]]).toEqual([['asks'], ['done']]);

  // A turn that begins and ends before the catalog has fired is noticed too.
  for (const [type, status] of [
    ['turnStarted', 'running'],
    ['turnEnded', 'failed'],
  ]) {
    facts.set('stopped', { live: { status, items: [] }, server: ours });
    onEvent.fire({ session: { threadId: 'stopped' }, event: { type } });
  }
  expect(attention.waiting).toEqual(['asks', 'stopped']);
});
