import { randomBytes } from 'node:crypto';
import { exists } from '../../../base/disk/userPath';
import { targetFor } from '../../../git/branch/target';
import { type Checkout, findCheckout, findCommit, listBranches } from '../../../git/checkout';
import { NoRepositoryError } from '../../../git/git';
import { committedFiles } from '../../../git/store/committedFiles';
import { mergeInto } from '../../../git/store/merge';
import { nameFor } from '../../../git/store/store';
import type { Inherited } from '../../../model/forks/branch';
import { MAX_FILE_MEGABYTES, type Snapshot, someOf } from '../../../model/forks/snapshot';
import { taskHolding } from '../../changes/lineage';
import type { Operations } from '../../changes/operations';
import { type Split, splitChanges } from '../../snapshots/ownChanges';
import type { ShareParts } from '../../snapshots/shares';
import type { Stack, Task } from '../../storage/fileFormats';
import { inheritedBy, madeBy, othersOf, uncommittedIn } from '../branch/inherited';
import type { Standings } from '../state/standings';
import { withoutSetUp } from './afresh';

export class NoSnapshotError extends Error {
  constructor() {
    super(
      'There is no snapshot of the files at that turn, so no fork was made. Pass "currentFiles": true to start from today\'s files instead.',
    );
  }
}

/** What a worktree starts from. */
export interface Origin {
  checkout: Checkout;
  /** The fork point, from which its changes are counted. */
  base: Snapshot;
  /** What it is filled with. That is `base`, unless it repeats a fork which was edited before its first turn. */
  files: Snapshot;
  /** It starts from another commit than the checkout's. */
  apart: boolean;
  /** Its files are today's, so the ignored ones that it is given are the source's too. */
  isCurrent?: boolean;
  target: string | null;
  /** The uncommitted changes among its files that are not the task's work. */
  inherited: Inherited[];
  /** Sentences on how the files differ from what the user may expect. */
  notices: string[];
  /** The work that it is to be put on top of, or that its files stand on. */
  stack?: Stack;
}

export interface TaskSource {
  /** The branch or commit to start from, in place of the current commit. */
  base?: string;
  /** Brings the checkout's uncommitted changes. */
  currentFiles?: boolean;
  /** The ids of the tasks on whose work it starts. */
  after?: string[];
  /** Gives the last of a commit's history that is the user's own. The worktree is set up on that, and then updated. */
  usersPart?(commit: string): string;
}

export const newTaskId = (): string => randomBytes(6).toString('hex');

/** The record of a worktree that has just been made. */
export function newRecord(
  threadId: string,
  worktree: Task['worktree'],
  { base, checkout, apart, target, inherited, stack }: Origin,
): Task {
  const history = { inheritedTokens: 0, group: null, commit: null, last: null };
  return {
    id: newTaskId(),
    threadId,
    worktree,
    target,
    inherited,
    sourceRoot: checkout.root,
    base,
    shared: apart ? null : base.tree,
    ...history,
    ...(stack && { stack }),
  };
}

type Edge = { turnId: string; edge: 'start' | 'end' };
export type Moment = Edge | Pick<Origin, 'base' | 'files'> | 'now';

export interface Origins {
  /** `cut` is where the fork's history ends, if it lacks some of the thread's turns. */
  ofFork(threadId: string, cwd: string, moment: Moment | null, cut?: Edge | null): Promise<Origin>;
  /** From a commit, which is the current one unless `base` names another, with or without the uncommitted changes. */
  ofTask(cwd: string, from: TaskSource): Promise<Origin>;
  branches(cwd: string): Promise<string[]>;
}

type Parts = ShareParts & { operations: Operations; standings: Standings };

export function origins(parts: Parts): Origins {
  const { git, recorder, records, snapshots, transcripts } = parts;

  /** A task that starts in another's worktree, or from its branch, is meant for the same branch as that one. */
  async function targetAt({ root, repository }: Checkout, base: string): Promise<string | null> {
    const name = await targetFor(git, root, base);
    records.tasks.refresh();
    const byBranch = records.tasks
      .values()
      .find(({ worktree }) => worktree.repository === repository && worktree.branch === name);
    const other = byBranch ?? (base === 'HEAD' ? taskHolding(records.tasks, root) : null);
    return other ? other.target : name;
  }

  /** The task on this branch, if it has work that the branch lacks, or stands on that of others. */
  async function taskAhead({ repository }: Checkout, branch: string): Promise<Task | null> {
    const task = records.tasks
      .values()
      .find(
        ({ worktree, last }) =>
          !last && worktree.repository === repository && worktree.branch === branch.replace(/^refs\/heads\//, ''),
      );
    const standing = task && (await parts.standings.of(task));
    return task && (standing?.place === 'uncommitted' || standing?.isOnFooting) ? task : null;
  }

  /** The uncommitted changes among a checkout's files, each with the part that the thread's turns have in it. */
  async function splitAt(threadId: string, files: Snapshot, cut?: Edge | null): Promise<Split[]> {
    const changes = await uncommittedIn(parts, files);
    if (changes.length === 0) return [];
    const turns = await transcripts.read(threadId);
    const at = turns.findIndex(({ id }) => id === cut?.turnId);
    const history = at < 0 ? turns : turns.slice(0, cut?.edge === 'end' ? at + 1 : at);
    return splitChanges(parts, threadId, history, files, changes);
  }

  /** All that a task has in its worktree is its work, and so that of its forks, but for what it inherited itself. */
  async function inheritedAt(threadId: string, files: Snapshot, cut?: Edge | null): Promise<Inherited[]> {
    const source = taskHolding(records.tasks, files.root);
    return source ? inheritedBy(parts, source, files.at) : othersOf(await splitAt(threadId, files, cut));
  }

  function afresh(origin: Origin): Promise<Origin> {
    const source = taskHolding(records.tasks, origin.checkout.root);
    return withoutSetUp(snapshots.store(origin.base.store), origin, source?.inherited ?? []);
  }

  const checkoutAt = (cwd: string, otherwise: string): Promise<Checkout> =>
    findCheckout(git, cwd).catch((error: unknown) => {
      throw error instanceof NoRepositoryError ? new NoRepositoryError(`${error.message} ${otherwise}`) : error;
    });

  async function filesAt(
    threadId: string,
    cwd: string,
    moment: Moment,
  ): Promise<Pick<Origin, 'base' | 'files'> | null> {
    if (moment !== 'now' && 'base' in moment) return moment;
    const base =
      moment === 'now' ? await snapshots.take(cwd) : (await recorder.filesOf(threadId, moment.turnId))?.[moment.edge];
    return base ? { base, files: base } : null;
  }

  async function noticesOf({ subfolder }: Checkout, files: Snapshot, large: string): Promise<string[]> {
    const { approximate, oversized, nested } = files;
    const empty = subfolder !== '' && !(await snapshots.store(files.store).has(files.tree, subfolder));
    const notices = [
      empty && `The worktree's folder starts empty, as ${subfolder} had no files that Git does not ignore.`,
      approximate && 'The snapshot of that turn is approximate: it may hold the first changes that followed.',
      large && oversized.length > 0 && `Files over ${MAX_FILE_MEGABYTES} MB ${large}: ${someOf(oversized)}.`,
      nested.length > 0 && `Submodules and nested repositories are not copied: ${someOf(nested)}.`,
    ];
    return notices.filter((notice): notice is string => Boolean(notice));
  }

  /** The checkout's uncommitted changes, made on another commit's files. */
  async function carried(now: Snapshot, onto: Snapshot, name: string): Promise<Snapshot> {
    const store = snapshots.store(now.store);
    const changes = await uncommittedIn(parts, now);
    const from = await store.treeOf(
      changes.map(({ path, before }) => [path, before]),
      now.tree,
    );
    const { tree, conflicts } = await mergeInto(store, onto.tree, from, changes, { root: now.root });
    if (conflicts.length === 0) return { ...onto, tree };
    const names = someOf(conflicts.map(({ path }) => path));
    throw new Error(`Your uncommitted changes to ${names} conflict with ${name}, so no thread was started.`);
  }

  return {
    branches: (cwd) => listBranches(git, cwd),

    async ofFork(threadId, cwd, moment, cut) {
      const checkout = await checkoutAt(cwd, 'A worktree needs one, so no fork was made. A plain fork does not.');
      const { base, files } = (moment && (await filesAt(threadId, cwd, moment))) ?? {};
      // The thread may have moved to another repository since that turn.
      if (!files || base?.store !== nameFor(checkout.repository)) throw new NoSnapshotError();
      const large = 'come along only if they were committed, and as committed if they have changed since that turn';
      const target = await targetAt(checkout, 'HEAD');
      const root = (await exists(base.root, 'folder')) ? base.root : checkout.root;
      const inherited = await inheritedAt(threadId, { ...base, root }, cut);
      return afresh({
        checkout,
        base,
        files,
        apart: false,
        isCurrent: moment === 'now',
        target,
        inherited,
        stack: taskHolding(records.tasks, root)?.stack,
        notices: await noticesOf(checkout, files, large),
      });
    },

    async ofTask(cwd, { base: typed, currentFiles, after = [], usersPart = (commit) => commit }) {
      const checkout = await checkoutAt(cwd, 'A worktree needs one, so no thread was started.');
      const name = typed?.trim() || 'HEAD';
      const now = await snapshots.take(cwd);
      const named = name === 'HEAD' ? now.head : await findCommit(git, cwd, name);
      if (!named && name !== 'HEAD') throw new Error(`There is no branch or commit ${name}, so no thread was started.`);
      const target = await targetAt(checkout, name);
      const ahead = await taskAhead(checkout, name);
      const tip = (ahead && target && (await findCommit(git, cwd, target))) || named;
      const commit = tip && usersPart(tip);
      const apart = commit !== now.head;
      const below = [...new Set([...after, ...(ahead ? [ahead.id] : [])])].map((id) => ({ id, files: '' }));
      const stack =
        below.length > 0 || commit !== tip
          ? { after: below, footings: [], isDue: true }
          : name === 'HEAD'
            ? taskHolding(records.tasks, checkout.root)?.stack
            : undefined;
      const told = ahead
        ? [`It starts on top of all the work in ${name}, committed or not, and lands after that task.`]
        : [];
      if (currentFiles && !apart) {
        const notices = await noticesOf(checkout, now, 'come along only if they are tracked');
        return afresh({
          checkout,
          isCurrent: true,
          base: now,
          files: now,
          apart,
          target,
          inherited: madeBy('user', await uncommittedIn(parts, now)),
          notices: [...told, ...notices],
          stack,
        });
      }
      if (!commit)
        throw new Error('The repository has no commit to start from. Bring your uncommitted changes instead.');
      const committed = await committedFiles(git, snapshots.store(now.store), now, commit, true);
      const base = currentFiles ? await carried(now, committed, name) : committed;
      const inherited = madeBy('user', await snapshots.store(now.store).diff(committed.tree, base.tree));
      // With no time, large files come as they were committed, and not as the checkout has them.
      return {
        checkout,
        base,
        files: { ...base, at: 0 },
        apart,
        target,
        inherited,
        notices: [...told, ...(await noticesOf(checkout, base, ''))],
        stack,
      };
    },
  };
}
