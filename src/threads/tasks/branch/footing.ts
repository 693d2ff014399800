// A task that comes after others stands on a commit of ours, its footing: the target with those tasks' work, committed
// or not. Its own work counts from there, and an update gives it a new footing, or none once they have landed.
import { setTimeout as sleep } from 'node:timers/promises';
import { holds } from '../../../git/branch/landed';
import { withStaged } from '../../../git/branch/staging';
import { mergeSince, namelessCommit } from '../../../git/branch/treeMerge';
import type { Git } from '../../../git/git';
import { someOf } from '../../../model/forks/snapshot';
import type { FolderGuard } from '../../changes/folderGuard';
import type { Operations } from '../../changes/operations';
import type { FileRecords } from '../../snapshots/fileRecords';
import type { Snapshots } from '../../snapshots/snapshots';
import type { Catalog } from '../../status/catalog';
import type { Stack, Task } from '../../storage/fileFormats';
import type { Registry } from '../registry';
import type { Standing, Standings } from '../state/standings';

const POLL_MS = 100;
const MESSAGE = 'The work of the tasks that this one comes after';

export interface FootingParts {
  catalog: Catalog;
  git: Git;
  guard: FolderGuard;
  operations: Operations;
  records: FileRecords;
  registry: Registry;
  snapshots: Snapshots;
  standings: Standings;
}

export class FootingError extends Error {}

/** A landing or an update may be changing the task's files. */
async function readAtRest(parts: FootingParts, task: Task): Promise<Standing & { real: string }> {
  const { git, guard, operations, snapshots, standings } = parts;
  const cwd = task.worktree.folder;
  for (;;) {
    while (guard.isChanging(cwd)) await sleep(POLL_MS);
    const logged = operations.all(task);
    const standing = await standings.of(task);
    // A standing's objects are not in the user's repository.
    const real = await withStaged(git, snapshots.store(task.base.store), { cwd }, standing, async ({ work }) => work);
    const isSame = logged.length === operations.all(task).length && (await standings.of(task)).base === standing.base;
    if (isSame && !guard.isChanging(cwd)) return { ...standing, real };
  }
}

/** A merged pull request reaches a task through the target's upstream, which is passed over once the two have diverged. */
async function requireArrived({ catalog, git, records, standings }: FootingParts, task: Task): Promise<void> {
  const facts = records.pulls.get(task.id)?.facts;
  if (facts?.state !== 'merged') return;
  const { checkout: cwd, target } = await standings.targetOf(task);
  if (!target?.upstream || target.upstream === target.onto) return;
  if (await holds(git, { cwd }, target.commit, facts.commit).catch(() => false)) return;
  throw new FootingError(
    `“${catalog.title(task.threadId)}” was merged into ${target.upstream.name}, from which ${target.name} has diverged. Pull first.`,
  );
}

/** The tasks with work that this one stands on, and the `top` one among them, if one stands on all the others. */
export async function tasksUnder(
  { registry, standings }: Pick<FootingParts, 'registry' | 'standings'>,
  { stack }: Task,
): Promise<{ all: Task[]; top: { task: Task; pushed: string | null } | null }> {
  const found: { task: Task; pushed: string | null }[] = [];
  for (const { id } of stack?.after ?? []) {
    const task = registry.byId(id);
    if (!task || task.last) continue;
    const { place, head } = await standings.of(task);
    if (place !== 'landed' && place !== 'empty') found.push({ task, pushed: place === 'pushed' ? head.commit : null });
  }
  const all = found.map(({ task }) => task);
  const top = found.find(({ task }) =>
    all.every((other) => other === task || task.stack?.after.some(({ id }) => id === other.id)),
  );
  return { all, top: top ?? null };
}

/**
 * `tip` with the work of these tasks and of those that they stand on. Tasks that have landed or been removed are left
 * out. The commit is null if there is no such work.
 */
export async function footingOn(
  parts: FootingParts,
  { cwd, tip }: { cwd: string; tip: string },
  ids: string[],
): Promise<{ commit: string | null; after: Stack['after'] }> {
  const { catalog, git, registry } = parts;
  const call = { cwd, isOnline: true };
  const [after, seen]: [Stack['after'], Set<string>] = [[], new Set()];
  let tree: string | null = null;
  async function add(id: string): Promise<void> {
    const task = seen.has(id) ? null : registry.byId(id);
    seen.add(id);
    if (!task) return;
    if (task.last) return requireArrived(parts, task);
    const { base, files, place, real, conflicts: open } = await readAtRest(parts, task);
    if (place === 'landed') return requireArrived(parts, task);
    for (const below of task.stack?.after ?? []) await add(below.id);
    after.push({ id, files });
    if (place === 'empty') return;
    const merged = await mergeSince(git, call, base, tree ?? tip, real);
    const clashes = [...open, ...merged.conflicts.map(({ path }) => path)];
    if (clashes.length > 0)
      throw new FootingError(
        `The work of “${catalog.title(task.threadId)}” conflicts with the target${tree ? ', or with that of another task that comes first,' : ''} in ${someOf(clashes, 3)}. Update or land it first.`,
      );
    tree = merged.tree;
  }
  for (const id of ids) await add(id);
  return { commit: tree && (await namelessCommit(git, call, tree, tip, MESSAGE)), after };
}
