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
}

const STAGES: Record<string, Stage> = {
  unit: { seconds: 60, isolate: true },
  integration: { seconds: 120, isolate: false },
  webview: { seconds: 60, isolate: false },
  editor: { seconds: 300, isolate: false },
};

/** With no earlier run to go by, Vitest starts the largest files first. These are small, and would hold up the end. */
const SMALL_BUT_SLOW = /\/(soak|checks|retention|hugeFile|forecast|accessibility)\.test\.ts$/;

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
    projects: Object.entries(STAGES).map(([name, { seconds, isolate }]) => ({
      extends: true as const,
      test: {
        name,
        isolate,
        include: [`test/${name}/**/*.test.ts`],
        testTimeout: seconds * 1000,
        hookTimeout: seconds * 1000,
        // Most conditions ask Codex or read a rollout, and asking more often takes the processor from what is awaited.
        expect: { poll: { timeout: 30_000, interval: 100 } },
      },
    })),
  },
});
