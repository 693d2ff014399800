import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { isFree } from '../../src/base/process/portRanges';
import { callerOf } from '../support/table';
import { environment, startTask, taskProject } from '../support/tasks';
import { test } from '../support/world';

const ECHO = '$ echo "[$PORT $MINE]"';

test("a task's port is PORT in its scripts and turns, beside the user's own variables, and a fork's is another", async ({
  world,
  model,
}) => {
  world.scratch.configure('shell_environment_policy.set.MINE = "mine"');
  const note = (name: string) => `echo $PORT > "$CODEX_SOURCE_TREE_PATH/../${name}"`;
  const noted = (name: string) => Number(fs.readFileSync(path.join(world.scratch.project, '..', name), 'utf8'));
  taskProject(world, environment({ setup: note('setup'), cleanup: note('cleanup'), test: 'echo $PORT' }));
  const open = (kept: boolean) => world.open({ kept, worktreeSetup: () => 'always' });
  const echoed = (id: string) =>
    /\[.*\]/.exec(model.requests.findLast((each) => each.threadId === id)?.toolOutputs[0] ?? '')?.[0];
  const first = open(false);
  const { id: threadId } = await startTask(world, first, ECHO);
  await first.settled(threadId);
  const [{ port }] = await first.tasks.list([world.scratch.project]);
  expect([echoed(threadId), noted('setup')]).toEqual([`[${port} mine]`, port]);
  expect(await callerOf(first).call('check', { threadId })).toMatchObject({ output: `${port}\n` });
  await first.tasks.remove(threadId, { force: true, cleanup: 'require' });
  expect(noted('cleanup')).toBe(port);
  await first.dispose();

  const win = open(true);
  // It is still loaded when it is moved, so it needs a fresh load for its variables.
  const moved = await win.converse(['Hello'], { access: 'workspace-write' });
  await win.moves.move(moved, [], false);
  const sent = win.send(moved, ECHO);
  await callerOf(win).call('restoreWorktree', { threadId });
  await win.send(threadId, `${ECHO} # again`);
  await win.settled(threadId);
  const [fork, headless] = await Promise.all([
    win.actions.fork({ threadId, worktree: true, text: ECHO }),
    win.actions.forkHeadless({ threadId, text: ECHO }),
  ]);
  await Promise.all([win.settled(fork.threadId), sent.then(() => win.settled(moved))]);
  const ports = (await callerOf(win).call('tasks', { cwd: world.scratch.project })).map((task) => task.port);
  expect([ports[0], new Set(ports).size]).toEqual([port, 3]);
  expect([threadId, headless.threadId, moved, fork.threadId].map(echoed)).toEqual(
    [port, ...ports].map((each) => `[${each} mine]`),
  );
});

const APP = `require('http').createServer((_, reply) => reply.end(require('fs').readFileSync('file')))
  .listen(process.env.PORT, '127.0.0.1', () => console.log('serving'));`;
const page = async (port: number) =>
  (await fetch(`http://127.0.0.1:${port}`, { headers: { connection: 'close' } })).text();

test("a task's server is shown and stopped, whether Run App or a turn started it, and a stranger's is neither", async ({
  world,
  model,
  win,
}) => {
  taskProject(world, { 'app.js': APP, 'package.json': '{"scripts": {"dev": "node app.js"}}' });
  const SERVE = 'Serve it';
  model.steps(SERVE, (reply) => reply.run('node app.js', { yield_time_ms: 250 }));
  const [run, left] = await Promise.all([
    startTask(world, win, '$ echo new > file'),
    startTask(world, win, SERVE, { access: 'danger-full-access' }),
  ]);
  await Promise.all([win.settled(run.id), win.settled(left.id)]);
  const [port, other] = [run, left].map(({ id }) => Number(win.files.require(id).port));
  const ofTurn = { type: 'listening', port: other, startedBy: 'turn' };
  await expect.poll(() => left.view()?.app?.state).toEqual(ofTurn);

  const args = { threadId: run.id };
  const user = callerOf(win, 'user');
  await expect(callerOf(win, 'agent').call('runApp', args)).rejects.toMatchObject({ code: 'needsConsent' });
  const stranger = http.createServer((_request, reply) => reply.end('stranger')).listen(port, '127.0.0.1');
  onTestFinished(() => void stranger.close());
  await once(stranger, 'listening');
  await expect(user.call('runApp', args)).rejects.toThrow(`Another program has port ${port}`);
  await user.call('stopApp', args);
  expect([run.view()?.app, await page(port)]).toEqual([null, 'stranger']);
  await new Promise((resolve) => stranger.close(resolve));

  const urls = [port, other].map((each) => ({ url: `http://localhost:${each}/` }));
  expect(await user.call('runSideBySide', { threadIds: [run.id, left.id] })).toMatchObject(urls);
  expect(user.asked.map(({ detail }) => detail)).toEqual([expect.stringMatching(/^npm run dev\n.*written in file\./s)]);
  expect([await page(port), await page(other)]).toEqual(['new\n', 'old\n']);

  await win.dispose();
  const later = world.open();
  const states = () => [run, left].map(({ id }) => later.tasks.views.of(id)?.app?.state);
  await expect.poll(states).toEqual([{ type: 'listening', port, startedBy: 'app' }, ofTurn]);
  const { call } = callerOf(later);
  await expect.poll(async () => (await call('appOutput', args)).output).toContain('serving');
  await expect.poll(async () => (await call('appOutput', { threadId: left.id })).output).toContain('$ node app.js');
  await Promise.all([run, left].map(({ id }) => call('stopApp', { threadId: id })));
  await expect.poll(states).toEqual([undefined, undefined]);
  expect([await isFree(port), await isFree(other)]).toEqual([true, true]);
  await expect.poll(() => later.parts.appServers.isWatching).toBe(false);
});
