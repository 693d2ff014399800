import fs from 'node:fs/promises';
import path from 'node:path';
import * as vscode from 'vscode';
import { pathKey } from '../../base/disk/pathKey';
import { Disposables } from '../../base/disposables';
import { messageOf } from '../../base/log';
import { Signal } from '../../base/signal';
import { withNotes, withoutNotes } from '../../model/forks/commitMessage';
import { messageKey } from '../../model/forks/landSheet';
import { pullTextKey } from '../../model/pulls/pullText';
import type { Drafts } from '../../threads/threads';
import { codeColumn } from '../ui/columns';
import { finishButton } from '../ui/finishButton';
import { notify } from '../ui/notifications';

/** What is being written: its file's name, the key of its draft, and the button that finishes it. */
interface Kind {
  file: string;
  keyOf(threadId: string): string;
  look: Parameters<typeof finishButton>[0];
}

export const COMMIT_MESSAGE: Kind = {
  // As `git-commit`, it would get the Git extension's own Commit button, which only saves and closes it.
  file: 'Commit Message.txt',
  keyOf: messageKey,
  look: {
    id: 'commit',
    key: 'committing',
    name: 'Commit',
    label: 'Commit with This Message',
    command: 'acceptCommitMessage',
  },
};

export const PULL_TEXT: Kind = {
  file: 'Pull Request.md',
  keyOf: pullTextKey,
  look: {
    id: 'pull',
    key: 'describingPull',
    name: 'Pull Request',
    label: 'Open Pull Request with This Text',
    command: 'acceptPullRequestText',
  },
};

/**
 * Opens a commit's message, or a pull request's text, as a document, whose path names its thread and so outlasts a reload. What the user types is
 * also a draft until that is made, so neither closing the tab nor a hook's refusal costs it.
 */
export class MessageEditors {
  /** Fires with the thread whose message's tab has closed. */
  readonly onDidClose = new Signal<string>();
  private readonly owned = new Disposables();
  /** By thread, the message that we wrote. It is not the user's, so it is not kept. */
  private readonly offered = new Map<string, string>();

  constructor(
    private readonly folder: string,
    private readonly drafts: Drafts,
    private readonly kind: Kind,
  ) {
    const button = this.owned.add(finishButton(kind.look, () => this.active));
    this.owned.add(vscode.window.onDidChangeVisibleTextEditors(button.update));
    this.owned.add(vscode.workspace.onDidChangeTextDocument(({ document }) => this.keep(document)));
    this.owned.add(
      vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
        for (const threadId of closed.flatMap((tab) => this.threadIn(tab) ?? []))
          if (this.tabsOf(threadId).length === 0) this.onDidClose.fire(threadId);
      }),
    );
  }

  /** The message that has the focus, or else one that is in view. */
  get active(): { threadId: string; message: string } | undefined {
    for (const editor of [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors]) {
      const threadId = editor && this.threadOf(editor.document.uri);
      if (threadId) return { threadId, message: withoutNotes(editor.document.getText()) };
    }
    return undefined;
  }

  /** With what the user typed last time. Otherwise with `proposed`, which `draft` replaces unless they type first. */
  async open(threadId: string, proposed: string, notes: string[], draft?: () => Promise<string>): Promise<void> {
    const file = path.join(this.folder, threadId, this.kind.file);
    await fs.mkdir(path.dirname(file), { recursive: true, mode: 0o700 });
    await fs.appendFile(file, '', { mode: 0o600 });
    const document = await vscode.workspace.openTextDocument(file);
    const typed = (await this.drafts.latest(this.kind.keyOf(threadId))).text;
    const write = async (message: string): Promise<void> => {
      if (!typed) this.offered.set(threadId, message);
      const edit = new vscode.WorkspaceEdit();
      edit.replace(document.uri, new vscode.Range(0, 0, document.lineCount, 0), withNotes(message, notes));
      await vscode.workspace.applyEdit(edit);
      await document.save();
    };
    await write(typed || proposed);
    // At the end of a long subject, the cursor would scroll the editor sideways.
    const selection = new vscode.Range(0, 0, 0, 0);
    const editor = await vscode.window.showTextDocument(document, {
      preview: false,
      viewColumn: codeColumn(),
      selection,
    });
    if (typed || !draft) return;
    const { version } = document;
    const drafted = await draft();
    if (document.version !== version || !this.offered.has(threadId) || this.tabsOf(threadId).length === 0) return;
    await write(drafted);
    editor.selection = new vscode.Selection(selection.start, selection.end);
  }

  /** The user has chosen the message as it is, so a late draft must not replace it, nor a refusal lose it. */
  async settle(threadId: string, message: string): Promise<void> {
    this.offered.delete(threadId);
    await this.drafts.set(this.kind.keyOf(threadId), message);
  }

  /** For when the commit or the pull request has been made. */
  async close(threadId: string): Promise<void> {
    for (const document of vscode.workspace.textDocuments)
      if (this.threadOf(document.uri) === threadId && document.isDirty) await document.save();
    await vscode.window.tabGroups.close(this.tabsOf(threadId));
    await this.drafts.set(this.kind.keyOf(threadId), '');
    await fs.rm(path.join(this.folder, threadId), { recursive: true, force: true });
  }

  dispose(): void {
    this.owned.dispose();
  }

  /** A document that is not dirty has been reverted, as by Don't Save. */
  private keep(document: vscode.TextDocument): void {
    const threadId = document.isDirty && this.threadOf(document.uri);
    if (!threadId) return;
    const message = withoutNotes(document.getText());
    this.drafts
      .set(this.kind.keyOf(threadId), message === this.offered.get(threadId) ? '' : message)
      .catch((error: unknown) => notify('error', `The message could not be saved: ${messageOf(error)}`));
  }

  private tabsOf(threadId: string): vscode.Tab[] {
    return vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs).filter((tab) => this.threadIn(tab) === threadId);
  }

  private threadIn({ input }: vscode.Tab): string | undefined {
    return input instanceof vscode.TabInputText ? this.threadOf(input.uri) : undefined;
  }

  private threadOf({ fsPath }: vscode.Uri): string | undefined {
    if (path.basename(fsPath) !== this.kind.file) return undefined;
    const folder = path.dirname(fsPath);
    return pathKey(path.dirname(folder)) === pathKey(this.folder) ? path.basename(folder) : undefined;
  }
}
