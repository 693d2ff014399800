import { homedir } from 'node:os';
import * as vscode from 'vscode';
import * as z from 'zod/mini';
import { Signal } from '../../base/signal';
import type { TaskForm } from '../../model/backlog/view';
import type { Lane } from '../../model/board/forkGraph';
import type { Board, BoardViewer, FamilyGraph, Threads } from '../../threads/threads';
import { type BoardChoices, FromBoard, type ToBoard } from '../../webview/protocol/messages';
import { type Feed, type LinkOwner, Page, type PageHost } from '../pages/page';
import { PageTabs } from '../pages/pageTabs';
import { setting } from '../settings';
import { BOARD_TAB, isTabOf } from '../ui/columns';

const Memory = z.object({ everywhere: z.boolean(), graphOf: z.nullable(z.string()) });
/** The page has no clock of its own, so that it is still while it is hidden. */
const TICK_MS = 1000;

/** Sends the rows and the graph, each only when it has changed. */
class BoardFeed implements Feed<ToBoard> {
  readonly onDidChange = new Signal();
  readonly board: Board;
  graph: FamilyGraph | null = null;
  shownIds: string[] = [];
  private sent: { view?: string; lanes?: Lane[] | null; drawn?: string } = {};
  private readonly clock = setInterval(() => this.onDidChange.fire(), TICK_MS);

  constructor(
    private readonly threads: Threads,
    viewer: BoardViewer,
    private readonly choices: BoardChoices,
  ) {
    this.board = threads.views.board(viewer);
    this.board.onDidChange.on(() => this.onDidChange.fire());
  }

  async update(): Promise<ToBoard> {
    const { everywhere, graphOf } = this.choices;
    if ((this.graph?.threadId ?? null) !== graphOf) {
      this.graph?.dispose();
      this.graph = graphOf === null ? null : this.threads.views.graph(graphOf);
      this.graph?.onDidChange.on(() => this.onDidChange.fire());
    }
    const lanes = (await this.graph?.lanes()) ?? null;
    const view = this.board.view(everywhere, this.choices);
    const before = this.sent;
    this.sent = {
      view: JSON.stringify(view),
      lanes,
      drawn: lanes === before.lanes ? before.drawn : JSON.stringify([graphOf, lanes]),
    };
    this.shownIds = view.rows.map(({ id }) => id);
    return {
      type: 'board',
      now: Date.now(),
      choices: { everywhere, graphOf },
      options: { userHome: homedir(), enterWhileBusy: setting('enterWhileBusy') === 'queue' ? 'queue' : 'steer' },
      ...(this.sent.view !== before.view && { view }),
      ...(this.sent.drawn !== before.drawn && { lanes }),
    };
  }

  dispose(): void {
    clearInterval(this.clock);
    this.board.dispose();
    this.graph?.dispose();
  }
}

/** The board's tab. It follows the threads only while it is in view. */
class BoardPanel extends Page<FromBoard, ToBoard, BoardFeed> {
  private isLoaded = false;
  private isFollowing = false;
  /** One that was asked for before the page had loaded. */
  private form: TaskForm | null = null;

  constructor(
    readonly tab: vscode.WebviewPanel,
    host: PageHost,
    private readonly viewer: BoardViewer,
    private readonly choices: BoardChoices,
  ) {
    super(tab.webview, host, { bundle: 'board', updateMs: 200, messages: FromBoard });
    tab.iconPath = vscode.Uri.joinPath(host.extensionUri, 'media', 'icon.png');
    this.owned.add(tab.onDidChangeViewState(() => tab.visible !== this.isFollowing && void this.followIfVisible()));
    this.owned.add(
      host.threads.messages.drafts.onDidChange.on(({ key, changes: { text }, by }) => {
        if (text !== undefined && by !== this) this.post({ type: 'draft', threadId: key, text });
      }),
    );
  }

  shows(threadId: string): boolean {
    return this.feed?.shownIds.includes(threadId) ?? false;
  }

  showForm(form: TaskForm | null): void {
    if (this.isLoaded) this.post({ type: 'taskForm', form });
    else this.form = form;
  }

  choose(changes: Partial<BoardChoices>): Promise<void> {
    Object.assign(this.choices, changes);
    return this.flush();
  }

  protected async handle(message: FromBoard): Promise<unknown> {
    switch (message.type) {
      case 'ready':
        this.isLoaded = true;
        if (this.form) this.showForm(this.form);
        this.form = null;
        return this.followIfVisible();
      case 'command':
        return undefined;
      case 'choices':
        return this.choose(message.choices);
      case 'draft':
        return this.host.threads.messages.drafts.typed(message.threadId, { text: message.text }, this);
      case 'describe': {
        const detail = await this.feed?.graph?.detail(message.threadId, message.turnId);
        return detail && this.post({ type: 'detail', detail });
      }
    }
  }

  protected ownerOf(threadId = ''): LinkOwner {
    return { threadId, cwd: this.host.threads.catalog.threads.get(threadId)?.cwd ?? null };
  }

  private async followIfVisible(): Promise<unknown> {
    this.isFollowing = this.isLoaded && this.tab.visible;
    if (!this.isFollowing) return this.unfollow();
    return this.follow(async () => {
      const feed = new BoardFeed(this.host.threads, this.viewer, this.choices);
      // The list's own view says what could not be read.
      await feed.board.prepare(this.choices.everywhere).catch(() => {});
      return feed;
    });
  }
}

/** A window has at most one board. */
export class Boards extends PageTabs<BoardPanel> {
  constructor(
    private readonly host: PageHost,
    private readonly viewer: BoardViewer,
  ) {
    super(BOARD_TAB);
  }

  /** With a thread, it also draws that thread's family. */
  async open(graphOf?: string): Promise<BoardPanel> {
    // VS Code restores a tab in the background only when it is shown.
    const dormant = vscode.window.tabGroups.all
      .flatMap(({ tabs }) => tabs)
      .filter((tab) => !this.pages[0] && isTabOf(BOARD_TAB, tab));
    const choices = { everywhere: false, graphOf: null };
    const page = this.pages[0] ?? this.add(new BoardPanel(this.createTab('Board'), this.host, this.viewer, choices));
    page.tab.reveal();
    await Promise.all([vscode.window.tabGroups.close(dormant, true), graphOf && page.choose({ graphOf })]);
    return page;
  }

  /** Whether the thread's row is in view. */
  isVisible(threadId: string): boolean {
    return this.pages.some((page) => page.shows(threadId));
  }

  protected restore(tab: vscode.WebviewPanel, state: unknown): void {
    const choices = Memory.safeParse(state).data ?? { everywhere: false, graphOf: null };
    if (this.pages.length === 0) this.add(new BoardPanel(tab, this.host, this.viewer, choices));
    else tab.dispose();
  }
}
