// The table's commands for a task's files, with no editor.
import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { repositoryAt } from '../support/repository';
import { callerOf } from '../support/table';
import { environment, startTask, taskProject } from '../support/tasks';
import { test } from '../support/world';

test('a shell sees the plan before Keep, Commit and Tidy, and an agent can do none of them', async ({ world, win }) => {
  const shop = taskProject(world);
  shop.git('config', 'user.name', 'Ada');
  shop.git('config', 'user.email', 'ada@example.com');
  const task = await startTask(world, win, '$ echo new > file');
  const args = { threadId: task.id };
  await win.settled(task.id);
  const [agent, declining, shell] = [
    callerOf(win, 'agent'),
    callerOf(win, 'shell', { agrees: () => false }),
    callerOf(win, 'shell'),
  ];
  for (const name of ['keep', 'commit', 'tidy'] as const) {
    await expect(agent.call(name, args), name).rejects.toMatchObject({ code: 'needsConsent' });
    await expect(declining.call(name, args), name).rejects.toMatchObject({ code: 'declined' });
  }
  expect(declining.asked.map(({ detail }) => detail)).toEqual([
    expect.stringMatching(/^It changes 1 file in .*: file\.$/),
    expect.stringMatching(/1 file on .*: file\.$/),
    expect.stringContaining('has work that is not kept or committed: file.'),
  ]);
  expect([shop.files().file, task.git('status', '--porcelain')]).toEqual(['old\n', ' M file']);

  // A yes to the plan is not a yes to losing work.
  await expect(shell.call('tidy', args)).rejects.toThrow(/not removed/i);
  expect(await shell.call('keep', args)).toEqual({ files: ['file'], conflicts: [] });
  expect(await shell.call('undoKeep', args)).toEqual({ files: ['file'], conflicts: [] });
  const { branch } = await shell.call('commit', { ...args, message: 'Renew' });
  expect(await shell.call('worktrees')).toMatchObject([{ ...args, safe: true }]);
  await shell.call('tidy', args);
  expect(await shell.call('leftBranches')).toMatchObject([{ ...args, branch, merged: false }]);
  const { cwd } = await shell.call('restoreWorktree', args);
  expect(fs.readFileSync(path.join(cwd, 'file'), 'utf8')).toBe('new\n');
});

test("a user is asked about a clean-up on a model's files only if it fails in the sandbox", async ({ world, win }) => {
  const outside = path.join(world.scratch.root, 'outside');
  taskProject(world, { ...environment({ setup: 'true', cleanup: 'sh tool.sh' }), 'tool.sh': 'true\n' });
  const harmless = await startTask(world, win, '$ echo : > tool.sh');
  await harmless.reaches('setup', { stage: { type: 'asking' } });
  await callerOf(win, 'user').call('setUp', { threadId: harmless.id, choice: 'run' });
  const reaching = await startTask(world, win, `$ echo 'touch ${outside}' > tool.sh`);
  for (const { id } of [harmless, reaching]) await win.settled(id);

  const user = callerOf(win, 'user');
  await user.call('tidy', { threadId: harmless.id });
  expect(user.asked.map(({ button }) => button)).toEqual(['Archive and Remove']);
  const ranUnasked: boolean[] = [];
  const asked = callerOf(win, 'user', { agrees: () => ranUnasked.push(fs.existsSync(outside)) > 0 });
  await asked.call('tidy', { threadId: reaching.id });
  expect(asked.asked.at(-1)?.detail).toMatch(/^It failed in the sandbox.*sh tool\.sh.*may have written in tool\.sh/s);
  expect([ranUnasked, fs.existsSync(outside), fs.existsSync(reaching.root)]).toEqual([[false, false], true, false]);
});

test('a task is listed, fetched, updated, resolved and committed by its own id, and its row follows Git', async ({
  world,
  win,
}) => {
  const text = (first: string, last: string) => `${first}\n${'-\n'.repeat(8)}${last}\n`;
  const shop = taskProject(world, { text: text('a', 'z'), gone: 'old\n', image: '\0old' });
  shop.git('config', 'user.name', 'Ada');
  shop.git('config', 'user.email', 'ada@example.com');
  const remote = path.join(world.scratch.root, 'remote');
  shop.git('clone', '--quiet', '.', remote);
  shop.git('remote', 'add', 'origin', `${remote}-missing`);
  shop.git('config', 'branch.main.remote', 'origin');
  shop.git('config', 'branch.main.merge', 'refs/heads/main');
  const [program, user] = [callerOf(win), callerOf(win, 'user')];
  const request = { cwd: shop.root, text: 'Renew the text', worktree: true };
  const { taskId, threadId, cwd } = await program.call('new', request);
  await win.settled(threadId);
  const task = repositoryAt(cwd);
  task.commit({ text: text('mine', 'z'), gone: 'mine\n', image: '\0mine' });
  const before = task.git('rev-parse', 'HEAD');
  repositoryAt(remote).git('rm', '--quiet', 'gone');
  repositoryAt(remote).commit({ text: text('theirs', 'newer'), image: '\0theirs' });
  shop.write({ notes: 'mine alone' });
  const listed = async () => (await program.call('tasks', { cwd: shop.root }))[0];
  expect(await listed()).toMatchObject({
    taskId,
    threadId,
    state: 'ready',
    target: 'main',
    behind: 0,
    files: ['gone', 'image', 'text'],
  });
  await expect(program.call('commit', { taskId: 'other' })).rejects.toMatchObject({ code: 'noThread' });

  await expect(user.call('updateWorktree', { taskId, fetch: true })).rejects.toThrow(/^origin could not be fetched/);
  shop.git('remote', 'set-url', 'origin', remote);
  const conflicts = ['gone', 'image', 'text'];
  expect(await program.call('updateAll', { cwd: shop.root, fetch: true })).toEqual([
    { threadId, files: [], conflicts },
  ]);
  expect(await listed()).toMatchObject({ state: 'needsYou', reason: 'It has conflicts in gone, image, text' });
  const resolve = async () => {
    for (const [name, take] of Object.entries({ gone: 'theirs', image: 'mine', text: 'mine' }))
      await program.call('resolveConflicts', { taskId, path: name, take });
  };
  await resolve();
  await program.call('undoUpdate', { taskId });
  expect([task.git('rev-parse', 'HEAD'), task.git('status', '--porcelain')]).toEqual([before, '']);

  expect(await user.call('updateWorktree', { taskId })).toEqual({ files: [], conflicts });
  expect((await program.call('sendConflicts', { taskId })).text).toMatch(
    /^Newer work from origin\/main.*- gone: you changed it, and the newer work deleted it\n- image: both.*\n- text\n/s,
  );
  await win.settled(threadId);
  await resolve();
  expect(await user.plan('commit', { taskId })).toMatchObject({ message: '', preview: { isNew: false, pending: 1 } });
  await program.call('commit', { taskId, message: '' });
  expect(task.git('log', '--format=%s', '--name-only', 'origin/main..')).toBe('Work\n\nimage\ntext');
  expect([task.files().text, task.files().notes]).toEqual([text('mine', 'newer'), undefined]);

  // Nothing asks for the view between the merge and the news of it.
  task.git('branch', '--move', 'renamed');
  expect(await listed()).toMatchObject({ state: 'ready', branch: 'renamed' });
  let place: string | undefined;
  win.tasks.views.onDidChange.on(() => {
    place = win.tasks.views.of(threadId, true)?.branch?.place;
  });
  shop.git('merge', '--quiet', 'renamed');
  await expect.poll(() => place).toBe('landed');
});

test("a file that is committed without the user's lines is not said to be left out whole", async ({ world, win }) => {
  taskProject(world, { file: '1\n2\n3\n' }).write({ file: 'mine\n2\n3\n' });
  const task = await startTask(world, win, 'Edit', { currentFiles: true });
  await win.settled(task.id);
  task.write({ file: 'mine\n2\nown\n' });
  const plan = await callerOf(win, 'user').plan('commit', { threadId: task.id });
  expect(plan?.detail).toContain("Left out, as not the task's work: part of file.");
});

test("a commit names what it leaves out, and its message is Codex's draft or the user's own prompt", async ({
  world,
  win,
}) => {
  const shop = taskProject(world);
  shop.git('config', 'user.name', 'Ada');
  shop.git('config', 'user.email', 'ada@example.com');
  shop.write({ notes: 'mine', todo: 'mine' });
  const task = await startTask(world, win, 'renew the file. Be quick.', { currentFiles: true });
  const [user, args] = [callerOf(win, 'user'), { threadId: task.id }];
  await win.settled(task.id);
  task.write({ file: 'new\n' });
  await user.call('check', { ...args, command: 'true' });
  expect(await user.plan('commit', args)).toMatchObject({
    vouches: false,
    detail: expect.stringMatching(/Left out.*notes, todo.*passed, but with changes that this commit leaves out/s),
  });
  expect(await user.plan('commit', { ...args, include: ['notes', 'todo'] })).toMatchObject({ vouches: true });

  world.model.on(/^Write the commit message/, (_request, reply) => reply.say('```\nRenew it\n\nIt was old.\n```'));
  const message = await win.actions.draftMessage(task.id);
  expect(world.model.requests.at(-1)?.prompt).toMatch(/"Work".*-old\n\+new/s);
  expect(await user.call('commit', { ...args, message, include: ['notes'] })).toMatchObject({ leftOut: ['todo'] });
  expect(task.git('log', '-1', '--format=%B', '--name-only')).toBe('Renew it\n\nIt was old.\n\n\nfile\nnotes');

  task.write({ file: 'newer\n' });
  await user.call('check', { ...args, command: 'false' });
  expect(await user.plan('keep', args)).toMatchObject({
    detail: expect.stringMatching(/^Its last check failed\. It changes/),
  });
  await user.call('sendCheck', args);
  await win.settled(task.id);
  world.model.on(/^Write the commit message/, (_request, reply) => reply.say(' '));
  expect(await win.actions.draftMessage(task.id)).toBe('Renew the file');
});
