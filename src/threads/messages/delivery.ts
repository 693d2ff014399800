import { randomUUID } from 'node:crypto';
import { checkId } from '../../model/id';
import type { Lanes } from '../../model/lanes';
import { messageOf } from '../../model/log';
import { checkText, MAX_QUEUE_LENGTH, type Message, type TakenAs } from '../../model/message';
import { isWaiting, type OutboxMessage, type Stage } from '../../model/outboxMessage';
import type { Catalog } from '../catalog';
import type { Routing } from '../live/routing';
import { checkPath } from '../userPath';
import { type Courier, QUEUE_FULL } from './courier';
import type { Holding } from './holding';
import { type Outbox, sending } from './outbox';
import type { Postings } from './postings';
import type { Settlement } from './settlement';

export type Intent = 'send' | 'steer' | 'queue';

export interface Submission {
  threadId: string;
  text: string;
  images?: string[];
  /** Chosen by the caller to make the call safe to repeat: an id that is already known sends nothing. */
  messageId?: string;
}

/** The message was not sent, and is in the outbox with its text. */
export class NotSentError extends Error {
  constructor(
    readonly threadId: string,
    readonly messageId: string,
    cause: unknown,
  ) {
    super(`${messageOf(cause)} The message was not sent; its text is in the Outbox.`, { cause });
  }
}

const ASKED_AS: Record<Intent, TakenAs> = { send: 'turn', steer: 'steer', queue: 'queue' };

/** Send, steer and queue: to disk first, then to Codex by whichever way fits the thread at that moment. */
export class Delivery {
  constructor(
    private readonly catalog: Catalog,
    private readonly routing: Routing,
    private readonly lanes: Lanes,
    private readonly outbox: Outbox,
    private readonly postings: Postings,
    private readonly settlement: Settlement,
    private readonly courier: Courier,
    private readonly holding: Holding,
    /** Awaited before a message starts a turn. */
    private readonly beforeTurn: (threadId: string) => Promise<void>,
  ) {}

  async submit(intent: Intent, submission: Submission): Promise<Message> {
    const threadId = checkId(submission.threadId).toLowerCase();
    const text = checkText(submission.text, Boolean(submission.images?.length));
    const id = checkId(submission.messageId ?? randomUUID(), 'message id');
    const fields = { id, threadId, text, otherInput: [], as: ASKED_AS[intent], rank: this.outbox.nextRank() };
    // Saved at once, and sent in its turn: the place in line is taken before anything is awaited.
    const saving = this.save(fields, submission.images ?? []);
    saving.catch(() => {});
    return this.lanes.run(threadId, async () => {
      const message = await saving;
      if (message) await this.dispatch(message, intent);
      return this.postings.report(fields);
    });
  }

  /** Sends a message that this window has claimed. Run it in the thread's lane. */
  async dispatch(message: OutboxMessage, intent: Intent): Promise<void> {
    // The message is already saved, so a disk that fails now must not make the caller offer its text a second time.
    const record = (stage: Stage): Promise<unknown> => this.outbox.record(message.id, { stage }).catch(() => {});
    const stage = await this.place(message, intent).catch(async (error: unknown) => {
      await record({ state: 'notSent', reason: messageOf(error) });
      throw new NotSentError(message.threadId, message.id, error);
    });
    await record(stage);
  }

  private async save(
    fields: Pick<OutboxMessage, 'id' | 'threadId' | 'text' | 'otherInput' | 'as' | 'rank'>,
    imagePaths: string[],
  ): Promise<OutboxMessage | null> {
    await this.catalog.require(fields.threadId);
    const images = await Promise.all(imagePaths.map((image) => checkPath(image, 'file')));
    if (this.outbox.marks(fields.threadId).has(fields.id)) return null;
    return this.outbox.add({ ...fields, images, stage: sending() }).catch((error: unknown) => {
      throw new Error(`The message could not be saved, so it was not sent: ${messageOf(error)}`);
    });
  }

  private async place(message: OutboxMessage, intent: Intent): Promise<Stage> {
    const { threadId } = message;
    const before = this.catalog.lastTurnStatus(threadId);
    let why: string | null = null;
    if (intent === 'steer') {
      const outcome = await this.courier.steer(message, await this.routing.find(threadId));
      if (outcome.state !== 'declined') return outcome;
      why = outcome.why;
    }

    const standing = await this.settlement.refresh(threadId);
    const moving =
      standing.running ||
      (standing.queueLength > 0 && !standing.stopped) ||
      this.holding.current(threadId)?.type === 'exec';
    if (intent === 'send' && !moving) {
      // Codex would release a queue that Stop paused as soon as this turn completes.
      await this.holding.takeOut(threadId, { type: 'paused' });
      const [route] = await Promise.all([this.routing.load(threadId), this.beforeTurn(threadId)]);
      const outcome = await this.courier.start(message, route);
      if (outcome.state !== 'declined') return outcome;
      why = outcome.why;
    }

    if (intent !== 'queue')
      await this.outbox.record(message.id, { as: 'queue', note: why && `${why}, so this was queued.` });
    if (this.outbox.of(threadId).filter(isWaiting).length >= MAX_QUEUE_LENGTH) throw new Error(QUEUE_FULL);
    // A Stop keeps its hold on what was waiting, and on a steer that it has just beaten.
    const staysPaused = standing.stopped && (standing.queueLength > 0 || (intent === 'steer' && before === 'running'));
    const route = staysPaused || this.holding.current(threadId) ? null : await this.routing.load(threadId);
    // As it exits, `codex exec` takes the next entry and drops it.
    const hold = this.holding.current(threadId) ?? (route?.type === 'exec' ? { type: 'exec' } : null);
    if (hold) return { state: 'held', hold };
    if (!staysPaused) this.holding.want(threadId, standing);
    if (!staysPaused && !moving) await this.beforeTurn(threadId);
    return this.holding.enqueue(message);
  }
}
