// Where things open, so that a thread and the code that it is about are both in view.
import * as vscode from 'vscode';

export const THREAD_TAB = 'codexThreads.thread';
export const BOARD_TAB = 'codexThreads.board';
const ORDINALS = ['First', 'Second', 'Third', 'Fourth', 'Fifth', 'Sixth', 'Seventh', 'Eighth'];

export function isTabOf(viewType: string, tab: vscode.Tab | undefined): boolean {
  // VS Code puts a prefix before the view type.
  return tab?.input instanceof vscode.TabInputWebview && tab.input.viewType.endsWith(viewType);
}

export function isThreadTab(tab: vscode.Tab | undefined): boolean {
  return isTabOf(THREAD_TAB, tab);
}

/** The Welcome page and the settings have no input. */
function showsCode({ activeTab }: vscode.TabGroup): boolean {
  return activeTab?.input !== undefined && !(activeTab.input instanceof vscode.TabInputWebview);
}

function activeFirst(): vscode.TabGroup[] {
  return [vscode.window.tabGroups.activeTabGroup, ...vscode.window.tabGroups.all];
}

/** For a thread: its tab's own column, or another thread's, unless it would cover code there. */
export function threadColumn(own?: vscode.ViewColumn): vscode.ViewColumn {
  const groups = activeFirst();
  const free = groups.filter((group) => !showsCode(group));
  const group =
    free.find(({ viewColumn }) => viewColumn === own) ??
    free.find(({ activeTab }) => isThreadTab(activeTab)) ??
    free[0];
  return group?.viewColumn ?? (vscode.window.tabGroups.all.length > 1 && own ? own : vscode.ViewColumn.Beside);
}

/** For a file or a diff: one that shows neither a thread nor the board, which may be a new one. */
export function codeColumn(): vscode.ViewColumn {
  const group = activeFirst().find(({ activeTab }) => !isThreadTab(activeTab) && !isTabOf(BOARD_TAB, activeTab));
  return group?.viewColumn ?? vscode.window.tabGroups.all.length + 1;
}

/** For the editors that take no column, and open where the focus is. */
export async function focusCodeColumn(column = codeColumn()): Promise<void> {
  await vscode.commands.executeCommand(`workbench.action.focus${ORDINALS[column - 1] ?? 'Last'}EditorGroup`);
}
