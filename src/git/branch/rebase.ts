// Works out a branch on top of a newer commit, with its uncommitted work. No ref and no file is changed.
import type { Git, GitCall } from '../git';
import { holds } from './landed';
import { replay, usersCommit } from './replay';
import type { Tip } from './target';
import { draftCommit, type Merged, mergeCommits, mergeSince } from './treeMerge';

export interface Branch {
  name: string;
  head: string;
  /** The tree of `head`, and that of all its work. */
  tree: string;
  work: string;
  /** Its merge base with the newer commit, and how many commits it has beyond that. */
  base: string;
  commits: number;
  /** Somebody else may have some of them. */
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

/** A branch that is published, or has merge commits, is merged instead, as a rebase would rewrite or drop those. */
export async function rebased(git: Git, call: GitCall, branch: Branch, onto: Tip): Promise<Rebased> {
  const { head, base, work } = branch;
  const tip = onto.commit;
  const listed = async (...args: string[]): Promise<string[]> =>
    branch.commits === 0 ? [] : (await git.text(['rev-list', ...args, '--'], call)).split('\n').filter(Boolean);
  const carried = async (to: string, since = head): Promise<Merged> =>
    work === branch.tree && since === head
      ? { tree: await git.text(['rev-parse', `${to}^{tree}`], call), conflicts: [], labels: [] }
      : mergeSince(git, call, since, work, to);
  const done = { pending: [], merging: null };

  if (branch.isPublished || (await listed('--merges', '-1', head, `^${base}`)).length > 0) {
    const { tree, conflicts } = await mergeCommits(git, call, head, tip);
    if (conflicts.length > 0) {
      const all = await mergeCommits(git, call, await draftCommit(git, call, work, [head]), tip);
      return { ...done, how: 'merge', head, work: all, merging: tip };
    }
    const message = `Merge ${onto.name} into ${branch.name}\n`;
    const merge = await usersCommit(git, call, { tree, parents: [head, tip], message });
    return { ...done, how: 'merge', head: merge, work: await carried(merge) };
  }

  const own = await listed('--reverse', '--cherry-pick', '--right-only', `${tip}...${head}`, `^${base}`);
  const replayed = await replay(git, call, own, tip);
  const [first] = replayed.pending;
  if (!first) return { ...done, how: 'rebase', head: replayed.head, work: await carried(replayed.head) };
  // After a squash, the commits conflict one by one although the target has them all.
  if (await holds(git, call, tip, head)) return { ...done, how: 'rebase', head: tip, work: await carried(tip) };
  return { ...done, how: 'rebase', ...replayed, work: await carried(replayed.head, `${first}^`) };
}
