import type { Lanes } from '../../base/lanes';
import { CONTINUE } from '../../model/messages/ourPrompts';
import { awaitsContinue, type Run } from '../../model/thread/run';
import type { Runs } from '../live/runs';
import type { Catalog } from '../status/catalog';
import type { Transcripts } from '../status/transcripts';
import { type Outbox, sending } from './outbox';
import type { QueueController } from './queue/queueController';
import type { Reconciler } from './reconciler';
import type { Sender } from './sender';
import type { Settlement } from './settlement';

/** Codex tells the model that the user has interrupted the turn on purpose, so a retry with no input would not do. */

interface Parts {
  catalog: Catalog;
  lanes: Lanes;
  outbox: Outbox;
  queue: QueueController;
  reconciler: Reconciler;
  runs: Runs;
  sender: Sender;
  settlement: Settlement;
  transcripts: Transcripts;
}

/** What the user can do about a turn that ended with its server. */
export interface Continuation {
  /** The threads whose turn was cut off, and that wait for Continue or Dismiss. */
  cutOff(): string[];
  /** Those of them that ran in this workspace, after a fresh look. */
  cutOffHere(): Promise<string[]>;
  /** Asks the model to finish the turn. The queue follows, unless it was held before the turn was cut off. */
  continueTurn(threadId: string): Promise<void>;
  dismissCutOff(threadId: string): Promise<void>;
}

export function continuation(parts: Parts): Continuation {
  const { catalog, lanes, outbox, queue, reconciler, runs, sender, settlement, transcripts } = parts;
  const among = (some: Run[]): string[] =>
    some.flatMap(({ threadId }) => (catalog.state(threadId).need === 'cutOff' ? threadId : []));
  return {
    cutOff: () => among(runs.all()),

    async cutOffHere() {
      await reconciler.lookAtAll();
      return among(runs.open());
    },

    continueTurn: (threadId) =>
      lanes.run(threadId, async () => {
        const found = await settlement.refresh(threadId);
        const { cutOff, queue: before } = catalog.state(threadId, { recorded: found.lastTurn?.status ?? null });
        // Another window's Continue may be just beginning or ending, which at a single look seems a turn with no writer.
        const [again] = cutOff ? await transcripts.read(threadId, 1) : [];
        const isStillSo =
          again?.id === found.lastTurn?.id && ['unfinished', 'interrupted'].includes(again?.status ?? '');
        if (!isStillSo || !found.lastTurn)
          throw new Error('The last turn was not cut off, so there is nothing to continue.');
        // The id keeps two windows from sending it twice.
        const id = `continue-${found.lastTurn.id}`;
        const earlier = outbox.get(id);
        if (earlier?.stage.state === 'notSent') await outbox.discard(earlier);
        const content = { text: CONTINUE, images: [], otherInput: [] };
        const place = { rank: outbox.nextRank(), fromTurnId: found.lastTurn.id, stage: sending() };
        const message = await outbox.addOnce({ id, threadId, as: 'turn', ...content, ...place });
        if (!message) throw new Error('That turn is being continued already.');
        await queue.hold(threadId, { type: 'paused', by: 'cutOff' });
        await sender.dispatch(message, 'send');
        // A `cutOff` hold can be left from an earlier Continue that failed, so it is lifted too.
        if (!before.hold || (before.hold.type === 'paused' && before.hold.by === 'cutOff'))
          await queue.lift(threadId, found, false);
      }),

    async dismissCutOff(threadId) {
      await runs.change(threadId, (run) =>
        run.turn && awaitsContinue(run) ? { turn: { ...run.turn, state: 'dismissed' } } : {},
      );
    },
  };
}
