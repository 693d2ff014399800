// Git's own merge, of commits and trees, with no checkout. The `cwd` of a call says whose attributes and merge drivers
// apply, so it is the user's checkout and never a worktree.
import type { Unmerged } from '../../model/forks/branch';
import { fields, type Git, type GitCall, GitError } from '../git';
import { nameIn } from '../submodules';
import { entryOf } from '../treeDiff';
import { mergeInScratch } from './mergeInScratch';

export interface Merged {
  /** A text in which both sides changed the same lines has markers here. */
  tree: string;
  conflicts: Unmerged[];
  /** What the markers call the two sides. */
  labels: string[];
}

/** A date after every real commit's keeps Git's search for a merge base short. */
const DRAFTER = Object.fromEntries(
  ['AUTHOR', 'COMMITTER'].flatMap((role) => [
    [`GIT_${role}_NAME`, 'Codex Threads'],
    [`GIT_${role}_EMAIL`, 'codex-threads@invalid'],
    [`GIT_${role}_DATE`, '4000000000 +0000'],
  ]),
);
const OPTIONS = ['--write-tree', '-z', '--no-messages', '--allow-unrelated-histories'];
const USAGE = 129;
const beforeMergeTree = new WeakSet<Git>();

/** A commit that only stands for a tree in a merge. No ref ever names it. */
export function draftCommit(git: Git, call: GitCall, tree: string, parents: string[]): Promise<string> {
  const args = ['commit-tree', '--no-gpg-sign', '-m', 'Draft', ...parents.flatMap((each) => ['-p', each])];
  return git.text([...args, `${tree}^{tree}`], { ...call, env: { ...call.env, ...DRAFTER } });
}

/** A commit in nobody's name, for a task's branch. It has its parent's date, so the same files give the same commit. */
export async function namelessCommit(
  git: Git,
  call: GitCall,
  tree: string,
  parent: string,
  message: string,
): Promise<string> {
  const date = await git.text(['log', '-1', '--no-show-signature', '--date=raw', '--format=%cd', parent, '--'], call);
  const env = { ...call.env, ...DRAFTER, GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
  return git.text(['commit-tree', '--no-gpg-sign', '-m', message, '-p', parent, tree], { ...call, env });
}

/** Reads lines as `ls-files --unmerged` prints them. */
function unmergedIn(lines: string[]): Unmerged[] {
  const found = new Map<string, Unmerged>();
  for (const line of lines) {
    const [mode, id, stage] = line.split(/[ \t]/, 3);
    const conflict = found.get(nameIn(line)) ?? { path: nameIn(line), stages: [null, null, null] };
    conflict.stages[Number(stage) - 1] = entryOf(mode, id);
    found.set(conflict.path, conflict);
  }
  return [...found.values()];
}

/** As `git merge` of two commits. `settings` outrank the user's. */
export async function mergeCommits(
  git: Git,
  call: GitCall,
  ours: string,
  theirs: string,
  settings: string[] = [],
): Promise<Merged> {
  const args = [...settings.flatMap((each) => ['-c', each]), 'merge-tree', ...OPTIONS, ours, theirs];
  const output = beforeMergeTree.has(git) ? null : await git.bytes(args, { ...call, allows: 1 }).catch(unlessTooOld);
  if (!output) {
    beforeMergeTree.add(git);
    const { tree, unmerged } = await mergeInScratch(git, call, [ours, theirs], settings);
    return { tree, conflicts: unmergedIn(unmerged), labels: [ours, theirs] };
  }
  const [tree, ...lines] = fields(output);
  if (!tree) throw new GitError(`Git failed: it could not merge ${ours} and ${theirs}.`, undefined);
  return { tree, conflicts: unmergedIn(lines.filter(Boolean)), labels: [ours, theirs] };
}

/** Makes in `ours` what `theirs` has changed since the commit `base`, as a cherry-pick does. Either can be a tree. */
export async function mergeSince(git: Git, call: GitCall, base: string, ours: string, theirs: string): Promise<Merged> {
  const [one, other] = await Promise.all([
    draftCommit(git, call, ours, [base]),
    draftCommit(git, call, theirs, [base]),
  ]);
  return mergeCommits(git, call, one, other);
}

/** For each pair of commits, the paths in which they conflict. Since Git 2.39, one process merges them all. */
export async function conflictsOfPairs(git: Git, call: GitCall, pairs: [string, string][]): Promise<string[][]> {
  if (pairs.length === 0) return [];
  const input = pairs.map((pair) => `${pair.join(' ')}\n`).join('');
  const output = await git.bytes(['merge-tree', ...OPTIONS, '--stdin'], { ...call, input }).catch(unlessTooOld);
  const found: string[][] = [];
  const add = (conflicts: Unmerged[], labels: string[] = []): void => {
    // Git puts a file aside under its side's name when a folder or a link needs its place.
    const plain = (name: string): string => labels.reduce((rest, label) => rest.replace(`~${label}`, ''), name);
    found.push([...new Set(conflicts.map(({ path }) => plain(path)))]);
  };
  // Each merge is a status, a tree, its conflicts and an empty field.
  if (output)
    for (const merge of String(output).split('\0\0').slice(0, -1))
      add(unmergedIn(merge.split('\0').slice(2)), pairs[found.length]);
  else for (const pair of pairs) add((await mergeCommits(git, call, ...pair)).conflicts, pair);
  return found;
}

function unlessTooOld(error: unknown): null {
  if (error instanceof GitError && error.exitCode === USAGE) return null;
  throw error;
}
