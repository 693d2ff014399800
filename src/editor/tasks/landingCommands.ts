import * as vscode from 'vscode';
import { messageOf } from '../../base/log';
import { isWithin, pathKey } from '../../base/pathKey';
import { plural } from '../../base/plural';
import { checkPath } from '../../base/userPath';
import { RECENT_TURNS } from '../../model/forks/forkPlace';
import { MAX_FILE_MEGABYTES, someOf } from '../../model/forks/snapshot';
import { subjectOf } from '../../model/forks/task';
import { titleOf } from '../../model/thread/prompt';
import { CommitRefusedError, type Threads, type Updated } from '../../threads/threads';
import { type Command, command, flag, runByHand, text, threadId } from '../commands/command';
import type { ThreadChoice } from '../commands/threadChoice';
import { conflictsIn, resultOf } from '../forks/conflictCommands';
import { unsavedFiles } from '../forks/unsavedFiles';
import type { Documents } from '../ui/documents';
import { type Buttons, confirm, notify } from '../ui/notifications';
import { plain } from '../ui/plainText';
import { cancellable, quietly } from '../ui/progress';
import { askForMessage, keptIn } from '../ui/prompts';

/** Committing a worktree's work, and bringing the checkout's newer work into it. */
export function landingCommands(threads: Threads, choice: ThreadChoice, documents: Documents): Command[] {
  const { catalog, files, messages, tasks } = threads;

  /** What the user sees in an editor would not be what is committed. */
  async function saveFirst(folder: string): Promise<void> {
    const unsaved = unsavedFiles().filter((file) => isWithin(pathKey(file), pathKey(folder)));
    if (unsaved.length === 0) return;
    const names = someOf(unsaved.map((file) => file.slice(folder.length + 1)));
    if (!(await confirm(`Save ${plural(unsaved.length, 'file')} before committing?`, names, 'Save and Commit')))
      throw new vscode.CancellationError();
    for (const file of unsaved) await vscode.workspace.save(vscode.Uri.file(file));
  }

  /** From the thread's first prompt or, after a commit, its latest. */
  async function propose(id: string): Promise<string> {
    const own = (await threads.transcripts.read(id, RECENT_TURNS)).filter(({ inherited }) => !inherited);
    const prompt = (files.require(id).commit ? own.at(-1) : own[0])?.items.find((item) => item.type === 'user');
    return subjectOf(titleOf(prompt?.text ?? '') || catalog.title(id));
  }

  async function commitByHand(id: string, given: string | undefined): Promise<{ commit: string; branch: string }> {
    await saveFirst(files.requirePresent(id).worktree.folder);
    const { paths, mixed, branch, hidden, kept } = await quietly('Reading the changes…', () => files.previewCommit(id));
    const why = `The thread changed the same lines of ${someOf(mixed)} as uncommitted changes that it was given. Those would be committed with its own. Keep does not have this problem.`;
    if (mixed.length > 0 && !(await confirm("Commit changes that are not this thread's own?", why, 'Commit Both')))
      throw new vscode.CancellationError();
    const left = [
      kept.length > 0 && `What was kept of ${someOf(kept)} before the last update is uncommitted in your checkout.`,
      hidden.length > 0 && `Git has been told to overlook changes to ${someOf(hidden)}.`,
    ].filter(Boolean);
    if (left.length > 0 && !(await confirm("Commit a part of this thread's work?", left.join(' '), 'Commit the Rest')))
      throw new vscode.CancellationError();
    // It stays in the box's draft until the commit is made, so a refusal does not cost it.
    const box = `commit-${id}`;
    const proposed = await propose(id);
    const prompt = plain(`The message for ${plural(paths.length, 'file')} on ${branch}: ${someOf(paths, 3)}.`);
    const message =
      given ?? (await askForMessage(`Commit ${choice.title(id)}`, prompt, keptIn(messages.drafts, box, proposed)));
    // Cancel ends the command at once, but a commit whose last hook it cuts short has been made, and is reported.
    return cancellable(`Committing ${choice.title(id)}…`, async (signal) => {
      const made = await files.commit(id, message, mixed, signal).catch(async (error: unknown) => {
        if (!(error instanceof CommitRefusedError)) throw error;
        if (error.output.trim()) await documents.showText('Commit refused.log', error.output, id);
        notify('error', messageOf(error), { 'Try Again…': () => runByHand('commit', { threadId: id }) });
        throw new vscode.CancellationError();
      });
      await messages.drafts.set(box, '');
      notify('info', `Committed ${made.commit.slice(0, 7)} on ${branch}.`, {
        'Open in Source Control': () => runByHand('openInSourceControl', { threadId: id }),
        'Archive and Remove': () => runByHand('tidy', { threadId: id }),
      });
      return made;
    });
  }

  function reportUpdate(id: string, { writes, conflicts, marked, leftOut = [] }: Updated): void {
    const run = (name: string) => (): unknown => runByHand(name, { threadId: id });
    const undoing: Buttons = writes.length > 0 ? { Undo: run('undoUpdate') } : {};
    const updated = `Updated ${choice.title(id)}: ${plural(writes.length, 'file')} changed.`;
    if (marked.length > 0)
      notify('warning', `${updated} There are conflict markers in ${someOf(marked, 3)}.`, {
        'Send to Codex': run('sendConflicts'),
        ...undoing,
      });
    else if (writes.length > 0) notify('info', updated, undoing);
    else if (conflicts.length + leftOut.length === 0)
      notify('info', `${choice.title(id)} has all of the checkout's work already.`);
    if (conflicts.length > 0) notify('warning', `${conflictsIn({ conflicts })} The next update tries again.`);
    if (leftOut.length > 0)
      notify('warning', `An update brings no submodule and no file over ${MAX_FILE_MEGABYTES} MB: ${someOf(leftOut)}.`);
  }

  return [
    command('commit', { threadId, message: text, force: flag }, async (args, byHand) => {
      const id = await choice.resolve(args.threadId);
      if (byHand || args.message === undefined) return commitByHand(id, args.message);
      return files.commit(id, args.message, args.force ? (await files.previewCommit(id)).mixed : []);
    }),

    command('openInSourceControl', { threadId }, async (args) => {
      const id = await choice.resolve(args.threadId);
      const folder = await checkPath(files.requirePresent(id).worktree.folder, 'folder');
      if (!(await vscode.extensions.getExtension('vscode.git')?.activate()))
        throw new Error("VS Code's Git extension is turned off.");
      await vscode.commands.executeCommand('git.openRepository', folder);
      await vscode.commands.executeCommand('workbench.view.scm');
    }),

    command('updateWorktree', { threadId }, async (args, byHand) => {
      const id = await choice.resolve(args.threadId);
      const updated = await quietly('Updating…', () => files.update(id, unsavedFiles()));
      if (byHand) reportUpdate(id, updated);
      const { files: written, conflicts } = resultOf(updated);
      return {
        files: written.filter((name) => !updated.marked.includes(name)),
        conflicts: [...conflicts, ...updated.marked].sort(),
      };
    }),

    command('undoUpdate', { threadId }, async (args, byHand) => {
      const id = await choice.resolve(args.threadId);
      const undone = await files.undoUpdate(id, unsavedFiles());
      if (byHand && undone.conflicts.length > 0) notify('warning', `${conflictsIn(undone)} Run Undo Update again.`);
      else if (byHand) notify('info', `Undone: ${plural(undone.writes.length, 'file')} put back in the worktree.`);
      return resultOf(undone);
    }),

    command('sendConflicts', { threadId }, async (args) => tasks.sendConflicts(await choice.resolve(args.threadId))),
  ];
}
