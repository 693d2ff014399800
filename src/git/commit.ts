// Commits what was done in a worktree, without the changes that it was given and that its branch lacks.
import fs from 'node:fs/promises';
import type { Change, Snapshot } from '../model/forks/snapshot';
import { fieldList, fields, type Git, type GitCall, GitError } from './git';
import { type Setting, settingsEnvironment, withUsersPrograms } from './hooks';
import { committedFiles } from './store/committedFiles';
import { mergeInto } from './store/merge';
import type { Store } from './store/store';
import { indexOf } from './worktree';

export interface OwnWork {
  /** The worktree's files now. */
  files: Snapshot;
  /** The tree from which its own changes count. */
  base: string;
  /** The commit to which `base` adds what the worktree was given. */
  start: string;
  /** The commit that the new one follows. */
  parent: string;
  /** Paths that are left as `parent` has them. */
  untouched: string[];
}

export interface Staged {
  paths: string[];
  /** Those among them in which the worktree's own changes and the given ones cannot be told apart. They hold both. */
  mixed: string[];
  /** Files in which changes that the worktree was given stay uncommitted. */
  given: string[];
  /** Files that it has changed, and that are left out because the user has told Git to overlook them. */
  hidden: string[];
}

/** Stages the work in an index of its own, which lasts while `use` runs, so that the user's is as it was if that fails. */
export function withStaged<T>(
  git: Git,
  store: Store,
  work: OwnWork,
  use: (staged: Staged, call: GitCall) => Promise<T>,
): Promise<T> {
  const { files, parent, untouched } = work;
  const cwd = files.root;
  return store.withScratch(async (index) => {
    const call = { cwd, env: { GIT_INDEX_FILE: index } };
    // The copy keeps the marks of files that are hidden from Git, and its time tells Git which files to read again.
    await fs.cp(await indexOf(git, cwd), index, { preserveTimestamps: true });
    await git.bytes(['read-tree', '--reset', parent], call);
    await git.bytes(['add', '--all', '--', '.', ...untouched.map((name) => `:(exclude,literal)${name}`)], call);

    const own = new Set((await store.diff(work.base, files.tree)).map(({ path }) => path));
    const { restored, partial, mixed, unseen } = await separate(git, store, work);
    const given = [...restored, ...partial.map(({ path }) => path)];
    // An update brings no large file and no submodule, so the disk says nothing of those.
    restored.push(...unseen.filter((name) => !own.has(name) && !files.oversized.includes(name)));
    const restoring = ['--literal-pathspecs', 'reset', '-q', '--pathspec-from-file=-', '--pathspec-file-nul', parent];
    if (restored.length > 0) await git.bytes(restoring, { ...call, input: fieldList(restored) });
    for (const { path: name, after } of partial) {
      if (!after) await git.bytes(['update-index', '--force-remove', '--', name], call);
      else {
        const input = await store.read(after.id);
        const id = await git.text(['hash-object', '-w', `--path=${name}`, '--stdin'], { cwd, input });
        await git.bytes(['update-index', '--add', '--replace', '--cacheinfo', after.mode, id, name], call);
      }
    }
    const paths = fields(await git.bytes(['diff-index', '--cached', '-z', '--name-only', parent, '--'], call));
    const marks = fields(await git.bytes(['ls-files', '-z', '-v'], call));
    const hidden = marks.flatMap((line) => (/^[a-zS]/.test(line) && own.has(line.slice(2)) ? line.slice(2) : []));
    return use({ paths, mixed: mixed.filter((name) => paths.includes(name)), given, hidden }, call);
  });
}

/**
 * Takes the given changes out of the files. That leaves some as `parent` has them, and others with a part of their changes.
 * `unseen` names what `parent` has and no snapshot can hold.
 */
async function separate(
  git: Git,
  store: Store,
  { files, base, start, parent }: OwnWork,
): Promise<{ restored: string[]; partial: Change[]; mixed: string[]; unseen: string[] }> {
  const changed = async (from: string, to: string): Promise<Set<string>> =>
    new Set((await store.diff(from, to)).map(({ path }) => path));
  const { tree: last, oversized, nested } = await committedFiles(git, store, files, parent);
  const first = parent === start ? last : (await committedFiles(git, store, files, start)).tree;
  // The user may have committed some of them by hand, and those are not to be taken out again.
  const given = await mergeInto(store, last, first, await store.diff(first, base));
  const lacking = new Set([...(await changed(last, given.tree)), ...given.conflicts.map(({ path }) => path)]);
  const dirty = await changed(last, files.tree);
  const back = (await store.diff(base, first)).filter(({ path }) => lacking.has(path) && dirty.has(path));
  const { tree, conflicts } = await mergeInto(store, files.tree, base, back);
  const taken = await store.diff(files.tree, tree);
  const stillDirty = await changed(last, tree);
  return {
    restored: taken.flatMap(({ path }) => (stillDirty.has(path) ? [] : path)),
    partial: taken.filter(({ path }) => stillDirty.has(path)),
    mixed: conflicts.map(({ path }) => path),
    unseen: [...oversized, ...nested],
  };
}

/** Null on a detached HEAD. */
export function currentBranch(git: Git, cwd: string): Promise<string | null> {
  return git.ask(['symbolic-ref', '--quiet', '--short', 'HEAD'], { cwd });
}

/** Whether a merge, a cherry-pick or a revert is under way, which a commit would conclude. */
export async function isMerging(git: Git, cwd: string): Promise<boolean> {
  for (const name of ['MERGE_HEAD', 'CHERRY_PICK_HEAD', 'REVERT_HEAD'])
    if (await git.ask(['rev-parse', '--quiet', '--verify', name], { cwd })) return true;
  return (await git.bytes(['ls-files', '--unmerged'], { cwd })).length > 0;
}

/** Has the branch at a later commit, whose changes are in the files already, while `work` runs and unless that fails. */
export async function onAdvancedBranch<T>(git: Git, { files, parent }: OwnWork, work: () => Promise<T>): Promise<T> {
  const { head, root: cwd } = files;
  if (!head || head === parent) return work();
  await git.bytes(['update-ref', '-m', 'Update from the checkout', 'HEAD', parent, head], { cwd });
  return work().catch(async (error: unknown) => {
    await takeBranchBack(git, cwd, head, parent);
    throw error;
  });
}

/** Undoes what `onAdvancedBranch` did, unless the branch has moved on from `parent`. */
export async function takeBranchBack(git: Git, cwd: string, head: string, parent: string): Promise<void> {
  await git.ask(['update-ref', '-m', 'No commit was made', 'HEAD', head, parent], { cwd }).catch(() => {});
}

/**
 * Commits what `withStaged` has staged, and returns the commit. The hooks are those of the user's `checkout`: a relative
 * `core.hooksPath`, or a configured hook's command, would otherwise run files that a model may have edited.
 */
export async function commitStaged(
  git: Git,
  call: GitCall,
  message: string,
  checkout: string,
  started: (pid: number | undefined) => void,
): Promise<string> {
  const { cwd } = call;
  const hooks = await git.text(['rev-parse', '--path-format=absolute', '--git-path', 'hooks'], {
    cwd: checkout,
    asUser: true,
  });
  const args = ['-c', `core.hooksPath=${hooks}`, 'commit', '--quiet', '--file=-'];
  const { hooks: commands, filters } = await git.commandsOf(args, call);
  const configured = commands.map(([key, command]): Setting => [key, withUsersPrograms(command, checkout)]);
  const head = (): Promise<string> => git.text(['rev-parse', 'HEAD'], { cwd });
  const before = await head();
  const env = { ...call.env, ...settingsEnvironment([...configured, ...filters]) };
  await git.withHooks(args, { cwd, env, input: message }, started).catch(async (error: unknown) => {
    // Git can be ended in a post-commit hook.
    if ((error instanceof GitError && error.exitCode) || (await head()) === before) throw error;
  });
  // The commit is made, even if another Git has the index locked just now.
  await git.bytes(['reset', '--quiet'], { cwd }).catch(() => {});
  return head();
}
