import type { DeliveryMark, Message, ShownMessage } from '../../model/message';
import { type OutboxMessage, showMessages, toMessage } from '../../model/outboxMessage';
import type { QueueState } from '../../model/threadView';
import type { Catalog } from '../catalog';
import type { Sessions } from '../live/sessions';
import type { Outbox } from './outbox';

/** What the user is told about a thread's messages. One whose item has been seen live reads as delivered at once. */
export class Postings {
  constructor(
    private readonly sessions: Sessions,
    private readonly catalog: Catalog,
    private readonly outbox: Outbox,
  ) {}

  /** All but the delivered ones, in the order they would run. */
  undelivered(threadId: string): OutboxMessage[] {
    return this.outbox.of(threadId).filter((message) => !this.seen(message));
  }

  shown(threadId: string): ShownMessage[] {
    return showMessages(this.undelivered(threadId), Date.now());
  }

  /** A message as it stands now. */
  report({ id, threadId, text, as }: Pick<OutboxMessage, 'id' | 'threadId' | 'text' | 'as'>): Message {
    const stored = this.outbox.get(id);
    if (!stored) return { id, text, state: 'delivered', as: this.outbox.marks(threadId).get(id)?.as ?? as };
    const message = toMessage(stored, Date.now());
    return this.seen(stored) ? { ...message, state: 'delivered' } : message;
  }

  marks(threadId: string): Map<string, DeliveryMark> {
    const marks = this.outbox.marks(threadId);
    for (const { clientId, as, edited } of this.outbox.of(threadId))
      if (!marks.has(clientId)) marks.set(clientId, { as, edited });
    return marks;
  }

  queueState(threadId: string): QueueState {
    const stages = this.undelivered(threadId).map(({ stage }) => stage);
    const hold = stages.find((stage) => stage.state === 'held')?.hold;
    if (hold?.type === 'failed') return hold;
    if (hold?.type === 'exec') return { type: 'waitingForExec' };
    if (hold || this.outbox.options(threadId).paused) return { type: 'paused', by: 'user' };
    if (!stages.some((stage) => stage.state === 'queued')) return { type: 'flowing' };
    if (this.catalog.lastTurnStatus(threadId) === 'interrupted') return { type: 'paused', by: 'stop' };
    return this.catalog.holder(threadId) === 'nobody' ? { type: 'unattended' } : { type: 'flowing' };
  }

  resumeAt(threadId: string): number | null {
    return this.outbox.options(threadId).resumeAt;
  }

  seen({ threadId, clientId }: OutboxMessage): boolean {
    return this.sessions.live(threadId)?.turnOf(clientId) !== undefined;
  }
}
