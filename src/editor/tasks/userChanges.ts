import * as vscode from 'vscode';
import type { Threads } from '../../threads/threads';
import { onSettingChange } from '../settings';

/** Tells the tasks and the keepers when the user may have changed their files or their settings. */
export function followUserChanges(
  { files, tasks, recordSettings }: Threads,
  report: (error: unknown) => void,
): vscode.Disposable {
  const record = (): void => void recordSettings().catch(report);
  const refresh = (): void => {
    for (const { threadId, last } of files.known()) if (!last) tasks.views.refresh(threadId);
  };
  record();
  return vscode.Disposable.from(
    vscode.workspace.onDidSaveTextDocument(({ uri }) => {
      const id = uri.scheme === 'file' && files.taskAt(uri.fsPath)?.threadId;
      if (!id) return;
      tasks.views.refresh(id);
      tasks.setUp.noteSaved(id, uri.fsPath).catch(report);
    }),
    vscode.window.onDidChangeWindowState(({ focused }) => focused && refresh()),
    onSettingChange('checkCommand', refresh),
    onSettingChange('checkSeconds', refresh),
    vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration('codexThreads') && record()),
    vscode.workspace.onDidChangeWorkspaceFolders(record),
    vscode.workspace.onDidGrantWorkspaceTrust(record),
  );
}
