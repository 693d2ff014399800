// `wait`, for a task that has no thread yet.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Result } from '../commands/table';
import type { Threads } from '../threads/threads';
import type { Fields } from './argument';

const POLL_MS = 500;

/** Gives the call with the time that is left once the task has started, or else the result of `wait`. */
export async function awaitStart(
  { backlog, views, wake }: Threads,
  fields: Fields,
  signal: AbortSignal,
): Promise<{ fields: Fields; result?: Result<'wait'> }> {
  const id = String(fields.taskId ?? fields.threadId);
  const seconds = typeof fields.timeoutSeconds === 'number' ? fields.timeoutSeconds : Number.POSITIVE_INFINITY;
  const end = performance.now() + 1000 * seconds;
  const left = (): number => Math.max(0, (end - performance.now()) / 1000);
  for (
    let entry = backlog.find(id);
    entry && !['started', 'done'].includes(entry.stage.type);
    entry = backlog.find(id)
  ) {
    wake();
    const row = (await views.backlog.read(() => true)).waiting.find(({ taskId }) => taskId === entry?.id);
    const status = row?.needsYou || entry.isPaused ? 'needsYou' : entry.repeat || left() === 0 ? 'running' : null;
    if (status) return { fields, result: { status, answer: null, reason: row?.reason ?? 'It has not started.' } };
    await sleep(POLL_MS, null, { signal });
  }
  return { fields: Number.isFinite(seconds) ? { ...fields, timeoutSeconds: left() } : fields };
}
