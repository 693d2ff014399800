// Which of the tasks that have landed another task clashes with.
import type { Git, GitCall } from '../../git/git';
import { revList } from '../../git/revisions';
import { treeDiff } from '../../git/treeDiff';
import type { Landing, Span } from '../../model/forks/landing';

export type Suspect = Span & { taskId: string };

/** The tasks whose commits the target has, and `head` lacks, oldest first. */
export async function landedSince(
  git: Git,
  call: GitCall,
  landings: Landing[],
  tip: string,
  head: string,
): Promise<Suspect[]> {
  const newer = await revList(git, call, '--reverse', '--topo-order', tip, `^${head}`);
  const suspects = landings.flatMap(({ taskId, stage }) =>
    stage.type === 'landed' && stage.from !== stage.commit && newer.includes(stage.commit)
      ? { taskId, from: stage.from, commit: stage.commit }
      : [],
  );
  return suspects.sort((a, b) => newer.indexOf(a.commit) - newer.indexOf(b.commit));
}

/** The ids of the suspects that changed one of these files. */
export async function touching(git: Git, call: GitCall, suspects: Suspect[], files: string[]): Promise<string[]> {
  const found: string[] = [];
  for (const { taskId, from, commit } of suspects)
    if ((await treeDiff(git, call, from, commit)).some(({ path }) => files.includes(path))) found.push(taskId);
  return found;
}

/**
 * Finds by halving the first commit on which a task fails, given that it fails on `tip`. Null if that is none of the
 * suspects', as when it fails without any of them, or because of a commit of the user's.
 */
export async function firstToClash(
  suspects: Suspect[],
  tip: string,
  passesOn: (commit: string) => Promise<boolean>,
): Promise<string | null> {
  const commits = [...new Set([...suspects.flatMap(({ from, commit }) => [from, commit]), tip])];
  let [passed, failed] = [-1, commits.length - 1];
  while (failed - passed > 1) {
    const middle = (passed + failed) >> 1;
    if (await passesOn(commits[middle] as string)) passed = middle;
    else failed = middle;
  }
  return suspects.find(({ commit }) => commit === commits[failed])?.taskId ?? null;
}
