// Turning a thread of the checkout into a task, and back.
import * as z from 'zod/mini';
import { unknownWords } from '../../model/forks/authorship';
import { someOf } from '../../model/forks/snapshot';
import { text, threadId } from '../fields';
import { row } from '../row';

const Moved = z.object({ threadId, cwd: z.string(), files: z.array(z.string()) });

export const MOVE = {
  moveToWorktree: row({
    title: 'Move to Worktree…',
    palette: 'movable',
    inPages: true,
    summary:
      "Makes a thread of the checkout a task, and moves its own uncommitted changes to `files` into the worktree. In `mixed` they cannot be separated from others', so those files stay and are copied. It rejects while a turn runs in the checkout, and finishes a move that was cut off.",
    effect: 'destroys',
    asks: 'user',
    input: { threadId },
    output: z.extend(Moved, { mixed: z.array(z.string()), notice: text }),
    async plan({ moves }, args, caller) {
      const preview = await moves.preview(args.threadId);
      const thread = caller.describe(args.threadId);
      if (!preview) return { question: `Finish moving ${thread}?`, detail: 'The move was cut off.', button: 'Move' };
      const { files, mixed, unknown, staged } = preview;
      const sentences = [
        files.length > 0 ? `Its changes to ${someOf(files)} leave the checkout.` : 'No file of the checkout changes.',
        'Your own changes stay there, and commands that it left running are ended.',
        mixed.length > 0 &&
          `Its changes to ${someOf(mixed)} cannot be separated from others', so they stay too, and the worktree gets a copy.`,
        unknown.length > 0 && unknownWords(unknown),
        staged.length > 0 && `What is staged of ${someOf(staged)} stays staged.`,
      ];
      return { question: `Move ${thread} to a worktree?`, detail: sentences.filter(Boolean).join(' '), button: 'Move' };
    },
    run: ({ moves }, args, caller) => moves.move(args.threadId, caller.unsaved(), caller.kind === 'user'),
  }),
  undoMove: row({
    notWhileLanding: true,
    title: 'Undo Move',
    palette: 'moved',
    inPages: true,
    summary:
      'Takes a moved thread back to the checkout with all its work, and removes the worktree. It rejects, and changes nothing, if that work conflicts with the checkout. A branch with commits stays.',
    effect: 'destroys',
    asks: 'user',
    input: { threadId },
    output: Moved,
    plan: (_threads, args, caller) => ({
      question: `Move ${caller.describe(args.threadId)} back to the checkout?`,
      detail: 'All its work comes along as uncommitted changes, and its worktree is removed.',
      button: 'Undo Move',
    }),
    run: ({ moves }, args, caller) => moves.undo(args.threadId, caller.unsaved()),
    result: ({ branches, ...back }) => back,
  }),
};
