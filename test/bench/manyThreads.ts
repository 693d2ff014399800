import assert from 'node:assert';
import path from 'node:path';
import { PINNED_CODEX, type ScratchCodex } from '../support/scratchCodex';
import { startBareClient } from './bareClient';
import type { Bench } from './bench';
import { bundledRipgrep } from './bundledRipgrep';
import { RARE_WORD } from './dice';
import { indexedSearch, phrases } from './indexedSearch';
import { SyntheticHome } from './syntheticHome';

const EVERY_SOURCE = { modelProviders: [], sourceKinds: ['cli', 'vscode', 'exec'] };

/** From the start of the process, which a client that lists through Codex has to wait for too. */
export async function codexList(scratch: ScratchCodex, count: number) {
  const start = performance.now();
  const client = await startBareClient(PINNED_CODEX, scratch.env);
  let listed = 0;
  for (const archived of [false, true]) {
    let cursor = null;
    do {
      const page = await client.request('thread/list', {
        ...EVERY_SOURCE,
        useStateDbOnly: true,
        limit: 100,
        archived,
        cursor,
      });
      listed += page.data.length;
      cursor = page.nextCursor;
    } while (cursor);
  }
  const ms = performance.now() - start;
  await client.close();
  assert.equal(listed, count);
  return ms;
}

async function codexSearch(scratch: ScratchCodex) {
  const client = await startBareClient(PINNED_CODEX, scratch.env);
  const start = performance.now();
  const { data } = await client.request('thread/search', { searchTerm: RARE_WORD });
  const ms = performance.now() - start;
  await client.close();
  assert.equal(data.length, 1);
  return ms;
}

/** Listing, search and appends, in homes of each size. The targets are for 10,000 threads. */
export async function manyThreads(bench: Bench, counts: number[]) {
  const ripgrep = bundledRipgrep();
  let smaller: { count: number; list: number; cached: number; search: number; append: number } | undefined;
  for (const count of counts) {
    await bench.withHome(async (scratch) => {
      const synthetic = new SyntheticHome(scratch.home);
      synthetic.addThreads(count);
      const input = { home: scratch.home, count, word: RARE_WORD };
      const cacheFile = path.join(scratch.root, 'cache.jsonl');
      const of = `${count.toLocaleString('en')} threads`;
      const limit = (value: number) => (count >= 10_000 ? value : undefined);
      const growth = (key: 'list' | 'cached' | 'search' | 'append'): [string, number, number?][] =>
        smaller
          ? [
              [
                `ours at ${smaller.count.toLocaleString('en')}`,
                smaller[key],
                key === 'append' ? 2 : count / smaller.count,
              ],
            ]
          : [];

      const [list, floor] = bench.probeInTurn('list', 'floor', input);
      const unindexed = await codexList(scratch, count);
      bench.row(
        `Full list, no cache, ${of}`,
        list,
        ['Codex, no index', unindexed, limit(1 / 25)],
        ['floor', floor.ms, limit(2.5)],
        ...growth('list'),
      );
      bench.row(`First rows, no cache, ${of}`, { ms: list.firstMs }, ['our full list', list.ms, limit(0.2)]);

      bench.probe('list', { ...input, cacheFile });
      const cached = bench.probe('list', { ...input, cacheFile });
      const indexed = await bench.repeat(() => codexList(scratch, count));
      bench.row(`Full list, cached, ${of}`, cached, ['Codex, warm', indexed, limit(1 / 10)], ...growth('cached'));

      const [search, plain] = bench.probeInTurn('search', 'ripgrep', { ...input, cacheFile, ripgrep });
      bench.row(`Search with no index, ${of}`, search, ['`rg -liF`', plain.ms, limit(1.5)], ...growth('search'));
      const theirs = await bench.repeat(() => codexSearch(scratch));
      bench.row(`Search with no index, first hit, ${of}`, { ms: search.firstMs }, [
        'Codex `thread/search`',
        theirs,
        limit(1),
      ]);
      bench.row(`Search with no index and no ripgrep, ${of}`, bench.probe('search', { ...input, cacheFile }), [
        '`rg -liF`',
        plain.ms,
      ]);

      indexedSearch(bench, { ...input, cacheFile, ripgrep }, of);
      phrases(bench, { ...input, cacheFile, ripgrep }, of);

      const followed = synthetic.threads.find((thread) => thread.format === 'paginated');
      const append = bench.probe('append', { ...input, cacheFile, threadId: followed?.id, file: followed?.file });
      bench.row(`An append, ${of}`, append, ...growth('append'));
      smaller = { count, list: list.ms, cached: cached.ms, search: search.ms, append: append.ms };
    });
  }
}
