import { AsyncLocalStorage } from 'node:async_hooks';
import fs from 'node:fs';
import lockfile, { type LockOptions } from 'proper-lockfile';

/** A lock is held for one write. One left by a killed window is taken over once it is stale. */
export const LOCK = {
  realpath: false,
  stale: 5000,
  retries: { retries: 150, minTimeout: 5, maxTimeout: 100 },
  onCompromised() {},
};

export class LockLostError extends Error {}

export interface Lock {
  /** Call it just before each write. It throws if another process took the lock while this one slept or was frozen. */
  confirm(): void;
}

const enclosing = new AsyncLocalStorage<Lock[]>();

/** Confirms every lock under which the caller runs, for writes that are too far below to be handed one. */
export function confirmLocks(): void {
  for (const lock of enclosing.getStore() ?? []) lock.confirm();
}

const identityOf = (folder: string): bigint | undefined =>
  fs.statSync(folder, { bigint: true, throwIfNoEntry: false })?.ino;

/** Runs `work` under a lock that holds across processes. */
export async function withLock<T>(file: string, work: (lock: Lock) => Promise<T>, options?: LockOptions): Promise<T> {
  const folder = `${file}.lock`;
  const unlock = await lockfile.lock(file, { ...LOCK, ...options });
  // While the folder is open, its successor cannot get the same inode. NTFS does not reuse an id.
  const pin = process.platform === 'win32' ? null : fs.openSync(folder, 'r');
  const identity = identityOf(folder);
  const isHeld = (): boolean => identityOf(folder) === identity;
  let isOver = false;
  const lock = {
    confirm(): void {
      // What `work` has only set going, such as a listener, can outlast it.
      if (!isOver && !isHeld())
        throw new LockLostError('Another process took over while this one was asleep, so nothing more was changed.');
    },
  };
  try {
    return await enclosing.run([...(enclosing.getStore() ?? []), lock], work, lock);
  } finally {
    isOver = true;
    // The library would remove the folder, whoever has made it.
    if (isHeld()) await unlock().catch(() => {});
    if (pin !== null) fs.closeSync(pin);
  }
}
