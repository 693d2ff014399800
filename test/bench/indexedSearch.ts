import fs from 'node:fs';
import path from 'node:path';
import type { Bench } from './bench';
import type { ProbeInput } from './probes';

function megabytesIn(folder: string) {
  const files = fs.readdirSync(folder, { recursive: true, withFileTypes: true }).filter((each) => each.isFile());
  const ours = files.filter(({ name }) => /^rollout-|\.pack$/.test(name));
  return ours.reduce((sum, { parentPath, name }) => sum + fs.statSync(path.join(parentPath, name)).size, 0) / 1e6;
}

/** Builds a home's index once, and searches with it. `plainMs` is what `rg -liF` took before the home was compressed. */
export function indexedSearch(bench: Bench, given: ProbeInput, of: string, plainMs?: number) {
  const indexFolder = path.join(given.home, '..', 'index');
  const input = { ...given, indexFolder };
  const size = megabytesIn(input.home);
  bench.row(`Building the index, ${of}`, bench.probeOnce('index', input));
  bench.sizeRow(`The index, ${of}`, megabytesIn(indexFolder), ['the home', size, 1 / 10]);
  const [search, plain] = plainMs
    ? [bench.probe('search', input), { ms: plainMs }]
    : bench.probeInTurn('search', 'ripgrep', input);
  const baseline: [string, number, number?] = ['`rg -liF`', plain.ms, (input.count ?? 0) >= 10_000 ? 1 / 5 : undefined];
  bench.row(`Search with the index, a window's first, ${of}`, search, baseline);
  bench.row(`Search with the index, a later one, ${of}`, { ms: search.againMs }, baseline);
  bench.sizeRow(`Read by a window's first search, ${of}`, search.readMb, ['the home', size, 1 / 20]);
}

/** Phrases that occur, in a home that has its index. */
export function phrases(bench: Bench, given: ProbeInput, of: string) {
  for (const word of ['not supported', 'callback']) {
    const input = { ...given, word, indexFolder: path.join(given.home, '..', 'index') };
    const [ours, names] = bench.probeInTurn('phrase', 'ripgrep', input);
    const which = `${ours.hits.toLocaleString('en')} hits of "${word}", ${of}`;
    bench.row(`The first 10 of ${which}`, { ms: ours.firstMs }, ['`rg -liF`', names.ms, 1]);
    bench.row(`All ${which}`, ours, ['`rg -iF`', bench.probe('matches', input).ms, 2]);
  }
}
