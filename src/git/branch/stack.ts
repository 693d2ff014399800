// Puts a task's commits on top of a commit, and takes them off again. No ref and no file is changed.
import type { Span } from '../../model/forks/landing';
import type { Git, GitCall } from '../git';
import { revList, treeOf } from '../revisions';
import { holds } from './landed';
import { replay, usersCommit } from './replay';
import { footingUnder } from './target';
import { mergeCommits, mergeSince } from './treeMerge';

export type Stacked = { commit: string; tree: string } | { conflicts: string[] };

/**
 * Gives `tip` itself if that has the work already. The commits are made again there, unless somebody else may have
 * them or they hold a merge: such a branch is merged. `start` is where a branch with no commit in common began.
 * Of a branch that stands on one of the `footings`, only what lies above that is taken.
 */
export async function stackOn(
  git: Git,
  call: GitCall,
  tip: string,
  branch: { name: string; head: string; start: string; footings?: string[] },
): Promise<Stacked> {
  const { head, start } = branch;
  const at = async (commit: string): Promise<Stacked> => ({ commit, tree: await treeOf(git, call, commit) });
  const base = await git.ask(['merge-base', tip, head], call);
  if (base === head) return at(tip);
  const footing = await footingUnder(git, call.cwd, head, base ?? start, branch.footings ?? []);
  if (base === tip && !footing) return at(head);
  const range = [head, `^${footing ?? base ?? start}`];
  const [own, plain] = await Promise.all([
    revList(git, call, '--reverse', ...range),
    revList(git, call, '--no-merges', ...range, '--not', '--remotes'),
  ]);
  if (own.length === plain.length) {
    const replayed = await replay(git, call, own, tip);
    if (replayed.pending.length === 0) return at(replayed.head);
  }
  const merged = await (footing ? mergeSince(git, call, footing, tip, head) : mergeCommits(git, call, tip, head));
  if (await holds(git, call, tip, head, merged)) return at(tip);
  if (merged.conflicts.length > 0) return { conflicts: merged.conflicts.map(({ path }) => path) };
  const message = `Merge branch '${branch.name}'\n`;
  return {
    commit: await usersCommit(git, call, { tree: merged.tree, parents: [tip, head], message }),
    tree: merged.tree,
  };
}

/** The copies that a rebase of the target, as by `git pull --rebase`, has made of a span. Null unless they are all there, in a row. */
async function copyOf(git: Git, call: GitCall, tip: string, { from, commit }: Span): Promise<Span | null> {
  const marked = await revList(git, call, '--cherry-mark', '--right-only', `${commit}...${tip}`, `^${from}`);
  const copies = marked.flatMap((line) => (line.startsWith('=') ? line.slice(1) : []));
  const [last] = copies;
  if (!last || copies.length !== (await revList(git, call, commit, `^${from}`)).length) return null;
  const row = await revList(git, call, '--first-parent', `-${copies.length + 1}`, last);
  const below = row.pop();
  return below && row.join() === copies.join() ? { from: below, commit: last } : null;
}

/**
 * The target without what it gained in a span: the commit below if nobody can have built on that, or else a revert.
 * Work that the user has squashed or amended is reverted by its changes, and `tip` itself is given if it has none of them.
 */
export async function withoutSpan(git: Git, call: GitCall, tip: string, landed: Span): Promise<Stacked> {
  const { from, commit } = (await copyOf(git, call, tip, landed)) ?? landed;
  const [all, unpushed] = await Promise.all([
    revList(git, call, '--first-parent', commit, `^${from}`),
    revList(git, call, '--first-parent', commit, '--not', from, '--remotes'),
  ]);
  if (tip === commit && all.length === unpushed.length) return { commit: from, tree: await treeOf(git, call, from) };
  const { tree, conflicts } = await mergeSince(git, call, commit, tip, from);
  if (conflicts.length > 0) return { conflicts: conflicts.map(({ path }) => path) };
  if (tree === (await treeOf(git, call, tip))) return { commit: tip, tree };
  const subject = await git.text(['log', '-1', '--no-show-signature', '--format=%s', commit, '--'], call);
  const message = `Revert "${subject}"\n\n${all.map((each) => `This reverts commit ${each}.\n`).join('')}`;
  return { commit: await usersCommit(git, call, { tree, parents: [tip], message }), tree };
}

/** The commits that make the changes from `from` to `commit` again. One stands for them all if there is a merge among them. */
export async function commitsOfSpan(
  git: Git,
  call: GitCall,
  from: string,
  commit: string,
  message: string,
): Promise<string[]> {
  if ((await revList(git, call, '--merges', '-1', commit, `^${from}`)).length === 0)
    return revList(git, call, '--reverse', commit, `^${from}`);
  return [await usersCommit(git, call, { tree: await treeOf(git, call, commit), parents: [from], message })];
}

/** Takes a branch's last commit back, and leaves its changes in the files, unless the branch has moved on or been pushed. */
export async function uncommit(git: Git, cwd: string, commit: string, parent: string): Promise<void> {
  const isLast =
    (await revList(git, { cwd }, '--parents', 'HEAD', '--not', parent, '--remotes')).join() === `${commit} ${parent}`;
  if (!isLast) return;
  await git.bytes(['update-ref', '-m', `reset: moving to ${parent}`, 'HEAD', parent, commit], { cwd });
  await git.bytes(['reset', '--quiet'], { cwd });
}
