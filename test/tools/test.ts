// `npm test` runs every stage. `npm run test:STAGE -- ARGS` runs one, and hands it the arguments.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { scratchFolder } from '../support/scratchCodex';
import { whyNotDesktop } from './desktop';
import { runHostTests } from './hostTests';
import { packagedExtension } from './packaging';
import { installPrerequisites } from './prerequisites';

interface Run {
  args: string[];
  /** The file to which the stage writes the names of its failed tests, one to a line. */
  failures: string;
  output: 'inherit' | number;
}

async function execute(file: string, args: string[], { failures, output }: Run, shell = false) {
  const env = { ...process.env, TEST_FAILURES: failures };
  const [code] = await once(spawn(file, args, { env, shell, stdio: ['ignore', output, output] }), 'exit');
  if (code !== 0) throw new Error(`It ended with code ${code}.`);
}

const script = (name: string) => (run: Run) => execute(`npm run --silent ${name}`, [], run, true);

/** `workers` is enough to keep two cores busy, given how much the project's tests wait. */
function vitest(project: string, workers: number, run: Run) {
  const args = ['node_modules/vitest/vitest.mjs', 'run', '--config=test/vitest.config.mts', `--project=${project}`];
  return execute(process.execPath, [...args, `--maxWorkers=${workers}`, ...run.args], run);
}

const STAGES: Record<string, (run: Run) => unknown> = {
  lint: script('lint'),
  types: script('types'),
  unit: (run) => vitest('unit', 3, run),
  integration: (run) => vitest('integration', 6, run),
  webview: (run) => vitest('webview', 2, run),
  host({ args: [filter], failures }) {
    process.env.TEST_FAILURES = failures;
    return runHostTests(filter);
  },
  editor(run) {
    packagedExtension();
    return vitest('editor', 2, run);
  },
};

export async function main([only, ...args]: string[]) {
  const names = Object.keys(STAGES).filter((name) => only === undefined || name === only);
  if (names.length === 0) throw new Error(`There is no stage "${only}". Try ${Object.keys(STAGES).join(', ')}.`);
  installPrerequisites(names, whyNotDesktop() === null);

  const folder = scratchFolder('failures');
  process.on('exit', () => fs.rmSync(folder, { recursive: true }));
  const failed: string[] = [];
  const times: string[] = [];
  async function stage(name: string, output: Run['output'] = 'inherit') {
    if (output === 'inherit') console.log(`\n── ${name} ──`);
    const failures = path.join(folder, name);
    fs.writeFileSync(failures, '');
    const start = performance.now();
    try {
      await STAGES[name]({ args, failures, output });
    } catch (error) {
      const what = fs.readFileSync(failures, 'utf8') || String(error instanceof Error ? error.message : error);
      failed.push(what.replace(/^/gm, `FAILED ${name}: `));
    }
    times.push(`${name} ${Math.round((performance.now() - start) / 1000)} s`);
  }

  if (only) await stage(only);
  else {
    for (const name of ['lint', 'types', 'unit']) await stage(name);
    // The integration tests mostly wait for Codex, so the pages are tested meanwhile. They would starve the unit tests.
    const log = path.join(folder, 'integration.log');
    const integration = stage('integration', fs.openSync(log, 'w'));
    for (const name of ['webview', 'host']) await stage(name);
    await integration;
    console.log(`\n── integration ──\n${fs.readFileSync(log, 'utf8')}`);
    await stage('editor');
  }
  if (failed.length > 0) throw new Error([...failed, `Stages: ${times.join(', ')}`].join('\n'));
  console.log(`\nPassed: ${times.join(', ')}`);
}
