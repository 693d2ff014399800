// Splits a checkout's uncommitted changes into those of a thread's turns and those of everybody else.
import { mergeSteps } from '../../git/store/merge';
import { treeDiff } from '../../git/treeDiff';
import { countsAsOwn } from '../../model/forks/authorship';
import { type Change, type Entry, type Snapshot, sameEntry } from '../../model/forks/snapshot';
import type { Turn } from '../../model/transcript/transcript';
import { type RecordedTurn, reversed, type Share, type ShareParts, sharesOf } from './shares';

/** An uncommitted change, from the committed file to the one in the checkout. */
export interface Split extends Change {
  /** The file with only the changes of others, or `mixed` if they changed the thread's own lines. */
  others: Entry | null | 'mixed';
  /** Some of what counts as the thread's is not known to be. */
  isUnknown: boolean;
}

type Step = Share & Pick<RecordedTurn, 'start' | 'end'>;
type Outcome = Awaited<ReturnType<typeof mergeSteps>>;

/** The turns' own shares up to these files, oldest first. */
async function stepsOf(parts: ShareParts, threadId: string, turns: Turn[], files: Snapshot): Promise<Step[]> {
  const recorded: RecordedTurn[] = [];
  for (const turn of turns) {
    const { start, end, ...facts } = (await parts.recorder.filesOf(threadId, turn.id)) ?? {};
    if (start?.store === files.store && start.root === end?.root && start.tree !== end.tree && end.at <= files.at)
      recorded.push({ ...facts, turn, start, end });
  }
  return (await sharesOf(parts, threadId, recorded)).turns.flatMap(({ shares, start, end }) => {
    // A file that a turn stopped ignoring looks like one that it made.
    const unignores = shares.some(({ path, lines }) => /(^|\/)\.gitignore$/.test(path) && lines?.removed !== 0);
    const isOwn = ({ author, before }: Share): boolean =>
      unignores && !before ? author === 'turn' : countsAsOwn(author);
    return shares.filter(isOwn).map((share) => ({ ...share, start, end }));
  });
}

/** `isCommitted` says whether the file differs between an earlier commit and the present one. */
async function othersIn(
  merge: (step: Change, file: Entry | null) => Promise<Outcome>,
  { path, before: committed, after: now }: Change,
  steps: Step[],
  isCommitted: (since: Snapshot) => Promise<boolean>,
): Promise<Split['others']> {
  // The steps are first made on the committed file, where what the commit already has of them changes nothing.
  let own: Outcome = committed;
  const open: Step[] = [];
  for (const step of steps) {
    const next: Outcome = typeof own === 'string' ? own : await merge(step, own);
    // A later commit has replaced these lines.
    if (typeof next === 'string' && (await isCommitted(step.end))) continue;
    // The turn made a commit, and changed the same lines again.
    const goesOn: boolean = typeof next === 'string' && (await isCommitted(step.start));
    if (goesOn) open.push({ ...step, before: committed });
    else if (typeof next === 'string' || typeof own === 'string' || !sameEntry(next, own)) open.push(step);
    own = goesOn ? step.after : next;
  }
  let others = typeof own === 'string' ? own : await merge({ path, before: own, after: committed }, now);
  if (typeof others !== 'string') return others;
  // Steps that build on somebody's uncommitted lines can still be taken out, latest first.
  others = now;
  for (const step of open.toReversed()) if (typeof others !== 'string') others = await merge(reversed(step), others);
  return typeof others === 'string' ? 'mixed' : others;
}

/** `changes` lead from the commit of `files` to those files, and `turns` are the thread's history, oldest first. */
export async function splitChanges(
  parts: ShareParts,
  threadId: string,
  turns: Turn[],
  files: Snapshot,
  changes: Change[],
): Promise<Split[]> {
  const store = parts.snapshots.store(files.store);
  const all = await stepsOf(parts, threadId, turns, files);
  const commits = new Map<string, Promise<Change[]>>();
  const committedSince = (head: string, now: string): Promise<Change[]> => {
    // Git may have pruned a commit that was amended or rebased.
    const found = commits.get(head) ?? treeDiff(parts.git, { cwd: files.root }, head, now).catch(() => changes);
    commits.set(head, found);
    return found;
  };
  return store.reading(async (read) => {
    const merge = (step: Change, file: Entry | null): Promise<Outcome> => mergeSteps(store, read, [step], file);
    const splits: Split[] = [];
    for (const change of changes) {
      const isCommitted = async ({ head }: Snapshot): Promise<boolean> =>
        head !== files.head &&
        (!head || !files.head || (await committedSince(head, files.head)).some(({ path }) => path === change.path));
      const inFile = all.filter(({ path }) => path === change.path);
      // Nothing is left of the steps from before the file was last as it is committed.
      const since = inFile.findLastIndex(({ before }) => sameEntry(before, change.before));
      const steps = inFile.slice(Math.max(since, 0));
      const others = steps.length > 0 ? await othersIn(merge, change, steps, isCommitted) : change.after;
      splits.push({ ...change, others, isUnknown: steps.some(({ author }) => author === 'unknown') });
    }
    return splits;
  });
}
