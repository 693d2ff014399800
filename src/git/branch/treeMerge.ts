// Git's own merge, of commits and trees, with no checkout. The `cwd` of a call says whose attributes and merge drivers
// apply, so it is the user's checkout and never a worktree.
import fs from 'node:fs/promises';
import path from 'node:path';
import type { Unmerged } from '../../model/forks/branch';
import { fieldList, fields, type Git, type GitCall, GitError } from '../git';
import { withScratchIndex } from '../scratchIndex';
import { nameIn } from '../submodules';
import { entryOf } from '../treeDiff';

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
const USAGE = 129;
const beforeMergeTree = new WeakSet<Git>();

/** A commit that only stands for a tree in a merge. No ref ever names it. */
export function draftCommit(git: Git, call: GitCall, tree: string, parents: string[]): Promise<string> {
  const args = ['commit-tree', '--no-gpg-sign', '-m', 'Draft', ...parents.flatMap((each) => ['-p', each])];
  return git.text([...args, `${tree}^{tree}`], { ...call, env: { ...call.env, ...DRAFTER } });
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

/** As `git merge` of two commits. */
export async function mergeCommits(git: Git, call: GitCall, ours: string, theirs: string): Promise<Merged> {
  if (beforeMergeTree.has(git)) return mergeInScratch(git, call, ours, theirs);
  const options = ['--write-tree', '-z', '--no-messages', '--allow-unrelated-histories'];
  try {
    const output = await git.bytes(['merge-tree', ...options, ours, theirs], { ...call, allows: 1 });
    const [tree, ...lines] = fields(output);
    if (!tree) throw new GitError(`Git failed: it could not merge ${ours} and ${theirs}.`, undefined);
    return { tree, conflicts: unmergedIn(lines.filter(Boolean)), labels: [ours, theirs] };
  } catch (error) {
    if (!(error instanceof GitError) || error.exitCode !== USAGE) throw error;
    beforeMergeTree.add(git);
    return mergeInScratch(git, call, ours, theirs);
  }
}

/** Makes in `ours` what `theirs` has changed since the commit `base`, as a cherry-pick does. Either can be a tree. */
export async function mergeSince(git: Git, call: GitCall, base: string, ours: string, theirs: string): Promise<Merged> {
  const [one, other] = await Promise.all([
    draftCommit(git, call, ours, [base]),
    draftCommit(git, call, theirs, [base]),
  ]);
  return mergeCommits(git, call, one, other);
}

/** Before 2.38, Git merges only in a checkout. It writes just the files that differ, so an empty folder serves as one. */
async function mergeInScratch(git: Git, call: GitCall, ours: string, theirs: string): Promise<Merged> {
  const [repository, bases] = await Promise.all([
    git.text(['rev-parse', '--absolute-git-dir'], call),
    git.ask(['merge-base', '--all', ours, theirs], call),
  ]);
  return withScratchIndex(call, async ({ env }, folder) => {
    const cwd = path.join(folder, 'files');
    await fs.mkdir(cwd);
    const there = { cwd, env: { ...env, GIT_DIR: repository, GIT_WORK_TREE: cwd } };
    const run = (args: string[], more: Partial<GitCall> = {}): Promise<Buffer> =>
      git.bytes(['-c', 'core.sparseCheckout=false', ...args], { ...there, ...more });
    await run(['read-tree', ours]);
    await run(['merge-recursive', ...(bases?.split('\n') ?? []), '--', ours, theirs], { allows: 1 });
    const conflicts = unmergedIn(fields(await run(['ls-files', '-z', '--unmerged'])));
    const input = fieldList(conflicts.map((conflict) => conflict.path));
    if (conflicts.length > 0) await run(['update-index', '--add', '--remove', '-z', '--stdin'], { input });
    return { tree: String(await run(['write-tree'])).trim(), conflicts, labels: [ours, theirs] };
  });
}
