import { isDeepStrictEqual } from 'node:util';
import { pathKey } from '../../base/disk/pathKey';
import { Signal } from '../../base/signal';
import type { Backlog, Entry } from '../../model/backlog/entry';
import { BACKLOG } from '../storage/backlogFormat';
import { RecordStore } from '../storage/recordStore';

/** The records of each repository's waiting tasks. Any process can add to one or change it; `BacklogRunner` runs it. */
export class Backlogs {
  readonly onDidChange = new Signal();
  private readonly store: RecordStore<Backlog>;

  constructor(private readonly options: { storage: string; workspace: string; warn(text: string): void }) {
    this.store = new RecordStore(options.storage, BACKLOG, options.warn);
    this.store.onDidChange.on(() => this.onDidChange.fireSoon());
  }

  /** As on disk now. */
  read(repository: string): Entry[] {
    return this.store.get(pathKey(repository))?.entries ?? [];
  }

  /** As last read, which `watch` keeps current. */
  known(): Backlog[] {
    return this.store.values();
  }

  all(): Backlog[] {
    this.store.refresh();
    return this.known();
  }

  find(taskId: string): { repository: string; entry: Entry } | null {
    for (const { repository, entries } of this.all()) {
      const entry = entries.find(({ id }) => id === taskId);
      if (entry) return { repository, entry };
    }
    return null;
  }

  /** With `adopts`, this workspace's keeper is the one to carry the backlog out from now on. */
  async change(repository: string, change: (entries: Entry[]) => Entry[], adopts = false): Promise<void> {
    const { workspace } = this.options;
    await this.store.update(pathKey(repository), (stored) => {
      const entries = change(stored?.entries ?? []);
      if (isDeepStrictEqual(entries, stored?.entries ?? [])) return undefined;
      return entries.length === 0
        ? null
        : { repository, workspace: adopts || !stored ? workspace : stored.workspace, entries };
    });
  }

  /** False if the entry has gone, or `change` gives nothing for it as it is on disk. */
  async amend(repository: string, id: string, change: (now: Entry) => Partial<Entry> | false): Promise<boolean> {
    let applies = false;
    await this.change(repository, (entries) => {
      const now = entries.find((entry) => entry.id === id);
      const changes = now && change(now);
      applies = Boolean(changes);
      return entries.map((entry) => (entry === now ? { ...entry, ...changes } : entry));
    });
    return applies;
  }

  watch(): void {
    this.store.watch();
  }

  dispose(): Promise<void> {
    return this.store.dispose();
  }
}
