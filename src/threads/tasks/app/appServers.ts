import { isWithin, pathKey } from '../../../base/disk/pathKey';
import { Lane } from '../../../base/lanes';
import { type Log, messageOf } from '../../../base/log';
import { type Listener, listListeners, portsHeldBy } from '../../../base/process/listeners';
import { ephemeralPorts, isAmong } from '../../../base/process/portRanges';
import { processExists } from '../../../base/process/processExists';
import { Signal } from '../../../base/signal';
import { Throttle } from '../../../base/throttle';
import type { Server } from '../../../model/forks/app';
import type { Timings } from '../../live/timings';
import type { Catalog } from '../../status/catalog';
import type { Task } from '../../storage/fileFormats';
import type { Jobs } from '../jobs/jobs';
import type { Registry } from '../registry';
import type { Owned, TaskProcesses } from '../worktrees/taskProcesses';

const LOOK_MS = 1000;

interface Parts {
  catalog: Catalog;
  isKeeper: boolean;
  jobs: Jobs;
  log: Log;
  processes: TaskProcesses;
  registry: Registry;
  timings: Timings;
}

/** `holders` listen, and `all` are every process of the task. */
type Found = { server: Server | null; holders: Owned[]; all: Owned[] };

const keyOf = (listeners: Listener[]): string => JSON.stringify(listeners);

/**
 * Which server each task has, as the system says: a socket that listens, held by one of the task's processes. Nothing
 * is stored, so every window finds the same. It looks again only while a task has a turn or a process running.
 */
export class AppServers {
  /** Fires with the thread's id. */
  readonly onDidChange = new Signal<string>();
  private found = new Map<string, Found>();
  private readonly working = new Set<string>();
  private readonly lane = new Lane();
  private readonly timer: Throttle;
  /** The listeners at the last full look. Null when something has happened since. */
  private seen: string | null = null;
  private state: 'asleep' | 'awake' | 'disposed' = 'asleep';

  constructor(private readonly parts: Parts) {
    const { catalog, jobs, processes, registry, timings } = parts;
    this.timer = new Throttle(Math.min(LOOK_MS, timings.pollMs), () => this.look(false));
    processes.onDidChange.on(() => this.notice());
    jobs.onDidMove.on(({ kind }) => kind === 'app' && this.notice());
    catalog.onDidChange.on((ids) => {
      const tasks = new Set(registry.known().map(({ threadId }) => threadId));
      for (const id of ids) if (this.state === 'awake' && tasks.has(id)) this.noticeTurn(id);
    });
  }

  /** Something of a task's runs, so it will look again. */
  get isWatching(): boolean {
    return this.working.size > 0 || [...this.found.values()].some(({ all }) => all.length > 0);
  }

  /** It answers at once with what was last found, and fires if the system then says otherwise. */
  of(threadId: string): Server | null {
    if (this.wake()) void this.look(true);
    // Windows does not say whose a process is, so an app that was run from here is taken to listen.
    if (process.platform === 'win32' && this.parts.jobs.of('app', threadId)?.stage.type === 'running')
      return { port: this.parts.registry.taskOf(threadId)?.port ?? 0, startedBy: 'app' };
    return this.found.get(threadId)?.server ?? null;
  }

  /** As the system says now. */
  async read(threadId: string): Promise<Server | null> {
    this.wake();
    await this.look(true);
    return this.of(threadId);
  }

  /** The ids of the processes that listen, and of the task's that they descend from, as last found. */
  ancestors(threadId: string): number[] {
    const { all = [], holders = [] } = this.found.get(threadId) ?? {};
    const ids = new Set(holders.map(({ pid }) => pid));
    for (const id of ids) for (const { pid, parent } of all) if (pid === id) ids.add(parent);
    return [...ids];
  }

  /** Ends the task's processes that listen, each with the command that it is part of. */
  async end(task: Task): Promise<void> {
    const [found] = await this.find([task], await listListeners());
    if (!found?.server) return;
    const { all, holders } = found;
    await this.parts.processes.endThese(all.filter(({ group }) => holders.some((holder) => holder.group === group)));
    await this.look(true);
  }

  async dispose(): Promise<void> {
    this.state = 'disposed';
    this.timer.dispose();
    await this.lane.passed;
  }

  /** True if it was asleep, as it is until a screen or a command asks. A keeper has neither. */
  private wake(): boolean {
    if (this.state !== 'asleep' || this.parts.isKeeper) return false;
    this.state = 'awake';
    try {
      this.parts.processes.watch();
    } catch (error) {
      this.parts.log.warn(`Servers that other windows start will show late: ${messageOf(error)}`);
    }
    for (const { threadId } of this.parts.registry.known()) this.noticeTurn(threadId);
    return true;
  }

  private notice(): void {
    this.seen = null;
    if (this.state === 'awake') this.timer.request();
  }

  private noticeTurn(threadId: string): void {
    if (this.parts.catalog.state(threadId).working) {
      this.working.add(threadId);
      this.timer.request();
    } else if (this.working.delete(threadId)) this.notice();
  }

  /** Listing the processes costs far more than listing the sockets, so that waits for a sign of change. Never rejects. */
  private look(isForced: boolean): Promise<void> {
    const looking = this.lane.run(async () => {
      if (this.state !== 'awake') return;
      const listeners = await listListeners();
      const hasLoss = [...this.found.values()].some(({ all }) => all.some(({ pid }) => !processExists(pid)));
      if (!isForced && !hasLoss && this.seen === keyOf(listeners)) return;
      this.seen = keyOf(listeners);
      const tasks = this.parts.registry.all().filter(({ last }) => !last);
      const [before, found] = [this.found, await this.find(tasks, listeners)];
      this.found = new Map(tasks.flatMap(({ threadId }, at) => (found[at] ? [[threadId, found[at]]] : [])));
      for (const id of new Set([...before.keys(), ...this.found.keys()])) {
        const [was, is] = [before, this.found].map((all) => JSON.stringify(all.get(id)?.server ?? null));
        if (was !== is) this.onDidChange.fire(id);
      }
    });
    return looking
      .catch((error: unknown) => this.parts.log.warn(`The tasks' servers were not looked for: ${messageOf(error)}`))
      .finally(() => this.isWatching && this.timer.request());
  }

  private async find(tasks: Task[], listeners: Listener[]): Promise<Found[]> {
    const { catalog, processes } = this.parts;
    const ephemeral = ephemeralPorts();
    const owned = await processes.owned(
      tasks.map(({ threadId, worktree: { folder } }) => ({
        folder,
        worksThere: (id) => id === threadId || isWithin(pathKey(catalog.threads.get(id)?.cwd ?? ''), pathKey(folder)),
      })),
    );
    return Promise.all(
      tasks.map(async (task, at) => {
        const all = owned[at] ?? [];
        // A port that the system chose is a test's or a tool's. Some apps, such as Vite, ignore `PORT` and have their own.
        const wanted = listeners.filter(({ port }) => port === task.port || !isAmong(port, ephemeral));
        const held: (Server & { holder: Owned })[] = [];
        for (const holder of all)
          for (const port of await portsHeldBy(holder.pid, wanted))
            held.push({ port, startedBy: holder.startedBy, holder });
        const best = held.find(({ port }) => port === task.port) ?? held.sort((a, b) => a.port - b.port)[0];
        const server = best ? { port: best.port, startedBy: best.startedBy } : null;
        return { server, all, holders: held.flatMap(({ port, holder }) => (port === best?.port ? holder : [])) };
      }),
    );
  }
}
