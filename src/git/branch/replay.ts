// Makes commits again on top of another, as a rebase does, with no checkout and no ref.
import type { Git, GitCall } from '../git';
import { treeWith } from '../scratchIndex';
import { type IndexEntry, treeDiff } from '../treeDiff';
import { mergeSince } from './treeMerge';

/** A commit under the user's name, signed if their settings say so. */
export async function usersCommit(
  git: Git,
  { cwd, env }: GitCall,
  { tree, parents, message }: { tree: string; parents: string[]; message: string | Buffer },
): Promise<string> {
  const signs = (await git.ask(['config', '--type=bool', 'commit.gpgsign'], { cwd })) === 'true';
  const args = ['commit-tree', ...(signs ? ['-S'] : []), ...parents.flatMap((each) => ['-p', each]), tree];
  return git.text(args, { cwd, env, input: message, asUser: true });
}

async function readCommit(
  git: Git,
  call: GitCall,
  commit: string,
): Promise<{ parent: string; message: Buffer; author: Record<string, string> }> {
  const raw = await git.bytes(['cat-file', 'commit', commit], call);
  const end = raw.indexOf('\n\n');
  const header = raw.toString('utf8', 0, end);
  const [, name = '', email = '', date = ''] = /^author (.*?) ?<(.*)> (.*)$/m.exec(header) ?? [];
  const author = { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: `@${date}` };
  return { parent: /^parent (\w+)/m.exec(header)?.[1] ?? '', message: raw.subarray(end + 2), author };
}

export interface Replayed {
  head: string;
  /** The commit that conflicted, and those after it. */
  pending: string[];
}

/**
 * `commits` are oldest first, and one that adds nothing any more is dropped. It stops at a conflict, unless it is given
 * the tree `resolved`, from which each file that conflicts is then taken.
 */
export async function replay(
  git: Git,
  call: GitCall,
  commits: string[],
  onto: string,
  resolved?: string,
): Promise<Replayed> {
  let head = onto;
  let tree = commits.length > 0 ? await git.text(['rev-parse', `${onto}^{tree}`], call) : '';
  for (const [at, commit] of commits.entries()) {
    const { parent, message, author } = await readCommit(git, call, commit);
    const merged = await mergeSince(git, call, parent, tree, commit);
    let next = merged.tree;
    if (merged.conflicts.length > 0) {
      if (!resolved) return { head, pending: commits.slice(at) };
      const names = new Set(merged.conflicts.map(({ path }) => path));
      const taken = (await treeDiff(git, call, next, resolved)).filter(({ path }) => names.has(path));
      next = await treeWith(
        git,
        call,
        next,
        taken.map(({ path, after }): IndexEntry => [path, after]),
      );
    }
    if (next === tree && (await treeDiff(git, call, parent, commit)).length > 0) continue;
    head = await usersCommit(
      git,
      { ...call, env: { ...call.env, ...author } },
      { tree: next, parents: [head], message },
    );
    tree = next;
  }
  return { head, pending: [] };
}
