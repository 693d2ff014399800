import { randomInt } from 'node:crypto';
import path from 'node:path';
import { isWithin, pathKey } from '../../../base/disk/pathKey';
import { type Log, messageOf } from '../../../base/log';
import { ephemeralPorts, isAmong, isFree, type PortRange } from '../../../base/process/portRanges';
import type { Surroundings } from '../../../codex/threadConfig';
import { taskHolding } from '../../changes/lineage';
import type { Task } from '../../storage/fileFormats';
import { PORTS } from '../../storage/portFormat';
import { RecordStore } from '../../storage/recordStore';

const KEY = 'all';
/** Few programs have a usual port here. */
const PREFERRED: PortRange = [20_000, 26_999];
/** The highest port that browsers refuse is 10080. */
const ALLOWED: PortRange = [10_081, 65_535];

/** The ports that may be given, best first. Each range begins at random, as other users of the machine have lists of their own. */
export function* portsToTry(ephemeral: PortRange): Generator<number> {
  for (const [[first, last], spares] of [
    [PREFERRED, true],
    [ALLOWED, true],
    // Some systems hand out every port.
    [PREFERRED, false],
  ] as const) {
    const count = last - first + 1;
    for (let tried = 0, start = randomInt(count); tried < count; tried++) {
      const port = first + ((start + tried) % count);
      if (!spares || !isAmong(port, ephemeral)) yield port;
    }
  }
}

/** Gives each worktree a port that no other has, in any Codex home, until its task's record goes. */
export class Ports {
  private readonly store: RecordStore<Record<string, number>>;

  constructor(
    storage: string,
    private readonly tasks: RecordStore<Task>,
    private readonly log: Log,
    private readonly candidates: () => Iterable<number> = () => portsToTry(ephemeralPorts()),
  ) {
    this.store = new RecordStore(path.dirname(storage), PORTS, log.warn);
    tasks.onDidChange.on((task) => task.port && !tasks.values().includes(task) && this.release(task.worktree.folder));
  }

  /** A task from an earlier release gets its port here. */
  async of({ threadId, worktree, port: known }: Task): Promise<number> {
    if (known) return known;
    const port = await this.give(worktree.folder);
    await this.tasks.update(threadId, (now) =>
      now?.worktree.folder === worktree.folder && !now.port ? { ...now, port } : undefined,
    );
    return port;
  }

  /** The same folder always gets the same port. */
  async give(folder: string): Promise<number> {
    let given = this.store.get(KEY)?.[folder];
    for (const port of given ? [] : this.candidates()) {
      const isTaken = (all: Record<string, number> | null): boolean =>
        Object.values(all ?? {}).includes(port) || this.tasks.values().some((task) => task.port === port);
      if (isTaken(this.store.get(KEY)) || !(await isFree(port))) continue;
      await this.store.update(KEY, (all) => {
        given = all?.[folder];
        if (given || isTaken(all)) return undefined;
        given = port;
        return { ...all, [folder]: port };
      });
      if (given) break;
    }
    if (!given) throw new Error('No port is free for the task.');
    return given;
  }

  /** `use` records the task with its port. If that fails, the port is free again. */
  async forNew<T>(folder: string, use: (port: number) => Promise<T>): Promise<T> {
    return use(await this.give(folder)).catch(async (error: unknown) => {
      await this.release(folder);
      throw error;
    });
  }

  /** What a thread or a terminal in this folder is told. A new task's thread starts before the task has its record. */
  readonly surroundings = async (cwd: string | null): Promise<Surroundings> => {
    if (!cwd) return { env: {} };
    this.tasks.refresh();
    const task = taskHolding(this.tasks, cwd);
    const port = task
      ? await this.of(task)
      : Object.entries(this.store.get(KEY) ?? {}).find(([folder]) => isWithin(pathKey(cwd), pathKey(folder)))?.[1];
    return { env: port ? { PORT: String(port) } : {} };
  };

  dispose(): Promise<void> {
    return this.store.dispose();
  }

  /** The record may only have moved to another thread, or have been rewritten by a newer release. Never rejects. */
  async release(folder: string): Promise<void> {
    const without = (all: Record<string, number> | null): Record<string, number> | undefined => {
      this.tasks.refresh();
      if (!all?.[folder] || taskHolding(this.tasks, folder) || this.tasks.newer().length > 0) return undefined;
      return Object.fromEntries(Object.entries(all).filter(([each]) => each !== folder));
    };
    if (this.store.get(KEY)?.[folder])
      await this.store.update(KEY, without).catch((error: unknown) => this.log.warn(messageOf(error)));
  }
}
