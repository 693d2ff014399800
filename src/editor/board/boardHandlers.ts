import type { Attention, Threads } from '../../threads/threads';
import type { Diffs } from '../changes/diffs';
import { type Handler, handler } from '../commands/handler';
import type { ThreadChoice } from '../commands/threadChoice';
import { chosen } from '../ui/chosen';
import type { Workspace } from '../workspace';
import type { Boards } from './boards';

/** The board, its graph and its forecast. */
export function boardHandlers(
  { catalog, files, views }: Threads,
  choice: ThreadChoice,
  boards: Boards,
  diffs: Diffs,
  workspace: Workspace,
  attention: Attention,
): Handler[] {
  return [
    handler('board', async (args) => void (await boards.open(args.threadId && (await catalog.require(args.threadId))))),
    handler('forkGraph', async (args) => void (await boards.open(await choice.resolve(args.threadId)))),
    handler('markRead', async (args) => {
      const id = await choice.resolve(args.threadId);
      attention.markRead(id, views.plans.of(id));
    }),

    handler('overlaps', async (args, table) =>
      table.call('overlaps', { ...args, cwd: args.cwd ?? chosen(await workspace.folderForNewThread()) }),
    ),
    handler('showOverlap', async (args) => {
      const id = await choice.resolve(args.threadId);
      const other = args.againstThreadId && (await catalog.require(args.againstThreadId));
      const difference = await files.forecast.difference(id, other);
      const title = `${other ? choice.title(other, 30) : 'Checkout'} ↔ ${choice.title(id, 30)}`;
      await diffs.show(title, difference, { before: other || id, after: id });
      return { files: difference.changes.map(({ path }) => path) };
    }),
  ];
}
