import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { sending } from '../../src/threads/messages/outbox';
import { isRunning } from '../support/faults';
import { gate } from '../support/scriptedModel';
import { onOldest, test } from '../support/world';

const texts = (turns) => turns.map((turn) => turn.items.map((item) => item.text));

test('a new thread streams its reply, is listed by name, and reads the same from its file', async ({
  world,
  model,
  win,
}) => {
  const finish = model.slow('größe 🛒\u2028x');
  const id = await win.start('größe 🛒\u2028x', { name: ' Cart ' });
  await win.item(id, { type: 'agent', status: 'running', text: 'Working on größe 🛒\u2028x.' });
  expect(await win.catalog.list()).toMatchObject([
    { id, title: 'Cart', status: 'running', cwd: world.scratch.project },
  ]);
  finish();
  await win.settled(id);
  await world.released(id);
  expect(texts(await world.open().turns(id))).toEqual([['größe 🛒\u2028x', 'Working on größe 🛒\u2028x. Done.']]);
  expect(win.logged).toContain(`[${id}] item/completed agentMessage`);
  expect(win.logged.join()).not.toContain('delta');
});

test('a steer enters the running turn, and the reply that it cut short stops spinning', async ({ model, win }) => {
  const finish = model.slow('first');
  const id = await win.start('first');
  await win.item(id, { type: 'agent', text: 'Working on first.' });
  const watched = await win.views.watch(id);
  const message = await win.steer(id, 'turn left');
  expect(message.as).toBe('steer');
  if (onOldest) finish();
  await win.settled(id);
  expect(model.seen(id)).toEqual(['first', 'turn left']);
  const { turns, view } = await watched.snapshot();
  expect(turns.map(({ items }) => items.map(({ status }) => status))).toEqual([
    ['completed', onOldest ? 'completed' : 'cutShort', 'completed', 'completed'],
  ]);
  expect(view.marks[message.id]).toEqual({ as: 'steer', edited: false });
});

test('two messages queued during a turn with three tool calls each get a later turn', async ({ model, win }) => {
  const { open, opened } = gate();
  model.steps(
    'work',
    (reply) => opened.then(() => reply.run('echo 1')),
    (reply) => reply.run('echo 2'),
    (reply) => reply.run('echo 3'),
  );
  const id = await win.start('work');
  expect(await win.queue(id, 'second')).toMatchObject({ state: 'queued', as: 'queue' });
  expect(await win.send(id, 'third')).toMatchObject({ state: 'queued', as: 'queue' });
  open();
  await win.settled(id);
  expect(model.requests.map(({ prompt }) => prompt)).toEqual(['work', 'work', 'work', 'work', 'second', 'third']);
  expect(await win.turns(id)).toHaveLength(3);
});

test('events stay with their own thread and turn, even when they overtake the answer to turn/start', async ({
  model,
  relayed: win,
}) => {
  const [a, b] = await Promise.all([win.converse(['a1']), win.converse(['b1'])]);
  win.faults.next('turn/start', { answer: 'delay' });
  const late = win.send(a, 'a2');
  await win.reached('a2');
  await win.send(b, 'b2');
  await win.item(a, { text: 'Reply to a2', status: 'completed' });
  win.faults.go();
  expect(await late).toMatchObject({ state: 'delivered', as: 'turn' });
  await Promise.all([win.settled(a), win.settled(b)]);
  expect(texts(await win.turns(a))).toEqual([
    ['a1', 'Reply to a1'],
    ['a2', 'Reply to a2'],
  ]);
  expect(texts(await win.turns(b))).toEqual([
    ['b1', 'Reply to b1'],
    ['b2', 'Reply to b2'],
  ]);
  expect(model.requests).toHaveLength(4);
});

test('a Send takes its place behind a queued message that another process is handing to Codex', async ({ win }) => {
  const threadId = await win.converse(['one']);
  const { outbox } = win.parts;
  const first = { id: randomUUID(), threadId, text: 'first', images: [], otherInput: [], fromTurnId: null };
  await outbox.add({ ...first, as: 'queue', rank: outbox.nextRank(), stage: sending() });
  expect(await win.send(threadId, 'second')).toMatchObject({ state: 'queued' });
  expect(await win.states(threadId)).toEqual(['first: sending', 'second: queued']);
});

test('messages submitted without waiting keep their order', async ({ model, win }) => {
  const id = await win.converse(['0']);
  await Promise.all(['1', '2', '3', '4'].map((text) => win.send(id, text)));
  await win.settled(id);
  expect(model.seen(id)).toEqual(['0', '1', '2', '3', '4']);
  expect(await win.turns(id)).toHaveLength(5);
});

test('reasoning, plans, commands, edits and retries each become an item', async ({ world, model, win }) => {
  world.scratch.configure('tools.update_plan.enabled = true');
  let cuts = 0;
  model.steps(
    'all',
    (reply) => {
      reply.think('Pondering');
      reply.call('update_plan', { plan: [{ step: 'Look', status: 'in_progress' }] });
    },
    (reply) => reply.run(`echo "it's out"; exit 3`),
    (reply) => reply.patch('*** Add File: p.txt\n+hi'),
    (reply) => {
      if (cuts++ > 0) return reply.say('whole');
      reply.stream().write('half');
      reply.cut();
    },
  );
  const id = await win.start('all', { access: 'workspace-write' });
  const watched = await win.views.watch(id);
  await win.settled(id);
  const { turns, view } = await watched.snapshot();
  expect(turns[0].items).toMatchObject([
    { type: 'user' },
    { type: 'reasoning', text: 'Pondering' },
    { type: 'plan', steps: [{ text: 'Look', status: 'inProgress' }] },
    { type: 'command', command: `echo "it's out"; exit 3`, output: "it's out\n", exitCode: 3 },
    { type: 'edit', changes: [{ path: path.join(world.scratch.project, 'p.txt'), kind: 'add', diff: 'hi\n' }] },
    { type: 'agent', text: 'half', status: 'cutShort' },
    { type: 'retry' },
    { type: 'agent', text: 'whole', status: 'completed' },
  ]);
  expect(view).toMatchObject({ model: 'mock', access: 'workspace-write' });
  expect(view.contextUsed).toBeGreaterThan(0);
});

test("Stop ends the turn and its command, and spares an earlier turn's server until Stop is pressed again", async ({
  world,
  model,
  win,
}) => {
  const serve = (name: string) => `echo $$ > ${name}; exec sleep 300`;
  const pidOf = async (name: string) => {
    const file = path.join(world.scratch.project, name);
    await expect.poll(() => fs.existsSync(file) && fs.readFileSync(file, 'utf8')).toMatch(/\d\n/);
    return Number(fs.readFileSync(file, 'utf8'));
  };
  model.steps('serve', (reply) => reply.run(serve('server'), { yield_time_ms: 250 }));
  model.steps('build', (reply) => reply.run(serve('build'), { yield_time_ms: 30_000 }));
  const id = await win.converse(['serve'], { access: 'danger-full-access' });
  await win.send(id, 'build');
  const [server, build] = [await pidOf('server'), await pidOf('build')];
  await win.item(id, { command: serve('build') });
  await win.actions.stop(id);
  expect((await win.turns(id)).at(-1)?.status).toBe('interrupted');
  await expect.poll(() => isRunning(build)).toBe(false);
  expect(isRunning(server)).toBe(true);
  await win.actions.stop(id);
  await expect.poll(() => isRunning(server)).toBe(false);
  await world.released(id);
});

test('Stop pressed straight after Send stops that turn', async ({ model, win }) => {
  const id = await win.converse(['one']);
  model.slow('two');
  await Promise.all([win.send(id, 'two'), win.actions.stop(id)]);
  expect((await win.turns(id)).map(({ status }) => status)).toEqual(['completed', 'interrupted']);
});

test('a Stop that cannot be confirmed says so and ends the server, and the next action starts another', async ({
  world,
  model,
}) => {
  const win = world.open({ kept: false, timings: { stopMs: 500 } });
  model.slow('hang');
  const id = await win.start('hang');
  win.faults.signal('SIGSTOP');
  await expect(win.actions.stop(id)).rejects.toThrow(/did not confirm.*server was ended/);
  expect(isRunning(win.faults.pids()[0])).toBe(false);
  await win.send(id, 'again');
  await win.settled(id);
  expect((await win.turns(id)).map(({ status }) => status)).toEqual(['unfinished', 'completed']);
});

test('viewing and forking leave a thread free, and a fork is let go after its turn', async ({ world, model, win }) => {
  const id = await win.converse(['one']);
  await world.released(id);
  await win.views.watch(id);
  const fork = await win.actions.fork({ threadId: id, text: 'two' });
  const resume = (threadId: string) =>
    world.cli('exec', '--skip-git-repo-check', 'resume', threadId, 'from a terminal');
  expect((await resume(id)).exitCode).toBe(0);
  await world.released(fork.threadId);
  expect((await resume(fork.threadId)).exitCode).toBe(0);
  expect(model.seen(fork.threadId)).toEqual(['one', 'two', 'from a terminal']);
});

test('bad input is refused by name before any process starts', async ({ world, relayed: win }) => {
  const cwd = world.scratch.project;
  for (const threadId of ['', '  ', '-rf', 'a\nb', '../x'])
    await expect(win.send(threadId, 'hi')).rejects.toThrow(/thread id/);
  await expect(win.send('0199aaaa-0000-7000-8000-000000000000', 'hi')).rejects.toThrow(/no thread 0199aaaa/);
  await expect(win.actions.start({ cwd, text: ' \r\n' })).rejects.toThrow(/empty/);
  await expect(win.actions.start({ cwd, text: 'x'.repeat(1_048_577) })).rejects.toThrow(/1,048,576/);
  await expect(win.actions.start({ cwd: `${cwd}/gone`, text: 'hi' })).rejects.toThrow(/gone does not exist/);
  expect(win.faults.pids()).toEqual([]);
});

test('a pasted id, CRLF, an accented folder and the longest message all work', async ({ world, model, win }) => {
  const cwd = path.join(world.scratch.project, 'mon café');
  fs.mkdirSync(cwd);
  const id = await win.converse(['one'], { cwd: ` ${cwd}/ ` });
  await win.send(` ${id.toUpperCase()}\n`, 'a\r\nb');
  await win.settled(id);
  expect(model.seen(id)).toEqual(['one', 'a\nb']);
  const longest = `${'x'.repeat(1_048_575)}🛒`;
  model.on(/^x/, (_request, reply) => reply.say('long'));
  await win.send(id, longest);
  await win.settled(id);
  expect(await win.messagesOf(id)).toHaveLength(0);
  expect(model.requests.some(({ prompt }) => prompt === longest)).toBe(true);
  expect(win.catalog.threads.get(id)?.cwd).toBe(cwd);
});

test('rename, archive and unarchive go through Codex', async ({ win }) => {
  const id = await win.converse(['one']);
  await win.actions.rename(id, 'First name');
  await win.actions.rename(id, 'Zweiter Name ü');
  await win.actions.setArchived(id, true);
  expect(await win.catalog.list()).toMatchObject([{ title: 'Zweiter Name ü', archived: true }]);
  await expect(win.send(id, 'two')).rejects.toThrow(/archived. Unarchive it first/);
  await win.actions.setArchived(id, false);
  const [{ id: messageId }] = await win.messagesOf(id);
  await win.messages.resubmit({ threadId: id, messageId });
  await win.reached('two');
});

test('a thread whose folder is gone asks for one, and then runs there', async ({ world, win }) => {
  const cwd = path.join(world.scratch.project, 'old');
  fs.mkdirSync(cwd);
  const id = await win.converse(['one'], { cwd });
  await world.released(id);
  fs.rmSync(cwd, { recursive: true });
  await expect(win.send(id, 'two')).rejects.toThrow(/is gone. Choose a folder/);
  await win.actions.configure(id, { cwd: world.scratch.project });
  await win.send(id, 'three');
  await win.settled(id);
  expect(await win.catalog.list()).toMatchObject([{ cwd: world.scratch.project }]);
});

test("a sub-agent's events and approval stay with its own thread, which is listed under its parent and let go", async ({
  world,
  model,
  relayed: win,
}) => {
  world.scratch.configure('approval_policy = "on-request"');
  model.steps('delegate', (reply) =>
    reply.call('spawn_agent', { message: 'child task' }, { namespace: 'multi_agent_v1' }),
  );
  model.steps('child task', (reply) => reply.runEscalated('touch made', 'The child writes'));
  const id = await win.converse(['delegate']);
  await win.reached('child task');
  const child = String(model.requests.find(({ prompt }) => prompt === 'child task')?.threadId);
  const request = await win.request(child);
  expect(await win.catalog.list()).toContainEqual(
    expect.objectContaining({ id: child, kind: 'subagent', parentThreadId: id, status: 'needsYou' }),
  );
  win.actions.answer(child, request.id, { choice: 'accept' });
  await win.item(child, { text: 'Finished child task' });
  expect(JSON.stringify((await win.turns(id))[0].items.filter(({ type }) => type !== 'tool'))).not.toContain(
    'touch made',
  );
  win.parts.timings.lingerMs = 0;
  await world.released(id);
  await world.released(child);
});

test('a thread is archived though Codex, which is unloading it at that moment, first says that it is not found', async ({
  relayed: win,
}) => {
  const id = await win.converse(['one']);
  win.faults.next('thread/archive', {
    error: { code: -32603, message: `failed to archive session: thread ${id} not found` },
  });
  await win.actions.setArchived(id, true);
  expect(win.catalog.threads.get(id)?.archived).toBe(true);
});
