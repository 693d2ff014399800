import type { Lanes } from '../../base/lanes';
import { messageOf } from '../../base/log';
import type { CodexQueue } from '../../codex/appServer/queue';
import { checkText, type Message } from '../../model/messages/message';
import {
  CANCELLED,
  canEnter,
  entryIdOf,
  isWaiting,
  type OutboxMessage,
  type Stage,
} from '../../model/messages/outboxMessage';
import type { Routes } from '../live/routes';
import type { Servers } from '../live/servers/servers';
import type { Catalog } from '../status/catalog';
import type { MessageList } from './messageList';
import { type Outbox, sending } from './outbox';
import type { QueueController } from './queue/queueController';
import type { Sender } from './sender';
import type { Settlement } from './settlement';

export interface MessageRef {
  threadId: string;
  messageId: string;
}

/** What the user can do to one message. Each starts from a fresh look, and says so when it comes too late. */
export interface MessageActions {
  edit(ref: MessageRef, text: string): Promise<Message>;
  /** `to` is its place among the queued and held messages, or a step from where it is. It stays among its own kind. */
  move(ref: MessageRef, to: number | { by: number }): Promise<Message>;
  cancel(ref: MessageRef): Promise<Message>;
  /** `undo` puts it back in the outbox, and sends nothing: one that was waiting comes back as cancelled. */
  discard(ref: MessageRef): Promise<{ text: string; undo(): Promise<void> }>;
  /** This is never automatic, because for an unconfirmed message it can make a second copy. */
  resubmit(ref: MessageRef): Promise<Message>;
  /** Steers with a waiting message. It leaves the queue first, so that there are never two copies. */
  promote(ref: MessageRef): Promise<Message>;
}

interface Parts {
  catalog: Catalog;
  lanes: Lanes;
  list: MessageList;
  outbox: Outbox;
  queue: QueueController;
  routes: Routes;
  sender: Sender;
  servers: Servers;
  settlement: Settlement;
}

/** Why an action could not be done, or null when it was. */
type Refusal = Promise<string | null>;

const STARTED = 'The message has already started';
const CHANGED = 'The message has just changed in another window';
const NOT_WAITING = 'The message is not waiting in the queue';
const WITHDRAWN: Stage = { state: 'notSent', reason: CANCELLED };

export function messageActions(parts: Parts): MessageActions {
  const { catalog, lanes, list, outbox, queue, routes, sender, servers, settlement } = parts;
  const codexQueue = async ({ threadId }: OutboxMessage): Promise<CodexQueue> =>
    (await servers.for(threadId)).queue(threadId);

  function act(
    { threadId, messageId }: MessageRef,
    done: string,
    action: (message: OutboxMessage) => Refusal,
  ): Promise<Message> {
    return lanes.run(threadId, async () => {
      const before = outbox.get(messageId);
      const inQueue = before && entryIdOf(before);
      await settlement.settle(threadId, await (inQueue ? servers.for(threadId) : servers.forLooking(threadId)));
      const message = outbox.get(messageId);
      const known = message?.threadId === threadId;
      if (!known && !outbox.marks(threadId).has(messageId)) throw new Error(`This thread has no message ${messageId}.`);
      const inFlight = !known || ['sending', 'accepted', 'delivered'].includes(list.report(message).state);
      const refusal = inFlight ? STARTED : await action(message);
      if (refusal || !message) throw new Error(`${refusal}, so it was not ${done}.`);
      return list.report(message);
    });
  }

  function tooLate({ id }: OutboxMessage): string {
    const state = outbox.get(id)?.stage.state ?? 'accepted';
    return state === 'sending' || state === 'accepted' ? STARTED : CHANGED;
  }

  /** Takes a waiting message out of line. */
  async function withdraw(message: OutboxMessage, stage: Stage): Refusal {
    const entryId = entryIdOf(message);
    if (entryId && !(await (await codexQueue(message)).delete(entryId))) return STARTED;
    // Once its entry is deleted the message is ours, whatever another window made of the gap.
    const ours = entryId ? outbox.get(message.id) : message;
    return ours && (await outbox.replace(ours, { stage })) ? null : tooLate(message);
  }

  async function restore(message: OutboxMessage, note: string): Promise<void> {
    await outbox.record(message.id, { as: 'queue', note });
    const unsent = (error: unknown): Stage => ({ state: 'notSent', reason: messageOf(error) });
    const stage = entryIdOf(message) ? await queue.enqueue(message).catch(unsent) : message.stage;
    await outbox.record(message.id, { stage });
    if (stage.state !== 'queued' || !stage.entryId) return;
    // It kept its rank, so the outbox has it in its old place. Entries that have started since are left out.
    const listed = new Set((await (await codexQueue(message)).list()).map(({ id }) => id));
    const order = outbox.of(message.threadId).filter((other) => listed.has(entryIdOf(other) ?? ''));
    await reorder(message, order);
  }

  async function reorder(message: OutboxMessage, order: OutboxMessage[]): Promise<boolean> {
    const entryIds = order.flatMap((other) => entryIdOf(other) ?? []);
    return entryIds.length === 0 || (await codexQueue(message)).reorder(entryIds);
  }

  return {
    edit: (ref, typed) =>
      act(ref, 'edited', async (message) => {
        const changes = { text: checkText(typed, message.images.length > 0), edited: true };
        const entryId = entryIdOf(message);
        if (!entryId) return (await outbox.replace(message, changes)) ? null : tooLate(message);
        if (!(await (await codexQueue(message)).update(entryId, { ...message, ...changes }))) return STARTED;
        await outbox.record(message.id, changes);
        return null;
      }),

    move: (ref, to) =>
      act(ref, 'moved', async (message) => {
        const waiting = outbox.of(message.threadId).filter(isWaiting);
        const from = waiting.findIndex(({ id }) => id === message.id);
        if (from < 0) return NOT_WAITING;
        const moved = waiting
          .toSpliced(from, 1)
          .toSpliced(typeof to === 'number' ? to : Math.max(0, from + to.by), 0, message);
        const order = moved.filter(({ stage }) => stage.state === message.stage.state);
        if (!(await reorder(message, order))) return 'The queue has just changed';
        await outbox.arrange(order);
        return null;
      }),

    cancel: (ref) =>
      act(ref, 'cancelled', async (message) => {
        if (message.stage.state === 'notSent') return null;
        return isWaiting(message) ? withdraw(message, WITHDRAWN) : 'The message may already have been sent';
      }),

    async discard(ref) {
      let removed: OutboxMessage | null = null;
      const { text } = await act(ref, 'discarded', async (message) => {
        const refusal = isWaiting(message) ? await withdraw(message, WITHDRAWN) : null;
        removed = isWaiting(message) ? outbox.get(message.id) : message;
        return refusal ?? (removed && (await outbox.discard(removed)) ? null : CHANGED);
      });
      return { text, undo: async () => void (removed && (await outbox.add(removed))) };
    },

    resubmit: (ref) =>
      act(ref, 'submitted again', async (message) => {
        if (isWaiting(message) || !canEnter(message.stage.state, 'sending'))
          return 'The message is still waiting to run';
        const { threadId } = message;
        const steers =
          message.as === 'steer' && catalog.state(threadId).working && (await routes.find(threadId))?.type === 'live';
        const as = steers ? 'steer' : 'turn';
        const claimed = await outbox.replace(message, { stage: sending(), as, note: null, rank: outbox.nextRank() });
        if (claimed) await sender.dispatch(claimed, steers ? 'steer' : 'send');
        return claimed ? null : CHANGED;
      }),

    promote: (ref) =>
      act(ref, 'used to steer', async (message) => {
        const { id, threadId } = message;
        if (!isWaiting(message)) return NOT_WAITING;
        if ((await catalog.lastTurn(threadId))?.status !== 'running') return 'No turn is running';
        const route = await routes.find(threadId);
        // From outside the process that holds the thread, an entry can be deleted and run all the same.
        if (route?.type !== 'live') return 'Another Codex process is running this turn';
        const refusal = await withdraw(message, sending());
        if (refusal) return refusal;
        await outbox.record(id, { as: 'steer', note: null });
        const attempt = await sender.steer(message, route).catch(() => 'Codex refused the steer');
        if (typeof attempt === 'string') await restore(message, `${attempt}, so this went back to its place.`);
        else await outbox.record(id, { stage: attempt });
        return null;
      }),
  };
}
