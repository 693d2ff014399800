// The keeper's program for tests, and the way to find and end the keepers that a test has started.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { buildSync } from 'esbuild';
import pidtree from 'pidtree';
import { isRunning } from './faults';
import { PROJECT_ROOT } from './scratchCodex';

let bundled: Uint8Array | undefined;

/** Writes the program into a folder, which stands for the extension's. */
export function installKeeper(folder: string) {
  const entryPoints = [path.join(PROJECT_ROOT, 'src/keeper/main.ts')];
  bundled ??= buildSync({ entryPoints, bundle: true, minify: true, platform: 'node', write: false }).outputFiles[0]
    .contents;
  const program = path.join(folder, 'keeper.cjs');
  fs.mkdirSync(folder, { recursive: true });
  if (!fs.existsSync(program)) fs.writeFileSync(program, bundled);
  return program;
}

/** The same program behind codeCache.cjs, which spares each start the compiling. */
export function installCachedKeeper(folder: string) {
  installKeeper(folder);
  const starter = path.join(folder, 'cachedKeeper.cjs');
  const words = [path.join(PROJECT_ROOT, 'test/support/codeCache.cjs'), path.join(folder, 'keeper.cjs')];
  const [loader, program] = words.map((word) => JSON.stringify(word));
  if (!fs.existsSync(starter)) fs.writeFileSync(starter, `require(${loader})(${program});`);
  return starter;
}

/** Outside the demo, the storage of `npm start` links to the developer's own records, with their other editors' keepers. */
function isDevelopers(folder: string) {
  const records = path.join(os.homedir(), '.codex-threads/records');
  return fs.existsSync(records) && fs.realpathSync(folder).startsWith(fs.realpathSync(records) + path.sep);
}

/** The keepers on record in a home's storage, or in any home's under an editor's global storage. */
export function keepersIn(storage: string) {
  const homes = fs.existsSync(storage) ? ['.', ...fs.readdirSync(storage)] : [];
  return homes.flatMap((home) => {
    const folder = path.join(storage, home, 'keepers');
    const names =
      fs.existsSync(folder) && !isDevelopers(folder)
        ? fs.readdirSync(folder).filter((name) => name.endsWith('.json'))
        : [];
    return names.flatMap((name) => {
      const file = path.join(folder, name);
      try {
        return { ...JSON.parse(fs.readFileSync(file, 'utf8')).value, file };
      } catch {
        return [];
      }
    });
  });
}

/** The lines of every keeper's log in a home's storage. */
export function keeperLogs(storage: string) {
  const folder = path.join(storage, 'keepers');
  const names = fs.readdirSync(folder).filter((name) => name.endsWith('.log'));
  return names.flatMap((name) => fs.readFileSync(path.join(folder, name), 'utf8').split('\n'));
}

/**
 * A keeper outlives its window, so whoever made a scratch storage ends those that are on record there. It blocks until
 * they have gone, as it is also called while the process exits.
 */
export function endKeepers(storage: string) {
  const pids: number[] = keepersIn(storage).flatMap(({ pid }) => (isRunning(pid) ? pid : []));
  for (const pid of pids) process.kill(pid, 'SIGTERM');
  for (let waits = 0; waits < 1000 && pids.some(isRunning); waits++)
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
}

export function kill(pid: number) {
  try {
    process.kill(pid, 'SIGKILL');
  } catch {
    // It has already gone.
  }
}

/** Kills these processes with all that they have started, and resolves once they have gone. */
export async function killTrees(roots: number[]) {
  const trees = await Promise.all(roots.map((pid) => pidtree(pid, { root: true }).catch(() => [])));
  const pids = trees.flat();
  // Its group too, if it leads one, for whatever it has started since the list was made.
  for (const pid of pids) for (const target of [-pid, pid]) kill(target);
  while (pids.some(isRunning)) await sleep(5);
}

/** For a storage that is about to be deleted. A keeper that is asked to end gives a running turn two seconds. */
export const killKeepers = (storage: string) =>
  killTrees(keepersIn(storage).flatMap(({ pid }) => (isRunning(pid) ? pid : [])));
