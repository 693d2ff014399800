import { randomUUID } from 'node:crypto';
import { Signal } from '../../../base/signal';
import { isActive, type Job } from '../../../model/forks/job';
import { JOB } from '../../storage/fileFormats';
import { RecordStore } from '../../storage/recordStore';

type Key = Pick<Job, 'kind' | 'threadId'>;
type Request = Key & Pick<Job, 'script' | 'cwd' | 'seconds' | 'stage'>;

const keyOf = ({ kind, threadId }: Key): string => `${kind}:${threadId}`;

/** The records of set-ups and checks. Any process can ask for a job, follow it or cancel it; `JobRunner` runs it. */
export class Jobs {
  /** Fires for new output too. */
  readonly onDidChange = new Signal<Job>();
  /** Fires when a job has been asked for, has reached another stage, or has been removed. */
  readonly onDidMove = new Signal<Job>();
  private readonly store: RecordStore<Job>;
  private readonly known = new Map<string, Job>();

  constructor(
    storage: string,
    private readonly workspace: string,
    warn: (text: string) => void,
  ) {
    this.store = new RecordStore(storage, JOB, warn);
    this.store.onDidChange.on((job) => {
      const before = this.known.get(keyOf(job));
      const removed = !this.store.values().includes(job);
      if (removed) this.known.delete(keyOf(job));
      else this.known.set(keyOf(job), job);
      this.onDidChange.fireSoon(job);
      if (removed || before?.id !== job.id || before.stage.type !== job.stage.type) this.onDidMove.fireSoon(job);
    });
  }

  /** As last read, which `watch` keeps current. */
  of(kind: Job['kind'], threadId: string): Job | null {
    return this.known.get(keyOf({ kind, threadId })) ?? null;
  }

  /** As on disk now. */
  read(kind: Job['kind'], threadId: string): Job | null {
    return this.store.get(keyOf({ kind, threadId }));
  }

  all(): Job[] {
    return [...this.known.values()];
  }

  /**
   * Replaces the thread's last job of this kind, which is ended if it is still running. If `unless` holds for that job,
   * it is returned instead.
   */
  async request(request: Request & Partial<Job>, unless: (last: Job) => boolean = () => false): Promise<Job> {
    let job: Job = { id: randomUUID(), workspace: this.workspace, at: Date.now(), output: '', ranOn: null, ...request };
    await this.store.update(keyOf(job), (last) => {
      if (!last || !unless(last)) return job;
      job = last;
      return undefined;
    });
    return job;
  }

  /** Changes the job if it has not been replaced, and `when` holds. Null removes it. */
  async change(
    job: Job,
    changes: Partial<Job> | ((now: Job) => Partial<Job>) | null,
    when: (now: Job) => boolean = () => true,
  ): Promise<boolean> {
    const applies = (now: Job | null): now is Job => now?.id === job.id && when(now);
    const changed = (now: Job): Job | null =>
      changes && { ...now, ...(typeof changes === 'function' ? changes(now) : changes) };
    return (await this.store.update(keyOf(job), (now) => (applies(now) ? changed(now) : undefined))) !== undefined;
  }

  /** Ends the thread's jobs, or the one of that kind. */
  async cancel(threadId: string, only?: Job['kind']): Promise<void> {
    for (const kind of only ? [only] : (['setup', 'check'] as const)) {
      const job = this.read(kind, threadId);
      if (job) await this.change(job, { stage: { type: 'cancelled' } }, isActive);
    }
  }

  /** Resolves to the job as it has ended. One that is replaced or removed counts as cancelled. */
  ended(job: Job): Promise<Job> {
    return new Promise((resolve) => {
      const look = (): void => {
        const now = this.read(job.kind, job.threadId);
        if (now?.id === job.id && isActive(now)) return;
        subscription.dispose();
        resolve(now?.id === job.id ? now : { ...job, stage: { type: 'cancelled' } });
      };
      const subscription = this.onDidMove.on(look);
      look();
    });
  }

  watch(): void {
    this.store.watch();
  }

  dispose(): Promise<void> {
    return this.store.dispose();
  }
}
