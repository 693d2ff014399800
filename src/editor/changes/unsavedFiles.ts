import * as vscode from 'vscode';
import { isWithin, pathKey } from '../../base/disk/pathKey';
import { plural } from '../../base/words/plural';
import { someOf } from '../../model/forks/snapshot';
import type { Files } from '../../threads/threads';
import { confirm } from '../ui/notifications';

/** The files with unsaved changes in this window: text, notebooks, and whatever a custom editor holds. */
export function unsavedFiles(): string[] {
  const documents = [...vscode.workspace.textDocuments, ...vscode.workspace.notebookDocuments];
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs).filter((tab) => tab.isDirty);
  const uris = [
    ...documents.filter((document) => document.isDirty).map((document) => document.uri),
    // A restored tab has no document until it is shown.
    ...tabs.flatMap(({ input }) =>
      input instanceof vscode.TabInputText ||
      input instanceof vscode.TabInputCustom ||
      input instanceof vscode.TabInputNotebook
        ? input.uri
        : [],
    ),
  ];
  return [...new Set(uris.filter((uri) => uri.scheme === 'file').map((uri) => uri.fsPath))];
}

/** Offers to save this window's unsaved files in a folder, or `only` one, and cancels the command if the user will not. */
export async function saveFirst(folder: string, doing: string, button: string, only = folder): Promise<void> {
  const unsaved = unsavedFiles().filter((file) => isWithin(pathKey(file), pathKey(only)));
  if (unsaved.length === 0) return;
  const names = someOf(unsaved.map((file) => file.slice(folder.length + 1)));
  if (!(await confirm(`Save ${plural(unsaved.length, 'file')} before ${doing}?`, names, button)))
    throw new vscode.CancellationError();
  for (const file of unsaved) await vscode.workspace.save(vscode.Uri.file(file));
}

/** Tells the other windows and the keeper what the user does to files in this one. */
export function shareSaves({ saves }: Files, report: (error: unknown) => void): vscode.Disposable {
  const { workspace, window } = vscode;
  const dirty = new WeakSet<vscode.TextDocument>();
  const share = (): void => void saves.setUnsaved(unsavedFiles()).catch(report);
  const note = (uris: readonly vscode.Uri[]): void => {
    for (const { scheme, fsPath } of uris) if (scheme === 'file') saves.note(fsPath).catch(report);
    share();
  };
  share();
  return vscode.Disposable.from(
    // This fires at each keystroke, so it does nothing unless the document has become dirty or clean.
    workspace.onDidChangeTextDocument(({ document }) => {
      if (document.isDirty === dirty.has(document)) return;
      if (!dirty.delete(document)) dirty.add(document);
      share();
    }),
    workspace.onDidCloseTextDocument((document) => dirty.has(document) && share()),
    window.tabGroups.onDidChangeTabs(share),
    workspace.onWillSaveTextDocument(({ document: { uri } }) => {
      try {
        if (uri.scheme === 'file') saves.expect(uri.fsPath);
      } catch (error) {
        // VS Code stops calling a listener that has thrown three times.
        report(error);
      }
    }),
    workspace.onDidSaveTextDocument(({ uri }) => note([uri])),
    workspace.onDidSaveNotebookDocument(({ uri }) => note([uri])),
    workspace.onDidCreateFiles(({ files }) => note(files)),
    workspace.onDidDeleteFiles(({ files }) => note(files)),
    workspace.onDidRenameFiles(({ files }) => note(files.flatMap(({ oldUri, newUri }) => [oldUri, newUri]))),
  );
}
