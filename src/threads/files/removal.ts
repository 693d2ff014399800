import fs from 'node:fs/promises';
import { exists } from '../../base/disk/userPath';
import { messageOf } from '../../base/log';
import { MAX_FILE_BYTES, statOf } from '../../git/disk';
import { fields } from '../../git/git';
import { recordGiven } from '../../git/removal/ignoredFiles';
import {
  copyToRemains,
  deleteAll,
  gitStateOf,
  reduceToRemains,
  remainsOf,
  rubbishOf,
  saveGitState,
} from '../../git/removal/remains';
import { gitFolderOf, headIn, prepareRemoval, type RemainingBranch } from '../../git/removal/removal';
import { privateModes } from '../../git/store/privateFiles';
import { someOf } from '../../model/forks/snapshot';
import type { WorktreeFork } from '../storage/fileFormats';
import type { FolderGuard } from './folderGuard';
import { type HoldingParts, type Holdings, holdingsOf } from './holdings';
import { baseOf } from './lineage';
import { isCommitted } from './ownWork';
import { unlistedIn } from './unkept';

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

type Parts = HoldingParts & { guard: FolderGuard };
type Last = NonNullable<WorktreeFork['last']>;
type Ending = Pick<WorktreeFork, 'commit'> & { last: Last };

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

export function removal(parts: Parts, forkOf: (threadId: string) => WorktreeFork): Removal {
  const { catalog, git, guard, records, snapshots, worktrees } = parts;

  /** The best record of a worktree's files when they cannot be read: those of its last Keep, or else its base. */
  async function knownFiles(fork: WorktreeFork): Promise<Last> {
    const tree = fork.keeps.at(-1)?.tree ?? (await baseOf(snapshots, fork).catch(() => fork.base.tree));
    return { ...fork.base, tree, unlisted: [] };
  }

  async function snapshotOf(fork: WorktreeFork): Promise<Ending> {
    const files = await worktrees.filesIn(fork.worktree);
    const trees = [await baseOf(snapshots, fork), (await knownFiles(fork)).tree];
    const changes = await Promise.all(trees.map((tree) => snapshots.store(files.store).diff(tree, files.tree)));
    return {
      last: { ...files, unlisted: await unlistedIn(fork.worktree.folder, changes.flat()) },
      commit: (await isCommitted(parts, fork, files)) ? files.head : null,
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

  async function keepState({ worktree }: WorktreeFork, holdings: Holdings | null): Promise<void> {
    const own = await gitFolderOf(worktree);
    if (own) await saveGitState(git, worktree.folder, own, holdings?.repositories.length === 0 ? [] : ['modules']);
    // The ignored files are recorded, so that removing the restored worktree still treats them as somebody's work.
    const stamps = holdings?.ignored.map((name): [string, string] => [name, holdings.given.get(name) ?? '']) ?? [];
    if (stamps.length > 0) await recordGiven(gitStateOf(worktree.folder), stamps);
  }

  /** What Restore needs to know besides the files. */
  async function factsOf(
    { worktree }: WorktreeFork,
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

  const record = (fork: WorktreeFork, { commit, last }: Ending): Promise<unknown> =>
    records.forks.update(fork.threadId, (now) => ({
      ...(now ?? fork),
      commit,
      earlierCommit: fork.commit ?? fork.earlierCommit,
      last: { ...last, at: Date.now() },
    }));

  /** Takes the folder away, and records what it had. */
  async function takeAway(fork: WorktreeFork, holdings: Holdings | null, steps: RemovalSteps): Promise<void> {
    const { folder } = fork.worktree;
    const taken = holdings && (await snapshotOf(fork).catch(() => null));
    const facts = await factsOf(fork, holdings, taken !== null);
    const last = { ...(taken?.last ?? (await knownFiles(fork))), root: folder, ...facts };
    const ending = { commit: taken?.commit ?? null, last };
    const names = holdings && (await namesToRetain(folder, holdings, taken?.last));
    const dropRemains = (): Promise<void> => deleteAll(remainsOf(folder));

    await dropRemains();
    // A copy comes first if there is room for one, as a clean-up script may delete or change any file.
    const copy = (kept: string[]): Promise<void> => copyToRemains(folder, kept).then(() => keepState(fork, holdings));
    const isCopied = names !== null && (await succeeds(copy(names)));
    if (!isCopied) await dropRemains();
    await steps.beforeRemoval?.().catch((error: unknown) => dropRemains().then(() => Promise.reject(error)));

    if (isCopied && (await succeeds(record(fork, ending)))) {
      return fs.rename(folder, rubbishOf(folder)).catch(async (error: NodeJS.ErrnoException) => {
        if (error.code === 'ENOENT') return;
        await records.forks.update(fork.threadId, () => fork);
        await dropRemains();
        throw new Error(`The worktree was not removed. Close whatever is using it. ${error.message}`);
      });
    }
    // The disk is taken to be full, so space is freed first. The remains must do without the snapshot until it is on record.
    await dropRemains();
    await orAsk(steps, async () => {
      await reduceToRemains(folder, holdings && (await namesToRetain(folder, holdings)));
      await keepState(fork, holdings);
    });
    await deleteAll(folder);
    await record(fork, ending).catch((error: unknown) => {
      throw new Error(
        `The worktree's folder is gone and its work is kept, but that could not be recorded. Free more space, and remove it again. ${messageOf(error)}`,
      );
    });
  }

  /** The folder was deleted by hand, or a removal was cut off once it had made the remains. */
  async function recordGone(fork: WorktreeFork, steps: RemovalSteps): Promise<void> {
    const { folder } = fork.worktree;
    await steps.beforeRemoval?.();
    let last = await knownFiles(fork);
    if (await exists(remainsOf(folder), 'folder')) {
      await orAsk(steps, () => keepState(fork, null));
      last = { ...last, root: folder, ...(await factsOf(fork, null, false)) };
    }
    await record(fork, { commit: null, last });
  }

  async function orAsk({ withoutCopy }: RemovalSteps, keep: () => Promise<void>): Promise<void> {
    await keep().catch((error: unknown) => {
      if (!withoutCopy) throw new NoCopyError(isDiskFull(error) ? 'the disk is full.' : `${messageOf(error)}.`);
    });
  }

  /** Deletes what is left of a worktree whose removal is on record, and has Git forget it. */
  async function finish({ worktree }: WorktreeFork): Promise<RemainingBranch[]> {
    const rubbish = rubbishOf(worktree.folder);
    const failure = await deleteAll(rubbish).then(() => null, messageOf);
    const kept = (await exists(worktree.repository, 'folder')) ? await worktrees.remove(worktree) : [];
    if (failure) throw new Error(`The worktree is removed, but ${rubbish} could not be deleted. ${failure}`);
    return kept;
  }

  async function remove(fork: WorktreeFork, force: boolean, steps: RemovalSteps): Promise<RemainingBranch[]> {
    const { threadId, worktree } = fork;
    const isThere = await exists(worktree.folder, 'folder');
    if (fork.last && !isThere) return (await gitFolderOf(worktree)) ? finish(fork) : [];
    if (fork.last) throw new Error(`The worktree has been removed, so ${worktree.folder} was left as it is.`);
    const holdings = isThere ? await holdingsOf(parts, fork).catch(messageOf) : null;
    const only = typeof holdings === 'string' ? holdings : holdings?.onlyHere.length && `${someOf(holdings.onlyHere)}.`;
    if (only && !force) {
      throw new Error(
        `“${catalog.title(threadId)}” has work that was not kept, so its worktree was not removed: ${only} Pass "force": true to remove it.`,
      );
    }
    const inner = await prepareRemoval(git, worktree);
    if (isThere) await takeAway(fork, typeof holdings === 'string' ? null : holdings, steps);
    else await recordGone(fork, steps);
    return [...(await finish(fork)), ...inner];
  }

  async function onlyIn(threadId: string): Promise<string[]> {
    const fork = records.forks.get(threadId);
    if (!fork || fork.last || !(await exists(fork.worktree.folder, 'folder'))) return [];
    return (await holdingsOf(parts, fork)).onlyHere;
  }

  return {
    onlyIn,

    hasUnkeptWork: (threadId) =>
      onlyIn(threadId).then(
        (names) => names.length > 0,
        () => true,
      ),

    async removeWorktree(threadId, force, steps = {}) {
      const [{ folder }, doing] = [forkOf(threadId).worktree, 'removing the worktree'];
      let hasBegun = false;
      const work = (): Promise<RemainingBranch[]> => {
        hasBegun = true;
        return remove(forkOf(threadId), force, steps);
      };
      return guard.change(folder, doing, work).catch(async (error: unknown) => {
        // A disk with no room for the folder's lock has none for the note that starting a turn needs, either.
        if (hasBegun || !isDiskFull(error)) throw error;
        await guard.requireIdle(folder, doing);
        return work();
      });
    },

    restoreWorktree: async (threadId) =>
      guard.change(forkOf(threadId).worktree.folder, 'restoring the worktree', async () => {
        const fork = forkOf(threadId);
        const { last, worktree } = fork;
        if (!last) return {};
        if (!canRestore(fork))
          throw new Error(`${worktree.folder} had been deleted before it was removed, so nothing was kept to restore.`);
        const restored = (branch: string): Promise<unknown> =>
          records.forks.update(threadId, (now) => ({
            ...(now ?? fork),
            worktree: { ...worktree, branch },
            last: null,
          }));
        const notice = (await worktrees.restore(fork, last, restored)).join(' ');
        await deleteAll(remainsOf(worktree.folder));
        return notice ? { notice } : {};
      }),
  };
}

/**
 * False for a worktree whose folder was deleted by hand. Its `last` is only a stand-in from its last Keep, and so has
 * another root.
 */
export const canRestore = ({ last, worktree }: WorktreeFork): boolean => last?.root === worktree.folder;
