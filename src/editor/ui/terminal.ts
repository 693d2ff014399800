import * as vscode from 'vscode';
import type { Tasks } from '../../threads/threads';

/** A terminal in a task's worktree has the task's port. */
export async function openTerminal(
  apps: Tasks['apps'],
  options: vscode.TerminalOptions & { cwd?: string },
): Promise<vscode.Terminal> {
  const { env, started } = await apps.terminalIn(options.cwd ?? null);
  const terminal = vscode.window.createTerminal({ ...options, env: { ...options.env, ...env } });
  terminal.show();
  void terminal.processId.then(started);
  return terminal;
}
