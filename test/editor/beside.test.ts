import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import type { Editor } from '../support/editor';
import { chord, panelOf, shoot, startThread, testInOneWindow as test } from './editorTest';

/** The label of each group's active tab, from left to right. */
const inFront = (editor: Editor) =>
  editor.page.locator('.editor-group-container .tab.active .label-name').allInnerTexts();

async function openFile(editor: Editor, name: string) {
  await editor.runCommand('Go to File...');
  await editor.quickInput.locator('input[type=text]').fill(`src/${name}`);
  await editor.pick(new RegExp(name));
  await editor.page.getByRole('tab', { name, selected: true }).waitFor();
}

test('a new thread opens beside the code, takes its choices and attachments, and leaves links beside it', async ({
  demo,
  editor,
}) => {
  const { page } = editor;
  const panel = panelOf(editor);
  await editor.openView();
  await editor.row(/^Project tour/).waitFor();
  await openFile(editor, 'cart.js');
  await page.keyboard.press('Shift+End');
  await chord(editor, 'a');
  await panel.button('Change access: Can edit').click();
  expect(await inFront(editor)).toEqual(['cart.js', 'New thread']);
  await editor.pick(/^danger-full-access/);
  await editor.dialog.getByRole('button', { name: 'Give Full Access' }).click();
  await panel.button('Change access: Full access').waitFor();
  await panel.button('Plan').click();
  await panel.button('Plan mode').waitFor();
  await panel.choose('Attach', 'Current Selection');
  await expect.poll(() => panel.box.inputValue()).toMatch(/^src\/cart\.js:1\n```javascript\n.+\n```\n$/);
  fs.copyFileSync('media/icon.png', path.join(demo.folder, 'écran 1.png'));
  await panel.choose('Attach', 'Image…');
  await editor.pick(/écran 1/);
  await panel.shows('Image 1');
  await panel.box.click();
  await page.keyboard.press('Control+End');
  await page.keyboard.type('Use $rel');
  await panel.getByRole('option', { name: /release-notes/ }).waitFor();
  await shoot(editor, 'new thread');
  await page.keyboard.press('Enter');
  const prompt = await panel.box.inputValue();

  await editor.reload();
  await panel.button('Plan mode').waitFor();
  await panel.button('Change access: Can edit').waitFor();
  await panel.shows('Image 1');
  expect(await panel.box.inputValue()).toBe(prompt);
  demo.model.steps(prompt, (reply) => reply.say('See `src/cart.js:8`.\n```sh\ntouch ran\n```'));
  await panel.box.press('Enter');
  await panel.getByRole('link', { name: 'src/cart.js:8' }).click();
  await page.locator('.statusbar').getByText('Ln 8, Col 1').waitFor();
  const { raw } = demo.model.requests.at(-1) ?? {};
  for (const part of ['input_image', 'Plan Mode', 'newest change first']) expect(raw).toContain(part);
  expect(await inFront(editor)).toEqual(['cart.js', 'Use $release-notes']);
  expect(await panel.box.inputValue()).toBe('');

  await panel.button('Insert at Cursor').last().click();
  await page.locator('.view-lines').getByText('touch').waitFor();
  await panel.button('Insert in Terminal').click();
  await page
    .locator('.xterm-rows')
    .getByText(/[#$] touch ran/)
    .waitFor();
  await page.keyboard.type('-by-hand\n');
  await expect
    .poll(() => fs.readdirSync(demo.folder).filter((name) => name.startsWith('ran')))
    .toEqual(['ran-by-hand']);
  await editor.runCommand('File: Save All Files');
});

test('the side view shows the current thread at 1366 by 768, shares its draft with the tab, and comes back', async ({
  demo,
  editor,
}) => {
  const { page } = editor;
  await page.setViewportSize({ width: 1366, height: 768 });
  await editor.openView();
  await editor.row(/^Fix the checkout/).click();
  const moving = panelOf(editor);
  await moving.box.fill('Half a');
  await moving.choose('Thread actions', 'Show in Side Bar');
  await editor.pick(/New Secondary Side Bar Entry/);
  await expect.poll(() => inFront(editor)).toEqual([]);
  const [side, tab] = [panelOf(editor), panelOf(editor, 1)];
  await expect.poll(() => side.box.inputValue()).toBe('Half a');
  await side.choose('Thread actions', 'Show in a Tab');
  await expect.poll(() => tab.box.inputValue()).toBe('Half a');
  await side.box.fill('Half a thought');
  await expect.poll(() => tab.box.inputValue()).toBe('Half a thought');

  const switchTo = async (title: RegExp) => {
    await side.getByRole('button', { name: /switch thread/ }).click();
    await editor.pick(title);
    await side.getByRole('heading', { name: title }).waitFor();
  };
  await switchTo(/Project tour/);
  await side.submit('/model');
  await editor.pick(/^gpt-6\.3-astra/);
  await editor.quickInput.getByRole('option', { name: /^high/ }).waitFor();
  await page.keyboard.type('high\n', { delay: 100 });
  await side.getByRole('button', { name: /gpt-6\.3-astra high/ }).waitFor();
  await expect.poll(() => side.box.evaluate(() => document.hasFocus())).toBe(true);
  await page.locator('.editor-actions').getByRole('button', { name: 'Show Thread in Side Bar' }).click();
  await side.getByRole('heading', { name: /Fix the checkout/ }).waitFor();

  await switchTo(/Project tour/);
  const answer = demo.model.slow('Why no build?');
  await side.submit('/ask Why no build?');
  await expect.poll(() => demo.model.requests.at(-1)?.prompt).toBe('Why no build?');
  await switchTo(/Fix the checkout/);
  answer();
  await editor.toast('Your side question about “Project tour” has its answer').waitFor();
  expect(await side.box.inputValue()).toBe('Half a thought');
  await editor.runCommand('Notifications: Clear All Notifications');

  expect(await inFront(editor)).toEqual([]);
  await editor.openView('Explorer');
  const panel = panelOf(editor);
  await panel.getByRole('link', { name: 'src/cart.js:13' }).click();
  await page.locator('.statusbar').getByText('Ln 13, Col 1').waitFor();
  await panel.submit('/access');
  await editor.pick(/^danger-full-access/);
  await editor.dialog.getByRole('button', { name: 'Give Full Access' }).click();
  await expect.poll(() => panel.box.evaluate(() => document.hasFocus())).toBe(true);
  await page.keyboard.type('Half a thought\n');
  await panel.shows('You said: “Half a thought”');
  await shoot(editor, 'side view');

  await panel.getByRole('button', { name: /switch thread/ }).click();
  await editor.pick(/Project tour/);
  await panel.shows('There is no build step');
  await editor.reload();
  await panel.shows('There is no build step');
  demo.model.slow('In the side');
  await startThread(editor, 'In the side');
  await panel.shows('Working on In the side.');
  await chord(editor, 'x');
  await panel.shows('Stopped');
  expect(await inFront(editor)).toEqual(['cart.js']);
});
