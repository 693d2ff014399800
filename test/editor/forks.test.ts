import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { WORKTREE_INTENT } from '../../src/threads/storage/fileFormats';
import { recordsFolder, storageFor } from '../../src/threads/storage/places';
import { RecordStore } from '../../src/threads/storage/recordStore';
import type { Editor } from '../support/editor';
import { newRepository, repositoryAt } from '../support/repository';
import { gate, type Reply } from '../support/scriptedModel';
import type { Demo } from '../tools/demo/demo';
import { SHOP } from '../tools/demo/projects';
import { chooseKeep, fanOut, panelOf, shoot, startThread, testInOneWindow as test } from './editorTest';

const storageOf = ({ env }) => storageFor(recordsFolder(env), env.CODEX_HOME);

const TESTS = 'node test/cart.test.js';
const NOTE = 'Write down how discounts should work';
const LATER = 'Start a changelog';
const WAYS = ['Apply the discount only in total()', 'Work in integer cents', 'Discount each item instead'];

function scriptWays({ model }: Demo, held: Promise<void>) {
  const edit = (old: string, now: string) =>
    `*** Update File: src/cart.js\n@@\n-${old}\n+${now.replaceAll('\n', '\n+')}`;
  const plainSum = edit('  return discounted(sum, cart.code);', '  return sum;');
  const way = (prompt: string, patch: string, answer: string, wait?: Promise<void>) =>
    model.steps(
      prompt,
      (reply) => reply.patch(patch),
      (reply) => reply.run(TESTS),
      (reply) => reply.sayAround(answer, Promise.resolve(wait), ''),
    );
  const shell = (line: string) => (reply: Reply) => reply.run(line);
  model.steps(NOTE, shell('echo "A code applies once." > DISCOUNTS.md'));
  model.steps(LATER, shell('echo "# Changes" > CHANGELOG.md'));
  way(
    WAYS[0],
    plainSum,
    '`subtotal` is now the plain sum, so only `total` applies the code. See [src/cart.js:9](src/cart.js:9).\n\nBoth tests pass.',
  );
  way(
    WAYS[1],
    `${edit('  return discounted(sum, cart.code);', "  const { toCents } = require('./money');\n  return toCents(sum) / 100;")}
*** Add File: src/money.js
+const toCents = (dollars) => Math.round(dollars * 100);
+
+module.exports = { toCents };`,
    'Sums are rounded to whole cents in one place:\n\n```js\nconst toCents = (dollars) =>\n  Math.round(dollars * 100);\n```\n\nThe discount applies once, and both tests pass.',
  );
  way(
    WAYS[2],
    edit(
      '  return discounted(sum, cart.code);',
      '  const each = (item) => discounted(item.price, cart.code) * item.quantity;\n  return cart.items.map(each).reduce((a, b) => a + b, 0);',
    ),
    'Each item is discounted now, but **one test still fails**: `total` applies the code a second time.',
    held,
  );
}

/** The shop as it was before the sample fix, and with no set-up to ask about. */
function unfixed({ folder }: Demo) {
  const shop = repositoryAt(folder);
  shop.git('reset', '--hard', shop.git('rev-list', '--max-parents=0', 'HEAD'));
  shop.git('clean', '-fd');
  shop.commit({ '.codex': null });
  return shop;
}

/** Gives a function that lists the folders of the worktrees made since. */
function watchWorktrees({ folder }: Demo) {
  const all = () =>
    repositoryAt(folder)
      .git('worktree', 'list', '--porcelain')
      .match(/(?<=^worktree ).*/gm) ?? [];
  const earlier: string[] = all();
  return () => all().filter((worktree) => !earlier.includes(worktree));
}

/** Opens a sample thread and adds two turns that write files through the shell. */
async function addTurns(editor: Editor, thread: RegExp) {
  const panel = panelOf(editor);
  await editor.openView();
  await editor.row(thread).click();
  await panel.button('Fan Out').first().waitFor();
  for (const prompt of [NOTE, LATER]) {
    await panel.submit(prompt);
    await panel.locator('.turn', { hasText: prompt }).getByRole('button', { name: 'Show Changes' }).waitFor();
  }
  return panel;
}

const diffed = (editor: Editor) =>
  editor.page.locator('.multiDiffEntry:visible .title.modified .label-name').allInnerTexts();
const closeTab = (editor: Editor) => editor.runCommand('View: Close Editor');
async function narrow(editor: Editor) {
  await editor.runCommand('View: Toggle Primary Side Bar Visibility');
  await editor.page.setViewportSize({ width: 448, height: 900 });
}
const press = (editor: Editor, toast: string | RegExp, name: string) =>
  editor.toast(toast).getByRole('button', { name, exact: true }).click();

test('a user edits and forks a prompt, moves between forks, and resolves a conflict with an unsaved editor', async ({
  demo,
  editor,
}) => {
  scriptWays(demo, Promise.resolve());
  const shop = unfixed(demo);
  shop.commit({ '.vscode/settings.json': '{ "files.autoSave": "off" }' });
  // Without the demo's snapshots, the thread is as one that another client ran.
  fs.rmSync(path.join(storageOf(demo), 'turn-files'), { recursive: true });
  // VS Code hands its rows' elements to other rows while the tree unfolds, and a click then lands on another.
  await editor.openView();
  await editor.row(/^Use decimal.*turn/).waitFor();
  const panel = await addTurns(editor, /^Project tour/);
  await panel.getByRole('button', { name: 'Fork into Worktree' }).first().click();
  await editor.answerInput('Name the fork', 'From today');
  await editor.dialog.getByText('There is no snapshot of the files at that turn.').waitFor();
  await editor.dialog.getByRole('button', { name: "Use Today's Files" }).click();
  await panel.getByRole('heading', { name: 'From today' }).waitFor();
  await panel.getByRole('link', { name: 'Project tour' }).first().click();

  await panel.locator('.turn', { hasText: NOTE }).getByRole('button', { name: 'Edit & Fork' }).click();
  await editor.pick(/In a new worktree/);
  await panel.shows('Fork 2 of 2');
  await expect.poll(() => panel.box.inputValue()).toBe(NOTE);
  await panel.submit(WAYS[0]);
  await panel.button('Show Changes').waitFor();
  expect(demo.model.requests.at(-1)?.prompts).toEqual([expect.stringContaining('tour'), WAYS[0]]);
  await shoot(editor, 'fork panel');
  await panel.button('Previous fork').click();
  await panel.shows('Fork 1 of 2');
  await panel.getByRole('link', { name: 'Project tour' }).first().click();
  await panel.shows('2 forks from here');
  await shoot(editor, 'fork marks');
  await panel.button(WAYS[0]).click();
  await panel.shows('Fork 2 of 2');
  await panel.choose('Thread actions', 'Open Worktree…');
  await editor.pick(/In a Terminal/);
  await editor.page.locator('.part.panel').getByText(WAYS[0].slice(0, 20)).first().waitFor();
  await editor.runCommand('View: Toggle Panel Visibility');

  await editor.runCommand('Go to File...');
  await editor.quickInput.locator('input[type=text]').fill('src/cart.js');
  await editor.pick(/cart\.js/);
  await editor.page.locator('.view-lines').getByText('DISCOUNTS').first().click();
  await editor.page.keyboard.press('Control+Home');
  await editor.page.keyboard.insertText('/* Not saved */ ');
  await editor.page.getByRole('tab', { name: WAYS[0] }).click();
  await chooseKeep(panel);
  await editor.pick(/Add to the Later Turns/);
  await editor.toast('src/cart.js (has unsaved changes in an editor)').waitFor();
  expect(shop.files()['src/cart.js']).toBe(SHOP['src/cart.js']);
  await panel.shows('1 conflict left');
  await press(editor, '1 conflict', 'Resolve…');
  await expect.poll(() => shop.files()['src/cart.js']).toMatch(/Not saved.*return sum;/s);
  await panel.getByRole('status').getByText('Kept').waitFor();

  await panel.choose('Thread actions', 'Undo Keep');
  await expect.poll(() => shop.files()['src/cart.js']).toBe(`/* Not saved */ ${SHOP['src/cart.js']}`);
  await panel.getByRole('status').getByText('Kept').waitFor({ state: 'detached' });
  await editor.setTheme('light');
  await narrow(editor);
  await shoot(editor, 'fork narrow');
  await editor.runCommand('Codex Threads: Remove Worktree…');
  await editor.dialog.getByText(/has work that is not kept or committed/).waitFor();
  await editor.dialog.getByRole('button', { name: 'Remove', exact: true }).click();
  await panel.shows('Worktree removed');
});

test('a wrong turn is forked two ways, and the one that is kept takes its place', async ({ demo, editor }) => {
  scriptWays(demo, Promise.resolve());
  const shop = unfixed(demo);
  const before = shop.files();
  const wrong = 'Make the tests pass';
  demo.model.steps(wrong, (reply) =>
    reply.run("rm test/cart.test.js; sed -i 's/discounted(sum, cart.code)/0/' src/cart.js"),
  );
  const panel = panelOf(editor);
  await editor.openView();
  await startThread(editor, 'Read the cart');
  await panel.button('Fan Out').waitFor();
  await panel.submit(wrong);
  await panel.button('Show Changes').waitFor();
  await panel.getByRole('button', { name: /^Change access/ }).click();
  await editor.pick(/^read-only/);
  await panel.button('Change access: Read only').waitFor();

  await panel.button('Fan Out').first().click();
  await editor.quickInput.getByPlaceholder('The source thread is read-only').waitFor();
  await shoot(editor, 'read-only source');
  await editor.pick(/Allow Writing/);
  await panel.button('Change access: Can edit').waitFor();
  await fanOut(editor, WAYS.slice(0, 2));
  const fork = editor.webview().getByRole('region', { name: 'Fork 1' });
  await expect.poll(() => fork.innerText()).toMatch(/Done.*src\/cart\.js/s);
  await editor.row(/^Apply the discount only in total\(\), not committed · (now|\d)/).waitFor();

  await chooseKeep(fork);
  await editor.quickInput.getByText('Reverts their changes to src/cart.js, test/cart.test.js').waitFor();
  await shoot(editor, 'replace or add');
  await editor.pick(/Replace the Later Turns/);
  await expect.poll(() => diffed(editor)).toEqual(['cart.js', 'cart.test.js']);
  await editor.pick(/change 2 files/);
  await editor.toast(/Kept “Apply the discount/).waitFor();
  const mended = SHOP['src/cart.js'].replace('discounted(sum, cart.code)', 'sum');
  expect(shop.files()).toEqual({ ...before, 'src/cart.js': mended });

  await editor.page.getByRole('tab', { name: 'Read the cart' }).click();
  await editor.page.locator('.editor-actions .codicon-toolbar-more').click();
  await editor.page
    .locator('.monaco-menu')
    .getByRole('menuitem', { name: /Compare/ })
    .waitFor();
});

test('archiving a fork offers to remove its worktree, no commit goes with it, and a leftover is offered too', async ({
  demo,
  editor,
}) => {
  const shop = unfixed(demo);
  const worktrees = watchWorktrees(demo);
  const panel = panelOf(editor);
  await editor.openView();
  await startThread(editor, 'Read the tests');
  await panel.button('Fork into Worktree').click();
  await editor.answerInput('Name the fork', 'Spike');
  await panel.getByRole('heading', { name: 'Spike' }).waitFor();
  const fork = repositoryAt(worktrees()[0]);
  fork.git('switch', '--detach');
  fork.commit({ spike: '1' });
  const commit = fork.git('rev-parse', 'HEAD');
  newRepository(path.join(fork.root, 'tool'), { inner: '1' });

  await editor.runCommand('Codex Threads: Archive Thread');
  await editor.toast('Its worktree and branch are still there').waitFor();
  await shoot(editor, 'archive offers removal');
  await press(editor, 'Its worktree and branch', 'Remove Worktree…');
  await editor.dialog.getByRole('button', { name: 'Remove', exact: true }).click();
  await editor.toast('The repository tool has commits').click();
  await shoot(editor, 'removal refused');
  fork.write({ tool: null });
  await editor.runCommand('Codex Threads: Remove Worktree…');
  await editor.dialog.getByRole('button', { name: 'Remove', exact: true }).click();
  await editor.toast(/Its commits stay on codex-threads\/spike/).waitFor();
  expect(shop.git('branch', '--contains', commit)).toContain('codex-threads/spike');

  const worktree = {
    repository: path.join(shop.root, '.git'),
    folder: `${fork.root}-cut`,
    branch: 'cut-short',
    commit,
  };
  shop.git('worktree', 'add', '-b', worktree.branch, worktree.folder, commit);
  const intents = new RecordStore(storageOf(demo), WORKTREE_INTENT, expect.unreachable);
  await intents.update(worktree.folder, () => ({ worktree, window: spawnSync('true').pid }));
  await editor.reload();
  await editor.toast('A fork was cut short').waitFor();
  await shoot(editor, 'leftover');
  await press(editor, 'A fork was cut short', 'Remove…');
  await editor.dialog.getByRole('button', { name: 'Remove', exact: true }).click();
  await expect
    .poll(() => [fs.existsSync(worktree.folder), shop.git('branch', '--list', 'cut-short')])
    .toEqual([false, '']);
});

test('a user fans out from a middle turn, compares the forks, keeps one and archives the rest', async ({
  demo,
  editor,
}) => {
  const third = gate();
  scriptWays(demo, third.opened);
  const shop = unfixed(demo);
  const worktrees = watchWorktrees(demo);
  const panel = await addTurns(editor, /^Fix the checkout total/);
  const middle = panel.locator('.turn', { hasText: NOTE });
  await middle.getByRole('button', { name: 'Show Changes' }).click();
  await expect.poll(() => diffed(editor)).toEqual(['DISCOUNTS.md']);
  await closeTab(editor);

  await middle.getByRole('button', { name: 'Fan Out' }).click();
  await fanOut(editor, WAYS);

  const forks = [1, 2, 3].map((number) => editor.webview().getByRole('region', { name: `Fork ${number}` }));
  await expect.poll(() => forks[0].innerText()).toMatch(/Done.*tokens.*src\/cart\.js.*\+1 −1.*exit 0.*plain sum/s);
  await expect.poll(() => forks[1].innerText()).toMatch(/Done.*src\/money\.js.*2 files.*\+5 −1.*exit 0/s);
  await expect.poll(() => forks[2].innerText()).toMatch(/Running.*exit 1.*still fails/s);
  await shoot(editor, 'compare running');
  third.open();
  await forks[2].getByText('Done').waitFor();
  await shoot(editor, 'compare');
  expect(worktrees()).toHaveLength(3);
  for (const folder of worktrees()) {
    expect(fs.readdirSync(folder)).toContain('DISCOUNTS.md');
    expect(fs.readdirSync(folder)).not.toContain('CHANGELOG.md');
  }

  await forks[1].getByRole('button', { name: 'fork 1' }).click();
  await expect.poll(() => diffed(editor)).toEqual(['cart.js', 'money.js']);
  await shoot(editor, 'two forks');
  await closeTab(editor);

  shop.write({ 'src/cart.js': `// My own edit\n${SHOP['src/cart.js']}` });
  const before = shop.files();
  await chooseKeep(forks[1]);
  await editor.pick(/Add to the Later Turns/);
  await expect.poll(() => diffed(editor)).toEqual(['cart.js', 'money.js']);
  await shoot(editor, 'keep preview');
  expect(shop.files()).toEqual(before);
  await editor.pick(/change 2 files/);
  await editor.toast(/Kept “Work in integer cents”/).waitFor();
  expect(shop.files()).toEqual({
    ...before,
    'src/cart.js': expect.stringMatching(/^\/\/ My own edit\n.*toCents/s),
    'src/money.js': expect.stringContaining('Math.round'),
  });
  await editor.row(/^Work in integer cents, kept/).waitFor();
  await shoot(editor, 'kept');

  await press(editor, /Kept/, 'Archive the Others…');
  await editor.dialog.getByText(/has work that is not kept or committed/).waitFor();
  await shoot(editor, 'archive the others');
  await editor.dialog.getByRole('button', { name: 'Archive and Remove' }).click();
  for (const fork of [forks[0], forks[2]]) await fork.getByText('Archived').waitFor();
  expect(worktrees()).toHaveLength(1);

  await editor.setTheme('light');
  await forks[1].getByText('Kept', { exact: true }).waitFor();
  await shoot(editor, 'compare light');
  await narrow(editor);
  await forks[1].getByRole('button', { name: 'Undo Keep' }).click();
  await expect.poll(() => shop.files()).toEqual(before);
  await shoot(editor, 'compare narrow');
});
