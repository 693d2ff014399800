// A Chromium that shows one editor after another. Most of the cost of opening VS Code is fetching and compiling its
// 16 MB of script, so the browser keeps its caches and its compiled code between editors, and nothing else.
import { once } from 'node:events';
import net from 'node:net';
import { pipeline, Transform } from 'node:stream';
import { chromium } from 'playwright-core';
import { findChromium } from '../tools/programs';
import { removeFolder, scratchFolder } from './scratchCodex';

export type EditorBrowser = Awaited<ReturnType<typeof launchEditorBrowser>>;

export const VIEWPORT = { width: 1400, height: 900 };

const V8_FLAGS = [
  // V8 reuses the code of an earlier page only for a script that it has not begun to parse while downloading it.
  '--no-script-streaming',
  '--no-flush-bytecode',
  // A page closes before optimised code has paid for itself.
  '--no-maglev',
  '--no-turbofan',
  // Most of what VS Code allocates as it starts stays alive, so collecting early frees little.
  '--min-semi-space-size=64',
  '--max-semi-space-size=64',
];

const FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  // Chromium caches no single file that is larger than a fraction of the cache.
  '--disk-cache-size=1000000000',
];

/** Compiled code belongs to a process, so the editors share one. */
const TUNED_FLAGS = ['--process-per-site', `--js-flags=${V8_FLAGS.join(' ')}`];

/** With no GPU, a spinner has the window drawn again many times a second. VS Code's ignore reduced motion. */
const STILL_SPINNERS = `{
  const sheet = new CSSStyleSheet();
  sheet.replaceSync('.codicon, .codicon::before, .progress-bit { animation: none !important }');
  if (window === top) document.adoptedStyleSheets.push(sheet);
}`;

const BLANK_PAGE = 'HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 0\r\nConnection: close\r\n\r\n';

/** Takes the offers of compression out of requests. On loopback, compression only costs time. */
const uncompressed = () =>
  new Transform({
    transform(chunk: Buffer, _encoding, done) {
      if (chunk.toString('latin1', 0, 5) !== 'GET /') return done(null, chunk);
      const request = chunk.toString('latin1').replace(/^(accept-encoding|sec-websocket-extensions):.*\r\n/gim, '');
      done(null, Buffer.from(request, 'latin1'));
    },
  });

/** A cache belongs to an address, so every editor's server is reached through this one port. Until then it is blank. */
async function steadyPort() {
  let target: number | undefined;
  const server = net.createServer({ noDelay: true }, (socket) => {
    // Chromium opens connections before it needs them, so the first request decides where one leads.
    socket
      .on('error', () => {})
      .once('readable', () => {
        if (target === undefined) return socket.resume().end(BLANK_PAGE);
        const upstream = net.connect({ port: target, host: '127.0.0.1', noDelay: true });
        pipeline(socket, uncompressed(), upstream, socket, () => {});
      });
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return {
    origin: `http://127.0.0.1:${(server.address() as net.AddressInfo).port}`,
    leadTo(port: number) {
      target = port;
    },
    close: () => server.close(),
  };
}

/** `tuned` spends less processor time on short-lived editors. The benchmark leaves it off, to measure what users get. */
export async function launchEditorBrowser({ tuned = false } = {}) {
  const executablePath = findChromium();
  const profile = scratchFolder('browser');
  const remove = () => removeFolder(profile);
  const context = await chromium.launchPersistentContext(profile, {
    executablePath,
    args: tuned ? [...FLAGS, ...TUNED_FLAGS] : FLAGS,
    viewport: VIEWPORT,
    colorScheme: 'dark',
    reducedMotion: 'reduce',
    locale: 'en-US',
    permissions: ['clipboard-read', 'clipboard-write'],
  });
  process.on('exit', remove);
  await context.addInitScript(STILL_SPINNERS);
  const port = await steadyPort();
  // A process ends with its last page, so the browser's first page stays open on the editors' site.
  await context.pages()[0].goto(port.origin);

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
