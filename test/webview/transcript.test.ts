import { expect } from 'vitest';
import { reduce } from '../../src/model/transcript/transcript';
import { test } from './panelTest';
import {
  agent,
  BUSY,
  CHANGE,
  command,
  exchanges,
  FULL_TURN,
  SOURCE,
  THREAD_ID,
  turn,
  USAGE_LIMIT,
  user,
} from './samples';

test('the header names the thread, its source and who holds it', async ({ panel }) => {
  await panel.show({ source: SOURCE, holder: 'exec' }, exchanges(1, 1, { inherited: true }));
  expect(await panel.text('header')).toMatch(/01a2ae38-068b\s.*Checkout.*~\/shop.*codex exec/s);
  expect(await panel.page.getByTitle(THREAD_ID).count()).toBe(1);
  expect(await panel.text('.fork-line')).toContain('shares its files');
  expect(await panel.text('.composer')).toMatch(/wait until it has finished.*gpt-5.5 high.*Can edit.*41% context/s);
  await panel.choose('Thread actions', 'Show Details');
  for (const fact of [THREAD_ID, '/home/ada/shop', 'workspace-write', 'after turn 3'])
    expect(await panel.text('.details')).toContain(fact);
  await panel.page.getByRole('link', { name: 'Checkout' }).first().click();
  await panel.button('Copy session ID 01a2ae38-068b').click();
  await panel.page.keyboard.press('ControlOrMeta+f');
  expect(await panel.posted('openThread')).toMatchObject([{ threadId: 'source' }]);
  expect((await panel.commands()).map(({ name }) => name)).toEqual(['copySessionId', 'findInThread']);
});

test('a thread that cannot be read says why', async ({ panel }) => {
  await panel.send({ type: 'problem', text: 'Its file is gone.' });
  expect(await panel.text()).toBe('Its file is gone.');
});

test('every kind of item has a row, with its details folded', async ({ panel }) => {
  await panel.show({}, [FULL_TURN]);
  const rows = await panel.text('.turn');
  for (const row of [
    'Tracing the total',
    '1 of 3 done',
    'exit 1 · 2.1 s',
    '+2 −1',
    'docs.search',
    'Reconnecting',
    'compacted',
    'hologram',
  ]) {
    expect(rows).toContain(row);
  }
  expect(rows).not.toMatch(/sum looks right|FAIL/);
  await panel.page.getByRole('button', { name: 'npm test' }).click();
  expect(await panel.text('.item-command')).toContain('FAIL cart.test.ts');
});

test('files, diffs, images, whole outputs and code go to the host', async ({ panel }) => {
  await panel.show({}, [FULL_TURN]);
  await panel.page.getByRole('button', { name: 'npm test' }).click();
  for (const name of ['Image 2', 'Show All', 'Open diff of src/cart.ts', 'Copy code']) await panel.button(name).click();
  await panel.page.getByRole('link', { name: 'src/cart.ts:12' }).click();
  expect(await panel.posted('openImage')).toMatchObject([{ turnId: 't1', itemId: 'i0', index: 1 }]);
  expect(await panel.posted('openWholeItem')).toMatchObject([{ turnId: 't1', itemId: 'i3' }]);
  expect(await panel.posted('openChange')).toMatchObject([{ itemId: 'i4', path: CHANGE.path }]);
  expect(await panel.posted('copy')).toMatchObject([{ text: expect.stringMatching(/^\/\/ Prices.*\}$/s) }]);
  expect(await panel.posted('openLink')).toMatchObject([{ href: 'src/cart.ts:12' }]);
});

test('a running command shows its output, and nothing spins once its turn is stopped', async ({ panel }) => {
  const items = [
    { ...command('make', 'building', null), status: 'running' as const },
    { ...agent('So'), status: 'running' as const },
  ];
  const turns = [turn('t1', items, { status: 'running' })];
  await panel.show(BUSY, turns);
  expect(await panel.text('.turn')).toContain('building');
  expect(await panel.button('Fork from Here').count()).toBe(0);
  await panel.update(
    { busy: false, status: 'idle' },
    reduce(turns, { type: 'turnEnded', turnId: 't1', status: 'interrupted', at: null }),
  );
  expect(await panel.text('.turn')).toMatch(/reply was cut short.*Stopped/s);
  expect(await panel.page.locator('.codicon-loading').count()).toBe(0);
});

test('any finished turn can be forked, and only the last can be retried', async ({ panel }) => {
  await panel.show({}, exchanges(1, 2, { status: 'failed', failure: USAGE_LIMIT }));
  await panel.button('Fork from Here').first().click();
  await panel.button('Retry').click();
  expect(await panel.commands()).toEqual([
    { name: 'fork', args: { afterTurnId: 't1' } },
    { name: 'retry', args: {} },
  ]);
  await panel.update({ hasLater: true });
  expect(await panel.button('Retry').count()).toBe(0);
});

test('delivered messages say how they were taken', async ({ panel }) => {
  await panel.show({}, [turn('t1', [user('A', 'a'), user('B', 'b'), user('C', 'c')])]);
  await panel.update({
    marks: {
      a: { as: 'turn', edited: false },
      b: { as: 'queue', edited: true },
      c: { as: 'steer', edited: false, readNextTurn: true },
    },
  });
  expect(await panel.page.locator('.marks').allTextContents()).toEqual([
    'delivered from the queue · edited',
    expect.stringMatching(/^steered .*next turn$/),
  ]);
});

test("an editor's preamble is folded away from the user's own words", async ({ panel }) => {
  const text = '# Context from my IDE setup:\n\n## Active file: a.ts\n\n## My request for Codex:\nFix it\n';
  await panel.show({}, [turn('t1', [user(text)])]);
  expect(await panel.text('.prompt-text')).toBe('Fix it');
  await panel.button('Editor context').click();
  expect(await panel.text('.prompt')).toContain('Active file: a.ts');
});

test('inherited turns are folded, but for the last while the fork has none of its own', async ({ panel }) => {
  const prompts = () => panel.page.locator('.prompt-text').allTextContents();
  const inherited = exchanges(1, 3, { inherited: true });
  await panel.show({ source: SOURCE }, inherited);
  expect(await prompts()).toEqual(['Prompt 3.']);
  await panel.update(null, [...inherited, ...exchanges(4, 4)]);
  expect(await prompts()).toEqual(['Prompt 4.']);
  await panel.send({ type: 'reveal', turnId: 't2' });
  expect(await prompts()).toHaveLength(4);
  await panel.button('3 inherited turns').click();
  expect(await prompts()).toEqual(['Prompt 4.']);
  await panel.send({ type: 'reveal', turnId: 't1' });
  expect(await prompts()).toHaveLength(4);
});

test('an item that was never answered, was stopped or failed says so, as does a reply that Codex did not keep', async ({
  panel,
}) => {
  await panel.show({}, [
    turn('t1', [{ ...command('rm a', '', null), status: 'unanswered' }], { status: 'interrupted' }),
    turn('t2', [{ ...command('make', '', null), status: 'stopped' }], { status: 'interrupted' }),
    turn('t3', [{ type: 'edit', id: 'e', changes: [CHANGE], status: 'failed' }]),
    turn('t4', [user('Explain it')], { status: 'interrupted' }),
  ]);
  expect(await panel.page.locator('.turn').allTextContents()).toEqual([
    expect.stringMatching(/rm anot answered(?!.*cut short)/s),
    expect.stringMatching(/makestopped(?!.*cut short)/s),
    expect.stringContaining('Edit failed.'),
    expect.stringContaining('reply was cut short'),
  ]);
});
