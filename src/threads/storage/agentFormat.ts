import * as z from 'zod/mini';
import type { Agency } from '../../model/thread/agent';
import type { Format } from './recordStore';

export const AGENCY: Format<Agency & { threadId: string }> = {
  noun: "note of a thread's agent tools",
  folder: 'agents',
  schema: z.object({ threadId: z.string(), agentTools: z.optional(z.boolean()), startedBy: z.optional(z.string()) }),
};
