import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { CHART_DAYS, countWords, type TokenChart, type TokenSeries } from '../../model/thread/tokens';
import { IconButton } from '../controls/button';
import { Loading } from '../controls/loading';
import { choose } from './state';

const SPLITS = { byProject: 'By project', byModel: 'By model' } as const;

const sum = (counts: number[]): number => counts.reduce((a, b) => a + b, 0);
const dayWords = (day = 0): string => new Date(day).toLocaleDateString(undefined, { month: 'short', day: 'numeric' });

/** The last days' tokens, as one bar a day. */
export function TokenPane({ chart }: { chart: TokenChart | null }): VNode {
  const [split, setSplit] = useState<keyof typeof SPLITS>('byProject');
  return (
    <section class="graph-pane token-pane" aria-label="Tokens">
      <header>
        <h2>
          Tokens <span class="count">{CHART_DAYS} days</span>
        </h2>
        {(Object.keys(SPLITS) as (keyof typeof SPLITS)[]).map((each) => (
          <label key={each} class="option">
            <input type="radio" name="split" checked={split === each} onChange={() => setSplit(each)} />
            {SPLITS[each]}
          </label>
        ))}
        <IconButton icon="close" label="Close the chart" onClick={() => choose({ showsTokens: false })} />
      </header>
      {chart ? <Chart days={chart.days} series={chart[split]} /> : <Loading>Counting…</Loading>}
    </section>
  );
}

function Chart({ days, series }: { days: number[]; series: TokenSeries[] }): VNode {
  if (series.length === 0) return <p class="muted">Codex has reported no tokens in these days.</p>;
  const sums = days.map((_, day) => sum(series.map(({ totals }) => totals[day] ?? 0)));
  const most = Math.max(...sums);
  const wordsFor = (day: number): string =>
    [
      `${dayWords(days[day])}: ${countWords(sums[day] ?? 0)} tokens`,
      ...series.flatMap(({ name, totals }) => (totals[day] ? `${name} ${countWords(totals[day])}` : [])),
    ].join(', ');
  return (
    <div class="token-chart">
      <figure>
        <span class="muted">{countWords(most)}</span>
        <div class="bars">
          {days.map((start, day) => (
            <div
              key={start}
              class="bar"
              role="img"
              aria-hidden={!sums[day]}
              aria-label={wordsFor(day)}
              title={wordsFor(day)}
            >
              {series.map(({ name, totals }, at) =>
                totals[day] ? (
                  <i key={name} class={`series-${at}`} style={{ height: `${(100 * totals[day]) / most}%` }} />
                ) : null,
              )}
            </div>
          ))}
        </div>
        <figcaption class="muted">
          <span>{dayWords(days[0])}</span>
          <span>Today</span>
        </figcaption>
      </figure>
      <ul aria-label="Totals">
        {series.map(({ name, totals }, at) => (
          <li key={name}>
            <i class={`series-${at}`} />
            <bdi class="clipped" title={name}>
              {name}
            </bdi>
            <span class="muted">{countWords(sum(totals))}</span>
          </li>
        ))}
      </ul>
    </div>
  );
}
