import * as vscode from 'vscode';
import type { Outcome } from '../../commands/table';
import type { Threads } from '../../threads/threads';
import { type Handler, handler } from '../commands/handler';
import type { ThreadChoice } from '../commands/threadChoice';
import { codeColumn } from '../ui/columns';
import type { Documents } from '../ui/documents';
import { quietly } from '../ui/progress';
import { showSideBySide } from './sideBySide';

const SIMPLE_BROWSER = 'vscode.simple-browser';

/** On a remote this forwards the port. */
const reachable = (url: string): Thenable<vscode.Uri> => vscode.env.asExternalUri(vscode.Uri.parse(url));

export function appHandlers({ catalog, tasks }: Threads, choice: ThreadChoice, documents: Documents): Handler[] {
  return [
    handler('openApp', async (args, table) => {
      const threadId = await choice.resolve(args.threadId);
      const { url } = await quietly('Starting the app', () => table.call('runApp', { threadId }));
      // `openExternal` forwards the port by itself.
      if (!vscode.extensions.getExtension(SIMPLE_BROWSER)) await vscode.env.openExternal(vscode.Uri.parse(url));
      else
        await vscode.commands.executeCommand('simpleBrowser.api.open', await reachable(url), {
          viewColumn: codeColumn(),
        });
    }),

    handler('appOutput', async (args, table) => {
      const threadId = await choice.resolve(args.threadId);
      async function show({ server, output }: Outcome<'appOutput'>): Promise<void> {
        if (output !== null) return documents.showText('App output.log', output || 'No output yet.', threadId);
        const ancestors = tasks.apps.ancestors(threadId);
        for (const terminal of vscode.window.terminals)
          if (ancestors.includes((await terminal.processId) ?? 0)) return terminal.show();
        throw new Error(server ? "This window does not have the app's output." : 'The task has no app running.');
      }
      return table.call('appOutput', { threadId }, table.byHand ? { show } : {});
    }),

    handler('runSideBySide', async ({ threadIds = [] }, table) => {
      const results = await quietly('Starting the apps', () => table.call('runSideBySide', { threadIds }));
      const shown = results.map(async ({ threadId, url, reason = '' }) => ({
        title: catalog.title(threadId),
        ...(url ? { url: await reachable(url) } : { reason }),
      }));
      if (table.byHand) showSideBySide(await Promise.all(shown));
      return results;
    }),
  ];
}
