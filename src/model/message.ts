export type MessageState = 'sending' | 'accepted' | 'queued' | 'held' | 'delivered' | 'notSent' | 'unconfirmed';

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
