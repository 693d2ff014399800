// Comments on the lines of a thread's changes.
import * as z from 'zod/mini';
import { internal, Message, threadId } from '../fields';
import { row } from '../row';

const BUTTON = {
  palette: 'never',
  summary: 'Is a button of a comment.',
  effect: 'acts',
  input: {},
} as const;

export const COMMENTS = {
  comment: row({
    summary: 'Adds a comment, which waits to be sent. Lines count from 1.',
    effect: 'acts',
    input: { threadId, path: z.string(), line: z.number(), endLine: z.optional(z.number()), text: z.string() },
    run: ({ tasks }, { threadId, ...comment }) => tasks.reviews.add(threadId, comment),
  }),
  sendComments: row({
    title: 'Send Review Comments',
    palette: 'comments',
    inPages: true,
    summary: 'Sends the waiting comments as one message.',
    effect: 'acts',
    input: { threadId },
    editorInput: { choose: internal(z.boolean()) },
    output: Message,
    run: ({ tasks }, args) => tasks.reviews.send(args.threadId),
  }),
  addComment: row({ ...BUTTON, title: 'Add Comment', enablement: '!commentIsEmpty' }),
  addAndSendComments: row({ ...BUTTON, title: 'Add and Send All', enablement: '!commentIsEmpty' }),
  editComment: row({ ...BUTTON, title: 'Edit Comment', icon: 'edit' }),
  deleteComment: row({ ...BUTTON, title: 'Delete Comment', icon: 'trash' }),
  saveComment: row({ ...BUTTON, title: 'Save' }),
  cancelCommentEdit: row({ ...BUTTON, title: 'Cancel' }),
};
