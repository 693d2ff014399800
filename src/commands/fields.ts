// The fields and values that several commands share.
import * as z from 'zod/mini';
import { FIX_COUNTS } from '../model/forks/fixing';
import { MESSAGE_STATES } from '../model/messages/message';
import { CHECKS, PULL_STATES, type PullView, REVIEWS } from '../model/pulls/pullRequest';
import { ACCESS_MODES, type Access, MODES } from '../model/thread/thread';
import type { Merge } from '../threads/threads';
import type { Plan } from './consent';

/** How the reference shows a schema: by a name that it explains once, or not at all. */
export const reference = z.registry<{ name?: string; hidden?: true }>();

/** A field that only the extension's own screens pass, and that may change in any release. */
export function internal<Schema extends z.ZodMiniType>(schema: Schema): z.ZodMiniOptional<Schema> {
  const field = z.optional(schema);
  reference.add(field, { hidden: true });
  return field;
}

/** The table cleans this field, and refuses an id that is no thread's, before the row sees it. */
export const threadId = z.string();
export const text = z.optional(z.string());
export const texts = z.optional(z.array(z.string()));
export const flag = z.optional(z.boolean());
export const access = z.optional(z.enum(ACCESS_MODES));
export const mode = z.optional(z.enum(MODES));
export const fix = z.optional(z.literal(FIX_COUNTS));
export const paths = z.array(z.string());
export const textOrNull = z.nullable(z.string());
export const OfThread = z.object({ threadId });

/** What most commands about a task have in common. */
export const OF_TASK = { palette: 'worktree', inPages: true, effect: 'acts', input: { threadId } } as const;

export const Message = z
  .object({
    id: z.string(),
    text: z.string(),
    state: z.enum(MESSAGE_STATES),
    as: z.enum(['turn', 'steer', 'queue']),
    reason: text,
  })
  .register(reference, { name: 'Message' });

/** The files to leave as they are when turns are taken out. */
export const leaveOut = z.optional(z.union([z.boolean(), paths]));

export const Changed = z.object({ files: paths, conflicts: paths });

export function changedBy({ writes, conflicts }: Pick<Merge, 'writes' | 'conflicts'>): z.infer<typeof Changed> {
  return { files: writes.map(({ path }) => path).sort(), conflicts: conflicts.map(({ path }) => path).sort() };
}

export const Status = z.enum(['idle', 'running', 'needsYou', 'failed']);

/** Where the board has a thread. A later release may add values. */
export const STAND = { stand: z.string(), group: z.string() };

export const Thread = z
  .object({
    id: z.string(),
    title: z.string(),
    name: textOrNull,
    cwd: textOrNull,
    kind: z.enum(['interactive', 'exec', 'subagent']),
    archived: z.boolean(),
    forkedFromId: textOrNull,
    parentThreadId: textOrNull,
    status: Status,
    updatedAt: z.number(),
  })
  .register(reference, { name: 'Thread' });

export const Fork = z
  .object({ threadId, sourceThreadId: textOrNull, cwd: z.string(), notice: text })
  .register(reference, { name: 'Fork' });

export const PullRequest = z
  .object({
    number: z.number(),
    url: z.string(),
    state: z.enum(PULL_STATES),
    commit: z.string(),
    checks: z.enum(CHECKS),
    review: z.nullable(z.enum(REVIEWS)),
    comments: z.number(),
    conflicts: z.boolean(),
  })
  .register(reference, { name: 'PullRequest' });

export function publicPull(pull: PullView): z.infer<typeof PullRequest> {
  return PullRequest.parse(pull);
}

/** An issue or a pull request, by its number or its link. */
export const numberOrLink = z.optional(z.union([z.string(), z.number()]));

/** Null unless that is the access asked for. */
export function fullAccessPlan(asked: Access | undefined, name: string): Plan | null {
  if (asked !== 'danger-full-access') return null;
  const detail =
    'Its commands will run with no sandbox: they can read, change and delete any of your files, and use the network.';
  return { question: `Give ${name} full access?`, detail, button: 'Give Full Access' };
}
