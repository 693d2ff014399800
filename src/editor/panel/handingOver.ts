import * as z from 'zod/mini';
import type { Args } from '../../commands/table';
import type { Threads } from '../../threads/threads';
import { runFromPage } from '../commands/runByHand';

const Made = z.object({ threadId: z.nullable(z.string()) });

/** Makes the task of a new thread's page that waits, or lands when green. Resolves to its thread, if that has started. */
export async function handOverByHand(
  { newThreads }: Threads,
  cwd: string,
  request: Omit<Args<'new'>, 'cwd'>,
): Promise<string[]> {
  const made = Made.safeParse(await runFromPage('new', { ...request, cwd, worktree: true })).data;
  if (!made) throw new Error('That was not confirmed, so no task was made. Your message is kept.');
  newThreads.forgetFullAccess(cwd);
  return made.threadId ? [made.threadId] : [];
}
