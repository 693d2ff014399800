import { expect } from 'vitest';
import { repositoryAt } from '../support/repository';
import { addDayOfWork } from '../tools/demo/demo';
import { FAN_OUT, TRY } from '../tools/demo/script';
import { test as base, chooseKeep, panelOf, shoot } from './editorTest';

const test = base.extend({
  demo: async ({ demos }, use) => {
    const demo = await demos.next();
    await addDayOfWork(demo);
    await use(demo);
    await demo.close();
  },
});

test("a day's work is steered, approved, kept and traced from the board, which outlasts a reload", async ({
  demo,
  editor,
}) => {
  const shop = repositoryAt(demo.folder);
  demo.model.steps('Is that all?', (reply) => {
    reply.quota('primary', 42, 300, Date.now() + 7_200_000);
    reply.say('Yes. Only `total` has to change.');
  });
  demo.model.steps(
    TRY.slow,
    (reply) => reply.run('node test/cart.test.js && sleep 600', { yield_time_ms: 600_000 }),
    // Codex waits for a command for 30 seconds at most, and the turn has to last until it is stopped.
    (reply) => reply.closed,
  );
  const board = panelOf(editor);
  const row = (title: string, group?: string) =>
    (group ? board.getByRole('region', { name: group }) : board).locator('.row', {
      has: board.getByRole('heading', { name: title }),
    });
  const write = async (title: string, text: string) => {
    await board.button(`Write to ${title}`).click();
    await editor.page.keyboard.type(text);
    await editor.page.keyboard.press('Enter');
  };
  const leave = () => board.getByRole('heading', { name: 'shop', exact: true }).click();
  await editor.openView();
  await editor.runCommand('Codex Threads: Open Board');
  await row(FAN_OUT.threshold, 'Ready').getByText(`Conflicts with ${FAN_OUT.members} in src/cart.js`).waitFor();
  await row(FAN_OUT.members).getByText('Check passed').waitFor();

  await write('Use decimal.js for the arithmetic instead', 'Is that all?');
  await board.shows('5 h limit 42% used');
  await write('Project tour', TRY.approval);
  await write('Fix the checkout total', TRY.slow);
  await row('Fix the checkout total').getByText('Running').waitFor();
  await editor.page.keyboard.type('Then list the edge cases');
  await editor.page.keyboard.press('Alt+Enter');
  await row('Fix the checkout total').getByText('1 queued').waitFor();
  await board.button('Show Fork Graph of Fix the checkout total').click();
  await board.getByRole('treeitem', { name: 'Turn 6, rewound' }).hover();
  await board.shows('Then write our own serializer');
  await row('Project tour', 'Needs you').getByText('git tag --force v1.0.0', { exact: true }).waitFor();
  await editor.runCommand('Notifications: Clear All Notifications');
  await leave();
  await editor.page.setViewportSize({ width: 1400, height: 980 });
  await shoot(editor, 'board dark');

  await board.getByRole('textbox', { name: 'Message to Fix the checkout total' }).fill('Half typed');
  await leave();
  await editor.setTheme('light');
  await editor.reload();
  await expect
    .poll(() => board.getByRole('textbox', { name: 'Message to Fix the checkout total' }).inputValue())
    .toBe('Half typed');
  await board.getByRole('treeitem', { name: 'Turn 2', exact: true }).click();
  await board.locator('.turn-card').getByText('src/cart.js').waitFor();
  await row('Project tour', 'Needs you').waitFor();
  await shoot(editor, 'board light');
  await row('Project tour').getByRole('button', { name: 'Allow', exact: true }).click();
  await row('Project tour').getByText('Tagged v1.0.0.').waitFor();
  expect(shop.git('tag')).toBe('v1.0.0');
  await board.button('Stop: Fix the checkout total').click();
  await board.button('Resume: Fix the checkout total').waitFor();

  await chooseKeep(row(FAN_OUT.threshold));
  await editor.pick(/change 2 files/);
  await editor.runCommand('Notifications: Clear All Notifications');
  await row(FAN_OUT.members).getByText('Conflicts with the checkout in src/cart.js').waitFor();
  await editor.runCommand('Codex Threads: Open Board');
  await row(FAN_OUT.members).getByRole('button', { name: 'Update from main' }).click();
  await editor.pick(/Update with My Uncommitted Changes/);
  await row(FAN_OUT.members).getByText('Update unfinished').waitFor();
  await editor.runCommand('Notifications: Clear All Notifications');
  await editor.runCommand('Codex Threads: Open Board');
  await leave();
  await row(FAN_OUT.threshold, 'Done recently').waitFor();

  for (const title of ['Store prices', 'Use decimal.js'])
    await board
      .getByRole('treeitem', { name: new RegExp(`^${title}`) })
      .locator('.tick')
      .click();
  await board.button('Compare 2').click();
  await editor.page.getByRole('tab', { name: 'Compare 2 Forks' }).waitFor();
});
