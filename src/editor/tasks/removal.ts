// What every command that removes a worktree says afterwards.
import { listOf } from '../../base/words/plural';
import type { Removed } from '../../commands/removal';
import type { RemainingBranch, Tidy } from '../../threads/threads';
import type { Table } from '../commands/handler';
import { runByHand } from '../commands/runByHand';
import type { ThreadChoice } from '../commands/threadChoice';
import { type Buttons, notify } from '../ui/notifications';

export function branchWords(kept: RemainingBranch[], whose = 'Its'): string {
  const names = kept.map(({ branch, submodule }) => (submodule ? `${branch} in the submodule ${submodule}` : branch));
  return names.length > 0 ? ` ${whose} commits stay on ${listOf(names)}.` : '';
}

/** A program's removal is reported too if it leaves a branch, so that none is left behind unseen. */
export function removalReport(tidy: Tidy, choice: ThreadChoice, { byHand }: Table): (removed: Removed) => void {
  return ({ threadIds: ids, archived, branches }) => {
    if (ids.length === 0 || (!byHand && branches.length === 0)) return;
    const [titles, worktrees] = [
      listOf(ids.map((id) => choice.title(id))),
      ids.length === 1 ? 'worktree' : 'worktrees',
    ];
    const done = archived
      ? `Archived ${titles}, and removed ${ids.length === 1 ? 'its' : 'their'} ${worktrees}.`
      : `Removed the ${worktrees} of ${titles}.`;
    const restorable = tidy.restorable().filter((id) => ids.includes(id));
    const buttons: Buttons = {};
    if (restorable.length > 0)
      buttons[ids.length === 1 ? 'Restore Worktree' : 'Restore Worktrees'] = async (): Promise<void> => {
        for (const threadId of restorable) await runByHand('restoreWorktree', { threadId });
      };
    if (branches.length > 0) buttons['Branches Left Behind…'] = (): unknown => runByHand('leftBranches');
    notify('info', done + branchWords(branches, ids.length === 1 ? 'Its' : 'Their'), buttons);
  };
}
