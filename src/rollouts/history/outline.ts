import * as z from 'zod/mini';
import { compiled } from '../../base/compiled';
import { classifyFailure } from '../../model/thread/failure';
import { inventTurnId, type Turn } from '../../model/transcript/transcript';
import { type RecordKind, type RolloutRecord, records } from '../format/record';
import { parseResetTime } from '../format/tokenCount';
import type { Range } from '../io/bytes';
import { Polls } from '../legacy/polls';
import type { Chain } from './chain';

export type TurnHead = Omit<Turn, 'items'>;

/** Where a turn's lines are, and all that is known of it without reading its items. */
export interface TurnSpan extends Range {
  head: TurnHead;
  /** The turn id in its items' lines, which only for a review is not the turn's own. */
  linesId: string;
  /** The turn's lines that were written during later turns, as when a command outlives the turn that ran it. */
  late: Range[];
  rolledBack: boolean;
}

export const OUTLINE_KINDS: readonly RecordKind[] = [
  'started',
  'ended',
  'reviewing',
  'reviewed',
  'rollback',
  'context',
  'tokens',
  'compacted',
  'user',
  'item',
  'commandEnd',
  'call',
  'poll',
  'result',
];

/** Enough to find the turns and how they ended, though not all of their lines, nor when a usage limit resets. */
export const HEAD_KINDS: readonly RecordKind[] = [
  'started',
  'ended',
  'reviewing',
  'reviewed',
  'rollback',
  'context',
  'compacted',
  'user',
];

const marker = compiled(
  z.object({
    type: z.string(),
    turn_id: z.nullish(z.string()),
    root_turn_id: z.nullish(z.string()),
    error: z.nullish(z.object({ message: z.string(), codex_error_info: z.optional(z.unknown()) })),
  }),
);
const rollback = z.object({ num_turns: z.number() });

type Ending = Pick<TurnHead, 'status' | 'failure' | 'endedAt'> & {
  turnId: string | null;
  start: number;
  ofReview?: true;
};

/** Finds the turns in a rollout. It must be given the records in reverse order, starting with the last. */
export class Outline {
  /** Items wait here, keyed by their turn's id, until the start of that turn is reached. */
  readonly unplaced = new Map<string, Range[]>();
  readonly polls = new Polls();
  /** The endings whose turns have not been found yet, latest first. */
  private endings: Ending[] = [];
  /** Prompts with no turn id, latest first. Each starts a turn, unless it lies inside one that the file marks. */
  private prompts: { start: number; end: number; at: number | null }[] = [];
  /** A start that may be a review's, which the line before it tells. */
  private opening: { start: number; at: number | null; turnId: string; rootId?: string | null } | null = null;
  /** A compaction before which no line of a turn has been found. */
  private compaction: { start: number; at: number | null } | null = null;
  private passedUnmarkedContext = false;
  private turnsToDrop = 0;
  private isLast = true;

  constructor(
    private end: number,
    private readonly ownStart: number,
  ) {}

  /** How the turn being read ended, for a reader that gives up before it reaches the start. */
  get statusSoFar(): TurnHead['status'] {
    return this.endings[0]?.status ?? 'running';
  }

  /** Returns the turns that this record completes, latest first. */
  async take(record: RolloutRecord): Promise<TurnSpan[]> {
    if (!this.opening) return this.read(record);
    const reviewId = record.kind === 'reviewing' ? marker.safeParse(await record.payload()).data?.turn_id : null;
    return [...this.closeOpening(reviewId), ...(await this.read(record))];
  }

  private async read(record: RolloutRecord): Promise<TurnSpan[]> {
    if (record.kind !== 'context' && record.kind !== 'tokens') this.compaction = null;
    switch (record.kind) {
      case 'compacted':
        this.compaction = { start: record.start, at: record.at };
        return [];
      case 'started':
        return this.takeStart(record);
      case 'ended':
        return this.takeEnding(record);
      case 'reviewing':
        // 0.98 writes a review's prompt twice in a row, and the second one starts no turn.
        if (this.prompts.length > 1 && this.prompts.at(-1)?.end === this.prompts.at(-2)?.start)
          this.prompts.splice(-2, 1);
        return [];
      case 'reviewed': {
        // A review starts under one turn id and ends under another.
        const ending = this.endings.at(-1);
        if (ending && ending.start < this.end) Object.assign(ending, { turnId: null, ofReview: true });
        return [];
      }
      case 'rollback': {
        const spans = this.finish();
        this.turnsToDrop += rollback.safeParse(await record.payload()).data?.num_turns ?? 0;
        return spans;
      }
      case 'context':
        this.passedUnmarkedContext = record.turnId === null;
        return [];
      case 'tokens': {
        const failure = this.endings.at(-1)?.failure;
        if (failure?.cause === 'usageLimit') failure.resetsAt ??= parseResetTime(await record.payload(), record.at);
        return [];
      }
      case 'user':
      case 'item':
      case 'commandEnd':
        if (record.turnId !== null) this.retainItem(record.turnId, record);
        return record.kind === 'user' && record.turnId === null ? this.takePrompt(record) : [];
      case 'call':
      case 'poll':
      case 'result':
        await this.polls.take(record);
        return [];
      default:
        return [];
    }
  }

  /** Call it once the first line has been given to `take`. A compaction at the very start stands for the turns that it replaced. */
  finishFile(): TurnSpan[] {
    const { compaction } = this;
    this.compaction = null;
    return [...this.finish(), ...(compaction ? [this.close(compaction.start, compaction.at, null)] : [])];
  }

  /** Makes a turn of each waiting prompt. */
  finish(): TurnSpan[] {
    return [...this.closeOpening(), ...this.prompts.splice(0).map(({ start, at }) => this.close(start, at, null))];
  }

  private async takeStart(record: RolloutRecord): Promise<TurnSpan[]> {
    const { start, at } = record;
    const { turn_id: turnId, root_turn_id: rootId } = marker.safeParse(await record.payload()).data ?? {};
    this.prompts = [];
    if (!turnId || rootId === turnId) return [this.close(start, at, turnId ?? inventTurnId(start))];
    this.opening = { start, at, turnId, rootId };
    return [];
  }

  /** A review goes by the id that it was entered under, as Codex streams it under that one and forks at it. */
  private closeOpening(reviewId?: string | null): TurnSpan[] {
    if (!this.opening) return [];
    const { start, at, turnId, rootId } = this.opening;
    this.opening = null;
    const isReview = reviewId && (rootId ?? reviewId) === reviewId;
    return [this.close(start, at, isReview ? reviewId : turnId, turnId)];
  }

  /**
   * Before 0.118 each prompt starts a turn, and since then a second prompt is a steer. One file can hold both kinds,
   * so the lines decide: old versions wrote no turn id in `turn_context`, and the oldest wrote no time either.
   */
  private takePrompt({ start, end, at }: RolloutRecord): TurnSpan[] {
    const later = this.passedUnmarkedContext ? this.finish() : [];
    this.passedUnmarkedContext = false;
    this.prompts.push({ start, end, at });
    return at === null ? [...later, ...this.finish()] : later;
  }

  private async takeEnding(record: RolloutRecord): Promise<TurnSpan[]> {
    const event = marker.safeParse(await record.payload()).data;
    if (!event) return [];
    const later = this.finish();
    const failure = event.error ? classifyFailure(event.error.message, event.error.codex_error_info) : null;
    const status = event.type === 'turn_aborted' ? 'interrupted' : failure ? 'failed' : 'completed';
    this.endings.push({ status, failure, endedAt: record.at, turnId: event.turn_id ?? null, start: record.start });
    return later;
  }

  private retainItem(turnId: string, { start, end }: Range): void {
    const ranges = this.unplaced.get(turnId) ?? [];
    ranges.push({ start, end });
    this.unplaced.set(turnId, ranges);
  }

  private close(start: number, startedAt: number | null, markedId: string | null, innerId?: string): TurnSpan {
    const { end } = this;
    const id = markedId ?? inventTurnId(start);
    const linesId = innerId ?? id;
    const inherited = start < this.ownStart;
    const isOwn = (each: Ending): boolean =>
      each.start > start && (each.turnId === id || (each.start < end && (!each.turnId || !markedId)));
    const open = !markedId ? 'completed' : this.isLast && !inherited ? 'running' : 'unfinished';
    // A review that is stopped at once has an end and no start, and must not be taken for the turn before it.
    const ending = this.endings.filter(isOwn).find(({ ofReview }, at, own) => !ofReview || at === own.length - 1);
    const { status = open, failure = null, endedAt = null } = ending ?? {};
    const late = [...(this.unplaced.get(linesId) ?? []), ...this.polls.close(start)]
      .filter((range) => range.start >= end)
      .sort((a, b) => a.start - b.start);
    const rolledBack = this.turnsToDrop > 0;
    if (rolledBack) this.turnsToDrop--;
    this.endings = this.endings.filter((each) => !isOwn(each));
    this.unplaced.delete(linesId);
    this.end = start;
    this.isLast = false;
    return { start, end, linesId, late, rolledBack, head: { id, status, failure, inherited, startedAt, endedAt } };
  }
}

/** Yields every turn in a range of a chain, latest first, including those that were rolled back. */
export async function* writtenTurns(
  chain: Chain,
  range: Range = chain,
  kinds = OUTLINE_KINDS,
): AsyncGenerator<TurnSpan> {
  const outline = new Outline(range.end, chain.ownStart);
  for await (const record of records(chain.bytes, range, 'backward', kinds)) {
    for (const span of await outline.take(record)) yield span;
  }
  yield* outline.finishFile();
}

/** Yields the turns that were not rolled back, latest first. */
export async function* retainedTurns(
  chain: Chain,
  range: Range = chain,
  kinds = OUTLINE_KINDS,
): AsyncGenerator<TurnSpan> {
  for await (const span of writtenTurns(chain, range, kinds)) if (!span.rolledBack) yield span;
}
