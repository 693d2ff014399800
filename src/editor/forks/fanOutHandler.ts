import { randomUUID } from 'node:crypto';
import { MIN_FORKS } from '../../model/forks/comparison';
import type { Place } from '../../model/messages/draft';
import { fanOutId, newThreadId } from '../../model/thread/newThread';
import type { Threads } from '../../threads/threads';
import { type Handler, handler } from '../commands/handler';
import type { ThreadChoice } from '../commands/threadChoice';
import type { Panels } from '../panel/panels';
import { chosen } from '../ui/chosen';
import type { Workspace } from '../workspace';
import { askForAccess, pickForkPoint, withOffers } from './questions';

export function fanOutHandler(threads: Threads, choice: ThreadChoice, panels: Panels, workspace: Workspace): Handler {
  const { actions, messages, newThreads } = threads;

  /** Whatever was typed there and not started is still there. */
  async function compose(id: string, place: Place): Promise<undefined> {
    const blank = Array.from({ length: MIN_FORKS }, () => ({ id: randomUUID(), text: '' }));
    await messages.drafts.update(id, (draft) => ({
      place,
      variants: [...draft.variants, ...blank.slice(draft.variants.length)],
    }));
    await panels.compose(id);
    return undefined;
  }

  return handler('fanOut', async (args, table) => {
    const { fresh, cwd: folder, base, currentFiles, fix } = args;
    if (fresh) {
      if (args.threadId !== undefined) throw new Error('Give "fresh" or "threadId", not both.');
      const cwd = folder ?? chosen(await workspace.folderForNewThread());
      if (args.variants) return table.call('fanOut', { ...args, cwd, variants: args.variants });
      return compose(newThreadId(cwd), { worktree: true, base, currentFiles, fix });
    }
    const id = await choice.resolve(args.threadId);
    if (args.variants) return table.call('fanOut', { ...args, threadId: id, variants: args.variants });

    const title = `Fan Out ${choice.describe(id)}`;
    const { beforeTurnId } = args;
    const afterTurnId = args.afterTurnId ?? (beforeTurnId ? undefined : await pickForkPoint(threads, id, title));
    // Whatever stands in the way comes up before any prompt is typed.
    const place = await withOffers(async (change) => {
      const point = { afterTurnId, beforeTurnId, currentFiles, fix, ...change, worktree: true };
      await actions.checkFork({ ...point, threadId: id });
      return point;
    }, false);
    const access = args.access ?? (await askForAccess(threads, id, title));
    await compose(fanOutId(id), place);
    if (access) await newThreads.choose(fanOutId(id), { access });
    return undefined;
  });
}
