import { MAX_QUEUE_LENGTH } from '../../../model/messages/message';
import { type Hold, isParked, type OutboxMessage, type Stage } from '../../../model/messages/outboxMessage';
import type { Servers } from '../../live/servers/servers';
import type { Sessions } from '../../live/sessions';
import type { Gate } from '../gate';
import type { Outbox } from '../outbox';
import { writeFailure } from '../writeFailure';

export const QUEUE_FULL = `The queue is full: Codex keeps at most ${MAX_QUEUE_LENGTH} messages for a thread.`;

/** Puts messages into Codex's own queue, and takes them out to be held. */
export class QueueEntries {
  /** Each thread's latest write to Codex's queue, which the outbox learns of a little later. */
  private readonly lastAdded = new Map<string, { id: string; stage: Promise<Stage> }>();

  constructor(private readonly parts: { gate: Gate; outbox: Outbox; servers: Servers; sessions: Sessions }) {}

  /** Writes a claimed message to Codex's queue, once. */
  add(message: OutboxMessage): Promise<Stage> {
    const { id, threadId, clientId } = message;
    const stage = this.parts.servers.for(threadId).then(async (server): Promise<Stage> => {
      const content = await this.parts.gate.noted(message);
      try {
        return { state: 'queued', entryId: await server.queue(threadId).add(content, clientId) };
      } catch (error) {
        const outcome = writeFailure(error, server, [[/cannot contain more than/, QUEUE_FULL]]);
        if (typeof outcome === 'string') throw new Error(outcome);
        return outcome;
      }
    });
    this.lastAdded.set(threadId, { id, stage });
    return stage;
  }

  /**
   * After a failed turn Codex starts the next entry within milliseconds, so every delete is written before any answer or
   * disk write is awaited. Last to first wins that race most often.
   */
  async hold(threadId: string, hold: Hold): Promise<void> {
    const { outbox, servers, sessions } = this.parts;
    const queued = outbox
      .of(threadId, 'queued')
      .flatMap((each) => (isParked(each) ? [] : { id: each.id, stage: each.stage }));
    // An entry that is just being added is deleted first. If it stayed in Codex's queue, it would run ahead of the
    // earlier messages.
    const adding = this.lastAdded.get(threadId);
    if (adding && outbox.get(adding.id)?.stage.state === 'sending') {
      const stage = await adding.stage.catch(() => null);
      if (stage) queued.push({ id: adding.id, stage });
    }
    if (queued.length === 0) return;
    const queue = (sessions.live(threadId)?.server ?? (await servers.for(threadId))).queue(threadId);
    const results = await Promise.allSettled(
      queued.reverse().map(async ({ id, stage }) => {
        if (stage.state === 'queued' && stage.entryId && (await queue.delete(stage.entryId)))
          await outbox.record(id, { stage: { state: 'held', hold } });
      }),
    );
    const failed = results.find((result) => result.status === 'rejected');
    if (failed) throw failed.reason;
  }
}
