// Who Wrote This? with 1,000 turns on record, and today's tokens in homes of two sizes.
import assert from 'node:assert';
import path from 'node:path';
import { startOfDay } from '../../src/model/thread/tokens';
import { RolloutHome } from '../../src/rollouts/rolloutHome';
import { Usage } from '../../src/threads/views/usage';
import { authorBench } from '../support/authorBench';
import { type Bench, median, timed } from './bench';
import { Dice } from './dice';
import { SyntheticHome } from './syntheticHome';

const [TURNS, FILES, ASKED, TODAY] = [1000, 10, 41, 20];

async function blame(bench: Bench) {
  const dice = new Dice();
  const texts = Array.from({ length: FILES }, () => ['start of the file']);
  const { authors, close, source, turn, written, records } = await authorBench({ readme: '' });
  source.git('config', 'gc.auto', '0');
  for (let n = 0; n < TURNS; n++) {
    const lines = texts[n % FILES];
    lines.splice(
      dice.below(lines.length + 1),
      0,
      ...[1, 2, 3].map((part) => `const value${n}_${part} = ${dice.hex(6)};`),
    );
    await turn(`turn${n}`, source, { [`file${n % FILES}`]: `${lines.join('\n')}\n` });
    source.commit();
  }
  source.git('gc', '--quiet');
  async function ask() {
    const at = dice.below(FILES);
    const line = 1 + dice.below(texts[at].length);
    const theirs = await timed(() => source.git('blame', `file${at}`));
    const ours = await timed(async () => {
      const [found] = await authors.of(path.join(source.root, `file${at}`), line);
      assert.equal(found?.turnId.slice(4) ?? '0', /value(\d+)/.exec(texts[at][line - 1])?.[1] ?? '0');
    });
    return { ours, theirs };
  }
  const first = await ask();
  bench.row('Who wrote a line, the first time, 1,000 turns', { ms: first.ours }, ['git blame', first.theirs]);
  for (const each of records.turns.values()) await written.preserve(each);
  const all = [];
  while (all.length < ASKED) all.push(await ask());
  const [ms, theirs] = ['ours', 'theirs'].map((side) => median(all.map((each) => each[side])));
  bench.row('The same, once the turns have been read', { ms }, ['git blame', theirs, 2]);
  await close();
}

async function today(bench: Bench, count: number) {
  return bench.withHome(async (scratch) => {
    const synthetic = new SyntheticHome(scratch.home);
    synthetic.addToday(TODAY, startOfDay(Date.now()));
    synthetic.addThreads(count - TODAY, 20_000);
    return bench.repeat(async () => {
      const home = new RolloutHome({
        path: scratch.home,
        cacheFile: path.join(scratch.root, 'cache'),
        ripgrep: null,
        log: console,
      });
      await home.refresh();
      const ms = await timed(async () => assert((await new Usage({ home }).today(Date.now())).inputTokens > 0));
      await home.dispose();
      return ms;
    });
  });
}

export async function origins(bench: Bench) {
  await blame(bench);
  const [few, ms] = [await today(bench, 1000), await today(bench, 10_000)];
  bench.row(`Today's tokens, ${TODAY} of 10,000 threads`, { ms }, ['of 1,000', few, 1.2]);
}
