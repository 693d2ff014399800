import { killGroup } from '../../../codex/process';
import { headOf, statusLines } from '../../../git/branch/status';
import { type Git, GitError } from '../../../git/git';
import { lastWords } from '../../../model/forks/job';
import type { Registry } from '../registry';
import type { Standings } from '../state/standings';

/** Git gets no terminal, and neither it nor a credential manager may ask for a password. */
const UNASKED = { GIT_TERMINAL_PROMPT: '0', GCM_INTERACTIVE: 'never', SSH_ASKPASS_REQUIRE: 'never' };

/** What an update of a task could bring besides the commits that are here. */
export interface UpdateOffer {
  onto: string | null;
  remote: string | null;
  /** The files with uncommitted changes in the user's checkout, if that is on the target. */
  uncommitted: string[];
}

export interface Upstream {
  updateOffer(threadId: string): Promise<UpdateOffer>;
  /** Fetches the remote of each task's target, once, with the user's own Git. A target with none is passed over. */
  fetchTargets(threadIds: string[], signal?: AbortSignal): Promise<void>;
}

export function upstream({
  git,
  registry,
  standings,
}: {
  git: Git;
  registry: Registry;
  standings: Standings;
}): Upstream {
  async function fetch(cwd: string, remote: string, signal: AbortSignal | undefined): Promise<void> {
    signal?.throwIfAborted();
    let leader: number | undefined;
    const end = (): void => killGroup(leader, 'SIGTERM');
    signal?.addEventListener('abort', end);
    const args = ['fetch', '--quiet', '--no-auto-gc', '--no-recurse-submodules', '--', remote];
    try {
      await git.withHooks(args, { cwd, env: UNASKED, input: '', isOnline: true }, (pid) => {
        leader = pid;
        if (signal?.aborted) end();
      });
    } catch (error) {
      signal?.throwIfAborted();
      if (!(error instanceof GitError)) throw error;
      const advice = 'Check that you are online and that "git fetch" needs no password, or update without fetching.';
      const said = lastWords(error.output.replace(/\n\n[\s\S]*/, '')) || error.message;
      throw new Error(`${remote} could not be fetched, so nothing was updated. ${advice} Git said: ${said}`);
    } finally {
      signal?.removeEventListener('abort', end);
    }
    signal?.throwIfAborted();
  }

  return {
    async updateOffer(threadId) {
      const { checkout, target } = await standings.targetOf(registry.requirePresent(threadId));
      const head = await headOf(git, checkout).catch(() => null);
      const isOnTarget = target && head?.branch === target.name && !head.underWay;
      const lines = isOnTarget ? await statusLines(git, checkout, 'dirty').catch(() => []) : [];
      const uncommitted = lines.flatMap(({ path, isRepository }) => (isRepository ? [] : path));
      return { onto: target?.onto.name ?? null, remote: target?.remote ?? null, uncommitted };
    },

    async fetchTargets(threadIds, signal) {
      const fetched = new Set<string>();
      for (const task of threadIds.map((id) => registry.requirePresent(id))) {
        const { checkout, target } = await standings.targetOf(task);
        const key = JSON.stringify([task.worktree.repository, target?.remote]);
        if (target?.remote && !fetched.has(key)) await fetch(checkout, target.remote, signal);
        fetched.add(key);
      }
    },
  };
}
