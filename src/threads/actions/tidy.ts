import { exists } from '../../base/disk/userPath';
import { messageOf } from '../../base/log';
import type { LeftBranch } from '../../git/removal/leftBranches';
import type { RemainingBranch } from '../../git/removal/removal';
import type { Saves } from '../snapshots/saves';
import type { Catalog } from '../status/catalog';
import type { Files } from '../tasks/files';
import { lastBranchOf } from '../tasks/registry';
import type { Comments } from '../tasks/review/comments';
import type { RemovalChoices, Tidying, WorktreeRow } from '../tasks/tidying';
import { canRestore } from '../tasks/worktrees/removal';
import type { ArchiveActions } from './archive';

/** What tidying a thread away would touch. */
export interface TidyPlan {
  threadId: string;
  hasWorktree: boolean;
  /** Its changes that exist nowhere else, or why that cannot be told. Null if it has none. Removing those takes `force`. */
  unkept: { paths: string[] } | { cause: string } | null;
  /** What waits on its worktree besides the files, such as "comments that are not sent". */
  looseEnds: string[];
}

export interface ListedWorktree extends WorktreeRow, Pick<TidyPlan, 'looseEnds'> {
  bytes: number;
  safe: boolean;
  /** It is safe, and is not merely waiting for its first use. */
  isFinished: boolean;
}

/** Clears tasks away, and brings them back. `unsaved` holds this window's files with unsaved changes. */
export interface Tidy {
  hasWorktree(threadId: string): boolean;
  plan(threadId: string, unsaved: string[]): Promise<TidyPlan>;
  /** Looks at the files afresh, so work that has appeared since the plan stops it unless it is forced. */
  apply(threadId: string, choices: RemovalChoices & { archive: boolean }): Promise<RemainingBranch[]>;
  /** Restores the worktree and unarchives the thread. `cwd` is the thread's folder. */
  restore(threadId: string): Promise<{ cwd: string; notice?: string }>;
  /** The threads whose worktrees can be restored, the last to be removed first. */
  restorable(): string[];
  /** Those that have not been removed, oldest first. */
  worktrees(unsaved: string[]): Promise<ListedWorktree[]>;
  /** With the thread whose worktree can be restored on each, if there is one. */
  leftBranches(folders: string[]): Promise<(LeftBranch & { threadId: string | null })[]>;
  /** The forks that were `compared` with this one, or else its siblings, that are not tidied yet. Never its source. */
  othersThan(spared: string, compared?: string[]): Promise<string[]>;
}

interface Parts {
  catalog: Catalog;
  files: Files;
  saves: Saves;
  tidying: Tidying;
}

export function tidy(parts: Parts, actions: ArchiveActions, comments: Comments): Tidy {
  const { catalog, files, saves, tidying } = parts;
  const hasWorktree = (threadId: string): boolean => files.taskOf(threadId)?.last === null;
  const removed = (): ReturnType<typeof files.all> => files.all().filter(canRestore);

  async function looseEndsOf(threadId: string, unsaved: string[]): Promise<string[]> {
    const ends = [
      (await saves.unsavedIn(files.require(threadId).worktree.folder, unsaved)).length > 0 && 'unsaved files',
      comments.due(threadId) > 0 && 'comments that are not sent',
      catalog.state(threadId).queue.stuck && 'messages that have not run',
    ];
    return ends.filter((end): end is string => Boolean(end));
  }

  return {
    hasWorktree,

    async plan(threadId, unsaved) {
      if (!hasWorktree(threadId)) return { threadId, hasWorktree: false, unkept: null, looseEnds: [] };
      const unkept = await files.onlyIn(threadId).then(
        (paths) => (paths.length > 0 ? { paths } : null),
        (error: unknown) => ({ cause: messageOf(error) }),
      );
      return { threadId, hasWorktree: true, unkept, looseEnds: await looseEndsOf(threadId, unsaved) };
    },

    async apply(threadId, { archive, ...choices }) {
      const branches = files.taskOf(threadId) ? await tidying.remove(threadId, choices) : [];
      if (archive) await actions.setArchived(threadId, true);
      return branches;
    },

    async restore(threadId) {
      const { worktree, last } = files.require(threadId);
      const restored = await files.restoreWorktree(threadId);
      if (last && catalog.threads.get(threadId)?.archived) {
        await actions.setArchived(threadId, false).catch((error: unknown) => {
          throw new Error(`The worktree is restored, but its thread is still archived. ${messageOf(error)}`);
        });
      }
      const cwd = (await catalog.settings(threadId)).cwd;
      return { ...restored, cwd: cwd && (await exists(cwd, 'folder')) ? cwd : worktree.folder };
    },

    restorable: () =>
      removed()
        .sort((a, b) => (b.last?.at ?? 0) - (a.last?.at ?? 0))
        .map(({ threadId }) => threadId),

    async worktrees(unsaved) {
      const rows: ListedWorktree[] = [];
      for (const row of await tidying.worktrees()) {
        const { threadId, archived, missing, risk, folder } = row;
        const looseEnds = await looseEndsOf(threadId, unsaved);
        const safe = !risk && looseEnds.length === 0;
        const standing = await files.standings.of(files.require(threadId)).catch(() => null);
        const wasUsed = (standing && standing.place !== 'empty') || files.keepStates.of(threadId) !== null;
        const branch = standing?.head.branch ?? row.branch;
        const isFinished = safe && (archived || missing || wasUsed);
        rows.push({ ...row, branch, looseEnds, safe, isFinished, bytes: await tidying.sizeOf(folder) });
      }
      return rows;
    },

    async leftBranches(folders) {
      const registry = removed();
      return (await files.leftBranches(folders)).map((left) => {
        const task = registry.find(
          (each) => each.worktree.repository === left.repository && lastBranchOf(each) === left.branch,
        );
        return { ...left, threadId: task?.threadId ?? null };
      });
    },

    async othersThan(spared, compared) {
      const all = compared
        ? await Promise.all(compared.map((id) => catalog.require(id)))
        : (await catalog.relatives(spared)).siblings.map(({ id }) => id);
      const ids = [...new Set(all)].filter((id) => {
        if (id === spared || id === catalog.threads.get(spared)?.forkedFromId) return false;
        const thread = catalog.threads.get(id);
        return (thread?.forkedFromId || files.taskOf(id)) && (!thread?.archived || hasWorktree(id));
      });
      if (ids.length > 0) return ids;
      const how = compared ? 'is left to archive beside' : 'was made at the same turn as';
      throw new Error(`No other task ${how} “${catalog.title(spared)}”.`);
    },
  };
}
