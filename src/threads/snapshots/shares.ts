// Cuts what changed during a turn into shares, and asks `authorOf` whose each one is.

import path from 'node:path';
import { isWithin, pathKey } from '../../base/disk/pathKey';
import type { Log } from '../../base/log';
import { arrivals } from '../../git/arrivals';
import type { Git } from '../../git/git';
import { committedFiles } from '../../git/store/committedFiles';
import { mergeSteps } from '../../git/store/merge';
import type { Store } from '../../git/store/store';
import { type Author, authorOf, cutAtSaves, type Evidence } from '../../model/forks/authorship';
import { withEdits } from '../../model/forks/edits';
import { type Change, type CountedChange, type Entry, type Snapshot, sameEntry } from '../../model/forks/snapshot';
import type { FileChange } from '../../model/transcript/item';
import type { Turn } from '../../model/transcript/transcript';
import type { Catalog } from '../status/catalog';
import type { Transcripts } from '../status/transcripts';
import type { TurnFiles } from '../storage/fileFormats';
import { doingsOf, type Meanwhile, othersBeside, type TurnDoings } from './doings';
import type { FileRecords } from './fileRecords';
import type { SnapshotRecorder } from './snapshotRecorder';
import type { Snapshots } from './snapshots';

export interface ShareParts {
  catalog: Catalog;
  git: Git;
  log: Log;
  recorder: SnapshotRecorder;
  records: FileRecords;
  snapshots: Snapshots;
  transcripts: Transcripts;
}

/** Its `lines` are known only if it is the file's whole change. */
export interface Share extends CountedChange {
  author: Author;
}

export interface RecordedTurn extends Pick<TurnFiles, 'changedAt' | 'saves' | 'threadId'> {
  turn: Turn;
  start: Snapshot;
  end: Snapshot;
}

export interface SharedTurn extends RecordedTurn {
  /** A file's shares are in the order in which they lead from the turn's start to its end. */
  shares: Share[];
  oversized: string[];
  /** The other threads that can have written in the checkout meanwhile. */
  rivals: string[];
}

type Stretch = Change & Pick<Evidence, 'source' | 'holdsEdit'>;

/** By file, what the commits that arrived during a turn changed. */
async function arrivedIn({ git, log }: ShareParts, store: Store, { start, end }: RecordedTurn): Promise<Change[]> {
  const changes: Change[] = [];
  try {
    for (const [from, to] of await arrivals(git, start, end)) {
      const before = await committedFiles(git, store, start, from);
      changes.push(...(await store.diff(before.tree, (await committedFiles(git, store, end, to)).tree)));
    }
  } catch (error) {
    // The checkout or the commits may have gone since. What came with them is then not known.
    log.warn(`The commits of a turn could not be read: ${String(error)}`);
  }
  return changes;
}

/** Cuts one file's change at the user's saves, and takes the commits and the turn's edits out of what lies between. */
async function stretchesOf(
  store: Store,
  read: Store['read'],
  saved: ReturnType<typeof cutAtSaves>,
  known: { arrived: Change[]; edits: FileChange[] },
): Promise<Stretch[]> {
  let { arrived, edits } = known;
  const textOf = async (entry: Entry | null): Promise<string | null> => entry && String(await read(entry.id));
  const stretches: Stretch[] = [];
  for (const { path: name, before, after, saved: isSave } of saved) {
    let from = before;
    const reach = (to: Entry | null, source: Stretch['source']): void => {
      if (!sameEntry(from, to)) stretches.push({ path: name, before: from, after: to, source, holdsEdit: false });
      from = to;
    };
    if (isSave) reach(after, 'save');
    if (!isSave && arrived.length > 0) {
      const [merged, again] = [
        await mergeSteps(store, read, arrived, from),
        await mergeSteps(store, read, arrived, after),
      ];
      // If the file can still take the commits' change, it did not get it here. `git reset --soft` changes no file.
      if (typeof again === 'string' || sameEntry(again, after)) {
        reach(typeof merged === 'string' ? after : merged, 'commit');
        arrived = [];
      }
    }
    if (edits.length > 0 && !sameEntry(from, after)) {
      const target = await textOf(after);
      const { text, made } = withEdits(await textOf(from), target, edits);
      const mode = (from ?? after)?.mode ?? '100644';
      if (made > 0 && text === target) reach(after && { ...after, mode }, 'edit');
      else if (made > 0) reach(text === null ? null : { mode, id: await store.write(Buffer.from(text)) }, 'edit');
      edits = edits.slice(made);
    }
    reach(after, null);
  }
  return stretches.map((each) => ({ ...each, holdsEdit: edits.length > 0 }));
}

async function sharesIn(
  parts: ShareParts,
  recorded: RecordedTurn,
  changes: CountedChange[],
  doers: TurnDoings[],
  others: TurnDoings[],
): Promise<Share[]> {
  const { start, end, saves = [], changedAt = [] } = recorded;
  const store = parts.snapshots.store(start.store);
  const arrived = await arrivedIn(parts, store, recorded);
  const allEdits = doers.flatMap(({ edits }) => edits);
  const own = { edited: new Set(allEdits.map(({ file }) => file)), writers: doers.flatMap(({ writers }) => writers) };
  const times = new Map(changedAt);
  return store.reading(async (read) => {
    const shares: Share[] = [];
    for (const change of changes) {
      const file = pathKey(path.join(start.root, change.path));
      const edits = allEdits.filter((edit) => edit.file === file);
      const saved = cutAtSaves(change, saves, end.at);
      const known = {
        arrived: arrived.filter((each) => each.path === change.path),
        edits: edits.map((edit) => edit.change),
      };
      const stretches = await stretchesOf(store, read, saved, known);
      // A file's time is that of its last write, and says nothing of the rest if that was a save or an edit.
      const time = times.get(change.path) ?? null;
      const isTaken =
        time === null || saved.some((each) => each.saved) || edits.some(({ from, to }) => from <= time && time <= to);
      for (const { source, holdsEdit, ...stretch } of stretches) {
        const author = authorOf({ file, source, holdsEdit, at: isTaken ? null : time }, own, others);
        shares.push({ ...stretch, author, lines: stretches.length === 1 ? change.lines : null });
      }
    }
    return shares;
  });
}

/** Says whose each change during a thread's turns is. `beside` has the turns of other threads up to `until`. */
export async function sharesOf(
  parts: ShareParts,
  threadId: string,
  recorded: RecordedTurn[],
  until?: number,
): Promise<{ turns: SharedTurn[]; beside: Meanwhile[] }> {
  const { catalog, snapshots } = parts;
  const asked = recorded.filter(({ start, end }) => until !== undefined || start.tree !== end.tree);
  const [starts, last] = [asked.map(({ start }) => start), until ?? Math.max(...asked.map(({ end }) => end.at))];
  const found = asked.length > 0 ? await othersBeside(parts, threadId, starts, last) : [];
  const beside = found.filter(({ turnId }) => !recorded.some(({ turn }) => turn.id === turnId));
  const turns: SharedTurn[] = [];
  for (const each of recorded) {
    const { turn, start, end } = each;
    const { changes, oversized } = await snapshots.difference(start, end);
    const overlaps = ({ from, to }: { from: number; to: number }): boolean => from < end.at && to > start.at;
    const meanwhile = beside
      .filter(
        (other) => other.threadId !== each.threadId && overlaps(other) && isWithin(other.folder, pathKey(start.root)),
      )
      .map((other) => {
        const edits = other.edits.filter(overlaps);
        return {
          ...other,
          edits,
          edited: new Set(edits.map(({ file }) => file)),
          writers: other.writers.filter(overlaps),
        };
      });
    const strangers = meanwhile.filter(({ isHelper }) => !isHelper);
    const shared = { ...each, oversized, rivals: strangers.map((other) => other.threadId), shares: [] };
    if (changes.length === 0) {
      turns.push(shared);
      continue;
    }
    const cwd = (await catalog.settings(threadId)).cwd ?? start.root;
    const own = await doingsOf(parts, turn, cwd, start.root, { from: start.at, to: end.at });
    const doers = [own, ...meanwhile.filter(({ isHelper }) => isHelper)];
    turns.push({ ...shared, shares: await sharesIn(parts, each, changes, doers, strangers) });
  }
  return { turns, beside };
}

/** The change that takes a share out again. */
export function reversed({ path: name, before, after, lines }: CountedChange): CountedChange {
  return { path: name, before: after, after: before, lines: lines && { added: lines.removed, removed: lines.added } };
}
