import path from 'node:path';
import { isWithin, pathKey } from '../../base/disk/pathKey';
import { exists } from '../../base/disk/userPath';
import { findTarget } from '../../git/branch/target';
import { findCheckout } from '../../git/checkout';
import { type LeftBranch, leftBranches } from '../../git/removal/leftBranches';
import type { RemainingBranch } from '../../git/removal/removal';
import { SUBMODULE } from '../../git/submodules';
import { statusOf } from '../../git/uncommitted';
import type { Worktree } from '../../git/worktree';
import type { FolderGuard } from '../changes/folderGuard';
import type { KeptTasks } from '../changes/keep';
import { outsideWorktrees, taskHolding } from '../changes/lineage';
import { recordedBase } from '../changes/unkept';
import type { Task } from '../storage/fileFormats';
import { requireSettled, requireUnmarked } from './branch/settled';
import { keepBase } from './state/bases';
import type { Standings } from './state/standings';
import { type HoldingParts, ignoredChanges } from './worktrees/holdings';
import { type Removal, removal } from './worktrees/removal';

/** The threads that have a worktree of their own: forks, and tasks that have no source. */
export interface Registry extends KeptTasks, Removal {
  /** The task with this id of its own. */
  byId(taskId: string): Task | null;
  /** The task whose worktree holds this file. */
  taskAt(file: string): Task | null;
  all(): Task[];
  /** As the records were last read. */
  known(): Task[];
  /** For a folder in a worktree, the same folder in the user's checkout. It goes by the records as they were last read. */
  homeOf(folder: string): string;
  /** By thread, the group of attempts that it is in, as the records were last read. */
  groups(): Map<string, string>;
  /** As `require`, refusing one whose worktree has been removed. */
  requirePresent(threadId: string): Task;
  /** The branches that have outlived their worktrees, in the repositories of these folders and of every task on record. */
  leftBranches(folders: string[]): Promise<LeftBranch[]>;
  /** Makes the worktree that `from` has, if it has one, that of a task in the same folder. It is safe to repeat. */
  handOver(from: string, to: string): Promise<void>;
  /** The worktrees of tasks that were cut short, as by a crash, and so belong to no thread. */
  leftovers(): Promise<Worktree[]>;
  removeLeftover(worktree: Worktree): Promise<RemainingBranch[]>;
  /** Leaves an abandoned worktree as it is, and stops listing it. */
  forgetLeftover(worktree: Worktree): Promise<void>;
}

type Parts = HoldingParts & { guard: FolderGuard; standings: Standings };

/** The name that a removed task's branch had in the end. */
export function lastBranchOf({ last, worktree }: Task): string {
  return last?.removal?.branch ?? worktree.branch;
}

export function createRegistry(parts: Parts): Registry {
  const { catalog, git, operations, records, standings, worktrees, guard } = parts;

  async function leftIn(repository: string): Promise<LeftBranch[]> {
    const cwd = path.basename(repository) === '.git' ? path.dirname(repository) : repository;
    const env = await parts.snapshots.storeOf(repository).trialObjects(repository);
    const usual = await findTarget(git, cwd, null);
    return leftBranches(git, repository, { cwd, env }, async (branch) => {
      const task = registry
        .known()
        .find((each) => each.worktree.repository === repository && lastBranchOf(each) === branch);
      return task ? (await standings.targetOf(task)).target : usual;
    });
  }

  const registry: Registry = {
    ...removal(parts, (threadId) => registry.require(threadId)),
    taskOf: (threadId) => records.tasks.get(threadId),

    byId: (taskId) => registry.all().find(({ id }) => id === taskId) ?? null,

    taskAt(file) {
      records.tasks.refresh();
      return taskHolding(records.tasks, file);
    },

    all() {
      records.tasks.refresh();
      return records.tasks.values();
    },

    known: () => records.tasks.values(),
    homeOf(folder) {
      const [home, key] = [outsideWorktrees(records.tasks, folder), pathKey(folder)];
      const former =
        home === folder &&
        records.former
          .values()
          .flat()
          .findLast((each) => isWithin(key, pathKey(each.folder)));
      return former ? path.join(former.home, path.relative(former.folder, folder)) : home;
    },
    groups: () => new Map(records.tasks.values().flatMap(({ threadId, group }) => (group ? [[threadId, group]] : []))),

    requirePresent(threadId) {
      const task = registry.require(threadId);
      if (task.last) throw new Error(`The worktree of “${catalog.title(threadId)}” has been removed.`);
      return task;
    },

    require(threadId) {
      const task = records.tasks.get(threadId);
      if (task) return task;
      throw new Error(`“${catalog.title(threadId)}” is not a task, and not a fork with a worktree of its own.`);
    },

    async filesOf({ worktree, last }) {
      if (last?.removal?.snapshot === false)
        throw new Error('No snapshot could be taken when the worktree was removed. Restore the worktree first.');
      if (last) return last;
      const present = await exists(path.join(worktree.folder, '.git'), 'file');
      if (!present) throw new Error(`The fork's worktree, ${worktree.folder}, is gone.`);
      return worktrees.filesIn(worktree);
    },

    async baseOf(task, files) {
      if (task.last) return task.last.base ?? (await recordedBase(parts, task)).tree;
      return keepBase(parts, task, files, await standings.of(task));
    },

    async requireSettled(task) {
      if (task.last) return requireUnmarked(parts, task, task.last);
      const { head, conflicts } = await standings.of(task);
      requireSettled(operations.all(task), head, conflicts);
    },

    async beyondSnapshots(task, { oversized, nested }, root) {
      const ignored = await ignoredChanges(parts, task, root);
      if (task.last || oversized.length + nested.length === 0) return { oversized, nested, ignored };
      // What came with the target's commits is not the task's.
      const { changes, lines, inherited } = await standings.of(task);
      const own = new Set([...changes, ...lines].map((each) => each.path));
      const isOwn = (name: string): boolean =>
        own.has(name) && !inherited.some((each) => each.path === name && each.after?.mode === SUBMODULE);
      const dirty = nested.length > 0 ? (await statusOf(git, task.worktree.folder)).repositories : [];
      for (const name of dirty) own.add(name);
      return { oversized: oversized.filter(isOwn), nested: nested.filter(isOwn), ignored };
    },

    async leftBranches(folders) {
      const checkouts = await Promise.all(folders.map((folder) => findCheckout(git, folder).catch(() => null)));
      const places = [...checkouts, ...registry.all().map(({ worktree }) => worktree)];
      const found: LeftBranch[] = [];
      for (const repository of new Set(places.flatMap((place) => place?.repository ?? [])))
        if (await exists(repository, 'folder')) found.push(...(await leftIn(repository)));
      return found;
    },

    async handOver(from, to) {
      const task = records.tasks.get(from);
      if (!task || from === to) return;
      await records.tasks.update(to, () => ({ ...task, threadId: to }));
      await records.tasks.update(from, () => null);
    },

    async leftovers() {
      const abandoned = worktrees.abandoned();
      if (abandoned.length > 0) records.tasks.refresh();
      // A window can end after it has recorded the task, and before it has dropped the intent.
      const recorded = new Set(records.tasks.values().map(({ worktree }) => worktree.folder));
      for (const worktree of abandoned) if (recorded.has(worktree.folder)) await worktrees.forgetIntent(worktree);
      return abandoned.filter(({ folder }) => !recorded.has(folder) && !worktrees.spareOf(folder));
    },

    removeLeftover: ({ folder }) =>
      guard.change(folder, 'removing the worktree', async () => {
        // Another window may have dealt with it since it was listed.
        const worktree = (await registry.leftovers()).find((each) => each.folder === folder);
        return worktree ? worktrees.discard(worktree) : [];
      }),

    forgetLeftover: (worktree) => worktrees.forgetIntent(worktree),
  };
  return registry;
}
