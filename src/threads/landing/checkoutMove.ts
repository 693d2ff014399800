// Works out how a checkout of the user's follows its branch, with their staged and unstaged work in place.
import { indexStamp } from '../../git/branch/realIndex';
import { withStaged } from '../../git/branch/staging';
import { headOf, statusLines } from '../../git/branch/status';
import { type Merged, mergeSince } from '../../git/branch/treeMerge';
import { statOf } from '../../git/disk';
import type { Git } from '../../git/git';
import { treeWith } from '../../git/scratchIndex';
import type { Store } from '../../git/store/store';
import { type IndexEntry, treeDiff } from '../../git/treeDiff';
import type { HeadMove } from '../../model/forks/branch';
import { type Change, type Conflict, someOf } from '../../model/forks/snapshot';
import { updateFiles } from '../tasks/branch/updateFiles';

/** Something stands in the way for now. The message says what. */
export class WaitError extends Error {}

export interface CheckoutMove {
  move: HeadMove;
  changes: Change[];
  obstacles: Conflict[];
  /** Whether the index, and the files that it would write, are still as they were read. */
  isCurrent(): Promise<boolean>;
}

/** Null if the checkout is not at `from`. */
export async function planCheckoutMove(
  git: Git,
  store: Store,
  root: string,
  { branch, from, to, reason }: Record<'branch' | 'from' | 'to' | 'reason', string>,
): Promise<CheckoutMove | null> {
  const call = { cwd: root, isOnline: true };
  const [head, arriving] = await Promise.all([headOf(git, root), treeDiff(git, call, from, to)]);
  if (head.underWay) throw new WaitError(`A ${head.underWay} is under way in ${root}.`);
  if (head.commit !== from || head.branch !== branch) return null;
  const names = new Set(arriving.map(({ path }) => path));
  const stamp = async (): Promise<string> => {
    const stats = await Promise.all([...names].map((name) => statOf(root, name)));
    return JSON.stringify([await indexStamp(head.gitFolder), stats.map((each) => [each?.ino, each?.ctimeMs])]);
  };
  const read = await stamp();
  const all = await statusLines(git, root, 'dirty');
  const unmerged = all.flatMap(({ kind, path }) => (kind === 'unmerged' ? path : []));
  if (unmerged.length > 0) throw new WaitError(`There are unresolved conflicts in ${root}: ${someOf(unmerged, 3)}.`);

  // The user's other files are not read, so nothing of them enters the repository.
  const lines = all.filter(({ path }) => names.has(path));
  const unstaged = {
    head,
    lines: all.filter(({ path, onDisk }) => names.has(path) || onDisk === '.'),
    inherited: [],
    givenLarge: [],
    parent: from,
  };
  const entries = all.flatMap(({ path, isStaged, staged }): IndexEntry[] => (isStaged ? [[path, staged]] : []));
  const carried = async (tree: string): Promise<Merged> => {
    const merged =
      tree === from ? { tree: to, conflicts: [], labels: [] } : await mergeSince(git, call, from, tree, to);
    const clashing = merged.conflicts.map(({ path }) => path);
    if (clashing.length > 0)
      throw new WaitError(
        `Your uncommitted changes to ${someOf(clashing, 3)} conflict with it. Commit, stash or revert them.`,
      );
    return merged;
  };
  const [work, index] = await Promise.all([
    lines.length > 0 ? withStaged(git, store, call, unstaged, async ({ files }) => files) : from,
    lines.length > 0 ? treeWith(git, call, from, entries) : from,
  ]);
  const [merged, staged] = await Promise.all([carried(work), carried(index)]);
  const site = { git, store, root, gitFolder: head.gitFolder };
  const { changes, obstacles, large, outside } = await updateFiles(
    site,
    { work, merged },
    { taken: [], giving: [], fresh: [] },
  );
  // A rename can take a change to another file, whose own uncommitted changes were not read.
  const unread = changes.filter(
    ({ path }) => !names.has(path) && all.some((line) => line.path === path && line.onDisk !== '.'),
  );
  if (unread.length > 0)
    throw new WaitError(
      `Your uncommitted changes to ${someOf(
        unread.map(({ path }) => path),
        3,
      )} are in its way. Commit, stash or revert them.`,
    );
  const positions = { from: { head: from, index }, to: { head: to, index: staged.tree } };
  const move = { ...positions, reason, unmerged: [], merging: null, outside, large };
  return { move, changes, obstacles, isCurrent: async () => read === (await stamp()) };
}
