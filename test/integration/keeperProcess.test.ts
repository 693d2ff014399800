import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import pidtree from 'pidtree';
import { expect, onTestFinished, vi } from 'vitest';
import WebSocket from 'ws';
import { AppServer } from '../../src/codex/appServer/appServer';
import { isRunning } from '../support/faults';
import { installKeeper, keepersIn } from '../support/keepers';
import { CODEX } from '../support/scratchCodex';
import { onOldest, testAsInstalled as test, type World } from '../support/world';

const kept = (world: World, options = {}) => world.open({ kept: true, ...options });
const keepers = (world: World) => keepersIn(world.storage);
const allGone = (pids: number[]) => expect.poll(() => pids.filter(isRunning)).toEqual([]);
const commandLines = (pids: number[]) =>
  execFileSync('ps', ['-o', 'pid=,args=', '-p', pids.join()], { encoding: 'utf8' });

test('two windows that start together get one keeper, which exits when they have gone and nothing is left', async ({
  world,
}) => {
  const windows = [0, 1].map(() => kept(world, { timings: { keeperIdleMs: 300 } }));
  const ids = await Promise.all(windows.map((win, index) => win.converse([`from ${index}`])));
  const [keeper, ...others] = keepers(world);
  expect(others).toEqual([]);
  const pids = await pidtree(keeper.pid, { root: true });
  await windows[0].dispose();
  await Promise.all(ids.map(world.released));
  // Codex 0.149 lets go of a thread only as its server ends.
  expect(onOldest || isRunning(keeper.pid)).toBe(true);
  await windows[1].dispose();
  await allGone(pids);
  expect(fs.readdirSync(path.dirname(keeper.file))).toEqual([expect.stringMatching(/\.log$/)]);
  expect(windows.flatMap(({ warnings }) => warnings)).toEqual([]);
});

test('the server refuses a connection without the token, which is only in a private file', async ({ world, model }) => {
  model.steps('look', (reply) => reply.run('env'));
  const win = kept(world);
  const id = await win.converse(['look']);
  const [{ pid, server, file }] = keepers(world);
  for (const headers of [{}, { authorization: `Bearer ${'0'.repeat(64)}` }]) {
    const [error] = await once(new WebSocket(`ws://127.0.0.1:${server.port}`, { headers }), 'error');
    expect(error.message).toContain('401');
  }
  const lines = commandLines(await pidtree(pid, { root: true }));
  const environment = JSON.stringify(await win.turns(id));
  expect([lines.includes('--listen ws://127.0.0.1:0'), environment.includes('CODEX_HOME=')]).toEqual([true, true]);
  expect(environment).not.toMatch(/ELECTRON_RUN_AS_NODE|NODE_CHANNEL/);
  for (const text of [lines, environment, win.logged.join(), fs.readFileSync(win.keeperLog, 'utf8')])
    expect(text).not.toContain(server.token);
  expect([file, path.dirname(file), win.keeperLog].map((each) => fs.statSync(each).mode & 0o077)).toEqual([0, 0, 0]);
  expect(Number(execFileSync('ps', ['-o', 'pgid=', '-p', String(pid)]))).toBe(pid);
});

test("a stale record whose process id and ports are now someone else's is not trusted, and that process is left alone", async ({
  world,
}) => {
  let heard = '';
  const stranger = net.createServer((socket) =>
    socket
      .on('error', () => {})
      .on('data', (data) => {
        heard += data;
        socket.write(data);
      }),
  );
  await once(stranger.listen(0, '127.0.0.1'), 'listening');
  world.onClose(() => stranger.close());
  const { port } = stranger.address() as net.AddressInfo;
  const bystander = spawn('sleep', ['600']);
  world.onClose(() => bystander.kill());
  const stale = { id: randomUUID(), pid: bystander.pid, workspace: '', build: '', host: os.hostname() };
  const writer = kept(world, { trusted: () => false });
  await writer.parts.keepers.publish({ ...stale, server: { port, door: port, token: 'the-secret' } });

  await kept(world).converse(['one']);
  expect(heard).toMatch(/^(\+[0-9a-f]{64}\n)+$/);
  expect(keepers(world).map(({ id }) => id === stale.id)).toEqual([false]);
  expect(isRunning(Number(bystander.pid))).toBe(true);
});

test.for(['keeper', 'server'])(
  'when the %s is killed, nothing is orphaned, the window says so, and the work can be continued',
  async (victim, { world, model }) => {
    model.steps('work', (reply) => reply.run('sleep 601; true', { yield_time_ms: 30_000 }));
    const win = kept(world);
    const id = await win.start('work', { access: 'danger-full-access' });
    await win.item(id, { type: 'command', status: 'running' });
    await win.queue(id, 'next');
    await win.steer(id, 'unread');
    const [{ pid }] = keepers(world);
    await expect.poll(() => fs.readFileSync(win.keeperLog, 'utf8')).toMatch(/Codex has \d+ processes.*sleep/);
    const children = await pidtree(pid).then((pids) => pids.filter(isRunning));
    const server = Number(/(\d+) .*--listen/.exec(commandLines(children))?.[1]);
    process.kill(victim === 'keeper' ? pid : -server, 'SIGKILL');

    await allGone(children);
    await expect
      .poll(() => win.warnings)
      .toEqual([expect.stringMatching(victim === 'keeper' ? /keeper.*killed/ : /SIGKILL/)]);
    await expect.poll(() => win.messages.cutOff()).toEqual([id]);
    await expect.poll(() => win.states(id)).toEqual(['next: queued', 'unread: notSent']);
    await win.messages.continueTurn(id);
    await win.settled(id);
    expect(model.seen(id)).toEqual(['work', expect.stringContaining('was cut off'), 'next']);
    await expect.poll(() => keepers(world).length).toBe(1);
  },
);

test('a keeper that cannot start leaves the window its own server, and says so', async ({ world }) => {
  const win = kept(world, { keeperProgram: () => path.join(world.scratch.root, 'removed.js') });
  const id = await win.start('one');
  expect(win.warnings).toEqual([expect.stringContaining('closing this window will interrupt its turns')]);
  expect(win.catalog.endsWithWindow(id)).toBe(true);
  await win.settled(id);
});

test('an untrusted workspace starts no keeper, and connects to none', async ({ world, model }) => {
  model.slow('slow');
  const id = await kept(world, { workspace: 'shop' }).start('slow');
  const untrusted = kept(world, { trusted: () => false });
  await expect(untrusted.start('two')).rejects.toThrow(/untrusted/);
  expect([await untrusted.statusOf(id), untrusted.parts.connections.origins.size]).toEqual(['running', 0]);
  expect(keepers(world)).toHaveLength(1);
});

test("after an update, a running turn ends in the old server although the old extension's folder is gone, and the rest runs in a new one", async ({
  world,
  model,
}) => {
  const release = (version: string) => {
    const program = installKeeper(path.join(world.scratch.root, version));
    return kept(world, { keeperProgram: () => program, clientVersion: version, env: { RELEASE: version } });
  };
  for (const prompt of ['queued', 'new']) model.steps(prompt, (reply) => reply.run('echo $RELEASE'));
  const finish = model.slow('slow');
  const [before, unreloaded] = [release('old'), release('old')];
  const id = await before.start('slow');
  await before.queue(id, 'queued');
  await before.dispose();
  fs.rmSync(path.join(world.scratch.root, 'old'), { recursive: true });
  const old = await pidtree(keepers(world)[0].pid, { root: true });

  const after = release('new');
  await after.item(await after.converse(['new']), { output: 'new\n' });
  await unreloaded.item(await unreloaded.converse(['new']), { output: 'new\n' });
  expect([await after.statusOf(id), unreloaded.warnings]).toEqual(['running', []]);
  await Promise.all([after.dispose(), unreloaded.dispose()]);
  finish();
  await allGone(old);
  await expect
    .poll(() => model.requests.findLast(({ threadId }) => threadId === id)?.toolOutputs)
    .toEqual([expect.stringMatching(/\bnew\n/)]);
  expect(model.seen(id)).toEqual(['slow', 'queued']);
  expect([keepers(world).length, after.warnings]).toEqual([1, []]);
});

test('a change of executable gives the next message a new server, and leaves a running turn alone', async ({
  world,
  model,
}) => {
  const other = path.join(world.scratch.root, 'other codex');
  fs.writeFileSync(other, `#!/bin/sh\nCOPY=other exec "${CODEX}" "$@"\n`, { mode: 0o755 });
  let executable = CODEX;
  model.steps('which', (reply) => reply.run('echo $COPY'));
  const finish = model.slow('slow');
  const win = kept(world, { executable: () => executable });
  const id = await win.start('slow');
  executable = other;
  await win.item(await win.converse(['which']), { output: 'other\n' });
  finish();
  await win.settled(id);
  await win.send(id, 'which');
  await win.item(id, { output: 'other\n' });
  await expect.poll(() => keepers(world).length).toBe(1);
  expect(win.warnings).toEqual([]);
});

/** Has `first` run once, after a window has chosen its server and before it makes this call there. */
function before(method: 'startThread' | 'resume', first: (server: AppServer) => Promise<unknown>) {
  const spy = vi.spyOn(AppServer.prototype, method).mockImplementation(async function (this: AppServer, ...args) {
    spy.mockRestore();
    await first(this);
    return this[method](...args);
  });
  onTestFinished(() => spy.mockRestore());
}

test('a keeper that is replaced just as a window starts a thread in it lets that turn run', async ({ world }) => {
  const win = kept(world, { timings: { pollMs: 100 } });
  before('startThread', async (server) => {
    win.parts.own.retire(server);
    await expect.poll(() => fs.readFileSync(win.keeperLog, 'utf8')).toMatch(/The keeper (exits|stays)/);
  });
  await win.converse(['one']);
  expect(win.warnings).toEqual([]);
});

test.runIf(onOldest)('a server that is ended to free its threads waits for a message on its way', async ({ world }) => {
  const win = kept(world);
  const id = await win.converse(['one']);
  await expect.poll(() => win.parts.sessions.live(id)).toBeFalsy();
  const notes = path.join(world.storage, 'server-locks');
  fs.mkdirSync(notes, { recursive: true });
  before('resume', async (server) => {
    const watcher = fs.watch(notes);
    const decided = new Promise((resolve) =>
      watcher.on(
        'change',
        (_kind, name) => /ending/.test(`${name}`) && !fs.existsSync(`${notes}/${name}`) && resolve(0),
      ),
    );
    await Promise.race([decided, server.transport.closed]).finally(() => watcher.close());
  });
  await win.send(id, 'two');
  await win.settled(id);
  expect(world.model.seen(id)).toEqual(['one', 'two']);
});

test('a keeper leaves alone a queue that has a message in a newer format', async ({ world, model }) => {
  const finish = model.slow('slow');
  const win = kept(world, { timings: { keeperIdleMs: 300 } });
  const id = await win.start('slow');
  for (const text of ['newer', 'older']) await win.queue(id, text);
  await win.dispose();
  const folder = path.join(world.storage, 'outbox');
  const files = fs
    .readdirSync(folder)
    .filter((name) => name.endsWith('.json'))
    .map((name) => path.join(folder, name));
  const file = String(files.find((each) => fs.readFileSync(each, 'utf8').includes('"newer"')));
  const newer = JSON.stringify({ ...JSON.parse(fs.readFileSync(file, 'utf8')), version: 99 });
  fs.writeFileSync(`${file}.new`, newer);
  fs.renameSync(`${file}.new`, file);
  finish();
  await expect.poll(() => keepers(world)).toEqual([]);
  expect([model.seen(id), fs.readFileSync(file, 'utf8')]).toEqual([['slow'], newer]);
});

test('an approval that nobody answers keeps the keeper only for its time, and its turn then reads as cut off', async ({
  world,
  model,
}) => {
  world.scratch.configure('approval_policy = "on-request"');
  model.steps('ask', (reply) => reply.runEscalated('true', 'It asks'));
  const win = kept(world, { timings: { keeperIdleMs: 0, unansweredMs: 2000 } });
  const id = await win.start('ask');
  await win.request(id);
  await win.dispose();
  await expect.poll(() => keepers(world)).toEqual([]);
  expect(fs.readFileSync(win.keeperLog, 'utf8')).toContain('exits: nobody has answered');
  expect((await kept(world).views.news()).cutOff).toEqual([id]);
});
