import { type Log, messageOf } from '../../base/log';
import { Signal, type Subscription } from '../../base/signal';
import { readDistrust } from '../../codex/appServer/account';
import type { Group } from '../../model/board/stand';
import type { DeliveryMark } from '../../model/messages/message';
import { pendingSettings, type ThreadSettings } from '../../model/thread/thread';
import type { ThreadView } from '../../model/thread/threadView';
import type { ThreadTokens } from '../../model/thread/tokens';
import type { Turn } from '../../model/transcript/transcript';
import type { History } from '../../rollouts/history/history';
import type { Agents } from '../live/agents';
import type { Runs } from '../live/runs';
import type { Account } from '../live/servers/account';
import type { Servers } from '../live/servers/servers';
import type { Session } from '../live/session';
import type { Sessions } from '../live/sessions';
import type { MessageList } from '../messages/messageList';
import type { QueueController } from '../messages/queue/queueController';
import type { Reconciler } from '../messages/reconciler';
import type { FileRecords } from '../snapshots/fileRecords';
import type { SnapshotRecorder } from '../snapshots/snapshotRecorder';
import type { Catalog } from '../status/catalog';
import type { Family } from '../status/family';
import type { Transcripts } from '../status/transcripts';
import type { Files } from '../tasks/files';
import type { Comments } from '../tasks/review/comments';
import { FRESH_MS } from '../tasks/state/inspections';
import type { TaskViews } from '../tasks/state/taskViews';
import { Meter } from './meter';
import type { Usage } from './usage';

interface Parts {
  account: Account;
  agents: Agents;
  catalog: Catalog;
  files: Files;
  list: MessageList;
  log: Log;
  queue: QueueController;
  reconciler: Reconciler;
  recorder: SnapshotRecorder;
  records: FileRecords;
  runs: Runs;
  servers: Servers;
  sessions: Sessions;
  taskViews: TaskViews;
  transcripts: Transcripts;
  usage: Usage;
  comments: Comments;
  groupOf(threadId: string): Group;
}

/** A thread as a panel shows it. Watching never resumes it. */
export class WatchedThread {
  readonly onDidChange = new Signal();
  /**
   * The warning that Codex does not trust the folder. `of` identifies the folder, access and turn for which it was
   * read.
   */
  private trust: { of: string; warning: string | null } | null = null;
  private readonly session: Session;
  private readonly family: Family;
  private readonly meter: Meter<ThreadTokens>;
  private readonly subscriptions: Subscription[];

  constructor(
    private readonly parts: Parts,
    readonly id: string,
    readonly history: History,
  ) {
    const { account, catalog, files, queue, reconciler, recorder, records, comments, sessions, taskViews } = parts;
    const changed = (): void => this.onDidChange.fireSoon();
    const concerns = (other: string): boolean => other === id || other === catalog.threads.get(id)?.forkedFromId;
    this.session = sessions.of(id);
    this.family = catalog.family(id);
    this.meter = new Meter(
      () => parts.usage.ofThread(id),
      (error) => parts.log.warn(`[${id}] ${messageOf(error)}`),
    );
    // Anything can change a worktree's files, and with them whether its check and its Keep still hold.
    const looking = setInterval(() => taskViews.of(id) && files.forecast.of(id), FRESH_MS).unref();
    this.subscriptions = [
      { dispose: () => clearInterval(looking) },
      ...[account, history, this.session, this.family, this.meter, records.turns].map(({ onDidChange }) =>
        onDidChange.on(changed),
      ),
      catalog.onDidChange.on((ids) => ids.some(concerns) && changed()),
      ...[files.forecast, files.rewinds, queue, comments, taskViews].map(({ onDidChange }) =>
        onDidChange.on((other) => (other === id || catalog.startedBy(id).includes(other)) && changed()),
      ),
      reconciler.watch(id),
      recorder.watch(id),
      history,
      this.family,
      this.meter,
    ];
    void this.family.learn();
  }

  async snapshot(): Promise<{ view: ThreadView; turns: Turn[] }> {
    // A turn joined late takes its finished items from the file, and would lose each for a moment without this.
    const { latest, whole } = this.session;
    if (latest && !whole.has(latest.id)) await this.history.catchUp();
    const turns = this.parts.transcripts.complete(this.id, this.history.turns, !this.history.hasLater);
    return { view: this.view(turns), turns };
  }

  dispose(): void {
    for (const subscription of this.subscriptions.splice(0)) subscription.dispose();
  }

  private view(turns: Turn[]): ThreadView {
    const { id, history, session, family } = this;
    const usage = session.usage ?? history.usage;
    const { account, catalog, files, list, records, comments, runs, taskViews } = this.parts;
    const next = session.settings ?? history.settings;
    const inUse = session.runningSettings ?? next;
    const { cwd, model, effort, sandbox } = inUse;
    const fork = records.tasks.get(id);
    const task = taskViews.of(id);
    const rewind = files.rewinds.stateOf(id);
    const { status, working, holder, execRun, queue, need } = catalog.state(id);
    return {
      id,
      title: catalog.title(id),
      status,
      busy: working,
      backgroundCommands: session.backgroundCommands.length || (working ? 0 : (runs.of(id)?.commands ?? 0)),
      offersContinue: need === 'cutOff',
      holder,
      execRun,
      archived: catalog.threads.get(id)?.archived ?? false,
      cwd,
      model,
      effort,
      access: sandbox?.mode ?? null,
      mode: inUse.mode ?? history.settings.mode ?? 'default',
      goal:
        session.goal?.status === 'paused' && runs.of(id)?.goalWaits
          ? { ...session.goal, status: 'waiting' }
          : session.goal,
      limits: account.limits,
      warnings: this.warnings(inUse),
      subagents: family.subagents,
      ...this.agency(),
      nextTurn: pendingSettings(inUse, next),
      contextUsed: usage?.contextWindow ? Math.min(1, usage.inContext / usage.contextWindow) : null,
      tokens: this.tokens(turns),
      source: this.source(cwd),
      forks: family.forks,
      siblings: family.siblings,
      worktree: fork && {
        branch: task?.branch?.name ?? fork.worktree.branch,
        folder: fork.worktree.folder,
        keep: files.keepStates.of(id),
        removed: fork.last !== null,
        move: files.operations.of(fork, 'move').at(-1)?.state,
      },
      task,
      overlaps: files.forecast.of(id),
      rewind: rewind && !catalog.threads.has(rewind.wholeId ?? '') ? { ...rewind, wholeId: null } : rewind,
      comments: comments.due(id),
      start: null,
      changedTurns: this.changedTurns(turns),
      notices: history.notices,
      hasEarlier: history.hasEarlier,
      hasLater: history.hasLater,
      requests: catalog.requests(id),
      messages: list.shown(id),
      queue: queue.state,
      resumeAt: queue.resumeAt,
      marks: this.marks(turns),
    };
  }

  private tokens(shown: Turn[]): ThreadTokens | null {
    const tokens = this.meter.read();
    const entries = shown.flatMap(({ id }) => (tokens?.turns[id] ? [[id, tokens.turns[id]] as const] : []));
    return tokens && { ...tokens, turns: Object.fromEntries(entries) };
  }

  private warnings({ cwd, sandbox }: ThreadSettings): string[] {
    const server = this.session.server ?? this.parts.servers.current();
    const of = `${sandbox?.mode} ${cwd} ${this.session.turns.at(-1)?.id}`;
    if (server && cwd && this.trust?.of !== of) {
      const trust: typeof this.trust = { of, warning: this.trust?.warning ?? null };
      this.trust = trust;
      void readDistrust(server.request, cwd, sandbox?.mode === 'read-only').then(
        (warning) => {
          trust.warning = warning;
          this.onDidChange.fire();
        },
        (error: unknown) => this.parts.log.warn(`[${this.id}] ${messageOf(error)}`),
      );
    }
    const distrust = this.trust?.warning;
    const recorded = this.parts.runs.of(this.id)?.warnings ?? [];
    const all = [...(distrust ? [distrust] : []), ...recorded, ...this.session.warnings, ...(server?.warnings ?? [])];
    return this.parts.account.undismissed(all);
  }

  private agency(): Pick<ThreadView, 'agentTools' | 'started' | 'starter'> {
    const { agentTools = false, startedBy } = this.parts.agents.of(this.id);
    const { id = null, title = 'an agent' } = this.parts.catalog.threads.get(startedBy ?? '') ?? {};
    // A task can need the user, or be at work, with no turn running.
    const started = this.family.started.map((each) => {
      const group = this.parts.groupOf(each.id);
      return { ...each, status: group === 'working' ? 'running' : group === 'needsYou' ? group : each.status };
    });
    return { agentTools, started, starter: startedBy ? { id, title } : null };
  }

  private source(cwd: string | null): ThreadView['source'] {
    const id = this.parts.catalog.threads.get(this.id)?.forkedFromId;
    if (!id) return null;
    const source = this.parts.catalog.threads.get(id);
    const afterTurn = this.family.point?.inheritedTurns ?? null;
    return { id, title: source?.title ?? 'a thread that is gone', afterTurn, sharesFiles: source?.cwd === cwd };
  }

  private changedTurns(turns: Turn[]): ThreadView['changedTurns'] {
    const entries = turns.flatMap(({ id }): [string, { approximate: boolean }][] => {
      const { start, end } = this.parts.records.turns.get(id) ?? {};
      if (!start || !end) return [];
      // A late snapshot can already hold the turn's changes, so equal ones do not prove that there were none.
      const approximate = start.approximate || end.approximate;
      return approximate || start.tree !== end.tree ? [[id, { approximate }]] : [];
    });
    return Object.fromEntries(entries);
  }

  private marks(turns: Turn[]): Record<string, DeliveryMark> {
    const all = this.parts.list.marks(this.id);
    const entries = turns.flatMap(({ items, status }) =>
      items.flatMap((item): [string, DeliveryMark][] => {
        const mark = item.type === 'user' && item.clientId ? all.get(item.clientId) : undefined;
        if (!mark || item.type !== 'user' || !item.clientId) return [];
        const unanswered = mark.as === 'steer' && status === 'completed' && item === items.at(-1);
        return [[item.clientId, unanswered ? { ...mark, readNextTurn: true } : mark]];
      }),
    );
    return Object.fromEntries(entries);
  }
}
