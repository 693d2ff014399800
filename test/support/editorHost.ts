// The test runner for test/host/*.host.ts, which run inside the extension host, where Vitest cannot.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { writeConfig } from './scratchCodex';
import { type ScriptedModel, startScriptedModel } from './scriptedModel';

export interface HostContext {
  /** Shared by all tests, because a running Codex keeps its address. So give each test prompts of its own. */
  model: ScriptedModel;
  /** The open folder. */
  project: string;
  /** The scratch CODEX_HOME. */
  home: string;
  /** Replaces the extra lines of config.toml until the test ends. */
  configure(lines: string, features?: string): void;
}

/** In milliseconds. They only end a hang. */
const TEST_LIMIT = 120_000;
const CONDITION_LIMIT = 30_000;

const tests: { name: string; body: (context: HostContext) => unknown }[] = [];

export function test(name: string, body: (context: HostContext) => unknown) {
  tests.push({ name, body });
}

/** Repeats `check` until it neither throws nor returns `false`, and gives its result. */
export async function eventually<T>(check: () => T | PromiseLike<T>): Promise<T> {
  const deadline = Date.now() + CONDITION_LIMIT;
  for (;;) {
    try {
      const result = await check();
      assert.notEqual(result, false, `Never became true: ${check}`);
      return result;
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(25);
    }
  }
}

/** VS Code calls this, and fails the run if it rejects. */
export async function run() {
  const chosen = tests.filter(({ name }) => name.includes(process.env.HOST_TEST_FILTER ?? ''));
  assert(chosen.length > 0, 'No host test ran.');
  const home = process.env.CODEX_HOME;
  const project = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
  assert(home && project && process.env.CODEX_THREADS_ROOT, 'Start the host tests with `npm run test:host`.');

  const model = await startScriptedModel();
  const configure = (lines: string, features = '') => writeConfig(home, model.url, lines, features);
  const failed: string[] = [];
  for (const { name, body } of chosen) {
    configure('');
    const hang = sleep(TEST_LIMIT, undefined, { ref: false }).then(() => assert.fail('The test did not finish.'));
    try {
      await Promise.race([body({ model, project, home, configure }), hang]);
      console.log(`  ✓ ${name}`);
    } catch (error) {
      failed.push(name);
      console.log(`  ✗ ${name}\n${error instanceof Error ? error.stack : error}`);
    }
  }
  await model.close();
  console.log(
    `Host tests in VS Code ${vscode.version}: ${chosen.length - failed.length} passed, ${failed.length} failed`,
  );
  fs.writeFileSync(String(process.env.TEST_FAILURES), failed.join('\n'));
  if (failed.length > 0) throw new Error('Host tests failed.');
}
