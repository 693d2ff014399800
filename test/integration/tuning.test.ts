import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { effortsOf } from '../../src/model/thread/modelChoice';
import { test } from '../support/world';

test('model, effort, access and folder change for later turns of the same thread, and outlast the window', async ({
  world,
  model,
  win,
}) => {
  const cwd = path.join(world.scratch.project, 'api');
  fs.mkdirSync(cwd);
  const id = await win.converse(['one'], { access: 'read-only' });
  const [chosen] = await win.actions.models();
  const effort = chosen.efforts[0].effort;
  await win.actions.configure(id, {
    model: 'gpt-5.5',
    effort,
    access: 'workspace-write',
    approvalPolicy: 'never',
    cwd,
  });
  await win.dispose();
  await world.released(id);

  const later = world.open();
  model.steps('two', (reply) => reply.run('touch here ../outside'));
  await later.send(id, 'two');
  await later.settled(id);
  expect(model.requests.at(-1)).toMatchObject({ threadId: id, model: 'gpt-5.5', effort, prompts: ['one', 'two'] });
  expect([fs.existsSync(path.join(cwd, 'here')), fs.existsSync(path.join(cwd, '../outside'))]).toEqual([true, false]);
  expect(await later.catalog.settings(id)).toMatchObject({ approvalPolicy: 'never', cwd });
});

test('a change made mid-turn applies to the queued message, and a missing folder is refused', async ({
  world,
  model,
  win,
}) => {
  const finish = model.slow('one');
  const id = await win.start('one');
  await win.queue(id, 'two');
  await expect(win.actions.configure(id, { cwd: `${world.scratch.project}/gone` })).rejects.toThrow(/does not exist/);
  await expect(win.actions.compact(id)).rejects.toThrow(/turn is running/);
  await win.actions.configure(id, { model: 'other' });
  finish();
  await win.settled(id);
  expect(model.requests.map((request) => request.model)).toEqual(['mock', 'other']);
});

test('changing a setting does not run the messages that wait on an unloaded thread', async ({ world, model, win }) => {
  const id = await win.converse(['one']);
  await world.released(id);
  await world.cli('queue', '--thread', id, '--message', 'two');
  await win.actions.configure(id, { model: 'other' });
  await world.released(id);
  expect([await win.states(id), model.seen(id)]).toEqual([['two: held'], ['one']]);
});

test('Compact is a turn of its own', async ({ win }) => {
  const id = await win.converse(['one']);
  await win.actions.compact(id);
  await win.item(id, { type: 'compaction', status: 'completed' });
  expect(await win.turns(id)).toHaveLength(2);
});

test('a change made mid-turn is shown apart from what the running turn uses, until that turn ends', async ({
  world,
  model,
  win,
}) => {
  const cwd = path.join(world.scratch.project, 'api');
  fs.mkdirSync(cwd);
  const [finishOne, finishTwo] = [model.slow('one'), model.slow('two')];
  const id = await win.start('one', { access: 'read-only' });
  const watched = await win.views.watch(id);
  const view = async () => (await watched.snapshot()).view;
  await win.queue(id, 'two');
  expect((await view()).nextTurn).toEqual([]);
  await win.actions.configure(id, { access: 'workspace-write', cwd });
  expect(await view()).toMatchObject({ access: 'read-only', cwd: world.scratch.project });
  expect((await view()).nextTurn).toEqual([
    { setting: 'cwd', value: cwd },
    { setting: 'access', value: 'workspace-write' },
  ]);
  finishOne();
  await win.reached('two');
  await expect.poll(view).toMatchObject({ busy: true, access: 'workspace-write', cwd, nextTurn: [] });
  finishTwo();
});

test('effort can be set on a model that Codex does not list', async ({ model, win }) => {
  const id = await win.converse(['one']);
  const offered = effortsOf('mock', await win.actions.models()).map(({ effort }) => effort);
  expect(offered).toEqual(expect.arrayContaining(['low', 'medium', 'high']));
  expect(new Set(offered).size).toBe(offered.length);
  await win.actions.configure(id, { effort: 'high' });
  await win.send(id, 'two');
  await win.settled(id);
  expect(model.requests.at(-1)).toMatchObject({ model: 'mock', effort: 'high' });
});

test("a thread whose provider has left the config names today's, and forks with it", async ({ world, model, win }) => {
  const id = await win.converse(['one']);
  await win.dispose();
  await world.released(id);
  const config = path.join(world.scratch.home, 'config.toml');
  fs.writeFileSync(config, fs.readFileSync(config, 'utf8').replaceAll('mock', 'newer'));
  const today = { provider: 'newer', model: 'newer' };
  const explained = /provider "mock" is no longer in Codex's config.*fork .* provider "newer" and model "newer"/;

  const later = world.open();
  const refusal = await later.send(id, 'two').catch((error) => error);
  expect([refusal.message, refusal.cause.today]).toEqual([expect.stringMatching(explained), today]);
  await expect(later.actions.fork({ threadId: id })).rejects.toThrow(explained);
  await expect(later.actions.forkHeadless({ threadId: id, text: 'x', skipGitRepoCheck: true })).rejects.toThrow(
    explained,
  );

  const fork = await later.actions.fork({ threadId: id, text: 'forked', ...today });
  await later.settled(fork.threadId);
  expect(model.requests.at(-1)).toMatchObject({ model: 'newer', prompts: ['one', 'forked'] });
  await later.actions.forkHeadless({ threadId: id, text: 'headless', skipGitRepoCheck: true, ...today });
  expect(model.requests.at(-1)).toMatchObject({ model: 'newer', prompts: ['one', 'headless'] });
});

test.for([
  ['had when it was forked', true],
  ['was given later', false],
] as const)('a fork can be renamed to the name that its source %s', async ([, namedFirst], { win }) => {
  const id = await win.converse(['one'], namedFirst ? { name: 'Checkout' } : {});
  const { threadId } = await win.actions.fork({ threadId: id, text: 'forked' });
  await win.settled(threadId);
  if (!namedFirst) await win.actions.rename(id, 'Checkout');
  expect(win.catalog.title(threadId)).toBe('forked');
  await win.actions.rename(threadId, 'Checkout');
  expect(win.catalog.title(threadId)).toBe('Checkout');
});
