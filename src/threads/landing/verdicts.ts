// What is known of whether some files pass the check, and finding that out.
import { createHash } from 'node:crypto';
import { vouchesFor } from '../../model/forks/job';
import type { Failure, LandingCheck, Verdict } from '../../model/forks/landing';
import type { Jobs } from '../tasks/jobs/jobs';
import { requireSpace } from './diskSpace';
import { type Member, QueueWorktree, type Trial, type TrialParts } from './queueWorktree';

const MOST_PASSED = 50;

export type Subject = Pick<Trial, 'commit' | 'tree' | 'members'>;

/** The different checks that these tasks have. */
function checksOf({ members }: Subject): LandingCheck[] {
  const all = members.flatMap(({ landing }) => landing.check ?? []);
  return [...new Map(all.map((check) => [`${check.subfolder}\0${check.script}`, check])).values()];
}

function keyOf(subject: Subject): string {
  const commands = checksOf(subject).map(({ subfolder, script }) => `${subfolder}\0${script}`);
  return createHash('sha256')
    .update(JSON.stringify([subject.tree, commands.sort()]))
    .digest('hex');
}

/** A pass is kept on record. A failure is kept only for one run of the queue, so that choosing Land again tries again. */
export class Verdicts {
  readonly worktree: QueueWorktree;
  /** By `keyOf`. `ids` are the landings that were on record when the check failed. */
  private readonly failures = new Map<string, { failure: Failure; ids: string[]; isFirm: boolean }>();

  constructor(
    private readonly parts: TrialParts & { jobs: Jobs },
    private readonly repository: string,
  ) {
    this.worktree = new QueueWorktree(parts, repository);
  }

  of(subject: Subject): Verdict {
    const [check, ...more] = checksOf(subject);
    if (!check || this.parts.queues.read(this.repository).passed.includes(keyOf(subject))) return 'passed';
    if (this.failureOf(subject)) return 'failed';
    const vouches = ({ task, landing }: Member): boolean =>
      vouchesFor(landing.check && this.parts.jobs.read('check', task.threadId), check.script, subject.tree);
    return more.length === 0 && subject.members.some(vouches) ? 'passed' : null;
  }

  /** `isFirm`: an out-of-date set-up cannot be its cause. */
  failureOf(subject: Subject): { failure: Failure; isFirm: boolean } | null {
    const known = this.failures.get(keyOf(subject));
    return known && subject.members.every(({ landing }) => known.ids.includes(landing.id)) ? known : null;
  }

  async check(subject: Subject, signal: AbortSignal, isAfresh = false): Promise<Failure | null> {
    const key = keyOf(subject);
    const failure = await this.worktree.try({ ...subject, checks: checksOf(subject), signal, isAfresh });
    const { landings, worktree } = this.parts.queues.read(this.repository);
    if (failure) await requireSpace(worktree?.folder ?? this.repository, failure);
    const ids = landings.map(({ id }) => id);
    if (failure) this.failures.set(key, { failure, ids, isFirm: isAfresh || !this.worktree.mayBeStale(subject.tree) });
    else
      await this.parts.queues.change(this.repository, ({ passed }) => ({
        passed: [...passed, key].slice(-MOST_PASSED),
      }));
    return failure;
  }

  /** Checks only if the answer is not known. */
  async passes(subject: Subject, signal: AbortSignal): Promise<boolean> {
    const known = this.of(subject);
    return known ? known === 'passed' : (await this.check(subject, signal)) === null;
  }
}
