import * as vscode from 'vscode';
import { checkPath } from '../../base/disk/userPath';
import type { Threads } from '../../threads/threads';
import type { Comparisons } from '../changes/comparisons';
import { type Handler, handler } from '../commands/handler';
import type { ThreadChoice } from '../commands/threadChoice';
import { withTilde } from '../settings';
import { chosen } from '../ui/chosen';
import { confirm, notify } from '../ui/notifications';
import { plain } from '../ui/plainText';
import { pickMany, pickOne } from '../ui/quickPick';
import { openTerminal } from '../ui/terminal';
import { moveHandlers } from './moveHandlers';
import { branchWords, removalReport } from './removal';

const PLACES = [
  { label: '$(empty-window) In a New Window', place: 'window' },
  { label: '$(terminal) In a Terminal', place: 'terminal' },
] as const;

/** Each window that opens repeats the offer, until it is answered. */
export async function offerLeftovers({ files }: Threads): Promise<void> {
  if (!vscode.workspace.isTrusted) return;
  for (const worktree of await files.leftovers()) {
    const folder = withTilde(worktree.folder);
    const remove = async (): Promise<void> => {
      const detail = 'Any edits made there are deleted, and so are its ignored files. Its commits stay, on a branch.';
      if (!(await confirm(`Remove the worktree ${folder}?`, detail, 'Remove'))) return;
      const kept = await files.removeLeftover(worktree);
      if (kept.length > 0) notify('info', `The worktree is removed.${branchWords(kept)}`);
    };
    notify('warning', `A fork was cut short, and left the worktree ${folder} and the branch ${worktree.branch}.`, {
      'Remove…': remove,
      'Leave Them': () => files.forgetLeftover(worktree),
    });
  }
}

export function worktreeHandlers(threads: Threads, choice: ThreadChoice, comparisons: Comparisons): Handler[] {
  const { catalog, files, tidy } = threads;

  async function pickOthers(spared: string): Promise<string[]> {
    const ids = await tidy.othersThan(spared);
    if (ids.length === 1) return ids;
    const items = ids.map((id) => ({ id, label: plain(catalog.title(id), 100), picked: true }));
    const options = { title: `Archive the forks beside ${choice.title(spared)}` } as const;
    const picked = await pickMany(items, options);
    return chosen(picked?.length ? picked : undefined).map(({ id }) => id);
  }

  return [
    ...moveHandlers(choice),

    handler('openWorktree', async (args) => {
      const id = await choice.resolve(args.threadId);
      const folder = await checkPath(files.require(id).worktree.folder, 'folder');
      const title = plain(`Open ${withTilde(folder)}`);
      const place = args.in ?? chosen(await pickOne(PLACES, { title })).place;
      if (place === 'window')
        await vscode.commands.executeCommand('vscode.openFolder', vscode.Uri.file(folder), { forceNewWindow: true });
      else await openTerminal(threads.tasks.apps, { name: plain(catalog.title(id), 30), cwd: folder });
    }),

    handler('removeWorktree', async (args, table) => {
      const threadId = await choice.resolve(args.threadId);
      return table.call('removeWorktree', { ...args, threadId }, { show: removalReport(tidy, choice, table) });
    }),

    handler('archiveOtherForks', async (args, table) => {
      const threadId = await choice.resolve(args.threadId);
      const threadIds =
        args.threadIds ?? (table.byHand ? (comparisons.around(threadId) ?? (await pickOthers(threadId))) : undefined);
      return table.call(
        'archiveOtherForks',
        { ...args, threadId, threadIds },
        { show: removalReport(tidy, choice, table) },
      );
    }),
  ];
}
