// What is stored of messages, drafts and running work. Every released version of a format has to stay readable:
// test/fixtures/storage holds a sample of each.

import * as z from 'zod/mini';
import type { Draft } from '../../model/messages/draft';
import type { DeliveryMark } from '../../model/messages/message';
import { type OutboxMessage, PAUSE_CAUSES } from '../../model/messages/outboxMessage';
import type { QueueOptions } from '../../model/messages/queuePolicy';
import type { Choices } from '../../model/thread/newThread';
import type { Run } from '../../model/thread/run';
import { KEEPERS_FOLDER } from './places';
import type { Format } from './recordStore';

const word = z.optional(z.string());
const TakenAs = z.enum(['turn', 'steer', 'queue']);

const Hold = z.discriminatedUnion('type', [
  z.object({ type: z.literal('paused'), by: z.enum(PAUSE_CAUSES) }),
  z.object({ type: z.literal('exec') }),
  z.object({ type: z.literal('setup'), workspace: z.string() }),
  z.object({
    type: z.literal('failed'),
    failure: z.object({
      cause: z.enum(['signIn', 'usageLimit', 'network', 'contextFull', 'other']),
      message: z.string(),
      resetsAt: z.nullable(z.number()),
    }),
  }),
]);

const Stage = z.discriminatedUnion('state', [
  z.object({ state: z.literal('sending'), window: z.number(), at: z.number() }),
  z.object({ state: z.literal('accepted'), turnId: z.nullable(z.string()) }),
  z.object({ state: z.literal('queued'), entryId: z.nullable(z.string()), despite: z.optional(z.string()) }),
  z.object({ state: z.literal('held'), hold: Hold }),
  z.object({ state: z.literal('notSent'), reason: z.string() }),
  z.object({
    state: z.literal('unconfirmed'),
    reason: z.string(),
    channel: z.union([z.object({ window: z.number(), id: z.string() }), z.enum(['closed', 'unseen'])]),
  }),
]);

const PausedV1 = z.looseObject({ stage: z.looseObject({ hold: z.object({ type: z.literal('paused') }) }) });

/** Version 1 did not say what paused a message. Unless the user's Pause is still on, this reads as waiting for Resume. */
function namePauseCause(message: unknown): unknown {
  const paused = PausedV1.safeParse(message).data;
  return paused ? { ...paused, stage: { ...paused.stage, hold: { type: 'paused', by: 'user' } } } : message;
}

/** Version 2 said by the clock where in the history to look for a message, which cannot be trusted. */
function searchWholeHistory(message: unknown): unknown {
  return { ...z.looseObject({}).parse(message), fromTurnId: null };
}

export const MESSAGE: Format<OutboxMessage> = {
  noun: 'message',
  folder: 'outbox',
  // Version 4 added parked messages, and the hold after a turn that was cut off. Version 5 added the hold for a set-up.
  upgrades: [namePauseCause, searchWholeHistory, (message) => message, (message) => message],
  schema: z.object({
    id: z.string(),
    threadId: z.string(),
    clientId: z.string(),
    text: z.string(),
    images: z.array(z.string()),
    otherInput: z.array(z.unknown()),
    as: TakenAs,
    edited: z.boolean(),
    note: z.nullable(z.string()),
    rank: z.number(),
    fromTurnId: z.nullable(z.string()),
    revision: z.number(),
    stage: Stage,
  }),
};

export const QUEUE_OPTIONS: Format<QueueOptions & { threadId: string }> = {
  noun: 'queue setting',
  folder: 'queues',
  schema: z.object({
    threadId: z.string(),
    paused: z.boolean(),
    resumesAtReset: z.boolean(),
    resumeAt: z.nullable(z.number()),
    // A release that does not know this field drops it, which does no harm, so it has not raised the version.
    workspace: z.optional(z.string()),
  }),
};

export const RUN: Format<Run> = {
  noun: 'record of a running thread',
  folder: 'runs',
  schema: z.object({
    threadId: z.string(),
    workspace: z.string(),
    turn: z.nullable(
      z.object({
        id: z.string(),
        pid: z.number(),
        state: z.enum(['running', 'completed', 'failed', 'cutOff', 'reported', 'dismissed']),
      }),
    ),
    cuts: z.array(z.string()),
    notices: z.optional(z.array(z.object({ turnId: z.string(), after: z.nullable(z.string()), text: z.string() }))),
    warnings: z.optional(z.array(z.string())),
    goalWaits: z.optional(z.boolean()),
    leftovers: z.optional(z.array(z.object({ itemId: z.string(), turnId: z.nullable(z.string()) }))),
    hasState: z.boolean(),
    commands: z.number(),
    releasing: z.boolean(),
  }),
};

const Keeper = z.object({
  id: z.uuid(),
  /** A home folder, and so the storage, can be shared by several machines. */
  host: z.string(),
  pid: z.int().check(z.positive()),
  workspace: z.string(),
  /** It differs when the extension, Codex or a setting that the keeper goes by does. */
  build: z.string(),
  /** What its server was started with. An older keeper has to find a newer one, so this has not raised the version. */
  signIn: z.optional(z.object({ file: z.string(), restart: z.string() })),
  /** `door` is the keeper's own port. */
  server: z.nullable(z.object({ port: z.int(), door: z.int(), token: z.string() })),
});
export type Keeper = z.infer<typeof Keeper>;
export const KEEPER: Format<Keeper> = { noun: 'record of a keeper', folder: KEEPERS_FOLDER, schema: Keeper };

const Launch = z.object({
  threadId: z.string(),
  messageId: z.string(),
  workspace: z.string(),
  window: z.number(),
  /** An attempt's prompt stays in its draft until all have started, even once the outbox has it. */
  isAttempt: z.boolean(),
});
export type Launch = z.infer<typeof Launch>;
export const LAUNCH: Format<Launch> = { noun: 'record of a starting task', folder: 'launches', schema: Launch };

/** A thread's latest delivered messages, oldest first. */
export type Receipts = (DeliveryMark & { clientId: string })[];

export const RECEIPTS: Format<Receipts> = {
  noun: 'list of delivered messages',
  folder: 'receipts',
  schema: z.array(z.object({ clientId: z.string(), as: TakenAs, edited: z.boolean() })),
};

export const DRAFT: Format<Draft> = {
  noun: 'draft',
  folder: 'drafts',
  // Version 1 was the composer's text alone, version 2 had no images, and version 3 no place. Version 6 added waiting.
  upgrades: [
    (text) => ({ text, edit: null, answers: [], variants: [] }),
    (draft) => ({ ...z.looseObject({}).parse(draft), images: [] }),
    (draft) => ({ ...z.looseObject({}).parse(draft), place: null }),
    (draft) => draft,
    (draft) => draft,
  ],
  schema: z.object({
    text: z.string(),
    images: z.array(z.string()),
    edit: z.nullable(z.object({ messageId: z.string(), before: z.string(), text: z.string() })),
    answers: z.array(z.object({ questionId: z.string(), question: z.string(), text: z.string(), typed: z.boolean() })),
    variants: z.array(z.object({ id: z.string(), text: z.string(), model: word, effort: word })),
    place: z.nullable(
      z.object({
        worktree: z.boolean(),
        base: word,
        currentFiles: z.optional(z.boolean()),
        fix: z.optional(z.number()),
        when: word,
        after: z.optional(z.array(z.object({ taskId: z.string(), title: z.string() }))),
        afterTurnId: word,
        beforeTurnId: word,
      }),
    ),
  }),
};

/** One record for each folder. */
export const CHOICES: Format<Choices> = {
  noun: 'choice for new threads',
  folder: 'choices',
  schema: z.object({
    model: z.optional(z.string()),
    effort: z.optional(z.string()),
    access: z.optional(z.enum(['read-only', 'workspace-write'])),
    mode: z.optional(z.enum(['default', 'plan'])),
    worktree: z.optional(z.boolean()),
    agentTools: z.optional(z.boolean()),
  }),
  // Version 2 added `agentTools`.
  upgrades: [(older) => older],
};
