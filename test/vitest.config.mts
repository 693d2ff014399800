import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

// The limits are generous because they only end a hang: no test asserts on time.
const project = (name: string, seconds: number) => ({
  test: {
    name,
    include: [`test/${name}/**/*.test.ts`],
    testTimeout: seconds * 1000,
    hookTimeout: seconds * 1000,
    expect: { poll: { timeout: 30_000, interval: 25 } },
  },
});

export default defineConfig({
  root: fileURLToPath(new URL('..', import.meta.url)),
  test: {
    maxWorkers: 2,
    projects: [project('unit', 60), project('integration', 120), project('webview', 60), project('editor', 300)].map(
      (options) => ({ ...options, extends: true as const }),
    ),
  },
});
