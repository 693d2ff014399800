import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod/mini';
import { isLocked, locksIn, takeLock, withLock } from '../../base/disk/lock';
import { isWithin, pathKey } from '../../base/disk/pathKey';
import { parseJson } from '../../base/json';
import { unlessMissing } from '../../git/disk';
import type { Outbox } from '../messages/outbox';
import type { Catalog } from '../status/catalog';
import { fileName } from '../storage/recordStore';

const POLL_MS = 50;
const NOTE = '.starting';
const Starting = z.object({ threadId: z.string(), folder: z.string() });

export class FolderBusyError extends Error {
  constructor(
    readonly threadId: string,
    readonly title: string,
    doing: string,
  ) {
    super(`“${title}” is running in that folder. Let it finish, or stop it, before ${doing}.`);
  }
}

/**
 * Decides whether a folder's files may be changed now, for all windows. A change takes the folder's lock and then looks
 * for turns, and whatever starts a turn leaves a note and then looks for the lock, so at least one sees the other.
 */
export class FolderGuard {
  constructor(
    private readonly locks: string,
    private readonly catalog: Catalog,
    private readonly outbox: Outbox,
  ) {}

  /**
   * Refuses while a turn runs in the folder, and keeps new ones from starting until `work` has ended. `counts` says
   * whose turns are in its way, if not everyone's.
   */
  async change<T>(
    folder: string,
    doing: string,
    work: () => Promise<T>,
    counts?: (threadId: string) => boolean,
  ): Promise<T> {
    await fs.mkdir(this.locks, { recursive: true, mode: 0o700 });
    const locked = (): Promise<T> => this.requireIdle(folder, doing, counts).then(work);
    return withLock(this.lockOf(folder), locked).catch((error: NodeJS.ErrnoException) => {
      throw error.code === 'ELOCKED'
        ? new Error(`${folder} is being changed already. Try again when that is done.`)
        : error;
    });
  }

  /** Refuses while a turn runs in the folder, or is about to. */
  async requireIdle(folder: string, doing: string, counts = (_threadId: string): boolean => true): Promise<void> {
    const { catalog } = this;
    const refuse = (id: string, at: string): void => {
      if (counts(id) && isWithin(pathKey(at), pathKey(folder))) throw new FolderBusyError(id, catalog.title(id), doing);
    };
    // A note goes only once its turn can be seen, so the notes are read first.
    for (const note of await this.notes()) refuse(note.threadId, note.folder);
    this.outbox.refresh();
    await catalog.refresh();
    for (const id of catalog.ids) {
      const { working, queue } = catalog.state(id);
      if (working || queue.moving) refuse(id, await this.folderOf(id));
    }
  }

  isChanging(folder: string): boolean {
    return isLocked(this.lockOf(folder));
  }

  /** Waits until no change is being made to the thread's folder, and keeps changes out until its result is called. */
  async admit(threadId: string, cwd?: string): Promise<() => Promise<void>> {
    const folder = await this.folderOf(threadId, cwd);
    const note = path.join(this.locks, randomUUID() + NOTE);
    await fs.mkdir(this.locks, { recursive: true, mode: 0o700 });
    for (;;) {
      // The lock shows that the note's window is alive.
      const { release } = await takeLock(note);
      const leave = (): Promise<void> =>
        fs
          .rm(note, { force: true })
          .then(release)
          .catch(() => {});
      await fs
        .writeFile(note, JSON.stringify({ threadId, folder }))
        .catch((error: unknown) => leave().then(() => Promise.reject(error)));
      if (!this.isWithinChange(folder)) return leave;
      await leave();
      while (this.isWithinChange(folder)) await sleep(POLL_MS);
    }
  }

  /** Whether the folder, or one that holds it, is being changed. */
  private isWithinChange(folder: string): boolean {
    return this.isChanging(folder) || (path.dirname(folder) !== folder && this.isWithinChange(path.dirname(folder)));
  }

  private async notes(): Promise<z.infer<typeof Starting>[]> {
    const notes = [];
    for (const file of ((await unlessMissing(locksIn(this.locks))) ?? []).filter((each) => each.endsWith(NOTE))) {
      const note = Starting.safeParse(parseJson((await unlessMissing(fs.readFile(file, 'utf8'))) ?? '')).data;
      if (note) notes.push(note);
    }
    return notes;
  }

  private async folderOf(threadId: string, given?: string): Promise<string> {
    const cwd = given ?? (await this.catalog.settings(threadId)).cwd ?? '';
    return cwd && fs.realpath(cwd).catch(() => cwd);
  }

  private lockOf(folder: string): string {
    return path.join(this.locks, fileName(pathKey(folder)));
  }
}
