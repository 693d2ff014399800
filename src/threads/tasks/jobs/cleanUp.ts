import { exists } from '../../../base/disk/userPath';
import { messageOf } from '../../../base/log';
import { endWords, isActive, lastWords, type Unseen } from '../../../model/forks/job';
import type { AppServers } from '../app/appServers';
import type { Registry } from '../registry';
import { type ProjectScripts, type Site, scriptFolders } from '../scripts/projectScripts';
import { Output } from '../scripts/script';
import type { ScriptRunner } from '../scripts/scriptRunner';
import type { TaskProcesses } from '../worktrees/taskProcesses';
import type { Jobs } from './jobs';

export const CLEANUP_SECONDS = 300;

export class CleanUpError extends Error {}

/** The user has yet to approve the script's text, or to see the changes that it could run. */
export interface CleanUpQuestion {
  script: string;
  unseen: Unseen | null;
  /** Its text is approved, so without a yes it runs in the sandbox. */
  isApproved: boolean;
}

export interface CleanUp {
  unaskedCleanup(threadId: string): Promise<CleanUpQuestion | null>;
  /** A no is remembered for the script only if the question was about its text. */
  answerCleanup(threadId: string, question: CleanUpQuestion, yes: boolean): Promise<void>;
  /** Ends the task's jobs, runs the clean-up script if that has been agreed to, and ends all that still runs for the task. */
  windUp(threadId: string, cleanup: 'require' | 'try' | 'skip'): Promise<void>;
}

export interface CleanUpParts {
  appServers: AppServers;
  registry: Registry;
  jobs: Jobs;
  processes: TaskProcesses;
  scriptRunner: ScriptRunner;
  scripts: ProjectScripts;
}

export function cleanUp({ appServers, registry, jobs, processes, scriptRunner, scripts }: CleanUpParts): CleanUp {
  async function cleanupOf(threadId: string): Promise<{ site: Site; script: string } | null> {
    const task = registry.require(threadId);
    if (task.last || scripts.policy === 'never' || !(await exists(task.worktree.folder, 'folder'))) return null;
    // Codex may no longer have the thread, which alone knows its subfolder.
    const site = await scripts.siteOf(task).catch(() => scripts.siteOf(task, task.worktree.folder));
    const script = scripts.environment(site)?.cleanup;
    return script ? { site, script } : null;
  }

  async function run(threadId: string): Promise<void> {
    const { site, script } = (await cleanupOf(threadId)) ?? {};
    if (!site || !script || !scripts.mayRun(site, script)) return;
    const output = new Output();
    const signal = AbortSignal.timeout(CLEANUP_SECONDS * 1000);
    const { cwd } = scriptFolders(site);
    const cause = await scriptRunner
      .unseen(site, script)
      .then((unseen) => scriptRunner.approved(site, 'cleanup', unseen, { script, cwd, output, signal }))
      .then(
        (exitCode) => endWords({ type: 'exited', exitCode }),
        (error: unknown) =>
          signal.aborted ? endWords({ type: 'timedOut', seconds: CLEANUP_SECONDS }) : messageOf(error),
      );
    const said = lastWords(output.text);
    if (cause)
      throw new CleanUpError(`The clean-up script failed, so the worktree was not removed. ${cause} ${said}`.trim());
  }

  return {
    async unaskedCleanup(threadId) {
      const { site, script } = (await cleanupOf(threadId)) ?? {};
      if (!site || !script) return null;
      const isApproved = scripts.mayRun(site, script);
      if (!isApproved && scripts.answerTo(site, script) === false) return null;
      // If the files cannot be read, `run` fails on that too, and the user can go on without it.
      const unseen = await scriptRunner.unseen(site, script).catch(() => null);
      return unseen || !isApproved ? { script, unseen, isApproved } : null;
    },

    async answerCleanup(threadId, { script, unseen }, yes) {
      const site = await scripts.siteOf(registry.require(threadId));
      if (yes || !unseen) await scripts.answer(site, [script, unseen?.key ?? ''], yes);
    },

    async windUp(threadId, cleanup) {
      const { folder } = registry.require(threadId).worktree;
      const setup = jobs.read('setup', threadId);
      await jobs.cancel(threadId);
      if (setup && isActive(setup)) await processes.end(folder, 'setup');
      // What a finished set-up left running is still there, as the script may want to stop it in its own way.
      if (cleanup !== 'skip') await run(threadId).catch((error: unknown) => cleanup === 'try' || Promise.reject(error));
      await jobs.cancel(threadId, 'app');
      await Promise.all([processes.end(folder), appServers.end(registry.require(threadId)).catch(() => {})]);
    },
  };
}
