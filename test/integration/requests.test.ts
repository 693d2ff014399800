import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { onOldest, test } from '../support/world';

const ON_REQUEST = 'approval_policy = "on-request"';

test.for([
  ['accept', true, 'completed'],
  ['decline', false, 'completed'],
  ['cancel', false, 'interrupted'],
] as const)('a command waits for the user, who answers %s', async ([choice, runs, ending], { world, model, win }) => {
  world.scratch.configure(ON_REQUEST);
  const file = path.join(world.scratch.project, 'made');
  model.steps('go', (reply) => reply.runEscalated('touch made', 'It writes'));
  const id = await win.start('go', { access: 'read-only' });
  const request = await win.request(id);
  expect(request).toMatchObject({ type: 'command', command: 'touch made', reason: 'It writes' });
  expect([await win.statusOf(id), fs.existsSync(file)]).toEqual(['needsYou', false]);
  expect(() => win.actions.answer(id, request.id, { choice: 'maybe' })).toThrow(/one of: accept/);
  win.actions.answer(id, request.id, { choice });
  await win.settled(id, ending);
  expect(fs.existsSync(file)).toBe(runs);
  expect(() => win.actions.answer(id, request.id, { choice })).toThrow(/no longer waiting/);
});

test('a file change is asked about with its diff', async ({ world, model, win }) => {
  world.scratch.configure(ON_REQUEST);
  model.steps('go', (reply) => reply.patch('*** Add File: p.txt\n+hi'));
  const id = await win.start('go', { access: 'read-only' });
  const request = await win.request(id);
  expect(request).toMatchObject({ type: 'edit', changes: [{ kind: 'add', diff: 'hi\n' }] });
  win.actions.answer(id, request.id, { choice: 'accept' });
  await win.settled(id);
  expect(fs.readFileSync(path.join(world.scratch.project, 'p.txt'), 'utf8')).toBe('hi\n');
});

test.for(['accept', 'decline'])(
  'a request for more access names it, and %s is what the model is told',
  async (choice, { world, model, win }) => {
    world.scratch.configure(ON_REQUEST, 'request_permissions_tool = true');
    const permissions = { network: { enabled: true }, file_system: { write: [world.scratch.root] } };
    model.steps('go', (reply) => reply.call('request_permissions', { reason: 'To fetch', permissions }));
    const id = await win.start('go');
    const request = await win.request(id);
    expect(request).toMatchObject({
      type: 'permissions',
      grants: ['Network access', `Access to write ${world.scratch.root}`],
    });
    win.actions.answer(id, request.id, { choice });
    await win.settled(id);
    expect(model.requests.at(-1)?.toolOutputs[0].includes(world.scratch.root)).toBe(choice === 'accept');
  },
);

test("the answer to the model's question reaches it, and reads the same from the file", async ({
  world,
  model,
  win,
}) => {
  world.scratch.configure('', 'default_mode_request_user_input = true');
  const options = ['Red', 'Blue'].map((label) => ({ label, description: label }));
  model.steps('go', (reply) =>
    reply.call('request_user_input', { questions: [{ id: 'c', header: 'Colour', question: 'Which?', options }] }),
  );
  const id = await win.start('go');
  const request = await win.request(id);
  expect(request).toMatchObject({ type: 'questions', questions: [{ text: 'Which?', options }] });
  win.actions.answer(id, request.id, { answers: { c: 'Grün' } });
  expect(win.parts.sessions.of(id).running?.items.at(-1)).toMatchObject({ input: 'Which?', output: 'Grün' });
  await win.settled(id);
  expect(model.requests.at(-1)?.toolOutputs[0]).toContain('Grün');
  await world.open().item(id, { type: 'tool', name: 'Answered: Colour', input: 'Which?', output: 'Grün' });
});

test.skipIf(onOldest)(
  'a question that the model does not wait on is an item with its options, also in the file',
  async ({ world, model, win }) => {
    const questions = [{ title: 'Which?', options: ['A', 'B'] }];
    model.steps('go', (reply) => reply.call('request_user_input_async', { questions }));
    const id = await win.converse(['go'], { model: 'gpt-6.3-astra' });
    await win.item(id, { type: 'agent', questions });
    await world.open().item(id, { type: 'agent', questions });
  },
);

test('Stop withdraws a pending approval', async ({ world, model, win }) => {
  world.scratch.configure(ON_REQUEST);
  model.steps('go', (reply) => reply.runEscalated('touch made', 'It writes'));
  const id = await win.start('go');
  await win.request(id);
  await win.actions.stop(id);
  expect(await win.statusOf(id)).toBe('idle');
  expect(fs.readdirSync(world.scratch.project)).not.toContain('made');
});

test('an unsupported or malformed request gets a typed error, and junk and unknown items do no harm', async ({
  model,
  relayed: win,
}) => {
  model.slow('go');
  const threadId = await win.start('go');
  const turnId = (await win.turns(threadId))[0].id;
  const messages = [
    { id: 900, method: 'item/tool/call', params: { threadId } },
    { id: 901, method: 'item/fileChange/requestApproval', params: { threadId } },
    { method: 'turn/completed', params: { threadId, turn: 7 } },
    { method: 'item/completed', params: { threadId, turnId, item: { type: 'hologram', id: 'h', size: 3 } } },
    [1],
  ];
  win.faults.next('thread/queue/list', { inject: ['not json', ...messages.map((message) => JSON.stringify(message))] });
  expect(await win.queue(threadId, 'next')).toMatchObject({ state: 'queued' });
  await expect
    .poll(() => win.faults.written().filter(({ error }) => error))
    .toMatchObject([
      { id: 900, error: { code: -32601 } },
      { id: 901, error: { code: -32602 } },
    ]);
  await win.item(threadId, { type: 'unknown', name: 'hologram' });
  expect(await win.statusOf(threadId)).toBe('running');
});
