export const MESSAGE_STATES = ['sending', 'accepted', 'queued', 'held', 'delivered', 'notSent', 'unconfirmed'] as const;
export type MessageState = (typeof MESSAGE_STATES)[number];

/** A message in one of these will run without being submitted again. */
export const WAITING: readonly MessageState[] = ['queued', 'held'];

export type Intent = 'send' | 'steer' | 'queue';

/** How Codex really took a message, which is not always how it was asked to. */
export type TakenAs = 'turn' | 'steer' | 'queue';

/** A message as the public commands return it. */
export interface Message {
  id: string;
  text: string;
  state: MessageState;
  as: TakenAs;
  reason?: string;
}

export interface ShownMessage extends Message {
  /** Its state in words, such as "Queued · 2nd" or "Not sent: the turn was stopped". */
  label: string;
  /** More to know about it, such as why a steer was queued. */
  note: string | null;
  images: string[];
}

export interface DeliveryMark {
  as: TakenAs;
  edited: boolean;
  /** Codex 0.149 can record a last-moment steer and end the turn without showing it to the model. */
  readNextTurn?: true;
}

/** Codex's own limits. */
export const MAX_MESSAGE_CHARACTERS = 1_048_576;
export const MAX_QUEUE_LENGTH = 100;

export interface MessageContent {
  text: string;
  images: string[];
  /** Parts that another client put in a queued message, kept as they are so that holding it loses nothing. */
  otherInput: unknown[];
}

/** A message in Codex's own queue. */
export interface QueueEntry extends MessageContent {
  id: string;
  clientId: string;
}

/** Why Codex would refuse the text for its length, if it would. */
export function lengthProblem(text: string): string | undefined {
  // Codex counts code points, of which a UTF-16 string has at least half as many as its length.
  const over =
    text.length > 2 * MAX_MESSAGE_CHARACTERS ||
    (text.length > MAX_MESSAGE_CHARACTERS && [...text].length > MAX_MESSAGE_CHARACTERS);
  return over
    ? 'The message is over the limit of 1,048,576 characters, so nothing was sent. Shorten it, or name a file instead.'
    : undefined;
}

/**
 * Throws when Codex would refuse the text. Line ends become LF, so that text pasted from Windows is the same text. It is
 * made well formed, so that the outbox holds the very text that Codex will record.
 */
export function checkText(typed: string, hasImages = false): string {
  const text = typed.replaceAll('\r\n', '\n').toWellFormed();
  if (text.trim() === '' && !hasImages) throw new Error('The message is empty, so nothing was sent.');
  const problem = lengthProblem(text);
  if (problem) throw new Error(problem);
  return text;
}
