import { plural } from '../../base/words/plural';
import { asListItem } from '../../model/backlog/taskList';
import type { WaitingRow } from '../../model/backlog/view';
import { issuePrompt } from '../../model/pulls/issue';
import type { Threads } from '../../threads/threads';
import { type Handler, handler } from '../commands/handler';
import { itemOf } from '../tasks/sourceHandler';
import { chosen } from '../ui/chosen';
import { mention } from '../ui/notifications';
import { quietly } from '../ui/progress';
import { pickMany } from '../ui/quickPick';
import type { Workspace } from '../workspace';
import type { Boards } from './boards';

/** The board's form, which makes waiting tasks and changes them. Its text is a draft until the backlog has it. */
export function backlogHandlers(threads: Threads, boards: Boards, workspace: Workspace): Handler[] {
  const { backlog, messages, newThreads, pulls, views } = threads;
  const { drafts } = messages;
  const listKey = (cwd: string): string => `newTasks:${cwd}`;
  const editKey = (taskId: string): string => `editTask:${taskId}`;

  async function openForm(cwd: string, row: WaitingRow | null): Promise<void> {
    const draftKey = row ? editKey(row.taskId) : listKey(cwd);
    const candidates = await views.backlog.candidates(await backlog.repositoryOf(cwd));
    const others = candidates.filter(({ taskId }) => taskId !== row?.taskId);
    const text = (await drafts.latest(draftKey)).text || (row?.text ?? '');
    (await boards.open()).showForm({ cwd, draftKey, text, row, others });
  }

  async function closeForm(draftKey: string): Promise<void> {
    for (const page of boards.all) page.showForm(null);
    await drafts.set(draftKey, '');
  }

  return [
    handler('newTasks', async (args, table) => {
      const cwd = args.cwd ?? chosen(await workspace.folderForNewThread());
      if (args.texts === undefined && args.list === undefined) return openForm(cwd, null);
      if (!table.byHand) return table.call('newTasks', { ...args, cwd });
      // Full access is chosen for one thread at a time.
      const { model, effort, access } = newThreads.choices(cwd, {});
      const usual = { model, effort, access: access === 'danger-full-access' ? undefined : access };
      const made = await table.call('newTasks', { ...usual, ...args, cwd });
      await closeForm(listKey(cwd));
      mention(`Handed ${plural(made.length, 'task')} over.`);
      return made;
    }),
    handler('addIssues', async (args) => {
      const cwd = args.cwd ?? chosen(await workspace.folderForNewThread());
      const open = await quietly('Asking GitHub…', () => pulls.sources.list(cwd, 'issue'));
      if (open.length === 0) throw new Error('The repository has no open issue.');
      const picked = chosen(await pickMany(open.map(itemOf), { title: 'The issues to make tasks of' }));
      for (const { reference } of picked) {
        const issue = await quietly('Asking GitHub…', () => pulls.sources.issue(cwd, reference));
        await drafts.append(listKey(cwd), asListItem(issuePrompt(issue)));
      }
    }),
    handler('editTask', async ({ taskId = '', ...changes }, table) => {
      const row =
        Object.keys(changes).length === 0 &&
        views.backlog.of(() => true).waiting.find((each) => each.taskId === taskId);
      if (row && table.byHand) return openForm(row.cwd, row);
      await table.call('editTask', { taskId, ...changes });
      if (table.byHand && changes.text !== undefined) await closeForm(editKey(taskId));
    }),
  ];
}
