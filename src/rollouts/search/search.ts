import { type Log, messageOf } from '../../base/log';
import { breathe } from '../../base/timeSlice';
import { byRecency, type ThreadSummary } from '../../model/thread/thread';
import { itemText } from '../../model/transcript/item';
import { isMarkdown } from '../../model/transcript/phrase';
import { parseObjective } from '../format/items';
import { records } from '../format/record';
import type { Chain, Chains } from '../history/chain';
import { retainedTurns, type TurnSpan } from '../history/outline';
import { findTurn } from '../history/transcript';
import { wholeItems } from '../history/turnReader';
import type { SearchIndex } from '../index/searchIndex';
import type { Bytes, Range } from '../io/bytes';
import type { Folders } from '../io/folders';
import type { Listing } from '../listing/listing';
import type { Query } from './query';
import { filesMatching, PATH_CHARACTERS } from './ripgrep';
import { Sieve } from './sieve';

/** The first run of ripgrep is short, so that hits in recent threads show at once. */
const FIRST_BATCH_CHARACTERS = 20_000;
const FEW_FILES = 30;

export interface SearchHit {
  threadId: string;
  /** Null for a hit in the thread's name. */
  turnId: string | null;
  snippet: string;
  /** When its turn began, if that is known. */
  at?: number;
}

export interface SearchSources {
  folders: Folders;
  chains: Chains;
  listing: Listing;
  index: SearchIndex | null;
  ripgrep: string | null;
  log: Log;
}

interface Suspect {
  thread: ThreadSummary;
  /** A snippet, if its name matches. */
  inName: string | null;
  /** What the index says of its files. */
  mayHold: boolean | undefined;
  revertedSource: string | null;
}

/** One search. The index and then raw bytes rule out most files and turns; only the turns that are left are parsed. */
export class Search {
  private readonly sieve: Sieve;
  /** The turns that have been found in a fork of a reverted thread. */
  private readonly inForks = new Set<string | null>();

  constructor(
    private readonly query: Query,
    private readonly signal: AbortSignal,
    private readonly sources: SearchSources,
  ) {
    this.sieve = new Sieve(query.phrase);
  }

  async *among(threads: ThreadSummary[]): AsyncGenerator<SearchHit> {
    const { listing } = this.sources;
    const batches = this.batches(await this.suspects(threads));
    let batch = batches.next().value;
    let sifting = this.sift(batch);
    while (batch) {
      await breathe();
      const [suspects, sifted] = [batch, sifting];
      // Two runs of ripgrep overlap, so that no core is idle while one starts or finishes its largest file.
      batch = batches.next().value;
      sifting = this.sift(batch);
      const verdicts = await sifted;
      for (const { thread, inName, revertedSource, mayHold } of suspects) {
        const verdict = verdicts.get(thread.id);
        await breathe();
        if (this.signal.aborted) return;
        if (inName !== null) yield { threadId: thread.id, turnId: null, snippet: inName };
        if (mayHold === false || verdict === false) continue;
        // If a legacy fork's source was deleted, the turns that it copied exist nowhere else, so they are searched.
        const orphan = thread.forkedFromId !== null && !listing.threads.has(thread.forkedFromId);
        yield* revertedSource
          ? this.inForkOfReverted(thread.id, revertedSource)
          : this.inThread(thread.id, { reach: 'own', copied: orphan, sifted: verdict === true });
      }
    }
  }

  inTranscript(threadId: string): AsyncGenerator<SearchHit> {
    return this.inThread(threadId, { reach: 'inherited', copied: true, sifted: true });
  }

  /** The threads that the index cannot rule out, newest first. */
  private async suspects(threads: ThreadSummary[]): Promise<Suspect[]> {
    const { folders, index, listing } = this.sources;
    const verdictOn = await index?.judge(this.query.phrase);
    const suspects: Suspect[] = [];
    for (const [at, thread] of threads.entries()) {
      if (at % 64 === 0) await breathe();
      const { id, forkedFromId: source } = thread;
      const isReverted = source !== null && folders.filesOf(source).some(({ rolloutId }) => rolloutId !== source);
      const mayHold = verdictOn?.(id, isReverted ? 'inherited' : 'own');
      const name = thread.name && listing.ownName(thread);
      const inName = name ? this.query.inName(name) : null;
      if (mayHold !== false || inName !== null)
        suspects.push({ thread, inName, mayHold, revertedSource: isReverted ? source : null });
    }
    return suspects.sort((a, b) => byRecency(a.thread, b.thread));
  }

  private *batches(suspects: Suspect[]): Generator<Suspect[], undefined> {
    let batch: Suspect[] = [];
    let characters = 0;
    const most = PATH_CHARACTERS - this.sieve.pattern.length;
    // The first files that the index points to are read at once, while ripgrep starts on the next.
    let limit = suspects[0]?.mayHold ? FIRST_BATCH_CHARACTERS / 10 : Math.min(FIRST_BATCH_CHARACTERS, most);
    for (const suspect of suspects) {
      batch.push(suspect);
      for (const file of this.sources.folders.filesOf(suspect.thread.id)) characters += file.path.length + 3;
      if (characters < limit) continue;
      yield batch;
      batch = [];
      characters = 0;
      limit = Math.min(limit * 4, most);
    }
    yield batch;
  }

  /** Says for each thread whether its files pass the sieve. A thread that ripgrep cannot judge is left out. */
  private async sift(suspects: Suspect[] = []): Promise<Map<string, boolean>> {
    const { ripgrep, folders, log } = this.sources;
    const plain = suspects
      .filter(({ mayHold, revertedSource }) => mayHold !== false && !revertedSource)
      .map(({ thread: { id } }) => ({ id, files: folders.filesOf(id) }))
      .filter(({ files }) => files.every((file) => file.encoding === 'jsonl'));
    const paths = plain.flatMap(({ files }) => files.map((file) => file.path));
    // The few files that the index points to are read sooner than ripgrep starts.
    const areFew = paths.length < FEW_FILES && suspects.every(({ mayHold }) => mayHold !== undefined);
    if (!ripgrep || !this.sieve.pattern || paths.length === 0 || areFew || this.signal.aborted) return new Map();
    try {
      const matching = new Set(await filesMatching(ripgrep, this.sieve.pattern, paths, this.signal));
      return new Map(plain.map(({ id, files }) => [id, files.some((file) => matching.has(file.path))]));
    } catch (error) {
      if (!this.signal.aborted) log.warn(`Searching without ripgrep, which is slower: ${messageOf(error)}`);
      return new Map();
    }
  }

  /** The turns that a revert has dropped are in no thread's own history any more, so one fork that has them stands in. */
  private async *inForkOfReverted(threadId: string, sourceId: string): AsyncGenerator<SearchHit> {
    for await (const hit of this.inThread(threadId, { reach: 'inherited', copied: true, sifted: false })) {
      const { turnId } = hit;
      if (this.inForks.has(turnId)) continue;
      this.inForks.add(turnId);
      if (!(await this.sources.chains.read(sourceId, 'inherited', (chain) => findTurn(chain, turnId ?? undefined))))
        yield hit;
    }
  }

  private async *inThread(
    threadId: string,
    { reach, copied, sifted }: { reach: 'own' | 'inherited'; copied: boolean; sifted: boolean },
  ): AsyncGenerator<SearchHit> {
    const chain = await this.sources.chains.open(threadId, reach);
    if (!chain) return;
    try {
      const range = { start: copied ? chain.start : chain.ownStart, end: chain.end };
      if (!sifted && !(await this.sieve.passes(chain.bytes, range, this.signal))) return;
      let first: { start: number; turnId: string | null; hit: boolean } = {
        start: range.end,
        turnId: null,
        hit: false,
      };
      for await (const span of retainedTurns(chain, range)) {
        const snippet = await this.inTurn(chain, span);
        if (this.signal.aborted) return;
        first = { start: span.start, turnId: span.head.id, hit: snippet !== null };
        if (snippet !== null) yield { threadId, turnId: span.head.id, snippet, at: span.head.startedAt ?? undefined };
      }
      // The goal with which a thread began is written before its first turn, and stands for that turn's prompt.
      const snippet = first.hit ? null : await this.inGoals(chain.bytes, { start: range.start, end: first.start });
      if (snippet !== null) yield { threadId, turnId: first.turnId, snippet };
    } catch (error) {
      this.sources.log.warn(`Cannot search all of ${chain.file.path}: ${messageOf(error)}`);
    } finally {
      chain.bytes.close();
    }
  }

  private async inTurn({ bytes }: Chain, span: TurnSpan): Promise<string | null> {
    for (const range of [span, ...span.late]) {
      if (!(await this.sieve.passes(bytes, range, this.signal))) continue;
      for await (const item of wholeItems(bytes, span)) {
        // To parse an answer costs as much as all else here.
        if (isMarkdown(item) && !this.sieve.admits(itemText(item))) continue;
        const snippet = this.query.inItem(item);
        if (snippet !== null || this.signal.aborted) return snippet;
      }
      break;
    }
    return null;
  }

  private async inGoals(bytes: Bytes, range: Range): Promise<string | null> {
    for await (const record of records(bytes, range, 'forward', ['goal'])) {
      const snippet = this.query.inGoal(parseObjective(await record.payload()));
      if (snippet !== null) return snippet;
    }
    return null;
  }
}
