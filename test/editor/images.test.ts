import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { panelOf, test } from './editorTest';

test('Enter straight after a paste sends the image too, or nothing if it cannot be saved', async ({ demo, editor }) => {
  const panel = panelOf(editor);
  async function pasteAndEnter(text: string) {
    await panel.box.fill(text);
    await panel.box.evaluate(
      (box, base64) => {
        const clipboardData = new DataTransfer();
        const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
        clipboardData.items.add(new File([bytes], 'a.png', { type: 'image/png' }));
        box.dispatchEvent(new ClipboardEvent('paste', { bubbles: true, clipboardData }));
        box.dispatchEvent(new KeyboardEvent('keydown', { bubbles: true, key: 'Enter' }));
      },
      fs.readFileSync('media/icon.png', 'base64'),
    );
  }
  await editor.openView();
  await editor.row(/^Fix the checkout total/).click();
  await pasteAndEnter('What is this?');
  await expect
    .poll(() => demo.model.requests.at(-1))
    .toMatchObject({ prompt: 'What is this?', raw: expect.stringContaining('input_image') });

  // The extension saves nothing in a folder that others can open.
  const storage = path.join(demo.env.HOME, '.codex-threads/records');
  const folders = fs.readdirSync(storage, { recursive: true, encoding: 'utf8' });
  fs.chmodSync(path.join(storage, folders.find((name) => name.endsWith('attachments')) ?? 'missing'), 0o755);
  await pasteAndEnter('And this?');
  await panel.shows(/The image was not attached.*only you can open.*Your message was not sent/);
  expect(await panel.box.inputValue()).toBe('And this?');
});
