import * as vscode from 'vscode';
import { checkPath } from '../../base/disk/userPath';
import { messageOf } from '../../base/log';
import { plural } from '../../base/words/plural';
import type { CommandName, Outcome, Result } from '../../commands/table';
import { conflictsIn, someOf } from '../../model/forks/snapshot';
import { CommitRefusedError, type Threads, type Updated } from '../../threads/threads';
import { saveFirst } from '../changes/unsavedFiles';
import { type Handler, handler, type Table } from '../commands/handler';
import { runByHand } from '../commands/runByHand';
import type { ThreadChoice } from '../commands/threadChoice';
import { chosen } from '../ui/chosen';
import type { Documents } from '../ui/documents';
import { type Buttons, confirmPlan, notify } from '../ui/notifications';
import { plain } from '../ui/plainText';
import { cancellable, quietly } from '../ui/progress';
import { askForMessage, draftIn } from '../ui/prompts';

/** Committing a worktree's work, and bringing the checkout's newer work into it. */
export function branchHandlers(threads: Threads, choice: ThreadChoice, documents: Documents): Handler[] {
  const { files, messages } = threads;

  async function commitByHand(table: Table, id: string, given: string | undefined): Promise<Result<'commit'>> {
    // What the user sees in an editor would not be what is committed.
    await saveFirst(files.requirePresent(id).worktree.folder, 'committing', 'Save and Commit');
    const plan = await quietly('Reading the changes…', () => table.plan('commit', { threadId: id }));
    const { holds, doubts, mixed, message: proposed } = chosen(plan ?? undefined);
    for (const doubt of doubts) await confirmPlan(doubt);
    // It stays in the box's draft until the commit is made, so a refusal does not cost it.
    const box = `commit-${id}`;
    const prompt = plain(`The message for ${holds}`);
    const message =
      given ?? (await askForMessage(`Commit ${choice.title(id)}`, prompt, draftIn(messages.drafts, box, proposed)));
    // Cancel ends the command at once, but a commit whose last hook it cuts short has been made, and is reported.
    return cancellable(`Committing ${choice.title(id)}…`, async (signal) => {
      const made = await table
        .call('commit', { threadId: id, message, mixed }, { signal })
        .catch(async (error: unknown) => {
          if (!(error instanceof CommitRefusedError)) throw error;
          if (error.output.trim()) await documents.showText('Commit refused.log', error.output, id);
          notify('error', messageOf(error), { 'Commit…': () => runByHand('commit', { threadId: id }) });
          throw new vscode.CancellationError();
        });
      await messages.drafts.set(box, '');
      notify('info', `Committed ${made.commit.slice(0, 7)} on ${made.branch}.`, {
        'Open in Source Control': () => runByHand('openInSourceControl', { threadId: id }),
        'Archive and Remove': () => runByHand('tidy', { threadId: id }),
      });
      return made;
    });
  }

  function reportUpdate(id: string, { writes, conflicts, marked }: Updated): void {
    const run = (name: CommandName) => (): unknown => runByHand(name, { threadId: id });
    const undoing: Buttons = writes.length > 0 ? { Undo: run('undoUpdate') } : {};
    const updated = `Updated ${choice.title(id)}: ${plural(writes.length, 'file')} changed.`;
    if (marked.length > 0)
      notify('warning', `${updated} There are conflict markers in ${someOf(marked, 3)}.`, {
        'Send Conflicts to Codex': run('sendConflicts'),
        ...undoing,
      });
    else if (writes.length > 0) notify('info', updated, undoing);
    else if (conflicts.length === 0) notify('info', `${choice.title(id)} has all of the checkout's work already.`);
    if (conflicts.length > 0) notify('warning', `${conflictsIn({ conflicts })} The next update tries again.`);
  }

  return [
    handler('commit', async (args, table) => {
      const threadId = await choice.resolve(args.threadId);
      if (table.byHand || args.message === undefined) return commitByHand(table, threadId, args.message);
      return table.call('commit', { ...args, threadId });
    }),

    handler('openInSourceControl', async (args) => {
      const id = await choice.resolve(args.threadId);
      const folder = await checkPath(files.requirePresent(id).worktree.folder, 'folder');
      if (!(await vscode.extensions.getExtension('vscode.git')?.activate()))
        throw new Error("VS Code's Git extension is turned off.");
      await vscode.commands.executeCommand('git.openRepository', folder);
      await vscode.commands.executeCommand('workbench.view.scm');
    }),

    handler('updateWorktree', async (args, { byHand, call }) => {
      const threadId = await choice.resolve(args.threadId);
      const show = (updated: Updated): unknown => byHand && reportUpdate(threadId, updated);
      return quietly('Updating…', () => call('updateWorktree', { threadId }, { show }));
    }),

    handler('undoUpdate', async (args, { byHand, call }) => {
      function show(undone: Outcome<'undoUpdate'>): void {
        if (undone.conflicts.length > 0) notify('warning', `${conflictsIn(undone)} Run Undo Update again.`);
        else notify('info', `Undone: ${plural(undone.writes.length, 'file')} put back in the worktree.`);
      }
      return call('undoUpdate', { threadId: await choice.resolve(args.threadId) }, byHand ? { show } : {});
    }),
  ];
}
