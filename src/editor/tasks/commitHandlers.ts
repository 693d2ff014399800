import * as vscode from 'vscode';
import { checkPath } from '../../base/disk/userPath';
import { messageOf } from '../../base/log';
import type { PlanOf, Result } from '../../commands/table';
import { CommitRefusedError, type Threads } from '../../threads/threads';
import { saveFirst } from '../changes/unsavedFiles';
import { type Handler, handler, type Table } from '../commands/handler';
import { runByHand } from '../commands/runByHand';
import type { ThreadChoice } from '../commands/threadChoice';
import { chosen } from '../ui/chosen';
import type { Documents } from '../ui/documents';
import { confirmPlan, notify } from '../ui/notifications';
import { plain } from '../ui/plainText';
import { cancellable, quietly } from '../ui/progress';
import { pickMany } from '../ui/quickPick';
import type { MessageEditors } from './messageEditors';

const OWNERS = { user: 'your own uncommitted change', setUp: 'made by the set-up' };

interface Agreed {
  plan: PlanOf<'commit'>;
  include: string[];
}

/** Committing a task's work, and handing it to Source Control. */
export function commitHandlers(
  { actions, files }: Threads,
  choice: ThreadChoice,
  documents: Documents,
  editors: MessageEditors,
): Handler[] {
  /** By thread, what the message that is being edited is for. `end` answers the call that opened it. */
  const editing = new Map<string, Agreed & { end(made?: Result<'commit'>): void }>();

  async function planFor(table: Table, threadId: string, include: string[]): Promise<PlanOf<'commit'>> {
    // What the user sees in an editor would not be what is committed.
    await saveFirst(files.requirePresent(threadId).worktree.folder, 'committing', 'Save and Commit');
    return chosen(
      (await quietly('Reading the changes…', () => table.plan('commit', { threadId, include }))) ?? undefined,
    );
  }

  async function agree(table: Table, id: string, given: string[] = []): Promise<Agreed> {
    let plan = await planFor(table, id, given);
    const items = plan.preview.leftOut.map(({ path, by }) => ({ path, label: plain(path), description: OWNERS[by] }));
    const title = `Left out of the commit of ${choice.title(id)}`;
    const placeHolder = "These changes are not the task's work. Tick any to commit too, and press Enter";
    const ticked = items.length > 0 ? chosen(await pickMany(items, { title, placeHolder })) : [];
    const include = [...given, ...ticked.map(({ path }) => path)];
    if (ticked.length > 0) plan = await planFor(table, id, include);
    for (const doubt of plan.doubts) await confirmPlan(doubt);
    return { plan, include };
  }

  /** Cancel ends the command at once, but a commit whose last hook it cuts short has been made, and is reported. */
  function commit(
    table: Table,
    threadId: string,
    { plan, include }: Agreed,
    message: string,
  ): Promise<Result<'commit'>> {
    return cancellable(`Committing ${choice.title(threadId)}…`, async (signal) => {
      const made = await table
        .call('commit', { threadId, message, include, mixed: plan.preview.mixed }, { signal })
        .catch(async (error: unknown) => {
          if (!(error instanceof CommitRefusedError)) throw error;
          if (error.output.trim()) await documents.showText('Commit refused.log', error.output, threadId);
          notify('error', messageOf(error), { 'Commit…': () => runByHand('commit', { threadId }) });
          throw new vscode.CancellationError();
        });
      editing.get(threadId)?.end(made);
      editing.delete(threadId);
      await editors.close(threadId);
      notify('info', `Committed ${made.commit.slice(0, 7)} on ${made.branch}.`, {
        'Open in Source Control': () => runByHand('openInSourceControl', { threadId }),
      });
      return made;
    });
  }

  async function edit(id: string, agreed: Agreed): Promise<Result<'commit'> | undefined> {
    const { message, notes, preview } = agreed.plan;
    editing.get(id)?.end();
    const made = new Promise<Result<'commit'> | undefined>((end) => editing.set(id, { ...agreed, end }));
    const closing = editors.onDidClose.on((closed) => closed === id && editing.get(id)?.end());
    const draft = (): Promise<string> =>
      quietly('Codex is drafting the message…', () => actions.draftMessage(id, preview.patch));
    const about = [
      `To commit ${choice.title(id, 60)}, click the tick above or the button in the status bar.`,
      ...notes,
    ];
    try {
      await Promise.race([made, editors.open(id, message, about, preview.isMerge ? undefined : draft)]);
      return await made;
    } finally {
      closing.dispose();
    }
  }

  return [
    handler('commit', async (args, table) => {
      const threadId = await choice.resolve(args.threadId);
      if (!table.byHand && args.message !== undefined) return table.call('commit', { ...args, threadId });
      const agreed = await agree(table, threadId, args.include);
      const { paths, isNew, isMerge } = agreed.plan.preview;
      if (paths.length === 0 && !isMerge) return commit(table, threadId, agreed, '');
      if (args.message !== undefined) return commit(table, threadId, agreed, args.message);
      if (!isNew) return confirmPlan(agreed.plan).then(() => commit(table, threadId, agreed, ''));
      const made = edit(threadId, agreed);
      // A program waits for the result, which a page or a menu has no use for.
      if (!table.byHand) return made;
      made.catch((error: unknown) => notify('error', messageOf(error)));
      return undefined;
    }),

    handler('acceptCommitMessage', async (_args, table) => {
      const { threadId, message = '' } = editors.active ?? {};
      if (!threadId) throw new Error('No commit message is open. Choose Commit… for a task first.');
      await editors.settle(threadId, message);
      // After a reload the questions are asked again, and so they are if the work has changed meanwhile.
      const shown = editing.get(threadId);
      const isCurrent =
        shown && (await planFor(table, threadId, shown.include)).preview.tree === shown.plan.preview.tree;
      const agreed = isCurrent ? shown : await agree(table, threadId);
      if (!isCurrent) {
        const detail = [shown && 'The files have changed since this message was opened.', ...agreed.plan.notes];
        await confirmPlan({ ...agreed.plan, detail: detail.filter(Boolean).join('\n\n') });
      }
      await commit(table, threadId, agreed, message);
    }),

    handler('openInSourceControl', async (args) => {
      const id = await choice.resolve(args.threadId);
      const folder = await checkPath(files.requirePresent(id).worktree.folder, 'folder');
      if (!(await vscode.extensions.getExtension('vscode.git')?.activate()))
        throw new Error("VS Code's Git extension is turned off.");
      await vscode.commands.executeCommand('git.openRepository', folder);
      await vscode.commands.executeCommand('workbench.view.scm');
    }),
  ];
}
