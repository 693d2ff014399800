import { availableParallelism, loadavg } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { Lane } from '../../base/lanes';
import { type Log, messageOf } from '../../base/log';
import { breathe } from '../../base/timeSlice';
import type { Chains } from '../history/chain';
import type { Folders } from '../io/folders';
import type { RolloutFile } from '../io/rolloutFile';
import type { Listing } from '../listing/listing';
import { gramsOf } from './grams';
import { updateIndex } from './indexer';
import { keyOf, Packs, type Stamp, stampOnDisk } from './packs';

/** The index is brought up to date this long after the last search, when the user has stopped typing. */
const UPDATE_DELAY_MS = 3000;
const PAUSE_MS = 200;
/** With no search, it is built once the window is this old and half the cores are free. Windows reports no load. */
const IDLE_MS = 60_000;
/** A file that changed this recently is looked at for each search, in case no watch has told of its latest change. */
const RECENT_MS = 86_400_000;
/** Bases can form a circle. */
const MAX_BASES = 100;

/** Whether a thread may hold a phrase, in its own files or also in those that it builds on. Undefined if that is not known. */
export type Verdict = (threadId: string, reach: 'own' | 'inherited') => boolean | undefined;

/** Rules out the files that cannot hold a phrase. It is disposable, and says nothing of a file that has changed. */
export class SearchIndex {
  private readonly packs: Packs;
  private readonly updates = new Lane();
  private timer: NodeJS.Timeout | undefined;
  private searches = 0;
  private disposed = false;

  constructor(
    folder: string,
    private readonly sources: { folders: Folders; chains: Chains; listing: Listing; log: Log },
  ) {
    this.packs = new Packs(folder, sources.log);
  }

  /** Reads the packs' tables, which the first search would otherwise wait for, and plans to bring them up to date. */
  load(): Promise<void> {
    const ifIdle = (): unknown =>
      (loadavg()[0] ?? 0) < availableParallelism() / 2 ? this.update() : this.timer?.refresh();
    if (!this.disposed) this.timer ??= setTimeout(ifIdle, IDLE_MS).unref();
    return this.packs.sync();
  }

  /** The listing must be current. */
  async judge(phrase: string): Promise<Verdict> {
    const grams = gramsOf(phrase);
    const { packs } = this;
    const { folders, listing } = this.sources;
    await packs.sync();
    if (grams.short.length === 0 || packs.all.size === 0) return () => undefined;
    const matching = await packs.matching(grams);
    const recently = Date.now() - RECENT_MS;

    function ofFile(file: RolloutFile, seen: Stamp | undefined, basesLeft: number): boolean | undefined {
      const parts = packs.covering(keyOf(file), seen && seen.modifiedAt < recently ? seen : stampOnDisk(file));
      if (!parts) return undefined;
      for (const { pack, part, isBlank } of parts) {
        const found = isBlank ? undefined : matching.get(pack)?.has(part);
        if (found !== false) return found;
      }
      const baseId = parts[0]?.part.base;
      if (basesLeft === 0 || baseId === undefined) return false;
      const base = basesLeft > 1 ? folders.rollout(baseId) : undefined;
      return base && ofFile(base, undefined, basesLeft - 1);
    }
    return (threadId, reach) => {
      const files = folders.filesOf(threadId);
      for (const file of files) {
        const seen = files.length === 1 ? listing.sightingOf(file) : undefined;
        const verdict = ofFile(file, seen, reach === 'own' ? 0 : MAX_BASES);
        if (verdict !== false) return verdict;
      }
      return false;
    };
  }

  /** Gives way to a search, and updates the index afterwards. Call the result when the search has ended. */
  giveWay(): () => void {
    this.searches++;
    clearTimeout(this.timer);
    return () => {
      clearTimeout(this.timer);
      if (--this.searches === 0 && !this.disposed)
        this.timer = setTimeout(() => this.updates.length < 2 && this.update(), UPDATE_DELAY_MS).unref();
    };
  }

  /** Never rejects. */
  update(): Promise<void> {
    const { packs, sources } = this;
    const mayGoOn = async (): Promise<boolean> => {
      await breathe();
      while (this.searches > 0 && !this.disposed) await sleep(PAUSE_MS);
      return !this.disposed;
    };
    return this.updates
      .run(() => (this.disposed ? undefined : updateIndex({ ...sources, packs, mayGoOn })))
      .catch((error: unknown) => sources.log.warn(`Searches stay slow, for want of an index: ${messageOf(error)}`));
  }

  async dispose(): Promise<void> {
    this.disposed = true;
    clearTimeout(this.timer);
    await this.updates.passed;
  }
}
