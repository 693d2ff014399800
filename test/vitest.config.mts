import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';
import { failureReporter } from './tools/failureReporter.mts';

interface Stage {
  /** Generous, because it only ends a hang: no test asserts on time. */
  seconds: number;
  /** `false` lets a worker keep its modules and its browser from file to file. Such tests must undo any mock. */
  isolate: boolean;
  execArgv?: string[];
  env?: Record<string, string>;
}

/**
 * For workers that start Git thousands of times. Each start is a fork, which copies the page tables of all that the
 * worker has from malloc, and interrupts its other threads. So malloc gets one heap of huge pages, and V8 and esbuild
 * get no threads. The optimising compiler costs these tests more than it saves.
 */
const FORKS_OFTEN = {
  execArgv: ['--single-threaded', '--no-opt'],
  env: { GLIBC_TUNABLES: 'glibc.malloc.hugetlb=1:glibc.malloc.arena_max=1', ESBUILD_WORKER_THREADS: '0' },
};

/** Scratch folders go in memory where that has room and can hold programs. Codex's sandbox has a /dev of its own. */
function inMemory(): Record<string, string> {
  const mounts = fs.existsSync('/proc/mounts') ? fs.readFileSync('/proc/mounts', 'utf8').split('\n') : [];
  if (!/ tmpfs rw(?!.*noexec)/.test(mounts.findLast((line) => line.includes(' /dev/shm ')) ?? '')) return {};
  const { bavail, bsize } = fs.statfsSync('/dev/shm');
  return bavail * bsize > 4 * 1024 ** 3 ? { SCRATCH_PARENT: '/dev/shm' } : {};
}

const STAGES: Record<string, Stage> = {
  unit: { seconds: 60, isolate: true, ...FORKS_OFTEN, env: { ...FORKS_OFTEN.env, ...inMemory() } },
  integration: { seconds: 120, isolate: false, ...FORKS_OFTEN },
  webview: { seconds: 60, isolate: false },
  editor: { seconds: 600, isolate: false },
};

/** With no earlier run to go by, Vitest starts the largest files first. These are small, and would hold up the end. */
const SMALL_BUT_SLOW = /\/(install|soak|checks|retention|hugeFile|forecast|accessibility)\.test\.ts$/;

// The tests and the product both take the first Git on PATH.
if (process.env.GIT_UNDER_TEST)
  process.env.PATH = [path.dirname(process.env.GIT_UNDER_TEST), process.env.PATH].join(path.delimiter);

class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const isSlow = ({ moduleId }: TestSpecification) => Number(SMALL_BUT_SLOW.test(moduleId));
    return (await super.sort(files)).sort((a, b) => isSlow(b) - isSlow(a));
  }
}

export default defineConfig({
  root: fileURLToPath(new URL('..', import.meta.url)),
  test: {
    reporters: ['default', failureReporter],
    sequence: { sequencer: SlowFirst },
    projects: Object.entries(STAGES).map(([name, { seconds, ...worker }]) => ({
      extends: true as const,
      test: {
        name,
        ...worker,
        include: [`test/${name}/**/*.test.ts`],
        testTimeout: seconds * 1000,
        hookTimeout: seconds * 1000,
        // Most conditions ask Codex or read a rollout, and asking more often takes the processor from what is awaited.
        expect: { poll: { timeout: 30_000, interval: 100 } },
      },
    })),
  },
});
