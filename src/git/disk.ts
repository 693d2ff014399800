// These functions never follow a symbolic link, so that no file outside the checkout is read or written.
// Their calls are synchronous but for the flush, as trips through the thread pool would be most of a large Keep's cost.
import { createHash } from 'node:crypto';
import fs, { type Stats } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { confirmLocks } from '../base/disk/lock';
import { renameWhenFree } from '../base/disk/replaceFile';
import { breathe } from '../base/timeSlice';
import { type Entry, MAX_FILE_MEGABYTES } from '../model/forks/snapshot';

export const MAX_FILE_BYTES = MAX_FILE_MEGABYTES * 1024 * 1024;
export const LINK = '120000';
const EXECUTABLE = '100755';
const PLAIN = '100644';
/** Files are written one at a time, so one name serves, and a leftover can be found again. */
const PARTIAL = '.codex-threads-partial';
/** How a rename fails on Windows while another program has the file open. */
const IN_USE = /^(EPERM|EACCES|EBUSY)$/;

const flush = promisify(fs.fsync);

export interface File extends Entry {
  content: Buffer;
  /** As they are on disk, where `mode` says only whether it can be run. */
  permissions?: number;
}

export function unlessMissing<T>(operation: Promise<T>): Promise<T | null> {
  return operation.catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT' || error.code === 'ENOTDIR') return null;
    throw error;
  });
}

/** Returns `a` and `a/b` for `a/b/c`. */
export function parentsOf(name: string): string[] {
  return [...name.matchAll(/\//g)].map(({ index }) => name.slice(0, index));
}

/** The file or link that stands where one of the path's folders should be. */
export async function obstacleTo(root: string, name: string): Promise<string | null> {
  for (const parent of parentsOf(name)) {
    const stats = await statOf(root, parent);
    if (!stats?.isDirectory()) return stats && parent;
  }
  return null;
}

export async function statOf(root: string, name: string): Promise<Stats | null> {
  await breathe();
  return unlessMissing((async () => fs.lstatSync(path.join(root, name), { throwIfNoEntry: false }) ?? null)());
}

/** The id that Git gives this content, in a repository whose ids have this length. */
export function blobId(content: Buffer, length = 40): string {
  return createHash(length === 40 ? 'sha1' : 'sha256')
    .update(`blob ${content.length}\0`)
    .update(content)
    .digest('hex');
}

export async function readFile(root: string, name: string): Promise<File | null | 'obstructed' | 'oversized'> {
  if (await obstacleTo(root, name)) return 'obstructed';
  const stats = await statOf(root, name);
  if (!stats) return null;
  if (!stats.isFile() && !stats.isSymbolicLink()) return 'obstructed';
  if (stats.size > MAX_FILE_BYTES) return 'oversized';
  const file = path.join(root, name);
  const content = stats.isFile() ? fs.readFileSync(file) : fs.readlinkSync(file, 'buffer');
  const id = blobId(content);
  if (!stats.isFile()) return { mode: LINK, id, content };
  return { mode: stats.mode & 0o100 ? EXECUTABLE : PLAIN, id, content, permissions: stats.mode };
}

/**
 * Replaces the file whole or not at all, by writing beside it and renaming. It keeps its owner and its permissions,
 * except that `mode` decides whether it is executable, and that others get no more than the permissions in `most`.
 */
export async function writeFile(
  root: string,
  name: string,
  mode: string,
  content: Buffer,
  most = 0o777,
): Promise<void> {
  const file = path.join(root, name);
  const partial = path.join(path.dirname(file), PARTIAL);
  const found = await statOf(root, name);
  try {
    if (!found) fs.mkdirSync(path.dirname(file), { recursive: true });
    if (fs.lstatSync(partial, { throwIfNoEntry: false })) fs.unlinkSync(partial);
    if (mode === LINK) fs.symlinkSync(content, partial);
    else await writeFlushed(partial, content, mode === EXECUTABLE, found?.isFile() ? found : null, most | 0o7700);
    confirmLocks();
    await moveIntoPlace(partial, file);
  } catch (error) {
    await clearPartial(root, name);
    throw error;
  }
}

async function moveIntoPlace(partial: string, file: string): Promise<void> {
  try {
    fs.renameSync(partial, file);
  } catch (error) {
    if (!IN_USE.test((error as NodeJS.ErrnoException).code ?? '')) throw error;
    await renameWhenFree(partial, file);
  }
}

async function writeFlushed(
  file: string,
  content: Buffer,
  isExecutable: boolean,
  old: Stats | null,
  mask: number,
): Promise<void> {
  const descriptor = fs.openSync(file, 'wx', old ? 0o600 : (isExecutable ? 0o777 : 0o666) & mask);
  try {
    fs.writeFileSync(descriptor, content);
    if (old) {
      try {
        fs.fchownSync(descriptor, old.uid, old.gid);
      } catch {
        // Only root may give a file away.
      }
      const runnable = old.mode & 0o100 ? old.mode : old.mode | ((old.mode & 0o444) >> 2);
      fs.fchmodSync(descriptor, (isExecutable ? runnable : old.mode & ~0o111) & mask);
    }
    await flush(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Removes what a write or a removal of this file leaves when it is cut off: a partial copy, and empty folders. */
export async function clearPartial(root: string, name: string): Promise<void> {
  if (await obstacleTo(root, name)) return;
  await fs.promises.rm(path.join(root, path.dirname(name), PARTIAL), { force: true });
  await removeEmptyParents(root, name);
}

/** As Git does, it also removes the folders that this leaves empty. */
export async function removeFile(root: string, name: string): Promise<void> {
  confirmLocks();
  await fs.promises.unlink(path.join(root, name));
  await removeEmptyParents(root, name);
}

async function removeEmptyParents(root: string, name: string): Promise<void> {
  for (const parent of parentsOf(name).reverse()) await fs.promises.rmdir(path.join(root, parent)).catch(() => {});
}
