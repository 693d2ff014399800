import type { Lanes } from '../../../base/lanes';
import { type Log, messageOf } from '../../../base/log';
import { Signal } from '../../../base/signal';
import { type Hold, isParked, type OutboxMessage } from '../../../model/messages/outboxMessage';
import type { Failure } from '../../../model/thread/failure';
import type { Sessions } from '../../live/sessions';
import type { Outbox } from '../outbox';
import type { Settlement } from '../settlement';
import { isInDaemon } from './feeder';
import type { QueueEntries } from './queueEntries';
import type { QueueStarter } from './queueStarter';

/** A limit that is still in force at its stated reset time is tried again no sooner than this. */
const RETRY_FLOOR_MS = 60_000;
export const NO_AUTOMATIC_RESUME = { resumesAtReset: false, resumeAt: null };

/** Moves waiting messages to Held: when asked to, and by itself as soon as a turn fails. */
export class Holds {
  /** Fires when a failure has been dealt with. */
  readonly onDidChange = new Signal<string>();
  private readonly failing = new Map<string, Failure>();

  constructor(
    private readonly parts: { lanes: Lanes; log: Log; outbox: Outbox; sessions: Sessions; settlement: Settlement },
    private readonly entries: QueueEntries,
    private readonly starter: QueueStarter,
  ) {
    parts.sessions.onEvent.on(({ session: { threadId }, event }) => {
      if (event.type === 'failing')
        this.holdAfter(threadId, event.failure).catch((error: unknown) =>
          parts.log.warn(`[${threadId}] ${messageOf(error)}`),
        );
    });
  }

  /** The failure for which the thread's messages are just being held. */
  failureOf(threadId: string): Failure | null {
    return this.failing.get(threadId) ?? null;
  }

  /** Holds the messages that are queued at this moment. */
  async hold(threadId: string, hold: Hold): Promise<void> {
    const { outbox } = this.parts;
    this.starter.forget(threadId);
    await this.entries.hold(threadId, hold).finally(() =>
      Promise.all(
        outbox
          .of(threadId)
          .filter(isParked)
          .map(({ id }) => outbox.change(id, { stage: { state: 'held', hold } }, isParked)),
      ),
    );
  }

  /** As `hold`, and gives the messages that are already held the new reason too. */
  async holdAll(threadId: string, hold: Hold): Promise<void> {
    const earlier = this.parts.outbox.of(threadId, 'held');
    await this.hold(threadId, hold);
    await this.relabel(earlier, hold);
  }

  /** Leaves alone those that another process is resuming. */
  async relabel(held: OutboxMessage[], hold: Hold): Promise<void> {
    for (const message of held) await this.parts.outbox.replace(message, { stage: { state: 'held', hold } });
  }

  /** Codex would run every waiting message into the same failure. The first sweep skips the lane to get there first. */
  private async holdAfter(threadId: string, failure: Failure): Promise<void> {
    const { lanes, settlement } = this.parts;
    const turnId = this.parts.sessions.live(threadId)?.latest?.id;
    this.failing.set(threadId, failure);
    const sweep = this.entries.hold(threadId, { type: 'failed', failure }).catch(() => {});
    try {
      await lanes.run(threadId, async () => {
        await sweep;
        const { lastTurn } = await settlement.refresh(threadId);
        // A process that is slow to get here must not undo a Resume that another has carried out since.
        const isPast = lastTurn?.id !== turnId && lastTurn?.status !== 'failed' && !isInDaemon(this.parts, threadId);
        if (!isPast) await this.holdFailed(threadId, failure);
      });
    } finally {
      if (this.failing.get(threadId) === failure) this.failing.delete(threadId);
      this.onDidChange.fire(threadId);
    }
  }

  async holdFailed(threadId: string, failure: Failure): Promise<void> {
    const { outbox } = this.parts;
    const hold = { type: 'failed', failure } as const;
    await (outbox.options(threadId).paused ? this.hold(threadId, hold) : this.holdAll(threadId, hold));
    const next = failure.resetsAt && { resumeAt: Math.max(failure.resetsAt, Date.now() + RETRY_FLOOR_MS) };
    await outbox.setOptions(threadId, next || NO_AUTOMATIC_RESUME, (options) => options.resumesAtReset);
  }
}
