import { createHash } from 'node:crypto';
import path from 'node:path';
import { messageOf } from '../../../base/log';
import { mergeInto } from '../../../git/store/merge';
import { isActive, type Job, type JobStage, type Offer, type Unseen } from '../../../model/forks/job';
import { type Snapshot, someOf } from '../../../model/forks/snapshot';
import type { FolderGuard } from '../../changes/folderGuard';
import type { Operations } from '../../changes/operations';
import type { Outbox } from '../../messages/outbox';
import type { FileRecords } from '../../snapshots/fileRecords';
import type { Snapshots } from '../../snapshots/snapshots';
import type { Catalog } from '../../status/catalog';
import { joined, madeBy } from '../branch/inherited';
import type { Update } from '../branch/update';
import type { Registry } from '../registry';
import { bearsOnSetUp, installFor, readEnvironment } from '../scripts/environment';
import { asCheck, type Project, type ProjectScripts, type Site, scriptFolders } from '../scripts/projectScripts';
import type { ScriptRunner } from '../scripts/scriptRunner';
import { foreignSince } from '../scripts/unseenChanges';
import type { TaskProcesses } from '../worktrees/taskProcesses';
import type { Worktrees } from '../worktrees/worktrees';
import { awaitEarly, heirOf } from './earlySetUp';
import type { Work } from './jobRunner';
import type { Jobs } from './jobs';

export const SETUP_SECONDS = 3600;
const NOT_AGREED =
  "The repository's set-up script did not run, because it has not been approved. Choose Run Set-up in the thread's menu.";

/** What the user can be asked about, with the prompt held meanwhile: any script, only the repository's own, or nothing. */
export type Asking = 'all' | 'declared' | 'nothing';

/** Gets a worktree ready. While its job is on record, the thread's messages are held. */
export interface SetUp {
  /** For a new worktree, before any message. It gives sentences on what was left out. */
  begin(threadId: string, cwd: string, asking: Asking): Promise<string[]>;
  /**
   * With `agree`, approves the script that is being asked about. Without, reads the script from the checkout afresh and
   * tries again.
   */
  run(threadId: string, choice: { agree: boolean; jobId?: string }): Promise<void>;
  /** The user has saved this file of the worktree, so a set-up that is running has not written it. */
  noteSaved(threadId: string, file: string): Promise<void>;
  /** The script for this worktree and where it runs, if there is one and the user has approved it. */
  approvedFor(site: Project): Pick<Job, 'script' | 'cwd'> | null;
  /** What a new worktree of this project would have to ask first. */
  offerFor(project: Project): Offer | null;
  /** Lets the messages go without it. The next task is asked again. */
  skip(threadId: string): Promise<void>;
}

interface Parts {
  catalog: Catalog;
  files: Pick<Update, 'update'>;
  registry: Registry;
  guard: FolderGuard;
  jobs: Jobs;
  operations: Operations;
  outbox: Outbox;
  processes: TaskProcesses;
  records: FileRecords;
  scriptRunner: ScriptRunner;
  scripts: ProjectScripts;
  snapshots: Snapshots;
  workspace: string;
  worktrees: Worktrees;
}
type Plan = Pick<Job, 'script' | 'cwd' | 'stage'> & Partial<Pick<Job, 'id'>>;

const offerOf = (setup: string, unseen: Unseen): Offer => ({ setup, cleanup: '', check: '', lockfile: null, unseen });

/** Gives a worktree that was made from the user's own files the work that it starts on. Resolves to the files that changed. */
async function bringDue({ files, registry }: Parts, threadId: string): Promise<string[]> {
  if (!registry.taskOf(threadId)?.stack?.isDue) return [];
  const { writes, conflicts, large, marked } = await files.update(threadId, [], { currentFiles: false });
  const stuck = [...conflicts.map(({ path }) => path), ...marked];
  if (stuck.length > 0) throw new Error(`The work that it starts on could not be brought into ${someOf(stuck)}.`);
  return [...writes.map(({ path }) => path), ...large];
}

export function setUp(parts: Parts): SetUp {
  const { registry, guard, jobs, outbox, scriptRunner, scripts, workspace } = parts;

  /** Null if there is nothing to run. `again`: the user wants it, whatever the setting says. */
  function planFor(site: Project, again: boolean): Plan | null {
    const { folder } = site;
    if (scripts.policy === 'never' && !again) return null;
    const stageOf = (offer: Offer, agreed: boolean): JobStage =>
      agreed ? { type: 'waiting' } : { type: 'asking', offer };
    try {
      const { source, cwd } = scriptFolders(site);
      const environment = readEnvironment(source);
      if (environment) {
        const { setup, cleanup } = environment;
        const agreed = scripts.mayRun(site, setup);
        const check = scripts.checkCommand(site);
        const offer = { setup, cleanup, check: check && !check.chosen ? check.script : '', lockfile: null };
        return setup ? { script: setup, cwd, stage: stageOf(offer, agreed) } : null;
      }
    } catch (error) {
      return { script: '', cwd: folder, stage: { type: 'broken', cause: messageOf(error) } };
    }
    for (const cwd of [path.join(folder, site.subfolder), folder]) {
      const { lockfile, script } = installFor(cwd) ?? {};
      if (!lockfile || !script) continue;
      const stage = stageOf(
        { setup: script, cleanup: '', check: '', lockfile },
        scripts.answerTo(site, script) === true,
      );
      return { script, cwd, stage };
    }
    return null;
  }

  const request = (threadId: string, plan: Plan): Promise<Job> =>
    jobs.request({ kind: 'setup', threadId, seconds: SETUP_SECONDS, ...plan }, isActive);

  /** The workspace that started the thread may have closed, so the one in which the user decides goes on with it. */
  async function adopt(threadId: string): Promise<void> {
    outbox.refresh();
    for (const message of outbox.of(threadId, 'held')) {
      const { stage } = message;
      if (stage.state === 'held' && stage.hold.type === 'setup' && stage.hold.workspace !== workspace)
        await outbox.replace(message, { stage: { ...stage, hold: { type: 'setup', workspace } } });
    }
  }

  /** Attempts that were started together share this, as do the forks of a Fan Out. */
  function launchOf({ id, threadId, group, base }: Site['task']): string {
    const source = parts.catalog.threads.get(threadId)?.forkedFromId;
    return group ?? (source ? `${source} ${base.at}` : id);
  }

  /** A yes serves every worktree of the repository that is waiting for it. A no serves only attempts started together. */
  async function answer(site: Site, asked: Job, offer: Offer, yes: boolean): Promise<void> {
    const key = offer.unseen?.key;
    if (yes) await scripts.answer(site, key ? [key] : [offer.setup, offer.cleanup, asCheck(offer.check)], true);
    const isAsking = ({ stage, script }: Job): boolean =>
      stage.type === 'asking' && script === asked.script && stage.offer.unseen?.key === key;
    for (const job of jobs.all().filter(isAsking)) {
      const task = registry.taskOf(job.threadId);
      if (task?.worktree.repository !== site.repository) continue;
      if (!yes && launchOf(task) !== launchOf(site.task)) continue;
      await adopt(job.threadId);
      if (!yes) await bringDue(parts, job.threadId);
      await jobs.change(job, yes ? { stage: { type: 'waiting' }, output: '', workspace } : null, isAsking);
    }
  }

  return {
    approvedFor(site) {
      const plan = planFor(site, false);
      return plan?.stage.type === 'waiting' ? { script: plan.script, cwd: plan.cwd } : null;
    },

    offerFor(project) {
      const stage = planFor(project, false)?.stage;
      return stage?.type === 'asking' ? stage.offer : null;
    },

    async begin(threadId, cwd, asking) {
      const site = await scripts.siteOf(registry.require(threadId), cwd);
      const plan = planFor(site, false);
      const guessed = plan?.stage.type === 'asking' && plan.stage.offer.lockfile !== null;
      const isOffered = plan !== null && (!guessed || asking === 'all');
      // With full access there is no sandbox to try it in, so another author's code is always asked about first.
      const unseen =
        isOffered && plan.script && foreignSince(parts, site.task) && (await scriptRunner.unseen(site, plan.script));
      if (unseen) plan.stage = { type: 'asking', offer: offerOf(plan.script, unseen) };
      const early = jobs.read('early', site.folder);
      if (plan && early) plan.id = heirOf(early);
      const isLeftOut = isOffered && plan.stage.type !== 'waiting' && asking === 'nothing';
      await (isOffered && !isLeftOut ? request(threadId, plan) : bringDue(parts, threadId));
      return isLeftOut ? [plan.stage.type === 'broken' ? plan.stage.cause : NOT_AGREED] : [];
    },

    async run(threadId, { agree, jobId }) {
      const site = await scripts.siteOf(registry.requirePresent(threadId));
      const job = jobs.read('setup', threadId);
      if (jobId !== undefined && job?.id !== jobId) return;
      if (job?.stage.type === 'asking') return agree ? answer(site, job, job.stage.offer, true) : undefined;
      if (!job) await guard.requireIdle(site.task.worktree.folder, 'setting it up');
      else if (!isActive(job)) await adopt(threadId);
      const plan = planFor(site, true);
      // The user is there to be asked, so the sandbox need not be tried first.
      const unseen =
        plan?.stage.type === 'waiting' && !(job && isActive(job)) && (await scriptRunner.unseen(site, plan.script));
      if (plan && unseen) plan.stage = { type: 'asking', offer: offerOf(plan.script, unseen) };
      if (plan) await request(threadId, plan);
      else if (job) await bringDue(parts, threadId).then(() => jobs.change(job, null));
      else throw new Error('The repository has no set-up script, and no lockfile that is known here.');
    },

    async skip(threadId) {
      const job = jobs.read('setup', threadId);
      if (job?.stage.type === 'asking')
        return answer(await scripts.siteOf(registry.require(threadId)), job, job.stage.offer, false);
      if (!job) return;
      await Promise.all([adopt(threadId), bringDue(parts, threadId)]);
      await jobs.change(job, null);
    },

    async noteSaved(threadId, file) {
      const job = jobs.read('setup', threadId);
      const name = path.relative(registry.require(threadId).worktree.folder, file).replaceAll(path.sep, '/');
      if (job && isActive(job))
        await jobs.change(job, (now) => ({ saved: [...new Set([...(now.saved ?? []), name])] }));
    },
  };
}

/**
 * Runs the script. What it does to a worktree with no changes is not the thread's work, so it joins the files that the
 * worktree started with. Later it may follow from that work, as a lockfile does from a new dependency.
 */
export function setUpWork(parts: Parts): Work {
  const { registry, jobs, processes, records, scriptRunner, scripts, snapshots, worktrees } = parts;

  async function disown(threadId: string, before: Snapshot): Promise<void> {
    const task = registry.require(threadId);
    const { base, worktree } = task;
    const [move] = parts.operations.of(task, 'move');
    if (parts.operations.all(task).length > (move ? 1 : 0) || before.tree !== (move?.given ?? base.tree)) return;
    const { changes } = await snapshots.difference(before, await worktrees.filesIn(worktree));
    const saved = jobs.read('setup', threadId)?.saved ?? [];
    const written = changes.filter((change) => !saved.includes(change.path));
    if (written.length === 0) return;
    const { tree } = await mergeInto(snapshots.store(base.store), base.tree, before.tree, written);
    await records.tasks.update(threadId, (now) =>
      now
        ? {
            ...now,
            base: { ...now.base, tree },
            inherited: now.inherited && joined(now.inherited, madeBy('setUp', written)),
          }
        : undefined,
    );
  }

  return async ({ id, threadId, script, cwd }, run) => {
    const { output, signal } = run;
    const { base, worktree } = registry.requirePresent(threadId);
    const early = jobs.read('early', worktree.folder);
    if (early && heirOf(early) === id) {
      const exitCode = await awaitEarly(jobs, early, run);
      if (exitCode === null) await processes.end(worktree.folder, 'setup');
      await disown(threadId, base);
      signal.throwIfAborted();
      if (exitCode !== null) return exitCode;
    } else if (early) await jobs.change(early, null);
    const site = await scripts.siteOf(registry.requirePresent(threadId));
    // Two runs would each have their watchers and servers.
    await processes.end(site.task.worktree.folder, 'setup');
    const unseen = await scriptRunner.unseen(site, script);
    const before = await registry.filesOf(site.task);
    const exitCode = await scriptRunner
      .approved(site, 'setup', unseen, { script, cwd, output, signal })
      .finally(() => disown(threadId, before));
    const brought = exitCode === 0 ? await bringDue(parts, threadId) : [];
    const files = brought.filter((name) => bearsOnSetUp(name, script));
    if (files.length > 0) {
      // The set-up is out of date for files that nobody has reviewed, even if they have landed.
      const again = { ...site, task: registry.require(threadId) };
      const key = createHash('sha256').update(`${threadId} ${script}`).digest('hex');
      const code = await scriptRunner.approved(
        again,
        'setup',
        { files, patch: '', key },
        { script, cwd, output, signal },
      );
      return code && offerOf(script, (await scriptRunner.unseen(again, script)) ?? { files, patch: '', key });
    }
    if (!unseen || exitCode === 0) return exitCode;
    // The script may have failed only because the sandbox has no network, so the user is asked. The files that it wrote
    // in the sandbox are shown too.
    const now = await scriptRunner.unseen({ ...site, task: registry.require(threadId) }, script);
    return now ? offerOf(script, now) : exitCode;
  };
}
