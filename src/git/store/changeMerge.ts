// Makes changes in a set of files. What only one side has changed needs no process, and the rest is Git's to merge.
import { type Change, type Conflict, changesOf, type Entry, sameEntry } from '../../model/forks/snapshot';
import { LINK } from '../disk';
import { mergeFiles, type Rules, type Side } from './fileMerge';
import type { Store } from './store';

export type Asked = Omit<Conflict, 'reason'>;

/** The files that changes are made in. */
export interface Ours extends Rules {
  read: Store['read'];
  /** Those at the paths of the changes. */
  files: Map<string, Entry | null>;
  /** The new files that could be these missing ones under another name. Without it, our side has renamed nothing. */
  arrivals?(missing: Entry[]): Promise<Map<string, Entry>>;
}

export interface Outcomes {
  /** As they are to be. A path that no change names is one to which our side has renamed a file. */
  files: Map<string, Entry | null>;
  conflicts: Conflict[];
}

/**
 * Groups the changes by file. One that starts where the last ended is joined to it. Others are kept apart, because what
 * lies between them is the user's, and joining them would take it for part of the change.
 */
export function byFile(changes: Change[]): Asked[] {
  const files = new Map<string, Asked>();
  for (const { path, before, after } of changes) {
    const last = files.get(path);
    if (last && sameEntry(last.after, before)) files.set(path, { ...last, after });
    else files.set(path, { path, before, after, ...(last && { earlier: changesOf(last) }) });
  }
  return [...files.values()].filter(({ before, after, earlier }) => earlier || !sameEntry(before, after));
}

/** The merged file if at most one side has changed its content, and otherwise undefined. */
function plainly({ before: base, after: theirs }: Change, ours: Entry | null): Entry | null | undefined {
  if (sameEntry(ours, base) || sameEntry(ours, theirs)) return theirs;
  if (!ours || !theirs || [base, ours, theirs].some((entry) => entry?.mode === LINK)) return undefined;
  const mode = ours.mode === base?.mode ? theirs.mode : ours.mode;
  if (theirs.id === base?.id || theirs.id === ours.id) return { mode, id: ours.id };
  return ours.id === base?.id ? { mode, id: theirs.id } : undefined;
}

/** Makes at most one change to each file, in `files`, and gives the conflicts. */
async function mergeRound(store: Store, site: Ours, files: Outcomes['files'], steps: Change[]): Promise<Conflict[]> {
  const was = new Map(steps.map(({ path }) => [path, files.get(path) ?? null]));
  const hard: Change[] = [];
  const ends: Change[] = [];
  for (const step of steps) {
    const ours = was.get(step.path) ?? null;
    const outcome = plainly(step, ours);
    // A file that both sides lack may have been renamed by either.
    if (outcome === undefined || (!ours && !step.after && site.arrivals)) hard.push(step);
    else {
      files.set(step.path, outcome);
      if (!step.before || (!step.after && ours)) ends.push(step);
    }
  }
  if (hard.length === 0) return [];
  // What their side adds or deletes can be the other end of a rename.
  const all = hard.some(({ before, after }) => !before || !after) ? [...hard, ...ends] : hard;
  const changes = new Map(all.map((step) => [step.path, step]));
  const missing = hard.flatMap(({ path, before }) => (was.get(path) ? [] : (before ?? [])));
  const ourNames = [...changes.keys()];
  for (const [name, entry] of (missing.length > 0 && (await site.arrivals?.(missing))) || []) {
    if (changes.has(name)) continue;
    was.set(name, files.has(name) ? (files.get(name) ?? null) : entry);
    ourNames.push(name);
  }
  if (!ourNames.some((name) => was.get(name)) && !all.some(({ before }) => !before))
    return hard.flatMap((step) => (step.after ? { ...step, reason: 'deleted' as const } : []));

  const sideOf = async (entries: [string, Entry | null | undefined][]): Promise<Side> => {
    const side: Side = new Map();
    for (const [name, entry] of entries) if (entry) side.set(name, { ...entry, content: await site.read(entry.id) });
    return side;
  };
  const merged = await mergeFiles(store, site, [
    await sideOf(all.map(({ path, before }) => [path, before])),
    await sideOf(ourNames.map((name) => [name, was.get(name)])),
    await sideOf(all.map(({ path, after }) => [path, after])),
  ]);
  for (const name of ourNames) {
    const entry = merged.files.get(name) ?? null;
    if (changes.has(name) || (entry && !sameEntry(entry, was.get(name) ?? null))) files.set(name, entry);
  }
  const conflicts = new Map<string, Conflict>();
  for (const { path, origin, isText } of merged.clashes) {
    const [step, source] = [changes.get(path), changes.get(origin ?? path)];
    // As in Git, a file that their side has renamed conflicts under its new name. Our content moves there unchanged.
    const ours = was.get(path) ?? (origin && was.get(origin)) ?? null;
    if (step) files.set(path, ours || null);
    const after = (step ?? source)?.after ?? null;
    const reason = !ours || !after ? 'deleted' : isText ? 'overlap' : 'unmergeable';
    if (source && (ours || after)) conflicts.set(path, { path, before: source.before, after, reason });
  }
  return [...conflicts.values()];
}

/** Several changes to one file are made in order, and if one of them conflicts, none of them is made. */
export async function mergeChanges(store: Store, ours: Ours, asked: Asked[]): Promise<Outcomes> {
  const files = new Map(ours.files);
  const conflicts: Conflict[] = [];
  const chains = new Map(asked.map((each) => [each.path, each]));
  for (let round = 0; ; round++) {
    const steps = asked.flatMap((each) => changesOf(each)[round] ?? []);
    if (steps.length === 0) return { files, conflicts };
    const found = await mergeRound(store, ours, files, steps);
    const broken = found.flatMap(({ path, reason }) => {
      const chain = chains.get(path);
      return chain?.earlier ? { ...chain, reason } : [];
    });
    conflicts.push(...found);
    if (broken.length === 0) continue;
    // An earlier round may have moved another file's content into one of these, so the rest start again.
    const rest = asked.filter(({ path }) => !broken.some((each) => each.path === path));
    const again = await mergeChanges(store, ours, rest);
    return { ...again, conflicts: [...broken, ...again.conflicts] };
  }
}
