// What is kept for Who Wrote This? when a turn's snapshots and a task's record have been pruned.
import * as z from 'zod/mini';
import { ARRIVALS } from '../../model/forks/attribution';
import type { Format } from './recordStore';

const WrittenTurn = z.object({
  turnId: z.string(),
  threadId: z.string(),
  store: z.string(),
  root: z.string(),
  /** The commit that was checked out when it ended. */
  head: z.nullable(z.string()),
  startedAt: z.number(),
  files: z.array(
    z.object({
      path: z.string(),
      isSure: z.boolean(),
      hunks: z.array(z.object({ print: z.string(), marks: z.string() })),
    }),
  ),
});
export type WrittenTurn = z.infer<typeof WrittenTurn>;
/** These are the lines of one file that only grows, as they are searched together. Null is a turn that added none. */
export const WRITTEN_TURN: Format<WrittenTurn | null> = {
  noun: "record of a turn's lines",
  folder: 'written-lines',
  schema: z.nullable(WrittenTurn),
};

/** `home` is the user's checkout that it came from. A later task can have the same `folder`. */
const FormerWorktrees = z.array(
  z.object({ folder: z.string(), home: z.string(), removedAt: z.number(), arrival: z.enum(ARRIVALS) }),
);
export type FormerWorktrees = z.infer<typeof FormerWorktrees>;
/** One record for each repository, of the tasks that have no record of their own any more. */
export const FORMER_WORKTREES: Format<FormerWorktrees> = {
  noun: 'list of former worktrees',
  folder: 'former-worktrees',
  schema: FormerWorktrees,
};
