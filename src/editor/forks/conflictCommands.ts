import path from 'node:path';
import * as vscode from 'vscode';
import * as z from 'zod/mini';
import type { Disposables } from '../../base/disposables';
import { plural } from '../../base/plural';
import { CONFLICT_REASONS, type Conflict, someOf } from '../../model/forks/snapshot';
import type { Files, Merge, Resolution, Threads } from '../../threads/threads';
import { type Command, command, runByHand, text, threadId } from '../commands/command';
import { chosen, type ThreadChoice } from '../commands/threadChoice';
import { notify } from '../ui/notifications';
import { plain } from '../ui/plainText';
import { pickOne } from '../ui/quickPick';
import type { Diffs } from './diffs';
import { MergeEditors } from './mergeEditors';
import { unsavedFiles } from './unsavedFiles';

type Open = Awaited<ReturnType<Files['conflicts']>>;

/** The argument that names the files to leave as they are when turns are taken out. */
export const leaveOut = z.optional(z.union([z.boolean(), z.array(z.string())]));

/** Paths are relative to the repository's root. */
export function resultOf({ writes, conflicts }: Pick<Merge, 'writes' | 'conflicts'>): {
  files: string[];
  conflicts: string[];
} {
  return { files: writes.map(({ path }) => path).sort(), conflicts: conflicts.map(({ path }) => path).sort() };
}

export function conflictsIn({ conflicts }: Pick<Merge, 'conflicts'>): string {
  const named = conflicts.map(({ path, reason }) => `${path} (${CONFLICT_REASONS[reason]})`);
  return `${plural(conflicts.length, 'conflict')}, left untouched: ${someOf(named, 3)}.`;
}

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

export function conflictCommands(
  threads: Threads,
  choice: ThreadChoice,
  diffs: Diffs,
  drafts: string,
  owned: Disposables,
): Command[] {
  const { files } = threads;
  const editors = owned.add(new MergeEditors(drafts, files, diffs, settle));

  async function settle(id: string, name: string, resolution: Resolution): Promise<Merge> {
    const merge = await files.resolve(id, name, resolution, unsavedFiles());
    if (merge.conflicts.length === 0) return report(id, name, merge);
    throw new Error(`${conflictsIn(merge)} Choose Resolve… to try again.`);
  }

  async function report(id: string, name: string, merge: Merge): Promise<Merge> {
    const open = await files.conflicts(id);
    if (open.conflicts.length > 0) offerToResolve(id, open);
    else notify('info', `Resolved ${name}. ${choice.title(id)} has no conflicts left.`);
    return merge;
  }

  /** What cannot be merged line by line is taken whole from one side. */
  async function chooseSide({ store, root, ofUndo }: Open, conflict: Conflict): Promise<Resolution> {
    const { path: name, before, after, reason } = conflict;
    const replaceable = (before || after) && reason !== 'obstructed' && reason !== 'oversized';
    if (replaceable) await diffs.showConflict(store, root, conflict);
    const theirs = {
      label: after ? '$(arrow-down) Take the Incoming File' : '$(trash) Delete My File',
      detail: ofUndo ? 'Your file is lost: this cannot be undone' : 'Undo brings your file back',
      take: 'theirs',
    } as const;
    const items = [{ label: '$(check) Leave Mine as It Is', take: 'mine' } as const, ...(replaceable ? [theirs] : [])];
    const options = {
      title: plain(name),
      placeHolder: `Left untouched: ${CONFLICT_REASONS[reason]}`,
    };
    return chosen(await pickOne(items, options)).take;
  }

  async function resolveByHand(id: string, open: Open, name: string): Promise<Merge> {
    const file = vscode.Uri.file(path.join(open.root, name));
    if (open.conflicts.some((each) => each.path === name && each.reason === 'unsaved'))
      await vscode.workspace.save(file);
    // What stood in the way may have gone since, as when the file has been saved or the disk has room again.
    const merge = await files.resolve(id, name, 'again', unsavedFiles());
    const [conflict] = merge.conflicts;
    if (!conflict) return report(id, name, merge);
    if (conflict.reason === 'unsaved') throw new Error(`${name} has unsaved changes. Save or revert it first.`);
    if (conflict.reason !== 'overlap') return settle(id, name, await chooseSide(open, conflict));
    await editors.open(id, open.store, conflict);
    return merge;
  }

  return [
    command(
      'resolveConflicts',
      { threadId, path: text, take: z.optional(z.enum(['mine', 'theirs'])) },
      async (args, byHand) => {
        const id = await choice.resolve(args.threadId);
        const open = await files.conflicts(id);
        if (args.take !== undefined && args.path === undefined) throw new Error('Give the "path" of the file to take.');
        if (args.take && args.path) return resultOf(await files.resolve(id, args.path, args.take, unsavedFiles()));
        if (!byHand && args.threadId !== undefined && args.path === undefined) return resultOf(open);
        if (open.conflicts.length === 0) throw new Error(`${choice.title(id)} has no open conflicts.`);
        return resultOf(await resolveByHand(id, open, args.path ?? (await pickConflict(open))));
      },
    ),
    command('completeMerge', {}, () => editors.complete()),
  ];
}
