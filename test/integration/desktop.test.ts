import fs from 'node:fs';
import { setImmediate as tick } from 'node:timers/promises';
import { expect } from 'vitest';
import { startBareClient } from '../bench/bareClient';
import { failure, frame, type Handler, startDesktopRouter, success } from '../support/desktopRouter';
import { CODEX } from '../support/scratchCodex';
import { onOldest, test, type World } from '../support/world';

const STEER = 'thread-follower-steer-turn';

/** A real Codex holds a running thread, as the app's would, and the router passes requests on to it. */
async function heldByApp(world: World, kept = true) {
  const app = await startBareClient(CODEX, world.scratch.env);
  const router = await startDesktopRouter(world.scratch.home);
  world.onClose(() => Promise.all([app.close(), router.close()]));
  const finish = world.model.slow('slow');
  const threadId = (await app.request('thread/start', { cwd: world.scratch.project })).thread.id;
  const turnId = (await app.request('turn/start', { threadId, input: [{ type: 'text', text: 'slow' }] })).turn.id;
  const win = world.open({ kept, timings: { desktopMs: 2000 } });
  await win.reached('slow');
  const steer = ({ params: { input, clientUserMessageId } }) =>
    app.request('turn/steer', { threadId, expectedTurnId: turnId, input, clientUserMessageId });
  return { app, router, win, threadId, turnId, finish, steer };
}

test('steer, stop and send reach the owner through the router, in split frames and past an oversized one', async ({
  world,
  model,
}) => {
  const { app, router, win, threadId, turnId, finish, steer } = await heldByApp(world);
  router.on(STEER, async (request, socket) => {
    socket.write(frame({ type: 'client-discovery-request', requestId: 'd1' }));
    socket.write(frame({ type: 'broadcast', params: 'x'.repeat(3_000_000) }));
    for (const byte of success(request, { result: await steer(request) })) await tick(socket.write(Buffer.of(byte)));
  });
  router.on('thread-follower-interrupt-turn', async (request, socket) => {
    await app.request('turn/interrupt', { threadId, turnId: request.params.expectedTurnId });
    socket.write(success(request, { interruptedTurnId: turnId }));
  });
  router.on('thread-follower-start-turn', async (request, socket) => {
    socket.write(success(request, { result: await app.request('turn/start', request.params.turnStart.request) }));
  });

  model.slow('größer');
  expect(await win.steer(threadId, 'größer')).toMatchObject({
    as: 'steer',
    state: expect.stringMatching(/accepted|delivered/),
  });
  if (onOldest) finish();
  await win.reached('größer');
  await win.actions.stop(threadId);
  expect((await win.turns(threadId))[0].status).toBe('interrupted');
  expect(await win.send(threadId, 'next')).toMatchObject({ as: 'turn' });
  await win.settled(threadId);
  expect(model.seen(threadId)).toEqual(['slow', 'größer', 'next']);
  expect(router.actions()).toMatchObject([
    {
      version: 1,
      sourceClientId: 'us',
      targetClientId: 'owner',
      params: {
        conversationId: threadId,
        input: [{ text_elements: [] }],
        restoreMessage: { cwd: world.scratch.project },
      },
    },
    { version: 4, params: { mode: 'user-stop' } },
    { version: 2, params: { turnStart: { context: { inheritThreadSettings: true } } } },
  ]);
  expect(router.received).toContainEqual({
    type: 'client-discovery-response',
    requestId: 'd1',
    response: { canHandle: false },
  });
});

test.for<[string, Handler]>([
  ['silence', () => {}],
  ['a disconnect after the write', (_request, socket) => socket.destroy()],
  ['an error that proves nothing', (request, socket) => socket.write(failure(request, 'request-timeout'))],
  ['a malformed success', (request, socket) => socket.write(success(request, {}))],
  ['a frame of no length', (_request, socket) => socket.write(Buffer.alloc(4))],
])('after %s the message is Unconfirmed, and is neither retried nor queued', async ([, handler], { world, model }) => {
  const { router, win, threadId, finish } = await heldByApp(world, false);
  router.on(STEER, handler);
  expect(await win.steer(threadId, 'left')).toMatchObject({ state: 'unconfirmed' });
  finish();
  await expect.poll(() => win.statusOf(threadId)).toBe('idle');
  expect(await win.states(threadId)).toEqual(['left: unconfirmed']);
  expect(router.actions()).toHaveLength(1);
  expect(JSON.stringify(win.faults.written())).not.toContain('left');
  expect(model.seen(threadId)).toEqual(['slow']);
});

test('an unknown outcome is settled by the transcript when the message did arrive', async ({ world, model }) => {
  const { router, win, threadId, finish, steer } = await heldByApp(world);
  router.on(STEER, (request, socket) => steer(request).then(() => socket.destroy()));
  await win.steer(threadId, 'left');
  finish();
  await win.settled(threadId);
  expect([await win.states(threadId), model.seen(threadId)]).toEqual([[], ['slow', 'left']]);
});

test('a wrong version is reported as such, with the text kept', async ({ world }) => {
  const { router, win, threadId } = await heldByApp(world);
  router.on(STEER, (request, socket) => socket.write(failure(request, 'no-client-found')));
  await expect(win.steer(threadId, 'left')).rejects.toThrow(/version of the Codex app is not supported/);
  expect(await win.states(threadId)).toEqual(['left: notSent']);
});

test('a steer that the app rejects because the turn is over is queued', async ({ world }) => {
  const { router, win, threadId } = await heldByApp(world);
  router.on(STEER, (request, socket) => socket.write(failure(request, 'SteerTurnInactiveError: over')));
  expect(await win.steer(threadId, 'left')).toMatchObject({ state: 'queued', as: 'queue' });
});

test('a socket in a folder that others can write to is never used', async ({ world }) => {
  const { router, win, threadId } = await heldByApp(world);
  fs.chmodSync(router.folder, 0o777);
  expect(await win.parts.desktop.probe(threadId)).toEqual({
    found: false,
    reason: expect.stringContaining('only you can write'),
  });
  await expect(win.steer(threadId, 'left')).rejects.toThrow(/only it can steer/);
  expect(router.received).toEqual([]);
});

test('a probe finds the owner without acting, and a thread that nobody holds never touches the socket', async ({
  world,
}) => {
  const { router, win, threadId } = await heldByApp(world);
  const own = await win.converse(['one']);
  await world.released(own);
  await win.send(own, 'two');
  expect(router.received).toEqual([]);
  expect(await win.parts.desktop.probe(threadId)).toMatchObject({ found: true });
  expect(router.received.map(({ method }) => method)).toEqual(['initialize', 'thread-owner-discovery']);
});
