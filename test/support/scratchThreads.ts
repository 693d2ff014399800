import path from 'node:path';
import { Threads, type ThreadsOptions } from '../../src/threads/threads';
import type { ScratchCodex } from './scratchCodex';

/** One window's worth of the extension on a scratch home, without the editor. A warning is an error unless `warn` is given. */
export function scratchThreads(
  scratch: Pick<ScratchCodex, 'home' | 'root' | 'env'>,
  executable: string,
  options: Partial<ThreadsOptions> = {},
) {
  const threads = new Threads({
    home: scratch.home,
    storage: path.join(scratch.root, 'storage'),
    ripgrep: null,
    clientVersion: '0.0.0',
    executable: () => executable,
    trusted: () => true,
    startsDaemon: () => false,
    usesDesktopSocket: () => true,
    warn(text) {
      throw new Error(text);
    },
    log: { info() {}, warn() {} },
    ...options,
    env: { PATH: process.env.PATH, ...scratch.env, ...options.env },
  });
  threads.restore();
  threads.wake();
  return threads;
}
