// These functions answer single questions about a transcript, for callers that keep no History open.

import type { ForkPoint } from '../../model/thread/thread';
import type { Item } from '../../model/transcript/item';
import { isInventedTurnId, type Turn } from '../../model/transcript/transcript';
import { parseImageUrls, parseItem } from '../format/items';
import { HARD_LIMIT } from '../format/longLine';
import { records } from '../format/record';
import { parseModel } from '../format/settings';
import type { Chain } from './chain';
import { HEAD_KINDS, retainedTurns, type TurnHead, type TurnSpan } from './outline';
import { itemRecords, TurnReader, wholeItems } from './turnReader';

export interface InlineImage {
  bytes: Uint8Array;
  mime: string;
}

/** Returns the turn with this id, or the last turn if no id is given. */
export async function findTurn(chain: Chain, turnId?: string): Promise<TurnSpan | null> {
  for await (const span of retainedTurns(chain)) if (turnId === undefined || span.head.id === turnId) return span;
  return null;
}

export async function readTurns(chain: Chain, count: number): Promise<Turn[]> {
  const turns: Turn[] = [];
  if (count <= 0) return turns;
  for await (const span of retainedTurns(chain)) {
    if (turns.push(await new TurnReader(span.head).read(chain.bytes, span)) >= count) break;
  }
  return turns.reverse();
}

/** A turn, with the model that it ran on. */
export async function readTurn(chain: Chain, turnId: string): Promise<{ turn: Turn; model: string | null } | null> {
  const span = await findTurn(chain, turnId);
  if (!span) return null;
  const turn = await new TurnReader(span.head).read(chain.bytes, span);
  for await (const record of records(chain.bytes, span, 'forward', ['context']))
    return { turn, model: parseModel(await record.payload()) };
  return { turn, model: null };
}

export async function readItem(chain: Chain, turnId: string, itemId: string): Promise<Item | null> {
  const span = await findTurn(chain, turnId);
  let found: Item | null = null;
  for await (const item of span ? wholeItems(chain.bytes, span) : []) if (item.id === itemId) found = item;
  return found;
}

export async function readImage(
  chain: Chain,
  turnId: string,
  itemId: string,
  index: number,
): Promise<InlineImage | null> {
  const span = await findTurn(chain, turnId);
  for await (const record of span ? itemRecords(chain.bytes, span) : []) {
    if (record.kind !== 'user' && record.kind !== 'item') continue;
    const payload = await record.payload(HARD_LIMIT);
    if (parseItem(payload, record.start)?.id !== itemId) continue;
    const url = parseImageUrls(payload)[index] ?? '';
    const [prefix, mime] = /^data:(image\/[\w.+-]+);base64,/.exec(url) ?? [];
    return prefix && mime && !record.abridged ? { bytes: Buffer.from(url.slice(prefix.length), 'base64'), mime } : null;
  }
  return null;
}

/** Counting turns takes a pass over the inherited lines, though it parses few of them. */
export async function readForkPoint(chain: Chain): Promise<ForkPoint> {
  let inheritedTurns = 0;
  let lastId: string | null = null;
  for await (const span of retainedTurns(chain, { start: chain.start, end: chain.ownStart })) {
    inheritedTurns++;
    lastId ??= span.head.id;
  }
  // An id that we invented is an offset in the fork's own file, so it would mean nothing in the source.
  return { inheritedTurns, lastInheritedTurnId: lastId && !isInventedTurnId(lastId) ? lastId : null };
}

/** The turns after the last one that `isKnown` accepts, without their items, and that one. */
export async function readHeads(
  chain: Chain,
  isKnown: (head: TurnHead) => boolean,
): Promise<{ heads: TurnHead[]; after: TurnHead | null }> {
  const heads: TurnHead[] = [];
  for await (const { head } of retainedTurns(chain, chain, HEAD_KINDS)) {
    if (isKnown(head)) return { heads: heads.reverse(), after: head };
    heads.push(head);
  }
  return { heads: heads.reverse(), after: null };
}

export async function readPrompt(chain: Chain, turnId: string): Promise<string | null> {
  const span = await findTurn(chain, turnId);
  for await (const item of span ? wholeItems(chain.bytes, span) : []) if (item.type === 'user') return item.text;
  return null;
}
