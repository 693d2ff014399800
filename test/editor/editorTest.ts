import fs from 'node:fs';
import path from 'node:path';
import type { Locator } from 'playwright-core';
import { test as base, type TestContext } from 'vitest';
import { type Editor, type EditorOptions, openEditor } from '../support/editor';
import { launchEditorBrowser } from '../support/editorBrowser';
import { type CodeServer, startCodeServer } from '../support/editorServer';
import { PROJECT_ROOT, removeFolder, scratchFolder } from '../support/scratchCodex';
import type { Demo } from '../tools/demo/demo';
import { demoCopies } from '../tools/demo/demoCopies';
import { packagedExtension } from '../tools/packaging';

async function saveScreenshot(editor: Editor, name: string) {
  const folder = path.join(PROJECT_ROOT, '.scratch/screenshots');
  fs.mkdirSync(folder, { recursive: true });
  await editor.screenshot(path.join(folder, `${name.replace(/\W+/g, '-').slice(0, 60)}.png`));
}

/** With SCREENSHOTS set, saves a screenshot under .scratch/screenshots, to be looked at. */
export async function shoot(editor: Editor, name: string) {
  if (process.env.SCREENSHOTS) await saveScreenshot(editor, name);
}

export const shootFailure = (editor: Editor, test: string) => saveScreenshot(editor, `failed ${test}`);

/** The visible thread's page. */
export function panelOf(editor: Editor, index = 0) {
  const frame = editor.webview(index);
  const box = frame.getByRole('textbox', { name: 'Message', exact: true });
  return Object.assign(frame, {
    box,
    button: (name: string) => frame.getByRole('button', { name, exact: true }),
    shows: (text: string | RegExp) => frame.getByText(text).first().waitFor(),
    async choose(menu: string, item: string) {
      await frame.getByRole('button', { name: menu, exact: true }).click();
      await frame.getByRole('menuitem', { name: item, exact: true }).click();
    },
    async submit(text: string, key = 'Enter') {
      await box.fill(text);
      await box.press(key);
    },
  });
}

/** Keep is in the menu of the Land button that this card, row or page has. */
export async function chooseKeep(within: Pick<Locator, 'getByRole'>) {
  await within.getByRole('button', { name: /^Other Ways to Finish/ }).click();
  await within.getByRole('menuitem', { name: 'Keep in Checkout…' }).click();
}

export async function startThread(editor: Editor, prompt: string) {
  const panel = panelOf(editor);
  await editor.runCommand('Codex Threads: New Thread…');
  const welcome = panel.getByRole('heading', { name: 'What should Codex do in shop?' });
  await welcome.waitFor();
  await panel.submit(prompt);
  await welcome.waitFor({ state: 'detached' });
}

/** On the page that Fan Out opens, gives each fork a prompt of its own and starts them. */
export async function fanOut(editor: Editor, prompts: string[]) {
  const panel = panelOf(editor);
  await panel.getByRole('heading', { name: 'What should the forks try?' }).waitFor();
  if (prompts.length > 2) await panel.choose('Attempts: 2', `${prompts.length} Attempts`);
  for (const [at, prompt] of prompts.entries()) await panel.getByLabel(`Prompt of attempt ${at + 1}`).fill(prompt);
  await shoot(editor, 'fan out');
  await panel.button(`Start ${prompts.length} Forks`).click();
}

/** Presses Ctrl+K and then a letter. */
export async function chord(editor: Editor, letter: string) {
  await editor.page.keyboard.press('Control+K');
  await editor.page.keyboard.press(letter);
}

interface Fixtures {
  /** What one editor after another can use. Each starts with no settings, no storage and no process of the last one's. */
  shared: Pick<EditorOptions, 'browser' | 'installation' | 'vsix'>;
  /** Gives the demo as it was when it had just been made. */
  demos: Awaited<ReturnType<typeof demoCopies>>;
  server: CodeServer;
}

interface Window {
  demo: Demo;
  editor: Editor;
}

const withServer = base.extend<Fixtures>({
  shared: [
    // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's dependencies from this pattern.
    async ({}, use) => {
      const browser = await launchEditorBrowser({ tuned: true });
      const installation = scratchFolder('installation');
      await use({ browser, installation, vsix: packagedExtension() });
      await browser.close();
      removeFolder(installation);
    },
    { scope: 'worker' },
  ],
  demos: [
    // biome-ignore lint/correctness/noEmptyPattern: as above
    async ({}, use) => {
      const copies = await demoCopies();
      await use(copies);
      await copies.close();
    },
    { scope: 'worker' },
  ],
  server: [
    async ({ shared, demos }, use) => {
      // A page's goodbye can be lost as it unloads, and VS Code would then keep its extension host for hours.
      const server = await startCodeServer({
        ...shared,
        // With no GPU, the processor draws every blink and every minimap.
        settings: { 'editor.cursorBlinking': 'solid', 'editor.minimap.enabled': false },
        env: { ...demos.env, CODE_SERVER_RECONNECTION_GRACE_TIME: '15' },
      });
      await use(server);
      await server.close();
    },
    { scope: 'worker' },
  ],
});

async function useDemo({ demos }: Pick<Fixtures, 'demos'>, use: (demo: Demo) => Promise<void>) {
  const demo = await demos.next();
  await use(demo);
  await demo.close();
}

async function useEditor(
  { shared, server, demo }: Pick<Fixtures & Window, 'shared' | 'server' | 'demo'>,
  use: (editor: Editor) => Promise<void>,
) {
  const editor = await openEditor({ ...shared, server, folder: demo.folder });
  await use(editor);
  await editor.close();
}

async function reportFailure(editor: Editor, { name, result }: TestContext['task']) {
  if (result?.state !== 'fail') return;
  console.log(editor.output().split('\n').slice(-30).join('\n'));
  await shootFailure(editor, name).catch(console.log);
}

/** The installed .vsix in a real VS Code, on the demo's sample threads. Each test has a window and a demo of its own. */
export const test = withServer.extend<Window>({
  demo: useDemo,
  editor: ({ shared, server, demo, task }, use) =>
    useEditor({ shared, server, demo }, async (editor) => {
      await use(editor);
      await reportFailure(editor, task);
    }),
});

const used = new WeakSet<Editor>();

/**
 * The tests of a file have one window and one demo, as a window costs as much as a short test. Each starts with no tab
 * and no notification, but finds the threads, the files and the model's script as the tests above it have left them.
 */
export const testInOneWindow = withServer.extend<Window & { cleared: undefined }>({
  demo: [useDemo, { scope: 'file' }],
  editor: [useEditor, { scope: 'file' }],
  cleared: [
    async ({ editor, task }, use) => {
      if (used.has(editor)) await editor.clear();
      used.add(editor);
      await use(undefined);
      await reportFailure(editor, task);
    },
    { auto: true },
  ],
});
