// One run of a repository's queue. Each pass looks at the records and at Git afresh and does one thing, so it does not
// matter where an earlier run was cut off.
import { messageOf } from '../../base/log';
import { type Stacked, stackOn, treeOf } from '../../git/branch/stack';
import { isAncestor } from '../../git/branch/target';
import { findCommit } from '../../git/checkout';
import type { GitCall } from '../../git/git';
import { type Failure, isQueued, isUnexplained, type Landing, nextStep, type Setback } from '../../model/forks/landing';
import type { Jobs } from '../tasks/jobs/jobs';
import { WaitError } from './checkoutMove';
import type { Trial, TrialParts } from './queueWorktree';
import { firstToClash, landedSince, touching } from './suspects';
import { type MoveParts, moveTarget, withTargets } from './targetMove';
import { commitWork, settle, type TaskParts } from './taskSide';
import { finishUndo } from './undoLand';
import { type Subject, Verdicts } from './verdicts';

export type RunParts = MoveParts & TaskParts & TrialParts & { jobs: Jobs };
type Member = Trial['members'][0];
/** The first tasks of the queue together, on top of the target. `from` is the commit before the last of them. */
type Layer = Subject & { from: string };

export class QueueRun {
  private readonly verdicts: Verdicts;
  /** The targets that cannot be moved for now. */
  private readonly waiting = new Set<string>();
  /** The landings for which something is running, and the way to end that. */
  private busy: { ids: string[]; stopping: AbortController } | null = null;
  private rest: string | null = null;

  /** `stacked` outlasts the run, so that a queue which waits does not make, and sign, its commits again at each look. */
  constructor(
    private readonly parts: RunParts,
    private readonly repository: string,
    private readonly stacked: Map<string, Stacked>,
    private readonly closing: AbortSignal,
  ) {
    this.verdicts = new Verdicts(parts, repository);
  }

  /** Ends what is running for a landing that has been cancelled or replaced. */
  notice(): void {
    const { busy, landings } = this;
    const isWanted = (id: string): boolean =>
      landings.some((each) => each.id === id && (isQueued(each) || isUnexplained(each)));
    if (busy && !busy.ids.every(isWanted)) busy.stopping.abort();
  }

  /** Resolves when nothing more can be done for now. */
  async drain(): Promise<void> {
    try {
      await this.recover();
      while (!this.closing.aborted && (await this.step()));
    } finally {
      if (this.rest && !this.closing.aborted) await this.verdicts.worktree.rest(this.rest);
    }
  }

  private get landings(): Landing[] {
    return this.parts.queues.read(this.repository).landings;
  }

  private async recover(): Promise<void> {
    const { git, queues } = this.parts;
    const cwd = this.repository;
    await withTargets(this.parts, this.repository, async () => {
      for (const landing of this.landings) {
        const { stage, target } = landing;
        // A task that cannot get its work back just now holds up no other.
        await finishUndo(this.parts, cwd, landing).catch((error: unknown) => this.parts.log.warn(messageOf(error)));
        if (stage.type !== 'moving') continue;
        const tip = await findCommit(git, cwd, `refs/heads/${target}`);
        const hasLanded = tip !== null && (await isAncestor(git, cwd, stage.commit, tip).catch(() => false));
        await queues.amend(cwd, [landing], () => ({
          stage: hasLanded ? { ...stage, type: 'landed' } : { type: 'queued', waitsFor: null },
        }));
      }
    });
  }

  /** False if there was nothing to do. */
  private async step(): Promise<boolean> {
    const { queues, registry } = this.parts;
    const members: Member[] = [];
    for (const landing of this.landings) {
      const task = registry.byId(landing.taskId);
      if (task) members.push({ landing, task });
      else await queues.amend(this.repository, [landing], () => null);
    }
    const queued = members.filter(({ landing }) => landing.stage.type === 'queued');
    const uncommitted = queued.find(({ landing }) => landing.head === null);
    const next = queued.find(({ landing }) => !this.waiting.has(landing.target));
    const unsettled = members.filter(
      ({ landing }) => !isQueued(landing) && !landing.isSettled && landing.stage.type !== 'undoing',
    );
    const unexplained = members.find(({ landing }) => isUnexplained(landing));
    if (uncommitted) await this.commit(uncommitted);
    else if (next) await this.advance(queued.filter(({ landing }) => landing.target === next.landing.target));
    else if (unsettled.length > 0)
      await Promise.all(unsettled.map(({ task, landing }) => settle(this.parts, task, landing)));
    else if (unexplained) await this.explain(unexplained);
    else return false;
    return true;
  }

  /** Undefined if it was ended because one of the landings was cancelled. */
  private async during<T>(members: Member[], work: (signal: AbortSignal) => Promise<T>): Promise<T | undefined> {
    const stopping = new AbortController();
    this.busy = { ids: members.map(({ landing }) => landing.id), stopping };
    this.notice();
    const signal = AbortSignal.any([stopping.signal, this.closing]);
    return work(signal)
      .catch((error: unknown) => (signal.aborted ? undefined : Promise.reject(error)))
      .finally(() => (this.busy = null));
  }

  private async handBack(members: Member[], setback: Setback): Promise<void> {
    for (const { landing } of members)
      await this.parts.queues.amend(
        this.repository,
        [landing],
        () => ({ stage: { type: 'returned', setback } }),
        isQueued,
      );
  }

  private async commit(member: Member): Promise<void> {
    const { task, landing } = member;
    try {
      const head = await this.during([member], (signal) => commitWork(this.parts, task, landing, signal));
      if (head) await this.parts.queues.amend(this.repository, [landing], () => ({ head }));
    } catch (error) {
      await this.handBack([member], { type: 'refusal', reason: messageOf(error) });
    }
  }

  private async stack(call: GitCall, tip: string, { task, landing }: Member): Promise<Stacked> {
    const key = `${tip} ${landing.head}`;
    const branch = { name: task.worktree.branch, head: landing.head ?? '', start: task.worktree.commit };
    const stacked = this.stacked.get(key) ?? (await stackOn(this.parts.git, call, tip, branch));
    this.stacked.set(key, stacked);
    return stacked;
  }

  /** Takes one step with the tasks that wait for one target. */
  private async advance(members: Member[]): Promise<void> {
    const { git, queues, standings } = this.parts;
    const [first] = members as [Member];
    const { target: branch } = first.landing;
    const call = { cwd: (await standings.targetOf(first.task)).checkout, isOnline: true };
    const tip = await findCommit(git, call.cwd, `refs/heads/${branch}`);
    if (!tip) return this.handBack(members, { type: 'refusal', reason: `The branch ${branch} is gone.` });
    this.rest = tip;
    const layers: Layer[] = [];
    for (const member of members) {
      const from: string = layers.at(-1)?.commit ?? tip;
      const below = layers.at(-1)?.members ?? [];
      const stacked = await this.stack(call, from, member).catch(messageOf);
      if (typeof stacked === 'string') return this.handBack([member], { type: 'refusal', reason: stacked });
      if ('commit' in stacked) layers.push({ ...stacked, from, members: [...below, member] });
      // One that conflicts with a task before it gets its turn when it is known whether that one lands.
      else if (from === tip) {
        const suspects = await landedSince(git, call, this.landings, tip, member.landing.head ?? tip);
        const others = await touching(git, call, suspects, stacked.conflicts);
        return this.handBack([member], { type: 'conflict', files: stacked.conflicts, others });
      }
    }
    const step = nextStep(layers.map((layer) => (layer.commit === tip ? 'passed' : this.verdicts.of(layer))));
    const chosen = layers.slice(0, step.type === 'blame' ? 1 : step.count);
    const top = chosen.at(-1) as Layer;
    try {
      if (step.type === 'land') return await this.land(call, branch, chosen);
      await queues.amend(
        this.repository,
        top.members.map(({ landing }) => landing),
        () => ({ stage: { type: 'queued', waitsFor: null } }),
        isQueued,
      );
      await this.during(top.members, (signal) =>
        step.type === 'blame' ? this.blame(call, top, signal) : this.check(top, signal),
      );
    } catch (error) {
      // What is not a task's fault, such as a full disk, holds the queue until it has passed.
      const waitsFor = error instanceof WaitError ? error.message : `It will be tried again. ${messageOf(error)}`;
      this.waiting.add(branch);
      const isWaiting = ({ stage }: Landing): boolean => stage.type === 'queued';
      for (const { landing } of members)
        await queues.amend(this.repository, [landing], () => ({ stage: { type: 'queued', waitsFor } }), isWaiting);
    }
  }

  /** A check that cannot run, or that the sandbox fails, would fail for each of them alone too. */
  private async check(layer: Layer, signal: AbortSignal): Promise<void> {
    const failure = await this.verdicts.check(layer, signal);
    if (failure?.end.type === 'broken') await this.handBack(layer.members, failed(failure));
  }

  private async blame(call: GitCall, layer: Layer, signal: AbortSignal): Promise<void> {
    const { git } = this.parts;
    const known = this.verdicts.failureOf(layer);
    const failure = known?.isFirm ? known.failure : await this.verdicts.check(layer, signal, true);
    if (!failure) return;
    const [{ landing }] = layer.members as [Member];
    const target = { commit: layer.from, tree: await treeOf(git, call, layer.from), members: layer.members };
    const isTargetBroken = !failure.blamesSandbox && !(await this.verdicts.passes(target, signal));
    const suspects =
      isTargetBroken || failure.blamesSandbox
        ? []
        : await landedSince(git, call, this.landings, layer.from, landing.head ?? '');
    const others = suspects.map(({ taskId }) => taskId);
    await this.handBack(layer.members, {
      ...failed(failure),
      isTargetBroken,
      others,
      failedOn: others.length > 0 ? layer.from : null,
    });
  }

  private async land(call: GitCall, branch: string, layers: Layer[]): Promise<void> {
    const { parts, repository } = this;
    const [{ from }, { commit: to, members }] = [layers[0], layers.at(-1)] as [Layer, Layer];
    const landings = members.map(({ landing }) => landing);
    const mark = (type: 'moving' | 'landed'): Promise<boolean> =>
      parts.queues.amend(
        repository,
        landings,
        ({ id }) => {
          const { from, commit } = layers[landings.findIndex((each) => each.id === id)] as Layer;
          return { stage: { type, from, commit } };
        },
        isQueued,
      );
    const move = {
      repository,
      cwd: call.cwd,
      branch,
      from,
      to,
      reason: `land: ${landings.length === 1 ? '1 task' : `${landings.length} tasks`}`,
    };
    let hasMoved = false;
    try {
      // From the mark on, it can no longer be cancelled.
      hasMoved = await withTargets(parts, repository, () => moveTarget(parts, move, () => mark('moving')));
      if (hasMoved) await mark('landed');
      if (hasMoved) this.rest = to;
    } finally {
      if (!hasMoved && this.landings.some(({ stage }) => stage.type === 'moving')) await this.recover();
    }
  }

  /** It waits until the queue has nothing else to do, so that it holds up no task. */
  private async explain(member: Member): Promise<void> {
    const { git, queues, standings } = this.parts;
    const { landing, task } = member;
    const { stage } = landing;
    if (stage.type !== 'returned' || stage.setback.type !== 'failure' || !stage.setback.failedOn) return;
    const { setback } = stage;
    const tip = stage.setback.failedOn;
    const call = { cwd: (await standings.targetOf(task)).checkout, isOnline: true };
    this.rest ??= tip;
    const narrow = async (signal: AbortSignal): Promise<string[]> => {
      const suspects = await landedSince(git, call, this.landings, tip, landing.head ?? tip);
      const found = await firstToClash(suspects, tip, async (commit) => {
        const stacked = await this.stack(call, commit, member);
        return !('commit' in stacked) || this.verdicts.passes({ ...stacked, members: [member] }, signal);
      });
      return found ? [found] : [];
    };
    const others = await this.during([member], narrow).catch(() => setback.others);
    if (others)
      await queues.amend(this.repository, [landing], () => ({
        stage: { ...stage, setback: { ...setback, others, failedOn: null } },
      }));
  }
}

function failed(failure: Failure): Extract<Setback, { type: 'failure' }> {
  return { type: 'failure', failure, others: [], isTargetBroken: false, failedOn: null };
}
