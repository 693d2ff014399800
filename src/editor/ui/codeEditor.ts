import * as vscode from 'vscode';

/** The text editor that a page's buttons mean. VS Code has no active one while a thread's tab has the focus. */
export class CodeEditor {
  private last = vscode.window.activeTextEditor?.document;
  private readonly subscription = vscode.window.onDidChangeActiveTextEditor((editor) => {
    if (editor && editor.document.uri.scheme !== 'output') this.last = editor.document;
  });

  /** Of those in view, the one used last. */
  get current(): vscode.TextEditor {
    const { activeTextEditor, visibleTextEditors } = vscode.window;
    const editors = [activeTextEditor ?? [], ...visibleTextEditors].flat();
    const files = editors.filter(({ document }) => document.uri.scheme !== 'output');
    // A review's editors have no column, and can show the same document with another selection.
    const used = files.filter(({ document }) => document === this.last);
    const editor = used.find(({ viewColumn }) => viewColumn) ?? used[0] ?? files[0];
    if (!editor) throw new Error('No file is in view. Open one beside the thread first.');
    return editor;
  }

  /** As `current`, but the Output view counts while it has the focus. */
  get source(): vscode.TextEditor {
    return vscode.window.activeTextEditor ?? this.current;
  }

  /** The path of the file that was used last, even if it is out of view now. */
  get lastFile(): string | undefined {
    return this.last?.uri.scheme === 'file' ? this.last.uri.fsPath : undefined;
  }

  async insert(text: string): Promise<void> {
    const editor = this.current;
    const { document, selections, viewColumn } = editor;
    const writable = vscode.workspace.fs.isWritableFileSystem(document.uri.scheme) ?? document.isUntitled;
    const inserted =
      writable &&
      (await editor.edit((edit) => {
        for (const selection of selections) edit.replace(selection, text);
      }));
    if (!inserted) throw new Error('The editor in view cannot be changed, so nothing was inserted.');
    if (viewColumn) await vscode.window.showTextDocument(document, viewColumn);
  }

  dispose(): void {
    this.subscription.dispose();
  }
}
