import assert from 'node:assert';
import { PINNED_CODEX, type ScratchCodex } from '../support/scratchCodex';
import { type BareClient, startBareClient } from './bareClient';
import type { Bench } from './bench';
import { RARE_WORD } from './dice';
import { SyntheticHome } from './syntheticHome';

/** Codex has to resume a thread once to index it. */
async function codexLastTurns(bench: Bench, scratch: ScratchCodex, threadId: string) {
  const indexer = await startBareClient(PINNED_CODEX, scratch.env);
  await indexer.request('thread/resume', { threadId, excludeTurns: true, model: 'mock' });
  await indexer.close();
  const timeRead = async (client: BareClient, start = performance.now()) => {
    const { data } = await client.request('thread/turns/list', { threadId, limit: 20, itemsView: 'full' });
    assert.equal(data.length, 20);
    return performance.now() - start;
  };
  const inNewProcess = (measure: (client: BareClient, start: number) => Promise<number>) =>
    bench.repeat(async () => {
      const start = performance.now();
      const client = await startBareClient(PINNED_CODEX, scratch.env);
      return measure(client, start).finally(client.close);
    });
  return {
    fromStart: await inNewProcess(timeRead),
    first: await inNewProcess((client) => timeRead(client)),
    second: await inNewProcess((client) => timeRead(client).then(() => timeRead(client))),
  };
}

/** Opening and following one thread of each size. Codex is timed on the first only, as indexing takes it minutes. */
export async function hugeThread(bench: Bench, megabytes: number[]) {
  let smaller: { label: string; open: number; append: number } | undefined;
  for (const each of megabytes) {
    await bench.withHome(async (scratch) => {
      const { id, file } = new SyntheticHome(scratch.home).addHugeThread(each * 1e6);
      const input = { home: scratch.home, threadId: id, file };
      const size = `${each.toLocaleString('en')} MB`;
      const reads = bench.probe('lastTurns', input);
      const open = { ...reads, ms: reads.firstMs };
      const append = bench.probe('append', input);
      if (smaller) {
        bench.row(`Last 20 turns of ${size}, first read`, open, [smaller.label, smaller.open, 2]);
        bench.row(`An append to ${size}`, append, [smaller.label, smaller.append, 2]);
        return;
      }
      const codex = await codexLastTurns(bench, scratch, id);
      bench.row(
        `Last 20 turns of ${size}, first read`,
        open,
        ['Codex, indexed, from its start', codex.fromStart, 1],
        ['once started', codex.first, 1],
      );
      bench.row(`Last 20 turns of ${size}, second read`, { ms: reads.ms }, ['Codex, second read', codex.second, 1]);
      bench.row(`An append to ${size}`, append);
      smaller = { label: `ours at ${size}`, open: open.ms, append: append.ms };
    });
  }
}

/** Opening and searching a turn with the longest lines that users have reported. */
export async function longLines(bench: Bench) {
  await bench.withHome(async (scratch) => {
    const input = { home: scratch.home, threadId: new SyntheticHome(scratch.home).addLongLines().id, word: RARE_WORD };
    const reads = bench.probe('lastTurns', input);
    bench.row('Opening a turn with lines of 27 and 79 MB', { ...reads, ms: reads.firstMs });
    bench.row('Finding a word in that turn', bench.probe('search', input));
  });
}
