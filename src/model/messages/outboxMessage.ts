import type { Failure } from '../thread/failure';
import { type Message, type MessageContent, type ShownMessage, type TakenAs, WAITING } from './message';

export const PAUSE_CAUSES = [
  'user',
  'stop',
  'earlierStop',
  'archive',
  'compact',
  'settings',
  'ask',
  'review',
  'rewind',
  'execEnded',
  'cutOff',
  'nothing',
] as const;
export type PauseCause = (typeof PAUSE_CAUSES)[number];

/** Why a message was taken out of Codex's queue, or kept from it. Whether that still applies is for `queuePolicy.ts`. */
export type Hold =
  | { type: 'paused'; by: PauseCause }
  | { type: 'exec' }
  | { type: 'failed'; failure: Failure }
  /** Its worktree is not ready. That workspace sends the message once it is. */
  | { type: 'setup'; workspace: string };

/** Where a message stands until it is delivered, when it leaves the outbox. */
export type Stage =
  /** `window` is the id of the process that is writing it to Codex, and `at` the machine's uptime when it began. */
  | { state: 'sending'; window: number; at: number }
  /** `turnId` is null for an entry that has left Codex's queue, on its way into a turn. */
  | { state: 'accepted'; turnId: string | null }
  /**
   * With no `entryId` it is parked: it waits here, and Codex gets it only when its turn has come. `despite` is a turn
   * that failed or was stopped, after which the user wants it to run all the same.
   */
  | { state: 'queued'; entryId: string | null; despite?: string }
  | { state: 'held'; hold: Hold }
  | { state: 'notSent'; reason: string }
  /** `channel` says what could still act on the write: a window's connection, by its id, or something unseen. */
  | { state: 'unconfirmed'; reason: string; channel: { window: number; id: string } | 'closed' | 'unseen' };

export interface OutboxMessage extends MessageContent {
  id: string;
  threadId: string;
  /** What its item will carry. The same as `id`, unless another client used one id twice. */
  clientId: string;
  as: TakenAs;
  edited: boolean;
  note: string | null;
  /** Its place among the thread's messages, lowest first. */
  rank: number;
  /** Its item can be only in this turn or a later one. With null it can be anywhere. */
  fromTurnId: string | null;
  /** Counts changes, so that a conclusion drawn about an older state is dropped. */
  revision: number;
  stage: Stage;
}

/** The reason of a message that the user took out of the queue. */
export const CANCELLED = 'cancelled';

/** It is kept in case the user wants it back, but they have decided, so it asks nothing of them. */
export function isCancelled({ state, reason }: Message): boolean {
  return state === 'notSent' && reason === CANCELLED;
}

type State = Stage['state'];

/**
 * The states from which each can be entered by an action. Entering `sending` is the claim that lets one window write a
 * message to Codex, so it is never entered from itself. The wide lists are for Codex's own answers, which overrule
 * whatever another window concluded while the request was under way.
 */
const ENTERED_FROM: Record<State, State[]> = {
  sending: ['held', 'notSent', 'unconfirmed'],
  accepted: ['sending', 'unconfirmed', 'notSent'],
  queued: ['sending', 'queued', 'accepted', 'unconfirmed', 'notSent'],
  held: ['sending', 'queued', 'accepted', 'held', 'unconfirmed'],
  notSent: ['sending', 'queued', 'accepted', 'held', 'unconfirmed'],
  unconfirmed: ['sending'],
};

export function canEnter(from: State, to: State): boolean {
  return ENTERED_FROM[to].includes(from);
}

export function isWaiting({ stage }: OutboxMessage): boolean {
  return WAITING.includes(stage.state);
}

export function isParked({ stage }: OutboxMessage): boolean {
  return stage.state === 'queued' && stage.entryId === null;
}

/** Its entry in Codex's own queue. */
export function entryIdOf({ stage }: OutboxMessage): string | null {
  return stage.state === 'queued' ? stage.entryId : null;
}

function group({ stage, as }: OutboxMessage): number {
  if (stage.state === 'sending') return as === 'queue' ? 1 : 0;
  return { accepted: 0, queued: 1, held: 2, unconfirmed: 3, notSent: 3 }[stage.state];
}

export function byRunOrder(a: OutboxMessage, b: OutboxMessage): number {
  return group(a) - group(b) || a.rank - b.rank || (a.id < b.id ? -1 : 1);
}

/** `heldFor` is the reason for which the thread's messages are held now. */
export function toMessage({ id, text, as, stage, note }: OutboxMessage, heldFor: string): Message {
  const reason = stage.state === 'held' ? heldFor : 'reason' in stage ? stage.reason : note;
  return { id, text, state: stage.state, as, ...(reason ? { reason } : {}) };
}

function ordinal(n: number): string {
  const suffixes: Record<string, string> = { one: 'st', two: 'nd', few: 'rd' };
  return n + (suffixes[new Intl.PluralRules('en', { type: 'ordinal' }).select(n)] ?? 'th');
}

/** `messages` are one thread's, in run order. */
export function showMessages(messages: readonly OutboxMessage[], heldFor: string): ShownMessage[] {
  let place = 0;
  return messages.map((message) => {
    const shown = toMessage(message, heldFor);
    const labels: Record<State, () => string> = {
      sending: () => 'Sending…',
      accepted: () => 'Waiting for Codex to read it',
      queued: () => `Queued · ${ordinal(++place)}`,
      held: () => `Held: ${shown.reason}`,
      notSent: () => (isCancelled(shown) ? 'Cancelled' : `Not sent: ${shown.reason}`),
      unconfirmed: () => 'May have been sent',
    };
    const note = message.stage.state === 'unconfirmed' ? message.stage.reason : message.note;
    return { ...shown, label: labels[message.stage.state](), note, images: message.images };
  });
}
