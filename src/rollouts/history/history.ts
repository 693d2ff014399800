import { isDeepStrictEqual } from 'node:util';
import { Lane } from '../../base/lanes';
import { Signal } from '../../base/signal';
import type { ThreadSettings, TokenUsage } from '../../model/thread/thread';
import { NO_SETTINGS } from '../../model/thread/thread';
import type { Turn } from '../../model/transcript/transcript';
import type { Folders } from '../io/folders';
import type { Chain, Chains } from './chain';
import { type LatestSettings, LOOK_BACK, readLatestSettings } from './latestSettings';
import { TurnIndex } from './turnIndex';
import { TurnReader } from './turnReader';

/** A range of a thread's turns. A turn or an item that does not change stays the same object. */
export interface History {
  readonly turns: readonly Turn[];
  readonly hasEarlier: boolean;
  readonly hasLater: boolean;
  readonly notices: string[];
  readonly settings: ThreadSettings;
  readonly usage: TokenUsage | null;
  readonly onDidChange: Signal<void>;
  /** When this resolves, the turns reflect the file as it was at the time of the call, or later. */
  catchUp(): Promise<void>;
  loadEarlier(): Promise<void>;
  loadLater(): Promise<void>;
  showLatest(): Promise<void>;
  /** Moves the range to include a turn, unless it already does. Returns false if there is no such turn. */
  reveal(turnId: string): Promise<boolean>;
  dispose(): void;
}

/** A range of turns, counted back from the last turn, which is 0. `earliest` is exclusive. */
interface Window {
  latest: number;
  earliest: number;
}

type Move = (window: Window, find: (turnId: string) => Promise<number>) => Window | Promise<Window>;

export class FileHistory implements History {
  turns: readonly Turn[] = [];
  hasEarlier = false;
  hasLater = false;
  notices: string[] = [];
  settings = NO_SETTINGS;
  usage: TokenUsage | null = null;
  readonly onDidChange = new Signal();
  readonly onDidDispose = new Signal();
  private readonly lane = new Lane();
  private index: TurnIndex | null = null;
  /** Each reader is keyed by the offset of its turn. */
  private readers = new Map<number, TurnReader>();
  private disposed = false;

  constructor(
    readonly threadId: string,
    private readonly pageTurns: number,
    private readonly folders: Folders,
    private readonly chains: Chains,
  ) {}

  async catchUp(): Promise<void> {
    await this.folders.sync();
    await this.follow();
  }

  /** Works like `catchUp`, for a caller that knows that the list of files is already current. */
  follow(): Promise<void> {
    return this.update((window) => window);
  }

  loadEarlier(): Promise<void> {
    return this.update(({ latest, earliest }) => ({ latest, earliest: earliest + this.pageTurns }));
  }

  loadLater(): Promise<void> {
    return this.update(({ latest, earliest }) => ({ latest: Math.max(0, latest - this.pageTurns), earliest }));
  }

  showLatest(): Promise<void> {
    return this.update((window) => (window.latest === 0 ? window : { latest: 0, earliest: this.pageTurns }));
  }

  async reveal(turnId: string): Promise<boolean> {
    await this.update(async (window, find) => {
      const place = await find(turnId);
      if (place < 0 || (place >= window.latest && place < window.earliest)) return window;
      const latest = Math.max(0, place - Math.floor(this.pageTurns / 2));
      return { latest, earliest: latest + this.pageTurns };
    });
    return this.turns.some((turn) => turn.id === turnId);
  }

  dispose(): void {
    this.disposed = true;
    this.onDidDispose.fire();
  }

  private async update(move: Move): Promise<void> {
    await this.lane.run(async () => {
      if (this.disposed) return;
      const before = this.shown();
      const found = await this.chains.read(this.threadId, 'inherited', (chain) => this.read(chain, move));
      if (found === null) this.showNothing();
      if (!this.disposed && this.shown().some((value, at) => value !== before[at])) this.onDidChange.fire();
    });
  }

  private shown(): unknown[] {
    return [this.turns, this.hasEarlier, this.hasLater, this.notices, this.settings, this.usage];
  }

  /** Turns that were already read stay on show, because a file that is being replaced is briefly unreadable. */
  private showNothing(): void {
    const unreadable = this.folders.filesOf(this.threadId).length > 0;
    const gone = this.turns.length > 0 ? ['This thread is no longer in the Codex home.'] : [];
    this.setNotices(unreadable ? ['This thread’s rollout cannot be read. The log says why.'] : gone);
  }

  private async read(chain: Chain, move: Move): Promise<void> {
    const { index: old, settings, usage } = this;
    const known = old ? { settings, usage, offset: old.end } : undefined;
    // If this read fails half way, the next one starts afresh.
    this.index = null;
    const index = old && (await old.advance(chain)) ? old : new TurnIndex(chain);
    if (index !== old) this.readers.clear();
    const find = async (turnId: string): Promise<number> => {
      await index.extend(chain, (found) => found.some((span) => span.head.id === turnId));
      return index.spans.findIndex((span) => span.head.id === turnId);
    };
    const { latest, earliest } = await move(await this.window(index === old, find), find);
    await index.extend(chain, () => index.spans.length > earliest);
    const turns = await this.readTurns(chain, index, { latest, earliest });
    this.setSettings(await readLatestSettings(chain, LOOK_BACK.toShow, index === old ? known : undefined));
    this.setNotices(chain.notices);
    if (turns.length !== this.turns.length || turns.some((turn, at) => turn !== this.turns[at])) this.turns = turns;
    this.hasEarlier = index.spans.length > earliest;
    this.hasLater = latest > 0;
    this.index = index;
  }

  /** Finds where the shown turns are now. A window at the end stays at the end, so it grows with the thread. */
  private async window(indexRetained: boolean, find: (turnId: string) => Promise<number>): Promise<Window> {
    const [first] = this.turns;
    const size = Math.max(this.pageTurns, this.turns.length);
    // After a rewrite the first turn may be gone, and looking for it would read the whole file.
    const earliest = first && (indexRetained || this.hasLater) ? (await find(first.id)) + 1 : 0;
    if (earliest === 0) return { latest: 0, earliest: size };
    if (this.hasLater) return { latest: Math.max(0, earliest - this.turns.length), earliest };
    return { latest: 0, earliest: Math.max(earliest, size) };
  }

  private async readTurns(chain: Chain, index: TurnIndex, { latest, earliest }: Window): Promise<Turn[]> {
    const shown = new Map(this.turns.map((turn) => [turn.id, turn]));
    const readers = new Map<number, TurnReader>();
    const turns: Turn[] = [];
    for (const span of index.spans.slice(latest, earliest).reverse()) {
      const reader = this.readers.get(span.start) ?? new TurnReader(span.head, shown.get(span.head.id));
      readers.set(span.start, reader);
      turns.push(await reader.read(chain.bytes, span));
    }
    this.readers = readers;
    return turns;
  }

  private setSettings({ settings, usage }: LatestSettings): void {
    if (!isDeepStrictEqual(settings, this.settings)) this.settings = settings;
    if (!isDeepStrictEqual(usage, this.usage)) this.usage = usage;
  }

  private setNotices(notices: string[]): void {
    if (!isDeepStrictEqual(notices, this.notices)) this.notices = notices;
  }
}
