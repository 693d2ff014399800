import { expect, vi } from 'vitest';
import { Signal } from '../../src/base/signal';
import { Rpc } from '../../src/codex/appServer/rpc';
import { gate } from '../support/scriptedModel';
import { onOldest, type TestWindow, test, type World } from '../support/world';

/** A running turn with these messages queued behind it. */
async function behind(world: World, win: TestWindow, texts: string[]) {
  const finish = world.model.slow('slow');
  const threadId = await win.start('slow');
  const refs = [];
  for (const text of texts) refs.push({ threadId, messageId: (await win.queue(threadId, text)).id });
  return { threadId, refs, finish };
}

/** A turn that fails, with these messages behind it. Later requests fail too, until `mend`. */
async function failing(world: World, win: TestWindow, texts: string[], fail: (reply) => void) {
  const { open, opened } = gate();
  let broken = true;
  world.model.on(/(?:)/, (_request, reply) => opened.then(() => (broken ? fail(reply) : reply.say('Fine'))));
  const threadId = await win.start('first');
  for (const text of texts) await win.queue(threadId, text);
  open();
  await expect
    .poll(async () => [
      await win.statusOf(threadId),
      [...new Set((await win.messagesOf(threadId)).map(({ state }) => state))],
    ])
    .toEqual(['failed', ['held']]);
  return {
    threadId,
    mend() {
      broken = false;
    },
  };
}

const FIVE = ['a', 'b', 'c', 'd', 'e'];

test('queued messages can be edited, moved and cancelled, and the model gets the result', async ({
  world,
  model,
  win,
}) => {
  const { threadId, refs, finish } = await behind(world, win, ['a', 'b', 'c', 'd']);
  expect(await win.messages.edit(refs[0], 'a2')).toMatchObject({ text: 'a2', state: 'queued' });
  await win.messages.move(refs[2], 0);
  expect(await win.messages.cancel(refs[1])).toMatchObject({ state: 'notSent', reason: 'cancelled' });
  await win.messages.discard(refs[3]);
  expect(win.messages.shown(threadId).map(({ text, label }) => `${text} ${label}`)).toEqual([
    'c Queued · 1st',
    'a2 Queued · 2nd',
    'b Cancelled',
  ]);
  finish();
  await win.settled(threadId);
  expect(model.seen(threadId)).toEqual(['slow', 'c', 'a2']);
  expect(win.messages.marks(threadId).get(refs[0].messageId)).toEqual({ as: 'queue', edited: true });
});

test('in the daemon, a message that has started cannot be edited, moved, cancelled or promoted, and the error says so', async ({
  world,
  model,
  relayed: win,
}) => {
  await win.useDaemon();
  const {
    refs: [ref],
    finish,
  } = await behind(world, win, ['a']);
  model.slow('a');
  win.faults.next('thread/queue/update', { request: 'delay' });
  const editing = win.messages.edit(ref, 'too late');
  await expect.poll(() => JSON.stringify(win.faults.written())).toContain('too late');
  finish();
  await win.reached('a');
  win.faults.go();
  await expect(editing).rejects.toThrow('The message has already started, so it was not edited.');
  for (const act of [
    () => win.messages.move(ref, 0),
    () => win.messages.cancel(ref),
    () => win.messages.promote(ref),
  ]) {
    await expect(act()).rejects.toThrow(/already started/);
  }
  expect(model.seen(ref.threadId)).toEqual(['slow', 'a']);
});

test('a promoted message steers the running turn, once', async ({ world, model, win }) => {
  const { threadId, refs, finish } = await behind(world, win, ['a', 'b']);
  expect(await win.messages.promote(refs[1])).toMatchObject({ as: 'steer' });
  if (onOldest) finish();
  await win.settled(threadId);
  expect(model.seen(threadId)).toEqual(['slow', 'b', 'a']);
  expect(await win.turns(threadId)).toHaveLength(2);
});

test('in the daemon, a promoted message that Codex refuses goes back to its place', async ({
  world,
  model,
  relayed: win,
}) => {
  await win.useDaemon();
  const { threadId, refs, finish } = await behind(world, win, ['a', 'b', 'c']);
  const finishA = model.slow('a');
  win.faults.next('turn/steer', { request: 'delay' });
  const promoting = win.messages.promote(refs[1]);
  await expect.poll(() => win.faults.written().some(({ method }) => method === 'turn/steer')).toBe(true);
  finish();
  await win.reached('a');
  win.faults.go();
  expect(await promoting).toMatchObject({
    state: 'queued',
    as: 'queue',
    reason: expect.stringContaining('back to its place'),
  });
  finishA();
  await win.settled(threadId);
  expect(model.seen(threadId)).toEqual(['slow', 'a', 'b', 'c']);
});

test('Pause holds what waits and what comes later, through a reload, until Resume', async ({ world, model, win }) => {
  const { threadId, refs, finish } = await behind(world, win, ['a', 'b']);
  await win.queues.pause(threadId);
  expect(await win.queue(threadId, 'c')).toMatchObject({ state: 'held', reason: 'the queue is paused' });
  await win.messages.move(refs[0], 2);
  finish();
  await world.released(threadId);
  await win.dispose();
  const reloaded = world.open();
  expect(await reloaded.states(threadId)).toEqual(['b: held', 'c: held', 'a: held']);
  expect(model.requests).toHaveLength(1);
  await reloaded.queues.resume(threadId);
  await reloaded.settled(threadId);
  expect(model.seen(threadId)).toEqual(['slow', 'b', 'c', 'a']);
});

test('a Send after Stop runs alone, and leaves the queue paused', async ({ world, model, win }) => {
  const { threadId } = await behind(world, win, ['a', 'b']);
  await win.actions.stop(threadId);
  expect(await win.send(threadId, 'instead')).toMatchObject({ as: 'turn' });
  await world.released(threadId);
  expect(model.seen(threadId)).toEqual(['slow', 'instead']);
  expect(await win.states(threadId)).toEqual(['a: held', 'b: held']);
});

test('a message queued after Stop, with nothing else waiting, runs', async ({ world, model, win }) => {
  const { threadId } = await behind(world, win, []);
  await win.actions.stop(threadId);
  await win.queue(threadId, 'a');
  await win.settled(threadId);
  expect(model.seen(threadId)).toEqual(['slow', 'a']);
});

test('all 100 entries are shown, those from codex queue too, and the 101st is refused with its text kept', async ({
  world,
  win,
}) => {
  const texts = Array.from({ length: 99 }, (_, index) => `m${index}`);
  const { threadId } = await behind(world, win, texts);
  await world.cli('queue', '--thread', threadId, '--message', 'from a terminal');
  expect((await win.messagesOf(threadId)).map(({ text }) => text)).toEqual([...texts, 'from a terminal']);
  await expect(win.queue(threadId, 'one too many')).rejects.toThrow(/queue is full.*100/);
  expect((await win.states(threadId)).at(-1)).toBe('one too many: notSent');
});

test('a message queued to a thread that nobody has loaded waits, however it is browsed, until Run Now', async ({
  world,
  model,
  relayed: win,
}) => {
  const id = await win.converse(['one']);
  await win.dispose();
  const later = world.open({ kept: false });
  await later.catalog.refresh();
  await world.cli('queue', '--thread', id, '--message', 'two');
  await expect.poll(() => later.messages.shown(id)).toMatchObject([{ text: 'two', label: 'Queued · 1st' }]);
  const watched = await later.views.watch(id);
  expect(await later.states(id)).toEqual(['two: queued']);
  expect((await watched.snapshot()).view.queue).toEqual({ type: 'unattended' });
  expect(later.faults.written().map(({ method }) => method)).not.toContain('thread/resume');
  await later.queues.resume(id);
  await later.settled(id);
  expect(model.seen(id)).toEqual(['one', 'two']);
});

test('at a usage limit the waiting messages are held in order with the reset time, and the failed turn can be retried', async ({
  world,
  model,
  win,
}) => {
  const resetsAt = Math.ceil(Date.now() / 1000) * 1000 + 3_600_000;
  const { threadId, mend } = await failing(world, win, FIVE, (reply) => reply.usageLimit(resetsAt));
  // Codex can win the race for the first entry, which is then the failed turn that Retry answers.
  const ran = model.seen(threadId);
  const held = await win.messagesOf(threadId);
  expect([...ran, ...held.map(({ text }) => text)]).toEqual(['first', ...FIVE]);
  expect(ran.length).toBeLessThanOrEqual(2);
  expect(held[0].reason).toMatch(/^usage limit, resets .*\d:\d\d/);
  expect(win.catalog.state(threadId).queue.state).toMatchObject({ type: 'failed', failure: { resetsAt } });

  mend();
  await win.queues.retry(threadId);
  await expect.poll(async () => (await win.turns(threadId)).at(-1)?.status).toBe('completed');
  expect(model.seen(threadId)).toEqual(ran);
  await win.queues.resume(threadId);
  await win.settled(threadId);
  expect(model.seen(threadId)).toEqual(['first', ...FIVE]);
});

test('resuming into a limit that has not lifted holds the rest again', async ({ world, model, win }) => {
  const { threadId } = await failing(world, win, [...FIVE, 'f', 'g'], (reply) =>
    reply.usageLimit(Date.now() + 3_600_000),
  );
  const before = model.seen(threadId).length;
  await win.queues.resume(threadId);
  await world.released(threadId);
  const held = await win.messagesOf(threadId);
  expect([...model.seen(threadId), ...held.map(({ text }) => text)]).toEqual(['first', ...FIVE, 'f', 'g']);
  expect(model.seen(threadId).length - before).toBeLessThanOrEqual(2);
  expect(new Set(held.map(({ state }) => state))).toEqual(new Set(['held']));
});

test('Resume at reset waits on while Codex says that usage is not allowed', async ({ world, model, relayed: win }) => {
  const { threadId } = await failing(world, win, ['a'], (reply) => reply.usageLimit(Date.now() + 3_600_000));
  const report = { ordinaryUsageAllowed: false, rateLimits: { primary: { usedPercent: 0 } } };
  // Only a real account gets this answer from Codex.
  const { request } = Rpc.prototype;
  const spy = vi.spyOn(Rpc.prototype, 'request').mockImplementation(function (this: Rpc, method, ...rest) {
    return method === 'account/rateLimits/read' ? Promise.resolve(report) : request.call(this, method, ...rest);
  });
  world.onClose(() => spy.mockRestore());
  const [asked, { outbox }] = [model.requests.length, win.parts];
  await win.queues.resumeAtReset(threadId, true);
  await outbox.setOptions(threadId, { resumeAt: 1 });
  await expect.poll(() => outbox.options(threadId).resumeAt).toBeGreaterThan(Date.now());
  expect([model.requests.length, win.account.limits]).toMatchObject([asked, [{ blocked: true }]]);
});

test('Resume at reset survives a reload, and one of two windows acts on it', async ({ world, model, relayed: win }) => {
  const resetsAt = Date.now() + 8000;
  const { threadId, mend } = await failing(world, win, ['a', 'b', 'c'], (reply) => reply.usageLimit(resetsAt));
  await win.dispose();
  const arming = world.open({ kept: false, timings: { pollMs: 600_000 } });
  await arming.queues.resumeAtReset(threadId, true);
  await arming.dispose();
  mend();
  const times: number[] = [];
  model.on(/(?:)/, (_request, reply) => times.push(Date.now()) && reply.say('Fine'));
  const slipped = model.requests.length - 1;
  const [reloaded] = [world.open({ kept: false }), world.open({ kept: false })];
  await reloaded.settled(threadId);
  expect(model.seen(threadId)).toEqual(['first', 'a', 'b', 'c']);
  expect(times).toHaveLength(4 - slipped);
  expect(times[0]).toBeGreaterThanOrEqual(resetsAt);
  await expect.poll(() => reloaded.parts.outbox.options(threadId).resumesAtReset).toBe(false);
});

test.for([
  ['not signed in', (reply) => reply.fail(401, { message: 'Bad token' })],
  ['network failure', (reply) => reply.cut()],
  ['The model refused.', (reply) => reply.fail(400, { message: 'The model refused.' })],
] as const)('the held messages name the cause: %s', async ([reason, fail], { world, win }) => {
  const { threadId } = await failing(world, win, ['a', 'b', 'c'], fail);
  expect((await win.messagesOf(threadId)).at(-1)).toMatchObject({ text: 'c', reason });
});

test('a Stop in one window is not overruled by another that queued during that turn', async ({
  world,
  model,
  relayed: win,
}) => {
  const other = world.open({ kept: false });
  const { threadId } = await behind(world, win, []);
  await other.queue(threadId, 'a');
  await win.actions.stop(threadId);
  await world.released(threadId);
  expect([await other.states(threadId), await other.states(threadId)]).toEqual([['a: queued'], ['a: queued']]);
  expect(other.faults.written().map(({ method }) => method)).not.toContain('thread/resume');
  expect(model.seen(threadId)).toEqual(['slow']);
});

test('Resume in a second window waits for the first to let the stopped thread go', async ({ world, model, win }) => {
  const other = world.open();
  const { threadId } = await behind(world, win, ['a']);
  await win.actions.stop(threadId);
  await other.queues.resume(threadId);
  await other.settled(threadId);
  expect(model.seen(threadId)).toEqual(['slow', 'a']);
});

test('undoing a discard brings the message back whole, once, and sends nothing', async ({ world, model, win }) => {
  const { threadId, refs, finish } = await behind(world, win, ['A', 'B']);
  await win.messages.cancel(refs[0]);
  const cancelled = win.parts.outbox.get(refs[0].messageId);
  const discarded = [await win.messages.discard(refs[0]), await win.messages.discard(refs[1])];
  expect(await win.states(threadId)).toEqual([]);
  for (const { undo } of [...discarded, ...discarded]) await undo();
  expect(win.parts.outbox.get(refs[0].messageId)).toEqual(cancelled);
  expect(await win.states(threadId)).toEqual(['A: notSent', 'B: notSent']);
  finish();
  await win.settled(threadId);
  await win.messages.resubmit(refs[1]);
  await win.settled(threadId);
  expect(model.requests.map(({ prompt }) => prompt)).toEqual(['slow', 'B']);
});

test('archiving holds the waiting messages, so that they can still be discarded', async ({ world, win }) => {
  const { threadId, refs } = await behind(world, win, ['a', 'b']);
  await win.actions.stop(threadId);
  await win.actions.setArchived(threadId, true);
  await win.messages.discard(refs[0]);
  expect(await win.states(threadId)).toEqual(['b: held']);
});

test('in the daemon, a message that is being queued as the turn fails does not overtake those before it', async ({
  model,
  relayed: win,
}) => {
  await win.useDaemon();
  const { open, opened } = gate();
  model.on(/(?:)/, (_request, reply) => opened.then(() => reply.usageLimit(Date.now() + 3_600_000)));
  const threadId = await win.start('first');
  for (const text of ['a', 'b']) await win.queue(threadId, text);
  win.faults.next('thread/queue/add', { answer: 'delay' });
  const last = win.queue(threadId, 'c');
  await expect.poll(async () => (await win.parts.servers.current()?.queue(threadId).list())?.length).toBe(3);
  open();
  await expect.poll(() => model.seen(threadId).length).toBeGreaterThan(1);
  win.faults.go();
  await last;
  await expect.poll(() => win.parts.sessions.live(threadId)).toBeNull();
  expect([...model.seen(threadId), ...(await win.messagesOf(threadId)).map(({ text }) => text)]).toEqual([
    'first',
    'a',
    'b',
    'c',
  ]);
});

test('Resume by hand tries the failed turn first, and spends no held message while the limit lasts', async ({
  world,
  model,
  win,
}) => {
  const { threadId, mend } = await failing(world, win, FIVE, (reply) => reply.usageLimit(Date.now() + 3_600_000));
  const [ran, held] = [model.seen(threadId), await win.states(threadId)];
  const tried = model.requests.length;
  await win.queues.resume(threadId, true);
  // Resume ends when the retry has begun, and the hold is back when that has failed.
  await expect.poll(async () => [model.requests.length, await win.states(threadId)]).toEqual([tried + 1, held]);
  expect(model.seen(threadId)).toEqual(ran);
  mend();
  const before = model.requests.length;
  await win.queues.resume(threadId, true);
  await win.settled(threadId);
  expect(model.requests.slice(before).map(({ prompt }) => prompt)).toEqual(['first', ...FIVE].slice(ran.length - 1));
});

test('a hold is not shown while Resume is lifting it, and comes back if the retry fails', async ({
  world,
  model,
  win,
}) => {
  const limit = (reply) => reply.usageLimit(Date.now() + 3_600_000);
  const { threadId } = await failing(world, win, FIVE, limit);
  const { open, opened } = gate();
  model.on(/(?:)/, (_request, reply) => opened.then(() => limit(reply)));
  const told: string[] = [];
  win.queues.onDidChange.on(() => told.push(win.catalog.state(threadId).queue.state.type));
  const before = model.requests.length;
  const resuming = win.queues.resume(threadId, true);
  await expect.poll(() => model.requests.length).toBe(before + 1);
  expect(told.at(-1)).toBe('flowing');
  open();
  // In our own server Resume ends when the retry has begun, as the messages stay parked behind it.
  await resuming;
  await expect.poll(() => told.at(-1)).toBe('failed');
  expect(model.requests.length).toBe(before + 1);
});

test('a hold names its cause, and loses it when the cause is over', async ({ world, model, win }) => {
  const reasons = async (threadId: string) => [
    ...new Set((await win.messagesOf(threadId)).map(({ reason }) => reason)),
  ];
  const stopped = (await behind(world, win, ['a'])).threadId;
  await win.actions.stop(stopped);
  await win.actions.setArchived(stopped, true);
  expect(await reasons(stopped)).toEqual(['the thread is archived']);
  await win.actions.setArchived(stopped, false);
  expect(await reasons(stopped)).toEqual(['waiting for Resume']);

  const { threadId } = await failing(world, win, FIVE, (reply) => reply.usageLimit(Date.now() + 3_600_000));
  expect(await reasons(threadId)).toEqual([expect.stringMatching(/^usage limit/)]);
  const { open, opened } = gate();
  model.on(/(?:)/, (_request, reply) => reply.sayAround('Fine.', opened));
  await win.queues.retry(threadId);
  await win.item(threadId, { type: 'agent', text: 'Fine.' });
  expect(await win.queue(threadId, 'f')).toMatchObject({ state: 'held', reason: 'waiting for Resume' });
  expect(await reasons(threadId)).toEqual(['waiting for Resume']);
  open();
});

test('in the daemon, the queue is taken out of Codex before any screen hears of the failure, even if one throws', async ({
  world,
  model,
}) => {
  const order: string[] = [];
  const win = world.open({
    kept: false,
    log: { info: (line) => / error$/.test(line) && order.push('failure'), warn() {} },
  });
  await win.useDaemon();
  const { open, opened } = gate();
  model.on(/(?:)/, (_request, reply) => opened.then(() => reply.usageLimit(Date.now() + 3_600_000)));
  const threadId = await win.start('first');
  for (const text of ['a', 'b', 'c']) await win.queue(threadId, text);
  const watched = await win.views.watch(threadId);
  const { report } = Signal;
  Signal.report = () => {};
  const screens = [win.catalog, win.queues, watched].map(({ onDidChange }) =>
    onDidChange.on(() => {
      order.push('screen');
      throw new Error('The screen is broken.');
    }),
  );
  world.onClose(() => [...[...screens, watched].map((each) => each.dispose()), Object.assign(Signal, { report })]);
  const { transport } = win.parts.servers.current();
  const { send } = transport;
  transport.send = (text) => [text.includes('thread/queue/delete') && order.push('delete'), send(text)];
  open();
  await expect.poll(() => win.states(threadId)).toContain('c: held');
  expect(order.slice(order.indexOf('failure')).slice(0, 5)).toEqual([
    'failure',
    'delete',
    'delete',
    'delete',
    'screen',
  ]);
});
