import * as vscode from 'vscode';
import * as z from 'zod/mini';
import { messageOf } from '../../base/log';
import { checkPath } from '../../base/userPath';
import type { Threads } from '../../threads/threads';
import { type Command, command, flag, threadId } from '../commands/command';
import { chosen, type ThreadChoice } from '../commands/threadChoice';
import { withTilde } from '../settings';
import { confirm, notify } from '../ui/notifications';
import { plain } from '../ui/plainText';
import { pickMany, pickOne } from '../ui/quickPick';
import type { Comparisons } from './comparisons';
import { confirmRemoval, hasWorktree, removeWorktree, reportBranches, titlesOf, WHAT_GOES } from './removal';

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
      if (await confirm(`Remove the worktree ${folder}?`, `Any edits made there are deleted. ${WHAT_GOES}`, 'Remove'))
        reportBranches(await files.removeLeftover(worktree));
    };
    notify('warning', `A fork was cut short, and left the worktree ${folder} and the branch ${worktree.branch}.`, {
      'Remove…': remove,
      'Leave Them': () => files.forgetLeftover(worktree),
    });
  }
}

export function worktreeCommands(threads: Threads, choice: ThreadChoice, comparisons: Comparisons): Command[] {
  const { actions, catalog, files } = threads;
  const ask = (ids: string[], question: string, button: string): Promise<string[]> =>
    confirmRemoval(threads, choice, ids, question, button);

  /** The forks that were compared with this one, or else its siblings. Its source is never among them. */
  async function othersThan(spared: string, compared: string[] | undefined, byHand: boolean): Promise<string[]> {
    const all = compared
      ? await Promise.all(compared.map((id) => catalog.require(id)))
      : (await catalog.relatives(spared)).siblings.map(({ id }) => id);
    const ids = [...new Set(all)].filter((id) => {
      if (id === spared || id === catalog.threads.get(spared)?.forkedFromId) return false;
      const thread = catalog.threads.get(id);
      return (thread?.forkedFromId || files.forkOf(id)) && (!thread?.archived || hasWorktree(threads, id));
    });
    if (ids.length === 0) {
      const how = compared ? 'is left to archive beside' : 'was made at the same turn as';
      throw new Error(`No other fork ${how} ${choice.title(spared)}.`);
    }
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

    command('removeWorktree', { threadId, force: flag }, async (args, byHand) => {
      const id = await choice.resolve(args.threadId);
      const question = `Remove the worktree ${withTilde(files.require(id).worktree.folder)}?`;
      const force = byHand ? (await ask([id], question, 'Remove')).includes(id) : args.force === true;
      await removeWorktree(threads, id, force, byHand);
    }),

    command('archiveOtherForks', { threadId, threadIds, force: flag }, async (args, byHand) => {
      const spared = await choice.resolve(args.threadId);
      const ids = await othersThan(spared, args.threadIds ?? (byHand ? comparisons.around(spared) : undefined), byHand);
      const removes = ids.some((id) => hasWorktree(threads, id));
      const removal = removes ? `, and remove ${ids.length === 1 ? 'its worktree' : 'their worktrees'}` : '';
      const button = removes ? 'Archive and Remove' : 'Archive';
      const forced = byHand
        ? await ask(ids, `Archive ${titlesOf(choice, ids)}${removal}?`, button)
        : args.force
          ? ids
          : [];
      const errors: string[] = [];
      for (const id of ids) {
        try {
          if (files.forkOf(id)) await removeWorktree(threads, id, forced.includes(id), byHand);
          await actions.setArchived(id, true);
        } catch (error) {
          errors.push(messageOf(error));
        }
      }
      if (errors.length > 0) throw new Error(`${errors.length} of ${ids.length} not archived. ${errors.join(' ')}`);
    }),
  ];
}
