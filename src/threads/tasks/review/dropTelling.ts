import { toInput } from '../../../codex/input';
import { dropNote, newsIn, untold } from '../../../model/messages/dropNote';
import { lengthProblem } from '../../../model/messages/message';
import { entryIdOf, type OutboxMessage } from '../../../model/messages/outboxMessage';
import type { Operations } from '../../changes/operations';
import type { Outbox } from '../../messages/outbox';
import type { Transcripts } from '../../status/transcripts';
import type { Registry } from '../registry';

interface Parts {
  operations: Operations;
  outbox: Outbox;
  registry: Registry;
  transcripts: Transcripts;
}

const isOnItsWay = (message: OutboxMessage): boolean =>
  Boolean(entryIdOf(message)) || ['sending', 'accepted'].includes(message.stage.state);

/**
 * The message, with a note of the drops that its thread has not heard of. What it has heard is read from its history, so a
 * note that was lost with its message, or that a rewind took away, goes again with the next.
 */
export async function withDropNote(parts: Parts, message: OutboxMessage): Promise<OutboxMessage> {
  const { operations, outbox, registry, transcripts } = parts;
  const { id, threadId } = message;
  const task = registry.taskOf(threadId);
  // A thread that was moved to a worktree can have drops from before.
  const drops = [...operations.of(threadId, 'drop'), ...(task ? operations.of(task, 'drop') : [])];
  const otherInput = message.otherInput.filter((part) => !newsIn(part));
  if (drops.length === 0) return { ...message, otherInput };
  // A message leaves the outbox only once the history has it, so the outbox is read first.
  outbox.refresh();
  const coming = outbox.of(threadId).filter((other) => other.id !== id && isOnItsWay(other));
  const turns = await transcripts.read(threadId).catch(() => []);
  const news = untold(drops, [
    ...turns.flatMap(({ items }) => items.flatMap((item) => (item.type === 'user' && item.drops) || [])),
    ...coming.flatMap((other) => other.otherInput.flatMap((part) => newsIn(part) ?? [])),
  ]);
  const text = news.length > 0 ? dropNote(news) : '';
  if (!lengthProblem(message.text + text)) otherInput.push(...toInput({ text, images: [], otherInput: [] }));
  if (otherInput.length + message.otherInput.length > 0) await outbox.record(id, { otherInput });
  return { ...message, otherInput };
}
