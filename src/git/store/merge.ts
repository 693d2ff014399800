// A three-way merge into a folder's files as they are on disk. It knows nothing of the user's index or commits.
import fs from 'node:fs/promises';
import path from 'node:path';
import { type Change, type Conflict, changesOf, type Entry, sameEntry } from '../../model/forks/snapshot';
import { type File, LINK, obstacleTo, readFile, removeFile, statOf, writeFile } from '../disk';
import { GitError } from '../git';
import { isPrivate, type Sighting } from './privateFiles';
import type { Store } from './store';

type Asked = Omit<Conflict, 'reason'>;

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

/**
 * Works out how to make these changes in `root`, without writing there. Several changes to one file are made in order,
 * and if one of them conflicts, none of them is made.
 */
export function planMerge(
  store: Store,
  root: string,
  changes: Change[],
  isUnsaved: (name: string) => boolean,
): Promise<MergePlan> {
  return store.reading(async (read) => {
    const plan: MergePlan = { writes: [], conflicts: [] };
    const deleted = new Set<string>();
    const sightings: Sighting[] = [];
    const deletionsFirst = byFile(changes).sort((a, b) => Number(a.after !== null) - Number(b.after !== null));
    for (const asked of deletionsFirst) {
      const { path: name, before, after } = asked;
      const ours = await readAfter(deleted, root, name);
      // Where something else stands in a file's way, there is no such file to delete.
      if (typeof ours === 'string' ? ours === 'obstructed' && !after : sameEntry(ours, after)) continue;
      const outcome =
        typeof ours === 'string'
          ? ours
          : isUnsaved(name)
            ? 'unsaved'
            : await mergeAll(store, read, changesOf(asked), ours);
      if (typeof outcome === 'string') plan.conflicts.push({ ...asked, reason: outcome });
      else if (typeof ours !== 'string' && !sameEntry(ours, outcome)) {
        // Undo Keep needs the present content, which may be in no snapshot, so it is saved now.
        if (ours && ours.id !== before?.id) await store.write(ours.content);
        if (ours?.permissions && isPrivate(ours.permissions))
          sightings.push({ path: name, id: ours.id, permissions: ours.permissions });
        plan.writes.push({ path: name, before: ours && { mode: ours.mode, id: ours.id }, after: outcome, asked });
        if (!outcome) deleted.add(name);
      }
    }
    if (sightings.length > 0) await store.privateFiles.note(root, sightings);
    return plan;
  });
}

/**
 * Groups the changes by file. One that starts where the last ended is joined to it. Others are kept apart, because what
 * lies between them is the user's, and joining them would take it for part of the change.
 */
function byFile(changes: Change[]): Asked[] {
  const files = new Map<string, Asked>();
  for (const { path, before, after } of changes) {
    const last = files.get(path);
    if (last && sameEntry(last.after, before)) files.set(path, { ...last, after });
    else files.set(path, { path, before, after, ...(last && { earlier: changesOf(last) }) });
  }
  return [...files.values()].filter(({ before, after, earlier }) => earlier || !sameEntry(before, after));
}

/** The files in which these changes would conflict with those writes, once they have been made. */
export function conflictsAfter(store: Store, writes: Change[], changes: Change[]): Promise<string[]> {
  return store.reading(async (read) => {
    const written = new Map(writes.map(({ path: name, after }) => [name, after]));
    const added = writes.flatMap(({ path: name, before, after }) => (after && !before ? name : []));
    const names: string[] = [];
    for (const asked of byFile(changes)) {
      const { path: name, before, after } = asked;
      const entry = written.get(name);
      if (entry === undefined) {
        const isInTheWay = (other: string): boolean => other.startsWith(`${name}/`) || name.startsWith(`${other}/`);
        if (after && !before && added.some(isInTheWay)) names.push(name);
      } else if (!sameEntry(entry, after)) {
        const ours = entry && { ...entry, content: await read(entry.id) };
        if (typeof (await mergeAll(store, read, changesOf(asked), ours)) === 'string') names.push(name);
      }
    }
    return names;
  });
}

/** Takes changes that were made to the tree `from`, and makes them in `tree`. Those that conflict are left out. */
export async function mergeInto(
  store: Store,
  tree: string,
  from: string,
  changes: Change[],
): Promise<{ tree: string; conflicts: Conflict[] }> {
  const differing = new Map((await store.diff(from, tree)).map(({ path: name, after }) => [name, after]));
  const files: [string, Entry | null][] = [];
  const conflicts: Conflict[] = [];
  await store.reading(async (read) => {
    for (const { path: name, before, after } of changes) {
      const change = { path: name, before, after };
      const ours = differing.has(name) ? (differing.get(name) ?? null) : before;
      const outcome = await merge(store, change, ours, read);
      if (typeof outcome === 'string') conflicts.push({ ...change, reason: outcome });
      else if (!sameEntry(ours, outcome)) files.push([name, outcome]);
    }
  });
  return { tree: await store.treeOf(files, tree), conflicts };
}

/** Checks each file again just before writing it, and returns the ones that were not written as conflicts. */
export async function applyMerge(store: Store, root: string, writes: Write[]): Promise<Conflict[]> {
  const conflicts: Conflict[] = [];
  const permissionsOf = await store.privateFiles.lookUp();
  await store.reading(async (read) => {
    for (const write of writes) {
      // What is merged from a private version is private too.
      const [most] = [write.after, write.asked.after].flatMap(
        (side) => (side && permissionsOf(write.path, side.id)) ?? [],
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
export async function mergeSteps(store: Store, read: Read, steps: Change[], entry: Entry | null): Promise<Outcome> {
  let outcome: Outcome = entry;
  for (const step of byFile(steps).flatMap(changesOf))
    if (typeof outcome !== 'string') outcome = await merge(store, step, outcome, read);
  return outcome;
}

function mergeAll(store: Store, stored: Read, steps: Change[], onDisk: File | null): Promise<Outcome> {
  return mergeSteps(store, async (id) => (id === onDisk?.id ? onDisk.content : stored(id)), steps, onDisk);
}

async function merge(
  store: Store,
  { before: base, after: theirs }: Change,
  ours: Entry | null,
  read: Read,
): Promise<Outcome> {
  if (sameEntry(ours, base) || sameEntry(ours, theirs)) return theirs;
  if (!ours || !theirs) return 'deleted';
  if ([base, ours, theirs].some((entry) => entry?.mode === LINK)) return 'unmergeable';
  const mode = ours.mode === base?.mode ? theirs.mode : ours.mode;
  if (theirs.id === base?.id || theirs.id === ours.id) return { mode, id: ours.id };
  if (ours.id === base?.id) return { mode, id: theirs.id };
  const texts = [await read(ours.id), base ? await read(base.id) : Buffer.alloc(0), await read(theirs.id)];
  if (texts.some((text) => text.includes(0))) return 'unmergeable';
  const merged = await mergeText(store, texts);
  return merged ? { mode, id: await store.write(merged) } : 'overlap';
}

/** `texts` holds our version, the base and their version, in that order. Returns null when the changes overlap. */
function mergeText(store: Store, texts: Buffer[]): Promise<Buffer | null> {
  return store.withScratch(async (folder) =>
    store.run(['merge-file', '--stdout', ...(await writeSides(folder, texts))]).catch(unlessOverlap),
  );
}

/** Takes ours, the base and theirs, and gives a text that is merged as far as it can be and has markers round the rest. */
export function conflictText(store: Store, sides: (Entry | null)[]): Promise<Buffer> {
  return store.withScratch(async (folder) => {
    const files = await writeSides(
      folder,
      await Promise.all(sides.map((side) => (side ? store.read(side.id) : Buffer.alloc(0)))),
    );
    await store.run(['merge-file', '-L', 'Yours', '-L', 'Base', '-L', 'Incoming', ...files]).catch(unlessOverlap);
    return fs.readFile(path.join(folder, '0'));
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
