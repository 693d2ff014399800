import * as z from 'zod/mini';
import { compiled } from '../../base/compiled';
import type { TokenUsage } from '../../model/thread/thread';
import type { Tokens } from '../../model/thread/tokens';

const count = z.optional(z.number());
const tokens = z.object({
  total_tokens: z.number(),
  input_tokens: count,
  cached_input_tokens: count,
  output_tokens: count,
});
const usage = compiled(
  z.object({
    info: z.object({
      total_token_usage: tokens,
      last_token_usage: tokens,
      model_context_window: z.nullish(z.number()),
    }),
  }),
);

const window = z.nullish(
  z.object({ used_percent: z.number(), resets_at: z.nullish(z.number()), resets_in_seconds: z.nullish(z.number()) }),
);
const limits = z.object({ rate_limits: z.object({ primary: window, secondary: window }) });

export function parseUsage(payload: unknown): TokenUsage | null {
  const info = usage.safeParse(payload).data?.info;
  if (!info) return null;
  return {
    total: info.total_token_usage.total_tokens,
    inContext: info.last_token_usage.total_tokens,
    contextWindow: info.model_context_window ?? null,
  };
}

/** The thread's running total, and the last answer's part of it. Null for a line that has only the limits. */
export function parseTokens(payload: unknown): { total: Tokens; last: Tokens } | null {
  const info = usage.safeParse(payload).data?.info;
  const of = (each: z.infer<typeof tokens>): Tokens => ({
    inputTokens: each.input_tokens ?? 0,
    cachedInputTokens: each.cached_input_tokens ?? 0,
    outputTokens: each.output_tokens ?? 0,
  });
  return info ? { total: of(info.total_token_usage), last: of(info.last_token_usage) } : null;
}

/** When the last of the exhausted limits lifts. `at` is the time of the line. */
export function parseResetTime(payload: unknown, at: number | null): number | null {
  const times = Object.values(limits.safeParse(payload).data?.rate_limits ?? {}).flatMap((limit) => {
    if (!limit || limit.used_percent < 100) return [];
    if (limit.resets_at) return limit.resets_at * 1000;
    return at && limit.resets_in_seconds ? at + limit.resets_in_seconds * 1000 : [];
  });
  return times.length > 0 ? Math.max(...times) : null;
}
