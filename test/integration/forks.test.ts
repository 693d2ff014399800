import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { PROJECT_ROOT } from '../support/scratchCodex';
import { onOldest, test, type World } from '../support/world';

function copyFromCorpus(world: World, id: string) {
  const filter = (file: string) => !file.includes('rollout-') || file.includes(id);
  fs.cpSync(path.join(PROJECT_ROOT, 'test/fixtures/corpus/sessions'), path.join(world.scratch.home, 'sessions'), {
    recursive: true,
    filter,
  });
}

test('a fork after ALPHA gives the model ALPHA only, and leaves the source as it was', async ({
  world,
  model,
  win,
}) => {
  const id = await win.converse(['ALPHA', 'BETA', 'GAMMA']);
  await world.released(id);
  const before = fs.readFileSync(world.rolloutOf(id), 'utf8');
  const [alpha] = await win.turns(id);
  const fork = await win.actions.fork({ threadId: id, afterTurnId: alpha.id, text: 'DELTA', name: 'Other way' });
  expect(fork).toEqual({ threadId: expect.not.stringMatching(id), sourceThreadId: id, cwd: world.scratch.project });
  await win.settled(fork.threadId);
  expect(model.seen(fork.threadId)).toEqual(['ALPHA', 'DELTA']);
  expect(fs.readFileSync(world.rolloutOf(id), 'utf8')).toBe(before);
  expect(await win.catalog.list()).toContainEqual(
    expect.objectContaining({ id: fork.threadId, title: 'Other way', forkedFromId: id }),
  );
  expect((await win.turns(fork.threadId)).map(({ inherited }) => inherited)).toEqual([true, false]);
});

test('a fork can be whole, cut before a turn, or empty, and can be carried on later', async ({ world, model, win }) => {
  const id = await win.converse(['one', 'two']);
  const [first, second] = await win.turns(id);
  for (const [cut, kept] of [
    [{}, ['one', 'two']],
    [{ beforeTurnId: second.id }, ['one']],
    [{ beforeTurnId: first.id }, []],
  ] as const) {
    const { threadId } = await win.actions.fork({ threadId: id, ...cut });
    if (kept.length === 2) await world.released(threadId);
    await win.send(threadId, 'next');
    await win.settled(threadId);
    expect(model.seen(threadId)).toEqual([...kept, 'next']);
  }
  await expect(win.actions.fork({ threadId: id, afterTurnId: 'nope' })).rejects.toThrow(/not found|nope/);
});

test('a fork made mid-turn starts from the last finished turn, says so, and leaves the source running', async ({
  model,
  win,
}) => {
  const id = await win.converse(['one']);
  model.slow('two');
  await win.send(id, 'two');
  await win.reached('two');
  const fork = await win.actions.fork({ threadId: id, text: 'other' });
  await win.settled(fork.threadId);
  expect(fork.notice).toMatch(/last finished/);
  expect(model.seen(fork.threadId)).toEqual(['one', 'other']);
  expect(model.requests.at(-1)?.raw).not.toContain('<turn_aborted>');
  expect(await win.statusOf(id)).toBe('running');
});

const WIDER = {
  'full access': 'sandbox_mode = "danger-full-access"',
  'more writable folders': 'sandbox_mode = "workspace-write"\nsandbox_workspace_write.writable_roots = ["OUTSIDE"]',
};

test.for([
  ['workspace-write', 'full access'],
  ['workspace-write', 'more writable folders'],
  ['read-only', 'full access'],
] as const)(
  'a fork and a resume keep the model, effort and %s access when the config has since gained %s',
  async ([access, wider], { world, model, win }) => {
    const outside = path.join(world.scratch.root, 'outside');
    fs.mkdirSync(outside);
    const id = await win.converse(['one'], { model: 'gpt-5.5', effort: 'high', access });
    await win.dispose();
    await world.released(id);
    world.scratch.configure(WIDER[wider].replace('OUTSIDE', outside));
    const later = world.open();
    const idle = await later.actions.fork({ threadId: id });
    await later.dispose();
    await world.released(idle.threadId);

    const last = world.open();
    const fork = await last.actions.fork({ threadId: id });
    for (const threadId of [id, fork.threadId, idle.threadId]) {
      model.steps(`write ${threadId}`, (reply) => reply.run(`touch ${threadId} ${outside}/${threadId}; pwd`));
      await last.send(threadId, `write ${threadId}`);
      await last.settled(threadId);
      expect(model.requests.at(-1)).toMatchObject({
        threadId,
        model: 'gpt-5.5',
        effort: 'high',
        toolOutputs: [expect.stringContaining(world.scratch.project)],
      });
      expect(fs.existsSync(path.join(world.scratch.project, threadId))).toBe(access === 'workspace-write');
    }
    expect(fs.readdirSync(outside)).toEqual([]);
  },
);

test.for([
  ['0.98', '01a2ae38-068b-7690-905d-3ae8208cc2fc'],
  ['0.42', '01a2ae37-ef2c-7fc3-8c95-b403e70b36e1'],
])(
  'a thread written by Codex %s, before turn ids were stored, can be forked at a turn',
  async ([, id], { world, model, win }) => {
    copyFromCorpus(world, id);
    const [first, second] = await win.turns(id);
    for (const cut of [{ afterTurnId: first.id }, { beforeTurnId: second.id }]) {
      const { threadId } = await win.actions.fork({ threadId: id, ...cut, cwd: world.scratch.project });
      await world.released(threadId);
      await win.send(threadId, 'next');
      await win.settled(threadId);
      expect(model.seen(threadId)).toEqual([first.items[0].text, 'next']);
      expect((await win.turns(threadId)).map(({ items, inherited }) => [items[0].text, inherited])).toEqual([
        [first.items[0].text, true],
        ['next', false],
      ]);
      expect(win.catalog.threads.get(threadId)?.forkedFromId).toBe(id);
    }
  },
);

test("a fork that comes back with its source's id is an error", async ({ world, relayed: win }) => {
  const id = await win.converse(['one']);
  const settings = { cwd: world.scratch.project, model: 'mock', approvalPolicy: 'never' };
  win.faults.next('thread/fork', { result: { ...settings, thread: { id, status: { type: 'idle' } } } });
  await expect(win.actions.fork({ threadId: id, text: 'two' })).rejects.toThrow(/id of its source/);
  expect(await win.turns(id)).toHaveLength(1);
});

test.skipIf(onOldest)(
  "a fork of a migrated turn warns that Codex keeps the next turn's prompt",
  async ({ world, model, win }) => {
    const id = '01a2ae38-5ef5-7710-bc24-aa999e67ab66';
    copyFromCorpus(world, id);
    const [first] = await win.turns(id);
    const fork = await win.actions.fork({
      threadId: id,
      afterTurnId: first.id,
      cwd: world.scratch.project,
      text: 'next',
    });
    await win.settled(fork.threadId);
    expect(model.seen(fork.threadId)).toEqual(['Migrate the coupon table', 'Add an index', 'next']);
    expect(fork.notice).toMatch(/next turn's prompt/);
  },
);
