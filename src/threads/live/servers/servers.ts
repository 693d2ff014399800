import { messageOf } from '../../../base/log';
import type { AppServer } from '../../../codex/appServer/appServer';
import { DaemonConnector } from '../../../codex/appServer/transport';
import type { CodexRunner } from '../../../codex/runner';
import type { Connections } from './connections';
import type { OwnServerOptions, OwnServers } from './ownServers';
import type { SignIns } from './signIns';

export interface ServerOptions extends OwnServerOptions {
  /** The user has asked for the daemon to be started. */
  startsDaemon(): boolean;
}

/** After a daemon turned out to be unusable, or a server started only to look at a queue was lost. */
const BACK_OFF_POLLS = 5;
const MOST_DOUBLINGS = 8;
/** The daemon's first start copies about 400 MB. */
const DAEMON_INSTALL_MS = 120_000;

/** Chooses the server for an action: Codex's daemon when one runs, and otherwise our own. */
export class Servers {
  private readonly connector: DaemonConnector;
  private attaching: Promise<AppServer | null> | null = null;
  private hasBegun = false;
  private daemonRetryAt = 0;
  private daemonStart: Promise<AppServer | null> | null = null;
  private looking = { retryAt: 0, failures: 0 };

  constructor(
    private readonly runner: CodexRunner,
    private readonly connections: Connections,
    private readonly own: OwnServers,
    private readonly signIns: SignIns,
    private readonly options: ServerOptions,
  ) {
    this.connector = new DaemonConnector(runner, options.home);
  }

  /** A server for new work that is connected now. */
  current(): AppServer | null {
    return this.currentDaemon() ?? this.own.current();
  }

  /** Connects to every server that is running, so that the threads which they hold are known. Never rejects. */
  async discover(): Promise<void> {
    // A later call passes over a server that is connected but has yet to list its threads.
    const isFirst = !this.hasBegun;
    this.hasBegun = true;
    const [daemon] = await Promise.all([this.daemon(), this.own.attach()]);
    if (isFirst) this.connections.noteFound();
    if (daemon && !this.options.role) this.signIns.checkDaemon(daemon).catch(() => {});
  }

  /** The server through which to act on a thread: the one that has it, else the daemon, else our own. */
  async for(threadId: string | null): Promise<AppServer> {
    this.looking = { retryAt: 0, failures: 0 };
    return (await this.known(threadId)) ?? (await this.startDaemon()) ?? this.own.get();
  }

  /** As `for`, in the background: null rather than an error, no daemon started, and ever longer between restarts. */
  async forLooking(threadId: string): Promise<AppServer | null> {
    return (await this.known(threadId)) ?? this.own.current() ?? this.startQuietly();
  }

  /** Makes sure that a keeper is there, for work that is to begin later. */
  async needKeeper(): Promise<void> {
    if (this.options.keeperProgram() && !this.own.current()) await this.startQuietly();
  }

  async daemon(): Promise<AppServer | null> {
    const known = this.currentDaemon();
    if (known || !this.options.trusted() || performance.now() < this.daemonRetryAt) return known;
    this.attaching ??= this.attach().finally(() => {
      this.attaching = null;
    });
    return this.attaching;
  }

  private currentDaemon(): AppServer | null {
    return this.connections.find(({ holder }) => holder === 'daemon');
  }

  private async known(threadId: string | null): Promise<AppServer | null> {
    const { loaded } = this.connections;
    if (!loaded.has(threadId ?? '')) await this.discover();
    return loaded.get(threadId ?? '')?.server ?? this.currentDaemon();
  }

  private async startQuietly(): Promise<AppServer | null> {
    const { looking, own } = this;
    if (!this.options.trusted() || (!own.isStarting && performance.now() < looking.retryAt)) return null;
    if (!own.isStarting) looking.retryAt = this.afterBackOff(2 ** looking.failures);
    try {
      const server = await own.get();
      looking.failures = 0;
      return server;
    } catch (error) {
      looking.failures = Math.min(looking.failures + 1, MOST_DOUBLINGS);
      this.options.log.warn(`Codex's queue cannot be read: ${messageOf(error)}`);
      return null;
    }
  }

  /** Only if the user has asked for it. After a failure this window does not try again. */
  private async startDaemon(): Promise<AppServer | null> {
    if (!this.options.startsDaemon() || performance.now() < this.daemonRetryAt) return null;
    this.daemonStart ??= this.runner.run(['app-server', 'daemon', 'start'], DAEMON_INSTALL_MS).then(
      async ({ description }) => {
        // An attempt to attach that began before the daemon was up would be reused and find nothing, so it has to end
        // first.
        await this.attaching;
        const daemon = await this.daemon();
        if (daemon) this.daemonStart = null;
        else this.options.warn(`The daemon did not start, so this window runs its own server. ${description}`);
        return daemon;
      },
      (error: unknown) => {
        this.daemonStart = null;
        throw error;
      },
    );
    return this.daemonStart;
  }

  private async attach(): Promise<AppServer | null> {
    const transport = await this.connector.connect();
    if (!transport) return null;
    return this.connections.connect(transport, { holder: 'daemon' }).catch((error: unknown) => {
      this.daemonRetryAt = this.afterBackOff();
      this.options.log.warn(`Codex's daemon is running, but cannot be used: ${messageOf(error)}`);
      return null;
    });
  }

  private afterBackOff(factor = 1): number {
    return performance.now() + factor * BACK_OFF_POLLS * this.options.timings.pollMs;
  }
}
