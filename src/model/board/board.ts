import { type BranchView, isCommitted } from '../forks/branch';
import { hasFailed, hasPassed, type JobView } from '../forks/job';
import type { LandingView } from '../forks/landing';
import { isLanding } from '../forks/landingWords';
import type { Overlap } from '../forks/overlap';
import type { KeepState } from '../forks/undoStep';
import type { NamedLimit } from '../thread/limit';
import type { UserRequest } from '../thread/request';
import type { ThreadState } from '../thread/threadState';
import type { TurnStatus } from '../transcript/transcript';

export const GROUPS = {
  needsYou: 'Needs you',
  working: 'Working',
  ready: 'Ready',
  review: 'To review',
  landed: 'Landed',
  done: 'Done recently',
};
export type Group = keyof typeof GROUPS;

export interface Lines {
  added: number;
  removed: number;
}

type Job = Pick<JobView, 'stage' | 'outdated' | 'blamesSandbox'>;

export interface BoardRow {
  id: string;
  title: string;
  /** Set for a thread outside this workspace. */
  project: string | null;
  cwd: string | null;
  working: boolean;
  execRun: ThreadState['execRun'];
  need: ThreadState['need'];
  lastTurn: TurnStatus | null;
  unread: boolean;
  /** What it is doing now, else why it failed, else the start of its last answer. */
  words: string;
  /** Of its last turn. */
  startedAt: number | null;
  endedAt: number | null;
  /** Its messages that are queued, held, and not sent or not confirmed. */
  messages: { queued: number; held: number; undecided: number };
  /** Its queue will move by itself, now or later. */
  goesOn: boolean;
  /** A task's own changes, and otherwise those of the last turn. */
  lines: Lines | null;
  task: {
    files: number | null;
    setup: Job | null;
    check: Job | null;
    keep: KeepState | null;
    branch: BranchView | null;
    landing: LandingView | null;
    /** Such as "fixing, try 2 of 3". */
    fixing: string | null;
    /** It is one of several attempts, of which one is to be chosen. */
    isAttempt: boolean;
    /** It has open conflicts, its update was cut off, or Git has stopped in a rebase. */
    blocked: boolean;
  } | null;
  rewindCutOff: boolean;
  request: UserRequest | null;
  overlaps: Overlap[];
  hasRelatives: boolean;
  /** What is in its composer. */
  draft: string;
}

export interface BoardView {
  /** The workspace's name. */
  name: string;
  everywhere: boolean;
  /** How many threads of other projects are working or need the user. */
  elsewhere: number;
  limits: NamedLimit[];
  /** The most pressing first, and then the newest. */
  rows: BoardRow[];
}

const isUnderWay = (job: Job | null | undefined): boolean =>
  job?.stage.type === 'running' || job?.stage.type === 'waiting';

export function groupOf({ need, working, goesOn, lastTurn, task, unread, rewindCutOff }: BoardRow): Group {
  if (need) return 'needsYou';
  if (working || goesOn || isLanding(task?.landing) || isUnderWay(task?.setup) || isUnderWay(task?.check))
    return 'working';
  const keep = task?.keep?.type;
  const isOpen = keep === 'conflicts' || keep === 'keepUnfinished' || keep === 'undoUnfinished';
  if (lastTurn === 'failed' || task?.setup || task?.blocked || isOpen || rewindCutOff) return 'needsYou';
  if (task?.branch?.place === 'landed') return 'landed';
  if (task?.landing?.type === 'returned') return 'needsYou';
  if (keep === 'kept') return 'done';
  if (task && (task.files !== 0 || isCommitted(task.branch))) return hasFailedNow(task.check) ? 'needsYou' : 'ready';
  return unread ? 'review' : 'done';
}

export const hasFailedNow = (check: Job | null): boolean => check !== null && hasFailed(check) && !check.outdated;

/** Rival attempts are not all meant to land, and a branch that was pushed is probably meant for a pull request. */
export function startsTicked({ task }: BoardRow): boolean {
  if (!task?.check || task.isAttempt || task.branch?.place === 'pushed') return false;
  return hasPassed(task.check) && !task.check.outdated;
}

export const byEnd = (a: BoardRow, b: BoardRow): number => (a.endedAt ?? 0) - (b.endedAt ?? 0);

export type Places = Record<Group, BoardRow[]>;

/**
 * Where each row is drawn. Rows keep their order for as long as they are in a group. One that is `held`, by the pointer or
 * the focus, stays where it is whatever becomes of its thread, even when that leaves the board.
 */
export function placeRows(before: Places | null, rows: BoardRow[], held: ReadonlySet<string>): Places {
  const now = new Map(rows.map((row) => [row.id, row]));
  const placed = new Set<string>();
  const staying = (group: Group): BoardRow[] =>
    (before?.[group] ?? []).flatMap((old) => {
      const row = now.get(old.id);
      if (!held.has(old.id) && (!row || groupOf(row) !== group)) return [];
      placed.add(old.id);
      return row ?? old;
    });
  const kept = {
    needsYou: staying('needsYou'),
    working: staying('working'),
    ready: staying('ready'),
    landed: staying('landed'),
    review: staying('review'),
    done: staying('done'),
  };
  const joining = (group: Group): BoardRow[] => rows.filter((row) => !placed.has(row.id) && groupOf(row) === group);
  return {
    needsYou: [...kept.needsYou, ...joining('needsYou')],
    working: [...kept.working, ...joining('working')],
    ready: [...kept.ready, ...joining('ready').sort(byEnd)],
    review: [...joining('review'), ...kept.review],
    landed: [...joining('landed'), ...kept.landed],
    done: [...joining('done'), ...kept.done],
  };
}
