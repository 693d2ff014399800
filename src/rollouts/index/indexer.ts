import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { takeLock } from '../../base/disk/lock';
import { replaceFile } from '../../base/disk/replaceFile';
import { breathe } from '../../base/timeSlice';
import type { Chains } from '../history/chain';
import { bookmarkAt, stillHolds } from '../io/bytes';
import type { Folders } from '../io/folders';
import type { RolloutFile } from '../io/rolloutFile';
import type { Listing } from '../listing/listing';
import { encodePack, type Part, type Signed } from './pack';
import { keyOf, nameOf, PACK_ENDING, type Packs, type Stamp, stampOnDisk } from './packs';
import { sign } from './signing';

/** A pack is written when it has this many parts or bytes, so that a window that closes loses little work. */
const FULL = { parts: 512, bytes: 2 * 1024 * 1024 };
/** Each search that follows new work adds a small pack. Past this many, their files are read again into one. */
const MAX_SMALL_PACKS = 24;
const STALE_MS = 10_000;

export interface IndexerParts {
  packs: Packs;
  folders: Folders;
  chains: Chains;
  listing: Listing;
  /** Resolves when the next file may be read, or to false if the work is to end. */
  mayGoOn(): Promise<boolean>;
}

/** Brings the index up to date with the home, unless another window is doing so. */
export async function updateIndex(parts: IndexerParts): Promise<void> {
  const { folder } = parts.packs;
  await fs.promises.mkdir(folder, { recursive: true, mode: 0o700 });
  // Two builders would only do the work twice, so the lock is never confirmed.
  const lock = await takeLock(folder, { retries: 0, stale: STALE_MS }).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ELOCKED') throw error;
  });
  if (!lock) return;
  try {
    // A search goes by the listing for which files have changed, and a watch can have missed some.
    await Promise.all([parts.listing.refresh(), parts.packs.sync()]);
    const files = [...parts.folders.threadIds()].flatMap((id) => parts.folders.filesOf(id));
    await compact(parts.packs, files);
    await extend(parts, files);
  } finally {
    await lock.release();
  }
}

/** Deletes the packs that are mostly of deleted or rewritten files, and whatever else is in the folder. */
async function compact(packs: Packs, files: RolloutFile[]): Promise<void> {
  const used = new Set<Part>();
  for (const file of files) {
    await breathe();
    for (const { part } of packs.covering(keyOf(file), stampOnDisk(file)) ?? packs.furthest(keyOf(file)))
      used.add(part);
  }
  const all = [...packs.all.values()].map((pack) => ({ pack, parts: pack.shelves.flatMap(({ parts }) => parts) }));
  const small = all.filter(({ pack, parts }) => parts.length < FULL.parts / 4 && pack.size < FULL.bytes / 4);
  const wasted = all.filter(({ parts }) => parts.filter((part) => used.has(part)).length < (3 / 4) * parts.length);
  for (const { pack } of [...wasted, ...(small.length > MAX_SMALL_PACKS ? small : [])]) packs.discard(pack.path);
  for (const name of await fs.promises.readdir(packs.folder))
    if (!name.endsWith(PACK_ENDING)) packs.discard(path.join(packs.folder, name));
}

async function extend(parts: IndexerParts, files: RolloutFile[]): Promise<void> {
  const { packs, mayGoOn } = parts;
  let batch: Signed[] = [];
  let bytes = 0;
  const write = async (): Promise<void> => {
    const file = path.join(packs.folder, randomUUID() + PACK_ENDING);
    if (batch.length > 0) await replaceFile(file, await encodePack(batch), { mode: 0o600, fsync: false });
    [batch, bytes] = [[], 0];
  };
  for (const file of files) {
    if (!(await mayGoOn())) break;
    // The stamp is taken first, so that a line which comes meanwhile outdates it.
    const stamp = stampOnDisk(file);
    if (!stamp || packs.covering(keyOf(file), stamp)) continue;
    // A file that cannot be read is left to searches, which report it.
    const signed = await signFile(parts, file, stamp).catch(() => null);
    if (!signed) continue;
    bytes += signed.signature?.words.byteLength ?? 0;
    if (batch.push(signed) >= FULL.parts || bytes >= FULL.bytes) await write();
  }
  await write();
  await packs.sync();
}

async function signFile({ packs, chains }: IndexerParts, file: RolloutFile, stamp: Stamp): Promise<Signed> {
  const chain = await chains.openFile(file, 'file');
  try {
    const [known] = packs.furthest(keyOf(file));
    const earlier = known && known.part.offset < chain.end && stillHolds(chain.bytes, known.part) ? known : undefined;
    const part: Part = {
      file: keyOf(file),
      ...stamp,
      follows: earlier && nameOf(earlier.part),
      ...bookmarkAt(chain.bytes, chain.end),
      base: chain.header.base?.rolloutId,
    };
    return { part, signature: earlier?.isBlank ? null : await sign(chain, earlier?.part.offset ?? 0, stamp.size) };
  } finally {
    chain.bytes.close();
  }
}
