import { expect } from 'vitest';
import { repositoryAt } from '../support/repository';
import { FAN_OUT, SAMPLE } from '../tools/demo/script';
import { chooseKeep, fanOut, panelOf, shoot, test } from './editorTest';

test('in the demo as shipped, a user fans out, compares, keeps two forks, merges their conflict, undoes both, and asks who wrote a line', async ({
  demo,
  editor,
}) => {
  const shop = repositoryAt(demo.folder);
  const original = shop.files();
  const cart = () => shop.files()['src/cart.js'];
  await editor.openView();
  await editor.row(/^Fix the checkout total/).click();
  await panelOf(editor).locator('.turn', { hasText: SAMPLE.fix }).getByRole('button', { name: 'Fan Out' }).click();
  await fanOut(editor, [FAN_OUT.threshold, FAN_OUT.code]);
  await editor.webview().getByRole('button', { name: 'Start Without It' }).click();
  const forks = [1, 2].map((number) => editor.webview().getByRole('region', { name: `Fork ${number}` }));
  const reads = (at: number, state: string) =>
    forks[at].getByRole('status').getByText(state, { exact: true }).waitFor();
  const click = (at: number, name: string) => forks[at].getByRole('button', { name, exact: true }).click();
  for (const fork of forks) await expect.poll(() => fork.innerText()).toMatch(/Done.*src\/cart\.js/s);

  await chooseKeep(forks[0]);
  await editor.pick(/change \d+ files?/);
  await reads(0, 'Kept');
  const firstKept = shop.files();
  expect(cart()).toContain('150');

  await chooseKeep(forks[1]);
  await editor.quickInput.getByText('Their changes will be mixed').waitFor();
  await shoot(editor, 'second keep');
  await editor.pick(/Keep Both/);
  await editor.pick(/change 1 file/);
  await reads(1, '1 conflict left');
  expect(cart()).toBe(firstKept['src/cart.js']);

  // The way back to the conflict outlasts the notification and the window.
  await editor.reload();
  await reads(0, 'Kept');
  await reads(1, '1 conflict left');
  await editor.row(/1 conflict left/).waitFor();
  await shoot(editor, 'conflict left');
  await click(1, 'Resolve…');
  const merge = editor.page.locator('.merge-editor');
  await merge.getByText('1 Conflict Remaining').waitFor();
  await shoot(editor, 'merge editor');
  await merge.getByText('Accept Incoming', { exact: true }).click();
  await merge.getByText('0 Conflicts Remaining').waitFor();
  expect(cart()).toBe(firstKept['src/cart.js']);
  await editor.page
    .locator('.statusbar')
    .getByRole('button', { name: /Complete Merge/ })
    .click();
  await reads(1, 'Kept');
  // The incoming line has replaced ours, and each fork's other hunk is there.
  expect(cart().match(/return discounted\(subtotal.*/g)).toEqual([
    'return discounted(subtotal(cart), cart.code) + shippingFee(cart);',
  ]);
  expect(cart()).toMatch(/150.*function shippingFee/s);
  await editor.setTheme('light');
  await shoot(editor, 'both kept');

  await click(1, 'Undo Keep');
  await reads(1, 'Done');
  expect(shop.files()).toEqual(firstKept);
  await click(0, 'Undo Keep');
  await reads(0, 'Done');
  expect(shop.files()).toEqual(original);

  await editor.runCommand('View: Close All Editors');
  await editor.openView('Explorer');
  await editor.row('src').click();
  await editor.row('cart.js').click();
  const line = editor.page.locator('.view-line', { hasText: 'return cart.items.reduce' });
  await line.getByText('reduce').hover();
  const hover = editor.page.locator('.monaco-hover', { hasText: 'Codex wrote this in Fix the checkout total' });
  await hover.getByText(SAMPLE.fix).waitFor();
  await shoot(editor, 'who wrote hover');
  await hover.getByText('Ask This Thread').click();
  await expect
    .poll(() => panelOf(editor).box.inputValue())
    .toMatch(/^src\/cart\.js:\d+\n.*reduce.*Why did you write this\?$/s);
  await panelOf(editor).shows(/\d+K tokens/);
  await line.click();
  await editor.runCommand('Codex Threads: Who Wrote This?');
  await editor.quickInput.getByText('Written by “Fix the checkout total”').waitFor();
  await shoot(editor, 'who wrote');
  await editor.pick('Open the Turn');
  await panelOf(editor).locator('.turn.revealed', { hasText: SAMPLE.fix }).waitFor();

  await editor.runCommand('View: Close All Editors');
  await editor.runCommand('Codex Threads: Open Board');
  await editor
    .webview()
    .getByRole('button', { name: /\d+K tokens today/ })
    .click();
  await editor.webview().getByRole('list', { name: 'Totals' }).getByText('blog').waitFor();
  await shoot(editor, 'tokens');
});
