import { Signal, type Subscription } from '../../base/signal';
import { isSamePoint } from '../../model/forks/forkPlace';
import type { ForkPoint, ThreadStatus, ThreadSummary } from '../../model/thread/thread';
import type { ForkMark } from '../../model/thread/threadView';

/** What a family asks of the catalog. */
interface Kin {
  onDidChange: Signal<string[]>;
  threads: ReadonlyMap<string, ThreadSummary>;
  title(threadId: string): string;
  state(threadId: string): { status: ThreadStatus };
  forkPoint(threadId: string): Promise<ForkPoint | null>;
  startedBy(threadId: string): string[];
  groups(): ReadonlyMap<string, string>;
  backups(): { has(threadId: string): boolean };
}

/** A thread's sub-agents, and its forks and siblings with the turn at which each left its source. */
export class Family {
  readonly onDidChange = new Signal();
  private readonly points = new Map<string, ForkPoint | null>();
  private readonly children = new Set<string>();
  private readonly subscription: Subscription;

  constructor(
    readonly threadId: string,
    private readonly catalog: Kin,
  ) {
    this.subscription = catalog.onDidChange.on((ids) => void this.learn(ids));
  }

  /** Where the thread left its source. It is known a little later than the rest, as it can mean reading that thread. */
  get point(): ForkPoint | null {
    return this.points.get(this.threadId) ?? null;
  }

  /** Unarchived, oldest first. */
  get forks(): ForkMark[] {
    return this.members(this.threadId);
  }

  /** The forks made at the same turn as this thread, or the attempts started with it. It is among them. */
  get siblings(): ForkMark[] {
    if (this.attempts.length > 0) return this.marksOf(this.attempts);
    const all = this.members(this.catalog.threads.get(this.threadId)?.forkedFromId);
    const { point } = this;
    return point ? all.filter(({ id }) => isSamePoint(this.points.get(id), point)) : [];
  }

  get subagents(): Omit<ForkMark, 'point'>[] {
    const { catalog } = this;
    return [...this.children]
      .sort()
      .flatMap((id) =>
        catalog.threads.has(id) ? { id, title: catalog.title(id), status: catalog.state(id).status } : [],
      );
  }

  /** The threads that it has handed work to, oldest first. */
  get started(): ForkMark[] {
    return this.marksOf(this.catalog.startedBy(this.threadId));
  }

  /** Reads the fork points of those threads that are relatives. One that cannot be read stays unknown. */
  async learn(ids: Iterable<string> = this.catalog.threads.keys()): Promise<void> {
    const { threads } = this.catalog;
    const sourceId = threads.get(this.threadId)?.forkedFromId;
    const changed = [...ids];
    const relatives = changed.filter((id) => {
      if (threads.get(id)?.parentThreadId === this.threadId) this.children.add(id);
      const from = threads.get(id)?.forkedFromId;
      return this.points.has(id) || (from && (from === this.threadId || from === sourceId));
    });
    for (const id of relatives) this.points.set(id, await this.catalog.forkPoint(id).catch(() => null));
    const others = [...this.attempts, ...this.catalog.startedBy(this.threadId)];
    if (relatives.length > 0 || changed.some((id) => others.includes(id))) this.onDidChange.fire();
  }

  dispose(): void {
    this.subscription.dispose();
  }

  private get attempts(): string[] {
    const groups = this.catalog.groups();
    const own = groups.get(this.threadId);
    return own ? [...groups].flatMap(([id, group]) => (group === own ? id : [])) : [];
  }

  private members(sourceId: string | null | undefined): ForkMark[] {
    const backups = this.catalog.backups();
    const isMember = (id: string): boolean =>
      this.catalog.threads.get(id)?.forkedFromId === sourceId && !backups.has(id);
    return this.marksOf([...this.points.keys()].filter(isMember));
  }

  private marksOf(ids: string[]): ForkMark[] {
    return ids
      .flatMap((id): ThreadSummary | [] => this.catalog.threads.get(id) ?? [])
      .filter(({ id, archived }) => !archived || id === this.threadId)
      .sort((a, b) => a.createdAt - b.createdAt || (a.id < b.id ? -1 : 1))
      .map(({ id, title }) => ({
        id,
        title,
        status: this.catalog.state(id).status,
        point: this.points.get(id) ?? null,
      }));
  }
}
