import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { checkPath } from '../../base/disk/userPath';
import type { Lanes } from '../../base/lanes';
import { type Log, messageOf } from '../../base/log';
import type { Desktop, DesktopOutcome } from '../../codex/desktop/desktop';
import { checkText, type Intent, type Message, type TakenAs } from '../../model/messages/message';
import { isWaiting, type OutboxMessage, type Stage } from '../../model/messages/outboxMessage';
import { isAhead } from '../../model/messages/queuePolicy';
import { checkId } from '../../model/thread/id';
import type { Route, Routes } from '../live/routes';
import type { Endings } from '../live/servers/endings';
import type { Timings } from '../live/timings';
import type { Catalog } from '../status/catalog';
import type { Gate } from './gate';
import type { MessageList } from './messageList';
import { type Outbox, sending } from './outbox';
import type { QueueController } from './queue/queueController';
import type { Settlement } from './settlement';
import { writeFailure } from './writeFailure';

export interface Submission {
  threadId: string;
  text: string;
  images?: string[];
  /** Chosen by the caller to make the call safe to repeat: an id that is already known sends nothing. */
  messageId?: string;
  /** Called once the outbox has it, from when a reload no longer loses it. */
  onSaved?(): void;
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

export class CannotSteerError extends Error {}

/** A string means that Codex certainly did not take the message this way. It begins a sentence that says why. */
type Attempt = Stage | string;

const ASKED_AS: Record<Intent, TakenAs> = { send: 'turn', steer: 'steer', queue: 'queue' };
const POLL_MS = 20;
const TURN_ENDED = 'The turn had ended';
const OTHER_TURN = 'Another turn had just started';

interface Parts {
  catalog: Catalog;
  desktop: Desktop;
  endings: Endings;
  gate: Gate;
  lanes: Lanes;
  list: MessageList;
  log: Log;
  outbox: Outbox;
  queue: QueueController;
  routes: Routes;
  settlement: Settlement;
  timings: Timings;
}

/** Saves a message, and then writes it to Codex once, in the way that fits its thread at that moment. */
export class Sender {
  constructor(private readonly parts: Parts) {}

  readonly submit = async (intent: Intent, submission: Submission): Promise<Message> => {
    const { catalog, lanes, list, outbox } = this.parts;
    const threadId = checkId(submission.threadId).toLowerCase();
    const text = checkText(submission.text, Boolean(submission.images?.length));
    const id = checkId(submission.messageId ?? randomUUID(), 'message id');
    const fields = { id, threadId, text, otherInput: [], as: ASKED_AS[intent], rank: outbox.nextRank() };
    // It is saved at once, and sent in its turn: its place in the lane is taken before anything is awaited.
    const saving = catalog.require(threadId).then(async () => {
      const images = await Promise.all((submission.images ?? []).map((image) => checkPath(image, 'file')));
      const fromTurnId = (await catalog.lastTurn(threadId).catch(() => null))?.id ?? null;
      return outbox.addOnce({ ...fields, images, fromTurnId, stage: sending() }).catch((error: unknown) => {
        throw new Error(`The message could not be saved, so it was not sent: ${messageOf(error)}`);
      });
    });
    saving.then(submission.onSaved).catch(() => {});
    return lanes.run(threadId, async () => {
      const message = await saving;
      if (message) await this.dispatch(message, intent, true);
      else if ((outbox.get(id)?.threadId ?? threadId) !== threadId)
        throw new Error(`A message to another thread has the id ${id}, so this one was not sent. Give it its own.`);
      return list.report(fields);
    });
  };

  /**
   * As `submit`, for a caller that hears of the message only once. Another process can be writing it to Codex just then: the
   * keeper as it leaves the queue, or an earlier call with the same id. This waits for that.
   */
  readonly submitAndConfirm = async (intent: Intent, submission: Submission): Promise<Message> => {
    const { list, timings } = this.parts;
    let message = await this.submit(intent, submission);
    for (const end = performance.now() + timings.requestMs; message.state === 'sending' && performance.now() < end; ) {
      await sleep(POLL_MS);
      message = list.report({ ...message, threadId: submission.threadId });
    }
    return message;
  };

  /** Sends a message that this window has claimed: as a steer, as a turn, or else queued. Run it in the thread's lane. */
  async dispatch(message: OutboxMessage, intent: Intent, isNew = false): Promise<void> {
    const { catalog, endings, gate, log, outbox, queue, routes, settlement } = this.parts;
    const { id, threadId } = message;
    // The message is already saved, so a disk that fails now must not make the caller offer its text a second time.
    const record = async (stage: Stage): Promise<void> => void (await outbox.record(id, { stage }).catch(() => {}));
    let leave: (() => Promise<void>) | undefined;
    const allowEnd = await endings.defer();
    try {
      const meantForRunningTurn = intent === 'steer' && catalog.state(threadId).working;
      let attempt = intent === 'steer' ? await this.steer(message, await routes.find(threadId)) : undefined;
      if (typeof attempt === 'object') return await record(attempt);

      leave = await gate.admit(threadId);
      // The message was written for a turn that a rewind dropped while it waited, so it is held.
      if (isNew && gate.isRewound(threadId, message.fromTurnId))
        return await record({ state: 'held', hold: { type: 'paused', by: 'rewind' } });
      const found = await settlement.refresh(threadId);
      // While another process hands a queued message to Codex, that message is in no queue and has no turn yet.
      const isNext =
        found.stopped || !outbox.of(threadId).some((other) => other.as === 'queue' && isAhead(other, message));
      if (intent === 'send' && isNext && queue.isIdle(threadId, found)) attempt = await this.start(message);
      if (typeof attempt === 'object') return await record(attempt);

      // A prompt that waits only for its worktree is still the turn that was asked for.
      const opens = gate.setup(threadId) && !outbox.of(threadId).some(isWaiting);
      if (intent !== 'queue' && !(opens && intent === 'send'))
        await outbox.record(id, { as: 'queue', note: attempt ? `${attempt}, so this was queued.` : null });
      await record(await queue.add(message, found, meantForRunningTurn));
      // The message is queued, whatever becomes of this.
      await queue.advance(threadId, found).catch((error: unknown) => log.warn(`[${threadId}] ${messageOf(error)}`));
    } catch (error) {
      await record({ state: 'notSent', reason: messageOf(error) });
      throw new NotSentError(threadId, id, error);
    } finally {
      await Promise.all([leave?.(), allowEnd()]);
    }
  }

  async steer(message: OutboxMessage, route: Route | null): Promise<Attempt> {
    const { catalog, desktop, gate } = this.parts;
    const { threadId, clientId } = message;
    const turn = await catalog.lastTurn(threadId);
    if (!route || turn?.status !== 'running') return TURN_ENDED;
    if (route.type === 'exec')
      throw new CannotSteerError('A "codex exec" run cannot be steered. Queue the message instead.');
    const content = await gate.noted(message);
    if (route.type === 'otherProcess') {
      const outcome = await desktop.steer(threadId, catalog.threads.get(threadId)?.cwd ?? '', content, clientId);
      const attempt = outcome.type === 'rejected' && outcome.turnOver ? TURN_ENDED : stageOf(outcome);
      if (attempt) return attempt;
      const detail = outcome.type === 'rejected' ? ` ${outcome.reason}` : '';
      throw new CannotSteerError(
        `Another Codex process is running this turn, and only it can steer.${detail} Queue the message instead.`,
      );
    }
    try {
      await route.server.steer(threadId, turn.id, content, clientId);
      return { state: 'accepted', turnId: turn.id };
    } catch (error) {
      return writeFailure(error, route.server, [
        [/no active turn|expected active turn|thread not found/, TURN_ENDED],
        [/cannot steer a compact/, 'A compaction cannot be steered'],
        [/cannot steer a review/, 'A review cannot be steered'],
        [/cannot steer a/, 'This turn cannot be steered'],
      ]);
    }
  }

  private async start(message: OutboxMessage): Promise<Attempt> {
    const { catalog, desktop, gate, queue, routes, timings } = this.parts;
    const { threadId, clientId } = message;
    // Codex would release a queue that Stop paused as soon as this turn completes.
    await queue.hold(threadId, { type: 'paused', by: catalog.state(threadId).cutOff ? 'cutOff' : 'earlierStop' });
    const [route, content] = await Promise.all([routes.load(threadId), gate.noted(message), gate.snapshot(threadId)]);
    if (route.type === 'exec') return '"codex exec" holds the thread';
    if (route.type === 'otherProcess')
      return stageOf(await desktop.startTurn(threadId, content, clientId)) ?? 'Another Codex process holds the thread';
    if (route.session.running) return OTHER_TURN;
    try {
      const turnId = await route.server.startTurn(threadId, content, clientId);
      await route.session.untilStarted(turnId, timings.requestMs);
      return { state: 'accepted', turnId };
    } catch (error) {
      return writeFailure(error, route.server, [[/ActiveTurnNotSteerable/, OTHER_TURN]]);
    }
  }
}

/** Null when the desktop app certainly did not take the message. */
function stageOf(outcome: DesktopOutcome): Stage | null {
  if (outcome.type === 'accepted') return { state: 'accepted', turnId: outcome.turnId };
  return outcome.type === 'unknown' ? { state: 'unconfirmed', reason: outcome.reason, channel: 'unseen' } : null;
}
