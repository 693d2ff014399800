import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { processExists } from '../../base/process/processExists';
import { Signal } from '../../base/signal';
import { vouchesFor } from '../../model/forks/job';
import { isQueued, type Landing, type LandingView, setbackWords } from '../../model/forks/landing';
import type { Catalog } from '../status/catalog';
import type { Task } from '../storage/fileFormats';
import type { CommitPreview } from '../tasks/branch/commit';
import type { Files } from '../tasks/files';
import { asCheck, type CheckCommand } from '../tasks/scripts/projectScripts';
import type { Standing } from '../tasks/state/standings';
import type { RunParts } from './queueRun';
import { nothingToUndo, undoLand } from './undoLand';

/** What landing a task would take along. Reading it changes nothing. */
export interface LandPreview {
  threadId: string;
  target: string;
  /** Set if the target lacks commits of its upstream. */
  upstream: string | null;
  /** How many commits of its own the task has. */
  commits: number;
  /** The commit that would be made of its uncommitted work. Null if it has none. */
  commit: CommitPreview | null;
  leftOut: Standing['leftOut'];
  /** The files in which it conflicts with the target as that is now. */
  clashes: string[];
  head: string;
  work: string;
  check: CheckCommand | null;
  /** The approved set-up script, which the queue may run on this work before the check. */
  setUp: string | null;
  /** Its own check has passed, on these very files. */
  hasPassed: boolean;
}

export interface Landed {
  threadId: string;
  /** Null if it was handed back. */
  commit: string | null;
  reason?: string;
}

type Parts = RunParts & { catalog: Catalog; files: Pick<Files, 'previewCommit'> };

/** Asks for landings, and says where each stands. `QueueRunner` carries them out. */
export class Landings {
  /** Fires with the thread's id. */
  readonly onDidChange = new Signal<string>();
  private readonly known = new Map<string, string[]>();

  constructor(private readonly parts: Parts) {
    parts.queues.onDidChange.on(({ repository, landings }) => {
      const ids = landings.map(({ taskId }) => taskId);
      const concerned = new Set([...ids, ...(this.known.get(repository) ?? [])]);
      this.known.set(repository, ids);
      for (const { id, threadId } of parts.registry.known()) if (concerned.has(id)) this.onDidChange.fire(threadId);
    });
  }

  /** The record of the task's last landing. */
  of(threadId: string): Landing | null {
    const task = this.parts.registry.taskOf(threadId);
    return task && this.parts.queues.of(task);
  }

  /** Each task's last landing, as the records were last read. */
  all(): { threadId: string; landing: Landing }[] {
    const { queues, registry } = this.parts;
    const landings = queues.all().flatMap((queue) => queue.landings);
    if (landings.length === 0) return [];
    const threads = new Map(registry.known().map(({ id, threadId }) => [id, threadId]));
    return landings.flatMap((landing) => {
      const threadId = threads.get(landing.taskId);
      return threadId ? { threadId, landing } : [];
    });
  }

  requireNotQueued(threadId: string): void {
    if (this.isUnderWay(threadId))
      throw new Error(`“${this.parts.catalog.title(threadId)}” is landing. Wait for that, or choose Cancel Landing.`);
  }

  requireUndoable(threadId: string): void {
    const stage = this.of(threadId)?.stage;
    if (!stage || !('commit' in stage) || stage.from === stage.commit)
      throw nothingToUndo(this.parts.catalog.title(threadId));
  }

  /** It rejects for a task that cannot be landed now, and says why. */
  async preview(threadId: string): Promise<LandPreview> {
    const { catalog, files, guard, jobs, registry, scripts, standings } = this.parts;
    const [task, title] = [registry.requirePresent(threadId), `“${catalog.title(threadId)}”`];
    await guard.requireIdle(task.worktree.folder, 'landing it');
    const [standing, site] = await Promise.all([
      standings.of(task),
      scripts.siteOf(task),
      registry.requireSettled(task),
    ]);
    const { target, place, head, commits, leftOut } = standing;
    if (place === 'landed') throw new Error(`${title} has landed already.`);
    if (place === 'empty') throw new Error(`${title} has no work to land.`);
    if (!target?.ref.startsWith('refs/heads/'))
      throw new Error(
        `${title} has no local branch to land on. Create one${target ? ` that tracks ${target.name}` : ''} first.`,
      );
    if (head.branch === target.name) throw new Error(`The worktree of ${title} has ${target.name} itself checked out.`);
    const commit = place === 'uncommitted' ? await files.previewCommit(threadId) : null;
    const [work, check, job] = [commit?.tree ?? head.tree, scripts.checkCommand(site), jobs.read('check', threadId)];
    const vouches = vouchesFor(job, check?.script, work);
    const setUp = (check && this.parts.setUp.approvedFor(site)?.script) ?? null;
    const names = { threadId, setUp, target: target.name, upstream: target.upstream?.name ?? null };
    // Land does not put the task on top of an upstream that is ahead.
    const clashes = target.onto.commit === target.commit ? standing.clashes : [];
    return { ...names, clashes, commits, commit, leftOut, head: head.commit, work, check, hasPassed: vouches };
  }

  /**
   * Queues the work that the previews saw, in this order and all at once. That agrees to their check. A task that is
   * queued already keeps its place. `mixed` is as for a commit.
   */
  async request(
    chosen: { preview: LandPreview; message: string; mixed?: string[]; isUnattended?: boolean }[],
  ): Promise<void> {
    const { queues, registry, scripts } = this.parts;
    const byRepository = new Map<string, Landing[]>();
    for (const { preview, message, mixed = [], isUnattended } of chosen) {
      const { threadId, target, commit, head, work, check: command } = preview;
      const task = registry.requirePresent(threadId);
      if (commit?.isNew && message.trim() === '') throw new Error('A commit message is empty, so nothing was landed.');
      if (command && !command.chosen) await scripts.answer(await scripts.siteOf(task), [asCheck(command.script)], true);
      const subfolder = command ? path.relative(task.worktree.folder, command.cwd) : '';
      const check = command && { script: command.script, subfolder, seconds: command.seconds };
      const isPlain = commit?.isNew && commit.pending === 0 && !commit.isMerge;
      const landing: Landing = {
        id: randomUUID(),
        taskId: task.id,
        at: Date.now(),
        target,
        message,
        work,
        mixed,
        check,
        parent: isPlain ? head : null,
        head: commit ? null : head,
        stage: { type: 'queued', waitsFor: null },
        isSettled: false,
        ...(isUnattended && { isUnattended }),
      };
      const { repository } = task.worktree;
      byRepository.set(repository, [...(byRepository.get(repository) ?? []), landing]);
    }
    for (const [repository, asked] of byRepository)
      await queues.change(repository, ({ landings }) => {
        const isUnderWay = (each: Landing): boolean => !each.isSettled || each.stage.type === 'undoing';
        const added = asked.filter(
          ({ taskId }) => !landings.some((each) => each.taskId === taskId && isUnderWay(each)),
        );
        return {
          landings: [...landings.filter(({ taskId }) => !added.some((each) => each.taskId === taskId)), ...added],
        };
      });
  }

  /** Whether the task is in the queue, or is still being brought up to date after it. */
  isUnderWay(threadId: string): boolean {
    return this.of(threadId)?.isSettled === false;
  }

  /** Resolves once the task has landed or been handed back. The signal ends only the waiting. */
  ended(threadId: string, signal?: AbortSignal): Promise<Landed> {
    const task = this.parts.registry.require(threadId);
    return new Promise((resolve, reject) => {
      const finish = (how: () => void): void => {
        subscription.dispose();
        signal?.removeEventListener('abort', look);
        how();
      };
      const look = (): void => {
        const landing = this.parts.queues.of(task);
        if (landing?.isSettled !== false) finish(() => resolve(this.outcomeOf(threadId, landing)));
        else if (signal?.aborted) finish(() => reject(signal.reason));
      };
      const subscription = this.parts.queues.onDidChange.on(look);
      signal?.addEventListener('abort', look);
      look();
    });
  }

  /** False if it was not queued, or its target is moving already. */
  async cancel(threadId: string): Promise<boolean> {
    const [task, landing] = [this.parts.registry.taskOf(threadId), this.of(threadId)];
    if (!task || !landing) return false;
    const cancelled = (): Partial<Landing> => ({ stage: { type: 'returned', setback: { type: 'cancelled' } } });
    return this.parts.queues.amend(
      task.worktree.repository,
      [landing],
      cancelled,
      ({ stage }) => stage.type === 'queued',
    );
  }

  /** Resolves to the target's commit afterwards. */
  async undo(threadId: string): Promise<string> {
    if (this.isUnderWay(threadId)) await this.ended(threadId);
    return undoLand(this.parts, this.parts.registry.requirePresent(threadId), this.parts.catalog.title(threadId));
  }

  /**
   * `files` is the tree of the task's files now, or undefined while they are being read again. A task reads as handed
   * back only until its files change. `landed` says only that Land put the work on the target: whether the target
   * still holds it is for Git to say.
   */
  viewOf(task: Task, files: string | null | undefined): LandingView | null {
    const { landings, run } = this.parts.queues.read(task.worktree.repository);
    const landing = landings.find(({ taskId }) => taskId === task.id);
    if (!landing) return null;
    const { stage, target, isSettled } = landing;
    if (stage.type === 'landed' && !isSettled) return { type: 'moving', target };
    if (stage.type === 'landed')
      return { type: 'landed', target, commit: stage.commit, isChecked: landing.check !== null };
    if (stage.type === 'returned') {
      // Until it has been updated, its clash is not in its files for anyone to mend.
      if (!isSettled) return { type: 'returning', target };
      if (stage.setback.type === 'cancelled' || (files !== undefined && files !== landing.work)) return null;
      return { type: 'returned', target, setback: stage.setback, reason: this.reasonOf(landing) };
    }
    if (stage.type !== 'queued') return { type: stage.type, target };
    if (run?.ids.includes(landing.id) && processExists(run.pid))
      return {
        type: run.of === 'setup' ? 'settingUp' : 'checking',
        target,
        others: run.ids.length - 1,
        output: run.output,
      };
    if (stage.waitsFor) return { type: 'waiting', target, reason: stage.waitsFor };
    const isFirst = landings.find((each) => isQueued(each) && each.head === null) === landing;
    return { type: isFirst && !run ? 'committing' : 'queued', target };
  }

  /** The threads of the tasks that a landing was handed back for clashing with. */
  clashedWith({ stage }: Landing): string[] {
    const others = stage.type === 'returned' && 'others' in stage.setback ? stage.setback.others : [];
    return others.flatMap((id) => this.parts.registry.known().find((task) => task.id === id)?.threadId ?? []);
  }

  reasonOf(landing: Landing): string {
    const titles = this.clashedWith(landing).map((id) => this.parts.catalog.title(id));
    return landing.stage.type === 'returned' ? setbackWords(landing.stage.setback, landing.target, titles) : '';
  }

  private outcomeOf(threadId: string, landing: Landing | null): Landed {
    if (landing && 'commit' in landing.stage) return { threadId, commit: landing.stage.commit };
    return { threadId, commit: null, reason: landing ? this.reasonOf(landing) : 'Its landing is no longer on record.' };
  }
}
