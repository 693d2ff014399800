import type { AppServer } from '../../../codex/appServer/appServer';
import { entryIdOf, isParked, isWaiting, type OutboxMessage, type Stage } from '../../../model/messages/outboxMessage';
import type { QueueVerdict } from '../../../model/messages/queuePolicy';
import type { RolloutHome } from '../../../rollouts/rolloutHome';
import type { Route } from '../../live/routes';
import type { Runs } from '../../live/runs';
import type { Connections } from '../../live/servers/connections';
import type { OwnServers } from '../../live/servers/ownServers';
import type { Sessions } from '../../live/sessions';
import type { Timings } from '../../live/timings';
import type { Catalog } from '../../status/catalog';
import type { Gate } from '../gate';
import { type Outbox, sending } from '../outbox';
import type { Found } from '../settlement';

/** A retired keeper leaves a queue to its successor for this many polls. */
const RETIRED_POLLS = 10;

interface Parts {
  catalog: Catalog;
  connections: Connections;
  gate: Gate;
  home: RolloutHome;
  outbox: Outbox;
  own: OwnServers;
  runs: Runs;
  sessions: Sessions;
  timings: Timings;
}

/** The stage of a message that is to wait in the outbox. `wanted`: it is to run however the last turn has ended. */
export function parked({ lastTurn, running }: Found, wanted: boolean): Stage {
  return { state: 'queued', entryId: null, ...(wanted && lastTurn && !running && { despite: lastTurn.id }) };
}

export function isOurs(route: Route | null): route is Extract<Route, { type: 'live' }> {
  return route?.type === 'live' && route.server.transport.kind !== 'daemon';
}

export function isInDaemon({ sessions }: { sessions: Sessions }, threadId: string): boolean {
  return sessions.live(threadId)?.server?.transport.kind === 'daemon';
}

/**
 * Gives Codex a thread's parked messages one at a time, so that a failure finds Codex's own queue empty. Any process can
 * do so, as each message is claimed first. Run its methods in the thread's lane.
 */
export class Feeder {
  private readonly dueSince = new Map<string, { id: string; at: number }>();

  constructor(
    private readonly parts: Parts,
    private readonly enqueue: (message: OutboxMessage) => Promise<Stage>,
  ) {}

  /** The queue's policy, given the last turn as it was found. */
  verdict(threadId: string, { lastTurn }: Found): QueueVerdict {
    const { catalog, sessions } = this.parts;
    const lastTurnId = (sessions.live(threadId)?.latest ?? lastTurn)?.id;
    return catalog.state(threadId, { recorded: lastTurn?.status ?? null, lastTurnId }).queue;
  }

  /**
   * Whether this process should feed the thread unasked. The server's parent does so at once, since a window could close
   * halfway. Others step in only if it does not, and never for a thread that nothing was running when they came.
   */
  isMyTurn(threadId: string, due: boolean): boolean {
    const { catalog, connections, outbox, own, runs, timings } = this.parts;
    // A message that only a newer version can read may come first.
    const id = due && !outbox.hasNewer(threadId) ? outbox.of(threadId).find(isParked)?.id : undefined;
    if (this.dueSince.get(threadId)?.id !== id) this.dueSince.delete(threadId);
    if (!id || (!this.dueSince.has(threadId) && catalog.state(threadId).holder === 'nobody')) return false;
    const since = this.dueSince.get(threadId) ?? { id, at: performance.now() };
    this.dueSince.set(threadId, since);
    const polls = own.isRetired ? RETIRED_POLLS : connections.loaded.get(threadId)?.server.transport.isChild ? 0 : 1;
    return performance.now() - since.at >= polls * timings.pollMs && !runs.of(threadId)?.releasing;
  }

  /** Does nothing if the thread has moved on since it was found. */
  async feed(threadId: string, found: Found, route: Route): Promise<void> {
    const { gate, home, outbox } = this.parts;
    const leave = await gate.admit(threadId);
    try {
      await gate.snapshot(threadId);
      outbox.refresh();
      const first = outbox.of(threadId).find(isParked);
      // Another process may have fed it a message that has left the outbox already. The file then has that turn.
      const { lastTurn } = await home.state(threadId);
      const overtaken = lastTurn && lastTurn.id !== found.lastTurn?.id && lastTurn.status !== 'completed';
      if (!first || overtaken || this.verdict(threadId, found).due !== 'feed') return;
      const claimed = await outbox.replace(first, { stage: sending() });
      if (!claimed) return;
      let { stage } = first;
      try {
        stage = await this.enqueue(claimed);
      } finally {
        await outbox.record(first.id, { stage });
      }
      // Codex has paused its queue.
      if (found.lastTurn?.status === 'interrupted' && route.type === 'live') await route.server.queue(threadId).start();
    } finally {
      await leave();
    }
  }

  /** Lets every waiting message run. The last one that is held keeps the others back until all are in their places. */
  async parkAll(threadId: string, found: Found, server: AppServer): Promise<void> {
    const { outbox } = this.parts;
    const waitsHere = (message: OutboxMessage): boolean => isWaiting(message) && !entryIdOf(message);
    await this.takeIn(threadId, server);
    for (const { id } of outbox.of(threadId).filter(waitsHere))
      await outbox.change(id, { stage: parked(found, true) }, waitsHere);
  }

  /** Parks what is in Codex's own queue, such as another client's entries. */
  async takeIn(threadId: string, server: AppServer): Promise<void> {
    const { outbox, sessions } = this.parts;
    for (const message of outbox.of(threadId, 'queued').reverse()) {
      const entryId = sessions.live(threadId)?.turnOf(message.clientId) ? null : entryIdOf(message);
      if (entryId && (await server.queue(threadId).delete(entryId)))
        await outbox.record(message.id, { stage: { state: 'queued', entryId: null } });
    }
  }
}
