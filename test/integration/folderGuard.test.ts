import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { newRepository, repositoryAt } from '../support/repository';
import { CODEX } from '../support/scratchCodex';
import { gate } from '../support/scriptedModel';
import { testAsInstalled as test } from '../support/world';

test('Keep, Undo and Remove Worktree refuse while any thread runs in that folder, whichever window runs it', async ({
  world,
  model,
  win,
}) => {
  const source = newRepository(world.scratch.project, { a: '1', 'app/b': '1' });
  const { threadId, cwd } = await win.actions.fork({ threadId: await win.converse(['one']), worktree: true });
  repositoryAt(cwd).write({ a: '2' });
  await win.files.keep(threadId, []);
  repositoryAt(cwd).write({ a: '3' });

  const link = path.join(world.scratch.root, 'link');
  fs.symlinkSync(path.join(source.root, 'app'), link);
  const other = world.open();
  model.slow('in the checkout');
  const busy = await other.start('in the checkout', { cwd: link });
  const refusal = { threadId: busy, message: expect.stringMatching(/^“in the checkout” is running in that folder/) };
  await expect(win.files.keep(threadId, [])).rejects.toMatchObject(refusal);
  await expect(win.files.undo(threadId, [])).rejects.toMatchObject(refusal);
  expect(source.files().a).toBe('2');
  await other.actions.stop(busy);

  model.slow('in the worktree');
  const inside = await other.start('in the worktree', { cwd });
  await expect(win.files.removeWorktree(threadId, true)).rejects.toMatchObject({ threadId: inside });
  await win.files.undo(threadId, []);
  expect([source.files().a, fs.existsSync(cwd)]).toEqual(['1', true]);
});

test('a Send from any window waits while its folder is being changed, and one to another folder does not', async ({
  world,
  model,
  win,
}) => {
  const [inside, outside] = [path.join(world.scratch.project, 'app'), path.join(world.scratch.root, 'elsewhere')];
  for (const folder of [inside, outside]) fs.mkdirSync(folder);
  const other = world.open();
  const [near, far] = [
    await other.converse(['near'], { cwd: inside }),
    await other.converse(['far'], { cwd: outside }),
  ];
  const [begun, done] = [gate(), gate()];
  const changing = win.parts.guard.change(world.scratch.project, 'testing', () => {
    begun.open();
    return done.opened;
  });
  await begun.opened;
  const sending = other.send(near, 'held back');
  await other.send(far, 'free');
  await other.settled(far);
  expect([model.seen(near), other.messages.shown(near)[0].label]).toEqual([['near'], 'Sending…']);
  done.open();
  await Promise.all([changing, sending]);
  await other.settled(near);
  expect(model.seen(near)).toEqual(['near', 'held back']);
});

test('a turn that another window is still starting, and an ephemeral fork that it runs, keep a change out', async ({
  world,
  model,
  relayed: win,
}) => {
  const { project } = world.scratch;
  const change = () => win.parts.guard.change(project, 'testing', async () => 'changed');
  const other = world.open({ kept: false });
  other.faults.next('turn/start', { request: 'delay' });
  const starting = other.start('one');
  await expect.poll(() => other.faults.written().map(({ method }) => method)).toContain('turn/start');
  await expect(change()).rejects.toThrow(/is running in that folder/);
  other.faults.go();
  const threadId = await starting;
  await other.settled(threadId);
  await world.released(threadId);

  const finish = model.slow('unsaved');
  const headless = world.open({ kept: false, executable: () => CODEX });
  const running = headless.actions.forkHeadless({ threadId, text: 'unsaved', ephemeral: true, skipGitRepoCheck: true });
  await win.reached('unsaved');
  await expect(change()).rejects.toThrow(/is running in that folder/);
  finish();
  await running;
  expect(await change()).toBe('changed');
});
