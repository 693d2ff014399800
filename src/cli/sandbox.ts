// A command that a model runs in Codex's sandbox can neither reach a keeper nor write a record.
import { once } from 'node:events';
import { accessSync, constants, existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { homedir } from 'node:os';
import { recordsFolder } from '../threads/threads';
import { CODEX_MARKS } from './codexMarks';

export const IN_SANDBOX =
  "This runs inside Codex's sandbox, which lets it neither reach Codex nor write its records, so nothing was done. Run it outside the sandbox, or give the thread the tools of `codex-threads mcp`.";

/** These need only Codex's files. */
export const WORK_IN_SANDBOX = ['list', 'read', 'find', 'export', 'currentThread'];

/**
 * Codex's variables do not tell: in 0.177, a command that the user has let out of the sandbox has the same ones. They are
 * taken out of `env`, as a keeper would pass them on to other threads.
 */
export async function isInSandbox(env: NodeJS.ProcessEnv): Promise<boolean> {
  if (!CODEX_MARKS.some((name) => env[name])) return false;
  for (const name of CODEX_MARKS) delete env[name];
  const server = createServer();
  try {
    accessSync(existsSync(recordsFolder(env)) ? recordsFolder(env) : homedir(), constants.W_OK);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return false;
  } catch {
    return true;
  } finally {
    server.close();
  }
}
