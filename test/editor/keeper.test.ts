import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { globalStorageIn } from '../support/editorProfile';
import { isRunning } from '../support/faults';
import { keepersIn } from '../support/keepers';
import { gate } from '../support/scriptedModel';
import { released } from '../support/world';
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
