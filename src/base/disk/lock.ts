import { AsyncLocalStorage } from 'node:async_hooks';
import fs from 'node:fs';
import path from 'node:path';
import { checkSync, type LockOptions, lock as lockFile } from 'proper-lockfile';

/** A lock is held for one write. One left by a killed window is taken over once it is stale. */
export const LOCK = {
  realpath: false,
  stale: 5000,
  retries: { retries: 150, minTimeout: 5, maxTimeout: 100 },
  onCompromised() {},
};

const SUFFIX = '.lock';

export class LockLostError extends Error {}

export interface Lock {
  /** Call it just before each write. It throws if another process took the lock while this one slept or was frozen. */
  confirm(): void;
}

const enclosing = new AsyncLocalStorage<Lock[]>();
let held = 0;

/** Confirms every lock under which the caller runs, for writes that are too far below to be handed one. */
export function confirmLocks(): void {
  for (const lock of enclosing.getStore() ?? []) lock.confirm();
}

const identityOf = (folder: string): bigint | undefined =>
  fs.statSync(folder, { bigint: true, throwIfNoEntry: false })?.ino;

/** Takes a lock that holds across processes. Prefer `withLock`, under which `confirmLocks` sees it. */
export async function takeLock(file: string, options?: LockOptions): Promise<Lock & { release(): Promise<void> }> {
  const folder = file + SUFFIX;
  const unlock = await lockFile(file, { ...LOCK, ...options });
  // While the folder is open, its successor cannot get the same inode. NTFS does not reuse an id.
  const pin = process.platform === 'win32' ? null : fs.openSync(folder, 'r');
  const identity = identityOf(folder);
  const isHeld = (): boolean => identityOf(folder) === identity;
  let isOver = false;
  return {
    confirm(): void {
      // What the holder has only set going, such as a listener, can outlast the lock.
      if (!isOver && !isHeld())
        throw new LockLostError('Another process took over while this one was asleep, so nothing more was changed.');
    },
    async release(): Promise<void> {
      if (isOver) return;
      isOver = true;
      // The library would remove the folder, whoever has made it.
      if (isHeld()) await unlock().catch(() => {});
      if (pin !== null) fs.closeSync(pin);
    },
  };
}

/** Runs `work` under a lock that holds across processes. */
export async function withLock<T>(file: string, work: (lock: Lock) => Promise<T>, options?: LockOptions): Promise<T> {
  const lock = await takeLock(file, options);
  held++;
  try {
    return await enclosing.run([...(enclosing.getStore() ?? []), lock], work, lock);
  } finally {
    // While it is on, Node 20 runs hooks for every promise of the process.
    if (--held === 0) enclosing.disable();
    await lock.release();
  }
}

/** A stale lock does not count. */
export function isLocked(file: string): boolean {
  return checkSync(file, { realpath: false, stale: LOCK.stale });
}

/** The files in a folder that are locked, whether or not they exist. */
export async function locksIn(folder: string): Promise<string[]> {
  const names = (await fs.promises.readdir(folder)).filter((name) => name.endsWith(SUFFIX));
  return names.map((name) => path.join(folder, name.slice(0, -SUFFIX.length))).filter(isLocked);
}
