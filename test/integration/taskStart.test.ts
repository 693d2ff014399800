import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { ENVIRONMENT, environment, startTask, taskProject } from '../support/tasks';
import { test } from '../support/world';

const ALWAYS = { worktreeSetup: () => 'always' as const };
const read = (...names: string[]) => fs.readFileSync(path.join(...names), 'utf8');

test("a fork from today's files makes afresh what the set-up made, and has the task's own ignored files", async ({
  world,
}) => {
  const source = taskProject(world, {
    ...environment({ setup: 'ln -s "$CODEX_SOURCE_TREE_PATH/node_modules" node_modules' }),
    '.gitignore': '.env\nnode_modules/\nAGENTS.override.md\n',
    '.worktreeinclude': '.env',
    'web/index.js': '',
  });
  source.write({ '.env': 'checkout', 'node_modules/a/AGENTS.override.md': '', 'web/AGENTS.override.md': 'Be brief.' });
  const win = world.open(ALWAYS);
  const task = await startTask(world, win, '$ echo task > .env; echo new > file');
  await win.settled(task.id);
  expect(read(task.root, 'web/AGENTS.override.md')).toBe('Be brief.');

  const fork = await win.actions.fork({ threadId: task.id, worktree: true, currentFiles: true, text: 'two' });
  await win.reached('two');
  expect([read(fork.cwd, '.env'), read(fork.cwd, 'file')]).toEqual(['task\n', 'new\n']);
  expect(fs.readdirSync(path.join(fork.cwd, 'node_modules'))).toEqual(['a']);
  expect(fs.readdirSync(path.join(source.root, 'node_modules'))).toEqual(['a']);
});

test("a subfolder's set-up and check run there, with the functions of the user's profile", async ({ world }) => {
  const scripts = environment({ setup: 'nvm use 20\necho "$NODE" > .env', test: 'nvm use 22; echo "$NODE"; cat .env' });
  const source = taskProject(world, { [`web/${ENVIRONMENT}`]: scripts[ENVIRONMENT] });
  const profile = 'case $- in *i*) ;; *) return;; esac\necho Welcome; cd /\nnvm() { export NODE=v$2; }\nfalse\n';
  fs.writeFileSync(path.join(world.env.HOME, '.bashrc'), profile);
  const win = world.open(ALWAYS);
  const task = await startTask(world, win, 'one', { cwd: path.join(source.root, 'web') });
  await win.settled(task.id);
  const check = await win.tasks.jobs.ended(await win.tasks.startCheck(task.id));
  expect(check).toMatchObject({ stage: { exitCode: 0 }, output: 'v22\nv20\n' });
});

test('a task in a project that Codex does not trust edits its worktree, and the project stays untrusted', async ({
  world,
  win,
}) => {
  const source = taskProject(world, environment({ setup: 'true' }));
  const task = await startTask(world, win, '$ echo new > file', { access: undefined });
  // While it waits, the thread can be unloaded, and comes back with what Codex has recorded.
  await expect.poll(async () => (await win.parts.home.state(task.id)).settings?.sandbox?.mode).toBe('workspace-write');
  await win.tasks.setUp.skip(task.id);
  await win.settled(task.id);
  expect(task.files().file).toBe('new\n');
  expect(read(world.scratch.home, 'config.toml')).not.toContain('trust_level');

  const offered = async () => win.newThreads.choices(source.root, await win.newThreads.defaults(source.root));
  expect(await offered()).toMatchObject({ access: 'read-only', taskAccess: 'workspace-write' });
  await win.newThreads.choose(source.root, { access: 'read-only' });
  expect((await offered()).taskAccess).toBeUndefined();
  world.scratch.configure('sandbox_mode = "read-only"');
  const reader = await startTask(world, win, 'two', { access: undefined });
  expect((await win.catalog.settings(reader.id)).sandbox?.mode).toBe('read-only');
});

test('Start Without It serves the forks of one Fan Out together', async ({ world, win }) => {
  taskProject(world, environment({ setup: 'true' }));
  const threadId = await win.start('one');
  await win.settled(threadId);
  const [first] = await win.actions.fanOut({ threadId, variants: [{ text: 'a' }, { text: 'b' }], byHand: true });
  expect(win.parts.jobs.all().map(({ stage }) => stage.type)).toEqual(['asking', 'asking']);
  await win.tasks.setUp.skip(first.threadId);
  expect(win.parts.jobs.all()).toEqual([]);
});
