// Where the work of a task is once its worktree has been removed.
import { gaveCommits, holds } from '../../../git/branch/landed';
import type { Git, GitCall } from '../../../git/git';
import { checkedOut, type Files } from '../../../git/store/checkedOut';
import { mergeEach } from '../../../git/store/mergeEach';
import type { Store } from '../../../git/store/store';
import { treeDiff } from '../../../git/treeDiff';
import type { BranchView } from '../../../model/forks/branch';
import { type Change, sameEntry } from '../../../model/forks/snapshot';
import type { Task } from '../../storage/fileFormats';
import { lastBranchOf } from '../registry';
import type { Standing } from './standings';

/** The branch was at `commit`. The user may have gone on with it by hand since, or deleted it. */
async function holdsBranch(git: Git, call: GitCall, tip: string, name: string, commit: string): Promise<boolean> {
  const now = (await git.ask(['rev-parse', '--quiet', '--verify', `refs/heads/${name}`], call)) ?? commit;
  if (!(await holds(git, call, tip, now))) return false;
  // The target also holds a branch that was reset to it.
  return now === commit || (await holds(git, call, tip, commit)) || gaveCommits(git, call, name, tip);
}

/** Whether the commits from `start` to `tip` have made these changes, as when the user commits what was kept. */
async function holdsChanges(
  store: Store,
  call: GitCall,
  [start, tip]: [string, string],
  changes: Change[],
): Promise<boolean> {
  const newer = new Map((await treeDiff(store.git, call, start, tip)).map(({ path, after }) => [path, after]));
  if (changes.length === 0 || !changes.every(({ path }) => newer.has(path))) return false;
  const files = changes.map(({ path }): Files[0] => [path, newer.get(path) ?? null]);
  const there = await checkedOut(store.git, store, call, files);
  const steps = changes.flatMap((change) => {
    const into = there.get(change.path) ?? null;
    return into === 'oversized' ? [] : { ...change, into };
  });
  const outcomes = await mergeEach(store, steps, { root: call.cwd });
  const unchanged = steps.filter(({ path, into }) => {
    const merged = outcomes.get(path) ?? null;
    return typeof merged !== 'string' && sameEntry(merged, into);
  });
  return unchanged.length === changes.length;
}

/** `changes` are the task's work as it was when the worktree was removed. */
export async function removedBranch(
  store: Store,
  task: Task,
  { checkout, target }: Pick<Standing, 'checkout' | 'target'>,
  changes: Change[],
): Promise<BranchView> {
  const { commit, worktree } = task;
  const call = { cwd: checkout, env: await store.trialObjects(worktree.repository) };
  const [name, tip] = [lastBranchOf(task), target?.onto.commit];
  const isHeld =
    tip &&
    (await (commit
      ? holdsBranch(store.git, call, tip, name, commit)
      : holdsChanges(store, call, [worktree.commit, tip], changes)
    ).catch(() => false));
  const place = isHeld ? 'landed' : commit ? 'committed' : changes.length > 0 ? 'uncommitted' : 'empty';
  const onto = target?.onto.name ?? null;
  return { name, target: target?.name ?? null, onto, place, behind: 0, clashes: [], underWay: null, canFetch: false };
}
