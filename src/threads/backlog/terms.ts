// Checks what a task is to wait for, before anything is stored.
import { listOf } from '../../base/words/plural';
import { circleIn, type Entry, titleOfEntry } from '../../model/backlog/entry';
import { localZone, newRepeat } from '../../model/backlog/schedule';
import type { Backlogs } from '../tasks/backlogs';
import type { Registry } from '../tasks/registry';

/** As a caller gives them. An empty `at` or `repeat` is none. */
export interface Terms {
  /** The ids of tasks, or of their threads. */
  after?: string[];
  at?: string;
  repeat?: string;
  /** The time zone of `repeat`, if that is not this machine's. */
  zone?: string;
  landWhenGreen?: boolean;
}

export const hasToWait = ({ after = [], at, repeat }: Terms): boolean =>
  after.length > 0 || Boolean(at?.trim() || repeat?.trim());

/** A time that has passed is now. */
function timeOf(typed: string): number | null {
  const text = typed.trim();
  if (!text) return null;
  const [, day = '', time] = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d.*))?$/i.exec(text) ?? [];
  const at = Date.parse(`${day}T${time?.toUpperCase() ?? '00:00'}`);
  // Node takes February 30 for a day in March.
  if (Number.isNaN(at) || !new Date(day).toISOString().startsWith(day))
    throw new Error(`“${typed}” is not a time such as 2027-01-31T22:00, so nothing was changed.`);
  return Math.max(at, Date.now());
}

function taskIdOf(
  { backlogs, registry }: { backlogs: Backlogs; registry: Registry },
  repository: string,
  typed: string,
): string {
  const id = typed.trim().toLowerCase();
  const [task, waiting] = [registry.all().find((each) => each.id === id || each.threadId === id), backlogs.find(id)];
  const where = task?.worktree.repository ?? waiting?.repository;
  if (!where) throw new Error(`No task has the id ${JSON.stringify(typed)}, so nothing was changed.`);
  if (where !== repository)
    throw new Error(`The task ${id} is in another repository, so nothing can wait for it here.`);
  return task?.id ?? id;
}

/** Only the terms that are given. Those that are as in `before` are not checked again. */
export function checkTerms(
  parts: Parameters<typeof taskIdOf>[0],
  repository: string,
  terms: Terms,
  before?: Entry,
): Partial<Entry> {
  const { after, at, repeat, zone = localZone(), landWhenGreen } = terms;
  const ids = after?.map((id) => (before?.after.includes(id) ? id : taskIdOf(parts, repository, id)));
  const history = before?.repeat?.history ?? [];
  const isSame = repeat === undefined || repeat === before?.repeat?.cron;
  return {
    ...(ids && { after: [...new Set(ids)] }),
    ...(at !== undefined && { at: timeOf(at) }),
    ...(!isSame && { repeat: repeat.trim() ? { ...newRepeat(repeat, zone, Date.now()), history } : null }),
    ...(landWhenGreen !== undefined && { landWhenGreen }),
  };
}

/** Gives the entries back, unless some could never start. */
export function requireSound(entries: Entry[]): Entry[] {
  const circle = circleIn(entries)?.map((entry) => `“${titleOfEntry(entry)}”`);
  if (circle)
    throw new Error(
      `${listOf(circle)} would wait for ${circle.length > 1 ? 'each other' : 'itself'}, so nothing was changed.`,
    );
  const schedules = new Set(entries.flatMap(({ id, repeat }) => (repeat ? id : [])));
  if (
    entries.some(
      ({ id, after }) => after.length > 0 && (schedules.has(id) || after.some((other) => schedules.has(other))),
    )
  )
    throw new Error('A task that repeats can neither wait for another nor be waited for, so nothing was changed.');
  return entries;
}
