import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { gate } from '../support/scriptedModel';
import { panelOf, shoot, startThread, testInOneWindow as test } from './editorTest';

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

test('a user allows an edit and answers a question, and after a reload finds both in the one tab, and no false alarm in the sidebar', async ({
  demo,
  editor,
}) => {
  demo.scratch.configure(
    'approval_policy = "on-request"\nsandbox_mode = "read-only"',
    'default_mode_request_user_input = true',
  );
  const options = ['Red', 'Blue'].map((label) => ({ label, description: `A ${label.toLowerCase()} banner` }));
  const questions = [{ id: 'colour', header: 'Colour', question: 'Which colour should the banner have?', options }];
  demo.model.steps(
    'Add a banner',
    (reply) => reply.patch('*** Add File: banner.txt\n+Sale today'),
    (reply) => reply.call('request_user_input', { questions }),
  );
  const panel = panelOf(editor);
  const banner = path.join(demo.folder, 'banner.txt');
  await editor.openView();
  await startThread(editor, 'Add a banner');
  await panel.button('Allow').waitFor();
  await editor
    .row(/^Add a banner, needs you/)
    .and(editor.page.locator('[aria-selected=true]'))
    .waitFor();
  await shoot(editor, 'edit approval');
  expect(fs.existsSync(banner)).toBe(false);
  await panel.button('Allow').click();
  await panel.getByRole('radio', { name: /Blue/ }).check();
  await shoot(editor, 'question');
  await panel.button('Answer').click();
  await panel.shows('Finished Add a banner');
  expect(fs.readFileSync(banner, 'utf8')).toBe('Sale today\n');
  expect(demo.model.requests.at(-1)?.toolOutputs[1]).toContain('Blue');

  await editor.row(/^Project tour/).click();
  await panel.shows('There is no build step');
  const watching = await editor.page.addInitScript(`window.said = new Set();
    const note = () => said.add(document.querySelector('.part.sidebar')?.innerText);
    window.watcher = new MutationObserver(note);
    watcher.observe(document, { childList: true, attributeFilter: ['class'], subtree: true });`);
  await editor.reload();
  await editor.row(/^Fix the checkout/).waitFor();
  const said = await editor.page.evaluate('watcher.disconnect(), [...said].join()');
  await watching.dispose();
  expect(said).toContain('Fix the checkout');
  expect(said, 'what the sidebar says while it starts').not.toMatch(/no Codex threads|setup/i);
  await panel.shows('There is no build step');
  await editor.row(/^Add a banner/).click();
  await panel.shows('Answered: Colour');
  const tabs = editor.page.locator('.part.editor').getByRole('tab', { name: /Add a banner|Project tour/ });
  await expect
    .poll(async () => (await tabs.allInnerTexts()).map((text) => text.trim()).sort())
    .toEqual(['Add a banner', 'Project tour']);
});

test('an answer, an edit, a discarded message and the prompts of Fan Out all come back', async ({ demo, editor }) => {
  demo.scratch.configure('sandbox_mode = "workspace-write"', 'default_mode_request_user_input = true');
  const options = ['Red', 'Blue'].map((label) => ({ label, description: label }));
  const questions = [{ id: 'colour', header: 'Colour', question: 'Which colour?', options }];
  demo.model.steps('Paint the door', (reply) => reply.call('request_user_input', { questions }));
  const panel = panelOf(editor);
  const [answer, edit] = [panel.getByLabel('Your answer'), panel.getByLabel('Edited text')];

  await editor.openView();
  await startThread(editor, 'Paint the door');
  await answer.fill('Teal, like the logo');
  await editor.runCommand('View: Close Editor');
  await editor.row(/^Project tour/).click();
  await panel.shows('There is no build step');
  await editor
    .row(/^Paint the door/)
    .first()
    .click();
  await expect.poll(() => answer.inputValue()).toBe('Teal, like the logo');
  await panel.submit('Then test it', 'Alt+Enter');
  await panel.shows('Queued · 1st');
  await panel.button('Stop').click();
  await expect.poll(() => panel.box.inputValue()).toBe('Which colour?\nTeal, like the logo');
  await shoot(editor, 'answer after stop');

  const fanOut = () => panel.button('Fan Out').click();
  const prompt = (number: number) => panel.getByLabel(`Prompt of attempt ${number}`);
  fs.rmSync(path.join(demo.folder, '.codex'), { recursive: true });
  await fanOut();
  await panel.choose('Attempts: 2', '3 Attempts');
  for (const [at, text] of ['In red', 'In blue', 'In gre'].entries()) await prompt(at + 1).fill(text);
  await editor.runCommand('View: Close Editor');
  await panel.button('Edit').click();
  await edit.fill('Then test it twice');
  await editor.reload();
  await expect.poll(() => edit.inputValue()).toBe('Then test it twice');
  await shoot(editor, 'edit after reload');
  await edit.press('Enter');
  await panel.getByRole('row', { name: /twice/ }).press('Delete');
  await panel.button('Discard').click();
  const undo = editor.toast('Discarded “Then test it twice”').getByRole('button', { name: 'Undo' });
  await undo.waitFor();
  await panel.button('Discard').waitFor({ state: 'detached' });
  await shoot(editor, 'discarded');
  await undo.click();
  await panel.shows('Then test it twice');
  await editor.clickRowAction(/Then test it twice/, 'Discard Message');
  await panel.button('Discard').waitFor({ state: 'detached' });
  await undo.click();
  await panel.shows('Then test it twice');

  await fanOut();
  await expect.poll(() => prompt(3).inputValue()).toBe('In gre');
  await shoot(editor, 'fan out after reload');
  await panel.button('Remove attempt 1').click();
  await prompt(2).fill('In green');
  await prompt(2).press('Enter');
  await editor.webview().getByRole('region', { name: 'Fork 2' }).waitFor();
  const prompts = () => demo.model.requests.flatMap(({ prompt }) => (prompt.startsWith('In ') ? prompt : [])).sort();
  await expect.poll(prompts).toEqual(['In blue', 'In green']);
  await editor.runCommand('View: Close Editor');
  await fanOut();
  expect(await prompt(1).inputValue()).toBe('');
});
