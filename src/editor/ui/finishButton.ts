import * as vscode from 'vscode';

interface Look {
  /** The item's id, and the context key that shows the same button in the editor's title. Both lack their prefix. */
  id: string;
  key: string;
  name: string;
  label: string;
  command: string;
  tooltip?: string;
}

/** The button in the status bar that completes what an open editor is for. */
export function finishButton(
  { id, key, name, label, command, tooltip }: Look,
  isDue: () => unknown,
): vscode.Disposable & { update(): void } {
  const item = vscode.window.createStatusBarItem(`codexThreads.${id}`, vscode.StatusBarAlignment.Left);
  Object.assign(item, {
    name: `Codex Threads: ${name}`,
    text: `$(check) ${label}`,
    command: `codexThreads.${command}`,
    tooltip,
    backgroundColor: new vscode.ThemeColor('statusBarItem.warningBackground'),
  });
  const update = (): void => {
    const isShown = Boolean(isDue());
    item[isShown ? 'show' : 'hide']();
    void vscode.commands.executeCommand('setContext', `codexThreads.${key}`, isShown);
  };
  update();
  return { update, dispose: () => item.dispose() };
}
