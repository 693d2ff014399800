import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { isRunning } from '../support/faults';
import { keepersIn } from '../support/keepers';
import { environment, startTask, taskProject } from '../support/tasks';
import { test, type World } from '../support/world';

const ALWAYS = { worktreeSetup: () => 'always' as const };
const linesOf = (file: string) => (fs.existsSync(file) ? fs.readFileSync(file, 'utf8').trim().split('\n') : []);

/** Its scripts run `tool.sh`, which says whose it is in a file that no sandbox can write. */
function toolProject(world: World, files = {}) {
  const log = path.join(world.scratch.root, 'ran');
  const scripts = environment({ setup: 'sh tool.sh', cleanup: 'sh tool.sh' });
  const source = taskProject(world, { ...scripts, 'tool.sh': `echo user >> ${log}\n`, ...files });
  return { source, ran: () => linesOf(log), edit: `$ echo 'echo model >> ${log}' > tool.sh` };
}

test("an approved script runs a turn's code outside the sandbox only after the user has seen it", async ({ world }) => {
  const { ran, edit } = toolProject(world);
  const win = world.open(ALWAYS);
  const task = await startTask(world, win, edit);
  await win.settled(task.id);
  const stageOf = (id: string) => win.tasks.views.of(id)?.setup?.stage;
  const asked = {
    type: 'asking',
    offer: { unseen: { files: ['tool.sh'], patch: expect.stringContaining('+echo model') } },
  };

  await win.tasks.setUp.run(task.id, { agree: true });
  expect(stageOf(task.id)).toMatchObject(asked);
  await win.tasks.setUp.skip(task.id);
  expect(await win.tasks.unseen(task.id, 'npm start')).toMatchObject({ files: ['tool.sh'] });
  await expect(win.tasks.remove(task.id, { force: true, cleanup: 'require' })).rejects.toThrow('runs in the sandbox');

  const fork = await win.actions.fork({ threadId: task.id, worktree: true, text: 'two', byHand: true });
  await expect.poll(() => stageOf(fork.threadId)).toMatchObject(asked);
  expect(ran()).toEqual(['user']);
  await win.tasks.setUp.run(fork.threadId, { agree: true });
  await win.reached('two');
  expect(ran()).toEqual(['user', 'model']);

  // That yes was to those contents.
  await win.send(task.id, '$ echo true >> tool.sh');
  await win.settled(task.id);
  const question = await win.tasks.unaskedCleanup(task.id);
  expect(question).toMatchObject({ unseen: { files: ['tool.sh'] } });
  await win.tasks.answerCleanup(task.id, question, true);
  await win.tasks.remove(task.id, { force: true, cleanup: 'require' });
  expect(ran()).toEqual(['user', 'model', 'model']);
});

test("the user's uncommitted changes need no consent, but a turn's in the checkout do", async ({ world }) => {
  const { source, ran, edit } = toolProject(world);
  const win = world.open(ALWAYS);
  source.write({ file: 'mine' });
  await win.settled((await startTask(world, win, 'one', { currentFiles: true })).id);
  const plain = await win.converse([edit], { access: 'workspace-write' });
  const { threadId } = await win.actions.fork({ threadId: plain, worktree: true, text: 'two' });
  await expect
    .poll(() => win.tasks.views.of(threadId)?.setup?.stage)
    .toMatchObject({ offer: { unseen: { files: ['tool.sh'] } } });
  expect(ran()).toEqual(['user']);
});

test('Keep and Commit accept what they land, but not what a turn wrote where Git does not look', async ({ world }) => {
  const source = taskProject(world, environment({ setup: 'mkdir node_modules; touch node_modules/tool made' }));
  source.git('config', 'user.name', 'Ada');
  source.git('config', 'user.email', 'ada@example.com');
  const win = world.open(ALWAYS);
  const task = await startTask(world, win, '$ echo kept > file');
  const unseen = () => win.tasks.unseen(task.id, 'npm start');
  const after = async (text: string) => {
    await win.send(task.id, text);
    await win.settled(task.id);
    return (await unseen())?.files;
  };
  await win.settled(task.id);
  await win.files.keep(task.id, []);
  expect(await after('$ echo new > other')).toEqual(['other']);
  await win.files.commit(task.id, 'Work');
  expect(await after('$ echo evil > node_modules/tool')).toEqual(['node_modules/']);
  await win.tasks.agreeTo(task.id, 'npm start', await unseen());
  expect(await unseen()).toBeNull();
  expect(await after('$ echo worse > node_modules/tool')).toEqual(['node_modules/']);
});

test("what a set-up leaves running ends at Stop All and at tidy, and another task's does not", async ({ world }) => {
  // One has no environment to be known by. Where the system can tell, the other has left its group.
  const detach = process.platform === 'linux' ? 'setsid' : '';
  const setup = `env -i sleep 600 &\necho $! > .env\n${detach} sleep 600 &\necho $! >> .env`;
  taskProject(world, environment({ setup }));
  const win = world.open(ALWAYS);
  const tasks = [await startTask(world, win, 'one'), await startTask(world, win, 'two')];
  for (const { id } of tasks) await win.settled(id);
  const pids = tasks.flatMap(({ root }) => linesOf(path.join(root, '.env')).map(Number));
  expect(pids.map(isRunning)).toEqual([true, true, true, true]);
  await win.tasks.remove(tasks[0].id, { force: true, cleanup: 'require' });
  expect([pids.map(isRunning), await win.actions.atWork()]).toEqual([[false, false, true, true], [tasks[1].id]]);
  await win.actions.stopAll([tasks[1].id]);
  expect([pids.filter(isRunning), await win.actions.atWork()]).toEqual([[], []]);
});

test('a set-up whose keeper is killed is ended, so Retry runs the only one', async ({ world }) => {
  taskProject(world, environment({ setup: 'echo $$; sleep 600' }));
  const win = world.open({ ...ALWAYS, kept: true });
  const task = await startTask(world, win, 'one');
  const running = async () => {
    await task.reaches('setup', { stage: { type: 'running' }, output: expect.stringMatching(/^\d+\n$/) });
    return Number(task.view()?.setup?.output);
  };
  const first = await running();
  process.kill(keepersIn(world.storage)[0].pid, 'SIGKILL');
  await task.reaches('setup', { stage: { type: 'broken' } });
  expect(isRunning(first)).toBe(false);
  await win.tasks.setUp.run(task.id, { agree: true });
  const second = await running();
  await win.actions.stopAll([task.id]);
  expect(isRunning(second)).toBe(false);
});

test('Stop ends a commit whose hook hangs, so that the thread can go on', async ({ world, win }) => {
  const source = taskProject(world);
  source.git('config', 'user.name', 'Ada');
  source.git('config', 'user.email', 'ada@example.com');
  const begun = path.join(world.scratch.root, 'begun');
  source.write({ '.git/hooks/pre-commit': `#!/bin/sh\ntouch ${begun}; sleep 600` });
  fs.chmodSync(path.join(source.root, '.git/hooks/pre-commit'), 0o755);
  const task = await startTask(world, win, '$ echo new > file');
  await win.settled(task.id);
  const committing = win.files.commit(task.id, 'Work').catch(String);
  await expect.poll(() => fs.existsSync(begun)).toBe(true);
  await win.actions.stop(task.id);
  expect(await committing).toContain('nothing was committed');
  await win.send(task.id, 'next');
  await win.reached('next');
});

test('a check ends with a keeper that is killed', async ({ world }) => {
  taskProject(world);
  const win = world.open({ kept: true });
  const task = await startTask(world, win, 'one');
  await win.settled(task.id);
  // The sandbox has process ids of its own, so the command is known by its argument.
  const sleeps = () =>
    execFileSync('ps', ['-A', '-o', 'args='], { encoding: 'utf8' }).includes(`sleep 600.${process.pid}`);
  await win.tasks.startCheck(task.id, `echo begun; sleep 600.${process.pid}`);
  await task.reaches('check', { output: 'begun\n' });
  await expect.poll(sleeps).toBe(true);
  process.kill(keepersIn(world.storage)[0].pid, 'SIGKILL');
  await task.reaches('check', { stage: { type: 'broken' } });
  await expect.poll(sleeps).toBe(false);
});

test("scripts get a terminal's environment, and on Windows a check's output comes with its result", async ({
  world,
}) => {
  const show = 'echo "[$VSCODE_PID$GTK_PATH]"';
  taskProject(world, environment({ setup: `${show} > .env` }));
  const env = { ...world.scratch.env, VSCODE_PID: '1', GTK_PATH: '/snap', GTK_PATH_VSCODE_SNAP_ORIG: '/usr' };
  const win = world.open({ ...ALWAYS, env, kept: false, onWindows: true });
  const task = await startTask(world, win, 'one');
  await win.settled(task.id);
  const check = await win.tasks.jobs.ended(await win.tasks.startCheck(task.id, `${show}; false | tail`));
  expect([task.files()['.env'], check.output, check.stage]).toEqual([
    '[/usr]\n',
    '[/usr]\n',
    { type: 'exited', exitCode: 1 },
  ]);
});
