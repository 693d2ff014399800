// dist/cli.js: runs the shared bundle with the code that V8 compiled for it in an earlier run.
import fs from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { Script } from 'node:vm';

declare const BUNDLE_DIGEST: string;
declare const VERSION: string;

const KEPT_MS = 30 * 86_400_000;
/** A cache has the functions that its first run used, and a larger one takes longer to load. */
const CACHES: Record<string, string> = { list: 'list', send: 'message', steer: 'message', queue: 'message' };

const folder = path.join(homedir(), '.codex-threads', 'cache');
const kind = Object.hasOwn(CACHES, process.argv[2] ?? '') ? CACHES[process.argv[2] ?? ''] : 'other';
// Of the source, V8 itself checks only the length.
const cache = path.join(folder, [kind, BUNDLE_DIGEST, process.versions.v8, process.arch].join('-'));
const filename = path.join(__dirname, 'programs.js');
const cachedData = fs.existsSync(cache) ? fs.readFileSync(cache) : undefined;
const source = `(function (require, exports) {${fs.readFileSync(filename, 'utf8')}\n})`;
const script = new Script(source, { filename, cachedData });

function saveCache(): void {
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

const programs = {} as { cli(): { main(folder: string, version: string): Promise<number> } };
script.runInThisContext()(require, programs);
void programs
  .cli()
  .main(__dirname, VERSION)
  .then((status) => {
    const isStale = !cachedData || script.cachedDataRejected;
    if (isStale && status === 0 && !process.argv.includes('--help')) saveCache();
    process.exit(status);
  });
