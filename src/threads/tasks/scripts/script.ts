import { execa } from 'execa';
import stripAnsi from 'strip-ansi';
import { exitOf } from '../../../base/process/exitOf';
import { terminalEnvironment } from '../../../base/process/terminalEnvironment';
import { boundedOutput } from '../../../model/forks/job';
import type { Supervision } from '../worktrees/taskProcesses';
import { shellHere } from './shell';

/** The end of what a script has printed. */
export class Output {
  private raw = '';
  private readonly decoders = new Map<string, InstanceType<typeof TextDecoder>>();

  constructor(private readonly onDidChange: () => void = () => {}) {}

  /** As a terminal would leave it: with no colours, and of a line that is redrawn only the last. */
  get text(): string {
    return stripAnsi(this.raw)
      .split('\n')
      .map((line) => line.split('\r').findLast(Boolean) ?? '')
      .join('\n');
  }

  readonly add = (stream: string, bytes: Uint8Array): void => {
    const decoder = this.decoders.get(stream) ?? new TextDecoder();
    this.decoders.set(stream, decoder);
    this.raw = boundedOutput(this.raw + decoder.decode(bytes, { stream: true }));
    this.onDidChange();
  };
}

interface Running extends Pick<Supervision, 'started'> {
  cwd: string;
  env: NodeJS.ProcessEnv;
  output: Output;
  /** Some servers and watchers, such as esbuild's, end when their input does. */
  keepsInput?: boolean;
}

/** Runs a script outside the sandbox, and returns its exit code. */
export function runScript(script: string, { cwd, env, output, started, keepsInput }: Running): Promise<number> {
  const [file, ...args] = shellHere(script, env);
  const child = execa(file, args, {
    cwd,
    env: terminalEnvironment(env),
    extendEnv: false,
    detached: process.platform !== 'win32',
    stdin: keepsInput ? 'pipe' : 'ignore',
    buffer: false,
    reject: false,
  });
  started(child.pid);
  for (const name of ['stdout', 'stderr'] as const) child[name].on('data', (bytes: Buffer) => output.add(name, bytes));
  return exitOf(child);
}
