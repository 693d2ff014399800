import { isDeepStrictEqual } from 'node:util';
import { pathKey } from '../../../base/disk/pathKey';
import { type Log, messageOf } from '../../../base/log';
import { findCommit } from '../../../git/checkout';
import type { Git } from '../../../git/git';
import { GitHubError } from '../../../github/gh';
import type { GitHub } from '../../../github/github';
import { nameOf } from '../../../model/pulls/issue';
import { checksOf, LONGEST_PAUSE, newsIds, nextPause, type PullFacts } from '../../../model/pulls/pullRequest';
import type { Timings } from '../../live/timings';
import type { FileRecords } from '../../snapshots/fileRecords';
import type { Task } from '../../storage/fileFormats';
import type { Hosting, TaskPull } from '../../storage/pullFormat';
import type { Upstream } from '../../tasks/branch/upstream';
import type { Inspections } from '../../tasks/state/inspections';
import type { Standings } from '../../tasks/state/standings';
import { fetchRef, pullRef } from './branchPush';

/** For this long, GitHub may still have the commit from before a push, or not yet list what it has opened or started. */
const LAG_MS = 120_000;
/** A keeper stays for CI for at most the time that GitHub gives a job. */
const CI_MS = 6 * 3_600_000;
/** No rate limit lasts longer, so one that seems to has seen the clock change. */
const LIMIT_MS = 3_600_000;
const NEVER_ASKED = { prefersPull: false, askedAt: 0, pause: 1, restsUntil: 0, problem: null };

export interface FollowParts {
  files: Pick<Upstream, 'fetchTargets'>;
  git: Git;
  github: GitHub;
  inspections: Inspections;
  log: Log;
  records: FileRecords;
  standings: Standings;
  timings: Timings;
  trusted(): boolean;
}

type Followed = { task: Task; pull: TaskPull };

const isWithin = (ms: number, at: number): boolean => Math.abs(Date.now() - at) < ms;

function awaitsCi({ facts, pushed }: TaskPull): boolean {
  if (facts?.state !== 'open') return false;
  return checksOf(facts) === 'pending' || (checksOf(facts) === 'none' && isWithin(LAG_MS, pushed?.at ?? 0));
}

/** Keeps the records of open pull requests current. A look is claimed on the repository's record, so one process makes it. */
export class Following {
  private readonly looking = new Map<string, Promise<void>>();
  private readonly closing = new AbortController();
  /** By task, the last commit that was found to have been pushed by hand. */
  private readonly noticed = new Map<string, string>();

  constructor(private readonly parts: FollowParts) {
    const { inspections, records } = parts;
    records.tasks.onDidChange.on(({ id, threadId }) => {
      const isGone = !records.tasks.get(threadId) && !records.tasks.values().some((task) => task.id === id);
      if (!isGone || !records.pulls.get(id)) return;
      // A task that another thread has taken over is on record under that one.
      records.tasks.refresh();
      if (!records.tasks.values().some((task) => task.id === id)) records.pulls.update(id, () => null).catch(() => {});
    });
    inspections.onDidRead.on(({ task, tip }) => {
      if (tip?.place !== 'pushed' || !tip.holds || tip.holds === tip.commit) return;
      if (this.noticed.get(task.id) !== tip.commit) this.hurry(task).catch(() => {});
      this.noticed.set(task.id, tip.commit);
    });
  }

  /** Whether any pull request is open, as the records are now. */
  get hasOpen(): boolean {
    const { pulls, tasks } = this.parts.records;
    pulls.refresh();
    if (pulls.values().length > 0) tasks.refresh();
    return this.followed().length > 0;
  }

  /** CI is running for a task to which a failure would go by itself. */
  get isAwaited(): boolean {
    return this.followed().some(
      ({ task, pull }) => task.fixing?.stopped === null && awaitsCi(pull) && isWithin(CI_MS, pull.pushed?.at ?? 0),
    );
  }

  /** Resolves when the looks that are due have ended. Never rejects. */
  async poll(): Promise<void> {
    if (this.closing.signal.aborted || !this.parts.trusted()) return;
    for (const repository of new Set(this.followed().map(({ task }) => task.worktree.repository))) {
      if (this.looking.has(repository) || !this.isDue(this.parts.records.hosting.get(pathKey(repository)))) continue;
      const looking = this.lookIfFirst(repository)
        .catch((error: unknown) => this.parts.log.info(`The pull requests of ${repository}: ${messageOf(error)}`))
        .finally(() => this.looking.delete(repository));
      this.looking.set(repository, looking);
    }
    await Promise.all(this.looking.values());
  }

  /** Asks now about this task's pull request, whatever its state, and about the repository's open ones. */
  refresh(task: Task): Promise<void> {
    return this.look(task.worktree.repository, task);
  }

  /** Something is about to change, so the next look comes soon. */
  hurry({ worktree }: Task): Promise<unknown> {
    return this.change(worktree.repository, () => ({ pause: 1 }));
  }

  /** Choosing Land leaves no record in a repository that has none. */
  async prefer({ worktree: { repository } }: Task, prefersPull: boolean): Promise<void> {
    if (prefersPull || this.parts.records.hosting.get(pathKey(repository)))
      await this.change(repository, () => ({ prefersPull }));
  }

  /** The number of the open pull request from the record's branch, or of the one that its unanswered request made. */
  async lookUp({ hosted, head, opening, facts }: TaskPull): Promise<number | null> {
    const all = await this.parts.github.pullsFrom(hosted, head.owner, head.branch);
    const made = all.find(({ commit, number }) => commit === opening?.commit && number > (facts?.number ?? 0));
    return (all.find(({ isOpen }) => isOpen) ?? made)?.number ?? null;
  }

  async dispose(): Promise<void> {
    this.closing.abort();
    this.parts.github.dispose();
    await Promise.all(this.looking.values());
  }

  private followed(): Followed[] {
    const { pulls, tasks } = this.parts.records;
    return pulls.values().flatMap((pull) => {
      const task =
        (pull.opening || pull.facts?.state === 'open') && tasks.values().find(({ id }) => id === pull.taskId);
      return task && !task.last ? { task, pull } : [];
    });
  }

  private isDue(hosting: Hosting | null): boolean {
    const { askedAt, pause, restsUntil } = hosting ?? NEVER_ASKED;
    const isResting = restsUntil > Date.now() && isWithin(LIMIT_MS, restsUntil);
    return !isResting && !isWithin(Math.min(pause, LONGEST_PAUSE) * this.parts.timings.pullsMs, askedAt);
  }

  private async lookIfFirst(repository: string): Promise<void> {
    if (await this.change(repository, (now) => (this.isDue(now) ? { askedAt: Date.now() } : {})))
      await this.look(repository);
  }

  private async look(repository: string, also?: Task): Promise<void> {
    const { github, records } = this.parts;
    const asked = also && records.pulls.get(also.id);
    const others = this.followed().filter(
      ({ task }) => task.worktree.repository === repository && task.id !== also?.id,
    );
    const all = [...others, ...(also && asked ? [{ task: also, pull: asked }] : [])];
    let [hasChanged, problem]: [boolean, string | null] = [false, null];
    try {
      for (const name of new Set(all.map(({ pull }) => nameOf(pull.hosted))))
        if (await this.read(all.filter(({ pull }) => nameOf(pull.hosted) === name))) hasChanged = true;
    } catch (error) {
      problem = messageOf(error);
      throw error;
    } finally {
      const isRunning = this.followed().some(
        ({ task, pull }) =>
          task.worktree.repository === repository && (awaitsCi(pull) || pull.facts?.queue === 'joined'),
      );
      const restsUntil = Math.max(0, ...all.map(({ pull }) => github.restsUntil(pull.hosted.host)));
      if (!this.closing.signal.aborted)
        await this.change(repository, ({ pause }) => ({
          ...{ problem, restsUntil, askedAt: Date.now() },
          pause: nextPause(pause, { hasChanged, isRunning }),
        }));
    }
  }

  /** They are all of one repository on GitHub. True if any has changed. */
  private async read(followed: Followed[]): Promise<boolean> {
    const { github, records } = this.parts;
    const askedAt = Date.now();
    const numbers = new Map<Followed, number>();
    for (const each of followed) {
      const { opening, facts, taskId } = each.pull;
      const number = opening ? await this.lookUp(each.pull) : facts?.number;
      if (number) numbers.set(each, number);
      else if (opening && !isWithin(LAG_MS, opening.at))
        await records.pulls.update(taskId, (now) =>
          now?.opening?.at === opening.at ? { ...now, opening: null } : undefined,
        );
    }
    const [first] = numbers.keys();
    const found = first ? await github.pulls(first.pull.hosted, [...new Set(numbers.values())]) : [];
    let [hasChanged, missing] = [false, 0];
    for (const [{ task, pull }, number] of numbers) {
      const facts = found.find((each) => each.number === number);
      if (!facts) missing = number;
      else if (await this.note(task, pull, facts, askedAt)) hasChanged = true;
    }
    if (missing) throw new GitHubError('refused', `GitHub no longer shows pull request #${missing} to this account.`);
    return hasChanged;
  }

  private async note(task: Task, before: TaskPull, said: PullFacts, askedAt: number): Promise<boolean> {
    const { log, records } = this.parts;
    if (said.state === 'merged' && before.facts?.state !== 'merged' && !task.last)
      await this.fetchMerged(task, said).catch((error: unknown) => log.info(`[${task.threadId}] ${messageOf(error)}`));
    const written = await records.pulls.update(task.id, (now) => {
      const isOvertaken = now && now.askedAt > askedAt && now.askedAt <= Date.now();
      if (!now || isOvertaken || !(now.opening || now.facts?.number === said.number)) return undefined;
      const { pushed } = now;
      const lags = said.state === 'open' && pushed?.over === said.commit && isWithin(LAG_MS, pushed.at);
      const facts = lags ? { ...said, commit: pushed.commit, checks: [], conflicts: false } : said;
      if (!now.opening && isDeepStrictEqual(facts, now.facts)) return undefined;
      return { ...now, facts, askedAt, opening: null, heard: now.heard.filter((id) => newsIds(facts).includes(id)) };
    });
    return written !== undefined;
  }

  /** Lets Git agree that the task has landed. The last commits may be somebody else's, and their branch deleted. */
  private async fetchMerged(task: Task, { commit, number }: PullFacts): Promise<void> {
    const { files, git, standings, timings } = this.parts;
    const signal = AbortSignal.any([this.closing.signal, AbortSignal.timeout(timings.githubMs)]);
    await files.fetchTargets([task.threadId], signal);
    const { checkout: cwd, target } = await standings.targetOf(task);
    if (target?.remote && !(await findCommit(git, cwd, commit)))
      await fetchRef(git, { cwd, signal }, pullRef(target.remote, number));
  }

  /** False if that left the record as it was. */
  private async change(repository: string, change: (now: Hosting) => Partial<Hosting>): Promise<boolean> {
    const written = await this.parts.records.hosting.update(pathKey(repository), (stored) => {
      const now = stored ?? { ...NEVER_ASKED, repository };
      const next = { ...now, ...change(now) };
      return isDeepStrictEqual(next, stored) ? undefined : next;
    });
    return written !== undefined;
  }
}
