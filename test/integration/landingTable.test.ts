// The table's commands for landing, on the demo's pair of tasks that pass alone and fail together.
import path from 'node:path';
import { expect } from 'vitest';
import { repositoryAt } from '../support/repository';
import { callerOf } from '../support/table';
import { startTask, taskProject } from '../support/tasks';
import { test } from '../support/world';
import { SHOP } from '../tools/demo/projects';
import { scriptTasks, TASKS } from '../tools/demo/taskScript';

test('of two tasks that fail together one lands, and the other is handed back, mended, landed, pushed and undone', async ({
  world,
  win,
}) => {
  scriptTasks(world.model);
  const shop = taskProject(world, { 'src/cart.js': SHOP['src/cart.js'] });
  const [cwd, remote] = [world.scratch.project, path.join(world.scratch.root, 'remote')];
  shop.git('config', 'user.name', 'Ada');
  shop.git('config', 'user.email', 'ada@example.com');
  shop.git('init', '--bare', remote);
  shop.git('remote', 'add', 'origin', remote);
  shop.git('push', '--set-upstream', 'origin', 'main');
  const [rename, points] = [await startTask(world, win, TASKS.rename), await startTask(world, win, TASKS.points)];
  const plain = await win.converse(['no task']);
  for (const { id } of [rename, points]) await win.settled(id);
  const { call } = callerOf(win);
  const command = 'test ! -d test || node test/points.test.js';
  expect(await call('check', { threadId: points.id, command })).toMatchObject({ ok: true });

  const threadIds = [rename.id, plain, points.id];
  const declining = callerOf(win, 'user', { agrees: () => false });
  await expect(callerOf(win, 'agent').call('land', { threadIds })).rejects.toMatchObject({ code: 'needsConsent' });
  await expect(declining.call('land', { threadIds })).rejects.toMatchObject({ code: 'declined' });
  expect(declining.asked).toMatchObject([
    {
      question: 'Land 2 tasks on main?',
      sheet: {
        tasks: [
          { doubts: ['It has not been checked yet.', '1 file new to you: src/cart.js.'] },
          { hasPassed: true, message: TASKS.points },
        ],
      },
    },
  ]);

  const reason = `The check failed together with “${TASKS.rename}”.`;
  expect(await call('land', { threadIds })).toEqual([
    { threadId: rename.id, commit: expect.any(String) },
    { threadId: plain, commit: null, reason: expect.stringContaining('is not a task') },
    { threadId: points.id, commit: null, reason },
  ]);
  expect(await call('tasks', { cwd })).toMatchObject([{ state: 'landed' }, { state: 'needsYou', reason }]);
  expect(rename.view()?.branch).toMatchObject({ awaitsPush: true });
  await call('pushTarget', { threadId: rename.id });
  await expect.poll(() => rename.view()?.branch?.awaitsPush).toBeUndefined();
  expect(repositoryAt(remote).git('log', '-1', '--format=%s', 'main')).toBe(TASKS.rename);

  await call('sendCheck', { threadId: points.id });
  await win.settled(points.id);
  const args = { threadId: points.id };
  // A rebase in the checkout keeps the task in the queue.
  shop.git('-c', 'sequence.editor=echo break >', 'rebase', '--interactive', 'HEAD');
  await call('land', { ...args, detach: true });
  const joined = call('land', args);
  await expect.poll(() => points.view()?.landing?.type).toBe('waiting');
  for (const name of ['commit', 'updateWorktree', 'tidy'] as const)
    await expect(call(name, args), name).rejects.toThrow('is landing');
  expect(await call('stopAll')).toContain(points.id);
  expect(await joined).toEqual([{ ...args, commit: null, reason: 'The landing was cancelled.' }]);
  shop.git('rebase', '--abort');

  expect(await call('land', { ...args, message: 'Give points' })).toEqual([
    { ...args, commit: shop.git('rev-parse', 'main') },
  ]);
  expect(shop.git('log', '-2', '--format=%s')).toBe(`Give points\n${TASKS.rename}`);
  expect(await call('tidyLanded', { cwd })).toEqual({ threadIds: [rename.id, points.id] });
  expect(await call('undoLand', args)).toEqual({ commit: shop.git('rev-parse', 'origin/main') });
  expect(await call('tasks', { cwd })).toMatchObject([{ ...args, files: ['src/points.js', 'test/points.test.js'] }]);
});
