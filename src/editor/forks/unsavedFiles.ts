import * as vscode from 'vscode';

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
  return uris.filter((uri) => uri.scheme === 'file').map((uri) => uri.fsPath);
}
