import * as vscode from 'vscode';
import { plural } from '../../base/words/plural';
import type { CommandName, PlanOf } from '../../commands/table';
import { conflictsIn } from '../../model/forks/snapshot';
import { CannotRevertError, type Rewound, type Threads } from '../../threads/threads';
import { type Handler, handler } from '../commands/handler';
import { runByHand } from '../commands/runByHand';
import type { ThreadChoice } from '../commands/threadChoice';
import { pickTurn } from '../forks/questions';
import type { Panels } from '../panel/panels';
import { confirm, confirmPlan, mention, notify } from '../ui/notifications';
import { quietly } from '../ui/progress';
import { offerToResolve } from './conflictHandlers';
import type { Diffs } from './diffs';
import { unsavedFiles } from './unsavedFiles';

/** Says which rewinds were cut off. */
export async function reportUnfinishedRewinds({ catalog, files }: Threads, choice: ThreadChoice): Promise<void> {
  for (const id of files.rewinds.unfinished()) {
    await catalog.require(id).catch(() => {});
    const undoing = files.rewinds.stateOf(id)?.type === 'undoUnfinished';
    const run = (name: CommandName) => (): unknown => runByHand(name, { threadId: id });
    notify('warning', `${undoing ? 'Undoing the rewind' : 'The rewind'} of ${choice.title(id)} was cut off.`, {
      Finish: run('finishRewind'),
      ...(!undoing && { Undo: run('undoRewind') }),
    });
  }
}

export function rewindHandlers(threads: Threads, choice: ThreadChoice, panels: Panels, diffs: Diffs): Handler[] {
  const { actions, catalog } = threads;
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

  /** Opens the thread's panel, whose banner says what became of its last rewind. */
  async function show(id: string, done: Rewound): Promise<void> {
    await diffs.close(diffTitle(id));
    const inView = panels.inView(done.threadId);
    (inView ?? panels.open(done.threadId)).compose('');
    // An Undo's conflicts are on the rewound thread's record, but the user is now looking at another thread, so a
    // notification offers them.
    if (done.conflicts.length > 0 && done.threadId !== id) offerToResolve(done.wholeId ? done.threadId : id, done);
  }

  return [
    handler('rewind', async ({ turnId, ...args }, { byHand, call }) => {
      const id = await choice.resolve(args.threadId);
      if (turnId === undefined || (byHand && args.lastTurnId === undefined)) return preview(id, turnId);
      const showing = { show: (done: Rewound): unknown => byHand && show(id, done) };
      return quietly('Rewinding…', () => call('rewind', { ...args, threadId: id, turnId }, showing)).catch(
        (error: unknown) =>
          byHand && error instanceof CannotRevertError ? preview(id, turnId, error.why) : Promise.reject(error),
      );
    }),

    handler('showRewindChanges', async (args) => {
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

    handler('undoRewind', async (args, { byHand, call }) => {
      const threadId = await choice.resolve(args.threadId);
      const caller = {
        // Its own button needs no question, unless the thread has had turns since.
        confirm: async (plan: PlanOf<'undoRewind'>) =>
          (args.threadId !== undefined && !plan.hasGoneOn) || confirmPlan(plan),
        show: (done: Rewound): unknown => byHand && show(threadId, done),
      };
      const undone = await quietly('Undoing the rewind…', () => call('undoRewind', { threadId }, caller));
      if (byHand) mention(`Undone: ${plural(undone.files.length, 'file')} put back.`);
      return undone;
    }),

    handler('finishRewind', async (args, { byHand, call }) => {
      const threadId = await choice.resolve(args.threadId);
      async function report(done: Rewound): Promise<void> {
        await show(threadId, done);
        if (done.conflicts.length > 0 && done.threadId === threadId) mention(conflictsIn(done));
      }
      return quietly('Rewinding…', () => call('finishRewind', { ...args, threadId }, byHand ? { show: report } : {}));
    }),
  ];
}
