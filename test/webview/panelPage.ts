import { randomUUID } from 'node:crypto';
import { basename, join } from 'node:path';
import { type BuildOptions, build } from 'esbuild';
import { type BrowserContext, chromium, type Page } from 'playwright-core';
import { type Draft, NO_DRAFT } from '../../src/model/messages/draft';
import type { ThreadView } from '../../src/model/thread/threadView';
import type { Turn } from '../../src/model/transcript/transcript';
import { diffTurns } from '../../src/model/transcript/turnsPatch';
import type { PanelOptions, ToBoard, ToComparison, ToHost, ToPanel } from '../../src/webview/protocol/messages';
import { PROJECT_ROOT } from '../support/scratchCodex';
import { findChromium } from '../tools/programs';
import { threadView } from './samples';
import themes from './themes.json';

/** Playwright answers every request to it. It is HTTPS because a webview is a secure context. */
const ORIGIN = 'https://panel.test';
const HTML = `<!DOCTYPE html><html lang="en"><head><meta charset="utf-8"><title>Thread</title>
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; script-src 'nonce-test'; style-src ${ORIGIN}; font-src ${ORIGIN}; img-src data:">
<link rel="stylesheet" href="panel.css"></head>
<body><div id="root"></div><script nonce="test" src="panel.js"></script></body></html>`;

const STAND_IN = `window.posted = [];
window.acquireVsCodeApi = () => ({
  postMessage: (message) => posted.push(structuredClone(message)),
  getState: () => window.memory,
  setState: (memory) => { window.memory = memory; },
});`;

/** themes.json holds the variables that the panel uses, as VS Code 1.114 sets them in its four default themes. */
export type Theme = keyof typeof themes;
export const OPTIONS: PanelOptions = { enterWhileBusy: 'steer', userHome: '/home/ada', place: 'tab' };

/** Whichever page it is, it is served as `panel`. */
export async function bundlePanel(page = 'thread', options: Pick<BuildOptions, 'inject' | 'minify'> = {}) {
  const { outputFiles } = await build({
    entryPoints: { panel: join(PROJECT_ROOT, `src/webview/${page}/main.tsx`) },
    bundle: true,
    minify: true,
    target: 'chrome120',
    loader: { '.ttf': 'file' },
    outdir: 'dist',
    write: false,
    ...options,
  });
  return new Map(outputFiles.map((file) => [`/${basename(file.path).split('?')[0]}`, Buffer.from(file.contents)]));
}

const VIEWPORT = { width: 800, height: 700 };

/** All its pages share one profile, as making a profile costs more than most tests. The pages store nothing in it. */
export function launchChromium() {
  const options = { viewport: VIEWPORT, locale: 'en-US', timezoneId: 'UTC' };
  return chromium.launchPersistentContext('', { executablePath: findChromium(), args: ['--disable-gpu'], ...options });
}

/** A tab costs several times as much as a new document in it, so the next panel gets the tab that the last one left. */
const spareTabs = new WeakMap<BrowserContext, Page>();

async function takeTab(browser: BrowserContext) {
  const spare = spareTabs.get(browser);
  spareTabs.delete(browser);
  if (spare) return spare;
  const page = await browser.newPage();
  await page.addInitScript(STAND_IN);
  return page;
}

/** The panel in a browser page, with the test in the extension host's place. */
export class PanelPage {
  /** Exceptions, CSP violations and requests for anything but the bundle. */
  readonly faults: string[] = [];
  private view = threadView();
  private turns: readonly Turn[] = [];
  private savedBeforeReload: Extract<ToHost, { type: 'draft' }>[] = [];

  private constructor(readonly page: Page) {}

  static async open(browser: BrowserContext, files: Map<string, Buffer>) {
    const page = await takeTab(browser);
    const panel = new PanelPage(page);
    page.on('pageerror', (error) => panel.faults.push(error.message));
    page.on('console', (line) => line.type() === 'error' && panel.faults.push(line.text()));
    await page.route('**/*', (route) => {
      const url = new URL(route.request().url());
      const body = url.pathname === '/' ? HTML : files.get(url.pathname);
      if (url.origin === ORIGIN && body) {
        return route.fulfill({ body, contentType: url.pathname.endsWith('.css') ? 'text/css' : 'text/html' });
      }
      panel.faults.push(`Requested ${url}`);
      return route.abort();
    });
    // Going to the address that a tab already has would restore its scroll position.
    await page.goto(`${ORIGIN}/?${randomUUID()}`);
    await panel.useTheme('dark');
    return panel;
  }

  /** Undoes what outlasts a document, and leaves the tab to the next panel. */
  async leave() {
    const { page } = this;
    await page.mouse.move(-1, -1);
    await page.mouse.up();
    await page.setViewportSize(VIEWPORT);
    await page.unrouteAll();
    page.removeAllListeners('pageerror').removeAllListeners('console');
    spareTabs.set(page.context(), page);
  }

  get box() {
    return this.page.getByRole('textbox', { name: 'Message', exact: true });
  }

  button(name: string) {
    return this.page.getByRole('button', { name, exact: true });
  }

  async choose(menu: string, item: string) {
    await this.button(menu).click();
    await this.page.getByRole('menuitem', { name: item, exact: true }).click();
  }

  text(selector = 'main') {
    return this.page.locator(selector).innerText();
  }

  useTheme(theme: Theme) {
    return this.page.evaluate((variables) => {
      document.documentElement.style.cssText = '';
      for (const [name, value] of Object.entries(variables)) document.documentElement.style.setProperty(name, value);
    }, themes[theme]);
  }

  /** Resolves once the panel has drawn the result. */
  async send(...messages: (ToPanel | ToComparison | ToBoard)[]) {
    await this.page.evaluate((json) => {
      // The panel is in a frame when a test needs a workbench round it.
      for (const data of JSON.parse(json)) (window[0] ?? window).dispatchEvent(new MessageEvent('message', { data }));
    }, JSON.stringify(messages));
    await this.drawn();
  }

  drawn() {
    return this.page.evaluate('new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))');
  }

  show(view: Partial<ThreadView> = {}, turns: readonly Turn[] = [], draft = '', boxes: Partial<Draft> = {}) {
    this.view = threadView(view);
    this.turns = turns;
    return this.send(
      { type: 'show', threadId: this.view.id, draft: { ...NO_DRAFT, text: draft, ...boxes }, options: OPTIONS },
      { type: 'update', view: this.view, turns: diffTurns([], turns) },
    );
  }

  /** Starts the page afresh. It loses the focus first, as it does to the command palette. */
  async reload() {
    await this.page.evaluate("dispatchEvent(new Event('blur'))");
    this.savedBeforeReload.push(...(await this.posted('draft')));
    await this.page.reload();
  }

  /** Shows a thread with the draft that the page has saved for it. */
  async reopen(view: Partial<ThreadView> = {}, turns: readonly Turn[] = []) {
    const saves = [...this.savedBeforeReload, ...(await this.posted('draft'))];
    const { id } = threadView(view);
    const { text = '', ...boxes } = Object.assign({}, ...saves.filter(({ threadId }) => threadId === id));
    return this.show(view, turns, text, boxes);
  }

  update(view: Partial<ThreadView> | null, turns = this.turns) {
    const patch = diffTurns(this.turns, turns);
    this.view = { ...this.view, ...view };
    this.turns = turns;
    return this.send({ type: 'update', view: view ? this.view : undefined, turns: patch });
  }

  async posted<Type extends ToHost['type']>(type: Type) {
    const all = await this.page.evaluate<ToHost[]>('posted');
    return all.filter((message): message is Extract<ToHost, { type: Type }> => message.type === type);
  }

  async commands() {
    return (await this.posted('command')).map(({ command }) => command);
  }

  /** Ends the latest command. */
  async finish(error?: { text: string; inOutbox: boolean }) {
    const call = (await this.posted('command')).at(-1);
    if (!call) throw new Error('The panel has run no command.');
    await this.send({ type: 'result', callId: call.callId, error });
  }
}
