// Works out how a checkout of the user's follows its branch, with their staged and unstaged work in place.
import { baseName } from '../../base/disk/pathKey';
import { indexStamp } from '../../git/branch/realIndex';
import { withStaged } from '../../git/branch/staging';
import { headOf, statusLines } from '../../git/branch/status';
import { type Merged, mergeSince } from '../../git/branch/treeMerge';
import { statOf } from '../../git/disk';
import { fields, type Git, type GitCall } from '../../git/git';
import { treeTaking, treeWith } from '../../git/scratchIndex';
import { checkedOut } from '../../git/store/checkedOut';
import type { Store } from '../../git/store/store';
import { type IndexEntry, treeDiff } from '../../git/treeDiff';
import type { HeadMove } from '../../model/forks/branch';
import { type Change, type Conflict, sameEntry, someOf } from '../../model/forks/snapshot';
import { updateFiles } from '../tasks/branch/updateFiles';

/** Something stands in the way for now. The message says what. */
export class WaitError extends Error {}

/** A row has no room for a path. */
export const checkoutWords = (root: string): string => `the checkout “${baseName(root)}”`;

export interface CheckoutMove {
  move: HeadMove;
  changes: Change[];
  obstacles: Conflict[];
  /** Whether the index, and the files that it would write, are still as they were read. */
  isCurrent(): Promise<boolean>;
}

/** Those of these files that Keep wrote just as `to` has them. What the user has there now has grown out of that. */
async function keptAlready(git: Git, store: Store, call: GitCall, files: Change[], kept: Change[]): Promise<string[]> {
  const known = files.filter(({ path }) => kept.some((each) => each.path === path));
  const landing = await checkedOut(
    git,
    store,
    call,
    known.map(({ path, after }) => [path, after]),
  );
  return known.flatMap(({ path }) => {
    const entry = landing.get(path) ?? null;
    return entry !== 'oversized' && kept.some((each) => each.path === path && sameEntry(each.after, entry)) ? path : [];
  });
}

/** Null if the checkout is not at `from`. `kept` gives what Keep has written there of the work that is landing. */
export async function planCheckoutMove(
  git: Git,
  store: Store,
  root: string,
  { branch, from, to, reason }: Record<'branch' | 'from' | 'to' | 'reason', string>,
  kept: () => Promise<Change[]>,
): Promise<CheckoutMove | null> {
  const call = { cwd: root, isOnline: true };
  const [head, arriving] = await Promise.all([headOf(git, root), treeDiff(git, call, from, to)]);
  if (head.underWay) throw new WaitError(`A ${head.underWay} is under way in ${checkoutWords(root)}.`);
  if (head.commit !== from || head.branch !== branch) return null;
  const names = new Set(arriving.map(({ path }) => path));
  const stamp = async (): Promise<string> => {
    const stats = await Promise.all([...names].map((name) => statOf(root, name)));
    return JSON.stringify([await indexStamp(head.gitFolder), stats.map((each) => [each?.ino, each?.ctimeMs])]);
  };
  const read = await stamp();
  const all = await statusLines(git, root, 'dirty');
  const unmerged = all.flatMap(({ kind, path }) => (kind === 'unmerged' ? path : []));
  if (unmerged.length > 0)
    throw new WaitError(`There are unresolved conflicts in ${checkoutWords(root)}: ${someOf(unmerged, 3)}.`);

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
    const conflicts = merged.conflicts.map(({ path }) => path);
    if (conflicts.length === 0) return merged;
    const theirs = arriving.filter(({ path }) => conflicts.includes(path));
    const grown = await keptAlready(git, store, call, theirs, await kept());
    const clashing = conflicts.filter((name) => !grown.includes(name));
    if (clashing.length > 0)
      throw new WaitError(
        `Your uncommitted changes to ${someOf(clashing, 3)} conflict with it. Commit, stash or revert them.`,
      );
    return { ...merged, tree: await treeTaking(git, call, merged.tree, tree, grown), conflicts: [] };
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
  const unread = changes
    .map(({ path }) => path)
    .filter((name) => !names.has(name) && all.some((line) => line.path === name && line.onDisk !== '.'));
  if (unread.length > 0)
    throw new WaitError(
      `Your uncommitted changes to ${someOf(unread, 3)} are in its way. Commit, stash or revert them.`,
    );
  const positions = { from: { head: from, index }, to: { head: to, index: staged.tree } };
  const move = { ...positions, reason, unmerged: [], merging: null, outside, large };
  return { move, changes, obstacles, isCurrent: async () => read === (await stamp()) };
}

/**
 * For a move that was cut off before the index had followed, after which the user has committed `tip`. Left as it is,
 * the index would take the landing out again with their next commit. What they have staged since stays.
 */
export async function restOfMove(git: Git, cwd: string, move: HeadMove, tip: string): Promise<HeadMove> {
  const { index } = move.from;
  const [changes, staged] = await Promise.all([
    treeDiff(git, { cwd }, index, move.to.index),
    git.bytes(['diff-index', '--cached', '--name-only', '-z', index, '--'], { cwd }).then(fields),
  ]);
  const due = changes.flatMap(({ path, after }): IndexEntry[] => (staged.includes(path) ? [] : [[path, after]]));
  return { ...move, from: { head: tip, index }, to: { head: tip, index: await treeWith(git, { cwd }, index, due) } };
}
