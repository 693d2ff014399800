import { setTimeout as sleep } from 'node:timers/promises';
import type { Lanes } from '../../base/lanes';
import type { AppServer } from '../../codex/appServer/appServer';
import type { Desktop } from '../../codex/desktop/desktop';
import { NoAnswerError } from '../../codex/errors';
import type { RolloutHome } from '../../rollouts/rolloutHome';
import type { Retention } from '../live/retention';
import type { Route, Routes } from '../live/routes';
import type { Runs } from '../live/runs';
import type { Connections } from '../live/servers/connections';
import type { Servers } from '../live/servers/servers';
import type { Session } from '../live/session';
import type { Sessions } from '../live/sessions';
import type { Timings } from '../live/timings';
import type { QueueController } from '../messages/queue/queueController';
import type { Catalog } from '../status/catalog';
import type { HeadlessRuns } from './forks/headless';
import type { LiveRoute } from './loadQuietly';

export interface StopParts {
  catalog: Catalog;
  connections: Connections;
  desktop: Desktop;
  home: RolloutHome;
  lanes: Lanes;
  queue: QueueController;
  retention: Retention;
  routes: Routes;
  runs: Runs;
  servers: Servers;
  sessions: Sessions;
  timings: Timings;
}

const FILE_POLL_MS = 100;
const REVIEW_POLL_MS = 500;
/** How far back to look for the turn that began a command, when this window did not see it begin. */
const TURNS_SEARCHED = 30;

export interface Stopper {
  stop(threadId: string): Promise<void>;
  /** What Stop does besides ending the turn: it pauses the goal, and ends the sub-agents. */
  stopTheRest(threadId: string): Promise<unknown>;
}

export function stopper(parts: StopParts, headless: HeadlessRuns): Stopper {
  const { catalog, connections, desktop, home, lanes, queue, retention, routes, runs, servers, sessions, timings } =
    parts;

  async function stopLive(session: Session, server: AppServer): Promise<void> {
    const { threadId } = session;
    if (!session.running && connections.loaded.get(threadId)?.active) {
      await session.until(() => session.running !== null, FILE_POLL_MS);
    }
    const turnId = session.running?.id;
    if (!turnId) {
      const background = new Set(session.backgroundCommands.map(({ id }) => id));
      // In our own servers, Stop ends all of the thread's commands, even those that began before this window opened.
      const ours = server.transport.kind !== 'daemon';
      if (ours || background.size > 0) await server.endCommands(threadId, (id) => ours || background.has(id));
      return;
    }
    const ended = session.until(() => session.running?.id !== turnId, timings.stopMs);
    const interrupt = (): Promise<void> => server.interrupt(threadId, turnId, () => session.running?.id === turnId);
    const interrupting = interrupt().catch((error: unknown) => {
      if (!(error instanceof NoAnswerError)) throw error;
    });
    // For its first moments, Codex does not know a review as a turn.
    const again = session.isReviewing ? setInterval(() => interrupt().catch(() => {}), REVIEW_POLL_MS) : undefined;
    void ended.then(() => clearInterval(again));
    // The turn's end is the proof, whether or not the request is ever answered.
    if (!(await Promise.race([ended, interrupting.then(() => ended)]))) return giveUp(server);
    if (!server.open) {
      if (server.transport.isChild) return;
      const lost = server.transport.kind === 'daemon' ? 'The daemon' : "Codex's server";
      throw new Error(`${lost} disconnected, so the turn may still be running.`);
    }
    await endCommands(session, server, turnId);
  }

  /** Codex leaves a goal active, and would take it up again at the next action of any kind. */
  async function pauseGoal(threadId: string, server: AppServer | null | undefined): Promise<boolean> {
    if (!server) return runs.set(threadId, { goalWaits: false }).then(() => false);
    return runs.pauseGoal(threadId, server).catch((error: unknown) => (server.open ? Promise.reject(error) : false));
  }

  /** Parents come first, so that none starts another child meanwhile. */
  async function stopFamily(threadId: string, route: LiveRoute | null): Promise<void> {
    const pausing = pauseGoal(threadId, route?.server ?? servers.current());
    pausing.catch(() => {});
    // Between two of a goal's turns, the next one can begin until the pause has been answered.
    if (route && !route.session.running) await pausing.catch(() => {});
    if (route) await stopLive(route.session, route.server);
    const [wasActive] = await Promise.all([pausing, stopChildren(threadId)]);
    // The pause can have waited for another process, which was just starting the goal again.
    if (route && wasActive && connections.loaded.get(threadId)?.active) await stopLive(route.session, route.server);
  }

  async function stopChildren(threadId: string): Promise<void> {
    const stopChild = async (id: string): Promise<void> => {
      const route = await routes.find(id);
      if (route?.type === 'live') await stopFamily(id, route);
    };
    await Promise.all((await retention.childrenOf(threadId)).map(stopChild));
  }

  async function endCommands(session: Session, server: AppServer, turnId: string): Promise<void> {
    if ((await server.commands(session.threadId)).length === 0) return;
    const recorded = session.whole.has(turnId) ? [] : await home.readTurns(session.threadId, TURNS_SEARCHED);
    const ofThisTurn = (itemId: string): boolean => {
      const turn = [...session.turns, ...recorded].find(({ items }) => items.some(({ id }) => id === itemId));
      // A command that began before we joined can be in no transcript until it ends.
      const leftover = runs.of(session.threadId)?.leftovers?.find((each) => each.itemId === itemId);
      if (leftover && !turn) return leftover.turnId === turnId;
      return turn ? turn.id === turnId : !session.whole.has(turnId) || server.transport.kind !== 'daemon';
    };
    await server.endCommands(session.threadId, ofThisTurn);
  }

  async function giveUp(server: AppServer): Promise<never> {
    const unconfirmed = `Codex did not confirm within ${timings.stopMs / 1000} seconds that the turn ended.`;
    if (server.transport.kind === 'daemon') throw new Error(`${unconfirmed} It may still be running in the daemon.`);
    await connections.end(server);
    throw new Error(
      `${unconfirmed} Its server was ended, with any other turn in it; the next action starts a new one.`,
    );
  }

  async function stopForeign(threadId: string, exec: boolean): Promise<void> {
    const turn = await catalog.lastTurn(threadId);
    if (turn?.status !== 'running') return;
    if (exec) throw new Error('This turn belongs to a "codex exec" run. Stop it where it was started.');
    const outcome = await desktop.interrupt(threadId, turn.id);
    if (outcome.type === 'failedBeforeSending' || (outcome.type === 'rejected' && !outcome.turnOver)) {
      throw new Error(`Another Codex process is running this turn, so stop it there. ${outcome.reason}`);
    }
    for (const deadline = Date.now() + timings.stopMs; Date.now() < deadline; await sleep(FILE_POLL_MS)) {
      const now = await catalog.lastTurn(threadId);
      if (now?.id !== turn.id || now.status !== 'running') return;
    }
    throw new Error('The Codex app was asked to stop, but the turn was not seen to end. Check it there.');
  }

  async function stop(threadId: string): Promise<void> {
    const cancelling = headless.cancel(threadId);
    if (cancelling) return void (await cancelling);
    const find = (): Promise<Route | null> => routes.find(threadId);
    // Stop does join the lane if the turn that it is meant for is still waiting there.
    const route = await (sessions.live(threadId)?.running ? find() : lanes.run(threadId, find));
    if (route && route.type !== 'live') return stopForeign(threadId, route.type === 'exec');
    await stopFamily(threadId, route);
    // Between two turns there was nothing to stop, and the next one may have begun since.
    if (!catalog.state(threadId).queue.moving) return;
    await lanes.run(threadId, () => queue.hold(threadId, { type: 'paused', by: 'earlierStop' }));
    const session = sessions.live(threadId);
    if (session?.server) await stopLive(session, session.server);
  }

  return {
    stop,
    stopTheRest: (threadId) =>
      Promise.all([pauseGoal(threadId, sessions.live(threadId)?.server), stopChildren(threadId)]),
  };
}
