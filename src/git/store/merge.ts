// A three-way merge into a folder's files as they are on disk. It knows nothing of the user's index or commits.
import fs from 'node:fs/promises';
import path from 'node:path';
import { type Change, type Conflict, changesOf, type Entry, sameEntry } from '../../model/forks/snapshot';
import { type File, obstacleTo, readFile, removeFile, statOf, writeFile } from '../disk';
import { fields, GitError } from '../git';
import { type Asked, byFile, mergeChanges, type Ours } from './changeMerge';
import type { Rules } from './fileMerge';
import { convertedIn, hasCrlf, withEndsOf, withLf } from './lineEnds';
import { isPrivate, type Sighting } from './privateFiles';
import type { Store } from './store';

/**
 * A planned write. Its `before` is the user's own file, which cannot be the base of a later merge, so a write that
 * fails is reported as the change that was `asked` for.
 */
export interface Write extends Change {
  asked: Asked;
}

export interface MergePlan {
  /** Each write leads from a file's present state to its merged one. Deletions come first, to make room for others. */
  writes: Write[];
  conflicts: Conflict[];
}

type Read = Store['read'];

type Outcome = Entry | null | Conflict['reason'];

export interface Planning extends Pick<Ours, 'isStrict'> {
  /** Trees of the files that the changes knew. Only a file that none of them has can be one that the user has renamed. */
  known?: string[];
}

/** Git takes two files for one only if half is the same, so no larger file can be a renamed one. Line ends add some. */
const MOST_GROWTH = 3;

/** Works out how to make these changes in `root`, without writing there. */
export function planMerge(
  store: Store,
  root: string,
  changes: Change[],
  isUnsaved: (name: string) => boolean,
  { known, isStrict }: Planning = {},
): Promise<MergePlan> {
  return store.reading(async (stored) => {
    const onDisk = new Map<string, Omit<File, 'content'> | null>();
    const contents = new Map<string, Buffer>();
    const read: Read = async (id) => contents.get(id) ?? stored(id);
    const note = (name: string, file: File | null, storedId?: string): Entry | null => {
      onDisk.set(name, file && { mode: file.mode, id: file.id, permissions: file.permissions ?? 0 });
      if (file && file.id !== storedId) contents.set(file.id, file.content);
      return file && { mode: file.mode, id: file.id };
    };
    const arrivals = async (missing: Entry[]): Promise<Map<string, Entry>> => {
      let most = 0;
      for (const { id } of missing) most = Math.max(most, MOST_GROWTH * (await read(id)).length);
      const found = new Map<string, Entry>();
      for (const name of await newIn(store, root, known ?? [])) {
        const file = ((await statOf(root, name))?.size ?? 0) <= most && (await readAfter(new Set(), root, name));
        const entry = file && typeof file !== 'string' && note(name, file);
        if (entry) found.set(name, entry);
      }
      return found;
    };

    const all = byFile(changes).sort((a, b) => Number(a.after !== null) - Number(b.after !== null));
    /** Deletions that have turned out to conflict, and so make no room. */
    const staying = new Set<string>();
    for (;;) {
      const [deleted, files, asked] = [new Set<string>(), new Map<string, Entry | null>(), [] as Asked[]];
      const blocked: Conflict[] = [];
      for (const each of all) {
        const ours = await readAfter(deleted, root, each.path);
        // Where something else stands in a file's way, there is no such file to delete.
        if (typeof ours === 'string') {
          if (ours !== 'obstructed' || each.after) blocked.push({ ...each, reason: ours });
        } else if (sameEntry(ours, each.after) && (each.earlier || isUnsaved(each.path))) continue;
        else if (isUnsaved(each.path)) blocked.push({ ...each, reason: 'unsaved' });
        else {
          files.set(each.path, note(each.path, ours, sameEntry(ours, each.after) ? ours?.id : each.before?.id));
          asked.push(each);
          if (ours && !each.after && !staying.has(each.path)) deleted.add(each.path);
        }
      }
      const merged = await mergeChanges(store, { root, isStrict, read, files, ...(known && { arrivals }) }, asked);
      const stay = [...deleted].filter((name) => merged.files.get(name));
      for (const name of stay) staying.add(name);
      if (stay.some((name) => asked.some((each) => each.after && isInTheWay(name, each.path)))) continue;

      const plan: MergePlan = { writes: [], conflicts: [...blocked, ...merged.conflicts] };
      const byPath = new Map(asked.map((each) => [each.path, each]));
      const sightings: Sighting[] = [];
      await store.writing(async (write) => {
        for (const [name, after] of merged.files) {
          const ours = onDisk.get(name) ?? null;
          if (sameEntry(ours, after)) continue;
          // Undo Keep needs the present content, which may be in no snapshot, so it is saved now.
          const content = ours && contents.get(ours.id);
          if (content) await write(content);
          if (ours?.permissions && isPrivate(ours.permissions))
            sightings.push({ path: name, id: ours.id, permissions: ours.permissions });
          const change = { path: name, before: ours && { mode: ours.mode, id: ours.id }, after };
          if (isUnsaved(name)) plan.conflicts.push({ ...change, reason: 'unsaved' });
          else plan.writes.push({ ...change, asked: askedFor(change, byPath.get(name)) });
        }
      });
      if (sightings.length > 0) await store.privateFiles.note(root, sightings);
      plan.writes.sort((a, b) => Number(a.after !== null) - Number(b.after !== null));
      const order = new Map(all.map((each, at) => [each.path, at]));
      plan.conflicts.sort((a, b) => (order.get(a.path) ?? all.length) - (order.get(b.path) ?? all.length));
      return plan;
    }
  });
}

/** A write that follows a rename holds another file's edits too, which trying it again must not lose. */
function askedFor(write: Change, asked: Asked | undefined): Asked {
  if (!asked) return write;
  const isMoved = !write.before && !sameEntry(write.after, asked.after);
  return isMoved ? { ...write, before: asked.after, earlier: changesOf(asked) } : asked;
}

/** Whether one path needs the other's place, as a folder or on a file system that ignores case. */
function isInTheWay(one: string, other: string): boolean {
  const [a, b] = [`${one.toLowerCase()}/`, `${other.toLowerCase()}/`];
  return one !== other && (a.startsWith(b) || b.startsWith(a));
}

/** The checkout's files that none of these trees has, whether or not Git tracks them yet. */
async function newIn(store: Store, root: string, trees: string[]): Promise<Set<string>> {
  const listing = ['ls-files', '-z', '--cached', '--others', '--exclude-standard'];
  const names = new Set(fields(await store.git.bytes(listing, { cwd: root })));
  for (const tree of new Set(trees)) {
    if (names.size === 0) break;
    for (const name of fields(await store.run(['ls-tree', '-r', '-z', '--name-only', tree]))) names.delete(name);
  }
  return names;
}

/** Takes changes that were made to the tree `from`, and makes them in `tree`. Those that conflict are left out. */
export async function mergeInto(
  store: Store,
  tree: string,
  from: string,
  changes: Change[],
  rules: Rules = {},
): Promise<{ tree: string; conflicts: Conflict[] }> {
  const own = await store.diff(from, tree);
  const was = new Map<string, Entry | null>(changes.map(({ path: name, before }) => [name, before]));
  for (const { path: name, after } of own) was.set(name, after);
  const added = new Map(own.flatMap(({ path: name, before, after }) => (after && !before ? [[name, after]] : [])));
  const { files, conflicts } = await store.reading((read) =>
    mergeChanges(store, { ...rules, read, files: was, arrivals: async () => added }, byFile(changes)),
  );
  const differing = [...files].filter(([name, entry]) => !sameEntry(entry, was.get(name) ?? null));
  return { tree: await store.treeOf(differing, tree), conflicts };
}

/** Checks each file again just before writing it, and returns the ones that were not written as conflicts. */
export async function applyMerge(store: Store, root: string, writes: Write[]): Promise<Conflict[]> {
  const conflicts: Conflict[] = [];
  const permissionsOf = await store.privateFiles.lookUp();
  await store.reading(async (read) => {
    for (const write of writes) {
      // What is merged from a private version is private too.
      const [most] = [write, ...changesOf(write.asked)].flatMap(
        ({ after }) => (after && permissionsOf(write.path, after.id)) ?? [],
      );
      const reason = await apply(read, root, write, most).catch(({ code }: NodeJS.ErrnoException) =>
        code === 'ENOSPC' || code === 'EDQUOT' ? ('diskFull' as const) : ('unwritable' as const),
      );
      if (reason) conflicts.push({ ...write.asked, reason });
    }
  });
  return conflicts;
}

async function apply(read: Read, root: string, write: Change, most?: number): Promise<Conflict['reason'] | null> {
  const { path: name, before, after } = write;
  const file = after && { ...after, content: await read(after.id) };
  const now = await readFile(root, name);
  if (typeof now === 'string') return now;
  if (!sameEntry(now, before)) return 'overlap';
  await (file ? writeFile(root, name, file.mode, file.content, most) : removeFile(root, name));
  return null;
}

/** The file as it will be once the planned deletions are made. */
async function readAfter(deleted: Set<string>, root: string, name: string): Promise<File | null | Conflict['reason']> {
  // U+FFFD means that the real name is not UTF-8, so writing to the decoded name would hit a different file.
  if (name.includes('\ufffd')) return 'unwritable';
  const found = await readFile(root, name).catch(() => 'unwritable' as const);
  if (found === null || found === 'unwritable' || deleted.size === 0) return found;
  const obstacle = await obstacleTo(root, name);
  if (obstacle) return deleted.has(obstacle) ? null : found;
  const stats = await statOf(root, name);
  // If the file system ignores case, a file renamed from `A` to `a` seems to exist already, until `A` is deleted.
  const twin = [...deleted].find((other) => other.toLowerCase() === name.toLowerCase());
  if (twin && (await statOf(root, twin))?.ino === stats?.ino) return null;
  const inside = stats?.isDirectory() ? await filesIn(root, name) : [];
  return inside.length > 0 && inside.every((file) => deleted.has(file)) ? null : found;
}

async function filesIn(root: string, folder: string): Promise<string[]> {
  const entries = await fs.readdir(path.join(root, folder), { recursive: true, withFileTypes: true });
  return entries
    .filter((entry) => !entry.isDirectory())
    .map((entry) => path.relative(root, path.join(entry.parentPath, entry.name)).replaceAll(path.sep, '/'));
}

/** Makes one file's changes, in order, in a version of it that the store has. */
export async function mergeSteps(
  store: Store,
  read: Read,
  steps: Change[],
  entry: Entry | null,
  rules: Rules = {},
): Promise<Outcome> {
  const [asked] = byFile(steps);
  if (!asked) return entry;
  const ours = { ...rules, read, files: new Map([[asked.path, entry]]) };
  const { files, conflicts } = await mergeChanges(store, ours, [asked]);
  return conflicts[0]?.reason ?? files.get(asked.path) ?? null;
}

/**
 * Takes ours, the base and theirs, and gives a text that is merged as far as it can be. The rest has markers round it, or
 * is the `winner`'s.
 */
export async function conflictText(
  store: Store,
  sides: (Entry | null)[],
  at?: { root: string; name: string },
  winner?: 'ours' | 'theirs',
): Promise<Buffer> {
  const texts = await Promise.all(sides.map((side) => (side ? store.read(side.id) : Buffer.alloc(0))));
  const cwd = at && texts.some(hasCrlf) && ((await store.git.checkoutBehind(at.root)) ?? at.root);
  const model = cwd && (await convertedIn(store.git, cwd, [at.name])).size > 0 && texts[0];
  return store.withScratch(async (folder) => {
    const files = await writeSides(folder, model ? texts.map(withLf) : texts);
    const how = winner ? [`--${winner}`] : ['-L', 'Yours', '-L', 'Base', '-L', 'Incoming'];
    await store.run(['merge-file', ...how, ...files]).catch(unlessOverlap);
    const marked = await fs.readFile(path.join(folder, '0'));
    return model ? withEndsOf(model, marked) : marked;
  });
}

async function writeSides(folder: string, texts: Buffer[]): Promise<string[]> {
  await fs.mkdir(folder);
  await Promise.all(texts.map((text, at) => fs.writeFile(path.join(folder, String(at)), text)));
  return texts.map((_text, at) => path.join(folder, String(at)));
}

/** `git merge-file` exits with the number of conflicts, up to 127. */
function unlessOverlap(error: unknown): null {
  if (error instanceof GitError && error.exitCode && error.exitCode < 128) return null;
  throw error;
}
