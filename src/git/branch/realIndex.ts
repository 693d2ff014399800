// A checkout's own index. A new one is made aside, so that Git's lock is held only for a copy and a rename.

import fs from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { processExists } from '../../base/process/processExists';
import { unlessMissing } from '../disk';

/** An editor's `git status` holds the lock for a moment at any time. */
const LOCK_PATIENCE_MS = 2000;
const POLL_MS = 20;

/** `outcome` says what became of the user's command, should the lock stay. */
export async function requireUnlocked(gitFolder: string, outcome: string): Promise<void> {
  const lock = path.join(gitFolder, 'index.lock');
  for (let waited = 0; await unlessMissing(fs.lstat(lock)); waited += POLL_MS) {
    if (waited >= LOCK_PATIENCE_MS)
      throw new Error(`Another Git is at work there, so ${outcome}. Let it finish, or delete ${lock} if none is.`);
    await sleep(POLL_MS);
  }
}

/** The Git folders whose index this process has locked. */
const held = new Set<string>();

/** Holds Git's lock on the index while `work` runs. One that a killed process of ours has left is taken over. */
export async function holdingIndex<T>(gitFolder: string, work: () => Promise<T>): Promise<T> {
  const lock = path.join(gitFolder, 'index.lock');
  const holder = /^codex-threads (\d+)$/.exec((await unlessMissing(fs.readFile(lock, 'latin1'))) ?? '')?.[1];
  if (holder && !held.has(gitFolder) && (Number(holder) === process.pid || !processExists(Number(holder))))
    await fs.rm(lock);
  for (let isTaken = false; !isTaken; ) {
    await requireUnlocked(gitFolder, 'nothing was changed');
    isTaken = await fs.writeFile(lock, `codex-threads ${process.pid}`, { flag: 'wx' }).then(
      () => true,
      async (error: NodeJS.ErrnoException) => {
        if (error.code === 'EEXIST') return false;
        // On a full disk the file is made, and stays empty.
        await fs.rm(lock, { force: true });
        throw error;
      },
    );
  }
  held.add(gitFolder);
  return work().finally(() => fs.rm(lock, { force: true }).finally(() => held.delete(gitFolder)));
}

/** It differs once Git has written the index. */
export async function indexStamp(gitFolder: string): Promise<string> {
  const { ino, mtimeMs } = await fs.stat(path.join(gitFolder, 'index'));
  return `${ino} ${mtimeMs}`;
}

/** An index's time tells Git which files to read again, so a copy must be no newer. */
export async function copyIndex(from: string, to: string): Promise<void> {
  const time = Math.floor((await fs.stat(from)).mtimeMs - 1) / 1000;
  await fs.copyFile(from, to, fs.constants.COPYFILE_EXCL);
  await fs.utimes(to, time, time);
}

/**
 * Git re-reads, at every status, each file that was written in the same second as its index. This spares it that, for
 * indexes whose files were all as they record at the time `at`.
 */
export async function vouchFor(indexes: string[], at: number): Promise<void> {
  // The file system's clock can be a tick behind.
  const time = new Date(at - 20);
  await Promise.all(indexes.map((index) => unlessMissing(fs.utimes(index, time, time))));
}

/** False if another Git came first: it has taken the lock, or has written the index since `stamp`. */
export async function replaceIndex(gitFolder: string, made: string, stamp?: string): Promise<boolean> {
  const [real, lock] = [path.join(gitFolder, 'index'), path.join(gitFolder, 'index.lock')];
  if (held.has(gitFolder)) return fs.rename(made, real).then(() => true);
  await requireUnlocked(gitFolder, 'its index was not brought up to date');
  let isDone = false;
  try {
    await copyIndex(made, lock);
    if (!stamp || stamp === (await indexStamp(gitFolder))) isDone = await fs.rename(lock, real).then(() => true);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false;
    await fs.rm(lock, { force: true });
    throw error;
  }
  if (!isDone) await fs.rm(lock);
  return isDone;
}
