import { randomUUID } from 'node:crypto';
import { Signal } from '../../base/signal';
import type { AppServer, LoadedThread, ServerEvent } from '../../codex/appServer/appServer';
import type { Goal } from '../../model/thread/goal';
import { type Answer, questionItem, type UserRequest } from '../../model/thread/request';
import type { ThreadSettings, TokenUsage } from '../../model/thread/thread';
import type { Item } from '../../model/transcript/item';
import { endedByStop } from '../../model/transcript/outcome';
import { endTurn, reduce, type TranscriptEvent, type Turn } from '../../model/transcript/transcript';

/** Older turns are read from the rollout. */
const MAX_TURNS = 30;
const MAX_WARNINGS = 20;

type Delta = Extract<ServerEvent, { type: 'delta' }>;

/** A command goes on reporting under its own turn's id while a later turn runs. */
function mayOutliveTurn(event: Extract<ServerEvent, { type: 'item' | 'delta' }>): boolean {
  return event.type === 'delta'
    ? event.of === 'command'
    : event.item.type === 'command' && event.item.status !== 'running';
}

/** What this window has seen of a thread live. It follows notifications alone, as they can overtake a request's answer. */
export class Session {
  readonly onDidChange = new Signal();
  /** Set once this window has given an approval for the session, and resolves when that is on the thread's record. */
  approved: Promise<void> | null = null;
  /** The server on which we are subscribed. */
  server: AppServer | null = null;
  turns: readonly Turn[] = [];
  settings: ThreadSettings | null = null;
  usage: TokenUsage | null = null;
  goal: Goal | null = null;
  /** About its set-up, since it was loaded. */
  warnings: string[] = [];
  /** How many side questions are being answered. */
  asking = 0;
  /** The turns seen from their start. We joined the others late. */
  readonly whole = new Set<string>();
  /** The last turn from an earlier subscription. Others may have run turns since, or dropped some. */
  staleTurnId: string | undefined;
  private readonly asked = new Map<string, { request: UserRequest; answer(answer: Answer): void }>();
  /**
   * A question that Codex took back, until the turn goes on. At Stop, 0.177 takes it back just before the turn ends,
   * with the same notification as when another client has answered it.
   */
  private resolved: UserRequest | undefined;

  /** What the last turn began with. Codex applies a change only to later turns. */
  private turnSettings: ThreadSettings | null = null;
  /** The turn that the last one to start says that it belongs to. */
  private rootTurnId: string | null | undefined;
  private reviewTurnId: string | undefined;
  /** They are shown until the thread is next loaded, when Codex repeats those that still hold. */
  private warningsAreOld = false;
  /**
   * The running items whose start we missed. A delta does not say where in the text it belongs, so once an item is
   * `borrowed`, its deltas are passed over.
   */
  private readonly missed = new Map<string, 'partial' | 'borrowed'>();

  constructor(readonly threadId: string) {}

  /** The thread's last turn, if this subscription has seen it. */
  get latest(): Turn | null {
    const last = this.turns.at(-1);
    return last && last.id !== this.staleTurnId ? last : null;
  }

  get running(): Turn | null {
    const last = this.turns.at(-1);
    return last?.status === 'running' ? last : null;
  }

  get runningSettings(): ThreadSettings | null {
    return this.running && this.turnSettings;
  }

  get isReviewing(): boolean {
    return this.running !== null && this.running.id === this.reviewTurnId;
  }

  get isAsked(): boolean {
    return this.asked.size > 0;
  }

  get requests(): UserRequest[] {
    return [...this.asked.values()].map(({ request }) => request);
  }

  /** Commands that have outlived their turn. Unloading the thread would kill them. */
  get backgroundCommands(): Item[] {
    const ended = this.turns.filter((turn) => turn.status !== 'running');
    return ended.flatMap((turn) => turn.items.filter((item) => item.status === 'running'));
  }

  /** The latest prompt that a hook kept out, in this turn or a later one. */
  blockedSince(turnId: string | null): { turnId: string; reason: string } | undefined {
    const turns = this.turns.slice(
      Math.max(
        0,
        this.turns.findIndex(({ id }) => id === turnId),
      ),
    );
    const blocks = turns.flatMap(({ id, items }) =>
      items.flatMap((item) => (item.type === 'notice' && item.blocksPrompt ? { turnId: id, reason: item.text } : [])),
    );
    return blocks.at(-1);
  }

  /** The turn in which a message's item was seen. */
  turnOf(clientId: string): Turn | undefined {
    return this.turns.findLast((turn) => turn.items.some((item) => item.type === 'user' && item.clientId === clientId));
  }

  attach(server: AppServer, { settings }: LoadedThread): void {
    this.server = server;
    // The turn's start can have overtaken the answer that has the settings.
    this.turnSettings ??= settings;
    this.configure(settings);
  }

  configure(settings: ThreadSettings): void {
    this.settings = settings;
    this.onDidChange.fire();
  }

  /** `died`: the turn died with the server. Otherwise it may go on unseen, and the rollout will tell. */
  detach(died: boolean): void {
    if (died) for (const request of this.requests) this.withdraw(request);
    const { running } = this;
    if (running && !died) this.whole.delete(running.id);
    const stop = (turn: Turn): Turn => ({
      ...endTurn(turn, 'unfinished'),
      status: turn.status === 'running' ? 'unfinished' : turn.status,
    });
    const open = (turn: Turn): boolean => turn === running || turn.items.some((item) => item.status === 'running');
    this.turns = this.turns.filter((turn) => this.whole.has(turn.id)).map((turn) => (open(turn) ? stop(turn) : turn));
    this.staleTurnId = this.turns.at(-1)?.id;
    this.server = null;
    this.settings = null;
    this.turnSettings = null;
    this.usage = null;
    this.asked.clear();
    this.missed.clear();
    this.resolved = undefined;
    this.onDidChange.fire();
  }

  /** Takes up a turn that was running before we subscribed. Its events do not say when it began, so `at` can come later. */
  join(turnId: string, at: number | null): void {
    const { running } = this;
    const isNews = running ? running.id === turnId && running.startedAt === null && at !== null : !this.knows(turnId);
    if (isNews) this.write({ type: 'turnStarted', turnId, at });
  }

  /** Takes the running turn's open items from the process that saw them begin. True if any came or went. */
  borrow(open: Item[]): boolean {
    const { running } = this;
    if (!running) return false;
    const gone = (item: Item): boolean =>
      item.status === 'running' && this.missed.get(item.id) === 'borrowed' && !open.some(({ id }) => id === item.id);
    const added = open.filter(({ id }) => !this.item(running.id, id));
    const lent = open.filter((item) => added.includes(item) || this.missed.has(item.id));
    for (const { id } of lent) this.missed.set(id, 'borrowed');
    const latest = (item: Item): Item => (item.status === 'running' && lent.find(({ id }) => id === item.id)) || item;
    const items = [...added, ...running.items.filter((item) => !gone(item)).map(latest)];
    this.turns = this.turns.with(-1, { ...running, items });
    for (const asked of this.asked.values()) asked.request = this.withChanges(asked.request);
    return added.length > 0 || running.items.some(gone);
  }

  private knows(turnId: string): boolean {
    return this.turns.some((turn) => turn.id === turnId);
  }

  /** `active`: the server says that the thread is in a turn. */
  apply(event: ServerEvent, active: boolean): void {
    if (this.warningsAreOld && ['activity', 'mcpServerStarted', 'warning'].includes(event.type)) {
      this.warnings = [];
      this.warningsAreOld = false;
    }
    switch (event.type) {
      case 'turnStarted':
        if (!this.knows(event.turnId)) this.whole.add(event.turnId);
        for (const old of this.turns.slice(0, -MAX_TURNS)) this.whole.delete(old.id);
        this.turns = this.turns.slice(-MAX_TURNS);
        this.rootTurnId = event.rootTurnId;
        this.write(event);
        return;
      case 'turnEnded':
        // Whoever joins a review just after its start hears only of its second id, under which it never ends.
        if (event.turnId === this.rootTurnId && this.running && this.running.id !== event.turnId)
          this.turns = this.turns.slice(0, -1);
        // After an interrupt, Codex withdraws a request only later.
        for (const request of this.requests) if (request.turnId === event.turnId) this.withdraw(request);
        if (this.resolved && event.status === 'interrupted') this.withdraw(this.resolved);
        this.resolved = undefined;
        // A borrowed command may have ended before we joined, and would then seem to outlive its turn for ever.
        this.borrow(this.running?.items.filter(({ type }) => type !== 'command') ?? []);
        this.write(event);
        return;
      case 'item':
      case 'delta':
        if (active && !mayOutliveTurn(event)) this.join(event.turnId, null);
        // An event of an unknown turn is from a command that began before we subscribed. It would otherwise look like a
        // new turn.
        if (!this.knows(event.turnId)) return;
        if (event.type === 'item' && event.item.status === 'running') this.resolved = undefined;
        if (event.type === 'item') this.missed.delete(event.item.id);
        else if (this.missed.get(event.itemId) === 'borrowed') return;
        else this.openUnseenItem(event);
        this.write(event.type === 'item' ? { ...event, item: this.corrected(event.turnId, event.item) } : event);
        return;
      case 'request':
        if (event.request.turnId) this.join(event.request.turnId, null);
        this.asked.set(event.request.id, { request: this.withChanges(event.request), answer: event.answer });
        break;
      case 'requestResolved': {
        const request = this.asked.get(event.requestId)?.request;
        if (request?.type === 'questions') this.resolved = request;
        this.asked.delete(event.requestId);
        break;
      }
      case 'reviewStarted':
        this.reviewTurnId = event.turnId;
        return;
      case 'warning':
        this.warn(event, active);
        break;
      case 'mcpServerStarted':
        if (event.failure) this.warn({ type: 'warning', text: event.failure }, active);
        break;
      case 'goal':
        this.goal = event.goal;
        break;
      case 'usage':
        this.usage = event.usage;
        break;
      case 'settings':
        this.settings = event.settings;
        break;
      case 'unloaded':
        this.warningsAreOld = true;
        this.detach(false);
        return;
      case 'reverted':
        break;
      case 'activity':
      case 'failing':
      case 'queueChanged':
        return;
    }
    this.onDidChange.fire();
  }

  answer(requestId: string, answer: Answer): void {
    const asked = this.asked.get(requestId);
    if (!asked) throw new Error('Codex is no longer waiting for that answer.');
    asked.answer(answer);
    const { request } = asked;
    if (request.type === 'questions' && 'answers' in answer) {
      const content = questionItem(request.questions, answer.answers);
      const item: Item = { ...content, id: `answer-${requestId}`, status: 'completed' };
      this.write({ type: 'item', turnId: request.turnId, item });
    }
    // At Decline and Stop, Codex 0.177 never completes an edit.
    if ('itemId' in request && 'choice' in answer && answer.choice === 'cancel') {
      const item = this.item(request.turnId, request.itemId);
      if (item) this.write({ type: 'item', turnId: request.turnId, item: { ...item, status: 'declined' } });
    }
    this.asked.delete(requestId);
    this.onDidChange.fire();
  }

  /** False when the time runs out first. */
  until(condition: () => boolean, ms: number): Promise<boolean> {
    return new Promise((resolve) => {
      const finish = (met: boolean): void => {
        clearTimeout(timer);
        subscription.dispose();
        resolve(met);
      };
      const timer = setTimeout(finish, ms, false);
      const subscription = this.onDidChange.on(() => condition() && finish(true));
      if (condition()) finish(true);
    });
  }

  /** Codex answers a start before the turn exists, and until then would refuse to steer or stop it. */
  untilStarted(turnId: string, ms: number): Promise<boolean> {
    return this.until(() => this.knows(turnId) || !this.server, ms);
  }

  private warn({ text, turnId, blocksPrompt }: Extract<ServerEvent, { type: 'warning' }>, active: boolean): void {
    const item: Item = { type: 'notice', id: randomUUID(), status: 'completed', text, blocksPrompt };
    if (turnId && (active || this.knows(turnId))) this.apply({ type: 'item', turnId, item }, active);
    else this.warnings = [...new Set([...this.warnings, text])].slice(-MAX_WARNINGS);
  }

  private write(event: TranscriptEvent): void {
    if (event.type === 'turnStarted' && !this.knows(event.turnId)) this.turnSettings = this.settings;
    this.turns = reduce(this.turns, event);
    this.onDidChange.fire();
  }

  /** The turn has ended without the user's answer. Codex makes no item of a question, so it gets one here. */
  private withdraw(request: UserRequest): void {
    const { id, turnId } = request;
    this.asked.delete(id);
    if (!turnId) return;
    const asked = 'itemId' in request ? this.item(turnId, request.itemId) : undefined;
    const open = asked?.status === 'running' ? asked : undefined;
    const item = request.type === 'questions' ? { ...questionItem(request.questions, null), id: `answer-${id}` } : open;
    if (item) this.turns = reduce(this.turns, { type: 'item', turnId, item: { ...item, status: 'unanswered' } });
  }

  /** Stop is what ended an item that was still open when its turn ended, or whose approval is still unanswered. */
  private corrected(turnId: string, item: Item): Item {
    const before = this.item(turnId, item.id)?.status;
    const waiting = this.requests.some((request) => 'itemId' in request && request.itemId === item.id);
    return waiting || before === 'unanswered' || before === 'cutShort' ? endedByStop(item) : item;
  }

  private item(turnId: string, itemId: string): Item | undefined {
    return this.turns.findLast((turn) => turn.id === turnId)?.items.findLast((item) => item.id === itemId);
  }

  /** Text that began before we joined is shown from here on, until it is borrowed or its item completes. */
  private openUnseenItem({ turnId, itemId: id, of }: Delta): void {
    if (this.item(turnId, id) || (of !== 'agent' && of !== 'reasoning')) return;
    this.missed.set(id, 'partial');
    this.write({ type: 'item', turnId, item: { type: of, id, status: 'running', text: '… ', questions: [] } });
  }

  private withChanges(request: UserRequest): UserRequest {
    if (request.type !== 'edit') return request;
    const item = this.item(request.turnId, request.itemId);
    return item?.type === 'edit' ? { ...request, changes: item.changes } : request;
  }
}
