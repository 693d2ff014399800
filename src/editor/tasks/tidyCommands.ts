import * as vscode from 'vscode';
import { messageOf } from '../../base/log';
import { plural } from '../../base/plural';
import { sizeWords } from '../../base/sizeWords';
import type { Threads, WorktreeRow } from '../../threads/threads';
import { type Command, command, flag, threadId } from '../commands/command';
import { chosen, type ThreadChoice } from '../commands/threadChoice';
import { confirmRemoval, hasWorktree, looseEnds, removeWorktree, titlesOf } from '../forks/removal';
import { withTilde } from '../settings';
import { mention, notify } from '../ui/notifications';
import { plain } from '../ui/plainText';
import { quietly } from '../ui/progress';
import { pickMany } from '../ui/quickPick';

const RISKS = { working: 'at work', unlanded: 'has work that is not kept or committed' };

/** Its `risk` is in words. */
type Row = Omit<WorktreeRow, 'risk'> & { bytes: number; risk: string | null };

/** Clearing worktrees away once their work has landed. */
export function tidyCommands(threads: Threads, choice: ThreadChoice): Command[] {
  const { actions, catalog, files, tasks } = threads;

  async function measured(): Promise<Row[]> {
    const rows: Row[] = [];
    for (const row of await tasks.worktrees()) {
      const ends = looseEnds(threads, row.threadId);
      const risk = row.risk ? RISKS[row.risk] : ends && `has ${ends}`;
      rows.push({ ...row, risk, bytes: await tasks.sizeOf(row.folder) });
    }
    return rows;
  }

  function itemOf({
    threadId: id,
    folder,
    branch,
    archived,
    missing,
    risk,
    bytes,
  }: Row): vscode.QuickPickItem & { id: string } {
    const title = catalog.threads.has(id) ? catalog.title(id) : branch;
    const facts = [missing ? 'folder deleted' : sizeWords(bytes), archived && 'archived', risk ?? 'safe to remove'];
    return {
      id,
      label: `$(${risk ? 'warning' : 'pass'}) ${plain(title, 60)}`,
      description: facts.filter(Boolean).join(' · '),
      detail: plain(withTilde(folder)),
      // An unarchived thread with no changes may be one that the user is about to use.
      picked: !risk && (archived || missing || files.forkOf(id)?.commit !== null || files.keepStates.of(id) !== null),
    };
  }

  async function chooseAndRemove(rows: Row[]): Promise<void> {
    if (rows.length === 0) return notify('info', 'There are no worktrees. New Task and Fork with Files make them.');
    const total = sizeWords(rows.reduce((sum, { bytes }) => sum + bytes, 0));
    const options = {
      title: `${plural(rows.length, 'worktree')}, ${total}`,
      placeHolder: 'Choose those to remove',
    } as const;
    const picked = await pickMany(rows.map(itemOf), options);
    const ids = chosen(picked?.length ? picked : undefined).map(({ id }) => id);
    const question = `Remove the ${ids.length === 1 ? 'worktree' : 'worktrees'} of ${titlesOf(choice, ids)}?`;
    const forced = await confirmRemoval(threads, choice, ids, question, 'Remove');
    const errors: string[] = [];
    for (const id of ids) {
      await removeWorktree(threads, id, forced.includes(id), true).catch((error: unknown) => {
        if (error instanceof vscode.CancellationError) throw error;
        errors.push(messageOf(error));
      });
    }
    if (errors.length > 0) throw new Error(`${errors.length} of ${ids.length} not removed. ${errors.join(' ')}`);
  }

  return [
    command('tidy', { threadId, force: flag }, async (args, byHand) => {
      const id = await choice.resolve(args.threadId);
      files.require(id);
      const question = `Archive ${choice.title(id)}, and remove its worktree?`;
      // Once its work has landed there is nothing to lose, and so nothing to ask. A guessed thread is always named.
      const asks =
        byHand &&
        hasWorktree(threads, id) &&
        (args.threadId === undefined || looseEnds(threads, id) !== null || (await files.hasUnkeptWork(id)));
      const force = asks
        ? (await confirmRemoval(threads, choice, [id], question, 'Archive and Remove')).includes(id)
        : args.force === true;
      await removeWorktree(threads, id, force, byHand);
      await actions.setArchived(id, true);
      if (byHand) mention(`Archived ${choice.title(id)}, and removed its worktree.`);
    }),

    command('worktrees', {}, async (_args, byHand) => {
      const rows = await quietly('Measuring the worktrees…', measured);
      if (byHand) await chooseAndRemove(rows);
      return rows.map(({ risk, ...row }) => ({ ...row, safe: risk === null }));
    }),
  ];
}
