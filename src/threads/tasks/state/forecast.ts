import { Lane } from '../../../base/lanes';
import { type Log, messageOf } from '../../../base/log';
import { Signal } from '../../../base/signal';
import { findCheckout } from '../../../git/checkout';
import { parentsOf, statOf } from '../../../git/disk';
import type { Git } from '../../../git/git';
import { conflictsAfter, type MergePlan, planMerge } from '../../../git/store/merge';
import type { Store } from '../../../git/store/store';
import type { Overlap } from '../../../model/forks/overlap';
import { type Change, type Difference, sameEntry } from '../../../model/forks/snapshot';
import type { Operations } from '../../changes/operations';
import { destinationOf, keepsInto, unkeptChanges } from '../../changes/unkept';
import type { FileRecords } from '../../snapshots/fileRecords';
import type { Snapshots } from '../../snapshots/snapshots';
import type { Catalog } from '../../status/catalog';
import type { Task } from '../../storage/fileFormats';
import type { Registry } from '../registry';
import { FRESH_MS, type Inspections } from './inspections';

/** The files that two tasks, or one task and its checkout, have both changed. */
export interface Pair extends Pick<Overlap, 'files' | 'conflicts'> {
  threadIds: string[];
}

/** What a Keep of one task would do now. */
interface Trial {
  task: Task;
  logged: unknown;
  tree: string;
  root: string;
  /** The files that it has changed, and how those stood in the checkout. */
  names: string[];
  stamp: string;
  changes: Change[];
  plan: MergePlan;
}

interface Parts {
  catalog: Catalog;
  registry: Registry;
  git: Git;
  inspections: Inspections;
  log: Log;
  operations: Operations;
  records: FileRecords;
  snapshots: Snapshots;
}

const sorted = (names: Iterable<string>): string[] => [...new Set(names)].sort();
const pathsOf = (changes: Change[]): string[] => changes.map(({ path }) => path);

async function stampOf(root: string, names: string[]): Promise<string> {
  const stats = await Promise.all(names.map((name) => statOf(root, name).catch(() => null)));
  return stats.map((each) => each && `${each.ino} ${each.size} ${each.ctimeMs}`).join();
}

function withCheckout({ task, plan }: Trial): Pair {
  const merged = plan.writes.filter(({ before, asked }) => !asked.earlier && !sameEntry(before, asked.before));
  const conflicts = sorted(pathsOf(plan.conflicts));
  return { threadIds: [task.threadId], files: sorted([...pathsOf(merged), ...conflicts]), conflicts };
}

/**
 * Where `second` would conflict once `first` is kept. A file that already conflicts with the checkout has no merged version,
 * so the task's own stands in for it. It is not merged into the other's, which holds the checkout's edit too.
 */
function clashes(store: Store, first: Trial, second: Trial): Promise<string[]> {
  const [stuck, alsoStuck] = [first, second].map(({ plan }) => new Set(pathsOf(plan.conflicts)));
  const shared = new Set(pathsOf(second.changes));
  const writes = [...first.plan.writes, ...first.plan.conflicts.filter(({ path }) => shared.has(path))];
  const changes = second.changes.filter(({ path }) => stuck?.has(path) || !alsoStuck?.has(path));
  return conflictsAfter(store, writes, changes);
}

/** Says which tasks would conflict, by planning their Keeps as Keep itself does. Nothing is written but our own store. */
export class Forecast {
  /** Fires with the id of a task whose overlaps have changed. */
  readonly onDidChange = new Signal<string>();
  private readonly trials = new Map<string, Trial>();
  /**
   * The overlap of each pair of tasks, by their ids. `of` identifies the changes and plans from which it was computed.
   */
  private readonly pairs = new Map<string, { of: string; pair: Pair }>();
  /** By repository. */
  private readonly known = new Map<string, { at: number; pairs: Pair[] }>();
  private readonly working = new Lane();

  constructor(private readonly parts: Parts) {
    parts.inspections.onDidChange.on(() => {
      for (const known of this.known.values()) known.at = 0;
    });
  }

  /** It answers at once, and fires when it knows better. Attempts at the same work are left out, as only one will land. */
  of(threadId: string): Overlap[] {
    const { catalog, inspections, log, records } = this.parts;
    const task = records.tasks.get(threadId);
    if (!task || task.last) return [];
    const { repository } = task.worktree;
    const known = this.known.get(repository) ?? { at: 0, pairs: [] };
    this.known.set(repository, known);
    if (Date.now() - known.at >= FRESH_MS && this.working.length === 0) {
      known.at = Date.now();
      this.survey(repository, async (each) =>
        inspections.of(each, true) ? (await this.parts.registry.filesOf(each)).tree : undefined,
      ).catch((error: unknown) => log.info(`No forecast for ${repository}: ${messageOf(error)}`));
    }
    return known.pairs
      .filter(({ threadIds }) => threadIds.includes(threadId) && !this.areRivals(threadIds))
      .map(({ threadIds, files, conflicts }) => {
        const id = threadIds.find((each) => each !== threadId);
        return { other: id ? { id, title: catalog.title(id) } : null, files, conflicts };
      })
      .sort((a, b) => Math.sign(b.conflicts.length) - Math.sign(a.conflicts.length));
  }

  /** For all the tasks of a folder's repository, from their files as they are now. */
  async read(cwd: string): Promise<Pair[]> {
    const { catalog, registry, git } = this.parts;
    const [{ repository }] = await Promise.all([findCheckout(git, cwd), catalog.refresh()]);
    registry.all();
    return this.survey(repository, async (task) => (await registry.filesOf(task).catch(() => null))?.tree);
  }

  /** From the other side's files to the task's, where both have changed them. */
  async difference(threadId: string, otherId?: string): Promise<Difference> {
    const { registry, snapshots } = this.parts;
    const task = registry.requirePresent(threadId);
    const ids = sorted([threadId, otherId ?? threadId]).join();
    const pair = (await this.read(task.worktree.folder)).find(({ threadIds }) => sorted(threadIds).join() === ids);
    const theirs = otherId
      ? registry.filesOf(registry.require(otherId))
      : snapshots.take((await keepsInto(this.parts, task)).root);
    const { changes, ...rest } = await snapshots.difference(await theirs, await registry.filesOf(task));
    return { ...rest, oversized: [], changes: changes.filter(({ path }) => pair?.files.includes(path)) };
  }

  drained(): Promise<unknown> {
    return this.working.passed;
  }

  private areRivals(threadIds: string[]): boolean {
    const [a, b] = threadIds.map((id) => {
      const [task, source] = [this.trials.get(id)?.task, this.parts.catalog.threads.get(id)?.forkedFromId];
      return task?.group ?? (source && `${source} ${task?.base.tree}`);
    });
    return Boolean(a) && a === b;
  }

  private survey(repository: string, treeOf: (task: Task) => Promise<string | undefined>): Promise<Pair[]> {
    const { catalog, registry } = this.parts;
    return this.working.run(async () => {
      const trials: Trial[] = [];
      for (const task of registry.known().toSorted((a, b) => (a.threadId < b.threadId ? -1 : 1))) {
        const isOpen = !task.last && !catalog.threads.get(task.threadId)?.archived;
        const tree = isOpen && task.worktree.repository === repository && (await treeOf(task));
        // A task whose checkout has gone cannot be kept at all.
        const trial = tree && (await this.trialOf(task, tree).catch(() => null));
        if (trial) trials.push(trial);
        else if (!isOpen) this.trials.delete(task.threadId);
      }
      const all = trials.map(withCheckout);
      try {
        for (const [at, a] of trials.entries())
          for (const b of trials.slice(at + 1)) if (a.root === b.root) all.push(await this.pairOf(a, b));
      } catch (error) {
        // A trial's merged files are in no record, so pruning can have taken them.
        this.trials.clear();
        throw error;
      }
      const pairs = all.filter(({ files }) => files.length > 0);
      const known = this.known.get(repository) ?? { at: Date.now(), pairs: [] };
      const [before, after] = [known.pairs, pairs].map((list) => new Set(list.map((pair) => JSON.stringify(pair))));
      const changed = [...known.pairs, ...pairs].filter((pair) =>
        [before, after].some((set) => !set?.has(JSON.stringify(pair))),
      );
      this.known.set(repository, Object.assign(known, { pairs }));
      for (const id of new Set(changed.flatMap(({ threadIds }) => threadIds))) this.onDidChange.fireSoon(id);
      return pairs;
    });
  }

  private async trialOf(task: Task, tree: string): Promise<Trial> {
    const last = this.trials.get(task.threadId);
    const logged = this.parts.operations.all(task);
    if (
      last?.task === task &&
      last.logged === logged &&
      last.tree === tree &&
      last.stamp === (await stampOf(last.root, last.names))
    )
      return last;
    const store = this.parts.snapshots.store(task.base.store);
    const target = await destinationOf(
      this.parts,
      task,
      await this.parts.registry.baseOf(task, { ...task.base, tree }),
    );
    const { root } = target;
    const names = pathsOf(await store.diff(target.base, tree));
    const stamp = await stampOf(root, names);
    const { changes } = await unkeptChanges(this.parts, task, { ...task.base, tree }, target);
    const trial = {
      task,
      logged,
      tree,
      root,
      names,
      stamp,
      changes,
      plan: await planMerge(store, root, changes, () => false),
    };
    this.trials.set(task.threadId, trial);
    return trial;
  }

  /** Either may be kept first. A file matters only if the other has changed it too, or needs its place for a folder. */
  private async pairOf(a: Trial, b: Trial): Promise<Pair> {
    const threadIds = [a.task.threadId, b.task.threadId];
    const [inA, inB] = [new Set(pathsOf(a.changes)), new Set(pathsOf(b.changes))];
    const [aboveA, aboveB] = [inA, inB].map((names) => new Set([...names].flatMap(parentsOf)));
    const isContested = (name: string): boolean =>
      (inA.has(name) && aboveB?.has(name)) || (inB.has(name) && aboveA?.has(name)) || false;
    const matters = ({ path }: Change): boolean =>
      (inA.has(path) && inB.has(path)) || [path, ...parentsOf(path)].some(isContested);
    const of = JSON.stringify(
      [a, b].map(({ changes, plan }) => [changes, plan.writes, plan.conflicts].map((list) => list.filter(matters))),
    );
    const known = this.pairs.get(threadIds.join());
    if (known?.of === of) return known.pair;
    const store = this.parts.snapshots.store(a.task.base.store);
    const conflicts = sorted([...(await clashes(store, a, b)), ...(await clashes(store, b, a))]);
    const pair = { threadIds, files: sorted([...[...inA].filter((name) => inB.has(name)), ...conflicts]), conflicts };
    this.pairs.set(threadIds.join(), { of, pair });
    return pair;
  }
}
