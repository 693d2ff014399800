import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { mock } from 'node:test';
import * as vscode from 'vscode';
import { eventually, type HostContext, test } from '../support/editorHost';
import { CODEX } from '../support/scratchCodex';

const run = async (name: string, args?: unknown) =>
  JSON.parse(JSON.stringify((await vscode.commands.executeCommand(`codexThreads.${name}`, args)) ?? null));
const lastStatus = async (threadId: string) => (await run('read', { threadId, lastTurns: 1 })).turns[0]?.status;

async function slowThread({ model, project }: HostContext, text: string) {
  const finish = model.slow(text);
  const { threadId } = await run('new', { cwd: project, text });
  await eventually(() => model.seen(threadId).length === 1);
  return { threadId, finish };
}

test('the public commands take and return the documented shapes', async (context) => {
  const { threadId, finish } = await slowThread(context, 'shapes');
  const [a, b] = [await run('queue', { threadId, text: 'shape a' }), await run('send', { threadId, text: 'shape b' })];
  assert.deepEqual(a, { id: a.id, text: 'shape a', state: 'queued', as: 'queue' });
  assert.equal((await run('editMessage', { threadId, messageId: a.id, text: 'shape ä' })).text, 'shape ä');
  await run('moveMessage', { threadId, messageId: b.id, index: 0 });
  await run('pauseQueue', { threadId });
  assert.equal((await run('cancelMessage', { threadId, messageId: a.id })).state, 'notSent');
  assert.deepEqual(await run('status', { threadId }), {
    status: 'running',
    stand: 'message',
    group: 'needsYou',
    messages: [
      { id: b.id, text: 'shape b', state: 'held', as: 'queue', reason: 'the queue is paused' },
      { id: a.id, text: 'shape ä', state: 'notSent', as: 'queue', reason: 'cancelled' },
    ],
  });
  await run('resumeQueue', { threadId });
  assert.equal((await run('resubmitMessage', { threadId, messageId: a.id })).state, 'queued');
  finish();
  await eventually(
    async () => context.model.seen(threadId).length === 3 && (await lastStatus(threadId)) === 'completed',
  );

  const { turns } = await run('read', { threadId: ` ${threadId} ` });
  assert.deepEqual(
    turns[2].items.map(({ type, text }) => [type, text]),
    [
      ['user', 'shape ä'],
      ['agent', 'Reply to shape ä'],
    ],
  );
  const fork = await run('fork', { threadId, afterTurnId: turns[0].id, name: 'Shape fork' });
  assert.deepEqual(fork, { threadId: fork.threadId, sourceThreadId: threadId, cwd: context.project });
  const listed = (await run('list', {})).find(({ id }) => id === fork.threadId);
  const constant = {
    kind: 'interactive',
    archived: false,
    parentThreadId: null,
    status: 'idle',
    updatedAt: listed.updatedAt,
  };
  assert.deepEqual(listed, {
    id: fork.threadId,
    title: 'Shape fork',
    name: 'Shape fork',
    cwd: context.project,
    forkedFromId: threadId,
    ...constant,
  });
  assert.deepEqual(
    (await run('find', { query: 'TO SHAPE Ä' })).map((hit) => [hit.threadId, hit.turnId]),
    [[threadId, turns[2].id]],
  );
  assert.equal((await run('find', { query: 'shape  ä', promptsOnly: true, thisProject: true })).length, 1);
  assert.deepEqual(await run('find', { query: 'TO SHAPE Ä', promptsOnly: true }), []);
  assert.deepEqual(await run('find', { query: 'shape ä', changedFile: 'untouched.txt' }), []);
  assert.equal((await run('currentThread', { cwd: context.project })).id, fork.threadId);
  assert.match(await run('export', { threadId }), /## Turn 3\n\n\*\*You\*\*\n\n> shape ä/);

  await run('open', { threadId, turnId: turns[0].id });
  await eventually(() => vscode.window.tabGroups.activeTabGroup.activeTab?.label === 'shapes');
  assert.equal(await run('copySessionId', {}), threadId);
  await vscode.commands.executeCommand('workbench.action.closeAllEditors');
});

test('Stop All and Release Thread act without a prompt, and Continue refuses a turn that the user stopped', async (context) => {
  const { threadId } = await slowThread(context, 'left running');
  assert.deepEqual(await run('probeOwner', { threadId }), { holder: 'thisWindow' });
  await assert.rejects(run('release', { threadId }), /A turn is running/);
  assert.deepEqual(await run('stopAll', {}), [threadId]);
  assert.equal(await lastStatus(threadId), 'interrupted');
  await assert.rejects(run('continue', { threadId }), /was not cut off/);
  assert.deepEqual(await run('continueAll', {}), []);
  await run('release', { threadId });
  assert.deepEqual(await run('probeOwner', { threadId }), { holder: 'nobody' });
});

test('a bad argument is rejected by name', async ({ project }) => {
  await assert.rejects(run('send', { threadId: 7, text: 'x' }), /"threadId" must be of type string/);
  await assert.rejects(run('send', 'text'), /takes one object/);
  await assert.rejects(run('new', { cwd: project, text: 'x', access: 'root' }), /"access" must be one of read-only/);
  await assert.rejects(run('new', { cwd: project, text: '' }), /message is empty/);
  await assert.rejects(run('read', { threadId: 'nope' }), /no thread nope/);
});

test('a selection, a file and a problem are sent with their path and lines', async (context) => {
  const { threadId, finish } = await slowThread(context, 'with context');
  const file = path.join(context.project, 'mon café.ts');
  fs.writeFileSync(file, 'one\r\ntwo\r\nthree\r\nfour\r\n');
  const editor = await vscode.window.showTextDocument(vscode.Uri.file(file), {
    selection: new vscode.Range(1, 0, 3, 0),
  });
  const diagnostics = vscode.languages.createDiagnosticCollection();
  diagnostics.set(editor.document.uri, [new vscode.Diagnostic(new vscode.Range(3, 0, 3, 4), 'Four is too many')]);
  const action = await eventually(async () => {
    const actions = await vscode.commands.executeCommand<vscode.CodeAction[]>(
      'vscode.executeCodeActionProvider',
      editor.document.uri,
      new vscode.Range(3, 0, 3, 1),
    );
    return actions.find(({ title }) => title.startsWith('Queue This Problem')) ?? assert.fail('Not offered');
  });

  await run('queueWithSelection', { threadId, text: 'Why?' });
  await run('queueWithFile', { threadId, text: 'Read' });
  await run('queueWithProblem', { ...action.command?.arguments?.[0], threadId, text: 'Fix' });
  finish();
  await eventually(() => context.model.seen(threadId).length === 4);
  assert.deepEqual(context.model.seen(threadId).slice(1), [
    'Why?\n\nmon café.ts:2-3\n```typescript\ntwo\nthree\n```',
    'Read\n\nFile: mon café.ts',
    'Fix\n\nError: Four is too many\nmon café.ts:4\n```typescript\nfour\n```',
  ]);
  diagnostics.dispose();
  await vscode.commands.executeCommand('workbench.action.closeAllEditors');
});

test('full access is given only after a confirmation', async (context) => {
  const { threadId } = await slowThread(context, 'full access');
  const asked = mock.method(vscode.window, 'showWarningMessage', async () => undefined);
  try {
    assert.equal(await run('configure', { threadId, access: 'danger-full-access' }), null);
    assert.notEqual((await run('configure', { threadId, effort: 'low' })).access, 'danger-full-access');
    asked.mock.mockImplementation(async () => 'Give Full Access');
    assert.equal((await run('configure', { threadId, access: 'danger-full-access' })).access, 'danger-full-access');
  } finally {
    mock.restoreAll();
  }
  await run('stop', { threadId });
  assert.equal(await lastStatus(threadId), 'interrupted');
});

test('Open in Terminal lets the thread go, and runs codex resume with no shell', async (context) => {
  const { threadId, finish } = await slowThread(context, 'to the terminal');
  finish();
  await eventually(async () => (await lastStatus(threadId)) === 'completed');
  // The real terminal UI would start Codex's daemon.
  const created = mock.method(vscode.window, 'createTerminal', () => ({ show() {}, processId: Promise.resolve() }));
  await run('openInTerminal', { threadId }).finally(() => mock.restoreAll());
  const [{ shellPath, shellArgs, cwd, env }] = created.mock.calls[0].arguments;
  assert.deepEqual(
    [path.basename(shellPath), shellArgs, cwd, env.CODEX_HOME],
    ['codex', ['resume', threadId], context.project, context.home],
  );
  assert.deepEqual(await run('probeOwner', { threadId }), { holder: 'nobody' });
});

test("the daemon's socket works from inside the extension host", async (context) => {
  const env = Object.fromEntries(['PATH', 'HOME', 'CODEX_HOME', 'TMPDIR'].map((name) => [name, process.env[name]]));
  const daemon = spawn(CODEX, ['app-server', '--listen', 'unix://'], { env, stdio: 'ignore', detached: true });
  try {
    await eventually(async () => (await run('checkSetup', {})).some(({ text }) => text.startsWith('Attached')));
    const { threadId, finish } = await slowThread(context, 'in the daemon');
    assert.deepEqual(await run('probeOwner', { threadId }), { holder: 'daemon' });
    await run('steer', { threadId, text: 'steered in the daemon' });
    finish();
    await eventually(() => context.model.seen(threadId).includes('steered in the daemon'));
  } finally {
    process.kill(-Number(daemon.pid), 'SIGKILL');
    await once(daemon, 'exit');
  }
});

test('another Codex home takes effect without a reload', async ({ project }) => {
  const settings = vscode.workspace.getConfiguration('codexThreads');
  const corpus = path.join(String(process.env.CODEX_THREADS_ROOT), 'test/fixtures/corpus');
  const home = path.join(project, '..', 'other höme');
  fs.cpSync(corpus, home, { recursive: true });
  await settings.update('home', ' ~/other höme/ ', vscode.ConfigurationTarget.Global);
  try {
    assert.equal((await run('list', {})).length, 33);
  } finally {
    await settings.update('home', undefined, vscode.ConfigurationTarget.Global);
  }
});

test("no key of ours is taken in the editor's default keymap, or uses Ctrl+Alt", async () => {
  const { contributes } = vscode.extensions.getExtension('codex-threads.codex-threads')?.packageJSON ?? {};
  await vscode.commands.executeCommand('workbench.action.openDefaultKeybindingsFile');
  const text = await eventually(
    () => vscode.window.activeTextEditor?.document.getText().match(/^\[.*^\]/ms)?.[0] ?? assert.fail('Not open'),
  );
  const defaults = JSON.parse(text).filter(
    ({ command, args }) => !`${command} ${args?.commands}`.includes('codexThreads.'),
  );
  assert(defaults.length > 500);
  assert.equal(contributes.keybindings.length, 11);
  for (const { key } of contributes.keybindings) {
    assert.doesNotMatch(key, /ctrl\+alt/);
    assert.deepEqual(
      defaults.filter((binding) => binding.key === key),
      [],
    );
  }
  await vscode.commands.executeCommand('workbench.action.closeAllEditors');
});

test('every command in the manifest is registered', async () => {
  const { contributes, activationEvents } =
    vscode.extensions.getExtension('codex-threads.codex-threads')?.packageJSON ?? {};
  const hidden = activationEvents.flatMap((event) => /^onCommand:(.*)/.exec(event)?.[1] ?? []);
  await run('list', {});
  const registered = await vscode.commands.getCommands(true);
  assert.deepEqual(
    [...contributes.commands.map(({ command }) => command), ...hidden].filter((id) => !registered.includes(id)),
    [],
  );
});

test("Edit & Fork on a fork's first prompt makes a sibling of that fork", async (context) => {
  const { threadId, finish } = await slowThread(context, 'sibling source');
  finish();
  await eventually(async () => (await lastStatus(threadId)) === 'completed');
  const first = await run('fork', { threadId, text: 'way A' });
  await eventually(
    async () => context.model.seen(first.threadId).length === 2 && (await lastStatus(first.threadId)) === 'completed',
  );
  const { turns } = await run('read', { threadId: first.threadId });
  const second = await run('editAndFork', { threadId: first.threadId, turnId: turns[1].id });
  assert.equal(second.sourceThreadId, threadId);
  assert.equal((await run('read', { threadId: second.threadId })).turns.length, 1);

  const fromStart = await run('fork', { threadId, beforeTurnId: turns[0].id, text: 'way B' });
  await eventually(async () => (await lastStatus(fromStart.threadId)) === 'completed');
  const [opening] = (await run('read', { threadId: fromStart.threadId })).turns;
  const third = await run('editAndFork', { threadId: fromStart.threadId, turnId: opening.id });
  assert.equal(third.sourceThreadId, threadId);
  assert.deepEqual((await run('read', { threadId: third.threadId })).turns, []);
  await vscode.commands.executeCommand('workbench.action.closeAllEditors');
});
