import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import pidtree from 'pidtree';
import stripAnsi from 'strip-ansi';
import { type Log, messageOf } from '../base/log';
import { LineSplitter } from '../base/process/lineSplitter';
import { Signal } from '../base/signal';

/** The limit is high because Codex sends a whole answer or a command's whole output as one line. */
export const MAX_LINE_BYTES = 64 * 1024 * 1024;
const STDERR_LINE_BYTES = 2000;
const MAX_STDERR_LINES = 20;
const STDERR_LINES_LOGGED = 500;
const PATIENCE_MS = 2000;
/** With RUST_BACKTRACE set, these lines follow an error, and would push it out of the few lines that we report. */
const BACKTRACE = /^(stack backtrace:|\d+: <unknown>)$/i;

export interface Exit {
  code: number | null;
  /** Says how the process ended, and includes its last lines on stderr. */
  description: string;
}

export interface Launch {
  file: string;
  args: string[];
  env: NodeJS.ProcessEnv;
  cwd?: string;
}

export function signalProcess(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // The process has already ended.
  }
}

/** Signals a process that was started in a group of its own, and the others in that group. */
export function killGroup(pid: number | undefined, signal: NodeJS.Signals): void {
  if (pid === undefined) return;
  if (process.platform === 'win32') void execa('taskkill', ['/pid', String(pid), '/t', '/f'], { reject: false });
  else signalProcess(-pid, signal);
}

/** A running Codex CLI. It exchanges lines of text, and reports when the process has really ended. */
export class CodexProcess {
  readonly onLine = new Signal<string>();
  readonly onErrorLine = new Signal<string>();
  /** Resolves once it has ended and every line has been reported. Never rejects. */
  readonly exited: Promise<Exit>;
  private readonly child;
  private readonly stderr: string[] = [];
  private stderrLines = 0;

  constructor(
    { file, args, env, cwd }: Launch,
    private readonly log: Log,
  ) {
    // Codex gets its own process group, so that a kill also reaches the binary that npm's script starts.
    const detached = process.platform !== 'win32';
    this.child = execa(file, args, { env, cwd, detached, extendEnv: false, buffer: false, reject: false });
    const decoder = new TextDecoder();
    const out = new LineSplitter(MAX_LINE_BYTES);
    const err = new LineSplitter(STDERR_LINE_BYTES);
    this.child.stdout.on('data', (chunk: Buffer) => {
      for (const line of out.push(chunk)) {
        if (line.type === 'line') this.onLine.fire(decoder.decode(line.bytes));
        else log.warn(`Skipped a line of ${line.length} bytes from Codex; the limit is ${MAX_LINE_BYTES}.`);
      }
    });
    const drain = (chunk: Buffer): void => {
      for (const line of err.push(chunk)) this.note(decoder.decode(line.type === 'line' ? line.bytes : line.head));
    };
    this.child.stderr.on('data', drain);
    const kill = (): void => this.signal('SIGKILL');
    process.once('exit', kill);
    this.exited = this.child.then(({ exitCode, signal, originalMessage }) => {
      process.off('exit', kill);
      drain(Buffer.from('\n'));
      const how = signal
        ? `was ended by ${signal}`
        : exitCode === undefined
          ? 'did not start'
          : `exited with code ${exitCode}`;
      const words = this.lastWords() || originalMessage;
      return { code: exitCode ?? null, description: `Codex ${how}${words ? `: ${words}` : '.'}` };
    });
  }

  get pid(): number | undefined {
    return this.child.pid;
  }

  write(text: string): void {
    this.child.stdin.write(text);
  }

  closeInput(): void {
    this.child.stdin.end();
  }

  /** Closing stdin makes Codex interrupt the turn and pause its queue. After a kill, the queue would run on resume. */
  async end(): Promise<void> {
    this.closeInput();
    if (!(await this.endsSoon())) await this.kill();
  }

  /** Ends Codex and all that it started. Commands have process groups of their own, and some outlive Codex. */
  async kill(first: 'SIGINT' | 'SIGTERM' = 'SIGTERM'): Promise<void> {
    // The descendants are listed first, because nothing ties them to Codex once it has gone.
    const descendants = await this.descendants();
    this.signal(first);
    if (!(await this.endsSoon())) this.signal('SIGKILL');
    for (const pid of descendants) signalProcess(pid, 'SIGKILL');
    if (!(await this.endsSoon()))
      this.log.warn(`Codex (process ${this.child.pid}) was killed, but its end could not be confirmed.`);
  }

  /** Returns none on Windows, where taskkill finds the descendants itself. */
  private async descendants(): Promise<number[]> {
    const { pid, exitCode, signalCode } = this.child;
    if (pid === undefined || exitCode !== null || signalCode !== null || process.platform === 'win32') return [];
    return pidtree(pid).catch((error: unknown) => {
      this.log.warn(`The commands of Codex (process ${pid}) could not be listed: ${messageOf(error)}`);
      return [];
    });
  }

  private endsSoon(): Promise<boolean> {
    return Promise.race([this.exited.then(() => true), sleep(PATIENCE_MS, false, { ref: false })]);
  }

  private signal(signal: NodeJS.Signals): void {
    killGroup(this.child.pid, signal);
  }

  /** Returns the last lines on stderr. If they hold an error they start there, as the lines before it are warnings. */
  private lastWords(): string {
    const lines = this.stderr.slice(-5);
    const error = lines.findLastIndex((line) => line.startsWith('Error: '));
    return lines.slice(Math.max(0, error)).join('\n');
  }

  private note(raw: string): void {
    const line = stripAnsi(raw).trim();
    if (!line || BACKTRACE.test(line)) return;
    this.onErrorLine.fire(line);
    if (this.stderr.push(line) > MAX_STDERR_LINES) this.stderr.shift();
    if (++this.stderrLines <= STDERR_LINES_LOGGED) this.log.info(`stderr: ${line}`);
    if (this.stderrLines === STDERR_LINES_LOGGED) this.log.info('Further stderr of this Codex process is not logged.');
  }
}
