import { Disposables } from '../../base/disposables';
import { type Log, messageOf } from '../../base/log';
import { Signal } from '../../base/signal';
import type { BoardRow, BoardView } from '../../model/board/board';
import { taskFixWords } from '../../model/forks/task';
import { isCancelled } from '../../model/messages/outboxMessage';
import type { ThreadSummary } from '../../model/thread/thread';
import type { TokenChart, Tokens } from '../../model/thread/tokens';
import type { Account } from '../live/servers/account';
import type { Transcripts } from '../status/transcripts';
import type { Drafts } from '../storage/drafts';
import type { Seen } from '../tasks/review/seen';
import type { BacklogViews } from './backlogViews';
import { LastTurns } from './lastTurns';
import { Meter } from './meter';
import { type BoardViewer, type Facts, Overview, type OverviewParts } from './overview';
import type { Usage } from './usage';

type Parts = OverviewParts & {
  account: Account;
  backlogViews: BacklogViews;
  drafts: Drafts;
  log: Log;
  seen: Seen;
  usage: Usage;
  transcripts: Transcripts;
};

/** The board has rows for this many waiting tasks, until it is asked for all. */
const FIRST_WAITING = 20;

/** The day's work, from the state that the tree and the panels show. It does nothing once it is disposed. */
export class Board {
  readonly onDidChange = new Signal();
  private readonly owned = new Disposables();
  private readonly lastTurns: LastTurns;
  private readonly overview: Overview;
  private readonly today: Meter<Tokens>;
  private readonly chart: Meter<TokenChart>;

  constructor(
    private readonly parts: Parts,
    private readonly viewer: BoardViewer,
  ) {
    this.lastTurns = new LastTurns(parts);
    this.overview = this.owned.add(new Overview(parts, viewer));
    const { account, catalog, files, log, seen, usage } = parts;
    const warn = (error: unknown): void => log.warn(`Tokens were not counted: ${messageOf(error)}`);
    this.today = this.owned.add(new Meter(() => usage.today(Date.now()), warn));
    this.chart = this.owned.add(new Meter(() => usage.chart(viewer.projects, Date.now()), warn));
    const sources = [account, files.forecast, seen, this.lastTurns, this.overview, this.today, this.chart];
    for (const signal of [catalog.onActivity, ...sources.map(({ onDidChange }) => onDidChange)])
      this.owned.add(signal.on(() => this.onDidChange.fire()));
  }

  view(everywhere: boolean, { allWaiting = false, showsTokens = false } = {}): BoardView {
    const { account, catalog } = this.parts;
    const { shown, elsewhere } = this.overview.list(everywhere);
    const { notes, ...backlog } = this.overview.backlog(
      everywhere,
      allWaiting ? Number.POSITIVE_INFINITY : FIRST_WAITING,
    );
    const groups = catalog.groups();
    const sources = new Set<string | null>();
    for (const { forkedFromId } of catalog.threads.values()) sources.add(forkedFromId);
    const rows = shown.map(({ thread, ...facts }) =>
      this.rowOf(thread, facts, thread.forkedFromId !== null || sources.has(thread.id) || groups.has(thread.id)),
    );
    for (const row of rows) if (notes[row.id]) row.note = notes[row.id];
    const name = this.viewer.projects.workspace.map((project) => project.name).join(', ');
    const tokens = { today: this.today.read(), ...(showsTokens && { chart: this.chart.read() }) };
    return { name, everywhere, elsewhere, limits: account.limits, rows, backlog, ...tokens };
  }

  /** Reads the threads and their last turns ahead, so that the board's first view is complete. */
  async prepare(everywhere: boolean): Promise<void> {
    await this.parts.catalog.refresh();
    this.view(everywhere);
    await Promise.all([this.lastTurns.drained(), this.parts.plans.drained()]);
  }

  dispose(): void {
    this.owned.dispose();
  }

  private rowOf(thread: ThreadSummary, facts: Facts, hasRelatives: boolean): BoardRow {
    const { catalog, drafts, files, list, taskViews } = this.parts;
    const { projects } = this.viewer;
    const { id, title, cwd } = thread;
    const { working, goesOn, execRun, need, lastTurn, unread, rewindCutOff, reading, queue } = facts;
    const project = projects.of(cwd);
    const states = list.undelivered(id).flatMap((message) => (isCancelled(message) ? [] : message.state));
    const count = (...of: string[]): number => states.filter((state) => of.includes(state)).length;
    const task = facts.task && taskViews.of(id, true);
    const ownLines = task?.changes?.files ? { added: task.changes.added, removed: task.changes.removed } : null;
    // What the last turn said is no news beside a message that is about to begin the next.
    const turn = goesOn === 'message' ? null : this.lastTurns.of(thread);
    return {
      id,
      title,
      project: project.inWorkspace && projects.workspace.length === 1 ? null : project.name,
      cwd,
      working,
      goesOn,
      execRun,
      need,
      lastTurn,
      unread,
      rewindCutOff,
      reading,
      words: (reading !== 'server' && turn?.words) || '',
      startedAt: turn?.startedAt ?? null,
      endedAt: turn?.endedAt ?? null,
      resetsAt: queue.resumeAt ?? (queue.state.type === 'failed' ? queue.state.failure : turn)?.resetsAt ?? null,
      messages: { queued: count('queued'), held: count('held'), undecided: count('notSent', 'unconfirmed') },
      unattended: queue.state.type === 'unattended',
      lines: task ? ownLines : (turn?.lines ?? null),
      unseen: task && !working && task.branch?.place !== 'landed' ? this.parts.seen.count(id) : null,
      task: facts.task && {
        ...facts.task,
        fixing: task && taskFixWords(task),
        isAttempt: Boolean(files.taskOf(id)?.group),
      },
      app: task?.app?.state ?? null,
      request: catalog.requests(id)[0] ?? null,
      overlaps: task ? files.forecast.of(id) : [],
      hasRelatives,
      draft: drafts.get(id),
    };
  }
}
