import { expect } from 'vitest';
import { groupOf } from '../../src/model/board/stand';
import { Projects } from '../../src/threads/threads';
import { startTask, taskProject } from '../support/tasks';
import { onOldest, test } from '../support/world';

test("the board groups this project's threads by their true state, and keeps the others a toggle away", async ({
  world,
  model,
  win,
}) => {
  taskProject(world);
  const projects = new Projects([{ path: world.scratch.project, name: 'shop' }]);
  const viewer = {
    inPanel: () => true,
    inComparison: () => false,
    inWorkspace: () => true,
    unread: [],
    saveUnread() {},
  };
  const attention = win.views.attention(viewer);
  const [board, overview] = [win.views.board({ attention, projects }), win.views.overview({ attention, projects })];
  for (const each of [board, overview]) world.onClose(() => each.dispose());
  model.steps('plans', (reply) => reply.say('<proposed_plan>\nDo it.\n</proposed_plan>'));
  const planned = await win.converse(['plans'], { mode: 'plan' });
  model.steps('asks', (reply) => reply.runEscalated('git tag v1', 'It writes to .git.'));
  model.steps('answers', (reply) => reply.say('## Done\n\n- [x] See [`a.js`](a.js), **twice**.'));
  for (const prompt of ['slow', 'far']) world.onClose(model.slow(prompt));
  await win.converse(['answers']);
  const tasks = [await startTask(world, win, '$ echo 1 > file'), await startTask(world, win, '$ echo 2 > file')];
  await win.queue(await win.start('slow'), 'next');
  await win.start('asks', { access: 'workspace-write' });
  await win.start('far', { cwd: world.scratch.env.HOME });
  const rows = (everywhere = false) =>
    Object.fromEntries(board.view(everywhere).rows.map((row) => [row.title, { ...row, group: groupOf(row) }]));
  await expect.poll(rows).toMatchObject({
    asks: { group: 'needsYou', request: { command: 'git tag v1' } },
    plans: { group: 'needsYou', need: 'plan' },
    slow: { group: 'working', messages: { queued: 1 } },
    answers: { group: 'done', words: 'Done See a.js, twice.' },
    '$ echo 1 > file': {
      group: 'ready',
      lines: { added: 1, removed: 1 },
      overlaps: [{ other: { id: tasks[1].id }, conflicts: ['file'] }],
    },
  });
  await expect.poll(() => overview.counts()).toEqual({ needsYou: 2, working: 1, elsewhere: 1 });
  expect(overview.next(overview.next(undefined))).toBe(planned);
  attention.markRead(planned, win.views.plans.of(planned));
  expect([rows().plans.group, overview.counts().needsYou]).toEqual(['done', 1]);
  expect([rows().far, board.view(false).elsewhere, rows(true).far.group]).toEqual([undefined, 1, 'working']);
  expect((await (await win.panel(tasks[1].id))()).overlaps).toMatchObject([{ other: { id: tasks[0].id } }]);
});

test('the graph gives each turn to one lane, from whichever relative it is opened, and follows new turns and rewinds', async ({
  world,
  win,
}) => {
  taskProject(world);
  const root = await win.converse(['one', '$ echo 2 > two', 'three'], { access: 'workspace-write' });
  const turns = (await win.turns(root)).map(({ id }) => id);
  const fork = async (name: string, request: object) => {
    const { threadId } = await win.actions.fork({ threadId: root, name, text: name, ...request });
    await win.settled(threadId);
    return threadId;
  };
  const late = await fork('late', {});
  const nested = await fork('nested', { threadId: late, afterTurnId: turns[0] });
  await fork('start', { beforeTurnId: turns[0] });
  await win.catalog.refresh();
  const graph = win.views.graph(nested);
  world.onClose(() => graph.dispose());
  const drawn = async () => {
    const lanes = await graph.lanes();
    const titleOf = (id?: string) => lanes.find((each) => each.id === id)?.title;
    return lanes.map(({ title, from, turns: own, state }) =>
      [title, titleOf(from?.id), from?.after, own.length, state].join(),
    );
  };
  expect(await drawn()).toEqual(['one,,,3,', 'late,one,3,1,', 'nested,one,1,1,', 'start,one,0,1,']);
  expect(await graph.detail(root, turns[1])).toMatchObject({ prompt: '$ echo 2 > two', files: ['two'] });
  await win.send(late, 'more');
  await win.settled(late);
  await expect.poll(drawn).toContain('late,one,3,2,');
  if (onOldest) return;
  await win.actions.rewind({ threadId: root, turnId: turns[1] }, []);
  await expect
    .poll(drawn)
    .toEqual([
      'one,,,1,',
      'Before rewind: one,one,1,2,rewound',
      'late,Before rewind: one,2,2,',
      'nested,one,1,1,',
      'start,one,0,1,',
    ]);
});
