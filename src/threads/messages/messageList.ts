import type { DeliveryMark, Message, ShownMessage } from '../../model/messages/message';
import { type OutboxMessage, showMessages, toMessage } from '../../model/messages/outboxMessage';
import { holdReason } from '../../model/messages/queuePolicy';
import type { Catalog } from '../status/catalog';
import type { Outbox } from './outbox';
import type { QueueController } from './queue/queueController';

/** What the user is told about a thread's messages. */
export interface MessageList {
  /** The threads that have a message or a queue setting. */
  threadIds(): string[];
  /** All but the delivered ones, in the order they would run. */
  undelivered(threadId: string): Message[];
  /** The same, with their labels. */
  shown(threadId: string): ShownMessage[];
  /** A message as it stands now. */
  report(message: Pick<OutboxMessage, 'id' | 'threadId' | 'text' | 'as'>): Message;
  /** How each message was taken, by its item's client id. */
  marks(threadId: string): Map<string, DeliveryMark>;
}

export function messageList({
  catalog,
  outbox,
  queue,
}: {
  catalog: Catalog;
  outbox: Outbox;
  queue: QueueController;
}): MessageList {
  function heldFor(threadId: string): string {
    const { hold } = catalog.state(threadId).queue;
    return hold ? holdReason(hold, Date.now()) : '';
  }

  function undelivered(threadId: string): Message[] {
    const reason = heldFor(threadId);
    return queue.facts(threadId).messages.map((message) => toMessage(message, reason));
  }

  return {
    undelivered,
    threadIds: () => outbox.threadIds(),
    shown: (threadId) => showMessages(queue.facts(threadId).messages, heldFor(threadId)),

    report({ id, threadId, text, as }) {
      const stored = outbox.get(id);
      if (!stored) return { id, text, state: 'delivered', as: outbox.marks(threadId).get(id)?.as ?? as };
      const waiting = undelivered(stored.threadId).find((message) => message.id === id);
      return waiting ?? { ...toMessage(stored, ''), state: 'delivered' };
    },

    marks(threadId) {
      const marks = outbox.marks(threadId);
      for (const { clientId, as, edited } of outbox.of(threadId))
        if (!marks.has(clientId)) marks.set(clientId, { as, edited });
      return marks;
    },
  };
}
