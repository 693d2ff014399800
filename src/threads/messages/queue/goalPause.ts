import type { Log } from '../../../base/log';
import { isParked } from '../../../model/messages/outboxMessage';
import type { Routes } from '../../live/routes';
import type { Runs } from '../../live/runs';
import type { Connections } from '../../live/servers/connections';
import type { OwnServers } from '../../live/servers/ownServers';
import type { SignIns } from '../../live/servers/signIns';
import type { Sessions } from '../../live/sessions';
import type { Catalog } from '../../status/catalog';
import type { Outbox } from '../outbox';

interface Parts {
  catalog: Catalog;
  connections: Connections;
  isKeeper: boolean;
  log: Log;
  outbox: Outbox;
  own: OwnServers;
  routes: Routes;
  runs: Runs;
  sessions: Sessions;
  signIns: SignIns;
}

/**
 * Codex starts a goal's next turn sooner than anything can come between. So the goal is paused while a message is parked
 * or its server has an old sign-in, and goes on afterwards. Run its methods in the thread's lane.
 */
export class GoalPause {
  constructor(private readonly parts: Parts) {}

  async beginIfDue(threadId: string): Promise<void> {
    const { catalog, log, outbox, runs, sessions, signIns } = this.parts;
    const { goal, server } = sessions.live(threadId) ?? {};
    if (goal?.status !== 'active' || !server?.transport.isChild) return;
    const isInTheWay = catalog.state(threadId).queue.moving && outbox.of(threadId).some(isParked);
    if (!isInTheWay && !(await signIns.hasChanged(server))) return;
    await runs.withGoal(threadId, async () => {
      // The user may have paused it a moment ago, and this pause must not be taken for ours.
      if ((await server.goal(threadId))?.status !== 'active') return;
      await runs.change(threadId, () => ({ goalWaits: true }));
      await server.setGoal(threadId, { status: 'paused' }, 'automatic');
      log.info(`[${threadId}] Its goal waits for ${isInTheWay ? 'a message' : 'the new sign-in'}.`);
    });
  }

  async endIfDue(threadId: string): Promise<void> {
    const { catalog, connections, isKeeper, outbox, own, routes, runs, signIns } = this.parts;
    let server = connections.loaded.get(threadId)?.server;
    const { lastTurn, holder } = catalog.state(threadId);
    const underWay = outbox.of(threadId).some(({ stage }) => ['sending', 'queued', 'accepted'].includes(stage.state));
    if (!server || holder !== 'thisWindow' || !runs.of(threadId)?.goalWaits || underWay) return;
    if (await signIns.hasChanged(server)) {
      // A window leaves the move to its keeper, since it could close halfway.
      if (lastTurn !== 'completed' || (server.transport.kind === 'kept' && !isKeeper && (await own.hasKeeper())))
        return;
      const route = await routes.load(threadId);
      if (route.type !== 'live' || route.server === server) return;
      server = route.server;
    } else if (!server.transport.isChild || (lastTurn !== 'running' && lastTurn !== 'completed')) return;
    const current = server;
    await runs.withGoal(threadId, async () => {
      const isDue = await runs.change(threadId, (run) => (run.goalWaits ? { goalWaits: false } : {}));
      if (isDue && (await current.goal(threadId))?.status === 'paused')
        await current.setGoal(threadId, { status: 'active' }, 'automatic');
    });
  }
}
