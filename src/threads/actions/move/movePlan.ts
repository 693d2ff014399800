// What Move to Worktree would take out of a checkout, found without changing anything.
import { targetFor } from '../../../git/branch/target';
import type { Checkout } from '../../../git/checkout';
import { fields } from '../../../git/git';
import { committedFiles } from '../../../git/store/committedFiles';
import { mergeSteps } from '../../../git/store/merge';
import { type Change, type Entry, sameEntry } from '../../../model/forks/snapshot';
import { type Split, splitChanges } from '../../snapshots/ownChanges';
import type { ShareParts } from '../../snapshots/shares';
import { othersOf, uncommittedIn } from '../../tasks/branch/inherited';
import type { Origin } from '../../tasks/worktrees/origins';

/** What a move does with the checkout's uncommitted files, by their paths. */
export interface MovedFiles {
  /** The thread's changes to these leave the checkout. */
  files: string[];
  /** Its changes to these cannot be separated from others', so they stay in the checkout and are copied whole. */
  mixed: string[];
  /** Those among `files` with a change that is not known to be the thread's, and those that the user has staged. */
  unknown: string[];
  staged: string[];
}

export interface MovePlan extends MovedFiles {
  origin: Origin;
  /** They take the thread's own changes out of the checkout. */
  changes: Change[];
}

/** The worktree gets the checkout's commit and the thread's changes. */
export async function planMove(parts: ShareParts, threadId: string, checkout: Checkout): Promise<MovePlan> {
  const { git, snapshots, transcripts } = parts;
  const [now, target] = await Promise.all([snapshots.take(checkout.root), targetFor(git, checkout.root, 'HEAD')]);
  const { head, root } = now;
  if (!head) throw new Error('The repository has no commit for a worktree to start from, so nothing was moved.');
  const splits = await splitChanges(
    parts,
    threadId,
    await transcripts.read(threadId),
    now,
    await uncommittedIn(parts, now),
  );
  const store = snapshots.store(now.store);
  const [changes, own, mixed] = [[] as Change[], [] as [string, Entry | null][], [] as Split[]];
  await store.reading(async (read) => {
    for (const split of splits) {
      const { path, before, after, others } = split;
      if (others !== 'mixed' && sameEntry(others, after)) continue;
      const alone =
        others === 'mixed' ? others : await mergeSteps(store, read, [{ path, before: others, after: before }], after);
      if (others === 'mixed' || typeof alone === 'string') mixed.push(split);
      else {
        changes.push({ path, before: after, after: others });
        own.push([path, alone]);
      }
    }
  });
  const committed = await committedFiles(git, store, now, head, true);
  const copies = mixed.map(({ path, after }): [string, Entry | null] => [path, after]);
  // Keep counts from the base, so the base must lack the changes that are to come back.
  const base = { ...committed, tree: await store.treeOf(copies, committed.tree) };
  // With no time, large files come as they were committed.
  const given = { ...base, tree: await store.treeOf(own, base.tree), at: 0 };
  const files = changes.map(({ path }) => path);
  const staged = fields(await git.bytes(['diff-index', '--cached', '--name-only', '-z', head, '--'], { cwd: root }));
  return {
    origin: { checkout, base, files: given, apart: false, target, inherited: othersOf(mixed), notices: [] },
    changes,
    files,
    mixed: mixed.map(({ path }) => path),
    unknown: splits.flatMap(({ path, isUnknown }) => (isUnknown && files.includes(path) ? path : [])),
    staged: staged.filter((name) => files.includes(name)),
  };
}
