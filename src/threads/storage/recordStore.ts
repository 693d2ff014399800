import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
// Reached through `z.core`, it would bring all of zod's locales into the bundles.
import { $ZodError } from 'zod/v4/core';
import { type Lock, LockLostError, withLock } from '../../base/disk/lock';
import { replaceFile } from '../../base/disk/replaceFile';
import { Lanes } from '../../base/lanes';
import { messageOf } from '../../base/log';
import { Signal } from '../../base/signal';

const Envelope = z.object({ version: z.int().check(z.positive()), key: z.string(), value: z.unknown() });

export interface Format<T> {
  /** What a record is to the user, such as "message". */
  noun: string;
  /** The name of its folder in the storage. */
  folder: string;
  /** The shape of the current version. */
  schema: z.ZodMiniType<T>;
  /** The first turns a record of version 1 into version 2, and so on. Adding one raises the version. */
  upgrades?: ((older: unknown) => unknown)[];
}

/**
 * A folder of small JSON records that every window shares: one file a record, private to the user, replaced atomically.
 * Reads are synchronous, so that a slow read can never put older content over a newer write.
 */
export class RecordStore<T> {
  /** Fires with a changed record, or with the last value of a removed one. */
  readonly onDidChange = new Signal<T>();
  /** Fires for a change that this store did not make. A record that is new or removed is null on one side. */
  readonly onChangedElsewhere = new Signal<{ key: string; before: T | null; after: T | null }>();
  private readonly cache = new Map<string, { stamp: string; key?: string; value: T | null; newer?: unknown }>();
  private readonly lanes = new Lanes();
  private readonly folder: string;
  private watcher: fs.FSWatcher | null = null;

  constructor(
    storage: string,
    private readonly format: Format<T>,
    private readonly warn: (text: string) => void,
  ) {
    this.folder = path.join(storage, format.folder);
  }

  /** As on disk now. */
  get(key: string): T | null {
    return this.load(fileName(key));
  }

  /** As last read; `refresh` and `watch` keep that current. */
  values(): T[] {
    return [...this.cache.values()].flatMap(({ value }) => (value === null ? [] : [value]));
  }

  /** As on disk now, without reading those whose `fileName` is known. */
  besides(known: ReadonlySet<string>): T[] {
    return this.names().flatMap((name) => (known.has(name) ? [] : (this.load(name) ?? [])));
  }

  /** The records that a newer version has written, unparsed. */
  newer(): unknown[] {
    return [...this.cache.values()].flatMap(({ newer }) => (newer === undefined ? [] : [newer]));
  }

  /** Whether a record could not be read, as of the last `refresh`, or one has been set aside as damaged since a time. */
  hasUnreadable(since: number): boolean {
    const setAsideAt = (name: string): number => Number(/\.(\d+)\.damaged$/.exec(name)?.[1]);
    return (
      [...this.cache.values()].some(({ value }) => value === null) ||
      this.names().some((name) => setAsideAt(name) > since)
    );
  }

  refresh(): void {
    for (const name of new Set([...this.names(), ...this.cache.keys()])) this.load(name);
  }

  watch(): void {
    if (this.watcher) return;
    this.makeFolder();
    this.watcher = fs.watch(this.folder, { persistent: false }, (_event, name) =>
      name ? this.load(name) : this.refresh(),
    );
    this.watcher.on('error', (error) => this.warn(`Changes made by other windows will show late: ${error.message}`));
    this.refresh();
  }

  /**
   * Changes a record under a lock that holds across windows. `change` returns the new value, null to remove the record,
   * or undefined to leave it. Resolves to what it returned, once that is on disk. If the lock is lost meanwhile,
   * nothing is written, and `change` is asked again about the record as it then is.
   */
  update(key: string, change: (current: T | null) => T | null | undefined): Promise<T | null | undefined> {
    const name = fileName(key);
    const file = path.join(this.folder, name);
    const write = async ({ confirm }: Lock): Promise<T | null | undefined> => {
      const value = change(this.load(name));
      if (value === undefined) return value;
      if (this.cache.get(name)?.value === null) throw new Error(`${file} cannot be read, so it was left as it is.`);
      confirm();
      if (value === null) fs.rmSync(file, { force: true });
      else await replaceFile(file, encode(this.format, key, value), { mode: 0o600, confirm });
      this.load(name);
      return value;
    };
    const attempt = (): ReturnType<typeof write> => {
      this.makeFolder();
      return withLock(file, write).catch((error: unknown) =>
        error instanceof LockLostError ? attempt() : Promise.reject(error),
      );
    };
    return this.lanes.run(name, async () => attempt());
  }

  /** Resolves when this window's changes so far are on disk. */
  async written(): Promise<void> {
    await this.lanes.drained();
  }

  async dispose(): Promise<void> {
    this.watcher?.close();
    await this.written();
  }

  private names(): string[] {
    return fs.statSync(this.folder, { throwIfNoEntry: false })?.isDirectory() ? fs.readdirSync(this.folder) : [];
  }

  private makeFolder(): void {
    fs.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
  }

  private load(name: string): T | null {
    if (!name.endsWith('.json')) return null;
    const file = path.join(this.folder, name);
    const known = this.cache.get(name);
    const stamp = stampOf(file);
    if (stamp === known?.stamp) return known.value;
    const { key = known?.key, value = null, newer } = stamp === null ? {} : this.read(file);
    if (stamp === null || !fs.existsSync(file)) this.cache.delete(name);
    else this.cache.set(name, { stamp, key, value, newer });
    const changed = value ?? known?.value;
    if (changed != null) this.onDidChange.fire(changed);
    if (key !== undefined && this.lanes.length(name) === 0 && (value !== null || stamp === null))
      this.onChangedElsewhere.fire({ key, before: known?.value ?? null, after: value });
    return value;
  }

  /** An older record is upgraded in memory. Its file changes only when the record does. */
  private read(file: string): { key?: string; value?: T; newer?: unknown } {
    const { noun } = this.format;
    try {
      const record = decode(this.format, fs.readFileSync(file, 'utf8'));
      if ('value' in record) return record;
      this.warn(`A saved ${noun} needs a newer version of Codex Threads, and was left as it is: ${file}`);
      return record;
    } catch (error) {
      if (!fs.existsSync(file)) return {};
      if (error instanceof SyntaxError || error instanceof $ZodError) this.setAside(file);
      else this.warn(`A saved ${noun} could not be read: ${messageOf(error)}`);
    }
    return {};
  }

  private setAside(file: string): void {
    const aside = `${file}.${Date.now()}.damaged`;
    try {
      fs.renameSync(file, aside);
      this.warn(`A saved ${this.format.noun} was damaged, and has been set aside as ${aside}`);
    } catch (error) {
      if (fs.existsSync(file)) this.warn(`A saved ${this.format.noun} is damaged: ${messageOf(error)}`);
    }
  }
}

export function encode<T>({ upgrades = [] }: Format<T>, key: string, value: T): string {
  return JSON.stringify({ version: 1 + upgrades.length, key, value });
}

/** Throws if the text is damaged. */
export function decode<T>(format: Format<T>, text: string): { key: string; value: T } | { newer: unknown } {
  const { schema, upgrades = [] } = format;
  const { version, key, value } = Envelope.parse(JSON.parse(text));
  if (version > 1 + upgrades.length) return { newer: value };
  return { key, value: schema.parse(upgrades.slice(version - 1).reduce((older, up) => up(older), value)) };
}

/** Keys can come from other clients, and some file systems ignore case. */
export function fileName(key: string): string {
  return `${createHash('sha256').update(key).digest('hex').slice(0, 32)}.json`;
}

function stampOf(file: string): string | null {
  try {
    const { ino, mtimeMs, size } = fs.statSync(file);
    return `${ino}:${mtimeMs}:${size}`;
  } catch {
    return null;
  }
}
