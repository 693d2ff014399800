import { expect } from 'vitest';
import { gate } from '../support/scriptedModel';
import { panelOf, shoot, startThread, test } from './editorTest';

test('a queue meets a usage limit and a reload, and every message and the draft come through', async ({
  demo,
  editor,
}) => {
  const { model } = demo;
  const panel = panelOf(editor);
  const { open, opened } = gate();
  let limited = true;
  model.on(/^Task/, async (_request, reply) => {
    await opened;
    if (limited) reply.usageLimit(Date.now() + 3_600_000);
    else reply.say('Task done.');
  });
  await editor.openView();
  await startThread(editor, 'Task 1');
  await panel.button('Stop').waitFor();
  for (const text of ['Task 2', 'Task 3', 'Task 4', 'Task 5']) await panel.submit(text, 'Alt+Enter');
  await panel.shows('Queued · 4th');
  await editor.row(/^Task 5.*Queued · 4th/).dragTo(editor.row(/^Task 3/));
  await editor.row(/^Task 5.*Queued · 2nd/).waitFor();
  await panel
    .getByRole('row')
    .filter({ hasText: /Task 5.*Queued · 2nd/ })
    .press('Alt+ArrowDown');
  await editor.row(/^Task 5.*Queued · 3rd/).waitFor();
  await panel.box.fill('Half a thought');

  open();
  await editor.row(/^Task 4.*Held: usage limit, resets/).waitFor();
  await panel.getByRole('checkbox', { name: /Resume at Reset/ }).click();
  await editor.row(/resumes at/).waitFor();
  await shoot(editor, 'held');

  await editor.reload();
  await editor.row(/resumes at/).waitFor();
  await expect.poll(() => panel.box.inputValue()).toBe('Half a thought');
  await editor.clickRowAction(/^Task 4.*Held/, 'Cancel Message');
  await editor.row(/^Task 4.*Cancelled/).waitFor();
  limited = false;
  await panel.button('Retry').click();
  await panel.shows('Task done.');
  await panel.button('Resume').click();
  const threadId = model.requests.at(-1)?.threadId ?? '';
  await expect.poll(() => model.seen(threadId)).toEqual(['Task 1', 'Task 2', 'Task 3', 'Task 5']);

  await panel.button('Submit Again').click();
  await editor.dialog.getByText('Task 4').waitFor();
  await shoot(editor, 'submit again');
  await editor.dialog.getByRole('button', { name: 'Submit Again' }).click();
  await editor.page.getByRole('heading', { name: 'Outbox' }).waitFor({ state: 'detached' });
  await expect.poll(() => model.seen(threadId)).toEqual(['Task 1', 'Task 2', 'Task 3', 'Task 5', 'Task 4']);
});
