import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startBareClient } from '../../bench/bareClient';
import { oldestCodex, PINNED_CODEX, scratchCodex } from '../../support/scratchCodex';
import { startScriptedModel } from '../../support/scriptedModel';
import { openHome, said } from '../../unit/rollouts/scratchHome';

async function startCodex(codex: string, config = '', thread: object = {}) {
  const model = await startScriptedModel();
  const scratch = scratchCodex(model.url, config);
  const client = await startBareClient(codex, scratch.env);
  onTestFinished(async () => {
    await client.close();
    await model.close();
    scratch.remove();
  });
  const id: string = (await client.request('thread/start', { cwd: scratch.project, ...thread })).thread.id;
  return { model, scratch, client, id, ...openHome(scratch.home) };
}

describe.each([
  ['0.177.3', PINNED_CODEX],
  ['0.149.0', oldestCodex()],
])('with Codex %s', (_version, codex) => {
  test('a thread and its forks with no turn each have the settings that Codex gave them', async () => {
    const config = `model_reasoning_effort = "high"
sandbox_workspace_write = { writable_roots = ["/opt"], network_access = true, exclude_slash_tmp = true }`;
    const { home, client, id, scratch } = await startCodex(codex, config, {
      sandbox: 'workspace-write',
      approvalPolicy: 'untrusted',
    });
    const turnId = await client.turn(id, 'Hello');
    const settings = {
      cwd: scratch.project,
      model: 'mock',
      modelProvider: 'mock',
      effort: 'high',
      sandbox: {
        mode: 'workspace-write',
        writableRoots: ['/opt'],
        networkAccess: true,
        excludeTmpdirEnvVar: false,
        excludeSlashTmp: true,
      },
      permissionProfile: null,
      approvalPolicy: 'untrusted',
      approvalsReviewer: 'user',
    };
    await expect
      .poll(() => home.state(id))
      .toMatchObject({ settings, usage: { total: 12_050 }, lastTurn: { status: 'completed' } });

    const fork = async (overrides: object) =>
      home.state((await client.request('thread/fork', { threadId: id, ...overrides })).thread.id);
    expect(await fork({ sandbox: 'read-only', model: 'other' })).toMatchObject({
      settings: { ...settings, model: 'other', sandbox: { mode: 'read-only' } },
      usage: { total: 12_050 },
      lastTurn: { id: turnId, inherited: true },
    });
    const cwd = scratch.env.HOME;
    expect((await fork({ sandbox: 'workspace-write', cwd })).settings).toEqual({
      ...settings,
      cwd,
      mode: 'default',
      serviceTier: null,
    });
  });

  test('a profile that the user defined is named, and not mistaken for workspace-write', async () => {
    const config =
      'default_permissions = "mine"\npermissions.mine.filesystem = { ":minimal" = "read", "/opt" = "write" }';
    const { home, client, id } = await startCodex(codex, config);
    await client.turn(id, 'Hello');
    await expect
      .poll(() => home.state(id))
      .toMatchObject({ settings: { permissionProfile: 'mine', sandbox: { mode: 'read-only' } } });
  });

  test('a usage limit is read with the time at which it lifts', async () => {
    const { home, client, id, model } = await startCodex(codex);
    const resetsAt = (Math.floor(Date.now() / 1000) + 3600) * 1000;
    model.on('Hello', (_request, reply) => reply.usageLimit(resetsAt));
    await client.turn(id, 'Hello');
    await expect
      .poll(() => home.state(id))
      .toMatchObject({ lastTurn: { status: 'failed', failure: { cause: 'usageLimit', resetsAt } } });
  });

  test('a watched history follows a turn, and a fork made during it sees it interrupted', async () => {
    const { home, client, id, model } = await startCodex(codex);
    home.watch();
    const history = await home.openHistory(id);
    const release = model.slow('Slow');
    const running = client.turn(id, 'Slow', { clientUserMessageId: 'mine' });
    await expect.poll(() => history.turns).toMatchObject([{ status: 'running', items: [{ text: 'Slow' }] }]);
    const fork = (await client.request('thread/fork', { threadId: id })).thread.id;
    release();
    const turnId = await running;
    await expect.poll(() => history.turns).toMatchObject([{ id: turnId, status: 'completed' }]);
    expect(said(history.turns)).toEqual(['Slow', 'Working on Slow. Done.']);
    expect(await home.readTurns(fork)).toMatchObject([{ id: turnId, status: 'interrupted', inherited: true }]);
    expect((await home.deliveries(id, [turnId])).get('mine')).toEqual({ turnId, text: 'Slow', opensTurn: true });
    expect((await home.deliveries(fork, [turnId])).size).toBe(0);
  });

  test('a review, which starts and ends under different ids, is one finished turn with its answer', async () => {
    const { home, client, id } = await startCodex(codex);
    await client.turn(id, 'Hello');
    home.watch();
    const history = await home.openHistory(id);
    await client.request('review/start', { threadId: id, target: { type: 'custom', instructions: 'Check' } });
    await expect.poll(() => history.turns.map((turn) => turn.status)).toEqual(['completed', 'completed']);
    expect(history.turns.map((turn) => said([turn]).at(-1))).toEqual(['Reply to Hello', 'Reply to Check']);
    expect((await home.lookup(id))?.lastTurnStatus).toBe('completed');
  });

  test('the writer of a thread is known, and is exec only for an exec run', async () => {
    const { home, client, id, model, scratch } = await startCodex(codex);
    await client.turn(id, 'Hello');
    expect(await home.writer(id)).toMatchObject({ exec: false });

    const release = model.slow('Slow');
    const args = [codex, '-c', 'model="mock"', 'exec', '--skip-git-repo-check', 'Slow'];
    const env = { PATH: process.env.PATH, ...scratch.env };
    const exited = once(spawn(process.execPath, args, { cwd: scratch.project, env, stdio: 'ignore' }), 'exit');
    await expect.poll(() => model.requests.at(-1)?.prompt).toBe('Slow');
    const execId = model.requests.at(-1)?.threadId ?? '';
    expect(await home.writer(execId)).toMatchObject({ exec: true });
    release();
    await exited;
    expect(await home.writer(execId)).toBeNull();
  });

  test.runIf(process.platform === 'linux')('the lock that a killed Codex leaves behind has no writer', async () => {
    const { home, client, id, scratch } = await startCodex(codex);
    await client.turn(id, 'Hello');
    process.kill((await home.writer(id))?.pid ?? Number.NaN, 'SIGKILL');
    await expect.poll(() => home.writer(id)).toBeNull();
    expect(fs.existsSync(path.join(scratch.home, 'thread-writer-locks', `${id}.lock`))).toBe(true);
  });
});

test('items have the ids that were sent live, and a history lives through revert and archive', async () => {
  const { home, client, id, model } = await startCodex(PINNED_CODEX, '', {
    sandbox: 'danger-full-access',
    approvalPolicy: 'never',
  });
  const liveIds: string[] = [];
  client.on('item/completed', ({ item }) => liveIds.push(item.id));
  model.steps(
    'Work',
    (reply) => reply.run('echo out'),
    (reply) => reply.patch('*** Add File: a.txt\n+hi'),
  );
  home.watch();
  const history = await home.openHistory(id);
  await client.turn(id, 'Work');
  const beforeTurnId = await client.turn(id, 'Undo this');
  await expect.poll(() => history.turns.flatMap((turn) => turn.items.map((item) => item.id))).toEqual(liveIds);

  await client.request('thread/revert', { threadId: id, beforeTurnId });
  await expect.poll(() => said(history.turns)).toEqual(['Work', 'Finished Work']);
  await client.request('thread/archive', { threadId: id });
  expect(await home.lookup(id)).toMatchObject({ archived: true, title: 'Work' });
  await history.catchUp();
  expect([said(history.turns), history.notices]).toEqual([['Work', 'Finished Work'], []]);
});

test('the commands of a script that 0.149 ran, and a poll from a later turn, are read from its rollout', async () => {
  const settings = { sandbox: 'danger-full-access', approvalPolicy: 'never', config: { 'features.code_mode': true } };
  const { home, client, id, model, scratch } = await startCodex(oldestCodex(), '', settings);
  const input = `text(await tools.exec_command({cmd: "echo no; exit 2", login: false}));
const quiet = await tools.exec_command({cmd: "echo yes", login: false}); text(quiet.output);`;
  model.steps(
    'Start',
    (reply) => reply.item({ type: 'custom_tool_call', call_id: 'script', name: 'exec', input }),
    (reply) => reply.run('until [ -e go ]; do sleep 0.1; done; echo late', { yield_time_ms: 250 }),
  );
  await client.turn(id, 'Start');
  const session = Number(/session ID (\d+)/.exec(model.requests.at(-1)?.toolOutputs[1] ?? '')?.[1]);
  model.steps('Poll', (reply) => {
    fs.writeFileSync(path.join(scratch.project, 'go'), '');
    reply.call('write_stdin', { session_id: session, yield_time_ms: 30_000 });
  });
  await client.turn(id, 'Poll');
  await expect
    .poll(async () => (await home.readTurns(id)).map(({ items }) => items.slice(1, -1)))
    .toMatchObject([
      [
        { command: 'echo no; exit 2', status: 'failed', exitCode: 2, output: 'no\n' },
        { command: 'echo yes', status: 'unknown', exitCode: null, output: 'yes\n' },
        { status: 'completed', exitCode: 0, output: 'late\n' },
      ],
      [],
    ]);
});

test.each([
  ['0.177.3', PINNED_CODEX],
  ['0.149.0', oldestCodex()],
])(
  'a tool search, and a script that yields, read from the rollout of %s as they ended live',
  async (_version, codex) => {
    const settings = { sandbox: 'danger-full-access', approvalPolicy: 'never', config: { 'features.code_mode': true } };
    const { home, client, id, model, scratch } = await startCodex(codex, '', settings);
    const live: Record<string, string> = {};
    client.on('item/completed', ({ item }) => {
      if (item.type === 'commandExecution') live[item.aggregatedOutput] = item.status;
    });
    const input = `// @exec: {"yield_time_ms": 1}
const cmds = ["echo yes", "echo no; exit 2"].map((end) => "until [ -e go ]; do sleep 0.05; done; " + end);
const results = await Promise.all(cmds.map((cmd) => tools.exec_command({cmd, login: false, yield_time_ms: 30000})));
for (const result of results) text(result);`;
    model.steps(
      'Start',
      (reply) =>
        reply.item({ type: 'tool_search_call', call_id: 'find', execution: 'client', arguments: { query: 'pulls' } }),
      (reply) => reply.item({ type: 'custom_tool_call', call_id: 'script', name: 'exec', input }),
      (reply) => {
        fs.writeFileSync(path.join(scratch.project, 'go'), '');
        const cell = /running with cell ID (\w+)/.exec(model.requests.at(-1)?.toolOutputs.join() ?? '')?.[1];
        reply.call('wait', { cell_id: cell, yield_time_ms: 30_000 });
      },
    );
    await client.turn(id, 'Start');
    await expect.poll(() => live).toEqual({ 'yes\n': 'completed', 'no\n': 'failed' });
    const recorded = async () => {
      const items = (await home.readTurns(id)).flatMap((turn) => turn.items);
      return items.flatMap((item) =>
        'output' in item ? [[item.type === 'tool' ? item.name : item.output, item.status]] : [],
      );
    };
    await expect
      .poll(async () => (await recorded()).sort())
      .toEqual([...Object.entries(live), ['tool search', 'completed']].sort());
  },
);
