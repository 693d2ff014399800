import { mergeSteps } from '../../git/store/merge';
import { withRenames } from '../../git/treeDiff';
import { countsAsOwn, type OwnDifference, otherShares } from '../../model/forks/authorship';
import { RECENT_TURNS } from '../../model/forks/forkPlace';
import type { Change, CountedChange, Entry, Snapshot } from '../../model/forks/snapshot';
import type { Turn } from '../../model/transcript/transcript';
import type { Operations } from '../changes/operations';
import { type LeaveOut, leavingOut, type Reversal } from '../changes/reversal';
import type { Rewinds } from '../changes/rewinds';
import { turnsReversal } from '../changes/turnsReversal';
import { type RecordedTurn, reversed, type ShareParts, sharesOf } from '../snapshots/shares';
import { turnsFrom } from '../snapshots/turnsFrom';
import type { Registry } from './registry';
import { workDifference } from './state/bases';
import type { Standing, Standings } from './state/standings';

/** A thread's own changes, up to the files in `tree`. */
export interface LiveChanges extends OwnDifference {
  /** Null once its worktree is removed. */
  root: string | null;
  tree: string;
  /** A task's changes to `oversized` files. The store has neither side. */
  large?: Change[];
}

/** What turns and forks have changed. */
export interface Changes {
  /** Without what others changed meanwhile. For a running turn, it gives the changes so far. */
  turnChanges(threadId: string, turnId: string): Promise<OwnDifference>;
  /** What a fork changed since its fork point, or how it differs from another fork. */
  forkChanges(threadId: string, againstId?: string): Promise<OwnDifference>;
  /** What a fork changed since its fork point, where a renamed file is one. */
  forkFiles(threadId: string): Promise<CountedChange[]>;
  /** A thread's own changes, up to the files as they are now. */
  liveChanges(threadId: string): Promise<LiveChanges>;
  /** What it takes to revert the turns that a worktree fork's source has had since the fork point. */
  reversalFor(threadId: string, leaveOut?: LeaveOut): Promise<Reversal>;
  hasStartSnapshot(threadId: string, turnId: string): Promise<boolean>;
  /** Call it when the user starts to type a message for this folder. Never rejects. */
  prepareSnapshot(cwd: string): Promise<void>;
  /** One file of a snapshot. */
  read(store: string, id: string): Promise<Uint8Array>;
}

type Parts = ShareParts & { operations: Operations; registry: Registry; rewinds: Rewinds; standings: Standings };

export function changes(parts: Parts): Changes {
  const { catalog, transcripts, records, snapshots, recorder, registry } = parts;
  /** A task has the same standing for as long as its files and its base are the same. */
  const works = new WeakMap<Standing, LiveChanges>();

  /**
   * The turns' own changes, as a diff whose right side is `latest` and whose left side is `latest` with those changes
   * taken out.
   */
  async function ownDifference(threadId: string, recorded: RecordedTurn[], latest: Snapshot): Promise<OwnDifference> {
    const { turns } = await sharesOf(parts, threadId, recorded);
    const store = snapshots.store(latest.store);
    const shares = turns.flatMap((turn) => turn.shares);
    const facts = {
      store: latest.store,
      oversized: [...new Set([...latest.oversized, ...turns.flatMap(({ oversized }) => oversized)])],
      approximate: recorded.some(({ start, end }) => start.approximate || end.approximate),
      shares: otherShares(shares),
    };
    const own = shares.filter(({ author, path }) => countsAsOwn(author) && !facts.oversized.includes(path));
    const [only] = recorded;
    if (own.length === 0 || (recorded.length === 1 && only?.end === latest && own.every(({ lines }) => lines)))
      return { ...facts, changes: own.map(({ author: _, ...change }) => change) };
    const steps = new Map<string, Change[]>();
    for (const share of own) steps.set(share.path, [reversed(share), ...(steps.get(share.path) ?? [])]);
    const now = await store.entriesIn(latest.tree);
    const before: [string, Entry | null][] = [];
    const entangled: string[] = [];
    await store.reading(async (read) => {
      for (const [name, back] of steps) {
        const merged = await mergeSteps(store, read, back, now.get(name) ?? null);
        // If somebody else has since changed the same lines, the turns' change cannot be taken out alone, so the diff
        // starts from the file as it was before them.
        before.push([name, typeof merged === 'string' ? (back.at(-1)?.after ?? null) : merged]);
        if (typeof merged === 'string') entangled.push(name);
      }
    });
    const changes = await store.diff(await store.treeOf(before, latest.tree), latest.tree);
    return { ...facts, changes, ...(entangled.length > 0 && { entangled }) };
  }

  /** A thread with no worktree shares its folder, so only the snapshots of its own turns tell what it did. */
  async function ownTurns(threadId: string, soFar: boolean): Promise<{ recorded: RecordedTurn[]; latest: Snapshot }> {
    const turns = (await transcripts.read(threadId)).filter((turn) => !turn.inherited);
    const files = await Promise.all(turns.map(({ id }) => recorder.filesOf(threadId, id)));
    const edges = files.flatMap((each) => [each?.start ?? null, each?.end ?? null]);
    const last = edges.findLast((edge) => edge !== null);
    if (!last) throw new Error(`“${catalog.title(threadId)}” has no worktree, and no snapshots of its own turns.`);
    const latest = soFar ? await snapshots.take(last.root) : last;
    const recorded = turns.flatMap((turn, at): RecordedTurn | [] => {
      // The nearest snapshots stand in for those that a turn lacks.
      const start = edges.slice(0, 2 * at + 1).findLast((edge) => edge !== null);
      const end = edges.slice(2 * at + 1).find((edge) => edge !== null) ?? latest;
      return start?.root === latest.root && end.root === latest.root ? { ...files[at], turn, start, end } : [];
    });
    return { recorded, latest };
  }

  async function latestOf(threadId: string): Promise<Snapshot> {
    const task = records.tasks.get(threadId);
    return task ? registry.filesOf(task) : (await ownTurns(threadId, false)).latest;
  }

  async function threadChanges(threadId: string, soFar: boolean): Promise<LiveChanges> {
    const task = records.tasks.get(threadId);
    if (!task) {
      const { recorded, latest } = await ownTurns(threadId, soFar);
      return { ...(await ownDifference(threadId, recorded, latest)), root: latest.root, tree: latest.tree };
    }
    const standing = soFar && !task.last && (await parts.standings.of(task));
    const known = standing && works.get(standing);
    if (known) return known;
    const files = await registry.filesOf(task);
    const place = { root: task.last ? null : task.worktree.folder, tree: files.tree };
    if (!standing)
      return {
        ...(await snapshots.difference({ ...task.base, tree: await registry.baseOf(task, files) }, files)),
        ...place,
      };
    const work = {
      ...(await workDifference(parts, task, files, standing)),
      approximate: task.base.approximate,
      ...place,
    };
    works.set(standing, work);
    return work;
  }

  return {
    read: (store, id) => snapshots.read(store, id),
    prepareSnapshot: (cwd) => recorder.prepare(cwd),
    hasStartSnapshot: async (threadId, turnId) => Boolean((await recorder.filesOf(threadId, turnId))?.start),

    async turnChanges(threadId, turnId) {
      const { start, end: ended, ...facts } = (await recorder.filesOf(threadId, turnId)) ?? {};
      const turn = start && (await turnsFrom(transcripts, threadId, turnId, 2))?.turns[0];
      const end = ended ?? (start && turn?.status === 'running' ? await snapshots.take(start.root) : null);
      if (start && end && turn) return ownDifference(threadId, [{ ...facts, turn, start, end }], end);
      throw new Error(
        'That turn has no snapshots. They are taken in a Git repository, while this window runs or shows the thread.',
      );
    },

    forkChanges: async (threadId, againstId) =>
      againstId
        ? snapshots.difference(await latestOf(againstId), await latestOf(threadId))
        : threadChanges(threadId, false),

    async forkFiles(threadId) {
      const { store: name, changes } = await threadChanges(threadId, false);
      if (changes.every(({ before }) => before) || changes.every(({ after }) => after)) return changes;
      const store = snapshots.store(name);
      const treeOf = (side: 'before' | 'after'): Promise<string> =>
        store.treeOf(
          changes.flatMap((change): [string, Entry | null][] => (change[side] ? [[change.path, change[side]]] : [])),
        );
      return withRenames(store.git, store.call, await Promise.all([treeOf('before'), treeOf('after')]), changes);
    },

    liveChanges: (threadId) => threadChanges(threadId, true),

    async reversalFor(threadId, leaveOut) {
      const task = registry.require(threadId);
      const own = catalog.threads.get(await catalog.require(threadId));
      let sourceId = own?.forkedFromId ?? '';
      // After Undo Rewind, the thread is a fork of an earlier thread in the same worktree. The real source is the first
      // ancestor in another folder.
      while (sourceId && catalog.threads.get(sourceId)?.cwd === own?.cwd)
        sourceId = catalog.threads.get(sourceId)?.forkedFromId ?? '';
      const replacedUntil =
        parts.operations.of(task, 'keep').findLast(({ state }) => state !== 'undoing')?.replacedUntil ?? 0;
      // An update has brought the source's earlier turns into the fork, so only those after it can be replaced.
      const since = Math.max(task.base.at, replacedUntil, parts.operations.of(task, 'update').at(-1)?.at ?? 0);
      const later: Turn[] = [];
      for (const turn of sourceId ? await transcripts.read(sourceId, RECENT_TURNS) : []) {
        const end = (await recorder.filesOf(sourceId, turn.id))?.end;
        if (end && end.at > since && end.root === task.sourceRoot) later.push(turn);
      }
      const site = { root: task.sourceRoot, store: task.base.store };
      return leavingOut((await turnsReversal(parts, sourceId, later, site)).reversal, leaveOut);
    },
  };
}
