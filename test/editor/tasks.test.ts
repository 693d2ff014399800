import { expect, vi } from 'vitest';
import type { Editor } from '../support/editor';
import { repositoryAt } from '../support/repository';
import { TASKS } from '../tools/demo/taskScript';
import { chooseKeep, chord, panelOf, shoot, test } from './editorTest';

async function newThread(editor: Editor) {
  await editor.runCommand('Codex Threads: New Thread…');
  await panelOf(editor).getByRole('heading', { name: 'What should Codex do in shop?' }).waitFor();
}

const fileRow = (editor: Editor, name: string, state: string) => editor.row(new RegExp(`^${name}, .*, ${state}$`));

/** Waits until the diff with this title has the keys. */
async function inDiff(editor: Editor, title: string, code: string) {
  await editor.page.locator('.editor-group-container.active .tab.active', { hasText: title }).waitFor();
  await editor.page.locator('.editor.modified .monaco-editor.focused .view-line', { hasText: code }).first().waitFor();
}

async function shootBoth(editor: Editor, name: string) {
  if (!process.env.SCREENSHOTS) return;
  for (const theme of ['light', 'dark'] as const) {
    await editor.setTheme(theme);
    await shoot(editor, `${name} ${theme}`);
  }
}

/** With no mouse, the gift wrapping task in view is reviewed, commented on, fixed, reviewed again and tried in a browser. */
async function reviewByKeys(editor: Editor) {
  const { page } = editor;
  const panel = panelOf(editor);
  const comment = page.locator('.review-widget');
  await editor.typeCommand('Codex Threads: Review Changes');
  await inDiff(editor, 'README.md (Modified)', 'Gift wrapping costs $3.');
  await editor.row('src/wrapping.js, Added, +3, not viewed').waitFor();
  await chord(editor, 'l');
  await inDiff(editor, 'wrapping.js (Added)', 'gifts * 3');
  await fileRow(editor, 'README.md', 'viewed').waitFor();
  await editor.typeCommand('Codex Threads: Comment on Line');
  await comment.locator('.comment-form .monaco-editor.focused').waitFor();
  await page.keyboard.insertText('Name this price');
  // VS Code enables the button, and with it the key, a moment after the box has text.
  await comment.getByRole('button', { name: 'Add Comment', disabled: false }).waitFor();
  await page.keyboard.press('Control+Enter');
  await panel.shows('1 review comment not sent yet');
  await editor.reload();
  await comment.getByText('Name this price').waitFor();
  await fileRow(editor, 'README.md', 'viewed').waitFor();
  await panel.shows('1 review comment not sent yet');
  await shootBoth(editor, 'review comment');
  await chord(editor, 'l');
  await inDiff(editor, 'wrapping.test.js (Added)', 'wrapping(2)');
  await editor.typeCommand('Codex Threads: Send Review Comments');

  await panel.shows('I only wrote each remark into the code');
  await editor.row('src/wrapping.js, Added, +1, not viewed').waitFor();
  await page.locator('.part.sidebar').getByText('2 of 3 files viewed · since my last review').waitFor();
  await chord(editor, 'l');
  await inDiff(editor, 'wrapping.js (Since My Last Review)', '// Name this price');
  await comment.getByText('Sent', { exact: true }).waitFor();
  await panel.shows('Check passed');
  expect(await page.locator('.part.panel').isVisible()).toBe(false);
  await shootBoth(editor, 'review again');
  await editor.typeCommand('Codex Threads: Resolve Comments…');
  await editor.quickInput.getByText('Name this price').waitFor();
  await page.keyboard.press('Enter');
  await comment.waitFor({ state: 'detached' });

  await editor.typeCommand('Codex Threads: Open App');
  await editor.dialog.getByText('node app.js').waitFor();
  await shoot(editor, 'review app asks');
  await page.keyboard.press('Enter');
  const app = await vi.waitUntil(() => page.frames().find((frame) => /\/proxy\/\d+\//.test(frame.url())), 60_000);
  await app.getByRole('row', { name: 'wrapping(19.987) 59.961' }).waitFor();
  await shootBoth(editor, 'review app');
  await editor.typeCommand('View: Close Editor');
  await inDiff(editor, 'wrapping.js (Since My Last Review)', '// Name this price');
  await panel.shows(/App on :\d+/);
  await chord(editor, 'l');
  await editor.row(/^src\/(tax|capped)\.js, .*not viewed$/).waitFor();
}

test('three tasks are set up, checked, commented on, fixed and landed together, with no terminal', async ({
  demo,
  editor,
}) => {
  const shop = repositoryAt(demo.folder);
  const panel = panelOf(editor);
  const open = async (prompt: string) => {
    await editor.page.getByRole('tab', { name: prompt }).click();
    await panel.getByRole('heading', { name: prompt }).waitFor();
  };
  await editor.page.setViewportSize({ width: 1366, height: 768 });
  await editor.openView();
  await newThread(editor);
  await panel.choose('Where it works: This checkout', 'New Worktree');
  await panel.submit(TASKS.tax);
  await panel.shows('Set up the worktree?');
  await shoot(editor, 'task asks');
  await panel.button('Run Set-up').click();
  await panel.shows('FAIL tax: expected 10, got 1');
  await shoot(editor, 'task check failed');
  for (const prompt of [TASKS.wrapping, TASKS.limits]) {
    await newThread(editor);
    await panel.submit(prompt);
    await panel.shows('Check passed');
  }

  await open(TASKS.tax);
  await panel.button('Send to Codex').click();
  await panel.shows('Check passed');
  await panel.choose('Other Ways to Finish', 'Commit…');
  const line = (text: string) => editor.page.locator('.view-line', { hasText: text });
  await line('Add the tax module').waitFor();
  await line('The check passed on exactly these files.').waitFor();
  await shoot(editor, 'task message');
  await editor.page.locator('.statusbar').getByText('Commit with This Message').click();
  await panel.shows('2 files · committed');
  await shoot(editor, 'task committed');
  const branch = shop.git('branch', '--list', '--format=%(refname:short)', '*sales*');
  expect(shop.git('log', '--format=%an: %s%n%b', '--name-only', `main..${branch}`)).toBe(
    `Demo: Add the tax module\nIt touches src/tax.js and test/tax.test.js.\n\n\nsrc/tax.js\ntest/tax.test.js`,
  );
  await editor.runCommand('Notifications: Clear All Notifications');

  await open(TASKS.wrapping);
  await reviewByKeys(editor);
  expect(demo.model.requests.at(-1)?.prompt).toBe(
    'Address this review comment.\n\nsrc/wrapping.js:1\n```\nconst wrapping = (gifts) => gifts * 3;\n```\nName this price',
  );
  await editor.runCommand('View: Close All Editors');

  const row = (title: string) => panel.locator('.row', { has: panel.getByRole('heading', { name: title }) });
  const message = (title: string) => panel.getByLabel(`Commit message of ${title}`);
  await editor.runCommand('Codex Threads: Open Board');
  await panel.button('Land 3').waitFor();
  await row(TASKS.limits).getByText('3 files new to you').waitFor();
  expect(await row(TASKS.wrapping).innerText()).not.toContain('new to you');
  await shootBoth(editor, 'land ready');
  await panel.button('Land 3').click();
  await expect.poll(() => message(TASKS.wrapping).inputValue()).toMatch(/^Add the wrapping module/);
  await message(TASKS.wrapping).fill('Wrap gifts');
  await panel.button('Cancel').click();
  await panel.button('Land 3').click();
  await expect.poll(() => message(TASKS.limits).inputValue()).toMatch(/^Add the capped module/);
  await shoot(editor, 'land question');
  await panel.button('Land 3 Tasks').click();
  await row(TASKS.wrapping).getByText(`It conflicts with “${TASKS.limits}” in README.md.`).waitFor();
  await editor.setTheme('light');
  await editor.page.locator('.statusbar').getByText('1 needs you').waitFor();
  await shoot(editor, 'land handed back');
  await panel.button(`Send to Codex: ${TASKS.wrapping}`).click();
  await row(TASKS.wrapping).getByText('Check passed').waitFor();

  await editor.typeCommand('Codex Threads: Go to Thread…');
  await editor.quickInput.getByRole('option', { name: TASKS.wrapping }).waitFor();
  await editor.page.keyboard.insertText(TASKS.wrapping);
  await editor.quickInput.locator('.focused', { hasText: TASKS.wrapping }).waitFor();
  await editor.page.keyboard.press('Enter');
  await panel.box.waitFor();
  await editor.typeCommand('Codex Threads: Review Changes');
  await inDiff(editor, 'README.md', 'A cart takes ten of an item.');
  await chord(editor, 'l');
  await editor.page.locator('.part.sidebar .monaco-list:focus .focused', { hasText: 'all files viewed' }).waitFor();
  await editor.page.keyboard.press('Enter');
  await message(TASKS.wrapping).waitFor();
  await shootBoth(editor, 'land in panel');
  await editor.page.keyboard.press('Enter');
  await panel.button('Undo Land').waitFor();
  expect(shop.git('log', '-3', '--format=%s')).toBe('Wrap gifts\nAdd the tax module\nAdd the capped module');
  expect(shop.files()).toMatchObject({
    'README.md': expect.stringMatching(/`\.\n(A cart takes ten of an item\.\n|Gift wrapping costs \$3\.\n){2}$/),
    'src/wrapping.js': expect.stringMatching(/^\/\/ Name this price/),
  });
  await editor.runCommand('Codex Threads: Open Board');
  await panel.button(`Undo: ${TASKS.wrapping}`).waitFor();
  await shoot(editor, 'land landed');
  await panel.button('Archive and Remove All').click();
  await editor.toast('removed their worktrees').waitFor();
  expect([shop.git('branch', '--list'), shop.git('status', '--porcelain')]).toEqual(['* main', '']);
});

test('a best of three is decided by its checks', async ({ demo, editor }) => {
  const shop = repositoryAt(demo.folder);
  const panel = panelOf(editor);
  await editor.openView();
  await newThread(editor);
  await panel.choose('Attempts: 1', '3 Attempts');
  await panel.box.fill(TASKS.rounding);
  await shoot(editor, 'three attempts');
  await panel.box.press('Enter');
  await panel.button('Run Set-up').click();
  const cards = panel.getByRole('region', { name: /^Attempt \d/ });
  const verdicts = async () =>
    (await cards.allInnerTexts()).map((text) => /Try (\d).*(Check \w+)/s.exec(text)?.slice(1).join(' '));
  await expect.poll(verdicts).toEqual(['2 Check passed', '1 Check failed', '3 Check failed']);
  await editor.row(/^3 attempts/).waitFor();
  await editor.row(/^Try 1: Round.*check failed/).waitFor();
  await shoot(editor, 'best of three');

  await chooseKeep(cards.first());
  await editor.pick(/change 2 files/);
  await cards.first().getByRole('button', { name: 'Archive the Others…' }).click();
  await editor.dialog.getByRole('button', { name: 'Archive and Remove' }).click();
  await cards.last().getByText('Archived').waitFor();
  expect(shop.files()['src/rounded.js']).toContain('Math.round(price * 100)');
  await editor.runCommand('Codex Threads: Worktrees…');
  await editor.quickInput.getByText(/kB · safe to remove/).waitFor();
  await shoot(editor, 'worktrees');
  await editor.quickInput.getByRole('button', { name: 'OK' }).click();
  await editor.dialog.getByRole('button', { name: 'Remove', exact: true }).click();
  await expect.poll(() => shop.git('branch', '--list')).toBe('* main');
});
