import type { Log } from '../../../base/log';
import { Signal } from '../../../base/signal';
import { AppServer, type ServerEvent } from '../../../codex/appServer/appServer';
import type { Transport } from '../../../codex/appServer/transport';
import type { SurroundingsOf } from '../../../codex/threadConfig';
import type { Keeper } from '../../storage/formats';
import type { Timings } from '../timings';

/** Whose a server is. */
export interface Origin {
  holder: 'thisWindow' | 'otherWindow' | 'daemon';
  /** What it was started with, if it is ours. */
  build?: string;
  signIn?: Keeper['signIn'];
  /** Set for another process's server. */
  keeper?: Keeper & { end(): void };
}

export interface Loaded {
  server: AppServer;
  holder: Origin['holder'];
  active: boolean;
}

/** The servers that this process is connected to, and the threads that each has loaded. */
export class Connections {
  readonly onEvent = new Signal<{ server: AppServer; threadId: string; event: ServerEvent }>();
  readonly onWillConnect = new Signal<AppServer>();
  readonly onDidConnect = new Signal<AppServer>();
  readonly onDidClose = new Signal<AppServer>();
  /** Fires when a thread has left `unheard`, and with null once `areFound` is set. */
  readonly onDidLearn = new Signal<string | null>();
  /** Whether or not we are subscribed. */
  readonly loaded = new Map<string, Loaded>();
  readonly origins = new Map<AppServer, Origin>();
  /** The threads that a server had when we connected, until it has told what they are doing. */
  readonly unheard = new Set<string>();
  /** The servers that were running when this process began have been looked for. */
  areFound = false;
  private disposed = false;

  constructor(
    private readonly options: { clientVersion: string; timings: Timings; log: Log },
    private readonly surroundings: SurroundingsOf,
  ) {}

  find(test: (origin: Origin, server: AppServer) => boolean): AppServer | null {
    return [...this.origins].find(([server, origin]) => test(origin, server))?.[0] ?? null;
  }

  isOpen(id: string): boolean {
    return this.find((_origin, server) => server.id === id) !== null;
  }

  async connect(transport: Transport, origin: Origin): Promise<AppServer> {
    const { clientVersion, timings, log } = this.options;
    const server = new AppServer(transport, timings.requestMs, log, this.surroundings);
    server.onEvent.on(({ threadId, event }) => this.receive(server, threadId, event));
    this.onWillConnect.fire(server);
    try {
      await server.initialize(clientVersion);
      if (this.disposed) throw new Error('This window is closing.');
      log.info(`Connected to Codex ${server.version} (${transport.kind}).`);
      this.origins.set(server, origin);
      void transport.closed.then((cause) => {
        log.info(cause);
        this.forget(server);
        this.onDidClose.fire(server);
      });
      for (const threadId of transport.kind === 'private' ? [] : await server.loadedThreads()) {
        if (this.loaded.has(threadId)) continue;
        // The list does not say which threads are running, so each is treated as if it were. Subscribing then tells, and
        // an idle thread is let go again.
        this.unheard.add(threadId);
        this.receive(server, threadId, { type: 'activity', active: true });
      }
      this.onDidConnect.fire(server);
      return server;
    } catch (error) {
      await this.close(server);
      throw error;
    }
  }

  noteFound(): void {
    this.areFound = true;
    this.onDidLearn.fire(null);
  }

  noteHeard(threadId: string): void {
    if (this.unheard.delete(threadId)) this.onDidLearn.fire(threadId);
  }

  setLoaded(threadId: string, server: AppServer, active: boolean): void {
    const holder = this.origins.get(server)?.holder;
    if (holder) this.loaded.set(threadId, { server, holder, active });
  }

  /** Asks the shared servers which of them has the thread. Codex reports no status for one that has had no turn yet. */
  async locate(threadId: string): Promise<AppServer | null> {
    for (const server of [...this.origins.keys()].filter(({ transport }) => transport.kind !== 'private')) {
      const ids = await server.loadedThreads().catch((): string[] => []);
      if (ids.includes(threadId) && !this.loaded.has(threadId)) this.setLoaded(threadId, server, false);
    }
    return this.loaded.get(threadId)?.server ?? null;
  }

  /** Ends a server that is this process's child, or else our connection. Nothing new is routed to it meanwhile. */
  async close(server: AppServer): Promise<void> {
    this.forget(server);
    await server.transport.close();
  }

  /** Ends one of our servers, whichever process started it. */
  async end(server: AppServer): Promise<void> {
    this.origins.get(server)?.keeper?.end();
    await this.close(server);
  }

  async dispose(): Promise<void> {
    this.disposed = true;
    await Promise.all([...this.origins.keys()].map((server) => this.close(server)));
  }

  private receive(server: AppServer, threadId: string, event: ServerEvent): void {
    if (event.type === 'activity') this.setLoaded(threadId, server, event.active);
    if (event.type === 'unloaded' && this.loaded.get(threadId)?.server === server) this.loaded.delete(threadId);
    this.onEvent.fire({ server, threadId, event });
  }

  private forget(server: AppServer): void {
    this.origins.delete(server);
    for (const [threadId, on] of this.loaded) if (on.server === server) this.loaded.delete(threadId);
  }
}
