// What work has cost, in the tokens that Codex reports. It reports no price.

/** As Codex counts them, the cached tokens are part of the input. */
export interface Tokens {
  inputTokens: number;
  cachedInputTokens: number;
  outputTokens: number;
}

/** One answer of the model. */
export interface Spent extends Tokens {
  at: number;
  turnId: string | null;
  model: string | null;
  /** Its turn was a try of auto-fix. */
  isFix: boolean;
}

export interface ThreadTokens {
  /** With its sub-agents, and without the turns that it inherited. */
  all: Tokens;
  fixes: Tokens;
  turns: Record<string, Tokens>;
}

/** The totals of each of the `days`, for one project or one model. */
export interface TokenSeries {
  name: string;
  totals: number[];
}

export interface TokenChart {
  /** When each day began, oldest first. */
  days: number[];
  byProject: TokenSeries[];
  byModel: TokenSeries[];
}

export const CHART_DAYS = 30;
/** As many as VS Code's themes have colours for. */
const MOST_SERIES = 6;

export function sumOf(all: Iterable<Tokens>): Tokens {
  const sum = { inputTokens: 0, cachedInputTokens: 0, outputTokens: 0 };
  for (const each of all) {
    sum.inputTokens += each.inputTokens;
    sum.cachedInputTokens += each.cachedInputTokens;
    sum.outputTokens += each.outputTokens;
  }
  return sum;
}

export const totalOf = ({ inputTokens, outputTokens }: Tokens): number => inputTokens + outputTokens;

export const countWords = (count: number): string =>
  count.toLocaleString('en', { notation: 'compact', maximumSignificantDigits: 3 });

export const tokenWords = (tokens: Tokens): string => `${countWords(totalOf(tokens))} tokens`;

export function tokenDetail({ inputTokens, cachedInputTokens, outputTokens }: Tokens): string {
  const [input, cached, output] = [inputTokens, cachedInputTokens, outputTokens].map((each) => each.toLocaleString());
  return `${input} in, of which ${cached} cached, and ${output} out`;
}

/** Local midnight, that many days before `now`. A day is not always 24 hours long. */
export function startOfDay(now: number, daysAgo = 0): number {
  const date = new Date(now);
  return new Date(date.getFullYear(), date.getMonth(), date.getDate() - daysAgo).getTime();
}

function seriesOf(spent: [name: string, day: number, total: number][]): TokenSeries[] {
  const byName = new Map<string, number[]>();
  for (const [name, day, total] of spent) {
    const totals = byName.get(name) ?? Array<number>(CHART_DAYS).fill(0);
    totals[day] = (totals[day] ?? 0) + total;
    byName.set(name, totals);
  }
  const sum = (totals: number[]): number => totals.reduce((a, b) => a + b, 0);
  const all = [...byName].map(([name, totals]) => ({ name, totals })).sort((a, b) => sum(b.totals) - sum(a.totals));
  if (all.length <= MOST_SERIES) return all;
  const rest = all.splice(MOST_SERIES - 1);
  const totals = Array.from({ length: CHART_DAYS }, (_, day) => sum(rest.map((each) => each.totals[day] ?? 0)));
  return [...all, { name: `${rest.length} others`, totals }];
}

export function chartOf(threads: { project: string; spent: Spent[] }[], now: number): TokenChart {
  const days = Array.from({ length: CHART_DAYS }, (_, day) => startOfDay(now, CHART_DAYS - 1 - day));
  const all = threads.flatMap(({ project, spent }) =>
    spent.flatMap((each) => {
      const day = days.findLastIndex((start) => start <= each.at);
      return day < 0 ? [] : { project, model: each.model ?? 'Unknown model', day, total: totalOf(each) };
    }),
  );
  return {
    days,
    byProject: seriesOf(all.map(({ project, day, total }) => [project, day, total])),
    byModel: seriesOf(all.map(({ model, day, total }) => [model, day, total])),
  };
}
