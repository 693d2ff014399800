// The keeper's side of `src/threads/errand.ts`.
import * as z from 'zod/mini';
import { parseJson } from '../base/json';
import type { Errand, ErrandAnswer } from '../threads/errand';
import type { Connections } from '../threads/live/servers/connections';
import { NotSentError, type Sender } from '../threads/messages/sender';

const Request: z.ZodMiniType<Errand> = z.object({
  intent: z.enum(['send', 'steer', 'queue']),
  threadId: z.string(),
  text: z.string(),
  messageId: z.string(),
});

/** If the message was not saved, the answer is empty. The shell then makes the call itself, and has the words for a wrong one. */
export async function runErrand(
  { connections, sender }: { connections: Connections; sender: Sender },
  request: string,
): Promise<string> {
  const errand = Request.safeParse(parseJson(request)).data;
  const on = errand && connections.loaded.get(errand.threadId);
  if (!errand || !on?.active || !on.server.transport.isChild) return '';
  const answer: ErrandAnswer | null = await sender.submitAndConfirm(errand.intent, errand).then(
    (message) => ({ message }),
    (error: unknown) => (error instanceof NotSentError ? { notSent: error.message } : null),
  );
  return answer ? JSON.stringify(answer) : '';
}
