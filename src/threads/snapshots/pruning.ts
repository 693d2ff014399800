import fs from 'node:fs/promises';
import path from 'node:path';
import { unlessMissing } from '../../git/disk';
import { deleteAll, remainsOf, rubbishOf } from '../../git/removal/remains';
import { SUBMODULE } from '../../git/submodules';
import type { Arrival } from '../../model/forks/attribution';
import { type Change, changesOf, type Tree } from '../../model/forks/snapshot';
import { isUnfinished, type UndoStep } from '../../model/forks/undoStep';
import type { Task, TurnFiles } from '../storage/fileFormats';
import { type Operation, operationsIn, stepOf } from '../storage/operationFormat';
import type { FileRecords } from './fileRecords';
import type { ForkSettings } from './settings';
import type { Snapshots } from './snapshots';
import { savedTrees } from './turnSaves';
import type { WrittenLog } from './writtenLog';

const DAY_MS = 86_400_000;
/** The time between trims. A trim also spares snapshots younger than this, as their records may not be written yet. */
const TRIM_EVERY_MS = 15 * 60_000;
/** The share of the limit that a trim leaves free, so that the next is not due at once. */
const SLACK = 0.2;

interface Limits {
  limit: number;
  days: number;
}

interface Parts {
  records: FileRecords;
  snapshots: Snapshots;
  written: WrittenLog;
  homeOf(folder: string): string;
}

async function treesOf(snapshots: Snapshots, store: string, steps: UndoStep[], more: Change[] = []): Promise<Tree[]> {
  const trees = steps.flatMap(({ before, after }) => [before, after]);
  // A conflict's sides can come from the snapshot of a turn, which is not kept for as long.
  const sides = steps
    .flatMap(({ conflicts, left }) => [...conflicts, ...left].flatMap(changesOf))
    .concat(more)
    .flatMap(({ before, after }) => [before, after])
    .filter((side) => side?.mode !== SUBMODULE);
  if (sides.length > 0) trees.push(await snapshots.store(store).treeOf(sides.map((side, at) => [String(at), side])));
  return trees.map((tree) => ({ store, tree }));
}

function loggedFor({ operations }: FileRecords, task: Task): Operation[] {
  return operations.get(task.id)?.operations ?? task.unlogged ?? [];
}

/** How a task's work can have left its worktree, whose commit is `head`. */
export function arrivalOf(records: FileRecords, task: Task, head: string | null): Arrival {
  const logged = loggedFor(records, task);
  if (operationsIn(logged, 'keep').length > 0) return 'brought';
  const hasCommitted = task.commit ?? task.earlierCommit ?? (head !== null && head !== task.worktree.commit);
  // Undo Move takes the work back to the checkout.
  return hasCommitted || operationsIn(logged, 'move').length > 0 ? 'committed' : 'never';
}

async function forgetTurns({ records, written }: Parts, turns: TurnFiles[]): Promise<void> {
  for (const turn of turns) {
    await written.preserve(turn);
    await records.turns.update(turn.turnId, () => null);
  }
}

/** The trees of worktrees, of the way back from each operation, and of what the user has reviewed. No limit takes these. */
async function pinned({ records, snapshots }: Parts): Promise<Tree[]> {
  const wanted: Tree[] = [];
  for (const task of records.tasks.values()) {
    const { base, shared, last } = task;
    const logged = loggedFor(records, task);
    const updates = operationsIn(logged, 'update');
    const trees = [
      shared,
      last?.base,
      // The Keeps of an earlier release are read even after they have been undone.
      ...operationsIn([...logged, ...(task.unlogged ?? [])], 'keep').flatMap((keep) => [keep.tree, keep.base]),
      ...updates.flatMap(({ brought }) => [brought?.base, brought?.files]),
    ];
    wanted.push(base, ...(last ? [last] : []), ...trees.flatMap((tree) => (tree ? { store: base.store, tree } : [])));
    const inherited = [task, ...updates].flatMap((each) => each.inherited ?? []);
    wanted.push(
      ...(await treesOf(
        snapshots,
        base.store,
        logged.flatMap((each) => stepOf(each) ?? []),
        inherited,
      )),
    );
  }
  for (const each of records.operations.values().flatMap((log) => log.operations)) {
    const step = stepOf(each);
    if ('store' in each && each.store && step) wanted.push(...(await treesOf(snapshots, each.store, [step])));
    if (each.kind === 'drop') wanted.push({ store: each.store, tree: each.onlyStaged });
  }
  for (const { store, viewed, opened } of records.seen.values())
    if (await unlessMissing(fs.stat(snapshots.store(store).folder)))
      wanted.push(...(await treesOf(snapshots, store, [], [...viewed, ...opened])));
  return wanted;
}

const timeOf = ({ start, end }: TurnFiles): number => (end ?? start)?.at ?? 0;
const edgesOf = (turns: TurnFiles[]): Tree[] => turns.flatMap(({ start, end }) => [start ?? [], end ?? []].flat());

function readRecords({ records: { turns, tasks, operations, seen } }: Parts, since: number): void {
  const stores = [turns, tasks, operations, seen];
  for (const store of stores) store.refresh();
  if (stores.some((store) => store.hasUnreadable(since)))
    throw new Error('A record cannot be read, and may still need some of them.');
}

/** Deletes the files that no record names. */
async function sweep(parts: Parts, since: number, spared: number): Promise<void> {
  readRecords(parts, since);
  const turns = parts.records.turns.values();
  const wanted = [...edgesOf(turns), ...(await savedTrees(parts.snapshots, turns)), ...(await pinned(parts))];
  await parts.snapshots.prune(wanted, since, spared);
}

/** A task's drops go with its record. Those of a thread with no worktree last as long as its turns' snapshots. */
async function forgetDrops({ operations, tasks }: FileRecords, since: number): Promise<void> {
  const isOld = (each: Operation): boolean => each.kind === 'drop' && each.at < since;
  for (const { owner, operations: all } of operations.values()) {
    if (!all.some(isOld) || tasks.values().some(({ id }) => id === owner)) continue;
    await operations.update(owner, (log) => {
      const left = log?.operations.filter((each) => !isOld(each)) ?? [];
      return left.length > 0 ? { owner, operations: left } : null;
    });
  }
}

/** Forgets what is older than `days`, but never the fork point of a worktree that still exists, nor a rewind's way back. */
export async function prune(parts: Parts, days: number, now: number): Promise<void> {
  const { turns, tasks, seen } = parts.records;
  const since = now - days * DAY_MS;
  readRecords(parts, since);
  await forgetTurns(
    parts,
    turns.values().filter((turn) => timeOf(turn) < since),
  );
  for (const task of tasks.values()) {
    const { threadId, worktree, last } = task;
    const needed = operationsIn(loggedFor(parts.records, task), 'keep').some(
      (step) => step.at >= since || isUnfinished(step),
    );
    const hasChild = tasks.values().some(({ sourceRoot }) => sourceRoot === worktree.folder);
    if (!last || last.at >= since || needed || hasChild) continue;
    const { folder } = worktree;
    const former = {
      folder,
      home: parts.homeOf(folder),
      removedAt: last.at,
      arrival: arrivalOf(parts.records, task, last.head),
    };
    await parts.records.former.update(worktree.repository, (known) => [...(known ?? []), former]);
    await tasks.update(threadId, () => null);
    await parts.records.operations.update(task.id, () => null);
    // A removed worktree's files that cannot be deleted must not stop the pruning of snapshots.
    for (const left of [remainsOf, rubbishOf]) await deleteAll(left(worktree.folder)).catch(() => {});
  }
  for (const { threadId, at } of seen.values())
    if (at < since && !tasks.get(threadId)) await seen.update(threadId, () => null);
  await forgetDrops(parts.records, since);
  await sweep(parts, since, now - DAY_MS);
}

/** Forgets the snapshots of the oldest turns, until the rest are well under the limit. */
export async function trim(parts: Parts, { limit, days }: Limits, now: number): Promise<void> {
  const { snapshots, records } = parts;
  const [since, spared] = [now - days * DAY_MS, now - TRIM_EVERY_MS];
  // Packing comes first, as it stores like files as differences and may be all that is needed.
  await sweep(parts, since, spared);
  const fixed = [...(await pinned(parts)), ...(await snapshots.indexed())];
  // Turns get some room even if the rest is over the limit by itself, as to drop them all would gain little.
  const room = Math.max(limit * (1 - SLACK), (await snapshots.sizeOf(fixed)) + limit * SLACK);
  // The Keep of a fork can replace the turns that its source has had since. A task has no source, and inherits no tokens.
  const waiting = records.tasks
    .values()
    .filter(
      (task) => !task.last && task.inheritedTokens > 0 && operationsIn(loggedFor(records, task), 'keep').length === 0,
    );
  const isNeeded = ({ end }: TurnFiles): boolean =>
    !end || end.at >= spared || waiting.some(({ sourceRoot, base }) => end.root === sourceRoot && end.at > base.at);
  const all = records.turns.values().toSorted((a, b) => timeOf(a) - timeOf(b));
  const [needed, old] = [all.filter(isNeeded), all.filter((turn) => !isNeeded(turn))];
  const fitsWithout = async (count: number): Promise<boolean> =>
    (await snapshots.sizeOf([...fixed, ...edgesOf([...needed, ...old.slice(count)])])) <= room;
  let [fewest, most] = [0, old.length];
  while (fewest < most) {
    const count = (fewest + most) >> 1;
    if (await fitsWithout(count)) most = count;
    else fewest = count + 1;
  }
  await forgetTurns(parts, old.slice(0, fewest));
  if (fewest > 0) await sweep(parts, since, spared);
}

/** True for only one process in each period, going by a marker file's time. Always false before there are snapshots. */
async function claim(snapshots: Snapshots, name: string, everyMs: number): Promise<boolean> {
  const marker = path.join(snapshots.folder, name);
  const last = await unlessMissing(fs.stat(marker));
  if (last && Date.now() - last.mtimeMs < everyMs) return false;
  return (await unlessMissing(fs.writeFile(marker, new Date().toISOString()))) !== null;
}

export const limitsOf = ({ snapshotMegabytes, snapshotDays }: ForkSettings): Limits => ({
  limit: snapshotMegabytes * 1e6,
  days: snapshotDays,
});

/** Does whichever is due. A keeper only trims. */
export async function tidy(parts: Parts, limits: Limits, isWindow: boolean): Promise<void> {
  const { snapshots } = parts;
  if (isWindow && (await claim(snapshots, 'pruned', DAY_MS))) {
    await prune(parts, limits.days, Date.now());
    snapshots.changedAt = Date.now();
  }
  if (await claim(snapshots, 'trials-pruned', TRIM_EVERY_MS)) await snapshots.pruneTrials(Date.now() - TRIM_EVERY_MS);
  // A trim spares recent snapshots, so trimming goes on for a few rounds after the last change, and then stops.
  if (Date.now() - snapshots.changedAt > 4 * TRIM_EVERY_MS) return;
  if ((await snapshots.size()) > limits.limit && (await claim(snapshots, 'trimmed', TRIM_EVERY_MS)))
    await trim(parts, limits, Date.now());
}
