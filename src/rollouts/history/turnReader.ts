import { isDeepStrictEqual } from 'node:util';
import type { Item } from '../../model/transcript/item';
import { reduce, type TranscriptEvent, type Turn } from '../../model/transcript/transcript';
import { parseCompaction } from '../format/compaction';
import { parseItem } from '../format/items';
import { HARD_LIMIT, STRING_LIMIT } from '../format/longLine';
import { type RecordKind, type RolloutRecord, records } from '../format/record';
import type { Bytes, Range } from '../io/bytes';
import { Calls } from '../legacy/calls';
import { opensReview } from '../legacy/review';
import type { TurnHead, TurnSpan } from './outline';

const ITEM_KINDS: readonly RecordKind[] = ['user', 'item', 'commandEnd', 'call', 'poll', 'result', 'compacted'];

/** The lines of a turn's items that lie at or after an offset. */
export async function* itemRecords(bytes: Bytes, span: TurnSpan, from = 0): AsyncGenerator<RolloutRecord> {
  const ranges: Range[] = [span, ...span.late].filter((range) => range.end > from);
  for (const { start, end } of ranges) {
    const range = { start: Math.max(start, from), end };
    for await (const record of records(bytes, range, 'forward', ITEM_KINDS)) {
      // Any other compaction only repeats prompts that have lines of their own.
      if (record.kind === 'compacted' && record.start !== span.start) continue;
      if (record.turnId === null || record.turnId === span.linesId) yield record;
    }
  }
}

/** The items that a line adds or changes. */
async function readItems(record: RolloutRecord, calls: Calls, limit: number): Promise<Item[]> {
  const items = itemsOf(record, await record.payload(limit), calls);
  return record.abridged ? items.map((item) => ({ ...item, truncated: true })) : items;
}

function itemsOf({ kind, start }: RolloutRecord, payload: unknown, calls: Calls): Item[] {
  if (kind === 'call' || kind === 'poll' || kind === 'result') return calls.take(payload, start);
  if (kind === 'compacted') return parseCompaction(payload, start);
  const item = parseItem(payload, start);
  if (!item) return [];
  return kind === 'commandEnd' ? calls.takeEnd(item) : calls.takeItem(item);
}

/** Yields a turn's items with their whole text, up to HARD_LIMIT. An item is repeated when a later line changes it. */
export async function* wholeItems(bytes: Bytes, span: TurnSpan): AsyncGenerator<Item> {
  const calls = new Calls();
  for await (const record of itemRecords(bytes, span)) {
    // Prompts keep the usual limit, because only an inline image can exceed it and that is not part of the text.
    yield* await readItems(record, calls, record.kind === 'user' ? STRING_LIMIT : HARD_LIMIT);
  }
}

/** Builds one turn, and carries on where it stopped as the turn grows. */
export class TurnReader {
  private readonly calls = new Calls();
  private position = 0;
  private firstPromptAt: number | null = null;
  private head: TurnHead | null = null;
  private turn: Turn;

  /** `shown` is the turn as read before its file changed. Its objects are reused wherever they are still equal. */
  constructor(
    head: TurnHead,
    private shown?: Turn,
  ) {
    this.turn = { ...head, items: [] };
  }

  async read(bytes: Bytes, span: TurnSpan): Promise<Turn> {
    const before = this.turn;
    const turnId = span.head.id;
    for await (const record of itemRecords(bytes, span, this.position)) {
      for (const item of await readItems(record, this.calls, STRING_LIMIT)) {
        if (!(await this.repeatsReview(item, bytes))) this.apply({ type: 'item', turnId, item });
      }
      for (const id of this.calls.withdrawn.splice(0)) {
        this.turn = { ...this.turn, items: this.turn.items.filter((item) => item.id !== id) };
      }
      if (record.kind === 'user') this.firstPromptAt ??= record.start;
      this.position = record.end;
    }
    this.position = Math.max(this.position, span.end);
    if (this.turn !== before || !isDeepStrictEqual(span.head, this.head)) this.settle(span.head);
    if (this.shown) this.turn = retainIdentity(this.shown, this.turn);
    this.shown = undefined;
    return this.turn;
  }

  /** Codex 0.98 and 0.104 write a review's prompt twice. Anywhere else, a repeated prompt was really sent again. */
  private async repeatsReview(item: Item, bytes: Bytes): Promise<boolean> {
    const [first] = this.turn.items;
    const repeats = item.type === 'user' && first?.type === 'user' && first.text === item.text;
    return repeats && opensReview(bytes, this.firstPromptAt ?? 0);
  }

  private settle(head: TurnHead): void {
    const { id: turnId, status, failure } = head;
    this.head = head;
    this.apply({ type: 'turnStarted', turnId, at: head.startedAt, inherited: head.inherited });
    if (status === 'running') return;
    this.apply({ type: 'turnEnded', turnId, status, at: head.endedAt, failure: failure ?? undefined });
    // The reducer lets a command outlive its turn, but a file cannot show that one is still alive.
    for (const item of this.turn.items) {
      if (item.status === 'running') this.apply({ type: 'item', turnId, item: { ...item, status: 'cutShort' } });
    }
  }

  private apply(event: TranscriptEvent): void {
    this.turn = reduce([this.turn], event)[0] ?? this.turn;
  }
}

function retainIdentity(old: Turn, turn: Turn): Turn {
  const keep = <T>(before: T | undefined, after: T): T => (before && isDeepStrictEqual(before, after) ? before : after);
  return keep(old, { ...turn, items: turn.items.map((item, index) => keep(old.items[index], item)) });
}
