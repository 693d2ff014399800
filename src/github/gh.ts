import { execa } from 'execa';
import which from 'which';
import * as z from 'zod/mini';
import { terminalEnvironment } from '../base/process/terminalEnvironment';
import { inert } from '../base/words/inert';

/** These would colour or pad its output, or point its Git at another repository. */
const LEFT_OUT = /^(GH_FORCE_TTY|GH_DEBUG|DEBUG|CLICOLOR_FORCE|GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE))$/;
const UNATTENDED = { GH_PROMPT_DISABLED: '1', GH_NO_UPDATE_NOTIFIER: '1', GH_TELEMETRY: '0', NO_COLOR: '1' };
const SIGNED_OUT = 4;
const KEPT_BYTES = 32 * 1024 ** 2;
const ERROR_CHARACTERS = 400;
/** The rest of an hour's allowance is left for what the user does by hand. */
const SPARED_POINTS = 200;
const LIMIT_PAUSE_MS = 60_000;

/** `unavailable`: there is no `gh`, or the repository is not on GitHub. `unanswered`: a request may have been carried out. */
export type GitHubTrouble = 'unavailable' | 'signedOut' | 'limited' | 'refused' | 'unanswered';

export class GitHubError extends Error {
  constructor(
    readonly trouble: GitHubTrouble,
    message: string,
  ) {
    super(message);
  }
}

export interface GhOptions {
  env: NodeJS.ProcessEnv;
  trusted(): boolean;
  /** For one run of `gh`. */
  timeoutMs: number;
}

interface Ended {
  exitCode: number | undefined;
  stdout: string;
  said: string;
}

const Answer = z.object({
  data: z.optional(z.unknown()),
  message: z.optional(z.string()),
  errors: z.optional(z.array(z.object({ type: z.optional(z.string()), message: z.string() }))),
});

function answerIn(body: string): z.infer<typeof Answer> | null {
  try {
    return Answer.parse(JSON.parse(body));
  } catch {
    return null;
  }
}

const brief = (text: string): string => inert(text).replace(/\s+/g, ' ').trim().slice(0, ERROR_CHARACTERS);
const signedOut = (host?: string): GitHubError =>
  new GitHubError(
    'signedOut',
    `The GitHub CLI is not signed in. Run "gh auth login${host ? ` --hostname ${host}` : ''}" in a terminal.`,
  );

function failureOf({ exitCode, said }: Ended, host?: string): GitHubError {
  if (/known GitHub host|no git remotes/i.test(said))
    return new GitHubError('unavailable', 'The repository has no remote on a GitHub host that "gh" is signed in to.');
  if (exitCode === SIGNED_OUT || /HTTP 401/.test(said)) return signedOut(host);
  if (/rate limit/i.test(said)) return new GitHubError('limited', "GitHub's rate limit has been reached.");
  if (/HTTP 4\d\d|^GraphQL:/.test(said)) return new GitHubError('refused', `GitHub said: ${brief(said)}`);
  return new GitHubError('unanswered', `GitHub could not be reached. Check that you are online. (${brief(said)})`);
}

/** Starts every `gh`: the user's own, with their sign-in, and with no shell and no prompt. */
export class Gh {
  /** By host, until when its rate limit is nearly or wholly spent, as its last answer said. */
  readonly restsUntil = new Map<string, number>();
  private readonly stopping = new AbortController();

  constructor(private readonly options: GhOptions) {}

  /** The output of a command. Of a very long one, that is only the end. */
  async text(args: string[], call: { cwd?: string; host?: string } = {}): Promise<string> {
    const ended = await this.run(args, call);
    if (ended.exitCode !== 0) throw failureOf(ended, call.host);
    return ended.stdout;
  }

  /** With `mayLack`, what GitHub does not find is null in the answer, and is no failure. */
  async graphql<T>(
    host: string,
    query: string,
    variables: object,
    schema: z.ZodMiniType<T>,
    { mayLack = false } = {},
  ): Promise<T> {
    const args = ['api', 'graphql', '--hostname', host, '--include', '--input', '-'];
    const ended = await this.run(args, { input: JSON.stringify({ query, variables }) });
    const [, code, headers = '', body = ''] = /^HTTP\S+ (\d+)(.*?)\r?\n\r?\n(.*)/s.exec(ended.stdout) ?? [];
    if (!code) throw failureOf(ended, host);
    const [status, answer] = [Number(code), answerIn(body)];
    const errors = answer?.errors?.filter(({ type }) => !(mayLack && type === 'NOT_FOUND')) ?? [];
    const said = brief(errors.map(({ message }) => message).join(' ') || answer?.message || `HTTP ${status}`);
    const isLimited = status === 429 || ((status === 403 || errors.length > 0) && /rate limit/i.test(said));
    const until = this.noteLimit(host, headers, isLimited);
    if (isLimited)
      throw new GitHubError(
        'limited',
        `GitHub's rate limit has been reached until ${new Date(until).toLocaleTimeString()}.`,
      );
    if (status === 401) throw signedOut(host);
    // GitHub gives this text, with no type, for a request that ran out of time on its side.
    if (status >= 500 || (status === 200 && !answer) || said.startsWith('Something went wrong'))
      throw new GitHubError('unanswered', `GitHub gave no proper answer (${said}).`);
    if (status !== 200 || errors.length > 0) throw new GitHubError('refused', `GitHub said: ${said}`);
    const parsed = schema.safeParse(answer?.data);
    if (parsed.success) return parsed.data;
    throw new GitHubError('unanswered', "GitHub's answer could not be read.");
  }

  dispose(): void {
    this.stopping.abort();
  }

  private noteLimit(host: string, headers: string, isLimited: boolean): number {
    const header = (name: string): number => Number(new RegExp(`^${name}: *(\\d+)`, 'im').exec(headers)?.[1]);
    const reset = header('x-ratelimit-remaining') < SPARED_POINTS ? header('x-ratelimit-reset') * 1000 : 0;
    const until = Date.now() + header('retry-after') * 1000 || reset || (isLimited ? Date.now() + LIMIT_PAUSE_MS : 0);
    this.restsUntil.set(host, until);
    return until;
  }

  private async run(args: string[], { cwd, input = '' }: { cwd?: string; input?: string }): Promise<Ended> {
    const { env, timeoutMs, trusted } = this.options;
    if (!trusted())
      throw new Error('The GitHub CLI does not run in an untrusted workspace. Trust this workspace first.');
    const file = await which('gh', { path: env.PATH, nothrow: true });
    if (!file) throw new GitHubError('unavailable', 'The GitHub CLI, "gh", is not installed, or is not on PATH.');
    const inherited = Object.entries(terminalEnvironment(env)).filter(([name]) => !LEFT_OUT.test(name));
    const child = execa(file, args, {
      cwd,
      input,
      env: { ...Object.fromEntries(inherited), ...UNATTENDED },
      extendEnv: false,
      reject: false,
      buffer: { stdout: false },
      cancelSignal: AbortSignal.any([this.stopping.signal]),
    });
    let [chunks, size, isLate]: [Buffer[], number, boolean] = [[], 0, false];
    child.stdout.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      for (size += chunk.length; size > KEPT_BYTES; chunks = chunks.slice(1)) size -= chunks[0]?.length ?? 0;
    });
    const timer = setTimeout(() => {
      isLate = true;
      child.kill('SIGKILL');
      // The child of a wrapper script would keep these open.
      for (const stream of [child.stdout, child.stderr]) stream.destroy();
    }, timeoutMs);
    const { exitCode, stderr, shortMessage = '' } = await child.finally(() => clearTimeout(timer));
    if (isLate)
      throw new GitHubError('unanswered', `"gh" gave no answer in ${Math.round(timeoutMs / 1000)} s, and was ended.`);
    return { exitCode, stdout: String(Buffer.concat(chunks)), said: stderr || shortMessage };
  }
}
