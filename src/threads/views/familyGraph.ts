import { Signal, type Subscription } from '../../base/signal';
import type { Lane, TurnDetail } from '../../model/board/forkGraph';
import { branchWords, isCommitted } from '../../model/forks/branch';
import { ownWords } from '../../model/thread/prompt';
import type { ThreadSummary } from '../../model/thread/thread';
import { isInventedTurnId } from '../../model/transcript/transcript';
import type { TurnHead } from '../../rollouts/history/outline';
import type { RolloutHome } from '../../rollouts/rolloutHome';
import type { Catalog } from '../status/catalog';
import type { Files } from '../tasks/files';
import type { TaskViews } from '../tasks/state/taskViews';

const PROMPT_CHARACTERS = 2000;

interface Parts {
  catalog: Catalog;
  files: Files;
  home: RolloutHome;
  taskViews: TaskViews;
}

/** A thread's turns after `base`, which another thread has too, as they stood when its summary was `of`. */
interface Outline {
  of: ThreadSummary;
  base: TurnHead | null;
  heads: TurnHead[];
}

/** All the threads that are related to one by forks, or as attempts, each with the turns that are its own. */
export class FamilyGraph {
  readonly onDidChange = new Signal();
  private readonly outlines = new Map<string, Outline>();
  private members = new Set<string>();
  private current: Promise<Lane[]> | null = null;
  private readonly subscriptions: Subscription[];

  constructor(
    private readonly parts: Parts,
    readonly threadId: string,
  ) {
    const { catalog, files, taskViews } = parts;
    const notice = (ids: string[]): void => {
      const isKin = (id: string): boolean =>
        this.members.has(id) || this.members.has(catalog.threads.get(id)?.forkedFromId ?? '');
      if (!ids.some(isKin)) return;
      this.current = null;
      this.onDidChange.fire();
    };
    this.subscriptions = [
      catalog.onDidChange.on(notice),
      ...[files.rewinds, taskViews].map(({ onDidChange }) => onDidChange.on((id) => notice([id]))),
    ];
  }

  /** Each comes after the one that it leaves. It is the same list for as long as nothing has changed. */
  lanes(): Promise<Lane[]> {
    this.current ??= this.read();
    return this.current;
  }

  async detail(threadId: string, turnId: string): Promise<TurnDetail> {
    const { files, home } = this.parts;
    const [prompt, changed] = await Promise.all([
      home.readPrompt(threadId, turnId),
      files.turnChanges(threadId, turnId).catch(() => null),
    ]);
    const paths = changed?.changes.map(({ path }) => path) ?? null;
    const unknown = changed?.shares?.unknown ?? [];
    return {
      threadId,
      turnId,
      prompt: ownWords(prompt ?? '').slice(0, PROMPT_CHARACTERS),
      files: paths,
      ...(unknown.length > 0 && { unknown }),
    };
  }

  dispose(): void {
    for (const subscription of this.subscriptions) subscription.dispose();
  }

  /** Each comes after its source. A backup comes before the other forks, so that dropped turns are drawn in its lane. */
  private relatives(backups: ReadonlySet<string>): ThreadSummary[] {
    const { catalog } = this.parts;
    const line = new Set([this.threadId]);
    for (const id of line) line.add(catalog.threads.get(catalog.threads.get(id)?.forkedFromId ?? '')?.id ?? id);
    const first = [...line].at(-1) ?? '';
    const groups = catalog.groups();
    const below = new Map<string | null, ThreadSummary[]>();
    for (const thread of catalog.threads.values()) {
      const isRoot = thread.id === first || (groups.has(first) && groups.get(thread.id) === groups.get(first));
      const source = isRoot ? null : thread.forkedFromId;
      if (isRoot || source) below.set(source, [...(below.get(source) ?? []), thread]);
    }
    const rank = ({ id }: ThreadSummary): number => Number(!backups.has(id));
    const from = (source: string | null): ThreadSummary[] =>
      (below.get(source) ?? [])
        .sort((a, b) => rank(a) - rank(b) || a.createdAt - b.createdAt || (a.id < b.id ? -1 : 1))
        .flatMap((thread) => [thread, ...from(thread.id)]);
    return from(null);
  }

  private async read(): Promise<Lane[]> {
    const { catalog } = this.parts;
    const backups = catalog.backups();
    const relatives = this.relatives(backups);
    this.members = new Set([this.threadId, ...relatives.map(({ id }) => id)]);
    const lanes = new Map<string, Lane>();
    /** By turn, the place at which a fork made after it leaves. */
    const places = new Map<string, NonNullable<Lane['from']>>();
    const placeAt = (lane: Lane | undefined, depth: number): Lane['from'] =>
      lane?.from && depth <= lane.depth
        ? placeAt(lanes.get(lane.from.id), depth)
        : ((lane && { id: lane.id, after: Math.min(depth - lane.depth, lane.turns.length) }) ?? null);
    for (const thread of relatives) {
      const { id, title } = thread;
      const source = lanes.get(thread.forkedFromId ?? '');
      // An id that we invented means nothing in another file, so such a fork is placed by counting.
      const isShared = (head: TurnHead): boolean =>
        head.inherited && (isInventedTurnId(head.id) ? source !== undefined : places.has(head.id));
      const outline = await this.outlineOf(thread, isShared);
      const shared = outline.heads.findLastIndex(isShared);
      const base = outline.heads[shared] ?? outline.base;
      const counted = base && !places.has(base.id) ? ((await catalog.forkPoint(id))?.inheritedTurns ?? 0) : 0;
      const from = places.get(base?.id ?? '') ?? placeAt(source, counted);
      const { lastTurn } = catalog.state(id);
      const turns = outline.heads
        .slice(shared + 1)
        .map((head) => ({ id: head.id, status: head.status === 'running' ? (lastTurn ?? head.status) : head.status }));
      for (const [at, turn] of turns.entries())
        if (!isInventedTurnId(turn.id)) places.set(turn.id, { id, after: at + 1 });
      const depth = from ? (lanes.get(from.id)?.depth ?? 0) + from.after : 0;
      const state = backups.has(id) ? 'rewound' : this.stateOf(thread);
      const branch = !state || state === 'committed' ? this.parts.taskViews.brief(id)?.branch : null;
      const where = branchWords(branch).join(' · ');
      const hasLanded = state === 'committed' && branch?.place === 'landed';
      lanes.set(id, { id, title, state, from, depth, turns, ...(where ? { where, hasLanded } : {}) });
    }
    return [...lanes.values()];
  }

  /** After a change it reads back only as far as a turn that it knew to have ended. */
  private async outlineOf(thread: ThreadSummary, isShared: (head: TurnHead) => boolean): Promise<Outline> {
    const last = this.outlines.get(thread.id);
    const known = last && (!last.base || isShared(last.base)) ? last : undefined;
    if (known?.of === thread) return known;
    const ended = new Map(known?.heads.flatMap(({ id, status }, at) => (status === 'running' ? [] : [[id, at]])));
    const { heads, after } = await this.parts.home.heads(thread.id, (head) => ended.has(head.id) || isShared(head));
    const at = ended.get(after?.id ?? '');
    const outline =
      known && at !== undefined
        ? { of: thread, base: known.base, heads: [...known.heads.slice(0, at + 1), ...heads] }
        : { of: thread, base: after, heads };
    this.outlines.set(thread.id, outline);
    return outline;
  }

  private stateOf({ id, archived }: ThreadSummary): Lane['state'] {
    const { catalog, files, taskViews } = this.parts;
    const { status } = catalog.state(id);
    if (status !== 'idle') return status;
    if (files.keepStates.of(id, true)?.type === 'kept') return 'kept';
    if (isCommitted(taskViews.brief(id)?.branch)) return 'committed';
    return archived ? 'archived' : null;
  }
}
