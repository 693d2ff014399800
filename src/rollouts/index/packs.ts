import fs from 'node:fs';
import path from 'node:path';
import { type Log, messageOf } from '../../base/log';
import { breathe } from '../../base/timeSlice';
import { isMissing } from '../io/problems';
import type { RolloutFile } from '../io/rolloutFile';
import type { PhraseGrams } from './grams';
import { Pack, type Part } from './pack';

/** Raise its number whenever a pack's layout, the grams, or the text that is read from a rollout changes. */
export const PACK_ENDING = '.2.pack';

/** A part, and where it is. `isBlank`: it has no signature. */
export interface Placed {
  part: Part;
  pack: Pack;
  isBlank: boolean;
}

export const keyOf = ({ rolloutId, encoding }: RolloutFile): string =>
  encoding === 'jsonl' ? rolloutId : `${rolloutId}.${encoding}`;

export type Stamp = Pick<Part, 'size' | 'modifiedAt'>;

/** Null if the file cannot be seen. */
export function stampOnDisk(file: RolloutFile): Stamp | null {
  try {
    const { size, mtimeMs } = fs.statSync(file.path);
    return { size, modifiedAt: Math.floor(mtimeMs) };
  } catch {
    return null;
  }
}

export const nameOf = ({ size, modifiedAt, offset }: Part): string => `${size}:${modifiedAt}@${offset}`;

function withEarlier(last: Placed, known: Placed[]): Placed[] | null {
  if (last.part.follows === undefined) return [last];
  for (const placed of known) {
    const earlier = nameOf(placed.part) === last.part.follows && withEarlier(placed, known);
    if (earlier) return [last, ...earlier];
  }
  return null;
}

/** The packs in the index's folder, which any window may add to or delete from at any time. */
export class Packs {
  readonly all = new Map<string, Pack>();
  private readonly byFile = new Map<string, Placed[]>();

  constructor(
    readonly folder: string,
    private readonly log: Log,
  ) {}

  async sync(): Promise<void> {
    const names = await fs.promises.readdir(this.folder).catch(() => []);
    const paths = new Set(
      names.filter((name) => name.endsWith(PACK_ENDING)).map((name) => path.join(this.folder, name)),
    );
    for (const pack of this.all.values()) if (!paths.has(pack.path)) this.forget(pack);
    for (const file of paths) {
      await breathe();
      if (!this.all.has(file)) this.unlessDamaged(file, () => this.add(new Pack(file)));
    }
  }

  /** The parts that together hold all that the file had at this stamp, latest first. Null if any is missing. */
  covering(key: string, stamp: Stamp | null): Placed[] | null {
    const known = this.byFile.get(key) ?? [];
    for (const placed of known) {
      const { size, modifiedAt } = placed.part;
      const parts = size === stamp?.size && modifiedAt === stamp.modifiedAt && withEarlier(placed, known);
      if (parts) return parts;
    }
    return null;
  }

  /** The same for the latest stamp that is covered. */
  furthest(key: string): Placed[] {
    const all = (this.byFile.get(key) ?? []).map(({ part }) => this.covering(key, part) ?? []);
    return all.sort((a, b) => (b[0]?.part.offset ?? 0) - (a[0]?.part.offset ?? 0))[0] ?? [];
  }

  /** For each pack that could be read, its parts that may have these grams. */
  async matching(grams: PhraseGrams): Promise<Map<Pack, Set<Part>>> {
    const found = new Map<Pack, Set<Part>>();
    for (const pack of [...this.all.values()]) {
      await breathe();
      this.unlessDamaged(pack.path, () => found.set(pack, new Set(pack.matching(grams))));
    }
    return found;
  }

  /** Its files are then read by searches, until they are in a new pack. */
  discard(file: string): void {
    const pack = this.all.get(file);
    if (pack) this.forget(pack);
    try {
      fs.rmSync(file, { force: true });
    } catch (error) {
      this.log.warn(`Cannot delete ${file}: ${messageOf(error)}`);
    }
  }

  private add(pack: Pack): void {
    this.all.set(pack.path, pack);
    for (const { bits, parts } of pack.shelves)
      for (const part of parts) {
        const placed = { part, pack, isBlank: bits === 0 };
        this.byFile.set(part.file, this.byFile.get(part.file)?.concat(placed) ?? [placed]);
      }
  }

  private forget(pack: Pack): void {
    this.all.delete(pack.path);
    for (const { file } of pack.shelves.flatMap(({ parts }) => parts))
      this.byFile.set(file, this.byFile.get(file)?.filter((placed) => placed.pack !== pack) ?? []);
  }

  private unlessDamaged(file: string, read: () => void): void {
    try {
      read();
    } catch (error) {
      if (!isMissing(error)) this.log.info(`${file} of the search index is built again: ${messageOf(error)}`);
      this.discard(file);
    }
  }
}
