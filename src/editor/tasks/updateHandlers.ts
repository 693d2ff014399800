import type * as vscode from 'vscode';
import { plural } from '../../base/words/plural';
import type { CommandName, Outcome, Result } from '../../commands/table';
import { conflictsIn, someOf } from '../../model/forks/snapshot';
import { updateWords } from '../../model/forks/updateWords';
import type { Threads, Updated } from '../../threads/threads';
import { saveFirst } from '../changes/unsavedFiles';
import { type Handler, handler } from '../commands/handler';
import { runByHand } from '../commands/runByHand';
import type { ThreadChoice } from '../commands/threadChoice';
import { chosen } from '../ui/chosen';
import { type Buttons, notify } from '../ui/notifications';
import { plain } from '../ui/plainText';
import { cancellable, quietly } from '../ui/progress';
import { pickOne } from '../ui/quickPick';
import type { Workspace } from '../workspace';

type Way = { fetch?: boolean; currentFiles?: boolean };
type Offer = Awaited<ReturnType<Threads['files']['updateOffer']>>;

/** It asks only if there is a choice. */
async function pickWay(title: string, { onto, remote, uncommitted }: Offer): Promise<Way> {
  const items: (vscode.QuickPickItem & { way: Way })[] = [
    { label: `$(git-merge) ${plain(`Update from ${onto}`)}`, description: remote ? 'without fetching' : '', way: {} },
  ];
  if (remote) items.push({ label: `$(cloud-download) ${plain(`Fetch ${remote}, and Update`)}`, way: { fetch: true } });
  if (uncommitted.length > 0) {
    const description = plain(someOf(uncommitted, 3));
    items.push({ label: '$(diff) Update with My Uncommitted Changes', description, way: { currentFiles: true } });
  }
  return items.length > 1 ? chosen(await pickOne(items, { title })).way : {};
}

/** Only a fetch can hang, or be cancelled. */
function updating<T>({ fetch }: Way, work: (signal?: AbortSignal) => Promise<T>): Promise<T> {
  return fetch ? cancellable('Fetching and updating…', work) : quietly('Updating…', () => work());
}

/** Putting tasks on top of their targets. */
export function updateHandlers({ files, tasks }: Threads, choice: ThreadChoice, workspace: Workspace): Handler[] {
  function report(id: string, updated: Updated): void {
    const { isMade, conflicts, marked, replaced } = updated;
    const run = (name: CommandName) => (): unknown => runByHand(name, { threadId: id });
    const buttons: Buttons = {
      ...(marked.length > 0 && {
        'Send Conflicts to Codex': run('sendConflicts'),
        'Resolve…': run('resolveConflicts'),
      }),
      ...(isMade && { 'Undo Update': run('undoUpdate') }),
    };
    const isPlain = conflicts.length + marked.length + replaced.length === 0;
    notify(isPlain ? 'info' : 'warning', updateWords(choice.title(id), updated), buttons);
  }

  function reportAll(results: Result<'updateAll'>): void {
    if (results.length === 0) return void notify('info', 'No task is behind its target.');
    const troubles = results.flatMap(({ threadId, conflicts, reason }) => {
      if (reason) return `${choice.title(threadId)}: ${reason}`;
      return conflicts.length > 0 ? `${choice.title(threadId)} has conflicts in ${someOf(conflicts, 3)}.` : [];
    });
    const done = `Updated ${results.filter(({ reason }) => !reason).length} of ${plural(results.length, 'task')}.`;
    notify(troubles.length > 0 ? 'warning' : 'info', [done, ...troubles].join(' '), {
      'Open Board': () => runByHand('board'),
    });
  }

  return [
    handler('updateWorktree', async ({ threadId: given, ...asked }, { byHand, call }) => {
      const threadId = await choice.resolve(given);
      if (!byHand) return updating(asked, (signal) => call('updateWorktree', { threadId, ...asked }, { signal }));
      await saveFirst(files.requirePresent(threadId).worktree.folder, 'updating', 'Save and Update');
      const isChosen = asked.fetch !== undefined || asked.currentFiles !== undefined;
      const way = isChosen
        ? asked
        : await pickWay(`Update ${choice.title(threadId)}`, await files.updateOffer(threadId));
      const show = (updated: Updated): void => report(threadId, updated);
      return updating(way, (signal) => call('updateWorktree', { threadId, ...way }, { show, signal }));
    }),

    handler('pullBranch', async (args, { byHand, call }) => {
      const threadId = await choice.resolve(args.threadId);
      if (!byHand) return call('pullBranch', { threadId });
      await saveFirst(files.requirePresent(threadId).worktree.folder, 'updating', 'Save and Update');
      const show = (updated: Updated): void => report(threadId, updated);
      return updating({ fetch: true }, (signal) => call('pullBranch', { threadId }, { show, signal }));
    }),

    handler('updateAll', async (args, { byHand, call }) => {
      const cwd = args.cwd ?? chosen(await workspace.folderForNewThread());
      let { fetch } = args;
      if (byHand && fetch === undefined) {
        const listed = await quietly('Looking at the tasks…', () => tasks.list([cwd]));
        const tracking = listed.find(({ threadId }) => tasks.views.of(threadId, true)?.branch?.canFetch);
        const offer = tracking && (await files.updateOffer(tracking.threadId));
        const onto = new Set(listed.map(({ target }) => target)).size > 1 ? 'Their Targets' : offer?.onto;
        if (offer) ({ fetch } = await pickWay('Update All Tasks', { ...offer, onto: onto ?? null, uncommitted: [] }));
      }
      return updating({ fetch }, (signal) =>
        call('updateAll', { cwd, fetch }, { signal, ...(byHand && { show: reportAll }) }),
      );
    }),

    handler('undoUpdate', async (args, { byHand, call }) => {
      function show(undone: Outcome<'undoUpdate'>): void {
        if (undone.conflicts.length > 0) notify('warning', `${conflictsIn(undone)} Run Undo Update again.`);
        else notify('info', `Undone: the branch and ${plural(undone.writes.length, 'file')} are as they were.`);
      }
      return call('undoUpdate', { threadId: await choice.resolve(args.threadId) }, byHand ? { show } : {});
    }),
  ];
}
