import * as vscode from 'vscode';
import type { TerminalScript, Threads } from '../../threads/threads';
import { plain } from '../ui/plainText';

/** The terminal closes when the task's processes are ended, which the editor would otherwise report as a crash. */
export function runInTerminal({ tasks }: Threads, name: string, { script, cwd, env }: TerminalScript): void {
  const terminal = vscode.window.createTerminal({ name: plain(name, 40), cwd, env });
  const listeners = vscode.Disposable.from(
    tasks.onWillEnd.on((folder) => folder === cwd && terminal.dispose()),
    vscode.window.onDidCloseTerminal((closed) => closed === terminal && listeners.dispose()),
  );
  terminal.show();
  terminal.sendText(script);
  // A terminal whose shell cannot start never gives an id.
  void terminal.processId.then((pid) => tasks.adoptTerminal(cwd, pid));
}
