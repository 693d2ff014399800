import * as vscode from 'vscode';
import { Disposables } from '../../base/disposables';
import type { Installation } from '../../threads/threads';
import { onSettingChange } from '../settings';
import { quietly } from '../ui/progress';

/** Keeps the context key by which the Setup view shows what stands in the way, with the button that fixes it. */
export class Readiness {
  private readonly owned = new Disposables();
  private latest = 0;
  private checking = false;
  private problem: string | null = null;

  constructor(private readonly installation: Installation) {
    let failures = 0;
    const recheck = (): void => void this.check(this.problem !== null);
    this.owned.add(onSettingChange('executable', () => void this.afterFix()));
    // VS Code's own `isWorkspaceTrusted` is false in every workspace while a window starts, which would flash the view.
    const showTrust = (): void =>
      void vscode.commands.executeCommand('setContext', 'codexThreads.untrusted', !vscode.workspace.isTrusted);
    showTrust();
    for (const listener of [showTrust, recheck]) this.owned.add(vscode.workspace.onDidGrantWorkspaceTrust(listener));
    this.owned.add(vscode.window.onDidChangeWindowState(({ focused }) => focused && this.problem && this.afterFix()));
    this.owned.add(
      installation.onDidStart.on((starting) => {
        void quietly('Starting Codex', () => starting.catch(() => {}));
        // A failed start is looked into once, as the look itself can start a server.
        starting.then(
          () => this.check(false),
          () => (this.checking || failures++ > 0 ? undefined : this.check(true)),
        );
      }),
    );
  }

  /** `mayRun`: it is worth starting Codex to find out, as on a first launch, where there is nothing to browse. */
  async check(mayRun: boolean): Promise<void> {
    const run = ++this.latest;
    this.checking = true;
    const problem = await this.installation.problem(mayRun);
    if (run !== this.latest) return;
    this.checking = false;
    this.problem = problem;
    await vscode.commands.executeCommand('setContext', 'codexThreads.problem', problem ?? '');
  }

  afterFix(): Promise<void> {
    this.installation.retireServer();
    return this.check(true);
  }

  dispose(): void {
    this.latest++;
    this.owned.dispose();
  }
}
