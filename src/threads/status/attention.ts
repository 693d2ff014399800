import { Disposables } from '../../base/disposables';
import { Signal } from '../../base/signal';
import type { ServerEvent } from '../../codex/appServer/appServer';
import type { UserRequest } from '../../model/thread/request';
import { NEEDS, type ThreadFacts, type ThreadState } from '../../model/thread/threadState';
import type { Session } from '../live/session';
import type { Sessions } from '../live/sessions';
import type { Sightings } from '../live/sightings';
import type { Catalog } from './catalog';

const MAX_UNREAD = 200;

/** What only the editor knows: what is on screen, and where unread marks are stored. */
export interface Viewer {
  inPanel(threadId: string): boolean;
  inComparison(threadId: string): boolean;
  inWorkspace(cwd: string | null): boolean;
  unread: string[];
  saveUnread(threadIds: string[]): unknown;
  /** The turns whose plans the user has dismissed. */
  dismissed?: string[];
  saveDismissed?(turnIds: string[]): unknown;
}

export interface Alert {
  threadId: string;
  about: UserRequest['type'] | 'failure';
  stillSo(): boolean;
}

/** Remembers what happened out of sight, and which threads are in a turn or wait on one. */
export class Attention {
  /** Fires with the threads whose unread mark or question changed, or with none when only the counts may have. */
  readonly onDidChange = new Signal<string[]>();
  readonly onAlert = new Signal<Alert>();
  readonly unread: Set<string>;
  readonly dismissed: Set<string>;
  private readonly owned = new Disposables();
  private readonly working = new Set<string>();
  /** Threads whose model has asked a question, out of sight, without waiting for the answer. */
  private readonly asking = new Set<string>();
  private readonly sightings: Sightings;

  constructor(
    private readonly catalog: Pick<Catalog, 'lineage' | 'onDidChange' | 'state' | 'threads'>,
    { sessions, sightings }: { sessions: Pick<Sessions, 'onEvent'>; sightings: Sightings },
    private readonly messages: { threadIds(): string[]; onDidChange: Signal<string> },
    private readonly viewer: Viewer,
  ) {
    this.unread = new Set(viewer.unread);
    this.dismissed = new Set(viewer.dismissed);
    this.sightings = sightings;
    for (const id of sightings.asking()) this.noticeQuestion(id);
    for (const { id, lastTurnStatus } of catalog.threads.values())
      if (lastTurnStatus === 'running' && catalog.state(id).working) this.working.add(id);
    this.owned.add(sightings.onQuestion.on((id) => this.noticeQuestion(id)));
    this.owned.add(catalog.onDidChange.on((ids) => this.follow(ids)));
    this.owned.add(messages.onDidChange.on(() => this.onDidChange.fire([])));
    this.owned.add(sessions.onEvent.on(({ session, event }) => this.hear(session, event)));
  }

  get running(): string[] {
    return [...this.working].filter((id) => !this.state(id).need && this.catalog.threads.get(id)?.kind !== 'subagent');
  }

  /** Most pressing first. */
  get waiting(): string[] {
    // A sub-agent's request shows on the thread that the user started.
    const working = [...this.working].map((id) => this.rootOf(id));
    const ids = new Set([...working, ...this.asking, ...this.unread, ...this.messages.threadIds()]);
    const needs = [...ids].map((id) => ({ id, need: this.state(id).need }));
    return NEEDS.flatMap((kind) => needs.filter(({ need }) => need === kind).map(({ id }) => id));
  }

  /** Call it when other panels or comparisons have come into view. */
  noticeScreen(): void {
    for (const id of this.asking) if (this.viewer.inPanel(id)) this.noticeQuestion(id);
    for (const id of this.unread) if (this.viewer.inPanel(id) || this.viewer.inComparison(id)) this.mark(id, false);
    this.onDidChange.fire([]);
  }

  /** For threads that ended while no window was open. */
  markUnread(threadIds: string[]): void {
    for (const id of threadIds) if (!this.viewer.inPanel(id)) this.mark(id, true);
  }

  /** A failure that has been read no longer needs the user. Nor does the plan of the turn that is given. */
  markRead(threadId: string, planTurnId?: string | null): void {
    if (planTurnId) this.dismissed.add(planTurnId);
    this.viewer.saveDismissed?.([...this.dismissed].slice(-MAX_UNREAD));
    this.mark(threadId, false);
  }

  dispose(): void {
    this.owned.dispose();
  }

  private rootOf(id: string): string {
    return this.catalog.lineage(id).at(-1) ?? id;
  }

  state(id: string, known?: Partial<ThreadFacts>): ThreadState {
    const question = this.asking.has(id) && this.catalog.threads.has(id);
    return this.catalog.state(id, { ...known, unseen: { question, end: this.unread.has(id) } });
  }

  private hear(session: Session, event: ServerEvent): void {
    const { threadId } = session;
    // The catalog fires a moment later, by when a short turn has ended and the next may have begun.
    if (event.type === 'turnStarted' || event.type === 'turnEnded') this.follow([threadId]);
    if (event.type === 'request' && this.isMine(threadId)) {
      const stillSo = (): boolean => session.requests.some(({ id }) => id === event.request.id);
      this.onAlert.fireSoon({ threadId: this.rootOf(threadId), about: event.request.type, stillSo });
    }
    if (event.type !== 'item' || this.viewer.inPanel(threadId)) return;
    const { item } = event;
    if (item.type === 'agent' && item.questions.length > 0 && item.status === 'completed')
      this.onAlert.fireSoon({ threadId, about: 'questions', stillSo: () => true });
  }

  private noticeQuestion(threadId: string): void {
    const [isOpen, inView] = [this.sightings.asking().includes(threadId), this.viewer.inPanel(threadId)];
    if (isOpen && inView) this.sightings.seeQuestion(threadId);
    const asks = isOpen && !inView;
    if (asks === this.asking.has(threadId)) return;
    this.asking[asks ? 'add' : 'delete'](threadId);
    this.onDidChange.fireSoon([threadId]);
  }

  private follow(threadIds: string[]): void {
    for (const threadId of threadIds) {
      const state = this.catalog.state(threadId);
      if (state.working) this.working.add(threadId);
      else if (this.working.delete(threadId) && this.isNews(threadId, state)) {
        this.mark(threadId, true);
        if (state.status === 'failed') this.onAlert.fireSoon({ threadId, about: 'failure', stillSo: () => true });
      }
    }
    this.onDidChange.fireSoon([]);
  }

  /** Another workspace's server has its own windows to tell. */
  private isMine(threadId: string): boolean {
    const cwd = this.catalog.threads.get(threadId)?.cwd ?? null;
    return this.catalog.state(threadId).holder !== 'otherWindow' || this.viewer.inWorkspace(cwd);
  }

  /** A turn that the user stopped, a script's run, and another project's thread in another client are not news here. */
  private isNews(threadId: string, { holder, lastTurn }: ThreadState): boolean {
    const { cwd = null, kind = 'interactive' } = this.catalog.threads.get(threadId) ?? {};
    const ours = holder === 'thisWindow' || this.viewer.inWorkspace(cwd);
    const watched = this.viewer.inPanel(threadId) || this.viewer.inComparison(threadId);
    return ours && kind === 'interactive' && lastTurn !== 'interrupted' && !watched;
  }

  private mark(threadId: string, unread: boolean): void {
    this.unread[unread ? 'add' : 'delete'](threadId);
    this.viewer.saveUnread([...this.unread].slice(-MAX_UNREAD));
    this.onDidChange.fireSoon([threadId]);
  }
}
