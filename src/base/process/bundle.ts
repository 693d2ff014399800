// Loads the bundle that all our programs share, with the code that V8 compiled for it in an earlier run.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { Script } from 'node:vm';

declare const BUNDLE_DIGEST: string;

const KEPT_MS = 30 * 86_400_000;
const SUM_BYTES = 32;

export interface Bundle<Programs> {
  programs: Programs;
  /** Saves what has been compiled by now, unless a cache was used. V8's flags must be as they were for the load. */
  saveCache(restoreFlags?: () => void): void;
}

/** A cache starts with this. V8 checks none, and a damaged one ends the process. */
const sumOf = (code: Buffer): Buffer => createHash('sha256').update(code).digest();

function read(cache: string): Buffer | undefined {
  try {
    const stored = fs.readFileSync(cache);
    const code = stored.subarray(SUM_BYTES);
    return sumOf(code).equals(stored.subarray(0, SUM_BYTES)) ? code : undefined;
  } catch {
    return undefined;
  }
}

function save(script: Script, cache: string): void {
  const folder = path.dirname(cache);
  try {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const name of fs.readdirSync(folder))
      if (fs.statSync(path.join(folder, name)).mtimeMs < Date.now() - KEPT_MS) fs.rmSync(path.join(folder, name));
    const code = script.createCachedData();
    fs.writeFileSync(`${cache}.${process.pid}`, Buffer.concat([sumOf(code), code]), { mode: 0o600 });
    fs.renameSync(`${cache}.${process.pid}`, cache);
  } catch {
    // The cache only saves time, and a sandbox or a full disk may refuse it.
  }
}

/** Each `kind` of use has a cache with the functions that its first run needed, as a larger one takes longer to load. */
export function loadBundle<Programs>(kind: string): Bundle<Programs> {
  // Of the source, V8 itself checks only the length.
  const name = [kind, BUNDLE_DIGEST, process.versions.v8, process.arch].join('-');
  const cache = path.join(homedir(), '.codex-threads', 'cache', name);
  const filename = path.join(__dirname, 'programs.js');
  const cachedData = read(cache);
  const parts = [Buffer.from('(function (require, exports) {'), fs.readFileSync(filename), Buffer.from('\n})')];
  const script = new Script(Buffer.concat(parts).toString(), { filename, cachedData });
  const isStale = !cachedData || script.cachedDataRejected;
  const programs = {} as Programs;
  script.runInThisContext()(require, programs);
  return {
    programs,
    saveCache(restoreFlags) {
      if (!isStale) return;
      restoreFlags?.();
      save(script, cache);
    },
  };
}
