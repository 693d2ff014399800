import { killGroup } from '../../../codex/process';
import { type Git, type GitCall, GitError } from '../../../git/git';
import { lastWords } from '../../../model/forks/job';

/** Git gets no terminal, and neither it nor a credential manager may ask for a password. */
const UNASKED = { GIT_TERMINAL_PROMPT: '0', GCM_INTERACTIVE: 'never', SSH_ASKPASS_REQUIRE: 'never' };

/**
 * Runs the user's own Git against a remote, and gives what it and the remote said. `failure` says what did not happen, and
 * what to do about it.
 */
export async function online(
  git: Git,
  { cwd, env, signal }: Pick<GitCall, 'cwd' | 'env'> & { signal?: AbortSignal },
  args: string[],
  failure: (output: string) => string,
): Promise<string> {
  signal?.throwIfAborted();
  let leader: number | undefined;
  const end = (): void => killGroup(leader, 'SIGTERM');
  signal?.addEventListener('abort', end);
  try {
    const said = await git.withHooks(args, { cwd, env: { ...env, ...UNASKED }, input: '', isOnline: true }, (pid) => {
      leader = pid;
      if (signal?.aborted) end();
    });
    signal?.throwIfAborted();
    return said;
  } catch (error) {
    signal?.throwIfAborted();
    if (!(error instanceof GitError)) throw error;
    const said = lastWords(error.output.replace(/\n\n[\s\S]*/, '')) || error.message;
    throw new Error(`${failure(error.output)} Git said: ${said}`);
  } finally {
    signal?.removeEventListener('abort', end);
  }
}
