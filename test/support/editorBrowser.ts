// A Chromium that shows one editor after another. Most of the cost of opening VS Code is fetching and compiling its
// 16 MB of script, so the browser keeps its caches between editors, and nothing else.
import { once } from 'node:events';
import net from 'node:net';
import { pipeline } from 'node:stream';
import { chromium } from 'playwright-core';
import { findChromium } from '../tools/programs';
import { removeFolder, scratchFolder } from './scratchCodex';

export type EditorBrowser = Awaited<ReturnType<typeof launchEditorBrowser>>;

const FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  // Chromium caches no single file that is larger than a fraction of the cache.
  '--disk-cache-size=1000000000',
];

/** With no GPU, a spinner has the window drawn again many times a second. VS Code's ignore reduced motion. */
const STILL_SPINNERS = `{
  const sheet = new CSSStyleSheet();
  sheet.replaceSync('.codicon, .codicon::before, .progress-bit { animation: none !important }');
  if (window === top) document.adoptedStyleSheets.push(sheet);
}`;

/** A cache belongs to an address, so every editor's server is reached through this one port. */
async function steadyPort() {
  let target = 0;
  const server = net.createServer({ noDelay: true }, (socket) =>
    pipeline(socket, net.connect({ port: target, host: '127.0.0.1', noDelay: true }), socket, () => {}),
  );
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return {
    origin: `http://127.0.0.1:${(server.address() as net.AddressInfo).port}`,
    leadTo(port: number) {
      target = port;
    },
    close: () => server.close(),
  };
}

export async function launchEditorBrowser() {
  const executablePath = findChromium();
  const profile = scratchFolder('browser');
  const remove = () => removeFolder(profile);
  const context = await chromium.launchPersistentContext(profile, {
    executablePath,
    args: FLAGS,
    viewport: { width: 1400, height: 900 },
    colorScheme: 'dark',
    reducedMotion: 'reduce',
    locale: 'en-US',
    permissions: ['clipboard-read', 'clipboard-write'],
  });
  process.on('exit', remove);
  await context.addInitScript(STILL_SPINNERS);
  const port = await steadyPort();

  return {
    /** A blank page that remembers no earlier editor, and the URL at which it finds the server's `address`. */
    async newPage(address: URL) {
      const page = await context.newPage();
      const session = await context.newCDPSession(page);
      const storageTypes = 'cookies,indexeddb,local_storage,cache_storage';
      await session.send('Storage.clearDataForOrigin', { origin: port.origin, storageTypes });
      await session.detach();
      port.leadTo(Number(address.port));
      return { page, url: new URL(address.search, port.origin) };
    },
    async close() {
      await context.close();
      port.close();
      process.off('exit', remove);
      remove();
    },
  };
}
