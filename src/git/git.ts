import type { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import which from 'which';
import { messageOf } from '../base/log';
import { exitOf } from '../base/process/exitOf';
import { terminalEnvironment } from '../base/process/terminalEnvironment';
import {
  type Commands,
  commandListing,
  commandsIn,
  entersSubmodules,
  noHooksFolder,
  type Setting,
  settingsEnvironment,
  usersFilter,
} from './hooks';
import { withoutInnerFilters } from './innerFilters';
import { type Launch, run } from './launch';
import { RefAnswers, type RefsOf } from './refAnswers';
import { SettingsListings } from './settingsListings';

/** Git treats this path as empty on every platform, including Windows. */
export const NOWHERE = '/dev/null';

/** Only these variables are passed on, as any other `GIT_` one could point Git at another repository or index. */
const INHERITED = /^(?!GIT_)|^GIT_(CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|EXEC_PATH|CEILING_DIRECTORIES)$/i;
/** A commit that is the user's also takes their identity from the environment. */
const IDENTITY = /^GIT_(AUTHOR|COMMITTER)_/i;
/** How the user's Git reaches a remote. */
const TRANSPORT = /^GIT_(SSH|SSL_|ASKPASS|PROXY_|HTTP_)/i;
const SETTINGS = ['core.fsmonitor=false', 'core.longpaths=true', 'submodule.recurse=false'];
const ERROR_CHARACTERS = 1000;
const HOOK_OUTPUT_BYTES = 1024 * 1024;
/** The timeout is long because it exists only to end a Git that hangs. */
const TIMEOUT_MS = 600_000;
/** One command asks these several times. They name only commits, so only a fetch that deepens a clone changes the answer. */
const OF_COMMITS =
  /^(merge-base( --is-ancestor)?|rev-list --count|rev-parse|diff-tree -r [-\w =]* --raw)( ([0-9a-f]{40,}(\^\{tree\})?|--not|--))+$/;
const RECENT_MS = 3000;
/** A command's next Git usually starts sooner than this after its last. */
const LULL_MS = 15;
const AS_IT_IS = { extendEnv: false, encoding: 'buffer', reject: false, buffer: false } as const;

export interface GitCall {
  cwd: string;
  env?: Record<string, string>;
  input?: Uint8Array | string;
  /** Runs it as the user would: in their language, and with their identity, settings and hooks. */
  asUser?: boolean;
  /** It is for something that the user has chosen, so it may reach a remote, as a partial clone does for a file. */
  isOnline?: boolean;
  /** An exit code that is no failure. */
  allows?: number;
}

export interface Conversation {
  input: Writable;
  output: AsyncIterator<Buffer>;
  ended: Promise<void>;
}

export class GitError extends Error {
  constructor(
    message: string,
    readonly exitCode: number | undefined,
    /** All that Git and its hooks wrote to stderr. */
    readonly output = '',
  ) {
    super(message);
  }
}

/** The folder is in no repository, or there is no Git to ask. */
export class NoRepositoryError extends Error {}

/** Starts every Git process: with no shell, no file monitor, no network and, but for a commit, no hooks. */
export class Git {
  private executable: string | null = null;
  private readonly listings = new SettingsListings();
  private readonly refAnswers = new RefAnswers();
  private readonly recent = new Map<string, Promise<Buffer>>();
  private readonly stopping = new AbortController();
  private readonly runs = { begun: 0, ended: 0 };

  constructor(
    private readonly options: { env: NodeJS.ProcessEnv; trusted(): boolean },
    /** For a folder in one of our worktrees, the user's checkout that it comes from. */
    readonly checkoutBehind: (folder: string) => Promise<string | null> = async () => null,
  ) {}

  bytes(args: string[], call: GitCall): Promise<Buffer> {
    if (!OF_COMMITS.test(args.join(' '))) return this.run(args, call);
    const key = JSON.stringify([args, call]);
    const known = this.recent.get(key);
    if (known) return known;
    const answer = this.run(args, call);
    this.recent.set(key, answer);
    const forget = (): unknown => this.recent.delete(key);
    answer.then(() => setTimeout(forget, RECENT_MS).unref(), forget);
    return answer;
  }

  private async run(args: string[], { input = '', ...call }: GitCall): Promise<Buffer> {
    const launch = await this.launch(args, call);
    this.runs.begun++;
    const { exitCode, stdout, stderr, failure } = await run(launch, input);
    this.runs.ended++;
    if (exitCode === 0 || (call.allows && exitCode === call.allows)) return stdout;
    throw new GitError(`Git failed: ${(stderr || failure).trim().slice(-ERROR_CHARACTERS)}`, exitCode, stderr);
  }

  /**
   * Runs a command as the user, hooks and all, in a process group that `started` is told of. It returns when Git exits,
   * whatever a hook has left running, with what was written to stderr. Its error has no exit code if Git was ended.
   */
  async withHooks(
    args: string[],
    { input, ...call }: GitCall,
    started: (pid: number | undefined) => void,
  ): Promise<string> {
    const launch = await this.launch(args, { ...call, asUser: true });
    const detached = process.platform !== 'win32';
    const child = execa(launch.file, launch.args, {
      ...launch.options,
      ...AS_IT_IS,
      cancelSignal: launch.stop,
      input,
      detached,
      stdout: 'ignore',
    });
    started(child.pid);
    let said = Buffer.alloc(0);
    child.stderr.on('data', (bytes: Buffer) => {
      said = Buffer.concat([said, bytes]).subarray(-HOOK_OUTPUT_BYTES);
    });
    const exitCode = await exitOf(child).catch((error: unknown) => {
      throw new GitError(`Git failed: ${messageOf(error)}`, undefined, String(said));
    });
    if (exitCode !== 0) throw new GitError(`Git failed with code ${exitCode}.`, exitCode, String(said));
    return String(said);
  }

  /** For a command that answers each line as it comes. It ends when its input is ended. */
  async converse(args: string[], call: Omit<GitCall, 'input'>): Promise<Conversation> {
    const launch = await this.launch(args, call);
    const child = execa(launch.file, launch.args, {
      ...launch.options,
      ...AS_IT_IS,
      cancelSignal: launch.stop,
      stderr: 'ignore',
    });
    return { input: child.stdin, output: child.stdout[Symbol.asyncIterator](), ended: child.then(() => {}) };
  }

  /** Returns the output as text, without its last line end. */
  async text(args: string[], call: GitCall): Promise<string> {
    return (await this.bytes(args, call)).toString().replace(/\n$/, '');
  }

  /** As `text`, for a command that reads only HEAD and these refs. Git is not asked again until one of them has changed. */
  async ofRefs(args: string[], cwd: string, refsOf: RefsOf = () => []): Promise<string> {
    await this.find();
    return this.refAnswers.of(cwd, args.join(' '), refsOf, () => this.text(args, { cwd }));
  }

  /** For work that nobody waits for. It resolves once no Git has run for a moment, or at `latest` on `performance`'s clock. */
  async lull(latest: number): Promise<void> {
    for (let ended = -1; ended !== this.runs.begun && performance.now() < latest && !this.stopping.signal.aborted; ) {
      ended = this.runs.ended;
      await sleep(LULL_MS);
    }
  }

  /** For a command that answers a question with exit code 1 for "no", which gives null. */
  ask(args: string[], call: GitCall): Promise<string | null> {
    return this.text(args, call).catch((error: unknown) => {
      if (error instanceof GitError && error.exitCode === 1) return null;
      throw error;
    });
  }

  /** The configured hooks and filters that a command could run. In a worktree, the filters are the user's copies. */
  async commandsOf(args: string[], { cwd, env }: GitCall): Promise<Commands> {
    // A store reads none of the user's settings.
    const listing = env?.GIT_CONFIG_GLOBAL === NOWHERE ? null : commandListing(args);
    const { hooks, filters } = commandsIn(listing ? await this.listed(listing, { cwd, env }) : '');
    const enters = listing !== null && entersSubmodules(args);
    const checkout = (filters.length > 0 || enters) && (await this.checkoutBehind(cwd));
    if (!checkout) return { hooks, filters: [] };
    // What Git cannot read for us, it cannot read for itself. A commit's index is for the worktree alone.
    const ask = (each: string[], at: string): Promise<string | null> =>
      this.text(each, { cwd: at, env: at === cwd ? env : {} }).catch(() => null);
    const off = enters ? await withoutInnerFilters(ask, cwd, filters) : [];
    return { hooks, filters: [...filters.map((filter) => usersFilter(filter, checkout)), ...off] };
  }

  dispose(): void {
    this.stopping.abort();
  }

  private async listed(listing: string[], { cwd, env = {} }: GitCall): Promise<string> {
    const list = async (): Promise<string> => (await this.ask(listing, { cwd, env })) ?? '';
    if (listing[0] !== 'config') return list();
    const probe = (args: string[]): Promise<string> => this.text(args, { cwd }).catch(messageOf);
    return this.listings.of({ cwd, env: this.options.env, added: env }, list, probe);
  }

  private async launch(args: string[], call: GitCall): Promise<Launch> {
    const file = await this.find();
    const stop = AbortSignal.any([this.stopping.signal]);
    if (call.asUser) return { file, args, options: this.optionsOf(call), stop };
    const settings = [`core.hooksPath=${noHooksFolder(file, process.platform)}`, ...SETTINGS];
    const { hooks, filters } = await this.commandsOf(args, call);
    // Git 2.54 can turn a configured hook off only by its name, and ignores `hook.<event>.enabled`.
    const off = hooks.map(([key]): Setting => [key.replace(/command$/, 'enabled'), 'false']);
    const options = this.optionsOf({ ...call, env: { ...call.env, ...settingsEnvironment([...off, ...filters]) } });
    return { file, args: [...settings.flatMap((each) => ['-c', each]), ...args], options, stop };
  }

  private async find(): Promise<string> {
    if (!this.options.trusted())
      throw new Error('Git does not run in an untrusted workspace. Trust this workspace first.');
    this.executable ??= await which('git', { path: this.options.env.PATH, nothrow: true });
    if (!this.executable) throw new NoRepositoryError('Git is not installed, or is not on PATH.');
    return this.executable;
  }

  private optionsOf({ cwd, env, asUser, isOnline }: GitCall): Launch['options'] {
    const inherited = Object.entries(terminalEnvironment(this.options.env)).filter(
      ([name]) => INHERITED.test(name) || (asUser && IDENTITY.test(name)) || (isOnline && TRANSPORT.test(name)),
    );
    const network = isOnline ? { GIT_TERMINAL_PROMPT: '0' } : { GIT_NO_LAZY_FETCH: '1' };
    const ours = asUser ? {} : { LC_ALL: 'C', GIT_OPTIONAL_LOCKS: '0', ...network };
    return { cwd, env: { ...Object.fromEntries(inherited), ...ours, ...env }, timeout: TIMEOUT_MS };
  }
}

/** Splits `-z` output into fields. Read as `latin1`, a name that is not UTF-8 can be passed back to Git unchanged. */
export function fields(output: Buffer, encoding: 'utf8' | 'latin1' = 'utf8'): string[] {
  return output.toString(encoding).split('\0').slice(0, -1);
}

/** The reverse of `fields`. */
export function fieldList(names: Iterable<string>, encoding: 'utf8' | 'latin1' = 'utf8'): Buffer {
  return Buffer.from([...names, ''].join('\0'), encoding);
}
