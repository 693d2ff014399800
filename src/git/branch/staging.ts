// Stages a worktree's files as `git add --all` would, in an index of its own, and takes out what the task inherited.
import { existsSync } from 'node:fs';
import path from 'node:path';
import type { Inherited } from '../../model/forks/branch';
import { type Change, sameEntry } from '../../model/forks/snapshot';
import { readFile } from '../disk';
import { fieldList, type Git, type GitCall } from '../git';
import { withScratchIndex } from '../scratchIndex';
import { checkedOut, type Files } from '../store/checkedOut';
import { mergeEach, type Step } from '../store/mergeEach';
import type { Store } from '../store/store';
import { SUBMODULE } from '../submodules';
import { type IndexEntry, setEntries, treeDiff } from '../treeDiff';
import { copyIndex } from './realIndex';
import type { Head, StatusLine } from './status';

export interface Unstaged {
  head: Head;
  lines: StatusLine[];
  inherited: Inherited[];
  /** Large files that are as the worktree was given them. No snapshot has their versions. */
  givenLarge: string[];
  /** The commit that the work is to follow. */
  parent: string;
}

/** An inherited change that is in a file now. `before` is the file on disk, and `after` is that file without it. */
export interface Taken extends Change {
  of: Inherited;
}

export interface Staged {
  /** The tree of all the files, and that of the task's work. */
  files: string;
  work: string;
  taken: Taken[];
  /** The paths in which the two trees differ. */
  leftOut: Pick<Inherited, 'path' | 'by'>[];
  /** Files in which the task's changes and inherited ones cannot be told apart. The work has both. */
  mixed: string[];
}

/** What is left of inherited changes in the files, by a merge of each. `changes` lead from the commit to the files. */
async function separate(
  git: Git,
  store: Store,
  call: GitCall,
  inherited: Inherited[],
  changes: Map<string, Change>,
): Promise<Pick<Staged, 'taken' | 'mixed'> & { entries: IndexEntry[] }> {
  const found: Awaited<ReturnType<typeof separate>> = { taken: [], mixed: [], entries: [] };
  const inStore = (each: Inherited): boolean => sameEntry(each.before, changes.get(each.path)?.before ?? null);
  const others = inherited.filter((each) => !inStore(each));
  const committed = await checkedOut(
    git,
    store,
    call,
    others.map(({ path: name }): Files[0] => [name, changes.get(name)?.before ?? null]),
  );
  const onCommit = inherited.flatMap((each): (Step & { of: Inherited })[] => {
    const { before = null, after = null } = changes.get(each.path) ?? {};
    if (each.after?.mode === SUBMODULE) {
      if (sameEntry(each.after, after)) found.entries.push([each.path, before]);
      return [];
    }
    const into = inStore(each) ? each.before : (committed.get(each.path) ?? null);
    return into === 'oversized' ? [] : [{ ...each, into, of: each }];
  });
  const withGiven = await mergeEach(store, onCommit, { root: call.cwd });
  const [back, unstored] = [[] as typeof onCommit, new Map<string, Buffer>()];
  for (const { path: name, into: last, of } of onCommit) {
    const given = withGiven.get(name) ?? null;
    // The commit has the change by now if it merges there with no effect, and has replaced it if it conflicts.
    if (typeof given === 'string' || sameEntry(given, last)) continue;
    const now = await readFile(call.cwd, name);
    if (typeof now === 'string' || of.isMixed) found.mixed.push(name);
    else {
      if (now && now.id !== given?.id) unstored.set(now.id, now.content);
      back.push({ path: name, before: given, after: last, into: now && { mode: now.mode, id: now.id }, of });
    }
  }
  // A driver such as `union` would leave the inherited lines in, and report no conflict.
  const without = await mergeEach(store, back, { root: call.cwd, isStrict: true }, unstored);
  await store.reading(async (stored) => {
    for (const { path: name, after: last, into: onDisk, of } of back) {
      const own = without.get(name) ?? null;
      if (typeof own === 'string') found.mixed.push(name);
      else if (!sameEntry(own, onDisk)) {
        found.taken.push({ path: name, before: onDisk, after: own, of });
        const hashing = ['hash-object', '-w', `--path=${name}`, '--stdin'];
        const input = own && !sameEntry(own, last) && (unstored.get(own.id) ?? (await stored(own.id)));
        const partial = own && input && { mode: own.mode, id: await git.text(hashing, { ...call, input }) };
        found.entries.push([name, partial || (own && (changes.get(name)?.before ?? null))]);
      }
    }
  });
  found.mixed.sort();
  return found;
}

/** The index lasts while `use` runs, and holds the work. The user's own is not touched. */
export function withStaged<T>(
  git: Git,
  store: Store,
  where: GitCall,
  { head, lines, inherited, givenLarge, parent }: Unstaged,
  use: (staged: Staged, call: GitCall) => Promise<T>,
): Promise<T> {
  const stage = async (call: GitCall, _folder: string, index: string): Promise<T> => {
    // The copy keeps the marks of files that are hidden from Git.
    await copyIndex(path.join(head.gitFolder, 'index'), index);
    // Git cannot read a commit from a submodule that has a conflict and is not checked out, so the task's stands in.
    const hollow = lines.filter(
      ({ kind, isRepository, onDisk, path: name }) =>
        kind === 'unmerged' && isRepository && onDisk !== 'D' && !existsSync(path.join(where.cwd, name, '.git')),
    );
    const links = hollow.map(({ path: name, stages: [, ours, theirs] }): IndexEntry => [name, ours ?? theirs ?? null]);
    await setEntries(git, call, links, head.commit);
    // A repository that was made inside the worktree would be committed as a link to a commit that nobody else has.
    const changed = lines.filter(
      (line) => line.onDisk !== '.' && !(line.isRepository && line.kind === 'untracked') && !hollow.includes(line),
    );
    for (const isGone of [true, false]) {
      const names = changed.flatMap(({ raw, onDisk }) => ((onDisk === 'D') === isGone ? raw : []));
      const how = isGone ? ['--force-remove'] : ['--add', '--remove', '--replace'];
      const input = fieldList(names, 'latin1');
      if (names.length > 0)
        await git.bytes(['-c', 'core.safecrlf=false', 'update-index', ...how, '-z', '--stdin'], { ...call, input });
    }
    const files = lines.length > 0 ? await git.text(['write-tree'], call) : head.tree;
    const dirty = inherited.length + givenLarge.length > 0 ? await treeDiff(git, where, parent, files) : [];
    const changes = new Map(dirty.map((change) => [change.path, change]));
    const present = inherited.filter(({ path: name }) => changes.has(name));
    const { entries, ...found } = await separate(git, store, where, present, changes);
    for (const name of givenLarge) if (changes.has(name)) entries.push([name, changes.get(name)?.before ?? null]);
    await setEntries(git, call, entries, files);
    const work = entries.length > 0 ? await git.text(['write-tree'], call) : files;
    const makers = new Map(inherited.map(({ path: name, by }) => [name, by]));
    const leftOut = entries.map(([name]) => ({ path: name, by: makers.get(name) ?? 'user' }));
    return use({ ...found, files, work, leftOut }, call);
  };
  return withScratchIndex(where, stage, store.scratch);
}
