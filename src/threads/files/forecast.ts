import { Lane } from '../../base/lanes';
import { type Log, messageOf } from '../../base/log';
import { Signal } from '../../base/signal';
import { findCheckout } from '../../git/checkout';
import { parentsOf, statOf } from '../../git/disk';
import type { Git } from '../../git/git';
import { conflictsAfter, type MergePlan, planMerge } from '../../git/store/merge';
import type { Store } from '../../git/store/store';
import type { Overlap } from '../../model/forks/overlap';
import { type Change, type Difference, sameEntry } from '../../model/forks/snapshot';
import type { Catalog } from '../status/catalog';
import type { WorktreeFork } from '../storage/fileFormats';
import type { FileRecords } from './fileRecords';
import { FRESH_MS, type Inspections } from './inspections';
import type { Snapshots } from './snapshots';
import { targetOf, unkeptChanges } from './unkept';
import type { WorktreeForks } from './worktreeForks';

/** The files that two tasks, or one task and its checkout, have both changed. */
export interface Pair extends Pick<Overlap, 'files' | 'conflicts'> {
  threadIds: string[];
}

/** What a Keep of one task would do now. */
interface Trial {
  fork: WorktreeFork;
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
  forks: WorktreeForks;
  git: Git;
  inspections: Inspections;
  log: Log;
  records: FileRecords;
  snapshots: Snapshots;
}

const sorted = (names: Iterable<string>): string[] => [...new Set(names)].sort();
const pathsOf = (changes: Change[]): string[] => changes.map(({ path }) => path);

async function stampOf(root: string, names: string[]): Promise<string> {
  const stats = await Promise.all(names.map((name) => statOf(root, name).catch(() => null)));
  return stats.map((each) => each && `${each.ino} ${each.size} ${each.ctimeMs}`).join();
}

function withCheckout({ fork, plan }: Trial): Pair {
  const merged = plan.writes.filter(({ before, asked }) => !asked.earlier && !sameEntry(before, asked.before));
  const conflicts = sorted(pathsOf(plan.conflicts));
  return { threadIds: [fork.threadId], files: sorted([...pathsOf(merged), ...conflicts]), conflicts };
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
    const fork = records.forks.get(threadId);
    if (!fork || fork.last) return [];
    const { repository } = fork.worktree;
    const known = this.known.get(repository) ?? { at: 0, pairs: [] };
    this.known.set(repository, known);
    if (Date.now() - known.at >= FRESH_MS && this.working.length === 0) {
      known.at = Date.now();
      this.survey(repository, async (each) => inspections.of(each, true)?.tree).catch((error: unknown) =>
        log.info(`No forecast for ${repository}: ${messageOf(error)}`),
      );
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
    const { catalog, forks, git } = this.parts;
    const [{ repository }] = await Promise.all([findCheckout(git, cwd), catalog.refresh()]);
    forks.all();
    return this.survey(repository, async (fork) => (await forks.filesOf(fork).catch(() => null))?.tree);
  }

  /** From the other side's files to the task's, where both have changed them. */
  async difference(threadId: string, otherId?: string): Promise<Difference> {
    const { forks, snapshots } = this.parts;
    const fork = forks.requirePresent(threadId);
    const ids = sorted([threadId, otherId ?? threadId]).join();
    const pair = (await this.read(fork.worktree.folder)).find(({ threadIds }) => sorted(threadIds).join() === ids);
    const theirs = otherId
      ? forks.filesOf(forks.require(otherId))
      : snapshots.take((await targetOf(this.parts, fork)).root);
    const { changes, ...rest } = await snapshots.difference(await theirs, await forks.filesOf(fork));
    return { ...rest, oversized: [], changes: changes.filter(({ path }) => pair?.files.includes(path)) };
  }

  drained(): Promise<unknown> {
    return this.working.passed;
  }

  private areRivals(threadIds: string[]): boolean {
    const [a, b] = threadIds.map((id) => {
      const [fork, source] = [this.trials.get(id)?.fork, this.parts.catalog.threads.get(id)?.forkedFromId];
      return fork?.group ?? (source && `${source} ${fork?.base.tree}`);
    });
    return Boolean(a) && a === b;
  }

  private survey(repository: string, treeOf: (fork: WorktreeFork) => Promise<string | undefined>): Promise<Pair[]> {
    const { catalog, forks } = this.parts;
    return this.working.run(async () => {
      const trials: Trial[] = [];
      for (const fork of forks.known().toSorted((a, b) => (a.threadId < b.threadId ? -1 : 1))) {
        const isOpen = !fork.last && !catalog.threads.get(fork.threadId)?.archived;
        const tree = isOpen && fork.worktree.repository === repository && (await treeOf(fork));
        // A task whose checkout has gone cannot be kept at all.
        const trial = tree && (await this.trialOf(fork, tree).catch(() => null));
        if (trial) trials.push(trial);
        else if (!isOpen) this.trials.delete(fork.threadId);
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

  private async trialOf(fork: WorktreeFork, tree: string): Promise<Trial> {
    const last = this.trials.get(fork.threadId);
    if (last?.fork === fork && last.tree === tree && last.stamp === (await stampOf(last.root, last.names))) return last;
    const store = this.parts.snapshots.store(fork.base.store);
    const target = await targetOf(this.parts, fork);
    const { root } = target;
    const names = pathsOf(await store.diff(target.base, tree));
    const stamp = await stampOf(root, names);
    const { changes } = await unkeptChanges(this.parts, fork, { ...fork.base, tree }, target);
    const trial = { fork, tree, root, names, stamp, changes, plan: await planMerge(store, root, changes, () => false) };
    this.trials.set(fork.threadId, trial);
    return trial;
  }

  /** Either may be kept first. A file matters only if the other has changed it too, or needs its place for a folder. */
  private async pairOf(a: Trial, b: Trial): Promise<Pair> {
    const threadIds = [a.fork.threadId, b.fork.threadId];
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
    const store = this.parts.snapshots.store(a.fork.base.store);
    const conflicts = sorted([...(await clashes(store, a, b)), ...(await clashes(store, b, a))]);
    const pair = { threadIds, files: sorted([...[...inA].filter((name) => inB.has(name)), ...conflicts]), conflicts };
    this.pairs.set(threadIds.join(), { of, pair });
    return pair;
  }
}
