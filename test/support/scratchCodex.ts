// A scratch HOME, CODEX_HOME, TMPDIR and project, from which the real Codex can reach only the scripted model.
import fs from 'node:fs';
import path from 'node:path';

/** npm runs every script, and so every test, from the project's root. */
export const PROJECT_ROOT = process.env.CODEX_THREADS_ROOT ?? process.cwd();

const shim = (name: string) => path.join(PROJECT_ROOT, 'node_modules', name, 'bin/codex.js');
export const PINNED_CODEX = shim('@openai/codex');
export const OLDEST_CODEX = shim('codex-oldest');
/** `CODEX_UNDER_TEST` is `oldest` or the path of any other CLI. */
export const CODEX = process.env.CODEX_UNDER_TEST?.replace(/^oldest$/, OLDEST_CODEX) ?? PINNED_CODEX;

/** Not under the system's temporary folder: Codex refuses to put its helper binaries there, and its sandbox can write there. */
export function scratchFolder(prefix: string) {
  const parent = process.platform === 'win32' ? path.join(PROJECT_ROOT, '.scratch') : '/var/tmp';
  fs.mkdirSync(parent, { recursive: true });
  return fs.realpathSync(fs.mkdtempSync(path.join(parent, `ct-${prefix}-`)));
}

export function writeConfig(home: string, modelUrl: string, lines = '', features = '') {
  fs.writeFileSync(
    path.join(home, 'config.toml'),
    `${/^model =/m.test(lines) ? '' : 'model = "mock"'}
model_provider = "mock"
check_for_update_on_startup = false
${lines}
[analytics]
enabled = false
[features]
plugins = false
apps = false
${features}
[model_providers.mock]
name = "mock"
base_url = "${modelUrl}"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 1
`,
  );
}

export type ScratchCodex = ReturnType<typeof scratchCodex>;

/** `config` holds further top-level lines of config.toml; use dotted keys for tables other than `features`. */
export function scratchCodex(modelUrl: string, config = '', features = '') {
  const root = scratchFolder('codex');
  const folder = (name: string) => {
    fs.mkdirSync(path.join(root, name));
    return path.join(root, name);
  };
  const env = { HOME: folder('home'), CODEX_HOME: folder('codex'), TMPDIR: folder('tmp') };
  const configure = (lines: string) => writeConfig(env.CODEX_HOME, modelUrl, lines, features);
  configure(config);
  return {
    root,
    env,
    home: env.CODEX_HOME,
    project: folder('home/shop'),
    configure,
    remove: () => fs.rmSync(root, { recursive: true, force: true, maxRetries: 10 }),
  };
}
