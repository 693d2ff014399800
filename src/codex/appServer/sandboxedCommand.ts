import * as z from 'zod/mini';
import type { Log } from '../../base/log';
import type { ThreadSettings } from '../../model/thread/thread';
import type { CodexRunner } from '../runner';
import { introduction } from './appServer';
import { Rpc } from './rpc';
import { toPolicy } from './settings';
import { startPrivate } from './transport';

/** The caller's signal is the time limit. This is the longest that a timer can be set for. */
const NO_DEADLINE_MS = 2 ** 31 - 1;
const Output = z.object({ stream: z.string(), deltaBase64: z.string() });
const Reply = z.object({ exitCode: z.number(), stdout: z.string(), stderr: z.string() });

export interface SandboxedCommand {
  argv: string[];
  cwd: string;
  env: Record<string, string>;
  access: Pick<ThreadSettings, 'sandbox' | 'permissionProfile'>;
  signal: AbortSignal;
  onOutput(stream: string, bytes: Uint8Array): void;
}

/** By default Codex ends a command after 10 seconds, and drops the end of a long output. */
export function execParams({ argv, cwd, env, access }: SandboxedCommand, onWindows: boolean): object {
  const { permissionProfile, sandbox } = access;
  return {
    ...(permissionProfile ? { permissionProfile } : { sandboxPolicy: toPolicy(sandbox) }),
    command: argv,
    cwd,
    env,
    disableTimeout: true,
    // The Windows sandbox refuses a command that asks for either.
    ...(!onWindows && { processId: 'command', streamStdoutStderr: true, disableOutputCap: true }),
  };
}

/**
 * Runs a command in Codex's sandbox, and returns its exit code. It gets a server of its own, which works in `cwd`: a
 * `sandboxPolicy` lets a command write in the server's folder, and the profile `:workspace`, which does not, drops the
 * thread's network access and makes the temporary folders writable (0.149 and 0.177). The command ends with the server.
 */
export async function runSandboxed(
  runner: CodexRunner,
  log: Log,
  clientVersion: string,
  command: SandboxedCommand,
): Promise<number> {
  const { cwd, signal, onOutput } = command;
  const transport = await startPrivate(runner, cwd);
  const end = (): void => void transport.kill();
  try {
    signal.throwIfAborted();
    signal.addEventListener('abort', end);
    const rpc = new Rpc(transport, log, ({ method, params }) => {
      if (method !== 'command/exec/outputDelta') return;
      const { stream, deltaBase64 } = Output.parse(params);
      onOutput(stream, Buffer.from(deltaBase64, 'base64'));
    });
    await rpc.request('initialize', introduction(clientVersion), z.object({}), NO_DEADLINE_MS);
    rpc.write({ method: 'initialized' });
    const reply = await rpc.request('command/exec', execParams(command, runner.onWindows), Reply, NO_DEADLINE_MS);
    // What has been streamed is not in the reply.
    for (const stream of ['stdout', 'stderr'] as const) onOutput(stream, Buffer.from(reply[stream]));
    return reply.exitCode;
  } finally {
    signal.removeEventListener('abort', end);
    await (signal.aborted ? transport.kill() : transport.close());
  }
}
