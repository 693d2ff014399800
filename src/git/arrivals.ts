import type { Snapshot } from '../model/forks/snapshot';
import type { Git } from './git';

/** How far back the log of `HEAD` is read. */
const MOST_MOVES = 2000;
/** The log's names for making a commit here. A merge commit is not among them, as its content comes from elsewhere. */
const MADE_HERE = /^(commit( \((amend|initial|cherry-pick)\))?|cherry-pick|revert|am):/;

type Edge = Pick<Snapshot, 'at' | 'head' | 'root'>;

/**
 * The moves of `HEAD` between two snapshots that brought existing commits, as a merge, a pull or a switch does, oldest
 * first. If Git's log of `HEAD` does not have them, the whole move counts as one.
 */
export async function arrivals(git: Git, start: Edge, end: Edge): Promise<[from: string, to: string][]> {
  if (!start.head || !end.head || start.head === end.head) return [];
  const args = ['log', '--walk-reflogs', `-${MOST_MOVES}`, '--no-show-signature', '--date=unix', '--format=%H %gd %gs'];
  const log = (await git.text([...args, 'HEAD', '--'], { cwd: end.root })).split('\n').map((line) => {
    const [, commit = '', seconds, action = ''] = /^(\w+) HEAD@\{(\d+)\} ?(.*)/.exec(line) ?? [];
    return { commit, at: Number(seconds) * 1000, action };
  });
  const last = log.findIndex(({ commit, at }) => commit === end.head && at <= end.at);
  const first = log.findIndex(({ commit, at }, index) => index > last && commit === start.head && at <= start.at);
  if (last < 0 || first < 0) return [[start.head, end.head]];
  const moves: [string, string][] = [];
  let from = start.head;
  for (const { commit, action } of log.slice(last, first).reverse()) {
    // Moves in a row are joined, so that leaving the turn's own commit and merging it back brings nothing.
    if (!MADE_HERE.test(action)) moves.push([moves.at(-1)?.[1] === from ? (moves.pop()?.[0] ?? from) : from, commit]);
    from = commit;
  }
  return moves.filter(([before, after]) => before !== after);
}
