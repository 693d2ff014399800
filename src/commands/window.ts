// One more window, for a caller that has no editor: a shell or an agent.
import { realpath } from 'node:fs/promises';
import path from 'node:path';
import { checkoutOf } from '../base/disk/checkout';
import {
  homeFrom,
  openThreads,
  Projects,
  RecordedSettings,
  recordsFolder,
  storageFor,
  type Threads,
} from '../threads/threads';
import type { Caller } from './row';

/** What the program that opens a window knows of itself. */
export interface Host {
  version: string;
  /** It has `cli.js`, `keeper.js` and `mcp.js`. */
  programs: string;
  /** A keeper that the window starts gets this. */
  env: NodeJS.ProcessEnv;
  warn(text: string): void;
}

export interface Window {
  /** It follows no records or files until `wake`, which sending a message and listing do not need. */
  threads: Threads;
  /** The main checkout of the folder's repository, or else the folder. */
  root: string;
  /** A caller, but for its `kind` and its `confirm`. */
  caller: Pick<Caller, 'projects' | 'describe' | 'describePath' | 'unsaved'>;
  /** Leaves all work to the keeper. A window that has only read starts none. */
  close(hasActed?: boolean): Promise<void>;
}

async function mainCheckoutOf(folder: string): Promise<string> {
  const real = await realpath(folder);
  const checkout = await checkoutOf(real).catch(() => null);
  if (!checkout) return real;
  // A submodule's Git folder and a bare repository are not inside a checkout.
  return realpath(path.basename(checkout.repository) === '.git' ? path.dirname(checkout.repository) : checkout.root);
}

/** Opens the records of the folder's workspace, with the settings that an editor last recorded. That counts as trust. */
export async function openWindow(folder: string, { version, programs, env, warn }: Host): Promise<Window> {
  const home = homeFrom('', env);
  const storage = storageFor(recordsFolder(env), home);
  const root = await mainCheckoutOf(folder);
  const workspace = new RecordedSettings({ storage, workspace: root, warn }).workspaceWith(root) ?? root;
  const threads = openThreads({
    ...new RecordedSettings({ storage, workspace, warn }).source(),
    home,
    storage,
    workspace,
    env,
    warn,
    isGuest: true,
    ripgrep: null,
    clientVersion: version,
    keeperProgram: () => path.join(programs, 'keeper.js'),
    commandLine: path.join(programs, 'cli.js'),
    trusted: () => true,
    startsDaemon: () => false,
    usesDesktopSocket: () => false,
    log: { info: () => {}, warn: () => {} },
  });
  return {
    threads,
    root,
    caller: {
      projects: new Projects([{ path: root, name: path.basename(root) }], threads.files.homeOf),
      describe: (threadId) => `“${threads.catalog.title(threadId)}”`,
      describePath: (file) => file,
      unsaved: () => [],
    },
    close: (hasActed = true) => threads.handOver(hasActed).finally(() => threads.dispose()),
  };
}
