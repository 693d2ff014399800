import { expect } from 'vitest';
import { KEY_CATCHER } from '../../src/webview/protocol/keyCatcher';
import { gate } from '../support/scriptedModel';
import type { PanelPage } from './panelPage';
import { test } from './panelTest';
import { agent, BUSY, message, QUESTIONS, THREAD_ID, turn, user } from './samples';

const waiting = message('a', { text: 'Add a test' });
const ASKED = { ...BUSY, requests: [QUESTIONS] };
const RESCUED = 'How should prices be stored?\nAs strings';
const asking = { ...agent('Meanwhile:'), questions: [{ title: 'Which unit?', options: ['Cents', 'Decimals'] }] };

const editor = (panel: PanelPage) => panel.page.getByLabel('Edited text');
const answer = (panel: PanelPage) => panel.page.getByLabel('Your answer').first();
const secret = (panel: PanelPage) => panel.page.locator('input[type=password]');

async function beginEdit(panel: PanelPage) {
  await panel.show({ messages: [waiting] });
  await panel.button('Edit').click();
  await editor(panel).fill('Add two tests');
}

async function beginAnswer(panel: PanelPage) {
  await panel.show(ASKED);
  await answer(panel).fill('As strings');
  await secret(panel).fill('hunter2');
}

test('an open edit is still open after a reload, and once saved it is gone', async ({ panel }) => {
  await beginEdit(panel);
  await panel.reload();
  await panel.reopen({ messages: [waiting] });
  expect([await editor(panel).inputValue(), await panel.box.inputValue()]).toEqual(['Add two tests', '']);
  await editor(panel).press('Enter');
  expect(await panel.commands()).toEqual([{ name: 'editMessage', args: { messageId: 'a', text: 'Add two tests' } }]);
  await panel.reload();
  await panel.reopen();
  expect(await panel.box.inputValue()).toBe('');
});

test('the edit of a message that ran during a reload goes to the composer, once', async ({ panel }) => {
  await beginEdit(panel);
  await panel.box.fill('half typed');
  for (const alerts of [1, 0]) {
    await panel.reload();
    await panel.reopen();
    expect(await panel.box.inputValue()).toBe('half typed\n\nAdd two tests');
    expect(await panel.page.getByText('already ran').count()).toBe(alerts);
  }
});

test('an edit and an answer that were typed in another page are left for that page to rescue', async ({ panel }) => {
  await panel.show({ ...ASKED, messages: [waiting] });
  const edit = { messageId: 'a', before: waiting.text, text: 'Add two tests' };
  const answers = [{ questionId: 'q', question: 'Which?', text: 'As strings', typed: true }];
  await panel.send({ type: 'draft', threadId: THREAD_ID, changes: { edit, answers } });
  expect(await editor(panel).inputValue()).toBe('Add two tests');
  await panel.update({ busy: false, messages: [], requests: [] });
  expect([await panel.box.inputValue(), await panel.posted('draft')]).toEqual(['', []]);
});

test('a failed message that the host has put back is not put back again', async ({ panel }) => {
  await panel.show({}, [], 'Once');
  await panel.box.press('Enter');
  await panel.send({ type: 'draft', threadId: THREAD_ID, changes: { text: 'Once' } });
  await panel.finish({ text: 'No.', inOutbox: false, restored: true });
  expect(await panel.box.inputValue()).toBe('Once');
});

test('an edit that was cancelled, or that changed nothing, does not come back', async ({ panel }) => {
  await beginEdit(panel);
  await editor(panel).press('Escape');
  await panel.button('Edit').click();
  await panel.reload();
  await panel.reopen();
  expect(await panel.box.inputValue()).toBe('');
});

test('an open edit stays with its own thread when the panel moves on', async ({ panel }) => {
  await beginEdit(panel);
  await panel.show({ id: 'other' });
  expect(await panel.box.inputValue()).toBe('');
  await panel.reopen({ messages: [waiting] });
  expect(await editor(panel).inputValue()).toBe('Add two tests');
});

test('an answer is still there after a look at another thread, and a secret is never saved', async ({ panel }) => {
  await beginAnswer(panel);
  await panel.show({ ...ASKED, id: 'other' });
  expect(await answer(panel).inputValue()).toBe('');
  await panel.reopen(ASKED);
  expect([await answer(panel).inputValue(), await secret(panel).inputValue()]).toEqual(['As strings', '']);
  expect(JSON.stringify(await panel.page.evaluate('[posted, memory]'))).not.toContain('hunter2');
});

test('after Stop a typed answer is in the composer with its question, and a secret is not', async ({ panel }) => {
  await beginAnswer(panel);
  await panel.update({ requests: [] });
  await panel.update({ busy: false });
  expect(await panel.box.inputValue()).toBe(RESCUED);
  expect(await panel.text('[role=alert]')).toContain('no longer waiting');
});

test('after a reload an answer waits for its question for as long as the turn runs', async ({ panel }) => {
  await beginAnswer(panel);
  await panel.reload();
  await panel.reopen(BUSY);
  await panel.update({ requests: [{ ...QUESTIONS, id: 'asked again' }] });
  expect([await answer(panel).inputValue(), await panel.box.inputValue()]).toEqual(['As strings', '']);
  await panel.reload();
  await panel.reopen();
  expect(await panel.box.inputValue()).toBe(RESCUED);
});

test.for([
  { outcome: 'is taken', error: undefined, left: '' },
  { outcome: 'comes too late', error: { text: 'Too late.', inOutbox: false }, left: RESCUED },
])('an answer that $outcome leaves $left in the composer', async ({ error, left }, { panel }) => {
  await beginAnswer(panel);
  await panel.button('Answer').click();
  await panel.update({ requests: [] });
  await panel.finish(error);
  expect(await panel.box.inputValue()).toBe(left);
});

test('the answer to an open question is kept, and goes to the composer once the thread moves on', async ({ panel }) => {
  const turns = [turn('t1', [user('Go'), asking])];
  await panel.show({}, turns);
  await answer(panel).fill('Pence');
  await panel.reload();
  await panel.reopen({}, turns);
  expect([await answer(panel).inputValue(), await panel.box.inputValue()]).toEqual(['Pence', '']);
  await panel.update(null, [...turns, turn('t2', [user('A queued message')])]);
  expect(await panel.box.inputValue()).toBe('Which unit?\nPence');
});

test('an option that was only clicked is kept in its form, but never put in the composer', async ({ panel }) => {
  const cents = panel.page.getByRole('radio', { name: 'Cents' });
  await panel.show(ASKED);
  await cents.check();
  await panel.reload();
  await panel.reopen(ASKED);
  expect(await cents.isChecked()).toBe(true);
  await panel.update({ requests: [] });
  expect(await panel.box.inputValue()).toBe('');
});

test('Enter in the box that held the early keys sends them, unless the composer has more', async ({ panel }) => {
  await panel.show();
  await panel.send({ type: 'takeFocus' }, { type: 'earlyKeys', text: 'Fix itThen', enteredAt: 6 });
  expect(await panel.box.inputValue()).toBe('Then');
  await panel.send({ type: 'takeFocus' }, { type: 'earlyKeys', text: ' test', enteredAt: 5 });
  expect(await panel.box.inputValue()).toBe('Then test');
  expect(await panel.commands()).toMatchObject([{ name: 'send', args: { text: 'Fix it' } }]);
});

test('Enter in the composer waits for the early keys, and sends the whole message', async ({ panel }) => {
  await panel.show();
  await panel.send({ type: 'takeFocus' });
  await panel.box.fill('the total');
  await panel.box.press('Enter');
  await panel.send({ type: 'earlyKeys', text: 'Fix ' });
  expect(await panel.commands()).toMatchObject([{ name: 'send', args: { text: 'Fix the total' } }]);
});

test('keys that are typed before the bundle runs, or before the thread is read, reach the composer', async ({
  panel,
}) => {
  const { page } = panel;
  const [asked, loads] = [gate(), gate()];
  await page.route('**/panel.js', async (route) => {
    asked.open();
    await loads.opened;
    await route.fallback();
  });
  await page.reload({ waitUntil: 'commit' });
  await asked.opened;
  await page.evaluate(KEY_CATCHER);
  await page.keyboard.type('Add ');
  loads.open();
  await page.getByText('Reading the thread…').waitFor({ state: 'attached' });
  await page.keyboard.type('a tex');
  for (const key of ['Backspace', 'Control+b', 'Enter']) await page.keyboard.press(key);
  await panel.show({}, [], 'Saved. ');
  await page.keyboard.type('st');
  expect([await panel.box.inputValue(), await panel.posted('command')]).toEqual(['Saved. Add a test', []]);
});
