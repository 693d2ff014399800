import path from 'node:path';
import * as vscode from 'vscode';
import { isWithin, pathKey } from '../../base/disk/pathKey';
import { Disposables } from '../../base/disposables';
import { Lane } from '../../base/lanes';
import { Signal } from '../../base/signal';
import { Throttle } from '../../base/throttle';
import { inert } from '../../base/words/inert';
import { plural } from '../../base/words/plural';
import { authorName, type PlacedComment, placeWords, stateWords } from '../../model/forks/reviewComment';
import type { Threads } from '../../threads/threads';
import { emptySideOf, SCHEME } from '../changes/diffs';
import { codeColumn } from '../ui/columns';
import { originOf } from '../ui/documentOrigin';
import { plain } from '../ui/plainText';
import type { OpenReviews } from './openReviews';

const UPDATE_MS = 150;

/** What VS Code hands back to a remark's buttons. */
export interface ShownRemark extends vscode.Comment {
  id: string;
  threadId: string;
  text: string;
}

interface Shown {
  threadId: string;
  comment: PlacedComment;
  thread: vscode.CommentThread;
  remarks: ShownRemark[];
}

/** The text of a file that is open, saved or not. */
export function shownText(file: string): string | undefined {
  const key = pathKey(file);
  return vscode.workspace.textDocuments
    .find(({ uri }) => uri.scheme === 'file' && pathKey(uri.fsPath) === key)
    ?.getText();
}

/**
 * Shows the stored review comments as VS Code's own, and says which files can be commented on. VS Code opens its Comments
 * panel for any comment that an editor shows, whatever its state, so the manifest changes the default of `comments.openView`.
 */
export class CommentThreads {
  private readonly owned = new Disposables();
  private readonly controller = this.owned.add(
    vscode.comments.createCommentController('codexThreads', 'Codex Threads'),
  );
  private readonly sending = this.owned.add(
    vscode.window.createStatusBarItem('codexThreads.comments', vscode.StatusBarAlignment.Left),
  );
  private readonly shown = new Map<string, Shown>();
  /** The threads whose comments are to be placed again. */
  private readonly stale = new Set<string>();
  /** The documents in which VS Code has moved the comments by itself, as it does on any edit. */
  private readonly edited = new Set<string>();
  private readonly updates = this.owned.add(new Throttle(UPDATE_MS, () => this.update()));
  private readonly lane = new Lane();
  private isDisposed = false;

  constructor(
    private readonly threads: Threads,
    private readonly reviews: OpenReviews,
  ) {
    const { owned } = this;
    const { catalog, files, tasks } = threads;
    const { window, workspace } = vscode;
    const notice = (id: string): void => {
      this.stale.add(id);
      this.updates.request();
    };
    const noticeIf = (test: (threadId: string, root: string) => boolean): void => {
      for (const { threadId, root } of tasks.comments.commented()) if (test(threadId, root)) notice(threadId);
    };
    const noticeDocument = ({ uri }: vscode.TextDocument): void => {
      if (uri.scheme === 'file') noticeIf((_, root) => isWithin(pathKey(uri.fsPath), pathKey(root)));
    };
    this.controller.options = { prompt: 'Comment for Codex', placeHolder: 'Comment for Codex' };
    this.sending.name = 'Codex Review Comments';
    this.sending.tooltip = 'Send the review comments to Codex';
    this.offerRanges();
    owned.add(reviews.onDidChange.on(() => this.offerRanges()));
    owned.add(window.onDidChangeActiveTextEditor(() => this.announce()));
    owned.add(tasks.comments.onDidChange.on(notice));
    owned.add(catalog.onDidChange.on((ids) => noticeIf((id) => ids.includes(id))));
    for (const { onDidChange } of [files.keepStates, files.rewinds, tasks.views])
      owned.add(onDidChange.on((changed) => noticeIf((id) => id === changed)));
    for (const event of [window.onDidChangeVisibleTextEditors, workspace.onDidRenameFiles, workspace.onDidDeleteFiles])
      owned.add(event(() => noticeIf(() => true)));
    owned.add(workspace.onDidOpenTextDocument(noticeDocument));
    owned.add(
      workspace.onDidChangeTextDocument(({ document }) => {
        const key = document.uri.toString();
        for (const { thread, threadId } of this.shown.values()) {
          if (thread.uri.toString() !== key) continue;
          this.edited.add(key);
          notice(threadId);
        }
      }),
    );
    noticeIf(() => true);
  }

  /** The thread that a comment on this document would go to. */
  ownerOf(uri: vscode.Uri): string | undefined {
    if (uri.scheme === SCHEME) return originOf(uri)?.isOld ? originOf(uri)?.threadId : undefined;
    return uri.scheme === 'file'
      ? (this.reviews.ownerOf(uri.fsPath) ?? this.threads.files.taskAt(uri.fsPath)?.threadId)
      : undefined;
  }

  /** Undefined for the box of a comment that has yet to be made. */
  commentIn(thread: vscode.CommentThread): { threadId: string; commentId: string } | undefined {
    const found = [...this.shown.values()].find((each) => each.thread === thread);
    return found && { threadId: found.threadId, commentId: found.comment.id };
  }

  /** The id of the comment that is nearest to the cursor, in its file. */
  nearCursor(): string | undefined {
    const editor = vscode.window.activeTextEditor;
    const distance = ({ comment }: Shown): number =>
      Math.abs(comment.endLine - 1 - (editor?.selection.active.line ?? 0));
    const inFile = [...this.shown.values()].filter(({ thread }) => `${thread.uri}` === `${editor?.document.uri}`);
    return inFile.sort((a, b) => distance(a) - distance(b))[0]?.comment.id;
  }

  async reveal(threadId: string, commentId: string): Promise<void> {
    await this.update(threadId);
    const thread = this.shown.get(commentId)?.thread;
    if (!thread?.range) return;
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    const inView = vscode.window.activeTextEditor;
    const editor =
      inView && `${inView.document.uri}` === `${thread.uri}`
        ? inView
        : await vscode.window.showTextDocument(thread.uri, { viewColumn: codeColumn() });
    editor.selection = new vscode.Selection(thread.range.end, thread.range.end);
    editor.revealRange(thread.range, vscode.TextEditorRevealType.InCenter);
  }

  setMode(remark: ShownRemark, mode: vscode.CommentMode): void {
    const found = [...this.shown.values()].find(({ remarks }) => remarks.includes(remark));
    Object.assign(remark, { mode, body: inert(remark.text) });
    if (found) found.thread.comments = found.remarks;
  }

  /** Resolves when what is shown is current, for this thread too. */
  update(threadId?: string): Promise<void> {
    const { comments } = this.threads.tasks;
    if (threadId) this.stale.add(threadId);
    return this.lane.run(async () => {
      const [ids, edited] = [[...this.stale], new Set(this.edited)];
      for (const set of [this.stale, this.edited]) set.clear();
      for (const id of ids) {
        const placed = await comments.withReviewers(id, shownText).catch(Signal.report);
        if (this.isDisposed) return;
        if (placed) this.show(id, placed, edited);
      }
      this.showDue();
    });
  }

  dispose(): void {
    this.isDisposed = true;
    this.owned.dispose();
  }

  /** Setting it again has VS Code ask anew about the documents that are open. */
  private offerRanges(): void {
    this.controller.commentingRangeProvider = {
      provideCommentingRanges: ({ uri, lineCount }) =>
        vscode.workspace.isTrusted && this.ownerOf(uri) ? [new vscode.Range(0, 0, lineCount - 1, 0)] : [],
    };
    this.announce();
  }

  /** The empty side of a deleted file counts, as its deleted lines can be commented on from there. */
  private announce(): void {
    const uri = vscode.window.activeTextEditor?.document.uri;
    const can = uri && (this.ownerOf(uri) || (uri.scheme === SCHEME && !uri.query));
    void vscode.commands.executeCommand('setContext', 'codexThreads.canComment', Boolean(can));
  }

  private showDue(): void {
    const { comments } = this.threads.tasks;
    const due = comments.all().flatMap(({ threadId }) => Array<string>(comments.due(threadId)).fill(threadId));
    const argument = new Set(due).size === 1 ? { threadId: due[0], via: 'tree' } : { choose: true, via: 'tree' };
    this.sending.text = `$(comment) Send ${plural(due.length, 'Comment')}`;
    this.sending.command = { title: 'Send', command: 'codexThreads.sendComments', arguments: [argument] };
    if (due.length > 0) this.sending.show();
    else this.sending.hide();
  }

  private show(threadId: string, placed: PlacedComment[], edited: Set<string>): void {
    const root = this.threads.tasks.comments.commented().find((each) => each.threadId === threadId)?.root ?? '';
    const places = new Map(placed.map((comment) => [comment.id, { comment, ...siteOf(threadId, root, comment) }]));
    for (const [id, shown] of this.shown) {
      // A thread of VS Code's cannot move to another file.
      if (shown.threadId !== threadId || `${places.get(id)?.uri}` === `${shown.thread.uri}`) continue;
      this.shown.delete(id);
      shown.thread.dispose();
    }
    for (const { comment, uri, range } of places.values()) {
      const known = this.shown.get(comment.id);
      const remarks = comment.remarks.map((remark) => {
        const { id, text, author, isDue } = remark;
        const before = known?.remarks.find((each) => each.id === id);
        const look = { label: stateWords(remark), contextValue: isDue && author.type === 'user' ? 'unsent' : 'fixed' };
        if (before?.text === text && before.label === look.label) return before;
        // A string, unlike a `MarkdownString`, is shown as it is.
        const words = { text, body: inert(text), author: { name: plain(authorName(author), 60) } };
        return { id, threadId, mode: vscode.CommentMode.Preview, ...words, ...look };
      });
      const thread = known?.thread ?? this.controller.createCommentThread(uri, range, remarks);
      if (!known) thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
      // Setting them again would take the focus from one that is being edited.
      else if (remarks.length !== known.remarks.length || remarks.some((each, at) => each !== known.remarks[at]))
        thread.comments = remarks;
      // VS Code passes on only a range that differs from the last one that it was given.
      if (edited.has(`${uri}`)) thread.range = range.with({ end: range.end.translate(1) });
      thread.range = range;
      const words = placeWords(comment);
      const label = words ? plain(`${words}: ${comment.quote}`, 200) : 'Review comment';
      if (thread.label !== label) Object.assign(thread, { label });
      if (thread.contextValue !== kindOf(comment)) thread.contextValue = kindOf(comment);
      if (!known && kindOf(comment) === 'reviewer') thread.canReply = false;
      this.shown.set(comment.id, { threadId, comment, thread, remarks });
    }
  }
}

/** Which buttons it has. */
function kindOf({ remarks }: PlacedComment): string {
  if (remarks.some(({ author }) => author.type === 'reviewer')) return 'reviewer';
  if (remarks.some(({ state }) => state === 'finding')) return 'finding';
  return remarks.every(({ isDue, author }) => isDue && author.type === 'user') ? 'unsent' : 'open';
}

/**
 * Every comment is on the right side of its diff, since the inline layout hides the left. For a file that is gone that is
 * an empty document, except in the diff of all files, which has only the left side of such a file.
 */
function siteOf(threadId: string, root: string, comment: PlacedComment): { uri: vscode.Uri; range: vscode.Range } {
  const { code, old } = comment;
  const range = new vscode.Range(comment.line - 1, 0, comment.endLine - 1, 0);
  if (code !== 'fileGone') return { uri: vscode.Uri.file(path.join(root, comment.path)), range };
  const empty = emptySideOf(threadId, comment.path);
  const visible = vscode.window.visibleTextEditors.map(({ document }) => document.uri);
  const left =
    old && visible.find((uri) => uri.query === `${old.store}/${old.id}` && originOf(uri)?.threadId === threadId);
  return left && !visible.some((uri) => `${uri}` === `${empty}`)
    ? { uri: left, range }
    : { uri: empty, range: new vscode.Range(0, 0, 0, 0) };
}
