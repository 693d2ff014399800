import { plural } from '../../base/words/plural';
import type { CommandName } from '../../commands/table';
import { someOf } from '../../model/forks/snapshot';
import type { Threads } from '../../threads/threads';
import { type Handler, handler } from '../commands/handler';
import { runByHand } from '../commands/runByHand';
import type { ThreadChoice } from '../commands/threadChoice';
import { notify } from '../ui/notifications';
import { quietly } from '../ui/progress';
import { branchWords } from './removal';

const running = (name: CommandName, threadId: string) => (): unknown => runByHand(name, { threadId });

/** Says which moves were cut off. */
export async function reportUnfinishedMoves({ catalog, files }: Threads, choice: ThreadChoice): Promise<void> {
  for (const task of files.all()) {
    const { threadId } = task;
    const move = files.operations.of(task, 'move').at(-1);
    if (!move || move.state === 'applied') continue;
    await catalog.require(threadId).catch(() => {});
    const undoing = move.state === 'undoing';
    notify('warning', `${undoing ? 'Undoing the move' : 'The move'} of ${choice.title(threadId)} was cut off.`, {
      ...(!undoing && { 'Move to Worktree…': running('moveToWorktree', threadId) }),
      'Undo Move': running('undoMove', threadId),
    });
  }
}

export function moveHandlers(choice: ThreadChoice): Handler[] {
  return [
    handler('moveToWorktree', async (args, { byHand, call }) => {
      const threadId = await choice.resolve(args.threadId);
      const moved = await quietly('Moving to a worktree…', () => call('moveToWorktree', { threadId }));
      const { files, mixed, notice } = moved;
      const said = [
        `Moved ${choice.title(threadId)} to a worktree, with its changes to ${plural(files.length, 'file')}.`,
        mixed.length > 0 && `Those to ${someOf(mixed)} could not be separated, and are still in the checkout too.`,
        notice,
      ];
      const undo = { 'Undo Move': running('undoMove', threadId) };
      if (byHand) notify(mixed.length > 0 || notice ? 'warning' : 'info', said.filter(Boolean).join(' '), undo);
      return moved;
    }),

    handler('undoMove', async (args, { byHand, call }) => {
      const threadId = await choice.resolve(args.threadId);
      const back = `${choice.title(threadId)} works in the checkout again.`;
      return quietly('Undoing the move…', () =>
        call(
          'undoMove',
          { threadId },
          { show: ({ branches }) => byHand && notify('info', back + branchWords(branches)) },
        ),
      );
    }),
  ];
}
