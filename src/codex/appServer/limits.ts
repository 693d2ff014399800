import * as z from 'zod/mini';
import { mergeLimits, type NamedLimit } from '../../model/thread/limit';
import { unlessRefused } from '../errors';
import type { Request } from './queue';

const count = z.nullish(z.number());
const text = z.nullish(z.string());
const Window = z.nullish(z.object({ usedPercent: z.number(), windowDurationMins: count, resetsAt: count }));
const Snapshot = z.object({
  limitId: text,
  limitName: text,
  primary: Window,
  secondary: Window,
  rateLimitReachedType: text,
});
const Report = z.object({
  ordinaryUsageAllowed: z.nullish(z.boolean()),
  rateLimits: Snapshot,
  rateLimitsByLimitId: z.nullish(z.record(z.string(), Snapshot)),
});

/** Takes the parameters of `account/rateLimits/updated`, or the answer to a read. */
export function toLimits(report: unknown): NamedLimit[] {
  const { ordinaryUsageAllowed, rateLimits, rateLimitsByLimitId } = Report.parse(report);
  return [rateLimits, ...Object.values(rateLimitsByLimitId ?? {})].flatMap((snapshot) =>
    (['primary', 'secondary'] as const).flatMap((slot) => {
      const window = snapshot[slot];
      if (!window) return [];
      const allowed = snapshot.limitId === rateLimits.limitId ? ordinaryUsageAllowed : null;
      return {
        key: `${snapshot.limitId ?? 'codex'} ${slot}`,
        name: snapshot.limitName ?? null,
        usedPercent: window.usedPercent,
        windowMinutes: window.windowDurationMins ?? null,
        resetsAt: window.resetsAt ? window.resetsAt * 1000 : null,
        ...(!(allowed ?? !snapshot.rateLimitReachedType) && { blocked: true as const }),
      };
    }),
  );
}

/** When the used-up limits reset. The error says so only in prose, so we read the notification before it. */
export function resetTime(limits: NamedLimit[]): number | null {
  return Math.max(0, ...limits.map(({ usedPercent, resetsAt }) => (usedPercent >= 100 ? (resetsAt ?? 0) : 0))) || null;
}

/** Null if Codex refuses, as it does unless it is signed in with ChatGPT. */
export async function readLimits(request: Request): Promise<NamedLimit[] | null> {
  const report = await unlessRefused(request('account/rateLimits/read', undefined, Report), /./);
  return report ? mergeLimits([], toLimits(report)) : null;
}
