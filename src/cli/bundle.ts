// Runs the shared bundle with the code that V8 compiled for it in an earlier run.
import fs from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';

declare const BUNDLE_DIGEST: string;
declare const VERSION: string;

const KEPT_MS = 30 * 86_400_000;
/** Most calls are over before the optimising compiler has paid for itself, and take a seventh longer with it. */
const UNOPTIMISED_MS = 400;
/** Node compiles its own modules afresh once a flag of V8's has changed, so these are loaded before. */
const NODE_MODULES = [
  'child_process',
  'crypto',
  'fs/promises',
  'perf_hooks',
  'process',
  'readline',
  'timers/promises',
  'tty',
];

function saveCache(script: Script, cache: string): void {
  const folder = path.dirname(cache);
  // V8 takes a cache only under the flags with which it was made.
  setFlagsFromString('--no-opt');
  try {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const name of fs.readdirSync(folder))
      if (fs.statSync(path.join(folder, name)).mtimeMs < Date.now() - KEPT_MS) fs.rmSync(path.join(folder, name));
    fs.writeFileSync(`${cache}.${process.pid}`, script.createCachedData(), { mode: 0o600, flush: true });
    fs.renameSync(`${cache}.${process.pid}`, cache);
  } catch {
    // The cache only saves time, and a sandbox or a full disk may refuse it.
  }
}

/** Each `kind` of call has a cache with the functions that its first run used, as a larger one takes longer to load. */
export async function runBundle(kind: string, args: string[]): Promise<number> {
  for (const name of NODE_MODULES) require(`node:${name}`);
  setFlagsFromString('--no-opt');
  setTimeout(setFlagsFromString, UNOPTIMISED_MS, '--opt').unref();
  // Of the source, V8 itself checks only the length.
  const name = [kind, BUNDLE_DIGEST, process.versions.v8, process.arch].join('-');
  const cache = path.join(homedir(), '.codex-threads', 'cache', name);
  const filename = path.join(__dirname, 'programs.js');
  const cachedData = fs.existsSync(cache) ? fs.readFileSync(cache) : undefined;
  const parts = [Buffer.from('(function (require, exports) {'), fs.readFileSync(filename), Buffer.from('\n})')];
  const script = new Script(Buffer.concat(parts).toString(), { filename, cachedData });
  const programs = {} as { cli(): { main(folder: string, version: string, args: string[]): Promise<number> } };
  script.runInThisContext()(require, programs);
  const status = await programs.cli().main(__dirname, VERSION, args);
  const isStale = !cachedData || script.cachedDataRejected;
  if (isStale && status === 0 && !args.includes('--help')) saveCache(script, cache);
  return status;
}
