import type { Lanes } from '../../base/lanes';
import { type Log, messageOf } from '../../base/log';
import type { AppServer } from '../../codex/appServer/appServer';
import type { Hold } from '../../model/messages/outboxMessage';
import type { Run } from '../../model/thread/run';
import { byRecency } from '../../model/thread/thread';
import type { RolloutHome } from '../../rollouts/rolloutHome';
import type { Retention } from '../live/retention';
import type { Routes } from '../live/routes';
import type { Runs } from '../live/runs';
import type { Connections } from '../live/servers/connections';
import type { OwnServers } from '../live/servers/ownServers';
import type { Servers } from '../live/servers/servers';
import type { SignIns } from '../live/servers/signIns';
import type { Session } from '../live/session';
import type { Sessions } from '../live/sessions';
import type { Catalog } from '../status/catalog';
import type { Gate } from './gate';
import type { Outbox } from './outbox';
import type { QueueController } from './queue/queueController';
import type { Found, Settlement } from './settlement';

/** Codex has no list of the threads that have a queue, so only this many of the latest are asked about unprompted. */
const THREADS_SWEPT = 100;

/** After a prompt Codex is busy calling the model, and a keeper has no screen that is waiting for the settlement. */
const PROMPT_PAUSE_MS = 150;

interface Parts {
  catalog: Catalog;
  connections: Connections;
  gate: Gate;
  home: RolloutHome;
  isKeeper: boolean;
  lanes: Lanes;
  log: Log;
  outbox: Outbox;
  own: OwnServers;
  queue: QueueController;
  retention: Retention;
  routes: Routes;
  runs: Runs;
  servers: Servers;
  sessions: Sessions;
  settlement: Settlement;
  signIns: SignIns;
  workspace: string;
}

/** Looks at a thread whenever something may have changed: settles its messages, does what is due, and lets it go when idle. */
export class Reconciler {
  private readonly pending = new Map<string, Promise<void>>();
  private readonly watchers = new Map<string, number>();
  private sweeping = false;
  private sweepDue = false;
  private disposed = false;

  constructor(private readonly parts: Parts) {
    const { catalog, connections, home, outbox, runs, sessions } = parts;
    sessions.onEvent.on(({ session, event }) => {
      const ofInterest =
        event.type === 'item' ? event.item.type === 'user' || !session.running : event.type !== 'usage';
      const look = (): void => void this.look(session.threadId);
      if (ofInterest && parts.isKeeper && event.type === 'item' && session.running) setTimeout(look, PROMPT_PAUSE_MS);
      else if (ofInterest) look();
    });
    for (const signal of [sessions.onDidChange, parts.gate.onSetupChange])
      signal.on((threadId) => void this.look(threadId));
    catalog.onDidChange.on((ids) => {
      const withMessages = new Set(outbox.threadIds());
      for (const id of ids) if (withMessages.has(id) || runs.of(id)?.turn) void this.look(id);
    });
    // Another process may have parked a message for a thread in this one's server, or asked for the thread.
    outbox.onDidChange.on((id) => {
      if (connections.loaded.get(id)?.server.transport.isChild && outbox.of(id, 'queued').length > 0)
        void this.look(id);
    });
    runs.onDidChange.on((id) => {
      const run = runs.of(id);
      if (connections.loaded.has(id) && (run?.releasing || run?.hasState)) void this.look(id);
    });
    parts.signIns.onDidChange.on(() => this.poll());
    home.onDidChangeQueues.on(() => {
      this.sweepDue = true;
      const inCare = sessions.on().flatMap(({ threadId, server }) => (server?.transport.isChild ? threadId : []));
      for (const id of new Set([...this.watchers.keys(), ...this.unsettled(), ...inCare])) void this.look(id);
    });
  }

  /** Looks at what no event announces. */
  poll(): void {
    const { connections, isKeeper, runs, sessions } = this.parts;
    const isUnderWay = ({ threadId, turn, goalWaits }: Run): boolean =>
      turn?.state === 'running' || (goalWaits === true && connections.loaded.has(threadId));
    const live = [...sessions.on(), ...runs.all().filter(isUnderWay)];
    const active = [...connections.loaded].flatMap(([id, on]) => (on.active && on.holder !== 'daemon' ? id : []));
    for (const id of new Set([...this.unsettled(), ...live.map(({ threadId }) => threadId), ...active]))
      void this.look(id);
    if (this.sweepDue && !isKeeper) void this.sweep();
  }

  /** While a panel shows a thread, its queue is read. */
  watch(threadId: string): { dispose(): void } {
    const count = (change: number): void => {
      const watchers = (this.watchers.get(threadId) ?? 0) + change;
      if (watchers > 0) this.watchers.set(threadId, watchers);
      else this.watchers.delete(threadId);
      void this.look(threadId);
    };
    count(1);
    return { dispose: () => count(-1) };
  }

  /** `thorough`: read Codex's queue even when nothing suggests that it has entries. Never rejects. */
  look(threadId: string, thorough = false): Promise<void> {
    if (!this.concerns(threadId)) return Promise.resolve();
    const key = `${thorough}:${threadId}`;
    const looking =
      this.pending.get(key) ??
      this.parts.lanes.run(threadId, async () => {
        this.pending.delete(key);
        const report = (error: unknown): unknown =>
          this.disposed || this.parts.log.warn(`[${threadId}] ${messageOf(error)}`);
        if (!this.disposed) await this.reconcile(threadId, thorough).catch(report);
      });
    this.pending.set(key, looking);
    return looking;
  }

  /** Learns what has become of the turns that this workspace has on record. */
  async lookAtAll(): Promise<void> {
    const open = this.parts.runs.open();
    if (open.length > 0) await this.parts.servers.discover();
    await Promise.all(open.map(({ threadId }) => this.look(threadId)));
  }

  /** A window looks after every thread, and a keeper only after the work that its workspace has left to it. */
  concerns(threadId: string): boolean {
    const { connections, isKeeper, outbox, own, runs, sessions, workspace } = this.parts;
    if (!isKeeper || sessions.live(threadId) || connections.loaded.get(threadId)?.holder === 'thisWindow') return true;
    const run = runs.of(threadId);
    const holds = outbox.of(threadId).flatMap(({ stage }) => (stage.state === 'held' ? stage.hold : []));
    const awaits = holds.some(
      (hold) => hold.type === 'exec' || (hold.type === 'setup' && hold.workspace === workspace),
    );
    const begunHere = run?.workspace === workspace && (run.turn?.state === 'running' || run.releasing);
    return (awaits || begunHere || outbox.options(threadId).workspace === workspace) && !own.isRetired;
  }

  /** Finds messages that other clients have queued to threads which are not open here. */
  async sweep(): Promise<void> {
    if (this.sweeping || !(await this.parts.home.hasQueueStore())) return;
    this.sweeping = true;
    this.sweepDue = false;
    const recent = [...this.parts.catalog.threads.values()].filter(
      ({ archived, kind }) => !archived && kind !== 'subagent',
    );
    try {
      for (const { id } of recent.sort(byRecency).slice(0, THREADS_SWEPT)) {
        const server = this.disposed ? null : await this.parts.servers.forLooking(id);
        if (!server) return;
        const entries = await server
          .queue(id)
          .list()
          .catch(() => []);
        if (entries.length > 0) await this.look(id, true);
      }
    } finally {
      this.sweeping = false;
    }
  }

  dispose(): void {
    this.disposed = true;
  }

  /** The threads with a message or a timer that can move without the user. */
  private unsettled(): string[] {
    return this.parts.outbox
      .threadIds()
      .filter((id) => this.parts.outbox.options(id).resumeAt !== null || this.hasMoving(id, true));
  }

  private hasMoving(threadId: string, countHeld = false): boolean {
    const lifts = ({ type }: Hold): boolean =>
      type === 'exec' || (type === 'setup' && !this.parts.gate.setup(threadId));
    return this.parts.outbox
      .of(threadId)
      .some(({ stage }) => (stage.state === 'held' ? countHeld && lifts(stage.hold) : stage.state !== 'notSent'));
  }

  private async reconcile(threadId: string, thorough: boolean): Promise<void> {
    const { lanes, queue, routes, sessions, settlement } = this.parts;
    await routes.follow(threadId);
    const server = await this.serverFor(threadId, thorough);
    const found = await settlement.settle(threadId, server);
    // Only a subscriber is told of a goal, and a rollout does not record that one was cleared.
    if (server && this.watchers.has(threadId) && !sessions.live(threadId))
      sessions.of(threadId).apply({ type: 'goal', goal: await server.goal(threadId) }, false);
    await queue.proceed(threadId, found);
    const session = sessions.live(threadId);
    if (session && (await this.isDone(session, found))) await routes.release(session);
    if (!this.watchers.has(threadId) && lanes.length(threadId) === 1) sessions.forget(threadId);
  }

  /** Browsing starts no process unless a queue could have something to show. */
  private async serverFor(threadId: string, thorough: boolean): Promise<AppServer | null> {
    const live = this.parts.sessions.live(threadId)?.server;
    if (live) return live;
    const curious = (thorough || this.watchers.has(threadId)) && (await this.parts.home.hasQueueStore());
    return curious || this.hasMoving(threadId) ? this.parts.servers.forLooking(threadId) : null;
  }

  /** Whether this process has no more need of the thread. */
  private async isDone(session: Session, { queueLength, stopped }: Found): Promise<boolean> {
    const { catalog, connections, isKeeper, lanes, outbox, retention, runs } = this.parts;
    const { threadId, server } = session;
    const isIdle = (): boolean => !session.running && !connections.loaded.get(threadId)?.active;
    if (!server || !isIdle()) return false;
    if (runs.of(threadId)?.releasing) return true;
    const states = outbox.of(threadId).map(({ stage }) => stage.state);
    const expecting =
      states.includes('sending') ||
      states.includes('accepted') ||
      ((queueLength > 0 || states.includes('queued')) && !stopped);
    if (expecting || session.asking > 0 || lanes.length(threadId) > 1) return false;
    // Only a subscriber knows of a goal, so a window that let go between its turns would show the work as over.
    const followsGoal =
      server.transport.kind === 'daemon'
        ? !isKeeper && catalog.state(threadId).goesOn === 'goal'
        : session.latest !== null && retention.pursuesGoal(session);
    const isKept = server.transport.isChild ? await retention.keeps(session, server) : followsGoal;
    // The keeper may not have joined yet, and to join a thread that has no subscriber makes Codex load it afresh.
    const holdsApproval =
      !server.transport.isChild && (await session.approved?.then(() => runs.of(threadId)?.hasState));
    const kept = isKept || holdsApproval || session.backgroundCommands.length > 0;
    return !kept && isIdle() && lanes.length(threadId) === 1;
  }
}
