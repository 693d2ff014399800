// A window that takes another's place has only the rollouts, the records and the keeper to go by.
import { expect, vi } from 'vitest';
import { groupOf, standOf } from '../../src/model/board/stand';
import { type Item, itemText } from '../../src/model/transcript/item';
import { outcomeOf } from '../../src/model/transcript/outcome';
import { Projects } from '../../src/threads/threads';
import { keeperLogs } from '../support/keepers';
import { gate, type Reply } from '../support/scriptedModel';
import { callerOf } from '../support/table';
import { startTask, taskProject } from '../support/tasks';
import { onOldest, type TestWindow, test, type World } from '../support/world';

const LATER = Date.now() + 3_600_000;
const SETTINGS = { checkSettings: () => ({ setting: 'grep -q right file', seconds: 600 }) };

/** What a window's screens are given, by the thread's title. `unread` stands for the editor's own storage. */
function screensOf(world: World, win: TestWindow, unread: string[]) {
  const attention = win.views.attention({
    inPanel: () => false,
    inComparison: () => false,
    inWorkspace: () => true,
    unread: [...unread],
    saveUnread: (ids) => unread.splice(0, unread.length, ...ids),
  });
  const board = win.views.board({ attention, projects: new Projects([{ path: world.scratch.project, name: 'shop' }]) });
  const watched = new Map<string, ReturnType<TestWindow['views']['watch']>>();
  const close = async () => {
    for (const part of [board, attention, ...(await Promise.all(watched.values()))]) part.dispose();
  };
  world.onClose(close);
  const watch = (id: string) => watched.get(id) ?? watched.set(id, win.views.watch(id)).get(id);

  // A rollout names an edit's files as the model did, and a page shows both spellings from the thread's folder.
  const textOf = (item: Item) => itemText(item).replace(`${world.scratch.project}/`, '').trim();

  async function panel(id: string) {
    const { view, turns } = await (await watch(id)).snapshot();
    const { status, busy, backgroundCommands, goal, limits, warnings, requests, messages, queue, mode } = view;
    // The tests' models think only to learn that the keeper is listening.
    const said = turns.map(({ status, failure, items }) => [
      `${status} ${failure?.cause ?? ''}`.trim(),
      ...items.flatMap((item) =>
        item.type === 'reasoning' ? [] : `${textOf(item)} (${outcomeOf(item) ?? item.type})`,
      ),
    ]);
    return { status, busy, backgroundCommands, goal, limits, warnings, requests, messages, queue, mode, said };
  }

  async function read() {
    await board.prepare(false);
    const { rows, limits } = board.view(false);
    const threads = rows.map(async ({ startedAt: _start, endedAt: _end, ...row }) => {
      const { status, need, working, lastTurn, queue } = attention.state(row.id);
      const tree = { status, need, working, lastTurn, queue, activity: win.catalog.activity(row.id) };
      return [row.title, { tree, row, group: groupOf(row), panel: await panel(row.id) }];
    });
    const badge = { waiting: attention.waiting.toSorted(), running: attention.running.toSorted() };
    return { limits, badge, ...Object.fromEntries(await Promise.all(threads)) };
  }
  return { read, watch, close };
}

test.skipIf(onOldest)(
  'the tree, the board, the badge and the panels say after a reload what they said before',
  async ({ world, model }) => {
    taskProject(world);
    world.scratch.configure('approval_policy = "on-request"', 'shell_snapshot = false');
    const win = world.open(SETTINGS);
    const unread: string[] = [];
    const old = screensOf(world, win, unread);
    const [goesOn, ends] = [gate(), gate()];

    /** A real model takes longer to begin than the keeper does to subscribe. */
    async function begin(prompt: string, script: (reply: Reply) => unknown, request: object = {}) {
      let asked: Reply | undefined;
      const heard = gate();
      model.on(
        (now) => now.prompt === prompt && now.toolOutputs.length === 0,
        (_request, reply) => {
          asked = reply;
          return heard.opened.then(() => script(reply));
        },
      );
      const id = await win.start(prompt, request);
      await old.watch(id);
      await expect
        .poll(() => {
          asked?.think('Hm.');
          return keeperLogs(world.storage).some((line) => line.includes(`[${id}] item/completed reasoning`));
        })
        .toBe(true);
      heard.open();
      return id;
    }
    async function halfway(prompt: string) {
      const id = await begin(prompt, (reply) => reply.sayAround('Half an answer', reply.closed));
      await win.item(id, { text: 'Half an answer' });
      return id;
    }
    async function declineAndStop(prompt: string, script: (reply: Reply) => unknown) {
      const id = await begin(prompt, script, { access: 'read-only' });
      win.actions.answer(id, (await win.request(id)).id, { choice: 'cancel' });
    }

    model.slow('child');
    // Codex stops waiting for a command after a while, and that must not end the turn.
    model.on(
      ({ prompt, toolOutputs }) => prompt === 'command' && toolOutputs.length > 0,
      (_request, reply) => reply.closed,
    );
    model.on('failed', (_request, reply) => reply.fail(400, { message: 'No such model' }));
    model.on('limit', (_request, reply) => reply.usageLimit(LATER));
    const [approval, answering] = await Promise.all([
      begin('approval', (reply) => reply.patch('*** Add File: p.txt\n+hi'), { access: 'read-only' }),
      begin('answering', async (reply) => {
        const answer = reply.stream();
        answer.write('One');
        await goesOn.opened;
        answer.write(', two');
        await ends.opened;
        answer.end();
      }),
      begin('command', (reply) => reply.run('sleep 600', { yield_time_ms: 30_000 })).then((id) =>
        win.queue(id, 'next'),
      ),
      begin(
        'question',
        (reply) => reply.call('request_user_input_async', { questions: [{ title: 'Which?', options: ['A', 'B'] }] }),
        { model: 'gpt-6.3-astra' },
      ),
      begin('server', (reply) => reply.run('sleep 600', { yield_time_ms: 250 })),
      begin('parent', (reply) => reply.call('spawn_agent', { message: 'child' }, { namespace: 'multi_agent_v1' })),
      begin('plan', (reply) => reply.say('<proposed_plan>\nDo it.\n</proposed_plan>'), { mode: 'plan' }),
      halfway('steered').then((id) => win.steer(id, 'Turn left')),
      halfway('stopped').then(async (id) => {
        await win.queue(id, 'afterwards');
        await win.actions.stop(id);
      }),
      declineAndStop('declined command', (reply) => reply.runEscalated('touch made', 'It writes')),
      declineAndStop('declined edit', (reply) => reply.patch('*** Add File: q.txt\n+hi')),
      win.start('failed'),
      win.start('limit'),
      win.converse(['goal']).then((id) => {
        model.on(
          ({ threadId }) => threadId === id,
          (_request, reply) => reply.closed,
        );
        return win.actions.goal(id, { objective: 'Port the cart' });
      }),
      startTask(world, win, '$ echo wrong > file'),
    ]);

    // Each state has been reached, and nothing is still on its way.
    const said = (...turns: string[][]) => ({ panel: { said: turns } });
    await expect.poll(old.read).toMatchObject({
      limits: [{ usedPercent: 100 }],
      answering: { tree: { activity: 'answering' }, ...said(['running', 'answering (user)', 'One (running)']) },
      command: { tree: { activity: 'sleep 600' }, row: { messages: { queued: 1 } } },
      approval: { row: { request: { changes: [{ kind: 'add' }] } } },
      question: { tree: { need: 'question', lastTurn: 'completed' } },
      server: { tree: { lastTurn: 'completed' }, panel: { backgroundCommands: 1 } },
      parent: { tree: { lastTurn: 'completed' } },
      plan: { tree: { lastTurn: 'completed' }, panel: { mode: 'plan' } },
      steered: said([
        'completed',
        'steered (user)',
        'Half an answer (cut short)',
        'Turn left (user)',
        'Reply to Turn left (agent)',
      ]),
      stopped: { panel: { said: [['interrupted', 'stopped (user)', 'Half an answer (cut short)']], messages: [{}] } },
      'declined command': said(['interrupted', 'declined command (user)', 'touch made (declined)']),
      'declined edit': said(['interrupted', 'declined edit (user)', expect.stringMatching(/\(declined\)$/)]),
      failed: { tree: { need: 'failure' } },
      limit: { panel: { said: [['failed usageLimit', 'limit (user)']] } },
      goal: { tree: { activity: 'thinking' }, panel: { goal: { status: 'active' } } },
      '$ echo wrong > file': { row: { task: { check: { stage: { exitCode: 1 } } } } },
    });
    await win.reached('child');
    const ended = ['question', 'plan', 'steered', 'failed', 'limit', '$ echo wrong > file'];
    await expect.poll(() => unread.map((id) => win.catalog.title(id))).toEqual(expect.arrayContaining(ended));
    const warnings = async () => (await old.read()).approval.panel.warnings;
    await expect.poll(warnings).toContainEqual(expect.stringContaining('does not trust'));
    win.account.dismiss(await warnings());

    // What is read lazily has all arrived once a second window agrees.
    const beside = world.open(SETTINGS);
    const second = screensOf(world, beside, unread);
    const before = await vi.waitFor(async () => {
      const [theirs, ours] = [await second.read(), await old.read()];
      expect(theirs).toEqual(ours);
      return ours;
    }, 30_000);
    await Promise.all([old.close(), second.close()]);
    await Promise.all([win.dispose(), beside.dispose()]);
    const next = world.open(SETTINGS);
    const stands = new Set<string>();
    next.catalog.onDidChange.on(() => {
      if (next.catalog.threads.has(approval)) stands.add(standOf(next.views.factsOf(approval)));
    });
    // A program has no editor, and is given one answer.
    const { call } = callerOf(next);
    const told = async (title: string) => {
      const { stand, status } = await call('status', { threadId: before[title].row.id });
      return `${stand}, ${status}`;
    };
    const titles = ['approval', 'parent', 'plan', 'question', 'failed', '$ echo wrong > file'];
    const [listed, ...statuses] = await Promise.all([call('list'), ...titles.map(told)]);
    expect(statuses).toEqual([
      'request, needsYou',
      'goesOn, running',
      'plan, idle',
      'question, idle',
      'failure, failed',
      'checkFailed, idle',
    ]);
    expect(Object.fromEntries(listed.map(({ title, status }) => [title, status]))).toMatchObject({
      approval: 'needsYou',
      parent: 'running',
    });
    await expect.poll(screensOf(world, next, unread).read).toEqual(before);
    expect([...stands].filter((stand) => stand !== 'unknown')).toEqual(['request']);

    goesOn.open();
    await next.item(answering, { text: 'One, two', status: 'running' });
    ends.open();
    await next.item(answering, { text: 'One, two', status: 'completed' });
  },
);
