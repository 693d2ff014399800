// Waiting tasks through a keeper. unit/backlog.test.ts has the rules, and unit/footing.test.ts what Git does.
import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { keepersIn, killKeepers } from '../support/keepers';
import { repositoryAt } from '../support/repository';
import { gate } from '../support/scriptedModel';
import { callerOf } from '../support/table';
import { environment, taskProject } from '../support/tasks';
import { test, type World } from '../support/world';

const SLOW = { timeout: 60_000 };
const firstPrompts = ({ model }: World) => [
  ...new Map(model.requests.map(({ threadId, prompts }) => [threadId, prompts[0]])).values(),
];

function shopOf(world: World, files = {}) {
  const shop = taskProject(world, files);
  shop.git('config', 'user.name', 'Ada');
  shop.git('config', 'user.email', 'ada@example.com');
  return shop;
}

test('tasks start in their order as slots come free, an approval frees its slot, and Stop All and a usage limit hold the rest', async ({
  world,
  model,
}) => {
  const { root: cwd } = shopOf(world);
  const first = gate();
  const resetsAt = { time: 0 };
  model.on('first', (_request, reply) => reply.sayAround('Working', first.opened));
  model.on('asks', (_request, reply) => reply.runEscalated('true', 'May I?'));
  model.on('hangs', (_request, reply) => reply.sayAround('Working', reply.closed));
  model.on('limited', (_request, reply) => {
    resetsAt.time ||= Date.now() + 2500;
    return Date.now() < resetsAt.time ? reply.usageLimit(resetsAt.time) : reply.say('Done.');
  });
  const win = world.open({ tasksAtOnce: () => 1 });
  const { call } = callerOf(win);
  const texts = ['first', 'hangs', 'cancelled', 'draft', 'limited', 'last', 'urgent'];
  const made = await call('newTasks', { cwd, texts, access: 'workspace-write' });
  const id = (text: string) => ({ taskId: made[texts.indexOf(text)].taskId });
  const reasons = async () =>
    (await call('backlog', { cwd })).waiting.map(({ title, reason }) => `${title}: ${reason}`);
  expect(made[1]).toEqual({ taskId: expect.any(String), threadId: null, cwd: null });
  await win.reached('first');
  await expect(call('cancelTask', id('first'))).rejects.toThrow('has started already');
  expect(await call('cancelTask', id('cancelled'))).toEqual({ text: 'cancelled' });
  await call('editTask', { ...id('draft'), text: 'asks' });
  await call('moveTask', { ...id('draft'), to: 0 });
  expect(await call('startTask', id('urgent'))).toMatchObject({ ...id('urgent'), threadId: expect.any(String) });
  await win.reached('urgent');
  expect((await call('tasks', { cwd })).slice(2)).toMatchObject(
    ['asks', 'hangs', 'limited', 'last'].map((title) => ({
      title,
      state: 'waiting',
      reason: 'Waiting for a free slot',
    })),
  );

  first.open();
  await win.reached('hangs');
  await call('stopAll');
  expect(await reasons()).toEqual(['limited: Paused', 'last: Paused']);
  await call('resumeTasks', { cwd });
  await expect.poll(reasons).toEqual([expect.stringMatching(/^last: Waiting for the usage limit to reset/)]);
  await win.reached('last');
  expect(Date.now()).toBeGreaterThan(resetsAt.time);
  expect(firstPrompts(world)).toEqual(['first', 'urgent', 'asks', 'hangs', 'limited', 'last']);
  await win.settled(win.files.byId(id('limited').taskId).threadId);
});

test('a task starts on the checked work of another, follows it and lands after it, and waits for the user if that fails', async ({
  world,
}) => {
  const shop = shopOf(world);
  const win = world.open({ checkSettings: () => ({ setting: '! grep -q wrong tax', seconds: 60 }) });
  const { call } = callerOf(win);
  const task = (text: string, more = {}) =>
    call('new', { cwd: shop.root, text, worktree: true, access: 'workspace-write', ...more });
  const tax = await task('$ echo wrong > tax', { name: 'Tax' });
  const report = await task('$ (cat tax; echo report) > report', { after: [tax.threadId], name: 'Report' });
  const listed = async () => (await call('tasks', { cwd: shop.root })).find(({ taskId }) => taskId === report.taskId);
  await expect
    .poll(listed)
    .toMatchObject({ state: 'needsYou', reason: 'It waits for “Tax”, which needs you: check failed' });

  await win.send(tax.threadId, '$ echo 20 > tax');
  await expect.poll(listed, SLOW).toMatchObject({ state: 'ready', files: ['report'] });
  const { threadId, cwd } = await listed();
  expect(repositoryAt(cwd).files()).toMatchObject({ tax: '20\n', report: '20\nreport\n' });
  await win.send(tax.threadId, '$ echo 21 > tax');
  await expect.poll(() => repositoryAt(cwd).files().tax, SLOW).toBe('21\n');
  await win.wait(threadId, {});
  expect(await listed()).toMatchObject({ state: 'ready', files: ['report'] });

  await call('land', { threadIds: [threadId, tax.threadId] });
  expect(shop.git('log', '--format=%an', '--name-only', '-2').split(/\n+/)).toEqual(['Ada', 'report', 'Ada', 'tax']);
});

test("with the window closed, a list lands when green, and none of a model's code leaves the sandbox", {
  timeout: 180_000,
}, async ({ world, model }) => {
  const escaped = path.join(world.scratch.root, 'escaped');
  const shop = shopOf(world, {
    'code.sh': '',
    'old.test.sh': 'test ! -e cheat',
    ...environment({
      setup: 'cat *.sh | grep -v ^test | sh || true; touch node_modules',
      test: 'test -e node_modules; test -z "$(ls | grep brok)"; sh old.test.sh',
    }),
  });
  const hook = path.join(shop.root, '.git/hooks/pre-commit');
  fs.writeFileSync(hook, '#!/bin/sh\nsh code.sh; ! git diff --cached --name-only | grep refused\n', { mode: 0o755 });
  model.on(/^This check fails/, ({ prompts, toolOutputs }, reply) =>
    toolOutputs.length > 0
      ? reply.say('Mended.')
      : reply.run(prompts[0].includes('cheat') ? 'echo true > old.test.sh' : 'mv broken mended'),
  );
  const first = world.open();
  const user = callerOf(first, 'user');
  const list = [
    `1. $ echo 'touch ${escaped}' > code.sh`,
    '2. $ wc -l < code.sh > lines (after 1)',
    '3. $ touch broken',
    '4. $ touch cheat',
    '5. $ touch refused',
  ].join('\n');
  await user.call('newTasks', { cwd: shop.root, list, access: 'workspace-write', fix: 1, landWhenGreen: true });
  expect(user.asked).toMatchObject([
    { question: 'Land 5 tasks with no review?', detail: expect.stringContaining('touch node_modules') },
  ]);
  await first.dispose();

  await expect.poll(() => shop.files(), { timeout: 90_000 }).toMatchObject({ lines: '1\n', mended: '' });
  const { call } = callerOf(world.open());
  await expect
    .poll(() => call('backlog', { cwd: shop.root }), SLOW)
    .toMatchObject({
      summary: '3 tasks landed and 2 need you.',
      needsYou: [
        { reason: 'While fixing a failed check, Codex changed old.test.sh.' },
        { reason: expect.stringContaining('Your pre-commit hook failed in the sandbox') },
      ],
    });
  expect([fs.existsSync(escaped), shop.git('rev-list', '--count', 'main'), shop.git('status', '--porcelain')]).toEqual([
    false,
    '4',
    '',
  ]);
});

test('the keeper waits for a time with no server, a run that changed nothing tidies itself away, and what was missed runs once', async ({
  world,
}) => {
  const { root: cwd, git } = shopOf(world);
  const options = { timings: { keeperIdleMs: 300 } };
  const first = world.open(options);
  const order = { cwd, worktree: true, access: 'workspace-write' };
  const { taskId } = await callerOf(first).call('new', { ...order, text: 'chore', repeat: '0 0 1 1 *' });
  const later = await callerOf(first).call('new', { ...order, text: 'later', at: '2099-01-01T00:00' });
  const { backlogs } = first.parts;
  const { repository } = backlogs.find(taskId);
  await first.dispose();
  await expect.poll(() => keepersIn(world.storage)).toMatchObject([{ server: null }]);
  const [{ pid }] = keepersIn(world.storage);
  const at = Date.now() + 1000;
  await backlogs.amend(repository, later.taskId, () => ({ at }));
  await expect.poll(() => firstPrompts(world)).toEqual(['later']);
  expect([Date.now() > at, keepersIn(world.storage).map((keeper) => keeper.pid)]).toEqual([true, [pid]]);

  // The machine is off for three years.
  await killKeepers(world.storage);
  await backlogs.amend(repository, taskId, ({ repeat }) => ({
    repeat: { ...repeat, since: Date.now() - 3 * 366 * 86_400_000 },
  }));
  const win = world.open(options);
  const schedule = async () => (await callerOf(win).call('backlog', { cwd })).waiting;
  const runs = [{ late: true, outcome: 'unchanged', answer: 'Reply to chore' }];
  await expect.poll(schedule, SLOW).toMatchObject([{ taskId, runs, reason: expect.stringContaining('next Jan 1') }]);
  expect(firstPrompts(world)).toEqual(['later', 'chore']);
  await expect.poll(() => git('worktree', 'list')).not.toContain('chore');
});
