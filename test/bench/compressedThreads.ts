import { execFileSync } from 'node:child_process';
import path from 'node:path';
import type { Bench } from './bench';
import { bundledRipgrep } from './bundledRipgrep';
import { RARE_WORD } from './dice';
import { indexedSearch } from './indexedSearch';
import { SyntheticHome } from './syntheticHome';

/** A home before and after every rollout in it is compressed, which takes the `zstd` program. */
export function compressedThreads(bench: Bench, count: number) {
  return bench.withHome(async ({ home, root }) => {
    const synthetic = new SyntheticHome(home);
    synthetic.addThreads(count);
    const input = { home, count, word: RARE_WORD, ripgrep: bundledRipgrep() };
    const of = `${count.toLocaleString('en')} compressed threads`;
    const [list, plain] = [bench.probe('list', input), bench.probe('ripgrep', input)];
    const files = synthetic.threads.map(({ file }) => file).join('\0');
    execFileSync('xargs', ['-0', 'zstd', '--quiet', '--rm'], { input: files });
    const cached = { ...input, cacheFile: path.join(root, 'cache.jsonl') };
    bench.row(`Full list, no cache, ${of}`, bench.probeOnce('list', cached), ['plain', list.ms]);
    bench.row(`Search with no index, ${of}`, bench.probeOnce('search', cached), ['`rg -liF`', plain.ms]);
    indexedSearch(bench, cached, of, plain.ms);
  });
}
