// Auto-fix through a keeper. unit/fixing.test.ts has the rule.
import { expect } from 'vitest';
import { isFixMessage } from '../../src/model/forks/fixing';
import { taskFixWords } from '../../src/model/forks/task';
import { gate } from '../support/scriptedModel';
import { callerOf } from '../support/table';
import { startTask, taskProject } from '../support/tasks';
import { test } from '../support/world';

const checking = (setting: string) => ({ checkSettings: () => ({ setting, seconds: 600 }) });

test('with the window closed, a failed check goes to the thread until a try changes nothing, and once with two windows', async ({
  world,
  model,
}) => {
  taskProject(world);
  const options = { ...checking('cat file; grep -q right file'), timings: { keeperIdleMs: 300 } };
  const closed = gate();
  const tries = ['echo closer > file', 'true', 'echo right > file'];
  model.on(/^Begin/, async ({ toolOutputs }, reply) => {
    await closed.opened;
    return toolOutputs.length > 0 ? reply.say('Done.') : reply.run('echo wrong > file');
  });
  model.on(/^This check fails/, ({ toolOutputs }, reply) =>
    toolOutputs.length > 0 ? reply.say('Tried.') : reply.run(tries.shift() ?? 'true'),
  );
  const first = world.open(options);
  const program = callerOf(first, 'program');
  const request = { cwd: world.scratch.project, text: 'Begin', access: 'workspace-write', fix: 3 } as const;
  await expect(program.call('new', request)).rejects.toThrow('"fix" is for a new worktree');
  await expect(program.call('new', { ...request, worktree: true, fix: 1.5 })).rejects.toThrow('"fix" must be one of');
  const { threadId } = await program.call('new', { ...request, worktree: true });
  await first.dispose();
  closed.open();
  await expect
    .poll(() => model.seen(threadId))
    .toEqual(['Begin', expect.stringMatching(/wrong/), expect.stringMatching(/closer/)]);

  const [win, other] = [world.open(options), world.open(options)];
  for (const each of [win, other]) each.wake();
  const view = () => win.tasks.views.of(threadId);
  await expect.poll(() => taskFixWords(view())).toBe('fixing ended, as try 2 changed nothing');
  await callerOf(other, 'program').call('configure', { threadId, fix: 1 });
  await expect
    .poll(view)
    .toMatchObject({ check: { stage: { exitCode: 0 }, outdated: false }, fix: { most: 1, tries: 1 } });
  const prompts = (await win.turns(threadId)).flatMap(({ items }) => items.filter((item) => item.type === 'user'));
  expect(prompts.map(({ clientId }) => isFixMessage(clientId))).toEqual([false, true, true, true]);
});

test("tasks that are handed back get the clash and the other task's prompt, and what Codex mends does not land", async ({
  world,
  model,
}) => {
  const shop = taskProject(world);
  shop.git('config', 'user.name', 'Ada');
  shop.git('config', 'user.email', 'ada@example.com');
  const options = checking('if test -e a && test -e b; then echo a and b; exit 1; fi');
  model.on(/^(This check fails|Newer work from)/, ({ prompt, toolOutputs }, reply) =>
    toolOutputs.length > 0
      ? reply.say('Mended.')
      : reply.run(prompt.startsWith('This') ? 'mv b c' : 'echo both > file'),
  );
  const first = world.open(options);
  const asked = '$ touch a; echo first > file';
  const lands = await startTask(world, first, asked);
  const fails = await startTask(world, first, '$ touch b', { fix: 1 });
  const conflicts = await startTask(world, first, '$ echo second > file', { fix: 1 });
  const ids = [lands.id, fails.id, conflicts.id];
  for (const id of ids) await first.settled(id);
  const previews = await Promise.all(ids.map((id) => first.landings.preview(id)));
  await first.landings.request(previews.map((preview) => ({ preview, message: 'Land it' })));
  await first.dispose();

  await expect.poll(() => [fails.files().c, conflicts.files().file]).toEqual(['', 'both\n']);
  const [[, failure], [, conflict]] = [model.seen(fails.id), model.seen(conflicts.id)];
  expect(failure).toMatch(/Its output ends:\s+```\s+a and b/);
  expect(conflict).toContain('- file');
  for (const text of [failure, conflict]) expect(text).toContain(asked);
  const win = world.open(options);
  win.wake();
  for (const id of ids.slice(1)) {
    await expect
      .poll(() => win.tasks.views.of(id))
      .toMatchObject({ check: { stage: { exitCode: 0 }, outdated: false }, landing: null });
    expect(model.seen(id)).toHaveLength(2);
  }
  expect([shop.files().file, shop.files().c]).toEqual(['first\n', undefined]);
});
