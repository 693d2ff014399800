import path from 'node:path';
import * as vscode from 'vscode';
import { Disposables } from '../../base/disposables';
import { plural } from '../../base/words/plural';
import { type ReviewComment, relocated } from '../../model/forks/reviewComment';
import type { Threads } from '../../threads/threads';
import { SCHEME, uriOf } from '../changes/diffs';
import { originOf, withOrigin } from '../ui/documentOrigin';
import type { OpenReviews } from './openReviews';

/** What VS Code hands back to a comment's buttons. */
export interface ShownComment extends vscode.Comment {
  id: string;
  threadId: string;
  text: string;
}

/** Shows the stored review comments as VS Code's own, and says which files can be commented on. */
export class CommentThreads {
  private readonly owned = new Disposables();
  private readonly controller = this.owned.add(
    vscode.comments.createCommentController('codexThreads', 'Codex Threads'),
  );
  private readonly sending = this.owned.add(
    vscode.window.createStatusBarItem('codexThreads.comments', vscode.StatusBarAlignment.Left),
  );
  private readonly shown = new Map<string, { comment: ShownComment; thread: vscode.CommentThread }>();

  constructor(
    private readonly threads: Threads,
    private readonly reviews: OpenReviews,
  ) {
    this.controller.options = { prompt: 'Comment for Codex', placeHolder: 'Comment for Codex' };
    this.sending.name = 'Codex Review Comments';
    this.offerRanges();
    this.owned.add(reviews.onDidChange.on(() => this.offerRanges()));
    this.owned.add(threads.tasks.reviews.onDidChange.on(() => this.show()));
    this.show();
  }

  /** The thread that a comment on this document would go to. */
  ownerOf(uri: vscode.Uri): string | undefined {
    if (uri.scheme === SCHEME) return originOf(uri)?.isOld ? originOf(uri)?.threadId : undefined;
    return uri.scheme === 'file'
      ? (this.reviews.ownerOf(uri.fsPath) ?? this.threads.files.taskAt(uri.fsPath)?.threadId)
      : undefined;
  }

  setMode({ id }: ShownComment, mode: vscode.CommentMode): void {
    const found = this.shown.get(id);
    if (!found) return;
    Object.assign(found.comment, { mode, body: found.comment.text });
    found.thread.comments = [found.comment];
  }

  dispose(): void {
    this.owned.dispose();
  }

  /** Setting it again has VS Code ask anew about the documents that are open. */
  private offerRanges(): void {
    this.controller.commentingRangeProvider = {
      provideCommentingRanges: ({ uri, lineCount }) =>
        vscode.workspace.isTrusted && this.ownerOf(uri) ? [new vscode.Range(0, 0, lineCount - 1, 0)] : [],
    };
  }

  private show(): void {
    const reviews = this.threads.tasks.reviews.all();
    const wanted = new Set(reviews.flatMap(({ comments }) => comments.map(({ id }) => id)));
    for (const [id, { thread }] of this.shown) if (!wanted.has(id) && this.shown.delete(id)) thread.dispose();
    for (const { threadId, root, comments } of reviews) {
      for (const comment of comments) {
        const known = this.shown.get(comment.id)?.comment;
        if (!known) this.add(threadId, root, comment);
        else if (known.text !== comment.text)
          this.setMode(Object.assign(known, { text: comment.text }), vscode.CommentMode.Preview);
      }
    }
    const [only] = reviews;
    this.sending.text = `$(comment) Send ${plural(wanted.size, 'Comment')}`;
    this.sending.tooltip = 'Send the review comments to Codex';
    const argument = reviews.length === 1 ? { threadId: only?.threadId, via: 'tree' } : { choose: true, via: 'tree' };
    this.sending.command = { title: 'Send', command: 'codexThreads.sendComments', arguments: [argument] };
    if (only) this.sending.show();
    else this.sending.hide();
  }

  private add(threadId: string, root: string, stored: ReviewComment): void {
    const { id, text, old } = stored;
    const before = old && uriOf(old.store, stored.path, old);
    const uri = before ? withOrigin(before, { threadId, isOld: true }) : vscode.Uri.file(path.join(root, stored.path));
    const rangeOf = ({ line, endLine }: ReviewComment): vscode.Range => new vscode.Range(line - 1, 0, endLine - 1, 0);
    // A string, unlike a `MarkdownString`, is shown as it is.
    const comment = {
      id,
      threadId,
      text,
      body: text,
      mode: vscode.CommentMode.Preview,
      author: { name: 'You' },
      label: 'Not sent',
    };
    const thread = this.controller.createCommentThread(uri, rangeOf(stored), [comment]);
    thread.canReply = false;
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    thread.label = 'For Codex';
    this.shown.set(id, { comment, thread });
    // The lines may have moved since, as they can while no window is open.
    vscode.workspace.fs.readFile(uri).then(
      (bytes) => {
        const open = vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri.toString());
        const now = relocated(stored, open?.getText() ?? new TextDecoder().decode(bytes));
        if (now && now.line !== stored.line) thread.range = rangeOf(now);
      },
      () => {},
    );
  }
}
