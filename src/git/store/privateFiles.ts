import fs from 'node:fs/promises';
import path from 'node:path';
import * as z from 'zod/mini';
import { replaceFile } from '../../base/disk/replaceFile';
import { parseJson } from '../../base/json';
import { obstacleTo, parentsOf, readFile, statOf, unlessMissing } from '../disk';

/** Permissions, by a file's id and path. */
const Table = z.record(z.string(), z.number());
type Table = z.infer<typeof Table>;

/** One version of a file, as it was found in a checkout. */
export interface Sighting {
  path: string;
  id: string;
  permissions: number;
}

const keyOf = (name: string, id: string): string => `${id} ${name}`;
/** Who besides its owner can read a new file. */
const READERS = 0o044 & ~process.umask();

/** Whether fewer people can read it than could read a new file. */
export function isPrivate(permissions: number): boolean {
  return (permissions & READERS) !== READERS;
}

/** The permissions of those among the files, and their folders, that are closed to others where a new file is not. */
export async function privateModes(folder: string, names: string[]): Promise<Record<string, number>> {
  const modes: [string, number][] = [];
  for (const name of new Set(names.flatMap((each) => [each, ...parentsOf(each)]))) {
    const stats = await statOf(folder, name);
    if (stats && !stats.isSymbolicLink() && isPrivate(stats.mode)) modes.push([name, stats.mode & 0o777]);
  }
  return Object.fromEntries(modes);
}

export async function applyModes(folder: string, modes: Record<string, number>): Promise<void> {
  for (const [name, mode] of Object.entries(modes)) {
    const stats = (await obstacleTo(folder, name)) ? null : await statOf(folder, name);
    if (stats && !stats.isSymbolicLink()) await fs.chmod(path.join(folder, name), mode);
  }
}

/**
 * The permissions of a store's private files, since a Git tree says only whether a file can be run. Each checkout has a
 * table of its own, so that one in which a file is public does not speak for another.
 */
export class PrivateFiles {
  constructor(
    private readonly folder: string,
    private readonly nameFor: (root: string) => string,
  ) {}

  /** The paths of the files that have been private in this checkout. Null if it has never been looked at. */
  async namesIn(root: string): Promise<Set<string> | null> {
    const table = await this.read(this.nameFor(root));
    return table && new Set(Object.keys(table).map((key) => key.slice(key.indexOf(' ') + 1)));
  }

  async note(root: string, sightings: Sighting[]): Promise<void> {
    const before = await this.read(this.nameFor(root));
    const table = { ...before };
    for (const { path: name, id, permissions } of sightings) {
      if (isPrivate(permissions)) table[keyOf(name, id)] = permissions & 0o777;
      else delete table[keyOf(name, id)];
    }
    if (JSON.stringify(table) === JSON.stringify(before)) return;
    await fs.mkdir(this.folder, { recursive: true, mode: 0o700 });
    await replaceFile(path.join(this.folder, this.nameFor(root)), JSON.stringify(table), { mode: 0o600, fsync: false });
  }

  /** For a checkout that has gone. What was private in it stays so, as its snapshots can still be brought back. */
  async forgetIfEmpty(root: string): Promise<void> {
    if ((await this.namesIn(root))?.size === 0)
      await fs.rm(path.join(this.folder, this.nameFor(root)), { force: true });
  }

  /** Every version that is private in some checkout, with the narrowest permissions that it has had. */
  private async all(): Promise<Map<string, Sighting>> {
    const found = new Map<string, Sighting>();
    for (const table of (await unlessMissing(fs.readdir(this.folder))) ?? []) {
      for (const [key, permissions] of Object.entries((await this.read(table)) ?? {})) {
        const [id, name] = [key.slice(0, key.indexOf(' ')), key.slice(key.indexOf(' ') + 1)];
        found.set(key, { path: name, id, permissions: permissions & (found.get(key)?.permissions ?? 0o777) });
      }
    }
    return found;
  }

  /** Gives a function that knows the permissions of each private version. */
  async lookUp(): Promise<(name: string, id: string) => number | undefined> {
    const all = await this.all();
    return (name, id) => all.get(keyOf(name, id))?.permissions;
  }

  /** Narrows the permissions of the private files in a new checkout, which Git has written with the default ones. */
  async restoreIn(root: string): Promise<void> {
    const all = await this.all();
    for (const name of new Set([...all.values()].map((version) => version.path))) {
      const file = await readFile(root, name);
      if (typeof file === 'string' || !file?.permissions) continue;
      const version = all.get(keyOf(name, file.id));
      if (version) await fs.chmod(path.join(root, name), file.permissions & (version.permissions | 0o700));
    }
    await this.note(root, []);
  }

  private async read(table: string): Promise<Table | null> {
    const text = await unlessMissing(fs.readFile(path.join(this.folder, table), 'utf8'));
    return Table.safeParse(parseJson(text ?? '')).data ?? null;
  }
}
