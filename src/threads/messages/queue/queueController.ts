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
import type { Routes } from '../../live/routes';
import type { Runs } from '../../live/runs';
import type { Account } from '../../live/servers/account';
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
import { DueSteps } from './dueSteps';
import { Feeder, isInDaemon, isOurs, parked } from './feeder';
import { GoalPause } from './goalPause';
import { Holds, NO_AUTOMATIC_RESUME } from './holds';
import { QUEUE_FULL, QueueEntries } from './queueEntries';
import { QueueStarter } from './queueStarter';

interface Parts {
  account: Account;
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
  private readonly dueSteps: DueSteps;
  private readonly holds: Holds;
  private readonly starter: QueueStarter;

  constructor(private readonly parts: Parts) {
    this.entries = new QueueEntries(parts);
    this.starter = new QueueStarter(parts, (threadId) => this.holds.failureOf(threadId) !== null);
    this.holds = new Holds(parts, this.entries, this.starter);
    this.feeder = new Feeder(parts, (message) => this.enqueue(message));
    this.dueSteps = new DueSteps(parts, this, this.feeder, new GoalPause(parts), this.holds, this.starter);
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
  proceed(threadId: string, found: Found): Promise<void> {
    return this.dueSteps.take(threadId, found);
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
