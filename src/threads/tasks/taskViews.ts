import { Signal } from '../../base/signal';
import { viewOf } from '../../model/forks/job';
import type { TaskView } from '../../model/forks/task';
import type { FileRecords } from '../files/fileRecords';
import type { Files } from '../files/files';
import type { FolderGuard } from '../files/folderGuard';
import { FRESH_MS, type Inspections } from '../files/inspections';
import type { WorktreeFork } from '../storage/fileFormats';
import type { Jobs } from './jobs/jobs';
import type { ProjectScripts } from './scripts/projectScripts';

type Offers = Pick<TaskView, 'checkCommand' | 'actions'>;
const NO_OFFERS: Offers = { checkCommand: null, actions: [] };

/** Where each task stands, from its records and its files. It answers at once, and fires when it knows better. */
export class TaskViews {
  /** Fires with the thread's id. */
  readonly onDidChange = new Signal<string>();
  private readonly offers = new Map<string, Offers & { at: number }>();

  constructor(
    private readonly parts: {
      files: Files;
      guard: FolderGuard;
      inspections: Inspections;
      jobs: Jobs;
      records: FileRecords;
      scripts: ProjectScripts;
    },
  ) {
    const { inspections, jobs } = parts;
    inspections.onDidChange.on((threadId) => this.onDidChange.fire(threadId));
    jobs.onDidChange.on(({ threadId }) => this.onDidChange.fire(threadId));
    jobs.onDidMove.on(({ threadId }) => this.refresh(threadId));
  }

  /** Null for a thread with no worktree. */
  of(threadId: string, atAGlance = false): TaskView | null {
    const { files, guard, inspections, jobs, records } = this.parts;
    const fork = records.forks.get(threadId);
    if (!fork) return null;
    const found = inspections.of(fork, atAGlance);
    const [setup, check] = [jobs.of('setup', threadId), jobs.of('check', threadId)];
    const update = fork.updates.at(-1);
    const cutOff = update && update.state !== 'applied' && !guard.isChanging(fork.worktree.folder);
    const committed = found?.committed ?? false;
    const { checkCommand, actions } = fork.last ? NO_OFFERS : this.offersFor(fork);
    const keptEarlier = found?.changes?.files === 0 && fork.updates.some(({ keeps }) => keeps.length > 0);
    const isReplaced = checkCommand !== null && checkCommand !== check?.script;
    return {
      changes: found?.changes ?? null,
      committed,
      landed: committed || keptEarlier || files.keepStates.of(threadId, atAGlance)?.type === 'kept',
      marked: found?.marked ?? [],
      lastUpdate: update ? (cutOff ? 'cutOff' : 'applied') : null,
      setup: setup && viewOf(setup, null),
      // Until the files have been read, nobody knows whether a result still holds.
      check: check && found && viewOf(check, isReplaced ? null : found.tree),
      checkCommand,
      actions,
    };
  }

  /** As `of`, but null for a task that has nothing to say in a row, so that its files need not be read. */
  brief(threadId: string): TaskView | null {
    const { jobs, records } = this.parts;
    const fork = records.forks.get(threadId);
    const hasNews =
      fork?.commit || fork?.updates.at(-1)?.marked.length || jobs.of('setup', threadId) || jobs.of('check', threadId);
    return hasNews ? this.of(threadId) : null;
  }

  /** Call it when the files or the settings may have changed. */
  refresh(threadId: string): void {
    const known = this.offers.get(threadId);
    if (known) known.at = 0;
    this.parts.inspections.refresh(threadId);
    this.onDidChange.fire(threadId);
  }

  private offersFor(fork: WorktreeFork): Offers {
    const { scripts } = this.parts;
    const known = this.offers.get(fork.threadId) ?? { ...NO_OFFERS, at: 0 };
    this.offers.set(fork.threadId, known);
    if (Date.now() - known.at < FRESH_MS) return known;
    known.at = Date.now();
    const learn = async (): Promise<void> => {
      const site = await scripts.siteOf(fork);
      const actions = scripts.environment(site)?.actions.map(({ name }) => name) ?? [];
      const checkCommand = scripts.checkCommand(site)?.script ?? null;
      if (checkCommand === known.checkCommand && actions.join() === known.actions.join()) return;
      Object.assign(known, { actions, checkCommand });
      this.onDidChange.fire(fork.threadId);
    };
    learn().catch(() => {});
    return known;
  }
}
