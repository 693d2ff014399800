import { spawn } from 'node:child_process';
import { messageOf } from '../base/log';

const MAX_OUTPUT_BYTES = 256 * 1024 ** 2;

export interface Launch {
  file: string;
  args: string[];
  options: { cwd: string; env: NodeJS.ProcessEnv; timeout: number };
  stop: AbortSignal;
}

interface Ended {
  /** Undefined if it could not start, or was ended. */
  exitCode: number | undefined;
  stdout: Buffer;
  stderr: string;
  failure: string;
}

/** Runs Git to its end. Nearly all our processes start here, and execa would add to the cost of each. */
export function run(
  { file, args, options: { timeout, ...options }, stop }: Launch,
  input: Uint8Array | string,
): Promise<Ended> {
  return new Promise<Ended>((resolve) => {
    const stdio = [input.length > 0 ? 'pipe' : 'ignore', 'pipe', 'pipe'] as const;
    const child = spawn(file, args, { ...options, stdio: [...stdio], signal: stop, windowsHide: true });
    const [out, said]: [Buffer[], Buffer[]] = [[], []];
    let [size, failure] = [0, ''];
    const end = (why: string): void => {
      failure ||= why;
      if (child.pid) child.kill();
      // A filter that outlives Git would keep these open.
      for (const stream of child.stdio) stream?.destroy();
    };
    // Node's own `timeout` is never cleared for a process that could not start.
    const timer = setTimeout(end, timeout, 'it timed out.');
    const into = (chunks: Buffer[]) => (chunk: Buffer) => {
      size += chunk.length;
      if (size > MAX_OUTPUT_BYTES) end('its output is too long.');
      else chunks.push(chunk);
    };
    child.stdout?.on('data', into(out));
    child.stderr?.on('data', into(said));
    // Git can exit before it has read its input, and its exit code then says why.
    child.stdin?.on('error', () => {}).end(input);
    child.on('error', (error) => end(error.message));
    child.on('close', (code, signal) => {
      clearTimeout(timer);
      const exitCode = failure || code === null ? undefined : code;
      failure ||= `it ended with ${signal ?? `code ${code}`}.`;
      resolve({ exitCode, stdout: Buffer.concat(out), stderr: Buffer.concat(said).toString(), failure });
    });
    // Node throws some failures to start, such as a `cwd` that is a file.
  }).catch((error: unknown) => ({
    exitCode: undefined,
    stdout: Buffer.alloc(0),
    stderr: '',
    failure: messageOf(error),
  }));
}
