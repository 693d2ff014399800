// A server keeps the sign-in that it loaded, through `codex logout` and `codex login` (0.177). Only the `stat` of
// auth.json shows a change, and a token refresh changes that too, so Codex is asked whose sign-in the file holds now.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { type Log, messageOf } from '../../../base/log';
import { Signal } from '../../../base/signal';
import { type Identity, isSameIdentity, readIdentity } from '../../../codex/appServer/account';
import { AppServer } from '../../../codex/appServer/appServer';
import { daemonFolder, startPrivate } from '../../../codex/appServer/transport';
import { unlessRefused } from '../../../codex/errors';
import type { CodexRunner } from '../../../codex/runner';
import { KEEPER } from '../../storage/formats';
import type { Timings } from '../timings';
import type { Connections } from './connections';

const AUTH_FILE = 'auth.json';
const RETRY_POLLS = 10;
export const OLD_IN_DAEMON =
  'Your sign-in has changed since Codex\'s daemon started, and its turns may still use the old one. Run "codex app-server daemon restart".';

/** What a server was started with. Both parts are opaque. */
export interface SignInStamp {
  file: string;
  restart: string;
}

/** `unsure`: the configured provider needs no sign-in, or Codex could not tell whose it is, as with no network. */
type Standing = 'same' | 'unsure' | 'changed';

/** The answer for one state of the file. */
interface Asked {
  file: string;
  standing: Promise<Standing>;
  until: number;
}

interface Options {
  home: string;
  storage: string;
  clientVersion: string;
  timings: Timings;
  warn(text: string): void;
  log: Log;
}

const statOf = (file: string): fs.Stats | undefined => fs.statSync(file, { throwIfNoEntry: false });

function stampOf(file: string): string {
  const stat = statOf(file);
  return stat ? `${stat.ino}:${stat.mtimeMs}:${stat.size}` : '';
}

/** Tells whether a server still has the user's sign-in. */
export class SignIns {
  /** Fires when auth.json has been written or removed. */
  readonly onDidChange = new Signal();
  private readonly file: string;
  private readonly restartMark: string;
  private readonly standings = new WeakMap<AppServer, Asked>();
  private watcher: fs.FSWatcher | null = null;

  constructor(
    private readonly runner: CodexRunner,
    private readonly connections: Connections,
    private readonly options: Options,
  ) {
    this.file = path.join(options.home, AUTH_FILE);
    this.restartMark = path.join(options.storage, KEEPER.folder, 'restarted');
  }

  /** Take it before starting a server. */
  stamp(): SignInStamp {
    return { file: stampOf(this.file), restart: stampOf(this.restartMark) };
  }

  /** Every server of ours that is running now counts as having an old sign-in. One in a keyring has no file to tell. */
  restart(): void {
    fs.mkdirSync(path.dirname(this.restartMark), { recursive: true, mode: 0o700 });
    fs.writeFileSync(this.restartMark, randomUUID(), { mode: 0o600 });
  }

  /** Polling notices a change too, but later than a goal's next turn may begin. */
  watch(): void {
    try {
      this.watcher ??= fs
        .watch(
          this.options.home,
          { persistent: false },
          (_event, name) => name === AUTH_FILE && this.onDidChange.fire(),
        )
        .on('error', () => {});
    } catch {
      // Codex has not made its home yet.
    }
  }

  /** Of one of our own servers. */
  async standing(server: AppServer): Promise<Standing> {
    const [then, now] = [this.connections.origins.get(server)?.signIn, this.stamp()];
    if (then && then.restart !== now.restart) return 'changed';
    return !then || then.file === now.file ? 'same' : this.compare(server);
  }

  async hasChanged(server: AppServer | null | undefined): Promise<boolean> {
    return server ? (await this.standing(server)) === 'changed' : false;
  }

  /** We never stop the daemon, so the user is told, in a notification and above each of its threads. */
  async checkDaemon(daemon: AppServer, afresh = false): Promise<boolean> {
    if (afresh) this.standings.delete(daemon);
    const written = statOf(this.file)?.mtimeMs ?? Number.POSITIVE_INFINITY;
    // The folder changes as the daemon makes its socket, which Node cannot `stat` on Windows.
    const started = statOf(daemonFolder(this.options.home))?.mtimeMs ?? 0;
    const isOld = written > started && (await this.compare(daemon, true)) === 'changed';
    if (!isOld) daemon.warnings.delete(OLD_IN_DAEMON);
    else if (!daemon.warnings.has(OLD_IN_DAEMON)) {
      daemon.warnings.add(OLD_IN_DAEMON);
      daemon.onWarning.fire({ type: 'warning', text: OLD_IN_DAEMON });
      this.options.warn(OLD_IN_DAEMON);
    }
    return isOld;
  }

  dispose(): void {
    this.watcher?.close();
  }

  private compare(server: AppServer, isDaemon = false): Promise<Standing> {
    const file = stampOf(this.file);
    const known = this.standings.get(server);
    if (known?.file === file && performance.now() < known.until) return known.standing;
    const asking = this.ask(server, isDaemon).catch((error: unknown) => {
      this.options.log.warn(`Codex could not say who is signed in: ${messageOf(error)}`);
      entry.until = performance.now() + RETRY_POLLS * this.options.timings.pollMs;
      return 'unsure' as const;
    });
    // Codex rewrites the file in place, so the answer can have been about half of it.
    const standing = asking.then((answer) => (stampOf(this.file) === file ? answer : this.compare(server, isDaemon)));
    const entry: Asked = { file, standing, until: Number.POSITIVE_INFINITY };
    this.standings.set(server, entry);
    return standing;
  }

  private async ask(server: AppServer, isDaemon: boolean): Promise<Standing> {
    // Codex 0.177 looks a ChatGPT account up over the network, which a sign-out can have made it unable to do.
    const held = await unlessRefused(readIdentity(server.request), /./);
    const hasFile = statOf(this.file) !== undefined;
    if (held?.type === 'notNeeded') return 'unsure';
    if (held?.type === 'signedOut' && !hasFile) return 'same';
    // A key is never refreshed, and Codex does not tell one from another. A daemon's can be in a keyring.
    if (held?.type === 'key' && (hasFile || !isDaemon)) return 'changed';
    const now = await this.identityNow();
    return held && isSameIdentity(held, now) ? 'same' : 'changed';
  }

  private async identityNow(): Promise<Identity> {
    const { clientVersion, log, timings } = this.options;
    const transport = await startPrivate(this.runner);
    try {
      const server = new AppServer(transport, timings.requestMs, log);
      await server.initialize(clientVersion);
      return await readIdentity(server.request);
    } finally {
      void transport.close();
    }
  }
}
