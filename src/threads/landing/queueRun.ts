// One run of a repository's queue. Each pass looks at the records and at Git afresh and does one thing, so it does not
// matter where an earlier run was cut off.
import { messageOf } from '../../base/log';
import { findBranch } from '../../git/branch/target';
import type { GitCall } from '../../git/git';
import { isQueued, isUnexplained, type Landing, nextStep, type Setback } from '../../model/forks/landing';
import type { Jobs } from '../tasks/jobs/jobs';
import { blame, failed, type Inquiry, narrow } from './blame';
import { landLayers, recover } from './landLayers';
import { belowFirst, type OrderParts, whyNotYet } from './order';
import type { Member, TrialParts } from './queueWorktree';
import type { Layer, Stacks } from './stacks';
import { landedSince, touching } from './suspects';
import type { MoveParts } from './targetMove';
import { commitWork, settle, type TaskParts } from './taskSide';
import { Verdicts } from './verdicts';

export type RunParts = MoveParts & OrderParts & TaskParts & TrialParts & { jobs: Jobs };

const landingsOf = (members: Member[]): Landing[] => members.map(({ landing }) => landing);

export class QueueRun {
  private readonly verdicts: Verdicts;
  /** The landings with which nothing more can be done in this run. */
  private readonly waiting = new Set<string>();
  /** The landings for which something is running, and the way to end that. */
  private busy: { ids: string[]; stopping: AbortController } | null = null;
  /** The target's commit, at which the queue's worktree is left. */
  private rest: string | null = null;

  constructor(
    private readonly parts: RunParts,
    private readonly repository: string,
    private readonly stacks: Stacks,
    private readonly closing: AbortSignal,
  ) {
    this.verdicts = new Verdicts(parts, repository);
  }

  /** Ends what is running for a landing that has been cancelled or replaced. An explanation gives way to a new landing. */
  notice(): void {
    const { busy, landings } = this;
    const due = landings.filter((each) => isQueued(each) && !this.waiting.has(each.id));
    const wanted = (due.length > 0 ? due : landings.filter(isUnexplained)).map(({ id }) => id);
    if (busy && !busy.ids.every((id) => wanted.includes(id))) busy.stopping.abort();
  }

  /** Resolves when nothing more can be done for now. */
  async drain(): Promise<void> {
    try {
      await this.parts.queues.change(this.repository, () => ({ run: null }));
      await recover(this.parts, this.repository);
      while (!this.closing.aborted && (await this.step()));
    } finally {
      if (this.rest && !this.closing.aborted) await this.verdicts.worktree.rest(this.rest);
    }
  }

  private get landings(): Landing[] {
    return this.parts.queues.read(this.repository).landings;
  }

  /** False if there was nothing to do. */
  private async step(): Promise<boolean> {
    const { queues, registry } = this.parts;
    // The landings are read first, as a task is on record before its landing is.
    const [landings, tasks] = [this.landings, new Map(registry.all().map((task) => [task.id, task]))];
    const all: Member[] = [];
    for (const landing of landings) {
      const task = tasks.get(landing.taskId);
      if (task) all.push({ landing, task });
      else await queues.amend(this.repository, [landing], () => null);
    }
    const members = all.filter(({ landing }) => !this.waiting.has(landing.id));
    const queued = members.filter(({ landing }) => landing.stage.type === 'queued');
    const removed = queued.filter(({ task }) => task.last);
    const uncommitted = queued.find(({ landing }) => landing.head === null);
    const unsettled = members.filter(
      ({ landing }) => !isQueued(landing) && !landing.isSettled && landing.stage.type !== 'undoing',
    );
    const unexplained = members.find(({ landing }) => isUnexplained(landing));
    if (removed.length > 0) await this.handBack(removed, { type: 'cancelled' });
    else if (uncommitted) await this.commit(uncommitted);
    else if (queued[0]) await this.advanceOrWait(queued[0], all);
    else if (unsettled.length > 0) await Promise.all(unsettled.map((member) => this.settle(member)));
    else if (unexplained) await this.explain(unexplained);
    else return false;
    return true;
  }

  /** Undefined if it was ended, as by `notice`. */
  private async during<T>(members: Member[], work: (signal: AbortSignal) => Promise<T>): Promise<T | undefined> {
    const stopping = new AbortController();
    this.busy = { ids: members.map(({ landing }) => landing.id), stopping };
    this.notice();
    const signal = AbortSignal.any([stopping.signal, this.closing]);
    return work(signal)
      .catch((error: unknown) => (signal.aborted ? undefined : Promise.reject(error)))
      .finally(() => (this.busy = null));
  }

  private inquiry(call: GitCall, signal: AbortSignal): Inquiry {
    const { landings, stacks, verdicts } = this;
    return { git: this.parts.git, call, landings, stacks, verdicts, signal };
  }

  private async handBack(members: Member[], setback: Setback): Promise<void> {
    const returned = (): Partial<Landing> => ({ stage: { type: 'returned', setback } });
    for (const { landing } of members) await this.parts.queues.amend(this.repository, [landing], returned, isQueued);
  }

  private async commit(member: Member): Promise<void> {
    const { task, landing } = member;
    let head: string | undefined;
    try {
      head = await this.during([member], (signal) => commitWork(this.parts, task, landing, signal));
    } catch (error) {
      return this.handBack([member], { type: 'refusal', reason: messageOf(error) });
    }
    if (head) await this.parts.queues.amend(this.repository, [landing], () => ({ head }));
  }

  private async settle({ task, landing }: Member): Promise<void> {
    if (!(await settle(this.parts, task, landing))) this.waiting.add(landing.id);
  }

  /** What is not a task's fault, such as a full disk, holds all that wait for the same target until it has passed. */
  private async advanceOrWait(first: Member, all: Member[]): Promise<void> {
    const { queues } = this.parts;
    const members = belowFirst(
      all.filter(
        ({ landing }) => landing.stage.type === 'queued' && landing.head && landing.target === first.landing.target,
      ),
    );
    // The tasks that were waiting keep their places before a new one.
    for (const { landing } of members) this.waiting.delete(landing.id);
    await this.advance(first, members).catch(async (error: unknown) => {
      for (const { landing } of members) this.waiting.add(landing.id);
      await queues.noteWait(this.repository, landingsOf(members), error);
    });
  }

  /** Takes one step with the tasks that wait for one target. */
  private async advance({ task, landing: { target: branch } }: Member, members: Member[]): Promise<void> {
    const { git, queues, standings } = this.parts;
    const { checkout: cwd, target } = await standings.targetOf(task);
    const call = { cwd, isOnline: true };
    const found = await findBranch(git, cwd, branch);
    if (!found) return this.handBack(members, { type: 'refusal', reason: `The branch ${branch} has been deleted.` });
    if (found.name !== branch)
      return void (await queues.amend(this.repository, landingsOf(members), () => ({ target: found.name })));
    const coming = members.map((member) => member.task.id);
    for (const member of members) {
      const reason = await whyNotYet(this.parts, member.task, coming);
      if (reason) return this.handBack([member], { type: 'refusal', reason });
    }
    const tip = found.commit;
    this.rest = tip;
    const upstream = target?.name === branch ? (target.upstream?.commit ?? null) : null;
    const layers = await this.stacks.all(call, tip, upstream, members);
    if ('reason' in layers) return this.handBack([layers.member], { type: 'refusal', reason: layers.reason });
    if ('conflicts' in layers) {
      const { member, conflicts: files, on } = layers;
      const suspects = await landedSince(git, call, this.landings, on, member.landing.head ?? on);
      return this.handBack([member], { type: 'conflict', files, others: await touching(git, call, suspects, files) });
    }
    const step = nextStep(layers.map((layer) => (layer.commit === tip ? 'passed' : this.verdicts.of(layer))));
    const chosen = layers.slice(0, step.type === 'blame' ? 1 : step.count);
    const top = chosen.at(-1) as Layer;
    if (step.type === 'land') {
      const move = { repository: this.repository, cwd, branch, from: tip, to: top.commit };
      if (await landLayers(this.parts, move, chosen)) this.rest = top.commit;
      return;
    }
    await queues.noteWait(this.repository, landingsOf(members), null);
    const setback = await this.during(top.members, async (signal) => {
      if (step.type === 'blame') return blame(this.inquiry(call, signal), top);
      const failure = await this.verdicts.check(top, signal);
      // A check that cannot run would not run for each of them alone either.
      return failure?.end.type === 'broken' ? failed(failure) : null;
    });
    if (setback) await this.handBack(top.members, setback);
  }

  /** It waits until the queue has nothing else to do, so that it holds up no task. */
  private async explain(member: Member): Promise<void> {
    const { log, queues, standings } = this.parts;
    const { landing, task } = member;
    const { stage } = landing;
    if (stage.type !== 'returned' || stage.setback.type !== 'failure' || !stage.setback.failedOn) return;
    const [setback, tip] = [stage.setback, stage.setback.failedOn];
    this.rest ??= tip;
    const others = await this.during([member], async (signal) => {
      const call = { cwd: (await standings.targetOf(task)).checkout, isOnline: true };
      return narrow(this.inquiry(call, signal), member, tip);
    }).catch((error: unknown) => {
      log.warn(`[${task.threadId}] The task that it clashes with was not found: ${messageOf(error)}`);
      return setback.others;
    });
    if (others)
      await queues.amend(this.repository, [landing], () => ({
        stage: { ...stage, setback: { ...setback, others, failedOn: null } },
      }));
  }
}
