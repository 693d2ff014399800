// Runs `git commit` in a worktree, with the user's hooks.
import { usersCommit } from './branch/replay';
import { type Git, type GitCall, GitError } from './git';
import { type Setting, settingsEnvironment, withUsersPrograms } from './hooks';

/** Null on a detached HEAD. */
export function currentBranch(git: Git, cwd: string): Promise<string | null> {
  return git.ask(['symbolic-ref', '--quiet', '--short', 'HEAD'], { cwd });
}

/** Has the branch at a later commit, whose changes are in the files already, while `work` runs and unless that fails. */
export async function onAdvancedBranch<T>(
  git: Git,
  cwd: string,
  head: string,
  parent: string,
  work: () => Promise<T>,
): Promise<T> {
  if (head === parent) return work();
  await git.bytes(['update-ref', '-m', `rebase (finish): HEAD onto ${head}`, 'HEAD', parent, head], { cwd });
  return work().catch(async (error: unknown) => {
    await takeBranchBack(git, cwd, head, parent);
    throw error;
  });
}

/** Undoes what `onAdvancedBranch` did, unless the branch has moved on from `parent`. */
export async function takeBranchBack(git: Git, cwd: string, head: string, parent: string): Promise<void> {
  await git.ask(['update-ref', '-m', 'No commit was made', 'HEAD', head, parent], { cwd }).catch(() => {});
}

/** The folder of the hooks that Git would run in the user's checkout. */
export function hooksFolder(git: Git, checkout: string): Promise<string> {
  return git.text(['rev-parse', '--path-format=absolute', '--git-path', 'hooks'], { cwd: checkout, asUser: true });
}

/** As `commitStaged`, with no hook. */
export async function commitUnhooked(git: Git, call: GitCall, message: string, parent: string): Promise<string> {
  const tree = await git.text(['write-tree'], call);
  const commit = await usersCommit(git, { cwd: call.cwd }, { tree, parents: [parent], message: `${message.trim()}\n` });
  const [subject] = message.trim().split('\n');
  await git.bytes(['update-ref', '-m', `commit: ${subject}`, 'HEAD', commit, parent], { cwd: call.cwd });
  return commit;
}

/**
 * What makes a command in a worktree run the hooks of the user's `checkout`. A relative `core.hooksPath`, or a configured
 * hook's command, would otherwise run files that a model may have edited.
 */
export async function usersHooks(
  git: Git,
  call: GitCall,
  checkout: string,
  command: 'commit' | 'push',
): Promise<{ options: string[]; env: Record<string, string> }> {
  const [hooks, { hooks: commands, filters }] = await Promise.all([
    hooksFolder(git, checkout),
    git.commandsOf([command], call),
  ]);
  const configured = commands.map(([key, text]): Setting => [key, withUsersPrograms(text, checkout)]);
  const env = { ...call.env, ...settingsEnvironment([...configured, ...filters]) };
  return { options: ['-c', `core.hooksPath=${hooks}`], env };
}

/** Commits what `withStaged` has staged on top of `parent`, with `usersHooks`, and returns the commit. */
export async function commitStaged(
  git: Git,
  call: GitCall,
  { message, parent, checkout }: Record<'message' | 'parent' | 'checkout', string>,
  started: (pid: number | undefined) => void,
): Promise<string> {
  const { cwd } = call;
  const { options, env } = await usersHooks(git, call, checkout, 'commit');
  const args = [...options, 'commit', '--quiet', '--file=-'];
  const head = (): Promise<string> => git.text(['rev-parse', 'HEAD'], { cwd });
  await git.withHooks(args, { cwd, env, input: message }, started).catch(async (error: unknown) => {
    // Git can be ended in a post-commit hook.
    if ((error instanceof GitError && error.exitCode) || (await head()) === parent) throw error;
  });
  return head();
}
