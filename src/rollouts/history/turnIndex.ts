import { type RolloutRecord, records } from '../format/record';
import { type Bookmark, bookmarkAt, stillHolds } from '../io/bytes';
import type { Polls } from '../legacy/polls';
import type { Chain } from './chain';
import { OUTLINE_KINDS, Outline, type TurnSpan } from './outline';

/** Says whether a line adds or removes turns, ends one, or changes any turn other than the last. */
export function isStructural(record: RolloutRecord, lastTurnId: string | undefined): boolean {
  if (record.kind === 'started' || record.kind === 'ended' || record.kind === 'rollback') return true;
  if (record.kind === 'compacted') return lastTurnId === undefined;
  if (record.turnId === null) return record.kind === 'user';
  return record.kind !== 'context' && record.turnId !== lastTurnId;
}

/** Records where a chain's turns are, from the end back as far as has been asked for. It holds offsets, not items. */
export class TurnIndex {
  /** The latest turn comes first. */
  readonly spans: TurnSpan[] = [];
  private readonly outline: Outline;
  private readonly rolloutId: string;
  private readonly start: number;
  private readonly ownStart: number;
  /** Everything from here to the bookmark has been outlined. */
  private position: number;
  private bookmark: Bookmark;
  /** The polls of the last turn, as of the last time that it was outlined. */
  private polls: Polls;

  constructor(chain: Chain) {
    this.outline = new Outline(chain.end, chain.ownStart);
    this.polls = this.outline.polls;
    this.rolloutId = chain.file.rolloutId;
    this.start = chain.start;
    this.ownStart = chain.ownStart;
    this.position = chain.end;
    this.bookmark = bookmarkAt(chain.bytes, chain.end);
  }

  get end(): number {
    return this.bookmark.offset;
  }

  /** Outlines earlier turns until there are enough, or no more. */
  async extend(chain: Chain, enough: (earliest: TurnSpan[]) => boolean): Promise<void> {
    if (enough(this.spans)) return;
    const range = { start: this.start, end: this.position };
    for await (const record of records(chain.bytes, range, 'backward', OUTLINE_KINDS)) {
      const found = this.keep(await this.outline.take(record));
      this.position = record.start;
      if (found.length > 0 && enough(found)) return;
    }
    this.position = this.start;
    this.keep(this.outline.finishFile());
  }

  /** Takes in appended lines. Returns false if the chain changed in any other way, and so needs a new index. */
  async advance(chain: Chain): Promise<boolean> {
    const same = chain.file.rolloutId === this.rolloutId && chain.start === this.start;
    if (!same || chain.ownStart !== this.ownStart || !stillHolds(chain.bytes, this.bookmark)) return false;
    const [last] = this.spans;
    if (await this.isRestructured(chain)) {
      if (!last) return false;
      const recent = new TurnIndex(chain);
      await recent.extend(chain, (found) => found.some((span) => span.start <= last.start));
      const index = recent.spans.findIndex((span) => span.start === last.start);
      if (index < 0 || recent.outline.unplaced.size > 0 || recent.polls.pending) return false;
      this.polls = recent.polls;
      this.spans.splice(0, 1, ...recent.spans.slice(0, index + 1));
    } else if (last?.end === this.end) {
      last.end = chain.end;
    }
    this.bookmark = bookmarkAt(chain.bytes, chain.end);
    return true;
  }

  private async isRestructured(chain: Chain): Promise<boolean> {
    for await (const record of records(chain.bytes, { start: this.end, end: chain.end }, 'forward', OUTLINE_KINDS)) {
      if (isStructural(record, this.spans[0]?.linesId)) return true;
      // A poll's result can belong to a command of an earlier turn.
      if (record.kind === 'poll' || (record.kind === 'result' && this.polls.awaitsResult)) return true;
    }
    return false;
  }

  private keep(spans: TurnSpan[]): TurnSpan[] {
    const kept = spans.filter((span) => !span.rolledBack);
    for (const span of kept) this.spans.push(span);
    return kept;
  }
}
