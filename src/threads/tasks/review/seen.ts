import fs from 'node:fs';
import path from 'node:path';
import { Lane, Lanes } from '../../../base/lanes';
import { Signal } from '../../../base/signal';
import { attributesOf } from '../../../git/attributes';
import { blobId, MAX_FILE_BYTES, statOf } from '../../../git/disk';
import { carry } from '../../../git/store/carry';
import { inReviewOrder, isGenerated, type ReviewFile, type ReviewList } from '../../../model/forks/reviewList';
import { type Change, sameEntry, someOf } from '../../../model/forks/snapshot';
import type { FileRecords } from '../../snapshots/fileRecords';
import type { Snapshots } from '../../snapshots/snapshots';
import type { Catalog } from '../../status/catalog';
import type { SeenFile, SeenFiles } from '../../storage/seenFormat';
import type { Changes, LiveChanges } from '../changes';
import type { Inspections } from '../state/inspections';
import { baseIn, onPresentBase, type Work, withNews } from './news';

const GENERATED = 'linguist-generated';
/** No blob has a large file's content, so only the presence of each side is told. */
const LARGE = { mode: '100644', id: '' };
/** The list of a task with this many files is read as soon as a screen has shown the task, so that it opens at once. */
const MANY_FILES = 100;

interface Parts {
  catalog: Pick<Catalog, 'state'>;
  files: Pick<Changes, 'liveChanges'>;
  inspections: Inspections;
  records: FileRecords;
  snapshots: Snapshots;
}

type Lists = Pick<SeenFiles, 'viewed' | 'opened'>;

function versionOf({ path: name, from, before, after, stamp }: ReviewFile): SeenFile {
  return stamp ? { path: name, before: null, after: null, stamp } : { path: name, from, before, after };
}

/** Takes out whatever is about these files, under either of their names. */
function without(list: SeenFile[], files: (Pick<SeenFile, 'path' | 'from'> & Partial<ReviewFile>)[]): SeenFile[] {
  const names = new Set(files.flatMap(({ path: name, from, news }) => [name, from ?? name, news?.from ?? name]));
  return list.filter((each) => !names.has(each.path) && !names.has(each.from ?? ''));
}

/** What the user has seen of each thread's work. */
export class Seen {
  /** Fires with the thread's id. */
  readonly onDidChange = new Signal<string>();
  /** A list waits for a change of the user's to be noted, so that the change is never shown as new. */
  private readonly lanes = new Lanes();
  private readonly lists = new WeakMap<LiveChanges, { viewed: string; list: ReviewList }>();
  private readonly counts = new Map<string, { found: object; record: SeenFiles; count: number | null }>();
  private readonly counting = new Lane();

  constructor(private readonly parts: Parts) {
    parts.records.seen.onDidChange.on(({ threadId }) => this.onDidChange.fireSoon(threadId));
    parts.inspections.onDidRead.on(({ task: { threadId, last }, paths }) => {
      if (paths.length >= MANY_FILES && !last && !parts.catalog.state(threadId).working)
        this.list(threadId).catch(() => {});
    });
  }

  /** As the files are now. From now on, other windows' marks are followed too. */
  list(threadId: string): Promise<ReviewList> {
    this.parts.records.seen.watch();
    return this.lanes.run(threadId, async () => {
      const live = await this.parts.files.liveChanges(threadId);
      const seen = this.recordOf(threadId, live.store).viewed;
      const [known, viewed] = [this.lists.get(live), JSON.stringify(seen)];
      const list = known?.viewed === viewed ? known.list : await this.listOf(threadId, live, seen);
      this.lists.set(live, { viewed, list });
      return list;
    });
  }

  /** How many of a task's files are not viewed. It answers at once, and fires when it knows better. */
  count(threadId: string): number | null {
    const { inspections, records } = this.parts;
    const task = records.tasks.get(threadId);
    const found = task && !task.last ? inspections.of(task, true) : null;
    records.seen.watch();
    const record = records.seen.get(threadId);
    if (!found || !record) return found?.changes?.files ?? null;
    const known = this.counts.get(threadId);
    if (known?.found === found && known.record === record) return known.count;
    const asked = { found, record, count: known?.count ?? null };
    this.counts.set(threadId, asked);
    const recount = async (): Promise<void> => {
      if (this.counts.get(threadId) !== asked) return;
      const count = (await this.list(threadId)).files.filter(({ news }) => news).length;
      if (count === asked.count) return;
      asked.count = count;
      this.onDidChange.fire(threadId);
    };
    this.counting.run(recount).catch(() => {});
    return asked.count;
  }

  /** Marks these files, or all of them, as they are now. */
  async markPaths(threadId: string, paths?: string[]): Promise<void> {
    const list = await this.list(threadId);
    const names = paths?.map((each) => (list.root ? path.relative(list.root, path.resolve(list.root, each)) : each));
    const wanted = names && new Set(names.map((name) => name.replaceAll(path.sep, '/')));
    const listed = new Set(list.files.flatMap(({ path: name, from, news }) => [name, from, news?.from]));
    const unknown = [...(wanted ?? [])].filter((name) => !listed.has(name));
    if (unknown.length > 0) throw new Error(`The thread has not changed ${someOf(unknown)}, so nothing was marked.`);
    const isWanted = ({ path: name, from, news }: ReviewFile): boolean =>
      !wanted || [name, from, news?.from].some((each) => each && wanted.has(each));
    await this.mark(list, list.files.filter(isWanted));
  }

  /** Marks these files as the list has them, whatever has been written since. */
  mark(list: ReviewList, files: ReviewFile[]): Promise<void> {
    return this.change(list, ({ viewed, opened }) => ({
      viewed: [...without(viewed, files), ...files.map(versionOf)],
      opened: without(opened, files),
    }));
  }

  /** All of each file's change is new again. */
  unmark(list: ReviewList, files: ReviewFile[]): Promise<void> {
    // An entry with no change keeps an earlier mark from being found under a name that the target has changed.
    const blanks = files.flatMap(({ path: name, from = name, before, stamp }) =>
      stamp ? [] : { path: from, before, after: before },
    );
    return this.change(list, ({ viewed, opened }) => ({ viewed: [...without(viewed, files), ...blanks], opened }));
  }

  /** This version of the file is on the user's screen. */
  noteOpened(list: ReviewList, file: ReviewFile): Promise<void> {
    return this.change(list, ({ viewed, opened }) => ({
      viewed,
      opened: [...without(opened, [file]), ...(file.news ? [versionOf(file)] : [])],
    }));
  }

  /** Marks the opened files, or that one of them, each as it was when it was opened. */
  markOpened(threadId: string, only?: ReviewFile): Promise<void> {
    return this.lanes.run(threadId, async () => {
      const record = this.parts.records.seen.get(threadId);
      if (!record) return;
      await this.write(record, ({ viewed, opened }) => {
        const files = opened.filter((each) => each.path === (only ?? each).path);
        const gone = only && files.length > 0 ? [only] : files;
        return { viewed: [...without(viewed, gone), ...files], opened: without(opened, files) };
      });
    });
  }

  /**
   * The user has made these changes in the files, as by dropping a hunk, so they are not new to them. Their sides must be in
   * the store. It is not for putting back what Codex wrote, which the user may never have read.
   */
  noteOwn(threadId: string, changes: Change[]): Promise<void> {
    return this.lanes.run(threadId, async () =>
      this.follow(threadId, await this.parts.files.liveChanges(threadId), changes, 'change'),
    );
  }

  /** Call it just before an editor writes a file of the thread's, and call what it returns just after. */
  expectSave(threadId: string, file: string): () => Promise<void> {
    const read = (): Buffer | null => {
      const found = fs.lstatSync(file, { throwIfNoEntry: false });
      return found?.isFile() && found.size <= MAX_FILE_BYTES ? fs.readFileSync(file) : null;
    };
    const old = read();
    return async () => {
      const saved = read();
      if (!old || !saved || old.equals(saved)) return;
      await this.lanes.run(threadId, async () => {
        const live = await this.parts.files.liveChanges(threadId);
        const work = await this.workOf(live);
        const name = path.relative(live.root ?? '', fs.realpathSync.native(file)).replaceAll(path.sep, '/');
        // An ignored file is in no snapshot, and may hold a secret.
        const { mode } = work.files.get(name) ?? {};
        if (!mode) return;
        await work.store.writing(async (write) => void (await Promise.all([old, saved].map(write))));
        const isNew = old.length === 0 && !baseIn(work, name);
        const change = {
          path: name,
          before: isNew ? null : { mode, id: blobId(old) },
          after: { mode, id: blobId(saved) },
        };
        // To edit one line of Codex's is not to have read the lines around it.
        await this.follow(threadId, live, [change], 'into');
      });
    };
  }

  /** For a thread that goes on under another id. It is safe to repeat. */
  async handOver(from: string, to: string): Promise<void> {
    const record = this.parts.records.seen.get(from);
    if (record && from !== to) await this.change({ threadId: to, store: record.store }, () => record);
  }

  async drained(): Promise<void> {
    this.counts.clear();
    await this.lanes.drained();
  }

  private recordOf(threadId: string, store: string): Lists {
    const record = this.parts.records.seen.get(threadId);
    return record?.store === store ? record : { viewed: [], opened: [] };
  }

  private change(owner: { threadId: string; store: string }, change: (now: Lists) => Lists): Promise<void> {
    return this.lanes.run(owner.threadId, () => this.write(owner, change));
  }

  private async write(
    { threadId, store }: { threadId: string; store: string },
    change: (now: Lists) => Lists,
  ): Promise<void> {
    await this.parts.records.seen.update(threadId, () => {
      const now = this.recordOf(threadId, store);
      const { viewed, opened } = change(now);
      const isSame = JSON.stringify([viewed, opened]) === JSON.stringify([now.viewed, now.opened]);
      return isSame ? undefined : { threadId, store, at: Date.now(), viewed, opened };
    });
  }

  private async workOf({ store: name, root, tree, changes }: LiveChanges, only?: string[]): Promise<Work> {
    const store = this.parts.snapshots.store(name);
    const byPath = new Map(changes.map((change) => [change.path, change]));
    return { store, root, changes: byPath, files: await store.entriesIn(tree, only) };
  }

  private async listOf(threadId: string, live: LiveChanges, seen: SeenFile[]): Promise<ReviewList> {
    const { root, store, tree, changes, oversized } = live;
    const { git } = this.parts.snapshots.store(store);
    const small = seen.filter(({ path: name, stamp }) => !stamp && !oversized.includes(name));
    const names = changes.map((change) => change.path);
    const [files, large, attributes] = await Promise.all([
      this.workOf(
        live,
        [...changes, ...small].flatMap((each) => [each.path, ...(each.from ? [each.from] : [])]),
      ).then((work) => withNews(work, small)),
      this.largeIn(live, seen),
      root ? attributesOf(git, { cwd: root }, [GENERATED], names) : null,
    ]);
    const all = [...files, ...large].map((file) => ({
      ...file,
      isGenerated: isGenerated(file.path, attributes?.get(file.path)?.[GENERATED]),
    }));
    const hasEarlier = seen.some(({ from, before, after, stamp }) => from || stamp || !sameEntry(before, after));
    return {
      threadId,
      store,
      root,
      tree,
      files: all.sort(inReviewOrder),
      hasEarlier,
      shares: live.shares,
      uncompared: live.large ? [] : oversized,
    };
  }

  private async largeIn(
    { root, large = [] }: LiveChanges,
    seen: SeenFile[],
  ): Promise<Omit<ReviewFile, 'isGenerated'>[]> {
    return Promise.all(
      large.map(async ({ path: name, before, after }) => {
        const stats = root ? await statOf(root, name) : null;
        const stamp = `${stats?.size} ${stats?.mtimeMs}`;
        const change = { path: name, before: before && LARGE, after: after && LARGE, lines: null };
        const isViewed = seen.some((each) => each.path === name && each.stamp === stamp);
        return { ...change, stamp, news: isViewed ? null : change };
      }),
    );
  }

  /** Makes the user's changes in the versions that they have seen. */
  private async follow(
    threadId: string,
    live: LiveChanges,
    changes: Change[],
    winner: 'change' | 'into',
  ): Promise<void> {
    const work = await this.workOf(live);
    const record = this.recordOf(threadId, live.store);
    const followed = async (list: SeenFile[], isComplete: boolean): Promise<SeenFile[]> => {
      const known = new Map((await onPresentBase(work, list)).map((each) => [each.path, each]));
      const renamed = new Set([...known.values()].map(({ from }) => from));
      const steps = changes.flatMap((change) => {
        const base = baseIn(work, change.path);
        const blank = { path: change.path, before: base, after: renamed.has(change.path) ? null : base };
        const seen = known.get(change.path) ?? (isComplete ? blank : null);
        // A part of a new file that the user has not seen leaves all the rest of it new.
        return seen && (seen.after || !change.before || !change.after) ? { ...change, into: seen.after, seen } : [];
      });
      const carried = await carry(work.store, work.root, steps, winner);
      return steps.map(({ seen }) => ({ ...seen, after: carried.get(seen.path) ?? null }));
    };
    const [viewed, opened] = [await followed(record.viewed, true), await followed(record.opened, false)];
    const replaced = (list: SeenFile[], files: SeenFile[]): SeenFile[] => [
      ...list.filter((each) => !files.some(({ path: name }) => name === each.path)),
      ...files,
    ];
    await this.write({ threadId, store: live.store }, (now) => ({
      viewed: replaced(now.viewed, viewed),
      opened: replaced(now.opened, opened),
    }));
  }
}
