import fs from 'node:fs';
import path from 'node:path';
import { execaSync } from 'execa';
import { expect, vi } from 'vitest';
import { forkSettings } from '../../src/threads/actions/forks/forkSettings';
import type { HeadlessControl } from '../../src/threads/actions/forks/headless';
import type { HeadlessRequest } from '../../src/threads/actions/forks/headlessRequest';
import { CODEX, codexVersion, PROJECT_ROOT } from '../support/scratchCodex';
import { testAsInstalled as base, type TestWindow, type World } from '../support/world';

type Fork = (
  request: Partial<HeadlessRequest>,
  control?: HeadlessControl,
) => ReturnType<TestWindow['actions']['forkHeadless']>;

const test = base.extend<{ source: string; fork: Fork }>({
  // Without the fault relay, which takes stdin for JSON.
  win: ({ world }, use) => use(world.open({ executable: () => CODEX })),
  source: async ({ win }, use) => use(await win.converse(['one'], { model: 'mine', effort: 'high' })),
  fork: ({ win, source }, use) =>
    use((request, control) =>
      win.actions.forkHeadless({ threadId: source, skipGitRepoCheck: true, ...request }, control),
    ),
});

/** Starts a fork and gives its id as soon as there is one. `outcome` is its result or its error. */
async function begin(fork: Fork, request: Partial<HeadlessRequest>, signal?: AbortSignal) {
  let id = '';
  const onStart = (threadId: string) => {
    id = threadId;
  };
  const outcome = fork(request, { signal, onStart }).catch((error) => error);
  await expect.poll(() => id).not.toBe('');
  return { id, outcome };
}

/** Has the model touch each file, and tells which of them came to exist. */
async function writes(world: World, fork: Fork, request: Partial<HeadlessRequest>) {
  const files = { inside: path.join(world.scratch.project, 'in'), outside: path.join(world.scratch.root, 'out') };
  for (const file of Object.values(files)) fs.rmSync(file, { force: true });
  world.model.steps('write', (reply) => reply.run(`touch ${files.inside}; touch ${files.outside}`));
  await fork({ text: 'write', ...request });
  return Object.keys(files).filter((name) => fs.existsSync(files[name]));
}

test("a headless fork has the source's history, model, effort and folder, and logs its events", async ({
  world,
  model,
  win,
  source,
  fork,
}) => {
  const result = await fork({ text: 'two' });
  const { threadId } = result;
  expect(result).toEqual({ threadId, sourceThreadId: source, exitCode: 0, lastMessage: 'Reply to two' });
  expect(model.requests.at(-1)).toMatchObject({ threadId, prompts: ['one', 'two'], model: 'mine', effort: 'high' });
  expect(win.catalog.threads.get(threadId)).toMatchObject({ forkedFromId: source, cwd: world.scratch.project });
  expect(await win.turns(threadId)).toMatchObject([{ inherited: true }, { inherited: false, status: 'completed' }]);
  expect(await win.turns(source)).toHaveLength(1);
  for (const event of ['thread.started', 'turn.started', 'item.completed agent_message', 'turn.completed'])
    expect(win.logged).toContain(`[${threadId}] ${event}`);
});

test('with no prompt it only forks, and the fork can be carried on', async ({ model, win, fork }) => {
  const { threadId, lastMessage } = await fork({});
  expect([lastMessage, model.requests.length]).toEqual([null, 1]);
  await win.send(threadId, 'later');
  await win.settled(threadId);
  expect(model.seen(threadId)).toEqual(['one', 'later']);
});

test('any prompt arrives intact', async ({ model, fork }) => {
  model.on(/./, (_request, reply) => reply.say('Read.'));
  for (const text of ['-', '--help', ' "$(id)" `a`\r\n\u2028 日本語 🙂\n', `long ${'x'.repeat(300_000)}`]) {
    await fork({ text, config: { model_context_window: 10_000_000 } });
    expect(model.requests.at(-1)?.prompt === text, text.slice(0, 20)).toBe(true);
  }
});

test('the model, folder, images, schema and last-message file reach Codex', async ({ world, model, win, fork }) => {
  const cwd = fs.mkdtempSync(path.join(world.scratch.root, 'other '));
  fs.copyFileSync(path.join(PROJECT_ROOT, 'media/icon.png'), path.join(cwd, '-a b.png'));
  fs.writeFileSync(path.join(cwd, 'schema.json'), '{"type":"object","description":"the schema"}');
  const files = { images: ['-a b.png'], outputSchema: 'schema.json', outputLastMessage: 'last.txt' };
  const { threadId } = await fork({ text: 'look', cwd, model: 'other', ...files });
  expect(model.requests.at(-1)?.model).toBe('other');
  expect(model.requests.at(-1)?.raw).toContain('data:image/png');
  expect(model.requests.at(-1)?.raw).toContain('the schema');
  expect(fs.readFileSync(path.join(cwd, 'last.txt'), 'utf8')).toBe('Reply to look');
  expect(win.catalog.threads.get(threadId)?.cwd).toBe(cwd);
});

test('config overrides and feature switches reach Codex', async ({ world, model, fork }) => {
  await fork({ text: 'a', config: { model: 'theirs' }, disable: ['shell_tool'] });
  expect(model.requests.at(-1)?.model).toBe('theirs');
  expect(model.requests.at(-1)?.raw).not.toContain('"name":"exec_command"');
  const file = path.join(world.scratch.home, 'config.toml');
  fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace('[features]', '[features]\nshell_tool = false'));
  await fork({ text: 'b', config: ['model_reasoning_effort="low"'], enable: ['shell_tool'] });
  expect(model.requests.at(-1)?.effort).toBe('low');
  expect(model.requests.at(-1)?.raw).toContain('"name":"exec_command"');
});

test("strictConfig refuses an unknown key, and ignoreUserConfig does not read the user's", async ({
  world,
  model,
  fork,
}) => {
  await fork({ text: 'strict', strictConfig: true });
  world.scratch.configure('no_such_key = 1\ndeveloper_instructions = "from the user config"');
  await expect(fork({ text: 'strict', strictConfig: true })).rejects.toThrow(/no_such_key/);
  const config = {
    check_for_update_on_startup: false,
    'analytics.enabled': false,
    'model_providers.mock': { name: 'mock', base_url: model.url, wire_api: 'responses' },
    model_provider: 'mock',
  };
  await fork({ text: 'bare', ignoreUserConfig: true, strictConfig: true, config, disable: ['plugins', 'apps'] });
  expect(model.requests.at(-1)?.prompt).toBe('bare');
  expect(model.requests.at(-1)?.raw).not.toContain('from the user config');
});

test('ignoreRules runs a command that a rule forbids', async ({ world, model, fork }) => {
  fs.mkdirSync(path.join(world.scratch.home, 'rules'), { recursive: true });
  const rule = 'prefix_rule(pattern=["touch"], decision="forbidden")';
  fs.writeFileSync(path.join(world.scratch.home, 'rules/default.rules'), rule);
  expect(await writes(world, fork, { fullAuto: true })).toEqual([]);
  expect(model.requests.at(-1)?.toolOutputs.join()).toMatch(/forbid/);
  expect(await writes(world, fork, { fullAuto: true, ignoreRules: true })).toEqual(['inside']);
});

test('a fork gets more access than its source only when the caller asks', async ({ world, fork }) => {
  const { root, configure } = world.scratch;
  configure(`sandbox_mode = "danger-full-access"\nsandbox_workspace_write.writable_roots = ["${root}"]`);
  const cases: [Partial<HeadlessRequest>, string[]][] = [
    [{}, []],
    [{ fullAuto: true }, ['inside']],
    [{ access: 'workspace-write' }, ['inside']],
    [{ fullAuto: true, sandbox: 'read-only', config: { sandbox_mode: 'danger-full-access' } }, []],
    [{ fullAuto: true, config: { 'sandbox_workspace_write.writable_roots': [root] } }, ['inside', 'outside']],
    [{ dangerouslyBypassApprovalsAndSandbox: true, dangerouslyBypassHookTrust: true }, ['inside', 'outside']],
  ];
  for (const [request, written] of cases)
    expect(await writes(world, fork, request), JSON.stringify(request)).toEqual(written);
});

test("a fork keeps its source's writable roots and network limit, whatever the config says now", async ({
  world,
  win,
  fork,
}) => {
  const { root, configure } = world.scratch;
  configure(`sandbox_workspace_write.writable_roots = ["${root}"]`);
  const threadId = await win.converse(['wide'], { access: 'workspace-write' });
  configure('sandbox_workspace_write.network_access = true');
  expect(await writes(world, fork, { threadId })).toEqual(['inside', 'outside']);
  const { settings } = await win.parts.home.state(String(world.model.requests.at(-1)?.threadId));
  expect(settings.sandbox).toMatchObject({ writableRoots: [root], networkAccess: false });
});

test("a fork keeps its source's permission profile", async ({ world, win, fork }) => {
  const profile = `permissions.mine.filesystem = { ":root" = "read", "${world.scratch.project}" = "write" }`;
  world.scratch.configure(`default_permissions = "mine"\n${profile}`);
  const threadId = await win.converse(['profiled']);
  world.scratch.configure(`default_permissions = ":danger-full-access"\n${profile}`);
  expect(await writes(world, fork, { threadId })).toEqual(['inside']);
});

test('a fork gets no write that its source would have had to ask for', async ({ world, win, source, fork }) => {
  const settings = await forkSettings(win.parts.routes, source, { access: 'workspace-write' });
  const granular = { sandbox_approval: true, rules: true, mcp_elicitations: true };
  for (const [approvalPolicy, written] of [
    ['untrusted', []],
    [{ granular }, ['inside']],
  ] as const) {
    const server = await win.parts.servers.for(source);
    const strict = await server.fork(source, null, { ...settings, approvalPolicy });
    win.parts.sessions.attach(server, strict);
    await win.send(strict.id, 'strict');
    await win.settled(strict.id);
    expect(await writes(world, fork, { threadId: strict.id })).toEqual(written);
  }
});

for (const ephemeral of [false, true]) {
  const kind = ephemeral ? 'an ephemeral fork' : 'a saved fork';

  test(`${kind} streams into the panel's view while it runs`, async ({ world, model, win, fork }) => {
    const go = path.join(world.scratch.project, 'go');
    const command = 'until [ -e go ]; do sleep 0.05; done; echo over';
    model.steps(
      'work',
      (reply) => reply.patch('*** Add File: new.txt\n+hi'),
      (reply) => reply.run(command, { yield_time_ms: 30_000 }),
    );
    const { id, outcome } = await begin(fork, { text: 'work', ephemeral, fullAuto: true });
    const watched = await win.views.watch(await win.catalog.require(id));
    let shown = await watched.snapshot();
    watched.onDidChange.on(async () => {
      shown = await watched.snapshot();
    });
    const items = () => shown.turns.at(-1)?.items;
    await expect.poll(items).toContainEqual(expect.objectContaining({ command, status: 'running' }));
    await expect.poll(() => shown.view).toMatchObject({ title: 'work', status: 'running', access: 'workspace-write' });
    fs.writeFileSync(go, '');
    expect(await outcome).toMatchObject({ threadId: id, lastMessage: 'Finished work' });
    await expect
      .poll(items)
      .toMatchObject([
        { type: 'user', text: 'work' },
        ephemeral ? { input: expect.stringMatching(/^add .*new.txt$/) } : { changes: [{ kind: 'add', diff: 'hi\n' }] },
        { type: 'command', output: 'over\n', exitCode: 0 },
        { text: 'Finished work' },
      ]);
    await expect.poll(() => shown.view.status).toBe('idle');
    expect((await win.turns(id)).at(-1)?.status).toBe('completed');
    expect((await win.catalog.list()).some((thread) => thread.id === id)).toBe(!ephemeral);
    watched.dispose();
  });

  test(`${kind} that fails rejects with the model's cause and reads as failed`, async ({ model, win, fork }) => {
    model.on('bad', (_request, reply) => reply.fail(400, { message: 'No such thing.' }));
    const { id, outcome } = await begin(fork, { text: 'bad', ephemeral });
    const message = expect.stringContaining('code 1: No such thing.');
    expect(await outcome).toMatchObject({ code: 'failed', exitCode: 1, threadId: id, message });
    expect(await win.statusOf(id)).toBe('failed');
  });

  test(`Stop ends ${kind}`, async ({ model, win, fork }) => {
    model.slow('slow');
    const { id, outcome } = await begin(fork, { text: 'slow', ephemeral });
    await win.reached('slow');
    await win.actions.stop(id);
    expect((await win.turns(id)).at(-1)?.status).toBe('interrupted');
    expect(await win.statusOf(id)).toBe('idle');
    expect(await outcome).toMatchObject({ code: 'cancelled', threadId: id });
  });
}

let sleepSerial = 0;

/** Has the model run two real sleeps, one in a session of its own. The result counts those alive. */
function sleeps(world: World) {
  const sleep = `sleep 100.${process.pid}${++sleepSerial}`;
  const detached = `perl -MPOSIX -e 'setsid; exec @ARGV' ${sleep}`;
  world.model.steps('sleep', (reply) => reply.run(`${detached} & ${sleep}`, { yield_time_ms: 30_000 }));
  const commands = () => execaSync('ps', ['-A', '-o', 'args=']).stdout.split('\n');
  return () => commands().filter((line) => line.trim() === sleep).length;
}

for (const sandbox of ['workspace-write', 'danger-full-access'] as const) {
  test(`cancel ends the commands that Codex started under ${sandbox}`, async ({ world, fork }) => {
    const alive = sleeps(world);
    const cancelling = new AbortController();
    const { outcome } = await begin(fork, { text: 'sleep', sandbox }, cancelling.signal);
    await expect.poll(alive).toBe(2);
    cancelling.abort();
    expect(await outcome).toMatchObject({ code: 'cancelled' });
    await expect.poll(alive).toBe(0);
  });
}

test('a timeout ends the commands that Codex started', async ({ world, fork }) => {
  const alive = sleeps(world);
  // The run's deadline is the only timer of this length, and is made to pass once the commands are running.
  const timeoutMs = 7_654_321;
  const timers = vi.spyOn(globalThis, 'setTimeout');
  const { id, outcome } = await begin(fork, { text: 'sleep', sandbox: 'danger-full-access', timeoutMs });
  const expire = timers.mock.calls.find(([, ms]) => ms === timeoutMs)?.[0];
  timers.mockRestore();
  await expect.poll(alive).toBe(2);
  expire?.();
  expect(await outcome).toMatchObject({ code: 'timeout', threadId: id });
  await expect.poll(alive).toBe(0);
});

test('closing the window ends a run and its commands', async ({ world, win, fork }) => {
  const alive = sleeps(world);
  const { outcome } = await begin(fork, { text: 'sleep', sandbox: 'danger-full-access' });
  await expect.poll(alive).toBe(2);
  await win.dispose();
  expect(await outcome).toMatchObject({ code: 'cancelled' });
  await expect.poll(alive).toBe(0);
});

test('a request that cannot run says why, and nothing reaches the model', async ({ model, win, fork }) => {
  const cases: [Partial<HeadlessRequest>, RegExp][] = [
    [{ threadId: '--last' }, /not a valid thread id/],
    [{ threadId: '01a2ae38-0000-7000-8000-000000000000' }, /There is no thread/],
    [{ text: ' ' }, /empty/],
    [{ images: ['gone.png'] }, /gone.png does not exist/],
    [{ images: ['a,b.png'] }, /commas/],
    [{ outputLastMessage: 'gone/last.txt' }, /gone does not exist/],
    [{ timeoutMs: 0 }, /timeoutMs must be/],
    [{ timeoutMs: 1 }, /timed out after 1 ms/],
    [{ sandbox: 'read-only', access: 'workspace-write' }, /differ/],
    [{ sandbox: 'read-only', dangerouslyBypassApprovalsAndSandbox: true }, /would remove the read-only sandbox/],
    [{ text: undefined, ephemeral: true }, /code 1: .*require a prompt/s],
  ];
  for (const [request, message] of cases) await expect(fork({ text: 'x', ...request })).rejects.toThrow(message);
  await expect(fork({ text: 'x', skipGitRepoCheck: false })).rejects.toMatchObject({ code: 'outsideGit' });
  await expect(fork({ text: 'x' }, { signal: AbortSignal.abort() })).rejects.toMatchObject({ code: 'cancelled' });
  expect(model.requests).toHaveLength(1);
  expect(await win.catalog.list()).toHaveLength(1);
});

test("the cause of an exit is not lost behind Codex's backtrace", async ({ world, source }) => {
  const { actions } = world.open({ executable: () => CODEX, env: { RUST_BACKTRACE: '1' } });
  const forking = actions.forkHeadless({ threadId: source, text: 'x', enable: ['no_such_feature'] });
  await expect(forking).rejects.toThrow(/code 1: Error: .*no_such_feature$/);
});

test('Codex 0.147.0 is reported as having no exec fork', async ({ world, model, source }) => {
  const old = codexVersion('0.147.0');
  const forking = world.open({ executable: () => old }).actions.forkHeadless({ threadId: source, text: 'x' });
  await expect(forking).rejects.toMatchObject({ code: 'unsupported', message: expect.stringContaining('Update') });
  expect(model.requests).toHaveLength(1);
});

test('exit code 0 with no new id is an error of its own', async ({ world, source }) => {
  const executable = path.join(world.scratch.root, 'silent-codex');
  for (const output of ['not JSON', `{"type":"thread.started","thread_id":"${source}"}`]) {
    const script = `#!/bin/sh\n[ "$3" = --help ] && exec "${CODEX}" "$@"\necho '${output}'\n`;
    fs.writeFileSync(executable, script, { mode: 0o755 });
    const forking = world.open({ executable: () => executable }).actions.forkHeadless({ threadId: source, text: 'x' });
    await expect(forking).rejects.toMatchObject({ code: 'noNewId', exitCode: 0, threadId: null });
  }
});

test('a headless fork of a running thread says that it has the unfinished turn', async ({
  model,
  win,
  source,
  fork,
}) => {
  expect(await fork({ text: 'while idle' })).not.toHaveProperty('notice');
  const finish = model.slow('two');
  await win.send(source, 'two');
  await win.reached('two');
  const onStart = vi.fn();
  const { threadId, notice } = await fork({ text: 'meanwhile' }, { onStart });
  finish();
  expect(model.requests.at(-1)?.prompts).toContain('two');
  expect(notice).toMatch(/middle of a turn/);
  expect(onStart).toHaveBeenCalledWith(threadId, notice);
});
