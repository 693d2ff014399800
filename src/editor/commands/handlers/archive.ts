import type { Threads } from '../../../threads/threads';
import type { Pins } from '../../tree/pins';
import { notify } from '../../ui/notifications';
import { askForWords, draftIn } from '../../ui/prompts';
import { type Handler, handler } from '../handler';
import { runByHand } from '../runByHand';
import type { ThreadChoice } from '../threadChoice';

export function archiveHandlers(threads: Threads, choice: ThreadChoice, pins: Pins): Handler[] {
  /** A status bar message is too quiet for a thread that has just left the list, where its worktree is forgotten. */
  function reportArchived(words: string, id: string): void {
    const undo = { Undo: () => runByHand('unarchive', { threadId: id }) };
    const remove = { 'Remove Worktree…': () => runByHand('removeWorktree', { threadId: id }) };
    if (threads.tidy.hasWorktree(id))
      notify('info', `${words} Its worktree and branch are still there.`, { ...remove, ...undo });
    else notify('info', words, undo);
  }
  return [
    handler('rename', async (args, table) => {
      const threadId = await choice.resolve(args.threadId);
      const box = {
        title: `Rename ${choice.describe(threadId)}`,
        prompt: 'Other Codex clients show this name too.',
      };
      const draft = draftIn(threads.messages.drafts, `name-${threadId}`, threads.catalog.title(threadId));
      const name = args.name ?? (await askForWords(box, draft));
      await table.call('rename', { threadId, name });
    }),
    handler('archive', async ({ threadId: given }, table) => {
      await choice.act(
        given,
        (threadId) => table.call('archive', { threadId }),
        () => 'Archived',
        { say: reportArchived },
      );
      if (table.byHand && given && threads.tidy.hasWorktree(given))
        reportArchived(`Archived ${choice.describe(given)}.`, given);
    }),
    handler('pin', (args) =>
      choice.act(
        args.threadId,
        (id) => pins.set(id, true),
        () => 'Pinned',
      ),
    ),
    handler('unpin', (args) =>
      choice.act(
        args.threadId,
        (id) => pins.set(id, false),
        () => 'Unpinned',
      ),
    ),
  ];
}
