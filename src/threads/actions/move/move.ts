import path from 'node:path';
import type { Lanes } from '../../../base/lanes';
import { type Checkout, findCheckout } from '../../../git/checkout';
import { deleteAll, remainsOf } from '../../../git/removal/remains';
import type { RemainingBranch } from '../../../git/removal/removal';
import { CONFLICT_REASONS, type Conflict, someOf } from '../../../model/forks/snapshot';
import type { FolderGuard } from '../../changes/folderGuard';
import { UndoHistory } from '../../changes/undoHistory';
import { unlistedIn } from '../../changes/unkept';
import type { ShareParts } from '../../snapshots/shares';
import type { Task } from '../../storage/fileFormats';
import type { MoveStep } from '../../storage/operationFormat';
import type { Ports } from '../../tasks/app/ports';
import type { Jobs } from '../../tasks/jobs/jobs';
import type { SetUp } from '../../tasks/jobs/setUp';
import type { Registry } from '../../tasks/registry';
import type { Tidying } from '../../tasks/tidying';
import { newRecord } from '../../tasks/worktrees/origins';
import { loadQuietly } from '../loadQuietly';
import { cwdIn, type HistoryParts, moveHistory, reachIn, sidesOf } from './moveHistory';
import { type MovedFiles, planMove } from './movePlan';

interface Parts extends HistoryParts, ShareParts {
  guard: FolderGuard;
  jobs: Jobs;
  lanes: Lanes;
  ports: Ports;
  registry: Registry;
  setUp: SetUp;
  tidying: Tidying;
}

export interface Moved extends Pick<MovedFiles, 'files' | 'mixed'> {
  threadId: string;
  cwd: string;
  notice?: string;
}

export interface MovedBack extends Omit<Moved, 'mixed' | 'notice'> {
  /** The branches that stay, because they have commits. */
  branches: RemainingBranch[];
}

/** Turns a thread that works in the user's checkout into a task. `unsaved` holds the paths of files with unsaved changes. */
export interface Moves {
  /** Null if a move was cut off, and only has to be finished. */
  preview(threadId: string): Promise<MovedFiles | null>;
  /** `byHand`: the user is there to be offered an install command. */
  move(threadId: string, unsaved: string[], byHand: boolean): Promise<Moved>;
  /** Takes the thread back to the checkout with all its work, and removes the worktree. */
  undo(threadId: string, unsaved: string[]): Promise<MovedBack>;
}

/** Where a thread works. */
interface Site {
  cwd: string;
  checkout: Checkout;
}

const MOVING = 'moving the thread to a worktree';
const UNDOING = 'undoing the move';
const UNCONFINED = 'The thread keeps its access, which may let it write outside the worktree.';

function refuseFor(conflicts: Conflict[], outcome: string): void {
  const each = conflicts.map(({ path: name, reason }) => `${name} (${CONFLICT_REASONS[reason]})`);
  if (each.length > 0) throw new Error(`${outcome} These files of the checkout are in the way: ${someOf(each)}.`);
}

export function moves(parts: Parts): Moves {
  const { catalog, guard, lanes, operations, records, registry, routes, snapshots, worktrees } = parts;
  const moveOf = (task: Task | null): MoveStep | undefined => (task ? operations.of(task, 'move').at(-1) : undefined);

  /** The task of a move that was cut off. It refuses any other thread that has a worktree. */
  function unfinished(threadId: string): Task | null {
    const task = registry.taskOf(threadId);
    const state = moveOf(task)?.state;
    if (state === 'undoing') throw new Error('Undoing its last move was cut off. Choose Undo Move to finish that.');
    if (task && state !== 'applying') throw new Error(`“${catalog.title(threadId)}” is a task already.`);
    return task && registry.requirePresent(threadId);
  }

  async function folderOf(threadId: string): Promise<Site> {
    const cwd = (await routes.runnableSettings(threadId)).cwd ?? '';
    if (catalog.threads.get(threadId)?.parentThreadId) throw new Error('A sub-agent cannot be moved on its own.');
    const checkout = await findCheckout(parts.git, cwd);
    if (registry.taskAt(checkout.root))
      throw new Error("The thread works in another task's worktree, so it cannot be moved.");
    return { cwd, checkout };
  }

  /** Makes the worktree and records the move. The thread and the checkout are still as they were. */
  async function prepare(threadId: string, unsaved: string[]): Promise<Task> {
    const { cwd, checkout } = await folderOf(threadId);
    // Only the process that holds a thread can change its folder.
    await loadQuietly(parts, threadId, 'settings');
    const { origin, changes, mixed } = await planMove(parts, threadId, checkout);
    const { root, subfolder } = checkout;
    const { store } = origin.base;
    const journal = { steps: [], async save() {} };
    const trial = new UndoHistory(snapshots.store(store), root, journal, parts.saves.unsaved(unsaved));
    const { writes, conflicts } = await trial.plan(changes);
    refuseFor(conflicts, 'Nothing was moved.');
    const step: MoveStep = {
      ...(await sidesOf(snapshots, store, writes)),
      ...{ kind: 'move', state: 'applying', at: Date.now(), conflicts: [], left: [] },
      ...{ root, cwd, subfolder, mixed, given: origin.files.tree, reach: reachIn(await routes.settings(threadId)) },
    };
    return worktrees.create(origin, catalog.title(threadId), (worktree) =>
      parts.ports.forNew(worktree.folder, async (port) => {
        const task = { ...newRecord(threadId, worktree, origin), port };
        // The log comes first, so that no window finds the task without it.
        await operations.change(task, 'move', () => [step]);
        await records.tasks.update(threadId, () => task);
        return task;
      }),
    );
  }

  async function complete(task: Task, unsaved: string[], byHand: boolean): Promise<Moved> {
    const { threadId } = task;
    const history = moveHistory(parts, task, unsaved);
    const step = history.last as MoveStep;
    const cwd = cwdIn(task, step);
    const notices = await parts.setUp.begin(threadId, cwd, byHand ? 'all' : 'declared');
    const { conflicts } = await history.finish();
    if (history.last?.state !== 'applied') refuseFor(conflicts, 'The move is not finished. Try it again, or undo it.');
    const { permissionProfile, sandbox } = await routes.settings(threadId);
    if (permissionProfile || sandbox?.mode === 'danger-full-access') notices.push(UNCONFINED);
    const stayed = conflicts.map((each) => each.path);
    const changed = (await history.store.diff(step.before, step.after)).map((each) => each.path);
    const files = changed.filter((name) => !stayed.includes(name));
    const notice = notices.join(' ');
    return { threadId, cwd, files, mixed: [...step.mixed, ...stayed], ...(notice && { notice }) };
  }

  /** Codex reads a thread's variables only when it loads the thread, so the task's port takes a fresh load. */
  async function letGo(threadId: string): Promise<void> {
    const on = parts.connections.loaded.get(threadId);
    if (on && !on.active && on.holder !== 'daemon') await routes.unload(threadId);
  }

  /** Makes the step the one whose Undo brings all that the task has now, and not only what was moved. */
  async function turnRound(task: Task, step: MoveStep, unsaved: string[]): Promise<void> {
    if (parts.jobs.read('setup', task.threadId)?.stage.type === 'running')
      throw new Error('Its set-up is running. Let that finish, or cancel it, before undoing the move.');
    await registry.requireSettled(task);
    const files = await registry.filesOf(task);
    const beyond = Object.values(await registry.beyondSnapshots(task, files, step.root)).flat();
    if (beyond.length > 0)
      throw new Error(`The move was not undone, because these cannot be brought from the worktree: ${someOf(beyond)}.`);
    const history = moveHistory(parts, task, unsaved);
    const all = await history.store.diff(await registry.baseOf(task, files), files.tree);
    const unlisted = await unlistedIn(task.worktree.folder, all);
    if (unlisted.length > 0)
      throw new Error(`The move was not undone, because the worktree now ignores ${someOf(unlisted)}.`);
    const { writes, conflicts } = await history.plan(all);
    refuseFor(conflicts, 'The move was not undone.');
    await loadQuietly(parts, task.threadId, 'settings');
    const { before, after } = await sidesOf(snapshots, task.base.store, writes);
    await operations.change(task, 'move', () => [
      { ...step, before: after, after: before, state: 'undoing', conflicts: [], left: [] },
    ]);
  }

  /** Resolves to the paths that it wrote in the checkout. */
  async function bringBack(threadId: string, unsaved: string[]): Promise<string[]> {
    const task = registry.requirePresent(threadId);
    const step = moveOf(task) as MoveStep;
    // A thread that has not left the worktree yet may have worked there since an Undo was cut off.
    await turnRound(task, step, unsaved);
    const history = moveHistory(parts, task, unsaved);
    const { writes, conflicts } = await history.finish();
    refuseFor(conflicts, 'Undoing the move is not finished. Try it again.');
    return writes.map((write) => write.path);
  }

  return {
    async preview(threadId) {
      if (unfinished(threadId)) return null;
      const { checkout } = await folderOf(threadId);
      await guard.requireIdle(checkout.root, MOVING);
      return planMove(parts, threadId, checkout);
    },

    // The lane comes before the guard, because a message that has the lane waits for the guard.
    move(threadId, unsaved, byHand) {
      const moved = lanes.run(threadId, async () => {
        const root = unfinished(threadId)?.sourceRoot ?? (await folderOf(threadId)).checkout.root;
        return guard.change(root, MOVING, async () => {
          const task = unfinished(threadId) ?? (await prepare(threadId, unsaved));
          await guard.requireIdle(task.worktree.folder, MOVING);
          return complete(task, unsaved, byHand);
        });
      });
      lanes.run(threadId, () => moved.then(() => letGo(threadId))).catch(() => {});
      return moved;
    },

    async undo(threadId, unsaved) {
      const task = registry.taskOf(threadId);
      const step = moveOf(task);
      if (!task || !step) throw new Error(`“${catalog.title(threadId)}” has not been moved to a worktree.`);
      const { folder } = task.worktree;
      const open = parts.saves.unsaved(unsaved).filter((file) => file.startsWith(folder + path.sep));
      if (open.length > 0) throw new Error(`Save or close ${someOf(open)} before ${UNDOING}.`);
      const isBack = task.last && step.state === 'undoing' && (await routes.settings(threadId)).cwd === step.cwd;
      const files = isBack
        ? []
        : await lanes.run(threadId, () =>
            guard.change(step.root, UNDOING, () => guard.change(folder, UNDOING, () => bringBack(threadId, unsaved))),
          );
      const branches = await parts.tidying.remove(threadId, { force: true, cleanup: 'try' });
      await deleteAll(remainsOf(folder));
      await records.tasks.update(threadId, () => null);
      await records.operations.update(task.id, () => null);
      return { threadId, cwd: step.cwd, files, branches };
    },
  };
}
