import { headOf, statusLines } from '../../../git/branch/status';
import type { Git } from '../../../git/git';
import type { Registry } from '../registry';
import type { Standings } from '../state/standings';
import { online } from './online';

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
  /** Pushes the task's target, and nothing else, to its upstream. It never forces. */
  pushTarget(threadId: string, signal?: AbortSignal): Promise<{ branch: string; remote: string }>;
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
  function fetch(cwd: string, remote: string, signal: AbortSignal | undefined): Promise<string> {
    const args = ['fetch', '--quiet', '--no-auto-gc', '--no-recurse-submodules', '--', remote];
    const advice = 'Check that you are online and that "git fetch" needs no password, or update without fetching.';
    return online(
      git,
      { cwd, signal },
      args,
      () => `${remote} could not be fetched, so nothing was updated. ${advice}`,
    );
  }

  return {
    async pushTarget(threadId, signal) {
      const { checkout: cwd, target } = await standings.targetOf(registry.require(threadId));
      const format = '--format=%(upstream:remoteref)';
      const to = target?.remote && (await git.text(['for-each-ref', format, target.ref], { cwd }));
      if (!target?.remote || !to)
        throw new Error(
          `${target?.name ?? 'The target'} has no upstream, so nothing was pushed. Publish it from Source Control first.`,
        );
      const { name: branch, remote, ref } = target;
      const args = [
        '-c',
        'advice.pushUpdateRejected=false',
        'push',
        '--quiet',
        '--no-follow-tags',
        '--',
        remote,
        `${ref}:${to}`,
      ];
      await online(git, { cwd, signal }, args, (output) =>
        /\((fetch first|non-fast-forward)\)/.test(output)
          ? `${remote} has commits that ${branch} lacks, so nothing was pushed. Pull, and then push again.`
          : `${branch} was not pushed. Check that you are online, may push to it, and that "git push" needs no password.`,
      );
      return { branch, remote };
    },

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
