import * as z from 'zod/mini';
import type { ReviewComment } from '../../model/forks/reviewComment';
import type { Format } from './recordStore';

export interface ThreadComments {
  threadId: string;
  /** The checkout that the comments' paths start from. */
  root: string;
  comments: ReviewComment[];
  /** Codex's reviews whose findings have not become comments yet, each with the time at which it began. */
  awaited: { turnId: string; at: number }[];
}

const Remark = z.object({
  id: z.string(),
  author: z.discriminatedUnion('type', [z.object({ type: z.literal('user') }), z.object({ type: z.literal('codex') })]),
  text: z.string(),
  delivery: z.discriminatedUnion('type', [
    z.object({ type: z.literal('none') }),
    z.object({ type: z.literal('waiting') }),
    z.object({ type: z.literal('message'), id: z.string() }),
    z.object({ type: z.literal('delivered'), edited: z.boolean() }),
  ]),
});

const FirstVersion = z.looseObject({ comments: z.array(z.looseObject({ id: z.string(), text: z.string() })) });

export const COMMENTS: Format<ThreadComments> = {
  noun: 'list of review comments',
  folder: 'reviews',
  schema: z.object({
    threadId: z.string(),
    root: z.string(),
    comments: z.array(
      z.object({
        id: z.string(),
        path: z.string(),
        renamed: z.nullable(z.string()),
        line: z.number(),
        endLine: z.number(),
        quote: z.string(),
        old: z.nullable(z.object({ store: z.string(), id: z.string() })),
        anchor: z.nullable(
          z.object({ print: z.string(), seen: z.string(), head: z.nullable(z.string()), added: z.string() }),
        ),
        remarks: z.array(Remark),
      }),
    ),
    awaited: z.array(z.object({ turnId: z.string(), at: z.number() })),
  }),
  upgrades: [
    // Version 1 had only the user's comments, and only until they were sent.
    (older) => {
      const record = FirstVersion.parse(older);
      const comments = record.comments.map(({ text, ...comment }) => {
        const remark = { id: comment.id, author: { type: 'user' }, text, delivery: { type: 'waiting' } };
        return { ...comment, renamed: null, anchor: null, remarks: [remark] };
      });
      return { ...record, comments, awaited: [] };
    },
  ],
};
