import * as vscode from 'vscode';
import * as z from 'zod/mini';
import { checkPath } from '../../base/userPath';
import type { Threads } from '../../threads/threads';
import { type Command, command, threadId } from '../commands/command';
import { chosen, type ThreadChoice } from '../commands/threadChoice';
import { withTilde } from '../settings';
import { confirm, notify } from '../ui/notifications';
import { plain } from '../ui/plainText';
import { pickMany, pickOne } from '../ui/quickPick';
import type { Comparisons } from './comparisons';
import { branchWords, consents, hasWorktree, removeWorktrees, titlesOf } from './removal';

const PLACES = [
  { label: '$(empty-window) In a New Window', place: 'window' },
  { label: '$(terminal) In a Terminal', place: 'terminal' },
] as const;

const threadIds = z.optional(z.array(z.string()));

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

export function worktreeCommands(threads: Threads, choice: ThreadChoice, comparisons: Comparisons): Command[] {
  const { catalog, files, tidy } = threads;

  async function othersThan(spared: string, compared: string[] | undefined, byHand: boolean): Promise<string[]> {
    const ids = await tidy.othersThan(spared, compared);
    if (compared || !byHand || ids.length === 1) return ids;
    const items = ids.map((id) => ({ id, label: plain(catalog.title(id), 100), picked: true }));
    const options = { title: `Archive the forks beside ${choice.title(spared)}` } as const;
    const picked = await pickMany(items, options);
    return chosen(picked?.length ? picked : undefined).map(({ id }) => id);
  }

  return [
    command('openWorktree', { threadId, in: z.optional(z.enum(['window', 'terminal'])) }, async (args) => {
      const id = await choice.resolve(args.threadId);
      const folder = await checkPath(files.require(id).worktree.folder, 'folder');
      const title = plain(`Open ${withTilde(folder)}`);
      const place = args.in ?? chosen(await pickOne(PLACES, { title })).place;
      if (place === 'window')
        await vscode.commands.executeCommand('vscode.openFolder', vscode.Uri.file(folder), { forceNewWindow: true });
      else vscode.window.createTerminal({ name: plain(catalog.title(id), 30), cwd: folder }).show();
    }),

    command('removeWorktree', { threadId, ...consents }, async (args, byHand) => {
      const id = await choice.resolve(args.threadId);
      const question = `Remove the worktree ${withTilde(files.require(id).worktree.folder)}?`;
      await removeWorktrees(threads, choice, { ids: [id], archive: false, byHand, args, question, button: 'Remove' });
    }),

    command('archiveOtherForks', { threadId, threadIds, ...consents }, async (args, byHand) => {
      const spared = await choice.resolve(args.threadId);
      const ids = await othersThan(spared, args.threadIds ?? (byHand ? comparisons.around(spared) : undefined), byHand);
      const removes = ids.some((id) => hasWorktree(threads, id));
      const removal = removes ? `, and remove ${ids.length === 1 ? 'its worktree' : 'their worktrees'}` : '';
      const question = `Archive ${titlesOf(choice, ids)}${removal}?`;
      const button = removes ? 'Archive and Remove' : 'Archive';
      await removeWorktrees(threads, choice, { ids, archive: true, byHand, args, question, button });
    }),
  ];
}
