import { isLocked, withLock } from '../../base/disk/lock';
import { messageOf } from '../../base/log';
import type { Stacked } from '../../git/branch/stack';
import { isUnexplained, type Landing } from '../../model/forks/landing';
import type { OwnServers } from '../live/servers/ownServers';
import type { Timings } from '../live/timings';
import type { LandingQueue } from '../storage/landingFormat';
import { WaitError } from './checkoutMove';
import { QueueRun, type RunParts } from './queueRun';
import { lockFor } from './targetMove';

const hasWork = (landing: Landing): boolean =>
  !landing.isSettled || landing.stage.type === 'undoing' || isUnexplained(landing);
const openIn = ({ landings }: LandingQueue): string =>
  landings.flatMap((each) => (hasWork(each) ? `${each.id} ${each.stage.type === 'returned'}` : [])).join();

/** Runs the repositories' queues. A window leaves them to its keeper, and any keeper takes over one that nobody holds. */
export class QueueRunner {
  private readonly running = new Map<string, { run: QueueRun; done: Promise<void> }>();
  /** By repository, what was open when its last run had done all that it could. */
  private readonly stuck = new Map<string, { open: string; at: number }>();
  private readonly stacked = new Map<string, Stacked>();
  private readonly closing = new AbortController();

  constructor(private readonly parts: RunParts & { own: OwnServers; timings: Timings; trusted(): boolean }) {
    parts.queues.onDidChange.on(() => this.poll());
  }

  /** Whether some queue, as last read, has work that this process may have to do. */
  get hasWork(): boolean {
    return this.running.size > 0 || (!this.parts.own.isRetired && this.parts.queues.all().some(openIn));
  }

  poll(): void {
    const { own, queues, timings, trusted } = this.parts;
    for (const { run } of this.running.values()) run.notice();
    if (this.running.size === 0 && !queues.all().some(openIn)) this.stacked.clear();
    if (this.closing.signal.aborted || !trusted() || own.isRetired) return;
    for (const queue of queues.all()) {
      const [{ repository }, open] = [queue, openIn(queue)];
      const stuck = this.stuck.get(repository);
      const isResting = stuck?.open === open && performance.now() - stuck.at < timings.pollMs;
      if (!open || isResting || this.running.has(repository)) continue;
      const run = new QueueRun(this.parts, repository, this.stacked, this.closing.signal);
      const done = this.claim(repository, run).then(() => {
        this.running.delete(repository);
        this.stuck.set(repository, { open, at: performance.now() });
        this.poll();
      });
      this.running.set(repository, { run, done });
    }
  }

  async dispose(): Promise<void> {
    this.closing.abort();
    await Promise.all([...this.running.values()].map(({ done }) => done));
  }

  /** Never rejects. */
  private async claim(repository: string, run: QueueRun): Promise<void> {
    const { log, own, queues, storage } = this.parts;
    try {
      const lock = await lockFor(storage, repository, 'queue');
      if (isLocked(lock) || (await own.hasKeeper()) || this.closing.signal.aborted) return;
      await withLock(lock, () => run.drain(), { retries: 0 });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ELOCKED') return;
      log.warn(`The landings of ${repository} wait: ${messageOf(error)}`);
      const waitsFor = error instanceof WaitError ? error.message : `It will be tried again. ${messageOf(error)}`;
      const wait = (each: Landing): Landing =>
        each.stage.type === 'queued' ? { ...each, stage: { type: 'queued', waitsFor } } : each;
      await queues.change(repository, ({ landings }) => ({ landings: landings.map(wait) })).catch(() => {});
    }
  }
}
