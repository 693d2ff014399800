import { expect } from 'vitest';
import { repositoryAt } from '../support/repository';
import { TASKS } from '../tools/demo/taskScript';
import { panelOf, shoot, test } from './editorTest';

test('a thread is rewound from a prompt after a preview, and the rewind is undone after a reload', async ({
  demo,
  editor,
}) => {
  const shop = repositoryAt(demo.folder);
  const panel = panelOf(editor);
  await editor.openView();
  await editor.row(/^Project tour/).click();
  await panel.submit(TASKS.wrapping);
  await panel.shows('Wrapping costs $3 for each gift.');
  await panel.submit(TASKS.tax);
  await panel.shows('I added tax, with a test.');
  await panel.button('Show Changes').nth(1).waitFor({ state: 'attached' });
  shop.write({ 'README.md': `My own line.\n${shop.files()['README.md']}` });
  const before = shop.files();

  await panel.button('Rewind to Here').nth(1).click();
  const card = panel.getByRole('region', { name: 'Rewind' });
  await card.getByText('5 files go back').waitFor();
  await card.getByRole('button', { name: 'README.md' }).click();
  await editor.page.locator('.multiDiffEntry .view-line', { hasText: 'Gift wrapping costs $3.' }).first().waitFor();
  await shoot(editor, 'rewind preview');
  expect(shop.files()).toEqual(before);
  await card.getByRole('button', { name: 'Rewind', exact: true }).click();
  await panel.shows('Rewound 2 turns.');
  await expect.poll(() => panel.box.inputValue()).toBe(TASKS.wrapping);
  expect(await panel.button('Rewind to Here').count()).toBe(1);
  expect(shop.git('diff', '--numstat')).toBe('1\t0\tREADME.md');
  expect(shop.git('status', '--porcelain')).toBe(' M README.md');
  // The tree is drawn after the page, and the backup is an ordinary fork in it until the rewind has recorded it.
  await editor
    .row(/^Project tour/)
    .and(editor.page.locator('[aria-expanded=false]'))
    .locator('.monaco-tl-twistie')
    .click();
  await editor.row(/^Before rewinds/).waitFor();
  await shoot(editor, 'rewound');

  await editor.reload();
  await panel.button('Undo Rewind').click();
  await panel.getByRole('heading', { name: 'Before rewind: Project tour' }).waitFor();
  await panel.shows('I added tax, with a test.');
  await editor.row(/^Before rewind: Project tour/).waitFor();
  await shoot(editor, 'rewind undone');
  expect(shop.files()).toEqual(before);
});
