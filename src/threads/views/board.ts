import { Disposables } from '../../base/disposables';
import { Signal } from '../../base/signal';
import { type BoardRow, type BoardView, groupOf } from '../../model/board/board';
import { isStopped } from '../../model/forks/branch';
import type { JobView } from '../../model/forks/job';
import { isCutOff } from '../../model/forks/rewind';
import { taskFixWords } from '../../model/forks/task';
import { byRecency, type ThreadSummary } from '../../model/thread/thread';
import { NEEDS } from '../../model/thread/threadState';
import type { Account } from '../live/servers/account';
import type { Sessions } from '../live/sessions';
import type { MessageList } from '../messages/messageList';
import type { QueueController } from '../messages/queue/queueController';
import type { Attention } from '../status/attention';
import type { Catalog } from '../status/catalog';
import type { Projects } from '../status/projects';
import type { Transcripts } from '../status/transcripts';
import type { Drafts } from '../storage/drafts';
import type { Files } from '../tasks/files';
import type { TaskViews } from '../tasks/state/taskViews';
import { LastTurns } from './lastTurns';

const RECENT_MS = 86_400_000;
const MOST_DONE = 12;

type Parts = {
  account: Account;
  catalog: Catalog;
  files: Files;
  list: MessageList;
  queue: QueueController;
  sessions: Sessions;
  taskViews: TaskViews;
  transcripts: Transcripts;
} & {
  drafts: Drafts;
};

/** What only the editor knows. */
export interface BoardViewer {
  attention: Attention;
  readonly projects: Projects;
}

const withoutOutput = (job: JobView | null): Pick<JobView, 'stage' | 'outdated' | 'blamesSandbox'> | null =>
  job && { stage: job.stage, outdated: job.outdated, blamesSandbox: job.blamesSandbox };

/** The day's work, from the state that the tree and the panels show. It does nothing once it is disposed. */
export class Board {
  readonly onDidChange = new Signal();
  private readonly owned = new Disposables();
  private readonly lastTurns: LastTurns;

  constructor(
    private readonly parts: Parts,
    private readonly viewer: BoardViewer,
  ) {
    const { account, catalog, files, queue, taskViews } = parts;
    this.lastTurns = new LastTurns(parts);
    const sources = [
      account,
      catalog,
      files.forecast,
      files.rewinds,
      queue,
      taskViews,
      viewer.attention,
      this.lastTurns,
    ];
    for (const signal of [catalog.onActivity, ...sources.map(({ onDidChange }) => onDidChange)])
      this.owned.add(signal.on(() => this.onDidChange.fire()));
  }

  view(everywhere: boolean): BoardView {
    const { account, catalog, files } = this.parts;
    const { attention, projects } = this.viewer;
    const pressing = new Set([...attention.waiting, ...attention.running]);
    const open = new Set([
      ...pressing,
      ...attention.unread,
      ...files.known().flatMap(({ threadId, last }) => (last ? [] : threadId)),
    ]);
    const [backups, groups, since] = [catalog.backups(), catalog.groups(), Date.now() - RECENT_MS];
    const sources = new Set<string | null>();
    const shown: ThreadSummary[] = [];
    let elsewhere = 0;
    for (const thread of catalog.threads.values()) {
      const { id, kind, archived, cwd, updatedAt, forkedFromId } = thread;
      if (forkedFromId) sources.add(forkedFromId);
      const isLive = open.has(id) || (kind === 'interactive' && updatedAt > since);
      if (!isLive || kind === 'subagent' || backups.has(id) || (archived && !pressing.has(id))) continue;
      if (everywhere || projects.workspace.length === 0 || projects.of(cwd).inWorkspace) shown.push(thread);
      else if (pressing.has(id)) elsewhere++;
    }
    let done = 0;
    const rows = shown.sort(byRecency).flatMap((thread) => {
      const row = this.rowOf(thread, thread.forkedFromId !== null || sources.has(thread.id) || groups.has(thread.id));
      if (groupOf(row) === 'done' && (thread.updatedAt <= since || ++done > MOST_DONE)) return [];
      const { lines = null, ...turn } = this.lastTurns.of(thread) ?? {};
      return { ...row, ...turn, lines: row.task ? row.lines : lines, draft: this.parts.drafts.get(thread.id) };
    });
    const urgency = ({ need }: BoardRow): number => (need ? NEEDS.indexOf(need) : NEEDS.length);
    const name = projects.workspace.map((project) => project.name).join(', ');
    return { name, everywhere, elsewhere, limits: account.limits, rows: rows.sort((a, b) => urgency(a) - urgency(b)) };
  }

  /** Reads the threads and their last turns ahead, so that the board's first view is complete. */
  async prepare(everywhere: boolean): Promise<void> {
    await this.parts.catalog.refresh();
    this.view(everywhere);
    await this.lastTurns.drained();
  }

  dispose(): void {
    this.owned.dispose();
  }

  /** Without what has to be read from its files, which a row that is not shown can do without. */
  private rowOf({ id, title, cwd }: ThreadSummary, hasRelatives: boolean): BoardRow {
    const { catalog, files, list, taskViews } = this.parts;
    const { attention, projects } = this.viewer;
    const { working, execRun, need, lastTurn, queue } = attention.state(id);
    const project = projects.of(cwd);
    const states = list.undelivered(id).map(({ state }) => state);
    const count = (...of: string[]): number => states.filter((state) => of.includes(state)).length;
    const task = files.taskOf(id)?.last === null ? taskViews.of(id, true) : null;
    return {
      id,
      title,
      project: project.inWorkspace && projects.workspace.length === 1 ? null : project.name,
      cwd,
      working,
      execRun,
      need,
      lastTurn,
      unread: attention.unread.has(id),
      words: '',
      startedAt: null,
      endedAt: null,
      messages: { queued: count('queued'), held: count('held'), undecided: count('notSent', 'unconfirmed') },
      goesOn: queue.moving || queue.resumeAt !== null || queue.state.type === 'waitingForExec',
      lines: task?.changes?.files ? { added: task.changes.added, removed: task.changes.removed } : null,
      task: task && {
        files: task.changes?.files ?? null,
        setup: withoutOutput(task.setup),
        check: withoutOutput(task.check),
        keep: files.keepStates.of(id, true),
        branch: task.branch,
        landing: task.landing,
        fixing: taskFixWords(task),
        isAttempt: Boolean(files.taskOf(id)?.group),
        blocked: task.marked.length > 0 || task.lastUpdate === 'cutOff' || isStopped(task.branch),
      },
      rewindCutOff: isCutOff(files.rewinds.stateOf(id)),
      request: catalog.requests(id)[0] ?? null,
      overlaps: task ? files.forecast.of(id) : [],
      hasRelatives,
      draft: '',
    };
  }
}
