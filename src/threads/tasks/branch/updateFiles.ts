// What an update writes in a worktree: the files as Git has merged them, with what the task inherited on top.
import { hiddenIn } from '../../../git/branch/headMove';
import type { Taken } from '../../../git/branch/staging';
import type { Merged } from '../../../git/branch/treeMerge';
import { readFile } from '../../../git/disk';
import type { Git } from '../../../git/git';
import { checkedOut, type Files, outsideCone } from '../../../git/store/checkedOut';
import { conflictText, mergeSteps } from '../../../git/store/merge';
import type { Store } from '../../../git/store/store';
import { SUBMODULE } from '../../../git/submodules';
import { treeDiff } from '../../../git/treeDiff';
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

/**
 * `work` is the task's tree now, and `merged` what it becomes. `taken` are the inherited changes that the files have,
 * and `giving` those that they are to have. A `fresh` one that conflicts gets markers, and any other is dropped.
 */
export async function updateFiles(
  site: Site,
  { work, merged }: { work: string; merged: Merged },
  { taken, giving, fresh }: { taken: Taken[]; giving: Inherited[]; fresh: Inherited[] },
): Promise<UpdateFiles> {
  const { git, store, root, gitFolder } = site;
  const call = { cwd: root, isOnline: true };
  const [all, hidden] = await Promise.all([treeDiff(git, call, work, merged.tree), hiddenIn(git, root)]);
  const conflicted = new Set(merged.conflicts.map(({ path }) => path));
  const result: UpdateFiles = {
    changes: [],
    large: [],
    outside: [],
    inherited: [],
    marked: [],
    replaced: [],
    obstacles: [],
  };
  const sparse = new Set(
    await outsideCone(
      git,
      call,
      gitFolder,
      all.flatMap(({ path, after }) => (after ? path : [])),
    ),
  );
  const moving: Change[] = [];
  for (const { path, before, after } of all) {
    const isAbsent =
      !conflicted.has(path) && (sparse.has(path) || hidden.has(path)) && (await readFile(root, path)) === null;
    if (isAbsent && (!before || hidden.has(path))) result.outside.push(path);
    else moving.push({ path, before: before?.mode === SUBMODULE ? null : before, after });
    // Git leaves a submodule's own checkout where it is, which would read as the task taking the update back.
    if (before?.mode === SUBMODULE && after?.mode === SUBMODULE)
      result.inherited.push({ path, before: after, after: before, by: 'user' });
  }
  const side = (which: 'before' | 'after', changes: Change[]): Files => changes.map((each) => [each.path, each[which]]);
  const [newer, older] = await Promise.all([
    checkedOut(git, store, call, side('after', moving)),
    // A file that is hidden from Git can have edits that Git knows nothing of.
    checkedOut(
      git,
      store,
      call,
      side(
        'before',
        moving.filter(({ path }) => hidden.has(path)),
      ),
    ),
  ]);

  const files = new Map(taken.map(({ path, before, after }): [string, Change] => [path, { path, before, after }]));
  await store.reading(async (read) => {
    for (const change of moving) {
      const { path } = change;
      const [disk, was, next = null] = [await readFile(root, path), older.get(path), newer.get(path)];
      if (disk === 'oversized' || was === 'oversized' || next === 'oversized') {
        result.large.push(change);
        files.delete(path);
        continue;
      }
      const now = typeof disk === 'string' ? null : disk;
      let after = next;
      if (next && change.after && (now || conflicted.has(path))) {
        const content = await read(next.id);
        const kept = now ? await withLineEnds(site, path, now.content, content, change.after.id) : content;
        const labelled = conflicted.has(path) ? withLabels(kept, merged.labels) : kept;
        if (!labelled.equals(kept)) result.marked.push(path);
        if (!labelled.equals(content)) after = { mode: next.mode, id: await store.write(labelled) };
      }
      // Where the task has no file, one on disk is ignored by Git, and is not to be overwritten.
      const isOurs = change.before !== null || files.has(path);
      files.set(path, { path, before: was ?? (isOurs && now ? { mode: now.mode, id: now.id } : null), after });
    }

    for (const each of [...giving, ...fresh]) {
      const { path } = each;
      const disk = await readFile(root, path);
      if (typeof disk === 'string' || result.large.some((change) => change.path === path)) {
        result.replaced.push(path);
        continue;
      }
      const onDisk: Entry | null = disk && { mode: disk.mode, id: disk.id };
      const { before, after: own } = files.get(path) ?? { before: onDisk, after: onDisk };
      const either = async (id: string): Promise<Buffer> => (id === disk?.id ? disk.content : read(id));
      let after = await mergeSteps(store, either, [each], own);
      if (after === 'overlap' && own && fresh.includes(each) && !conflicted.has(path)) {
        await store.write(await either(own.id));
        after = { mode: own.mode, id: await store.write(await conflictText(store, [own, each.before, each.after])) };
        result.marked.push(path);
      }
      if (typeof after === 'string') result.replaced.push(path);
      else if (!sameEntry(after, own)) {
        files.set(path, { path, before, after });
        result.inherited.push(each);
      }
    }
  });
  const changes = [...files.values()].filter(({ before, after }) => !sameEntry(before, after));
  // Undo needs the files as they are now.
  await store.writing(async (write) => {
    for (const { path } of changes) {
      const file = await readFile(root, path);
      if (file && typeof file !== 'string') await write(file.content);
    }
  });
  return { ...result, changes };
}
