import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { NOT_FOUND } from '../../src/codex/executable';
import { isRunning } from '../support/faults';
import { CODEX, codexVersion } from '../support/scratchCodex';
import { shortenDeadline, testAsInstalled as test, type World } from '../support/world';

/** A folder with links to these programs. */
function folderWith(folder: string, programs: Record<string, string>) {
  fs.mkdirSync(folder, { recursive: true });
  for (const [name, target] of Object.entries(programs)) fs.symlinkSync(target, path.join(folder, name));
  return folder;
}

function script(world: World, body: string) {
  const file = path.join(fs.mkdtempSync(path.join(world.scratch.root, 'script-')), 'codex');
  fs.writeFileSync(file, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  return file;
}

const pathWithCodex = (world: World) =>
  `${folderWith(path.join(world.scratch.root, 'my bin'), { codex: CODEX })}:${process.env.PATH}`;

test('an unusable setting is warned about once, and codex is taken from PATH', async ({ world }) => {
  const win = world.open({ executable: () => '/no/such/codex', env: { PATH: pathWithCodex(world) } });
  await win.converse(['hello']);
  await win.parts.runner.run(['--version']);
  expect(win.warnings).toEqual([expect.stringContaining('/no/such/codex')]);
});

test('empty and relative PATH entries are ignored, and with no Codex threads are still listed', async ({
  world,
  relayed: win,
}) => {
  const id = await win.converse(['hello']);
  const relative = path.relative(process.cwd(), path.dirname(script(world, 'exit 0')));
  const bare = world.open({ kept: false, executable: () => '', env: { PATH: `:.:${relative}` } });
  await expect(bare.actions.start({ cwd: world.scratch.project, text: 'hi' })).rejects.toThrow(NOT_FOUND);
  expect(await bare.catalog.list()).toMatchObject([{ id }]);
  await expect(bare.send(id, 'kept')).rejects.toThrow(NOT_FOUND);
  expect(await bare.states(id)).toEqual(['kept: notSent']);
});

test('Codex and its Node are found under nvm with a minimal PATH', async ({ world }) => {
  folderWith(path.join(world.env.HOME, '.nvm/versions/node/v20.1.0/bin'), { codex: CODEX, node: process.execPath });
  folderWith(path.join(world.env.HOME, '.nvm/versions/node/v9.0.0/bin'), { codex: script(world, 'exit 1') });
  const win = world.open({ executable: () => '', env: { PATH: world.scratch.project } });
  expect(await win.turns(await win.converse(['hello']))).toHaveLength(1);
});

test('a .cmd shim in a folder with spaces is run through Node, not through a shell', async ({ world }) => {
  const folder = folderWith(path.join(world.scratch.root, 'Program Files/npm'), {
    node_modules: path.resolve(CODEX, '../../../..'),
  });
  fs.writeFileSync(path.join(folder, 'codex.cmd'), '@ECHO off\r\n', { mode: 0o755 });
  const win = world.open({ executable: () => path.join(folder, 'codex.cmd') });
  expect(await win.turns(await win.converse(['hello']))).toHaveLength(1);
});

test('the failure of the chosen binary is final and has its last words, however much it printed', async ({ world }) => {
  const failing = script(world, `yes noise | head -n 200000 >&2; printf 'config is bröken' >&2; exit 7`);
  const win = world.open({ kept: false, executable: () => failing, env: { PATH: pathWithCodex(world) } });
  await expect(win.start('hi')).rejects.toThrow(/exited with code 7.*config is bröken/s);
  expect(world.model.requests).toEqual([]);
  expect(win.logged.length).toBeLessThan(1100);
});

test('a Codex older than 0.149 is told apart, with the remedy', async ({ world }) => {
  const win = world.open({ codex: codexVersion('0.147.0') });
  await expect(win.start('hi')).rejects.toThrow(/0\.147\.0 is too old.*Install or Update Codex/);
});

test('a server that answers initialize wrongly, or never, is ended', async ({ world }) => {
  const win = world.open({ kept: false });
  win.faults.next('initialize', { result: { hello: true } });
  await expect(win.start('hi')).rejects.toThrow(/initialize was not in the expected form/);
  win.faults.next('initialize', { request: 'lose' });
  shortenDeadline('initialize', 500);
  await expect(win.start('hi')).rejects.toThrow(/did not answer initialize/);
  expect(win.faults.pids().filter(isRunning)).toEqual([]);
});

test('nothing runs in an untrusted workspace', async ({ world }) => {
  const win = world.open({ kept: false, trusted: () => false });
  await expect(win.start('hi')).rejects.toThrow(/untrusted workspace/);
  expect(win.faults.pids()).toEqual([]);
});

test('closing the window ends Codex, even one that is stuck', async ({ model, relayed: win }) => {
  model.slow('hi');
  await win.start('hi');
  win.faults.signal('SIGSTOP');
  await win.dispose();
  await expect.poll(() => isRunning(-win.faults.pids()[0])).toBe(false);
});

test('after a crash the turn reads as unfinished, and the next action starts a new server', async ({
  model,
  relayed: win,
}) => {
  model.slow('hi');
  const id = await win.start('hi');
  win.faults.signal('SIGKILL');
  await win.settled(id, 'unfinished');
  await win.send(id, 'again');
  await win.settled(id);
  expect(model.seen(id)).toEqual(['hi', 'again']);
});
