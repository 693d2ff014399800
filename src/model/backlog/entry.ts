// A task that has been handed over, from before it has a thread until the user has been told how it ended.
import type { Choices } from '../thread/newThread';
import { oneLine, titleOf } from '../thread/prompt';

export const DEFAULT_TASKS_AT_ONCE = 3;

/** What a task is started with. */
export interface Order extends Omit<Choices, 'worktree'> {
  cwd: string;
  /** Only the title is left of it once Codex has the prompt. */
  text: string;
  images: string[];
  name?: string;
  base?: string;
  currentFiles?: boolean;
  fix?: number;
}

export type EntryStage =
  | { type: 'waiting' }
  /** It could not be started, and waits for the user. */
  | { type: 'failed'; reason: string }
  /** Its prompt is not known to be safe in its thread yet. `pid` is the process that launched it. */
  | { type: 'starting'; pid: number; messageId: string }
  | { type: 'started' }
  /** Nothing more happens to it by itself. */
  | { type: 'done' };

export interface PastRun {
  threadId: string;
  dueAt: number;
  startedAt: number;
  outcome: 'unchanged' | 'landed' | 'removed';
  answer: string;
}

export interface Repeat {
  cron: string;
  /** The time zone that `cron` is read in. */
  zone: string;
  /** Every run that was due until this time has been made. */
  since: number;
  /** The latest last. */
  history: PastRun[];
}

export interface Entry {
  /** The task's id, which it keeps when it starts. */
  id: string;
  order: Order;
  /** The ids of the tasks that it waits for. */
  after: string[];
  /** It starts no earlier. */
  at: number | null;
  /** Set for a schedule, which never starts itself. Each of its runs is an entry with its id in `runOf`. */
  repeat: Repeat | null;
  runOf: string | null;
  landWhenGreen: boolean;
  isPaused: boolean;
  stage: EntryStage;
  /** How many of its starts have come to nothing. */
  faults: number;
  startedAt: number | null;
  /** How often it has been put in the landing queue, and the tree of its files the last time. */
  landings: { count: number; files: string | null };
  /** Set once Resume at Reset has been turned on for it, which the user may then turn off. */
  resumesAt: number | null;
  /** Why it goes no further by itself with these files. */
  held: { files: string; reason: string } | null;
  /** The user has dismissed a summary that had it. */
  isTold: boolean;
}

/** One record for each repository. */
export interface Backlog {
  repository: string;
  /** Its keeper carries the backlog out. Any other does while it has none. */
  workspace: string;
  /** In the order in which they get a slot. */
  entries: Entry[];
}

export function newEntry(id: string, order: Order, terms: Partial<Entry> = {}): Entry {
  const when = { after: [], at: null, repeat: null, runOf: null, landWhenGreen: false, isPaused: false };
  const past = {
    faults: 0,
    startedAt: null,
    landings: { count: 0, files: null },
    resumesAt: null,
    held: null,
    isTold: false,
  };
  return { id, order, ...when, stage: { type: 'waiting' }, ...past, ...terms };
}

/** It has no thread, and none is being made. */
export const waits = ({ stage }: Entry): boolean => stage.type === 'waiting' || stage.type === 'failed';

export const titleOfEntry = ({ order }: Entry): string =>
  oneLine(order.name ?? '') || titleOf(order.text) || 'New task';

/** Something may yet happen to it with nobody looking. */
export function isOpen(entry: Entry): boolean {
  const { type } = entry.stage;
  return type === 'starting' || (!entry.isPaused && (type === 'waiting' || type === 'started'));
}

/** Entries that would wait for each other for ever, in that order. Null if there are none. */
export function circleIn(entries: Entry[]): Entry[] | null {
  const byId = new Map(entries.filter(waits).map((entry) => [entry.id, entry]));
  const cleared = new Set<Entry>();
  function visit(entry: Entry | undefined, path: Entry[]): Entry[] | null {
    if (!entry || cleared.has(entry)) return null;
    if (path.includes(entry)) return path.slice(path.indexOf(entry));
    for (const id of entry.after) {
      const circle = visit(byId.get(id), [...path, entry]);
      if (circle) return circle;
    }
    cleared.add(entry);
    return null;
  }
  return entries.reduce<Entry[] | null>((found, entry) => found ?? visit(byId.get(entry.id), []), null);
}
