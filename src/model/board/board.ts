import type { BacklogView, Note } from '../backlog/view';
import type { AppState } from '../forks/app';
import { hasPassed } from '../forks/job';
import type { Overlap } from '../forks/overlap';
import type { NamedLimit } from '../thread/limit';
import type { UserRequest } from '../thread/request';
import type { ThreadState } from '../thread/threadState';
import type { TokenChart, Tokens } from '../thread/tokens';
import type { TurnStatus } from '../transcript/transcript';
import { type Group, groupOf, type StandFacts, standOf, type TaskFacts } from './stand';

export interface Lines {
  added: number;
  removed: number;
}

export interface BoardRow extends StandFacts {
  id: string;
  title: string;
  /** Set for a thread outside this workspace. */
  project: string | null;
  cwd: string | null;
  execRun: ThreadState['execRun'];
  lastTurn: TurnStatus | null;
  /** What it is doing now, else why it failed, else the start of its last answer. */
  words: string;
  /** Of its last turn. */
  startedAt: number | null;
  endedAt: number | null;
  /** Its messages that are queued, held, and not sent or not confirmed. */
  messages: { queued: number; held: number; undecided: number };
  /** Its messages wait only because nothing is running the thread. */
  unattended: boolean;
  /** When the usage limit that stopped it resets. */
  resetsAt: number | null;
  /** A task's own changes, and otherwise those of the last turn. */
  lines: Lines | null;
  /** How many of a task's files are not viewed. */
  unseen?: number | null;
  /** `fixing` is such as "fixing, try 2 of 3". `isAttempt`: it is one of several, of which one is to be chosen. */
  task: (TaskFacts & { fixing: string | null; isAttempt: boolean }) | null;
  app: AppState | null;
  request: UserRequest | null;
  overlaps: Overlap[];
  hasRelatives: boolean;
  /** What the backlog says of it. */
  note?: Note;
  /** What is in its composer. */
  draft: string;
}

export interface BoardView {
  /** The workspace's name. */
  name: string;
  everywhere: boolean;
  /** How many threads of other projects are working. */
  elsewhere: number;
  limits: NamedLimit[];
  /** The most pressing first, and then the newest. */
  rows: BoardRow[];
  backlog?: Omit<BacklogView, 'notes'>;
  /** Of all projects. Null until the day's rollouts have been read. */
  today?: Tokens | null;
  /** Set while it is asked for, and null until it has been read. */
  chart?: TokenChart | null;
}

/** It can be ticked for Land. A task with an open pull request is ready only to be pushed. */
export const isLandable = (row: BoardRow): boolean => standOf(row) === 'ready';

/** Rival attempts are not all meant to land, and a branch that was pushed is probably meant for a pull request. */
export function startsTicked({ note, task }: BoardRow): boolean {
  if (note?.held || !task?.check || task.isAttempt) return false;
  if (task.prefersPull || task.pull || task.branch?.place === 'pushed') return false;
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
    unknown: staying('unknown'),
    ready: staying('ready'),
    inReview: staying('inReview'),
    landed: staying('landed'),
    review: staying('review'),
    done: staying('done'),
  };
  const joining = (group: Group): BoardRow[] => rows.filter((row) => !placed.has(row.id) && groupOf(row) === group);
  return {
    needsYou: [...kept.needsYou, ...joining('needsYou')],
    working: [...kept.working, ...joining('working')],
    unknown: [...kept.unknown, ...joining('unknown')],
    ready: [...kept.ready, ...joining('ready').sort(byEnd)],
    inReview: [...kept.inReview, ...joining('inReview')],
    review: [...joining('review'), ...kept.review],
    landed: [...joining('landed'), ...kept.landed],
    done: [...joining('done'), ...kept.done],
  };
}
