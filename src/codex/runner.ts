import { spawn } from 'node:child_process';
import { realpath, stat } from 'node:fs/promises';
import path from 'node:path';
import { Duplex } from 'node:stream';
import type { Log } from '../base/log';
import { terminalEnvironment } from '../base/process/terminalEnvironment';
import { type Executable, findProgram, NOT_FOUND, NotFoundError, thisMachine } from './executable';
import { type Installer, installerOf, type Machine, NPM } from './installations';
import { CodexProcess, type Exit, type Launch } from './process';

const RUN_DEADLINE_MS = 20_000;

export interface RunnerOptions {
  home: string;
  env: NodeJS.ProcessEnv;
  /** The `codexThreads.executable` setting, read at each launch. */
  executable(): string;
  /** The folder of OpenAI's extension, which has a Codex of its own. */
  openAiExtension?(): string | null;
  /** Tests set this, to take the paths that only Codex on Windows needs. */
  onWindows?: boolean;
  trusted(): boolean;
  warn(text: string): void;
  log: Log;
}

const unusable = (configured: string): string =>
  `"codexThreads.executable" is not the full path of a program (${configured}).`;

/** How to install Codex, or to update the copy in use. `unknown` also stands for an installer that is not there. */
export type Update = { type: 'run'; launch: Launch } | { type: 'desktopApp' | 'extension' | 'unknown' };

/** Starts every Codex process. */
export class CodexRunner {
  private readonly running = new Set<CodexProcess>();
  private lastWarning = '';
  private disposed = false;

  constructor(private readonly options: RunnerOptions) {}

  get onWindows(): boolean {
    return this.options.onWindows ?? process.platform === 'win32';
  }

  /** Codex creates its default home if that is missing, but refuses a missing home that CODEX_HOME names. */
  get usesDefaultHome(): boolean {
    const { home, env } = this.options;
    return home === path.join(env.HOME ?? env.USERPROFILE ?? '', '.codex');
  }

  /** Says why the `executable` setting is passed over, if it is. */
  async settingFault(): Promise<string | null> {
    const configured = this.options.executable();
    return configured && !(await findProgram(configured, this.machine)) ? unusable(configured) : null;
  }

  /** How to run the CLI with these arguments, for a caller that starts it itself, as a terminal does. */
  async launch(args: string[], cwd?: string): Promise<Launch> {
    const found = await this.find();
    if (!found) throw new NotFoundError(NOT_FOUND);
    const { Path: _path, CODEX_HOME: _home, ...env } = terminalEnvironment(this.options.env);
    return {
      file: found.path,
      args: [...found.args, ...args],
      cwd,
      env: { ...env, PATH: found.searchPath, ...(this.usesDefaultHome ? {} : { CODEX_HOME: this.options.home }) },
    };
  }

  /** It changes when Codex is updated, or another copy is chosen. */
  async stamp(): Promise<string> {
    const { file, args } = await this.launch([]);
    const real = await realpath(args[0] ?? file);
    const { ino, size, mtimeMs } = await stat(real);
    return [real, ino, size, mtimeMs].join(':');
  }

  /** Another installer than the copy's own would add a second copy, and leave the old one in use. */
  async update(): Promise<Update> {
    const codex = await this.find();
    const installer: Installer = codex ? installerOf(await realpath(codex.found)) : NPM;
    if (installer.type === 'standalone') return { type: 'run', launch: await this.launch(['update']) };
    if (installer.type !== 'packageManager') return { type: installer.type };
    // Under nvm each version of Node has its own npm, and the one beside Codex installed it.
    const program = await findProgram(installer.program, this.machine, codex ? [path.dirname(codex.found)] : []);
    if (!program) return { type: 'unknown' };
    return { type: 'run', launch: { file: program.path, args: installer.args, env: { PATH: program.searchPath } } };
  }

  async start(args: string[], cwd?: string): Promise<CodexProcess> {
    const launch = await this.launch(args, cwd);
    if (this.disposed) throw new Error('This window is closing.');
    const child = new CodexProcess(launch, this.options.log);
    this.running.add(child);
    void child.exited.then(() => this.running.delete(child));
    return child;
  }

  /** Runs a command whose input and output are raw bytes. Destroying the stream ends it. */
  async pipe(words: string[]): Promise<Duplex> {
    const { file, args, env } = await this.launch(words);
    const child = spawn(file, args, { env, stdio: ['pipe', 'pipe', 'ignore'], windowsHide: true });
    const stream = Duplex.from({ readable: child.stdout, writable: child.stdin });
    child.on('error', (error) => stream.destroy(error));
    return stream.on('close', () => child.kill());
  }

  /** Runs a short command, such as `--version`, to its end. */
  async run(args: string[], deadlineMs = RUN_DEADLINE_MS): Promise<Exit & { stdout: string }> {
    const child = await this.start(args);
    const lines: string[] = [];
    child.onLine.on((line) => lines.push(line));
    child.closeInput();
    const timer = setTimeout(() => void child.kill(), deadlineMs);
    const exit = await child.exited;
    clearTimeout(timer);
    return { ...exit, stdout: lines.join('\n') };
  }

  /** The exit code cannot tell: a CLI without the subcommand takes it for a prompt, prints other help and exits 0. */
  async lookForSubcommand(...words: string[]): Promise<Exit & { found: boolean }> {
    const { stdout, ...exit } = await this.run([...words, '--help']);
    return { ...exit, found: new RegExp(`^Usage: \\S+ ${words.join(' ')}\\b`, 'm').test(stdout) };
  }

  async dispose(): Promise<void> {
    this.disposed = true;
    await Promise.all([...this.running].map((child) => child.end()));
  }

  private get machine(): Machine {
    return thisMachine(this.options.env, this.options.openAiExtension?.() ?? null);
  }

  private async find(): Promise<Executable | null> {
    const { trusted, executable } = this.options;
    if (!trusted()) throw new Error('Codex does not run in an untrusted workspace. Trust this workspace first.');
    const configured = executable();
    const chosen = configured ? await findProgram(configured, this.machine) : null;
    if (configured && !chosen) this.warnOnce(`${unusable(configured)} Looking for codex on PATH.`);
    return chosen ?? findProgram('codex', this.machine);
  }

  private warnOnce(text: string): void {
    if (text !== this.lastWarning) this.options.warn(text);
    this.lastWarning = text;
  }
}
