import assert from 'node:assert/strict';
import path from 'node:path';
import * as vscode from 'vscode';
import { eventually, test } from '../support/editorHost';
import { newRepository } from '../support/repository';

interface Fork {
  threadId: string;
  sourceThreadId: string;
  cwd: string;
}

const run = async <T>(name: string, args: object) => vscode.commands.executeCommand<T>(`codexThreads.${name}`, args);

async function finished(threadId: string, count: number) {
  const read = async () => (await run<{ turns: { id: string; status: string }[] }>('read', { threadId })).turns;
  await eventually(async () => (await read())[count - 1]?.status === 'completed');
  return read();
}

test('a program fans out, compares, keeps, undoes and archives with no prompt', async ({ model, project }) => {
  const source = newRepository(path.join(project, 'fanned'), { shared: 'base\n' });
  for (const way of ['left', 'right'])
    model.steps(`fan ${way}`, (reply) => reply.run(`echo ${way} > shared; touch ${way}`));
  const { threadId } = await run<Fork>('new', { cwd: source.root, text: 'fan source', access: 'workspace-write' });
  const [turn] = await finished(threadId, 1);
  const variants = [{ text: 'fan left' }, { text: 'fan right', name: 'Right', model: null }];
  const [left, right] = await run<Fork[]>('fanOut', { threadId, afterTurnId: turn.id, variants });
  assert.deepEqual(Object.keys(left), ['threadId', 'sourceThreadId', 'cwd']);
  for (const fork of [left, right]) await finished(fork.threadId, 2);
  assert.deepEqual(await run('overlaps', { cwd: source.root }), [
    { threadIds: [left.threadId, right.threadId], files: ['shared'], conflicts: ['shared'] },
  ]);

  await run('compare', { threadIds: [left.threadId, right.threadId] });
  await eventually(() => vscode.window.tabGroups.activeTabGroup.activeTab?.label === 'Compare 2 Forks');
  await assert.rejects(run('compare', { threadIds: [left.threadId, left.threadId] }), /2 to 8 different threads/);
  await assert.rejects(run('keep', { threadId }), /not a fork with a worktree/);

  assert.deepEqual(await run('keep', { threadId: left.threadId }), { files: ['left', 'shared'], conflicts: [] });
  assert.deepEqual(await run('keep', { threadId: right.threadId }), { files: ['right'], conflicts: ['shared'] });
  assert.deepEqual(await run('undoKeep', { threadId: right.threadId }), { files: ['right'], conflicts: [] });
  assert.deepEqual(source.files(), { shared: 'left\n', left: '' });

  await assert.rejects(run('archiveOtherForks', { threadId: left.threadId }), /not kept.*"force": true/);
  const outside = await run<Fork>('fork', { threadId, afterTurnId: turn.id, worktree: true });
  const threadIds = [threadId, left.threadId, right.threadId];
  await run('archiveOtherForks', { threadId: left.threadId, threadIds, force: true });
  const listed = (await run<{ id: string; archived: boolean }[]>('list', {})).flatMap(({ id, archived }) =>
    archived ? [] : id,
  );
  assert.deepEqual(
    [...threadIds, outside.threadId].map((id) => listed.includes(id)),
    [true, true, false, true],
  );
  await run('archiveOtherForks', { threadId: left.threadId });
  await run('removeWorktree', { threadId: left.threadId });
  assert.equal(source.git('branch'), '* main');
});

test("a file in a fork's worktree tells its thread, and is cited from there", async ({ model, project }) => {
  const source = newRepository(path.join(project, 'cited'), { 'tax.txt': 'rate\n' });
  const { threadId } = await run<Fork>('new', { cwd: source.root, text: 'cite source' });
  await finished(threadId, 1);
  const fork = await run<Fork>('forkIntoWorktree', { threadId });
  await run('open', { threadId });
  await vscode.window.showTextDocument(vscode.Uri.file(path.join(fork.cwd, 'tax.txt')), {
    viewColumn: vscode.ViewColumn.Beside,
  });
  await eventually(async () => (await run('copySessionId', {})) === fork.threadId);
  await run('queueWithSelection', { text: 'cite this' });
  await finished(fork.threadId, 2);
  assert.match(model.seen(fork.threadId).at(-1) ?? '', /^cite this\n\ntax.txt:1\n/);
  await vscode.commands.executeCommand('workbench.action.closeAllEditors');
});

test('a program starts tasks, and checks, comments on, updates, commits and tidies them', async ({
  model,
  project,
}) => {
  const source = newRepository(path.join(project, 'tasked'), { shared: 'base\n' });
  source.git('config', 'user.name', 'Ada');
  source.git('config', 'user.email', 'ada@example.com');
  model.steps('task work', (reply) => reply.run('echo own > own'));
  const request = { cwd: source.root, access: 'workspace-write' };
  const started = await run<Fork>('new', { ...request, text: 'task work', worktree: true, base: 'main' });
  assert.deepEqual(Object.keys(started), ['threadId', 'cwd', 'taskId']);
  const { threadId } = started;
  await finished(threadId, 1);
  await assert.rejects(run('check', { threadId }), /has no check command/);
  assert.deepEqual(await run('check', { threadId, command: 'cat own' }), { ok: true, exitCode: 0, output: 'own\n' });

  await run('comment', { threadId, path: 'own', line: 1, text: 'Why?' });
  assert.match((await run<{ text: string }>('sendComments', { threadId })).text, /own:1\n```\nown\n```\nWhy\?$/);
  await finished(threadId, 2);
  source.commit({ shared: 'newer\n' });
  assert.deepEqual(await run('updateWorktree', { threadId }), { files: ['shared'], conflicts: [] });
  await assert.rejects(run('tidy', { threadId }), /not kept/);
  const { commit, branch } = await run<{ commit: string; branch: string }>('commit', { threadId, message: 'Add own' });
  await run('tidy', { threadId });
  assert.deepEqual(
    [source.git('rev-parse', branch), source.git('diff', '--name-only', 'main', branch)],
    [commit, 'own'],
  );

  const variants = [{ text: 'task try' }, { text: 'task try' }];
  const attempts = await run<Fork[]>('fanOut', { ...request, fresh: true, variants });
  assert.deepEqual(
    attempts.map(({ sourceThreadId }) => sourceThreadId),
    [null, null],
  );
  for (const attempt of attempts) await finished(attempt.threadId, 1);
  await run('archiveOtherForks', { threadId: attempts[0].threadId });
  const listed = await run<{ folder: string; threadId: string; safe: boolean }[]>('worktrees', {});
  assert.deepEqual(
    listed.flatMap((row) => (row.folder.includes('tasked') ? [[row.threadId, row.safe]] : [])),
    [[attempts[0].threadId, true]],
  );
});

test('a program rewinds a thread and undoes that, with no prompt', async ({ model, project }) => {
  const source = newRepository(path.join(project, 'rewound'), { shared: 'base\n' });
  model.steps('wrong turn', (reply) => reply.run('echo wrong > shared'));
  const { threadId } = await run<Fork>('new', { cwd: source.root, text: 'wrong turn', access: 'workspace-write' });
  const [{ id: turnId }] = await finished(threadId, 1);
  const { backupThreadId, ...rest } = await run<{ backupThreadId: string }>('rewind', { threadId, turnId });
  assert.deepEqual([rest, source.files().shared], [{ files: ['shared'], conflicts: [] }, 'base\n']);
  assert.deepEqual((await run<{ turns: unknown[] }>('read', { threadId })).turns, []);
  assert.deepEqual(await run('undoRewind', { threadId }), {
    threadId: backupThreadId,
    files: ['shared'],
    conflicts: [],
  });
  assert.deepEqual([(await finished(backupThreadId, 1))[0].id, source.files().shared], [turnId, 'wrong\n']);
});
