import * as z from 'zod/mini';
import type { Format } from './recordStore';

/** `identity` is a process's id and the time at which it started. */
const Started = z.object({
  purpose: z.enum(['setup', 'cleanup', 'commit', 'action', 'app', 'terminal']),
  identity: z.string(),
});
export type Started = z.infer<typeof Started>;

/** One record for each worktree. */
export const TASK_PROCESSES: Format<Started[]> = {
  noun: "list of a task's processes",
  folder: 'task-processes',
  // Version 2 has more purposes, which an older release would take for damage.
  upgrades: [(older) => older],
  schema: z.array(Started),
};
