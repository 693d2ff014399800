import fs from 'node:fs';
import { nameIn } from '../../base/disk/nameIn';
import { isWithin, pathKey } from '../../base/disk/pathKey';
import { realPath } from '../../base/disk/realPath';
import { Lanes } from '../../base/lanes';
import { MAX_FILE_BYTES, readFile } from '../../git/disk';
import { type TurnSave, withSave } from '../../model/forks/authorship';
import type { Entry, Snapshot, Tree } from '../../model/forks/snapshot';
import type { TurnFiles } from '../storage/fileFormats';
import type { RecordStore } from '../storage/recordStore';
import type { Snapshots } from './snapshots';

/** A turn that ends unseen never gets an end, so one is not taken to be running for longer than this. */
const LONGEST_TURN_MS = 86_400_000;

/** The file's path from the checkout's root. */

/**
 * Records each of the user's saves with the turns that are running in its checkout, with the file's content on both sides.
 * That is what tells the user's lines from a turn's in one file.
 */
export class TurnSaves {
  /** By file, what was on disk just before an editor began to save it. */
  private readonly replaced = new Map<string, { at: number; content: Buffer }>();
  private readonly lanes = new Lanes();

  constructor(
    private readonly turns: RecordStore<TurnFiles>,
    private readonly snapshots: Snapshots,
    private readonly privateFolders: string[],
  ) {}

  /** It is synchronous, as the editor writes the file as soon as it returns. */
  expect(given: string): void {
    const found = fs.statSync(given, { throwIfNoEntry: false });
    if (!found?.isFile() || found.size > MAX_FILE_BYTES) return;
    const [file, at] = [fs.realpathSync.native(given), Date.now()];
    const isPrivate = this.privateFolders.some((folder) => isWithin(pathKey(file), pathKey(folder)));
    this.replaced.delete(given);
    if (!isPrivate && this.runningAt(file, at).length > 0)
      this.replaced.set(given, { at, content: fs.readFileSync(file) });
  }

  /** A file's saves are recorded in order, each with what it replaced, even if the next begins meanwhile. */
  note(given: string, at: number): Promise<void> {
    const old = this.replaced.get(given);
    this.replaced.delete(given);
    return this.lanes.run(given, async () => {
      const file = await realPath(given);
      for (const { turnId, start } of this.runningAt(file, old?.at ?? at)) {
        const name = nameIn(start.root, file);
        // Without its content the whole file counts as the user's, which is better than no record of the save.
        const save = { path: name, at, ...(old && (await this.sidesOf(start, name, old.content).catch(() => {}))) };
        await this.turns.update(turnId, (now) =>
          now ? { ...now, saves: withSave(now.saves ?? [], save) } : undefined,
        );
      }
    });
  }

  private runningAt(file: string, at: number): { turnId: string; start: Snapshot }[] {
    this.turns.refresh();
    return this.turns.values().flatMap(({ turnId, start, end }) => {
      const isRunning = start && (end?.at ?? start.at + LONGEST_TURN_MS) >= at;
      return isRunning && isWithin(pathKey(file), pathKey(start.root)) ? { turnId, start } : [];
    });
  }

  /** Only a file that a snapshot would have is copied, as an ignored one may hold a secret. */
  private async sidesOf(start: Snapshot, name: string, old: Buffer): Promise<Pick<TurnSave, 'before' | 'after'>> {
    const store = this.snapshots.store(start.store);
    const file = await readFile(start.root, name);
    if (!file || typeof file === 'string') return {};
    if (!(await this.snapshots.wouldHold(start.root, name))) return {};
    const entryOf = async (content: Buffer): Promise<Entry> => ({ mode: file.mode, id: await store.write(content) });
    return { before: await entryOf(old), after: await entryOf(file.content) };
  }
}

/** For each store, a tree of the contents that these turns' saves name. */
export function savedTrees(snapshots: Snapshots, turns: TurnFiles[]): Promise<Tree[]> {
  const sides = new Map<string, Entry[]>();
  for (const { start, saves = [] } of turns) {
    const entries = saves.flatMap(({ before, after }) => [before ?? [], after ?? []].flat());
    if (start && entries.length > 0) sides.set(start.store, [...(sides.get(start.store) ?? []), ...entries]);
  }
  return Promise.all(
    [...sides].map(async ([store, entries]) => ({
      store,
      tree: await snapshots.store(store).treeOf(entries.map((entry, at) => [String(at), entry])),
    })),
  );
}
