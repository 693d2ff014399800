import * as vscode from 'vscode';
import { plural } from '../../base/plural';
import { CannotRevertError, type Rewound, type Threads } from '../../threads/threads';
import { type Command, command, flag, runByHand, text, threadId } from '../commands/command';
import type { ThreadChoice } from '../commands/threadChoice';
import type { Panels } from '../panel/panels';
import { confirm, mention, notify } from '../ui/notifications';
import { quietly } from '../ui/progress';
import { conflictsIn, leaveOut, offerToResolve, resultOf } from './conflictCommands';
import type { Diffs } from './diffs';
import { pickTurn } from './questions';
import { unsavedFiles } from './unsavedFiles';

/** Says which rewinds were cut off. */
export async function reportUnfinishedRewinds({ catalog, files }: Threads, choice: ThreadChoice): Promise<void> {
  for (const id of files.rewinds.unfinished()) {
    await catalog.require(id).catch(() => {});
    const undoing = files.rewinds.stateOf(id)?.type === 'undoUnfinished';
    const run = (name: string) => (): unknown => runByHand(name, { threadId: id });
    notify('warning', `${undoing ? 'Undoing the rewind' : 'The rewind'} of ${choice.title(id)} was cut off.`, {
      Finish: run('finishRewind'),
      ...(!undoing && { Undo: run('undoRewind') }),
    });
  }
}

export function rewindCommands(threads: Threads, choice: ThreadChoice, panels: Panels, diffs: Diffs): Command[] {
  const { actions, catalog, files } = threads;
  const diffTitle = (id: string): string => `Rewind ${choice.title(id)}: preview`;

  /** The preview is a card in the thread's panel, whose buttons run the command again. */
  async function preview(id: string, given: string | undefined, refusal?: string): Promise<undefined> {
    const turnId =
      given ?? (await pickTurn(threads, id, `Rewind ${choice.describe(id)}`, 'The first turn that goes')).id;
    if (catalog.state(id).working) {
      const why =
        'A thread cannot be rewound while it works. You see what the rewind would do before anything else changes.';
      if (!(await confirm('Stop the running turn?', why, 'Stop It'))) throw new vscode.CancellationError();
      await actions.stop(id);
    }
    const found = await quietly('Reading the turns…', () => actions.previewRewind(id, turnId, unsavedFiles()));
    await (panels.inView(id) ?? panels.open(id)).previewRewind({
      ...found.preview,
      obstacle: refusal ?? found.preview.obstacle,
    });
    return undefined;
  }

  /** The panel says what became of it, as long as that is the thread's last. */
  async function show(id: string, done: Rewound): Promise<void> {
    await diffs.close(diffTitle(id));
    const inView = panels.inView(done.threadId);
    (inView ?? panels.open(done.threadId)).compose('');
    // What an Undo has left is on the rewound thread's record, and the user has just been taken away from that.
    if (done.conflicts.length > 0 && done.threadId !== id) offerToResolve(done.wholeId ? done.threadId : id, done);
  }

  async function confirmUndo(id: string, isGuessed: boolean): Promise<void> {
    const state = files.rewinds.stateOf(id);
    const hasGoneOn = state?.type === 'made' && ((await catalog.lastTurn(id))?.id ?? null) !== state.lastTurnId;
    const takesLater = state?.withFiles && state.conversation !== 'stay';
    const fate = takesLater
      ? "Its later turns' changes are taken out of the files, and yours stay."
      : 'What has been changed since the rewind stays in the files.';
    const why = hasGoneOn ? `This thread keeps its turns. ${fate}` : '';
    if (
      state &&
      (hasGoneOn || isGuessed) &&
      !(await confirm(`Undo the rewind of ${choice.title(id)}?`, why, 'Undo Rewind'))
    )
      throw new vscode.CancellationError();
  }

  return [
    command(
      'rewind',
      { threadId, turnId: text, files: flag, conversation: flag, inFork: flag, stop: flag, lastTurnId: text, leaveOut },
      async ({ turnId, ...args }, byHand) => {
        const id = await choice.resolve(args.threadId);
        if (turnId === undefined || (byHand && args.lastTurnId === undefined)) return preview(id, turnId);
        const request = { ...args, threadId: id, turnId };
        const done = await quietly('Rewinding…', () => actions.rewind(request, unsavedFiles())).catch(
          (error: unknown) =>
            byHand && error instanceof CannotRevertError ? preview(id, turnId, error.why) : Promise.reject(error),
        );
        if (!done) return undefined;
        if (byHand) await show(id, done);
        return {
          ...resultOf(done),
          backupThreadId: done.wholeId,
          ...(done.threadId !== id && { threadId: done.threadId }),
        };
      },
    ),

    command('showRewindChanges', { threadId, turnId: text, path: text }, async (args) => {
      const id = await choice.resolve(args.threadId);
      const turnId =
        args.turnId ?? (await pickTurn(threads, id, choice.describe(id), 'The first turn that would go')).id;
      const { preview: card, store, writes } = await actions.previewRewind(id, turnId, unsavedFiles());
      const shown = writes.filter(({ path }) => path === (args.path ?? path));
      await diffs.close(diffTitle(id));
      if (store && shown.length > 0) await diffs.showChanges(diffTitle(id), store, shown, { before: id, after: id });
      else notify('info', 'That rewind would change no such file.');
      const unknown = card.files.flatMap((file) =>
        file.unknown && file.path === (args.path ?? file.path) ? file.path : [],
      );
      return { files: shown.map(({ path }) => path).sort(), ...(unknown.length > 0 && { unknown }) };
    }),

    command('undoRewind', { threadId }, async (args, byHand) => {
      const id = await choice.resolve(args.threadId);
      if (byHand) await confirmUndo(id, args.threadId === undefined);
      const done = await quietly('Undoing the rewind…', () => actions.undoRewind(id, unsavedFiles()));
      if (byHand) await show(id, done);
      if (byHand) mention(`Undone: ${plural(done.writes.length, 'file')} put back.`);
      return { threadId: done.threadId, ...resultOf(done) };
    }),

    command('finishRewind', { threadId, leave: flag }, async (args, byHand) => {
      const id = await choice.resolve(args.threadId);
      const done = await quietly('Rewinding…', () => actions.finishRewind(id, unsavedFiles(), args.leave));
      if (byHand) await show(id, done);
      if (byHand && done.conflicts.length > 0 && done.threadId === id) mention(conflictsIn(done));
      return { threadId: done.threadId, ...resultOf(done) };
    }),
  ];
}
