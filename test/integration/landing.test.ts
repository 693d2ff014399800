import { expect } from 'vitest';
import { keepersIn, kill } from '../support/keepers';
import { environment, startTask, taskProject } from '../support/tasks';
import { type TestWindow, test } from '../support/world';

/** It can write nothing outside its worktree, and goes on once the user's checkout has the ignored file `.env`. */
const CHECK = (root: string) =>
  `test -f node_modules; ! touch ${root}/escaped || exit 1; echo Waiting; until test -f ${root}/.env; do sleep 0.05; done`;

async function request(win: TestWindow, threadId: string, message: string) {
  await win.landings.request([{ preview: await win.landings.preview(threadId), message }]);
}

test('tasks from two windows land once each, with the windows closed, the keeper killed in mid-check and the user committing', {
  timeout: 180_000,
}, async ({ world }) => {
  const source = taskProject(world, environment({ setup: 'touch node_modules', test: CHECK(world.scratch.project) }));
  source.git('config', 'user.name', 'Ada');
  source.git('config', 'user.email', 'ada@example.com');
  const [first, second] = ['shop', 'other'].map((workspace) =>
    world.open({ workspace, worktreeSetup: () => 'always' }),
  );
  const [one, two] = [await startTask(world, first, 'one'), await startTask(world, second, 'two')];
  await Promise.all([first.settled(one.id), second.settled(two.id)]);
  one.write({ one: '1' });
  two.write({ two: '2' });
  await Promise.all([request(first, one.id, 'one'), request(second, two.id, 'two')]);
  const run = () => {
    const { worktree } = first.parts.registry.require(one.id);
    return first.parts.landingQueues.read(worktree.repository).run;
  };
  const checking = { of: 'check', output: expect.stringContaining('Waiting') };
  await expect.poll(run).toMatchObject(checking);

  const killed = run().pid;
  expect(keepersIn(world.storage).map(({ pid }) => pid)).toContain(killed);
  kill(killed);
  await expect.poll(() => run()?.pid !== killed && run()).toMatchObject(checking);
  await Promise.all([first.dispose(), second.dispose()]);
  source.commit({ mine: 'committed' });
  source.write({ file: 'unstaged\n', '.env': '' });

  const subjects = () => source.git('log', '--format=%s', '-2').split('\n').sort();
  await expect.poll(subjects).toEqual(['one', 'two']);
  const later = world.open({ workspace: 'shop' });
  await Promise.all([one, two].map(({ id }) => later.landings.ended(id, AbortSignal.timeout(60_000))));
  expect([source.git('rev-list', '--count', 'main'), source.git('status', '--porcelain')]).toEqual(['4', ' M file']);
  expect(source.files()).toMatchObject({ one: '1', two: '2', mine: 'committed', file: 'unstaged\n' });
});
