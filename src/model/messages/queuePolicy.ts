// Why a thread's queue is or is not moving. `QueueController` carries out what is decided here.
import { explainFailure, type Failure } from '../thread/failure';
import type { Holder } from '../thread/thread';
import type { TurnStatus } from '../transcript/transcript';
import {
  CANCELLED,
  entryIdOf,
  type Hold,
  isParked,
  isWaiting,
  type OutboxMessage,
  type PauseCause,
} from './outboxMessage';

/** What is stored for a thread's queue besides its messages. */
export interface QueueOptions {
  /** The user pressed Pause, so further messages are held too. */
  paused: boolean;
  /** "Resume at Reset" is on. It stays on through further limits until nothing waits. */
  resumesAtReset: boolean;
  resumeAt: number | null;
  /** The workspace in which it was turned on, whose keeper waits for the reset. */
  workspace?: string;
}

export interface Queue extends QueueOptions {
  /** The undelivered messages, in the order they would run. */
  messages: readonly OutboxMessage[];
  /** A turn has just failed, and the hold is not on record yet. */
  failing: Failure | null;
  /** A Resume or a Retry is under way. */
  lifting: boolean;
  /** The set-up of its worktree has not finished. `stuck`: it will not until the user acts. */
  setup?: { workspace: string; stuck: boolean } | null;
}

export interface QueueFacts extends Queue {
  lastTurn: TurnStatus | null;
  lastTurnId?: string;
  /** The last turn ended with its server. */
  cutOff: boolean;
  /** The model has begun to answer in the last turn. */
  answered: boolean;
  holder: Holder;
  archived: boolean;
}

export type QueueState =
  | Exclude<Hold, { type: 'exec' }>
  | { type: 'flowing' }
  /** Messages wait on a thread that nothing is running. */
  | { type: 'unattended' }
  | { type: 'waitingForExec' };

export interface QueueVerdict {
  /** Why messages have to wait outside Codex's queue, new ones included. */
  hold: Hold | null;
  /** What the user is told. */
  state: QueueState;
  resumeAt: number | null;
  /** Codex is about to start a turn from its queue. */
  moving: boolean;
  /** Some message will not move until the user acts. */
  stuck: boolean;
  /**
   * What to do unasked: resume at a limit's reset, see if `codex exec` has ended, go on after a set-up, turn Resume at
   * reset off, put a new reason on record because a later turn would take away the evidence for it, give Codex the first parked message, or
   * hold the parked messages after a failure that nobody saw live.
   */
  due: 'resume' | 'awaitExec' | 'afterSetup' | 'relabel' | 'disarm' | 'feed' | 'holdFailed' | null;
}

/** `reason` labels a message, and `advice` stands above the queue. A pause whose cause is over is by `nothing`. */
export const PAUSES: Record<PauseCause, { reason: string; advice: string; over?(facts: QueueFacts): boolean }> = {
  user: {
    reason: 'the queue is paused',
    advice: 'The queue is paused. Its messages wait until you resume it.',
    over: ({ paused }) => !paused,
  },
  stop: {
    reason: 'the last turn was interrupted',
    advice:
      'The queue is paused because the turn was stopped. Resume runs the next message. To finish that turn first, send a message that asks for it.',
  },
  earlierStop: { reason: 'an earlier turn was stopped', advice: 'The queue has been paused since a turn was stopped.' },
  archive: {
    reason: 'the thread is archived',
    advice: 'The queue is held while the thread is archived.',
    over: ({ archived }) => !archived,
  },
  compact: {
    reason: 'so that Compact would not start it',
    advice: 'The queue was held so that Compact would not start it.',
  },
  settings: {
    reason: 'so that a change of settings would not start it',
    advice: 'The queue was held so that a change of settings would not start it.',
  },
  ask: {
    reason: 'so that a side question would not start it',
    advice: 'The queue was held so that a side question would not start it.',
  },
  review: {
    reason: 'so that a review would not start it',
    advice: 'The queue was held so that a review would not start it.',
  },
  rewind: {
    reason: 'written before a rewind',
    advice: 'These messages were written before a rewind, so they wait for you. Resume runs them.',
  },
  execEnded: {
    reason: 'the "codex exec" run did not finish',
    advice: 'The "codex exec" run did not finish its turn, so these messages were not sent. Resume runs them.',
  },
  cutOff: {
    reason: 'a turn was cut off',
    advice: 'The queue is paused because a turn was cut off. Resume runs the next message without finishing that turn.',
  },
  nothing: { reason: 'waiting for Resume', advice: 'What held these messages is over. Resume runs them.' },
};

export function judgeQueue(facts: QueueFacts, now: number): QueueVerdict {
  const { messages, resumeAt, lastTurn, lifting } = facts;
  const has = (state: string): boolean => messages.some(({ stage }) => stage.state === state);
  const hold = holdOf(facts);
  const waits = messages.some(isWaiting);
  // A hold that is being lifted asks nothing more of the user.
  const state = stateOf(!lifting && (waits || facts.paused) ? hold : null, has('queued'), facts);
  const byItself =
    state.type === 'flowing' || state.type === 'waitingForExec' || (state.type === 'setup' && !facts.setup?.stuck);
  const halted = !byItself && resumeAt === null;
  const undecided = messages.some(({ stage }) => stage.state === 'notSent' && stage.reason !== CANCELLED);
  const spent = facts.resumesAtReset && lastTurn !== 'failed' && lastTurn !== 'running' && !waits;
  const timed = (resumeAt === null ? spent : facts.archived)
    ? 'disarm'
    : resumeAt !== null && resumeAt <= now && 'resume';
  const recorded = recordedHold(facts)?.type;
  const outdated = recorded !== 'paused' && hold?.type === 'paused' && ['execEnded', 'nothing'].includes(hold.by);
  const ready = hold?.type === 'setup' && !facts.setup && 'afterSetup';
  return {
    hold,
    state,
    resumeAt,
    moving: has('queued') && state.type === 'flowing',
    stuck: (halted && waits) || undecided || has('unconfirmed'),
    due:
      timed || ready || (hold?.type === 'exec' ? 'awaitExec' : outdated ? 'relabel' : hold ? null : dueOfParked(facts)),
  };
}

export function holdReason(hold: Hold, now: number): string {
  if (hold.type === 'failed') return explainFailure(hold.failure, now).summary;
  if (hold.type === 'setup') return 'the worktree is not set up yet';
  return hold.type === 'paused' ? PAUSES[hold.by].reason : 'waiting for "codex exec" to finish';
}

/** The user has asked for the first parked message to run, although the last turn did not complete. */
function isOverruled({ messages, lastTurnId }: QueueFacts): boolean {
  const stage = messages.find(isParked)?.stage;
  return stage?.state === 'queued' && stage.despite !== undefined && stage.despite === lastTurnId;
}

/** Whether `other` is on its way to Codex, or is already there, so that `message` has to wait for it. */
export function isAhead(other: OutboxMessage, message: OutboxMessage): boolean {
  const { state } = other.stage;
  return state === 'sending' ? other.rank < message.rank : state === 'accepted' || !!entryIdOf(other);
}

/** Codex would run a whole queue into one failure, so it gets a message only when the turn before has completed. */
function dueOfParked(facts: QueueFacts): QueueVerdict['due'] {
  const { messages, lastTurn } = facts;
  const first = messages.find(isParked);
  if (!first || lastTurn === 'running') return null;
  if (messages.some((other) => isAhead(other, first))) return null;
  if (lastTurn === null || lastTurn === 'completed' || isOverruled(facts)) return 'feed';
  return lastTurn === 'failed' ? 'holdFailed' : null;
}

function recordedHold({ messages }: Queue): Hold | undefined {
  return messages.flatMap(({ stage }) => (stage.state === 'held' ? stage.hold : []))[0];
}

/** Held messages stay held when the cause is over, as nothing runs unasked. Only the reason goes. */
function holdOf(facts: QueueFacts): Hold | null {
  const { failing, lastTurn } = facts;
  if (facts.paused) return { type: 'paused', by: 'user' };
  if (failing) return { type: 'failed', failure: failing };
  const hold = recordedHold(facts);
  if (!hold) return facts.setup ? { type: 'setup', workspace: facts.setup.workspace } : null;
  if (facts.archived) return { type: 'paused', by: 'archive' };
  const cutShort = lastTurn === 'interrupted' || lastTurn === 'unfinished' || lastTurn === 'failed';
  if (hold.type === 'exec' && facts.holder !== 'exec' && cutShort) return { type: 'paused', by: 'execEnded' };
  const mended = lastTurn === 'completed' || (lastTurn !== 'failed' && facts.answered);
  const over = hold.type === 'paused' ? PAUSES[hold.by].over?.(facts) : hold.type === 'failed' && mended;
  return over ? { type: 'paused', by: 'nothing' } : hold;
}

function stateOf(hold: Hold | null, queued: boolean, facts: QueueFacts): QueueState {
  const { lastTurn, holder, cutOff, messages } = facts;
  if (hold) return hold.type === 'exec' ? { type: 'waitingForExec' } : hold;
  // Codex itself pauses its queue after an interrupted turn, but not after it was killed.
  const waits = lastTurn === 'interrupted' ? queued : cutOff && messages.some(isParked);
  if (waits && !isOverruled(facts)) return { type: 'paused', by: cutOff ? 'cutOff' : 'stop' };
  return { type: queued && holder === 'nobody' ? 'unattended' : 'flowing' };
}
