import { randomUUID } from 'node:crypto';
import { readlink } from 'node:fs/promises';
import * as z from 'zod/mini';
import { type Log, messageOf } from '../../base/log';
import type { Network } from '../../model/forks/job';
import type { CodexRunner } from '../runner';
import { introduction } from './appServer';
import { checkProfile, type SandboxAccess } from './checkProfile';
import { Rpc } from './rpc';
import { toPolicy } from './settings';
import { startPrivate } from './transport';

/** The caller's signal is the time limit. This is the longest that a timer can be set for. */
const NO_DEADLINE_MS = 2 ** 31 - 1;
const NETWORK_NAMESPACE = '/proc/self/ns/net';
const Output = z.object({ stream: z.string(), deltaBase64: z.string() });
const Reply = z.object({ exitCode: z.number(), stdout: z.string(), stderr: z.string() });

export interface SandboxedCommand {
  argv: string[];
  cwd: string;
  env: Record<string, string>;
  access: SandboxAccess;
  /** Opens the network, whatever `access` says. */
  online?: boolean;
  signal: AbortSignal;
  onOutput(stream: string, bytes: Uint8Array): void;
}

/** By default Codex ends a command after 10 seconds, and drops the end of a long output. */
export function execParams({ argv, cwd, env, access, online }: SandboxedCommand, onWindows: boolean): object {
  const { permissionProfile, sandbox } = access;
  return {
    ...(permissionProfile
      ? { permissionProfile }
      : { sandboxPolicy: { ...toPolicy(sandbox), ...(online && { networkAccess: true }) } }),
    command: argv,
    cwd,
    env,
    disableTimeout: true,
    // The Windows sandbox refuses a command that asks for either.
    ...(!onWindows && { processId: randomUUID(), streamStdoutStderr: true, disableOutputCap: true }),
  };
}

type Exec = (command: SandboxedCommand) => Promise<number>;

/**
 * A command gets a server of its own, which works in `cwd`: a `sandboxPolicy` lets a command write in the server's
 * folder, and the profile `:workspace`, which does not, drops the thread's network access and makes the temporary folders
 * writable (0.149 and 0.177). The command ends with the server.
 */
async function withServer<T>(
  runner: CodexRunner,
  log: Log,
  clientVersion: string,
  { cwd, signal, serverArgs }: Pick<SandboxedCommand, 'cwd' | 'signal'> & { serverArgs?: string[] },
  use: (exec: Exec) => Promise<T>,
): Promise<T> {
  const transport = await startPrivate(runner, cwd, serverArgs);
  const end = (): void => void transport.kill();
  try {
    signal.throwIfAborted();
    signal.addEventListener('abort', end);
    let running: SandboxedCommand | undefined;
    const rpc = new Rpc(transport, log, ({ method, params }) => {
      if (method !== 'command/exec/outputDelta') return;
      const { stream, deltaBase64 } = Output.parse(params);
      running?.onOutput(stream, Buffer.from(deltaBase64, 'base64'));
    });
    await rpc.request('initialize', introduction(clientVersion), z.object({}), NO_DEADLINE_MS);
    rpc.write({ method: 'initialized' });
    return await use(async (command) => {
      running = command;
      const reply = await rpc.request('command/exec', execParams(command, runner.onWindows), Reply, NO_DEADLINE_MS);
      // What has been streamed is not in the reply.
      for (const stream of ['stdout', 'stderr'] as const) command.onOutput(stream, Buffer.from(reply[stream]));
      return reply.exitCode;
    });
  } finally {
    signal.removeEventListener('abort', end);
    await (signal.aborted ? transport.kill() : transport.close());
  }
}

/** Runs a command in Codex's sandbox, and returns its exit code. */
export function runSandboxed(
  runner: CodexRunner,
  log: Log,
  clientVersion: string,
  command: SandboxedCommand,
): Promise<number> {
  return withServer(runner, log, clientVersion, command, (exec) => exec(command));
}

/** A Codex that passes over `network_proxy` would open the whole network, so the sandbox is asked what it has. */
async function networkOf(exec: Exec, command: SandboxedCommand): Promise<Network> {
  let said = '';
  const onOutput = (stream: string, bytes: Uint8Array): void => {
    if (stream === 'stdout') said += Buffer.from(bytes).toString();
  };
  const exitCode = await exec({ ...command, argv: ['readlink', NETWORK_NAMESPACE], onOutput });
  if (exitCode !== 0 || !said.startsWith('net:')) throw new Error('Its sandbox did not start.');
  return said.trim() === (await readlink(NETWORK_NAMESPACE)) ? 'all' : 'loopback';
}

/**
 * As `runSandboxed`, with a loopback of its own and no sight of the `hidden` folder. Where Codex cannot give that, or the
 * user's own profile decides, the command runs with `access` as it is. `onStart` is told which network it has.
 */
export async function runIsolated(
  runner: CodexRunner,
  log: Log,
  clientVersion: string,
  { hidden, onStart, ...given }: SandboxedCommand & { hidden: string; onStart(network: Network): Promise<unknown> },
): Promise<number> {
  const { sandbox, permissionProfile } = given.access;
  const isFree = sandbox?.mode === 'danger-full-access';
  const hasNetwork = isFree || (sandbox?.mode === 'workspace-write' && sandbox.networkAccess);
  const command = { ...given, online: given.online && !hasNetwork && !permissionProfile };
  const isOpen = hasNetwork || command.online;
  if (process.platform === 'linux' && !runner.onWindows && !isFree && !permissionProfile) {
    const { name, serverArgs } = checkProfile(command.access, hidden, isOpen ? 'open' : 'closed');
    const isolated = { ...command, access: { sandbox, permissionProfile: name }, serverArgs };
    let hasStarted = false;
    try {
      return await withServer(runner, log, clientVersion, isolated, async (exec) => {
        const network = await networkOf(exec, isolated);
        if ((network === 'all') !== Boolean(isOpen)) throw new Error('Its network is not the one that was asked for.');
        hasStarted = true;
        await onStart(network);
        return exec(isolated);
      });
    } catch (error) {
      if (hasStarted || command.signal.aborted) throw error;
      log.info(`Codex cannot isolate a check, which gets its thread's sandbox instead. ${messageOf(error)}`);
    }
  }
  await onStart(isOpen ? 'all' : 'none');
  return runSandboxed(runner, log, clientVersion, command);
}
