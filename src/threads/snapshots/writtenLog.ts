import fs from 'node:fs';
import path from 'node:path';
import { Lanes } from '../../base/lanes';
import { messageOf } from '../../base/log';
import { SUBMODULE } from '../../git/submodules';
import { countsAsOwn } from '../../model/forks/authorship';
import type { Entry } from '../../model/forks/snapshot';
import { writtenIn } from '../../model/forks/writtenLines';
import type { TurnFiles } from '../storage/fileFormats';
import { decode, encode, fileName } from '../storage/recordStore';
import { WRITTEN_TURN, type WrittenTurn } from '../storage/writtenFormat';
import { type ShareParts, sharesOf } from './shares';

/** Until this long after a turn's end, another process can still add a better snapshot or a save to its record. */
const SETTLING_MS = 10_000;
/** A pattern for more lines than this would rule out few turns. */
const MOST_TEXTS = 200;
const TEXT_CHARACTERS = 80;

/**
 * The lines that each turn added. A turn is read from its snapshots when somebody first asks about one of its lines, or
 * else just before those are pruned, so a user who never asks has no work done sooner.
 */
export class WrittenLog {
  private readonly file: string;
  private readonly lanes = new Lanes();
  /** The file as far as it has been read, by key, which is the `fileName` of the turn's record of snapshots. */
  private readonly lines = new Map<string, string>();
  private readonly keys = new Set<string>();
  private size = 0;
  private rest: Promise<void> | null = null;
  private isClosed = false;

  constructor(
    private readonly parts: ShareParts,
    storage: string,
  ) {
    this.file = path.join(storage, WRITTEN_TURN.folder, 'turns.jsonl');
  }

  /** The turns in a repository that can have added a line with one of these hashes, which stands at or near the `texts`. */
  async find(store: string, hashes: string[], texts: string[]): Promise<WrittenTurn[]> {
    const unread = this.unread().filter(({ start, end }) => start?.store === store && start.tree !== end?.tree);
    const fresh: WrittenTurn[] = [];
    for (const turn of await this.touching(store, unread, texts)) {
      const written = await this.add(turn);
      if (written) fresh.push(written);
    }
    const older = [...this.lines.values()].flatMap((line) => {
      if (!hashes.some((hash) => line.includes(hash))) return [];
      const written = parse(line);
      return written?.store === store && !fresh.some(({ turnId }) => turnId === written.turnId) ? written : [];
    });
    return [...older, ...fresh];
  }

  /** Whether the turn's changes are known from snapshots, so that its patches add nothing. */
  covers(turnId: string): boolean {
    const { start, end, threadId } = this.parts.records.turns.get(turnId) ?? {};
    if (start && end && threadId) return !start.approximate && !end.approximate;
    return parse(this.lines.get(fileName(turnId)) ?? '')?.files.some(({ isSure }) => isSure) ?? false;
  }

  /** Call it before the turn's snapshots are forgotten. */
  async preserve(turn: TurnFiles): Promise<void> {
    this.catchUp();
    await this.add(turn, true);
  }

  /** Reads the other turns in the background, so that the next question has less to do. */
  readAhead(): void {
    const readAll = async (): Promise<void> => {
      for (const turn of this.unread().filter(hasSettled)) if (!this.isClosed) await this.add(turn);
    };
    this.rest ??= readAll().finally(() => {
      this.rest = null;
    });
  }

  async dispose(): Promise<void> {
    this.isClosed = true;
    await this.rest;
  }

  private unread(): TurnFiles[] {
    this.catchUp();
    return this.parts.records.turns.besides(this.keys).filter(({ end }) => end !== null);
  }

  private async touching(store: string, turns: TurnFiles[], texts: string[]): Promise<TurnFiles[]> {
    if (turns.length === 0 || texts.length === 0) return [];
    if (texts.length > MOST_TEXTS) return turns;
    const pairs = turns.map(({ start, end }): [string, string] => [start?.tree ?? '', end?.tree ?? '']);
    const starts = texts.map((text) => [...text].slice(0, TEXT_CHARACTERS).join(''));
    const touched = await this.parts.snapshots.store(store).touch(pairs, starts);
    return turns.filter((_, at) => touched[at]);
  }

  private catchUp(): void {
    const size = fs.statSync(this.file, { throwIfNoEntry: false })?.size ?? 0;
    if (size === this.size) return;
    const added = Buffer.alloc(Math.max(0, size - this.size));
    const descriptor = fs.openSync(this.file, 'a+');
    fs.readSync(descriptor, added, 0, added.length, this.size);
    fs.closeSync(descriptor);
    const whole = added.subarray(0, added.lastIndexOf('\n') + 1);
    this.size = Math.min(size, this.size + whole.length);
    for (const line of String(whole).split('\n')) {
      const [, key] = /^\{"version":\d+,"key":"([^"]+)".*(?:null|\]\})\}$/s.exec(line) ?? [];
      if (!key) continue;
      this.keys.add(key);
      this.lines.set(key, line);
    }
  }

  /** Never rejects. */
  private add(turn: TurnFiles, isFinal = hasSettled(turn)): Promise<WrittenTurn | null> {
    const key = fileName(turn.turnId);
    const adding = this.lanes.run(key, async () => {
      if (this.keys.has(key)) return parse(this.lines.get(key) ?? '');
      const written = await this.read(turn);
      if (!isFinal) return written;
      await fs.promises.mkdir(path.dirname(this.file), { recursive: true, mode: 0o700 });
      // The first line end keeps the record apart from one that a crash cut short.
      await fs.promises.appendFile(this.file, `\n${encode(WRITTEN_TURN, key, written)}\n`, { mode: 0o600 });
      this.catchUp();
      return written;
    });
    return adding.catch((error: unknown) => {
      this.parts.log.warn(`The lines of turn ${turn.turnId} could not be read: ${messageOf(error)}`);
      return null;
    });
  }

  private async read({ turnId, threadId, start, end, ...facts }: TurnFiles): Promise<WrittenTurn | null> {
    if (!threadId || !start || start.root !== end?.root || start.tree === end.tree) return null;
    const found = await turnOf(this.parts, threadId, turnId);
    if (!found) return null;
    const recorded = { ...facts, threadId, turn: found.turn, start, end };
    const shares = (await sharesOf(this.parts, threadId, [recorded])).turns.flatMap((each) => each.shares);
    const changes = await this.parts.snapshots.store(start.store).reading(async (read) => {
      const textOf = async (entry: Entry | null): Promise<string> =>
        entry && entry.mode !== SUBMODULE ? String(await read(entry.id)) : '';
      const own = [];
      for (const { path: name, before, after, author } of shares.filter((share) => countsAsOwn(share.author))) {
        const isSure = author === 'turn' && !start.approximate && !end.approximate;
        own.push({ path: name, before: await textOf(before), after: await textOf(after), isSure });
      }
      return own.filter(({ after }) => !after.includes('\0'));
    });
    const { store, root, at: startedAt } = start;
    return { turnId, threadId, store, root, head: end.head, startedAt, files: writtenIn(changes) };
  }
}

const hasSettled = ({ end }: TurnFiles): boolean => Math.abs(Date.now() - (end?.at ?? 0)) > SETTLING_MS;

/** Null also for a line that is damaged, or that a newer version wrote. */
function parse(line: string): WrittenTurn | null {
  try {
    const record = decode(WRITTEN_TURN, line);
    return 'value' in record ? record.value : null;
  } catch {
    return null;
  }
}

export type FoundTurn = NonNullable<Awaited<ReturnType<ShareParts['transcripts']['turn']>>> & { threadId: string };

/** A turn that its thread has been rewound past is still in the forks that were made before, such as the backup. */
export async function turnOf(
  { catalog, transcripts }: Pick<ShareParts, 'catalog' | 'transcripts'>,
  threadId: string,
  turnId: string,
): Promise<FoundTurn | null> {
  const own = await transcripts.turn(threadId, turnId);
  if (own) return { ...own, threadId };
  await catalog.refresh();
  for (const { id, forkedFromId } of [...catalog.threads.values()]) {
    const found = forkedFromId === threadId && (await transcripts.turn(id, turnId));
    if (found) return { ...found, threadId: id };
  }
  return null;
}
