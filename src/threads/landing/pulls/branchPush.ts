// Pushes a task's branch, and brings back what others have pushed to it. It needs no GitHub.
import { linkIn, nameOnRemote, pushRemoteOf, settingOf } from '../../../git/branch/remotes';
import { headOf } from '../../../git/branch/status';
import { findCommit } from '../../../git/checkout';
import { usersHooks } from '../../../git/commit';
import type { Git } from '../../../git/git';
import type { FileRecords } from '../../snapshots/fileRecords';
import type { Task } from '../../storage/fileFormats';
import { online } from '../../tasks/branch/online';
import { requireBranch } from '../../tasks/branch/settled';
import type { Standings } from '../../tasks/state/standings';

export interface PushParts {
  git: Git;
  records: FileRecords;
  standings: Standings;
}

/** Where a task's commits go. */
export interface Destination {
  remote: string;
  branch: string;
  /** The name of the branch here, which differs in a task that started from a pull request. */
  local: string;
  /** The task's branch is there already. */
  isPushed: boolean;
}

/** The remote's branch has commits that the task lacks. */
export class BranchMovedError extends Error {}

const MOVED = /\((fetch first|non-fast-forward)\)/;

function refusalOf(output: string, { remote, branch }: Destination): string {
  const causes: [RegExp, string][] = [
    [
      MOVED,
      `${branch} on ${remote} has commits that the task lacks, and a push never overwrites those. Bring them in first.`,
    ],
    [/\(stale info\)/, `${remote} already has a branch ${branch} that is not this task's. Rename the task's branch.`],
    [
      /protected branch|GH006|GH013|rule violations/i,
      `${remote} protects ${branch}, or has a rule that this push breaks.`,
    ],
    [
      /could not read (Username|Password)|Authentication failed|Permission denied \(|Host key verification/i,
      'Git wants a password or a key, and cannot ask for it here. Make "git push" work in a terminal without asking, as with "gh auth setup-git" or an SSH agent.',
    ],
    [
      /Permission to .* denied|error: 403|not allowed to push/i,
      `You may not push to ${remote}. To push to a fork, add it as a remote and name it in Git's setting remote.pushDefault.`,
    ],
    [
      /resolve host|connect to|Connection (refused|timed out|reset)|unreachable/i,
      `${remote} could not be reached. Check that you are online.`,
    ],
    [/remote rejected/, `${remote} refused it.`],
  ];
  const cause = causes.find(([sign]) => sign.test(output))?.[1] ?? 'Git or one of your hooks refused.';
  return `${branch} was not pushed, and its work is committed here. ${cause}`;
}

/** `renamed` is the name that the branch is to have first. It rejects for one that cannot be used, and changes nothing. */
export async function destinationOf(
  { git, records, standings }: PushParts,
  task: Task,
  renamed?: string,
): Promise<Destination> {
  const cwd = task.worktree.folder;
  const [head, { target }] = await Promise.all([headOf(git, cwd), standings.targetOf(task)]);
  const local = requireBranch(task, head);
  const pull = records.pulls.get(task.id);
  const known = pull && (pull.opening || pull.facts?.state === 'open') ? pull.head : null;
  const remote = known?.remote ?? (await pushRemoteOf(git, cwd, local, target));
  if (!remote)
    throw new Error('The repository has no remote to push to. Add one as "origin", or name one in remote.pushDefault.');
  const branch = renamed?.trim().replace(/\s+/g, '-') || (known?.branch ?? local);
  if (known && branch !== known.branch)
    throw new Error(`Its pull request is from ${known.branch}, so the branch cannot be renamed now.`);
  if (known) return { remote, branch, local, isPushed: true };
  if (target && branch === (await nameOnRemote(git, cwd, target)))
    throw new Error(`${branch} is the task's target, so the task cannot be pushed under that name.`);
  const [here, there] = await Promise.all(
    [`refs/heads/${branch}`, `refs/remotes/${remote}/${branch}`].map((ref) => findCommit(git, cwd, ref)),
  );
  if (branch === local) {
    const isPushed = there !== null || (await settingOf(git, cwd, `branch.${local}.merge`)) === `refs/heads/${local}`;
    return { remote, branch, local, isPushed };
  }
  const valid = await git.text(['check-ref-format', '--branch', branch], { cwd }).catch(() => null);
  if (valid !== branch) throw new Error(`Git does not take "${branch}" as the name of a branch.`);
  if (here || there) throw new Error(`There is a branch ${branch} already. Choose another name.`);
  return { remote, branch, local, isPushed: false };
}

/** Pushes exactly this commit, with the user's hooks. It gives the link that the remote printed, if any. */
export async function pushBranch(
  { git, standings }: PushParts,
  task: Task,
  to: Destination,
  commit: string,
  signal?: AbortSignal,
): Promise<string | null> {
  const cwd = task.worktree.folder;
  const { remote, branch, isPushed } = to;
  const ref = `refs/heads/${branch}`;
  if (!isPushed && branch !== to.local) await git.bytes(['branch', '--move', to.local, branch], { cwd });
  const { options, env } = await usersHooks(git, { cwd }, (await standings.targetOf(task)).checkout, 'push');
  // An empty lease forces nothing. It has the push refused if somebody else has a branch of that name.
  const flags = ['--quiet', '--no-follow-tags', ...(isPushed ? [] : [`--force-with-lease=${ref}:`])];
  const args = [
    ...options,
    '-c',
    'advice.pushUpdateRejected=false',
    'push',
    ...flags,
    '--',
    remote,
    `${commit}:${ref}`,
  ];
  const said = await online(git, { cwd, env, signal }, args, (output) => refusalOf(output, to)).catch(
    (error: Error) => {
      throw MOVED.test(error.message) ? new BranchMovedError(error.message) : error;
    },
  );
  if (!isPushed) await trackBranch(git, cwd, branch, to);
  return linkIn(said);
}

/** Lets `git pull` and `git push` by hand go to the same place. A setting that cannot be written costs only that. */
export async function trackBranch(
  git: Git,
  cwd: string,
  local: string,
  to: Pick<Destination, 'remote' | 'branch'>,
): Promise<void> {
  for (const [key, value] of Object.entries({ remote: to.remote, merge: `refs/heads/${to.branch}` }))
    await git.bytes(['config', '--', `branch.${local}.${key}`, value], { cwd }).catch(() => {});
}

type Fetched = Record<'remote' | 'ref' | 'into', string>;

/** GitHub keeps this ref in the base repository, whoever's fork the commits are from. */
export const pullRef = (remote: string, number: number): Fetched => ({
  remote,
  ref: `refs/pull/${number}/head`,
  into: `refs/remotes/${remote}/pull/${number}`,
});

/** Fetches one ref, and gives its commit. `into` is the ref that keeps it here. */
export async function fetchRef(
  git: Git,
  call: { cwd: string; signal?: AbortSignal },
  { remote, ref, into }: Fetched,
): Promise<string> {
  const args = [
    'fetch',
    '--quiet',
    '--no-auto-gc',
    '--no-tags',
    '--no-recurse-submodules',
    '--',
    remote,
    `+${ref}:${into}`,
  ];
  const advice = 'Check that you are online and that "git fetch" needs no password.';
  await online(git, call, args, () => `${ref} could not be fetched from ${remote}, so nothing was changed. ${advice}`);
  return git.text(['rev-parse', '--verify', into], { cwd: call.cwd });
}
