import * as vscode from 'vscode';
import { Signal } from '../../base/signal';
import { sourceOfNew } from '../../model/thread/newThread';
import type { ThreadSummary } from '../../model/thread/thread';
import type { PageHost } from '../pages/page';
import { PageTabs } from '../pages/pageTabs';
import { isThreadTab, THREAD_TAB, threadColumn } from '../ui/columns';
import { plain } from '../ui/plainText';
import { PanelMemory, ThreadPanel } from './threadPanel';

function tabTitle(threadTitle: string): string {
  return plain(threadTitle, 40);
}

export class ThreadTab extends ThreadPanel {
  constructor(
    readonly tab: vscode.WebviewPanel,
    host: PageHost,
    threadId: string,
  ) {
    super(tab.webview, host, threadId, 'tab');
    const { catalog } = host.threads;
    const retitle = (): void => {
      const source = sourceOfNew(this.threadId);
      tab.title = tabTitle(source ? `Fan Out: ${catalog.title(source)}` : catalog.title(this.threadId));
    };
    this.owned.add(catalog.onDidChange.on((ids) => ids.includes(this.threadId) && retitle()));
    this.onDidSwitch.on(retitle);
    retitle();
  }

  protected override leave(): void {
    this.tab.dispose();
  }
}

/** The open thread tabs: one a thread, one of them reused while browsing, all restored after a reload. */
export class ThreadTabs extends PageTabs<ThreadTab> {
  /** Fires with the tab that the user has turned to. A tab's own `active` lags behind `open`. */
  readonly onDidActivate = new Signal<ThreadTab>();
  readonly onDidFocus = new Signal<ThreadTab>();
  readonly onDidSwitch = new Signal<ThreadTab>();

  constructor(private readonly host: PageHost) {
    super(THREAD_TAB);
  }

  /** A preview leaves the focus where it is, as a click in the Explorer does. */
  open(threadId: string, preview: boolean, preserveFocus = preview): ThreadTab {
    const known = this.of(threadId);
    const dormant = known ? undefined : this.dormantTab(threadId);
    const browsing = preview && !dormant;
    const reused = known ?? (browsing ? this.pages.find((panel) => panel.preview) : undefined);
    if (reused && !known) void reused.switchTo(threadId);
    reused?.tab.reveal(reused.tab.visible ? undefined : threadColumn(reused.tab.viewColumn), preserveFocus);
    const panel =
      reused ?? this.adopt(this.createTab('Codex', threadColumn(dormant?.group.viewColumn), preserveFocus), threadId);
    if (dormant) void vscode.window.tabGroups.close(dormant, true);
    panel.preview = browsing && (known?.preview ?? true);
    this.onDidActivate.fire(panel);
    return panel;
  }

  of(threadId: string): ThreadTab | undefined {
    return this.pages.find((panel) => panel.threadId === threadId);
  }

  protected restore(tab: vscode.WebviewPanel, state: unknown): void {
    const threadId = PanelMemory.safeParse(state).data?.threadId;
    // A tab in the background is restored only when shown, by when its thread may have another.
    const twin = threadId ? this.of(threadId) : undefined;
    if (threadId && !twin) this.adopt(tab, threadId);
    else tab.dispose();
    twin?.tab.reveal();
    this.onDidChange.fire();
  }

  /**
   * After a reload, a tab in the background has no panel until it is shown, and the API cannot show it. Its label is all
   * that tells its thread, so it is taken for this one's only if no other thread would have that label.
   */
  private dormantTab(threadId: string): vscode.Tab | undefined {
    const { catalog } = this.host.threads;
    const label = tabTitle(catalog.title(threadId));
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    const tab = tabs.find((each) => each.label === label && isThreadTab(each));
    const shares = ({ id, title }: ThreadSummary): boolean => id !== threadId && tabTitle(title) === label;
    return tab && catalog.threads.has(threadId) && ![...catalog.threads.values()].some(shares) ? tab : undefined;
  }

  private adopt(tab: vscode.WebviewPanel, threadId: string): ThreadTab {
    const panel = this.add(new ThreadTab(tab, this.host, threadId));
    tab.onDidChangeViewState(() => tab.active && this.onDidActivate.fire(panel));
    panel.onDidFocus.on(() => this.onDidFocus.fire(panel));
    panel.onDidSwitch.on(() => this.onDidSwitch.fire(panel));
    return panel;
  }
}
