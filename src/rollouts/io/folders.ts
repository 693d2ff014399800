import fs from 'node:fs';
import path from 'node:path';
import { Lane } from '../../base/lanes';
import { Signal } from '../../base/signal';
import { breathe } from '../../base/timeSlice';
import { isMissing, type Problems } from './problems';
import { byCurrency, parseRolloutName, type RolloutFile } from './rolloutFile';

/** Rollouts are filed by year, month and day. Stopping at this depth also ends a loop of symbolic links. */
const DEPTH = 3;
/** A folder can change twice within one tick of its clock, which is two seconds on the coarsest file systems. */
const CLOCK_TICK_MS = 2000;

interface Listing {
  /** The folder's modification time, or null while that is so recent that another change might not alter it. */
  settledAt: number | null;
  files: Map<string, RolloutFile>;
  /** The entries that are not rollouts. Visiting them finds out which are really folders. */
  folders: string[];
}

/** Knows which rollout files exist, from their names alone. */
export class Folders {
  /** Fires with a thread's id when one of its files appears or disappears. */
  readonly onDidChangeFiles = new Signal<string>();
  /** This is false while some folder cannot be listed. A thread with no known file may then still have one. */
  complete = true;
  private readonly listings = new Map<string, Listing>();
  private readonly byThread = new Map<string, RolloutFile[]>();
  private readonly revisedThreads = new Map<string, string>();
  private readonly lane = new Lane();
  private removals = 0;

  constructor(
    readonly home: string,
    private readonly problems: Problems,
  ) {}

  paths(): Iterable<string> {
    return this.listings.keys();
  }

  threadIds(): Iterable<string> {
    return this.byThread.keys();
  }

  /** Returns a thread's files, with the current one first. */
  filesOf(threadId: string): readonly RolloutFile[] {
    return this.byThread.get(threadId) ?? [];
  }

  rollout(rolloutId: string): RolloutFile | undefined {
    return this.filesOf(this.revisedThreads.get(rolloutId) ?? rolloutId).find((file) => file.rolloutId === rolloutId);
  }

  fileAt(folder: string, name: string): RolloutFile | undefined {
    return this.listings.get(folder)?.files.get(name);
  }

  /** Catches up with the disk. It costs one stat a folder, and lists only those that changed. */
  async sync(): Promise<void> {
    await this.lane.run(async () => {
      // A file that moved to a folder we had already visited would seem gone, so any removal causes another pass.
      for (let before = -1; before !== this.removals; ) {
        before = this.removals;
        this.complete = true;
        await this.visit(path.join(this.home, 'sessions'), false, DEPTH);
        await this.visit(path.join(this.home, 'archived_sessions'), true, DEPTH);
      }
    });
  }

  private async visit(folder: string, archived: boolean, depth: number): Promise<void> {
    try {
      const stats = fs.statSync(folder, { throwIfNoEntry: false });
      if (!stats?.isDirectory()) return this.forget(folder);
      if (this.listings.get(folder)?.settledAt !== stats.mtimeMs) await this.list(folder, archived, stats.mtimeMs);
      this.problems.clear(folder);
    } catch (error) {
      if (isMissing(error)) return this.forget(folder);
      this.complete = false;
      this.problems.report(folder, error);
    }
    if (depth === 0) return;
    await breathe();
    for (const child of this.listings.get(folder)?.folders ?? []) await this.visit(child, archived, depth - 1);
  }

  private async list(folder: string, archived: boolean, mtimeMs: number): Promise<void> {
    const old = this.listings.get(folder);
    const settledAt = Date.now() - mtimeMs > CLOCK_TICK_MS ? mtimeMs : null;
    const listing: Listing = { settledAt, files: new Map(), folders: [] };
    for (const name of fs.readdirSync(folder)) {
      const known = old?.files.get(name);
      const file = known ?? parseRolloutName(folder, name, archived);
      if (file) listing.files.set(name, file);
      else listing.folders.push(folder + path.sep + name);
      if (file && !known) this.add(file);
      if (listing.files.size % 256 === 255) await breathe();
    }
    this.listings.set(folder, listing);
    for (const [name, file] of old?.files ?? []) if (!listing.files.has(name)) this.remove(file);
    const kept = new Set(listing.folders);
    for (const child of old?.folders ?? []) if (!kept.has(child)) this.forget(child);
  }

  private forget(folder: string): void {
    const listing = this.listings.get(folder);
    this.listings.delete(folder);
    this.problems.clear(folder);
    for (const file of listing?.files.values() ?? []) this.remove(file);
    for (const child of listing?.folders ?? []) this.forget(child);
  }

  private add(file: RolloutFile): void {
    const others = this.byThread.get(file.threadId);
    this.byThread.set(file.threadId, others ? [...others, file].sort(byCurrency) : [file]);
    if (file.rolloutId !== file.threadId) this.revisedThreads.set(file.rolloutId, file.threadId);
    this.onDidChangeFiles.fire(file.threadId);
  }

  private remove(file: RolloutFile): void {
    const others = this.filesOf(file.threadId).filter((other) => other !== file);
    if (others.length > 0) this.byThread.set(file.threadId, others);
    else this.byThread.delete(file.threadId);
    this.removals++;
    this.problems.clear(file.path);
    this.onDidChangeFiles.fire(file.threadId);
  }
}
