// What is stored of a repository's backlog. As in `formats.ts`, every released version stays readable.

import * as z from 'zod/mini';
import type { Backlog } from '../../model/backlog/entry';
import { ACCESS_MODES, MODES } from '../../model/thread/thread';
import type { Format } from './recordStore';

const word = z.optional(z.string());

const Order = z.object({
  cwd: z.string(),
  text: z.string(),
  images: z.array(z.string()),
  name: word,
  model: word,
  effort: word,
  access: z.optional(z.enum(ACCESS_MODES)),
  mode: z.optional(z.enum(MODES)),
  agentTools: z.optional(z.boolean()),
  base: word,
  currentFiles: z.optional(z.boolean()),
  fix: z.optional(z.number()),
});

const Stage = z.discriminatedUnion('type', [
  z.object({ type: z.literal(['waiting', 'started', 'done']) }),
  z.object({ type: z.literal('failed'), reason: z.string() }),
  z.object({ type: z.literal('starting'), pid: z.number(), messageId: z.string() }),
]);

const PastRun = z.object({
  threadId: z.string(),
  dueAt: z.number(),
  startedAt: z.number(),
  outcome: z.enum(['unchanged', 'landed', 'removed']),
  answer: z.string(),
});

/** One record for each repository. */
export const BACKLOG: Format<Backlog> = {
  noun: 'backlog',
  folder: 'backlogs',
  schema: z.object({
    repository: z.string(),
    workspace: z.string(),
    entries: z.array(
      z.object({
        id: z.string(),
        order: Order,
        after: z.array(z.string()),
        at: z.nullable(z.number()),
        repeat: z.nullable(
          z.object({ cron: z.string(), zone: z.string(), since: z.number(), history: z.array(PastRun) }),
        ),
        runOf: z.nullable(z.string()),
        landWhenGreen: z.boolean(),
        isPaused: z.boolean(),
        stage: Stage,
        faults: z.number(),
        startedAt: z.nullable(z.number()),
        landings: z.object({ count: z.number(), files: z.nullable(z.string()) }),
        resumesAt: z.nullable(z.number()),
        held: z.nullable(z.object({ files: z.string(), reason: z.string() })),
        isTold: z.boolean(),
      }),
    ),
  }),
};
