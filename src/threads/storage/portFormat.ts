import * as z from 'zod/mini';
import type { Format } from './recordStore';

/** One record for all Codex homes, with each worktree's port by its folder. */
export const PORTS: Format<Record<string, number>> = {
  noun: "list of the tasks' ports",
  folder: 'ports',
  schema: z.record(z.string(), z.number()),
};
