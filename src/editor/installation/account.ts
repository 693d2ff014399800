import * as vscode from 'vscode';
import { limitWords } from '../../model/thread/limit';
import type { Threads } from '../../threads/threads';
import { type Handler, handler } from '../commands/handler';
import { notify } from '../ui/notifications';

const NO_LIMITS = 'Codex has reported no usage limits. It does so when you are signed in with ChatGPT.';

export function accountHandlers({ account }: Threads): Handler[] {
  return [
    handler('limits', async (args, table) => {
      const limits = await table.call('limits', args);
      if (table.byHand)
        notify('info', account.limits.map((limit) => limitWords(limit, Date.now())).join('; ') || NO_LIMITS);
      return limits;
    }),
  ];
}

/** Without a rules file that it cannot read, Codex runs the commands that the file forbids. */
export function reportBrokenFiles({ account }: Threads): vscode.Disposable {
  return account.onBrokenFile.on(({ text, file }) =>
    notify('warning', `Codex: ${text.split('\n', 1)[0]} (${file})`, {
      'Open File': () => vscode.window.showTextDocument(vscode.Uri.file(file)),
    }),
  );
}
