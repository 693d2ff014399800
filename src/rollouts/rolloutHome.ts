import path from 'node:path';
import { type Log, messageOf } from '../base/log';
import { Signal } from '../base/signal';
import type { ForkPoint, ThreadSummary } from '../model/thread/thread';
import { NO_SETTINGS } from '../model/thread/thread';
import type { Item } from '../model/transcript/item';
import type { Turn } from '../model/transcript/transcript';
import { type Chain, Chains } from './history/chain';
import { addDeliveries, type Delivery, isHalfRecorded } from './history/deliveries';
import { FileHistory, type History } from './history/history';
import { type LatestSettings, LOOK_BACK, readLatestSettings } from './history/latestSettings';
import type { TurnHead } from './history/outline';
import { writePrefix } from './history/prefix';
import { Spending } from './history/spending';
import {
  findTurn,
  type InlineImage,
  readForkPoint,
  readHeads,
  readImage,
  readItem,
  readPrompt,
  readTurn,
  readTurns,
} from './history/transcript';
import { SearchIndex } from './index/searchIndex';
import { Folders } from './io/folders';
import { Problems } from './io/problems';
import { findWriter, type Writer } from './io/writerLocks';
import { Listing } from './listing/listing';
import { queueFiles, Watcher, watchQueueFiles } from './listing/watcher';
import { changeQuery, phraseQuery, type Query } from './search/query';
import { Search, type SearchHit } from './search/search';

const PAGE_TURNS = 20;

export interface RolloutHomeOptions {
  path: string;
  cacheFile: string | null;
  /** With none, every search reads every file. */
  indexFolder?: string;
  ripgrep: string | null;
  log: Log;
}

export interface SearchOptions {
  signal: AbortSignal;
  threadId?: string;
  promptsOnly?: boolean;
  /** Only threads that edited this file. With no phrase, the hits are those edits. */
  changedFile?: string;
  /** Narrows the threads that are searched. */
  choose?(threads: ThreadSummary[]): Promise<ThreadSummary[]>;
}

/** Everything that can be learnt from CODEX_HOME without running Codex. It only ever reads there. */
export class RolloutHome {
  readonly path: string;
  /** A summary that does not change keeps its identity. */
  readonly threads: ReadonlyMap<string, ThreadSummary>;
  /** The ids of threads added, changed or removed. A first scan fires in batches, newest first. */
  readonly onDidChange: Signal<string[]>;
  /** A thread's lock file came or went. */
  readonly onDidChangeWriter = new Signal<string>();
  readonly onDidChangeQueues = new Signal();
  /** It goes by the files that the last look at the list found. */
  readonly spending: Spending;
  private readonly problems: Problems;
  private readonly folders: Folders;
  private readonly chains: Chains;
  private readonly listing: Listing;
  private readonly index: SearchIndex | null;
  private readonly histories = new Set<FileHistory>();
  private readonly forkPoints = new Map<string, ForkPoint>();
  private readonly closing = new AbortController();
  private watcher: Watcher | null = null;
  private queueWatcher: { close(): void } | null = null;
  private scanned: Promise<void> | null = null;

  constructor(private readonly options: RolloutHomeOptions) {
    this.path = path.resolve(options.path);
    this.problems = new Problems(options.log);
    this.folders = new Folders(this.path, this.problems);
    this.chains = new Chains(this.folders, this.problems);
    this.listing = new Listing({ ...options, path: this.path }, this.folders, this.chains, this.problems);
    const { folders, chains, listing } = this;
    const { indexFolder, log } = options;
    this.index = indexFolder ? new SearchIndex(indexFolder, { folders, chains, listing, log }) : null;
    this.spending = new Spending(folders, chains);
    this.threads = this.listing.threads;
    this.onDidChange = this.listing.onDidChange;
  }

  /** How many files are corrupt, empty or unreadable. The log says why, once for each. */
  get unreadable(): number {
    return this.problems.count;
  }

  /** Afterwards `threads` holds every thread that was on disk at the time of the call. */
  refresh(): Promise<void> {
    this.scanned = this.listing.refresh();
    return this.scanned;
  }

  /** Follows the files from now on. */
  watch(): void {
    if (this.watcher || this.closing.signal.aborted) return;
    const listener = {
      followed: () => [...this.histories].map((history) => history.threadId),
      threadsChanged: (threadIds: Set<string>, moved: boolean) => this.follow(threadIds, moved),
      writerChanged: (threadId: string) => this.onDidChangeWriter.fire(threadId),
      queuesChanged: () => this.onDidChangeQueues.fire(),
      started: () => this.refresh().then(() => this.index?.load()),
    };
    this.watcher = new Watcher(this.path, this.folders, listener, this.options.log);
  }

  /** Only fires `onDidChangeQueues`, for a process that has no use for the list. */
  watchQueues(): void {
    this.queueWatcher ??= watchQueueFiles(this.path, () => this.onDidChangeQueues.fire());
  }

  /** One thread, fresh from the disk. It reads no other thread's file, and updates `threads`. */
  async lookup(threadId: string): Promise<ThreadSummary | null> {
    await this.folders.sync();
    await this.listing.update([threadId]);
    return this.threads.get(threadId) ?? null;
  }

  /** What the thread's next turn would run with, and how its last one, inherited or not, ended. */
  async state(threadId: string): Promise<LatestSettings & { lastTurn: TurnHead | null }> {
    const state = await this.read(threadId, async (chain) => ({
      ...(await readLatestSettings(chain, LOOK_BACK.toAct)),
      lastTurn: (await findTurn(chain))?.head ?? null,
    }));
    return state ?? { settings: NO_SETTINGS, usage: null, lastTurn: null };
  }

  /** What decides whether Codex can revert the thread to before this turn. */
  revertFacts(threadId: string, turnId: string): Promise<{ paginated: boolean; isReview: boolean } | null> {
    return this.read(threadId, async (chain) => {
      const span = await findTurn(chain, turnId);
      return { paginated: chain.header.paginated, isReview: span !== null && span.linesId !== turnId };
    });
  }

  async readTurns(threadId: string, lastTurns = Number.POSITIVE_INFINITY): Promise<Turn[]> {
    return (await this.read(threadId, (chain) => readTurns(chain, lastTurns))) ?? [];
  }

  /** As `readHeads`. It is meant for threads that are listed, and does not look for new files. */
  async heads(threadId: string, isKnown: (head: TurnHead) => boolean): ReturnType<typeof readHeads> {
    return (
      (await this.chains.read(threadId, 'inherited', (chain) => readHeads(chain, isKnown))) ?? {
        heads: [],
        after: null,
      }
    );
  }

  readTurn(threadId: string, turnId: string): ReturnType<typeof readTurn> {
    return this.read(threadId, (chain) => readTurn(chain, turnId));
  }

  readPrompt(threadId: string, turnId: string): Promise<string | null> {
    return this.read(threadId, (chain) => readPrompt(chain, turnId));
  }

  /** An item with all its output. Above 64 MiB it is `truncated` to its two ends. */
  readItem(threadId: string, turnId: string, itemId: string): Promise<Item | null> {
    return this.read(threadId, (chain) => readItem(chain, turnId, itemId));
  }

  /** An image that a prompt holds inline, by its index in the item's `images`. */
  readImage(threadId: string, turnId: string, itemId: string, index: number): Promise<InlineImage | null> {
    return this.read(threadId, (chain) => readImage(chain, turnId, itemId, index));
  }

  /** Writes the history up to a turn's start or end to a new file outside the home. False if there is no such turn. */
  async copyUpTo(threadId: string, turnId: string, edge: 'start' | 'end', target: string): Promise<boolean> {
    const copied = await this.read(threadId, async (chain) => {
      const span = await findTurn(chain, turnId);
      if (span) await writePrefix(chain, span[edge], target);
      return span !== null;
    });
    return copied ?? false;
  }

  /** Opens at the last page. It follows the thread's files once `watch` is on, even if there are none yet. */
  async openHistory(threadId: string, pageTurns = PAGE_TURNS): Promise<History> {
    const history = new FileHistory(threadId, pageTurns, this.folders, this.chains);
    this.histories.add(history);
    history.onDidDispose.on(() => this.histories.delete(history));
    await history.catchUp().catch((error: unknown) => {
      history.dispose();
      throw error;
    });
    return history;
  }

  /** Null unless a user forked the thread, and all that it inherited is still there to count. */
  async forkPoint(threadId: string): Promise<ForkPoint | null> {
    if (!this.threads.has(threadId)) await this.lookup(threadId);
    const summary = this.threads.get(threadId);
    if (!summary?.forkedFromId) return null;
    // A revert, which can cut into inherited turns, starts a new rollout.
    const cached = this.forkPoints.get(this.folders.filesOf(threadId)[0]?.rolloutId ?? '');
    if (cached) return cached;
    return this.read(threadId, async (chain) => {
      if (chain.notices.length > 0) return null;
      const point = await readForkPoint(chain);
      // A legacy fork with no line of its own may still be being copied.
      if (chain.header.base || chain.ownStart < chain.end) this.forkPoints.set(chain.file.rolloutId, point);
      return point;
    });
  }

  /**
   * The thread's own prompts by client id, from the earliest of these turns on. Null, or a turn that is not there,
   * stands for the beginning. Prompts in turns that were rolled back or reverted count, as they did reach the model.
   * Throws rather than leave one out.
   */
  async deliveries(threadId: string, fromTurnIds: (string | null)[]): Promise<Map<string, Delivery>> {
    await this.folders.sync();
    const files = this.folders.filesOf(threadId);
    if (!this.folders.complete) throw new Error(`A folder in ${this.path} cannot be listed. The log says why.`);
    const found = new Map<string, Delivery>();
    const unreached = new Set(fromTurnIds);
    for (const file of files.filter((each) => each === this.folders.rollout(each.rolloutId))) {
      if (unreached.size === 0) break;
      const chain = await this.chains.openFile(file, 'file').catch((error: unknown) => {
        throw new Error(`Cannot read ${file.path}: ${messageOf(error)}`);
      });
      await addDeliveries(chain, unreached, found).finally(() => chain.bytes.close());
    }
    return found;
  }

  /** Whether the model's history has this prompt, although the transcript does not. */
  async isHalfRecorded(threadId: string, fromTurnId: string | null, text: string): Promise<boolean> {
    return (await this.read(threadId, (chain) => isHalfRecorded(chain, fromTurnId, text))) ?? false;
  }

  /** Who holds the thread's writer lock. Only Linux tells the process, and a lock that a killed one left behind. */
  writer(threadId: string): Promise<Writer | null> {
    return findWriter(this.path, threadId, async () => (await this.lookup(threadId))?.kind === 'exec');
  }

  async hasQueueStore(): Promise<boolean> {
    return (await queueFiles(this.path)).some((name) => name.endsWith('.sqlite'));
  }

  /**
   * Newest thread first, and latest turn first within it, with one hit a turn. Inherited text is found in the thread
   * that wrote it, unless `threadId` asks for one thread's whole transcript. Aborting ends the hits without an error.
   */
  async *search(phrase: string, options: SearchOptions): AsyncIterable<SearchHit> {
    const { threadId, promptsOnly = false, changedFile, choose = async (all) => all } = options;
    const change = changedFile ? changeQuery(changedFile) : null;
    const query = phrase === '' ? change : phraseQuery(phrase, promptsOnly);
    if (!query) return;
    const { folders, chains, listing, index } = this;
    const finished = new AbortController();
    const signal = AbortSignal.any([options.signal, this.closing.signal, finished.signal]);
    const searchFor = (each: Query): Search =>
      new Search(each, signal, { ...this.options, folders, chains, listing, index });
    const ended = threadId === undefined ? index?.giveWay() : undefined;
    try {
      if (threadId !== undefined) {
        await folders.sync();
        return yield* searchFor(query).inTranscript(threadId);
      }
      await this.catchUp();
      let threads = await choose([...this.threads.values()]);
      if (change && change !== query) {
        const changers = new Set<string>();
        for await (const hit of searchFor(change).among(threads)) changers.add(hit.threadId);
        threads = threads.filter(({ id }) => changers.has(id));
      }
      yield* searchFor(query).among(threads);
    } finally {
      finished.abort();
      ended?.();
    }
  }

  /** This happens by itself soon after each search. */
  async updateIndex(): Promise<void> {
    await this.index?.update();
  }

  async dispose(): Promise<void> {
    this.closing.abort();
    this.queueWatcher?.close();
    for (const history of this.histories) history.dispose();
    await Promise.all([this.watcher?.dispose(), this.listing.dispose(), this.index?.dispose()]);
    this.chains.dispose();
  }

  /** As `refresh`, but a watched home needs no second scan. */
  async catchUp(): Promise<void> {
    await this.watcher?.catchUp();
    if (!this.watcher || this.watcher.hasGaps) return this.refresh();
    await (this.scanned ?? this.refresh());
  }

  private async read<T>(threadId: string, use: (chain: Chain) => Promise<T>): Promise<T | null> {
    await this.folders.sync();
    return this.chains.read(threadId, 'inherited', use);
  }

  private async follow(threadIds: Set<string>, moved: boolean): Promise<void> {
    // A file that came or went can be the base of any history.
    const histories = [...this.histories].filter((history) => moved || threadIds.has(history.threadId));
    await Promise.all([this.listing.update(threadIds), ...histories.map((history) => history.follow())]);
  }
}
