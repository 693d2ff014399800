import { Signal } from '../../base/signal';
import type { Entry } from '../../model/backlog/entry';
import { type Progress, progressOf } from '../../model/backlog/progress';
import type { BacklogFacts, Seen } from '../../model/backlog/steps';
import { isActive } from '../../model/forks/job';
import type { Failure } from '../../model/thread/failure';
import type { Account } from '../live/servers/account';
import type { Sightings } from '../live/sightings';
import type { Task } from '../storage/fileFormats';
import type { Jobs } from '../tasks/jobs/jobs';
import type { ProjectScripts } from '../tasks/scripts/projectScripts';
import { factsOf, type Marks, type OverviewParts } from './overview';
import { plainMarks } from './stands';

export type FactParts = OverviewParts & {
  account: Account;
  jobs: Jobs;
  scripts: ProjectScripts;
  sightings: Sightings;
  slots(): number;
};

const GONE: Seen = { progress: { type: 'removed' }, files: null, standsOn: [] };

/** Gathers what `nextSteps` goes by, from the same state as the board. It answers at once with what was last seen. */
export class BacklogFactFinder {
  readonly onDidChange = new Signal();
  private readonly marks: Marks;
  private readonly learnt = new Map<string, { hasCheck: boolean; failure: Failure | null } | 'underWay'>();

  constructor(private readonly parts: FactParts) {
    this.marks = plainMarks(parts);
  }

  /** The repository's tasks that its backlog depends on, by id. With `isForScreen`, also those that are done. */
  involved(repository: string, entries: Entry[], isForScreen = false): Map<string, Task | undefined> {
    const tasks = this.tasksIn(repository);
    const ids = new Set<string>();
    for (const { id, stage, after } of entries) {
      if (stage.type === 'started' || (stage.type === 'done' && isForScreen)) ids.add(id);
      if (stage.type === 'waiting') for (const other of after) if (tasks.has(other)) ids.add(other);
    }
    for (const { id, last, stack } of tasks.values())
      if (!last && stack?.after.length) for (const each of [{ id }, ...stack.after]) ids.add(each.id);
    return new Map([...ids].map((id) => [id, tasks.get(id)]));
  }

  of(repository: string, entries: Entry[], isForScreen = false): BacklogFacts {
    const { account, catalog, jobs, slots } = this.parts;
    const byId = new Map(entries.map((entry) => [entry.id, entry]));
    const involved = [...this.involved(repository, entries, isForScreen)];
    const tasks = new Map(involved.map(([id, task]) => [id, task ? this.see(task, byId.get(id)) : GONE]));
    const others = [...this.tasksIn(repository).values()].filter(({ id, last, threadId }) => {
      if (last || (byId.get(id)?.stage.type ?? 'done') !== 'done') return false;
      const [{ working, need }, setUp] = [catalog.state(threadId), jobs.of('setup', threadId)];
      return working ? need !== 'request' : setUp !== null && isActive(setUp);
    });
    const resets = [
      ...account.limits.map(
        ({ name, usedPercent, blocked, resetsAt }) => name === null && (usedPercent >= 100 || blocked) && resetsAt,
      ),
      ...[...tasks.values()].map(({ progress }) => progress.type === 'trouble' && progress.resetsAt),
      ...involved.map(([, task]) => task && catalog.state(task.threadId).queue.resumeAt),
    ];
    const limitUntil = Math.max(0, ...resets.map((at) => at || 0)) || null;
    return { now: Date.now(), slots: slots(), othersWorking: others.length, limitUntil, tasks };
  }

  /** Reads what no record has: how the task's last turn ended, and whether its project has a check. */
  async learn(task: Task): Promise<void> {
    const { catalog, scripts } = this.parts;
    if (task.last) return;
    const turn = await catalog.lastTurn(task.threadId).catch(() => null);
    const site = turn?.status === 'completed' ? await scripts.siteOf(task).catch(() => null) : null;
    const hasCheck = site ? scripts.checkCommand(site)?.chosen === true : true;
    this.learnt.set(task.id, { hasCheck, failure: turn?.failure ?? null });
  }

  private tasksIn(repository: string): Map<string, Task> {
    const tasks = this.parts.files.known().filter(({ worktree }) => worktree.repository === repository);
    return new Map(tasks.map((task) => [task.id, task]));
  }

  private see(task: Task, entry: Entry | undefined): Seen {
    const { catalog, inspections } = this.parts;
    const { working, need } = catalog.state(task.threadId);
    const standsOn = task.last ? [] : (task.stack?.after ?? []);
    if (working) {
      this.learnt.delete(task.id);
      return { progress: { type: need === 'request' ? 'asking' : 'working' }, files: null, standsOn };
    }
    const files = inspections.of(task, true)?.tree ?? null;
    const progress = task.last ? this.afterRemoval(task) : this.atRest(task);
    const held = progress.type === 'unchecked' && entry?.held?.files === files ? entry.held : null;
    return { progress: held ? { type: 'trouble', reason: held.reason, keepsSlot: false } : progress, files, standsOn };
  }

  private afterRemoval(task: Task): Progress {
    const { inspections } = this.parts;
    const found = inspections.of(task, true);
    if (found ? found.task !== task : inspections.awaited(task.threadId) === 'first') return { type: 'reading' };
    const place = found?.branch?.place;
    return { type: place === 'landed' ? 'landed' : 'removed' };
  }

  private atRest(task: Task): Progress {
    const { inspections, taskViews } = this.parts;
    const [known, found] = [this.learnt.get(task.id), inspections.of(task, true)];
    if (!known) {
      this.learnt.set(task.id, 'underWay');
      void this.learn(task).then(() => this.onDidChange.fire());
    }
    const view = taskViews.of(task.threadId, true);
    if (!view || typeof known !== 'object' || (found && inspections.isBehind(task, found))) return { type: 'reading' };
    const thread = factsOf(this.parts, task.threadId, this.marks);
    return progressOf({ thread, task: view, ...known, ...(thread.lastTurn !== 'failed' && { failure: null }) });
  }
}
