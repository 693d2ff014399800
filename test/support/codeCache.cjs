// Runs a bundle with the code that V8 compiled for it in an earlier run. Node does this by itself only from 22 on.
const fs = require('node:fs');
const path = require('node:path');
const { createHash } = require('node:crypto');
const { Script } = require('node:vm');

// No keeper of a test lives long enough to repay the optimising compiler, and its young heap is too small to share out.
require('node:v8').setFlagsFromString('--no-opt --no-parallel-scavenge');

const CACHE = path.join(__dirname, '../../.scratch/keeper.cache');
/** By then a keeper has usually run a turn, and V8 has compiled what that takes. */
const WARM_MS = 2500;

module.exports = (filename) => {
  const source = fs.readFileSync(filename);
  // V8 checks its own version and flags, but of the source only the length.
  const digest = createHash('sha256').update(source).digest();
  const stored = fs.existsSync(CACHE) ? fs.readFileSync(CACHE) : null;
  const cachedData = stored?.subarray(0, digest.length).equals(digest) ? stored.subarray(digest.length) : undefined;
  const script = new Script(`(function (require, module, exports) {${source}\n})`, { filename, cachedData });
  if (!cachedData || script.cachedDataRejected)
    setTimeout(() => {
      fs.mkdirSync(path.dirname(CACHE), { recursive: true });
      fs.writeFileSync(`${CACHE}.${process.pid}`, Buffer.concat([digest, script.createCachedData()]));
      fs.renameSync(`${CACHE}.${process.pid}`, CACHE);
    }, WARM_MS).unref();
  const bundle = { exports: {} };
  script.runInThisContext()(require, bundle, bundle.exports);
};
