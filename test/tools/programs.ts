// Finds the programs that editor tests need and npm does not install.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import which from 'which';

const CODE_SERVER_VERSION = process.env.CODE_SERVER_VERSION ?? '4.114.0';
const CHROMIUMS = [
  'chromium',
  'chromium-browser',
  'google-chrome',
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
];

const CODE_SERVER_PREFIX = path.join(os.homedir(), '.cache/codex-threads', `code-server-${CODE_SERVER_VERSION}`);
const CODE_SERVER = path.join(CODE_SERVER_PREFIX, 'bin/code-server');

export const NO_MICROMAMBA = `code-server ${CODE_SERVER_VERSION} is not installed, and neither is micromamba, which would install it.
Install micromamba with one of these, and run this again in a new terminal:
  brew install micromamba
  "\${SHELL}" <(curl -L micro.mamba.pm/install.sh)
Or install code-server yourself, and set CODE_SERVER to its executable.`;

/** A wrong `CHROMIUM` throws, because installing a browser would not mend it. */
function locateChromium() {
  const { CHROMIUM } = process.env;
  const found = (CHROMIUM ? [CHROMIUM] : CHROMIUMS).map((name) => which.sync(name, { nothrow: true })).find(Boolean);
  if (CHROMIUM && !found) throw new Error(`CHROMIUM is set to ${CHROMIUM}, which is not an executable.`);
  return found;
}

export const hasChromium = () => Boolean(locateChromium());

export function findChromium() {
  const found = locateChromium();
  if (found) return found;
  throw new Error(
    `The tests need Chromium or Chrome, and found none (tried ${CHROMIUMS.join(', ')}).\n` +
      'Install one (on Debian: apt-get install chromium), or set CHROMIUM to its executable.',
  );
}

export const hasCodeServer = () => Boolean(process.env.CODE_SERVER) || fs.existsSync(CODE_SERVER);

function installFromCondaForge(name: string, version: string, prefix: string, refusal: string) {
  const micromamba = which.sync('micromamba', { nothrow: true });
  if (!micromamba) throw new Error(refusal);
  console.log(`Installing ${name} ${version} from conda-forge in ${prefix}`);
  const source = ['--override-channels', '-c', 'conda-forge', `${name}=${version}`];
  execFileSync(micromamba, ['create', '-qy', '-p', prefix, ...source], { stdio: 'inherit' });
}

/** `CODE_SERVER`, else conda-forge's build, which the first call installs in the user's cache. */
export function ensureCodeServer() {
  if (hasCodeServer()) return path.resolve(process.env.CODE_SERVER || CODE_SERVER);
  installFromCondaForge('code-server', CODE_SERVER_VERSION, CODE_SERVER_PREFIX, NO_MICROMAMBA);
  return CODE_SERVER;
}

const GH_VERSION = '2.102.0';
const GH_PREFIX = path.join(os.homedir(), '.cache/codex-threads', `gh-${GH_VERSION}`);

/** `GH_UNDER_TEST`, else conda-forge's build if that has been installed, else the one on PATH. */
export function findGh() {
  const names = process.env.GH_UNDER_TEST ? [process.env.GH_UNDER_TEST] : [path.join(GH_PREFIX, 'bin/gh'), 'gh'];
  return names.map((name) => which.sync(name, { nothrow: true })).find(Boolean) ?? null;
}

export function ensureGh() {
  if (!findGh()) installFromCondaForge('gh', GH_VERSION, GH_PREFIX, 'The GitHub CLI, gh, is not installed.');
  return String(findGh());
}
