import { afterEach, expect, vi } from 'vitest';
import { test } from '../support/world';

const HOUR = 3_600_000;
const realNow = Date.now;

/** Codex keeps the real time, so a clock that is set back is one that had been ahead of it. */
function runAhead(ms: number) {
  vi.spyOn(Date, 'now').mockImplementation(() => realNow() + ms);
}

afterEach(() => vi.restoreAllMocks());

test('held messages keep their order when the clock is set back', async ({ world, model, relayed: win }) => {
  const id = await win.converse(['one']);
  runAhead(HOUR);
  await win.queues.pause(id);
  for (const text of ['first', 'second']) await win.queue(id, text);
  await win.dispose();
  runAhead(0);
  const reloaded = world.open({ kept: false });
  await reloaded.queue(id, 'third');
  await reloaded.queues.resume(id);
  await reloaded.settled(id);
  expect(model.requests.map(({ prompt }) => prompt)).toEqual(['one', 'first', 'second', 'third']);
});

test('messages that ran unseen are delivered when the clock has been set back', async ({
  world,
  model,
  relayed: win,
}) => {
  const closeDaemon = await win.useDaemon();
  const id = await win.converse(['one']);
  model.slow('slow');
  await win.send(id, 'slow');
  await win.reached('slow');
  runAhead(HOUR);
  for (const text of ['first', 'second', 'third']) await win.queue(id, text);
  await win.dispose();
  await closeDaemon();
  runAhead(0);
  const elsewhere = world.open({ kept: false, storage: `${world.storage}-of-another-editor` });
  await elsewhere.queues.resume(id);
  await elsewhere.reached('third');
  await elsewhere.settled(id);
  expect(await world.open({ kept: false }).states(id)).toEqual([]);
});

test('a message that another window is sending is left alone when the clock jumps ahead', async ({
  world,
  relayed: win,
}) => {
  const id = await win.converse(['one']);
  win.faults.next('turn/start', { request: 'delay' });
  const sending = win.send(id, 'two');
  await expect.poll(() => JSON.stringify(win.faults.written())).toContain('"two"');
  runAhead(HOUR);
  expect(await world.open({ kept: false }).states(id)).toEqual(['two: sending']);
  win.faults.go();
  await sending;
});
