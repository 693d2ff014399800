import { type Log, messageOf } from '../../../base/log';
import { processExists } from '../../../base/process/processExists';
import { Throttle } from '../../../base/throttle';
import { hasPassed, type Job, type JobEnd, type JobStage, type Offer } from '../../../model/forks/job';
import type { OwnServers } from '../../live/servers/ownServers';
import type { Registry } from '../registry';
import { Output } from '../scripts/script';
import type { TaskProcesses } from '../worktrees/taskProcesses';
import type { Jobs } from './jobs';

/** Of each kind, in one workspace. Apps do not wait, as they do not end. */
const AT_ONCE = 3;
const OUTPUT_MS = 200;
const CUT_OFF: JobEnd = { type: 'broken', cause: 'It was cut off when the process that ran it ended.' };

/** Does a job, and returns its exit code, or what the user must be asked first. `note` puts more on its record. */
export type Work = (
  job: Job,
  run: { output: Output; signal: AbortSignal; note(changes: Partial<Job>): Promise<unknown> },
) => Promise<number | Offer>;

interface Parts {
  registry: Registry;
  jobs: Jobs;
  log: Log;
  own: OwnServers;
  processes: TaskProcesses;
  workspace: string;
  trusted(): boolean;
}

const isRunning = ({ stage }: Job): boolean => stage.type === 'running';

/** Runs this workspace's jobs, a few at a time. A window leaves them to its keeper, so that they outlast it. */
export class JobRunner {
  private readonly running = new Map<string, { job: Job; stopping: AbortController; done: Promise<void> }>();
  private readonly claiming = new Set<string>();
  /** Those that were run here, and whose record could not be written, as on a full disk. */
  private readonly unrecorded = new Set<string>();
  private disposed = false;

  constructor(
    private readonly parts: Parts,
    private readonly work: Record<Job['kind'], Work>,
  ) {
    parts.jobs.onDidMove.on(() => this.poll());
  }

  /** Ends what has been cancelled or replaced, reports what has lost its process, and starts what is due. */
  poll(): void {
    const { jobs, log, workspace } = this.parts;
    const report = (error: unknown): void => log.warn(`A set-up or check was not recorded: ${messageOf(error)}`);
    for (const { job, stopping } of this.running.values()) {
      const now = jobs.of(job.kind, job.threadId);
      if (now?.id !== job.id || !isRunning(now)) stopping.abort({ type: 'cancelled' });
    }
    for (const job of jobs.all()) {
      const { id, stage } = job;
      const isHere = this.running.has(id) || this.claiming.has(id);
      if (stage.type === 'running' && !isHere && (this.unrecorded.has(id) || !processExists(stage.pid)))
        this.cutOff(job).catch(report);
    }
    const due = jobs.all().filter((job) => job.stage.type === 'waiting' && job.workspace === workspace);
    for (const job of due.sort((a, b) => a.at - b.at)) this.claim(job).catch(report);
  }

  async dispose(): Promise<void> {
    this.disposed = true;
    const runs = [...this.running.values()];
    for (const { stopping } of runs) stopping.abort(CUT_OFF);
    await Promise.all(runs.map(({ done }) => done));
  }

  /** A set-up's script or an app outlives a keeper that is killed. A check ends with its server. */
  private async cutOff(job: Job): Promise<void> {
    const { registry, jobs, processes } = this.parts;
    const folder = job.kind === 'early' ? job.threadId : registry.taskOf(job.threadId)?.worktree.folder;
    this.claiming.add(job.id);
    try {
      if (folder && job.kind !== 'check' && jobs.read(job.kind, job.threadId)?.id === job.id)
        await processes.end(folder, job.kind === 'app' ? 'app' : 'setup');
      await jobs.change(job, { stage: CUT_OFF }, isRunning);
    } finally {
      this.claiming.delete(job.id);
    }
  }

  private async claim(job: Job): Promise<void> {
    const { jobs, own, trusted } = this.parts;
    if (this.claiming.has(job.id) || !trusted() || own.isRetired) return;
    const kin = (other: Job): boolean => other.kind === job.kind && other.workspace === job.workspace;
    const here = (other: Job): boolean => this.running.has(other.id) || this.claiming.has(other.id);
    const busy = [
      ...[...this.running.values()].map((run) => run.job),
      ...jobs.all().filter((other) => isRunning(other) || here(other)),
    ].filter(kin);
    const isFull = job.kind !== 'app' && new Set(busy.map(({ id }) => id)).size >= AT_ONCE;
    // A job that it replaces has to have ended first.
    if (isFull || busy.some(({ threadId }) => threadId === job.threadId)) return;
    this.claiming.add(job.id);
    try {
      if ((await own.hasKeeper()) || this.disposed) return;
      if (
        !(await jobs.change(
          job,
          { stage: { type: 'running', pid: process.pid } },
          ({ stage }) => stage.type === 'waiting',
        ))
      )
        return;
      const stopping = new AbortController();
      if (this.disposed) stopping.abort(CUT_OFF);
      const done = this.run(job, stopping).finally(() => {
        this.running.delete(job.id);
        this.poll();
      });
      this.running.set(job.id, { job, stopping, done });
    } finally {
      this.claiming.delete(job.id);
    }
    this.poll();
  }

  /** Never rejects. */
  private async run(job: Job, stopping: AbortController): Promise<void> {
    const { jobs, log } = this.parts;
    const { signal } = stopping;
    const note = (changes: Partial<Job> | null): Promise<unknown> =>
      jobs.change(job, changes, isRunning).catch((error: unknown) => {
        log.warn(`[${job.threadId}] ${messageOf(error)}`);
        this.unrecorded.add(job.id);
      });
    const saving = new Throttle(OUTPUT_MS, () => note({ output: output.text }));
    const output = new Output(saving.request);
    const expire = (): void => stopping.abort({ type: 'timedOut', seconds: job.seconds });
    const limit = job.seconds > 0 ? setTimeout(expire, job.seconds * 1000) : undefined;
    const stage = await this.work[job.kind](job, { output, signal, note }).then(
      (end): JobStage => (typeof end === 'number' ? { type: 'exited', exitCode: end } : { type: 'asking', offer: end }),
      (error: unknown): JobEnd => ({ type: 'broken', cause: messageOf(error) }),
    );
    clearTimeout(limit);
    saving.dispose();
    const end = { stage: signal.aborted ? (signal.reason as JobEnd) : stage, output: output.text };
    // A set-up that has worked holds nothing back any more.
    await note(job.kind === 'setup' && hasPassed(end) ? null : { ...end, endedAt: Date.now() });
  }
}
