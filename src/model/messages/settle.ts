import type { TurnStatus } from '../transcript/transcript';
import type { QueueEntry } from './message';
import type { OutboxMessage, Stage } from './outboxMessage';

/** What was found for one message. Gathered after the message was read, and history last, so that nothing slips between. */
export interface Evidence {
  /** Its entry in Codex's queue; undefined when the queue could not be read. */
  entry: QueueEntry | null | undefined;
  /** The thread's last turn. `running` only while a writer lives. */
  lastTurn: { id: string; status: TurnStatus } | null;
  /** The running turn has yet to record the prompt that opened it. */
  promptAwaited: boolean;
  /** A hook has kept a prompt out of a turn since the message was saved, and this process saw that. */
  blocked?: { turnId: string; reason: string };
  /** Its item is in the thread's history. */
  inHistory: boolean;
  /** Why history could not be read, in which case its silence proves nothing. */
  unreadable: string | null;
  /** The window or connection that its stage names is still there. */
  senderAlive: boolean;
}

export type Verdict =
  | { type: 'delivered' }
  | { type: 'unchanged' }
  | { type: 'moved'; stage: Stage }
  /** Nowhere to be found. That is also how a message looks for a moment between two places, so it has to last. */
  | { type: 'missing'; stage: Stage };

export const HALF_RECORDED = {
  state: 'unconfirmed',
  reason:
    'Codex was stopped while recording it. The model will see it in the next turn, but the transcript does not show it.',
  channel: 'unseen',
} as const satisfies Stage;

const UNCHANGED: Verdict = { type: 'unchanged' };

/** What the evidence proves about a message. It never sends anything. */
export function settle(message: OutboxMessage, evidence: Evidence): Verdict {
  const verdict = judge(message, evidence);
  if (!evidence.unreadable || !('stage' in verdict) || verdict.stage.state !== 'notSent') return verdict;
  const reason = `The thread's history cannot be read: ${evidence.unreadable}`;
  return { ...verdict, stage: { state: 'unconfirmed', reason, channel: 'unseen' } };
}

function judge({ stage, as }: OutboxMessage, evidence: Evidence): Verdict {
  const { entry, lastTurn, senderAlive } = evidence;
  if (evidence.inHistory) return { type: 'delivered' };
  if (stage.state === 'sending' && senderAlive) return UNCHANGED;
  if (entry) {
    const known = stage.state === 'queued' && stage.entryId === entry.id;
    return known ? UNCHANGED : { type: 'moved', stage: { state: 'queued', entryId: entry.id } };
  }
  const running = lastTurn?.status === 'running';
  switch (stage.state) {
    case 'sending': {
      const reason = 'Its window closed before Codex answered.';
      return { type: 'moved', stage: { state: 'unconfirmed', reason, channel: 'closed' } };
    }
    case 'queued':
      if (entry === undefined || stage.entryId === null) return UNCHANGED;
      return { type: 'moved', stage: { state: 'accepted', turnId: null } };
    case 'accepted':
      return settleAccepted(stage.turnId, evidence);
    case 'unconfirmed': {
      const mayArrive = stage.channel === 'unseen' || (stage.channel !== 'closed' && senderAlive);
      // A running turn keeps an unread steer in memory, where nothing shows it.
      const mayBeUnread = running && (as !== 'queue' || evidence.promptAwaited);
      return mayArrive || mayBeUnread || entry === undefined ? UNCHANGED : missing('Codex never received it');
    }
    case 'held':
    case 'notSent':
      return UNCHANGED;
  }
}

function settleAccepted(turnId: string | null, { lastTurn, promptAwaited, blocked }: Evidence): Verdict {
  if (promptAwaited) return UNCHANGED;
  if (turnId === null) return missing(blocked?.reason ?? "it left Codex's queue without running");
  if (blocked?.turnId === turnId && (lastTurn?.id !== turnId || lastTurn.status !== 'running'))
    return { type: 'moved', stage: { state: 'notSent', reason: blocked.reason } };
  switch (lastTurn?.id === turnId ? lastTurn.status : null) {
    case 'running':
      return UNCHANGED;
    case 'interrupted':
      // Codex drops an unread steer on an interrupt, without a word.
      return { type: 'moved', stage: { state: 'notSent', reason: 'the turn was stopped before Codex read it' } };
    case 'unfinished':
      return missing('Codex quit before reading it');
    default:
      return missing('the turn ended before Codex read it');
  }
}

function missing(reason: string): Verdict {
  return { type: 'missing', stage: { state: 'notSent', reason } };
}
