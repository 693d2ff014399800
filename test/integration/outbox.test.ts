import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { gate } from '../support/scriptedModel';
import { shortenDeadline, type TestWindow, test, type World } from '../support/world';

/** A thread that is in the middle of a long command, during which a steer stays unread. */
async function inCommand(world: World, win: TestWindow) {
  world.model.steps('work', (reply) => reply.run('sleep 60', { yield_time_ms: 30_000 }));
  const id = await win.start('work');
  await win.item(id, { type: 'command', status: 'running' });
  return id;
}

const everSeen = (world: World) => new Set(world.model.requests.flatMap(({ prompts }) => prompts));

test('twenty queued messages each reach the model once, in order, across a reload', async ({
  world,
  model,
  relayed: win,
}) => {
  const numbers = Array.from({ length: 20 }, (_, index) => `message ${index + 1}`);
  const finish = model.slow('slow');
  model.slow('message 10');
  const id = await win.start('slow');
  for (const text of numbers) await win.queue(id, text);
  finish();
  await win.reached('message 10');
  await win.dispose();

  const reloaded = world.open({ kept: false });
  expect(await reloaded.states(id)).toEqual(numbers.slice(10).map((text) => `${text}: queued`));
  expect(reloaded.catalog.state(id).queue.state).toEqual({ type: 'paused', by: 'cutOff' });
  await reloaded.queues.resume(id);
  await reloaded.settled(id);
  expect(model.requests.map(({ prompt }) => prompt)).toEqual(['slow', ...numbers]);
  // The last record goes in the settlement that follows its turn.
  await reloaded.parts.reconciler.look(id);
  expect(fs.readdirSync(path.join(world.storage, 'outbox'))).toEqual([]);
});

test.for([
  ['Stop', /stopped before Codex read it/],
  ['a kill', /quit before reading it/],
] as const)(
  'a steer dropped by %s is never shown as delivered, and is offered back',
  async ([cause, reason], { world, model, relayed: win }) => {
    const threadId = await inCommand(world, win);
    const message = await win.steer(threadId, 'turn left');
    expect(message.state).toBe('accepted');
    if (cause === 'Stop') await win.actions.stop(threadId);
    else win.faults.signal('SIGKILL');
    await expect
      .poll(() => win.messagesOf(threadId))
      .toMatchObject([{ text: 'turn left', state: 'notSent', reason: expect.stringMatching(reason) }]);
    expect(everSeen(world)).not.toContain('turn left');
    const ref = { threadId, messageId: message.id };
    const presses = await Promise.allSettled([win.messages.resubmit(ref), win.messages.resubmit(ref)]);
    expect(presses.map(({ status }) => status)).toEqual(['fulfilled', 'rejected']);
    await win.settled(threadId);
    expect(model.seen(threadId)).toEqual(['work', 'turn left']);
  },
);

test('a steer dropped by a cancelled approval becomes Not sent', async ({ world, model, win }) => {
  world.scratch.configure('approval_policy = "on-request"');
  model.steps('go', (reply) => reply.runEscalated('touch made', 'It writes'));
  const id = await win.start('go');
  const request = await win.request(id);
  await win.steer(id, 'wait');
  win.actions.answer(id, request.id, { choice: 'cancel' });
  await expect.poll(() => win.states(id)).toEqual(['wait: notSent']);
  expect(everSeen(world)).not.toContain('wait');
});

test('a steer that arrives just after the turn has ended becomes one labelled turn', async ({
  model,
  relayed: win,
}) => {
  const finish = model.slow('slow');
  const id = await win.start('slow');
  win.faults.next('turn/steer', { request: 'delay' });
  const steering = win.steer(id, 'late');
  await expect.poll(() => win.faults.written().some(({ method }) => method === 'turn/steer')).toBe(true);
  finish();
  await expect.poll(() => win.catalog.state(id).status).toBe('idle');
  win.faults.go();
  const message = await steering;
  expect(message).toMatchObject({ as: 'queue', reason: 'The turn had ended, so this was queued.' });
  await win.settled(id);
  expect(model.requests.map(({ prompt }) => prompt)).toEqual(['slow', 'late']);
  expect(win.messages.marks(id).get(message.id)?.as).toBe('queue');
});

test('a steer whose answer is lost is Unconfirmed until history settles it, and is never resent', async ({
  world,
  model,
}) => {
  const win = world.open({ kept: false });
  const flag = path.join(world.scratch.project, 'flag');
  model.steps('work', (reply) => reply.run(`until [ -e ${flag} ]; do sleep 0.05; done`, { yield_time_ms: 30_000 }));
  const id = await win.start('work');
  await win.item(id, { type: 'command', status: 'running' });
  win.faults.next('turn/steer', { answer: 'lose' });
  shortenDeadline('turn/steer', 2000);
  expect(await win.steer(id, 'turn left')).toMatchObject({ state: 'unconfirmed' });
  fs.writeFileSync(flag, '');
  await win.settled(id);
  expect(model.seen(id)).toEqual(['work', 'turn left']);
  expect(win.faults.written().filter((message) => JSON.stringify(message).includes('turn left'))).toHaveLength(1);
});

test('a steer during a compaction is queued once, and says why', async ({ model, relayed: win }) => {
  const id = await win.converse(['one']);
  const { open, opened } = gate();
  model.on(/^(?!later)/s, (_request, reply) => reply.sayAround('Summary', opened));
  await win.views.watch(id);
  const { server } = await win.parts.routes.load(id);
  await server.request('thread/compact/start', { threadId: id }, { safeParse: () => ({ success: true }) });
  await expect.poll(() => model.requests).toHaveLength(2);
  await expect.poll(() => win.statusOf(id)).toBe('running');
  expect(await win.steer(id, 'later')).toMatchObject({
    state: 'queued',
    reason: 'A compaction cannot be steered, so this was queued.',
  });
  open();
  await win.settled(id);
  expect(model.seen(id).filter((text) => text === 'later')).toHaveLength(1);
});

test('in the daemon, a queued message whose answer died with Codex is found in the queue', async ({
  model,
  relayed: win,
}) => {
  await win.useDaemon();
  model.slow('slow');
  const id = await win.start('slow');
  win.faults.next('thread/queue/add', { answer: 'die' });
  expect(await win.queue(id, 'next')).toMatchObject({ state: 'unconfirmed' });
  await expect.poll(async () => (await win.states(id)).includes('next: unconfirmed')).toBe(false);
  await win.queues.resume(id);
  await win.settled(id);
  expect(model.seen(id)).toEqual(['slow', 'next']);
});

test('a request that was lost stays Unconfirmed while Codex could still act on it, and is Not sent once it cannot', async ({
  world,
}) => {
  const win = world.open({ kept: false, timings: { missingMs: 0 } });
  const id = await win.converse(['one']);
  world.model.slow('busy');
  await win.start('busy');
  win.faults.next('turn/start', { request: 'lose' });
  shortenDeadline('turn/start', 2000);
  await win.send(id, 'two');
  expect([await win.states(id), await win.states(id)]).toEqual([['two: unconfirmed'], ['two: unconfirmed']]);
  win.faults.signal('SIGKILL');
  await expect.poll(() => win.messagesOf(id)).toMatchObject([{ state: 'notSent', reason: 'Codex never received it' }]);
  expect(everSeen(world)).not.toContain('two');
});

test('with two windows and a double press, A runs once, and Stop leaves B paused in both', async ({
  world,
  model,
  win,
}) => {
  const other = world.open();
  const finish = model.slow('slow');
  model.slow('A');
  const threadId = await win.start('slow');
  const press = { threadId, text: 'A', messageId: 'one-press' };
  await Promise.all([
    win.messages.submit('send', press),
    win.messages.submit('send', press),
    other.messages.submit('send', press),
  ]);
  await other.queue(threadId, 'B');
  finish();
  await win.reached('A');
  await win.actions.stop(threadId);
  await world.released(threadId);
  for (const each of [win, other]) {
    expect(await each.states(threadId)).toEqual(['B: queued']);
    expect(each.catalog.state(threadId).queue.state).toEqual({ type: 'paused', by: 'stop' });
  }
  expect(await other.messages.submit('send', press)).toMatchObject({ state: 'delivered' });
  await Promise.all([win.queues.resume(threadId), other.queues.resume(threadId)]);
  await win.settled(threadId);
  expect(model.requests.map(({ prompt }) => prompt)).toEqual(['slow', 'A', 'B']);
});

test('a message is on disk, private to the user, before Codex sees it', async ({ world, relayed: win }) => {
  const id = await win.converse(['one']);
  win.faults.next('turn/start', { request: 'delay' });
  const sending = win.send(id, 'secret');
  await expect.poll(() => JSON.stringify(win.faults.written())).toContain('secret');
  const folder = path.join(world.storage, 'outbox');
  const [file] = fs.readdirSync(folder).map((name) => path.join(folder, name));
  expect(JSON.parse(fs.readFileSync(file, 'utf8'))).toMatchObject({
    version: 5,
    value: { text: 'secret', stage: { state: 'sending' } },
  });
  expect([folder, file].map((each) => fs.statSync(each).mode & 0o777)).toEqual([0o700, 0o600]);
  win.faults.go();
  await sending;
});

test('when the disk write fails, nothing is sent', async ({ world, model, relayed: win }) => {
  const id = await win.converse(['one']);
  const folder = path.join(world.storage, 'outbox');
  fs.rmSync(folder, { recursive: true });
  fs.writeFileSync(folder, 'not a folder');
  await expect(win.send(id, 'two')).rejects.toThrow(/could not be saved, so it was not sent/);
  expect(JSON.stringify(win.faults.written())).not.toContain('"two"');
  expect(model.requests).toHaveLength(1);
});

test('a corrupt line in the last turn does not block the thread, and nothing is called unsent on such a history', async ({
  world,
  model,
  win,
}) => {
  const threadId = await win.converse(['one']);
  await world.released(threadId);
  fs.appendFileSync(world.rolloutOf(threadId), '\0\0\0\0\n');
  await expect(win.parts.home.deliveries(threadId, [null])).rejects.toThrow();

  model.steps('work', (reply) => reply.run('sleep 60', { yield_time_ms: 30_000 }));
  await win.send(threadId, 'work');
  await win.item(threadId, { type: 'command', status: 'running' });
  const { id: messageId } = await win.steer(threadId, 'left');
  await win.actions.stop(threadId);
  await expect.poll(() => win.states(threadId)).toEqual(['left: unconfirmed']);
  await win.messages.discard({ threadId, messageId });
  await world.released(threadId);
});

test('a prompt that Codex was killed halfway through recording is not called unsent, as the model has it', async ({
  world,
  model,
  relayed: win,
}) => {
  const threadId = await win.converse(['one']);
  model.slow('two');
  await win.send(threadId, 'two');
  await win.reached('two');
  const [first] = await win.turns(threadId);
  win.faults.signal('SIGKILL');
  await win.settled(threadId, 'unfinished');
  await win.dispose();
  const lines = fs.readFileSync(world.rolloutOf(threadId), 'utf8').split(/(?<=\n)/);
  const item = lines.findLastIndex((line) => /"type":"(UserMessage|user_message)"/.test(line));
  fs.writeFileSync(world.rolloutOf(threadId), lines.slice(0, item).join(''));

  const later = world.open({ kept: false, timings: { missingMs: 0 } });
  const left = {
    threadId,
    as: 'queue',
    images: [],
    otherInput: [],
    fromTurnId: first.id,
    stage: { state: 'accepted', turnId: null },
  };
  for (const [rank, text] of ['two', 'never written'].entries())
    await later.parts.outbox.add({ ...left, id: `m${rank}`, text, rank });
  await expect.poll(() => later.states(threadId)).toEqual(['two: unconfirmed', 'never written: notSent']);
  await later.send(threadId, 'three');
  await later.reached('three');
  expect(model.seen(threadId)).toEqual(['one', 'two', 'three']);
});

test('a steer that was recorded as its turn ended, as Codex 0.149 can do, is marked as read in the next turn', async ({
  world,
  model,
  win,
}) => {
  const finish = model.slow('slow');
  const id = await win.start('slow');
  const message = await win.steer(id, 'late');
  finish();
  await win.settled(id);
  await win.dispose();
  await world.released(id);
  // The race cannot be forced, so the answer to the steer is taken out of the file.
  const file = world.rolloutOf(id);
  const lines = fs.readFileSync(file, 'utf8').split('\n');
  fs.writeFileSync(
    file,
    lines.filter((line) => !line.includes('Reply to late') || line.includes('task_complete')).join('\n'),
  );
  const { view } = await (await world.open().views.watch(id)).snapshot();
  expect(view.marks[message.id]).toEqual({ as: 'steer', edited: false, readNextTurn: true });
});

test('a prompt that the model has, though an interrupt kept it out of the transcript, is not shown as not sent', async ({
  world,
  model,
  win,
}) => {
  model.slow('half');
  const threadId = await win.start('half');
  await win.actions.stop(threadId);
  await win.settled(threadId, 'interrupted');
  const [{ id: turnId }] = await win.turns(threadId);
  await win.dispose();
  await world.released(threadId);
  // Codex leaves such a file for one in seven turns that are interrupted in their first moments.
  const file = world.rolloutOf(threadId);
  fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace(/^.*"UserMessage".*\n/m, ''));

  const next = world.open({ timings: { missingMs: 0 } });
  const { outbox } = next.parts;
  const fields = { threadId, images: [], otherInput: [], as: 'turn', fromTurnId: null };
  for (const [id, text, inTurn] of [
    ['started', 'half', turnId],
    ['dequeued', 'half', null],
    ['unread', 'other', turnId],
  ])
    await outbox.add({ ...fields, id, text, rank: outbox.nextRank(), stage: { state: 'accepted', turnId: inTurn } });
  await expect.poll(() => next.states(threadId)).toEqual(['half: unconfirmed', 'half: unconfirmed', 'other: notSent']);
});
