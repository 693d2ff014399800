import { existsSync } from 'node:fs';
import { Lane, Lanes } from '../../../base/lanes';
import { type Log, messageOf } from '../../../base/log';
import { Signal } from '../../../base/signal';
import { signsOf, stampOfSigns } from '../../../git/branch/signs';
import type { Git } from '../../../git/git';
import { withRenames } from '../../../git/treeDiff';
import { type BranchView, isStopped } from '../../../model/forks/branch';
import type { CountedChange } from '../../../model/forks/snapshot';
import type { TaskView } from '../../../model/forks/task';
import type { KeepState } from '../../../model/forks/undoStep';
import type { Tip } from '../../../model/pulls/pullRequest';
import type { Operations } from '../../changes/operations';
import { destinationOf, movedWith, unkeptChanges } from '../../changes/unkept';
import type { FileRecords } from '../../snapshots/fileRecords';
import type { Snapshots } from '../../snapshots/snapshots';
import type { Catalog } from '../../status/catalog';
import type { Task } from '../../storage/fileFormats';
import type { Operation } from '../../storage/operationFormat';
import type { Registry } from '../registry';
import { tipOf } from './pullTip';
import { removedBranch } from './removedBranch';
import type { Standing, Standings } from './standings';

/** While a worktree is on screen, its files are looked at no more often than this, unless a turn has ended. */
export const FRESH_MS = 5000;

/** The interval for an idle worktree that is only one of many on a screen. */
const GLANCE_MS = 30_000;

/** How soon a commit, a merge or a fetch that the user made by hand is noticed. */
const SIGNS_MS = 1000;

/** What only a look at a worktree's files can tell. */
export interface Inspection extends Pick<TaskView, 'branch' | 'changes' | 'marked'> {
  /** The record and the operations that it went by. */
  task: Task;
  logged: Operation[];
  /** Git's tree of all its files. Null once the worktree is removed. */
  tree: string | null;
  keep: KeepState | null;
  /** The files of its work. */
  paths: string[];
  /** Git's files that change when its branch or its target moves. */
  signs: string[];
  /** Set for a task whose pull request is open. */
  tip?: Tip;
}

interface Look {
  task: Task;
  logged: Operation[];
  /** How far the thread had got. */
  progress: number | undefined;
  at: number;
  found: Inspection | null;
  /** The stamp of the `signs` that the last look found. */
  stamp?: string;
}

/** Looks at a worktree's files whenever a screen asks about them. */
export class Inspections {
  /** Fires with the id of a thread whose record or files have changed. */
  readonly onDidChange = new Signal<string>();
  /** Fires when an idle task's last conflict has been resolved, by whatever means. */
  readonly onDidResolve = new Signal<string>();
  /** Fires with what each look has found. */
  readonly onDidRead = new Signal<Inspection>();
  private readonly looks = new Map<string, Look>();
  /** By thread, whether its files have been read since its last turn began. */
  private readonly areCurrent = new Map<string, boolean>();
  /** By thread. */
  private readonly looking = new Lanes();
  private readonly inBackground = new Lane();
  private following: NodeJS.Timeout | undefined;

  constructor(
    private readonly parts: {
      catalog: Catalog;
      registry: Registry;
      git: Git;
      operations: Operations;
      standings: Standings;
      log: Log;
      records: FileRecords;
      snapshots: Snapshots;
    },
  ) {
    parts.catalog.onDidChange.on((ids) => {
      for (const id of ids)
        if (this.areCurrent.has(id) && parts.catalog.state(id).working) this.areCurrent.set(id, false);
    });
    parts.records.tasks.onDidChange.on(({ threadId }) => this.onDidChange.fireSoon(threadId));
    parts.records.pulls.onDidChange.on(({ taskId }) => {
      const task = parts.registry.known().find(({ id }) => id === taskId);
      if (task) queueMicrotask(() => this.refresh(task.threadId));
      if (task) this.onDidChange.fireSoon(task.threadId);
    });
    parts.records.operations.onDidChange.on(({ owner }) => {
      const task = parts.registry.known().find(({ id }) => id === owner);
      if (task) this.onDidChange.fireSoon(task.threadId);
    });
  }

  /** It answers at once with what was last found, and fires if the files then say otherwise. */
  of(task: Task, atAGlance = false): Inspection | null {
    const { catalog } = this.parts;
    const { threadId } = task;
    const known = this.looks.get(threadId);
    const progress = catalog.state(threadId).working ? undefined : (catalog.threads.get(threadId)?.updatedAt ?? 0);
    // A removed worktree's files change no more, and there can be many of those.
    const lasts = atAGlance && progress !== undefined ? GLANCE_MS : FRESH_MS;
    const fresh = known && (task.last || Date.now() - known.at < lasts) && known.progress === progress;
    const logged = this.parts.operations.all(task);
    const isOutdated = progress !== undefined && known?.at !== Number.POSITIVE_INFINITY && this.awaited(threadId);
    if (known?.task !== task || known.logged !== logged || !fresh || isOutdated)
      this.look({ task, logged, progress, at: Number.POSITIVE_INFINITY, found: known?.found ?? null });
    return known?.found ?? null;
  }

  /** Whether an operation has changed the files since they were found like this. */
  isBehind(task: Task, found: Inspection): boolean {
    return found.logged !== this.parts.operations.all(task);
  }

  /** Whether what `of` answers is not yet to be believed: the files have never been read, or not since a turn. */
  awaited(threadId: string): 'first' | 'again' | null {
    const isCurrent = this.areCurrent.get(threadId);
    return isCurrent === undefined ? 'first' : isCurrent ? null : 'again';
  }

  /** The files may have changed. They are looked at again if a screen has asked about them. */
  refresh(threadId: string): void {
    const known = this.looks.get(threadId);
    if (known) this.look({ ...known, at: Number.POSITIVE_INFINITY });
  }

  /** As the files are now. Null if they cannot be read. */
  async read(task: Task): Promise<Inspection | null> {
    this.refresh(task.threadId);
    this.of(task);
    while (this.isDue(task.threadId)) await this.looking.run(task.threadId, () => this.carryOut(task.threadId));
    return this.looks.get(task.threadId)?.found ?? null;
  }

  async close(): Promise<void> {
    clearInterval(this.following);
    await this.inBackground.passed;
    await this.looking.drained();
  }

  private isDue(threadId: string): boolean {
    return this.looks.get(threadId)?.at === Number.POSITIVE_INFINITY;
  }

  private follow(): void {
    for (const [threadId, { at, found, stamp }] of this.looks)
      if (found && at !== Number.POSITIVE_INFINITY && stamp !== stampOfSigns(found.signs)) this.refresh(threadId);
  }

  private look(look: Look): void {
    const { threadId } = look.task;
    this.looks.set(threadId, look);
    this.following ??= setInterval(() => this.follow(), SIGNS_MS).unref();
    // A look that no command waits for gives way to commands, as every task needs one when the target has moved.
    const latest = performance.now() + FRESH_MS;
    const isWanted = (): boolean => this.looks.get(threadId) === look && this.isDue(threadId);
    void this.inBackground.run(async () => {
      if (isWanted()) await this.parts.git.lull(latest);
      if (isWanted()) await this.looking.run(threadId, () => this.carryOut(threadId));
    });
  }

  private async carryOut(threadId: string): Promise<void> {
    const look = this.looks.get(threadId);
    if (!look || !this.isDue(threadId)) return;
    // Taken first, so that a branch which moves during the look is looked at again.
    const signs = look.found?.signs ?? [];
    const stamp = stampOfSigns(signs);
    const found = await this.inspect(look).catch((error: unknown) => {
      this.parts.log.info(`[${threadId}] Its files could not be read: ${messageOf(error)}`);
      return null;
    });
    look.at = Date.now();
    look.stamp = signs.join() === found?.signs.join() ? stamp : stampOfSigns(found?.signs ?? []);
    const latest = this.looks.get(threadId);
    if (latest?.task !== look.task || latest.logged !== look.logged) return;
    const same = found?.task === latest.found?.task && JSON.stringify(found) === JSON.stringify(latest.found);
    const isResolved = latest.found?.marked.length && found?.marked.length === 0 && !isStopped(found.branch);
    latest.found = found;
    if (found) this.onDidRead.fire(found);
    if (isResolved && !this.parts.catalog.state(threadId).working) this.onDidResolve.fire(threadId);
    const wasCurrent = this.areCurrent.get(threadId);
    const isCurrent = look.progress !== undefined && !this.parts.catalog.state(threadId).working;
    this.areCurrent.set(threadId, isCurrent);
    if (!same || wasCurrent !== isCurrent) this.onDidChange.fire(threadId);
  }

  private async inspect({ task, logged }: Look): Promise<Inspection> {
    const { registry, snapshots, standings } = this.parts;
    const keep = await this.judgeKeep(task);
    if (task.last) {
      const files = await registry.filesOf(task);
      const [store, tree] = [snapshots.store(task.base.store), await registry.baseOf(task, files)];
      const { changes } = await snapshots.difference({ ...task.base, tree }, files);
      const shown = await withRenames(store.git, store.call, [tree, files.tree], changes);
      const aim = await standings.targetOf(task);
      const branch = await removedBranch(store, task, aim, changes);
      const signs = signsOf(task.worktree.repository, aim.target, { branch: branch.name });
      return { task, logged, keep, tree: null, ...workOf(changes, shown), branch, marked: [], signs };
    }
    const standing = await standings.of(task);
    const { files: tree, changes, shown, conflicts: marked } = standing;
    const signs = signsOf(task.worktree.repository, standing.target, standing.head);
    const branch = { ...branchViewOf(standing), ...((await this.awaitsPush(standing)) && { awaitsPush: true }) };
    const pull = this.parts.records.pulls.get(task.id)?.facts;
    const tip = pull?.state === 'open' ? await tipOf(this.parts.git, standing, pull) : undefined;
    return { task, logged, keep, tree, ...workOf(changes, shown), branch, marked, signs, tip };
  }

  /** A branch that has landed and has no changes is at its commit on the target. Any other's commit there is not known. */
  private async awaitsPush({ place, target, changes, head, mergedInto, checkout: cwd }: Standing): Promise<boolean> {
    if (place !== 'landed' || mergedInto || !target?.remote) return false;
    const commit = changes.length === 0 ? head.commit : target.commit;
    return (
      (await this.parts.git.text(['rev-list', '-1', commit, '--not', `--remotes=${target.remote}`, '--'], { cwd })) !==
      ''
    );
  }

  private async judgeKeep(task: Task): Promise<KeepState | null> {
    const { operations, registry, snapshots } = this.parts;
    if (!existsSync(operations.of(task, 'keep').at(-1)?.root ?? '')) return null;
    const files = await registry.filesOf(task);
    const target = await destinationOf(this.parts, task, await registry.baseOf(task, files));
    const last = target.keeps.at(-1);
    if (!last) return null;
    const { changes } = await unkeptChanges(this.parts, task, files, target);
    if (changes.length === 0) return { type: 'kept' };
    // What a rebase or an update has brought since is no newer work.
    const kept = await movedWith(snapshots.store(files.store), last.tree, last.base, target.base);
    return { type: files.tree === kept ? 'reverted' : 'newer' };
  }
}

function workOf(changes: CountedChange[], shown: CountedChange[]): Pick<Inspection, 'changes' | 'paths'> {
  const sum = (side: 'added' | 'removed'): number =>
    shown.reduce((total, { lines }) => total + (lines?.[side] ?? 0), 0);
  const paths = changes.map(({ path }) => path);
  return { paths, changes: { files: shown.length, added: sum('added'), removed: sum('removed') } };
}

export function branchViewOf({ head, target, place, behind, clashes, mergedInto }: Standing): BranchView {
  const names = {
    name: head.branch,
    target: target?.name ?? null,
    onto: target?.onto.name ?? null,
    ...(mergedInto && { mergedInto }),
  };
  return { ...names, place, behind, clashes, underWay: head.underWay, canFetch: Boolean(target?.remote) };
}
