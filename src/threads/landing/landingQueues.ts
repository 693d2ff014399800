import { pathKey } from '../../base/disk/pathKey';
import { messageOf } from '../../base/log';
import { Signal } from '../../base/signal';
import type { Landing } from '../../model/forks/landing';
import type { Task } from '../storage/fileFormats';
import { LANDING_QUEUE, type LandingQueue } from '../storage/landingFormat';
import { RecordStore } from '../storage/recordStore';
import { WaitError } from './checkoutMove';

const emptyFor = (repository: string): LandingQueue => ({
  repository,
  landings: [],
  passed: [],
  run: null,
  worktree: null,
});

/** The records of each repository's landings. Any process can ask for one, follow it or cancel it; `QueueRunner` runs it. */
export class LandingQueues {
  readonly onDidChange = new Signal<LandingQueue>();
  private readonly store: RecordStore<LandingQueue>;

  constructor(storage: string, warn: (text: string) => void) {
    this.store = new RecordStore(storage, LANDING_QUEUE, warn);
    this.store.onDidChange.on((queue) => this.onDidChange.fireSoon(queue));
  }

  /** As on disk now. */
  read(repository: string): LandingQueue {
    return this.store.get(pathKey(repository)) ?? emptyFor(repository);
  }

  /** As last read, which `watch` keeps current. */
  all(): LandingQueue[] {
    return this.store.values();
  }

  /** The task's last landing, as on disk now. */
  of({ id, worktree }: Task): Landing | null {
    return this.read(worktree.repository).landings.find(({ taskId }) => taskId === id) ?? null;
  }

  async change(repository: string, change: (queue: LandingQueue) => Partial<LandingQueue> | undefined): Promise<void> {
    await this.store.update(pathKey(repository), (stored) => {
      const queue = stored ?? emptyFor(repository);
      const changed = { ...queue, ...change(queue) };
      return JSON.stringify(changed) === JSON.stringify(queue) ? undefined : changed;
    });
  }

  /** Changes these landings in one write, if they are all still on record and `when` holds for each. Null removes one. */
  async amend(
    repository: string,
    which: Landing[],
    change: (now: Landing) => Partial<Landing> | null,
    when: (now: Landing) => boolean = () => true,
  ): Promise<boolean> {
    const isMeant = ({ id }: Landing): boolean => which.some((each) => each.id === id);
    let applies = false;
    await this.change(repository, ({ landings }) => {
      applies = landings.filter((each) => isMeant(each) && when(each)).length === which.length;
      const changed = (each: Landing): Landing[] => {
        const changes = isMeant(each) ? change(each) : {};
        return changes ? [{ ...each, ...changes }] : [];
      };
      return applies ? { landings: landings.flatMap(changed) } : undefined;
    });
    return applies;
  }

  /** Says why those of these landings that are still queued cannot go on. A null `cause` says that they can. */
  noteWait(repository: string, which: Landing[], cause: unknown): Promise<void> {
    const prefix = cause instanceof WaitError ? '' : 'It will be tried again. ';
    const waitsFor = cause === null ? null : prefix + messageOf(cause);
    const noted = (each: Landing): Landing =>
      each.stage.type === 'queued' && which.some(({ id }) => id === each.id)
        ? { ...each, stage: { type: 'queued', waitsFor } }
        : each;
    return this.change(repository, ({ landings }) => ({ landings: landings.map(noted) }));
  }

  refresh(): void {
    this.store.refresh();
  }

  watch(): void {
    this.store.watch();
  }

  dispose(): Promise<void> {
    return this.store.dispose();
  }
}
