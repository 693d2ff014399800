import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isWithin } from '../../../base/disk/pathKey';
import { type Log, messageOf } from '../../../base/log';
import { Signal } from '../../../base/signal';
import { family, listProcesses, type Running } from '../../../codex/descendants';
import { killGroup, signalProcess } from '../../../codex/process';
import { nameFor } from '../../../git/store/store';
import { type Started, TASK_PROCESSES } from '../../storage/processFormat';
import { RecordStore } from '../../storage/recordStore';

const MARK = 'CODEX_THREADS_OWNER';
/** How long a process has to end by itself, as Git must in order to remove its locks. */
const PATIENCE_MS = 2000;
const POLL_MS = 50;
/** What the user runs in the task's `terminal` is not among these, as it does not end with the task. */
const PURPOSES = ['app', 'setup', 'cleanup', 'commit', 'action'] as const;

export type Purpose = Started['purpose'];

export type Owned = Running & { startedBy: Purpose | 'turn' };

/** What is needed to start a process for a task. It must get a process group of its own. */
export interface Supervision {
  env: Record<string, string>;
  started(pid: number | undefined): void;
}

/** Asking the system about one group is far cheaper than listing every process. */
function isEmptyGroup(leader: number | undefined): boolean {
  if (leader === undefined || process.platform === 'win32') return false;
  try {
    return !process.kill(-leader, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}

/**
 * The processes that run for a worktree outside Codex, which any window or keeper can end. They are known by a record
 * of their groups and, on Linux, by a variable that also marks those which have left their group.
 */
export class TaskProcesses {
  /** Fires with the worktree's folder, before all of its processes are ended. */
  readonly onWillEndAll = new Signal<string>();
  /** Fires when a process has been put on record or taken off it, by any window once `watch` has been called. */
  readonly onDidChange: Signal<Started[]>;
  private readonly store: RecordStore<Started[]>;

  constructor(
    storage: string,
    private readonly log: Log,
  ) {
    this.store = new RecordStore(storage, TASK_PROCESSES, log.warn);
    this.onDidChange = this.store.onDidChange;
  }

  watch(): void {
    this.store.watch();
  }

  /** The variables to give a process that is started for this purpose. */
  markOf(folder: string, purpose: Purpose): Record<string, string> {
    return { [MARK]: `${purpose}-${nameFor(folder)}` };
  }

  /** What `work` starts stays the task's after `work` has ended. The signal ends it all. */
  async supervise<T>(
    folder: string,
    purpose: Purpose,
    signal: AbortSignal,
    work: (supervision: Supervision) => Promise<T>,
  ): Promise<T> {
    signal.throwIfAborted();
    const pending: Promise<void>[] = [];
    let leader: number | undefined;
    const end = (): void => {
      killGroup(leader, 'SIGTERM');
      pending.push(this.end(folder, purpose));
    };
    const started = (pid: number | undefined): void => {
      leader = pid;
      pending.push(this.adopt(folder, purpose, pid).then(() => (signal.aborted ? end() : undefined)));
    };
    signal.addEventListener('abort', end);
    try {
      return await work({ env: this.markOf(folder, purpose), started });
    } finally {
      // The leader has exited, and its group's number can be used again, so the group's remaining processes are put on
      // record.
      await this.adopt(folder, purpose, leader);
      signal.removeEventListener('abort', end);
      for (const each of pending) await each;
      if (signal.aborted) await this.end(folder, purpose);
    }
  }

  /** Puts the group of this process on record as the task's. Never rejects. */
  async adopt(folder: string, purpose: Purpose, leader: number | undefined): Promise<void> {
    if (isEmptyGroup(leader)) return;
    const members = (await listProcesses(this.log)).filter(({ group }) => group === leader);
    const added = members.map(({ identity }) => ({ purpose, identity }));
    if (added.length > 0) await this.change(folder, (known) => [...known, ...added]);
  }

  /** Those of these worktrees in which something runs. An action's terminal that only shows its prompt does not count. */
  async busy(folders: string[]): Promise<string[]> {
    const all = folders.length > 0 ? await this.list() : [];
    return folders.filter((folder) => {
      const shells = this.store.get(folder)?.filter(({ purpose }) => purpose === 'action') ?? [];
      return this.among(all, folder, PURPOSES).some(
        (each) => !shells.some(({ identity }) => identity === each.identity),
      );
    });
  }

  /**
   * All that runs for each of these worktrees, with the commands of the threads that work there, which Codex marks. A
   * terminal's process that has left the worktree is about something else.
   */
  async owned(places: { folder: string; worksThere(threadId: string): boolean }[]): Promise<Owned[][]> {
    const all = places.length > 0 ? await this.list() : [];
    return places.map(({ folder, worksThere }) => {
      const here = all.filter(({ cwd }) => cwd === '' || isWithin(cwd, folder));
      const commands = here.filter(({ cwd, variable }) => cwd && worksThere(variable('CODEX_THREAD_ID') ?? ''));
      const ours = [...PURPOSES, 'terminal' as const].flatMap((startedBy) =>
        this.among(all, folder, [startedBy])
          .filter(
            ({ pid }) => (startedBy !== 'terminal' && startedBy !== 'action') || here.some((each) => each.pid === pid),
          )
          .map((each): Owned => ({ ...each, startedBy })),
      );
      return [...ours, ...family(all, commands).map((each): Owned => ({ ...each, startedBy: 'turn' }))];
    });
  }

  /** Ends the worktree's processes, or those of one purpose, and waits until they have gone. Never rejects. */
  async end(folder: string, only?: Purpose): Promise<void> {
    if (!only) this.onWillEndAll.fire(folder);
    const ended = this.store.get(folder)?.filter(({ purpose }) => !only || purpose === only) ?? [];
    const left = await this.endFound(
      async (before) => this.among(await this.list(), folder, only ? [only] : PURPOSES, before),
      ended.filter(({ purpose }) => purpose === 'action'),
    );
    const isEnded = ({ identity }: Started): boolean => ended.some((each) => each.identity === identity);
    if (left.length > 0) this.log.warn(`In ${folder}, ${left.map(({ name }) => name).join(', ')} could not be ended.`);
    else if (ended.length > 0) await this.change(folder, (known) => known.filter((each) => !isEnded(each)));
  }

  /** Ends these and what they have started, and waits until they have gone. */
  async endThese(chosen: Running[]): Promise<void> {
    const left = await this.endFound(async (before) => family(await listProcesses(this.log), [...chosen, ...before]));
    if (left.length > 0) throw new Error(`${left.map(({ name }) => name).join(', ')} could not be ended.`);
  }

  dispose(): Promise<void> {
    return this.store.dispose();
  }

  /** `find` is given those that it found last. Resolves to those that would not end. */
  private async endFound(find: (before: Running[]) => Promise<Running[]>, shells: Started[] = []): Promise<Running[]> {
    const begun = Date.now();
    let left: Running[] = [];
    for (let round = 0; Date.now() - begun < 5 * PATIENCE_MS; round++) {
      left = await find(left);
      if (left.length === 0) break;
      for (const { pid, identity } of left) {
        // An interactive shell ignores SIGTERM.
        const isShell = shells.some((each) => each.identity === identity);
        if (round === 0) signalProcess(pid, isShell ? 'SIGHUP' : 'SIGTERM');
        else if (Date.now() - begun > PATIENCE_MS) signalProcess(pid, 'SIGKILL');
      }
      await sleep(POLL_MS);
    }
    return left;
  }

  private among(all: Located[], folder: string, purposes: readonly Purpose[], more: Running[] = []): Running[] {
    const recorded = this.store.get(folder)?.filter(({ purpose }) => purposes.includes(purpose)) ?? [];
    const marks = purposes.map((purpose) => this.markOf(folder, purpose)[MARK]);
    const marked = all.filter(({ cwd, variable }) => isWithin(cwd, folder) && marks.includes(variable(MARK)));
    const roots = family(all, [...recorded, ...marked, ...more]);
    const own = all.find(({ pid }) => pid === process.pid)?.group;
    const groups = new Set(roots.map(({ group }) => group));
    return family(
      all,
      all.filter(({ group }) => groups.has(group)),
    ).filter(({ group }) => group !== own);
  }

  private async list(): Promise<Located[]> {
    return Promise.all((await listProcesses(this.log)).map(locate));
  }

  private async change(folder: string, change: (known: Started[]) => Started[]): Promise<void> {
    const changed = (known: Started[] | null): Started[] | null => {
      const after = change(known ?? []);
      return after.length > 0 ? after : null;
    };
    await this.store.update(folder, changed).catch((error: unknown) => this.log.warn(messageOf(error)));
  }
}

interface Located extends Running {
  /**
   * Empty where the system does not say. The mark counts only inside the worktree, which spares a shared server such as
   * ssh-agent, as that moves to another folder.
   */
  cwd: string;
  variable(name: string): string | undefined;
}

async function locate(running: Running): Promise<Located> {
  const cwd = await fs.promises.readlink(`/proc/${running.pid}/cwd`).catch(() => '');
  const variable = (name: string): string | undefined => {
    try {
      return new RegExp(`(?:^|\0)${name}=([^\0]*)`).exec(
        fs.readFileSync(`/proc/${running.pid}/environ`, 'latin1'),
      )?.[1];
    } catch {
      return undefined;
    }
  };
  return { ...running, cwd, variable };
}
