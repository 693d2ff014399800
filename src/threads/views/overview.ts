import { Disposables } from '../../base/disposables';
import { Signal } from '../../base/signal';
import type { BacklogView } from '../../model/backlog/view';
import { byUrgency, type Group, groupOf, type StandFacts, taskFactsOf } from '../../model/board/stand';
import { isCutOff } from '../../model/forks/rewind';
import { byRecency, type ThreadSummary } from '../../model/thread/thread';
import type { ThreadState } from '../../model/thread/threadState';
import type { Sessions } from '../live/sessions';
import type { MessageList } from '../messages/messageList';
import type { QueueController } from '../messages/queue/queueController';
import type { Attention } from '../status/attention';
import type { Catalog } from '../status/catalog';
import type { Plans } from '../status/plans';
import type { Projects } from '../status/projects';
import type { Files } from '../tasks/files';
import type { Inspections } from '../tasks/state/inspections';
import type { TaskViews } from '../tasks/state/taskViews';

const RECENT_MS = 86_400_000;
/** Of the threads that are only recent, this many are looked at. */
const MOST_RECENT = 50;
const MOST_DONE = 12;

export interface OverviewParts {
  catalog: Catalog;
  files: Files;
  inspections: Inspections;
  list: MessageList;
  plans: Plans;
  queue: QueueController;
  sessions: Sessions;
  taskViews: TaskViews;
}

interface Backlog {
  onDidChange: Signal;
  of(isShown: (cwd: string) => boolean, most: number): BacklogView;
  hasWaiting: boolean;
}

/** What only the editor knows. */
export interface BoardViewer {
  attention: Attention;
  readonly projects: Projects;
}

/** What the user has seen and dismissed. */
export type Marks = Pick<Attention, 'dismissed' | 'state' | 'unread'>;

export type Facts = StandFacts & ThreadState;

/** All that `standOf` goes by. Without `attention`, nothing counts as unread, and a plan does not wait. */
export function factsOf(parts: OverviewParts, id: string, attention?: Marks): Facts {
  const { catalog, files, inspections, plans, taskViews } = parts;
  const task = files.taskOf(id)?.last === null ? taskViews.of(id, true) : null;
  const unread = attention?.unread.has(id) ?? false;
  const { kind, updatedAt = 0 } = catalog.threads.get(id) ?? {};
  const isOpen = kind === 'interactive' && (task !== null || unread || updatedAt > Date.now() - RECENT_MS);
  const plan = attention && isOpen ? plans.of(id) : null;
  // A fork that was made since has taken the plan up.
  const isTakenUp = (): boolean =>
    [...catalog.threads.values()].some(({ forkedFromId, createdAt }) => forkedFromId === id && createdAt > updatedAt);
  const planWaits = Boolean(plan && !attention?.dismissed.has(plan) && !isTakenUp());
  return {
    ...(attention?.state(id, { planWaits }) ?? catalog.state(id)),
    unread,
    rewindCutOff: isCutOff(files.rewinds.stateOf(id)),
    reading: catalog.isUnheard(id)
      ? 'server'
      : ((task && inspections.awaited(id)) ?? (plan === undefined ? 'first' : null)),
    task: task && taskFactsOf(task, files.keepStates.of(id, true)),
  };
}

/** The threads of the day's work, and where each stands. The board's rows and the window's counts are both these. */
export class Overview {
  readonly onDidChange = new Signal();
  private readonly owned = new Disposables();

  constructor(
    private readonly parts: OverviewParts & { backlogViews: Backlog },
    private readonly viewer: BoardViewer,
  ) {
    const { backlogViews, catalog, files, plans, queue, taskViews } = parts;
    for (const { onDidChange } of [backlogViews, catalog, files.rewinds, plans, queue, taskViews, viewer.attention])
      this.owned.add(onDidChange.on(() => this.onDidChange.fire()));
  }

  /** The most pressing first, and then the newest. `elsewhere` counts the working threads that are left out. */
  list(everywhere: boolean): { shown: (Facts & { thread: ThreadSummary })[]; elsewhere: number } {
    const { catalog, files, list, sessions } = this.parts;
    const { attention, projects } = this.viewer;
    const waiting = new Set(attention.waiting);
    const loaded = sessions.on().flatMap(({ threadId }) => catalog.lineage(threadId));
    const active = new Set([...waiting, ...attention.running, ...list.threadIds(), ...loaded]);
    const tasks = files.known().flatMap(({ threadId, last }) => (last ? [] : threadId));
    const open = new Set([...active, ...attention.unread, ...tasks]);
    const [backups, since] = [catalog.backups(), Date.now() - RECENT_MS];
    const candidates: ThreadSummary[] = [];
    let elsewhere = 0;
    for (const thread of catalog.threads.values()) {
      const { id, kind, archived, cwd, updatedAt } = thread;
      const isLive = open.has(id) || (kind === 'interactive' && updatedAt > since);
      if (!isLive || kind === 'subagent' || backups.has(id)) continue;
      const state = active.has(id) ? catalog.state(id) : null;
      const works = state !== null && (state.working || state.goesOn !== null);
      if (archived && !works && !waiting.has(id)) continue;
      const isHere = everywhere || projects.workspace.length === 0 || projects.of(cwd).inWorkspace;
      if (isHere || waiting.has(id)) candidates.push(thread);
      else if (works) elsewhere++;
    }
    let [recent, done] = [0, 0];
    const shown = candidates.sort(byRecency).flatMap((thread) => {
      if (!open.has(thread.id) && ++recent > MOST_RECENT) return [];
      const facts = factsOf(this.parts, thread.id, attention);
      const isOld = thread.updatedAt <= since || thread.kind !== 'interactive';
      return groupOf(facts) === 'done' && (isOld || ++done > MOST_DONE) ? [] : { ...facts, thread };
    });
    return { shown: shown.sort(byUrgency), elsewhere };
  }

  /** It has rows for the `most` first of the waiting tasks. */
  backlog(everywhere: boolean, most: number): BacklogView {
    const { projects } = this.viewer;
    return this.parts.backlogViews.of(
      (cwd) => everywhere || projects.workspace.length === 0 || projects.of(cwd).inWorkspace,
      most,
    );
  }

  /** How many waiting tasks need the user. They have no thread to open. */
  get stuck(): number {
    return this.parts.backlogViews.hasWaiting ? this.backlog(false, 0).stuck : 0;
  }

  counts(): Pick<Record<Group, number>, 'needsYou' | 'working'> & { elsewhere: number } {
    const { shown, elsewhere } = this.list(false);
    const count = (group: Group): number => shown.filter((facts) => groupOf(facts) === group).length;
    return { needsYou: this.inNeed(shown).length + this.stuck, working: count('working'), elsewhere };
  }

  /** The thread after this one among those that need the user, and then those that are unread. */
  next(after: string | undefined): string | undefined {
    const unread = [...this.viewer.attention.unread].filter((id) => this.parts.catalog.threads.has(id));
    const all = [...new Set([...this.inNeed(this.list(false).shown), ...unread])];
    return all[(all.indexOf(after ?? '') + 1) % all.length];
  }

  dispose(): void {
    this.owned.dispose();
  }

  /** A thread whose message waits can be missing from the list, which is not read until a view asks. */
  private inNeed(shown: (Facts & { thread: ThreadSummary })[]): string[] {
    const unlisted = this.viewer.attention.waiting.filter((id) => !this.parts.catalog.threads.has(id));
    return [...shown.flatMap((facts) => (groupOf(facts) === 'needsYou' ? facts.thread.id : [])), ...unlisted];
  }
}
