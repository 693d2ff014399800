import type { Lanes } from '../../../base/lanes';
import type { Log } from '../../../base/log';
import { Signal } from '../../../base/signal';
import { MAX_QUEUE_LENGTH } from '../../../model/messages/message';
import {
  entryIdOf,
  type Hold,
  isParked,
  isWaiting,
  type OutboxMessage,
  type Stage,
} from '../../../model/messages/outboxMessage';
import type { Queue } from '../../../model/messages/queuePolicy';
import type { RolloutHome } from '../../../rollouts/rolloutHome';
import { ProviderMissingError } from '../../live/missingProvider';
import { FolderMissingError, type Routes } from '../../live/routes';
import type { Runs } from '../../live/runs';
import type { Connections } from '../../live/servers/connections';
import type { OwnServers } from '../../live/servers/ownServers';
import type { Servers } from '../../live/servers/servers';
import type { SignIns } from '../../live/servers/signIns';
import type { Session } from '../../live/session';
import type { Sessions } from '../../live/sessions';
import type { Timings } from '../../live/timings';
import type { Catalog } from '../../status/catalog';
import type { Gate } from '../gate';
import { type Outbox, sending } from '../outbox';
import type { Found, Settlement } from '../settlement';
import { Feeder, isInDaemon, isOurs, parked } from './feeder';
import { GoalPause } from './goalPause';
import { Holds, NO_AUTOMATIC_RESUME } from './holds';
import { QUEUE_FULL, QueueEntries } from './queueEntries';
import { QueueStarter } from './queueStarter';

/** How long other workspaces leave a timed resume to the one that asked for it. */
const OTHERS_WAIT_MS = 30_000;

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
  routes: Routes;
  runs: Runs;
  servers: Servers;
  sessions: Sessions;
  settlement: Settlement;
  signIns: SignIns;
  timings: Timings;
  workspace: string;
}

/**
 * Carries out the queue policy, by moving messages between Held and the queue. `pause`, `resume`, `retry` and
 * `resumeAtReset` take the thread's lane themselves; run the other methods in it.
 */
export class QueueController {
  /** Fires with the thread's id when its messages or the state of its queue may have changed. */
  readonly onDidChange = new Signal<string>();
  private readonly lifting = new Set<string>();
  private readonly entries: QueueEntries;
  private readonly feeder: Feeder;
  private readonly goal: GoalPause;
  private readonly holds: Holds;
  private readonly starter: QueueStarter;

  constructor(private readonly parts: Parts) {
    this.entries = new QueueEntries(parts);
    this.starter = new QueueStarter(parts, (threadId) => this.holds.failureOf(threadId) !== null);
    this.holds = new Holds(parts, this.entries, this.starter);
    this.goal = new GoalPause(parts);
    this.feeder = new Feeder(parts, (message) => this.enqueue(message));
    for (const signal of [parts.outbox.onDidChange, parts.gate.onSetupChange, this.holds.onDidChange])
      signal.on((threadId) => this.onDidChange.fireSoon(threadId));
  }

  /** What the policy goes by. A message whose item has been seen live counts as delivered at once. */
  facts(threadId: string): Queue {
    const { gate, outbox, sessions } = this.parts;
    const messages = outbox.of(threadId).filter(({ clientId }) => !sessions.live(threadId)?.turnOf(clientId));
    const failing = this.holds.failureOf(threadId);
    return {
      ...outbox.options(threadId),
      messages,
      failing,
      lifting: this.lifting.has(threadId),
      setup: gate.setup(threadId),
    };
  }

  pause(threadId: string): Promise<void> {
    const { lanes, outbox, settlement } = this.parts;
    return lanes.run(threadId, async () => {
      await outbox.setOptions(threadId, { paused: true, ...NO_AUTOMATIC_RESUME });
      await settlement.refresh(threadId);
      await this.holdAll(threadId, { type: 'paused', by: 'user' });
    });
  }

  /** Also Run Now. `retryFirst`: after a failure, go on only if the failed turn now works. */
  resume(threadId: string, retryFirst = false): Promise<void> {
    const { lanes, outbox, settlement } = this.parts;
    return lanes.run(threadId, async () => {
      await outbox.setOptions(threadId, { paused: false, resumeAt: null });
      const found = await settlement.refresh(threadId);
      await this.lift(threadId, found, retryFirst && this.holdOf(threadId)?.type === 'failed');
      if (found.stopped) await this.starter.awaitStart(threadId, found);
    });
  }

  /** Asks the model again. The failed prompt is already in the history, so nothing is sent a second time. */
  retry(threadId: string): Promise<void> {
    const { lanes, outbox, settlement } = this.parts;
    return lanes.run(threadId, async () => {
      const { lastTurn } = await settlement.refresh(threadId);
      if (lastTurn?.status !== 'failed') throw new Error('The last turn did not fail, so there is nothing to retry.');
      await outbox.setOptions(threadId, { resumeAt: null });
      await this.whileLifting(threadId, () => this.startRetry(threadId));
    });
  }

  resumeAtReset(threadId: string, enabled: boolean): Promise<void> {
    const { lanes, outbox, servers, settlement, workspace } = this.parts;
    return lanes.run(threadId, async () => {
      if (!enabled) return void (await outbox.setOptions(threadId, NO_AUTOMATIC_RESUME));
      const hold = this.holdOf(threadId);
      const failure = hold?.type === 'failed' ? hold.failure : (await settlement.refresh(threadId)).lastTurn?.failure;
      if (!failure?.resetsAt) throw new Error('This thread is not waiting on a usage limit with a known reset time.');
      await outbox.setOptions(threadId, { resumesAtReset: true, resumeAt: failure.resetsAt, workspace });
      await servers.needKeeper();
    });
  }

  /** Whether a message sent now would start a turn of its own at once. */
  isIdle(threadId: string, { running, queueLength, stopped }: Found): boolean {
    const hold = this.holdOf(threadId)?.type;
    const mustWait = hold === 'exec' || hold === 'setup' || this.parts.gate.setup(threadId);
    return !running && (queueLength === 0 || stopped) && !mustWait;
  }

  /** Puts a new message last, in the queue or in Held. `wasSteer`: it was meant for a turn that has since ended. */
  async add(message: OutboxMessage, found: Found, wasSteer: boolean): Promise<Stage> {
    const { gate, outbox, routes } = this.parts;
    const { threadId } = message;
    if (outbox.of(threadId).filter(isWaiting).length >= MAX_QUEUE_LENGTH) throw new Error(QUEUE_FULL);
    // A Stop keeps its hold on what was waiting, and on a steer that it has just beaten.
    const runs = !(found.stopped && (found.queueLength > 0 || wasSteer));
    const route = runs && !this.holdOf(threadId) ? await routes.load(threadId) : null;
    // As it exits, `codex exec` takes the next entry and drops it.
    const hold = this.holdOf(threadId) ?? (route?.type === 'exec' ? { type: 'exec' } : null);
    if (hold) return { state: 'held', hold };
    if (isOurs(route) || outbox.of(threadId).some(isParked)) return parked(found, runs);
    if (runs) this.starter.want(threadId, found);
    if (runs && this.isIdle(threadId, found)) await gate.snapshot(threadId);
    return this.enqueue(message);
  }

  /** Gives Codex the first parked message now, if its turn has come. If that fails they are held, and Resume says why. */
  async advance(threadId: string, found: Found): Promise<void> {
    if (this.feeder.verdict(threadId, found).due !== 'feed') return;
    try {
      const route = await this.parts.routes.load(threadId);
      await (route.type === 'exec' ? this.hold(threadId, { type: 'exec' }) : this.feeder.feed(threadId, found, route));
    } catch (error) {
      await this.hold(threadId, { type: 'paused', by: 'nothing' });
      throw error;
    }
  }

  enqueue(message: OutboxMessage): Promise<Stage> {
    return this.entries.add(message);
  }

  hold(threadId: string, hold: Hold): Promise<void> {
    return this.holds.hold(threadId, hold);
  }

  holdAll(threadId: string, hold: Hold): Promise<void> {
    return this.holds.holdAll(threadId, hold);
  }

  /** Does what the policy says is due, after a settlement. */
  async proceed(threadId: string, found: Found): Promise<void> {
    const { outbox, routes, servers, workspace } = this.parts;
    await this.takeInIfSafer(threadId, found);
    await this.goal.beginIfDue(threadId);
    if (await this.isLeftToSuccessor(threadId, found)) return;
    await this.goal.endIfDue(threadId);
    const { due, hold, resumeAt } = this.feeder.verdict(threadId, found);
    const askedIn = outbox.options(threadId).workspace ?? workspace;
    if (this.feeder.isMyTurn(threadId, due === 'feed')) return this.advance(threadId, found);
    if (due === 'holdFailed' && found.lastTurn?.failure) await this.holds.holdFailed(threadId, found.lastTurn.failure);
    if (due === 'disarm') await outbox.setOptions(threadId, NO_AUTOMATIC_RESUME);
    if (due === 'relabel' && hold) return this.holds.relabel(outbox.of(threadId, 'held'), hold);
    if (due === 'afterSetup')
      return hold?.type === 'setup' && hold.workspace === workspace ? this.afterSetup(threadId, found) : undefined;
    if (due !== 'resume' && due !== 'awaitExec') {
      if (resumeAt !== null && askedIn === workspace) await this.leaveToKeeper(threadId);
      return this.starter.startIfWanted(threadId, found);
    }
    if (due === 'resume' && askedIn !== workspace && Date.now() < (resumeAt ?? 0) + OTHERS_WAIT_MS) return;
    if (!(await servers.forLooking(threadId))) return;
    const route = await routes.load(threadId).catch(async (error: unknown) => {
      // Only the user can mend this, and Resume tells them how.
      if (!(error instanceof FolderMissingError || error instanceof ProviderMissingError)) throw error;
      if (due === 'awaitExec') await this.holdAll(threadId, { type: 'paused', by: 'nothing' });
      else await outbox.setOptions(threadId, NO_AUTOMATIC_RESUME);
      throw error;
    });
    if (due === 'awaitExec') return route.type === 'exec' ? undefined : this.afterExec(threadId, found);
    // Every window sees the time come. Of those that can run the thread, the one that clears it goes on.
    const clear = (): Promise<boolean> =>
      outbox.setOptions(threadId, { resumeAt: null }, (now) => now.resumeAt === resumeAt);
    if (route.type === 'live' && (await clear())) await this.lift(threadId, found, true);
  }

  /** A keeper with an old sign-in begins no turn. If it can get no successor, what is due waits for the user. */
  private async isLeftToSuccessor(threadId: string, found: Found): Promise<boolean> {
    const { outbox, own, runs } = this.parts;
    const { due } = this.feeder.verdict(threadId, found);
    const beginsTurn = due === 'feed' || due === 'resume' || due === 'awaitExec' || due === 'afterSetup';
    if (!beginsTurn && !runs.of(threadId)?.goalWaits) return false;
    return own.handsOver().catch(async (error: unknown) => {
      await runs.set(threadId, { goalWaits: false });
      await outbox.setOptions(threadId, NO_AUTOMATIC_RESUME);
      await this.holdAll(threadId, { type: 'paused', by: 'nothing' });
      throw error;
    });
  }

  /** A release from before the keeper recorded no workspace. */
  private async leaveToKeeper(threadId: string): Promise<void> {
    const { outbox, servers, workspace } = this.parts;
    if (outbox.options(threadId).workspace === undefined)
      await outbox.setOptions(threadId, { workspace }, (now) => now.workspace === undefined);
    await servers.needKeeper();
  }

  /**
   * Left in Codex's queue, an entry could run into this turn's failure, with an old sign-in, or as soon as a cut-off
   * thread is loaded.
   */
  private async takeInIfSafer(threadId: string, { running, promptAwaited, entries }: Found): Promise<void> {
    const { catalog, servers, sessions, signIns } = this.parts;
    if (entries === 0) return;
    const { holder, need } = catalog.state(threadId);
    const live = sessions.live(threadId)?.server;
    const atRisk = live?.transport.isChild && (running ? !promptAwaited : await signIns.hasChanged(live));
    const server = atRisk || (holder === 'nobody' && need === 'cutOff') ? await servers.forLooking(threadId) : null;
    if (server) await this.feeder.takeIn(threadId, server);
  }

  /**
   * The run may have ended since `found` was read, so how it ended is read afresh. Another process may have dealt
   * with its end meanwhile, and a hold that it has given a new reason is not ours to lift.
   */
  private async afterExec(threadId: string, found: Found): Promise<void> {
    const { catalog } = this.parts;
    const recorded = (await catalog.lastTurn(threadId))?.status ?? null;
    const { due, hold } = catalog.state(threadId, { recorded }).queue;
    if (due === 'relabel' && hold) await this.holdAll(threadId, hold);
    else if (due === 'awaitExec' && recorded !== 'running') await this.lift(threadId, found, false);
  }

  /** A window leaves it to its keeper, since it could close halfway. */
  private async afterSetup(threadId: string, found: Found): Promise<void> {
    if (await this.parts.own.hasKeeper()) return;
    await this.lift(threadId, found, false).catch(async (error: unknown) => {
      await this.holdAll(threadId, { type: 'paused', by: 'nothing' });
      throw error;
    });
  }

  private holdOf(threadId: string): Hold | null {
    return this.parts.catalog.state(threadId).queue.hold;
  }

  private async whileLifting(threadId: string, work: () => Promise<unknown>): Promise<void> {
    this.lifting.add(threadId);
    this.onDidChange.fireSoon(threadId);
    try {
      const leave = await this.parts.gate.admit(threadId);
      await work().finally(leave);
    } finally {
      this.lifting.delete(threadId);
      this.onDidChange.fireSoon(threadId);
    }
  }

  /** In the daemon a retry's first output is waited for, so that a failure which is still there costs no held message. */
  lift(threadId: string, found: Found, retryFirst: boolean): Promise<void> {
    const { gate, outbox, routes, timings } = this.parts;
    return this.whileLifting(threadId, async () => {
      const setup = gate.setup(threadId);
      if (setup) return this.holdAll(threadId, { type: 'setup', workspace: setup.workspace });
      const session = retryFirst && found.lastTurn?.status === 'failed' ? await this.startRetry(threadId) : null;
      if (session && isInDaemon(this.parts, threadId)) {
        await session.until(
          () => session.running?.items.some(({ type }) => type !== 'retry' && type !== 'notice') ?? true,
          timings.requestMs,
        );
        if (session.latest?.status === 'interrupted') return;
      }
      const queueLength = outbox.of(threadId).filter(isWaiting).length;
      if (queueLength === 0) return;
      const route = await routes.load(threadId);
      if (route.type === 'exec') return this.holdAll(threadId, { type: 'exec' });
      if (isOurs(route)) {
        await this.feeder.parkAll(threadId, found, route.server);
        return this.advance(threadId, found);
      }
      this.starter.want(threadId, found);
      while (await this.putBackNext(threadId));
      await this.starter.startIfWanted(threadId, { ...found, queueLength });
    });
  }

  /** False when no message is left, a new failure has come, or another window is putting them back too. */
  private async putBackNext(threadId: string): Promise<boolean> {
    const { outbox } = this.parts;
    outbox.refresh();
    const held = outbox.of(threadId).find((message) => isWaiting(message) && !entryIdOf(message));
    const rival = outbox.of(threadId).some(({ stage }) => stage.state === 'sending' && stage.window !== process.pid);
    const message =
      held && !rival && !this.holds.failureOf(threadId) && (await outbox.replace(held, { stage: sending() }));
    if (!message) return false;
    let { stage } = held;
    try {
      // A failure can have come while the claim was being written.
      if (!this.holds.failureOf(threadId)) stage = await this.enqueue(message);
    } finally {
      await outbox.record(message.id, { stage });
    }
    return stage.state === 'queued';
  }

  private async startRetry(threadId: string): Promise<Session> {
    const route = await this.parts.routes.load(threadId);
    if (route.type !== 'live') throw new Error('Another Codex process holds this thread, so retry it there.');
    const { session, server } = route;
    if (session.running) return session;
    const turnId = await server.startTurn(threadId, { text: '', images: [], otherInput: [] }, null);
    await session.untilStarted(turnId, this.parts.timings.requestMs);
    return session;
  }
}
