// The command line, with the start of its process.
import assert from 'node:assert';
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { recordsFolder } from '../../src/threads/threads';
import { editorEnvironment } from '../support/editorEnvironment';
import { endKeepers } from '../support/keepers';
import { PINNED_CODEX, PROJECT_ROOT, type ScratchCodex } from '../support/scratchCodex';
import { type Bench, median, timed } from './bench';
import { codexList } from './manyThreads';
import { SyntheticHome } from './syntheticHome';

const THREADS = 3000;
const STEERS = 21;

/** The built program. */
export function shellIn(scratch: ScratchCodex) {
  execFileSync(process.execPath, ['esbuild.mjs'], { cwd: PROJECT_ROOT });
  const options = { cwd: scratch.project, env: editorEnvironment(scratch, PINNED_CODEX), extendEnv: false };
  return (...args: string[]) => execa(process.execPath, [path.join(PROJECT_ROOT, 'dist/cli.js'), ...args], options);
}

export function commandLine(bench: Bench) {
  return bench.withHome(async (scratch) => {
    const run = shellIn(scratch);
    new SyntheticHome(scratch.home).addThreads(THREADS);
    await codexList(scratch, THREADS);
    assert.equal(JSON.parse((await run('list', '--json')).stdout).length, THREADS);
    const theirs: number[] = [];
    const ms = await bench.repeat(async () => {
      theirs.push(await codexList(scratch, THREADS));
      return timed(() => run('list', '--json'));
    });
    bench.row('`list --json`, 3,000 cached threads', { ms }, ['Codex, warm', median(theirs), 0.5]);

    let arrived = (_at: number) => {};
    bench.model.on(/^steer/, (_request, reply) => {
      arrived(performance.now());
      return reply.sayAround('Working.', reply.closed);
    });
    const id = (await run('new', 'steer')).stdout;
    const times = { ours: [], node: [] };
    while (times.ours.length < STEERS) {
      await sleep(300);
      const arrival = new Promise<number>((resolve) => {
        arrived = resolve;
      });
      const start = performance.now();
      times.ours.push((await Promise.all([arrival, run('steer', id, 'steer')]))[0] - start);
      await sleep(300);
      times.node.push(await timed(() => execa(process.execPath, ['-e', '0'], { env: scratch.env, extendEnv: false })));
    }
    endKeepers(recordsFolder(scratch.env));
    bench.row("`steer`, until the model's request", { ms: median(times.ours) }, ['`node -e 0`', median(times.node), 5]);
  });
}
