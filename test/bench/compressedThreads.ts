import { execFileSync } from 'node:child_process';
import type { Bench } from './bench';
import { bundledRipgrep } from './bundledRipgrep';
import { RARE_WORD, SyntheticHome } from './syntheticHome';

const COUNT = 1000;

/** A home before and after every rollout in it is compressed, which takes the `zstd` program. */
export function compressedThreads(bench: Bench) {
  return bench.withHome(async ({ home }) => {
    const synthetic = new SyntheticHome(home);
    synthetic.addThreads(COUNT);
    const input = { home, count: COUNT, word: RARE_WORD, ripgrep: bundledRipgrep() };
    const [list, search] = [bench.probe('list', input), bench.probe('search', input)];
    execFileSync('zstd', ['--quiet', '--rm', ...synthetic.threads.map(({ file }) => file)]);
    bench.row('Full list, no cache, 1,000 compressed threads', bench.probe('list', input), ['plain', list.ms]);
    bench.row('Search, complete, 1,000 compressed threads', bench.probe('search', input), ['plain', search.ms]);
  });
}
