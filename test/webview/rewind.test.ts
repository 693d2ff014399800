import axe from 'axe-core';
import { expect } from 'vitest';
import { test } from './panelTest';
import { agent, BUSY, THREAD_ID, turn, user } from './samples';

const TURNS = ['t1', 't2', 't3'].map((id) => turn(id, [user(`Prompt ${id}`), agent('Done.')]));
const LEFT = [{ path: 'é.js', reason: 'unsaved' }];
const PREVIEW = {
  turnId: 't2',
  turns: [
    { id: 't2', prompt: '<b>Two</b>' },
    { id: 't3', prompt: '' },
  ],
  files: [{ path: `src/${'long/'.repeat(30)}a.js`, kind: 'delete' }],
  left: LEFT,
  notes: ['Ignored files stay.'],
  obstacle: null,
};
const MADE = {
  type: 'made',
  conversation: 'revert',
  withFiles: true,
  turns: 2,
  lastTurnId: 't3',
  wholeId: 'whole',
  left: [],
};
const ask = (preview: object) => ({ type: 'rewind', threadId: THREAD_ID, preview });

test('the preview marks the turns that go, takes no Enter for a yes, and asks for just what it has shown', async ({
  panel,
}) => {
  await panel.page.setViewportSize({ width: 400, height: 800 });
  await panel.show({}, TURNS);
  await panel.send(ask(PREVIEW));
  expect(await panel.text('.rewind')).toMatch(
    /<b>Two<\/b>.*no prompt.*is deleted.*é\.js \(has unsaved changes.*Ignored files/s,
  );
  expect(await panel.page.locator('.turn.going').count()).toBe(2);
  expect(await panel.page.locator('.rewind .card-body').evaluate((body) => body.scrollWidth - body.clientWidth)).toBe(
    0,
  );
  await panel.page.evaluate(axe.source);
  expect((await panel.page.evaluate<axe.AxeResults>('axe.run({ preload: false })')).violations).toEqual([]);
  await panel.page.keyboard.press('Enter');
  await panel.button('Files Only').click();
  expect(await panel.commands()).toEqual([
    { name: 'rewind', args: { turnId: 't2', lastTurnId: 't3', inFork: false, conversation: false } },
  ]);
  await panel.finish();
  await panel.page.locator('.rewind').waitFor({ state: 'detached' });
});

test('files whose author is not known are listed apart, and can be left out', async ({ panel }) => {
  await panel.show({}, TURNS);
  const unknown = ['b', 'c'].map((path) => ({ path, kind: 'update', unknown: true }));
  await panel.send(ask({ ...PREVIEW, files: [...PREVIEW.files, ...unknown] }));
  await panel.page.getByRole('checkbox', { name: 'Rewind b' }).uncheck();
  expect(await panel.text('.rewind h3')).toContain('2 files go back');
  await panel.button('Leave All Out').click();
  await panel.page.getByRole('checkbox', { name: 'Rewind b' }).check();
  await panel.button('Files Only').click();
  expect(await panel.commands()).toMatchObject([{ args: { leaveOut: ['c'] } }]);
});

test('a preview offers a fork where Codex cannot rewind, and closes when the thread goes on', async ({ panel }) => {
  await panel.show({}, TURNS);
  await panel.send(ask({ ...PREVIEW, obstacle: 'It is old.' }));
  await panel.button('Rewind in a Fork').click();
  expect(await panel.commands()).toMatchObject([{ args: { inFork: true } }]);
  await panel.update(BUSY, TURNS);
  await panel.page.locator('.rewind').waitFor({ state: 'detached' });
});

test.for([
  ['one that has just been made', MADE, ['Undo Rewind']],
  ['one that left files', { ...MADE, left: LEFT }, ['Resolve…', 'Finish', 'Leave Them', 'Undo Rewind']],
  ['one before a later turn', { ...MADE, lastTurnId: 't2' }, []],
  ['one that was cut off', { ...MADE, type: 'unfinished', lastTurnId: 't1' }, ['Finish', 'Undo Rewind']],
  [
    'an Undo that left files',
    { ...MADE, type: 'undoLeft', lastTurnId: 't1', left: LEFT },
    ['Resolve…', 'Finish', 'Leave Them'],
  ],
])('the banner of a rewind offers what is left to do: %s', async ([, rewind, buttons], { panel }) => {
  await panel.show({ rewind }, TURNS);
  expect(await panel.page.locator('.waiting .banner button').allInnerTexts()).toEqual(buttons);
});
