// Moves a target to another commit, and with it the checkout that has it, if any does.
import fs from 'node:fs/promises';
import path from 'node:path';
import { withLock } from '../../base/disk/lock';
import { pathKey } from '../../base/disk/pathKey';
import { messageOf } from '../../base/log';
import { moveHead, refreshIndex } from '../../git/branch/headMove';
import { holdingIndex } from '../../git/branch/realIndex';
import { headOf, statusLines } from '../../git/branch/status';
import { checkoutWith, findBranch, hasMoved } from '../../git/branch/target';
import { findCommit } from '../../git/checkout';
import type { Git } from '../../git/git';
import { nameFor } from '../../git/store/store';
import { type Change, isTransient, someConflicts } from '../../model/forks/snapshot';
import { FolderBusyError, type FolderGuard } from '../changes/folderGuard';
import type { Operations } from '../changes/operations';
import { UndoHistory } from '../changes/undoHistory';
import type { Saves } from '../snapshots/saves';
import type { Snapshots } from '../snapshots/snapshots';
import type { Task } from '../storage/fileFormats';
import type { LandStep } from '../storage/operationFormat';
import { fileName } from '../storage/recordStore';
import { checkoutWords, planCheckoutMove, restOfMove, WaitError } from './checkoutMove';

export interface MoveParts {
  git: Git;
  guard: FolderGuard;
  operations: Operations;
  saves: Saves;
  snapshots: Snapshots;
  storage: string;
}

export interface Move {
  repository: string;
  /** A checkout of the repository, in which to ask Git. */
  cwd: string;
  branch: string;
  from: string;
  to: string;
  /** For Git's own log of the branch. */
  reason: string;
  /** The tasks that are landing, whose work the user may have kept in the checkout. */
  tasks?: Task[];
}

/** Called when nothing stands in the way any more, and before anything is changed. False calls the move off. */
type Begin = () => Promise<boolean>;

/** How many times a move is planned before giving up on a checkout that keeps changing. */
const MOST_PLANS = 5;

const ownerOf = (repository: string): string => `landing ${pathKey(repository)}`;

export async function lockFor(
  storage: string,
  repository: string,
  what: 'queue' | 'target' | 'backlog' | 'start',
): Promise<string> {
  const folder = path.join(storage, 'landing-locks');
  await fs.mkdir(folder, { recursive: true, mode: 0o700 });
  return path.join(folder, fileName(`${what} ${pathKey(repository)}`));
}

function historyOf(
  { operations, saves, snapshots }: MoveParts,
  repository: string,
  root: string,
): UndoHistory<LandStep> {
  const journal = operations.journal<'land', LandStep>(ownerOf(repository), 'land', () => true);
  return new UndoHistory(snapshots.store(nameFor(repository)), root, journal, saves.unsaved());
}

/**
 * Ends the step that is on record. The files are written before the branch moves, so if the branch has not moved they
 * are taken back, and if it has, only the index and the large files are left to do.
 */
async function conclude(parts: MoveParts, repository: string, step: LandStep): Promise<void> {
  const { git, operations, snapshots } = parts;
  const { root, move } = step;
  const { name: branch, commit: tip } = (await findBranch(git, root, step.branch)) ?? {};
  if (tip && (await hasMoved(git, root, tip, move.from.head, move.to.head))) {
    if ((await headOf(git, root)).branch === branch)
      await moveHead(git, root, tip === move.to.head ? move : await restOfMove(git, root, move, tip), 'forward');
  } else {
    const store = snapshots.store(step.store);
    // After a kill, the user may have committed what had been written. To take that out would undo their commit.
    const dirty = new Set((await statusLines(git, root, 'dirty')).map((line) => line.path));
    const committed =
      tip === move.from.head ? [] : (await store.diff(step.before, step.after)).filter((each) => !dirty.has(each.path));
    const before = await store.treeOf(
      committed.map((each) => [each.path, each.after]),
      step.before,
    );
    const { conflicts } = await historyOf(parts, repository, root).undo({ ...step, before });
    const transient = conflicts.filter(isTransient);
    if (transient.length > 0)
      throw new WaitError(
        `These files have yet to be put back in ${checkoutWords(root)}: ${someConflicts(transient)}.`,
      );
  }
  await operations.change(ownerOf(repository), 'land', () => []);
}

/** Git's lock on the index is held throughout, as in a merge, so that no commit is made from half of a landing. */
async function changing<T>({ git, guard }: MoveParts, root: string, work: () => Promise<T>): Promise<T> {
  const { gitFolder } = await headOf(git, root);
  return guard
    .change(root, 'landing', () => holdingIndex(gitFolder, work).finally(() => refreshIndex(git, root)))
    .catch((error: unknown) => {
      throw error instanceof FolderBusyError
        ? new WaitError(`“${error.title}” is running in ${checkoutWords(root)}.`)
        : error;
    });
}

/** The files as Keep has written them in a checkout. */
async function keptIn({ operations, snapshots }: MoveParts, root: string, tasks: Task[]): Promise<Change[]> {
  const diffs = tasks.flatMap((task) =>
    operations
      .of(task, 'keep')
      .filter((step) => step.state === 'applied' && step.root === root)
      .map(({ before, after }) => snapshots.store(task.base.store).diff(before, after)),
  );
  return (await Promise.all(diffs)).flat();
}

async function moveCheckout(parts: MoveParts, root: string, wanted: Move, begin: Begin): Promise<boolean> {
  const { git, snapshots } = parts;
  const { repository, branch, from } = wanted;
  const store = snapshots.store(nameFor(repository));
  await store.create();
  const plan = await planCheckoutMove(git, store, root, wanted, () => keptIn(parts, root, wanted.tasks ?? []));
  if (!plan) return false;
  const history = historyOf(parts, repository, root);
  const { writes, conflicts } = await history.plan(plan.changes);
  const obstacles = [...plan.obstacles, ...conflicts];
  if (obstacles.length > 0)
    throw new WaitError(`These files are in the way in ${checkoutWords(root)}: ${someConflicts(obstacles)}.`);
  return changing(parts, root, async () => {
    const isAsPlanned = async (): Promise<boolean> => {
      const head = await headOf(git, root);
      return head.commit === from && head.branch === branch && !head.underWay;
    };
    if (!(await isAsPlanned()) || !(await plan.isCurrent()) || !(await begin())) return false;
    try {
      const written = await history.commit(
        { writes, conflicts },
        { kind: 'land', store: nameFor(repository), branch, move: plan.move },
      );
      if (written.conflicts.length > 0)
        throw new WaitError(
          `These files could not be changed in ${checkoutWords(root)}: ${someConflicts(written.conflicts)}.`,
        );
      return (await isAsPlanned()) && (await swap(git, root, wanted));
    } finally {
      if (history.last) await conclude(parts, repository, history.last);
    }
  });
}

/** False if the branch is no longer at `from`. */
async function swap(git: Git, cwd: string, { branch, from, to, reason }: Move): Promise<boolean> {
  const ref = `refs/heads/${branch}`;
  return git.bytes(['update-ref', '-m', reason, ref, to, from], { cwd }).then(
    () => true,
    async (error: unknown) => {
      const tip = await findCommit(git, cwd, ref);
      if (tip === from) throw new WaitError(`${branch} could not be moved. ${messageOf(error)}`);
      return tip === to;
    },
  );
}

/** Runs `work` while no other process moves a target of the repository, once a move that was cut off has been ended. */
export async function withTargets<T>(parts: MoveParts, repository: string, work: () => Promise<T>): Promise<T> {
  return withLock(await lockFor(parts.storage, repository, 'target'), async () => {
    const [step] = parts.operations.of(ownerOf(repository), 'land');
    const isThere = step && (await fs.stat(path.join(step.root, '.git')).catch(() => null));
    if (isThere) await changing(parts, step.root, () => conclude(parts, repository, step));
    else if (step) await parts.operations.change(ownerOf(repository), 'land', () => []);
    return work();
  });
}

/**
 * Use it inside `withTargets`. False if the branch has moved meanwhile, or `begin` has called the move off.
 * It rejects with a `WaitError`, having changed nothing, while something stands in the way.
 */
export async function moveTarget(parts: MoveParts, move: Move, begin: Begin): Promise<boolean> {
  if (move.from === move.to) return begin();
  const { git } = parts;
  let isWanted = true;
  const asked: Begin = async () => (isWanted = await begin());
  for (let plans = 0; plans < MOST_PLANS; plans++) {
    const root = await checkoutWith(git, move.cwd, move.branch);
    if (root ? await moveCheckout(parts, root, move, asked) : (await asked()) && (await swap(git, move.cwd, move)))
      return true;
    if (!isWanted || (await findCommit(git, move.cwd, `refs/heads/${move.branch}`)) !== move.from) return false;
  }
  throw new WaitError(`Something keeps changing the checkout of ${move.branch}.`);
}
