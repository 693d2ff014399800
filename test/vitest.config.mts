import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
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

export default defineConfig({
  root: fileURLToPath(new URL('..', import.meta.url)),
  test: {
    reporters: ['default', failureReporter],
    projects: Object.entries(STAGES).map(([name, { seconds, isolate }]) => ({
      extends: true as const,
      test: {
        name,
        isolate,
        include: [`test/${name}/**/*.test.ts`],
        testTimeout: seconds * 1000,
        hookTimeout: seconds * 1000,
        expect: { poll: { timeout: 30_000, interval: 25 } },
      },
    })),
  },
});
