import { expect } from 'vitest';
import { test } from '../support/world';

/** What is left of an emoji when a program cuts a string between its two halves. */
const HALF = '😀'.slice(0, 1);

test('a prompt, a name and an edit that end in half a surrogate pair all reach Codex', async ({ world, model }) => {
  const win = world.open();
  const finish = model.slow('😀 slow\ufffd');
  const { threadId } = await win.actions.start({
    cwd: world.scratch.project,
    text: `😀 slow${HALF}`,
    name: `name${HALF}`,
  });
  await win.reached('😀 slow\ufffd');
  const { id: messageId } = await win.queue(threadId, 'next');
  await win.messages.edit({ threadId, messageId }, `edited${HALF}`);
  finish();
  await win.settled(threadId);
  expect(model.requests.map(({ prompt }) => prompt)).toEqual(['😀 slow\ufffd', 'edited\ufffd']);
  expect(await win.states(threadId)).toEqual([]);
  expect((await win.catalog.list())[0].name).toBe('name\ufffd');
});

test('an answer that ends in half a surrogate pair reaches the model', async ({ world, model, win }) => {
  world.scratch.configure('', 'default_mode_request_user_input = true');
  const options = ['Red', 'Blue'].map((label) => ({ label, description: label }));
  model.steps('go', (reply) =>
    reply.call('request_user_input', { questions: [{ id: 'c', header: 'Colour', question: 'Which?', options }] }),
  );
  const id = await win.start('go');
  win.actions.answer(id, (await win.request(id)).id, { answers: { c: `Green${HALF}` } });
  await win.settled(id);
  expect(model.requests.at(-1)?.toolOutputs[0]).toContain('Green\ufffd');
});
