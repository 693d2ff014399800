// What is stored of the things that only a server says. test/fixtures/storage holds a sample of each version.

import * as z from 'zod/mini';
import type { NamedLimit } from '../../model/thread/limit';
import type { Item } from '../../model/transcript/item';
import type { Unrecorded } from '../../model/transcript/unrecorded';
import type { Format } from './recordStore';

export interface Sighting {
  threadId: string;
  /** When it last changed. */
  at: number;
  unrecorded: Unrecorded[];
  /** The running turn that a window has joined late. The server's parent fills in `items`, which are under way. */
  joined: { turnId: string; items: Item[] } | null;
  /** The id of the item in which the model asked without waiting, until the user's next message. */
  question: string | null;
  /** The last such item that the user has had in view. */
  seenQuestion: string | null;
}

const [text, maybeText, maybeNumber] = [z.string(), z.nullable(z.string()), z.nullable(z.number())];
const running = { id: text, status: z.literal('running'), truncated: z.optional(z.literal(true)) };
const Change = z.object({ path: text, kind: z.enum(['add', 'delete', 'update']), movedTo: maybeText, diff: text });
const Question = z.object({ title: text, options: z.array(text) });
const Step = z.object({ text, status: z.enum(['pending', 'inProgress', 'completed']) });

/** The kinds of item that take a while. */
export const RunningItem = z.discriminatedUnion('type', [
  z.object({ ...running, type: z.literal('agent'), text, questions: z.array(Question) }),
  z.object({ ...running, type: z.literal('reasoning'), text }),
  z.object({
    ...running,
    type: z.literal('command'),
    command: text,
    output: text,
    exitCode: maybeNumber,
    durationMs: maybeNumber,
  }),
  z.object({ ...running, type: z.literal('edit'), changes: z.array(Change) }),
  z.object({ ...running, type: z.literal('plan'), text, steps: z.array(Step) }),
  z.object({ ...running, type: z.literal('tool'), name: text, input: text, output: text }),
  z.object({ ...running, type: z.literal('compaction') }),
]);

export const SIGHTING: Format<Sighting> = {
  noun: 'record of what was seen of a thread',
  folder: 'sightings',
  schema: z.object({
    threadId: text,
    at: z.number(),
    unrecorded: z.array(
      z.discriminatedUnion('type', [
        z.object({ turnId: text, id: text, type: z.enum(['agent', 'reasoning']), text, before: maybeText }),
        z.object({ turnId: text, id: text, type: z.literal('declined'), of: text }),
      ]),
    ),
    joined: z.nullable(z.object({ turnId: text, items: z.array(RunningItem) })),
    question: maybeText,
    seenQuestion: maybeText,
  }),
};

export interface AccountRecord {
  limits: NamedLimit[];
  dismissed: { workspace: string; text: string; at: number }[];
}

/** There is one such record. */
export const ACCOUNT: Format<AccountRecord> = {
  noun: 'record of usage limits and dismissed warnings',
  folder: 'account',
  schema: z.object({
    limits: z.array(
      z.object({
        key: text,
        name: maybeText,
        usedPercent: z.number(),
        windowMinutes: maybeNumber,
        resetsAt: maybeNumber,
        blocked: z.optional(z.literal(true)),
      }),
    ),
    dismissed: z.array(z.object({ workspace: text, text, at: z.number() })),
  }),
};
