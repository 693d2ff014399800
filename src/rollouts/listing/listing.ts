import fs from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { Lane, Lanes } from '../../base/lanes';
import { type Log, messageOf } from '../../base/log';
import { Signal } from '../../base/signal';
import { breathe } from '../../base/timeSlice';
import { oneLine } from '../../model/thread/prompt';
import type { ThreadSummary } from '../../model/thread/thread';
import type { Chains } from '../history/chain';
import type { Folders } from '../io/folders';
import type { Problems } from '../io/problems';
import type { RolloutFile } from '../io/rolloutFile';
import { TerminalHistory } from '../legacy/terminalHistory';
import { type Digest, readDigest, type Sighting } from './digest';
import { loadDigests, saveDigests } from './digestCache';
import { Names } from './names';

/** A scan reports its first screenful at once. Later batches grow in size, because each one redraws the tree. */
const FIRST_BATCH = 100;

/** The summary of every thread, kept up to date with as little reading as possible. */
export class Listing {
  readonly threads = new Map<string, ThreadSummary>();
  readonly onDidChange = new Signal<string[]>();
  private readonly digests = new Map<string, Digest>();
  private readonly names: Names;
  private readonly terminalHistory: TerminalHistory;
  private readonly scans = new Lane();
  /** Reads of one thread run one at a time, so that an older read never replaces the digest of a newer one. */
  private readonly reads = new Lanes();
  private readonly nameReads = new Lane();
  private readonly changed = new Set<string>();
  private cacheLoaded = false;
  private unsaved = false;
  private disposed = false;

  constructor(
    private readonly options: { path: string; cacheFile: string | null; log: Log },
    private readonly folders: Folders,
    private readonly chains: Chains,
    private readonly problems: Problems,
  ) {
    this.names = new Names(options.path, problems);
    this.terminalHistory = new TerminalHistory(options.path);
  }

  async refresh(): Promise<void> {
    await this.scans.run(() => this.scan());
    void this.scans.run(() => this.save());
  }

  /** Reads these threads again if their files changed. The caller must have synced the folders first. */
  async update(threadIds: Iterable<string>): Promise<void> {
    await this.syncNames();
    for (const id of threadIds) {
      await this.read(this.sight(id));
      await breathe();
    }
    this.announce();
  }

  ownName({ id, forkedFromId, parentThreadId }: Pick<Digest, 'id' | 'forkedFromId' | 'parentThreadId'>): string | null {
    return this.names.has(id) ? this.names.own(id, forkedFromId ?? parentThreadId) : this.digests.get(id)?.name || null;
  }

  /** How a thread's current file stood when it was last read. */
  sightingOf(file: RolloutFile): Sighting | undefined {
    const digest = this.digests.get(file.threadId);
    return digest?.rolloutId === file.rolloutId ? digest : undefined;
  }

  async dispose(): Promise<void> {
    this.disposed = true;
    await this.scans.run(() => this.save());
  }

  private async scan(): Promise<void> {
    if (this.disposed) return;
    await Promise.all([this.folders.sync(), this.syncNames(), this.loadCache()]);
    const sightings: Sighting[] = [];
    const gone = [...this.digests.keys()].filter((id) => this.folders.filesOf(id).length === 0);
    for (const id of [...this.folders.threadIds(), ...gone]) {
      if (sightings.push(this.sight(id)) % 64 === 0) await breathe();
    }
    sightings.sort((a, b) => b.modifiedAt - a.modifiedAt);
    let batch = FIRST_BATCH;
    for (const [index, sighting] of sightings.entries()) {
      if (this.disposed) return;
      if (this.isCurrent(sighting)) this.summarise(sighting.id);
      else await this.read(sighting);
      if (index % 64 === 0) await breathe();
      if (this.changed.size < batch) continue;
      this.announce();
      batch *= 2;
    }
    this.announce();
  }

  private async syncNames(): Promise<void> {
    await this.nameReads.run(async () => {
      for (const id of await this.names.sync()) if (this.threads.has(id)) this.summarise(id);
    });
  }

  private sight(id: string): Sighting {
    try {
      const { size, mtimeMs } = fs.statSync(this.folders.filesOf(id)[0]?.path ?? '');
      return { id, size, modifiedAt: Math.floor(mtimeMs) };
    } catch {
      // No digest has this size, so the thread is read again, which finds out what became of its file.
      return { id, size: -1, modifiedAt: Date.now() };
    }
  }

  private isCurrent({ id, size, modifiedAt }: Sighting): boolean {
    const digest = this.digests.get(id);
    const rolloutId = this.folders.filesOf(id)[0]?.rolloutId;
    return digest?.size === size && digest.modifiedAt === modifiedAt && digest.rolloutId === rolloutId;
  }

  private async read(sighting: Sighting): Promise<void> {
    await this.reads.run(sighting.id, () => this.digest(sighting));
    this.summarise(sighting.id);
  }

  private async digest(sighting: Sighting): Promise<void> {
    if (this.isCurrent(sighting)) return;
    const { id } = sighting;
    const old = this.digests.get(id);
    const digest = await this.chains.read(id, 'own', (chain) =>
      readDigest(chain, sighting, this.terminalHistory, old).catch((error: unknown) => {
        this.problems.report(chain.file.path, error);
        return old;
      }),
    );
    if (digest) this.digests.set(id, digest);
    else this.digests.delete(id);
    this.unsaved ||= Boolean(digest ?? old);
  }

  private summarise(id: string): void {
    const digest = this.digests.get(id);
    const file = this.folders.filesOf(id)[0];
    if (!digest || !file) {
      if (this.threads.delete(id)) this.changed.add(id);
      return;
    }
    const { kind, client, forkedFromId, parentThreadId, cwd, createdAt, updatedAt, lastTurnStatus } = digest;
    const name = this.ownName(digest);
    const placeholder = forkedFromId ? 'New fork' : 'Untitled thread';
    const summary: ThreadSummary = {
      id,
      name: this.names.of(id) ?? name,
      title: (name && oneLine(name)) || digest.prompt || oneLine(digest.nickname ?? '') || placeholder,
      cwd,
      kind,
      client,
      archived: file.archived,
      forkedFromId,
      parentThreadId,
      createdAt,
      updatedAt,
      lastTurnStatus,
    };
    const before = this.threads.get(id);
    if (before && isDeepStrictEqual(summary, before)) return;
    this.threads.set(id, summary);
    this.changed.add(id);
  }

  private announce(): void {
    const ids = [...this.changed];
    this.changed.clear();
    if (ids.length > 0 && !this.disposed) this.onDidChange.fire(ids);
  }

  private async loadCache(): Promise<void> {
    const { cacheFile, path } = this.options;
    if (!cacheFile || this.cacheLoaded) return;
    await loadDigests(cacheFile, path, (digest) => this.digests.has(digest.id) || this.digests.set(digest.id, digest));
    this.cacheLoaded = true;
  }

  /** This runs only after a scan and on exit, because an append must not cost a write of every thread's digest. */
  private async save(): Promise<void> {
    const { cacheFile, path, log } = this.options;
    if (!cacheFile || !this.cacheLoaded || !this.unsaved) return;
    this.unsaved = false;
    await saveDigests(cacheFile, path, [...this.digests.values()]).catch((error: unknown) =>
      log.warn(`Cannot save the thread list's cache, so the next start will be slower: ${messageOf(error)}`),
    );
  }
}
