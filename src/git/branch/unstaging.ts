// Takes a dropped change out of a checkout's own index too, or the next `git commit` would still have it.
import { type Change, type Entry, sameEntry } from '../../model/forks/snapshot';
import { fields, type Git } from '../git';
import { checkedOut } from '../store/checkedOut';
import { mergeSteps } from '../store/merge';
import type { Store } from '../store/store';
import { nameIn } from '../submodules';
import { entryOf, type IndexEntry } from '../treeDiff';
import { changeIndex, type Direction } from './headMove';
import { requireUnlocked } from './realIndex';
import { statusLines } from './status';

export interface Unstaging {
  /** Entries of the index. One with neither side stands for `git add --intent-to-add`. */
  index: Change[];
  /** A tree in the store, of the versions that only the index had. `git gc` can take them from the repository. */
  onlyStaged: string;
}

async function indexOf(git: Git, cwd: string): Promise<Map<string, Entry | null>> {
  const lines = fields(await git.bytes(['ls-files', '-z', '--stage'], { cwd }));
  return new Map(lines.map((line) => [nameIn(line), entryOf(...line.split(' ', 2))]));
}

const gitFolderOf = (git: Git, cwd: string): Promise<string> => git.text(['rev-parse', '--absolute-git-dir'], { cwd });

/** `changes` are about to be made in the files. `known` has the entry that a file is to get, where Git has one already. */
export async function planUnstaging(
  git: Git,
  store: Store,
  cwd: string,
  changes: Change[],
  known: Map<string, Entry | null>,
): Promise<Unstaging> {
  const [entries, status] = await Promise.all([indexOf(git, cwd), statusLines(git, cwd, 'dirty')]);
  const lines = new Map(status.flatMap((line) => (line.kind === 'untracked' ? [] : [[line.path, line]])));

  async function without(change: Change, staged: Entry | null, committed: Entry | null): Promise<Entry | null> {
    const file = staged && (await checkedOut(git, store, { cwd }, [[change.path, staged]])).get(change.path);
    if (file === 'oversized') return committed;
    const merged = await store.reading((read) => mergeSteps(store, read, [change], file ?? null, { isStrict: true }));
    if (typeof merged === 'string') return committed;
    const hashing = ['hash-object', '-w', `--path=${change.path}`, '--stdin'];
    return merged && { ...merged, id: await git.text(hashing, { cwd, input: await store.read(merged.id) }) };
  }

  const index: Change[] = [];
  const copies: [string, Entry][] = [];
  for (const change of changes) {
    const { path } = change;
    const [line, before] = [lines.get(path), entries.get(path) ?? null];
    if (line?.kind === 'unmerged') throw new Error(`Nothing was dropped: resolve the conflict in ${path} first.`);
    if (line?.onDisk === 'A') {
      if (!change.after) index.push({ path, before: null, after: null });
      continue;
    }
    let after = known.get(path);
    if (after === undefined) after = line?.isStaged ? await without(change, before, line.head) : before;
    if (sameEntry(before, after)) continue;
    index.push({ path, before, after });
    if (before && line?.isStaged && line.onDisk !== '.')
      copies.push([
        path,
        { ...before, id: await store.write(await git.bytes(['cat-file', 'blob', before.id], { cwd })) },
      ]);
  }
  if (index.length > 0) await requireUnlocked(await gitFolderOf(git, cwd), 'nothing was dropped');
  return { index, onlyStaged: await store.treeOf(copies) };
}

/** An entry that has been changed since is left alone, so this can be repeated after a kill. */
export async function moveIndex(
  git: Git,
  store: Store,
  cwd: string,
  { index, onlyStaged }: Unstaging,
  direction: Direction,
): Promise<void> {
  if (index.length === 0) return;
  const isBack = direction === 'back';
  for (const { id } of isBack ? (await store.entriesIn(onlyStaged)).values() : [])
    await git.bytes(['hash-object', '-w', '--no-filters', '--stdin'], { cwd, input: await store.read(id) });
  const ids = index.flatMap(({ before, after }) => (isBack ? before : after)?.id ?? []);
  const listing = await git.text(['cat-file', '--batch-check'], { cwd, input: ids.map((id) => `${id}\n`).join('') });
  const now = await indexOf(git, cwd);
  const entries = index.flatMap(({ path, before, after }): IndexEntry[] => {
    const [from, to] = isBack ? [after, before] : [before, after];
    const isDue = sameEntry(now.get(path) ?? null, from) || (!isBack && !before && !after);
    // What `git gc` has taken was the same as the file, which comes back unstaged.
    return isDue && !listing.includes(`${to?.id} missing`) ? [[path, to]] : [];
  });
  const anyId = ids[0] ?? [...now.values()][0]?.id;
  if (anyId) await changeIndex(git, cwd, await gitFolderOf(git, cwd), entries, anyId);
}
