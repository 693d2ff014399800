// When a schedule runs. Croner reads the cron, and knows the zone's changes of the clock.
import { Cron } from 'croner';
import { messageOf } from '../../base/log';
import type { Repeat } from './entry';

/** A clock that goes back by more than this was wrong before. One that goes back by less repeats no run. */
const CORRECTION_MS = 86_400_000;
/** A start within this time of when it was due is on time. */
const LATE_MS = 120_000;

export const localZone = (): string => Intl.DateTimeFormat().resolvedOptions().timeZone;

/** Null if it never runs again. */
export function nextRun({ cron, zone, since }: Omit<Repeat, 'history'>): number | null {
  const pattern = new Cron(cron, { timezone: zone });
  // In the hour that autumn repeats, Croner can answer with a time of that hour's first passing.
  for (let from = since; ; from += 60_000) {
    const next = pattern.nextRun(new Date(from))?.getTime() ?? null;
    if (next === null || next > since) return next;
  }
}

export function newRepeat(typed: string, zone: string, since: number): Repeat {
  const cron = typed.trim().replace(/\s+/g, ' ');
  const refusal = (why: string): Error =>
    new Error(`“${typed}” is not cron that can run, such as "0 2 * * *", so nothing was scheduled. ${why}`.trim());
  // Croner would take a date for a pattern that runs once.
  if (cron.includes(':')) throw refusal('Give a single time as "at".');
  const repeat = { cron, zone, since, history: [] };
  try {
    if (nextRun(repeat) !== null) return repeat;
  } catch (error) {
    throw refusal(messageOf(error).replace(/^\w+: /, ''));
  }
  throw refusal('No such day is to come.');
}

export const wasClockCorrected = ({ since }: Repeat, now: number): boolean => since - now > CORRECTION_MS;

export const isLate = (dueAt: number | null, startedAt: number | null): boolean =>
  dueAt !== null && startedAt !== null && startedAt - dueAt > LATE_MS;
