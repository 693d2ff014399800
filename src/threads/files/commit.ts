import {
  commitStaged,
  currentBranch,
  isMerging,
  type OwnWork,
  onAdvancedBranch,
  type Staged,
  withStaged,
} from '../../git/commit';
import { type Git, GitError } from '../../git/git';
import { lastWords } from '../../model/forks/job';
import { someOf } from '../../model/forks/snapshot';
import type { Catalog } from '../status/catalog';
import type { WorktreeFork } from '../storage/fileFormats';
import type { FileRecords } from './fileRecords';
import type { FolderGuard } from './folderGuard';
import { usersCheckout } from './lineage';
import { ownWork } from './ownWork';
import type { RunningCommits } from './runningCommits';
import type { Snapshots } from './snapshots';
import type { TaskProcesses } from './taskProcesses';
import { requireUpdateDone } from './update';
import type { WorktreeForks } from './worktreeForks';

/** Git made no commit, as when a hook refuses. The files and the index are as the hook left them. */
export class CommitRefusedError extends Error {
  constructor(readonly output: string) {
    const reason = lastWords(output) || 'A hook refused, and did not say why.';
    super(`Nothing was committed, and no work is lost. ${reason}`);
  }
}

/** Commits a worktree's own work on its branch. */
export interface Commit {
  /**
   * What a commit would hold, less the `kept` files' changes, which went to the checkout before an update. It rejects as
   * `commit` would for anything that can be known beforehand.
   */
  previewCommit(threadId: string): Promise<Staged & { branch: string; kept: string[] }>;
  /** `mixed` names the files that may be committed together with changes that are not the thread's own. The signal ends its hooks. */
  commit(
    threadId: string,
    message: string,
    mixed?: string[],
    signal?: AbortSignal,
  ): Promise<{ commit: string; branch: string }>;
}

interface Parts {
  catalog: Catalog;
  commits: RunningCommits;
  forks: WorktreeForks;
  git: Git;
  guard: FolderGuard;
  processes: TaskProcesses;
  records: FileRecords;
  snapshots: Snapshots;
}

export function commit(parts: Parts): Commit {
  const { catalog, commits, forks, git, guard, processes, records, snapshots } = parts;

  async function prepare(threadId: string): Promise<{ fork: WorktreeFork; work: OwnWork; branch: string }> {
    const fork = forks.requirePresent(threadId);
    const files = await forks.filesOf(fork);
    await requireUpdateDone(parts, fork, files);
    if (await isMerging(git, files.root))
      throw new Error('A merge is under way in the worktree, so nothing was committed. Finish or abort it first.');
    const branch = await currentBranch(git, files.root);
    if (!branch) throw new Error(`The worktree is on no branch. Run "git switch ${fork.worktree.branch}" there first.`);
    return { fork, work: await ownWork(parts, fork, files), branch };
  }

  function requireSome(threadId: string, { paths, hidden }: Staged): void {
    const why = hidden.length > 0 ? ` Git has been told to overlook changes to ${someOf(hidden)}.` : '';
    if (paths.length === 0) throw new Error(`“${catalog.title(threadId)}” has no changes of its own to commit.${why}`);
  }

  return {
    async previewCommit(threadId) {
      await guard.requireIdle(forks.require(threadId).worktree.folder, 'committing');
      const { fork, work, branch } = await prepare(threadId);
      const store = snapshots.store(fork.base.store);
      const staged = await withStaged(git, store, work, async (found) => found);
      requireSome(threadId, staged);
      const keeps = fork.updates.flatMap((step) => step.keeps);
      const written = (await Promise.all(keeps.map(({ before, after }) => store.diff(before, after)))).flat();
      return { ...staged, branch, kept: staged.given.filter((name) => written.some(({ path }) => path === name)) };
    },

    commit: async (threadId, message, agreed = [], signal = new AbortController().signal) =>
      guard.change(forks.require(threadId).worktree.folder, 'committing', async () => {
        if (message.trim() === '') throw new Error('The commit message is empty, so nothing was committed.');
        await commits.clearUp();
        const { fork, work, branch } = await prepare(threadId);
        return withStaged(git, snapshots.store(fork.base.store), work, async (staged, call) => {
          requireSome(threadId, staged);
          const mixed = staged.mixed.filter((name) => !agreed.includes(name));
          if (mixed.length > 0) {
            throw new Error(
              `Nothing was committed: in ${someOf(mixed)}, the thread's changes cannot be separated from uncommitted ones that it was given. Pass "force": true to commit both.`,
            );
          }
          const checkout = await usersCheckout(records.forks, fork.sourceRoot, fork.worktree.repository);
          const made = await commits.run(fork, work, signal, (stop) =>
            onAdvancedBranch(git, work, () =>
              processes
                .supervise(call.cwd, 'commit', stop, ({ env, started }) =>
                  commitStaged(git, { ...call, env: { ...call.env, ...env } }, message, checkout, started),
                )
                .catch(async (error: unknown) => {
                  if (!(error instanceof GitError)) throw error;
                  if (error.exitCode) throw new CommitRefusedError(error.output);
                  // A hook outlives a Git that ran out of time.
                  await processes.end(call.cwd, 'commit');
                  throw new Error('Git was stopped, so nothing was committed. No work is lost.', { cause: error });
                }),
            ),
          );
          const worktree = { ...fork.worktree, commit: work.start };
          await records.forks.update(threadId, (now) => ({ ...(now ?? fork), worktree, commit: made }));
          return { commit: made, branch };
        });
      }),
  };
}
