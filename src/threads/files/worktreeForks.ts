import path from 'node:path';
import { exists } from '../../base/disk/userPath';
import { findCheckout } from '../../git/checkout';
import { type LeftBranch, leftBranches } from '../../git/removal/leftBranches';
import type { RemainingBranch } from '../../git/removal/removal';
import type { Worktree } from '../../git/worktree';
import type { Snapshot } from '../../model/forks/snapshot';
import type { WorktreeFork } from '../storage/fileFormats';
import type { FolderGuard } from './folderGuard';
import type { HoldingParts } from './holdings';
import { forkHolding, outsideWorktrees } from './lineage';
import { type Removal, removal } from './removal';

/** The threads that have a worktree of their own: forks, and tasks, which have no source. */
export interface WorktreeForks extends Removal {
  forkOf(threadId: string): WorktreeFork | null;
  /** The fork whose worktree holds this file. */
  forkAt(file: string): WorktreeFork | null;
  all(): WorktreeFork[];
  /** As the records were last read. */
  known(): WorktreeFork[];
  /** For a folder in a worktree, the same folder in the user's checkout. It goes by the records as they were last read. */
  homeOf(folder: string): string;
  /** By thread, the group of attempts that it is in, as the records were last read. */
  groups(): Map<string, string>;
  require(threadId: string): WorktreeFork;
  /** As `require`, refusing one whose worktree has been removed. */
  requirePresent(threadId: string): WorktreeFork;
  /** Its files as they are now, or as they were when the worktree was removed. */
  filesOf(fork: WorktreeFork): Promise<Snapshot>;
  /** The branches that have outlived their worktrees, in the repositories of these folders and of every task on record. */
  leftBranches(folders: string[]): Promise<LeftBranch[]>;
  /** Makes the worktree that `from` has, if it has one, that of a fork in the same folder. It is safe to repeat. */
  handOver(from: string, to: string): Promise<void>;
  /** The worktrees of forks that were cut short, as by a crash, and so belong to no thread. */
  leftovers(): Promise<Worktree[]>;
  removeLeftover(worktree: Worktree): Promise<RemainingBranch[]>;
  /** Leaves it as it is, and stops listing it. */
  forgetLeftover(worktree: Worktree): Promise<void>;
}

type Parts = HoldingParts & { guard: FolderGuard };

export function worktreeForks(parts: Parts): WorktreeForks {
  const { catalog, git, records, worktrees, guard } = parts;
  const forks: WorktreeForks = {
    ...removal(parts, (threadId) => forks.require(threadId)),
    forkOf: (threadId) => records.forks.get(threadId),

    forkAt(file) {
      records.forks.refresh();
      return forkHolding(records.forks, file);
    },

    all() {
      records.forks.refresh();
      return records.forks.values();
    },

    known: () => records.forks.values(),
    homeOf: (folder) => outsideWorktrees(records.forks, folder),
    groups: () => new Map(records.forks.values().flatMap(({ threadId, group }) => (group ? [[threadId, group]] : []))),

    requirePresent(threadId) {
      const fork = forks.require(threadId);
      if (fork.last) throw new Error(`The worktree of “${catalog.title(threadId)}” has been removed.`);
      return fork;
    },

    require(threadId) {
      const fork = records.forks.get(threadId);
      if (fork) return fork;
      throw new Error(`“${catalog.title(threadId)}” is not a task, and not a fork with a worktree of its own.`);
    },

    async filesOf({ worktree, last }) {
      if (last?.removal?.snapshot === false)
        throw new Error('No snapshot could be taken when the worktree was removed. Restore the worktree first.');
      if (last) return last;
      const present = await exists(path.join(worktree.folder, '.git'), 'file');
      if (!present) throw new Error(`The fork's worktree, ${worktree.folder}, is gone.`);
      return worktrees.filesIn(worktree);
    },

    async leftBranches(folders) {
      const checkouts = await Promise.all(folders.map((folder) => findCheckout(git, folder).catch(() => null)));
      const places = [...checkouts, ...forks.all().map(({ worktree }) => worktree)];
      const found: LeftBranch[] = [];
      for (const repository of new Set(places.flatMap((place) => place?.repository ?? [])))
        if (await exists(repository, 'folder')) found.push(...(await leftBranches(git, repository)));
      return found;
    },

    async handOver(from, to) {
      const fork = records.forks.get(from);
      if (!fork || from === to) return;
      await records.forks.update(to, () => ({ ...fork, threadId: to }));
      await records.forks.update(from, () => null);
    },

    async leftovers() {
      const abandoned = worktrees.abandoned();
      if (abandoned.length > 0) records.forks.refresh();
      // A window can end after it has recorded the fork, and before it has dropped the intent.
      const recorded = new Set(records.forks.values().map(({ worktree }) => worktree.folder));
      for (const worktree of abandoned) if (recorded.has(worktree.folder)) await worktrees.forgetIntent(worktree);
      return abandoned.filter(({ folder }) => !recorded.has(folder));
    },

    removeLeftover: ({ folder }) =>
      guard.change(folder, 'removing the worktree', async () => {
        // Another window may have dealt with it since it was listed.
        const worktree = (await forks.leftovers()).find((each) => each.folder === folder);
        return worktree ? worktrees.discard(worktree) : [];
      }),

    forgetLeftover: (worktree) => worktrees.forgetIntent(worktree),
  };
  return forks;
}
