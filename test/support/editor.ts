// A real VS Code for tests to use as a person would: code-server in headless Chromium.
import fs from 'node:fs';
import path from 'node:path';
import { errors, type Page } from 'playwright-core';
import { type EditorBrowser, launchEditorBrowser, VIEWPORT } from './editorBrowser';
import { type CodeServer, type ServerOptions, startCodeServer } from './editorServer';
import { removeFolder, scratchFolder } from './scratchCodex';

export interface EditorOptions extends Omit<ServerOptions, 'password'> {
  /** An empty folder by default. */
  folder?: string;
  /** A browser that outlasts the editor, and has no other open. By default the editor gets its own. */
  browser?: EditorBrowser;
  /** A server that outlasts the editor, and has no other window. The options for a server then do nothing. */
  server?: CodeServer;
  /** Runs before the workbench loads, and may change the URL. */
  prepare?: (page: Page, url: URL) => Promise<void>;
}

export type Editor = Awaited<ReturnType<typeof openEditor>>;

const THEMES = {
  dark: { media: { colorScheme: 'dark', forcedColors: 'none' }, className: 'vs-dark' },
  light: { media: { colorScheme: 'light', forcedColors: 'none' }, className: 'vs' },
  highContrast: { media: { colorScheme: 'dark', forcedColors: 'active' }, className: 'hc-black' },
} as const;

/** Only ends a hang. */
const PATIENCE = Number(process.env.EDITOR_PATIENCE_MS ?? 60_000);

const workbenchLoaded = (page: Page) => page.locator('.monaco-workbench .part.statusbar').waitFor();

/** Runs a command by its whole palette title, such as "View: Close All Editors". */
async function runCommand(page: Page, title: string, byKeys = false) {
  const row = page.locator('.quick-input-list .label-name').getByText(title, { exact: true }).first();
  // An open palette does not show commands that arrive later, and an extension's arrive after the workbench.
  for (const deadline = Date.now() + PATIENCE; Date.now() < deadline; ) {
    try {
      await page.keyboard.press('F1');
      await page.locator('.quick-input-box input').fill(`>${title}`, { timeout: 3000 });
      await row.waitFor({ timeout: 3000 });
    } catch (error) {
      if (!(error instanceof errors.TimeoutError)) throw error;
      await page.keyboard.press('Escape');
      continue;
    }
    if (!byKeys) return row.click();
    // The palette sorts by name, so a longer title with the same words can come first.
    while (!(await row.evaluate((label) => label.closest('.focused') !== null))) await page.keyboard.press('ArrowDown');
    return page.keyboard.press('Enter');
  }
  throw new Error(`The command palette does not offer "${title}".`);
}

function controls(page: Page) {
  const quickInput = page.locator('.quick-input-widget');
  /** A row's name is its label and description, unless it has an accessibility label. Only rows in view exist. */
  const row = (name: string | RegExp) => page.locator('.part.sidebar').getByRole('treeitem', { name });
  /** Shows a view by its name in the activity bar. */
  async function openView(name = 'Codex Threads') {
    const tab = page.locator('.activitybar').getByRole('tab', { name });
    if ((await tab.getAttribute('aria-selected')) !== 'true') await tab.click();
  }
  return {
    row,
    openView,
    quickInput,
    runCommand: (title: string) => runCommand(page, title),
    /** The same with no mouse. */
    typeCommand: (title: string) => runCommand(page, title, true),
    /** The content of a visible webview. Pass an index when several are on screen. */
    webview: (index = 0) =>
      page.locator('iframe.webview.ready:visible').nth(index).contentFrame().frameLocator('#active-frame'),
    toast: (text: string | RegExp) => page.locator('.notification-toast').filter({ hasText: text }),
    dialog: page.locator('.monaco-dialog-box'),
    screenshot: (file: string) => page.screenshot({ path: file }),

    async clickRowAction(name: string | RegExp, action: string | RegExp) {
      await row(name).hover();
      await row(name).getByRole('button', { name: action }).click();
    },
    async chooseFromRowMenu(name: string | RegExp, item: string | RegExp) {
      await row(name).click({ button: 'right' });
      // A menu ignores the mouse button for its first 100 ms, but never the keyboard.
      await page.locator('.monaco-menu').getByRole('menuitem', { name: item }).hover();
      await page.keyboard.press('Enter');
    },
    /** Waits for the input box whose title or prompt has `prompt`, since keys typed sooner are lost, and submits `text`. */
    async answerInput(prompt: string | RegExp, text: string) {
      await quickInput.locator('.quick-input-title, .quick-input-message').getByText(prompt).first().waitFor();
      await quickInput.locator('.quick-input-box input').fill(text);
      await page.keyboard.press('Enter');
    },
    pick: (name: string | RegExp) => quickInput.getByRole('option', { name }).click(),
    /** Ends the extension host and starts another. `page.reload()` would restore stale tabs. */
    async reload() {
      await Promise.all([page.waitForEvent('load'), runCommand(page, 'Developer: Reload Window')]);
      await workbenchLoaded(page);
    },
    /** Closes the window, and opens it again after `away`. */
    async whileClosed(away: () => Promise<void>) {
      const url = page.url();
      await page.route(url, (route) => route.fulfill({ body: 'Closed' }), { times: 1 });
      await Promise.all([page.waitForEvent('load'), runCommand(page, 'Developer: Reload Window')]);
      await away();
      await page.goto(url);
      await workbenchLoaded(page);
    },
    /** Makes the window look new: its first size, the Explorer, and no tab, terminal or notification. */
    async clear() {
      await page.keyboard.press('Escape');
      await page.setViewportSize(VIEWPORT);
      await runCommand(page, 'View: Close All Editors');
      await page.locator('.part.editor .tab, iframe.webview.ready:visible').first().waitFor({ state: 'detached' });
      if (await page.locator('.part.panel').isVisible()) await runCommand(page, 'View: Toggle Panel Visibility');
      await runCommand(page, 'Notifications: Clear All Notifications');
      await openView('Explorer');
    },
    async setTheme(theme: keyof typeof THEMES) {
      await page.emulateMedia(THEMES[theme].media);
      await page.locator(`.monaco-workbench.${THEMES[theme].className}`).waitFor();
    },
  };
}

/** What every extension host of this editor has logged to an Output channel, oldest host first. */
function readOutput(dataDir: string, channel: string) {
  const logs = path.join(dataDir, 'logs');
  return fs
    .readdirSync(logs, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith(`${channel}.log`))
    .sort()
    .map((file) => fs.readFileSync(path.join(logs, file), 'utf8'))
    .join('');
}

export async function openEditor({ folder, browser, server: shared, prepare, env, ...options }: EditorOptions = {}) {
  const home = scratchFolder('home');
  const cleanups: (() => unknown)[] = [() => removeFolder(home)];
  const close = async () => {
    for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
  };

  try {
    // An editor given no environment must still not find the developer's own threads.
    const server =
      shared ?? (await startCodeServer({ ...options, env: { HOME: home, CODEX_HOME: undefined, ...env } }));
    cleanups.push(shared ? server.clear : server.close);
    const shownIn = browser ?? (await launchEditorBrowser());
    if (!browser) cleanups.push(shownIn.close);
    const { page, url } = await shownIn.newPage(server.urlOf(folder ?? fs.mkdtempSync(path.join(home, 'project-'))));
    cleanups.push(() => page.close());
    page.setDefaultTimeout(PATIENCE);
    await prepare?.(page, url);
    await page.goto(url.href);
    await workbenchLoaded(page);

    const { dataDir } = server;
    const output = (channel = 'Codex Threads') => readOutput(dataDir, channel);
    return { page, dataDir, close, output, ...controls(page) };
  } catch (error) {
    await close();
    throw error;
  }
}
