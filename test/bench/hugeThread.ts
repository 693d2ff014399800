import assert from 'node:assert';
import { PINNED_CODEX, type ScratchCodex } from '../support/scratchCodex';
import { startBareClient } from './bareClient';
import type { Bench } from './bench';
import { SyntheticHome } from './syntheticHome';

/** Not counting the start of the process. Codex has to resume a thread once to index it. */
async function codexLastTurns(bench: Bench, scratch: ScratchCodex, threadId: string) {
  const indexer = await startBareClient(PINNED_CODEX, scratch.env);
  await indexer.request('thread/resume', { threadId, excludeTurns: true, model: 'mock' });
  await indexer.close();
  return bench.repeat(async () => {
    const client = await startBareClient(PINNED_CODEX, scratch.env);
    const start = performance.now();
    const { data } = await client.request('thread/turns/list', { threadId, limit: 20, itemsView: 'full' });
    const ms = performance.now() - start;
    await client.close();
    assert.equal(data.length, 20);
    return ms;
  });
}

/** Opening and following one thread of each size. Codex is timed on the first only, as indexing takes it minutes. */
export async function hugeThread(bench: Bench, megabytes: number[]) {
  let first: { size: string; open: number; append: number } | undefined;
  for (const each of megabytes) {
    await bench.withHome(async (scratch) => {
      const { id, file } = new SyntheticHome(scratch.home).addHugeThread(each * 1e6);
      const input = { home: scratch.home, threadId: id, file };
      const size = `${each.toLocaleString('en')} MB`;
      const open = bench.probe('lastTurns', input);
      const append = bench.probe('append', input);
      if (first) {
        bench.row(`Last 20 turns of ${size}`, open, [`ours at ${first.size}`, first.open, 2]);
        bench.row(`An append to ${size}`, append, [`ours at ${first.size}`, first.append, 2]);
      } else {
        bench.row(`Last 20 turns of ${size}`, open, ['Codex, indexed', await codexLastTurns(bench, scratch, id), 1]);
        bench.row(`An append to ${size}`, append);
        first = { size, open: open.ms, append: append.ms };
      }
    });
  }
}
