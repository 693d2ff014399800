import { expect } from 'vitest';
import { withoutNote } from '../../src/model/messages/dropNote';
import { callerOf } from '../support/table';
import { startTask, taskProject } from '../support/tasks';
import { test, type World } from '../support/world';

/** What the last request to the model has told it in all. */
function toldIn({ model }: World): string[] {
  const parts = JSON.parse(model.requests.at(-1).raw).input.flatMap(({ content }) => content ?? []);
  const news = parts.flatMap(({ text }) => withoutNote(text ?? '').drops ?? []);
  return news.map(({ event, files }) => `${event} ${files}`);
}

test('a task hears of each drop and of a later Undo once, and lands without what was dropped', async ({
  world,
  win,
}) => {
  const source = taskProject(world);
  source.git('config', 'user.name', 'Ada');
  source.git('config', 'user.email', 'ada@example.com');
  const task = await startTask(world, win, '$ echo a > a; echo b > b; echo c > c');
  const [{ call }, threadId] = [callerOf(win), task.id];
  const say = async (how: 'send' | 'queue', text: string) => {
    await win[how](threadId, text);
    await expect.poll(() => world.model.requests.at(-1).prompt).toContain(text);
    await win.settled(threadId);
  };
  await win.settled(threadId);

  expect(await call('dropChanges', { threadId, paths: ['a'] })).toEqual({ files: ['a'] });
  await call('dropChanges', { threadId, paths: ['b'] });
  expect(await call('undoDrop', { threadId })).toEqual({ files: ['b'] });
  await say('queue', 'First');
  expect(toldIn(world)).toEqual(['dropped a']);

  await call('undoDrop', { threadId });
  await call('dropChanges', { threadId, paths: ['c'] });
  await say('send', 'Second');
  await say('send', 'Third');
  expect(toldIn(world)).toEqual(['dropped a', 'restored a', 'dropped c']);
  const prompts = (await win.turns(threadId)).flatMap(({ items }) => items.filter(({ type }) => type === 'user'));
  expect(prompts.slice(1).map(({ text, drops }) => [text, drops?.length])).toEqual([
    ['First', 1],
    ['Second', 2],
    ['Third', undefined],
  ]);

  await call('land', { threadId, message: 'Work' });
  await expect
    .poll(() => source.git('ls-tree', '--name-only', 'main').split('\n'))
    .toEqual(['.gitignore', 'a', 'b', 'file']);
});

test("a thread with no worktree drops only its own changes, and a steer's note is not sent again", async ({
  world,
  win,
}) => {
  const source = taskProject(world, { list: '1\n2\n3\n4\n5\n6\n' });
  const command = '$ echo a > a; echo its > file; echo its >> list';
  const threadId = await win.converse([command], { access: 'workspace-write' });
  const { call } = callerOf(win);
  await win.messages.status(threadId);
  source.write({ mine: 'mine\n', file: 'mine\n', list: 'mine\n2\n3\n4\n5\n6\nits\n' });

  await expect(call('dropChanges', { threadId, paths: ['mine'] })).rejects.toThrow('no change in mine');
  await expect(call('dropChanges', { threadId, paths: ['file'] })).rejects.toThrow('cannot be taken out alone');
  await call('dropChanges', { threadId, paths: ['a', 'list'] });
  expect(source.files()).toMatchObject({ mine: 'mine\n', list: 'mine\n2\n3\n4\n5\n6\n' });
  expect(source.files()).not.toHaveProperty('a');

  await Promise.all([win.steer(threadId, 'One'), win.steer(threadId, 'Two')]);
  await expect.poll(() => world.model.requests.at(-1).prompt).toContain('Two');
  await win.settled(threadId);
  expect(toldIn(world)).toEqual(['dropped a,list']);
});
