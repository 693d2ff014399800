// The plainest form of `send`, `steer` and `queue`, as scripts write it, goes to the keeper that runs the thread's turn.
// Loading the shared bundle and joining the thread would take four times as long as the steer itself.
import { randomUUID } from 'node:crypto';
import { parseArgs } from 'node:util';
import type { Intent } from '../model/messages/message';
import { isWholeId } from '../model/thread/id';
import { askKeepers } from '../threads/errand';
import { CODEX_MARKS } from './codexMarks';
import { EXIT, messageWords, statusOfMessage } from './outcome';

const OPTIONS = { json: { type: 'boolean' }, 'message-id': { type: 'string', multiple: true } } as const;

function parse(
  args: string[],
): ReturnType<typeof parseArgs<{ options: typeof OPTIONS; allowPositionals: true }>> | null {
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch {
    return null;
  }
}

/** Resolves to the exit status, or else to the arguments with which the call is to be made the ordinary way. */
export async function shortCut(intent: Intent, args: string[]): Promise<number | string[]> {
  const call = parse(args);
  const [threadId = '', ...words] = call?.positionals ?? [];
  const { json, 'message-id': [given, second] = [] } = call?.values ?? {};
  // Only the ordinary way can tell whether a command of Codex's is inside its sandbox.
  if (!isWholeId(threadId) || second !== undefined || CODEX_MARKS.some((name) => process.env[name])) return args;
  const messageId = given ?? randomUUID();
  const answer = await askKeepers(process.env, { intent, threadId, text: words.join(' '), messageId });
  if (!answer) return given === undefined ? ['--message-id', messageId, ...args] : args;

  const { flushed, print, printJson, tell } = await import('./terminal');
  if ('notSent' in answer) tell({ text: 'error: ', style: 'red' }, answer.notSent);
  else if (json) printJson(answer.message);
  else print(messageWords(intent, answer.message), '\n');
  await flushed();
  return 'notSent' in answer ? EXIT.failure : statusOfMessage(answer.message);
}
