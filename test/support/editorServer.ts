// code-server, which is VS Code's workbench and extension host, on loopback with a throwaway profile.
import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { ensureCodeServer } from '../tools/programs';
import { createProfile, globalStorageIn } from './editorProfile';
import { kill, killKeepers, killTrees } from './keepers';
import { removeFolder } from './scratchCodex';

export interface ServerOptions {
  vsix?: string;
  /** A folder that servers use one after another. The first installs the .vsix there, and all leave compiled code. */
  installation?: string;
  /** Added to the extension host's environment. */
  env?: NodeJS.ProcessEnv;
  settings?: Record<string, unknown>;
  /** `false` leaves Workspace Trust on, so the folder starts out untrusted. */
  trusted?: boolean;
  password?: string;
}

/** conda-forge's wrapper script splits arguments at spaces and takes any `node` on PATH, so go round it. */
function commandLine(executable: string): [string, ...string[]] {
  const node = path.resolve(executable, '../node');
  const entry = path.resolve(executable, '../../share/code-server/out/node/entry.js');
  return fs.existsSync(node) && fs.existsSync(entry) ? [node, entry] : [executable];
}

/** Extension hosts inherit these, and end before optimised code or an early collection has paid for itself. */
const NODE_FLAGS = ['--no-opt', '--min-semi-space-size=16'];

/** The built-in extensions that tests use. Among the others is TypeScript's, which starts two servers for any script. */
const BUILT_INS = /^(theme-(defaults|seti)|javascript|markdown-basics|git(-base)?|merge-conflict|simple-browser)$/;

/** The flags that leave the other built-in extensions out. Only conda-forge's layout is known. */
function fewBuiltIns(entry: string | undefined, folder: string) {
  if (!entry) return [];
  if (!fs.existsSync(folder)) {
    const all = path.resolve(entry, '../../../lib/vscode/extensions');
    for (const name of fs.readdirSync(all).filter((name) => BUILT_INS.test(name)))
      fs.cpSync(path.join(all, name), path.join(folder, name), { recursive: true });
  }
  return ['--builtin-extensions-dir', folder];
}

function listeningAddress(server: ChildProcess) {
  return new Promise<string>((resolve, reject) => {
    let output = '';
    const read = (chunk: Buffer) => {
      output = (output + chunk).slice(-10_000);
      const address = /listening on (http:\/\/127\.0\.0\.1:\d+)\//.exec(output)?.[1];
      if (address) resolve(address);
    };
    const fail = (what: string) => reject(new Error(`code-server ${what}:\n${output}`));
    server.stdout?.on('data', read);
    server.stderr?.on('data', read);
    server.on('error', reject).on('exit', () => fail('exited'));
    setTimeout(fail, 120_000, 'did not start').unref();
  });
}

/** What the server has started for its windows. It starts its host of terminals again only a few times, so that stays. */
async function windowProcesses(launcher: number) {
  const { stdout } = await promisify(execFile)('ps', ['-A', '-ww', '-o', 'pid=,ppid=,args=']);
  const all = [...stdout.matchAll(/^ *(\d+) +(\d+) (.*)$/gm)].map(([, pid, parent, args]) => ({
    pid: Number(pid),
    parent: Number(parent),
    args,
  }));
  const childrenOf = ({ pid }: { pid: number }) => all.filter(({ parent }) => parent === pid);
  return childrenOf({ pid: launcher })
    .flatMap(childrenOf)
    .flatMap((child) => (child.args.includes('--type=ptyHost') ? childrenOf(child) : child))
    .map(({ pid }) => pid);
}

export type CodeServer = Awaited<ReturnType<typeof startCodeServer>>;

export async function startCodeServer(options: ServerOptions) {
  const { vsix, installation, env, settings, trusted = true, password } = options;
  const [command, ...entry] = commandLine(ensureCodeServer());
  const extensions = installation && path.join(installation, 'extensions');
  const isInstalled = extensions && fs.existsSync(extensions);
  const profile = createProfile(settings, extensions);
  const config = path.join(profile.root, 'config.yaml');
  fs.writeFileSync(config, JSON.stringify(password ? { auth: 'password', password } : { auth: 'none' }));
  const args = [...entry, ...profile.args, '--config', config, '--disable-telemetry', '--disable-update-check'];
  if (installation) args.push(...fewBuiltIns(entry[0], path.join(installation, 'built-in')));

  // These would override the address and the password, or hand the call to an editor that is already open.
  const { PORT, CODE_SERVER_HOST, PASSWORD, HASHED_PASSWORD, VSCODE_IPC_HOOK_CLI, ...inherited } = process.env;
  // Without VSCODE_CLI, the extension host takes its PATH from a login shell.
  const NODE_COMPILE_CACHE = installation && path.join(installation, 'compiled');
  const serverEnv = { ...inherited, NODE_COMPILE_CACHE, EXTENSIONS_GALLERY: '{}', VSCODE_CLI: '1', ...env };

  let server: ChildProcess | undefined;
  const destroy = () => {
    process.off('exit', destroy);
    if (server?.pid) kill(-server.pid);
    profile.remove();
  };
  // First, so that the editor is gone before anyone removes the folders it writes to.
  process.prependListener('exit', destroy);

  try {
    if (vsix && !isInstalled)
      await promisify(execFile)(command, [...args, '--install-extension', vsix], { env: serverEnv });
    args.push('--bind-addr', '127.0.0.1:0', ...(trusted ? ['--disable-workspace-trust'] : []));
    if (installation && entry[0]) args.unshift(...NODE_FLAGS);
    // In a process group of its own, so that one signal also ends the extension hosts and their children.
    server = spawn(command, args, {
      env: serverEnv,
      detached: true,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const address = await listeningAddress(server);
    const exited = once(server, 'exit');
    const pid = server.pid as number;
    return {
      dataDir: profile.dataDir,
      exited,
      urlOf: (folder: string) => new URL(`/?${new URLSearchParams({ folder })}`, address),
      /** Call it once the page has closed. The next window then finds nothing of this one. */
      async clear() {
        await killTrees(await windowProcesses(pid));
        await killKeepers(globalStorageIn(profile.dataDir));
        profile.reset();
        const logs = path.join(profile.dataDir, 'logs');
        for (const log of fs.readdirSync(logs, { recursive: true, encoding: 'utf8' }))
          if (path.basename(log).startsWith('exthost')) removeFolder(path.join(logs, log));
      },
      async close() {
        // Codex has a process group of its own, and would go on writing to its home while that is being removed.
        await killTrees([pid]);
        await killKeepers(globalStorageIn(profile.dataDir));
        destroy();
        await exited;
      },
    };
  } catch (error) {
    destroy();
    throw error;
  }
}
