// What every command that removes a worktree asks and says.
import * as vscode from 'vscode';
import { messageOf } from '../../base/log';
import { someOf } from '../../model/forks/snapshot';
import { CleanUpError, type KeptBranch, NoCopyError, type Threads, type TidyPlan } from '../../threads/threads';
import { flag, runByHand } from '../commands/command';
import type { ThreadChoice } from '../commands/threadChoice';
import { askToRun } from '../tasks/scripts';
import { type Buttons, confirm, notify } from '../ui/notifications';
import { plain } from '../ui/plainText';
import { unsavedFiles } from './unsavedFiles';

const WHAT_GOES =
  'Commits stay on a branch. Restore Worktree brings back the rest, except ignored files that a program made, such as dependencies.';

/** What a program can agree to. */
export const consents = { force: flag, withoutCopy: flag };

export interface Removal {
  ids: string[];
  archive: boolean;
  byHand: boolean;
  args: { force?: boolean; withoutCopy?: boolean };
  /** What to ask by hand. */
  question: string;
  button: string;
  /** Asks only if there is something to lose. */
  quiet?: boolean;
}

export function listOf(names: string[]): string {
  return new Intl.ListFormat('en').format(names);
}

export function titlesOf(choice: ThreadChoice, ids: string[]): string {
  return listOf(ids.map((id) => choice.title(id)));
}

export function hasWorktree({ files }: Threads, id: string): boolean {
  return files.forkOf(id)?.last === null;
}

export function branchWords(kept: KeptBranch[], whose = 'Its'): string {
  const names = kept.map(({ branch, submodule }) => (submodule ? `${branch} in the submodule ${submodule}` : branch));
  return names.length > 0 ? ` ${whose} commits stay on ${listOf(names)}.` : '';
}

function warningsOf(choice: ThreadChoice, { threadId, unkept, looseEnds }: TidyPlan): string[] {
  const title = choice.title(threadId);
  const only = unkept && plain('paths' in unkept ? `${someOf(unkept.paths, 3)}.` : unkept.cause, 300);
  return [
    ...(only ? [`${title} has work that is not kept or committed: ${only}`] : []),
    ...(looseEnds.length > 0 ? [`${title} has ${listOf(looseEnds)}.`] : []),
  ];
}

async function agree(question: string, detail: string, button: string): Promise<void> {
  if (!(await confirm(question, detail, button))) throw new vscode.CancellationError();
}

async function removeByHand(threads: Threads, plan: TidyPlan, archive: boolean): Promise<KeptBranch[]> {
  const { tasks, tidy } = threads;
  const { threadId: id } = plan;
  const question = plan.hasWorktree ? await tasks.unaskedCleanup(id) : null;
  const runs =
    !question ||
    (await askToRun("the repository's clean-up script", question.script, question.unseen, 'Remove Without It'));
  if (question) await tasks.answerCleanup(id, question, runs);
  const apply = (cleanup: 'require' | 'skip', withoutCopy = false): Promise<KeptBranch[]> =>
    tidy.apply(id, { archive, force: plan.unkept !== null, cleanup, withoutCopy }).catch(async (error: unknown) => {
      if (error instanceof CleanUpError) {
        await agree('Remove the worktree all the same?', error.message, 'Remove Anyway');
        return apply('skip');
      }
      if (!(error instanceof NoCopyError)) throw error;
      const detail = `What only this worktree has could not be kept: ${error.why} Restore Worktree may not bring it back.`;
      await agree('Remove the worktree without a copy?', detail, 'Remove Without a Copy');
      return apply('skip', true);
    });
  return apply(runs ? 'require' : 'skip');
}

/** Shown after a program's call too if it leaves a branch, so that none is left behind unseen. */
function report(threads: Threads, choice: ThreadChoice, ids: string[], archive: boolean, kept: KeptBranch[]): void {
  const [titles, worktrees] = [titlesOf(choice, ids), ids.length === 1 ? 'worktree' : 'worktrees'];
  const done = archive
    ? `Archived ${titles}, and removed ${ids.length === 1 ? 'its' : 'their'} ${worktrees}.`
    : `Removed the ${worktrees} of ${titles}.`;
  const restorable = threads.tidy.restorable().filter((id) => ids.includes(id));
  const buttons: Buttons = {};
  if (restorable.length > 0)
    buttons[ids.length === 1 ? 'Restore Worktree' : 'Restore Worktrees'] = async (): Promise<void> => {
      for (const threadId of restorable) await runByHand('restoreWorktree', { threadId });
    };
  if (kept.length > 0) buttons['Branches…'] = (): unknown => runByHand('leftBranches');
  notify('info', done + branchWords(kept, ids.length === 1 ? 'Its' : 'Their'), buttons);
}

/** Asks, if it is run by hand, and then removes each worktree. One that fails does not stop the others. */
export async function removeWorktrees(threads: Threads, choice: ThreadChoice, removal: Removal): Promise<void> {
  const { ids, archive, byHand, args } = removal;
  const plans: TidyPlan[] = [];
  if (byHand) for (const id of ids) plans.push(await threads.tidy.plan(id, unsavedFiles()));
  const warnings = plans.flatMap((plan) => warningsOf(choice, plan));
  const detail = plans.some((plan) => plan.hasWorktree) ? [...warnings, WHAT_GOES].join('\n\n') : '';
  if (byHand && (!removal.quiet || warnings.length > 0)) await agree(removal.question, detail, removal.button);

  // A program's `force` also goes past a clean-up script that fails.
  const { force = false, withoutCopy } = args;
  const choices = { archive, force, withoutCopy, cleanup: force ? 'try' : 'require' } as const;
  const present = ids.filter((id) => hasWorktree(threads, id));
  const kept: KeptBranch[] = [];
  const errors: unknown[] = [];
  // A fork goes before its source, whose worktree may be what makes it safe.
  for (const id of ids.toReversed()) {
    const plan = plans.find(({ threadId }) => threadId === id);
    try {
      kept.push(...(await (plan ? removeByHand(threads, plan, archive) : threads.tidy.apply(id, choices))));
    } catch (error) {
      if (error instanceof vscode.CancellationError) break;
      errors.push(error);
    }
  }
  const removed = present.filter((id) => !hasWorktree(threads, id));
  if (removed.length > 0 && (byHand || kept.length > 0))
    report(threads, choice, removed, archive && errors.length === 0, kept);
  if (errors.length === 0) return;
  const count = `${errors.length} of ${ids.length} not ${archive ? 'archived' : 'removed'}.`;
  throw ids.length === 1 ? errors[0] : new Error([count, ...errors.map(messageOf)].join(' '));
}
