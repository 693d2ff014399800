// The worktree in which a repository's queue tries tasks together. It belongs to no thread, and is on no branch.
import { createHash } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import { messageOf } from '../../base/log';
import { Throttle } from '../../base/throttle';
import { statusLines } from '../../git/branch/status';
import { findBranch } from '../../git/branch/target';
import { fields, type Git } from '../../git/git';
import { nameIn } from '../../git/submodules';
import { boundedOutput, type Job, type JobEnd, refusalOf } from '../../model/forks/job';
import { type Failure, type Landing, type LandingCheck, usersPartOf } from '../../model/forks/landing';
import type { ThreadSettings } from '../../model/thread/thread';
import type { Task } from '../storage/fileFormats';
import type { LandingQueue } from '../storage/landingFormat';
import type { Ports } from '../tasks/app/ports';
import { SETUP_SECONDS, type SetUp } from '../tasks/jobs/setUp';
import { bearsOnSetUp } from '../tasks/scripts/environment';
import { movedTo, type ProjectScripts, type Site } from '../tasks/scripts/projectScripts';
import { Output } from '../tasks/scripts/script';
import type { ScriptRun, ScriptRunner } from '../tasks/scripts/scriptRunner';
import type { TaskProcesses } from '../tasks/worktrees/taskProcesses';
import type { Worktrees } from '../tasks/worktrees/worktrees';
import type { LandingQueues } from './landingQueues';

export interface TrialParts {
  git: Git;
  ports: Ports;
  processes: TaskProcesses;
  queues: LandingQueues;
  scriptRunner: ScriptRunner;
  scripts: ProjectScripts;
  setUp: SetUp;
  worktrees: Worktrees;
}

export interface Member {
  landing: Landing;
  task: Task;
}

/** A commit to be checked, and whose work is in it. */
export interface Trial {
  commit: string;
  tree: string;
  checks: LandingCheck[];
  members: Member[];
  /** The set-up runs again unless it last ran on these very files. */
  isAfresh?: boolean;
  signal: AbortSignal;
}

const OUTPUT_MS = 500;
/** A record has room for the end of each failure. */
const FAILURE_CHARACTERS = 16_000;

const reachOf = ({ sandbox }: ThreadSettings): number =>
  sandbox?.mode === 'danger-full-access' ? 2 : Number(sandbox?.mode === 'workspace-write' && sandbox.networkAccess);

/** Use it only while holding the queue. The next check makes the worktree again. */
export async function removeQueueWorktree(
  { processes, queues, worktrees }: TrialParts,
  repository: string,
): Promise<void> {
  const { worktree } = queues.read(repository);
  if (!worktree) return;
  await processes.end(worktree.folder);
  await worktrees.removeQueue({ repository, folder: worktree.folder });
  await queues.change(repository, () => ({ worktree: null }));
}

/** Use it only while holding the queue. */
export class QueueWorktree {
  private folder: Promise<string> | undefined;

  constructor(
    private readonly parts: TrialParts,
    private readonly repository: string,
  ) {}

  /** Whether a failure of this tree may come from a set-up that was made for other files. */
  mayBeStale(tree: string): boolean {
    const setUp = this.parts.queues.read(this.repository).worktree?.setUp;
    return Boolean(setUp) && setUp?.tree !== tree;
  }

  /** Null if all the checks pass. It rejects if the signal ends it. */
  async try(trial: Trial): Promise<Failure | null> {
    const { queues, scriptRunner, scripts } = this.parts;
    const own = await Promise.all(trial.members.map(({ task }) => scripts.siteOf(task)));
    if (!own[0]) throw new Error('There is no task to check.');
    this.folder ??= this.open(own[0]);
    const folder = await this.folder;
    // A task's app may be running on the task's own port.
    const port = await this.parts.ports.give(folder);
    const [first, sites] = [movedTo(own[0], folder, port), own.map((site) => movedTo(site, folder, port))];
    try {
      await this.checkOut(folder, trial.commit);
      const failure = await this.setUp(trial, first, sites);
      if (failure) return failure;
      for (const { script, subfolder, seconds } of trial.checks) {
        const cwd = path.join(folder, subfolder);
        const access = await this.accessOf(sites, cwd);
        const failed = await this.run(trial, 'check', { script, cwd, seconds }, (run, started) =>
          scriptRunner.check(first, access, run, async (got) => started(got)),
        );
        if (failed) return failed;
      }
      return null;
    } finally {
      await queues.change(this.repository, () => ({ run: null }));
    }
  }

  /** Left at a commit that did not land, it would keep that in `git log --all`, and removal would take the work for safe. */
  async rest(commit: string): Promise<void> {
    const cwd = await this.folder?.catch(() => null);
    if (!cwd) return;
    await this.parts.processes.end(cwd);
    await this.checkOut(cwd, commit);
  }

  /** What runs the code of several threads gets no more access than the one that had least. */
  private async accessOf(sites: Site[], cwd: string): Promise<ThreadSettings> {
    const accesses = await Promise.all(sites.map((site) => this.parts.scriptRunner.accessOf(site, cwd, true)));
    return accesses.reduce((least, each) => (reachOf(each) < reachOf(least) ? each : least));
  }

  /** The commit on whose files the set-up may run outside the sandbox. A choice of Land is consent to the trial's own. */
  private async trustedIn({ commit, members }: Trial, cwd: string): Promise<string> {
    const { git, queues } = this.parts;
    const target = members.find(({ landing }) => landing.isUnattended)?.landing.target;
    if (target === undefined) return commit;
    const tip = await findBranch(git, cwd, target);
    if (!tip) throw new Error(`The branch ${target} has been deleted.`);
    return usersPartOf(tip.commit, queues.read(this.repository).landings);
  }

  private async open({ checkout }: Site): Promise<string> {
    const { processes, queues, worktrees } = this.parts;
    const known = queues.read(this.repository).worktree;
    // A set-up outlives a keeper that is killed.
    if (known) await processes.end(known.folder);
    const { folder, isNew } = await worktrees.forQueue(checkout, known?.folder);
    await this.record({ folder, usedAt: Date.now(), setUp: isNew ? null : (known?.setUp ?? null) });
    return folder;
  }

  private record(worktree: Partial<NonNullable<LandingQueue['worktree']>>): Promise<void> {
    const none = { folder: '', usedAt: 0, setUp: null };
    return this.parts.queues.change(this.repository, (queue) => ({
      worktree: { ...none, ...queue.worktree, ...worktree },
    }));
  }

  /** Afterwards the files are the commit's, with what Git ignores and what the set-up made. */
  private async checkOut(cwd: string, commit: string): Promise<void> {
    const { git, queues } = this.parts;
    const made = new Set(queues.read(this.repository).worktree?.setUp?.made);
    await git.bytes(['checkout', '--quiet', '--force', '--detach', commit], { cwd, isOnline: true });
    for (const name of await this.untracked(cwd))
      if (!made.has(name)) await fs.rm(path.join(cwd, name), { recursive: true, force: true });
  }

  private async untracked(cwd: string): Promise<string[]> {
    return (await statusLines(this.parts.git, cwd, 'dirty')).flatMap((line) =>
      line.kind === 'untracked' ? line.path : [],
    );
  }

  /** A set-up is out of date once its script, a file that the script names, or a list of dependencies has changed. */
  private async setUp(trial: Trial, first: Site, sites: Site[]): Promise<Failure | null> {
    const { git, processes, queues, scriptRunner, setUp, worktrees } = this.parts;
    const { folder } = first;
    await worktrees.refreshIgnored({ repository: this.repository, folder }, first.checkout);
    const planned = sites.flatMap((site) => setUp.approvedFor(site) ?? []);
    const plans = [...new Map(planned.map((plan) => [JSON.stringify(plan), plan])).values()];
    if (plans.length === 0) return null;
    const keyOf = async (tree: string): Promise<string> => {
      const listing = fields(await git.bytes(['ls-tree', '-r', '-z', tree], { cwd: folder }));
      const facts = listing.filter((line) => plans.some(({ script }) => bearsOnSetUp(nameIn(line), script)));
      return createHash('sha256')
        .update(JSON.stringify([plans, facts]))
        .digest('hex');
    };
    const key = await keyOf(trial.tree);
    const last = queues.read(this.repository).worktree?.setUp;
    if (last?.key === key && (!trial.isAfresh || last.tree === trial.tree)) return null;

    await this.record({ setUp: null });
    await processes.end(folder, 'setup');
    const trusted = await this.trustedIn(trial, folder);
    const isTrusted = trusted === trial.commit;
    // An earlier check can have left code of a model's in the files that Git ignores.
    if (!isTrusted) await git.bytes(['clean', '-ffdxq'], { cwd: folder });
    if (last?.made.length || !isTrusted) await this.checkOut(folder, trusted);
    if (!isTrusted) await worktrees.refreshIgnored({ repository: this.repository, folder }, first.checkout);
    const runAll = async (work: (run: ScriptRun) => Promise<number>): Promise<Failure | null> => {
      for (const plan of plans) {
        const failure = await this.run(trial, 'setup', { ...plan, seconds: SETUP_SECONDS }, work);
        if (failure) return failure;
      }
      return null;
    };
    const failure = await runAll((run) => scriptRunner.approved(first, 'setup', null, run));
    if (failure) return failure;
    if (!isTrusted && (await keyOf(trusted)) !== key) {
      await git.bytes(['checkout', '--quiet', '--force', '--detach', trial.commit], { cwd: folder, isOnline: true });
      const failed = await runAll(async (run) =>
        scriptRunner.inSandbox(first, await this.accessOf(sites, run.cwd), run),
      );
      if (failed) return { ...failed, blamesSandbox: true };
    }
    await this.record({ setUp: { key, tree: trial.tree, made: await this.untracked(folder) } });
    // What lands is the commit, whatever the set-up has done to its files.
    await this.checkOut(folder, trial.commit);
    return null;
  }

  private async run(
    { members, signal: cancelled, tree }: Trial,
    of: Failure['of'],
    { script, cwd, seconds }: Pick<Job, 'script' | 'cwd' | 'seconds'>,
    work: (run: ScriptRun, started: (got: Omit<NonNullable<Job['ranOn']>, 'tree'>) => void) => Promise<number>,
  ): Promise<Failure | null> {
    const ids = members.map(({ landing }) => landing.id);
    const note = (): Promise<void> =>
      this.parts.queues.change(this.repository, () => ({
        run: { ids, of, pid: process.pid, output: boundedOutput(output.text) },
      }));
    const saving = new Throttle(OUTPUT_MS, () => note().catch(() => {}));
    const output = new Output(saving.request);
    await note();
    const limit = AbortSignal.timeout(seconds * 1000);
    let ranOn: Job['ranOn'] = null;
    const end = await work({ script, cwd, output, signal: AbortSignal.any([cancelled, limit]) }, (got) => {
      ranOn = { ...got, tree };
    })
      .then(
        (exitCode): JobEnd => ({ type: 'exited', exitCode }),
        (error: unknown): JobEnd => ({ type: 'broken', cause: messageOf(error) }),
      )
      .finally(() => saving.dispose());
    cancelled.throwIfAborted();
    const stage: JobEnd = limit.aborted ? { type: 'timedOut', seconds } : end;
    if (stage.type === 'exited' && stage.exitCode === 0) return null;
    const blamesSandbox = refusalOf({ stage, output: output.text, ranOn }) !== null;
    return { of, script, end: stage, output: output.text.slice(-FAILURE_CHARACTERS), blamesSandbox };
  }
}
