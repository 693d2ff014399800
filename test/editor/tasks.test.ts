import { expect, vi } from 'vitest';
import type { Editor } from '../support/editor';
import { repositoryAt } from '../support/repository';
import { TASKS } from '../tools/demo/taskScript';
import { chooseKeep, panelOf, shoot, test } from './editorTest';

async function newThread(editor: Editor) {
  await editor.runCommand('Codex Threads: New Thread…');
  await panelOf(editor).getByRole('heading', { name: 'What should Codex do in shop?' }).waitFor();
}

/** Comments on the first line of the file that has this code. */
async function comment(editor: Editor, code: string, text: string) {
  const file = editor.page.locator('.multiDiffEntry .editor.modified', { hasText: code });
  // The gutter is drawn again at each move of the mouse, so only the place of its mark can be clicked.
  const mark = file.locator('.comment-range-glyph').first();
  const place = await vi.waitUntil(() => mark.boundingBox(), 60_000);
  await editor.page.mouse.click(place.x + place.width / 2, place.y + place.height / 2);
  const box = editor.page.locator('.review-widget .comment-form .monaco-editor').last();
  await box.click();
  await editor.page.keyboard.insertText(text);
  await editor.page.locator('.review-widget').getByRole('button', { name: 'Add Comment' }).click();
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
  await panel.choose('Commit or Keep', 'Commit…');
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
  await panel.button('Review').click();
  await comment(editor, 'gifts * 3', 'Name this price');
  await panel.shows('1 review comment not sent yet');
  await editor.reload();
  await editor.page.locator('.review-widget').getByText('Name this price').waitFor();
  await shoot(editor, 'task review');
  await panel.button('Send Comments').click();
  await editor.page.locator('.multiDiffEntry .view-line', { hasText: '// Name this price' }).waitFor();
  expect(demo.model.requests.at(-1)?.prompt).toBe(
    'Address this review comment.\n\nsrc/wrapping.js:1\n```\nconst wrapping = (gifts) => gifts * 3;\n```\nName this price',
  );
  await editor.page.getByRole('tab', { name: /^Review/ }).click({ button: 'middle' });
  await panel.shows('Check passed');

  const row = (title: string) => panel.locator('.row', { has: panel.getByRole('heading', { name: title }) });
  const message = (title: string) => panel.getByLabel(`Commit message of ${title}`);
  await editor.runCommand('Codex Threads: Open Board');
  await panel.button('Land 3').waitFor();
  await shoot(editor, 'land ready');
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

  await open(TASKS.wrapping);
  await panel.button('Land').click();
  await message(TASKS.wrapping).waitFor();
  await shoot(editor, 'land in panel');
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
