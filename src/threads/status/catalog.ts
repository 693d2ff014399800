import { realpath } from 'node:fs/promises';
import { Signal } from '../../base/signal';
import { nameKey } from '../../base/words/nameKey';
import type { Queue } from '../../model/messages/queuePolicy';
import { currentThread, type WorkspaceQuery } from '../../model/thread/currentThread';
import { checkId } from '../../model/thread/id';
import type { UserRequest } from '../../model/thread/request';
import { awaitsContinue } from '../../model/thread/run';
import {
  byRecency,
  type ForkPoint,
  type Thread,
  type ThreadSettings,
  type ThreadSummary,
} from '../../model/thread/thread';
import { type ThreadFacts, type ThreadState, threadState, workStatus } from '../../model/thread/threadState';
import { activityOf } from '../../model/transcript/activity';
import type { Turn } from '../../model/transcript/transcript';
import type { RolloutHome } from '../../rollouts/rolloutHome';
import type { Agents } from '../live/agents';
import type { Routes } from '../live/routes';
import type { Runs } from '../live/runs';
import type { Connections } from '../live/servers/connections';
import type { Sessions } from '../live/sessions';
import type { Writers } from '../live/writers';
import { Family } from './family';

export type LastTurn = Omit<Turn, 'items'>;

export class NoThreadError extends Error {}

/** Which threads exist, and the state of each: the files, corrected by the locks and by what we see live. */
export class Catalog {
  /** Fires with the threads whose summary, turn or holder may have changed. */
  readonly onDidChange = new Signal<string[]>();
  /** Fires with a thread whose `activity` may have changed, which is often. */
  readonly onActivity = new Signal<string>();
  readonly threads: ReadonlyMap<string, ThreadSummary>;
  readonly homePath: string;

  constructor(
    private readonly live: {
      agents: Agents;
      connections: Connections;
      home: RolloutHome;
      routes: Routes;
      runs: Runs;
      sessions: Sessions;
      writers: Writers;
    },
    private readonly queueOf: (threadId: string) => Queue,
    /** By thread, the group of attempts that it was started in. */
    private readonly attempts: () => ReadonlyMap<string, string>,
    private readonly retainedByRewinds: () => ReadonlySet<string>,
  ) {
    const { connections, home, runs, sessions, writers } = live;
    this.threads = home.threads;
    this.homePath = home.path;
    home.onDidChange.on((ids) => {
      this.onDidChange.fireSoon(this.withAncestors(ids));
      void this.checkWriters(ids);
    });
    live.agents.onDidChange.on((ids) => this.onDidChange.fireSoon(ids.filter((id) => this.threads.has(id))));
    for (const { onDidChange } of [writers, sessions, runs])
      onDidChange.on((id) => this.onDidChange.fireSoon(this.withAncestors([id])));
    connections.onDidLearn.on((id) => {
      const ids = id
        ? [id]
        : [...this.threads.values()].flatMap((each) => (each.lastTurnStatus === 'running' ? each.id : []));
      this.onDidChange.fireSoon(this.withAncestors([...ids, ...(id ? [] : writers.unnamed())]));
    });
    sessions.onEvent.on(({ session, event }) => {
      if (event.type === 'item') this.onActivity.fireSoon(session.threadId);
      else if (event.type !== 'usage') this.onDidChange.fireSoon(this.withAncestors([session.threadId]));
    });
  }

  /** How many files could not be read as threads. */
  get unreadable(): number {
    return this.live.home.unreadable;
  }

  /** Those with no file too: a thread that has just been started, and an ephemeral fork. */
  get ids(): string[] {
    const { sessions } = this.live;
    return [
      ...new Set([
        ...this.threads.keys(),
        ...sessions.on().map(({ threadId }) => threadId),
        ...sessions.ephemeral.keys(),
      ]),
    ];
  }

  async refresh(): Promise<void> {
    await this.live.home.refresh();
    await this.checkWriters([...this.threads.keys()]);
  }

  async list(): Promise<Thread[]> {
    await this.refresh();
    const withChildren = new Set(this.withAncestors([...this.live.connections.loaded.keys()]));
    return [...this.threads.values()].sort(byRecency).map((thread) => {
      const { id, title, name, cwd, kind, archived, forkedFromId, parentThreadId, updatedAt } = thread;
      const status = this.isPlainlyIdle(id) && !withChildren.has(id) ? 'idle' : workStatus(this.state(id));
      return { id, title, name, cwd, kind, archived, forkedFromId, parentThreadId, status, updatedAt };
    });
  }

  /** The newest unarchived thread that a user started there. */
  async current(query: WorkspaceQuery): Promise<Thread | null> {
    const listed = await this.list();
    const given = 'folders' in query ? query.folders : null;
    const real = await Promise.all((given ?? []).map((folder) => realpath(folder).catch(() => folder)));
    const found = currentThread(this.threads.values(), given ? { ...query, folders: [...given, ...real] } : query);
    return listed.find(({ id }) => id === found?.id) ?? null;
  }

  /** The id, cleaned, of a thread that exists. */
  async require(typed: string): Promise<string> {
    const { sessions, home } = this.live;
    const id = checkId(typed).toLowerCase();
    if (sessions.live(id) || sessions.ephemeral.has(id) || (await home.lookup(id))) return id;
    throw new NoThreadError(`There is no thread ${id} in ${home.path}.`);
  }

  /** The threads that an id, the start of one, or a name could mean, newest first. */
  async matching(typed: string): Promise<ThreadSummary[]> {
    const wanted = nameKey(typed);
    await this.live.home.refresh();
    const all = [...this.threads.values()].sort(byRecency);
    const tests: ((thread: ThreadSummary) => boolean)[] = [
      ({ id }) => id === wanted,
      // A fork inherits its source's name, but is listed under a title of its own.
      ({ title }) => nameKey(title) === wanted,
      ({ name }) => name !== null && nameKey(name) === wanted,
      ({ id }) => wanted.length >= 8 && id.startsWith(wanted),
    ];
    return tests.map((test) => all.filter(test)).find((found) => found.length > 0) ?? [];
  }

  title(threadId: string): string {
    return (this.threads.get(threadId) ?? this.live.sessions.ephemeral.get(threadId))?.title ?? 'New thread';
  }

  /** What the thread's next turn would run with. */
  settings(threadId: string): Promise<ThreadSettings> {
    return this.live.routes.settings(threadId);
  }

  /** By thread, its group of attempts. Forks that were started together are left out, as their source joins them. */
  groups(): ReadonlyMap<string, string> {
    return new Map([...this.attempts()].filter(([id]) => !this.threads.get(id)?.forkedFromId));
  }

  /** By thread, the agent that started it. */
  starters(): ReadonlyMap<string, string> {
    return this.live.agents.starters();
  }

  /** The threads that this one, or a sub-agent of its, has started with the tools for agents. */
  startedBy(threadId: string): string[] {
    return [...this.starters()].flatMap(([id, starter]) => (this.lineage(starter).includes(threadId) ? id : []));
  }

  /** The forks that only keep a history from before a rewind. One that has been used since is a fork like any other. */
  backups(): Set<string> {
    return new Set([...this.retainedByRewinds()].filter((id) => !this.threads.get(id)?.lastTurnStatus));
  }

  forkPoint(threadId: string): Promise<ForkPoint | null> {
    return this.live.home.forkPoint(threadId);
  }

  /** It follows the thread's relatives until it is disposed. */
  family(threadId: string): Family {
    return new Family(threadId, this);
  }

  async relatives(threadId: string): Promise<Pick<Family, 'forks' | 'siblings'>> {
    await this.refresh();
    const family = this.family(threadId);
    await family.learn().finally(() => family.dispose());
    return { forks: family.forks, siblings: family.siblings };
  }

  /** As last seen. `known` holds the facts that the caller knows better. */
  state(threadId: string, known?: Partial<ThreadFacts>): ThreadState {
    const { connections, runs, sessions, writers } = this.live;
    const run = runs.of(threadId);
    const session = sessions.live(threadId);
    const live = this.liveTurn(threadId);
    const summary = this.threads.get(threadId);
    // What becomes of a sub-agent is for its parent to decide.
    const continuable = awaitsContinue(run) && !summary?.parentThreadId;
    const facts: ThreadFacts = {
      recorded: summary?.lastTurnStatus ?? null,
      live,
      lastTurnId: live?.id,
      cut: run?.turn && run.cuts.includes(run.turn.id) ? (continuable ? 'open' : 'dismissed') : null,
      server: connections.loaded.get(threadId) ?? null,
      writer: writers.of(threadId),
      headless: sessions.headless.has(threadId),
      requests: session?.requests.length ?? 0,
      childRequests: this.childRequests(threadId).length,
      childWorks: this.hasWorkingChild(threadId),
      // Codex pursues no goal in Plan mode.
      hasGoal:
        session !== null &&
        session.settings?.mode !== 'plan' &&
        (session.goal?.status === 'active' || run?.goalWaits === true),
      archived: summary?.archived ?? false,
      queue: this.queueOf(threadId),
    };
    return threadState(Object.assign(facts, known), Date.now());
  }

  /** Its file has a last turn that completed, and no server has told us more. That is most threads, and quicker than `state`. */
  isPlainlyIdle(threadId: string): boolean {
    return (
      this.threads.get(threadId)?.lastTurnStatus === 'completed' &&
      !this.live.sessions.live(threadId) &&
      !this.live.sessions.ephemeral.has(threadId)
    );
  }

  /** Whether `state` is still a guess, as the server that may have the thread or its sub-agents has yet to be asked. */
  isUnheard(threadId: string): boolean {
    const { connections, writers } = this.live;
    const { areFound, loaded, unheard } = connections;
    const mayRun = this.threads.get(threadId)?.lastTurnStatus === 'running' && writers.of(threadId) !== 'exec';
    if (!areFound && mayRun && !loaded.has(threadId)) return true;
    return [...unheard, ...(areFound ? [] : writers.unnamed())].some((id) => this.lineage(id).includes(threadId));
  }

  /** What its turn is doing now. A rollout has only finished items, so it is null where no server tells us. */
  activity(threadId: string): string | null {
    const turn = this.liveTurn(threadId);
    return turn?.status === 'running' ? activityOf(turn) : null;
  }

  /** What the thread is waiting for, and then what its sub-agents are. */
  requests(threadId: string): UserRequest[] {
    return [...(this.live.sessions.live(threadId)?.requests ?? []), ...this.childRequests(threadId)];
  }

  /** The thread, its parent if it is a sub-agent, and so on up to the thread that a user started. */
  lineage(threadId: string): string[] {
    const ids = new Set([threadId]);
    for (const id of ids) ids.add(this.threads.get(id)?.parentThreadId ?? id);
    return [...ids];
  }

  /** Whether closing this window would interrupt the thread's turn. */
  endsWithWindow(threadId: string): boolean {
    return this.live.connections.loaded.get(threadId)?.server.transport.kind === 'private';
  }

  /** Looks at the file and the lock afresh. The turn may be an inherited one. */
  async lastTurn(threadId: string): Promise<LastTurn | null> {
    const { home, writers } = this.live;
    if (this.liveTurn(threadId)) return this.liveTurn(threadId);
    await writers.check([threadId]);
    const turn = (await home.lookup(threadId)) && (await home.state(threadId)).lastTurn;
    if (turn?.status === 'running') await writers.check([threadId]);
    const status = turn && this.state(threadId, { recorded: turn.status }).lastTurn;
    return this.liveTurn(threadId) ?? (turn && status && { ...turn, status });
  }

  /** Sub-agents run in their parent's server. */
  private hasWorkingChild(threadId: string): boolean {
    const { loaded } = this.live.connections;
    const isChild = (id: string): boolean =>
      id !== threadId && Boolean(this.threads.get(id)?.parentThreadId) && this.lineage(id).includes(threadId);
    return [...loaded.keys()].some((id) => isChild(id) && this.state(id).working);
  }

  private childRequests(threadId: string): UserRequest[] {
    return this.live.sessions.asked().flatMap(({ threadId: id, requests }) => {
      const isChild = id !== threadId && this.lineage(id).includes(threadId);
      return isChild ? requests.map((request) => ({ ...request, from: { id, title: this.title(id) } })) : [];
    });
  }

  private withAncestors(threadIds: string[]): string[] {
    const isFamily = threadIds.some((id) => this.threads.get(id)?.parentThreadId);
    return isFamily ? [...new Set(threadIds.flatMap((id) => this.lineage(id)))] : threadIds;
  }

  /** Only the lock tells whether a turn with no end in its file is still running. */
  private checkWriters(threadIds: string[]): Promise<void> {
    return this.live.writers.check(threadIds.filter((id) => this.threads.get(id)?.lastTurnStatus === 'running'));
  }

  private liveTurn(threadId: string): Turn | null {
    const { sessions } = this.live;
    return sessions.live(threadId)?.latest ?? sessions.ephemeral.get(threadId)?.turns.at(-1) ?? null;
  }
}
