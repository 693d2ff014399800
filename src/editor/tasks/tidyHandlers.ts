import path from 'node:path';
import * as vscode from 'vscode';
import { listOf, plural } from '../../base/words/plural';
import { sizeWords } from '../../base/words/sizeWords';
import type { RemovalPlan } from '../../commands/removal';
import type { Result } from '../../commands/table';
import type { ListedWorktree, Threads } from '../../threads/threads';
import { type Handler, handler } from '../commands/handler';
import { runByHand } from '../commands/runByHand';
import type { ThreadChoice } from '../commands/threadChoice';
import { withTilde } from '../settings';
import { chosen } from '../ui/chosen';
import { confirmPlan, mention, notify } from '../ui/notifications';
import { plain } from '../ui/plainText';
import { quietly } from '../ui/progress';
import { pickMany, pickOne } from '../ui/quickPick';
import { removalReport } from './removal';

const RISKS = { working: 'at work', unlanded: 'has work that is not kept or committed' };

/** Clearing worktrees away once their work is kept or committed, and bringing them back. */
export function tidyHandlers(threads: Threads, choice: ThreadChoice): Handler[] {
  const { catalog, tidy } = threads;

  function itemOf(row: ListedWorktree): vscode.QuickPickItem & { id: string } {
    const { threadId: id, folder, branch, archived, missing, risk, looseEnds, bytes, safe } = row;
    const title = catalog.threads.has(id) ? catalog.title(id) : branch;
    const verdict = risk ? RISKS[risk] : safe ? 'safe to remove' : `has ${listOf(looseEnds)}`;
    const facts = [missing ? 'folder deleted' : sizeWords(bytes), archived && 'archived', verdict];
    return {
      id,
      label: `$(${safe ? 'pass' : 'warning'}) ${plain(title, 60)}`,
      description: facts.filter(Boolean).join(' · '),
      detail: plain(withTilde(folder)),
      picked: row.isFinished,
    };
  }

  async function chooseAndRemove(rows: ListedWorktree[]): Promise<void> {
    if (rows.length === 0) return notify('info', 'There are no worktrees. New Task and Fork into Worktree make them.');
    const total = sizeWords(rows.reduce((sum, { bytes }) => sum + bytes, 0));
    const options = { title: `${plural(rows.length, 'worktree')}, ${total}`, placeHolder: 'Choose those to remove' };
    const picked = await pickMany(rows.map(itemOf), options);
    const [threadId, ...others] = chosen(picked?.length ? picked : undefined).map(({ id }) => id);
    await runByHand('removeWorktree', { threadId, others });
  }

  async function showBranches(branches: Result<'leftBranches'>): Promise<void> {
    if (branches.length === 0) return notify('info', 'No branch has been left behind by a removed worktree.');
    const items = branches.map((left) => {
      const { branch, merged, target, commits, repository, threadId: id } = left;
      const verdict = merged ? `merged into ${target}` : `not merged · ${plural(commits, 'commit')} ahead of ${target}`;
      const project = withTilde(path.basename(repository) === '.git' ? path.dirname(repository) : repository);
      return {
        left,
        label: `$(${merged ? 'pass' : 'git-branch'}) ${plain(branch)}`,
        description: plain(verdict),
        detail: plain(id && catalog.threads.has(id) ? `${catalog.title(id)} · ${project}` : project),
      };
    });
    const title = `Branches left behind: ${branches.length}, of which ${branches.filter(({ merged }) => merged).length} merged`;
    const { left } = chosen(await pickOne(items, { title, placeHolder: 'Choose one', matchOnDescription: true }));
    const [copy, restore] = [{ label: '$(copy) Copy Its Name' }, { label: '$(history) Restore Worktree' }];
    const answer = chosen(await pickOne(left.threadId ? [restore, copy] : [copy], { title: plain(left.branch) }));
    if (answer === restore) await runByHand('restoreWorktree', { threadId: left.threadId });
    else await vscode.env.clipboard.writeText(left.branch).then(() => mention(`Copied ${left.branch}.`));
  }

  /** A removed task is usually archived and out of view, so it is picked and never guessed. */
  async function pickRemoved(): Promise<string> {
    await catalog.refresh();
    const removed = tidy.restorable().flatMap((id) => catalog.threads.get(id) ?? []);
    if (removed.length === 0) throw new Error('No worktree has been removed, so there is none to restore.');
    return choice.pick('Choose the thread whose worktree to restore', removed);
  }

  return [
    handler('tidy', async (args, table) => {
      const threadId = await choice.resolve(args.threadId);
      // Once its work is kept or committed there is nothing to lose, and so nothing to ask. A guessed thread is always named.
      const confirm = async (plan: RemovalPlan): Promise<boolean> =>
        (plan.isSafe && args.threadId !== undefined) || confirmPlan(plan);
      return table.call('tidy', { ...args, threadId }, { confirm, show: removalReport(tidy, choice, table) });
    }),

    handler('restoreWorktree', async (args, { byHand, call }) => {
      const id = byHand && args.threadId === undefined ? await pickRemoved() : await choice.resolve(args.threadId);
      const restored = await quietly('Restoring the worktree…', () => call('restoreWorktree', { threadId: id }));
      if (byHand) {
        const said = [
          `Restored the worktree of ${choice.title(id)}.`,
          restored.notice,
          'Its dependencies may need setting up again.',
        ];
        notify(restored.notice ? 'warning' : 'info', said.filter(Boolean).join(' '), {
          'Open Thread': () => runByHand('open', { threadId: id }),
          'Run Set-up': () => runByHand('setUp', { threadId: id }),
        });
      }
      return restored;
    }),

    handler('worktrees', async (args, { byHand, call }) => {
      let listed: ListedWorktree[] = [];
      const show = (all: ListedWorktree[]): void => {
        listed = all;
      };
      const rows = await quietly('Measuring the worktrees…', () => call('worktrees', args, { show }));
      if (byHand) await chooseAndRemove(listed);
      return rows;
    }),

    handler('leftBranches', async (args, { byHand, call }) => {
      const branches = await quietly('Looking at the branches…', () => call('leftBranches', args));
      if (byHand) await showBranches(branches);
      return branches;
    }),
  ];
}
