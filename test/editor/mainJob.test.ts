import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { repositoryAt } from '../support/repository';
import { SAMPLE, TRY } from '../tools/demo/script';
import { TASKS } from '../tools/demo/taskScript';
import { chord, panelOf, shoot, testInOneWindow as test } from './editorTest';

test('the tree needs no Codex, links open files at their line, edits open as diffs, and threads are found by name and by text', async ({
  demo,
  editor,
}) => {
  const panel = panelOf(editor);
  await editor.openView();
  await editor.row(/^Fix the checkout/).waitFor();
  expect(editor.output()).not.toContain('Connected to Codex');
  await editor.openView('Explorer');
  await editor.runCommand('Codex Threads: Open by ID or Name…');
  await editor.answerInput('Its session id or its name', `  ${demo.threads.checkout} `);
  await panel.getByRole('link', { name: 'src/cart.js:13' }).click();
  await editor.page.locator('.statusbar').getByText('Ln 13, Col 1').waitFor();

  await chord(editor, 'j');
  await editor.quickInput.getByRole('option', { name: /Fix the checkout/ }).waitFor();
  await editor.page.keyboard.type('chktot');
  await expect.poll(() => editor.quickInput.getByRole('option').count()).toBe(1);
  await editor.page.keyboard.press('Enter');
  await panel.getByRole('button', { name: /Open diff of/ }).click();
  await editor.page.locator('.monaco-diff-editor').getByText('DISCOUNTS').first().waitFor();
  await shoot(editor, 'diff');

  await editor.runCommand('Codex Threads: Search Threads…');
  await editor.quickInput.getByText('Search Threads').waitFor();
  await editor.quickInput.getByPlaceholder(/^Text in a prompt/).fill('TEN PERCENT');
  await editor.quickInput.getByText('Search Threads: 1 result').waitFor();
  await editor.page.keyboard.press('Escape');
  await editor.runCommand('Codex Threads: Search Threads…');
  await editor.quickInput.getByText('Search Threads: 1 result').waitFor();
  await shoot(editor, 'search');
  const filter = (name: string) => editor.quickInput.getByRole('button', { name, exact: true }).click();
  // The phrase is in an answer, in another project.
  for (const [name, words] of [
    ['This Project Only', 'this project'],
    ['Prompts Only', 'prompts only'],
  ]) {
    await filter(name);
    await editor.quickInput.getByText(`Search Threads · ${words}: 0 results`).waitFor();
    await filter(`Turn Off: ${name}`);
    await editor.quickInput.getByText('Search Threads: 1 result').waitFor();
  }
  await editor.page.keyboard.press('Enter');
  await panel.shows('Ten percent off');
  await panel.button('Fork from Here').waitFor({ state: 'attached' });

  await editor.page.getByRole('treeitem', { name: 'cart.js', exact: true }).click();
  await editor.page.getByRole('tab', { name: /^cart\.js(,|$)/ }).waitFor();
  await editor.runCommand('Codex Threads: Find Threads That Changed This File…');
  await editor.quickInput.getByText('Search Threads · changed cart.js: 1 result').waitFor();
  await editor.setTheme('light');
  await shoot(editor, 'search-changes');
});

test('a user opens a thread, sends, steers, queues, approves, forks and carries on, by click, palette and key', async ({
  demo,
  editor,
}) => {
  const { model, threads } = demo;
  const panel = panelOf(editor);
  await editor.openView();
  await editor.row(/^Fix the checkout/).click();
  await panel.shows('Both tests pass');
  expect(await editor.row(/integer cents/i).getAttribute('aria-level')).toBe('3');
  await shoot(editor, 'browsing');

  const finish = model.slow('Look at shipping');
  await panel.submit('Look at shipping');
  await panel.shows('Working on Look at shipping.');
  await editor.row(/^Fix the checkout.*running/).waitFor();

  const finishSteer = model.slow('Only express shipping');
  await chord(editor, 'g');
  await editor.answerInput(/Steer “Fix the checkout/, 'Only express shipping');
  await panel.shows('Working on Only express shipping.');
  await panel.shows(/cut short/i);
  expect(await panel.box.inputValue()).toBe('');
  await panel.shows('steered');

  await editor.runCommand('Codex Threads: Queue Message…');
  await editor.answerInput(/Queue for “Fix the checkout/, TRY.approval);
  await panel.shows('Queued · 1st');
  await panel.shows('Turns and queues go on in the background');
  await panel.button('Dismiss tip').click();
  await shoot(editor, 'running');

  await editor.row(/^Project tour/).click();
  await panel.shows('There is no build step');
  finish();
  finishSteer();
  await editor.row(/^Fix the checkout.*needs you/).waitFor();
  await editor.toast('needs your approval').getByRole('button', { name: 'Open Thread' }).click();
  await panel.shows('git tag --force v1.0.0');
  await panel.shows('not run yet');
  await shoot(editor, 'approval');
  const tags = () => execFileSync('git', ['tag'], { cwd: demo.folder, encoding: 'utf8' });
  expect(tags()).toBe('');
  await panel.button('Allow').click();
  await panel.shows('Tagged');
  expect(tags()).toBe('v1.0.0\n');
  expect(model.seen(threads.checkout)).toEqual([
    SAMPLE.diagnose,
    SAMPLE.fix,
    'Look at shipping',
    'Only express shipping',
    TRY.approval,
  ]);

  await editor.clickRowAction(/^Fix the checkout/, 'Fork Thread…');
  await editor.pick(/Why is the checkout total/);
  await editor.answerInput('Name the fork', 'Second opinion');
  await editor.row(/^Second opinion.*after turn 1/).waitFor();
  await panel.shows(/shares .*files/i);
  await panel.submit('Is it really the discount?');
  await panel.shows('that is as far as I can help');
  await panel.getByRole('button', { name: 'Copy session ID' }).click();
  const forkId = model.requests.at(-1)?.threadId ?? '';
  await expect.poll(() => editor.page.evaluate(() => navigator.clipboard.readText())).toBe(forkId);
  expect(model.seen(forkId)).toEqual([SAMPLE.diagnose, 'Is it really the discount?']);
  await expect.poll(() => editor.output()).toContain(`[${forkId}] turn/completed`);
  await editor.setTheme('light');
  await shoot(editor, 'fork');

  model.slow('Keep going');
  await panel.submit('Keep going');
  await panel.shows('Working on Keep going.');
  await chord(editor, 'x');
  await editor.row(/^Second opinion.*stopped/).waitFor();
  expect(editor.output()).not.toContain('[warning]');
});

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
