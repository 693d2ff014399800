import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { isRunning } from '../support/faults';
import { gate } from '../support/scriptedModel';
import { TRY } from '../tools/demo/script';
import { chord, panelOf, shoot, startThread, testInOneWindow as test } from './editorTest';

test('three threads run at once; the counters, the unread mark and one key lead to what needs the user', async ({
  demo,
  editor,
}) => {
  const { model } = demo;
  const panel = panelOf(editor);
  const counter = (name: string) =>
    editor.page.locator('.statusbar').getByRole('button', { name: `Codex Threads: ${name}` });
  const start = async (prompt: string) => {
    await startThread(editor, prompt);
    await panel.getByRole('heading', { name: prompt }).waitFor();
    await expect.poll(() => panel.box.evaluate((box) => box.matches(':focus') && document.hasFocus())).toBe(true);
  };
  const finishDocs = model.slow('Write the docs');
  model.slow('Refactor the cart');
  await editor.openView();
  await start(TRY.approval);
  await start('Write the docs');
  await start('Refactor the cart');
  await counter('2 working, 1 needs you').waitFor();
  const badge = editor.page
    .locator('.activitybar')
    .getByRole('tab', { name: /Codex Threads/ })
    .locator('.badge-content');
  await expect.poll(() => badge.innerText()).toBe('1');
  finishDocs();
  await editor.row(/^Write the docs, unread/).waitFor();
  await shoot(editor, 'attention');

  await chord(editor, 'n');
  await panel.locator('.request .card-body:focus').waitFor();
  for (const key of ['Tab', 'Tab', 'Tab']) await editor.page.keyboard.press(key);
  await panel.button('Decline').and(panel.locator(':focus')).waitFor();
  await editor.page.keyboard.press('Enter');
  await panel.shows('I did not tag the release.');
  await chord(editor, 'n');
  await panel.shows('Working on Write the docs. Done.');
  await editor.row(/^Write the docs, (now|\d)/).waitFor();
  await counter('1 working').waitFor();
  await badge.waitFor({ state: 'hidden' });

  await panel.getByRole('button', { name: /^Change model/ }).click();
  await editor.quickInput.getByText(/^Model of/).waitFor();
  await editor.page.keyboard.type('gpt-5.5');
  await editor.pick(/^gpt-5\.5/);
  await editor.pick(/^high/);
  await panel.shows('gpt-5.5 high');

  await panel.box.pressSequentially('See @carttest');
  await panel.getByRole('option', { name: 'test/cart.test.js' }).waitFor();
  await panel.box.evaluate(
    (box, base64) => {
      const clipboardData = new DataTransfer();
      clipboardData.items.add(
        new File([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))], 'a.png', { type: 'image/png' }),
      );
      box.dispatchEvent(new ClipboardEvent('paste', { bubbles: true, clipboardData }));
    },
    fs.readFileSync('media/icon.png', 'base64'),
  );
  await panel.button('Remove image 1').waitFor();
  await shoot(editor, 'composer');
  await panel.box.press('Tab');
  await panel.box.press('Enter');
  await expect
    .poll(() => model.requests.at(-1))
    .toMatchObject({
      model: 'gpt-5.5',
      effort: 'high',
      prompt: 'See test/cart.test.js ',
      raw: expect.stringContaining('input_image'),
    });

  await editor.row(/^Refactor the cart/).click();
  await panel.shows('Working on Refactor the cart.');
  await editor.runCommand('Go to File...');
  await editor.quickInput.getByPlaceholder(/^Search files by name/).fill('src/cart.js:8');
  await editor.pick(/cart\.js/);
  await editor.page.locator('.statusbar').getByText('Ln 8,').waitFor();
  await editor.runCommand('Codex Threads: Steer Codex with Selection…');
  await editor.answerInput('With src/cart.js:8', 'Start here');
  await expect
    .poll(() => model.requests.at(-1)?.prompts)
    .toEqual(['Refactor the cart', expect.stringMatching(/^Start here\n\nsrc\/cart.js:8\n```javascript\n.*reduce/)]);

  await editor.runCommand('Terminal: Create New Terminal');
  await editor.page.locator('.terminal-wrapper.active .xterm').waitFor();
  await editor.runCommand('Terminal: Focus Terminal');
  await editor.page.keyboard.type('echo 40$((1+1)) failed; touch typed\n');
  await expect.poll(() => fs.existsSync(path.join(demo.folder, 'typed'))).toBe(true);
  await editor.runCommand('Terminal: Select All');
  await editor.runCommand('Codex Threads: Queue Terminal Selection for Codex…');
  await editor.answerInput('With Terminal output', 'Why?');
  await expect.poll(() => model.requests.at(-1)?.prompt).toMatch(/^Why\?\n\nTerminal output:\n```\n.*402 failed/s);
});

test('from the code, a steer goes to the thread in view, and Stop asks when it would have to guess', async ({
  demo,
  editor,
}) => {
  const panel = panelOf(editor);
  for (const prompt of ['Older', 'Newer']) {
    demo.model.slow(prompt);
    await startThread(editor, prompt);
    await panel.shows(`Working on ${prompt}.`);
  }
  await editor.page.getByRole('tab', { name: 'Older' }).click();
  await panel.shows('Working on Older.');
  await editor.runCommand('View: New Editor Group to the Right');
  await editor.runCommand('File: New Untitled Text File');
  await editor.page.getByRole('tab', { name: 'Untitled-1' }).waitFor();

  demo.model.slow('This way');
  await chord(editor, 'g');
  await editor.answerInput('Steer “Older”', 'This way');
  await panel.shows('Working on This way.');

  await editor.runCommand('View: Join All Editor Groups');
  await editor.page.getByRole('tab', { name: 'Untitled-1' }).click();
  await editor.page.locator('iframe.webview.ready:visible').waitFor({ state: 'hidden' });
  await chord(editor, 'x');
  await editor.quickInput.getByPlaceholder('Choose the thread to stop').waitFor();
  await shoot(editor, 'which to stop');
  await editor.pick(/Older/);
  await editor.page.getByRole('tab', { name: 'Older' }).click();
  await panel.shows('Stopped');
  await editor.page.locator('.statusbar').getByRole('button', { name: 'Codex Threads: 1 working' }).waitFor();
});

test('hostile titles, paths and model output stay text in the panel, tree, tooltip, pick, notification and log', async ({
  demo,
  editor,
}) => {
  const hostile = '[x](command:workbench.action.quit) $(bug) <img src=x>\u202e\u001b[31m';
  const panel = panelOf(editor);
  const page = editor.page;
  const fetched: string[] = [];
  page.on('request', (request) => request.url().includes('remote.png') && fetched.push(request.url()));
  const remote = demo.model.url.replace('/v1', '/remote.png');
  demo.model.on(/quit/, (_request, reply) =>
    reply.say(`${hostile} [js](javascript:alert(1)) ![i](${remote}) <script>alert(1)</script> THE END`),
  );
  const { open: fail, opened } = gate();
  demo.model.on('fail', (_request, reply) => opened.then(() => reply.fail(400, { message: hostile })));

  await editor.openView();
  await startThread(editor, hostile);
  await panel.shows('THE END');
  expect(await panel.locator('img, #root script, a[href^="command:"], a[href^="javascript:"]').count()).toBe(0);
  const threadId = demo.model.requests.at(-1)?.threadId;
  await panel.submit('fail');
  await expect.poll(() => demo.model.requests.at(-1)?.prompt).toBe('fail');
  await panel.submit(hostile, 'Alt+Enter');
  await panel.shows('Queued · 1st');
  await editor.row(/^Project tour/).click();
  await panel.shows('There is no build step');
  fail();

  const inert = async (locator) => {
    await locator
      .filter({ hasText: /command:work/ })
      .first()
      .waitFor();
    expect(await locator.locator('a[href^="command:"], a[data-href^="command:"], .codicon-bug, img').count()).toBe(0);
    expect((await locator.allTextContents()).join()).not.toMatch(/\u202e|\[31m/);
  };
  await inert(editor.toast('has failed'));
  await inert(editor.row(/command:work/));
  await inert(page.getByRole('tab'));
  // Redrawing a row cancels its tooltip, and this one changes until the thread has been let go.
  await expect.poll(() => editor.output()).toContain(`[${threadId}] thread/closed`);
  // Rows are redrawn in order, so once a later change shows, that one has too.
  await editor.runCommand('Codex Threads: Pin Thread');
  await editor.row(/^Project tour, pinned/).waitFor();
  await editor
    .row(/command:work/)
    .first()
    .hover();
  await inert(page.locator('.monaco-hover'));
  await shoot(editor, 'hostile');
  await editor.runCommand('Codex Threads: Go to Thread…');
  await inert(editor.quickInput.getByRole('option'));
  expect(editor.output()).not.toMatch(/\u202e|\[31m/);
  expect(fetched).toEqual([]);
});

test('the old extension host ends after a reload with a notification, a pick or a dialog open', async ({
  demo,
  editor,
}) => {
  async function reloadEndsHost() {
    const host = Number([...editor.output('remoteexthost').matchAll(/with pid (\d+) started/g)].at(-1)?.[1]);
    expect(isRunning(host)).toBe(true);
    // The palette would close the pick, and does not open over a dialog.
    await editor.page.reload();
    await expect.poll(() => isRunning(host)).toBe(false);
  }
  demo.model.slow('Port the cart');
  await startThread(editor, 'Port the cart');
  await expect.poll(() => demo.model.requests.map(({ prompt }) => prompt)).toContain('Port the cart');

  await editor.runCommand('Codex Threads: Show Usage Limits');
  await editor.toast('no usage limits').waitFor();
  await editor.runCommand('Codex Threads: Go to Thread…');
  await editor.quickInput.getByRole('option', { name: /Port the cart/ }).waitFor();
  await reloadEndsHost();

  await editor.runCommand('Codex Threads: Stop All');
  await editor.dialog.getByText('Port the cart').waitFor();
  await reloadEndsHost();
});
