import { hiddenIn } from '../../../git/branch/headMove';
import { replaceIndex, requireUnlocked } from '../../../git/branch/realIndex';
import { commitPicks, type Picked, pick } from '../../../git/branch/replay';
import { type Staged, withStaged } from '../../../git/branch/staging';
import { isAncestor } from '../../../git/branch/target';
import { commitStaged, commitUnhooked, onAdvancedBranch } from '../../../git/commit';
import { type Git, type GitCall, GitError } from '../../../git/git';
import { checkedOut, type Files } from '../../../git/store/checkedOut';
import { mergeEach } from '../../../git/store/mergeEach';
import { treeDiff, withRenames } from '../../../git/treeDiff';
import { statusOf } from '../../../git/uncommitted';
import { lastWords } from '../../../model/forks/job';
import { sameEntry, someOf } from '../../../model/forks/snapshot';
import type { FolderGuard } from '../../changes/folderGuard';
import type { Operations } from '../../changes/operations';
import type { FileRecords } from '../../snapshots/fileRecords';
import type { Snapshots } from '../../snapshots/snapshots';
import type { Catalog } from '../../status/catalog';
import type { Task } from '../../storage/fileFormats';
import type { Registry } from '../registry';
import type { Reading, Standings } from '../state/standings';
import type { TaskProcesses } from '../worktrees/taskProcesses';
import type { RunningCommits } from './runningCommits';
import { requireBranch, requireSettled, updateInForce } from './settled';

/** Git made no commit, as when a hook refuses. The files and the index are as the hook left them. */
export class CommitRefusedError extends Error {
  constructor(readonly output: string) {
    const reason = lastWords(output) || 'A hook refused, and did not say why.';
    super(`Nothing was committed, and no work is lost. ${reason}`);
  }
}

export interface CommitPreview extends Pick<Staged, 'leftOut' | 'mixed'> {
  branch: string;
  /** What would be committed. */
  paths: string[];
  /** The same, with a renamed file only under its new name. */
  shown: string[];
  /** The tree that the commit would have, to be compared with the one that a check ran on. */
  tree: string;
  /** Files that the task has changed, and that are left out because Git has been told to overlook them. */
  hidden: string[];
  /** How many commits of the task's an update has left to be made again, with their own messages. */
  pending: number;
  /** False if those hold all the work, so that no message is needed. */
  isNew: boolean;
  /** It concludes the merge that an update began. */
  isMerge: boolean;
  /** The start of its diff, as text. */
  patch: string;
}

export interface CommitChoices {
  /** Inherited files whose changes are committed too. */
  include?: string[];
  /** Files that may be committed although the task's changes to them cannot be separated from inherited ones. */
  mixed?: string[];
  /** The tree that a preview gave. It rejects if the work is no longer that. */
  tree?: string;
  /** Ends the hooks. */
  signal?: AbortSignal;
  /** Runs the hooks in place of Git, on what `call` has staged. It rejects if one refuses. */
  runHooks?(call: GitCall, signal: AbortSignal): Promise<void>;
}

/** Commits a task's work on its branch. */
export interface Commit {
  /** It rejects as `commit` would for anything that can be known beforehand. */
  previewCommit(threadId: string, include?: string[]): Promise<CommitPreview>;
  commit(
    threadId: string,
    message: string,
    choices?: CommitChoices,
  ): Promise<{ commit: string; branch: string; leftOut: string[] }>;
}

interface Parts {
  catalog: Catalog;
  commits: RunningCommits;
  git: Git;
  guard: FolderGuard;
  operations: Operations;
  processes: TaskProcesses;
  records: FileRecords;
  registry: Registry;
  snapshots: Snapshots;
  standings: Standings;
}

type Prepared = Omit<CommitPreview, 'hidden' | 'patch'> &
  Pick<Reading, 'checkout' | 'head'> & {
    /** The commit that the work follows, and the pending commits that come between. */
    parent: string;
    picked: Picked | null;
  };

const PATCH_CHARACTERS = 20_000;

export function commit(parts: Parts): Commit {
  const { catalog, commits, git, guard, operations, processes, records, registry, snapshots, standings } = parts;

  /**
   * The inherited changes that the user has committed on the target since, and whether the target has gained nothing
   * else. The files then stand on the target's commit already.
   */
  async function committedSince(
    task: Task,
    { head, inherited, target }: Reading,
  ): Promise<{ paths: string[]; isAll: boolean }> {
    const [call, tip] = [{ cwd: task.worktree.folder }, target?.onto.commit];
    if (!tip || tip === head.commit || inherited.length === 0) return { paths: [], isAll: false };
    const store = snapshots.store(task.base.store);
    const given = new Map(inherited.map((each) => [each.path, each]));
    const newer = await treeDiff(git, call, head.commit, tip);
    const shared = newer.filter(({ path }) => given.has(path));
    const there = await checkedOut(
      git,
      store,
      call,
      shared.map(({ path, after }): Files[0] => [path, after]),
    );
    const steps = shared.flatMap(({ path }) => {
      const [into, change] = [there.get(path) ?? null, given.get(path)];
      return change && into !== 'oversized' ? { ...change, into } : [];
    });
    const outcomes = await mergeEach(store, steps, { root: call.cwd });
    const paths = steps.flatMap(({ path, into }) => {
      const merged = outcomes.get(path) ?? null;
      return typeof merged !== 'string' && sameEntry(merged, into) ? path : [];
    });
    const whole = steps.filter(({ into, after }) => sameEntry(into, after));
    return { paths, isAll: whole.length === newer.length && (await isAncestor(git, call.cwd, head.commit, tip)) };
  }

  /** `env` sends the new objects elsewhere than to the user's repository. */
  async function withPrepared<T>(
    task: Task,
    include: string[],
    env: GitCall['env'],
    use: (prepared: Prepared, call: GitCall) => Promise<T>,
  ): Promise<T> {
    const reading = await standings.read(task);
    const { head, checkout, target } = reading;
    const updates = operations.of(task, 'update');
    requireSettled(operations.all(task), head, await standings.conflictsOf(task, reading.lines));
    const branch = requireBranch(task, head);
    const known = [
      ...reading.inherited.map(({ path }) => path),
      ...reading.givenLarge,
      ...reading.lines.map(({ path }) => path),
    ];
    const stray = include.find((name) => !known.includes(name));
    if (stray !== undefined)
      throw new Error(
        `${stray} has no uncommitted change, so nothing was committed. Give its path from the repository's root.`,
      );
    const since = await committedSince(task, reading);
    const unstaged = {
      ...reading,
      parent: since.isAll && target && !head.merging ? target.onto.commit : head.commit,
      inherited: reading.inherited.filter(({ path }) => !include.includes(path)),
      givenLarge: reading.givenLarge.filter((name) => !include.includes(name)),
    };
    const where = { cwd: task.worktree.folder, env };
    return withStaged(git, snapshots.store(task.base.store), where, unstaged, async (staged, call) => {
      const changes = await treeDiff(git, where, unstaged.parent, staged.work);
      const paths = changes.map(({ path }) => path);
      const shown = (await withRenames(git, where, [unstaged.parent, staged.work], changes)).map(({ path }) => path);
      const pending = paths.length > 0 ? (updateInForce(updates, head)?.pending ?? []) : [];
      const { parent } = unstaged;
      const picked = pending.length > 0 ? await pick(git, { cwd: checkout, env }, pending, parent, staged.work) : null;
      const isMerge = head.merging !== null;
      const isNew = isMerge || (picked ? picked.tree !== staged.work : paths.length > 0);
      const leftOut = staged.leftOut.filter(({ path }) => !since.paths.includes(path));
      const mixed = staged.mixed.filter((name) => !since.paths.includes(name));
      const facts = { branch, checkout, head, parent, picked, paths, shown, isNew, isMerge };
      return use({ ...facts, tree: staged.work, pending: pending.length, leftOut, mixed }, call);
    });
  }

  /** Git cannot tell the task's changes to a hidden file from those that the worktree was given. */
  async function hiddenWork(task: Task): Promise<string[]> {
    const { folder } = task.worktree;
    const hidden = await hiddenIn(git, folder);
    if (hidden.size === 0) return [];
    const changed = (await statusOf(git, folder)).files.filter(({ path }) => hidden.has(path));
    if (changed.length === 0) return [];
    const files = await registry.filesOf(task);
    const own = await snapshots.store(files.store).diff(await registry.baseOf(task, files), files.tree);
    return changed.flatMap(({ path }) => (own.some((each) => each.path === path) ? path : []));
  }

  /** Rejects if there is nothing to commit. A preview is still shown if it has left-out files that the user could tick. */
  async function requireSome(task: Task, { paths, isMerge, leftOut }: Prepared, isPreview: boolean): Promise<void> {
    if (paths.length > 0 || isMerge || (isPreview && leftOut.length > 0)) return;
    const hidden = await hiddenWork(task);
    const why = hidden.length > 0 ? ` Git has been told to overlook changes to ${someOf(hidden)}.` : '';
    throw new Error(`“${catalog.title(task.threadId)}” has no changes of its own to commit.${why}`);
  }

  async function runGit(call: GitCall, what: Parameters<typeof commitStaged>[2], stop: AbortSignal): Promise<string> {
    return processes
      .supervise(call.cwd, 'commit', stop, ({ env, started }) =>
        commitStaged(git, { ...call, env: { ...call.env, ...env } }, what, started),
      )
      .catch(async (error: unknown) => {
        if (!(error instanceof GitError)) throw error;
        if (error.exitCode) throw new CommitRefusedError(error.output);
        // A hook outlives a Git that ran out of time.
        await processes.end(call.cwd, 'commit');
        throw new Error('Git was stopped, so nothing was committed. No work is lost.', { cause: error });
      });
  }

  return {
    async previewCommit(threadId, include = []) {
      const task = registry.requirePresent(threadId);
      await guard.requireIdle(task.worktree.folder, 'committing');
      const env = await snapshots.store(task.base.store).trialObjects(task.worktree.repository);
      return withPrepared(task, include, env, async (prepared, call) => {
        await requireSome(task, prepared, true);
        const { checkout: _, head: __, parent, picked, ...preview } = prepared;
        const diff = [
          'diff-tree',
          '-p',
          '--stat',
          '--find-renames',
          '--irreversible-delete',
          picked?.tree ?? parent,
          preview.tree,
        ];
        const [hidden, patch] = await Promise.all([hiddenWork(task), git.text(diff, call)]);
        return { ...preview, hidden, patch: patch.slice(0, PATCH_CHARACTERS) };
      });
    },

    commit: async (
      threadId,
      message,
      { include = [], tree, mixed: agreed = [], signal = new AbortController().signal, runHooks } = {},
    ) =>
      guard.change(registry.require(threadId).worktree.folder, 'committing', async () => {
        await commits.clearUp();
        const task = registry.requirePresent(threadId);
        return withPrepared(task, include, undefined, async (prepared, call) => {
          const { branch, checkout, head, picked, isNew, leftOut } = prepared;
          if (tree && tree !== prepared.tree)
            throw new Error('Its files have changed since they were shown, so nothing was committed.');
          await requireSome(task, prepared, false);
          if (isNew && message.trim() === '') throw new Error('The commit message is empty, so nothing was committed.');
          const mixed = prepared.mixed.filter((name) => !agreed.includes(name));
          if (mixed.length > 0) {
            throw new Error(
              `Nothing was committed: in ${someOf(mixed)}, the thread's changes cannot be separated from uncommitted ones that it was given. Pass "force": true to commit both.`,
            );
          }
          await requireUnlocked(head.gitFolder, 'nothing was committed');
          const parent = await commitPicks(git, { cwd: checkout }, picked?.picks ?? [], prepared.parent);
          const made = await commits.run(task, { head: head.commit, parent }, signal, (stop) =>
            onAdvancedBranch(git, call.cwd, head.commit, parent, async () => {
              const make = (): Promise<string> =>
                runHooks
                  ? runHooks(call, stop).then(() => commitUnhooked(git, call, message, parent))
                  : runGit(call, { message, parent, checkout }, stop);
              const tip = isNew ? await make() : parent;
              // The commit is made, even if another Git keeps the index locked.
              const index = call.env?.GIT_INDEX_FILE ?? '';
              while (!(await replaceIndex(head.gitFolder, index).catch(() => true)));
              return tip;
            }),
          );
          await records.tasks.update(threadId, (now) => ({ ...(now ?? task), commit: made }));
          return { commit: made, branch, leftOut: leftOut.map(({ path }) => path) };
        });
      }),
  };
}
