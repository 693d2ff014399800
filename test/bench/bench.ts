import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { buildSync } from 'esbuild';
import { PROJECT_ROOT, type ScratchCodex, scratchCodex, scratchFolder } from '../support/scratchCodex';
import { startScriptedModel } from '../support/scriptedModel';
import type { Figures, ProbeInput, ProbeName } from './probes';

export type Bench = Awaited<ReturnType<typeof startBench>>;

export function median(values: number[]) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
}

export async function timed(work: () => unknown) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

function medians(all: Figures[]): Required<Figures> {
  const of = (key: keyof Figures) => median(all.map((each) => each[key] ?? Number.NaN));
  return {
    ms: of('ms'),
    firstMs: of('firstMs'),
    againMs: of('againMs'),
    readMb: of('readMb'),
    hits: of('hits'),
    longestBlockMs: of('longestBlockMs'),
    addedMb: of('addedMb'),
  };
}

const figure = (value: number) => (value >= 100 ? Math.round(value).toLocaleString('en') : value.toPrecision(2));

/** What every measurement needs: scratch homes, fresh processes, repeats, and a table to print in. */
export async function startBench(runs: number) {
  const model = await startScriptedModel();
  const folder = scratchFolder('bench');
  const bundle = path.join(folder, 'probes.cjs');
  const entryPoints = [path.join(PROJECT_ROOT, 'test/bench/probes.ts')];
  buildSync({ entryPoints, outfile: bundle, bundle: true, platform: 'node', target: 'node20' });
  const runProbe = (name: ProbeName, input: ProbeInput): Figures =>
    JSON.parse(execFileSync(process.execPath, [bundle, name, JSON.stringify(input)], { encoding: 'utf8' }));
  console.log(
    '| Work | Ours | Compared with | Ratio (limit) | Longest block | Added memory |\n|---|---|---|---|---|---|',
  );

  return {
    model,

    /** Gives `use` an empty Codex home, and removes it afterwards. */
    async withHome<T>(use: (scratch: ScratchCodex) => Promise<T>) {
      const scratch = scratchCodex(model.url);
      return use(scratch).finally(scratch.remove);
    },

    /** The median of each figure. */
    probe: (name: ProbeName, input: ProbeInput) => medians(Array.from({ length: runs }, () => runProbe(name, input))),

    probeOnce: runProbe,

    /** Two probes that take turns, so that both meet the same load. */
    probeInTurn(ours: ProbeName, theirs: ProbeName, input: ProbeInput) {
      const pairs = Array.from({ length: runs }, () => [runProbe(ours, input), runProbe(theirs, input)] as const);
      return [medians(pairs.map(([first]) => first)), medians(pairs.map(([, second]) => second))] as const;
    },

    /** The median of the milliseconds that `measure` returns. */
    async repeat(measure: () => Promise<number>) {
      const times: number[] = [];
      while (times.length < runs) times.push(await measure());
      return median(times);
    },

    /** Prints a row. Each comparison is a label, its milliseconds, and the most that ours may be as a multiple. */
    row(
      work: string,
      ours: Partial<Figures> & { ms: number; mostMb?: number },
      ...comparisons: [string, number, number?][]
    ) {
      const against = (value: number, limit?: number) => (limit !== undefined && value > limit ? ' **missed**' : '');
      const ratios = comparisons.map(([, ms, limit]) => {
        return `${figure(ours.ms / ms)}${limit ? ` (${figure(limit)})` : ''}${against(ours.ms / ms, limit)}`;
      });
      const bounded = (value: number | undefined, unit: string, limit: number) =>
        value === undefined ? '' : `${Math.round(value)} ${unit}${against(value, limit)}`;
      const cells = [
        work,
        `${figure(ours.ms)} ms`,
        comparisons.map(([label, ms]) => `${label}: ${figure(ms)} ms`).join('; '),
        ratios.join('; '),
        bounded(ours.longestBlockMs, 'ms', 50),
        bounded(ours.addedMb, 'MB', ours.mostMb ?? 100),
      ];
      console.log(`| ${cells.join(' | ')} |`);
    },

    /** The same for an amount of data. */
    sizeRow(work: string, megabytes: number, [label, theirs, limit]: [string, number, number]) {
      const ratio = `${figure(megabytes / theirs)} (${figure(limit)})${megabytes / theirs > limit ? ' **missed**' : ''}`;
      console.log(`| ${work} | ${figure(megabytes)} MB | ${label}: ${figure(theirs)} MB | ${ratio} | | |`);
    },

    async close() {
      fs.rmSync(folder, { recursive: true });
      await model.close();
    },
  };
}
