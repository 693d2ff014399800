import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { CODEX } from '../support/scratchCodex';
import { addExtras, EXTRAS } from '../tools/demo/extras';
import { addHosting } from '../tools/demo/hosting';
import { TASKS } from '../tools/demo/taskScript';
import { panelOf, shoot, startThread, testInOneWindow as test } from './editorTest';

test('a command acts on the thread whose diff or panel is in view, names it, and lets it be changed', async ({
  demo,
  editor,
}) => {
  const { model } = demo;
  const { page, quickInput } = editor;
  const panel = panelOf(editor);
  const said = (text: string | RegExp) => page.locator('.statusbar').getByText(text).waitFor();
  const start = async (prompt: string) => {
    await startThread(editor, prompt);
    await panel.getByRole('heading', { name: prompt }).waitFor();
  };
  await editor.openView();
  const finish = model.slow('Docs');
  await start('Docs');
  await panel.getByRole('button', { name: /^Change access/ }).click();
  await editor.pick(/^read-only/);
  await panel.shows('From the next turn: access read-only');
  await shoot(editor, 'next turn');

  await start('Tax');
  await panel.button('Send').waitFor();
  model.steps('Add tax', (reply) => reply.run('echo "export const RATE = 20;" > src/tax.js'));
  await panel.submit('Add tax');
  await panel.getByRole('button', { name: /Show Changes/i }).click();
  const diff = page.getByRole('tab', { name: /A turn of “Tax”/ });
  await diff.waitFor();
  await editor.row(/^Docs/).click();
  await panel.shows('Working on Docs.');
  await diff.click();
  await page.locator('.multiDiffEntry .editor.modified .view-line').getByText('RATE').click();
  await editor.runCommand('Codex Threads: Steer Codex with Selection…');
  await quickInput.getByText('Steer “Tax”').waitFor();
  await quickInput.getByText('With src/tax.js:1').waitFor();
  await quickInput.locator('input[type=text]').fill('Mention this');
  await shoot(editor, 'steer from a diff');
  await quickInput.getByRole('button', { name: 'Change Thread…' }).click();
  await editor.pick(/Docs/);
  await quickInput.getByText('Steer “Docs”').waitFor();
  await page.keyboard.press('Enter');
  await expect
    .poll(() => model.requests.at(-1)?.prompts)
    .toEqual(['Docs', expect.stringMatching(/^Mention this\n\nsrc\/tax.js:1\n/)]);
  finish();

  model.slow('Again');
  await editor.row(/^Tax/).click();
  await panel.getByRole('heading', { name: 'Tax' }).waitFor();
  await panel.submit('Again');
  await panel.shows('Working on Again.');
  await page.evaluate("navigator.clipboard.writeText('a log')");
  await editor.runCommand('Codex Threads: Send as Data…');
  await quickInput.getByText('Send as data to “Tax”').waitFor();
  await editor.pick(/Clipboard/);
  await editor.pick(/Queue/);
  await said('“Tax”: Queued · 1st');

  await page
    .locator('.editor-group-container.active .editor-actions')
    .getByRole('button', { name: /^More Actions/ })
    .click();
  await page.locator('.monaco-menu').getByRole('menuitem', { name: /^Pin/ }).hover();
  await page.keyboard.press('Enter');
  await editor.row(/^Tax, running.* · pinned/).waitFor();

  // A run of codex exec has a row while it runs, and none once it is back in its folded group.
  const finishRun = model.slow('Nightly');
  const run = execa(CODEX, ['exec', 'Nightly'], {
    env: { PATH: process.env.PATH, ...demo.env },
    extendEnv: false,
    cwd: demo.folder,
    stdin: 'ignore',
  });
  await editor.row(/^Nightly, running/).click();
  await panel.getByPlaceholder('Queue a message for when the run has finished').waitFor();
  await editor.row(/^Nightly/).hover();
  await shoot(editor, 'exec run');
  expect(
    await editor
      .row(/^Nightly/)
      .getByRole('button', { name: /Steer|Stop/ })
      .count(),
  ).toBe(0);
  finishRun();
  await run;
  await editor.row(/^Nightly/).waitFor({ state: 'hidden' });

  await editor.row(/^Docs/).click();
  await panel.getByRole('heading', { name: 'Docs' }).waitFor();
  await editor.runCommand('Codex Threads: Go to Thread…');
  await editor.pick(/Nightly/);
  await panel.getByRole('heading', { name: 'Nightly' }).waitFor();
  await editor.runCommand('File: New Untitled Text File');
  await page.getByRole('tab', { name: 'Untitled-1' }).waitFor();
  await editor.runCommand('Codex Threads: Archive Thread');
  await editor.toast('Archived “Nightly”').getByRole('button', { name: 'Undo' }).waitFor();

  // The provider leaves the config, and the refused message moves to a fork.
  const config = path.join(demo.env.CODEX_HOME, 'config.toml');
  fs.writeFileSync(
    config,
    fs
      .readFileSync(config, 'utf8')
      .replace('provider = "mock"', 'provider = "newer"')
      .replace('providers.mock', 'providers.newer'),
  );
  await editor.row(/^Project tour/).click();
  await panel.shows('There is no build step');
  await panel.submit('Go on');
  const offer = editor.toast('no longer in').getByRole('button', { name: /^Send in a Fork with .* from newer/ });
  await offer.waitFor();
  await shoot(editor, 'missing provider');
  await offer.click();
  await panel.shows(/Forked from/);
  await expect.poll(() => model.requests.at(-1)?.prompt).toBe('Go on');
  await editor
    .row(/not sent/i)
    .first()
    .waitFor({ state: 'hidden' });
});

test("the demo's MCP server, sub-agent, hook, Plan mode, review, side question, quota and goal all work", async ({
  demo,
  editor,
}) => {
  await addExtras(demo);
  const panel = panelOf(editor);
  const idle = () => panel.button('Send').waitFor();
  await startThread(editor, EXTRAS.form);
  await panel.shows('desk.file_ticket {');
  await shoot(editor, 'mcp approval');
  await panel.button('Allow for This Session').press('Enter');
  await panel.getByRole('textbox', { name: 'Summary' }).fill('Tax is wrong');
  await panel.getByRole('textbox', { name: 'Summary' }).press('Enter');
  await panel.shows('"Team" must be filled in');
  await panel.getByRole('radio', { name: 'Payments' }).press('Space');
  await shoot(editor, 'mcp form');
  await panel.button('Submit').press('Enter');
  await panel.shows(`Finished ${EXTRAS.form}`);
  expect(demo.model.requests.at(-1)?.toolOutputs[0]).toMatch(/Tax is wrong.*payments/);
  await idle();
  await panel.submit(EXTRAS.chart);
  await expect
    .poll(() => panel.getByRole('img', { name: 'Result 1' }).evaluate((image) => image.naturalWidth))
    .toBe(120);
  await idle();
  await panel.submit(EXTRAS.subagent);
  await panel.shows('Asked by the sub-agent');
  await editor.setTheme('light');
  await shoot(editor, 'image and sub-agent');
  await panel.button('Decline').click();
  await idle();

  await panel.button('Plan').click();
  await panel.button('Plan mode').waitFor();
  await panel.submit(EXTRAS.plan);
  await panel.button('Implement in a Fork').waitFor();
  await shoot(editor, 'proposed plan');
  await panel.button('Implement').click();
  await panel.shows('as far as I can help');
  await panel.button('Plan').waitFor();
  await idle();
  await panel.submit(EXTRAS.hook);
  await panel.shows('Not sent: A hook blocked the message: Do not send passwords.');
  await panel.submit(EXTRAS.quota);
  await panel.shows(/5 h limit 88% used, resets/);
  await idle();

  await editor.runCommand('Codex Threads: Ask a Side Question…');
  await editor.answerInput('Ask about', 'Why cents?');
  await panel.shows('You said: “Why cents?”');
  await editor.runCommand('Codex Threads: Ask Codex to Review…');
  await editor.pick(/Uncommitted/);
  const finding = panel.getByRole('link', { name: 'cart.js:12-13' });
  await finding.waitFor();
  await idle();
  await editor.runCommand('Codex Threads: Set or Change Goal…');
  await editor.answerInput('Goal of', 'Make every test pass');
  await panel.shows('working towards the goal');
  await panel.button('Stop').click();
  await panel.button('Resume Goal').waitFor();
  await editor.setTheme('dark');
  await shoot(editor, 'review, side question, quota and goal');
  await finding.click();
  await editor.page.getByText('Ln 12, Col 1').waitFor();
});

test('a task from an issue becomes a pull request, and goes through red CI, a comment and a fix to a merge', async ({
  demo,
  editor,
}) => {
  const hub = await addHosting(demo, 0);
  onTestFinished(hub.close);
  const { page } = editor;
  const panel = panelOf(editor);
  const { number } = hub.addIssue(TASKS.coupons, 'For the spring sale.');
  await editor.runCommand('Codex Threads: New Task from an Issue or Pull Request…');
  await editor.quickInput.getByText('Say how to contribute').waitFor();
  await shoot(editor, 'pull issues');
  await editor.answerInput('New Task from an Issue', `https://github.test/acme/shop/issues/${number}`);
  await expect.poll(() => panel.box.inputValue()).toContain('For the spring sale.');
  await panel.box.press('Enter');
  await panel.button('Run Set-up').click();
  await panel.shows('Check passed');

  await panel.choose('Other Ways to Finish', 'Open Pull Request…');
  await page.locator('.view-line', { hasText: 'Add the coupon module' }).click();
  await page.keyboard.press('End');
  await page.keyboard.type(', at last');
  await page.locator('.statusbar').getByText('Open Pull Request with This Text').click();
  await editor.quickInput.getByText('Open as a Draft').waitFor();
  await shoot(editor, 'pull text');
  await editor.pick('Rename the Branch First…');
  await editor.answerInput('Rename the Branch', 'coupons');
  await editor.pick(/coupons into main/);
  await editor.toast('is pull request #45').waitFor();
  expect(hub.pulls[1]).toMatchObject({ title: 'Add the coupon module, at last', branch: 'coupons' });
  await editor.runCommand('Notifications: Clear All Notifications');

  await editor.runCommand('Codex Threads: Refresh Pull Request');
  await panel.shows('#45 · CI failed · review required · 1 comment');
  await panel.button('Review').click();
  await page.locator('.review-widget').getByText('Please say what this is for.').waitFor();
  await shoot(editor, 'pull feedback');
  await panel.button('Send to Codex').click();
  await panel.shows('CI failed on earlier work');
  await panel.button('Push').click();
  await page.locator('.statusbar').getByText('Pushed coupons.').waitFor();
  await editor.runCommand('Codex Threads: Refresh Pull Request');
  await panel.shows('#45 · CI passed · approved');
  await editor.runCommand('View: Close All Editors');
  await editor.runCommand('Codex Threads: Open Board');
  await panel.getByRole('button', { name: /^Merge…/ }).click();
  await editor.dialog.waitFor();
  await shoot(editor, 'pull merge');
  await editor.dialog.getByRole('button', { name: 'Squash and Merge' }).click();
  await panel.shows('merged into main');
  await shoot(editor, 'pull merged');
  await panel.button('New Tasks…').click();
  await panel.button('Add Issues…').click();
  await editor.quickInput.getByText('Add gift wrapping').click();
  await editor.quickInput.getByRole('button', { name: 'OK' }).click();
  await panel.getByRole('list', { name: 'The tasks that will be made' }).getByText('Add gift wrapping').waitFor();
  await shoot(editor, 'issues in the list');
  expect(hub.git('show', 'main:src/coupon.js')).toMatch(/^\/\/ Works out.*\nconst coupon/);
});
