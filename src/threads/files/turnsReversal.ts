// Works out which of the changes made during some turns are those turns' to take back.
import path from 'node:path';
import { isWithin, pathKey } from '../../base/pathKey';
import { realPath } from '../../base/realPath';
import { RECENT_TURNS } from '../../model/forks/forkPlace';
import { type Doubts, isTakenBack, isTheirs, type Rewind, type Writes } from '../../model/forks/rewind';
import { type Change, type CountedChange, changesOf, type Snapshot } from '../../model/forks/snapshot';
import { mayWriteAnything } from '../../model/transcript/item';
import type { Turn } from '../../model/transcript/transcript';
import type { FileParts } from './files';
import { type Reversal, reversalOf } from './reversal';

type Parts = FileParts<'catalog' | 'recorder' | 'records' | 'rewinds' | 'snapshots' | 'transcripts'>;

/** A turn of another thread. */
interface Meanwhile extends Writes {
  threadId: string;
  /** It is a sub-agent's, whose doings are its parent's. */
  isHelper: boolean;
  folder: string;
  from: number;
  to: number;
}

/** Its `edited` files are absolute, and have no link in them. */
async function writesOf({ items, status }: Turn, cwd: string): Promise<Writes> {
  const changes = items.flatMap((item) => (item.type === 'edit' ? item.changes : []));
  const names = changes.flatMap((change) => [change.path, change.movedTo ?? change.path]);
  const files = await Promise.all(names.map((name) => realPath(path.resolve(cwd, name))));
  // Codex 0.177 reports a command a moment after starting it, and records it only when it ends.
  const opaque = status !== 'completed' || items.some(mayWriteAnything);
  return { edited: new Set(files.map(pathKey)), opaque };
}

/** For each rewind that dropped the turns after this one, the changes that it could not make. No turn has those any more. */
function leftAfter(rewinds: Rewind[], turnId: string): CountedChange[][] {
  return rewinds
    .filter(
      ({ conversation, keptTurnId, stage }) => conversation !== 'stay' && keptTurnId === turnId && stage === 'made',
    )
    .map(({ step }) => (step?.conflicts ?? []).filter(({ reason }) => reason !== 'unignored').flatMap(changesOf))
    .map((changes) => changes.map((change) => ({ ...change, lines: null })));
}

/** The thread, and those from which it has inherited turns. */
function withSources({ catalog }: Parts, threadId: string): string[] {
  const ids = new Set([threadId]);
  for (const id of ids) ids.add(catalog.threads.get(id)?.forkedFromId ?? id);
  return [...ids];
}

/** The turns of other threads in these checkouts since a time. */
async function othersSince(parts: Parts, threadId: string, own: Turn[], starts: Snapshot[]): Promise<Meanwhile[]> {
  const { catalog, records, transcripts } = parts;
  await catalog.refresh();
  const since = Math.min(...starts.map(({ at }) => at));
  const kin = withSources(parts, threadId);
  const found: Meanwhile[] = [];
  for (const { id, cwd, updatedAt } of [...catalog.threads.values()]) {
    const isHelper = catalog.lineage(id).some((parent) => parent !== id && kin.includes(parent));
    if (!cwd || id === threadId || (updatedAt < since && !catalog.state(id).working)) continue;
    const folder = await realPath(cwd);
    if (!starts.some(({ root }) => isWithin(pathKey(folder), pathKey(root)))) continue;
    for (const turn of await transcripts.read(id, RECENT_TURNS)) {
      const writes = await writesOf(turn, cwd);
      if (turn.inherited || own.some((each) => each.id === turn.id) || !(writes.opaque || writes.edited.size)) continue;
      const { start, end } = records.turns.get(turn.id) ?? {};
      const to = end?.at ?? turn.endedAt ?? (turn.status === 'running' ? Date.now() : updatedAt);
      found.push({ ...writes, threadId: id, isHelper, folder, from: start?.at ?? turn.startedAt ?? to, to });
    }
  }
  return found;
}

/** What it takes to get a thread's turns, given oldest first, out of a checkout of the repository whose `store` is named. */
export async function turnsReversal(
  parts: Parts,
  threadId: string,
  turns: Turn[],
  site: { root: string; store: string | null },
): Promise<{ reversal: Reversal; doubts: Doubts }> {
  const { catalog, recorder, rewinds, snapshots } = parts;
  const recorded: { turn: Turn; start: Snapshot; end: Snapshot }[] = [];
  for (const turn of turns) {
    const { start, end } = (await recorder.filesOf(threadId, turn.id)) ?? {};
    if (start?.store === site.store && start.root === end?.root) recorded.push({ turn, start, end });
  }
  const starts = recorded.map(({ start }) => start);
  const others = starts.length > 0 ? await othersSince(parts, threadId, turns, starts) : [];
  const earlier = rewinds.madeIn(site.root);
  const cwd = (await catalog.settings(threadId)).cwd ?? site.root;

  const [oversized, theirs, rivals] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const own: CountedChange[][] = [];
  let rewound = 0;
  for (const { turn, start, end } of recorded) {
    const difference = await snapshots.difference(end, start);
    const meanwhile = others.filter(
      ({ folder, from, to }) => from < end.at && to > start.at && isWithin(pathKey(folder), pathKey(start.root)),
    );
    const doers = [await writesOf(turn, cwd), ...meanwhile.filter(({ isHelper }) => isHelper)];
    const edited = new Set(doers.flatMap((each) => [...each.edited]));
    // A turn from another folder can name its files in a way that no longer leads to them.
    const opaque =
      doers.some((each) => each.opaque) || [...edited].some((file) => !isWithin(file, pathKey(start.root)));
    const strangers = meanwhile.filter(({ isHelper }) => !isHelper);
    const isOpen = (change: Change): boolean => !isTakenBack(earlier, turn.id, change.path);
    const open = difference.changes.filter(isOpen);
    const spared = open.filter((change) =>
      isTheirs(pathKey(path.join(start.root, change.path)), { edited, opaque }, strangers),
    );
    own.push(open.filter((change) => !spared.includes(change)));
    for (const left of leftAfter(earlier, turn.id)) own.push(left.filter(isOpen));
    if (open.length < difference.changes.length) rewound++;
    for (const change of spared) theirs.add(change.path);
    for (const other of strangers) rivals.add(other.threadId);
    for (const name of difference.oversized) oversized.add(name);
  }
  const doubts = {
    unrecorded: turns.length - recorded.length,
    approximate: recorded.filter(({ start, end }) => start.approximate || end.approximate).length,
    rewound,
    committed: recorded.some(({ start, end }) => start.head !== end.head),
    strayHelper: others.some(
      ({ isHelper, from, to }) =>
        isHelper && to > (starts[0]?.at ?? 0) && !recorded.some(({ start, end }) => start.at <= from && to <= end.at),
    ),
    oversized: [...oversized],
    others: [...rivals].map((id) => catalog.title(id)),
    theirs: [...theirs],
  };
  return { reversal: reversalOf(own), doubts };
}
