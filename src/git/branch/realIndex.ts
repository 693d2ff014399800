// A checkout's own index. A new one is made aside, so that Git's lock is held only for a copy and a rename.
import fs from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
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

/** False if another Git came first: it has taken the lock, or has written the index since `stamp`. */
export async function replaceIndex(gitFolder: string, made: string, stamp?: string): Promise<boolean> {
  const [real, lock] = [path.join(gitFolder, 'index'), path.join(gitFolder, 'index.lock')];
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
