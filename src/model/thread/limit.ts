import { clockTime } from './failure';

/** One of the account's usage limits. `resetsAt` is in milliseconds. */
export interface Limit {
  usedPercent: number;
  windowMinutes: number | null;
  resetsAt: number | null;
}

/**
 * `key` tells one limit from another. `name` is set for a limit that only some models have. `blocked`: Codex says that
 * usage is not allowed, whatever the percentage.
 */
export type NamedLimit = Limit & { key: string; name: string | null; blocked?: true };

const NEARLY_SPENT = 80;
const BLOCKED_RETRY_MS = 300_000;

/** Codex reports only what has changed, and leaves out the rest. */
export function mergeLimits(known: NamedLimit[], updates: NamedLimit[]): NamedLimit[] {
  const merged = new Map(known.map((limit) => [limit.key, limit]));
  for (const { key, usedPercent, name, windowMinutes, resetsAt, blocked } of updates) {
    const old = merged.get(key);
    merged.set(key, {
      key,
      usedPercent,
      name: name ?? old?.name ?? null,
      windowMinutes: windowMinutes ?? old?.windowMinutes ?? null,
      resetsAt: resetsAt ?? old?.resetsAt ?? null,
      ...(blocked && { blocked }),
    });
  }
  return [...merged.values()];
}

function isPastReset({ resetsAt }: Limit, now: number): boolean {
  return resetsAt !== null && resetsAt <= now;
}

/** Codex's schema forbids inferring recovery from a percentage or a reset time, so only its next report ends this. */
export function awaitsRecovery(limit: NamedLimit, now: number): boolean {
  return limit.usedPercent >= 100 ? isPastReset(limit, now) : limit.blocked === true;
}

/** After its reset, the percentage of a limit that was not reached says nothing. */
export function isCurrent(limit: NamedLimit, now: number): boolean {
  return !isPastReset(limit, now) || awaitsRecovery(limit, now);
}

/** When to ask again, if Codex says that ordinary usage is not allowed. */
export function blockedUntil(limits: NamedLimit[], now: number): number | null {
  const blocked = limits.filter(({ blocked, name }) => blocked && name === null);
  const resets = blocked.map(({ usedPercent, resetsAt }) => (usedPercent >= 100 ? (resetsAt ?? 0) : 0));
  return blocked.length > 0 ? Math.max(now + BLOCKED_RETRY_MS, ...resets) : null;
}

export function mostUsed(limits: NamedLimit[]): NamedLimit | undefined {
  return limits.toSorted((a, b) => Number(b.blocked ?? 0) - Number(a.blocked ?? 0) || b.usedPercent - a.usedPercent)[0];
}

export function isNearlySpent({ usedPercent, blocked }: NamedLimit): boolean {
  return blocked === true || usedPercent >= NEARLY_SPENT;
}

/** Such as "5 h limit 83% used", and with `now` also when it resets. */
export function limitWords(limit: NamedLimit, now?: number): string {
  const { name, windowMinutes, usedPercent, resetsAt, blocked } = limit;
  const used = [name, windowMinutes && spanWords(windowMinutes), `limit ${Math.round(usedPercent)}% used`];
  const reset = now && resetsAt && (resetsAt > now ? `resets ${clockTime(resetsAt, now)}` : 'reset not confirmed');
  return [used.filter(Boolean).join(' '), blocked && usedPercent < 100 && 'usage blocked', reset]
    .filter(Boolean)
    .join(', ');
}

function spanWords(minutes: number): string {
  if (minutes % 1440 === 0) return `${minutes / 1440}-day`;
  return minutes % 60 === 0 ? `${minutes / 60} h` : `${minutes} min`;
}
