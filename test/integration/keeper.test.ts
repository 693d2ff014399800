// What the user gets from the keeper. keeperProcess.test.ts has its start, its end and its replacement.
import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { signalProcess } from '../../src/codex/process';
import { DEFAULT_FORK_SETTINGS } from '../../src/threads/threads';
import { installKeeper } from '../support/keepers';
import { gate } from '../support/scriptedModel';
import { test, type World } from '../support/world';
import { createRepository } from '../tools/demo/projects';

const HOUR = 3_600_000;
const kept = (world: World, options = {}) => world.open({ kept: true, ...options });
const prompts = ({ model }: World) => model.requests.map(({ prompt }) => prompt);
/** As they are on disk, with no window open to ask. */
function stored({ storage }: World, folder: string) {
  const names = fs.existsSync(path.join(storage, folder)) ? fs.readdirSync(path.join(storage, folder)) : [];
  const read = (name: string) => JSON.parse(fs.readFileSync(path.join(storage, folder, name), 'utf8')).value;
  return names.filter((name) => name.endsWith('.json')).map(read);
}

test('with no window, the turn and its queue go on, each turn gets its snapshots, and the next window is told once', async ({
  world,
  model,
}) => {
  createRepository(world.scratch.project, { 'README.md': 'Shop\n' });
  const finish = model.slow('slow');
  for (const name of ['a', 'b']) model.steps(name, (reply) => reply.run(`echo ${name} > ${name}.txt`));
  const win = kept(world);
  const id = await win.start('slow', { access: 'danger-full-access' });
  for (const text of ['a', 'b']) await win.queue(id, text);
  await win.dispose();
  finish();
  await expect.poll(() => model.seen(id)).toEqual(['slow', 'a', 'b']);
  await world.released(id);
  expect(stored(world, 'outbox')).toEqual([]);

  const later = kept(world);
  const turns = await later.turns(id);
  expect(turns.map(({ status }) => status)).toEqual(['completed', 'completed', 'completed']);
  const edges = turns.flatMap((turn) => ['start', 'end'].map((edge) => later.parts.records.turns.get(turn.id)?.[edge]));
  const trees = edges.map(({ tree }) => tree);
  expect(trees.map((tree) => trees.indexOf(tree))).toEqual([0, 0, 0, 3, 3, 5]);
  expect(await later.views.news()).toEqual({ completed: [id], failed: [], cutOff: [], waiting: [] });
  expect((await kept(world).views.news()).completed).toEqual([]);
});

test('after a reload the turn can be steered and stopped, and an approval is still there to answer', async ({
  world,
  model,
}) => {
  world.scratch.configure('approval_policy = "on-request"');
  model.steps('ask', (reply) => reply.runEscalated('touch made', 'It writes'));
  const finish = model.slow('slow');
  model.slow('faster');
  const win = kept(world);
  const [asking, working] = [await win.start('ask'), await win.start('slow')];
  await win.request(asking);
  await win.dispose();

  const reloaded = kept(world);
  const request = await reloaded.request(asking);
  expect((await reloaded.views.news()).waiting).toEqual([asking]);
  reloaded.actions.answer(asking, request.id, { choice: 'accept' });
  await reloaded.settled(asking);
  expect(fs.existsSync(path.join(world.scratch.project, 'made'))).toBe(true);

  expect(await reloaded.steer(working, 'faster')).toMatchObject({ as: 'steer' });
  finish();
  await reloaded.reached('faster');
  await reloaded.actions.stop(working);
  await world.released(working);
  expect(await reloaded.statusOf(working)).toBe('idle');
  expect(reloaded.catalog.state(working)).toMatchObject({ lastTurn: 'interrupted', cutOff: false, need: null });
  expect(await reloaded.views.news()).toEqual({ completed: [], failed: [], cutOff: [], waiting: [] });
});

test.for([
  ['a usage limit', (reply) => reply.usageLimit(Date.now() + HOUR)],
  ['a 401', (reply) => reply.fail(401, { message: 'Signed out' })],
  ['a 500', (reply) => reply.fail(500, { message: 'Down' })],
] as const)(
  "with no window, %s holds the whole queue, with another client's entry",
  async ([, fail], { world, model }) => {
    const { open, opened } = gate();
    model.on(/(?:)/, (_request, reply) => opened.then(() => fail(reply)));
    const win = kept(world);
    const id = await win.start('first');
    await win.queue(id, 'a');
    await win.dispose();
    await world.cli('queue', '--thread', id, '--message', 'b');
    const stages = () => stored(world, 'outbox').map(({ stage }) => stage);
    await expect.poll(stages).toEqual([0, 1].map(() => ({ state: 'queued', entryId: null })));
    open();
    await expect.poll(() => stages().map(({ state }) => state)).toEqual(['held', 'held']);
    expect(new Set(prompts(world))).toEqual(new Set(['first']));
    // Codex reports the error before it ends the turn, and an end that a window sees is no news.
    await expect.poll(() => stored(world, 'runs').map(({ turn }) => turn?.state)).toEqual(['failed']);

    model.on(/(?:)/, (_request, reply) => reply.say('Fine'));
    const later = kept(world);
    expect((await later.views.news()).failed).toEqual([id]);
    await later.queues.resume(id, true);
    await later.settled(id);
    expect(model.seen(id)).toEqual(['first', 'a', 'b']);
  },
);

test('no queued message meets a limit although every process of ours is frozen as the turn fails', async ({
  world,
  model,
}) => {
  const { open, opened } = gate();
  model.on(/(?:)/, (_request, reply) => opened.then(() => reply.usageLimit(Date.now() + HOUR)));
  const win = kept(world);
  const id = await win.start('first');
  for (const text of ['a', 'b']) await win.queue(id, text);
  expect(await win.states(id)).toEqual(['a: queued', 'b: queued']);
  await win.dispose();
  const [{ pid }] = stored(world, 'keepers');
  process.kill(pid, 'SIGSTOP');
  world.onClose(() => process.kill(pid, 'SIGCONT'));
  open();
  await expect.poll(() => fs.readFileSync(world.rolloutOf(id), 'utf8')).toContain('task_complete');
  process.kill(pid, 'SIGCONT');
  await world.released(id);
  expect([prompts(world), await kept(world).states(id)]).toEqual([['first'], ['a: held', 'b: held']]);
});

test('Resume still releases the queue when its window closes before the retry has answered', async ({
  world,
  model,
}) => {
  const [limit, retry] = [gate(), gate()];
  model.on('first', (_request, reply) => limit.opened.then(() => reply.usageLimit(Date.now() + HOUR)));
  const win = kept(world);
  const id = await win.start('first');
  await win.queue(id, 'a');
  limit.open();
  await expect.poll(() => win.states(id)).toEqual(['a: held']);
  model.on('first', (_request, reply) => retry.opened.then(() => reply.say('Fine')));
  void win.queues.resume(id, true).catch(() => {});
  await expect.poll(() => stored(world, 'outbox').map(({ stage }) => stage.state)).toEqual(['queued']);
  await win.dispose();
  retry.open();
  await expect.poll(() => prompts(world)).toEqual(['first', 'first', 'a']);
});

test('Stop between two turns holds the queue', async ({ world, model }) => {
  const finish = model.slow('slow');
  const win = kept(world);
  const id = await win.start('slow');
  // The window would otherwise step in for the frozen keeper.
  win.parts.timings.pollMs = 60_000;
  await win.queue(id, 'next');
  const [{ pid }] = stored(world, 'keepers');
  process.kill(pid, 'SIGSTOP');
  world.onClose(() => process.kill(pid, 'SIGCONT'));
  finish();
  await expect.poll(() => win.catalog.state(id).lastTurn).toBe('completed');
  await win.actions.stop(id);
  process.kill(pid, 'SIGCONT');
  await world.released(id);
  expect([prompts(world), await win.states(id)]).toEqual([['slow'], ['next: held']]);
});

test('turning the setting off ends running work with the window, and a sub-agent is no news of its own', async ({
  world,
  model,
}) => {
  model.steps(
    'delegate',
    (reply) => reply.call('spawn_agent', { message: 'help' }, { namespace: 'multi_agent_v1' }),
    (reply) => reply.closed,
  );
  model.slow('help');
  let program: string | null = installKeeper(world.scratch.root);
  const win = kept(world, { keeperProgram: () => program });
  const id = await win.start('delegate');
  await expect.poll(() => stored(world, 'runs').length).toBe(2);
  program = null;
  await win.dispose();
  await expect.poll(() => stored(world, 'keepers')).toEqual([]);
  const later = world.open();
  expect([await later.views.news(), await later.messages.cutOffHere()]).toMatchObject([{ cutOff: [id] }, [id]]);
});

test('a keeper that is signalled again while it closes still takes its record away', async ({ world, model }) => {
  model.slow('slow');
  const win = kept(world);
  await win.start('slow');
  await win.dispose();
  const [{ pid }] = stored(world, 'keepers');
  process.kill(pid);
  await expect.poll(() => fs.readFileSync(win.keeperLog, 'utf8')).toContain('The keeper exits: SIGTERM');
  signalProcess(pid, 'SIGTERM');
  await expect.poll(() => stored(world, 'keepers')).toEqual([]);
});

test('Resume at reset fires with no window', async ({ world, model }) => {
  const { open, opened } = gate();
  model.on('first', (_request, reply) => opened.then(() => reply.usageLimit(Date.now() + HOUR)));
  const win = kept(world, { timings: { keeperIdleMs: 300 } });
  const id = await win.start('first');
  for (const text of ['a', 'b']) await win.queue(id, text);
  open();
  await expect.poll(() => win.states(id)).toEqual(['a: held', 'b: held']);
  await win.queues.resumeAtReset(id, true);
  await win.dispose();
  await world.released(id);
  model.on('first', (_request, reply) => reply.say('Fine'));
  await win.parts.outbox.setOptions(id, { resumeAt: Date.now() });
  await expect.poll(() => model.seen(id)).toEqual(['first', 'a', 'b']);
  await expect.poll(() => stored(world, 'keepers')).toEqual([]);
  expect(prompts(world)).toEqual(['first', 'first', 'a', 'b']);
});

test("a window of another workspace steers, approves and stops in this one's server, and starts its own work elsewhere", async ({
  world,
  model,
}) => {
  world.scratch.configure('approval_policy = "on-request"');
  model.steps('ask', (reply) => reply.runEscalated('true', 'It asks'));
  model.slow('and then');
  const shop = kept(world, { workspace: 'shop', env: { PROJECT: 'shop' } });
  const blog = kept(world, { workspace: 'blog', env: { PROJECT: 'blog' } });
  const id = await shop.start('ask');
  const request = await blog.request(id);
  const holders = await Promise.all([shop, blog].map(async (win) => (await win.actions.probeOwner(id)).holder));
  expect(holders).toEqual(['thisWindow', 'otherWindow']);
  expect(await blog.steer(id, 'and then')).toMatchObject({ as: 'steer' });
  blog.actions.answer(id, request.id, { choice: 'accept' });
  await blog.reached('and then');
  model.steps('where', (reply) => reply.run('echo "in $PROJECT"'));
  const { threadId: fork } = await blog.actions.fork({ threadId: id, text: 'where' });
  await blog.actions.stop(id);
  await shop.settled(id, 'interrupted');
  await blog.item(fork, { type: 'command', output: 'in blog\n' });
});

test('Stop All ends turns and leftover commands, keeps the queue, and turns Resume at reset off', async ({
  world,
  model,
}) => {
  model.slow('slow');
  model.steps('serve', (reply) => reply.run('sleep 600', { yield_time_ms: 250 }));
  model.on('limit', (_request, reply) => reply.usageLimit(Date.now() + HOUR));
  const win = kept(world);
  await win.converse(['done']);
  const [slow, serving] = [await win.converse(['serve']), await win.converse(['serve'])];
  const limited = await win.start('limit');
  await win.send(slow, 'slow');
  await win.queue(slow, 'next');
  await win.settled(limited, 'failed');
  await win.queues.resumeAtReset(limited, true);
  await expect.poll(() => win.parts.runs.of(serving)?.commands).toBe(1);
  await win.dispose();

  const reloaded = kept(world);
  const ids = await reloaded.actions.atWork();
  expect(ids.toSorted()).toEqual([slow, serving, limited].toSorted());
  await reloaded.actions.stopAll(ids);
  await Promise.all(ids.map(world.released));
  expect([await reloaded.actions.atWork(), await reloaded.states(slow)]).toEqual([[], ['next: queued']]);
});

test.for([
  ['its window closes', (win) => win.dispose(), 'interrupted'],
  ['its server is killed', (win) => win.faults.signal('SIGKILL'), 'unfinished'],
] as const)(
  'without a keeper, a turn is cut off when %s, and its queue waits for Continue',
  async ([, end, status], { world, model }) => {
    model.slow('slow');
    const win = world.open({ kept: false });
    const id = await win.start('slow');
    await win.queue(id, 'next');
    await end(win);

    const later = world.open();
    await expect.poll(() => later.messages.cutOffHere()).toEqual([id]);
    expect([(await later.views.news()).cutOff, (await later.views.news()).cutOff]).toEqual([[id], []]);
    expect(later.catalog.state(id)).toMatchObject({ need: 'cutOff', queue: { state: { by: 'cutOff' } } });
    expect(prompts(world)).toEqual(['slow']);
    const outcomes = await Promise.allSettled([later, world.open()].map((each) => each.messages.continueTurn(id)));
    expect(outcomes.map((outcome) => outcome.status).sort()).toEqual(['fulfilled', 'rejected']);
    await later.settled(id);
    expect(model.seen(id)).toEqual(['slow', expect.stringContaining('was cut off'), 'next']);
    const [first] = await later.turns(id);
    expect([first.status, first.cutOff ?? status === 'unfinished', later.messages.cutOff()]).toEqual([
      status,
      true,
      [],
    ]);
  },
);

test('a dismissed interruption needs nobody, and still does not read as a Stop', async ({ world, model }) => {
  model.slow('slow');
  const win = world.open({ kept: false });
  const id = await win.start('slow');
  await win.dispose();
  const later = world.open();
  await expect.poll(() => later.messages.cutOffHere()).toEqual([id]);
  await later.messages.dismissCutOff(id);
  expect(later.catalog.state(id)).toMatchObject({ cutOff: true, need: null });
});

test('a running keeper follows a setting that a window changes', async ({ world, model }) => {
  createRepository(world.scratch.project, { 'README.md': 'Shop\n' });
  const finish = model.slow('slow');
  const settings = { ...DEFAULT_FORK_SETTINGS, snapshots: false };
  const win = kept(world, { forkSettings: () => settings });
  const id = await win.start('slow');
  await win.queue(id, 'next');
  expect(stored(world, 'turn-files')).toEqual([]);
  settings.snapshots = true;
  await win.recordSettings();
  await win.dispose();
  finish();
  await expect.poll(() => stored(world, 'turn-files').some(({ start, end }) => start && end)).toBe(true);
});
