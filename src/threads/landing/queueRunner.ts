import { isLocked, withLock } from '../../base/disk/lock';
import { messageOf } from '../../base/log';
import { isUnexplained, type Landing } from '../../model/forks/landing';
import type { OwnServers } from '../live/servers/ownServers';
import type { Timings } from '../live/timings';
import type { LandingQueue } from '../storage/landingFormat';
import { QueueRun, type RunParts } from './queueRun';
import { removeQueueWorktree } from './queueWorktree';
import { Stacks } from './stacks';
import { lockFor } from './targetMove';

/** A queue that has waited for long is looked at only at every so many polls. */
const MOST_POLLS = 10;

const hasWork = (landing: Landing): boolean =>
  !landing.isSettled || landing.stage.type === 'undoing' || isUnexplained(landing);
const openIn = ({ landings }: LandingQueue): string =>
  landings.flatMap((each) => (hasWork(each) ? `${each.id} ${each.stage.type === 'returned'}` : [])).join();

/** Runs the repositories' queues. A window leaves them to its keeper, and any keeper takes over one that nobody holds. */
export class QueueRunner {
  private readonly running = new Map<string, { run: QueueRun; done: Promise<void> }>();
  /** By repository, what was open when its last run had done all that it could. */
  private readonly stuck = new Map<string, { open: string; since: number; at: number }>();
  private readonly stacks: Stacks;
  private readonly closing = new AbortController();

  constructor(private readonly parts: RunParts & { own: OwnServers; timings: Timings; trusted(): boolean }) {
    this.stacks = new Stacks(parts.git);
    parts.queues.onDidChange.on(() => this.poll());
  }

  /** Whether some queue, as last read, has work that this process may have to do. */
  get hasWork(): boolean {
    return this.running.size > 0 || (!this.parts.own.isRetired && this.parts.queues.all().some(openIn));
  }

  poll(): void {
    const { own, queues, trusted, worktrees } = this.parts;
    for (const { run } of this.running.values()) run.notice();
    if (this.running.size === 0 && !queues.all().some(openIn)) this.stacks.forget();
    if (this.closing.signal.aborted || !trusted() || own.isRetired) return;
    for (const queue of queues.all()) {
      const [{ repository, worktree }, open] = [queue, openIn(queue)];
      const isUnused = worktree !== null && worktrees.isQueueUnused(repository, worktree.usedAt);
      if (!(open || isUnused) || this.running.has(repository) || this.isResting(repository, open)) continue;
      const run = new QueueRun(this.parts, repository, this.stacks, this.closing.signal);
      const done = this.claim(repository, open ? run : null).then((hasRun) => {
        const [last, at] = [this.stuck.get(repository), performance.now()];
        this.running.delete(repository);
        this.stuck.set(repository, { open, at, since: hasRun && last?.open === open ? last.since : at });
        this.poll();
      });
      this.running.set(repository, { run, done });
    }
  }

  async dispose(): Promise<void> {
    this.closing.abort();
    await Promise.all([...this.running.values()].map(({ done }) => done));
  }

  private isResting(repository: string, open: string): boolean {
    const [stuck, { pollMs }] = [this.stuck.get(repository), this.parts.timings];
    if (stuck?.open !== open) return false;
    const pause = Math.min(Math.max((stuck.at - stuck.since) / MOST_POLLS, pollMs), MOST_POLLS * pollMs);
    return performance.now() - stuck.at < pause;
  }

  /** With no run, it removes the queue's worktree. False if the queue is another process's. Never rejects. */
  private async claim(repository: string, run: QueueRun | null): Promise<boolean> {
    const { log, own, queues, storage } = this.parts;
    try {
      const lock = await lockFor(storage, repository, 'queue');
      if (isLocked(lock) || (run && (await own.hasKeeper())) || this.closing.signal.aborted) return false;
      await withLock(lock, () => run?.drain() ?? removeQueueWorktree(this.parts, repository), { retries: 0 });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ELOCKED') return false;
      log.warn(`The landings of ${repository} wait: ${messageOf(error)}`);
      await queues.noteWait(repository, queues.read(repository).landings, error).catch(() => {});
    }
    return true;
  }
}
