import { signal } from '@preact/signals';
import { type Message, WAITING } from '../../../model/messages/message';
import { run } from './commands';
import { shown } from './shown';

export function isInQueue({ state }: Message): boolean {
  return WAITING.includes(state);
}

export function isStranded({ state }: Message): boolean {
  return state === 'notSent' || state === 'unconfirmed';
}

/** The queue's ids in the order last asked for, until the host has answered. Then its order stands, whatever it is. */
export const askedOrder = signal<readonly string[] | null>(null);

/** Only the messages in `order` change places, so one that has come or gone since is where the host has it. */
export function arranged<T extends Message>(messages: readonly T[], order: readonly string[] | null): T[] {
  const moving = (order ?? []).flatMap((id) => messages.filter((message) => message.id === id && isInQueue(message)));
  const next = moving.values();
  return messages.map((message) => (moving.includes(message) ? (next.next().value ?? message) : message));
}

function queueIds(): string[] {
  return arranged(shown.view.value?.messages ?? [], askedOrder.value)
    .filter(isInQueue)
    .map(({ id }) => id);
}

/** As of the last move, which the screen may not show yet. */
export function placeInQueue(messageId: string): number {
  return queueIds().indexOf(messageId);
}

export async function moveMessage(messageId: string, index: number): Promise<void> {
  const ids = queueIds();
  const from = ids.indexOf(messageId);
  if (from < 0 || index === from || ids[index] === undefined) return;
  const order = ids.toSpliced(from, 1).toSpliced(index, 0, messageId);
  askedOrder.value = order;
  await run({ name: 'moveMessage', args: { messageId, index } });
  if (askedOrder.value === order) askedOrder.value = null;
}
