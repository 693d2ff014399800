import * as vscode from 'vscode';
import { exists } from '../../../base/disk/userPath';
import { plural } from '../../../base/words/plural';
import type { Threads } from '../../../threads/threads';
import { mention } from '../../ui/notifications';
import { type Handler, handler } from '../handler';

/** Work that goes on without a window: stopping it, finishing what was cut off, and the keeper's log. */
export function unattendedHandlers(threads: Threads): Handler[] {
  return [
    handler('stopAll', async (args, table) => {
      const none = threads.backlog.active > 0 ? 'Paused the waiting tasks.' : 'Nothing is running.';
      const ids = await table.call('stopAll', args);
      if (table.byHand) mention(ids.length > 0 ? `Stopped ${plural(ids.length, 'thread')}.` : none);
      return ids;
    }),
    handler('continueAll', async (args, table) => {
      const ids = await table.call('continueAll', args);
      if (table.byHand)
        mention(ids.length > 0 ? `Continuing ${plural(ids.length, 'thread')}.` : 'No turn was interrupted.');
      return ids;
    }),
    handler('showKeeperLog', async () => {
      if (!(await exists(threads.keeperLog, 'file'))) throw new Error('No keeper has run for this workspace yet.');
      await vscode.window.showTextDocument(vscode.Uri.file(threads.keeperLog));
    }),
  ];
}
