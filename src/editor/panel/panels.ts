import { Signal } from '../../base/signal';
import { isNew } from '../../model/thread/newThread';
import type { PageHost } from '../pages/page';
import { withEarlyKeys } from './earlyKeys';
import type { SideSlot } from './sideSlot';
import { SideView } from './sideView';
import type { ThreadPanel } from './threadPanel';
import { ThreadTabs } from './threadTabs';

/** A thread that has not started is none that a command could act on. */
function threadIdsOf(panels: (ThreadPanel | undefined)[]): string[] {
  return [...new Set(panels.flatMap((panel) => (panel && !isNew(panel.threadId) ? panel.threadId : [])))];
}

/** Every place that shows a thread: its tab, and the side view, which follows the thread that was used last. */
export class Panels {
  /** Fires when a panel opens, closes, comes into view or changes what it shows. */
  readonly onDidChange = new Signal();
  /** Fires with the thread that the user has turned to. */
  readonly onDidActivate = new Signal<string>();
  readonly tabs: ThreadTabs;
  private readonly side: SideView;
  private readonly usedAt = new WeakMap<ThreadPanel, number>();
  private uses = 0;
  /** The thread whose tab closes once the side view shows it. The first time, the user has to place that view. */
  private moving: string | undefined;
  /** The tab that comes forward as another moves to the side view is not one that the user has turned to. */
  private isClosingTab = false;

  constructor(host: PageHost, slot: SideSlot) {
    this.tabs = new ThreadTabs(host);
    this.side = new SideView(host, slot);
    for (const { onDidChange } of [this.tabs, this.side]) onDidChange.on(() => this.onDidChange.fire());
    this.side.onDidChange.on(() => void this.closeMovedTab());
    this.side.onDidActivate.on((panel) => this.activate(panel));
    this.tabs.onDidActivate.on((panel) => this.activateTab(panel));
    // A tab also gets the focus when the palette closes, which is no reason to change what the side view shows.
    this.tabs.onDidFocus.on((panel) => {
      this.leaveSideView();
      this.activate(panel);
    });
    // A new thread can start after the user has turned to something else.
    this.tabs.onDidSwitch.on((panel) => (panel === this.focused ? this.activateTab(panel) : this.onDidChange.fire()));
  }

  get focused(): ThreadPanel | undefined {
    return (this.side.inUse ? this.side.visible : undefined) ?? this.tabs.all.find(({ tab }) => tab.active);
  }

  /** The thread whose panel has the focus. */
  get activeThreadId(): string | undefined {
    return threadIdsOf([this.focused])[0];
  }

  /** The threads whose panels are in view, with the focus or not. The one used last comes first. */
  get visibleThreadIds(): string[] {
    return threadIdsOf(this.visible);
  }

  /** The thread of the open panel that was used last. */
  get lastThreadId(): string | undefined {
    return threadIdsOf(this.byUse([...this.tabs.all, this.side.panel]))[0];
  }

  isVisible(threadId: string): boolean {
    return this.inView(threadId) !== undefined;
  }

  inView(threadId: string): ThreadPanel | undefined {
    return this.visible.find((panel) => panel.threadId === threadId);
  }

  /** While the side view is open it takes the thread, unless that is in view in a tab. A preview leaves the focus. */
  open(threadId: string, preview = false, preserveFocus = preview): ThreadPanel {
    const panel = this.side.visible;
    if (!panel || (this.inView(threadId) ?? panel) !== panel) return this.tabs.open(threadId, preview, preserveFocus);
    this.side.follow(threadId);
    if (!preserveFocus) void this.side.focus();
    this.activate(panel);
    return panel;
  }

  /** Opens a thread to be typed in, with `text` added to its draft, once `prepared` has resolved. */
  async compose(threadId: string, text = '', prepared?: Promise<void>): Promise<void> {
    const own = [...this.tabs.all, this.side.visible].filter((panel) => panel?.threadId === threadId);
    const open = async (preserveFocus: boolean): Promise<ThreadPanel> => {
      // A page that is starting its thread is about to become that thread's, so it cannot take the next.
      await Promise.all([prepared, ...own.map((panel) => panel?.started)]);
      const panel = this.open(threadId, false, preserveFocus);
      panel.compose(text);
      return panel;
    };
    if (own.some((panel) => panel?.isLoaded && !panel.started)) await open(false);
    else await withEarlyKeys(() => open(true));
  }

  openTab(threadId: string): ThreadPanel {
    return this.tabs.open(threadId, false);
  }

  /** With no thread, it shows the one that it follows. */
  async moveToSideView(threadId = this.focused?.threadId): Promise<void> {
    await this.openSideView(threadId);
    this.moving = threadId;
    await this.closeMovedTab();
  }

  openSideView(threadId: string | undefined): Promise<void> {
    if (threadId !== undefined) this.side.follow(threadId);
    return this.side.focus();
  }

  /** Commands mean the active tab again. A click on its toolbar needs this, as that leaves the focus where it was. */
  leaveSideView(): void {
    this.side.inUse = false;
  }

  dispose(): void {
    this.side.dispose();
    this.tabs.dispose();
  }

  private get visible(): ThreadPanel[] {
    return this.byUse([...this.tabs.all.filter(({ tab }) => tab.visible), this.side.visible]);
  }

  private byUse(panels: (ThreadPanel | undefined)[]): ThreadPanel[] {
    const usedAt = (panel: ThreadPanel): number => this.usedAt.get(panel) ?? 0;
    return panels.filter((panel) => panel !== undefined).sort((a, b) => usedAt(b) - usedAt(a));
  }

  private async closeMovedTab(): Promise<void> {
    const { moving } = this;
    if (moving === undefined || this.side.visible?.threadId !== moving) return;
    this.moving = undefined;
    const moved = this.tabs.of(moving);
    if (!moved) return;
    this.isClosingTab = true;
    moved.tab.dispose();
    await this.side.focus().finally(() => (this.isClosingTab = false));
  }

  private activateTab(panel: ThreadPanel): void {
    if (this.isClosingTab) return;
    if (panel.threadId !== this.moving) this.moving = undefined;
    this.leaveSideView();
    if (!isNew(panel.threadId)) this.side.follow(panel.threadId);
    this.activate(panel);
  }

  private activate(panel: ThreadPanel): void {
    this.usedAt.set(panel, ++this.uses);
    this.onDidChange.fire();
    if (!isNew(panel.threadId)) this.onDidActivate.fire(panel.threadId);
  }
}
