import type { PauseCause } from '../../model/messages/outboxMessage';
import type { Route, Routes } from '../live/routes';
import type { Runs } from '../live/runs';
import type { Connections } from '../live/servers/connections';
import type { Servers } from '../live/servers/servers';
import type { QueueController } from '../messages/queue/queueController';
import type { Settlement } from '../messages/settlement';
import type { Catalog } from '../status/catalog';

export interface LoadParts {
  catalog: Catalog;
  connections: Connections;
  queue: QueueController;
  routes: Routes;
  runs: Runs;
  servers: Servers;
  settlement: Settlement;
}
export type LiveRoute = Extract<Route, { type: 'live' }>;

export function requireLive(route: Route): LiveRoute {
  if (route.type !== 'live') throw new Error('Another Codex process holds this thread, so do that there.');
  return route;
}

/** Resuming would run the waiting messages and an active goal, which is not what was asked for. Run it in the lane. */
export async function loadQuietly(
  parts: LoadParts,
  threadId: string,
  by: PauseCause,
  cwd?: string,
): Promise<LiveRoute> {
  const { connections, queue, routes, runs, servers, settlement } = parts;
  const { stopped, running, lastTurn } = await settlement.refresh(threadId);
  const isCompleted = lastTurn?.status === 'completed';
  async function pauseGoal(): Promise<void> {
    const server = await servers.for(threadId);
    const wouldGoOn =
      (isCompleted && runs.of(threadId)?.goalWaits) || (await server.goal(threadId))?.status === 'active';
    if (wouldGoOn) await runs.pauseGoal(threadId, server);
  }
  // Subscribing is a resume too, so this comes before the thread is looked for.
  if (connections.loaded.has(threadId) && !running && !isCompleted) await pauseGoal();
  if (!(await routes.find(threadId))) {
    if (!stopped) await queue.hold(threadId, { type: 'paused', by });
    await pauseGoal();
  }
  return requireLive(await routes.load(threadId, cwd));
}
