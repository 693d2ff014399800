// What is new to the user in a thread's work. What they saw of a file is carried onto the base that it has now, so what an
// update brought is never news, and a conflict's resolution is.
import { carry } from '../../../git/store/carry';
import { convertedIn, withLf } from '../../../git/store/lineEnds';
import type { Store } from '../../../git/store/store';
import { withRenames } from '../../../git/treeDiff';
import type { ReviewFile } from '../../../model/forks/reviewList';
import { type Change, type CountedChange, type Entry, sameEntry } from '../../../model/forks/snapshot';
import type { SeenFile } from '../../storage/seenFormat';

/** A thread's work at one moment. */
export interface Work {
  store: Store;
  root: string | null;
  /** By path. A renamed file is a deletion and an addition. */
  changes: Map<string, CountedChange>;
  /** Every file, as it is now. */
  files: Map<string, Entry>;
}

export function baseIn({ changes, files }: Work, name: string): Entry | null {
  const change = changes.get(name);
  return change ? change.before : (files.get(name) ?? null);
}

function treesOf(store: Store, changes: Change[]): Promise<[string, string]> {
  const treeOf = (side: 'before' | 'after'): Promise<string> =>
    store.treeOf(changes.map((change) => [change.path, change[side]]));
  return Promise.all([treeOf('before'), treeOf('after')]);
}

/** With each renamed file as one change. */
async function paired(store: Store, changes: CountedChange[]): Promise<CountedChange[]> {
  const ends = changes.filter(({ before, after }) => !before || !after);
  if (ends.every(({ before }) => before) || ends.every(({ after }) => after)) return changes;
  return withRenames(store.git, store.call, await treesOf(store, ends), changes);
}

/** By old path, the new one of each seen file that the target has renamed since. */
async function movedInBase(work: Work, seen: SeenFile[]): Promise<Map<string, string>> {
  const named = new Set(seen.flatMap(({ path, from }) => [path, from]));
  const gone = seen.flatMap(({ path, from = path, before }) =>
    before && !baseIn(work, from) ? { path: from, before, after: null, lines: null } : [],
  );
  const come = [...work.changes.values()].flatMap(({ path, before }) =>
    before && !named.has(path) ? { path, before: null, after: before, lines: null } : [],
  );
  const pairs = await paired(work.store, [...gone, ...come]);
  return new Map(pairs.flatMap(({ path, from }) => (from ? [[from, path]] : [])));
}

/** The seen changes, from the base that each file has now. */
export async function onPresentBase(work: Work, all: SeenFile[]): Promise<SeenFile[]> {
  const seen = all.filter(({ stamp }) => !stamp);
  const moved = await movedInBase(work, seen);
  const steps = seen.map(({ path, from, before, after }) => {
    // Once the base has the new name too, the rename is no longer the thread's.
    const isRenamed = from !== undefined && !baseIn(work, path);
    const given = isRenamed ? from : path;
    const origin = moved.get(given) ?? given;
    return {
      ...(isRenamed ? { path, from: origin } : { path: origin }),
      before,
      after: baseIn(work, origin),
      into: after,
    };
  });
  const carried = await carry(work.store, work.root, steps, 'change');
  return steps.map(({ into: _, ...step }) => ({ ...step, before: step.after, after: carried.get(step.path) ?? null }));
}

/** Git writes a file again in an update, with the line ends of the checkout. That is no change. */
async function withoutLineEnds({ store, root }: Work, changes: CountedChange[]): Promise<CountedChange[]> {
  const suspects = changes.filter(
    ({ before, after, lines }) => before?.mode === after?.mode && lines && lines.added === lines.removed,
  );
  const names = suspects.map(({ path }) => path);
  const converted = root ? await convertedIn(store.git, root, names) : new Set();
  const same = new Set<Change>();
  await store.reading(async (read) => {
    for (const change of suspects) {
      const { path, before, after } = change;
      if (!converted.has(path) || !before || !after) continue;
      if (withLf(await read(before.id)).equals(withLf(await read(after.id)))) same.add(change);
    }
  });
  return changes.filter((change) => !same.has(change));
}

/** From what the user knows to what is there now. A renamed file is a deletion and an addition. */
async function newsIn(work: Work, seen: SeenFile[]): Promise<CountedChange[]> {
  const known = new Map<string, Entry | null>();
  const carried = await onPresentBase(work, seen);
  for (const { from } of carried) if (from) known.set(from, null);
  for (const { path, after } of carried) known.set(path, after);
  const changed = [...known]
    .map(([path, before]) => ({ path, before, after: work.files.get(path) ?? null }))
    .filter(({ before, after }) => !sameEntry(before, after));
  const counted = changed.length > 0 ? await work.store.diff(...(await treesOf(work.store, changed))) : [];
  const unseen = [...work.changes.values()].filter(({ path }) => !known.has(path));
  return [...unseen, ...(await withoutLineEnds(work, counted))];
}

/** The work's files, and those whose seen change has gone, each with what is new in it. */
export async function withNews(work: Work, seen: SeenFile[]): Promise<Omit<ReviewFile, 'isGenerated'>[]> {
  const shown = await paired(work.store, [...work.changes.values()]);
  if (seen.length === 0) return shown.map((change) => ({ ...change, news: change }));
  const apart = await newsIn(work, seen);
  const joined = await paired(work.store, apart);
  const news = new Map([...apart, ...joined].map((change) => [change.path, change]));
  const listed = new Set(shown.flatMap(({ path, from }) => [path, from]));
  const reverted = joined.filter(({ path }) => !listed.has(path));
  return [
    ...shown.map((change) => ({ ...change, news: news.get(change.path) ?? news.get(change.from ?? '') ?? null })),
    ...reverted.map((each) => ({ path: each.path, before: each.after, after: each.after, lines: null, news: each })),
  ];
}
