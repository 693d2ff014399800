import fs from 'node:fs/promises';
import path from 'node:path';
import { messageOf } from '../../base/log';
import { exists } from '../../base/userPath';
import type { KeptBranch } from '../../git/removal';
import { endWords, isActive, lastWords } from '../../model/forks/job';
import type { Site } from './projectScripts';
import { Output, runScript } from './script';
import type { TaskParts } from './tasks';

const CLEANUP_SECONDS = 300;

export class CleanUpError extends Error {}

export interface RemovalChoices {
  /** Agrees to removing work that exists nowhere else. It is still kept for Restore. */
  force: boolean;
  /** Agrees to going on if that work cannot be kept. */
  withoutCopy?: boolean;
  cleanup: 'require' | 'try' | 'skip';
}

export interface WorktreeRow {
  threadId: string;
  folder: string;
  branch: string;
  archived: boolean;
  /** What removing it would lose or interrupt. Null if it is safe to remove. */
  risk: 'working' | 'unlanded' | null;
  /** Its folder has been deleted by hand. */
  missing: boolean;
}

export interface Tidying {
  /** The repository's clean-up script, if it has one that the user has yet to be asked about. */
  unaskedCleanup(threadId: string): Promise<string | null>;
  answerCleanup(threadId: string, script: string, yes: boolean): Promise<void>;
  /** Ends its jobs, runs the clean-up script if that has been agreed to, and removes the worktree. */
  remove(threadId: string, choices: RemovalChoices): Promise<KeptBranch[]>;
  /** Those that have not been removed, oldest first. */
  worktrees(): Promise<WorktreeRow[]>;
  /** In bytes, with its ignored files. */
  sizeOf(folder: string): Promise<number>;
}

export function tidying(parts: TaskParts<'catalog' | 'forks' | 'jobs' | 'scripts'>, env: NodeJS.ProcessEnv): Tidying {
  const { catalog, forks, jobs, scripts } = parts;

  async function cleanupOf(threadId: string): Promise<{ site: Site; script: string } | null> {
    const fork = forks.require(threadId);
    if (fork.last || scripts.policy === 'never' || !(await exists(fork.worktree.folder, 'folder'))) return null;
    const site = await scripts.siteOf(fork, fork.worktree.folder);
    const script = scripts.environment(site)?.cleanup;
    return script ? { site, script } : null;
  }

  async function cleanUp(threadId: string): Promise<void> {
    const { site, script } = (await cleanupOf(threadId)) ?? {};
    if (!site || !script || !scripts.mayRun(site, script)) return;
    const output = new Output();
    const signal = AbortSignal.timeout(CLEANUP_SECONDS * 1000);
    const cause = await runScript(script, {
      cwd: site.fork.worktree.folder,
      env: { ...env, ...site.env },
      output,
      signal,
    }).then(
      (exitCode) => endWords({ type: 'exited', exitCode }),
      (error: unknown) =>
        signal.aborted ? endWords({ type: 'timedOut', seconds: CLEANUP_SECONDS }) : messageOf(error),
    );
    const said = lastWords(output.text);
    if (cause)
      throw new CleanUpError(`The clean-up script failed, so the worktree was not removed. ${cause} ${said}`.trim());
  }

  async function sizeOf(folder: string): Promise<number> {
    const entries = await fs.readdir(folder, { withFileTypes: true }).catch(() => []);
    const files = entries.filter((entry) => !entry.isDirectory());
    const stats = await Promise.all(files.map(({ name }) => fs.lstat(path.join(folder, name)).catch(() => null)));
    let total = stats.reduce((sum, each) => sum + (each?.size ?? 0), 0);
    for (const entry of entries) if (entry.isDirectory()) total += await sizeOf(path.join(folder, entry.name));
    return total;
  }

  return {
    sizeOf,

    async unaskedCleanup(threadId) {
      const { site, script } = (await cleanupOf(threadId)) ?? {};
      return site && script && !scripts.mayRun(site, script) && scripts.answerTo(site, script) === undefined
        ? script
        : null;
    },

    answerCleanup: async (threadId, script, yes) =>
      scripts.answer(await scripts.siteOf(forks.require(threadId)), [script], yes),

    async remove(threadId, { force, withoutCopy, cleanup }) {
      const beforeRemoval = async (): Promise<void> => {
        await jobs.cancel(threadId);
        if (cleanup !== 'skip')
          await cleanUp(threadId).catch((error: unknown) => cleanup === 'try' || Promise.reject(error));
      };
      const branches = await forks.removeWorktree(threadId, force, { beforeRemoval, withoutCopy });
      const setup = jobs.read('setup', threadId);
      if (setup) await jobs.change(setup, null);
      return branches;
    },

    async worktrees() {
      await catalog.refresh();
      const rows: WorktreeRow[] = [];
      const present = forks.all().filter(({ last }) => !last);
      for (const { threadId, worktree } of present.sort((a, b) => a.base.at - b.base.at)) {
        const { folder, branch } = worktree;
        const { working, queue } = catalog.state(threadId);
        const busy = working || queue.moving || jobs.all().some((job) => job.threadId === threadId && isActive(job));
        const risk = busy ? 'working' : (await forks.hasUnkeptWork(threadId)) ? 'unlanded' : null;
        const archived = catalog.threads.get(threadId)?.archived ?? false;
        rows.push({ threadId, folder, branch, archived, risk, missing: !(await exists(folder, 'folder')) });
      }
      return rows;
    },
  };
}
