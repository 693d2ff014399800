import * as vscode from 'vscode';
import { providerWords } from '../../model/thread/modelChoice';
import {
  CannotSteerError,
  FolderBusyError,
  FolderMissingError,
  NotSentError,
  ProviderMissingError,
  type Tidy,
} from '../../threads/threads';
import type { Buttons } from '../ui/notifications';
import { plain } from '../ui/plainText';
import { runByHand } from './runByHand';

/** The buttons that go with a command's error. */
export function remedies(error: unknown, tidy: Tidy): Buttons {
  const cause = error instanceof NotSentError ? error.cause : error;
  const message = error instanceof NotSentError ? { threadId: error.threadId, messageId: error.messageId } : undefined;
  if (cause instanceof CannotSteerError)
    return { 'Queue It': () => vscode.commands.executeCommand('codexThreads.resubmitMessage', message) };
  if (cause instanceof FolderMissingError) {
    const { threadId } = cause;
    return {
      ...(tidy.restorable().includes(threadId) && {
        'Restore Worktree': () => runByHand('restoreWorktree', { threadId }),
      }),
      'Choose Folder…': () => runByHand('configure', { threadId, ask: 'cwd' }),
    };
  }
  if (cause instanceof ProviderMissingError) {
    const fork = async (): Promise<unknown> => {
      const args = { threadId: cause.threadId, messageId: message?.messageId, ...cause.today };
      return runByHand('open', await vscode.commands.executeCommand<object>('codexThreads.fork', args));
    };
    return { [`${message ? 'Send in a Fork' : 'Fork'} with ${plain(providerWords(cause.today), 60)}`]: fork };
  }
  return cause instanceof FolderBusyError ? { 'Stop Turn': () => runByHand('stop', { threadId: cause.threadId }) } : {};
}
