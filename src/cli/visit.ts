// One command's stay in a workspace: its window, and the signals that cut it short.
import { constants } from 'node:os';
import { type Host, openWindow, type Window } from '../commands/window';
import { IN_SANDBOX, isInSandbox, WORK_IN_SANDBOX } from './sandbox';
import { tell } from './terminal';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export interface Visit {
  name: string;
  folder?: string;
  acts: boolean;
  /** It only waits for work that is another process's, so it can end at any moment. */
  onlyWaits: boolean;
}

/** Resolves to the exit status. A first signal asks `work` to end, and a second ends the process. */
export async function visit(
  host: Host,
  { name, folder = '.', acts, onlyWaits }: Visit,
  work: (window: Window, signal: AbortSignal, isConfined: boolean) => Promise<number>,
): Promise<number> {
  const isConfined = await isInSandbox(host.env);
  if (isConfined) {
    if (!WORK_IN_SANDBOX.includes(name)) throw new Error(IN_SANDBOX);
    tell("Inside Codex's sandbox, a running thread can be shown as idle.");
  }
  const controller = new AbortController();
  const { signal } = controller;
  let cutBy = 0;
  const cut = (cause: (typeof SIGNALS)[number] | 'SIGPIPE'): void => {
    const status = 128 + constants.signals[cause];
    if (cutBy === status && cause !== 'SIGPIPE') process.exit(status);
    cutBy ||= status;
    controller.abort();
  };
  for (const each of SIGNALS)
    process.on(each, () => {
      const words = onlyWaits
        ? 'Stopped waiting. Any work goes on.'
        : 'Ending safely. Press Ctrl+C again to leave now.';
      if (each === 'SIGINT' && !cutBy) tell(`\n${words}`);
      cut(each);
    });
  // Whoever was reading, such as `head`, has had enough.
  process.stdout.on('error', () => cut('SIGPIPE'));
  const wasCut = new Promise<number>((resolve) => signal.addEventListener('abort', () => resolve(cutBy)));
  const window = await openWindow(folder, host);
  try {
    const working = work(window, signal, isConfined);
    return await (onlyWaits ? Promise.race([working, wasCut]) : working);
  } catch (error) {
    if (cutBy && (onlyWaits || (error instanceof Error && error.name === 'AbortError'))) return cutBy;
    throw error;
  } finally {
    // The result stands, as a message that was accepted must not look as if it had to be sent again.
    if (!isConfined) await window.close(acts).catch((error: unknown) => host.warn(String(error)));
  }
}
