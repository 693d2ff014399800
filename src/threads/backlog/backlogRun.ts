// Carries out one repository's steps. Each pass looks at the records and at Git afresh, so it does not matter where an
// earlier one was cut off.
import { type Log, messageOf } from '../../base/log';
import type { Entry } from '../../model/backlog/entry';
import { goesOn } from '../../model/backlog/progress';
import { type BacklogFacts, nextSteps, type Seen, type Step } from '../../model/backlog/steps';
import { blockedUntil } from '../../model/thread/limit';
import type { Account } from '../live/servers/account';
import type { Timings } from '../live/timings';
import type { QueueController } from '../messages/queue/queueController';
import type { Task } from '../storage/fileFormats';
import type { Checks } from '../tasks/jobs/checks';
import type { Inspections } from '../tasks/state/inspections';
import type { BacklogFactFinder } from '../views/backlogFacts';
import { type GreenParts, landGreen } from './greenLanding';
import { finish, makeRun, type RunParts } from './runs';
import { confirmStart, type StartParts, startEntry } from './starts';

/** A step that changes nothing this many times is left to the user. */
const MOST_TRIES = 3;
const GIVEN_UP: Partial<Record<Step['type'], string>> = {
  check: 'Its check did not finish, or changes files that Git does not ignore.',
  follow: 'It could not be put on top of the tasks that it comes after.',
  setUp: 'Its set-up did not finish.',
  land: 'It could not be landed.',
  finish: 'It could not be tidied away.',
  resume: 'It could not be set to resume.',
};

export type BacklogParts = GreenParts &
  RunParts &
  StartParts & {
    account: Account;
    backlogFacts: BacklogFactFinder;
    checks: Checks;
    inspections: Inspections;
    log: Log;
    queue: QueueController;
    timings: Timings;
  };

/** `isBusy`: something goes on by itself. `wakeAt`: the next time that something waits for. */
export interface Outlook {
  isBusy: boolean;
  wakeAt: number | null;
}

interface Look {
  entries: Entry[];
  facts: BacklogFacts;
  tasks: Map<string, Task | undefined>;
  steps: Map<string, Step>;
}

export class BacklogRun {
  /** By task and step. `at` is when it was last tried, and `of` what it was tried on. */
  private readonly tries = new Map<string, { of: string; count: number; at: number }>();
  private blockedUntil = 0;

  constructor(
    private readonly parts: BacklogParts,
    private readonly repository: string,
  ) {}

  /** `mayGoOn` is asked before each step. */
  async pass(mayGoOn: () => boolean): Promise<Outlook> {
    const first = await this.look();
    const due = [...first.steps].filter(([id, step]) => step.type !== 'wait' && this.triesLeft(first, id, step) > 0);
    for (const [id, { type }] of due) {
      if (!mayGoOn()) break;
      const tried = this.tries.get(`${id} ${type}`);
      if (tried && performance.now() - tried.at < this.parts.timings.pollMs * tried.count) continue;
      const look = await this.look(id);
      const step = look.steps.get(id);
      if (step?.type === type && mayGoOn()) await this.attempt(look, id, step);
    }
    const times = [...first.steps.values()].flatMap((step) => (step.type === 'wait' && 'at' in step ? step.at : []));
    const isMoving = [...first.facts.tasks].some(
      ([id, { progress }]) => goesOn(progress) && !first.steps.has(id) && !this.isLeft(first, id),
    );
    return { isBusy: due.length > 0 || isMoving, wakeAt: times.length > 0 ? Math.min(...times) : null };
  }

  /** A task that is paused gets no check by itself. */
  private isLeft({ entries, facts }: Look, id: string): boolean {
    const type = facts.tasks.get(id)?.progress.type;
    return (type === 'unchecked' || type === 'cutOff') && entries.some((entry) => entry.id === id && entry.isPaused);
  }

  /** With a task, all that its step goes by is read again, and not taken from the last look at its files. */
  private async look(id?: string): Promise<Look> {
    const { backlogFacts, backlogs, catalog, inspections, jobs, outbox, registry } = this.parts;
    const entries = backlogs.read(this.repository);
    if (id) {
      outbox.refresh();
      registry.all();
    }
    const tasks = backlogFacts.involved(this.repository, entries);
    const below = tasks.get(id ?? '')?.stack?.after.map((each) => each.id) ?? [];
    const fresh = new Set([id, ...below, ...(entries.find((entry) => entry.id === id)?.after ?? [])]);
    for (const task of tasks.values()) {
      if (!task) continue;
      await backlogFacts.learn(task);
      if (!fresh.has(task.id) || catalog.state(task.threadId).working) continue;
      for (const kind of ['setup', 'check'] as const) jobs.read(kind, task.threadId);
      await inspections.read(task);
    }
    const found = backlogFacts.of(this.repository, entries);
    const facts = { ...found, limitUntil: Math.max(found.limitUntil ?? 0, this.blockedUntil) };
    return { entries, facts, tasks, steps: nextSteps(entries, facts) };
  }

  /** What a step is tried on: a new turn, an update, or newer work below gives it new tries. */
  private subjectOf({ facts, tasks }: Look, id: string): string {
    const { catalog, operations } = this.parts;
    const task = tasks.get(id);
    const below = task?.stack?.after.map((each) => facts.tasks.get(each.id)?.files);
    const past = task && [catalog.threads.get(task.threadId)?.updatedAt, operations.all(task).length];
    return JSON.stringify([past, below]);
  }

  private triesLeft(look: Look, id: string, { type }: Step): number {
    const tried = this.tries.get(`${id} ${type}`);
    return GIVEN_UP[type] && tried?.of === this.subjectOf(look, id) ? MOST_TRIES - tried.count : MOST_TRIES;
  }

  private async attempt(look: Look, id: string, step: Step): Promise<void> {
    const { backlogs, log } = this.parts;
    const [key, givenUp] = [`${id} ${step.type}`, GIVEN_UP[step.type]];
    const count = MOST_TRIES - this.triesLeft(look, id, step) + 1;
    const of = this.subjectOf(look, id);
    const fault = await this.carryOut(look, id, step).then(() => '', messageOf);
    if (fault) log.warn(`[task ${id}] Its step "${step.type}" failed: ${fault}`);
    // A check can be asked for in vain with no error, and so counts each time.
    if (fault || step.type === 'check' || step.type === 'setUp')
      this.tries.set(key, { of, count, at: performance.now() });
    else this.tries.delete(key);
    const files = look.facts.tasks.get(id)?.files;
    if (givenUp && files && count === MOST_TRIES && this.tries.has(key))
      await backlogs.amend(this.repository, id, () => ({ held: { files, reason: `${givenUp} ${fault}`.trim() } }));
  }

  private async carryOut({ entries, facts, tasks }: Look, id: string, step: Step): Promise<unknown> {
    const { parts, repository } = this;
    const { backlogs } = parts;
    const [entry, task, seen] = [entries.find((each) => each.id === id), tasks.get(id), facts.tasks.get(id)];
    switch (step.type) {
      case 'wait':
        return undefined;
      case 'run':
        return entry && makeRun(backlogs, repository, entry, step.dueAt);
      case 'recount':
        return backlogs.amend(
          repository,
          id,
          ({ repeat }) => repeat !== null && { repeat: { ...repeat, since: facts.now } },
        );
      case 'start':
        return entry && !(await this.isBlocked()) && startEntry(parts, repository, entry);
      case 'confirm':
        return confirmStart(parts, repository, id);
      case 'finish':
        return entry && seen && finish(parts, repository, entry, seen.progress);
      default:
        return task && seen && this.carryOn(task, seen, step, entry);
    }
  }

  private async carryOn(task: Task, { files: tree }: Seen, step: Step, entry: Entry | undefined): Promise<unknown> {
    const { backlogs, checks, files, jobs, operations, queue, setUp } = this.parts;
    const { id, threadId } = task;
    if (step.type === 'land') return entry && tree && landGreen(this.parts, entry, task, tree);
    if (step.type === 'check')
      return jobs.read('check', threadId)?.stage.type === 'broken' ? checks.start(threadId) : checks.catchUp(threadId);
    if (step.type === 'resume') {
      await queue.resumeAtReset(threadId, true);
      return backlogs.amend(this.repository, id, () => ({ resumesAt: step.at }));
    }
    // After its first update, a worktree has work that nobody has reviewed.
    if (step.type === 'setUp') return operations.all(task).length === 0 && setUp.run(threadId, { agree: false });
    const { isMade, conflicts } = await files.update(threadId, files.saves.unsaved(), { currentFiles: false });
    if (!isMade && conflicts[0]) throw new Error(`${conflicts[0].path} is unsaved or in the way.`);
    return undefined;
  }

  /** A reset time that has passed does not prove that usage is allowed, so Codex is asked. */
  private async isBlocked(): Promise<boolean> {
    const { account, servers } = this.parts;
    if (!account.limits.some(({ blocked, usedPercent }) => blocked || usedPercent >= 100)) return false;
    const limits = await account.read(await servers.for(null)).catch(() => []);
    this.blockedUntil = blockedUntil(limits, Date.now()) ?? 0;
    return this.blockedUntil > 0;
  }
}
