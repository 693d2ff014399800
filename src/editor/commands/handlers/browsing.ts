import * as vscode from 'vscode';
import { isNew } from '../../../model/thread/newThread';
import type { Drafts, Overview } from '../../../threads/threads';
import type { Panels } from '../../panel/panels';
import type { ThreadsView } from '../../tree/threadsView';
import { codeColumn } from '../../ui/columns';
import { mention } from '../../ui/notifications';
import { cancellable } from '../../ui/progress';
import { askForWords, draftIn } from '../../ui/prompts';
import { type Handler, handler } from '../handler';
import { runByHand } from '../runByHand';
import type { ThreadChoice } from '../threadChoice';

/** Finding, opening and reading threads. None of these resumes one. */
export function browsingHandlers(
  choice: ThreadChoice,
  panels: Panels,
  tree: ThreadsView,
  overview: Overview,
  drafts: Drafts,
  showLog: () => void,
): Handler[] {
  const anyThread = async (given = panels.focused?.threadId): Promise<string> =>
    given !== undefined && isNew(given) ? given : choice.resolve(given);
  return [
    handler('open', async (args, table) => {
      const id = await choice.resolve(args.threadId);
      // A preview leaves the focus, and so the keys, in the list.
      if (table.byHand && !args.preview && args.turnId === undefined) return panels.compose(id);
      const panel = panels.open(id, args.preview);
      if (args.turnId !== undefined) await panel.reveal(args.turnId.trim());
    }),
    handler('goTo', async () => panels.compose(await choice.pick('Go to a thread by its title, project or id'))),
    handler('openInTab', async (args) => panels.openTab(await anyThread(args.threadId)).compose('')),
    handler('openInSideBar', async (args) =>
      panels.moveToSideView(args.threadId === undefined ? undefined : await anyThread(args.threadId)),
    ),
    handler('switchThread', async () => panels.openSideView(await choice.pick('Choose the thread to show'))),
    handler('showDetails', async (args) => panels.open(await anyThread(args.threadId)).details()),
    handler('next', () => {
      const id = overview.next(panels.activeThreadId);
      if (id) void panels.open(id).attend();
      else if (overview.stuck > 0) void runByHand('board');
      else mention('No thread needs you');
      return id ? { threadId: id } : null;
    }),
    handler('openById', async (args) => {
      const box = { title: 'Open a thread', prompt: 'Its session id or its name' };
      const typed = args.query ?? (await askForWords(box, draftIn(drafts, 'openById')));
      const id = await choice.byIdOrName(typed, args.query === undefined);
      panels.open(id);
      return { threadId: id };
    }),
    handler('copySessionId', async (args) => {
      const id = await choice.resolve(args.threadId);
      await vscode.env.clipboard.writeText(id);
      mention(`Copied the session id of ${choice.describe(id)}`);
      return id;
    }),
    handler('export', async (args, table) => {
      const threadId = await choice.resolve(args.threadId);
      const content = await cancellable('Exporting the thread', () => table.call('export', { threadId }));
      if (table.byHand)
        await vscode.window.showTextDocument(
          await vscode.workspace.openTextDocument({ language: 'markdown', content }),
          codeColumn(),
        );
      return content;
    }),
    handler('refresh', () => tree.refresh()),
    handler('showLog', showLog),
  ];
}
