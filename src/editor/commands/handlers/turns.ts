import type { Args } from '../../../commands/table';
import { type Handler, handler } from '../handler';
import type { Submission } from '../submission';
import type { ThreadChoice } from '../threadChoice';

/** Sending messages, and acting on a running turn. */
export function turnHandlers(choice: ThreadChoice, submission: Submission): Handler[] {
  return [
    ...(['send', 'steer', 'queue'] as const).map((intent) =>
      handler(intent, (args, table) => submission.submit(table, intent, args, () => args.context)),
    ),
    handler('stop', (args, table) =>
      choice.act(
        args.threadId,
        (threadId) => table.call('stop', { threadId }),
        ({ wasRunning }) => (wasRunning ? 'Stopped' : 'Nothing is running in'),
        { final: table.byHand },
      ),
    ),
    // An approval is never given for a thread that was guessed.
    handler('answer', (args, table) => table.call('answer', args as Args<'answer'>)),
  ];
}
