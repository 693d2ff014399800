import { randomUUID } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import { hostname } from 'node:os';
import path from 'node:path';
import { checkoutOf } from '../../base/disk/checkout';
import { nameIn } from '../../base/disk/nameIn';
import { isWithin, pathKey } from '../../base/disk/pathKey';
import { realPath } from '../../base/disk/realPath';
import { processExists } from '../../base/process/processExists';
import { sameMembers } from '../../base/sameMembers';
import { SAVED_FILES, type SavedFiles, UNSAVED_FILES, type UnsavedFiles } from '../storage/fileFormats';
import { RecordStore } from '../storage/recordStore';
import type { TurnSaves } from './turnSaves';

/** For each checkout. The files that were saved longest ago are forgotten first. */
export const MOST_SAVED = 2000;
/** A process id can be used again, so a window with unsaved files also says this often that it is still there. */
const HEARTBEAT_MS = 60_000;
const SILENT_MS = 10 * HEARTBEAT_MS;

export type Save = SavedFiles['saves'][number];

function isOpen({ host, pid, at }: UnsavedFiles): boolean {
  return Date.now() - at < SILENT_MS && (host !== hostname() || processExists(pid));
}

/** How each window tells the others, and the keeper, which files the user has saved and which are unsaved now. */
export class Saves {
  private readonly saved: RecordStore<SavedFiles>;
  private readonly windows: RecordStore<UnsavedFiles>;
  private readonly id = randomUUID();
  /** By file, the change time of what an editor is about to replace. */
  private readonly replaced = new Map<string, number>();
  private own: string[] = [];
  private heartbeat: NodeJS.Timeout | undefined;

  constructor(
    storage: string,
    warn: (text: string) => void,
    private readonly turns?: TurnSaves,
  ) {
    this.saved = new RecordStore(storage, SAVED_FILES, warn);
    this.windows = new RecordStore(storage, UNSAVED_FILES, warn);
  }

  /** An editor is about to write this file. */
  expect(file: string): void {
    const found = statSync(file, { throwIfNoEntry: false });
    if (found) this.replaced.set(file, found.size > 0 ? found.ctimeMs : 0);
    this.turns?.expect(file);
  }

  /** The user has saved, made, moved or deleted this file or folder. Outside a checkout nothing is recorded. */
  async note(given: string, at = Date.now()): Promise<void> {
    const over = this.replaced.get(given);
    const left = this.replaced.delete(given) ? statSync(given, { throwIfNoEntry: false })?.ctimeMs : undefined;
    const edits = over === undefined || left === undefined ? undefined : { over, left };
    await Promise.all([this.turns?.note(given, at), realPath(given).then((file) => this.list({ file, at, edits }))]);
  }

  /** The last save of each file below a folder, in any window. `folder` and each `file` are absolute, with no link in them. */
  savedIn(folder: string, since = 0): Save[] {
    const key = pathKey(folder);
    this.saved.refresh();
    return this.saved
      .values()
      .filter(({ root }) => isWithin(root, key) || isWithin(key, root))
      .flatMap(({ saves }) => saves.filter(({ file, at }) => at >= since && isWithin(pathKey(file), key)));
  }

  /** All the files that have unsaved changes in this window. It writes only if they are not the same as before. */
  async setUnsaved(files: string[]): Promise<void> {
    const distinct = [...new Set(files)];
    if (sameMembers(distinct, this.own)) return;
    this.own = distinct;
    clearInterval(this.heartbeat);
    if (distinct.length > 0) this.heartbeat = setInterval(() => this.publish().catch(() => {}), HEARTBEAT_MS).unref();
    await this.publish();
  }

  /** The files with unsaved changes in any open window, as their editors name them. `own` are this window's. */
  unsaved(own = this.own): string[] {
    this.windows.refresh();
    const others = this.windows.values().filter((window) => window.id !== this.id && isOpen(window));
    return [...new Set([...own, ...others.flatMap(({ files }) => files)])];
  }

  /** Those of `unsaved` that are in a checkout, by their paths from its root. */
  async unsavedIn(root: string, own = this.own): Promise<string[]> {
    const [top = root, ...files] = await Promise.all([root, ...this.unsaved(own)].map(realPath));
    return files.filter((file) => isWithin(pathKey(file), pathKey(top))).map((file) => nameIn(top, file));
  }

  /** Forgets the windows and the checkouts that have gone. */
  async prune(): Promise<void> {
    for (const store of [this.saved, this.windows]) store.refresh();
    for (const { root } of this.saved.values()) if (!existsSync(root)) await this.saved.update(root, () => null);
    for (const { id } of this.windows.values().filter((window) => !isOpen(window)))
      await this.windows.update(id, (now) => (now && !isOpen(now) ? null : undefined));
  }

  async dispose(): Promise<void> {
    await this.setUnsaved([]).catch(() => {});
    await Promise.all([this.saved.dispose(), this.windows.dispose()]);
  }

  private async list(save: Save): Promise<void> {
    const root = (await checkoutOf(path.dirname(save.file)))?.root;
    if (!root) return;
    await this.saved.update(root, (known) => {
      const others = known?.saves.filter(({ file }) => file !== save.file) ?? [];
      const last = known?.saves.find(({ file }) => file === save.file)?.edits;
      const edits = last && last.left === save.edits?.over ? { ...save.edits, over: last.over } : save.edits;
      return { root, saves: [...others, { ...save, edits }].slice(-MOST_SAVED) };
    });
  }

  private async publish(): Promise<void> {
    const { id } = this;
    await this.windows.update(id, () =>
      this.own.length > 0 ? { id, host: hostname(), pid: process.pid, at: Date.now(), files: this.own } : null,
    );
  }
}
