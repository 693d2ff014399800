// What an update writes in a worktree: the files as Git has merged them, with what the task inherited on top.
import { hiddenIn } from '../../../git/branch/headMove';
import type { Taken } from '../../../git/branch/staging';
import type { Merged } from '../../../git/branch/treeMerge';
import { readFile } from '../../../git/disk';
import type { Git } from '../../../git/git';
import { checkedOut, type Files, outsideCone } from '../../../git/store/checkedOut';
import { conflictText } from '../../../git/store/merge';
import { mergeEach, type Step } from '../../../git/store/mergeEach';
import type { Store } from '../../../git/store/store';
import { SUBMODULE } from '../../../git/submodules';
import { treeDiff } from '../../../git/treeDiff';
import { entriesOf } from '../../../git/uncommitted';
import type { HeadMove, Inherited } from '../../../model/forks/branch';
import { type Change, type Conflict, type Entry, sameEntry } from '../../../model/forks/snapshot';

export interface Site {
  git: Git;
  store: Store;
  root: string;
  gitFolder: string;
}

export interface UpdateFiles extends Pick<HeadMove, 'large' | 'outside'> {
  /** From the files on disk. */
  changes: Change[];
  inherited: Inherited[];
  marked: string[];
  /** Inherited changes that the target has replaced, and that are not carried over. */
  replaced: string[];
  /** What stands in the way of the update. */
  obstacles: Conflict[];
}

const isConflict = ({ conflicts }: Merged, name: string): boolean => conflicts.some(({ path }) => path === name);
const lineEndOf = (content: Buffer): string | null =>
  content.includes(0) ? null : (/\r?\n/.exec(content.toString('latin1'))?.[0] ?? null);

/** Git would write a file with the line ends that its settings choose. This keeps the file's own, if Git takes them as the same. */
async function withLineEnds(
  { git, root }: Site,
  name: string,
  old: Buffer,
  content: Buffer,
  id: string,
): Promise<Buffer> {
  const [was, is] = [lineEndOf(old), lineEndOf(content)];
  if (!was || !is || was === is) return content;
  const converted = Buffer.from(content.toString('latin1').replace(/\r?\n/g, was), 'latin1');
  const hashed = await git.text(['-c', 'core.safecrlf=false', 'hash-object', `--path=${name}`, '--stdin'], {
    cwd: root,
    input: converted,
  });
  return hashed === id ? converted : content;
}

/** Git names the sides of a conflict by the ids of their commits. */
function withLabels(content: Buffer, [ours, theirs]: string[]): Buffer {
  const text = content.toString('latin1').replaceAll(`< ${ours}`, '< Yours').replaceAll(`> ${theirs}`, '> Incoming');
  return Buffer.from(text, 'latin1');
}

type Sorted = Pick<UpdateFiles, 'outside' | 'inherited'> & { moving: Change[]; hidden: Map<string, string[]> };

/** Sorts Git's changes into those that are made on disk, and those that are not. */
async function sortChanges({ git, root, gitFolder }: Site, work: string, merged: Merged): Promise<Sorted> {
  const call = { cwd: root, isOnline: true };
  const [all, hidden] = await Promise.all([treeDiff(git, call, work, merged.tree), hiddenIn(git, root)]);
  const arriving = all.flatMap(({ path, after }) => (after ? path : []));
  const sparse = new Set(await outsideCone(git, call, gitFolder, arriving));
  const sorted: Sorted = { moving: [], outside: [], inherited: [], hidden };
  for (const { path, before, after } of all) {
    const isHidden = hidden.has(path) || (sparse.has(path) && !before);
    if (isHidden && !isConflict(merged, path) && (await readFile(root, path)) === null) sorted.outside.push(path);
    else sorted.moving.push({ path, before: before?.mode === SUBMODULE ? null : before, after });
    // Git leaves a submodule's own checkout where it is, which would read as the task taking the update back.
    if (before?.mode === SUBMODULE && after?.mode === SUBMODULE)
      sorted.inherited.push({ path, before: after, after: before, by: 'user' });
  }
  return sorted;
}

/** The update's files while they are worked out. `files` are by path, and lead from the disk. */
type Draft = Omit<UpdateFiles, 'changes' | 'obstacles'> & { files: Map<string, Change> };

/** Adds the files as Git has merged them. */
async function addMerged(site: Site, merged: Merged, { moving, hidden }: Sorted, draft: Draft): Promise<void> {
  const { git, store, root } = site;
  const side = (which: 'before' | 'after', changes: Change[]): ReturnType<typeof checkedOut> =>
    checkedOut(
      git,
      store,
      { cwd: root, isOnline: true },
      changes.map((each): Files[0] => [each.path, each[which]]),
    );
  // A file that is hidden from Git can have edits that Git knows nothing of.
  const overlooked = moving.filter(({ path }) => hidden.has(path));
  const [newer, older] = await Promise.all([side('after', moving), side('before', overlooked)]);
  await store.reading(async (read) => {
    for (const change of moving) {
      const { path } = change;
      const [disk, was, next = null] = [await readFile(root, path), older.get(path), newer.get(path)];
      if (disk === 'oversized' || was === 'oversized' || next === 'oversized') {
        draft.large.push(change);
        draft.files.delete(path);
        continue;
      }
      const now = typeof disk === 'string' ? null : disk;
      let after = next;
      if (next && change.after && (now || isConflict(merged, path))) {
        const content = await read(next.id);
        const kept = now ? await withLineEnds(site, path, now.content, content, change.after.id) : content;
        const labelled = isConflict(merged, path) ? withLabels(kept, merged.labels) : kept;
        if (!labelled.equals(kept)) draft.marked.push(path);
        if (!labelled.equals(content)) after = { mode: next.mode, id: await store.write(labelled) };
      }
      // Where the task has no file, one on disk is ignored by Git, and is not to be overwritten.
      const isOurs = change.before !== null || draft.files.has(path);
      draft.files.set(path, { path, before: was ?? (isOurs && now ? { mode: now.mode, id: now.id } : null), after });
    }
  });
}

/** Puts inherited changes on top. One that conflicts gets markers if `mayMark`, and is otherwise dropped. */
async function addInherited(
  { store, root }: Site,
  changes: Inherited[],
  mayMark: (path: string) => boolean,
  draft: Draft,
): Promise<void> {
  const steps: (Step & { given: Inherited; start: Entry | null })[] = [];
  const unstored = new Map<string, Buffer>();
  for (const given of changes) {
    const { path } = given;
    const disk = await readFile(root, path);
    if (typeof disk === 'string' || draft.large.some((change) => change.path === path)) {
      draft.replaced.push(path);
      continue;
    }
    const onDisk: Entry | null = disk && { mode: disk.mode, id: disk.id };
    const { before: start, after: into } = draft.files.get(path) ?? { before: onDisk, after: onDisk };
    if (disk && disk.id === into?.id && disk.id !== given.before?.id) unstored.set(disk.id, disk.content);
    steps.push({ ...given, into, given, start });
  }
  const merged = await mergeEach(store, steps, { root }, unstored);
  for (const { path, into: own, given, start } of steps) {
    let after = merged.get(path) ?? null;
    if (after === 'overlap' && own && mayMark(path)) {
      const content = unstored.get(own.id);
      if (content) await store.write(content);
      const marked = await conflictText(store, [own, given.before, given.after], { root, name: path });
      after = { mode: own.mode, id: await store.write(marked) };
      draft.marked.push(path);
    }
    if (typeof after === 'string') draft.replaced.push(path);
    else if (!sameEntry(after, own)) {
      draft.files.set(path, { path, before: start, after });
      draft.inherited.push(given);
    }
  }
}

/** Nothing could bring back a large file that is not as Git has it. */
async function largeObstacles({ git, root }: Site, large: Change[]): Promise<Conflict[]> {
  const onDisk = await entriesOf(
    git,
    root,
    large.map(({ path }) => path),
  );
  return large.flatMap(({ path, before }): Conflict | [] =>
    onDisk.get(path)?.id === before?.id ? [] : { path, before: null, after: null, reason: 'oversized' },
  );
}

/**
 * `work` is the task's tree now, and `merged` what it becomes. `taken` are the inherited changes that the files have,
 * and `giving` those that they are to have. A `fresh` one that conflicts gets markers, and any other is dropped.
 */
export async function updateFiles(
  site: Site,
  { work, merged }: { work: string; merged: Merged },
  { taken, giving, fresh }: { taken: Taken[]; giving: Inherited[]; fresh: Inherited[] },
): Promise<UpdateFiles> {
  const { store, root } = site;
  const sorted = await sortChanges(site, work, merged);
  const files = new Map(taken.map(({ path, before, after }): [string, Change] => [path, { path, before, after }]));
  const draft: Draft = {
    files,
    outside: sorted.outside,
    inherited: sorted.inherited,
    large: [],
    marked: [],
    replaced: [],
  };
  await addMerged(site, merged, sorted, draft);
  await addInherited(site, giving, () => false, draft);
  await addInherited(site, fresh, (path) => !isConflict(merged, path), draft);
  const changes = [...files.values()].filter(({ before, after }) => !sameEntry(before, after));
  // Undo needs the files as they are now.
  await store.writing(async (write) => {
    for (const { path } of changes) {
      const file = await readFile(root, path);
      if (file && typeof file !== 'string') await write(file.content);
    }
  });
  const { files: _, ...found } = draft;
  return { ...found, changes, obstacles: await largeObstacles(site, draft.large) };
}
