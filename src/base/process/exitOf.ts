import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ResultPromise } from 'execa';

/** What a process has left running can keep its output open for good. */
const LAST_OUTPUT_MS = 500;

/** Resolves to a process's exit code once it has exited, whatever it has left running. It must not `reject` itself. */
export async function exitOf(child: ResultPromise): Promise<number> {
  const failure = child.then(({ originalMessage }) => [null, null, originalMessage]);
  const [code, killedBy, cause] = await Promise.race([once(child, 'exit'), failure]);
  await Promise.race([child, sleep(LAST_OUTPUT_MS)]);
  if (typeof code === 'number') return code;
  throw new Error(killedBy ? `It was ended by ${killedBy}.` : `It could not be started: ${cause}`);
}
