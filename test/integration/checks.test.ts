import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { isRunning } from '../support/faults';
import { CODEX } from '../support/scratchCodex';
import { environment, startTask, taskProject } from '../support/tasks';
import { type TestWindow, test } from '../support/world';

const checking = (setting: string, seconds = 600) => ({ checkSettings: () => ({ setting, seconds }) });
const check = async (win: TestWindow, id: string, typed?: string) =>
  win.tasks.jobs.ended(await win.tasks.startCheck(id, typed));
const SERVE_ITSELF = `node -e "const net = require('net'), server = net.createServer(() => process.exit()).listen(0, '127.0.0.1', () => net.connect(server.address().port, '127.0.0.1'))"`;
const connect = (port: number) => `node -e "require('net').connect(${port}, '127.0.0.1', () => process.exit())"`;

/** Stands for a database on the user's machine. Resolves to its port. */
async function service() {
  const server = net.createServer((socket) => socket.on('error', () => {}).end());
  onTestFinished(() => void server.close());
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  return (server.address() as net.AddressInfo).port;
}

test('a check is chosen by a click, then follows each turn with changes, goes out of date, and can be sent to Codex', async ({
  world,
  relayed: win,
  model,
}) => {
  taskProject(world, environment({ test: 'cat file; grep -q right file' }));
  model.on(/^This check fails/, ({ toolOutputs }, reply) =>
    toolOutputs.length > 0 ? reply.say('Fixed.') : reply.run('echo right > file'),
  );
  const task = await startTask(world, win, '$ echo wrong > file');
  await win.settled(task.id);
  await win.parts.checks.drained();
  await expect
    .poll(task.view)
    .toMatchObject({ check: null, checkCommand: 'cat file; grep -q right file', changes: { files: 1 } });
  expect(await check(win, task.id)).toMatchObject({ stage: { exitCode: 1 }, output: 'wrong\n' });
  await task.reaches('check', { outdated: false, blamesSandbox: false });

  await win.tasks.sendCheck(task.id);
  await task.reaches('check', { stage: { exitCode: 0 }, outdated: false });
  expect(model.seen(task.id)[1]).toMatch(/grep -q right file.*exited with code 1.*wrong/s);
  task.write({ file: 'edited by hand' });
  await task.reaches('check', { stage: { exitCode: 0 }, outdated: true });

  const unchanged = await startTask(world, win, 'Only talk');
  await win.settled(unchanged.id);
  await win.parts.checks.drained();
  expect(win.tasks.jobs.of('check', unchanged.id)).toBeNull();
});

test("a check has its thread's access, and writes only in the worktree", async ({ world, win }) => {
  const source = taskProject(world);
  const outside = [source.root, world.env.HOME, world.scratch.root].map((folder) =>
    path.join(folder, `escaped-${process.pid}`),
  );
  const offline = await startTask(world, win, 'one');
  await expect(check(win, offline.id)).rejects.toThrow('has no check command');
  const writes = `touch inside; ${outside.map((file) => `touch ${file} || true`).join('; ')}`;
  expect((await check(win, offline.id, writes)).stage).toEqual({ type: 'exited', exitCode: 0 });
  expect([offline.files().inside, outside.filter(fs.existsSync)]).toEqual(['', []]);
  offline.write({ inside: null });

  world.scratch.configure(
    `sandbox_workspace_write = { network_access = true, exclude_tmpdir_env_var = true, writable_roots = ["${world.env.HOME}"] }`,
  );
  const online = await startTask(world, win, 'two');
  const temporary = path.join(world.env.TMPDIR, 'escaped');
  const { stage } = await check(win, online.id, `${writes}; touch ${temporary} || true; ${connect(await service())}`);
  expect([stage, [...outside, temporary].filter(fs.existsSync)]).toEqual([{ type: 'exited', exitCode: 0 }, []]);
  const reader = await startTask(world, win, 'three', { access: 'read-only' });
  expect(await check(win, reader.id, 'touch inside')).toMatchObject({
    stage: { exitCode: 1 },
    output: expect.stringContaining('Read-only'),
  });
});

test("a check streams, outlasts Codex's ten seconds, and keeps the end of a long output", async ({ world }) => {
  taskProject(world);
  const win = world.open(checking('echo started; sleep 10.5; seq 400000'));
  const task = await startTask(world, win, 'one');
  const ending = check(win, task.id);
  await task.reaches('check', { stage: { type: 'running' }, output: 'started\n' });
  expect(await ending).toMatchObject({
    stage: { exitCode: 0 },
    output: expect.stringMatching(/^\[The start .{1,64000}\n400000\n$/s),
  });
});

test('only three checks run at once, and Cancel and the time limit end their processes', async ({ world }) => {
  taskProject(world);
  const settings = { setting: 'sleep 600 & echo $!; wait', seconds: 600 };
  const win = world.open({ checkSettings: () => settings });
  const tasks = [];
  for (const text of ['1', '2', '3', '4'])
    tasks.push(await startTask(world, win, text, { access: 'danger-full-access' }));
  for (const { id } of tasks) await win.tasks.startCheck(id);
  const started = { stage: { type: 'running' }, output: expect.stringMatching(/^\d+\n$/) };
  for (const task of tasks.slice(0, 3)) await task.reaches('check', started);
  await tasks[3].reaches('check', { stage: { type: 'waiting' } });
  const pidOf = (task) => Number(task.view().check.output);
  await win.tasks.jobs.cancel(tasks[0].id, 'check');
  await tasks[3].reaches('check', started);
  expect([isRunning(pidOf(tasks[0])), isRunning(pidOf(tasks[1]))]).toEqual([false, true]);

  const pids = tasks.map(pidOf);
  await win.actions.stopAll(await win.actions.atWork());
  await expect.poll(() => pids.filter(isRunning)).toEqual([]);
  settings.seconds = 1;
  expect((await check(win, tasks[0].id)).stage).toEqual({ type: 'timedOut', seconds: 1 });
});

test.runIf(process.platform === 'linux')(
  "a check has a loopback of its own, never sees our records, and reaches the machine's services only while allowed",
  async ({ world, win }) => {
    taskProject(world);
    const task = await startTask(world, win, 'one');
    const blind = `if ls ${world.storage}/jobs; then exit 9; fi`;
    expect((await check(win, task.id, `${blind}; ${SERVE_ITSELF}`)).stage).toMatchObject({ exitCode: 0 });

    await check(win, task.id, `${blind}; ${connect(await service())}`);
    await task.reaches('check', { stage: { exitCode: 1 }, blamesSandbox: true, wantsNetwork: true });
    await expect(win.tasks.sendCheck(task.id)).rejects.toThrow('sandbox');
    await win.tasks.chooseCheckNetwork(task.id, true);
    await task.reaches('check', { stage: { exitCode: 0 } });

    await win.tasks.chooseCheckNetwork(task.id, false);
    expect((await check(win, task.id)).stage).toMatchObject({ exitCode: 1 });
    await win.tasks.blameCode(task.id);
    expect((await win.tasks.sendCheck(task.id)).text).toContain('ECONNREFUSED');
  },
);

test.runIf(process.platform === 'linux').for([
  ['passes over the proxy', 'features.network_proxy=true) a=features.network_proxy=false'],
  ['refuses the profile', 'default_permissions=*) a=default_permissions=missing'],
])('with a Codex that %s, a check has no network until it is allowed', async ([, change], { world }) => {
  taskProject(world);
  const codex = path.join(world.scratch.root, 'other-codex');
  const script = `for a; do shift; case $a in ${change};; esac; set -- "$@" "$a"; done; exec ${CODEX} "$@"`;
  fs.writeFileSync(codex, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const win = world.open({ kept: false, executable: () => codex });
  const task = await startTask(world, win, 'one');
  const refused = await check(win, task.id, connect(await service()));
  expect(refused).toMatchObject({ stage: { exitCode: 1 }, ranOn: { network: 'none' } });
  await win.tasks.chooseCheckNetwork(task.id, true);
  await task.reaches('check', { stage: { exitCode: 0 } });
});
