import * as vscode from 'vscode';
import { Signal } from '../base/signal';
import { announceEditor, gatherRecords } from './environment';
import { SideSlot } from './panel/sideSlot';
import { codexHome, onSettingChange } from './settings';
import { notify } from './ui/notifications';
import { Workbench } from './workbench';

/** Keeps a workbench for the Codex home that the settings name. */
export class Lifetime {
  private readonly channel = vscode.window.createOutputChannel('Codex Threads', { log: true });
  private readonly subscription = onSettingChange('home', () => {
    const switching = this.switchHome().finally(() => {
      if (this.switching === switching) this.switching = null;
    });
    this.switching = switching;
  });
  private readonly side: SideSlot;
  private workbench: Workbench;
  private switching: Promise<void> | null = null;
  private isDisposed = false;

  static async begin(context: vscode.ExtensionContext): Promise<Lifetime> {
    await gatherRecords(context);
    return new Lifetime(context);
  }

  private constructor(private readonly context: vscode.ExtensionContext) {
    Signal.report = (error) => this.channel.error(error instanceof Error ? error : String(error));
    announceEditor();
    this.side = new SideSlot(context.globalState);
    this.workbench = this.open();
  }

  /** Leaves the channel to VS Code, as Codex's last words are logged after this. */
  dispose(): Promise<void> {
    this.isDisposed = true;
    this.subscription.dispose();
    this.side.dispose();
    return this.workbench.dispose();
  }

  private open(): Workbench {
    return new Workbench(this.context, this.channel, this.side, () => this.switching);
  }

  private async switchHome(): Promise<void> {
    await gatherRecords(this.context);
    if (this.isDisposed) return;
    const { threads, panels } = this.workbench;
    const { catalog } = threads;
    if (codexHome() === catalog.homePath) return;
    if (catalog.ids.some((id) => catalog.state(id).working && catalog.endsWithWindow(id))) {
      const reload = (): unknown => vscode.commands.executeCommand('workbench.action.reloadWindow');
      notify('info', 'The new Codex home is used after a reload, which interrupts the running turns.', {
        'Reload Window': reload,
      });
      return;
    }
    panels.tabs.closeAll();
    void this.workbench.dispose();
    this.workbench = this.open();
  }
}
