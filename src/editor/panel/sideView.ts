import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { Disposables } from '../../base/disposables';
import { Signal } from '../../base/signal';
import { newThreadId } from '../../model/thread/newThread';
import type { PageHost } from '../pages/page';
import { claimFocus } from '../ui/focusReturn';
import type { SideSlot } from './sideSlot';
import { PanelMemory, ThreadPanel } from './threadPanel';

/** A page gets the focus a little after its view. A tab that VS Code focused just before can take it in between. */
const FOCUS_WAIT_MS = 300;
const FOCUS_TRIES = 3;

/** The current thread's page, in a view that can be docked in any side bar. */
export class SideView {
  /** Fires when it comes into view, leaves it, or changes what it shows. */
  readonly onDidChange = new Signal();
  readonly onDidActivate = new Signal<ThreadPanel>();
  panel: ThreadPanel | undefined;
  /** The user has turned to it, and to no editor since. The palette takes the real focus away, so that cannot tell. */
  inUse = false;
  private view: vscode.WebviewView | undefined;
  private threadId: string | undefined;
  /** How often the user has turned to a text editor. */
  private departures = 0;
  private readonly owned = new Disposables();

  constructor(
    private readonly host: PageHost,
    private readonly slot: SideSlot,
  ) {
    const { Keyboard, Mouse } = vscode.TextEditorSelectionChangeKind;
    const leave = (): void => {
      this.inUse = false;
      this.departures++;
    };
    this.owned.add(claimFocus(() => this.wayBack()));
    this.owned.add(slot.onDidChange.on(() => this.fill()));
    this.owned.add(vscode.window.onDidChangeActiveTextEditor(leave));
    this.owned.add(
      vscode.window.onDidChangeTextEditorSelection(({ kind }) => (kind === Keyboard || kind === Mouse) && leave()),
    );
    this.fill();
  }

  /** Its panel, while it is in view. */
  get visible(): ThreadPanel | undefined {
    return this.view?.visible ? this.panel : undefined;
  }

  /** Shows that thread, now or when it is next opened. */
  follow(threadId: string): void {
    this.threadId = threadId;
    if (this.panel && this.panel.threadId !== threadId) void this.panel.switchTo(threadId);
  }

  focus(): Promise<void> {
    return this.slot.reveal();
  }

  dispose(): void {
    this.owned.dispose();
    this.panel?.dispose();
    // The saved state names a thread of this Codex home, so the next home must not get it.
    this.slot.state = undefined;
  }

  private wayBack(): (() => Promise<void>) | undefined {
    const { departures, visible: panel } = this;
    if (!panel?.hasFocus) return undefined;
    const wanted = (): boolean => departures === this.departures && panel === this.visible && !panel.hasFocus;
    return async () => {
      for (let tries = 0; tries < FOCUS_TRIES && wanted(); tries++) {
        await this.focus();
        const end = Date.now() + FOCUS_WAIT_MS;
        while (wanted() && Date.now() < end) await sleep(10);
      }
    };
  }

  private fill(): void {
    const { view, state } = this.slot;
    if (view !== this.view) {
      this.panel?.dispose();
      this.view = view;
      const folder = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? '';
      const threadId = this.threadId ?? PanelMemory.safeParse(state).data?.threadId ?? newThreadId(folder);
      this.panel = view && this.adopt(new ThreadPanel(view.webview, this.host, threadId, 'sideBar'));
    }
    this.onDidChange.fire();
  }

  private adopt(panel: ThreadPanel): ThreadPanel {
    panel.onDidSwitch.on(() => {
      this.threadId = panel.threadId;
      this.onDidChange.fire();
    });
    panel.onDidFocus.on(() => {
      this.inUse = true;
      this.onDidActivate.fire(panel);
    });
    return panel;
  }
}
