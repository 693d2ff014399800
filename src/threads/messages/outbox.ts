import { uptime } from 'node:os';
import * as z from 'zod/mini';
import { Signal } from '../../base/signal';
import type { DeliveryMark, MessageContent, TakenAs } from '../../model/messages/message';
import { byRunOrder, canEnter, type OutboxMessage, type Stage } from '../../model/messages/outboxMessage';
import type { QueueOptions } from '../../model/messages/queuePolicy';
import { MESSAGE, QUEUE_OPTIONS, RECEIPTS, type Receipts } from '../storage/formats';
import { RecordStore } from '../storage/recordStore';

const MAX_RECEIPTS = 500;
const NO_OPTIONS: QueueOptions = { paused: false, resumesAtReset: false, resumeAt: null };

export interface NewMessage extends MessageContent {
  id: string;
  threadId: string;
  as: TakenAs;
  stage: Stage;
  rank: number;
  fromTurnId: string | null;
  clientId?: string;
}

type Changes = Partial<Pick<OutboxMessage, 'stage' | 'as' | 'note' | 'text' | 'edited' | 'rank' | 'otherInput'>>;

/** Milliseconds since the machine started, which all windows agree on and which setting the clock does not change. */
export function uptimeMs(): number {
  return uptime() * 1000;
}

export function sending(): Stage {
  return { state: 'sending', window: process.pid, at: uptimeMs() };
}

/** Every message that is not yet in its thread's history, on disk and shared by all windows. */
export class Outbox {
  /** Fires with the thread's id. */
  readonly onDidChange = new Signal<string>();
  private readonly messages: RecordStore<OutboxMessage>;
  private readonly queues: RecordStore<QueueOptions & { threadId: string }>;
  private readonly receipts: RecordStore<Receipts>;
  /** Every row of the tree asks for its thread's messages, so they are sorted once for each change. */
  private byThread: Map<string, OutboxMessage[]> | null = null;
  private lastRank = 0;

  constructor(storage: string, warn: (text: string) => void) {
    this.messages = new RecordStore(storage, MESSAGE, warn);
    this.queues = new RecordStore(storage, QUEUE_OPTIONS, warn);
    this.receipts = new RecordStore(storage, RECEIPTS, warn);
    this.messages.onDidChange.on(({ threadId }) => {
      this.byThread = null;
      this.onDidChange.fire(threadId);
    });
    this.queues.onDidChange.on(({ threadId }) => this.onDidChange.fire(threadId));
  }

  watch(): void {
    this.messages.watch();
    this.queues.watch();
  }

  refresh(): void {
    this.messages.refresh();
    this.queues.refresh();
  }

  all(): OutboxMessage[] {
    return this.messages.values();
  }

  /** The threads that have a message or a queue option. */
  threadIds(): string[] {
    return [...new Set([...this.messages.values(), ...this.queues.values()].map(({ threadId }) => threadId))];
  }

  /** In the order they would run. */
  of(threadId: string, state?: Stage['state']): OutboxMessage[] {
    if (!this.byThread) {
      this.byThread = new Map();
      for (const message of this.all().sort(byRunOrder))
        this.byThread.set(message.threadId, [...(this.byThread.get(message.threadId) ?? []), message]);
    }
    return (this.byThread.get(threadId) ?? []).filter(({ stage }) => !state || stage.state === state);
  }

  /** Whether the thread has a message that only a newer version can read. */
  hasNewer(threadId: string): boolean {
    const OfThread = z.object({ threadId: z.literal(threadId) });
    return this.messages.newer().some((message) => OfThread.safeParse(message).success);
  }

  get(id: string): OutboxMessage | null {
    return this.messages.get(id);
  }

  /** A place after every earlier message. The fraction keeps two windows from choosing the same one. */
  nextRank(): number {
    this.messages.refresh();
    this.lastRank = 1 + this.all().reduce((last, { rank }) => Math.max(last, Math.floor(rank)), this.lastRank);
    return this.lastRank + Math.random();
  }

  /** Null when a message with that id is already there, or `when` does not hold under the message's lock. */
  async add(fields: NewMessage, when = (): boolean => true): Promise<OutboxMessage | null> {
    const message = { clientId: fields.id, edited: false, note: null, revision: 0, ...fields };
    return (await this.messages.update(message.id, (current) => (current || !when() ? undefined : message))) ?? null;
  }

  /**
   * Null also when a message with that id has been delivered. A receipt is written before its message is removed, so
   * under the message's lock one of the two is always there.
   */
  addOnce(fields: NewMessage): Promise<OutboxMessage | null> {
    return this.add(fields, () => !this.marks(fields.threadId).has(fields.id));
  }

  /** Null when the message has gone, or `when` does not hold for it as it is on disk. */
  async change(id: string, changes: Changes, when: (current: OutboxMessage) => boolean): Promise<OutboxMessage | null> {
    const written = await this.messages.update(id, (current) =>
      current && when(current) ? { ...current, ...changes, revision: current.revision + 1 } : undefined,
    );
    return written ?? null;
  }

  /** Applies a decision made about exactly this state of the message. Null when it has changed since. */
  replace(message: OutboxMessage, changes: Changes): Promise<OutboxMessage | null> {
    return this.change(message.id, changes, (current) => current.revision === message.revision);
  }

  /** Records what Codex answered. Null when the message has been delivered or discarded meanwhile. */
  record(id: string, changes: Changes): Promise<OutboxMessage | null> {
    return this.change(id, changes, ({ stage }) => !changes.stage || canEnter(stage.state, changes.stage.state));
  }

  /** Deals the ranks that these messages have between them out again, in this order. */
  async arrange(messages: OutboxMessage[]): Promise<void> {
    const ranks = messages.map(({ rank }) => rank).sort((a, b) => a - b);
    await Promise.all(
      messages.map(({ id, rank }, index) => rank !== ranks[index] && this.record(id, { rank: ranks[index] })),
    );
  }

  /** False when the message has changed since it was read. */
  async discard(message: OutboxMessage): Promise<boolean> {
    const unchanged = (current: OutboxMessage | null): boolean => current?.revision === message.revision;
    return (await this.messages.update(message.id, (current) => (unchanged(current) ? null : undefined))) === null;
  }

  /** Swaps a delivered message for a receipt, which has no text. */
  async retire({ id, threadId, clientId }: OutboxMessage, mark: DeliveryMark): Promise<void> {
    await this.receipts.update(threadId, (receipts) =>
      receipts?.some((receipt) => receipt.clientId === clientId)
        ? undefined
        : [...(receipts ?? []), { clientId, ...mark }].slice(-MAX_RECEIPTS),
    );
    await this.messages.update(id, () => null);
  }

  marks(threadId: string): Map<string, DeliveryMark> {
    return new Map((this.receipts.get(threadId) ?? []).map(({ clientId, ...mark }) => [clientId, mark]));
  }

  options(threadId: string): QueueOptions {
    return this.queues.values().find((options) => options.threadId === threadId) ?? NO_OPTIONS;
  }

  /** False when `when` did not hold, which lets one window among several act on an option. */
  async setOptions(
    threadId: string,
    changes: Partial<QueueOptions>,
    when: (current: QueueOptions) => boolean = () => true,
  ): Promise<boolean> {
    const written = await this.queues.update(threadId, (stored) => {
      const current = stored ?? { threadId, ...NO_OPTIONS };
      const next = { ...current, ...changes };
      if (!when(current)) return undefined;
      return next.paused || next.resumesAtReset ? next : null;
    });
    return written !== undefined;
  }

  async dispose(): Promise<void> {
    await Promise.all([this.messages.dispose(), this.queues.dispose(), this.receipts.dispose()]);
  }
}
