import * as vscode from 'vscode';
import type { Threads } from '../../threads/threads';
import { button, type Handler, handler } from '../commands/handler';
import { runByHand } from '../commands/runByHand';
import type { Submission } from '../commands/submission';
import type { ThreadChoice } from '../commands/threadChoice';
import { originOf } from '../ui/documentOrigin';
import type { CommentThreads, ShownComment } from './commentThreads';

/** Commenting on the lines of a thread's changes. */
export function commentHandlers(
  threads: Threads,
  choice: ThreadChoice,
  submission: Submission,
  comments: CommentThreads,
): Handler[] {
  const { catalog, tasks } = threads;
  const { reviews } = tasks;

  /** The box closes only once its text is stored. */
  async function add({ thread, text }: vscode.CommentReply): Promise<string> {
    const { uri, range } = thread;
    const id = comments.ownerOf(uri);
    if (!id || !range)
      throw new Error('This file is no longer under review. Choose Review in its thread, and try again.');
    const [store = '', blob = ''] = uri.query.split('/');
    const origin = originOf(uri);
    const endLine = range.end.line + 1;
    const shown = (await vscode.workspace.openTextDocument(uri)).getText();
    const place = {
      path: origin?.file ?? uri.fsPath,
      line: range.start.line + 1,
      endLine,
      old: origin ? { store, id: blob } : null,
    };
    await reviews.add(id, { ...place, text, shown });
    thread.dispose();
    return id;
  }

  /** With no thread given, one that has comments comes before the one in view. */
  async function commented(given: string | undefined, choose = false): Promise<string> {
    const waiting = reviews.all().map((review) => review.threadId);
    const inView = choose ? undefined : await choice.resolve(given);
    if (inView !== undefined && (given !== undefined || waiting.length === 0 || waiting.includes(inView)))
      return inView;
    await catalog.refresh();
    return choice.pick(
      'Choose the thread whose comments to send',
      waiting.flatMap((id) => catalog.threads.get(id) ?? []),
    );
  }

  return [
    handler('sendComments', async (args, table) => {
      const id = await commented(args.threadId, args.choose);
      const message = await table.call('sendComments', { threadId: id });
      if (table.byHand) submission.tell(id, message);
      return message;
    }),

    button('addComment', add),
    button<vscode.CommentReply>('addAndSendComments', async (reply) =>
      runByHand('sendComments', { threadId: await add(reply) }),
    ),
    button<ShownComment>('editComment', (comment) => comments.setMode(comment, vscode.CommentMode.Editing)),
    button<ShownComment>('cancelCommentEdit', (comment) => comments.setMode(comment, vscode.CommentMode.Preview)),
    button<ShownComment>('deleteComment', ({ threadId: id, id: commentId }) => reviews.edit(id, commentId, '')),
    button<ShownComment>('saveComment', async (comment) => {
      const text = typeof comment.body === 'string' ? comment.body : comment.body.value;
      await reviews.edit(comment.threadId, comment.id, text);
      comments.setMode(Object.assign(comment, { text }), vscode.CommentMode.Preview);
    }),
  ];
}
