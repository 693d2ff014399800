// Works out a branch on top of a newer commit, with its uncommitted work. No ref and no file is changed.
import type { Git, GitCall } from '../git';
import { revList, treeOf } from '../revisions';
import { holds } from './landed';
import { commitPicks, pick, type Replayed, usersCommit } from './replay';
import type { Tip } from './target';
import { draftCommit, type Merged, mergeCommits, mergeSince } from './treeMerge';

export interface Branch {
  name: string;
  head: string;
  /** `tree` is the tree of `head`. `work` also has the uncommitted work. */
  tree: string;
  work: string;
  /** Its merge base with the newer commit, and how many commits it has beyond that. */
  base: string;
  commits: number;
  /** Some of those commits have been pushed. */
  isPublished: boolean;
}

export interface Rebased {
  how: 'rebase' | 'merge';
  head: string;
  /** The work on top of the newer commit. */
  work: Merged;
  /** Commits that conflict. Their changes are in `work`, and they can be replayed once it is resolved. */
  pending: string[];
  /** The newer commit, if its merge conflicts and so is not yet in `head`. */
  merging: string | null;
}

export function unmoved({ head, work }: Branch): Rebased {
  return { how: 'rebase', head, work: { tree: work, conflicts: [], labels: [] }, pending: [], merging: null };
}

/**
 * A branch that is published, or has merge commits, is merged instead, as a rebase would rewrite or drop those. The
 * commits in `again` are made before its own.
 */
export async function rebased(
  git: Git,
  call: GitCall,
  branch: Branch,
  onto: Tip,
  again: string[] = [],
): Promise<Rebased> {
  const { head, base, work } = branch;
  const tip = onto.commit;
  const listed = async (...args: string[]): Promise<string[]> =>
    branch.commits === 0 ? [] : revList(git, call, ...args);
  const carried = async (to: Pick<Replayed, 'head' | 'tree'>, since = head): Promise<Merged> =>
    work === branch.tree && since === head
      ? { tree: to.tree, conflicts: [], labels: [] }
      : mergeSince(git, call, since, work, to.head);
  const done = { pending: [], merging: null };
  const [merges, own] = await Promise.all([
    listed('--merges', '-1', head, `^${base}`),
    listed('--reverse', '--no-merges', '--cherry-pick', '--right-only', `${tip}...${head}`, `^${base}`),
  ]);

  if (again.length === 0 && (branch.isPublished || merges.length > 0)) {
    const { tree, conflicts } = await mergeCommits(git, call, head, tip);
    if (conflicts.length > 0) {
      const all = await mergeCommits(git, call, await draftCommit(git, call, work, [head]), tip);
      return { ...done, how: 'merge', head, work: all, merging: tip };
    }
    const message = `Merge ${onto.name} into ${branch.name}\n`;
    const merge = await usersCommit(git, call, { tree, parents: [head, tip], message });
    return { ...done, how: 'merge', head: merge, work: await carried({ head: merge, tree }) };
  }

  // The branch still has the commits in `again` if the target was rewritten after they landed.
  const { picks, tree, pending } = await pick(git, call, [...new Set([...again, ...own])], tip);
  // After a squash, the commits conflict one by one although the target has them all.
  if (pending.length > 0 && (await holds(git, call, tip, head))) {
    const landed = { head: tip, tree: await treeOf(git, call, tip) };
    return { ...done, how: 'rebase', head: tip, work: await carried(landed) };
  }
  const last = await commitPicks(git, call, picks, tip);
  const since = pending.length > 0 ? `${pending[0]}^` : head;
  return { ...done, how: 'rebase', head: last, pending, work: await carried({ head: last, tree }, since) };
}
