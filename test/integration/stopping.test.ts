// Stop ends what it should, a goal included, and no more.
import { randomUUID } from 'node:crypto';
import { expect } from 'vitest';
import { onOldest, testAsInstalled as test } from '../support/world';

const CHATTY = 'while echo up; do sleep 0.05; done';
/** A model that runs commands from a script, whose rollout names none of them until it has ended. */
const inScript = (reply) => {
  const input = `text(await tools.exec_command(${JSON.stringify({ cmd: CHATTY, login: false, yield_time_ms: 250 })}))`;
  reply.item({ type: 'custom_tool_call', call_id: randomUUID(), name: 'exec', input });
};

test.for([
  { name: 'mock', prompts: ['serve', 'chat'], run: (reply) => reply.run(CHATTY, { yield_time_ms: 250 }) },
  { name: 'gpt-6.3-astra', prompts: ['serve'], run: inScript },
])(
  "after a reload, Stop ends the running turn's commands and not an earlier turn's server ($name)",
  async ({ name, prompts, run }, { world, model, skip }) => {
    skip(onOldest && name !== 'mock');
    model.steps('serve', run);
    model.steps('work', run, (reply) => reply.closed);
    const win = world.open({ kept: true });
    const id = await win.converse(prompts, { model: name });
    const commands = async ({ parts }: typeof win) => (await parts.servers.for(id)).commands(id);
    const served = await commands(win);
    await win.send(id, 'work');
    await expect.poll(() => model.requests.filter(({ prompt }) => prompt === 'work').length).toBe(2);
    expect([served.length, (await commands(win)).length]).toEqual([1, 2]);
    await win.dispose();

    const reloaded = world.open({ kept: true });
    await reloaded.actions.stop(id);
    await expect.poll(() => commands(reloaded)).toEqual(served);
    if (name === 'mock') await reloaded.item(id, { id: served[0].itemId, status: 'running' });
  },
);

test('a goal stays paused when Stop comes just as it is being started again after a message', async ({
  world,
  model,
}) => {
  const win = world.open({ kept: false });
  const id = await win.converse(['one']);
  const finish = model.slow('one');
  model.slow('two');
  await win.actions.goal(id, { objective: 'Make the tests pass' });
  await expect.poll(() => model.requests.length).toBe(2);
  await win.send(id, 'two');
  await expect.poll(() => win.parts.sessions.of(id).goal?.status).toBe('paused');

  win.faults.next('thread/goal/set', { request: 'delay' });
  finish();
  const changes = () => win.faults.written().filter(({ method }) => method === 'thread/goal/set');
  await expect.poll(() => changes().map(({ params }) => params.status)).toEqual(['active', 'paused', 'active']);
  await win.reached('two');
  const stopping = win.actions.stop(id);
  await expect.poll(() => win.catalog.state(id).lastTurn).toBe('interrupted');
  win.faults.go();
  await stopping;
  expect((await win.actions.goal(id))?.status).toBe('paused');
  await win.actions.configure(id, { effort: 'low' });
  expect([(await win.actions.goal(id))?.status, win.catalog.state(id).working]).toEqual(['paused', false]);
});
