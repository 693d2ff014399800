// A task's worktree and set-up, begun while its prompt is typed.
import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { NO_DRAFT } from '../../src/model/messages/draft';
import { repositoryAt } from '../support/repository';
import { environment, taskProject } from '../support/tasks';
import { type TestWindow, test, type World } from '../support/world';

const place = { worktree: true };

/** The set-up waits for the file `go`, and both scripts say where they ran. */
function shopOf(world: World) {
  const [log, go] = ['log', 'go'].map((name) => path.join(world.scratch.root, name));
  const shop = taskProject(world, {
    ...environment({
      setup: `echo "setup $PWD $PORT" >> ${log}; until test -e ${go}; do sleep 0.05; done; touch made`,
      cleanup: `echo "cleanup $PWD" >> ${log}`,
    }),
  });
  return {
    ...shop,
    ran: () => (fs.existsSync(log) ? fs.readFileSync(log, 'utf8').trim().split('\n') : []),
    go: () => fs.writeFileSync(go, ''),
    leftOver: () => [
      shop.git('worktree', 'list').split('\n').length - 1,
      shop.git('branch', '--list', 'codex-threads/*'),
    ],
  };
}

function pageOf(win: TestWindow, cwd: string) {
  const page = win.views.watchNew(cwd);
  return {
    type: (text: string, more = {}) => win.newThreads.prepare(cwd, { ...NO_DRAFT, text, place, ...more }),
    enter: async (text: string) =>
      (await win.newThreads.start(cwd, { text, place }, { access: 'workspace-write' }))[0].threadId,
    leave: () => page.dispose(),
  };
}

test('a set-up that began while the prompt was typed runs once, outlasts the window, and is not the work of the task', async ({
  world,
  model,
}) => {
  const shop = shopOf(world);
  const win = world.open({ worktreeSetup: () => 'always' });
  const page = pageOf(win, shop.root);
  page.type('A');
  page.type('Add the');
  await expect.poll(shop.ran).toHaveLength(1);
  expect([win.files.all(), await win.files.leftovers(), model.requests]).toEqual([[], [], []]);
  const threadId = await page.enter('Add the tax');
  page.leave();
  const { worktree, port } = win.files.taskOf(threadId);
  await win.dispose();
  expect(model.requests).toEqual([]);

  shop.go();
  const later = world.open();
  await later.settled(threadId);
  expect([shop.ran(), model.seen(threadId)]).toEqual([[`setup ${worktree.folder} ${port}`], ['Add the tax']]);
  expect(repositoryAt(worktree.folder).git('branch', '--show-current')).toMatch(/^codex-threads\/add-the-tax-/);
  expect(await later.tasks.list([shop.root])).toMatchObject([{ branch: worktree.branch, files: [] }]);
  expect(later.parts.jobs.read('early', worktree.folder)).toBeNull();
});

test('a spare is undone when the page is left, the prompt is erased or the files have changed, and one that is not approved is not set up', async ({
  world,
}) => {
  const shop = shopOf(world);
  const win = world.open({ worktreeSetup: () => 'always' });
  const first = pageOf(win, shop.root);
  first.type('Never mind');
  await expect.poll(shop.ran).toHaveLength(1);
  first.leave();
  await expect.poll(shop.leftOver).toEqual([0, '']);
  const [, folder] = shop.ran()[0].split(' ');
  expect([shop.ran()[1], fs.existsSync(folder), await win.parts.processes.busy([folder])]).toEqual([
    `cleanup ${folder}`,
    false,
    [],
  ]);

  shop.go();
  const second = pageOf(win, shop.root);
  second.type('Words to erase');
  await expect.poll(shop.ran).toHaveLength(3);
  second.type('');
  await expect.poll(shop.leftOver).toEqual([0, '']);
  second.type('Add the tax');
  await expect.poll(shop.ran).toHaveLength(5);
  shop.commit({ newer: '' });
  const threadId = await second.enter('Add the tax');
  await win.settled(threadId);
  expect(repositoryAt(win.files.taskOf(threadId).worktree.folder).files()).toMatchObject({ newer: '', made: '' });
  await expect.poll(() => shop.leftOver()[0]).toBe(1);
  await win.dispose();

  const asking = world.open({ worktreeSetup: () => 'ask' });
  const [third, before] = [pageOf(asking, shop.root), shop.ran()];
  third.type('Add the fee');
  await expect.poll(() => shop.leftOver()[0]).toBe(2);
  const held = await third.enter('Add the fee');
  expect([asking.tasks.jobs.of('setup', held).stage.type, shop.ran(), shop.leftOver()[0]]).toEqual([
    'asking',
    before,
    2,
  ]);
});

test('the next window undoes the spare of one that was killed, and does not ask about it', async ({ world }) => {
  const shop = shopOf(world);
  const killed = world.open({ worktreeSetup: () => 'always' });
  pageOf(killed, shop.root).type('Add the tax');
  await expect.poll(shop.ran).toHaveLength(1);
  // Windows in one process tell their own unfinished worktrees from each other's as they would from a dead window's.
  const next = world.open({ worktreeSetup: () => 'always' });
  expect(await next.files.leftovers()).toEqual([]);
  await expect.poll(shop.leftOver).toEqual([0, '']);
  expect(shop.ran().map((line) => line.split(' ')[0])).toEqual(['setup', 'cleanup']);
});
