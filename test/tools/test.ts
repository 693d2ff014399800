// `npm test` runs every stage. `npm run test:STAGE -- ARGS` runs one, and hands it the arguments.
import { execFileSync, execSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { scratchFolder } from '../support/scratchCodex';
import { whyNotDesktop } from './desktop';
import { runHostTests } from './hostTests';
import { packagedExtension } from './packaging';
import { installPrerequisites } from './prerequisites';

const script = (name: string) => execSync(`npm run --silent ${name}`, { stdio: 'inherit' });

/** `workers` is enough to keep two cores busy, given how much the project's tests wait. */
function vitest(project: string, workers: number, args: string[]) {
  const run = ['node_modules/vitest/vitest.mjs', 'run', '--config=test/vitest.config.mts', `--project=${project}`];
  execFileSync(process.execPath, [...run, `--maxWorkers=${workers}`, ...args], { stdio: 'inherit' });
}

const STAGES: Record<string, (args: string[]) => unknown> = {
  lint: () => script('lint'),
  types: () => script('types'),
  unit: (args) => vitest('unit', 3, args),
  integration: (args) => vitest('integration', 5, args),
  webview: (args) => vitest('webview', 2, args),
  host: ([filter]) => runHostTests(filter),
  editor(args) {
    packagedExtension();
    vitest('editor', 3, args);
  },
};

export async function main([only, ...args]: string[]) {
  const stages = Object.entries(STAGES).filter(([name]) => only === undefined || name === only);
  if (stages.length === 0) throw new Error(`There is no stage "${only}". Try ${Object.keys(STAGES).join(', ')}.`);
  const names = stages.map(([name]) => name);
  installPrerequisites(names, whyNotDesktop() === null);

  const folder = scratchFolder('failures');
  process.on('exit', () => fs.rmSync(folder, { recursive: true }));
  const failures: string[] = [];
  const times: string[] = [];
  for (const [name, run] of stages) {
    console.log(`\n── ${name} ──`);
    // The stage writes the names of its failed tests there, one to a line.
    const file = path.join(folder, name);
    process.env.TEST_FAILURES = file;
    fs.writeFileSync(file, '');
    const start = performance.now();
    try {
      await run(args);
    } catch (error) {
      const what = fs.readFileSync(file, 'utf8') || String(error instanceof Error ? error.message : error);
      failures.push(what.replace(/^/gm, `FAILED ${name}: `));
    }
    times.push(`${name} ${Math.round((performance.now() - start) / 1000)} s`);
  }
  if (failures.length > 0) throw new Error([...failures, `Stages: ${times.join(', ')}`].join('\n'));
  console.log(`\nPassed: ${times.join(', ')}`);
}
