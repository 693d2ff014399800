import path from 'node:path';
import * as vscode from 'vscode';
import { Disposables } from '../../base/disposables';
import { messageOf } from '../../base/log';
import { BADGES, badgeOf, isPartlySeen, type ReviewFile, type ReviewList, shownOf } from '../../model/forks/reviewList';
import type { Threads } from '../../threads/threads';
import { emptySideOf, oldSideOf } from '../changes/diffs';
import { codeColumn } from '../ui/columns';
import { originOf } from '../ui/documentOrigin';
import { notify } from '../ui/notifications';
import { plain } from '../ui/plainText';
import type { CurrentReview } from './currentReview';
import type { OpenReviews } from './openReviews';

const report = (error: unknown): void => notify('error', messageOf(error));

/** The diffs of a review's single files, and what the user sees and saves in them. */
export class FileDiffs {
  private readonly owned = new Disposables();
  private readonly current: CurrentReview;
  /** The last one that was opened. The API does not say what a tab with two images shows. */
  private last: { title: string; threadId: string; file: ReviewFile } | undefined;

  constructor(
    private readonly threads: Threads,
    reviews: OpenReviews,
  ) {
    const { owned } = this;
    const { seen } = threads.tasks;
    const { current } = reviews;
    const saving = new Map<string, () => Promise<void>>();
    this.current = current;
    owned.add(current.onDidChange.on(() => this.followBase()));
    owned.add(
      vscode.workspace.onWillSaveTextDocument(({ document: { uri } }) => {
        const task = uri.scheme === 'file' ? threads.files.taskAt(uri.fsPath) : null;
        if (task) saving.set(uri.toString(), seen.expectSave(task.threadId, uri.fsPath));
      }),
    );
    owned.add(
      vscode.workspace.onDidSaveTextDocument(({ uri }) => {
        // A save that could not be noted only shows as new.
        saving
          .get(uri.toString())?.()
          .catch(() => {});
        saving.delete(uri.toString());
      }),
    );
    // In the diff of all files, one counts as opened when the cursor goes into it.
    owned.add(
      vscode.window.onDidChangeActiveTextEditor((editor) => {
        const { list } = current;
        const file = editor?.document.uri.scheme === 'file' && current.fileAt(editor.document.uri.fsPath);
        if (list && file && reviews.isInUse(list.threadId)) seen.noteOpened(list, file).catch(report);
      }),
    );
  }

  /** The tab in view that shows one file of the review, with that file's path. The one in use comes first. */
  inView(): { tab: vscode.Tab; path: string } | undefined {
    const { all, activeTabGroup } = vscode.window.tabGroups;
    for (const { activeTab: tab } of [activeTabGroup, ...all]) {
      const name = tab && this.pathIn(tab);
      if (tab && name !== undefined) return { tab, path: name };
    }
    return undefined;
  }

  async open(list: ReviewList, file: ReviewFile, preserveFocus = false): Promise<void> {
    this.threads.tasks.seen.noteOpened(list, file).catch(report);
    await this.show(list, file, preserveFocus);
  }

  /** Marks the version that was opened, since a turn may have written another just before the key was pressed. */
  async markLeft(name: string): Promise<void> {
    const { list } = this.current;
    const file = this.current.file(name);
    if (list && file) await this.threads.tasks.seen.markOpened(list.threadId, file);
  }

  dispose(): void {
    this.owned.dispose();
  }

  private pathIn({ input, label }: vscode.Tab): string | undefined {
    const { current, last } = this;
    const [left, right] = input instanceof vscode.TabInputTextDiff ? [originOf(input.original), input.modified] : [];
    if (!left || !right)
      return last?.title === label && last.threadId === current.threadId ? last.file.path : undefined;
    if (left.threadId !== current.threadId) return undefined;
    if (right.scheme === 'file') return current.fileAt(right.fsPath)?.path ?? left.file;
    return left.isOld ? originOf(right)?.file : undefined;
  }

  private async show(list: ReviewList, file: ReviewFile, preserveFocus: boolean): Promise<void> {
    const { threadId, store, root } = list;
    if (root === null) return;
    const shown = shownOf(file, this.current.sinceReview);
    const { path: name, from = name, before, after } = shown;
    const real = vscode.Uri.file(path.join(root, name));
    const options = { preview: true, preserveFocus, viewColumn: this.inView()?.tab.group.viewColumn ?? codeColumn() };
    const isPart = shown !== file && isPartlySeen(file);
    const base = plain(path.posix.basename(name));
    // The badge on a tab is that of Git's extension, which knows nothing of committed work. So the title has the word.
    const title = file.stamp && after ? base : `${base} (${isPart ? 'Since My Last Review' : BADGES[badgeOf(file)]})`;
    this.last = { title, threadId, file };
    if (file.stamp && after) return vscode.commands.executeCommand('vscode.open', real, options);
    const left = before?.id ? oldSideOf(threadId, root, from, { store, id: before.id }) : emptySideOf(threadId, name);
    await vscode.commands.executeCommand(
      'vscode.diff',
      left,
      after ? real : emptySideOf(threadId, name),
      title,
      options,
    );
  }

  /** After an update, the old left side would show what that brought. A file that has gone would show an error. */
  private followBase(): void {
    const { last, current } = this;
    const file = last?.threadId === current.threadId && current.file(last?.file.path);
    if (!file || !last || !current.list || this.inView()?.path !== file.path) return;
    if (file.before?.id !== last.file.before?.id || !file.after !== !last.file.after)
      this.show(current.list, file, true).catch(report);
  }
}
