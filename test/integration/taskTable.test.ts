// The table's commands for a task's files, with no editor.
import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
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
