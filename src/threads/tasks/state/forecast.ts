import { Lane } from '../../../base/lanes';
import { type Log, messageOf } from '../../../base/log';
import { Signal } from '../../../base/signal';
import { type StatusLine, statusLines } from '../../../git/branch/status';
import { branchOf } from '../../../git/branch/target';
import { findCheckout } from '../../../git/checkout';
import { statOf } from '../../../git/disk';
import type { Git } from '../../../git/git';
import { checkedOut, type Files } from '../../../git/store/checkedOut';
import { planMerge } from '../../../git/store/merge';
import { nameFor } from '../../../git/store/store';
import { treeDiff } from '../../../git/treeDiff';
import type { Overlap } from '../../../model/forks/overlap';
import { type Difference, sameEntry } from '../../../model/forks/snapshot';
import type { Operations } from '../../changes/operations';
import { destinationOf, keepsInto, unkeptChanges } from '../../changes/unkept';
import type { FileRecords } from '../../snapshots/fileRecords';
import type { Snapshots } from '../../snapshots/snapshots';
import type { Catalog } from '../../status/catalog';
import type { Task } from '../../storage/fileFormats';
import type { Registry } from '../registry';
import { FRESH_MS, type Inspections } from './inspections';
import { type Contender, type Pair, Pairs, pathsOf, Reach, sorted } from './pairs';
import type { Standing, Standings } from './standings';

const standsOn = ({ stack }: Task, other: Task): boolean => stack?.after.some(({ id }) => id === other.id) ?? false;

/** A row with one task is against the branch `target`, or without that against its checkout's uncommitted changes. */
type Row = Pair & Pick<Overlap, 'target'>;

/** What a survey reads once of each checkout. */
type Checkouts = Map<string, Promise<[branch: string | null, lines: StatusLine[]]>>;

interface Parts {
  catalog: Catalog;
  registry: Registry;
  git: Git;
  inspections: Inspections;
  log: Log;
  operations: Operations;
  records: FileRecords;
  snapshots: Snapshots;
  standings: Standings;
}

async function stampOf(root: string, names: string[]): Promise<string> {
  const stats = await Promise.all(names.map((name) => statOf(root, name).catch(() => null)));
  return stats.map((each) => each && `${each.ino} ${each.size} ${each.ctimeMs}`).join();
}

/** Says where tasks would conflict with their target, their checkout and each other. It writes only in our own store. */
export class Forecast {
  /** Fires with the id of a task whose overlaps have changed. */
  readonly onDidChange = new Signal<string>();
  /** By thread, its rows against the target and the checkout, with what they were worked out from. */
  private readonly alone = new Map<string, { of: unknown[]; rows: Row[] }>();
  /** By repository. */
  private readonly known = new Map<string, { at: number; rows: Row[]; pairs: Pairs }>();
  private readonly working = new Lane();

  constructor(private readonly parts: Parts) {
    parts.inspections.onDidChange.on(() => {
      for (const known of this.known.values()) known.at = 0;
    });
  }

  /** It answers at once, and fires when it knows better. Attempts at the same work are left out, as only one will land. */
  of(threadId: string): Overlap[] {
    const { catalog, git, inspections, log, records } = this.parts;
    const task = records.tasks.get(threadId);
    if (!task || task.last) return [];
    const { repository } = task.worktree;
    const known = this.knownOf(repository);
    if (Date.now() - known.at >= FRESH_MS && this.working.length === 0) {
      known.at = Date.now();
      const latest = performance.now() + FRESH_MS;
      const isReady = async (each: Task): Promise<boolean> =>
        inspections.of(each, true) !== null && git.lull(latest).then(() => true);
      this.survey(repository, isReady).catch((error: unknown) =>
        log.info(`No forecast for ${repository}: ${messageOf(error)}`),
      );
    }
    return known.rows
      .flatMap(({ threadIds, ...row }): Overlap | [] => {
        if (!threadIds.includes(threadId)) return [];
        const id = threadIds.find((each) => each !== threadId);
        if (id && task.group && records.tasks.get(id)?.group === task.group) return [];
        const other = id ? records.tasks.get(id) : null;
        if (other && (standsOn(task, other) || standsOn(other, task))) return [];
        return { other: id ? { id, title: catalog.title(id) } : null, ...row };
      })
      .sort((a, b) => Math.sign(b.conflicts.length) - Math.sign(a.conflicts.length));
  }

  /** For all the tasks of a folder's repository, as they are now. A task has one row for its target and its checkout. */
  async read(cwd: string): Promise<Pair[]> {
    const pairs = new Map<string, Pair>();
    for (const { threadIds, ...row } of await this.rowsAt(cwd)) {
      const { files = [], conflicts = [] } = pairs.get(threadIds.join()) ?? {};
      const both = { files: sorted([...files, ...row.files]), conflicts: sorted([...conflicts, ...row.conflicts]) };
      pairs.set(threadIds.join(), { threadIds, ...both });
    }
    return [...pairs.values()];
  }

  /** From the other side's files to the task's, where both have changed them. */
  async difference(threadId: string, otherId?: string): Promise<Difference> {
    const { git, registry, snapshots, standings } = this.parts;
    const task = registry.requirePresent(threadId);
    const ids = sorted([threadId, otherId ?? threadId]).join();
    const rows = (await this.rowsAt(task.worktree.folder)).filter(({ threadIds }) => threadIds.join() === ids);
    const theirs = await (otherId
      ? registry.filesOf(registry.require(otherId))
      : snapshots.take((await keepsInto(this.parts, task)).root));
    const [inTarget, inFolder] = [true, false].map((is) => rows.find(({ target }) => Boolean(target) === is)?.files);
    const store = snapshots.store(theirs.store);
    const files: Files = [];
    if (inTarget) {
      // The checkout may be behind the target's upstream, or on another branch.
      const { trial, target, files: own } = await standings.of(task);
      const wanted = (await treeDiff(git, trial, own, target?.onto.commit ?? own)).flatMap(
        ({ path, after }): Files => (inTarget.includes(path) && !inFolder?.includes(path) ? [[path, after]] : []),
      );
      const found = await checkedOut(git, store, trial, wanted);
      for (const [name] of wanted) {
        const entry = found.get(name) ?? null;
        if (entry !== 'oversized') files.push([name, entry]);
      }
    }
    const left = { ...theirs, tree: await store.treeOf(files, theirs.tree) };
    const { changes, ...rest } = await snapshots.difference(left, await registry.filesOf(task));
    const shown = new Set(rows.flatMap((row) => row.files));
    return { ...rest, oversized: [], changes: changes.filter(({ path }) => shown.has(path)) };
  }

  drained(): Promise<unknown> {
    return this.working.passed;
  }

  private knownOf(repository: string): { at: number; rows: Row[]; pairs: Pairs } {
    const known = this.known.get(repository) ?? { at: 0, rows: [], pairs: new Pairs(this.parts.git) };
    this.known.set(repository, known);
    return known;
  }

  private async rowsAt(cwd: string): Promise<Row[]> {
    const { catalog, registry, git } = this.parts;
    const [{ repository }] = await Promise.all([findCheckout(git, cwd), catalog.refresh()]);
    registry.all();
    return this.survey(repository, async () => true);
  }

  private survey(repository: string, isReady: (task: Task) => Promise<boolean>): Promise<Row[]> {
    const { catalog, registry, snapshots, standings } = this.parts;
    return this.working.run(async () => {
      const known = this.knownOf(repository);
      const checkouts: Checkouts = new Map();
      const contenders: Contender[] = [];
      const all: Row[] = [];
      for (const task of registry.known().toSorted((a, b) => (a.threadId < b.threadId ? -1 : 1))) {
        const { threadId } = task;
        const isOpen = !task.last && !catalog.threads.get(threadId)?.archived;
        if (!isOpen) this.alone.delete(threadId);
        if (!isOpen || task.worktree.repository !== repository || !(await isReady(task))) continue;
        // A worktree or a checkout that has gone leaves nothing to compare.
        const standing = await standings.of(task).catch(() => null);
        if (!standing || standing.place === 'landed' || standing.place === 'empty') continue;
        contenders.push({ threadId, standing });
        all.push(...(await this.rowsOf(task, standing, checkouts).catch(() => [])));
      }
      all.push(...(await known.pairs.of(snapshots.store(nameFor(repository)), contenders)));
      const rows = all.filter(({ files }) => files.length > 0);
      const [before, after] = [known.rows, rows].map((list) => new Set(list.map((row) => JSON.stringify(row))));
      const changed = [...known.rows, ...rows].filter((row) =>
        [before, after].some((set) => !set?.has(JSON.stringify(row))),
      );
      known.rows = rows;
      for (const id of new Set(changed.flatMap(({ threadIds }) => threadIds))) this.onDidChange.fireSoon(id);
      return rows;
    });
  }

  private async rowsOf(task: Task, standing: Standing, checkouts: Checkouts): Promise<Row[]> {
    const { git, operations } = this.parts;
    const { base, behind, changes, checkout, clashes, target, trial } = standing;
    const { root } = await keepsInto(this.parts, task);
    const reading = checkouts.get(root) ?? Promise.all([branchOf(git, root), statusLines(git, root, 'dirty')]);
    checkouts.set(root, reading);
    const [branch, lines] = await reading;
    const reach = new Reach(changes);
    // Keep writes a fork of a task into that task's worktree, whichever branch that is on.
    const dirty = root !== checkout || branch === target?.name ? pathsOf(lines) : [];
    const meets = dirty.length > 0 && reach.meets(new Reach(lines));
    const of = [task, standing, operations.all(task), meets && `${root} ${await stampOf(root, dirty)}`];
    const last = this.alone.get(task.threadId);
    if (last?.of.every((each, at) => each === of[at])) return last.rows;

    const rows: Row[] = [];
    if (target && behind > 0) {
      const shared = reach.shared(new Reach(await treeDiff(git, trial, base, target.onto.commit)));
      const files = sorted([...shared, ...clashes]);
      rows.push({ threadIds: [task.threadId], target: target.onto.name, files, conflicts: sorted(clashes) });
    }
    if (meets) rows.push(await this.withCheckout(task));
    this.alone.set(task.threadId, { of, rows });
    return rows;
  }

  /** Uncommitted changes may be ones that the task began with, or its own from a Keep, so it is Keep that is planned. */
  private async withCheckout(task: Task): Promise<Row> {
    const { registry, snapshots } = this.parts;
    const files = await registry.filesOf(task);
    const destination = await destinationOf(this.parts, task, await registry.baseOf(task, files));
    const { changes } = await unkeptChanges(this.parts, task, files, destination);
    const known = [destination.base, files.tree];
    const plan = await planMerge(snapshots.store(files.store), destination.root, changes, () => false, { known });
    const merged = plan.writes.filter(({ before, asked }) => !asked.earlier && !sameEntry(before, asked.before));
    const conflicts = sorted(pathsOf(plan.conflicts));
    return { threadIds: [task.threadId], files: sorted([...pathsOf(merged), ...conflicts]), conflicts };
  }
}
