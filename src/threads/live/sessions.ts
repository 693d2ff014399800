import { Signal } from '../../base/signal';
import type { AppServer, LoadedThread, ServerEvent } from '../../codex/appServer/appServer';
import type { EphemeralHistory } from './ephemeralHistory';
import type { Connections } from './servers/connections';
import { Session } from './session';

/** Hands each event to the thread that it names. */
export class Sessions {
  /** Fires after the session has taken the event in. Not for deltas. */
  readonly onEvent = new Signal<{ session: Session; event: ServerEvent }>();
  /** Fires when a session gains or loses its server, or a request is answered. */
  readonly onDidChange = new Signal<string>();
  /** This window's ephemeral forks, which have no file and so are in no list. */
  readonly ephemeral = new Map<string, EphemeralHistory>();
  /** The forks that this window is running with `codex exec`. */
  readonly headless = new Set<string>();
  private readonly sessions = new Map<string, Session>();

  constructor(private readonly connections: Connections) {
    connections.onEvent.on(({ server, threadId, event }) => this.receive(server, threadId, event));
    connections.onDidClose.on((server) => {
      for (const session of this.on(server)) this.detach(session, server.transport.kind === 'private');
    });
  }

  of(threadId: string): Session {
    const session = this.sessions.get(threadId) ?? new Session(threadId);
    this.sessions.set(threadId, session);
    return session;
  }

  peek(threadId: string): Session | undefined {
    return this.sessions.get(threadId);
  }

  /** The session, if we are subscribed to its thread. */
  live(threadId: string): Session | null {
    const session = this.sessions.get(threadId);
    return session?.server ? session : null;
  }

  on(server?: AppServer): Session[] {
    return [...this.sessions.values()].filter((session) => session.server && (!server || session.server === server));
  }

  /** Those with a request that is waiting for an answer. */
  asked(): Session[] {
    return [...this.sessions.values()].filter((session) => session.isAsked);
  }

  attach(server: AppServer, thread: LoadedThread): Session {
    if (!server.open) throw new Error('Codex quit just after it loaded the thread.');
    const session = this.of(thread.id);
    session.attach(server, thread);
    // Notifications can overtake Codex's answer, so a turn that the session has seen outranks the answer's `active`.
    this.connections.setLoaded(thread.id, server, session.latest ? session.running !== null : thread.active);
    this.onDidChange.fire(thread.id);
    return session;
  }

  detach(session: Session, died: boolean): void {
    session.detach(died);
    this.onDidChange.fire(session.threadId);
  }

  forget(threadId: string): void {
    if (!this.live(threadId)) this.sessions.delete(threadId);
  }

  private receive(server: AppServer, threadId: string, event: ServerEvent): void {
    const session = this.of(threadId);
    if (session.server && session.server !== server) return;
    // Codex announces a review's turn a second time, under an id that only an interrupt uses.
    const isOwnRoot =
      event.type === 'turnStarted' && event.rootTurnId !== event.turnId && event.rootTurnId === session.running?.id;
    if (event.type === 'turnStarted' && (session.isReviewing || (isOwnRoot && session.running))) return;
    // Only a subscriber gets these events, so they prove that we are one. Codex subscribes us to a sub-agent unasked,
    // and keeps us subscribed when a revert unloads the thread.
    if (['turnStarted', 'request', 'reverted'].includes(event.type)) session.server = server;
    if (event.type === 'reviewStarted' && !session.isReviewing) {
      this.receive(server, threadId, { type: 'turnStarted', turnId: event.turnId, at: Date.now() });
    }
    session.apply(event, this.connections.loaded.get(threadId)?.active ?? false);
    if (event.type !== 'delta') this.onEvent.fire({ session, event });
  }
}
