// A scratch HOME, CODEX_HOME, TMPDIR and project, from which the real Codex can reach only the scripted model.
import { execSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

/** npm runs every script, and so every test, from the project's root. */
export const PROJECT_ROOT = process.env.CODEX_THREADS_ROOT ?? process.cwd();

const SHIM = 'node_modules/@openai/codex/bin/codex.js';
export const PINNED_CODEX = path.join(PROJECT_ROOT, SHIM);

/** Another released CLI, installed from npm on first use. As a dependency it would compete for the name `codex`. */
export function codexVersion(version: string) {
  const folder = path.join(PROJECT_ROOT, '.scratch', `codex-${version}`);
  if (!fs.existsSync(folder)) {
    fs.mkdirSync(path.dirname(folder), { recursive: true });
    const staging = fs.mkdtempSync(`${folder}-`);
    execSync(`npm install --prefix . @openai/codex@${version}`, { cwd: staging });
    // Another test file may have installed it meanwhile.
    if (fs.existsSync(folder)) fs.rmSync(staging, { recursive: true });
    else fs.renameSync(staging, folder);
  }
  return path.join(folder, SHIM);
}

export const oldestCodex = () => codexVersion('0.149.0');
/** `CODEX_UNDER_TEST` is `oldest` or the path of any other CLI. */
export const CODEX = process.env.CODEX_UNDER_TEST?.replace(/^oldest$/, oldestCodex) ?? PINNED_CODEX;

/** The pinned CLI without npm's script, which costs a start of Node and only starts this binary. Any other stays as it is. */
export function withoutScript(codex: string) {
  const vendor = path.join(PROJECT_ROOT, `node_modules/@openai/codex-${process.platform}-${process.arch}/vendor`);
  if (codex !== PINNED_CODEX || process.platform === 'win32' || !fs.existsSync(vendor)) return codex;
  return path.join(vendor, fs.readdirSync(vendor)[0], 'bin/codex');
}

/**
 * As `features`. Codex starts dozens of processes for each snapshot of the shell, which it takes whenever it loads a
 * thread, and it writes its own skills into every new home.
 */
export const QUICK_START = 'shell_snapshot = false\n[skills.bundled]\nenabled = false';

/** Not under the system's temporary folder: Codex refuses to put its helper binaries there, and its sandbox can write there. */
export function scratchFolder(prefix: string) {
  const onDisk = process.platform === 'win32' ? path.join(PROJECT_ROOT, '.scratch') : '/var/tmp';
  const parent = process.env.SCRATCH_PARENT ?? onDisk;
  fs.mkdirSync(parent, { recursive: true });
  return fs.realpathSync(fs.mkdtempSync(path.join(parent, `ct-${prefix}-`)));
}

/** A process that is ending can still add a file, and `maxRetries` does not list the folder again. */
export function removeFolder(folder: string, tries = 5) {
  try {
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 2 });
  } catch (error) {
    if (tries === 1) throw error;
    removeFolder(folder, tries - 1);
  }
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

/** The line of config.toml that adds the MCP server in mcpDesk.mjs. */
export const DESK = `mcp_servers.desk = { command = ${JSON.stringify(process.execPath)}, args = ${JSON.stringify([path.join(PROJECT_ROOT, 'test/support/mcpDesk.mjs')])} }`;

export type ScratchCodex = ReturnType<typeof scratchCodex>;

/** `config` holds further top-level lines of config.toml; use dotted keys for tables other than `features`. */
export function scratchCodex(modelUrl: string, config = '', features = '') {
  const root = scratchFolder('codex');
  const folder = (name: string) => {
    fs.mkdirSync(path.join(root, name));
    return path.join(root, name);
  };
  const env = { HOME: folder('home'), CODEX_HOME: folder('codex'), TMPDIR: folder('tmp') };
  const configure = (lines: string, switches = features) => writeConfig(env.CODEX_HOME, modelUrl, lines, switches);
  configure(config);
  return {
    root,
    env,
    home: env.CODEX_HOME,
    project: folder('home/shop'),
    configure,
    remove: () => removeFolder(root),
  };
}
