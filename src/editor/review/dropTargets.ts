import fs from 'node:fs';
import * as vscode from 'vscode';
import { nameIn } from '../../base/disk/nameIn';
import { Disposables } from '../../base/disposables';
import { messageOf } from '../../base/log';
import type { Threads } from '../../threads/threads';
import { SCHEME } from '../changes/diffs';
import { runByHand } from '../commands/runByHand';
import { originOf } from '../ui/documentOrigin';
import { notify } from '../ui/notifications';
import type { OpenReviews } from './openReviews';

/** `path` is absolute, or from the repository's root. */
export interface DropTarget {
  threadId: string;
  path: string;
  /** The editor shows the file as it was. */
  isOld?: boolean;
}

/** Knows which editors show a file under review, and turns VS Code's Revert Block on a new one into a drop. */
export class DropTargets {
  private readonly owned = new Disposables();

  constructor(
    private readonly threads: Threads,
    private readonly reviews: OpenReviews,
  ) {
    const update = (): void =>
      void vscode.commands.executeCommand('setContext', 'codexThreads.canDrop', this.active() !== undefined);
    this.owned.add(vscode.window.onDidChangeActiveTextEditor(update));
    this.owned.add(reviews.onDidChange.on(update));
    this.owned.add(
      vscode.workspace.onDidChangeTextDocument((event) =>
        this.followRevert(event).catch((error: unknown) => notify('error', messageOf(error))),
      ),
    );
    update();
  }

  of(uri: vscode.Uri): DropTarget | undefined {
    const origin = originOf(uri);
    // The side of a diff that has no file has no query.
    if (origin && (origin.isOld || (uri.scheme === SCHEME && !uri.query)))
      return { threadId: origin.threadId, path: origin.file, isOld: origin.isOld };
    const threadId = uri.scheme === 'file' && this.reviews.ownerOf(uri.fsPath);
    return threadId ? { threadId, path: uri.fsPath } : undefined;
  }

  active(): DropTarget | undefined {
    const uri = vscode.window.activeTextEditor?.document.uri;
    return uri && this.of(uri);
  }

  /** The id of the version on the left of the diff in view that has this document. */
  leftOf(uri: vscode.Uri | undefined): string | undefined {
    const diff = vscode.window.tabGroups.all
      .map(({ activeTab }) => activeTab?.input)
      .filter((input) => input instanceof vscode.TabInputTextDiff)
      .find(({ original, modified }) => [original, modified].some((side) => `${side}` === `${uri}`));
    return diff?.original.scheme === SCHEME ? diff.original.query.split('/')[1] || undefined : undefined;
  }

  /** The diff of a dropped file has nothing left to show. */
  async close(threadId: string, names: string[]): Promise<void> {
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    const done = tabs.filter(({ input, isDirty }) => {
      const left = input instanceof vscode.TabInputTextDiff && !isDirty ? originOf(input.original) : undefined;
      return left?.threadId === threadId && names.includes(left.file);
    });
    await vscode.window.tabGroups.close(done, true);
  }

  dispose(): void {
    this.owned.dispose();
  }

  /**
   * Revert Block can only empty a new file, and VS Code does not say where an edit came from. It is the one edit in a diff
   * that removes all the text without that having been selected.
   */
  private async followRevert({ document, contentChanges, reason }: vscode.TextDocumentChangeEvent): Promise<void> {
    const [edit] = contentChanges;
    if (!edit || reason || document.lineCount > 1 || edit.rangeLength < 2 || document.getText().trim() !== '') return;
    if (
      edit.text.trim() !== '' ||
      vscode.window.tabGroups.activeTabGroup.activeTab?.input instanceof vscode.TabInputText
    )
      return;
    const editors = vscode.window.visibleTextEditors.filter((editor) => editor.document === document);
    const isTyped = editors.some(({ selection }) => selection.contains(edit.range));
    const target = this.of(document.uri);
    if (isTyped || !target || target.isOld) return;
    // Read at once, since Auto Save is about to write the file. An empty one has only been loaded again.
    const content = fs.readFileSync(target.path);
    if (content.toString().trim() === '') return;
    const { version } = document;
    const { root, changes } = await this.threads.files.liveChanges(target.threadId);
    const isNew = changes.some(({ path, before }) => !before && path === nameIn(root ?? '', target.path));
    if (!isNew || document.version !== version) return;
    // Only a save makes the document clean. The text then goes back on disk, for Undo to find.
    if (document.isDirty && !(await document.save())) return;
    fs.writeFileSync(target.path, content);
    await runByHand('dropChanges', { threadId: target.threadId, paths: [target.path] });
  }
}
