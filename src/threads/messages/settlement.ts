import { messageOf } from '../../base/log';
import { processExists } from '../../base/process/processExists';
import type { AppServer } from '../../codex/appServer/appServer';
import type { QueueEntry } from '../../model/messages/message';
import { entryIdOf, isParked, type OutboxMessage, type Stage } from '../../model/messages/outboxMessage';
import { HALF_RECORDED, settle } from '../../model/messages/settle';
import { type Run, reviewRun } from '../../model/thread/run';
import type { RolloutHome } from '../../rollouts/rolloutHome';
import type { Runs } from '../live/runs';
import type { Connections } from '../live/servers/connections';
import type { Servers } from '../live/servers/servers';
import type { Sessions } from '../live/sessions';
import type { Timings } from '../live/timings';
import type { Catalog, LastTurn } from '../status/catalog';
import { type Outbox, uptimeMs } from './outbox';

/** No write takes this long, so a process with that id is not the window any more. */
const SENDING_LIMIT_MS = 10 * 60_000;

interface Parts {
  catalog: Catalog;
  connections: Connections;
  home: RolloutHome;
  outbox: Outbox;
  runs: Runs;
  servers: Servers;
  sessions: Sessions;
  timings: Timings;
}
type Deliveries = Awaited<ReturnType<Parts['home']['deliveries']>>;

/** A thread as a settlement found it. */
export interface Found {
  lastTurn: LastTurn | null;
  running: boolean;
  /** It is running, and it is not known yet which message began the turn. */
  promptAwaited: boolean;
  /** Its last turn was stopped or cut off, which pauses its queue. */
  stopped: boolean;
  queueLength: number;
  /** How many of those messages are in Codex's own queue. */
  entries: number;
}

/** Brings the outbox into line with Codex's queue and the thread's history. Run it in the thread's lane. */
export class Settlement {
  private readonly missingSince = new Map<string, { revision: number; at: number }>();

  constructor(private readonly parts: Parts) {}

  /** For an action: starts a server if need be. */
  async refresh(threadId: string): Promise<Found> {
    return this.settle(threadId, await this.parts.servers.for(threadId));
  }

  /** With no server the queue is unknown, and only what history proves is settled. */
  async settle(threadId: string, server: AppServer | null): Promise<Found> {
    const { catalog, home, outbox, runs, sessions } = this.parts;
    // A message moves from its sender to the queue to a turn to history. Looking in that order cannot miss it.
    outbox.refresh();
    const messages = outbox.of(threadId).map((message) => ({ message, senderAlive: this.isAlive(message.stage) }));
    const fromTurnId = (server && (await catalog.lastTurn(threadId)))?.id ?? null;
    const listed = catalog.threads.get(threadId)?.archived ? undefined : await server?.queue(threadId).list();
    const run = runs.of(threadId);
    const lastTurn = await catalog.lastTurn(threadId);
    if (run) await this.judgeRun(run, lastTurn);
    const from = [...messages.map(({ message }) => message.fromTurnId), ...(listed?.length ? [fromTurnId] : [])];
    const read = from.length > 0 ? await home.deliveries(threadId, from).catch(messageOf) : null;
    const unreadable = typeof read === 'string' ? read : null;
    const history: Deliveries = read instanceof Map ? read : new Map();
    const entries = server && listed ? await this.withoutRun(server, threadId, listed, history) : undefined;

    const running = lastTurn?.status === 'running';
    const promptAwaited = running && !this.hasPrompt(threadId, lastTurn.id, history);
    const unclaimed = new Set(entries);
    for (const { message, senderAlive } of messages) {
      const entry = entries && claim(unclaimed, message);
      const liveTurn = sessions.live(threadId)?.turnOf(message.clientId);
      const found = entry ? undefined : history.get(message.clientId);
      // An item seen live may not be in the file yet, and a kill would lose it. The end of its turn settles that.
      if (!found && liveTurn?.status === 'running') continue;
      const inHistory = found !== undefined || (liveTurn !== undefined && liveTurn.status !== 'unfinished');
      const blocked = sessions.peek(threadId)?.blockedSince(message.fromTurnId);
      const verdict = settle(message, { entry, lastTurn, promptAwaited, blocked, inHistory, senderAlive, unreadable });
      if (verdict.type !== 'missing') this.missingSince.delete(message.id);
      if (verdict.type === 'delivered') await this.retire(message, found);
      else if (verdict.type === 'moved' || (verdict.type === 'missing' && this.hasLasted(message))) {
        const half =
          verdict.stage.state === 'notSent' &&
          (await home.isHalfRecorded(threadId, message.fromTurnId, message.text).catch(() => false));
        await outbox.replace(message, {
          stage: half ? HALF_RECORDED : verdict.stage,
          ...(entry ? { as: 'queue' } : {}),
        });
      } else if (entry && message.stage.state === 'queued' && entry.text !== message.text) {
        await outbox.replace(message, { text: entry.text, edited: true });
      }
    }
    const taken = new Set(messages.map(({ message }) => message.id));
    for (const entry of unclaimed) await this.adopt(threadId, entry, fromTurnId, taken);
    if (entries) await this.followOrder(threadId, entries);
    const cut =
      lastTurn !== null && (lastTurn.status === 'interrupted' || runs.of(threadId)?.cuts.includes(lastTurn.id));
    const queued = outbox.of(threadId, 'queued');
    const inCodex = entries?.length ?? queued.filter(entryIdOf).length;
    const queueLength = inCodex + queued.filter(isParked).length;
    const stopped = Boolean(cut && !lastTurn.inherited);
    return { lastTurn, running, promptAwaited, stopped, queueLength, entries: inCodex };
  }

  /** `run` was read before `lastTurn`, so a turn that has started since is left alone. */
  private async judgeRun(run: Run, lastTurn: LastTurn | null): Promise<void> {
    const { catalog, runs } = this.parts;
    const held = catalog.state(run.threadId).holder !== 'nobody' && !runs.hasDied(run.threadId);
    if (Object.keys(reviewRun(run, lastTurn, held)).length === 0) return;
    await runs.change(run.threadId, (now) => (now.turn?.id === run.turn?.id ? reviewRun(now, lastTurn, held) : {}));
  }

  /** Codex deletes an entry after starting its turn. One left by a kill in between would run again on resume. */
  private async withoutRun(
    server: AppServer,
    threadId: string,
    entries: QueueEntry[],
    history: Deliveries,
  ): Promise<QueueEntry[]> {
    const ran = entries.filter((entry) => history.get(entry.clientId)?.text === entry.text);
    if (this.parts.catalog.state(threadId).holder === 'nobody')
      for (const { id } of ran) await server.queue(threadId).delete(id);
    return entries.filter((entry) => !ran.includes(entry));
  }

  private hasPrompt(threadId: string, turnId: string, history: Deliveries): boolean {
    const items = this.parts.sessions.live(threadId)?.running?.items ?? [];
    return (
      items.some(({ type }) => type !== 'notice') ||
      [...history.values()].some((delivery) => delivery.turnId === turnId)
    );
  }

  private hasLasted({ id, revision }: OutboxMessage): boolean {
    const known = this.missingSince.get(id);
    if (known?.revision === revision) return performance.now() - known.at >= this.parts.timings.missingMs;
    this.missingSince.set(id, { revision, at: performance.now() });
    return false;
  }

  private async retire(message: OutboxMessage, found: { text: string; opensTurn: boolean } | undefined): Promise<void> {
    // An edit from outside the process that holds the thread can be accepted and still come too late.
    const editLost = message.edited && found !== undefined && found.text !== message.text;
    if (editLost) {
      const { threadId, text, images, otherInput, as, rank, fromTurnId } = message;
      const stage: Stage = { state: 'notSent', reason: 'the message ran before this edit reached it' };
      await this.parts.outbox.add({
        id: `${message.id}.edit`,
        threadId,
        text,
        images,
        otherInput,
        as,
        rank,
        fromTurnId,
        stage,
      });
    }
    // Codex turns a start on a thread that has just become busy into a steer.
    const as = message.as === 'turn' && found?.opensTurn === false ? 'steer' : message.as;
    await this.parts.outbox.retire(message, { as, edited: message.edited && !editLost });
  }

  /** An entry that another client added is ours to show and look after too. */
  private async adopt(
    threadId: string,
    entry: QueueEntry,
    fromTurnId: string | null,
    taken: Set<string>,
  ): Promise<void> {
    const { id: entryId, ...content } = entry;
    const elsewhere = (this.parts.outbox.get(entry.clientId)?.threadId ?? threadId) !== threadId;
    const id = taken.has(entry.clientId) || elsewhere ? entryId : entry.clientId;
    taken.add(id);
    const stage: Stage = { state: 'queued', entryId };
    await this.parts.outbox.add({
      ...content,
      id,
      threadId,
      as: 'queue',
      fromTurnId,
      rank: this.parts.outbox.nextRank(),
      stage,
    });
  }

  private followOrder(threadId: string, entries: QueueEntry[]): Promise<void> {
    const queued = this.parts.outbox.of(threadId, 'queued');
    return this.parts.outbox.arrange(
      entries.flatMap(({ id }) => queued.filter((message) => entryIdOf(message) === id)),
    );
  }

  private isAlive(stage: Stage): boolean {
    if (stage.state === 'sending') {
      // A negative age means that the machine has been restarted since.
      const age = uptimeMs() - stage.at;
      return age >= 0 && age < SENDING_LIMIT_MS && processExists(stage.window);
    }
    if (stage.state !== 'unconfirmed' || typeof stage.channel === 'string') return false;
    const { window, id } = stage.channel;
    return window === process.pid ? this.parts.connections.isOpen(id) : processExists(window);
  }
}

function claim(entries: Set<QueueEntry>, message: OutboxMessage): QueueEntry | null {
  const all = [...entries];
  const entry =
    all.find(({ id }) => id === entryIdOf(message)) ?? all.find(({ clientId }) => clientId === message.clientId);
  if (entry) entries.delete(entry);
  return entry ?? null;
}
