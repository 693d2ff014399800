// `blame` and `usage` with the real Codex. unit/authors.test.ts has what Git does to a line.
import path from 'node:path';
import { expect } from 'vitest';
import { callerOf } from '../support/table';
import { environment, taskProject } from '../support/tasks';
import { test } from '../support/world';

const YEAR_MS = 365 * 86_400_000;
const answers = (count: number) => ({ inputTokens: 12_000 * count, cachedInputTokens: 0, outputTokens: 50 * count });

test("a command's line and its task's tokens are known after a fix, a landing, Tidy and pruning", async ({
  world,
  model,
}) => {
  const shop = taskProject(world, environment({ test: 'grep -q mended file' }));
  shop.git('config', 'user.name', 'Ada');
  shop.git('config', 'user.email', 'ada@example.com');
  model.on(/^This check fails/, ({ toolOutputs }, reply) =>
    toolOutputs.length > 0
      ? reply.say('Mended.')
      : reply.patch('*** Update File: file\n@@\n the tax is twenty\n+mended by a patch'),
  );
  const win = world.open({
    worktreeSetup: () => 'always',
    checkSettings: () => ({ setting: 'grep -q mended file', seconds: 60 }),
  });
  const { call } = callerOf(win, 'program', { folders: [shop.root] });
  const text = '$ echo the tax is twenty >> file';
  const { threadId } = await call('new', { cwd: shop.root, text, worktree: true, access: 'workspace-write', fix: 1 });
  const view = await win.panel(threadId);
  await expect
    .poll(view)
    .toMatchObject({ task: { check: { stage: { exitCode: 0 } } }, tokens: { all: answers(4), fixes: answers(2) } });
  const [first, fix] = await win.turns(threadId);
  expect((await view()).tokens.turns).toEqual({ [first.id]: answers(2), [fix.id]: answers(2) });

  await call('land', { threadId, message: 'Add the tax' });
  await call('tidy', { threadId });
  shop.commit({ file: `my own line\n${shop.files().file}` });
  await win.parts.prune(Date.now() + YEAR_MS);
  expect([win.files.all(), win.parts.records.turns.values()]).toEqual([[], []]);
  const later = callerOf(world.open(), 'program', { folders: [shop.root] });
  expect(await Promise.all([1, 2, 3, 4].map((line) => later.call('blame', { path: 'file', line })))).toEqual([
    null,
    null,
    { threadId, turnId: first.id, prompt: text, certain: true },
    { threadId, turnId: fix.id, prompt: expect.stringMatching(/^This check fails/), certain: true },
  ]);
  await expect(later.call('blame', { path: 'file', line: 9 })).rejects.toThrow('has only 4 lines');
  await expect(later.call('blame', { path: '.codex', line: 1 })).rejects.toThrow('is a folder, not a file');
  expect(await later.call('usage', { cwd: shop.root })).toEqual(answers(4));
});

test("another client's patch gives a guess, and a turn that was rewound is found in the backup", async ({
  world,
  model,
  win,
}) => {
  const shop = taskProject(world);
  model.steps('Add the fee', (reply) => reply.patch('*** Update File: file\n@@\n old\n+the fee is five'));
  await world.cli('exec', '--sandbox', 'workspace-write', 'Add the fee');
  const threadId = await win.converse(['hello', '$ echo the tax is twenty >> file'], { access: 'workspace-write' });
  const [, { id: turnId }] = await win.turns(threadId);
  await win.actions.rewind({ threadId, turnId, files: false }, []);
  const found = await win.authors.of(path.join(shop.root, 'file'), 1, 3);
  expect(found).toMatchObject([
    {
      lines: [2],
      certain: false,
      prompt: 'Add the fee',
      answer: 'Finished Add the fee',
      model: model.requests[0].model,
    },
    { lines: [3], certain: true, turnId },
  ]);
  expect((await win.turns(found[1].threadId)).at(-1).id).toBe(turnId);

  shop.write({ notes: 'the same in both\n' });
  model.steps('Add notes', (reply) => reply.patch('*** Add File: docs/notes\n+the same in both'));
  await world.cli('exec', '--sandbox', 'workspace-write', 'Add notes');
  const namesakes = ['docs/notes', 'notes'].map((name) => win.authors.of(path.join(shop.root, name), 1));
  expect(await Promise.all(namesakes)).toMatchObject([[{ prompt: 'Add notes' }], []]);
});

test("every answer of the model counts once: in forks, sub-agents, rewound turns and other clients' threads", async ({
  world,
  model,
  win,
}) => {
  const shop = taskProject(world);
  const { call } = callerOf(win);
  model.steps('Delegate', (reply) => reply.call('spawn_agent', { message: 'Help' }, { namespace: 'multi_agent_v1' }));
  const source = await win.converse(['one', 'two']);
  const { threadId: fork } = await win.actions.fork({ threadId: source, text: 'Delegate' });
  await win.reached('Help');
  await win.settled(fork);
  await win.actions.rewind({ threadId: source, turnId: (await win.turns(source))[1].id, files: false }, []);
  await win.send(source, 'three');
  await win.settled(source);
  await expect.poll(() => call('usage')).toEqual(answers(model.requests.length));
  const since = new Date().toISOString();
  await world.cli('exec', '--skip-git-repo-check', '--cd', world.scratch.env.HOME, 'elsewhere');

  const asked = [{ threadId: source }, { threadId: fork }, { since }, { cwd: shop.root, since }, {}];
  expect(await Promise.all(asked.map((args) => call('usage', args)))).toEqual(
    [3, 3, 1, 0, model.requests.length].map(answers),
  );
  expect(await call('usage', { since: Math.ceil(Date.now() / 1000) + 1 })).toEqual(answers(0));
  for (const wrong of ['last week', '2027-02-31'])
    await expect(call('usage', { since: wrong })).rejects.toThrow('must be an ISO day or time');
});
