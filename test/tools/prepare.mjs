// npm runs this before it packs the project, after `npm ci`, and when it installs the project from a Git URL.
import { execSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

// To prepare a clone, npm starts a second npm, which inherits `--global` (npm 7 to 11). That one installs no build tools,
// and links the temporary clone into the place where the first is about to unpack the package.
if (process.env.npm_config_global === 'true' && process.env._PACOTE_NO_PREPARE_) {
  const prefix = process.env.npm_config_global_prefix;
  const place = path.join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', 'codex-threads');
  if (fs.existsSync(place) && fs.realpathSync(place) === fs.realpathSync('.')) {
    fs.unlinkSync(place);
    fs.mkdirSync(place);
  }
  execSync('npm ci --global=false --include=dev --ignore-scripts --no-audit --no-fund', { stdio: 'inherit' });
}
await import('../../esbuild.mjs');
