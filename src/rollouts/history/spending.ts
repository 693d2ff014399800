import * as z from 'zod/mini';
import { Lanes } from '../../base/lanes';
import { FIX_PREFIX } from '../../model/forks/fixing';
import { type Spent, type Tokens, totalOf } from '../../model/thread/tokens';
import { inventTurnId } from '../../model/transcript/transcript';
import { parseItem } from '../format/items';
import { type RolloutRecord, records } from '../format/record';
import { parseModel } from '../format/settings';
import { parseTokens } from '../format/tokenCount';
import { type Stamp, stampOnDisk } from '../index/packs';
import { type Bookmark, bookmarkAt, stillHolds } from '../io/bytes';
import type { Folders } from '../io/folders';
import type { RolloutFile } from '../io/rolloutFile';
import type { Chain, Chains } from './chain';

/** Bases can form a circle. */
const MOST_BASES = 20;

const started = z.object({ turn_id: z.string() });

const isSame = (a: Tokens, b: Tokens | null): boolean =>
  a.inputTokens === b?.inputTokens && a.outputTokens === b.outputTokens;

/** One file's answers so far. */
class Tally {
  readonly spent: Spent[] = [];
  bookmark: Bookmark | null = null;
  stamp: Stamp | null = null;
  private turn: Pick<Spent, 'turnId' | 'isFix'> = { turnId: null, isFix: false };
  private model: string | null = null;
  /** The file marks the turn that is under way, and its prompt has or has not been read. */
  private marked: 'unprompted' | 'prompted' | null = null;

  /** `total` is the running total that the file begins with. */
  constructor(
    readonly ownStart: number,
    private total: Tokens | null,
  ) {}

  async take(record: RolloutRecord, fallbackTime: number): Promise<void> {
    const { kind, start } = record;
    if (kind === 'ended') this.marked = null;
    else if (kind === 'context') this.model = parseModel(await record.payload()) ?? this.model;
    else if (kind === 'tokens') this.count(parseTokens(await record.payload()), record.at ?? fallbackTime);
    else if (kind === 'started') {
      const turnId = started.safeParse(await record.payload()).data?.turn_id ?? inventTurnId(start);
      [this.turn, this.marked] = [{ turnId, isFix: false }, 'unprompted'];
    } else if (!this.marked) this.turn = { turnId: record.turnId ?? inventTurnId(start), isFix: false };
    else if (this.marked === 'unprompted') {
      const prompt = parseItem(await record.payload(), start);
      this.turn.isFix = prompt?.type === 'user' && Boolean(prompt.clientId?.startsWith(FIX_PREFIX));
      this.marked = 'prompted';
    }
  }

  /**
   * Codex repeats its last count whenever the limits change, so an answer counts only if the total has moved. The total
   * cannot be used itself: a fork's starts from its source's, and older versions start again from nothing on a resume,
   * after a line with no count.
   */
  private count(counted: ReturnType<typeof parseTokens>, at: number): void {
    if (counted && !isSame(counted.total, this.total) && totalOf(counted.last) > 0)
      this.spent.push({ ...counted.last, ...this.turn, model: this.model, at });
    this.total = counted?.total ?? null;
  }
}

/** The tokens that each thread has spent itself. A file is read once, and then only as far as it has grown. */
export class Spending {
  private readonly tallies = new Map<string, Tally>();
  private readonly lanes = new Lanes();

  constructor(
    private readonly folders: Folders,
    private readonly chains: Chains,
  ) {}

  /** Turns that were rolled back or reverted count, as they were paid for. */
  async of(threadId: string): Promise<Spent[]> {
    const { folders } = this;
    const files = folders.filesOf(threadId).filter((file) => file === folders.rollout(file.rolloutId));
    const all = await Promise.all(files.map((file) => this.lanes.run(file.rolloutId, () => this.inFile(file))));
    return all.reverse().flat();
  }

  private async inFile(file: RolloutFile): Promise<Spent[]> {
    const [known, stamp] = [this.tallies.get(file.rolloutId), stampOnDisk(file)];
    if (known?.stamp && known.stamp.size === stamp?.size && known.stamp.modifiedAt === stamp.modifiedAt)
      return known.spent;
    // The listing reports a file that cannot be read.
    const chain = await this.chains.openFile(file, 'file').catch(() => null);
    if (!chain) return known?.spent ?? [];
    try {
      const { bytes, header, ownStart, end } = chain;
      const holds = known?.bookmark && known.ownStart === ownStart && stillHolds(bytes, known.bookmark);
      // A sub-agent's total starts from nothing, whatever it has copied from its parent.
      const before = holds || header.kind === 'subagent' ? null : await this.totalBefore(chain, ownStart, MOST_BASES);
      const tally = holds ? known : new Tally(ownStart, before);
      this.tallies.delete(file.rolloutId);
      const range = { start: tally.bookmark?.offset ?? ownStart, end };
      for await (const record of records(bytes, range, 'forward', ['started', 'ended', 'user', 'context', 'tokens']))
        await tally.take(record, header.createdAt ?? 0);
      this.tallies.set(file.rolloutId, Object.assign(tally, { bookmark: bookmarkAt(bytes, end), stamp }));
      return tally.spent;
    } finally {
      chain.bytes.close();
    }
  }

  private async totalBefore({ bytes, header }: Chain, end: number, basesLeft: number): Promise<Tokens | null> {
    for await (const record of records(bytes, { start: header.end, end }, 'backward', ['tokens'])) {
      const counted = parseTokens(await record.payload());
      if (counted) return counted.total;
    }
    const file = header.base && basesLeft > 0 ? this.folders.rollout(header.base.rolloutId) : undefined;
    const base = file && (await this.chains.openFile(file, 'file').catch(() => null));
    if (!base) return null;
    const size = Math.min(base.end, header.base?.size ?? 0);
    return this.totalBefore(base, size, basesLeft - 1).finally(() => base.bytes.close());
  }
}
