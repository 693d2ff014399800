// Which Node runs the keeper. The editor's own binary is the last choice: the updater on Windows waits for a process
// that runs it and then kills that, and an AppImage is unmounted when its editor quits.
import { realpath } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import which from 'which';
import { thisMachine } from '../../../codex/executable';
import { type Machine, searchFolders } from '../../../codex/installations';

/** The bundle's target. */
const OLDEST_NODE = 20;
const ANSWER_MS = 5000;

export interface FoundNode {
  file: string;
  version: string;
}

export function canRunKeeper(
  { file, version }: FoundNode,
  { platform, env }: Pick<Machine, 'platform' | 'env'>,
): boolean {
  if (!(Number.parseInt(version, 10) >= OLDEST_NODE)) return false;
  if (platform === 'win32') return path.win32.isAbsolute(file) && /\.exe$/i.test(file);
  return path.posix.isAbsolute(file) && !(env.APPDIR && file.startsWith(path.posix.join(env.APPDIR, '/')));
}

/** Asks Node itself, because what is on PATH can be a version manager's shim, which would not pass our channel on. */
async function describe(file: string, env: NodeJS.ProcessEnv): Promise<FoundNode> {
  if ((await realpath(file)) === process.execPath) return { file: process.execPath, version: process.versions.node };
  const options = { env, extendEnv: false, cwd: homedir(), timeout: ANSWER_MS, stdin: 'ignore', lines: true } as const;
  const { stdout } = await execa(file, ['-p', '[process.versions.node,process.execPath].join(os.EOL)'], options);
  return { version: stdout.at(-2) ?? '', file: stdout.at(-1) ?? '' };
}

/** The first of the user's copies of Node that will do. */
export async function findNode(env: NodeJS.ProcessEnv): Promise<string | null> {
  const machine = thisMachine(env, null);
  for (const folder of new Set(searchFolders(machine))) {
    const file = await which(path.join(folder, 'node'), { nothrow: true });
    const node = file && (await describe(file, env).catch(() => null));
    if (node && canRunKeeper(node, machine)) return node.file;
  }
  return null;
}
