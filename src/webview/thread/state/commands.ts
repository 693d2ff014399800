import { call } from '../../protocol/calls';
import type { PanelCommand } from '../../protocol/messages';
import { flushDraft } from './draft';
import { dropErrorOncePulled, dropRepeatedError, refusal } from './refusal';
import { shown } from './shown';

/**
 * Runs a command on the shown thread and resolves when it has ended. A failure is shown and passed to `recover`,
 * unless the panel has moved to another thread meanwhile, in which case the host has restored its text.
 */
export async function run(command: PanelCommand, recover?: (failure: { inOutbox: boolean }) => void): Promise<boolean> {
  const threadId = shown.threadId.value;
  shown.error.value = null;
  // The command may close this page, as moving it to the side bar does.
  flushDraft();
  const error = await call(threadId, command);
  if (error && shown.threadId.value === threadId) {
    shown.error.value = error.text;
    if (command.name === 'pushTarget') dropErrorOncePulled(error.text);
    if (error.inOutbox && 'messageId' in command.args && command.args.messageId) {
      refusal.value = { messageId: command.args.messageId, error: error.text };
      dropRepeatedError();
    }
    if (!error.restored) recover?.(error);
  }
  return !error;
}
