import * as vscode from 'vscode';
import type { Unseen } from '../../model/forks/job';
import { someOf } from '../../model/forks/snapshot';
import { withUnseenShown } from '../../model/transcript/unseen';
import type { TerminalScript, Threads } from '../../threads/threads';
import { chosen } from '../commands/threadChoice';
import { prompting } from '../ui/focusReturn';
import { plain } from '../ui/plainText';

const NAMED_FILES = 20;

/** Shows a script that would run outside the sandbox. False for the `otherwise` button. Cancel ends the command. */
export async function askToRun(
  what: string,
  script: string,
  unseen: Unseen | null,
  otherwise?: string,
): Promise<boolean> {
  const terms = unseen
    ? `It runs outside the sandbox, and can run what Codex may have written in ${plain(someOf(unseen.files, NAMED_FILES), 1000)}.`
    : 'It runs in the worktree, outside the sandbox. You are asked again if it changes, or Codex changes the files.';
  const detail = `${withUnseenShown(script)}\n\n${terms}`;
  const buttons = otherwise ? ['Run', otherwise] : ['Run'];
  return (
    chosen(
      await prompting(vscode.window.showWarningMessage(plain(`Run ${what}?`), { modal: true, detail }, ...buttons)),
    ) === 'Run'
  );
}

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
