import * as vscode from 'vscode';
import { authorName, lineRange, type PlacedComment, placeWords, stateWords } from '../../model/forks/reviewComment';
import type { Threads } from '../../threads/threads';
import { button, type Handler, handler } from '../commands/handler';
import { runByHand } from '../commands/runByHand';
import type { Submission } from '../commands/submission';
import type { ThreadChoice } from '../commands/threadChoice';
import { chosen } from '../ui/chosen';
import { originOf } from '../ui/documentOrigin';
import { plain } from '../ui/plainText';
import { askInBox, draftIn } from '../ui/prompts';
import { pickMany, pickOne } from '../ui/quickPick';
import { type CommentThreads, type ShownRemark, shownText } from './commentThreads';
import { blobOf, commentOnDeleted } from './deletedLines';

type Item = vscode.QuickPickItem & { comment: PlacedComment };

function itemOf(comment: PlacedComment): Item {
  const [first, last] = [comment.remarks[0], comment.remarks.at(-1)];
  const facts = [first && plain(authorName(first.author), 60), last && stateWords(last), placeWords(comment)];
  return {
    comment,
    label: plain(first?.text ?? '', 100),
    description: plain(`${comment.path}:${lineRange(comment)}`),
    detail: facts.filter(Boolean).join(' · '),
  };
}

/** Commenting on the lines of a thread's changes. */
export function commentHandlers(
  threads: Threads,
  choice: ThreadChoice,
  submission: Submission,
  shown: CommentThreads,
): Handler[] {
  const { catalog, messages } = threads;
  const { comments } = threads.tasks;

  /** A new comment's box closes only once its text is stored. */
  async function add({ thread, text }: vscode.CommentReply): Promise<string> {
    const known = shown.commentIn(thread);
    if (known) {
      await comments.followUp(known.threadId, known.commentId, text);
      return known.threadId;
    }
    const { uri, range } = thread;
    const id = shown.ownerOf(uri);
    if (!id || !range)
      throw new Error('This file is no longer under review. Choose Review in its thread, and try again.');
    const origin = originOf(uri);
    await comments.add(id, {
      path: origin?.file ?? uri.fsPath,
      line: range.start.line + 1,
      endLine: range.end.line + 1,
      old: origin ? blobOf(uri) : null,
      shown: (await vscode.workspace.openTextDocument(uri)).getText(),
      text,
    });
    thread.dispose();
    await shown.update(id);
    return id;
  }

  /** With no thread given, one of `among` comes before the one in view. */
  async function threadOf(given: string | undefined, among: string[], choose = false): Promise<string> {
    const uri = vscode.window.activeTextEditor?.document.uri;
    const inView = choose ? undefined : await choice.resolve(given ?? (uri && shown.ownerOf(uri)));
    if (inView !== undefined && (given !== undefined || among.length === 0 || among.includes(inView))) return inView;
    await catalog.refresh();
    return choice.pick(
      'Choose the thread whose comments you mean',
      among.flatMap((id) => catalog.threads.get(id) ?? []),
    );
  }

  /** The one at the cursor comes first. */
  async function itemsOf(
    given: string | undefined,
    among: 'list' | 'withReviewers' = 'list',
  ): Promise<{ threadId: string; items: Item[] }> {
    const own = comments.all().filter((each) => each.comments.length > 0);
    const commented = [...new Set((among === 'list' ? own : comments.commented()).map((each) => each.threadId))];
    const threadId = await threadOf(given, commented);
    const near = shown.nearCursor();
    const items = (await comments[among](threadId, shownText)).map(itemOf);
    if (items.length === 0) throw new Error(`${choice.title(threadId)} has no comments.`);
    return { threadId, items: items.sort((a, b) => Number(b.comment.id === near) - Number(a.comment.id === near)) };
  }

  async function resolve(thread: vscode.CommentThread): Promise<void> {
    const known = shown.commentIn(thread);
    if (known) await comments.resolve(known.threadId, [known.commentId]);
  }

  const addAndSend = async (reply: vscode.CommentReply): Promise<unknown> =>
    runByHand('sendComments', { threadId: await add(reply) });

  return [
    handler('comment', async (args, table) => {
      if (table.byHand && args.text === undefined) return vscode.commands.executeCommand('workbench.action.addComment');
      // The table says which field a program has left out.
      return table.call('comment', {
        ...(args as Required<typeof args>),
        threadId: await choice.resolve(args.threadId),
      });
    }),
    handler('commentOnDeleted', () => commentOnDeleted(threads, shown)),

    handler('goToComment', async (args) => {
      const { threadId, items } = await itemsOf(args.threadId, 'withReviewers');
      const { comment } = chosen(await pickOne(items, { title: 'Go to Comment', matchOnDescription: true }));
      await shown.reveal(threadId, comment.id);
    }),

    handler('followUpComment', async ({ commentId, text, ...args }, table) => {
      if (commentId !== undefined)
        return table.call('followUpComment', { threadId: await choice.resolve(args.threadId), commentId, text });
      const { threadId, items } = await itemsOf(args.threadId);
      const { comment, label } = chosen(await pickOne(items, { title: 'Follow Up', matchOnDescription: true }));
      const mayBeEmpty = comment.remarks.some(({ state }) => state === 'finding');
      const prompt = `${mayBeEmpty ? 'Leave this empty to send the finding on as it is. ' : ''}It waits for Send Review Comments.`;
      const draft = draftIn(messages.drafts, `comment-${comment.id}`);
      const typed = text ?? (await askInBox({ title: `Follow up on: ${label}`, prompt, mayBeEmpty }, draft));
      await table.call('followUpComment', { threadId, commentId: comment.id, text: typed });
      await draft.save('');
    }),

    handler('resolveComments', async ({ commentIds, ...args }, table) => {
      if (commentIds)
        return table.call('resolveComments', { threadId: await choice.resolve(args.threadId), commentIds });
      const { threadId, items } = await itemsOf(args.threadId);
      const near = shown.nearCursor();
      const offered = items.map((item) => ({ ...item, picked: item.comment.id === near }));
      const picked = chosen(await pickMany(offered, { title: 'Resolve Comments', matchOnDescription: true }));
      await table.call('resolveComments', { threadId, commentIds: picked.map(({ comment }) => comment.id) });
    }),

    handler('sendComments', async (args, table) => {
      const waiting = comments.all().flatMap(({ threadId }) => (comments.due(threadId) > 0 ? threadId : []));
      const id = await threadOf(args.threadId, waiting, args.choose);
      const message = await table.call('sendComments', { threadId: id });
      if (table.byHand) submission.tell(id, message);
      return message;
    }),

    button('addComment', add),
    button('addAndSendComments', addAndSend),
    button<vscode.CommentThread>('sendFinding', (thread) => addAndSend({ thread, text: '' })),
    button('resolveComment', resolve),
    button('dismissFinding', resolve),
    button<ShownRemark>('editComment', (remark) => shown.setMode(remark, vscode.CommentMode.Editing)),
    button<ShownRemark>('cancelCommentEdit', (remark) => shown.setMode(remark, vscode.CommentMode.Preview)),
    button<ShownRemark>('deleteComment', ({ threadId, id }) => comments.edit(threadId, id, '')),
    button<ShownRemark>('saveComment', async (remark) => {
      const text = typeof remark.body === 'string' ? remark.body : remark.body.value;
      await comments.edit(remark.threadId, remark.id, text);
      shown.setMode(Object.assign(remark, { text }), vscode.CommentMode.Preview);
    }),
  ];
}
