// dist/cli.js
import { loadBundle } from '../base/process/bundle';

declare const VERSION: string;

/** Most calls are over before these parts of V8 have paid for themselves, and take a sixth longer with them. */
const FOR_LONG_WORK = ['opt', 'incremental-marking', 'parallel-scavenge'];
const SHORT_MS = 400;
/** Node compiles its own modules afresh once a flag of V8's has changed, so these are loaded before. */
const NODE_MODULES = 'child_process crypto fs/promises perf_hooks process readline timers/promises tty'.split(' ');

interface Programs {
  cli(): { main(folder: string, version: string, args: string[]): Promise<number> };
}

async function runBundle(kind: string, args: string[]): Promise<number> {
  for (const name of NODE_MODULES) require(`node:${name}`);
  const { setFlagsFromString }: typeof import('node:v8') = require('node:v8');
  const turn = (prefix: string): void => setFlagsFromString(FOR_LONG_WORK.map((flag) => prefix + flag).join(' '));
  turn('--no-');
  setTimeout(turn, SHORT_MS, '--').unref();
  const { programs, saveCache } = loadBundle<Programs>(kind);
  const status = await programs.cli().main(__dirname, VERSION, args);
  if (status === 0 && !args.includes('--help')) saveCache(() => turn('--no-'));
  return status;
}

async function run(args: string[]): Promise<number> {
  const [name, ...rest] = args;
  if (name !== 'send' && name !== 'steer' && name !== 'queue') return runBundle(name === 'list' ? name : 'other', args);
  const outcome = await (await import('./shortCut')).shortCut(name, rest);
  return typeof outcome === 'number' ? outcome : runBundle('message', [name, ...outcome]);
}

void run(process.argv.slice(2)).then((status) => process.exit(status));
