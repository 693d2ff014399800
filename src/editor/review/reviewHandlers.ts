import type { Attention } from '../../threads/threads';
import { type Handler, handler } from '../commands/handler';
import type { ThreadChoice } from '../commands/threadChoice';
import type { OpenReviews } from './openReviews';

/** Reading a thread's changes. */
export function reviewHandlers(choice: ThreadChoice, open: OpenReviews, attention: Attention): Handler[] {
  return [
    handler('reviewChanges', async (args) => {
      const id = await choice.resolve(args.threadId);
      const { changes } = await open.open(id);
      attention.markRead(id);
      return { files: changes.map(({ path }) => path) };
    }),
  ];
}
