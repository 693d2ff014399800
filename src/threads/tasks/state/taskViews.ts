import { pathKey } from '../../../base/disk/pathKey';
import { Signal } from '../../../base/signal';
import { appViewOf } from '../../../model/forks/app';
import { fixViewOf } from '../../../model/forks/fixing';
import { isActive, viewOf } from '../../../model/forks/job';
import type { LandingView } from '../../../model/forks/landing';
import type { TaskView } from '../../../model/forks/task';
import { pullViewOf, syncOf } from '../../../model/pulls/pullRequest';
import type { FolderGuard } from '../../changes/folderGuard';
import type { FileRecords } from '../../snapshots/fileRecords';
import type { Task } from '../../storage/fileFormats';
import type { AppServers } from '../app/appServers';
import { findApp } from '../app/apps';
import type { Files } from '../files';
import type { Jobs } from '../jobs/jobs';
import type { ProjectScripts } from '../scripts/projectScripts';
import { FRESH_MS, type Inspection, type Inspections } from './inspections';

/** `files` is the tree of the task's files, and undefined while that is being read again. */
export type LandingOf = (task: Task, files: string | null | undefined) => LandingView | null;

type Offers = Pick<TaskView, 'checkCommand' | 'appCommand' | 'actions'>;
const NO_OFFERS: Offers = { checkCommand: null, appCommand: null, actions: [] };

/** Where each task stands, from its records and its files. It answers at once, and fires when it knows better. */
export class TaskViews {
  /** Fires with the thread's id. */
  readonly onDidChange = new Signal<string>();
  private readonly offers = new Map<string, Offers & { at: number }>();
  private readonly landings = new Map<string, LandingView['type'] | undefined>();

  constructor(
    private readonly parts: {
      appServers: AppServers;
      files: Files;
      guard: FolderGuard;
      inspections: Inspections;
      jobs: Jobs;
      landingOf: LandingOf;
      records: FileRecords;
      scripts: ProjectScripts;
    },
  ) {
    const { inspections, jobs } = parts;
    inspections.onDidChange.on((threadId) => this.onDidChange.fire(threadId));
    inspections.onDidResolve.on((threadId) => parts.files.onDidUpdate.fire(threadId));
    parts.appServers.onDidChange.on((threadId) => this.onDidChange.fire(threadId));
    jobs.onDidChange.on(({ threadId }) => this.onDidChange.fire(threadId));
    jobs.onDidMove.on(({ threadId }) => this.refresh(threadId));
    const shown = new Map<string, string>();
    parts.records.hosting.onDidChange.on(({ repository, prefersPull, problem }) => {
      if (shown.get(repository) === `${prefersPull} ${problem}`) return;
      shown.set(repository, `${prefersPull} ${problem}`);
      for (const { threadId, worktree, last } of parts.records.tasks.values())
        if (!last && worktree.repository === repository) this.onDidChange.fireSoon(threadId);
    });
  }

  /** Null for a thread with no worktree. */
  of(threadId: string, atAGlance = false): TaskView | null {
    const { files, guard, inspections, jobs, records } = this.parts;
    const task = records.tasks.get(threadId);
    if (!task) return null;
    const found = inspections.of(task, atAGlance);
    const [setup, check] = [jobs.of('setup', threadId), jobs.of('check', threadId)];
    const update = files.operations.of(task, 'update').at(-1);
    const cutOff = update && update.state !== 'applied' && !guard.isChanging(task.worktree.folder);
    const { checkCommand, appCommand, actions } = task.last ? NO_OFFERS : this.offersFor(task);
    const app = jobs.of('app', threadId);
    const isReplaced = checkCommand !== null && checkCommand !== check?.script;
    // A task that has just been handed back must not pass for ready until its updated files have been read.
    const isStale = found !== null && inspections.isBehind(task, found);
    return {
      changes: found?.changes ?? null,
      branch: found?.branch ?? null,
      marked: found?.marked ?? [],
      lastUpdate: update ? (cutOff ? 'cutOff' : 'applied') : null,
      setup: setup && viewOf(setup, null),
      // Until the files have been read, nobody knows whether a result still holds.
      check: check && found && viewOf(check, isReplaced ? null : (found.tree ?? check.ranOn?.tree ?? null)),
      fix: task.fixing && fixViewOf(task.fixing, check !== null && isActive(check)),
      landing: this.parts.landingOf(task, isStale ? undefined : (found?.tree ?? null)),
      ...this.pullOf(task, found),
      checkCommand,
      app: task.last ? null : appViewOf(this.parts.appServers.of(threadId), app && viewOf(app, null)),
      appCommand,
      actions,
    };
  }

  /** As `of` at a glance, but null for a removed task whose work is in no commit, as there can be many of those. */
  brief(threadId: string): TaskView | null {
    const { files, records } = this.parts;
    const task = records.tasks.get(threadId);
    if (!task) return null;
    if (!task.last || task.commit) return this.of(threadId, true);
    // The user may have committed what was kept.
    const view = files.operations.of(task, 'keep').length > 0 ? this.of(threadId, true) : null;
    return view?.branch?.place === 'landed' ? view : null;
  }

  /** Call it when the files or the settings may have changed. */
  refresh(threadId: string): void {
    const known = this.offers.get(threadId);
    if (known) known.at = 0;
    this.parts.inspections.refresh(threadId);
    this.onDidChange.fire(threadId);
  }

  /** Call it when the task's landing has changed. One that has ended has moved the task's branch. */
  noticeLanding(threadId: string): void {
    const task = this.parts.records.tasks.get(threadId);
    const step = task ? this.parts.landingOf(task, null)?.type : undefined;
    const isFinal = step === undefined || step === 'landed' || step === 'returned';
    if (isFinal && step !== this.landings.get(threadId)) this.parts.inspections.refresh(threadId);
    this.landings.set(threadId, step);
    this.onDidChange.fire(threadId);
  }

  private pullOf(task: Task, found: Inspection | null): Pick<TaskView, 'pull' | 'prefersPull'> {
    const { records } = this.parts;
    const { prefersPull, problem } = records.hosting.get(pathKey(task.worktree.repository)) ?? {};
    const { facts, heard = [] } = records.pulls.get(task.id) ?? {};
    // The pull request of a removed task is no longer followed.
    const isKnown = facts && !(task.last && facts.state === 'open');
    const pull = isKnown && pullViewOf(facts, heard, found?.tip ? syncOf(facts, found.tip) : 'same', problem);
    return { ...(pull && { pull }), ...(prefersPull && { prefersPull }) };
  }

  private offersFor(task: Task): Offers {
    const { scripts } = this.parts;
    const known = this.offers.get(task.threadId) ?? { ...NO_OFFERS, at: 0 };
    this.offers.set(task.threadId, known);
    if (Date.now() - known.at < FRESH_MS) return known;
    known.at = Date.now();
    const learn = async (): Promise<void> => {
      const site = await scripts.siteOf(task);
      const environment = scripts.environment(site);
      const actions = environment?.actions.map(({ name }) => name) ?? [];
      const appCommand = findApp(scripts, site, environment)?.script ?? null;
      const checkCommand = scripts.checkCommand(site)?.script ?? null;
      const isSame = checkCommand === known.checkCommand && appCommand === known.appCommand;
      if (isSame && actions.join() === known.actions.join()) return;
      Object.assign(known, { actions, appCommand, checkCommand });
      this.onDidChange.fire(task.threadId);
    };
    learn().catch(() => {});
    return known;
  }
}
