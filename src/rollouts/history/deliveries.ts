import * as z from 'zod/mini';
import { parseItem } from '../format/items';
import { records } from '../format/record';
import type { Chain } from './chain';
import { writtenTurns } from './outline';

export interface Delivery {
  turnId: string;
  text: string;
  opensTurn: boolean;
}

/**
 * Adds the prompts of one file's own turns to `found`, by client id. It reads backwards, crossing each turn off
 * `unreached`, until none is left there. Throws if an unreadable line could be a prompt.
 */
export async function addDeliveries(
  chain: Chain,
  unreached: Set<string | null>,
  found: Map<string, Delivery>,
): Promise<void> {
  let unread = chain.end;
  const take = async (start: number, turnId: string | null): Promise<void> => {
    let opensTurn = true;
    for await (const record of records(chain.bytes, { start, end: unread }, 'forward', ['user', 'corrupt'])) {
      const item = parseItem(await record.payload(), record.start);
      const inTurn = turnId ?? record.turnId;
      if (item?.type !== 'user' || inTurn === null) {
        throw new Error(`${chain.file.path} has an unreadable line at byte ${record.start}, which may be a message.`);
      }
      if (item.clientId !== null) found.set(item.clientId, { turnId: inTurn, text: item.text, opensTurn });
      opensTurn = false;
    }
    unread = start;
  };
  for await (const { start, head } of writtenTurns(chain, { start: chain.ownStart, end: chain.end })) {
    await take(start, head.id);
    unreached.delete(head.id);
    if (unreached.size === 0) return;
  }
  await take(chain.ownStart, null);
}

const ModelPrompt = z.object({
  role: z.literal('user'),
  content: z.array(z.object({ text: z.optional(z.string()) })),
});

/**
 * Codex 0.177 writes a prompt for the model first, and then as an item. Says whether a turn since `fromTurnId` was killed
 * or interrupted between the two, with this text.
 */
export async function isHalfRecorded(chain: Chain, fromTurnId: string | null, text: string): Promise<boolean> {
  for await (const span of writtenTurns(chain, { start: chain.ownStart, end: chain.end })) {
    const isWhole = span.head.status === 'completed' || span.head.status === 'failed';
    for await (const record of isWhole ? [] : records(chain.bytes, span, 'backward', ['user', 'other'])) {
      if (record.kind === 'user') break;
      if (ModelPrompt.safeParse(await record.payload()).data?.content.some((part) => part.text === text)) return true;
    }
    if (span.head.id === fromTurnId) break;
  }
  return false;
}
