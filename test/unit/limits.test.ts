import { expect, test } from 'vitest';
import { toLimits } from '../../src/codex/appServer/limits';
import { blockedUntil, isCurrent, isNearlySpent, limitWords, mergeLimits } from '../../src/model/thread/limit';

const NOW = 1_800_000_000_000;
const HOUR = 3_600_000;

function report(usedPercent: number, resetsIn: number, allowed: boolean | null, reached: string | null = null) {
  const primary = { usedPercent, windowDurationMins: 300, resetsAt: (NOW + resetsIn) / 1000 };
  return toLimits({ ordinaryUsageAllowed: allowed, rateLimits: { primary, rateLimitReachedType: reached } });
}

test('a limit that was reached stays after its reset time, until Codex reports on it again', () => {
  const [spent] = report(100, -HOUR, null, 'rate_limit_reached');
  expect([isCurrent(spent, NOW), limitWords(spent, NOW)]).toEqual([true, '5 h limit 100% used, reset not confirmed']);
  expect(isCurrent(report(83, -HOUR, null)[0], NOW)).toBe(false);
  expect(blockedUntil(mergeLimits([spent], report(0, HOUR, true)), NOW)).toBeNull();
});

test('Codex says whether usage is allowed, and a low percentage does not', () => {
  for (const limits of [report(0, HOUR, false), report(0, HOUR, null, 'workspace_member_credits_depleted')]) {
    expect([isNearlySpent(limits[0]), limitWords(limits[0])]).toEqual([true, '5 h limit 0% used, usage blocked']);
    expect(blockedUntil(limits, NOW)).toBe(NOW + 300_000);
  }
  expect(blockedUntil(report(100, HOUR, false), NOW)).toBe(NOW + HOUR);
  expect(blockedUntil(report(100, -HOUR, null), NOW)).toBeNull();
});
