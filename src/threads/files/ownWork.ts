import { mergeBase } from '../../git/checkout';
import { type OwnWork, withStaged } from '../../git/commit';
import type { Git } from '../../git/git';
import type { Snapshot } from '../../model/forks/snapshot';
import type { WorktreeFork } from '../storage/fileFormats';
import { baseOf } from './lineage';
import type { Snapshots } from './snapshots';

interface Parts {
  git: Git;
  snapshots: Snapshots;
}

/** The commits that an update has brought become the branch's own history, unless the branch has gone another way. */
export async function ownWork({ git, snapshots }: Parts, fork: WorktreeFork, files: Snapshot): Promise<OwnWork> {
  const head = files.head ?? fork.worktree.commit;
  const brought = fork.updates.at(-1)?.head;
  const ahead =
    brought && brought !== head && (await mergeBase(git, files.root, head, brought).catch(() => null)) === head;
  // A large file is in no snapshot, and `files` names it only if it has been written since the worktree was made.
  const untouched = [...fork.base.oversized.filter((name) => !files.oversized.includes(name)), ...files.nested];
  const [start, parent] = ahead ? [brought, brought] : [fork.worktree.commit, head];
  return { files, base: await baseOf(snapshots, fork), start, parent, untouched };
}

/** Whether Commit has been used, and would find nothing more. */
export async function isCommitted(parts: Parts, fork: WorktreeFork, files: Snapshot): Promise<boolean> {
  if (!fork.commit || files.nested.length > 0) return false;
  if (fork.last) return true;
  const work = await ownWork(parts, fork, files);
  return withStaged(
    parts.git,
    parts.snapshots.store(files.store),
    work,
    async ({ paths, hidden }) => paths.length + hidden.length === 0,
  );
}
