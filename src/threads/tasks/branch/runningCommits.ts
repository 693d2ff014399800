import { type Log, messageOf } from '../../../base/log';
import { processExists } from '../../../base/process/processExists';
import { takeBranchBack } from '../../../git/commit';
import type { Git } from '../../../git/git';
import type { FileRecords } from '../../snapshots/fileRecords';
import type { Task } from '../../storage/fileFormats';
import type { TaskProcesses } from '../worktrees/taskProcesses';

interface Parts {
  git: Git;
  log: Log;
  processes: TaskProcesses;
  records: FileRecords;
}
type Committing = Task['committing'];

const isCutOff = ({ committing }: Task): boolean =>
  committing !== undefined && (committing.window === null || !processExists(committing.window));

/**
 * Ties a commit's Git and hooks to the window that began it. They have a process group of their own, so they would
 * otherwise outlive it. The worktree's record names the window, for the case that it is killed.
 */
export class RunningCommits {
  private readonly closing = new AbortController();
  private readonly running = new Set<Promise<unknown>>();
  /** By thread and time, the commits that this process has cleared up after, or is doing so. */
  private readonly clearing = new Map<string, Promise<void>>();

  /** A keeper has nobody to `tell`, so it ends the processes and leaves the rest to the next window. */
  constructor(
    private readonly parts: Parts,
    private readonly tell: ((text: string) => void) | null,
  ) {}

  /** `commit` gets a signal that also fires when this window closes. */
  async run<T>(
    task: Task,
    { head, parent }: Record<'head' | 'parent', string>,
    signal: AbortSignal,
    commit: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    const { closing } = this;
    const note = (committing: Committing): Promise<unknown> =>
      this.parts.records.tasks.update(task.threadId, (now) => (now ? { ...now, committing } : undefined));
    const begun = { at: Date.now(), head, parent };
    const work = async (): Promise<T> => {
      let left: Committing;
      await note({ ...begun, window: process.pid });
      try {
        return await commit(AbortSignal.any([signal, closing.signal]));
      } catch (error) {
        // A window that is closing cannot show the error.
        if (closing.signal.aborted) left = { ...begun, window: null };
        throw error;
      } finally {
        await note(left).catch((error: unknown) => this.parts.log.warn(messageOf(error)));
      }
    };
    const done = work();
    this.running.add(done);
    return done.finally(() => this.running.delete(done));
  }

  get hasCutOff(): boolean {
    const { tasks } = this.parts.records;
    tasks.refresh();
    return tasks.values().some(isCutOff);
  }

  /** Clears up after the commits whose windows have gone, among the records as last read. Never rejects. */
  async clearUp(): Promise<void> {
    const { log, records } = this.parts;
    if (this.closing.signal.aborted) return;
    for (const task of records.tasks.values().filter(isCutOff)) {
      const key = `${task.threadId} ${task.committing?.at}`;
      if (this.clearing.has(key)) continue;
      const report = (error: unknown): void => log.warn(`A commit was not cleared up: ${messageOf(error)}`);
      this.clearing.set(key, this.clear(task).catch(report));
    }
    await Promise.all(this.clearing.values());
  }

  /** Ends this window's commits, and waits until their hooks have gone. It is safe to repeat. */
  async close(): Promise<void> {
    this.closing.abort();
    await Promise.allSettled([...this.running, ...this.clearing.values()]);
  }

  private async clear({ threadId, worktree, committing }: Task): Promise<void> {
    const { git, processes, records } = this.parts;
    const { folder: cwd, branch } = worktree;
    const isSame = (now: Task | null): now is Task => now?.committing?.at === committing?.at;
    if (!committing || !isSame(records.tasks.get(threadId))) return;
    await processes.end(cwd, 'commit');
    if (!this.tell) return;
    // Of several windows, only the one that changes the record goes on.
    if (!(await records.tasks.update(threadId, (now) => (isSame(now) ? { ...now, committing: undefined } : undefined))))
      return;
    const { head, parent } = committing;
    const tip = await git.text(['rev-parse', 'HEAD'], { cwd });
    if (head && head !== parent && tip === parent) await takeBranchBack(git, cwd, head, parent);
    this.tell(
      tip === head || tip === parent
        ? `Nothing was committed on ${branch}, because the window closed before Git had finished. No work is lost. Choose Commit… again.`
        : `The window closed before Git had finished committing on ${branch}. The branch has a new commit, but its hooks may not have run to their end.`,
    );
  }
}
