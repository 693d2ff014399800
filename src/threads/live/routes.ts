import { setTimeout as sleep } from 'node:timers/promises';
import { exists } from '../../base/disk/userPath';
import type { Lanes } from '../../base/lanes';
import type { AppServer, LoadedThread } from '../../codex/appServer/appServer';
import { UNLOAD_DELAY_SECONDS } from '../../codex/appServer/transport';
import { unlessRefused } from '../../codex/errors';
import { mayIgnoreUnloadDelay } from '../../codex/version';
import { withNotice } from '../../model/thread/run';
import type { ThreadSettings } from '../../model/thread/thread';
import type { RolloutHome } from '../../rollouts/rolloutHome';
import { missingProvider } from './missingProvider';
import type { Retention } from './retention';
import type { Runs } from './runs';
import type { Connections } from './servers/connections';
import type { Endings } from './servers/endings';
import type { OwnServers } from './servers/ownServers';
import type { Servers } from './servers/servers';
import type { SignIns } from './servers/signIns';
import type { Session } from './session';
import type { Sessions } from './sessions';
import type { Writers } from './writers';

export type Route = { type: 'live'; session: Session; server: AppServer } | { type: 'exec' } | { type: 'otherProcess' };

interface Parts {
  connections: Connections;
  endings: Endings;
  home: RolloutHome;
  lanes: Lanes;
  own: OwnServers;
  retention: Retention;
  runs: Runs;
  servers: Servers;
  sessions: Sessions;
  signIns: SignIns;
  writers: Writers;
}

const LET_GO_MS = 15_000;
const POLL_MS = 50;
/** A request that we cannot read never arrives. */
const REPEAT_MS = 2000;
/** Codex says that a new thread is active a moment before it has the rollout without which nobody can subscribe. */
const FIRST_LINE_TRIES = 20;
const COMMANDS_ENDED =
  'Codex was restarted, as after a change of sign-in, which ended the commands that were still running.';
const STILL_HELD = 'This thread is still in the Codex from before your sign-in changed or Codex was restarted.';

export class FolderMissingError extends Error {
  constructor(
    readonly threadId: string,
    folder: string | null,
  ) {
    super(
      `${folder ? `The thread's folder, ${folder}, is gone` : 'The thread has no folder on record'}. Choose a folder for it first.`,
    );
  }
}

/** The one place that decides how a thread is reached, and that takes and lets go of it. */
export class Routes {
  private readonly recycling = new Map<AppServer, NodeJS.Timeout>();
  /** Outdated servers that did not let go of a thread in time. */
  private readonly clinging = new WeakSet<AppServer>();
  /** The threads that this process has let go of, until their server unloads them. */
  private readonly released = new Set<string>();

  constructor(private readonly parts: Parts) {
    parts.connections.onEvent.on(({ threadId, event }) => {
      if (event.type === 'unloaded' || (event.type === 'activity' && event.active)) this.released.delete(threadId);
    });
  }

  /** Where the thread runs now, without loading it. Null when nobody holds it. */
  async find(threadId: string): Promise<Route | null> {
    const session = this.parts.sessions.live(threadId);
    if (session?.server) return { type: 'live', session, server: session.server };
    await this.parts.servers.discover();
    const on = this.parts.connections.loaded.get(threadId);
    if (on) return this.subscribe(threadId, on.server);
    await this.parts.writers.check([threadId]);
    const writer = this.parts.writers.of(threadId);
    const server = writer === 'otherProcess' && (await this.parts.connections.locate(threadId));
    return server ? this.subscribe(threadId, server) : writer && { type: writer };
  }

  /** Subscribes to a thread that is working, and in a server of this process's own to any that may have to stay loaded. */
  async follow(threadId: string): Promise<void> {
    const { connections } = this.parts;
    const on = connections.loaded.get(threadId);
    const run = this.parts.runs.of(threadId);
    const inCare = on?.server.transport.isChild && !run?.releasing && (run?.hasState || !this.released.has(threadId));
    try {
      if (on?.active || inCare) await this.find(threadId);
    } finally {
      connections.noteHeard(threadId);
    }
  }

  /** As `find`, resuming the thread when nobody holds it. That runs its waiting messages, in `cwd` if given. */
  async load(threadId: string, cwd?: string): Promise<Route> {
    // The caller goes on to use the route in the thread's lane.
    const leave = await this.parts.endings.defer();
    void this.parts.lanes.passed(threadId).then(leave);
    const found = await this.leaveOutdated(await this.find(threadId));
    // Outside Linux a killed process's lock looks held. Only Codex can tell, by trying to take it.
    if (found && (found.type === 'live' || (await this.parts.home.writer(threadId))?.pid)) return found;
    const settings = await this.runnableSettings(threadId, cwd);
    const server = await this.parts.servers.for(threadId);
    const thread = await server.resume(threadId, settings).catch(async (error: unknown) => {
      throw (await missingProvider(this.parts.servers, threadId, settings, error)) ?? error;
    });
    if (!thread) return found ?? (await this.find(threadId)) ?? { type: 'otherProcess' };
    return { type: 'live', session: this.parts.sessions.attach(server, thread), server };
  }

  /** What the thread's next turn would run with. */
  async settings(threadId: string): Promise<ThreadSettings> {
    return this.parts.sessions.live(threadId)?.settings ?? (await this.parts.home.state(threadId)).settings;
  }

  /** As `settings`, refusing a thread that cannot run as it is. */
  async runnableSettings(threadId: string, cwd?: string): Promise<ThreadSettings> {
    if (this.parts.sessions.ephemeral.has(threadId))
      throw new Error('Codex saves nothing of an ephemeral fork, so it cannot be continued or forked. Use its source.');
    if ((await this.parts.home.lookup(threadId))?.archived)
      throw new Error('The thread is archived. Unarchive it first.');
    const settings = await this.settings(threadId);
    const folder = cwd ?? settings.cwd;
    if (!folder || !(await exists(folder, 'folder'))) throw new FolderMissingError(threadId, folder);
    return { ...settings, cwd: folder };
  }

  /** Ends this process's subscription. Codex unloads the thread once it has none. */
  async release(session: Session): Promise<void> {
    const { server, threadId } = session;
    if (!server) return;
    const { isChild } = server.transport;
    if (isChild) await this.parts.runs.set(threadId, { hasState: false });
    await server.unsubscribe(threadId);
    this.released.add(threadId);
    if (session.server === server) this.parts.sessions.detach(session, false);
    if (isChild) this.recycleLater(server);
  }

  /** Has every process of ours release a thread in one of our servers. False if it has not been unloaded in time. */
  async unload(threadId: string): Promise<boolean> {
    const { connections, runs, sessions } = this.parts;
    const server = connections.loaded.get(threadId)?.server;
    const isThere = (): boolean => connections.loaded.get(threadId)?.server === server;
    if (!server) return true;
    await runs.set(threadId, { releasing: true });
    try {
      await this.release(sessions.of(threadId));
      for (const end = performance.now() + LET_GO_MS; isThere(); await sleep(POLL_MS))
        if (performance.now() > end || connections.loaded.get(threadId)?.active) return false;
      return true;
    } finally {
      await runs.set(threadId, { releasing: false });
    }
  }

  dispose(): void {
    for (const timer of this.recycling.values()) clearTimeout(timer);
  }

  /** After an update, an idle thread moves to the new server, unless that would end something of it. */
  private async leaveOutdated(route: Route | null): Promise<Route | null> {
    const { connections, home, own, retention, servers, signIns } = this.parts;
    if (route?.type !== 'live' || route.session.running) return route;
    const { session, server } = route;
    const { threadId } = session;
    if (connections.loaded.get(threadId)?.active) return route;
    try {
      const standing = await signIns.standing(server);
      if (standing === 'changed') await this.leaveOldSignIn(session, server);
      else {
        if (this.clinging.has(server) || (standing === 'same' && !(await own.isOutdated(server)))) return route;
        // A thread that has had no turn cannot be resumed.
        if (!(await home.state(threadId)).lastTurn || (await retention.isAlive(session, server))) return route;
        if ((await servers.for(null)) === server) return route;
        if (!(await this.unload(threadId)) && mayIgnoreUnloadDelay(server.version)) this.clinging.add(server);
      }
    } catch (error) {
      // A server that has been replaced ends by itself once it has no thread, which frees this one too.
      if (server.open) throw error;
    }
    return this.find(threadId);
  }

  /** No turn may begin with an old sign-in, so the thread moves even if that ends its commands. */
  private async leaveOldSignIn({ threadId }: Session, server: AppServer): Promise<void> {
    const { connections, home, retention, runs, servers } = this.parts;
    // A thread that was started a moment ago has no file from which to resume it.
    if (!(await home.lookup(threadId)) || (await servers.for(null)) === server) return;
    const children = await retention.childrenOf(threadId);
    if (children.some((id) => connections.loaded.get(id)?.active))
      throw new Error(`${STILL_HELD} Stop its sub-agents, or let them finish.`);
    const hadCommands = (await server.commands(threadId)).length > 0;
    if (!(await this.unload(threadId))) {
      if (connections.loaded.get(threadId)?.active) return;
      throw new Error(`${STILL_HELD} Try again when the other turns there have ended.`);
    }
    const last = hadCommands && (await home.readTurns(threadId, 1)).at(-1);
    if (last) await runs.change(threadId, (run) => withNotice(run, last, COMMANDS_ENDED));
  }

  /** Our own server may unload the thread at any moment, and a resume without settings could then widen its access. */
  private async rejoin(threadId: string, server: AppServer): Promise<LoadedThread | null> {
    for (let tries = 1; ; tries++) {
      const settings = await this.settings(threadId);
      const resuming = (): Promise<[LoadedThread | null]> => Promise.all([server.resume(threadId, settings)]);
      if (tries === FIRST_LINE_TRIES) return (await resuming())[0];
      const resumed = settings.cwd && (await unlessRefused(resuming(), /no rollout found|is empty/));
      if (resumed) return resumed[0];
      await sleep(POLL_MS);
    }
  }

  private async subscribe(threadId: string, server: AppServer): Promise<Route | null> {
    const { connections, home, sessions } = this.parts;
    const before = connections.loaded.get(threadId);
    const thread = await (server.transport.kind === 'daemon'
      ? server.subscribe(threadId)
      : this.rejoin(threadId, server));
    if (!thread) return { type: 'otherProcess' };
    // Every client is told when a turn ends, and that news can overtake an answer which still says that it runs.
    const heard = connections.loaded.get(threadId);
    const active = heard?.server === server && heard !== before ? heard.active : thread.active;
    const session = sessions.attach(server, { ...thread, active });
    const last = active && !session.running?.startedAt ? (await home.state(threadId)).lastTurn : null;
    if (last?.status === 'running' && connections.loaded.get(threadId)?.active) {
      session.join(last.id, last.startedAt);
      sessions.onDidChange.fire(threadId);
    }
    if (thread.asks && active && connections.unheard.has(threadId))
      await session.until(() => session.isAsked || !connections.loaded.get(threadId)?.active, REPEAT_MS);
    return { type: 'live', session, server };
  }

  /**
   * Codex 0.149 ignores the unload delay and keeps its locks, so a server with nothing else to do is ended instead. So is
   * one that another has replaced.
   */
  private recycleLater(server: AppServer): void {
    const { connections, endings } = this.parts;
    clearTimeout(this.recycling.get(server));
    const check = async (): Promise<void> => {
      this.recycling.delete(server);
      if (this.useOf(server, false) === 'needed') return;
      await endings.decide(async (isStarting) => {
        await server.caughtUp();
        const use = this.useOf(server, isStarting);
        if (use === 'passing') this.recycleLater(server);
        if (use === 'none') await connections.close(server);
      });
    };
    this.recycling.set(server, setTimeout(check, (UNLOAD_DELAY_SECONDS + 2) * 1000).unref());
  }

  private useOf(server: AppServer, isStarting: boolean): 'needed' | 'passing' | 'none' {
    const { connections, lanes, own, runs, sessions } = this.parts;
    const held = [...connections.loaded].filter(([, on]) => on.server === server);
    const spent = held.length > 0 ? mayIgnoreUnloadDelay(server.version) : own.current() !== server;
    if (!spent || !server.open || sessions.on(server).length > 0) return 'needed';
    // Whoever has asked for a thread to be released is busy waiting for this very end.
    const inUse = (isStarting || lanes.busy) && !held.some(([id]) => runs.of(id)?.releasing);
    return inUse || server.waiting || held.some(([, on]) => on.active) ? 'passing' : 'none';
  }
}
