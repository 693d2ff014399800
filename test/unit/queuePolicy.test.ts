import { expect, test } from 'vitest';
import type { Hold, OutboxMessage, Stage } from '../../src/model/messages/outboxMessage';
import { holdReason, judgeQueue, type QueueFacts } from '../../src/model/messages/queuePolicy';

const NOW = 1_000_000;
const failure = { cause: 'usageLimit', message: 'Limit reached', resetsAt: null } as const;
const FAILED: Hold = { type: 'failed', failure };
const by = (cause) => ({ type: 'paused', by: cause }) as const;
const SETUP: Hold = { type: 'setup', workspace: 'w' };
const FLOWING = { type: 'flowing' };

const having = (...stages: Stage[]) => ({ messages: stages.map((stage, rank) => ({ stage, rank }) as OutboxMessage) });
const held = (hold: Hold) => having({ state: 'held', hold });
const queued = having({ state: 'queued', entryId: 'e' });
const PARKED = { state: 'queued', entryId: null } as const;
const parked = having(PARKED);
const despite = (lastTurnId: string) => ({ ...having({ ...PARKED, despite: 't1' }), lastTurnId });

const judge = (facts: Partial<QueueFacts>) =>
  judgeQueue(
    {
      ...{ messages: [], paused: false, resumesAtReset: false, resumeAt: null, failing: null, lifting: false },
      ...{ lastTurn: 'completed', answered: false, holder: 'thisWindow', archived: false },
      ...facts,
    } as QueueFacts,
    NOW,
  );

// biome-ignore format: one row for each case
test.for([
  // The situation, its facts, what holds a new message, what the user is told, and whether the user is needed.
  ['nothing waits', {}, null, FLOWING, false],
  ['messages wait behind a turn', { ...queued, lastTurn: 'running' }, null, FLOWING, false],
  ['messages wait on a thread that nobody holds', { ...queued, holder: 'nobody' }, null, { type: 'unattended' }, true],
  ['the turn was stopped', { ...queued, lastTurn: 'interrupted' }, null, by('stop'), true],
  ['a turn was stopped with nothing waiting', { lastTurn: 'interrupted' }, null, FLOWING, false],
  ['a turn was cut off', { ...parked, lastTurn: 'interrupted', cutOff: true }, null, by('cutOff'), true],
  ['a crash cut a turn off', { ...parked, lastTurn: 'unfinished', cutOff: true, holder: 'nobody' }, null, by('cutOff'), true],
  ['the user has resumed after a Stop', { ...despite('t1'), lastTurn: 'interrupted' }, null, FLOWING, false],
  ['the user has stopped another turn since', { ...despite('t2'), lastTurn: 'interrupted' }, null, by('stop'), true],
  ['a Send went ahead after Stop', held(by('earlierStop')), by('earlierStop'), by('earlierStop'), true],
  ['the user paused an empty queue', { paused: true }, by('user'), by('user'), false],
  ['the user paused held messages', { ...held(FAILED), paused: true }, by('user'), by('user'), true],
  ['the Pause is off but its messages are still held', held(by('user')), by('nothing'), by('nothing'), true],
  ['the thread is archived', { ...held(by('compact')), archived: true }, by('archive'), by('archive'), true],
  ['a set-up is running', { ...held(SETUP), setup: { workspace: 'w', stuck: false } }, SETUP, SETUP, false],
  ['a set-up has failed', { ...held(SETUP), setup: { workspace: 'w', stuck: true } }, SETUP, SETUP, true],
  ['a set-up runs with nothing waiting', { setup: { workspace: 'w', stuck: false } }, SETUP, FLOWING, false],
  ['the thread was unarchived', held(by('archive')), by('nothing'), by('nothing'), true],
  ['Compact held them', held(by('compact')), by('compact'), by('compact'), true],
  ['a change of settings held them', held(by('settings')), by('settings'), by('settings'), true],
  ['a turn is failing', { ...queued, failing: failure, lastTurn: 'running' }, FAILED, FAILED, true],
  ['a turn is failing with nothing behind it', { failing: failure }, FAILED, FLOWING, false],
  ['the last turn failed', { ...held(FAILED), lastTurn: 'failed' }, FAILED, FAILED, true],
  ['a retry has no answer yet', { ...held(FAILED), lastTurn: 'running' }, FAILED, FAILED, true],
  ['a retry is being answered', { ...held(FAILED), lastTurn: 'running', answered: true }, by('nothing'), by('nothing'), true],
  ['a retry was stopped before any answer', { ...held(FAILED), lastTurn: 'interrupted' }, FAILED, FAILED, true],
  ['a retry worked', held(FAILED), by('nothing'), by('nothing'), true],
  ['the last turn is not known yet', { ...held(FAILED), lastTurn: null }, FAILED, FAILED, true],
  ['Resume is under way', { ...held(FAILED), lastTurn: 'failed', lifting: true }, FAILED, FLOWING, false],
  ['Resume at Reset is on', { ...held(FAILED), lastTurn: 'failed', resumeAt: NOW + 1 }, FAILED, FAILED, false],
  ['codex exec holds the thread', held({ type: 'exec' }), { type: 'exec' }, { type: 'waitingForExec' }, false],
  ['codex exec was interrupted', { ...held({ type: 'exec' }), holder: 'nobody', lastTurn: 'interrupted' }, by('execEnded'), by('execEnded'), true],
  ['codex exec was killed', { ...held({ type: 'exec' }), holder: 'nobody', lastTurn: 'unfinished' }, by('execEnded'), by('execEnded'), true],
  ['codex exec failed', { ...held({ type: 'exec' }), holder: 'nobody', lastTurn: 'failed' }, by('execEnded'), by('execEnded'), true],
  ['codex exec has only just resumed a stopped thread', { ...held({ type: 'exec' }), holder: 'exec', lastTurn: 'interrupted' }, { type: 'exec' }, { type: 'waitingForExec' }, false],
  ['a message was refused', having({ state: 'notSent', reason: 'no' }), null, FLOWING, true],
  ['a message was cancelled', { ...having({ state: 'notSent', reason: 'cancelled' }), paused: true }, by('user'), by('user'), false],
  ['a message is unconfirmed', having({ state: 'unconfirmed', reason: '', channel: 'unseen' }), null, FLOWING, true],
] as const)('the queue when %s', ([, facts, hold, state, stuck]) => {
  const verdict = judge(facts);
  expect([verdict.hold, verdict.state, verdict.stuck]).toEqual([hold, state, stuck]);
});

// biome-ignore format: one row for each case
test.for([
  ['nothing is set', { ...held(FAILED), lastTurn: 'failed' }, null],
  ['the failure is over', held(FAILED), 'relabel'],
  ['that is on record', held(by('nothing')), null],
  ['the reset is still to come', { ...held(FAILED), lastTurn: 'failed', resumesAtReset: true, resumeAt: NOW + 1 }, null],
  ['the reset has come', { ...held(FAILED), resumesAtReset: true, resumeAt: NOW }, 'resume'],
  ['the thread has been archived', { ...held(FAILED), resumesAtReset: true, resumeAt: NOW, archived: true }, 'disarm'],
  ['it has resumed, and messages still wait', { ...queued, resumesAtReset: true }, null],
  ['it has resumed, and the last turn runs', { resumesAtReset: true, lastTurn: 'running' }, null],
  ['it has resumed, and all is done', { resumesAtReset: true }, 'disarm'],
  ['a message is parked behind a turn', { ...parked, lastTurn: 'running' }, null],
  ['that turn has completed', parked, 'feed'],
  ['that turn has failed', { ...parked, lastTurn: 'failed' }, 'holdFailed'],
  ['that turn was stopped', { ...parked, lastTurn: 'interrupted' }, null],
  ['that turn was cut off', { ...parked, lastTurn: 'unfinished' }, null],
  ['the user wants it run despite the failure', { ...despite('t1'), lastTurn: 'failed' }, 'feed'],
  ['another turn has failed since', { ...despite('t2'), lastTurn: 'failed' }, 'holdFailed'],
  ['the queue is paused', { ...parked, paused: true }, null],
  ['a message before it is being sent', having({ state: 'sending', window: 1, at: 0 }, PARKED), null],
  ['a message after it is being sent', having(PARKED, { state: 'sending', window: 1, at: 0 }), 'feed'],
  ['Codex has taken a message and not begun it', having(PARKED, { state: 'accepted', turnId: null }), null],
  ['Codex has an entry of its own', having(PARKED, { state: 'queued', entryId: 'e' }), null],
  ['codex exec held the thread', held({ type: 'exec' }), 'awaitExec'],
  ['codex exec was interrupted', { ...held({ type: 'exec' }), lastTurn: 'interrupted' }, 'relabel'],
  ['that is on record', { ...held(by('execEnded')), lastTurn: 'interrupted' }, null],
  ['codex exec held a thread that is now archived', { ...held({ type: 'exec' }), archived: true }, null],
] as const)('what is due when %s', ([, facts, due]) => {
  expect(judge(facts).due).toBe(due);
});

test('a queue is moving only while Codex would start its next message', () => {
  const still = [{}, held(FAILED), { ...queued, lastTurn: 'interrupted' }, { ...queued, holder: 'nobody' }] as const;
  expect([queued, ...still].map((facts) => judge(facts).moving)).toEqual([true, false, false, false, false]);
});

test("only the user's own Pause reads as paused", () => {
  const reasons = ['user', 'earlierStop', 'archive', 'compact', 'settings', 'nothing'].map((cause) =>
    holdReason(by(cause), NOW),
  );
  expect(reasons.filter((reason) => /paused/.test(reason))).toEqual(['the queue is paused']);
  expect(new Set(reasons).size).toBe(reasons.length);
});

test('messages go on by themselves once their set-up is over, unless the user has paused them', () => {
  const due = (facts) => judge({ ...held(SETUP), ...facts }).due;
  expect([due({}), due({ setup: { workspace: 'w', stuck: true } }), due({ paused: true })]).toEqual([
    'afterSetup',
    null,
    null,
  ]);
});
