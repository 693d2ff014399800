import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { withLock } from '../../base/disk/lock';
import { type Log, messageOf } from '../../base/log';
import { processExists } from '../../base/process/processExists';
import { Signal } from '../../base/signal';
import type { AppServer, ServerEvent } from '../../codex/appServer/appServer';
import { isBlank, type Run, UNLOADED, withNotice } from '../../model/thread/run';
import { RUN } from '../storage/formats';
import { fileName, RecordStore } from '../storage/recordStore';
import type { Connections } from './servers/connections';
import type { KeeperRole } from './servers/ownServers';
import type { Session } from './session';
import type { Sessions } from './sessions';

interface Options {
  storage: string;
  workspace: string;
  role?: KeeperRole;
  warn(text: string): void;
  log: Log;
}

/** Keeps the record of each thread that our servers run. A turn that is still on record when its server has gone was cut off. */
export class Runs {
  /** Fires with the thread's id. */
  readonly onDidChange = new Signal<string>();
  private readonly records: RecordStore<Run>;
  private byThread: Map<string, Run> | null = null;
  private closing = false;

  constructor(
    private readonly connections: Connections,
    sessions: Sessions,
    private readonly options: Options,
  ) {
    this.records = new RecordStore(options.storage, RUN, options.warn);
    this.records.onDidChange.on(({ threadId }) => {
      this.byThread = null;
      this.onDidChange.fireSoon(threadId);
    });
    sessions.onEvent.on(({ session, event }) => this.hear(session, event));
    sessions.onDidChange.on((threadId) => this.noteStart(sessions.of(threadId)));
  }

  watch(): void {
    this.records.watch();
  }

  all(): Run[] {
    return this.records.values();
  }

  /** This workspace's, with a turn that is running or whose end the user has yet to deal with. */
  open(): Run[] {
    return this.all().filter(
      ({ workspace, turn }) => workspace === this.options.workspace && turn && turn.state !== 'dismissed',
    );
  }

  of(threadId: string): Run | null {
    this.byThread ??= new Map(this.all().map((run) => [run.threadId, run]));
    return this.byThread.get(threadId) ?? null;
  }

  /** The thread's last turn on record ran in a server whose parent has gone, so it cannot be running. */
  hasDied(threadId: string): boolean {
    const turn = this.of(threadId)?.turn;
    return turn ? turn.state !== 'completed' && turn.state !== 'failed' && !processExists(turn.pid) : false;
  }

  /** False if that changed nothing, or could not be saved, which only the log hears of. */
  async change(threadId: string, changes: (run: Run) => Partial<Run>): Promise<boolean> {
    const blank: Run = { threadId, workspace: this.options.workspace, turn: null, cuts: [], ...UNLOADED };
    const changed = (current: Run | null): Run | null | undefined => {
      const next = { ...(current ?? blank), ...changes(current ?? blank) };
      return isDeepStrictEqual(next, current ?? blank) ? undefined : isBlank(next) ? null : next;
    };
    const written = await this.records.update(threadId, changed).catch((error: unknown) => {
      this.options.log.warn(`[${threadId}] Its state was not saved: ${messageOf(error)}`);
    });
    return written !== undefined;
  }

  /** As `change`, without taking the record's lock if it is known to be so already. */
  async set(threadId: string, changes: Partial<Run>): Promise<void> {
    const known = this.of(threadId) ?? UNLOADED;
    if (!isDeepStrictEqual({ ...known, ...changes }, known)) await this.change(threadId, () => changes);
  }

  /** A goal's status is Codex's and `goalWaits` is ours, so one process at a time reads and changes the two. */
  withGoal<T>(threadId: string, work: () => Promise<T>): Promise<T> {
    const file = path.join(this.options.storage, RUN.folder, `${fileName(threadId)}.goal`);
    let begun = false;
    const locked = (): Promise<T> => {
      begun = true;
      return work();
    };
    // Stop has to work on a full disk too, where no lock can be made.
    return withLock(file, locked).catch((error: unknown) => (begun ? Promise.reject(error) : work()));
  }

  /** Pauses the goal until the user resumes it, even if we had only paused it for a while. True if it was active. */
  pauseGoal(threadId: string, server: AppServer): Promise<boolean> {
    return this.withGoal(threadId, async () => {
      await this.change(threadId, (run) => (run.goalWaits ? { goalWaits: false } : {}));
      const isActive = (await server.goal(threadId))?.status === 'active';
      if (isActive) await server.setGoal(threadId, { status: 'paused' });
      return isActive;
    });
  }

  /** Call it before ending a server, whose turns would then seem to have been stopped by the user. */
  stopListening(): void {
    this.closing = true;
  }

  dispose(): Promise<void> {
    return this.records.dispose();
  }

  private hear(session: Session, event: ServerEvent): void {
    const { threadId } = session;
    if (this.closing) return;
    if (event.type === 'unloaded') void this.set(threadId, UNLOADED);
    const turn = event.type === 'warning' && session.turns.findLast(({ id }) => id === event.turnId);
    if (turn) void this.change(threadId, (run) => withNotice(run, turn, event.text));
    if (this.connections.loaded.get(threadId)?.holder === 'daemon') return;
    const failure = event.type === 'mcpServerStarted' && event.failure;
    if (failure)
      void this.change(threadId, ({ warnings = [] }) => ({ warnings: [...new Set([...warnings, failure])] }));
    if (event.type === 'mcpServerStarted') void this.set(threadId, { hasState: true });
    if (event.type === 'turnStarted') this.noteStart(session);
    if (event.type !== 'turnEnded' || !this.parentOf(session)) return;
    const { turnId: id, status } = event;
    const unseen = this.options.role?.hasWindow() === false && (status === 'completed' || status === 'failed');
    // Another process can have recorded the next turn already.
    void this.change(threadId, ({ turn }) =>
      turn?.id === id ? { turn: unseen ? { ...turn, state: status } : null } : {},
    );
  }

  private noteStart(session: Session): void {
    const [id, pid] = [session.running?.id, this.parentOf(session)];
    if (!id || !pid || this.closing || this.of(session.threadId)?.turn?.id === id) return;
    const { workspace } = this.options;
    void this.change(session.threadId, ({ turn }) =>
      turn?.id === id ? {} : { workspace, releasing: false, turn: { id, pid, state: 'running' } },
    );
  }

  /** The process whose child the session's server is, if that server is this workspace's. */
  private parentOf({ server }: Session): number | null {
    const origin = server && this.connections.origins.get(server);
    return origin?.holder === 'thisWindow' ? (origin.keeper?.pid ?? process.pid) : null;
  }
}
