import type { Signal } from '../../base/signal';
import type { OutboxMessage } from '../../model/messages/outboxMessage';
import type { Queue } from '../../model/messages/queuePolicy';

/** What a thread's files need before a turn may start. */
export interface Gate {
  /** Waits until nothing of ours is changing them. Call its result once the turn has started, or will not. */
  admit(threadId: string): Promise<() => Promise<void>>;
  snapshot(threadId: string): Promise<void>;
  /** The message as Codex is to get it now: with a note of what the user has dropped. */
  noted(message: OutboxMessage): Promise<OutboxMessage>;
  /** Whether a rewind has dropped this turn from the thread. */
  isRewound(threadId: string, turnId: string | null): boolean;
  /** As last read. `admit` reads it afresh. */
  setup(threadId: string): Queue['setup'];
  onSetupChange: Signal<string>;
}
