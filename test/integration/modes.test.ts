// Plan mode, goals, sub-agents, review and side questions.
import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { isRunning } from '../support/faults';
import { gate } from '../support/scriptedModel';
import { onOldest, test, type World } from '../support/world';
import { createRepository } from '../tools/demo/projects';

/** Codex 0.149 sends no tier for a model that it does not know. */
const TIER = onOldest ? undefined : 'flex';

/** The mode and the tier of a thread's last request. */
function ranWith({ model }: World, id: string) {
  const raw = model.requests.findLast(({ threadId }) => threadId === id)?.raw ?? '';
  const instructions = [...raw.matchAll(/<collaboration_mode>(.{0,20})/g)].at(-1)?.[1] ?? '';
  return [instructions.includes('Plan Mode') ? 'plan' : 'default', JSON.parse(raw).service_tier];
}

test('Plan mode and the service tier come through a resume and a fork, and the mode can be left', async ({
  world,
  win,
}) => {
  world.scratch.configure('service_tier = "flex"');
  const id = await win.converse(['one'], { mode: 'plan' });
  expect(ranWith(world, id)).toEqual(['plan', TIER]);
  await win.dispose();
  await world.released(id);
  world.scratch.configure('');

  const later = world.open();
  const view = await later.panel(id);
  expect((await view()).mode).toBe('plan');
  await expect(later.actions.goal(id, { objective: 'Ship it' })).rejects.toThrow(/Leave Plan mode first/);
  const { threadId: fork } = await later.actions.fork({ threadId: id, text: 'two' });
  await later.send(id, 'three');
  await Promise.all([later.settled(fork), later.settled(id)]);
  expect([ranWith(world, fork), ranWith(world, id)]).toEqual([
    ['plan', TIER],
    ['plan', TIER],
  ]);
  await later.actions.configure(id, { mode: 'default' });
  await later.send(id, 'four');
  await later.settled(id);
  expect([ranWith(world, id), (await view()).mode]).toEqual([['default', TIER], 'default']);
});

test('Stop pauses a goal, so that the next action does not start it again', async ({ world, model, win }) => {
  const id = await win.converse(['one']);
  model.on(/(?:)/, (_request, reply) => reply.sayAround('Working.', reply.closed));
  expect(await win.actions.goal(id, { objective: ' Make the tests pass ' })).toEqual({
    objective: 'Make the tests pass',
    status: 'active',
  });
  await expect.poll(() => model.requests.length).toBe(2);
  await win.actions.stop(id);
  await world.released(id);
  const view = await world.open().panel(id);
  await expect.poll(async () => (await view()).goal?.status).toBe('paused');
  await win.actions.configure(id, { effort: 'low' });
  await world.released(id);
  expect(model.requests).toHaveLength(2);

  await win.actions.goal(id, { paused: false });
  await expect.poll(() => model.requests.length).toBe(3);
  await win.actions.configure(id, { mode: 'plan' });
  expect((await win.actions.goal(id))?.status).toBe('paused');
  expect([await win.actions.goal(id, { clear: true }), await win.actions.goal(id)]).toEqual([null, null]);
  await expect(win.actions.goal(id, { paused: true })).rejects.toThrow(/no goal/);
});

test('a message that is queued during a goal runs next, and the goal then goes on with no window', async ({
  world,
  model,
}) => {
  const win = world.open({ kept: true });
  const id = await win.converse(['one']);
  const { open, opened } = gate();
  model.on(/(?:)/, (_request, reply) =>
    reply.sayAround('Working.', [opened, Promise.resolve()][model.requests.length - 2] ?? reply.closed),
  );
  await win.actions.goal(id, { objective: 'Make the tests pass' });
  await expect.poll(() => model.requests.length).toBe(2);
  await win.queue(id, 'next');
  const view = await win.panel(id);
  await expect.poll(async () => (await view()).goal?.status).toBe('waiting');
  await win.dispose();
  open();
  await expect.poll(() => model.requests.map(({ prompt }) => prompt)).toEqual(['one', 'one', 'next', 'next']);
  expect((await world.open({ kept: true }).actions.goal(id))?.status).toBe('active');
});

test('a goal that the keeper runs never looks over between its turns', async ({ world, model }) => {
  const win = world.open({ kept: true });
  const id = await win.converse(['one']);
  const { open, opened } = gate();
  const last = 12;
  model.on(/(?:)/, (_request, reply) =>
    reply.sayAround('Working.', model.requests.length < last ? opened : reply.closed),
  );
  await win.actions.goal(id, { objective: 'Make the tests pass' });
  await expect.poll(() => [model.requests.length, win.catalog.activity(id)]).toEqual([2, expect.any(String)]);
  const seen = new Set<string | null>();
  win.catalog.onDidChange.on(() => {
    const { working, goesOn } = win.catalog.state(id);
    seen.add(working ? 'working' : goesOn);
  });
  open();
  await expect.poll(() => model.requests.length).toBe(last);
  expect(seen).toContain('working');
  expect(seen).not.toContain(null);
});

test('Decline and Stop pauses a goal too, and Resume Goal leaves the stopped queue alone', async ({
  world,
  model,
  win,
}) => {
  world.scratch.configure('approval_policy = "on-request"');
  const id = await win.converse(['one']);
  model.on(/(?:)/, (_request, reply) =>
    model.requests.length === 2 ? reply.runEscalated('true', 'It asks') : reply.closed,
  );
  await win.actions.goal(id, { objective: 'Make the tests pass' });
  win.actions.answer(id, (await win.request(id)).id, { choice: 'cancel' });
  await win.settled(id, 'interrupted');
  await expect.poll(async () => (await win.actions.goal(id))?.status).toBe('paused');
  await win.send(id, 'two');
  await win.queue(id, 'later');
  await win.actions.stop(id);
  await win.actions.goal(id, { paused: false });
  expect(await win.states(id)).toContain('later: held');
});

test('a thread that began with a goal is titled by it, and found by search', async ({ world, model, win }) => {
  model.on(/(?:)/, (_request, reply) => reply.closed);
  const server = await win.parts.servers.for(null);
  const { id } = await server.startThread({ cwd: world.scratch.project });
  await server.setGoal(id, { objective: 'Port the "cart" to cents' });
  await expect.poll(() => model.requests.length).toBe(1);
  await expect.poll(async () => (await win.catalog.list())[0]?.title).toBe('Port the "cart" to cents');
  const hits = [];
  for await (const hit of win.transcripts.search('"cart" to CENTS', { signal: new AbortController().signal }))
    hits.push(hit);
  expect(hits).toMatchObject([{ threadId: id, snippet: 'Port the "cart" to cents' }]);
});

test.for([
  ['mock', { message: 'child task' }, 'multi_agent_v1'],
  ['gpt-6.3-astra', { task_name: 'child', message: 'child task' }, 'collaboration'],
] as const)(
  "a sub-agent is listed on its parent, asks there, and is ended by the parent's Stop (%s)",
  async ([name, args, namespace], { world, model, win, skip }) => {
    skip(onOldest && name !== 'mock');
    world.scratch.configure('approval_policy = "on-request"');
    const cmd = 'echo $$ > pid; exec sleep 600';
    const escalated = { cmd, login: false, sandbox_permissions: 'require_escalated', justification: 'It writes' };
    let [parent, asked] = ['', false];
    model.on(/(?:)/, ({ threadId, toolOutputs }, reply) => {
      parent ||= threadId;
      if (threadId === parent)
        return toolOutputs.length > 0 ? reply.say('Fine') : reply.call('spawn_agent', args, { namespace });
      if (asked) return reply.closed;
      asked = true;
      if (name === 'mock') return reply.call('exec_command', escalated);
      return reply.item({
        type: 'custom_tool_call',
        call_id: 'c',
        name: 'exec',
        input: `await tools.exec_command(${JSON.stringify(escalated)})`,
      });
    });
    const id = await win.converse(['delegate'], { model: name });
    const view = await win.panel(id);
    const request = await win.request(id);
    const child = String(request.from?.id);
    expect(win.catalog.state(id)).toMatchObject({ status: 'needsYou', need: 'request', working: false });
    await expect
      .poll(view)
      .toMatchObject({ subagents: [{ id: child, status: 'needsYou' }], requests: [{ command: cmd }] });
    win.actions.answer(id, request.id, { choice: 'accept' });
    const file = path.join(world.scratch.project, 'pid');
    await expect.poll(() => fs.existsSync(file) && fs.readFileSync(file, 'utf8')).toMatch(/\d\n/);

    await win.actions.stop(id);
    expect(win.catalog.state(child)).toMatchObject({ working: false, lastTurn: 'interrupted' });
    await expect.poll(() => isRunning(Number(fs.readFileSync(file, 'utf8')))).toBe(false);
  },
);

test('a review is one turn, live and recorded, and can be stopped', async ({ world, model, win }) => {
  createRepository(world.scratch.project, { 'cart.js': 'one\n' });
  const id = await win.converse(['one']);
  const { open, opened } = gate();
  model.on(/^Review/, (_request, reply) =>
    opened.then(() => reply.finding('Off by one', 'It ends early.', '/shop/cart.js', 3)),
  );
  await win.actions.codexReview(id, {});
  await expect.poll(() => model.requests.at(-1)?.prompt).toMatch(/^Review/);
  await expect.poll(async () => (await world.open().turns(id)).length).toBe(2);
  expect((await win.turns(id)).map(({ status }) => status)).toEqual(['completed', 'running']);
  open();
  await win.item(id, { text: expect.stringContaining('Off by one — /shop/cart.js:3-4') });
  await win.settled(id);
  const live = await win.turns(id);
  expect(live.map(({ status, items }) => [status, items.map(({ type }) => type).join()])).toEqual(
    [0, 1].map(() => ['completed', 'user,agent']),
  );
  expect((await world.open().turns(id)).map((turn) => turn.id)).toEqual(live.map((turn) => turn.id));
  const forking = win.actions.fork({ threadId: id, afterTurnId: live[1].id });
  if (onOldest) await expect(forking).rejects.toThrow(/not a persisted canonical turn/);
  else {
    const turns = await win.turns((await forking).threadId);
    expect(turns.map(({ status, items }) => [status, items.length])).toEqual([0, 1].map(() => ['completed', 2]));
  }

  await expect(win.actions.codexReview(id, { base: 'main', commit: 'HEAD' })).rejects.toThrow(/only one/);
  model.on(/^Review/, (_request, reply) => reply.closed);
  // Stopped this early, a review may leave no turn, and its end must not be taken for the last one's.
  await win.actions.codexReview(id, { commit: 'HEAD' });
  await win.actions.stop(id);
  await world.released(id);
  expect((await world.open().turns(id))[1].status).toBe('completed');
  await win.actions.codexReview(id, { base: ' main ' });
  await expect.poll(() => model.requests.at(-1)?.prompt).toContain("'main'");
  await expect(win.actions.codexReview(id, {})).rejects.toThrow(/A turn is running/);
  await win.actions.stop(id);
  await win.settled(id, 'interrupted');
});

test('a side question is answered while the turn goes on, and leaves no trace', async ({ model, win }) => {
  const finish = model.slow('slow');
  const id = await win.start('slow');
  const asking = win.actions.ask(id, 'why?');
  await (onOldest
    ? expect(asking).rejects.toThrow(/0\.149\.0 cannot.*0\.177\.3/)
    : expect(asking).resolves.toBe('Reply to why?'));
  expect(await win.statusOf(id)).toBe('running');
  finish();
  await win.settled(id);
  await win.send(id, 'two');
  await win.settled(id);
  expect([model.seen(id), JSON.stringify(await win.turns(id)).includes('why?')]).toEqual([['slow', 'two'], false]);
});
