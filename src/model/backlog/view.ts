// A backlog as a screen shows it.
import { listOf, plural } from '../../base/words/plural';
import { clockTime } from '../thread/failure';
import type { Entry, PastRun } from './entry';
import { isLate } from './schedule';
import { MOST_OPEN_RUNS, type Seen, type Step } from './steps';
import { repeatWords } from './when';

export const LAND_WHEN_GREEN_WARNING = 'Code that nobody has reviewed will land as soon as its check passes.';

export interface WaitingRow {
  taskId: string;
  title: string;
  text: string;
  cwd: string;
  base: string | null;
  /** What it waits for, such as "After “Tax module”". */
  reason: string;
  needsYou: boolean;
  isPaused: boolean;
  isStarting: boolean;
  landWhenGreen: boolean;
  after: string[];
  at: number | null;
  /** A schedule's cron, and its past runs. */
  repeat: string | null;
  history: PastRun[];
}

export interface Named {
  threadId: string;
  title: string;
}

/** What has become of the tasks that were handed over, since the user last dismissed this. */
export interface Summary {
  landed: Named[];
  ready: Named[];
  unchanged: Named[];
  /** `threadId` is null for a task that has not started. */
  needsYou: { threadId: string | null; title: string; reason: string }[];
  working: number;
  waiting: number;
}

export interface BacklogView {
  /** In the order in which they get a slot. */
  waiting: WaitingRow[];
  /** How many wait, and how many of those for the user, with or without a row. */
  count: number;
  stuck: number;
  isPaused: boolean;
  summary: Summary;
  /** By thread, what a started task's row adds. */
  notes: Record<string, Note>;
}

export interface Note {
  /** The task's id, while it is going to land by itself. */
  landing: string | null;
  /** Such as "late, due 2:00". */
  facts: string[];
  /** Why it goes no further by itself. */
  held: string | null;
}

const quoted = (title: string): string => `“${title}”`;
const lower = (words: string): string =>
  words.replace(/^\p{Lu}(?=\p{Ll})(?!odex|it\b)/u, (letter) => letter.toLowerCase());

export function waitWords(
  entry: Entry,
  step: Step | undefined,
  titleOf: (id: string) => string | null,
  now: number,
): string {
  const cron = entry.repeat && repeatWords(entry.repeat.cron);
  const ofSchedule = (words: string): string =>
    cron ? `${cron[0]?.toUpperCase()}${cron.slice(1)} · ${lower(words)}` : words;
  if (step?.type !== 'wait') return ofSchedule(isLate(entry.at, now) && !cron ? 'Starting late' : 'Starting');
  switch (step.for) {
    case 'resume':
      return ofSchedule('Paused');
    case 'slot':
      return 'Waiting for a free slot';
    case 'reset':
      return `Waiting for the usage limit to reset, ${clockTime(step.at, now)}`;
    case 'time':
      return ofSchedule(`${cron ? 'Next' : 'Starts'} ${clockTime(step.at, now)}`);
    case 'lastRun':
      return ofSchedule('Waiting for its last run to end');
    case 'review':
      return ofSchedule(`Waiting until you land or remove one of its ${MOST_OPEN_RUNS} runs`);
    case 'ever':
      return ofSchedule('No further run');
    case 'tasks':
      return `After ${listOf(step.ids.map((id) => quoted(titleOf(id) ?? id)))}`;
    case 'user': {
      if (step.id === null) return `It could not be started. ${step.reason}`;
      const title = titleOf(step.id);
      if (step.reason === null)
        return title ? `It waits for ${quoted(title)}, which was removed` : 'It waits for a task that was cancelled';
      return `It waits for ${quoted(title ?? step.id)}, which needs you: ${lower(step.reason)}`;
    }
  }
}

/** `below` are the titles of the tasks whose work it stands on. */
export function noteOf(entry: Entry | undefined, seen: Seen | undefined, below: string[], now: number): Note {
  const isOpen = entry?.stage.type === 'started' && entry.landWhenGreen;
  const held =
    entry?.stage.type === 'started' && entry.held && entry.held.files === seen?.files ? entry.held.reason : null;
  const facts = [
    below.length > 0 && `on top of ${listOf(below.map(quoted))}`,
    entry?.at && isLate(entry.at, entry.startedAt) && `late, due ${clockTime(entry.at, now)}`,
    isOpen && !held && (entry.isPaused ? 'landing paused' : 'lands when green'),
  ];
  return { landing: isOpen && !held ? entry.id : null, facts: facts.flatMap((fact) => fact || []), held };
}

export const hasNews = ({ landed, ready, unchanged, needsYou }: Summary): boolean =>
  landed.length + ready.length + unchanged.length + needsYou.length > 0;

/** Such as "3 landed, 1 is ready, and 1 needs you." */
export function summaryWords({ landed, ready, unchanged, needsYou, working, waiting }: Summary): string {
  const counts: [number, string, string][] = [
    [landed.length, 'landed', 'landed'],
    [ready.length, 'is ready', 'are ready'],
    [unchanged.length, 'changed nothing', 'changed nothing'],
    [needsYou.length, 'needs you', 'need you'],
    [working, 'is working', 'are working'],
    [waiting, 'waits', 'wait'],
  ];
  const parts = counts
    .filter(([count]) => count > 0)
    .map(([count, one, many], at) => `${at === 0 ? plural(count, 'task') : count} ${count === 1 ? one : many}`);
  return parts.length > 0 ? `${listOf(parts)}.` : 'Nothing has been handed over.';
}

/** The form that makes tasks of a list, or changes the waiting task `row`. */
export interface TaskForm {
  cwd: string;
  /** Its text is the draft with this key. */
  draftKey: string;
  text: string;
  row: WaitingRow | null;
  /** The tasks that it could come after. */
  others: { taskId: string; title: string }[];
}
