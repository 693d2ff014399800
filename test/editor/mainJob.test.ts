import { execFileSync } from 'node:child_process';
import { expect } from 'vitest';
import { SAMPLE, TRY } from '../tools/demo/script';
import { chord, panelOf, shoot, test } from './editorTest';

test('a user opens a thread, sends, steers, queues, approves, forks and carries on, by click, palette and key', async ({
  demo,
  editor,
}) => {
  const { model, threads } = demo;
  const panel = panelOf(editor);
  await editor.openView();
  await editor.row(/^Fix the checkout/).waitFor();
  expect(editor.output()).not.toContain('Connected to Codex');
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

test('links open files at their line, edits open as diffs, and threads are found by name and by text', async ({
  demo,
  editor,
}) => {
  const panel = panelOf(editor);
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
