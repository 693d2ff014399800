import * as vscode from 'vscode';
import type { LandPlan } from '../../commands/landPlan';
import type { RemovalPlan } from '../../commands/removal';
import type { Threads } from '../../threads/threads';
import { saveFirst } from '../changes/unsavedFiles';
import { type Handler, handler } from '../commands/handler';
import type { ThreadChoice } from '../commands/threadChoice';
import type { LandQuestion } from '../pages/landQuestion';
import { chosen } from '../ui/chosen';
import { confirmPlan, mention, notify, QuietlyDeclined } from '../ui/notifications';
import { cancellable, quietly } from '../ui/progress';
import type { Workspace } from '../workspace';
import { removalReport } from './removal';

/** Landing tasks, and what comes after. `questionFor` finds or opens the page in which to ask. */
export function landHandlers(
  { actions, files, tidy }: Threads,
  choice: ThreadChoice,
  workspace: Workspace,
  questionFor: (threadIds: string[]) => Promise<LandQuestion>,
): Handler[] {
  async function ask({ sheet, previews }: LandPlan, isGiven: boolean): Promise<true> {
    const question = await questionFor(previews.map(({ threadId }) => threadId));
    const messages = await question.ask(sheet, (id) => {
      const commit = previews.find(({ threadId }) => threadId === id)?.commit;
      return commit && !commit.isMerge && !isGiven ? actions.draftMessage(id, commit.patch) : null;
    });
    if (!messages) throw new QuietlyDeclined();
    for (const [at, task] of sheet.tasks.entries()) task.message &&= messages[at] ?? '';
    return true;
  }

  return [
    handler('land', async ({ threadId, ...args }, table) => {
      // A page names its own thread, or none, beside a list.
      const isList = args.threadIds !== undefined || args.taskIds !== undefined;
      const one = isList ? (table.byHand ? undefined : threadId) : await choice.resolve(threadId);
      if (!table.byHand) return table.call('land', { ...args, threadId: one });
      for (const id of one ? [one] : (args.threadIds ?? [])) {
        const folder = files.taskOf(id)?.worktree.folder;
        if (folder) await saveFirst(folder, 'landing', 'Save and Land');
      }
      let wasAsked = false;
      const reading = vscode.window.setStatusBarMessage('$(loading~spin) Reading the changes…');
      const confirm = (plan: LandPlan): Promise<boolean> => {
        wasAsked = true;
        reading.dispose();
        return ask(plan, args.message !== undefined);
      };
      // The pages show the rest, and `reportLandings` tells of it when none is in view.
      const refused = await table
        .call('land', { ...args, threadId: one, detach: true }, { confirm })
        .finally(() => reading.dispose());
      if (!wasAsked && refused.length > 0) throw new Error(refused.map(({ reason }) => reason).join(' '));
      return undefined;
    }),

    handler('cancelLanding', async (args, table) => {
      const threadId = await choice.resolve(args.threadId);
      const result = await table.call('cancelLanding', { threadId });
      if (table.byHand && !result.cancelled)
        notify('info', `${choice.title(threadId)} is no longer waiting to land. Undo Land takes back what has landed.`);
      return result;
    }),

    handler('undoLand', async (args, table) => {
      const threadId = await choice.resolve(args.threadId);
      // A guessed thread is named before its target moves.
      const plan = table.byHand && args.threadId === undefined && (await table.plan('undoLand', { threadId }));
      if (plan) await confirmPlan(plan);
      const result = await quietly('Undoing the landing…', () => table.call('undoLand', { threadId }));
      if (table.byHand) mention(`${choice.title(threadId)} is off its target, and has its work again.`);
      return result;
    }),

    handler('pushTarget', async (args, table) => {
      const threadId = await choice.resolve(args.threadId);
      const plan = table.byHand && args.threadId === undefined && (await table.plan('pushTarget', { threadId }));
      if (plan) await confirmPlan(plan);
      const pushed = await cancellable('Pushing…', (signal) => table.call('pushTarget', { threadId }, { signal }));
      if (table.byHand) mention(`Pushed ${pushed.branch} to ${pushed.remote}.`);
      return pushed;
    }),

    handler('tidyLanded', async ({ threadIds, ...args }, table) => {
      const cwd = args.cwd ?? (threadIds ? '' : chosen(await workspace.folderForNewThread()));
      const confirm = async (plan: RemovalPlan): Promise<boolean> => plan.isSafe || confirmPlan(plan);
      const show = removalReport(tidy, choice, table);
      const result = await quietly('Removing the worktrees…', () =>
        table.call('tidyLanded', { cwd, threadIds }, { confirm, show }),
      );
      if (table.byHand && result.threadIds.length === 0) notify('info', 'No task with a worktree has landed.');
      return result;
    }),
  ];
}
