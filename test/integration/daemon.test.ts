import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { findWriter } from '../../src/rollouts/io/writerLocks';
import { CODEX, codexVersion } from '../support/scratchCodex';
import { gate } from '../support/scriptedModel';
import { onOldest, type TestWindow, test, type World } from '../support/world';

const attached = (win: TestWindow) =>
  expect.poll(() => win.parts.connections.find(({ holder }) => holder === 'daemon')).not.toBeNull();

/** A daemon, and a client of it that stands for the terminal: it has an outbox of its own. */
async function daemonWithClient(world: World) {
  const daemon = await world.daemon();
  const terminal = world.open({ storage: path.join(world.scratch.root, 'terminal') });
  await attached(terminal);
  return { daemon, terminal };
}

test("a daemon's thread is joined mid-reply, and can be followed, queued to, steered and stopped", async ({
  world,
  model,
}) => {
  const { terminal } = await daemonWithClient(world);
  const [more, end] = [gate(), gate()];
  model.on('theirs', async (_request, reply) => {
    const answer = reply.stream();
    answer.write('Before. ');
    await more.opened;
    answer.write('After.');
    await end.opened;
    answer.end();
    reply.run('sleep 0.1');
    model.slow('theirs');
  });
  const id = await terminal.start('theirs');
  await terminal.item(id, { text: 'Before. ' });

  const win = world.open({ kept: false });
  const watched = await win.views.watch(await win.catalog.require(id));
  await expect.poll(() => win.parts.sessions.live(id)?.running).toBeTruthy();
  const texts = async () => (await watched.snapshot()).turns.flatMap(({ items }) => items.map(({ text }) => text));
  more.open();
  await expect.poll(texts).toEqual(['theirs', '… After.']);
  end.open();
  await expect.poll(texts).toEqual(['theirs', 'Before. After.', undefined, 'Working on theirs.']);
  expect((await watched.snapshot()).view.holder).toBe('daemon');

  await win.queue(id, 'later');
  if (!onOldest) {
    model.slow('left');
    await win.steer(id, 'left');
    await terminal.item(id, { type: 'user', text: 'left' });
  }
  await win.actions.stop(id);
  await win.queues.resume(id);
  await win.settled(id);
  expect(model.seen(id)).toEqual(onOldest ? ['theirs', 'later'] : ['theirs', 'left', 'later']);
  expect(win.faults.pids()).toEqual([]);
});

test('an approval shows here unasked, goes when it is answered elsewhere, and can be answered here', async ({
  world,
  model,
  win,
}) => {
  world.scratch.configure('approval_policy = "on-request"');
  const { terminal } = await daemonWithClient(world);
  await attached(win);
  model.steps(
    'go',
    (reply) => reply.runEscalated('touch a', 'First'),
    (reply) => reply.runEscalated('touch b', 'Second'),
  );
  const id = await terminal.start('go');
  expect(await win.request(id)).toMatchObject({ reason: 'First' });
  terminal.actions.answer(id, (await terminal.request(id)).id, { choice: 'decline' });
  await expect.poll(() => win.parts.sessions.of(id).requests).toMatchObject([{ reason: 'Second' }]);
  win.actions.answer(id, (await win.request(id)).id, { choice: 'accept' });
  await win.settled(id);
  expect(fs.readdirSync(world.scratch.project)).toEqual(['b']);
});

test('viewing a thread that the daemon has not loaded does not load it', async ({ world, win }) => {
  const id = await win.converse(['one']);
  await win.dispose();
  await world.released(id);
  const { terminal } = await daemonWithClient(world);
  await terminal.views.watch(id);
  await terminal.messages.status(id);
  expect(await terminal.parts.connections.find(({ holder }) => holder === 'daemon')?.loadedThreads()).toEqual([]);
  expect(await findWriter(world.scratch.home, id, async () => false)).toBeNull();
});

test('turns and queues in the daemon outlive the window, which leaves the daemon running', async ({ world, model }) => {
  const { daemon, terminal: win } = await daemonWithClient(world);
  const finish = model.slow('one');
  const id = await win.start('one');
  await win.queue(id, 'two');
  await win.dispose();
  finish();
  await expect.poll(() => model.seen(id)).toEqual(['one', 'two']);
  expect(daemon.alive()).toBe(true);
});

test('after the daemon is killed its turn reads as unfinished, and a new daemon is attached to', async ({
  world,
  model,
}) => {
  const { daemon, terminal: win } = await daemonWithClient(world);
  model.slow('one');
  const id = await win.start('one');
  await daemon.kill();
  await win.settled(id, 'unfinished');
  await world.daemon();
  await attached(win);
  await win.send(id, 'two');
  await win.settled(id);
  expect([model.seen(id), win.catalog.state(id).holder]).toEqual([['one', 'two'], 'daemon']);
});

test('a daemon that is too old is left alone, and the window runs its own server', async ({ world, relayed: win }) => {
  const daemon = await world.daemon(codexVersion('0.147.0'));
  await expect.poll(() => win.logged.join('\n')).toMatch(/daemon is running, but cannot be used.*0\.147\.0/);
  await win.converse(['one']);
  expect([win.faults.pids().length, daemon.alive()]).toEqual([1, true]);
});

test('a thread that goes idle in the daemon is let go, even with its panel open', async ({ world, win }) => {
  const { terminal } = await daemonWithClient(world);
  await attached(win);
  const id = await terminal.converse(['one']);
  await win.views.watch(id);
  const finish = world.model.slow('two');
  await terminal.send(id, 'two');
  await expect.poll(() => win.parts.sessions.live(id)?.running).toBeTruthy();
  finish();
  await expect.poll(() => win.parts.sessions.live(id)).toBeNull();
});

test('with the setting on, the first action starts the daemon once, though a server was already running to look', async ({
  world,
  relayed: win,
}) => {
  const id = await win.converse(['one']);
  await win.dispose();
  // The real `daemon start` installs itself and leaves an updater, so this one only asks the test for its stand-in.
  const [wrapper, asked, up] = ['codex-wrapper', 'asked', 'up'].map((name) => path.join(world.scratch.root, name));
  const start = `echo asked >> ${asked}; until [ -e ${up} ]; do sleep 0.05; done`;
  fs.writeFileSync(wrapper, `#!/bin/sh\nif [ "$2" = daemon ]; then ${start}; else exec "${CODEX}" "$@"; fi\n`, {
    mode: 0o755,
  });
  const later = world.open({ kept: false, executable: () => wrapper, startsDaemon: () => true });
  await later.messages.status(id);
  expect([later.parts.servers.current()?.transport.kind, fs.existsSync(asked)]).toEqual(['private', false]);

  const actions = Promise.all([later.send(id, 'two'), later.start('other')]);
  await expect.poll(() => fs.existsSync(asked)).toBe(true);
  await world.daemon();
  await attached(later);
  fs.writeFileSync(up, '');
  await actions;
  expect([later.catalog.state(id).holder, fs.readFileSync(asked, 'utf8')]).toEqual(['daemon', 'asked\n']);
});

test.skipIf(onOldest)("a daemon's goal is at work between its turns too", async ({ world, model }) => {
  const { terminal } = await daemonWithClient(world);
  const id = await terminal.converse(['goal']);
  const win = world.open();
  await attached(win);
  const first = gate();
  model.on(
    ({ threadId }) => threadId === id,
    (_request, reply) => first.opened.then(() => reply.say('One more step')),
  );
  await terminal.actions.goal(id, { objective: 'Port the cart' });
  await expect.poll(() => win.parts.sessions.live(id)?.goal?.status).toBe('active');
  // The pause between two turns is too short to catch, so the window is shown the end of one by itself.
  const { server } = win.parts.sessions.of(id);
  await expect.poll(() => win.parts.sessions.of(id).running).not.toBeNull();
  const turnId = win.parts.sessions.of(id).running.id;
  server.onEvent.fire({ threadId: id, event: { type: 'activity', active: false } });
  server.onEvent.fire({ threadId: id, event: { type: 'turnEnded', turnId, status: 'completed', at: Date.now() } });
  await win.parts.reconciler.look(id);
  await win.parts.lanes.passed(id);
  expect(win.catalog.state(id).goesOn).toBe('goal');
  await terminal.actions.goal(id, { clear: true });
  first.open();
  await expect.poll(() => win.parts.sessions.live(id)).toBeNull();
});
