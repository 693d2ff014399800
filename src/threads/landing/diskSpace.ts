// Tells a check that ran out of disk space from one that a task broke.
import fs from 'node:fs/promises';
import { tmpdir } from 'node:os';
import type { Failure } from '../../model/forks/landing';
import { WaitError } from './checkoutMove';

const SAYS_FULL = /ENOSPC|No space left on device|not enough space on the disk|disk is full/i;
/** With less, any failure may come from the disk, whatever the check printed. */
const FULL_BYTES = 16 * 1024 ** 2;
/** A check may have deleted what it wrote. With more than this, it is the task's own tests that speak of a full disk. */
const LOW_BYTES = 2 * 1024 ** 3;

/** Some file systems report no size at all. */
async function freeIn(folder: string): Promise<number> {
  const found = await fs.statfs(folder).catch(() => null);
  return found?.blocks ? found.bavail * found.bsize : Number.POSITIVE_INFINITY;
}

/** Rejects if the failure of a check in this folder says nothing about the tasks. */
export async function requireSpace(folder: string, { end, output }: Failure): Promise<void> {
  const free = Math.min(...(await Promise.all([folder, tmpdir()].map(freeIn))));
  const saysFull = SAYS_FULL.test(end.type === 'broken' ? end.cause : output);
  if (free < (saysFull ? LOW_BYTES : FULL_BYTES))
    throw new WaitError(`The check ran out of disk space. Free some, and it runs again.`);
}
