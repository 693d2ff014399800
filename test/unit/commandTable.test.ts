import { expect, test } from 'vitest';
import { fieldsOf, parseArgument, refuseMisspeltThread } from '../../src/commands/argument';
import { isAsked, obtainConsent } from '../../src/commands/consent';
import { coded } from '../../src/commands/errors';
import { COMMAND_NAMES, GROUPS, rowOf } from '../../src/commands/table';
import { ExecError, NoThreadError } from '../../src/threads/threads';

const THREAD = '019f0000-0000-7000-8000-000000000001';

test.for([
  ['user', [false, true, true]],
  ['program', [false, false, true]],
  ['shell', [true, true, true]],
  ['agent', [true, true, true]],
] as const)('one rule says whether the call of a %s is consent enough', ([kind, expected]) => {
  expect([undefined, 'user', 'anyone'].map((asks) => isAsked(kind, asks))).toEqual(expected);
});

test('an agent cannot agree, even if it says yes', async () => {
  const asking = obtainConsent({ kind: 'agent', confirm: async () => true }, { question: 'Sure?' });
  await expect(asking).rejects.toMatchObject({ code: 'needsConsent' });
});

test.for([
  'threadID',
  'thread_id',
  'ThreadId',
  'thread',
  'threadIds',
  'treadId',
  'theadId',
  'thraedId',
  'id',
  'sessionId',
])('a thread that is given as %s is not taken for none', (key) => {
  expect(() => refuseMisspeltThread('stop', rowOf('stop').input, { [key]: 'Checkout' })).toThrow(`no field "${key}"`);
});

test("a thread's id under any unknown name is refused, and other unknown fields are let through", () => {
  const check = (name, fields) => () => refuseMisspeltThread(name, rowOf(name).input, fields);
  expect(check('stop', { target: THREAD })).toThrow('A thread is named by "threadId"');
  expect(check('stop', { source: 'my task', trace: crypto.randomUUID() })).not.toThrow();
  expect(check('stop', { threadId: THREAD, sourceThreadId: THREAD })).not.toThrow();
  expect(check('open', { turnId: THREAD })).not.toThrow();
  expect(check('sendAsData', { id: 'report' })).not.toThrow();
});

test('a null counts as left out, and only a strict caller is refused an unknown field', () => {
  const fields = fieldsOf('read', { threadId: THREAD, lastTurns: null, extra: 1 });
  expect(parseArgument('read', rowOf('read').input, fields)).toEqual({ threadId: THREAD });
  expect(() => parseArgument('read', rowOf('read').input, fields, true)).toThrow('it has no field "extra"');
});

test('every error gets a code, and a headless fork keeps its own', () => {
  const errors = [new NoThreadError(), new ExecError('timeout', '', null, null), AbortSignal.abort().reason, 'text'];
  expect(errors.map((error) => coded(error).code)).toEqual(['noThread', 'timeout', 'failed', 'failed']);
});

test('no two commands share a name or a title', () => {
  expect(Object.values(GROUPS).flatMap(Object.keys)).toEqual(COMMAND_NAMES);
  const titles = COMMAND_NAMES.flatMap((name) => rowOf(name).title?.replace('…', '').toLowerCase() ?? []);
  expect(titles).toEqual([...new Set(titles)]);
});
