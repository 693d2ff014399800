import fs from 'node:fs/promises';
import path from 'node:path';
import { exists } from '../../base/disk/userPath';
import type { RemainingBranch } from '../../git/removal/removal';
import { isActive } from '../../model/forks/job';
import type { Catalog } from '../status/catalog';
import { type CleanUp, type CleanUpParts, cleanUp } from './jobs/cleanUp';

export { CleanUpError } from './jobs/cleanUp';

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

export interface Tidying extends Omit<CleanUp, 'windUp'> {
  /** Ends its jobs, runs the clean-up script if that has been agreed to, and removes the worktree. */
  remove(threadId: string, choices: RemovalChoices): Promise<RemainingBranch[]>;
  /** Those that have not been removed, oldest first. */
  worktrees(): Promise<WorktreeRow[]>;
  /** In bytes, with its ignored files. */
  sizeOf(folder: string): Promise<number>;
}

export function tidying(parts: CleanUpParts & { catalog: Catalog }): Tidying {
  const { catalog, registry, jobs } = parts;
  const { windUp, ...questions } = cleanUp(parts);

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

    ...questions,

    async remove(threadId, { force, withoutCopy, cleanup }) {
      const beforeRemoval = (): Promise<void> => windUp(threadId, cleanup);
      const branches = await registry.removeWorktree(threadId, force, { beforeRemoval, withoutCopy });
      const setup = jobs.read('setup', threadId);
      if (setup) await jobs.change(setup, null);
      return branches;
    },

    async worktrees() {
      await catalog.refresh();
      const rows: WorktreeRow[] = [];
      const present = registry.all().filter(({ last }) => !last);
      for (const { threadId, worktree } of present.sort((a, b) => a.base.at - b.base.at)) {
        const { folder, branch } = worktree;
        const { working, queue } = catalog.state(threadId);
        const busy =
          working ||
          queue.moving ||
          jobs.all().some((job) => job.threadId === threadId && job.kind !== 'app' && isActive(job));
        const risk = busy ? 'working' : (await registry.hasUnkeptWork(threadId)) ? 'unlanded' : null;
        const archived = catalog.threads.get(threadId)?.archived ?? false;
        rows.push({ threadId, folder, branch, archived, risk, missing: !(await exists(folder, 'folder')) });
      }
      return rows;
    },
  };
}
