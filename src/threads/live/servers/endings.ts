import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { locksIn, takeLock } from '../../../base/disk/lock';

const POLL_MS = 20;
type Kind = 'starting' | 'ending';

/**
 * Keeps a server from being ended just as a window gives it work, of which its parent hears only once the turn has begun.
 * Each side leaves a note and then looks for the other's, so at least one sees the other.
 */
export class Endings {
  private readonly folder: string;

  constructor(
    storage: string,
    private readonly isKeeper: boolean,
  ) {
    this.folder = path.join(storage, 'server-locks');
  }

  /** Waits for the servers that are ending to have gone, and keeps the others until its result is called. */
  async defer(): Promise<() => Promise<void>> {
    // A keeper sees its own work, and waits for that work as it exits.
    if (this.isKeeper) return async () => {};
    const leave = await this.note('starting');
    while (await this.has('ending')) await sleep(POLL_MS);
    return leave;
  }

  async deferDuring<T>(work: () => Promise<T>): Promise<T> {
    const leave = await this.defer();
    return work().finally(leave);
  }

  /** No window starts work while `decide` runs. It is told whether one is doing so already. */
  async decide<T>(decide: (isStarting: boolean) => Promise<T>): Promise<T> {
    const leave = await this.note('ending');
    return this.has('starting').then(decide).finally(leave);
  }

  /** A note is a lock, so that a killed process's goes stale. On a full disk the work goes on without one. */
  private async note(kind: Kind): Promise<() => Promise<void>> {
    try {
      await fs.mkdir(this.folder, { recursive: true, mode: 0o700 });
      return (await takeLock(path.join(this.folder, `${randomUUID()}.${kind}`), { retries: 0 })).release;
    } catch {
      return async () => {};
    }
  }

  private async has(kind: Kind): Promise<boolean> {
    return (await locksIn(this.folder).catch(() => [])).some((file) => file.endsWith(kind));
  }
}
