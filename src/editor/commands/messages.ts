import * as vscode from 'vscode';
import * as z from 'zod/mini';
import { messageOf } from '../../base/log';
import { type Message, type MessageState, WAITING } from '../../model/messages/message';
import { checkId } from '../../model/thread/id';
import type { MessageRef, Threads } from '../../threads/threads';
import type { Panels } from '../panel/panels';
import { confirm, notify } from '../ui/notifications';
import { inert, plain } from '../ui/plainText';
import { askForMessage, type KeptText } from '../ui/prompts';
import { pickOne } from '../ui/quickPick';
import { type Command, command, flag, text, threadId } from './command';
import { chosen, type ThreadChoice } from './threadChoice';

const ref = { threadId, messageId: text };
const RETURNED: MessageState[] = ['notSent', 'unconfirmed'];
const EDITABLE = [...WAITING, ...RETURNED];
const PREVIEW_CHARACTERS = 1500;

/** Managing the queue, and the messages that did not get through. */
export function messageCommands(threads: Threads, choice: ThreadChoice, panels: Panels): Command[] {
  const { messages, queues } = threads;
  const find = ({ threadId, messageId }: MessageRef): Message | undefined =>
    messages.undelivered(threadId).find(({ id }) => id === messageId);

  /** The message given, or the user's pick among those in these states. Its thread need not exist any more. */
  async function which(
    args: { threadId?: string; messageId?: string },
    states: readonly MessageState[],
  ): Promise<MessageRef> {
    if (args.threadId !== undefined && args.messageId !== undefined) {
      return { threadId: checkId(args.threadId).toLowerCase(), messageId: args.messageId.trim() };
    }
    const id = await choice.resolve(args.threadId);
    if (args.messageId !== undefined) return { threadId: id, messageId: args.messageId.trim() };
    await messages.status(id);
    const items = messages
      .shown(id)
      .filter(({ state }) => states.includes(state))
      .map(({ id, text, label }) => ({ label: plain(text, 100), description: plain(label), messageId: id }));
    if (items.length === 0) throw new Error(`${choice.describe(id)} has no message that this applies to.`);
    const { messageId } = chosen(await pickOne(items, { title: `Messages of ${choice.describe(id)}` }));
    return { threadId: id, messageId };
  }

  function preview(message: MessageRef): string {
    const whole = find(message)?.text ?? '';
    return inert(whole.length > PREVIEW_CHARACTERS ? `${whole.slice(0, PREVIEW_CHARACTERS)}…` : whole);
  }

  /** The box shares the thread's one open edit with the panel, and leaves it alone if it is of another message. */
  function keptEdit({ threadId, messageId }: MessageRef, before: string): KeptText {
    const { edit } = messages.drafts.read(threadId);
    return {
      value: edit?.messageId === messageId ? edit.text : before,
      keep: (text) =>
        messages.drafts.update(threadId, ({ edit }) =>
          edit && edit.messageId !== messageId ? {} : { edit: text === before ? null : { messageId, before, text } },
        ),
    };
  }

  const shifting = (name: string, by: number): Command =>
    command(name, ref, async (args) => messages.move(await which(args, WAITING), { by }));
  const resuming = (name: string): Command =>
    command(name, { threadId }, (args, byHand) =>
      choice.act(args.threadId, (id) => queues.resume(id, byHand).then(() => 'Resumed the queue of')),
    );

  return [
    command('editMessage', { ...ref, text }, async (args) => {
      const message = await which(args, EDITABLE);
      if (args.text !== undefined) return messages.edit(message, args.text);
      const before = find(message)?.text ?? '';
      const kept = keptEdit(message, before);
      if (kept.value.includes('\n')) {
        panels.open(message.threadId);
        throw new Error('An input box would join the lines of this message. Use its Edit button in the thread.');
      }
      const typed = await askForMessage(
        `Edit a message for ${choice.describe(message.threadId)}`,
        'It keeps its place.',
        kept,
      );
      await kept.keep(before);
      return messages.edit(message, typed).catch((error: unknown) => {
        panels.open(message.threadId).compose(typed);
        throw new Error(`${messageOf(error)} The edited text is in the thread's composer.`);
      });
    }),
    command('moveMessage', { ...ref, index: z.int().check(z.nonnegative()) }, async (args) =>
      messages.move(await which(args, WAITING), args.index),
    ),
    shifting('moveMessageUp', -1),
    shifting('moveMessageDown', 1),
    command('steerMessage', ref, async (args) => messages.promote(await which(args, WAITING))),
    command('cancelMessage', ref, async (args) => messages.cancel(await which(args, WAITING))),
    command('resubmitMessage', ref, async (args, byHand) => {
      const message = await which(args, RETURNED);
      if (byHand || args.messageId === undefined) {
        const unsure = find(message)?.state === 'unconfirmed';
        const warning = unsure ? 'Codex may already have this message, and would then get it twice.\n\n' : '';
        const question = `Submit this to ${choice.describe(message.threadId)} again?`;
        if (!(await confirm(question, warning + preview(message), 'Submit Again'))) return undefined;
      }
      return messages.resubmit(message);
    }),
    command('discardMessage', ref, async (args, byHand) => {
      const { text, undo } = await messages.discard(await which(args, EDITABLE));
      if (byHand || args.messageId === undefined)
        notify('info', `Discarded ${text.trim() ? `“${plain(text, 60)}”` : 'a message'}.`, { Undo: undo });
    }),
    command('copyMessage', ref, async (args) =>
      vscode.env.clipboard.writeText(find(await which(args, EDITABLE))?.text ?? ''),
    ),
    command('pauseQueue', { threadId }, (args) =>
      choice.act(args.threadId, (id) => queues.pause(id).then(() => 'Paused the queue of')),
    ),
    resuming('resumeQueue'),
    resuming('runNow'),
    command('resumeAtReset', { threadId, enabled: flag }, ({ threadId, enabled = true }) =>
      choice.act(threadId, (id) =>
        queues.resumeAtReset(id, enabled).then(() => `Resume at reset is ${enabled ? 'on' : 'off'} for`),
      ),
    ),
  ];
}
