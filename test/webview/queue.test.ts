import { expect } from 'vitest';
import type { PanelPage } from './panelPage';
import { test } from './panelTest';
import { BUSY, message, USAGE_LIMIT } from './samples';

const [a, b, c] = [message('a'), message('b'), message('c', { state: 'held' })];
const lost = message('lost', { state: 'notSent', label: 'Not sent: the turn was stopped' });

const rows = (panel: PanelPage) => panel.page.locator('.message-text').allTextContents();
const texts = (...messages: { text: string }[]) => messages.map(({ text }) => text);
const row = (panel: PanelPage, { text }: { text: string }) => panel.page.getByRole('row').filter({ hasText: text });

/** A row's text, or the name of a control. */
const focused = (panel: PanelPage) =>
  panel.page
    .locator(':focus')
    .evaluateAll(([one]) => one?.ariaLabel ?? (one?.querySelector('.message-text') ?? one)?.textContent);

async function focusAfter(panel: PanelPage, ...keys: string[]) {
  const names = [];
  for (const key of keys) {
    await panel.page.keyboard.press(key);
    names.push(await focused(panel));
  }
  return names;
}

test('all 100 entries are there, and the composer stays in view', async ({ panel }) => {
  await panel.page.setViewportSize({ width: 400, height: 500 });
  await panel.show({ ...BUSY, messages: Array.from({ length: 100 }, (_, index) => message(`m${index}`)) });
  expect(await panel.page.getByRole('row').count()).toBe(100);
  await panel.button('Cancel').last().click();
  expect(await panel.commands()).toEqual([{ name: 'cancelMessage', args: { messageId: 'm99' } }]);
  const composer = await panel.page.locator('.composer').evaluate((box) => box.getBoundingClientRect().bottom);
  expect(composer).toBeLessThan(500);
});

test('the arrow keys move a message among the queued and held ones, and it keeps the focus', async ({ panel }) => {
  await panel.show({ messages: [lost, a, b, c] });
  await panel.button('Reorder').first().press('ArrowUp');
  await panel.page.keyboard.press('ArrowDown');
  await panel.update({ messages: [lost, b, a, c] });
  await panel.page.keyboard.press('ArrowDown');
  await panel.update({ messages: [lost, b, c, a] });
  await panel.page.keyboard.press('ArrowDown');
  await panel.page.keyboard.press('ArrowUp');
  expect(await panel.commands()).toEqual(
    [1, 2, 1].map((index) => ({ name: 'moveMessage', args: { messageId: 'a', index } })),
  );
});

test('quick presses all count, and the row does not jump back as the host catches up', async ({ panel }) => {
  const d = message('d');
  await panel.show({ messages: [a, b, c, d] });
  await row(panel, a).focus();
  await focusAfter(panel, 'Alt+ArrowDown', 'Alt+ArrowDown', 'Alt+ArrowDown', 'Alt+ArrowDown');
  expect((await panel.commands()).map(({ args }) => args)).toEqual(
    [1, 2, 3].map((index) => ({ messageId: 'a', index })),
  );

  await panel.update({ messages: [b, a, c, d, lost] });
  await panel.send({ type: 'result', callId: 1 });
  expect(await rows(panel)).toEqual(texts(b, c, d, a, lost));
  expect(await focused(panel)).toBe(a.text);
});

test.for([undefined, { text: 'The queue has just changed.', inOutbox: false }])(
  "the host's order stands once it has answered the last move, with the error %o",
  async (error, { panel }) => {
    await panel.show({ messages: [a, b, c] });
    await row(panel, c).press('Alt+ArrowUp');
    expect(await rows(panel)).toEqual(texts(a, c, b));
    await panel.finish(error);
    expect(await rows(panel)).toEqual(texts(a, b, c));
    expect(await focused(panel)).toBe(c.text);
  },
);

test('the list is one tab stop, and the arrows reach every row and action', async ({ panel }) => {
  await panel.show({ ...BUSY, messages: [a, b, lost] });
  await panel.button('Pause').focus();
  expect(await focusAfter(panel, 'Tab', 'ArrowUp', 'End', 'Home', 'ArrowDown', 'Tab', 'Shift+Tab')).toEqual([
    ...texts(a, a, lost, a, b),
    'Message',
    b.text,
  ]);
  expect(await focusAfter(panel, 'ArrowLeft', ...Array(5).fill('ArrowRight'), 'ArrowDown', 'ArrowRight')).toEqual([
    'Reorder',
    b.text,
    'Steer Now',
    'Edit',
    'Cancel',
    'Cancel',
    lost.text,
    'Submit Again',
  ]);
  expect(await focusAfter(panel, 'Enter', 'Tab')).toEqual(['Submit Again', 'Message']);
  expect(await panel.commands()).toEqual([{ name: 'resubmitMessage', args: { messageId: 'lost' } }]);
});

test('Enter and F2 edit a row, and however the edit ends the row has the focus', async ({ panel }) => {
  await panel.show({ messages: [a, b] }, [], 'draft');
  await row(panel, b).focus();
  expect(await focusAfter(panel, 'Enter', 'Escape', 'F2', 'Enter', 'F2', 'Tab', 'Tab', 'Enter')).toEqual([
    ...['Edited text', b.text, 'Edited text', b.text],
    ...['Edited text', 'Save', 'Cancel Edit', b.text],
  ]);
  expect(await panel.commands()).toEqual([]);
});

test('Delete cancels a waiting message, and never discards one', async ({ panel }) => {
  await panel.show({ messages: [a, lost] });
  await row(panel, a).press('Delete');
  await row(panel, lost).press('Delete');
  expect(await panel.commands()).toEqual([{ name: 'cancelMessage', args: { messageId: 'a' } }]);
});

test.for([
  { draft: '', last: 'Message' },
  { draft: 'half typed', last: 'Transcript' },
])('the focus passes from a button to its row, to the next row, and at last to $last', async (after, { panel }) => {
  await panel.show({ messages: [a, b, c] }, [], after.draft);
  await row(panel, b).getByRole('button', { name: 'Cancel' }).press('Enter');
  const names = [];
  for (const messages of [[a, { ...b, state: 'notSent' as const }, c], [a, c], [a], []]) {
    await panel.update({ messages });
    names.push(await focused(panel));
  }
  expect(names).toEqual([...texts(b, c, a), after.last]);
});

test('dragging a message onto another takes its place', async ({ panel }) => {
  await panel.show({ messages: [lost, a, b, c] });
  await panel.button('Reorder').last().dragTo(panel.page.getByText(a.text));
  expect(await panel.commands()).toEqual([{ name: 'moveMessage', args: { messageId: 'c', index: 0 } }]);
});

test('each action names its own message', async ({ panel }) => {
  await panel.show({ ...BUSY, messages: [a, lost] });
  for (const name of ['Steer Now', 'Pause', 'Submit Again', 'Discard', 'Copy']) await panel.button(name).click();
  expect(await panel.commands()).toEqual([
    { name: 'steerMessage', args: { messageId: 'a' } },
    { name: 'pauseQueue', args: {} },
    { name: 'resubmitMessage', args: { messageId: 'lost' } },
    { name: 'discardMessage', args: { messageId: 'lost' } },
  ]);
  expect(await panel.posted('copy')).toMatchObject([{ text: lost.text }]);
});

test('an edit is saved by Enter and dropped by Escape', async ({ panel }) => {
  await panel.show({ messages: [a] });
  for (const key of ['Escape', 'Enter']) {
    await panel.button('Edit').click();
    await panel.page.getByLabel('Edited text').fill(key);
    await panel.page.keyboard.press(key);
  }
  await panel.update({ messages: [] });
  await panel.finish();
  expect(await panel.commands()).toEqual([{ name: 'editMessage', args: { messageId: 'a', text: 'Enter' } }]);
  expect(await panel.box.inputValue()).toBe('');
});

test('when a message starts while it is being edited, the edited text moves to the composer', async ({ panel }) => {
  await panel.show({ messages: [a] }, [], 'draft');
  await panel.button('Edit').click();
  await panel.page.getByLabel('Edited text').fill('better');
  await panel.update({ messages: [] });
  await panel.page.keyboard.press('Enter');
  expect(await panel.text('[role=alert]')).toContain('already ran');
  expect(await panel.box.inputValue()).toBe('draft\n\nbetter');
  expect(await panel.commands()).toEqual([]);
});

test('when saving an edit fails, the edited text moves to the composer', async ({ panel }) => {
  await panel.show({ messages: [a] });
  await panel.button('Edit').click();
  await panel.page.getByLabel('Edited text').fill('better');
  await panel.button('Save').click();
  await panel.finish({ text: 'It already ran.', inOutbox: false });
  expect(await panel.text('[role=alert]')).toContain('It already ran.');
  expect(await panel.box.inputValue()).toBe('better');
});

test.for([
  { queue: { type: 'unattended' }, says: 'Nothing is running', button: 'Run Now' },
  { queue: { type: 'paused', by: 'stop' }, says: 'the turn was stopped', button: 'Resume' },
  { queue: { type: 'paused', by: 'user' }, says: 'Send leaves the queue paused', button: 'Resume' },
  {
    queue: { type: 'failed', failure: { cause: 'signIn', message: '401', resetsAt: null } },
    says: 'codex login',
    button: 'Resume',
  },
] as const)('a queue that is not moving says $says and offers $button', async ({ queue, says, button }, { panel }) => {
  await panel.show({ queue, messages: [c] });
  expect(await panel.text('.dock')).toContain(says);
  await panel.button(button).click();
  expect(await panel.commands()).toEqual([{ name: 'resumeQueue', args: {} }]);
  expect(await focused(panel)).toBe('Message');
});

test('a turn that was cut off offers Continue and Dismiss in place of Resume', async ({ panel }) => {
  await panel.show({ offersContinue: true, queue: { type: 'paused', by: 'cutOff' }, messages: [a] });
  expect(await panel.text('.dock')).toContain('and then runs the queue');
  expect(await panel.button('Resume').count()).toBe(0);
  for (const name of ['Continue', 'Dismiss']) await panel.button(name).click();
  expect((await panel.commands()).map(({ name }) => name)).toEqual(['continue', 'dismissInterruption']);
  expect(await focused(panel)).toBe('Message');
});

test('Resume at Reset is off until the host has saved it', async ({ panel }) => {
  const option = panel.page.getByRole('checkbox', { name: 'Resume at Reset' });
  await panel.show({ queue: { type: 'failed', failure: USAGE_LIMIT }, messages: [c] });
  await option.click();
  expect(await option.isChecked()).toBe(false);
  await panel.update({ resumeAt: USAGE_LIMIT.resetsAt });
  expect(await option.isChecked()).toBe(true);
  expect(await panel.text('.dock')).toMatch(/retried at Jan 5, 2:05/);
  await option.click();
  expect((await panel.commands()).map(({ args }) => args)).toEqual([{ enabled: true }, { enabled: false }]);
});

test('Resume at Reset stays in view, and can be turned off, after the limit has stopped holding the queue', async ({
  panel,
}) => {
  await panel.show({ queue: { type: 'paused', by: 'nothing' }, resumeAt: Date.now() + 3_600_000 });
  await panel.page.getByText(/It resumes by itself at .*\d:\d\d/).waitFor();
  await panel.page.getByRole('checkbox', { name: 'Resume at Reset', checked: true }).click();
  expect(await panel.posted('command')).toMatchObject([
    { command: { name: 'resumeAtReset', args: { enabled: false } } },
  ]);
});

test('a cancelled message needs nobody, and can still be submitted again', async ({ panel }) => {
  const cancelled = message('gone', { state: 'notSent', reason: 'cancelled', label: 'Not sent: cancelled' });
  await panel.show(BUSY);
  await panel.update({ messages: [cancelled] });
  expect(await panel.text('.queue-head')).toBe('1 cancelled');
  expect(await panel.page.locator('.queue .codicon-error').count()).toBe(0);
  await panel.button('Submit Again').click();
  expect(await panel.commands()).toEqual([{ name: 'resubmitMessage', args: { messageId: 'gone' } }]);
  await panel.update({ messages: [a, lost, cancelled] });
  expect(await panel.text('.queue-head .fold-button')).toBe('1 waiting · 1 for you to decide · 1 cancelled');
});
