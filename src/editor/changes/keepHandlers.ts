import * as vscode from 'vscode';
import { plural } from '../../base/words/plural';
import { changedBy } from '../../commands/fields';
import type { Args, CommandName, PlanOf, Result } from '../../commands/table';
import { unknownWords } from '../../model/forks/authorship';
import { conflictsIn, someOf } from '../../model/forks/snapshot';
import type { ForkMark } from '../../model/thread/threadView';
import type { Merge, Threads } from '../../threads/threads';
import { type Handler, handler, type Table } from '../commands/handler';
import { runByHand } from '../commands/runByHand';
import type { ThreadChoice } from '../commands/threadChoice';
import { withTilde } from '../settings';
import { reportUnfinishedMoves } from '../tasks/moveHandlers';
import { chosen } from '../ui/chosen';
import { type Buttons, notify } from '../ui/notifications';
import { plain } from '../ui/plainText';
import { pickOne } from '../ui/quickPick';
import { offerToResolve } from './conflictHandlers';
import type { Diffs } from './diffs';
import { reportUnfinishedRewinds } from './rewindHandlers';
import { saveFirst, unsavedFiles } from './unsavedFiles';

/** By then the lock of a window that was killed has gone stale. */
const UNFINISHED_CHECK_MS = 6000;

/** Says, soon after the window opens, which Keeps, rewinds, moves and Undos were cut off. */
export function reportUnfinished(threads: Threads, choice: ThreadChoice): vscode.Disposable {
  const { catalog, files } = threads;
  async function check(): Promise<void> {
    await reportUnfinishedRewinds(threads, choice);
    await reportUnfinishedMoves(threads, choice);
    for (const id of files.keepStates.unfinished()) {
      await catalog.require(id).catch(() => {});
      const undoing = files.keepStates.of(id)?.type === 'undoUnfinished';
      const run = (name: CommandName) => (): unknown => runByHand(name, { threadId: id });
      const text = `${undoing ? 'Undoing the Keep' : 'The Keep'} of ${choice.title(id)} was cut off, so only some of its files were changed.`;
      notify('warning', text, { ...(!undoing && { 'Keep in Checkout…': run('keep') }), 'Undo Keep': run('undoKeep') });
    }
  }
  const timer = setTimeout(() => vscode.workspace.isTrusted && check().catch(() => {}), UNFINISHED_CHECK_MS);
  return new vscode.Disposable(() => clearTimeout(timer));
}

export function keepHandlers(threads: Threads, choice: ThreadChoice, diffs: Diffs): Handler[] {
  const { catalog, files } = threads;

  /** Asks only if the source has changed files since the fork point, as it has after a wrong turn. */
  async function askForReversal(id: string): Promise<Partial<Args<'keep'>>> {
    const reversal = await files.reversalFor(id);
    if (reversal.turns === 0) return {};
    const paths = new Set([...reversal.changes, ...reversal.conflicts].map(({ path }) => path));
    const knownOnly = {
      label: '$(question) Replace, but Leave What Is Not Known',
      detail: plain(unknownWords(reversal.unknown)),
      args: { revertLaterTurns: true, leaveOut: true },
    };
    const items = [
      {
        label: '$(replace) Replace the Later Turns',
        detail: plain(`Reverts their changes to ${someOf([...paths].sort(), 3)}`),
        args: { revertLaterTurns: true },
      },
      ...(reversal.unknown.length > 0 ? [knownOnly] : []),
      { label: '$(add) Add to the Later Turns', detail: "Merges the fork's changes with theirs", args: {} },
    ];
    const title = `Keep ${choice.title(id)}: its source changed files in ${plural(reversal.turns, 'later turn')}`;
    const options = { title, placeHolder: 'A preview follows' };
    return chosen(await pickOne(items, options)).args;
  }

  /** The question is a pick and not a dialog, which would keep the user from scrolling the diff behind it. */
  async function preview(id: string, { merge: plan, reversal, warning }: PlanOf<'keep'>): Promise<boolean> {
    if (plan.writes.length === 0) return true;
    const title = `Keep ${choice.title(id)}: preview`;
    await diffs.showChanges(title, plan.store, plan.writes, { before: id, after: id });
    const keep = {
      label: '$(check) Keep',
      description: plain(`change ${plural(plan.writes.length, 'file')} in ${withTilde(plan.root)}, uncommitted`),
      detail:
        plan.conflicts.length > 0
          ? plain(conflictsIn(plan))
          : reversal
            ? "The source's later turns are taken out. Undo Keep puts them back."
            : 'What has been changed there meanwhile stays.',
    };
    const options = {
      title: `Keep ${choice.title(id)}? ${warning}`.trim(),
      placeHolder: 'Nothing has changed yet',
    };
    const answer = await pickOne([keep, { label: '$(close) Cancel' }], options);
    await diffs.close(title);
    if (answer !== keep) throw new vscode.CancellationError();
    return true;
  }

  /** Forks from one turn are usually rival answers, so keeping a second is rarely meant to add to the first. */
  async function warnOfMixing(table: Table, id: string, siblings: ForkMark[]): Promise<void> {
    const [kept, ...more] = siblings.filter((sibling) => sibling.id !== id && files.keepStates.of(sibling.id));
    if (!kept || files.keepStates.of(id)) return;
    const replace = { label: `$(discard) Undo the Keep of ${choice.title(kept.id)} First` };
    const both = { label: '$(git-merge) Keep Both', detail: 'Their changes will be mixed in your files' };
    const title = `${choice.title(kept.id)} has been kept already`;
    const options = { title, placeHolder: 'It is another attempt at the same work' };
    if (chosen(await pickOne([replace, both], options)) === both) return;
    while (files.keepStates.of(kept.id)) {
      const show = (merge: Merge): unknown => merge.conflicts.length > 0 && offerToResolve(kept.id, merge);
      const { conflicts } = await table.call('undoKeep', { threadId: kept.id }, { show });
      if (conflicts.length > 0) throw new vscode.CancellationError();
    }
    return warnOfMixing(table, id, more);
  }

  /** An unfinished Keep is carried through on its own, as what it writes was previewed when it began. */
  async function finish(table: Table, id: string): Promise<Result<'keep'> | null> {
    const finishing = { label: '$(check) Finish It', detail: 'Changes the files that it had not reached' };
    const undoing = { label: '$(discard) Undo It', detail: 'Puts back the files that it had changed' };
    const options = { title: `The last Keep of ${choice.title(id)} was cut off` };
    const answer = chosen(await pickOne([finishing, undoing], options));
    if (answer === undoing) return undo(table, id);
    const merge = await files.finish(id, unsavedFiles());
    // If it had reached every file that it knew of, an ordinary Keep finds what is still missing.
    return merge.writes.length + merge.conflicts.length > 0 ? changedBy(reportKeep(id, merge, false)) : null;
  }

  function reportKeep(id: string, merge: Merge, hasSiblings: boolean): Merge {
    const { writes, conflicts } = merge;
    const [name, folder] = [choice.title(id), withTilde(merge.root)];
    const changed = `${plural(writes.length, 'file')} changed in ${folder}`;
    const undoing: Buttons = { Undo: () => runByHand('undoKeep', { threadId: id }) };
    const archiving: Buttons = hasSiblings
      ? { 'Archive the Others…': () => runByHand('archiveOtherForks', { threadId: id }) }
      : { 'Archive and Remove': () => runByHand('tidy', { threadId: id }) };
    if (conflicts.length > 0) {
      if (writes.length > 0) notify('info', `${name} is kept in part: ${changed}.`, undoing);
      offerToResolve(id, merge);
    } else if (writes.length > 0) notify('info', `Kept ${name}: ${changed}.`, { ...archiving, ...undoing });
    else notify('info', `There is nothing to keep: ${name} has no changes that ${folder} lacks.`);
    return merge;
  }

  function undo(table: Table, threadId: string): Promise<Result<'undoKeep'>> {
    return table.call('undoKeep', { threadId }, { show: (merge) => table.byHand && reportUndo(threadId, merge) });
  }

  function reportUndo(id: string, merge: Merge): void {
    const putBack = `${plural(merge.writes.length, 'file')} put back in ${withTilde(merge.root)}.`;
    const earlier = files.keepStates.of(id) ? ' An earlier Keep of this fork is still in place.' : '';
    if (merge.conflicts.length === 0) notify('info', `Undone: ${putBack}${earlier}`);
    else {
      if (merge.writes.length > 0) notify('info', `Undone in part: ${putBack}`);
      offerToResolve(id, merge);
    }
  }

  return [
    handler('keep', async (args, table) => {
      const id = await choice.resolve(args.threadId);
      if (!table.byHand) return table.call('keep', { ...args, threadId: id });
      const finished = files.keepStates.of(id)?.type === 'keepUnfinished' && (await finish(table, id));
      if (finished) return finished;
      await saveFirst(files.require(id).worktree.folder, 'keeping', 'Save and Keep');
      const { siblings } = await catalog.relatives(id);
      await warnOfMixing(table, id, siblings);
      const replacing = args.revertLaterTurns === undefined && (await askForReversal(id));
      return table.call(
        'keep',
        { ...args, ...replacing, threadId: id },
        { confirm: (plan) => preview(id, plan), show: (merge) => reportKeep(id, merge, siblings.length > 1) },
      );
    }),

    handler('undoKeep', async (args, table) => undo(table, await choice.resolve(args.threadId))),
  ];
}
