// What became of an item whose turn was stopped, in the window that stopped it and in one that has only the rollout.
import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { outcomeOf, turnNote } from '../../src/model/transcript/outcome';
import type { Turn } from '../../src/model/transcript/transcript';
import type { Reply } from '../support/scriptedModel';
import { onOldest, test, type World } from '../support/world';
import { openHome } from '../unit/rollouts/scratchHome';

const outcomes = ([turn]: Turn[]) => [turn?.status, ...(turn?.items.slice(1).map(outcomeOf) ?? [])];
const recorded = (world: World, id: string) => openHome(world.scratch.home).home.readTurns(id);

const options = ['Red', 'Blue'].map((label) => ({ label, description: label }));
const questions = [{ id: 'c', header: 'Colour', question: 'Which?', options }];
const ASKS: Record<string, (reply: Reply) => void> = {
  command: (reply) => reply.runEscalated('touch made', 'It writes'),
  edit: (reply) => reply.patch('*** Add File: p.txt\n+hi'),
  question: (reply) => reply.call('request_user_input', { questions }),
};
/** Codex 0.149 does not record that a command was waiting for approval. */
const fromFile = (kind: string) => (onOldest && kind === 'command' ? 'stopped' : 'not answered');

test.beforeEach<{ world: World }>(({ world }) =>
  world.scratch.configure('approval_policy = "on-request"', 'default_mode_request_user_input = true'),
);

test.for(Object.keys(ASKS))('the %s that waits at Stop stays, as not answered', async (kind, { world, model, win }) => {
  model.steps('go', ASKS[kind]);
  const id = await win.start('go', { access: 'read-only' });
  // What was seen live is kept only while the thread is on show.
  await win.views.watch(id);
  await win.request(id);
  await win.actions.stop(id);
  expect(outcomes(await win.turns(id))).toEqual(['interrupted', 'not answered']);
  await expect.poll(async () => outcomes(await recorded(world, id))).toEqual(['interrupted', fromFile(kind)]);
  if (kind !== 'question') return;
  for (const [turn] of [await win.turns(id), await recorded(world, id)]) {
    expect(turn.items[1]).toMatchObject({ name: 'Asked: Colour', input: 'Which?', output: '' });
  }
});

test('an approval that waits when the window closes reads as not answered', async ({ world, model, relayed: win }) => {
  model.steps('go', ASKS.command);
  const id = await win.start('go');
  await win.request(id);
  await win.dispose();
  expect(outcomes(await world.open({ kept: false }).turns(id))).toEqual(['interrupted', fromFile('command')]);
});

test('a command that the user declined reads as declined', async ({ world, model, win }) => {
  model.steps('go', ASKS.command);
  const id = await win.start('go');
  await win.views.watch(id);
  win.actions.answer(id, (await win.request(id)).id, { choice: 'decline' });
  await win.settled(id);
  expect(outcomes(await win.turns(id))).toEqual(['completed', 'declined', null]);
  await expect.poll(async () => outcomes(await recorded(world, id))).toEqual(['completed', 'declined', null]);
});

test('a reply that is half streamed when the window closes keeps its text', async ({ world, model, relayed: win }) => {
  model.slow('go');
  const id = await win.start('go');
  await win.item(id, { type: 'agent', text: 'Working on go.' });
  await win.dispose();
  const [{ items }] = await world.open({ kept: false }).turns(id);
  expect(items.slice(1)).toMatchObject([{ text: 'Working on go.', status: 'cutShort' }]);
  expect((await recorded(world, id)).map(turnNote)).toEqual([expect.stringContaining('reply was cut short')]);
});

test.for(['Stop', 'closing the window'])(
  'an approved command that is ended by %s reads as stopped',
  async (how, { world, model, relayed: win }) => {
    const escalated = { sandbox_permissions: 'require_escalated', justification: 'It writes', yield_time_ms: 30_000 };
    model.steps('go', (reply) => reply.run('sleep 0.5; touch begun; sleep 60', escalated));
    const id = await win.start('go');
    await win.views.watch(id);
    win.actions.answer(id, (await win.request(id)).id, { choice: 'accept' });
    await expect.poll(() => fs.existsSync(path.join(world.scratch.project, 'begun'))).toBe(true);
    if (how === 'Stop') {
      await win.actions.stop(id);
      await expect.poll(async () => outcomes(await win.turns(id))).toEqual(['interrupted', 'stopped']);
    }
    await win.dispose();
    expect(outcomes(await recorded(world, id))).toEqual(['interrupted', 'stopped']);
  },
);

test('a command that could not start, or that something else killed, has still failed', async ({
  world,
  model,
  win,
}) => {
  model.steps(
    'go',
    (reply) => reply.run('kill -9 $$'),
    (reply) => reply.run('ls', { workdir: '/no/such/folder' }),
  );
  const id = await win.converse(['go'], { access: 'danger-full-access' });
  await win.dispose();
  await world.released(id);
  const [{ items }] = await recorded(world, id);
  expect(items.slice(1, -1).map(({ status }) => status)).toEqual(['failed', 'failed']);
});
