import type { Git, GitCall } from './git';

/** The lines of `git rev-list`. */
export async function revList(git: Git, call: GitCall, ...args: string[]): Promise<string[]> {
  return (await git.text(['rev-list', ...args, '--'], call)).split('\n').filter(Boolean);
}

export function treeOf(git: Git, call: GitCall, commit: string): Promise<string> {
  return git.text(['rev-parse', `${commit}^{tree}`], call);
}
