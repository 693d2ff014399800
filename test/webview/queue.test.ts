import { expect } from 'vitest';
import { test } from './panelTest';
import { BUSY, message, USAGE_LIMIT } from './samples';

const [a, b, c] = [message('a'), message('b'), message('c', { state: 'held' })];
const lost = message('lost', { state: 'notSent', label: 'Not sent: the turn was stopped' });

test('all 100 entries are there, and the composer stays in view', async ({ panel }) => {
  await panel.page.setViewportSize({ width: 400, height: 500 });
  await panel.show({ ...BUSY, messages: Array.from({ length: 100 }, (_, index) => message(`m${index}`)) });
  expect(await panel.page.getByRole('listitem').count()).toBe(100);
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

test('dragging a message onto another takes its place', async ({ panel }) => {
  await panel.show({ messages: [lost, a, b, c] });
  await panel.button('Reorder').last().dragTo(panel.page.getByText(a.text));
  expect(await panel.commands()).toEqual([{ name: 'moveMessage', args: { messageId: 'c', index: 0 } }]);
});

test('each action names its own message', async ({ panel }) => {
  await panel.show({ ...BUSY, messages: [a, lost] });
  for (const name of ['Steer now', 'Pause', 'Submit Again', 'Discard', 'Copy']) await panel.button(name).click();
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

test("an unsaved edit becomes its own thread's draft when the panel moves on", async ({ panel }) => {
  await panel.show({ id: 'first', messages: [a] });
  await panel.button('Edit').click();
  await panel.page.getByLabel('Edited text').fill('better');
  await panel.show({ id: 'second' });
  expect(await panel.posted('draft')).toEqual([{ type: 'draft', threadId: 'first', text: 'better' }]);
  expect(await panel.box.inputValue()).toBe('');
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
});

test('Resume at reset is off until the host has saved it', async ({ panel }) => {
  const option = panel.page.getByRole('checkbox', { name: 'Resume at reset' });
  await panel.show({ queue: { type: 'failed', failure: USAGE_LIMIT }, messages: [c] });
  await option.click();
  expect(await option.isChecked()).toBe(false);
  await panel.update({ resumeAt: USAGE_LIMIT.resetsAt });
  expect(await option.isChecked()).toBe(true);
  expect(await panel.text('.dock')).toMatch(/retried at Jan 5, 2:05/);
  await option.click();
  expect((await panel.commands()).map(({ args }) => args)).toEqual([{ enabled: true }, { enabled: false }]);
});
