import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { panelOf, shoot, startThread, test } from './editorTest';

test('an answer, an edit, a discarded message and the prompts of Fan Out all come back', async ({ demo, editor }) => {
  demo.scratch.configure('sandbox_mode = "workspace-write"', 'default_mode_request_user_input = true');
  const options = ['Red', 'Blue'].map((label) => ({ label, description: label }));
  const questions = [{ id: 'colour', header: 'Colour', question: 'Which colour?', options }];
  demo.model.steps('Add a banner', (reply) => reply.call('request_user_input', { questions }));
  const panel = panelOf(editor);
  const [answer, edit] = [panel.getByLabel('Your answer'), panel.getByLabel('Edited text')];

  await editor.openView();
  await startThread(editor, 'Add a banner');
  await answer.fill('Teal, like the logo');
  await editor.runCommand('View: Close Editor');
  await editor.row(/^Project tour/).click();
  await panel.shows('There is no build step');
  await editor
    .row(/^Add a banner/)
    .first()
    .click();
  await expect.poll(() => answer.inputValue()).toBe('Teal, like the logo');
  await panel.submit('Then test it', 'Alt+Enter');
  await panel.shows('Queued · 1st');
  await panel.button('Stop').click();
  await expect.poll(() => panel.box.inputValue()).toBe('Which colour?\nTeal, like the logo');
  await shoot(editor, 'answer after stop');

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

  const fanOut = () => panel.button('Fan Out').click();
  const prompt = (number: number) => panel.getByLabel(`Prompt of attempt ${number}`);
  fs.rmSync(path.join(demo.folder, '.codex'), { recursive: true });
  await fanOut();
  await panel.choose('Attempts: 2', '3 Attempts');
  for (const [at, text] of ['In red', 'In blue', 'In gre'].entries()) await prompt(at + 1).fill(text);
  await editor.runCommand('View: Close Editor');
  await editor.reload();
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
