import type { EditorArgs } from '../../commands/table';
import type { ProviderModel } from '../../model/thread/modelChoice';
import type { Access } from '../../model/thread/thread';
import type { Threads } from '../../threads/threads';
import { type Handler, handler, type Table } from '../commands/handler';
import type { ThreadChoice } from '../commands/threadChoice';
import type { Panels } from '../panel/panels';
import { notify } from '../ui/notifications';
import { askForWords, draftIn } from '../ui/prompts';
import { offeringTodaysProvider } from './providerOffer';
import { afterTurn, askForAccess, askForWorktree, pickForkPoint, pickTurn, withOffers } from './questions';

interface Wish {
  threadId: string;
  worktree?: boolean;
  access?: Access;
}

/** What the user can be asked to change about a fork that cannot be made as it was asked for. */
type Changes = Omit<Wish, 'threadId'> & { currentFiles?: true } & Partial<ProviderModel>;

export function forkHandlers(threads: Threads, choice: ThreadChoice, panels: Panels): Handler[] {
  async function make<Made>(table: Table, wish: Wish, call: (changes: Changes) => Promise<Made>): Promise<Made> {
    if (!table.byHand) return call({});
    const title = `Fork ${choice.describe(wish.threadId)}`;
    const asked = wish.worktree && !wish.access ? await askForAccess(threads, wish.threadId, title) : undefined;
    // Without a worktree, writing would mean writing to the source's files.
    const accessWith = (worktree = true): Access | undefined => wish.access ?? (worktree ? asked : undefined);
    return withOffers(
      (change) => offeringTodaysProvider((today) => call({ ...change, ...today, access: accessWith(change.worktree) })),
      true,
    );
  }

  function show(table: Table, fork: { threadId: string; notice?: string }, draft = ''): void {
    if (table.byHand) void panels.compose(fork.threadId, draft);
    else panels.open(fork.threadId).compose(draft);
    if (fork.notice) notify('info', fork.notice);
  }

  async function fork(args: EditorArgs<'fork'>, table: Table): Promise<unknown> {
    const request = { ...args, threadId: await choice.resolve(args.threadId) };
    if (table.byHand) {
      const title = `Fork ${choice.describe(request.threadId)}`;
      if (!args.afterTurnId && !args.beforeTurnId)
        request.afterTurnId = await pickForkPoint(threads, request.threadId, title);
      const files = args.worktree ? 'It gets its own branch and folder.' : 'It shares its files with the source.';
      const prompt = `Name the fork, or leave this empty. ${files}`;
      const point = request.afterTurnId ? await afterTurn(threads, request.threadId, request.afterTurnId) : '';
      request.name = await askForWords(
        { title: `${title}${point}`, prompt, placeholder: 'Name (optional)', mayBeEmpty: true },
        draftIn(threads.messages.drafts, `fork-${request.threadId}`),
      );
    }
    const made = await make(table, request, (changes) => table.call('fork', { ...request, ...changes }));
    if (table.byHand || args.threadId === undefined) show(table, made);
    return made;
  }

  return [
    handler('fork', fork),
    handler('forkIntoWorktree', (args, table) => fork({ ...args, worktree: true }, table)),

    handler('implementPlan', async (args, table) => {
      const request = { ...args, threadId: await choice.resolve(args.threadId) };
      if (!args.inFork) return table.call('implementPlan', request);
      const made = await make(table, request, (changes) => table.call('implementPlan', { ...request, ...changes }));
      if (table.byHand) show(table, made);
      return made;
    }),

    handler('editAndFork', async (args, table) => {
      const threadId = await choice.resolve(args.threadId);
      const title = `Edit & Fork ${choice.describe(threadId)}`;
      const turnId = args.turnId ?? (await pickTurn(threads, threadId, title, 'The prompt to edit')).id;
      const hasChoice = table.byHand && (await threads.files.hasStartSnapshot(threadId, turnId));
      const request = {
        ...args,
        threadId,
        turnId,
        worktree: args.worktree ?? (hasChoice && (await askForWorktree(title))),
      };
      const made = await make(table, request, (changes) => table.call('editAndFork', { ...request, ...changes }));
      show(table, made, made.prompt);
      return made;
    }),
  ];
}
