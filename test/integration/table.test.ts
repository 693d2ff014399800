// The table of commands, with no editor.
import { expect } from 'vitest';
import { callerOf } from '../support/table';
import { test } from '../support/world';

test('a shell starts, queues to, stops and reads a thread, and calls keep their order', async ({
  world,
  model,
  win,
}) => {
  const { call, asked } = callerOf(win, 'shell', { folders: [world.scratch.project] });
  const finish = model.slow('one');
  const { threadId } = await call('new', { cwd: world.scratch.project, text: 'one' });
  await win.reached('one');
  const [, third, fourth] = await Promise.all(
    ['two', 'three', 'four'].map((text) => call('queue', { threadId, text })),
  );
  await call('editMessage', { threadId, messageId: third.id, text: 'five' });
  await call('moveMessageUp', { threadId: ` ${threadId.toUpperCase()} `, messageId: fourth.id });
  expect((await call('status', { threadId })).messages.map(({ text }) => text)).toEqual(['two', 'four', 'five']);
  finish();
  await win.settled(threadId);
  expect(model.seen(threadId)).toEqual(['one', 'two', 'four', 'five']);
  expect((await call('read', { threadId, lastTurns: 1 })).turns[0].items[0].text).toBe('five');
  expect(await call('stop', { threadId })).toEqual({ wasRunning: false });
  expect(await call('currentThread')).toMatchObject({ id: threadId });
  expect(await call('find', { query: 'four', thisProject: true })).toContainEqual(
    expect.objectContaining({ threadId }),
  );
  expect(asked).toEqual([]);

  await expect(call('stop', { threadId: 'missing' })).rejects.toMatchObject({ code: 'noThread' });
  await expect(call('stop', {})).rejects.toMatchObject({ code: 'wrongCall' });
  await expect(call('open', { threadId })).rejects.toThrow('works only in the editor');
});

test('full access takes consent by caller, and nothing changes without it', async ({ world, model, win }) => {
  const threadId = await win.converse(['one']);
  const access = 'danger-full-access';
  const accessNow = async () => (await win.catalog.settings(threadId)).sandbox?.mode;
  const before = await accessNow();
  const agent = callerOf(win, 'agent');
  for (const [name, args] of [
    ['configure', { threadId, access }],
    ['new', { cwd: world.scratch.project, text: 'two', access }],
    ['fork', { threadId, text: 'two', access }],
    ['fanOut', { threadId, variants: [{ text: 'two' }, { text: 'two' }], access }],
    ['forkHeadless', { threadId, text: 'two', sandbox: access }],
    ['forkHeadless', { threadId, text: 'two', config: { sandbox_mode: access } }],
    ['discardMessage', { threadId, messageId: '1' }],
  ] as const)
    await expect(agent.call(name, args), name).rejects.toMatchObject({ code: 'needsConsent' });
  const declining = callerOf(win, 'program', { agrees: () => false });
  await expect(declining.call('configure', { threadId, access })).rejects.toMatchObject({ code: 'declined' });
  expect(await declining.plan('configure', { threadId, access })).toMatchObject({
    question: 'Give “one” full access?',
  });
  expect([await accessNow(), model.requests.length]).toEqual([before, 1]);

  const program = callerOf(win);
  for (const _time of [1, 2]) expect(await program.call('configure', { threadId, access })).toMatchObject({ access });
  expect(program.asked).toHaveLength(1);

  model.steps('ask', (reply) => reply.runEscalated('true', 'May I?'));
  const asking = await win.start('ask');
  const answer = { threadId: asking, requestId: (await win.request(asking)).id, choice: 'accept' };
  await expect(agent.call('answer', answer)).rejects.toMatchObject({ code: 'needsConsent' });
});

test('Implement Plan needs a proposed plan, and carries it out in the default mode', async ({ model, win }) => {
  const { call } = callerOf(win);
  model.on('Plan it', (_request, reply) => reply.say('<proposed_plan>\n1. Add the tax.\n</proposed_plan>'));
  const threadId = await win.converse(['one'], { mode: 'plan' });
  await expect(call('implementPlan', { threadId })).rejects.toThrow('did not end with a proposed plan');
  await win.send(threadId, 'Plan it');
  await win.settled(threadId);

  const fork = await call('implementPlan', { threadId, inFork: true });
  await win.settled(fork.threadId);
  await expect.poll(() => win.catalog.title(fork.threadId)).toBe(`Implement: ${win.catalog.title(threadId)}`);
  expect(await win.catalog.settings(threadId)).toMatchObject({ mode: 'plan' });
  expect(await call('implementPlan', { threadId })).toEqual({ threadId });
  await win.settled(threadId);
  for (const id of [threadId, fork.threadId])
    expect([model.seen(id).at(-1), (await win.catalog.settings(id)).mode]).toEqual(['Implement the plan.', 'default']);
});
