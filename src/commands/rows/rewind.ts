// Taking a thread and its files back to before a turn.
import * as z from 'zod/mini';
import { plural } from '../../base/words/plural';
import type { Rewound } from '../../threads/threads';
import { Changed, changedBy, flag, leaveOut, paths, text, textOrNull, texts, threadId } from '../fields';
import { row } from '../row';

const Restored = z.extend(Changed, { threadId });

function restored(done: Rewound): z.infer<typeof Restored> {
  return { threadId: done.threadId, ...changedBy(done) };
}

export const REWIND = {
  rewind: row({
    title: 'Rewind…',
    notWhileLanding: true,
    palette: 'unarchived',
    icon: 'discard',
    inPages: true,
    summary:
      "Goes back to before `turnId`. `files` and `conversation` default to true. `leaveOut` lists files that stay as they are, or is `true` for all that are not known to be the turns'. It rejects while a turn runs, unless `stop` is true, and if the last turn is not the `lastTurnId` that was given. The backup is null if the conversation stays. With `inFork` the backup is the thread itself, and `threadId` is the fork. Without a `turnId`, it asks for the turn and shows the card.",
    effect: 'destroys',
    input: {
      threadId,
      turnId: z.string(),
      files: flag,
      conversation: flag,
      inFork: flag,
      stop: flag,
      lastTurnId: text,
      leaveOut,
    },
    output: z.extend(Changed, { backupThreadId: textOrNull, threadId: text }),
    async plan({ actions }, args, caller) {
      const { turns, files, notes } = (await actions.previewRewind(args.threadId, args.turnId, caller.unsaved()))
        .preview;
      const isLeftOut = ({ path, unknown }: (typeof files)[number]): boolean =>
        Array.isArray(args.leaveOut) ? args.leaveOut.includes(path) : args.leaveOut === true && unknown;
      const lines = [
        ...(args.conversation === false ? [] : [`It drops ${plural(turns.length, 'turn')}.`]),
        ...(args.files === false ? [] : files.filter((file) => !isLeftOut(file))).map(
          ({ kind, path, unknown }) => `${kind} ${path}${unknown ? " (not known to be the turns')" : ''}`,
        ),
        ...notes,
      ];
      return { question: `Rewind ${caller.describe(args.threadId)}?`, detail: lines.join('\n'), button: 'Rewind' };
    },
    run: ({ actions }, args, caller) => actions.rewind(args, caller.unsaved()),
    result: (done, args) => ({
      ...changedBy(done),
      backupThreadId: done.wholeId,
      ...(done.threadId !== args.threadId && { threadId: done.threadId }),
    }),
  }),
  undoRewind: row({
    title: 'Undo Rewind',
    notWhileLanding: true,
    palette: 'rewound',
    inPages: true,
    summary: 'Puts the files back, and returns the thread that has the whole history.',
    effect: 'destroys',
    asks: 'user',
    input: { threadId },
    output: Restored,
    async plan({ catalog, files }, { threadId }, { describe }) {
      const state = files.rewinds.stateOf(threadId);
      if (!state) return null;
      const hasGoneOn = state.type === 'made' && ((await catalog.lastTurn(threadId))?.id ?? null) !== state.lastTurnId;
      const fate =
        state.withFiles && state.conversation !== 'stay'
          ? "Its later turns' changes are taken out of the files, and yours stay."
          : 'What has been changed since the rewind stays in the files.';
      const handsOver =
        files.taskOf(threadId) && state.conversation === 'revert'
          ? ', but its title and its worktree go back to the whole history'
          : '';
      const detail = hasGoneOn ? `This thread keeps its turns${handsOver}. ${fate}` : '';
      return { question: `Undo the rewind of ${describe(threadId)}?`, detail, button: 'Undo Rewind', hasGoneOn };
    },
    run: ({ actions }, args, caller) => actions.undoRewind(args.threadId, caller.unsaved()),
    result: restored,
  }),
  finishRewind: row({
    title: 'Finish Rewind',
    palette: 'rewound',
    inPages: true,
    summary: 'Finishes a rewind that was cut off, or else tries its conflicts again. `leave` gives those up.',
    effect: 'destroys',
    input: { threadId, leave: flag },
    output: Restored,
    plan: (_threads, { threadId, leave }, { describe }) => ({
      question: `Finish the rewind of ${describe(threadId)}?`,
      detail: leave
        ? 'The files that conflict stay as they are.'
        : 'The files that it has not yet put back are changed.',
      button: 'Finish Rewind',
    }),
    run: ({ actions }, args, caller) => actions.finishRewind(args.threadId, caller.unsaved(), args.leave),
    result: restored,
  }),
  showRewindChanges: row({
    title: 'Show What a Rewind Would Change…',
    palette: 'never',
    inPages: true,
    summary: "Opens the diff, and changes nothing. `unknown` is there if some files are not known to be the turns'.",
    effect: 'reads',
    input: { threadId, turnId: z.string(), path: text },
    output: z.object({ files: paths, unknown: texts }),
  }),
};
