import path from 'node:path';
import * as vscode from 'vscode';
import type { Disposables } from '../../base/disposables';
import { plural } from '../../base/words/plural';
import { changedBy } from '../../commands/fields';
import type { CommandName } from '../../commands/table';
import { CONFLICT_REASONS, type Conflict, conflictsIn } from '../../model/forks/snapshot';
import type { UpdateConflict } from '../../model/forks/updateConflict';
import type { Files, Merge, Resolution, Threads } from '../../threads/threads';
import { type Handler, handler } from '../commands/handler';
import { runByHand } from '../commands/runByHand';
import type { ThreadChoice } from '../commands/threadChoice';
import { chosen } from '../ui/chosen';
import { notify } from '../ui/notifications';
import { plain } from '../ui/plainText';
import { pickOne } from '../ui/quickPick';
import type { Diffs } from './diffs';
import { MergeEditors } from './mergeEditors';
import { saveFirst, unsavedFiles } from './unsavedFiles';

type SideItem = vscode.QuickPickItem & { take: 'mine' | 'theirs' | 'editor' | 'file' };
type Open = Awaited<ReturnType<Files['conflicts']>>;

const isOfUpdate = (conflict: Conflict): conflict is UpdateConflict => 'ours' in conflict;

/** The fork's panel, its row and the comparison lead back here for as long as a conflict is open. */
export function offerToResolve(id: string, merge: Pick<Merge, 'conflicts'>): void {
  notify('warning', conflictsIn(merge), { 'Resolve…': () => runByHand('resolveConflicts', { threadId: id }) });
}

async function pickConflict({ conflicts }: Merge): Promise<string> {
  const items = conflicts.map(({ path, reason }) => ({
    path,
    label: plain(path),
    description: CONFLICT_REASONS[reason],
  }));
  return chosen(items.length > 1 ? await pickOne(items, { title: 'Conflicts' }) : items[0]).path;
}

export function conflictHandlers(
  threads: Threads,
  choice: ThreadChoice,
  diffs: Diffs,
  drafts: string,
  owned: Disposables,
): Handler[] {
  const { files, tasks } = threads;
  const editors = owned.add(new MergeEditors(drafts, files, diffs, settle));

  async function settle(id: string, name: string, resolution: Resolution): Promise<Merge> {
    const merge = await files.resolve(id, name, resolution, unsavedFiles());
    if (merge.conflicts.length === 0) return report(id, name, merge);
    throw new Error(`${conflictsIn(merge)} Choose Resolve… to try again.`);
  }

  async function report(id: string, name: string, merge: Merge): Promise<Merge> {
    const open = await files.conflicts(id);
    const resolved = `Resolved ${name}. ${choice.title(id)} has`;
    const run = (command: CommandName) => (): unknown => runByHand(command, { threadId: id });
    if (open.conflicts.length === 0) notify('info', `${resolved} no conflicts left.`);
    else if (!open.conflicts.some(isOfUpdate)) offerToResolve(id, open);
    else
      notify('info', `${resolved} ${plural(open.conflicts.length, 'conflict')} left.`, {
        'Resolve…': run('resolveConflicts'),
      });
    return merge;
  }

  /** What cannot be merged line by line is taken whole from one side. Null if the user copies it by hand. */
  async function chooseSide(id: string, { store, root, ofUndo }: Open, conflict: Conflict): Promise<Resolution | null> {
    const { path: name, before, after, reason } = conflict;
    const replaceable = (before || after) && reason !== 'obstructed' && reason !== 'oversized';
    if (replaceable) await diffs.showConflict(store, root, conflict);
    const theirs = {
      label: after ? '$(arrow-down) Take the Incoming File' : '$(trash) Delete My File',
      detail: ofUndo ? 'Your file is lost: this cannot be undone' : 'Undo brings your file back',
      take: 'theirs',
    } as const;
    const onDisk = await files.fileInWorktree(id, root, conflict);
    const both = onDisk ? [{ label: '$(diff) Open Both Files', detail: plain(onDisk, 200), take: null }] : [];
    const items = [
      ...both,
      { label: '$(check) Leave Mine as It Is', take: 'mine' } as const,
      ...(replaceable ? [theirs] : []),
    ];
    const options = {
      title: plain(name),
      placeHolder: `Left untouched: ${CONFLICT_REASONS[reason]}`,
    };
    const { take } = chosen(await pickOne(items, options));
    if (take || !onDisk) return take;
    await diffs.showConflict(store, root, conflict, onDisk);
    notify('info', `Copy what you need from the task's ${name} to ${path.join(root, name)}, and save it.`, {
      'Mark as Resolved': () => settle(id, name, 'mine'),
    });
    return null;
  }

  async function resolveUpdate(id: string, open: Open, conflict: UpdateConflict): Promise<Merge> {
    const { path: name, ours, after, reason } = conflict;
    const isText = reason === 'overlap';
    const side = (label: string, entry: unknown, take: 'mine' | 'theirs'): SideItem => ({
      label,
      description: isText ? 'in each conflict; the rest of the file stays merged' : entry ? '' : 'deletes the file',
      take,
    });
    const sides = [
      side("$(check) Take the Task's Side", ours, 'mine'),
      side('$(arrow-down) Take the Incoming Side', after, 'theirs'),
    ];
    const items: SideItem[] = [
      ...(isText && ours ? [{ label: '$(git-merge) Open in Merge Editor', take: 'editor' } as const] : []),
      ...(ours || after ? sides : []),
      { label: '$(go-to-file) Open the File', take: 'file' },
    ];
    const { take } = chosen(await pickOne(items, { title: plain(name), placeHolder: CONFLICT_REASONS[reason] }));
    if (take === 'mine' || take === 'theirs') return settle(id, name, take);
    if (take === 'editor') await editors.open(id, open.store, conflict);
    else await vscode.commands.executeCommand('vscode.open', vscode.Uri.file(path.join(open.root, name)));
    return { ...open, conflicts: [conflict] };
  }

  async function resolveByHand(id: string, open: Open, name: string): Promise<Merge> {
    const ofUpdate = open.conflicts.filter(isOfUpdate).find((each) => each.path === name);
    if (ofUpdate) return resolveUpdate(id, open, ofUpdate);
    const file = vscode.Uri.file(path.join(open.root, name));
    if (open.conflicts.some((each) => each.path === name && each.reason === 'unsaved'))
      await vscode.workspace.save(file);
    // What stood in the way may have gone since, as when the file has been saved or the disk has room again.
    const merge = await files.resolve(id, name, 'again', unsavedFiles());
    const [conflict] = merge.conflicts;
    if (!conflict) return report(id, name, merge);
    if (conflict.reason === 'unsaved') throw new Error(`${name} has unsaved changes. Save or revert it first.`);
    if (conflict.reason !== 'overlap') {
      const side = await chooseSide(id, open, conflict);
      return side ? settle(id, name, side) : merge;
    }
    await editors.open(id, open.store, conflict);
    return merge;
  }

  return [
    handler('resolveConflicts', async (args, table) => {
      const id = await choice.resolve(args.threadId);
      const onlyLists = !table.byHand && args.threadId !== undefined && args.path === undefined;
      if (args.take !== undefined || onlyLists) return table.call('resolveConflicts', { ...args, threadId: id });
      const task = files.taskOf(id);
      // An update's conflicts are in the worktree's own files, which the user may have begun to edit.
      if (task && tasks.views.of(id)?.marked.length) await saveFirst(task.worktree.folder, 'resolving', 'Save');
      const open = await files.conflicts(id);
      if (open.conflicts.length === 0) throw new Error(`${choice.title(id)} has no open conflicts.`);
      return changedBy(await resolveByHand(id, open, args.path ?? (await pickConflict(open))));
    }),
    handler('completeMerge', () => editors.complete()),
  ];
}
