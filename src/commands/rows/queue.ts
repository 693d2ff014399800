// The queue, and the messages that did not get through.
import * as z from 'zod/mini';
import { checkId } from '../../model/thread/id';
import type { MessageRef, Threads } from '../../threads/threads';
import { flag, Message, threadId } from '../fields';
import { type Row, row } from '../row';

const PREVIEW_CHARACTERS = 1500;

// A message can outlast its thread, so the table is not to look the thread up.
const REF = { threadId: z.string(), messageId: z.string() };

export function messageRef({ threadId, messageId }: MessageRef): MessageRef {
  return { threadId: checkId(threadId).toLowerCase(), messageId: messageId.trim() };
}

export function findMessage(
  { undelivered }: Threads['messages'],
  { threadId, messageId }: MessageRef,
): z.infer<typeof Message> | undefined {
  return undelivered(threadId).find(({ id }) => id === messageId);
}

const OF_MESSAGE = { effect: 'acts', input: REF, output: Message } as const;

function resuming(title: string, summary: string): Row<{ threadId: typeof threadId }, Record<never, never>, void> {
  return {
    title,
    icon: 'play',
    palette: 'held',
    summary,
    effect: 'acts',
    input: { threadId },
    run: ({ queues }, args, { kind }) => queues.resume(args.threadId, kind === 'user'),
    done: 'Resumed the queue of',
  };
}

export const QUEUE = {
  editMessage: row({
    ...OF_MESSAGE,
    title: 'Edit Message…',
    icon: 'edit',
    palette: 'message',
    inPages: true,
    summary: "Changes a message's text. It keeps its place.",
    input: { ...REF, text: z.string() },
    run: ({ messages }, args) => messages.edit(messageRef(args), args.text),
  }),
  moveMessage: row({
    ...OF_MESSAGE,
    inPages: true,
    summary: 'Moves a message to `index`, which counts the queued and held messages from 0.',
    input: { ...REF, index: z.int().check(z.nonnegative()) },
    run: ({ messages }, args) => messages.move(messageRef(args), args.index),
  }),
  moveMessageUp: row({
    ...OF_MESSAGE,
    title: 'Move Message Up',
    icon: 'arrow-up',
    palette: 'waiting',
    summary: 'Moves a message one place earlier.',
    run: ({ messages }, args) => messages.move(messageRef(args), { by: -1 }),
  }),
  moveMessageDown: row({
    ...OF_MESSAGE,
    title: 'Move Message Down',
    icon: 'arrow-down',
    palette: 'waiting',
    summary: 'Moves a message one place later.',
    run: ({ messages }, args) => messages.move(messageRef(args), { by: 1 }),
  }),
  steerMessage: row({
    ...OF_MESSAGE,
    title: 'Steer Now with Queued Message',
    icon: 'debug-step-into',
    palette: 'waiting',
    inPages: true,
    summary: 'Takes a message out of the queue, and adds it to the running turn.',
    run: ({ messages }, args) => messages.promote(messageRef(args)),
  }),
  cancelMessage: row({
    ...OF_MESSAGE,
    title: 'Cancel Message',
    icon: 'close',
    palette: 'waiting',
    inPages: true,
    summary: 'Takes a message out of the queue. Its text stays in the Outbox.',
    run: ({ messages }, args) => messages.cancel(messageRef(args)),
  }),
  resubmitMessage: row({
    ...OF_MESSAGE,
    title: 'Submit Message Again…',
    icon: 'send',
    palette: 'returned',
    inPages: true,
    summary: 'Submits a message that was not sent, or is unconfirmed, again. It asks first only when run by hand.',
    asks: 'user',
    plan({ messages }, args, { describe }) {
      const ref = messageRef(args);
      const { text = '', state } = findMessage(messages, ref) ?? {};
      const warning =
        state === 'unconfirmed' ? 'Codex may already have this message, and would then get it twice.\n\n' : '';
      const detail = warning + (text.length > PREVIEW_CHARACTERS ? `${text.slice(0, PREVIEW_CHARACTERS)}…` : text);
      return {
        question: `Submit this to ${describe(ref.threadId)} again?`,
        detail,
        button: 'Submit Again',
      };
    },
    run: ({ messages }, args) => messages.resubmit(messageRef(args)),
  }),
  discardMessage: row({
    title: 'Discard Message',
    icon: 'trash',
    palette: 'message',
    inPages: true,
    summary: 'Deletes a message that has not been delivered.',
    effect: 'destroys',
    input: REF,
    plan({ messages }, args, { describe }) {
      const { threadId, messageId } = messageRef(args);
      const text = messages.undelivered(threadId).find(({ id }) => id === messageId)?.text ?? messageId;
      const question = `Discard this message to ${describe(threadId)}?`;
      return { question, detail: text.slice(0, PREVIEW_CHARACTERS), button: 'Discard' };
    },
    run: ({ messages }, args) => messages.discard(messageRef(args)),
    result: () => {},
  }),
  copyMessage: row({
    title: 'Copy Message Text',
    icon: 'copy',
    untrusted: true,
    palette: 'message',
    summary: "Puts a message's text on the clipboard.",
    effect: 'reads',
    input: REF,
  }),
  pauseQueue: row({
    title: 'Pause Queue',
    palette: 'unarchived',
    icon: 'debug-pause',
    inPages: true,
    summary: 'Holds the queued messages, and later ones behind them.',
    effect: 'acts',
    input: { threadId },
    run: ({ queues }, args) => queues.pause(args.threadId),
    done: 'Paused the queue of',
  }),
  resumeQueue: row({
    ...resuming('Resume Queue', 'Lets the held messages run. Only when run by hand does it retry a failed turn first.'),
    inPages: true,
  }),
  runNow: resuming('Run Now', 'Runs the queue of a thread that no process has loaded.'),
  resumeAtReset: row({
    title: 'Resume at Reset',
    icon: 'watch',
    palette: 'failed',
    inPages: true,
    summary: 'Resumes the queue by itself when the usage limit resets, unless `enabled` is false.',
    effect: 'acts',
    input: { threadId, enabled: flag },
    run: ({ queues }, { threadId, enabled = true }) => queues.resumeAtReset(threadId, enabled),
    done: { of: ({ enabled = true }) => `Resume at Reset is ${enabled ? 'on' : 'off'} for` },
  }),
  refreshOutbox: row({
    title: 'Look for Queued Messages',
    icon: 'refresh',
    summary: 'Finds the messages that other clients have queued to threads which are not open here.',
    effect: 'reads',
    input: {},
    async run({ catalog, messages }) {
      await catalog.refresh();
      await messages.sweep();
    },
  }),
};
