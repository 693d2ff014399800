// Makes commits again on top of another, as a rebase does, with no checkout and no ref.

import type { Git, GitCall } from '../git';
import { treeOf } from '../revisions';
import { treeTaking } from '../scratchIndex';
import { treeDiff } from '../treeDiff';
import { draftCommit, mergeCommits } from './treeMerge';

interface NewCommit {
  tree: string;
  parents: string[];
  /** In UTF-8. */
  message: string | Buffer;
}

async function signs(git: Git, cwd: string): Promise<boolean> {
  return (await git.ask(['config', '--type=bool', 'commit.gpgsign'], { cwd })) === 'true';
}

function commitTree(git: Git, { cwd, env }: GitCall, made: NewCommit, isSigned: boolean): Promise<string> {
  const options = [...(isSigned ? ['-S'] : []), ...made.parents.flatMap((each) => ['-p', each])];
  const args = ['-c', 'i18n.commitEncoding=UTF-8', 'commit-tree', ...options, made.tree];
  return git.text(args, { cwd, env, input: made.message, asUser: true });
}

/** A commit under the user's name, signed if their settings say so. */
export async function usersCommit(git: Git, call: GitCall, made: NewCommit): Promise<string> {
  return commitTree(git, call, made, await signs(git, call.cwd));
}

interface Commit {
  id: string;
  tree: string;
  parents: string[];
  message: Buffer;
  author: Record<string, string>;
}

async function readCommits(git: Git, call: GitCall, ids: string[]): Promise<Commit[]> {
  const format = '--format=%x00%H%x00%T%x00%P%x00%an%x00%ae%x00%ad%x00%B%x00';
  const args = ['rev-list', '--no-walk=unsorted', '--encoding=UTF-8', '--date=raw', format, '--stdin'];
  const all = (await git.bytes(args, { ...call, input: `${ids.join('\n')}\n` })).toString('latin1').split('\0');
  const found = new Map<string, Commit>();
  for (let at = 1; at < all.length; at += 8) {
    const raw = all.slice(at, at + 7).map((field) => Buffer.from(field, 'latin1'));
    const [id = '', tree = '', parents = '', name = '', email = '', date = ''] = raw.map(String);
    const author = { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: `@${date}` };
    found.set(id, {
      id,
      tree,
      parents: parents.split(' ').filter(Boolean),
      message: raw[6] ?? Buffer.alloc(0),
      author,
    });
  }
  return ids.flatMap((id) => found.get(id) ?? []);
}

/** A commit as it will be made again. `settled` are the files that it takes from a resolution. */
type PickedCommit = Omit<Commit, 'id' | 'parents'> & { settled: string[] };

export interface Picked {
  picks: PickedCommit[];
  /** The tree of the last of them. */
  tree: string;
  /** The commit that conflicted, and those after it. */
  pending: string[];
}

/**
 * Works out the trees of a replay, and makes no commit of the user's. `commits` are full ids, oldest first, and one that
 * adds nothing any more is dropped. It stops at a conflict, unless it is given the tree `resolved`, from which each file
 * that conflicts is then taken.
 */
export async function pick(
  git: Git,
  call: GitCall,
  commits: string[],
  onto: string,
  resolved?: string,
): Promise<Picked> {
  const picks: PickedCommit[] = [];
  let [tree, originals] = await Promise.all([
    treeOf(git, call, onto),
    commits.length > 0 ? readCommits(git, call, commits) : [],
  ]);
  for (const [at, { id, parents, ...original }] of originals.entries()) {
    // With the commit's own parent as their base, the merge brings only what the commit changed.
    const merged = await mergeCommits(git, call, await draftCommit(git, call, tree, parents.slice(0, 1)), id);
    const settled = merged.conflicts.map(({ path }) => path);
    if (settled.length > 0 && !resolved) return { picks, tree, pending: commits.slice(at) };
    const next = resolved ? await treeTaking(git, call, merged.tree, resolved, settled) : merged.tree;
    const changed = next === tree ? await treeDiff(git, call, parents[0] ?? tree, id) : [];
    if (changed.length === 0) picks.push({ ...original, tree: next, settled });
    // An earlier commit took the file's last version, and this commit's changes with it, so it gets this message too.
    const taker = picks.findLast((each) => changed.some(({ path }) => each.settled.includes(path)));
    if (taker) taker.message = Buffer.concat([taker.message, Buffer.from('\n'), original.message]);
    tree = next;
  }
  return { picks, tree, pending: [] };
}

export interface Replayed extends Omit<Picked, 'picks'> {
  head: string;
}

/** Makes the commits that `pick` has worked out. */
export async function commitPicks(git: Git, call: GitCall, picks: PickedCommit[], onto: string): Promise<string> {
  const isSigned = picks.length > 0 && (await signs(git, call.cwd));
  let head = onto;
  for (const { author, ...made } of picks)
    head = await commitTree(git, { ...call, env: { ...call.env, ...author } }, { ...made, parents: [head] }, isSigned);
  return head;
}

/** `pick`, and then `commitPicks`. */
export async function replay(
  git: Git,
  call: GitCall,
  commits: string[],
  onto: string,
  resolved?: string,
): Promise<Replayed> {
  const { picks, ...rest } = await pick(git, call, commits, onto, resolved);
  return { ...rest, head: await commitPicks(git, call, picks, onto) };
}
