import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { callerOf } from '../support/table';
import { environment, startTask, taskProject } from '../support/tasks';
import { test } from '../support/world';

const ECHO = '$ echo "[$PORT $MINE]"';

test("a task's port is PORT in its scripts and turns, beside the user's own variables, and a fork's is another", async ({
  world,
  model,
}) => {
  world.scratch.configure('shell_environment_policy.set.MINE = "mine"');
  const note = (name: string) => `echo $PORT > "$CODEX_SOURCE_TREE_PATH/../${name}"`;
  const noted = (name: string) => Number(fs.readFileSync(path.join(world.scratch.project, '..', name), 'utf8'));
  taskProject(world, environment({ setup: note('setup'), cleanup: note('cleanup'), test: 'echo $PORT' }));
  const open = (kept: boolean) => world.open({ kept, worktreeSetup: () => 'always' });
  const echoed = (id: string) =>
    /\[.*\]/.exec(model.requests.findLast((each) => each.threadId === id)?.toolOutputs[0] ?? '')?.[0];
  const first = open(false);
  const { id: threadId } = await startTask(world, first, ECHO);
  await first.settled(threadId);
  const [{ port }] = await first.tasks.list([world.scratch.project]);
  expect([echoed(threadId), noted('setup')]).toEqual([`[${port} mine]`, port]);
  expect(await callerOf(first).call('check', { threadId })).toMatchObject({ output: `${port}\n` });
  await first.tasks.remove(threadId, { force: true, cleanup: 'require' });
  expect(noted('cleanup')).toBe(port);
  await first.dispose();

  const win = open(true);
  // It is still loaded when it is moved, so it needs a fresh load for its variables.
  const moved = await win.converse(['Hello'], { access: 'workspace-write' });
  await win.moves.move(moved, [], false);
  const sent = win.send(moved, ECHO);
  await callerOf(win).call('restoreWorktree', { threadId });
  await win.send(threadId, `${ECHO} # again`);
  await win.settled(threadId);
  const [fork, headless] = await Promise.all([
    win.actions.fork({ threadId, worktree: true, text: ECHO }),
    win.actions.forkHeadless({ threadId, text: ECHO }),
  ]);
  await Promise.all([win.settled(fork.threadId), sent.then(() => win.settled(moved))]);
  const ports = (await callerOf(win).call('tasks', { cwd: world.scratch.project })).map((task) => task.port);
  expect([ports[0], new Set(ports).size]).toEqual([port, 3]);
  expect([threadId, headless.threadId, moved, fork.threadId].map(echoed)).toEqual(
    [port, ...ports].map((each) => `[${each} mine]`),
  );
});
