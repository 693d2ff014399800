import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { keepBench } from '../support/keepBench';
import { GIT_ENV } from '../support/repository';
import { type Bench, median } from './bench';

const FILES = 1000;

const filesAt = (revision: number) =>
  Object.fromEntries(
    Array.from({ length: FILES }, (_, n) => [
      `src/part${n % 20}/file${n}.ts`,
      `export const revision = ${revision};\n${`export const value${n} = 1;\n`.repeat(80)}`,
    ]),
  );

/** Of this process and the children that have ended, in Linux's ticks of 10 ms. */
function processorMs() {
  const ticks = fs.readFileSync('/proc/self/stat', 'utf8').split(') ')[1]?.split(' ').slice(11, 15) ?? [];
  return 10 * ticks.reduce((sum, each) => sum + Number(each), 0);
}

async function cost(work: () => unknown) {
  // For some seconds after files were deleted, ext4 is slow to make new ones, which would count against whoever is second.
  execFileSync('sync');
  await sleep(6000);
  const [clock, processor] = [performance.now(), processorMs()];
  await work();
  return { clock: performance.now() - clock, processor: processorMs() - processor };
}

/** A Keep of 1,000 changed files, against `git apply` of the same change. */
export async function keepFiles(bench: Bench) {
  const { source, files, fork, close } = await keepBench(filesAt(0));
  const git = (input: string, ...args: string[]) =>
    execFileSync('git', args, { cwd: source.root, env: GIT_ENV, input });
  const runs: Record<'ours' | 'theirs' | 'floor', Awaited<ReturnType<typeof cost>>>[] = [];
  try {
    await bench.repeat(async () => {
      const name = `fork${runs.length}`;
      const worktree = await fork(name);
      worktree.write(filesAt(runs.length + 1));
      const patch = `${worktree.git('diff')}\n`;
      // As the end of the task's turn has done.
      const { files: previewed } = await files.preview(name, []);
      const theirs = await cost(() => git(patch, 'apply'));
      git(patch, 'apply', '--reverse');
      const floor = await cost(() => {
        for (const [file, text] of Object.entries(filesAt(0))) {
          fs.writeFileSync(path.join(source.root, 'partial'), text, { flush: true });
          fs.renameSync(path.join(source.root, 'partial'), path.join(source.root, file));
        }
      });
      runs.push({ theirs, floor, ours: await cost(() => files.keep(name, [], { previewed })) });
      git(patch, 'apply', '--reverse');
      return 0;
    });
  } finally {
    await close();
  }
  for (const kind of ['processor', 'clock'] as const) {
    const of = (side: 'ours' | 'theirs' | 'floor') => median(runs.map((run) => run[side][kind]));
    bench.row(
      `Keep of 1,000 files, ${kind} time`,
      { ms: of('ours') },
      ['git apply', of('theirs')],
      ['Only writing, flushing and renaming', of('floor'), 2],
    );
  }
}
