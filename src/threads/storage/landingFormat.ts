// What is stored of a repository's landings. As in `formats.ts`, every released version stays readable.

import * as z from 'zod/mini';
import type { Landing } from '../../model/forks/landing';
import { JobEnd } from './fileFormats';
import type { Format } from './recordStore';

export interface LandingQueue {
  repository: string;
  /** Each task's last landing, in the order in which they were chosen. */
  landings: Landing[];
  /** The hashes of the latest files and commands for which the check has passed. */
  passed: string[];
  /** What is running in the queue's worktree, and for which landings. */
  run: { ids: string[]; of: 'setup' | 'check'; pid: number; output: string } | null;
  /** The queue's worktree. `setUp` says what its last set-up went by, on which tree, and which files it made. */
  worktree: { folder: string; usedAt: number; setUp: { key: string; tree: string; made: string[] } | null } | null;
}

const texts = z.array(z.string());
const of = z.enum(['setup', 'check']);
const span = { from: z.string(), commit: z.string() };

const Setback = z.discriminatedUnion('type', [
  z.object({ type: z.literal('conflict'), files: texts, others: texts }),
  z.object({
    type: z.literal('failure'),
    failure: z.object({ of, script: z.string(), end: JobEnd, output: z.string(), blamesSandbox: z.boolean() }),
    others: texts,
    isTargetBroken: z.boolean(),
    failedOn: z.nullable(z.string()),
  }),
  z.object({ type: z.literal('refusal'), reason: z.string() }),
  z.object({ type: z.literal('cancelled') }),
]);

const Stage = z.discriminatedUnion('type', [
  z.object({ type: z.literal('queued'), waitsFor: z.nullable(z.string()) }),
  z.object({ type: z.literal('moving'), ...span }),
  z.object({ type: z.literal('landed'), ...span }),
  z.object({ type: z.literal('returned'), setback: Setback }),
  z.object({ type: z.literal('undoing'), tip: z.string(), to: z.string(), ...span }),
]);

/** One record for each repository. */
export const LANDING_QUEUE: Format<LandingQueue> = {
  noun: 'queue of landings',
  folder: 'landings',
  // A release that does not know `isUnattended` would take such a landing for the user's consent.
  upgrades: [(older) => older],
  schema: z.object({
    repository: z.string(),
    landings: z.array(
      z.object({
        id: z.string(),
        taskId: z.string(),
        at: z.number(),
        target: z.string(),
        message: z.string(),
        work: z.string(),
        mixed: texts,
        check: z.nullable(z.object({ script: z.string(), subfolder: z.string(), seconds: z.number() })),
        parent: z.nullable(z.string()),
        head: z.nullable(z.string()),
        stage: Stage,
        isSettled: z.boolean(),
        isUnattended: z.optional(z.boolean()),
      }),
    ),
    passed: texts,
    run: z.nullable(z.object({ ids: texts, of, pid: z.number(), output: z.string() })),
    worktree: z.nullable(
      z.object({
        folder: z.string(),
        usedAt: z.number(),
        setUp: z.nullable(z.object({ key: z.string(), tree: z.string(), made: texts })),
      }),
    ),
  }),
};
