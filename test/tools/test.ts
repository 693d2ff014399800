// `npm test` runs every stage. `npm run test:STAGE -- ARGS` runs one, and hands it the arguments.
import { type SpawnOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { scratchFolder } from '../support/scratchCodex';
import { whyNotDesktop } from './desktop';
import { packagedExtension } from './packaging';
import { installPrerequisites } from './prerequisites';

const VITEST = [process.execPath, 'node_modules/vitest/vitest.mjs', 'run', '--config=test/vitest.config.mts'];

/** `workers` is enough to keep two cores busy, given how much the project's tests wait. */
const vitest = (project: string, workers: number) => [...VITEST, `--project=${project}`, `--maxWorkers=${workers}`];

/** Each gives its command: a line for the shell, or a program and its arguments. */
const STAGES: Record<string, () => string | string[]> = {
  lint: () => 'npm run --silent lint',
  types: () => 'npm run --silent types',
  unit: () => vitest('unit', 3),
  integration: () => vitest('integration', 5),
  editor() {
    packagedExtension();
    return vitest('editor', 3);
  },
  webview: () => vitest('webview', 2),
  host: () => [process.execPath, 'test/tools/launch.mjs', 'hostTests'],
};

/** These mostly wait, so a whole run has them one after the other beside the editor stage, and prints them after it. */
const BESIDE_EDITOR = ['webview', 'host'];

/** Runs a stage, which writes to the terminal unless it is `held`. Then the result has its output. */
async function runStage(name: string, args: string[], folder: string, held = false) {
  // The stage writes the names of its failed tests to the first, one to a line.
  const [names, log] = [path.join(folder, name), path.join(folder, `${name}.log`)];
  fs.writeFileSync(names, '');
  const logged = fs.openSync(log, 'w');
  const heading = `\n── ${name} ──\n`;
  if (held) fs.writeSync(logged, heading);
  else process.stdout.write(heading);
  const start = performance.now();
  let failure = '';
  try {
    const command = STAGES[name]();
    const options: SpawnOptions = {
      env: { ...process.env, TEST_FAILURES: names },
      stdio: held ? ['ignore', logged, logged] : 'inherit',
    };
    const child =
      typeof command === 'string'
        ? spawn(command, { ...options, shell: true })
        : spawn(command[0], [...command.slice(1), ...args], options);
    const [code, signal] = await once(child, 'exit');
    if (code !== 0) throw new Error(`It ended with ${signal ?? `exit code ${code}`}.`);
  } catch (error) {
    const what = fs.readFileSync(names, 'utf8') || String(error instanceof Error ? error.message : error);
    failure = what.replace(/^/gm, `FAILED ${name}: `);
  }
  fs.closeSync(logged);
  return { failure, time: `${name} ${secondsSince(start)} s`, output: fs.readFileSync(log, 'utf8') };
}

const secondsSince = (start: number) => Math.round((performance.now() - start) / 1000);

export async function main([only, ...args]: string[]) {
  const names = Object.keys(STAGES).filter((name) => only === undefined || name === only);
  if (names.length === 0) throw new Error(`There is no stage "${only}". Try ${Object.keys(STAGES).join(', ')}.`);
  installPrerequisites(names, whyNotDesktop() === null);

  const folder = scratchFolder('failures');
  process.on('exit', () => fs.rmSync(folder, { recursive: true }));
  async function inTurn(stages: string[], held = false) {
    const results = [];
    for (const name of stages) results.push(await runStage(name, args, folder, held));
    return results;
  }
  const start = performance.now();
  const results = await inTurn(only ? names : names.filter((name) => ![...BESIDE_EDITOR, 'editor'].includes(name)));
  // The editor stage has built the extension, which the host stage then uses, by the time its call returns.
  if (!only) results.push(...(await Promise.all([inTurn(['editor']), inTurn(BESIDE_EDITOR, true)])).flat());
  // A pipe takes a long text in pieces, and a failed run exits as soon as this function throws.
  await new Promise((done) => process.stdout.write(results.map(({ output }) => output).join(''), done));

  const failures = results.flatMap(({ failure }) => failure || []);
  const times = results.map(({ time }) => time).join(', ') + (only ? '' : `; ${secondsSince(start)} s in all`);
  if (failures.length > 0) throw new Error([...failures, `Stages: ${times}`].join('\n'));
  console.log(`\nPassed: ${times}`);
}
