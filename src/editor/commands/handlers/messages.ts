import * as vscode from 'vscode';
import { messageOf } from '../../../base/log';
import { findMessage, messageRef } from '../../../commands/rows/queue';
import type { Outcome } from '../../../commands/table';
import { type MessageState, WAITING } from '../../../model/messages/message';
import type { MessageRef, Threads } from '../../../threads/threads';
import type { Panels } from '../../panel/panels';
import { chosen } from '../../ui/chosen';
import { notify } from '../../ui/notifications';
import { plain } from '../../ui/plainText';
import { askForMessage, type BoxDraft } from '../../ui/prompts';
import { pickOne } from '../../ui/quickPick';
import { type Handler, handler } from '../handler';
import type { ThreadChoice } from '../threadChoice';

const RETURNED: MessageState[] = ['notSent', 'unconfirmed'];
const EDITABLE = [...WAITING, ...RETURNED];

/** Managing the queue, and the messages that did not get through. */
export function messageHandlers({ messages }: Threads, choice: ThreadChoice, panels: Panels): Handler[] {
  const textOf = (message: MessageRef): string => findMessage(messages, message)?.text ?? '';

  /** The message given, or the user's pick among those in these states. Its thread need not exist any more. */
  async function which(
    args: { threadId?: string; messageId?: string },
    states: readonly MessageState[],
  ): Promise<MessageRef> {
    if (args.threadId !== undefined && args.messageId !== undefined)
      return messageRef({ threadId: args.threadId, messageId: args.messageId });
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

  /** The box shares the thread's one open edit with the panel, and leaves it alone if it is of another message. */
  function draftEdit({ threadId, messageId }: MessageRef, before: string): BoxDraft {
    const { edit } = messages.drafts.read(threadId);
    return {
      value: edit?.messageId === messageId ? edit.text : before,
      save: (text) =>
        messages.drafts.update(threadId, ({ edit }) =>
          edit && edit.messageId !== messageId ? {} : { edit: text === before ? null : { messageId, before, text } },
        ),
    };
  }

  return [
    handler('editMessage', async (args, table) => {
      const message = await which(args, EDITABLE);
      if (args.text !== undefined) return table.call('editMessage', { ...message, text: args.text });
      const before = textOf(message);
      const draft = draftEdit(message, before);
      if (draft.value.includes('\n')) {
        panels.open(message.threadId);
        throw new Error('An input box would join the lines of this message. Use its Edit button in the thread.');
      }
      const typed = await askForMessage(
        `Edit a message for ${choice.describe(message.threadId)}`,
        'It keeps its place.',
        draft,
      );
      await draft.save(before);
      return table.call('editMessage', { ...message, text: typed }).catch((error: unknown) => {
        panels.open(message.threadId).compose(typed);
        throw new Error(`${messageOf(error)} The edited text is in the thread's composer.`);
      });
    }),
    ...(['moveMessage', 'moveMessageUp', 'moveMessageDown', 'steerMessage', 'cancelMessage'] as const).map((name) =>
      handler(name, async (args, table) => table.call(name, { ...args, ...(await which(args, WAITING)) })),
    ),
    handler('resubmitMessage', async (args, table) =>
      table.call('resubmitMessage', await which(args, RETURNED), args.messageId === undefined ? { kind: 'user' } : {}),
    ),
    handler('discardMessage', async (args, table) => {
      const message = await which(args, EDITABLE);
      const show = ({ text, undo }: Outcome<'discardMessage'>): void =>
        notify('info', `Discarded ${text.trim() ? `“${plain(text, 60)}”` : 'a message'}.`, { Undo: undo });
      await table.call('discardMessage', message, table.byHand || args.messageId === undefined ? { show } : {});
    }),
    handler('copyMessage', async (args) => vscode.env.clipboard.writeText(textOf(await which(args, EDITABLE)))),
  ];
}
