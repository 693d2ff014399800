import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { thisMachine } from '../../src/codex/executable';
import { searchFolders } from '../../src/codex/installations';
import { editorEnvironment } from '../support/editorEnvironment';
import { CODEX, codexVersion } from '../support/scratchCodex';
import { onOldest, testAsInstalled as test } from '../support/world';
import { probe } from '../tools/probeChecks';

const report = async (win) =>
  Object.fromEntries(
    (await win.installation.report(new AbortController().signal)).map(({ subject, ...rest }) => [subject, rest]),
  );

test('Check Setup reports on a working Codex with no model call, and no prompt or secret', async ({
  world,
  model,
  relayed: win,
}) => {
  fs.appendFileSync(path.join(world.scratch.home, 'config.toml'), 'experimental_bearer_token = "SECRET-TOKEN"\n');
  await win.converse(['SECRET-PROMPT']);
  const found = await report(win);
  expect(Object.values(found).filter(({ ok }) => !ok)).toEqual([]);
  expect(found).toMatchObject({
    Binary: { text: win.faults.executable },
    Version: { text: expect.stringMatching(/^0\.\d+\.\d+ \(tested\)/) },
    Home: { text: expect.stringContaining('1 threads') },
    Models: { text: expect.stringContaining('gpt-5.5') },
    'codex exec fork': { text: 'Available' },
    Snapshots: { text: '0 kB of at most 2 GB' },
  });
  expect(JSON.stringify(found)).not.toContain('SECRET');
  expect(model.requests).toHaveLength(1);
});

test('a missing, an old and a signed-out Codex are told apart', async ({ world, relayed: win }) => {
  expect(await world.open({ kept: false, executable: () => '', env: { PATH: '' } }).installation.problem(false)).toBe(
    'noCodex',
  );
  const old = world.open({ kept: false, codex: codexVersion('0.147.0') });
  expect([await old.installation.problem(false), old.faults.pids()]).toEqual([null, []]);
  expect(await old.installation.problem(true)).toBe('oldCodex');
  expect(await report(old)).toMatchObject({
    Version: { ok: false },
    'codex exec fork': { ok: false },
    'codex queue': { ok: false },
  });
  fs.appendFileSync(path.join(world.scratch.home, 'config.toml'), 'requires_openai_auth = true\n');
  expect(await win.installation.problem(true)).toBe('signedOut');
});

test('a home that is missing or is the wrong folder names the setting, and Codex is not started on it', async ({
  world,
}) => {
  const { project, root } = world.scratch;
  fs.writeFileSync(path.join(project, 'README.md'), '');
  for (const home of [path.join(root, 'missing'), project]) {
    const win = world.open({ kept: false, home });
    expect([await win.installation.problem(false), await win.installation.problem(true)]).toEqual([
      'badHome',
      'badHome',
    ]);
    const found = await report(win);
    expect(found.Home).toEqual({ ok: false, setting: 'home', text: expect.stringContaining('codexThreads.home') });
    expect([found['Sign-in'], win.faults.pids()]).toEqual([undefined, []]);
  }
  expect(
    await world.open({ kept: false, home: path.join(world.env.HOME, '.codex') }).installation.problem(false),
  ).toBeNull();
});

test('an executable that is missing or is not Codex names the setting', async ({ world }) => {
  const named = { ok: false, setting: 'executable', text: expect.stringContaining('codexThreads.executable') };
  const missing = world.open({
    executable: () => '/no/such/codex',
    env: { PATH: editorEnvironment(world.scratch).PATH },
  });
  expect(await missing.installation.problem(false)).toBe('badExecutable');
  expect(await report(missing)).toMatchObject({ Binary: named, Version: { ok: true } });

  const node = world.open({ executable: () => process.execPath });
  expect([await node.installation.problem(true), await node.installation.problem(false)]).toEqual([
    'badExecutable',
    'badExecutable',
  ]);
  const found = await report(node);
  expect([found.Version, found['Sign-in']]).toEqual([named, undefined]);
});

test("the Codex in OpenAI's extension is used when there is no other, and is updated with that extension", async ({
  world,
}) => {
  const extension = path.join(world.scratch.root, 'openai.chatgpt-26.1');
  const options = { executable: () => '', openAiExtension: () => extension, env: { PATH: '' } };
  const codex = path.join(String(searchFolders(thisMachine({}, extension)).at(-1)), 'codex');
  fs.mkdirSync(path.dirname(codex), { recursive: true });
  fs.writeFileSync(codex, '', { mode: 0o755 });
  const { installation } = world.open(options);
  expect([(await installation.launch([])).file, await installation.update()]).toEqual([codex, { type: 'extension' }]);
});

test.skipIf(onOldest)('on Windows, Check Setup says whether the sandbox is set up', async ({ world }) => {
  const win = world.open({ kept: false, onWindows: true });
  // Codex on Linux answers this request too, but never with "ready".
  expect((await report(win))['Windows sandbox']).toEqual({ ok: false, text: expect.stringContaining('Not set up') });
  win.faults.next('windowsSandbox/readiness', { result: { status: 'ready' } });
  expect((await report(win))['Windows sandbox']).toEqual({ ok: true, text: 'Ready' });
});

test('the probe passes the CLI under test, and fails one that is too old', async () => {
  expect((await probe(CODEX)).map(({ error }) => error)).toEqual([null, null, null, null, null]);
  expect((await probe(codexVersion('0.147.0')))[0].error).toMatch(/too old/);
});
