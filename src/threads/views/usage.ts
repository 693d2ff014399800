import { isWithin, pathKey } from '../../base/disk/pathKey';
import type { ThreadSummary } from '../../model/thread/thread';
import {
  CHART_DAYS,
  chartOf,
  type Spent,
  startOfDay,
  sumOf,
  type ThreadTokens,
  type TokenChart,
  type Tokens,
} from '../../model/thread/tokens';
import type { RolloutHome } from '../../rollouts/rolloutHome';
import type { Projects } from '../status/projects';
import type { Registry } from '../tasks/registry';

export interface UsageQuery {
  threadId?: string;
  /** Only the threads of this one's workspace count. */
  projects?: Projects;
  since?: number;
}

/** Tokens, from the rollouts, so that every client's threads count. Each answer counts in the one thread that asked for it. */
export class Usage {
  constructor(private readonly parts: { home: RolloutHome; registry: Registry }) {}

  /** Looks for new threads first. The other methods go by the list as it is. */
  async total({ threadId, projects, since = 0 }: UsageQuery): Promise<Tokens> {
    await this.parts.home.catchUp();
    const all = threadId === undefined ? this.activeSince(since) : this.workersOf(threadId);
    return sumOf((await this.spentBy(projects ? await projects.ours(all) : all, since)).flat());
  }

  async today(now: number): Promise<Tokens> {
    const since = startOfDay(now);
    return sumOf((await this.spentBy(this.activeSince(since), since)).flat());
  }

  async ofThread(threadId: string): Promise<ThreadTokens> {
    const spent = (await this.spentBy(this.workersOf(threadId), 0)).flat();
    const turns: ThreadTokens['turns'] = {};
    for (const each of spent) if (each.turnId) turns[each.turnId] = sumOf([each, turns[each.turnId] ?? []].flat());
    return { all: sumOf(spent), fixes: sumOf(spent.filter(({ isFix }) => isFix)), turns };
  }

  async chart(projects: Projects, now: number): Promise<TokenChart> {
    const since = startOfDay(now, CHART_DAYS - 1);
    const threads = this.activeSince(since);
    const [spent] = await Promise.all([this.spentBy(threads, since), projects.ours(threads)]);
    return chartOf(
      threads.map(({ cwd }, at) => ({ project: projects.of(cwd).name, spent: spent[at] ?? [] })),
      now,
    );
  }

  private activeSince(since: number): ThreadSummary[] {
    const active: ThreadSummary[] = [];
    for (const thread of this.parts.home.threads.values()) if (thread.updatedAt >= since) active.push(thread);
    return active;
  }

  /** The thread and its sub-agents. A task also has the threads that had its worktree before, as after a rewind by a fork. */
  private workersOf(threadId: string): ThreadSummary[] {
    const { threads } = this.parts.home;
    const folder = this.parts.registry.taskOf(threadId)?.worktree.folder;
    const workers = new Set([threads.get(threadId)]);
    for (const each of workers) {
      const source = threads.get(each?.forkedFromId ?? '');
      if (folder && source?.cwd && isWithin(pathKey(source.cwd), pathKey(folder))) workers.add(source);
    }
    const subagents = [...threads.values()].filter(({ parentThreadId }) => parentThreadId !== null);
    for (const each of workers)
      for (const other of subagents) if (other.parentThreadId === each?.id) workers.add(other);
    return [...workers].filter((each) => each !== undefined);
  }

  /** One file is open at a time. */
  private async spentBy(threads: ThreadSummary[], since: number): Promise<Spent[][]> {
    const all: Spent[][] = [];
    for (const { id } of threads) all.push((await this.parts.home.spending.of(id)).filter(({ at }) => at >= since));
    return all;
  }
}
