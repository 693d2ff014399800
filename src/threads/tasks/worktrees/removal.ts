import fs from 'node:fs/promises';
import { exists } from '../../../base/disk/userPath';
import { messageOf } from '../../../base/log';
import { MAX_FILE_BYTES, statOf } from '../../../git/disk';
import { fields } from '../../../git/git';
import { recordGiven } from '../../../git/removal/ignoredFiles';
import {
  copyToRemains,
  deleteAll,
  gitStateOf,
  reduceToRemains,
  remainsOf,
  rubbishOf,
  saveGitState,
} from '../../../git/removal/remains';
import { gitFolderOf, headIn, prepareRemoval, type RemainingBranch } from '../../../git/removal/removal';
import { privateModes } from '../../../git/store/privateFiles';
import { someOf } from '../../../model/forks/snapshot';
import type { FolderGuard } from '../../changes/folderGuard';
import { recordedBase, unlistedIn } from '../../changes/unkept';
import type { Task } from '../../storage/fileFormats';
import { keepBase } from '../state/bases';
import type { Standings } from '../state/standings';
import { type HoldingParts, type Holdings, holdingsOf } from './holdings';

/**
 * If the worktree has more ignored files than this that are the same in the checkout, they are taken for dependencies,
 * which Restore copies afresh.
 */
const FEW_IGNORED = 200;

/** What exists only in a worktree could not be kept for Restore. */
export class NoCopyError extends Error {
  constructor(readonly why: string) {
    super(
      `The worktree was not removed, because what only it has could not be kept: ${why} Pass "withoutCopy": true to remove it all the same.`,
    );
  }
}

export interface RemovalSteps {
  /** Runs once what exists nowhere else has been kept, unless the disk has no room for a copy. */
  beforeRemoval?(): Promise<void>;
  /** Goes on even if that cannot be kept. */
  withoutCopy?: boolean;
}

/** Removes a worktree so that it can be restored. */
export interface Removal {
  /** The paths of its changes that are on no ref and in no other checkout now. It rejects if that cannot be told. */
  onlyIn(threadId: string): Promise<string[]>;
  /** Whether it has any such change, or may have. */
  hasUnkeptWork(threadId: string): Promise<boolean>;
  /** Without `force`, it refuses one that has. */
  removeWorktree(threadId: string, force: boolean, steps?: RemovalSteps): Promise<RemainingBranch[]>;
  /** Makes it again in the same folder, with the files as they were when it was removed. `notice` says what differs. */
  restoreWorktree(threadId: string): Promise<{ notice?: string }>;
}

type Parts = HoldingParts & { guard: FolderGuard; standings: Standings };
type Last = NonNullable<Task['last']>;
type Ending = Pick<Task, 'commit'> & { last: Last };

function isDiskFull(error: unknown): boolean {
  const { code, syscall } = error as NodeJS.ErrnoException;
  // Node's recursive `mkdir` reports a full disk as ENOENT.
  return code === 'ENOSPC' || code === 'EDQUOT' || (code === 'ENOENT' && syscall === 'mkdir');
}

const succeeds = (work: Promise<unknown>): Promise<boolean> =>
  work.then(
    () => true,
    () => false,
  );

export function removal(parts: Parts, taskOf: (threadId: string) => Task): Removal {
  const { catalog, git, guard, records, snapshots, worktrees } = parts;

  /** The best record of a worktree's files when they cannot be read: those of its last Keep, or else its base. */
  async function knownFiles(task: Task): Promise<Last> {
    const kept = parts.operations.of(task, 'keep').at(-1);
    const base = kept?.base ?? (await recordedBase(parts, task).catch(() => task.base)).tree;
    return { ...task.base, tree: kept?.tree ?? base, base, unlisted: [] };
  }

  async function snapshotOf(task: Task): Promise<Ending> {
    const files = await worktrees.filesIn(task.worktree);
    const standing = await parts.standings.of(task);
    const base = await keepBase(parts, task, files, standing);
    const trees = [base, (await knownFiles(task)).tree];
    const changes = await Promise.all(trees.map((tree) => snapshots.store(files.store).diff(tree, files.tree)));
    return {
      last: { ...files, base, unlisted: await unlistedIn(task.worktree.folder, changes.flat()) },
      commit:
        ['committed', 'pushed', 'landed'].includes(standing.place) && standing.work === standing.head.tree
          ? files.head
          : null,
    };
  }

  /** The files and folders that neither the commit nor this snapshot has. */
  async function namesToRetain(folder: string, holdings: Holdings, snapshot?: Last): Promise<string[]> {
    const { files, ignored, onlyHere, repositories } = holdings;
    const listing =
      snapshot && snapshots.store(snapshot.store).run(['ls-tree', '-r', '-z', '--name-only', snapshot.tree]);
    const stored = new Set(listing && fields(await listing));
    const names = [
      ...files.flatMap(({ path: name, disk }) => (disk && !stored.has(name) ? name : [])),
      ...repositories,
    ];
    const only = new Set(onlyHere);
    for (const name of ignored) {
      const isCheap = ignored.length <= FEW_IGNORED && ((await statOf(folder, name))?.size ?? 0) <= MAX_FILE_BYTES;
      if (isCheap || only.has(name)) names.push(name);
    }
    const present = await Promise.all(names.map((name) => statOf(folder, name)));
    return [...new Set(names.filter((_name, at) => present[at]))];
  }

  async function keepState({ worktree }: Task, holdings: Holdings | null): Promise<void> {
    const own = await gitFolderOf(worktree);
    if (own) await saveGitState(git, worktree.folder, own, holdings?.repositories.length === 0 ? [] : ['modules']);
    // The ignored files are recorded, so that removing the restored worktree still treats them as somebody's work.
    const stamps = holdings?.ignored.map((name): [string, string] => [name, holdings.given.get(name) ?? '']) ?? [];
    if (stamps.length > 0) await recordGiven(gitStateOf(worktree.folder), stamps);
  }

  /** What Restore needs to know besides the files. */
  async function factsOf(
    { worktree }: Task,
    holdings: Holdings | null,
    snapshot: boolean,
  ): Promise<Pick<Last, 'head' | 'removal'>> {
    const own = await gitFolderOf(worktree);
    const { head, branch } = own ? await headIn(git, own) : { head: worktree.commit, branch: worktree.branch };
    if (!holdings) return { head, removal: { branch, snapshot, deleted: [], modes: {} } };
    const { folder } = worktree;
    const deleted = holdings.files.flatMap(({ path: name, disk }) => (disk ? [] : name));
    for (const name of holdings.given.keys()) if (!(await statOf(folder, name))) deleted.push(name);
    const listed = fields(
      await git.bytes(['ls-files', '-z', '--cached', '--others', '--exclude-standard'], { cwd: folder }),
    );
    const modes = await privateModes(folder, [...listed, ...holdings.ignored]);
    return { head, removal: { branch, snapshot, deleted, modes } };
  }

  const record = (task: Task, { commit, last }: Ending): Promise<unknown> =>
    records.tasks.update(task.threadId, (now) => ({
      ...(now ?? task),
      commit,
      earlierCommit: task.commit ?? task.earlierCommit,
      last: { ...last, at: Date.now() },
    }));

  /** Takes the folder away, and records what it had. */
  async function takeAway(task: Task, holdings: Holdings | null, steps: RemovalSteps): Promise<void> {
    const { folder } = task.worktree;
    const taken = holdings && (await snapshotOf(task).catch(() => null));
    const facts = await factsOf(task, holdings, taken !== null);
    const last = { ...(taken?.last ?? (await knownFiles(task))), root: folder, ...facts };
    const ending = { commit: taken?.commit ?? null, last };
    const names = holdings && (await namesToRetain(folder, holdings, taken?.last));
    const dropRemains = (): Promise<void> => deleteAll(remainsOf(folder));

    await dropRemains();
    // A copy comes first if there is room for one, as a clean-up script may delete or change any file.
    const copy = (kept: string[]): Promise<void> => copyToRemains(folder, kept).then(() => keepState(task, holdings));
    const isCopied = names !== null && (await succeeds(copy(names)));
    if (!isCopied) await dropRemains();
    await steps.beforeRemoval?.().catch((error: unknown) => dropRemains().then(() => Promise.reject(error)));

    if (isCopied && (await succeeds(record(task, ending)))) {
      return fs.rename(folder, rubbishOf(folder)).catch(async (error: NodeJS.ErrnoException) => {
        if (error.code === 'ENOENT') return;
        await records.tasks.update(task.threadId, () => task);
        await dropRemains();
        throw new Error(`The worktree was not removed. Close whatever is using it. ${error.message}`);
      });
    }
    // The disk is taken to be full, so space is freed first. The remains must do without the snapshot until it is on record.
    await dropRemains();
    await orAsk(steps, async () => {
      await reduceToRemains(folder, holdings && (await namesToRetain(folder, holdings)));
      await keepState(task, holdings);
    });
    await deleteAll(folder);
    await record(task, ending).catch((error: unknown) => {
      throw new Error(
        `The worktree's folder is gone and its work is kept, but that could not be recorded. Free more space, and remove it again. ${messageOf(error)}`,
      );
    });
  }

  /** The folder was deleted by hand, or a removal was cut off once it had made the remains. */
  async function recordGone(task: Task, steps: RemovalSteps): Promise<void> {
    const { folder } = task.worktree;
    await steps.beforeRemoval?.();
    let last = await knownFiles(task);
    if (await exists(remainsOf(folder), 'folder')) {
      await orAsk(steps, () => keepState(task, null));
      last = { ...last, root: folder, ...(await factsOf(task, null, false)) };
    }
    await record(task, { commit: null, last });
  }

  async function orAsk({ withoutCopy }: RemovalSteps, keep: () => Promise<void>): Promise<void> {
    await keep().catch((error: unknown) => {
      if (!withoutCopy) throw new NoCopyError(isDiskFull(error) ? 'the disk is full.' : `${messageOf(error)}.`);
    });
  }

  /** Deletes what is left of a worktree whose removal is on record, and has Git forget it. */
  async function finish({ worktree }: Task): Promise<RemainingBranch[]> {
    const rubbish = rubbishOf(worktree.folder);
    const failure = await deleteAll(rubbish).then(() => null, messageOf);
    const kept = (await exists(worktree.repository, 'folder')) ? await worktrees.remove(worktree) : [];
    if (failure) throw new Error(`The worktree is removed, but ${rubbish} could not be deleted. ${failure}`);
    return kept;
  }

  async function remove(task: Task, force: boolean, steps: RemovalSteps): Promise<RemainingBranch[]> {
    const { threadId, worktree } = task;
    const isThere = await exists(worktree.folder, 'folder');
    if (task.last && !isThere) return (await gitFolderOf(worktree)) ? finish(task) : [];
    if (task.last) throw new Error(`The worktree has been removed, so ${worktree.folder} was left as it is.`);
    const holdings = isThere ? await holdingsOf(parts, task).catch(messageOf) : null;
    const only = typeof holdings === 'string' ? holdings : holdings?.onlyHere.length && `${someOf(holdings.onlyHere)}.`;
    if (only && !force) {
      throw new Error(
        `“${catalog.title(threadId)}” has work that was not kept, so its worktree was not removed: ${only} Pass "force": true to remove it.`,
      );
    }
    const inner = await prepareRemoval(git, worktree);
    if (isThere) await takeAway(task, typeof holdings === 'string' ? null : holdings, steps);
    else await recordGone(task, steps);
    return [...(await finish(task)), ...inner];
  }

  async function onlyIn(threadId: string): Promise<string[]> {
    const task = records.tasks.get(threadId);
    if (!task || task.last || !(await exists(task.worktree.folder, 'folder'))) return [];
    return (await holdingsOf(parts, task)).onlyHere;
  }

  return {
    onlyIn,

    hasUnkeptWork: (threadId) =>
      onlyIn(threadId).then(
        (names) => names.length > 0,
        () => true,
      ),

    async removeWorktree(threadId, force, steps = {}) {
      const [{ folder }, doing] = [taskOf(threadId).worktree, 'removing the worktree'];
      let hasBegun = false;
      const work = (): Promise<RemainingBranch[]> => {
        hasBegun = true;
        return remove(taskOf(threadId), force, steps);
      };
      return guard.change(folder, doing, work).catch(async (error: unknown) => {
        // A disk with no room for the folder's lock has none for the note that starting a turn needs, either.
        if (hasBegun || !isDiskFull(error)) throw error;
        await guard.requireIdle(folder, doing);
        return work();
      });
    },

    restoreWorktree: async (threadId) =>
      guard.change(taskOf(threadId).worktree.folder, 'restoring the worktree', async () => {
        const task = taskOf(threadId);
        const { last, worktree } = task;
        if (!last) return {};
        if (!canRestore(task))
          throw new Error(`${worktree.folder} had been deleted before it was removed, so nothing was kept to restore.`);
        const restored = (branch: string): Promise<unknown> =>
          records.tasks.update(threadId, (now) => ({
            ...(now ?? task),
            worktree: { ...worktree, branch },
            last: null,
          }));
        const notice = (await worktrees.restore(task, last, restored)).join(' ');
        await deleteAll(remainsOf(worktree.folder));
        return notice ? { notice } : {};
      }),
  };
}

/**
 * False for a worktree whose folder was deleted by hand. Its `last` is only a stand-in from its last Keep, and so has
 * another root.
 */
export const canRestore = ({ last, worktree }: Task): boolean => last?.root === worktree.folder;
