import * as vscode from 'vscode';
import * as z from 'zod/mini';
import { Signal } from '../../model/signal';
import type { Threads } from '../../threads/threads';
import type { Documents } from '../documents';
import { ThreadPanel } from './threadPanel';

const VIEW_TYPE = 'codexThreads.thread';
const Memory = z.object({ threadId: z.string() });

/** The open thread tabs: one a thread, one of them reused while browsing, all restored after a reload. */
export class Panels {
  /** Fires when a tab opens, closes, comes into view or changes thread. */
  readonly onDidChange = new Signal();
  /** Fires with the thread that the user has turned to. A tab's own `active` lags behind `open`. */
  readonly onDidActivate = new Signal<string>();
  private readonly panels = new Set<ThreadPanel>();
  private readonly serializer = vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
    deserializeWebviewPanel: async (tab, state: unknown) => {
      const threadId = Memory.safeParse(state).data?.threadId;
      // A tab in the background is restored only when shown, by when its thread may have another.
      const twin = threadId ? this.of(threadId) : undefined;
      if (threadId && !twin) this.adopt(tab, threadId);
      else tab.dispose();
      twin?.tab.reveal();
    },
  });

  constructor(
    private readonly threads: Threads,
    private readonly documents: Documents,
    private readonly extensionUri: vscode.Uri,
  ) {}

  /** The thread whose tab has the focus. */
  get activeThreadId(): string | undefined {
    return [...this.panels].find(({ tab }) => tab.active)?.threadId;
  }

  isVisible(threadId: string): boolean {
    return this.of(threadId)?.tab.visible ?? false;
  }

  /** A preview leaves the focus where it is, as a click in the Explorer does. */
  open(threadId: string, preview = false): ThreadPanel {
    const known = this.of(threadId);
    const reused = known ?? (preview ? [...this.panels].find((panel) => panel.preview) : undefined);
    if (reused && !known) reused.switchTo(threadId);
    reused?.tab.reveal(undefined, preview);
    const panel = reused ?? this.create(threadId, preview);
    panel.preview = preview && (known?.preview ?? true);
    this.onDidChange.fire();
    this.onDidActivate.fire(threadId);
    return panel;
  }

  closeAll(): void {
    for (const panel of this.panels) panel.tab.dispose();
  }

  /** Leaves the tabs, so that VS Code restores them. */
  dispose(): void {
    this.serializer.dispose();
    for (const panel of this.panels) panel.dispose();
  }

  of(threadId: string): ThreadPanel | undefined {
    return [...this.panels].find((panel) => panel.threadId === threadId);
  }

  private create(threadId: string, preserveFocus: boolean): ThreadPanel {
    const place = { viewColumn: vscode.ViewColumn.Active, preserveFocus };
    return this.adopt(
      vscode.window.createWebviewPanel(VIEW_TYPE, 'Codex', place, { retainContextWhenHidden: true }),
      threadId,
    );
  }

  private adopt(tab: vscode.WebviewPanel, threadId: string): ThreadPanel {
    this.threads.wake();
    const panel = new ThreadPanel(tab, threadId, this.threads, this.documents, this.extensionUri);
    this.panels.add(panel);
    tab.onDidChangeViewState(() => {
      this.onDidChange.fire();
      if (tab.active) this.onDidActivate.fire(panel.threadId);
    });
    tab.onDidDispose(() => {
      panel.dispose();
      this.panels.delete(panel);
      this.onDidChange.fire();
    });
    return panel;
  }
}
