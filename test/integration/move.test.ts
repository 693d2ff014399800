// Move to Worktree, and whose the checkout's uncommitted changes are.
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { AppServer } from '../../src/codex/appServer/appServer';
import { repositoryAt } from '../support/repository';
import { callerOf } from '../support/table';
import { environment, taskProject } from '../support/tasks';
import { released, type TestWindow, test } from '../support/world';

const WRITES = { access: 'workspace-write' };
const lines = (changed: Record<number, string> = {}) =>
  Array.from({ length: 12 }, (_, at) => `${changed[at] ?? at}\n`).join('');
const names = (list: { path: string }[]) => list.map((each) => each.path).sort();
type Moved = { cwd: string };

/** An edit that is made before the turn's last snapshot could pass for the turn's. */
async function recordedTurn(win: TestWindow, cwd: string, prompt: string) {
  await win.files.prepareSnapshot(cwd);
  const threadId = await win.converse([prompt], WRITES);
  const [{ id }] = await win.turns(threadId);
  await expect.poll(async () => (await win.parts.recorder.filesOf(threadId, id))?.end?.approximate).toBe(false);
  return threadId;
}

test("a moved thread takes its own edits, leaves the user's, stays confined, and can come back", async ({
  world,
  win,
}) => {
  const shop = taskProject(world, { both: lines(), same: lines(), done: lines(), gone: 'x' });
  const threadId = await recordedTurn(win, shop.root, '$ sed -i s/^1$/turn/ both same done; rm gone; echo new > made');
  shop.git('add', 'done');
  shop.git('-c', 'user.name=Ada', '-c', 'user.email=ada@example.com', 'commit', '-m', 'Done');
  const [both, same, done] = [{ 1: 'turn', 9: 'user' }, { 1: 'user' }, { 1: 'turn', 9: 'user' }].map(lines);
  shop.write({ both, same, done, notes: 'mine' });
  const before = shop.files();

  const fork = await win.actions.fork({ threadId, worktree: true });
  const forked = win.files.require(fork.threadId);
  expect(names((await win.files.standings.of(forked)).changes)).toEqual(['both', 'gone', 'made', 'same']);
  expect(forked.inherited).toMatchObject([
    { path: 'both' },
    { path: 'done' },
    { path: 'notes' },
    { path: 'same', isMixed: true },
  ]);

  const user = callerOf(win, 'user');
  const moved = (await user.call('moveToWorktree', { threadId })) as Moved;
  expect(moved).toMatchObject({ threadId, files: ['both', 'gone', 'made'], mixed: ['same'] });
  expect(user.asked[0].detail).toContain('changes to same cannot be separated');
  const { made, notes, ...rest } = before;
  const left = { ...rest, notes, both: lines({ 9: 'user' }), gone: 'x' };
  const task = repositoryAt(moved.cwd);
  expect(shop.files()).toEqual(left);
  expect(task.files()).toEqual({ ...rest, made, both: lines({ 1: 'turn' }), done: lines({ 1: 'turn' }) });

  await released(world.scratch.home, threadId);
  const later = world.open();
  await later.send(threadId, `$ echo more > made; echo out > ${shop.root}/escaped`);
  await later.settled(threadId);
  expect(world.model.requests.at(-1)?.raw).toContain(`You now work in a Git worktree of your own, in ${moved.cwd}`);
  expect([task.files().made, shop.files()]).toEqual(['more\n', left]);
  await expect(user.call('moveToWorktree', { threadId })).rejects.toThrow('is a task already');

  shop.write({ made: 'in the way' });
  await expect(user.call('undoMove', { threadId })).rejects.toThrow(/not undone.*made/);
  shop.write({ made: null });
  await user.call('undoMove', { threadId });
  expect(shop.files()).toEqual({ ...before, made: 'more\n' });
  expect([fs.existsSync(moved.cwd), win.files.taskOf(threadId)]).toEqual([false, null]);
  await win.send(threadId, '$ echo back > made');
  await win.settled(threadId);
  expect(shop.files().made).toBe('back\n');
});

test('a move waits for a turn, is finished after it was cut off, and sets the worktree up', async ({ world, win }) => {
  const shop = taskProject(world, environment({ setup: 'echo built > output' }));
  const threadId = await recordedTurn(win, shop.root, '$ echo new > file');
  const user = callerOf(win, 'user');
  world.model.on('Think', (_request, reply) => reply.closed);
  const other = await win.start('Think');
  await expect(user.call('moveToWorktree', { threadId })).rejects.toThrow('is running in that folder');
  await user.call('stop', { threadId: other });
  await win.settled(other, 'interrupted');

  const cut = vi.spyOn(AppServer.prototype, 'inform').mockRejectedValueOnce(new Error('Cut off'));
  onTestFinished(() => cut.mockRestore());
  await expect(user.call('moveToWorktree', { threadId })).rejects.toThrow('Cut off');
  expect(shop.files().file).toBe('new\n');
  const later = world.open();
  const moved = (await callerOf(later).call('moveToWorktree', { threadId })) as Moved;
  expect([moved, shop.git('status', '--porcelain')]).toMatchObject([{ files: ['file'] }, '']);

  await user.call('setUp', { threadId, choice: 'run' });
  // The script could run what the model wrote, so it is tried in the sandbox, where it passes.
  await expect.poll(() => win.parts.jobs.read('setup', threadId)).toBeNull();
  expect(fs.readFileSync(path.join(moved.cwd, 'output'), 'utf8')).toBe('built\n');
  expect(await user.call('keep', { threadId })).toEqual({ files: ['file'], conflicts: [] });
  await user.call('undoKeep', { threadId });

  const removal = vi.spyOn(win.parts.tidying, 'remove').mockRejectedValueOnce(new Error('Cut off'));
  onTestFinished(() => removal.mockRestore());
  await expect(user.call('undoMove', { threadId })).rejects.toThrow('Cut off');
  await callerOf(later).call('undoMove', { threadId });
  expect([shop.git('status', '--porcelain'), fs.existsSync(moved.cwd)]).toEqual([' M file', false]);
});
