// What is stored of pull requests. As in `formats.ts`, every released version stays readable.

import * as z from 'zod/mini';
import { PULL_STATES, type PullFacts, REVIEWS } from '../../model/pulls/pullRequest';
import type { Format } from './recordStore';

const Facts: z.ZodMiniType<PullFacts> = z.object({
  id: z.string(),
  number: z.number(),
  url: z.string(),
  state: z.enum(PULL_STATES),
  isDraft: z.boolean(),
  base: z.string(),
  commit: z.string(),
  checks: z.array(
    z.object({
      id: z.string(),
      name: z.string(),
      state: z.enum(['pending', 'passed', 'failed']),
      url: z.nullable(z.string()),
      summary: z.string(),
    }),
  ),
  review: z.nullable(z.enum(REVIEWS)),
  conflicts: z.boolean(),
  queue: z.enum(['none', 'required', 'joined']),
  comments: z.array(
    z.object({
      id: z.string(),
      place: z.nullable(
        z.object({ path: z.string(), line: z.number(), endLine: z.number(), quote: z.string(), isOld: z.boolean() }),
      ),
      remarks: z.array(z.object({ id: z.string(), author: z.string(), isOwn: z.boolean(), text: z.string() })),
    }),
  ),
});

const TaskPull = z.object({
  taskId: z.string(),
  hosted: z.object({ host: z.string(), owner: z.string(), name: z.string() }),
  /** Where the task's commits are pushed. `remote` is a remote's name, or the address of somebody else's fork. */
  head: z.object({ remote: z.string(), owner: z.string(), branch: z.string() }),
  /** Written before GitHub is asked to open it, and kept until it is known whether it did. */
  opening: z.nullable(z.object({ commit: z.string(), at: z.number() })),
  /** What GitHub last said, and when it was asked for that. */
  facts: z.nullable(Facts),
  askedAt: z.number(),
  /** Our last push, and the commit that the pull request was at before. */
  pushed: z.nullable(z.object({ commit: z.string(), over: z.nullable(z.string()), at: z.number() })),
  /** The ids of the remarks that were sent to Codex, and of all that the user has dismissed. */
  heard: z.array(z.string()),
  /** For a task that started from another author's branch, the last of its commits that is not theirs. */
  foreignSince: z.nullable(z.string()),
});
export type TaskPull = z.infer<typeof TaskPull>;
/** One record for each task that has had a pull request, by the task's id. */
export const TASK_PULL: Format<TaskPull> = { noun: 'pull request', folder: 'pull-requests', schema: TaskPull };

const Hosting = z.object({
  repository: z.string(),
  /** Of Land and Open Pull Request, the user last chose the latter. */
  prefersPull: z.boolean(),
  /** When GitHub was last asked, and the pause after that, as a multiple of the shortest. */
  askedAt: z.number(),
  pause: z.number(),
  /** The end of a rate limit. */
  restsUntil: z.number(),
  /** Why the last asking failed. */
  problem: z.nullable(z.string()),
});
export type Hosting = z.infer<typeof Hosting>;
/** One record for each repository in which the user has chosen something that needs GitHub. */
export const HOSTING: Format<Hosting> = { noun: 'record of a hosted repository', folder: 'hosting', schema: Hosting };
