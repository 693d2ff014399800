import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { globalStorageIn } from '../support/editorProfile';
import { isRunning } from '../support/faults';
import { keepersIn } from '../support/keepers';
import { repositoryAt } from '../support/repository';
import { gate } from '../support/scriptedModel';
import { released } from '../support/world';
import { TASKS } from '../tools/demo/taskScript';
import { chord, panelOf, shoot, startThread, testInOneWindow as test } from './editorTest';

/** A host that has been told to end does so within five seconds, whatever its extensions do. */
const DEACTIVATION_MS = 6000;

test('work goes on with the editor closed and is reported on return, and a turn that a crash cuts off is continued', async ({
  demo,
  editor,
}) => {
  const { model } = demo;
  const panel = panelOf(editor);
  const finishAway = model.slow('Write the docs');
  for (const text of ['Port the cart', 'Use cents']) model.slow(text);
  model.on(/^Your last turn|^Then/, (_request, reply) => reply.say('Done.'));
  await editor.openView();
  for (const text of ['Write the docs', 'Port the cart']) {
    await startThread(editor, text);
  }
  await panel.shows('Port the cart');
  await panel.submit('Then test it', 'Alt+Enter');
  await panel.shows('Queued · 1st');
  const idOf = (text: string) => model.requests.find(({ prompt }) => prompt === text)?.threadId ?? '';
  const host = Number(/with pid (\d+) started/.exec(editor.output('remoteexthost'))?.[1]);
  expect(isRunning(host)).toBe(true);

  await editor.whileClosed(async () => {
    // A page's goodbye can be lost as it unloads, and VS Code's server then keeps the host for hours, unaware.
    const deadline = Date.now() + DEACTIVATION_MS;
    await expect.poll(() => !isRunning(host) || Date.now() > deadline).toBe(true);
    if (isRunning(host)) process.kill(host, 'SIGKILL');
    await expect.poll(() => isRunning(host)).toBe(false);
    finishAway();
    await released(demo.scratch.home, idOf('Write the docs'));
  });
  await editor.toast(/While you were away, .Write the docs. finished/).waitFor();
  await panel.button('Stop').waitFor();
  await shoot(editor, 'back with a turn still running');
  await panel.submit('Use cents');
  await expect.poll(() => model.seen(idOf('Port the cart'))).toContain('Use cents');

  process.kill(keepersIn(globalStorageIn(editor.dataDir))[0].pid, 'SIGKILL');
  await editor.toast(/keeper.*was killed/).waitFor();
  await editor
    .row(/^Port the cart.*interrupted/)
    .first()
    .waitFor();
  await panel.shows('Continue asks Codex to finish it, and then runs the queue');
  await shoot(editor, 'interrupted');
  await editor.runCommand('Notifications: Clear All Notifications');
  await panel.button('Continue').click();
  await expect
    .poll(() => model.seen(idOf('Port the cart')))
    .toEqual(['Port the cart', 'Use cents', expect.stringContaining('cut off'), 'Then test it']);

  model.slow('One more');
  await panel.getByText('Done.').nth(1).waitFor();
  await panel.submit('One more', 'Alt+Enter');
  await expect.poll(() => model.seen(idOf('Port the cart'))).toContain('One more');
  await editor.runCommand('Codex Threads: Stop All');
  await editor.dialog.getByText('Port the cart').waitFor();
  await shoot(editor, 'stop all');
  await editor.dialog.getByRole('button', { name: 'Stop All' }).click();
  await editor.row(/^Port the cart.*stopped/).waitFor();
});

test('a pasted list of five, with one dependency and one failing check, reaches main with the window closed', async ({
  demo,
  editor,
}) => {
  const board = panelOf(editor);
  const shop = repositoryAt(demo.folder);
  const { tax, gross, wrapping, rounding, points } = TASKS;
  await editor.runCommand('Codex Threads: New Tasks from a List…');
  await board
    .getByLabel('List of tasks')
    .fill(`1. ${tax}\n2. ${gross} (after 1)\n\n3. ${wrapping}\n4. ${rounding}\n5. ${points}`);
  await board.getByLabel('Land when green').check();
  await board.choose('Auto-fix off', 'Auto-fix: 2 tries');
  await shoot(editor, 'new tasks');
  await board.button('Add 5 Tasks').click();
  await editor.dialog.getByText('Land 5 tasks with no review?').waitFor();
  await editor.dialog.getByRole('button', { name: 'Land When Green' }).click();
  await board.getByRole('region', { name: 'Waiting' }).getByText(`After “${tax}”`).waitFor();
  await shoot(editor, 'waiting tasks');

  const subjects = () => shop.git('log', '--format=%s', '-5').split('\n');
  await editor.whileClosed(() =>
    expect.poll(() => subjects().sort(), { timeout: 90_000 }).toEqual([tax, gross, wrapping, rounding, points].sort()),
  );
  expect(subjects().indexOf(gross)).toBeLessThan(subjects().indexOf(tax));
  await board.getByRole('region', { name: 'Summary' }).getByText('5 tasks landed.').waitFor();
  await editor.toast(/While you were away, . tasks landed/).waitFor();
  await shoot(editor, 'the summary');

  await board.button('New Task').click();
  await board.choose('When it starts and lands', 'Start at a Time, or Repeatedly…');
  await board.getByLabel('Start', { exact: true }).fill('every weekday at 7:30');
  await board.shows(/^Runs every weekday at 7:30, next /);
  await board.box.fill('Update the dependencies');
  await shoot(editor, 'a schedule under the composer');
  await board.box.press('Enter');
  await board.button('Edit: Update the dependencies').click();
  await board.getByLabel('Prompt').fill('Update the lockfile');
  await shoot(editor, 'editing a schedule');
  await board.button('Save').click();
  await board.getByRole('region', { name: 'Waiting' }).getByText('Update the lockfile').waitFor();
  await board.shows(/^Every weekday at 7:30 · next /);
});

test("tabs and rows show each thread's state, and the Outbox takes room only while something waits", async ({
  demo,
  editor,
}) => {
  const { page } = editor;
  const panel = panelOf(editor);
  const outbox = page.locator('.part.sidebar').getByRole('heading', { name: 'Outbox' });
  const iconOf = (name: string) => () =>
    page
      .getByRole('tab', { name })
      .locator('.monaco-icon-label')
      .evaluate(async (label) => {
        // Older versions of VS Code draw it as a pseudo-element.
        const icon = label.querySelector('.monaco-icon-label-iconpath');
        const { backgroundImage } = icon ? getComputedStyle(icon) : getComputedStyle(label, '::before');
        const address = /url\("(.*)"\)/.exec(backgroundImage)?.[1] ?? '';
        return /<title>(.*)<\/title>/.exec(await (await fetch(address, { cache: 'no-cache' })).text())?.[1] ?? 'none';
      });
  const wait = 'until [ -e go ]; do sleep 0.1; done';
  const { open: finish, opened } = gate();
  demo.model.steps(
    'Build',
    (reply) => reply.run(wait),
    (reply) => opened.then(() => reply.say('Built.')),
  );
  demo.model.on('Break', (_request, reply) => reply.usageLimit(Date.now() + 3_600_000));
  await editor.openView();
  await startThread(editor, 'Build');
  await editor.row(`Build, running · ${wait}`).waitFor();
  await expect.poll(iconOf('Build')).toBe('Working');
  expect(await outbox.count()).toBe(0);
  await panel.submit('Then this', 'Alt+Enter');
  await outbox.waitFor();

  // The second page is asked for while the first one's thread is still starting.
  await editor.runCommand('Codex Threads: New Thread…');
  await panel.getByRole('heading', { name: /What should Codex do/ }).waitFor();
  await panel.submit('Break');
  await chord(editor, 'a');
  await page.getByRole('tab', { name: 'Break' }).waitFor();
  await page.getByRole('tab', { name: 'New thread', selected: true }).waitFor();
  await expect.poll(iconOf('Break')).toBe('Failed');
  fs.writeFileSync(path.join(demo.folder, 'go'), '');
  finish();
  await outbox.waitFor({ state: 'detached' });
  await expect.poll(iconOf('Build')).toBe('Unread');
  await startThread(editor, 'Tag it, with approval');
  await expect.poll(iconOf('Tag it')).toBe('Needs you');
  await shoot(editor, 'tab states');

  // No API reaches a tab in the background after a reload, so it must not go on claiming a state.
  await editor.reload();
  await expect.poll(iconOf('Tag it')).toBe('Needs you');
  await expect.poll(iconOf('Build')).toBe('Codex Threads');
});
