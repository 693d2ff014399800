import fs from 'node:fs/promises';
import path from 'node:path';
import { pathKey } from '../../base/disk/pathKey';
import { exists } from '../../base/disk/userPath';
import { unlessMissing } from '../disk';
import type { Git } from '../git';
import { embeddedRepositories, submoduleFolders, submodulesAt } from '../submodules';
import { BRANCHES, OUR_EMAIL, type Worktree } from '../worktree';
import { deleteAll } from './remains';

/** A branch that outlives a worktree, because it holds commits. */
export interface RemainingBranch {
  branch: string;
  /** Set when the branch is in this submodule of the source. */
  submodule?: string;
}

/** Runs Git in a Git folder, whether or not its checkout still exists, and returns the lines of its output. */
type Run = (args: string[], lines?: string[]) => Promise<string[]>;

function runIn(git: Git, cwd: string): Run {
  return async (args, lines = []) => {
    const input = lines.map((line) => `${line}\n`).join('');
    const output = await git.text(['--git-dir=.', '--work-tree=.', ...args], { cwd, input });
    return output.split('\n').filter(Boolean);
  };
}

/** Rejects if the worktree may not be removed, and otherwise puts the commits of the repositories inside it on branches. */
export async function prepareRemoval(git: Git, worktree: Worktree): Promise<RemainingBranch[]> {
  const own = await gitFolderOf(worktree);
  if (!own) return [];
  // Git leaves a worktree locked if it is killed in the middle of adding it.
  if (((await textOf(path.join(own, 'locked'))) ?? 'initializing') !== 'initializing')
    throw new Error(`The worktree is locked, so it was not removed. Run "git worktree unlock" on ${worktree.folder}.`);
  return saveInnerCommits(git, worktree, own);
}

/** Removes whatever is left of a worktree. Its commits stay on a branch, or else it rejects and removes nothing. */
export async function removeWorktree(git: Git, worktree: Worktree): Promise<RemainingBranch[]> {
  const { repository, folder, branch } = worktree;
  const run = runIn(git, repository);
  const own = await gitFolderOf(worktree);
  const kept = await prepareRemoval(git, worktree);
  if (own) {
    kept.push(...(await leaveOnBranches(run, branch, await visitedCommits(runIn(git, own)))));
    // Git would give up at a read-only folder, and forget the worktree all the same.
    await deleteAll(folder);
    await run(['worktree', 'remove', '--force', '--force', folder]);
  }
  return (await deleteBranch(run, worktree)) ? kept : [{ branch }, ...kept];
}

/** The commit and the branch that a worktree's Git folder has checked out. */
export async function headIn(git: Git, own: string): Promise<{ head: string | null; branch: string | null }> {
  const run = runIn(git, own);
  const [head = null] = await run(['rev-list', '--no-walk', '--ignore-missing', 'HEAD', '--']);
  const [branch = null] = await run(['branch', '--show-current']);
  return { head, branch };
}

async function textOf(file: string): Promise<string | undefined> {
  return (await unlessMissing(fs.readFile(file, 'utf8')))?.trim();
}

/** Where Git keeps the worktree's HEAD and submodules. It is found from the repository, as the folder may be gone. */
export async function gitFolderOf({
  repository,
  folder,
}: Pick<Worktree, 'folder' | 'repository'>): Promise<string | null> {
  const all = path.join(repository, 'worktrees');
  for (const name of (await unlessMissing(fs.readdir(all))) ?? []) {
    const link = await textOf(path.join(all, name, 'gitdir'));
    if (link && pathKey(path.resolve(all, name, link, '..')) === pathKey(folder)) return path.join(all, name);
  }
  return null;
}

/** HEAD's commit, and each one that was left behind on a detached HEAD. What was amended or reset away is not here. */
async function visitedCommits(run: Run): Promise<string[]> {
  const moves = await run([
    'log',
    '--walk-reflogs',
    '--no-show-signature',
    '--ignore-missing',
    '--format=%gs',
    'HEAD',
    '--',
  ]);
  const left = moves.flatMap((move) => /^checkout: moving from ([0-9a-f]{40,64}) /.exec(move)?.[1] ?? []);
  return run(['rev-list', '--no-walk', '--ignore-missing', '--stdin'], ['HEAD', ...left]);
}

/** Makes as few branches as it takes for each of these commits to be on a branch or tag. */
async function leaveOnBranches(run: Run, prefix: string, commits: string[]): Promise<RemainingBranch[]> {
  const kept: RemainingBranch[] = [];
  for (;;) {
    const lasting = ['--not', '--branches', '--tags', '--remotes'];
    const [tip] = await run(['rev-list', '--topo-order', '--max-count=1', ...commits, ...lasting]);
    if (!tip) return kept;
    const branch = `${prefix}-${tip.slice(0, 7)}`;
    await run(['update-ref', `refs/heads/${branch}`, tip, '']);
    kept.push({ branch });
  }
}

/** Git deletes a worktree's submodules with it. Their commits go to the source's copy of the same submodule. */
async function saveInnerCommits(git: Git, worktree: Worktree, own: string): Promise<RemainingBranch[]> {
  const { repository, folder, branch, commit } = worktree;
  const inner = [
    ...(await embeddedRepositories(git, folder)).map((root) => ({
      name: path.relative(folder, root),
      from: path.join(root, '.git'),
      to: null,
    })),
    ...(await submoduleFolders(own)).map((name) => ({
      name: name.slice('modules/'.length),
      from: path.join(own, name),
      to: path.join(repository, name),
    })),
  ];
  const pinned = inner.length > 0 ? [...(await submodulesAt(git, repository, commit)).values()] : [];
  const moves: { name: string; from: string; to: string; commits: string[] }[] = [];
  for (const { name, from, to } of inner) {
    const run = runIn(git, from);
    const tips = [
      ...(await visitedCommits(run)),
      ...(await run(['rev-list', '--no-walk', '--ignore-missing', '--branches', 'refs/stash', '--'])),
    ];
    const unpushed = await run(['rev-list', '--ignore-missing', ...tips, '--not', '--remotes', ...pinned]);
    const commits = tips.filter((tip) => unpushed.includes(tip));
    if (commits.length === 0) continue;
    if (!to || !(await exists(to, 'folder'))) {
      throw new Error(
        `The repository ${name} has commits that no remote has, such as ${commits[0]?.slice(0, 7)}, so the worktree was not removed. Push them first. To give them up, run "git worktree remove --force" on ${folder}.`,
      );
    }
    moves.push({ name, from, to, commits });
  }
  const kept: RemainingBranch[] = [];
  for (const { name, from, to, commits } of moves) {
    const run = runIn(git, to);
    // Git cannot fetch from a submodule whose checkout is gone, so the objects are copied as a pack.
    const known = (await run(['rev-list', '--no-walk', '--all'])).map((id) => `^${id}`);
    const objects = await runIn(git, from)(
      ['rev-list', '--objects', '--no-object-names', '--ignore-missing', '--stdin'],
      [...commits, ...known],
    );
    await runIn(git, from)(['pack-objects', '--non-empty', path.join(to, 'objects', 'pack', 'pack')], objects);
    kept.push(...(await leaveOnBranches(run, branch, commits)).map((each) => ({ ...each, submodule: name })));
  }
  return kept;
}

/** Returns false if the branch stays: it has commits that no branch of the user's has, is checked out, or is the last thing that holds its commit. */
async function deleteBranch(run: Run, { branch, commit }: Worktree): Promise<boolean> {
  const ref = `refs/heads/${branch}`;
  const [tip] = await run(['for-each-ref', '--format=%(objectname) %(authoremail)', ref]);
  if (!tip) return true;
  if ((await run(['worktree', 'list', '--porcelain'])).includes(`branch ${ref}`)) return false;
  if (!tip.startsWith(commit)) {
    const [id = ''] = tip.split(' ');
    const users = ['--not', `--exclude=${BRANCHES}[-/]*`, `--exclude=${branch}`, '--branches'];
    if ((await run(['rev-list', '--max-count=1', id, ...users])).length > 0) return false;
    return run(['update-ref', '-d', ref, id]).then(() => true);
  }
  if (!tip.endsWith(`<${OUR_EMAIL}>`)) {
    // A commit that another branch once had was amended or rebased away by the user.
    const former = await run(['rev-list', '--walk-reflogs', '--ignore-missing', `--exclude=${branch}`, '--branches']);
    const others = ['--stdin', '--not', `--exclude=${ref}`, '--all'];
    const excluded = former.map((id) => `^${id}`);
    if ((await run(['rev-list', '--max-count=1', commit, ...others], excluded)).length > 0) return false;
  }
  await run(['update-ref', '-d', ref, commit]);
  return true;
}
