// Comments on the lines of a thread's changes.
import * as z from 'zod/mini';
import { REMARK_STATES } from '../../model/forks/reviewComment';
import { flag, internal, Message, reference, text, threadId } from '../fields';
import { row } from '../row';

const BUTTON = {
  palette: 'never',
  summary: 'Is a button of a comment.',
  effect: 'acts',
  input: {},
} as const;

const Comment = z
  .object({
    id: z.string(),
    path: z.string(),
    line: z.number(),
    endLine: z.number(),
    old: z.boolean(),
    quote: z.string(),
    code: z.enum(['same', 'changed', 'deleted', 'fileGone']),
    remarks: z.array(z.object({ author: z.enum(['user', 'codex']), text: z.string(), state: z.enum(REMARK_STATES) })),
  })
  .register(reference, { name: 'Comment' });

export const COMMENTS = {
  comment: row({
    title: 'Comment on Line',
    when: 'codexThreads.canComment',
    summary:
      'Adds a comment, which waits to be sent. Lines count from 1, and with `old` in the file as it was before the changes.',
    effect: 'acts',
    input: {
      threadId,
      path: z.string(),
      line: z.number(),
      endLine: z.optional(z.number()),
      text: z.string(),
      old: flag,
    },
    run: ({ tasks }, { threadId, ...comment }) => tasks.comments.add(threadId, comment),
  }),
  commentOnDeleted: row({
    title: 'Comment on Deleted Lines…',
    icon: 'comment',
    when: 'codexThreads.canComment',
    summary: 'Asks which of the lines that were deleted from the file in view, and for a comment on them.',
    effect: 'acts',
    input: {},
  }),
  listComments: row({
    summary:
      'Lists the comments that are not resolved, where they are now. `code` says what has become of their lines.',
    effect: 'reads',
    input: { threadId },
    output: z.array(Comment),
    run: async ({ tasks }, args) =>
      (await tasks.comments.list(args.threadId)).map(({ id, path, line, endLine, old, quote, code, remarks }) => ({
        ...{ id, path, line, endLine, old: old !== null, quote, code },
        remarks: remarks.map(({ author, text, state }) => ({
          author: author.type === 'user' ? author.type : ('codex' as const),
          text,
          state,
        })),
      })),
  }),
  goToComment: row({
    title: 'Go to Comment…',
    palette: 'commented',
    summary: 'Asks for a comment and shows it, even if its file is gone.',
    effect: 'reads',
    input: { threadId },
  }),
  followUpComment: row({
    title: 'Follow Up on Comment…',
    palette: 'commented',
    summary:
      "Adds to a comment, and that waits to be sent. So does a finding of Codex's, for which no `text` is needed.",
    effect: 'acts',
    input: { threadId, commentId: z.string(), text },
    run: ({ tasks }, args) => tasks.comments.followUp(args.threadId, args.commentId, args.text),
  }),
  resolveComments: row({
    title: 'Resolve Comments…',
    palette: 'commented',
    summary: 'Removes comments that are dealt with, and dismisses findings.',
    effect: 'acts',
    input: { threadId, commentIds: z.array(z.string()) },
    run: ({ tasks }, args) => tasks.comments.resolve(args.threadId, args.commentIds),
  }),
  sendComments: row({
    title: 'Send Review Comments',
    palette: 'comments',
    inPages: true,
    summary: 'Sends the waiting comments as one message, and marks the files that were opened as viewed.',
    effect: 'acts',
    input: { threadId },
    editorInput: { choose: internal(z.boolean()) },
    output: Message,
    async run({ tasks }, args) {
      const message = await tasks.comments.send(args.threadId);
      // The message has gone, so files that could not be marked only stay unviewed.
      await tasks.seen.markOpened(args.threadId).catch(() => {});
      return message;
    },
  }),
  addComment: row({ ...BUTTON, title: 'Add Comment', enablement: '!commentIsEmpty' }),
  addAndSendComments: row({ ...BUTTON, title: 'Add and Send All', enablement: '!commentIsEmpty' }),
  editComment: row({ ...BUTTON, title: 'Edit Comment', icon: 'edit' }),
  deleteComment: row({ ...BUTTON, title: 'Delete Comment', icon: 'trash' }),
  saveComment: row({ ...BUTTON, title: 'Save' }),
  cancelCommentEdit: row({ ...BUTTON, title: 'Cancel' }),
  resolveComment: row({ ...BUTTON, title: 'Resolve Comment', icon: 'check' }),
  sendFinding: row({ ...BUTTON, title: 'Send with All Waiting Comments', icon: 'send' }),
  dismissFinding: row({ ...BUTTON, title: 'Dismiss Finding', icon: 'close' }),
};
