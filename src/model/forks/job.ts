import { fenced } from '../transcript/markdownText';

/** Only the end of a longer output is kept. */
export const MAX_OUTPUT_CHARACTERS = 64_000;
const CHARACTERS_FOR_CODEX = 8000;
const CHARACTERS_IN_ERROR = 300;

/** The errors, as programs print them, of a sandbox that refuses a write or cannot start. A code alone may be a test's name. */
const NO_WRITE = /read-only file system|^bwrap:/im;
/** Those of a name, a socket or a host that is refused, the last by Codex's proxy. */
const NO_NETWORK =
  /\b(getaddrinfo (EAI_AGAIN|ENOTFOUND)|(listen|connect|bind|send) (EPERM|ENETUNREACH))\b|could not resolve host|failure in name resolution|network is unreachable|\b(socket|bind|listen|connect|dial)\b.*operation not permitted|\[Errno 1\] operation not permitted|not in allowlist|blocked-by-allowlist|(tunnel|proxy).*\b403\b|\b403 Forbidden - (GET|PUT|POST) http/i;
/** A service on the machine's loopback is not on the sandbox's. */
const NO_SERVICE = /\bconnect ECONNREFUSED\b|connection refused|(couldn't|could not|failed to) connect to/i;

/** What a check can reach. `loopback` is one of its own, on which it finds only the servers that it starts. */
export type Network = 'none' | 'loopback' | 'all';

export type JobEnd =
  | { type: 'exited'; exitCode: number }
  | { type: 'timedOut'; seconds: number }
  | { type: 'cancelled' }
  /** It could not be run, or the process that ran it has gone. */
  | { type: 'broken'; cause: string };

export type JobStage =
  /** It has not been agreed to. `offer` is what a yes agrees to. */
  { type: 'asking'; offer: Offer } | { type: 'waiting' } | { type: 'running'; pid: number } | JobEnd;

/** The scripts that a repository has for a worktree. `lockfile` is set when the set-up is only guessed from that file. */
export interface Offer {
  setup: string;
  cleanup: string;
  check: string;
  lockfile: string | null;
  /** Set when the script has been approved, and the question is about the files that it would run on. */
  unseen?: Unseen;
}

/** Changes in a worktree that a model may have written, and that the user has not accepted. */
export interface Unseen {
  files: string[];
  /** The diff of the changed files that Git does not ignore. */
  patch: string;
  /** A yes to running one script on these changes is recorded under this. */
  key: string;
}

/** One run of a worktree's set-up script, check command or app. */
export interface Job {
  id: string;
  /** An `early` set-up has no thread yet, and has its worktree's folder for a `threadId`. */
  kind: 'setup' | 'check' | 'app' | 'early';
  threadId: string;
  /** Its keeper runs the job, or else one of its windows. */
  workspace: string;
  script: string;
  cwd: string;
  /** 0 for no limit. */
  seconds: number;
  /** When it was asked for. */
  at: number;
  /** Set if it was seen to end. */
  endedAt?: number;
  stage: JobStage;
  output: string;
  /** The files that a check ran on, and whether it ran in a sandbox, and with which network. */
  ranOn: { tree: string; sandboxed: boolean; network?: Network } | null;
  /** The user has said that the failure is the code's, though it looks like the sandbox's. */
  blamesCode?: boolean;
  /** The files that the user has saved while a set-up ran. */
  saved?: string[];
}

/** A job as a screen shows it. `outdated`: the files or the command have changed since it ran. */
export type JobView = Pick<Job, 'id' | 'script' | 'stage' | 'output'> & {
  outdated: boolean;
  blamesSandbox: boolean;
  /** The sandbox seems to have refused it the network, which the user can allow. */
  wantsNetwork: boolean;
};

export function isActive({ stage }: Pick<Job, 'stage'>): boolean {
  return stage.type === 'waiting' || stage.type === 'running';
}

export function hasPassed({ stage }: Pick<Job, 'stage'>): boolean {
  return stage.type === 'exited' && stage.exitCode === 0;
}

/** Whether this very command has passed on the files of this very tree. */
export function vouchesFor(job: Job | null, script: string | undefined, tree: string): boolean {
  return job !== null && job.script === script && job.ranOn?.tree === tree && hasPassed(job);
}

/** The script itself has failed, so there is something to mend. */
export function hasFailed(job: Pick<Job, 'stage'>): boolean {
  return job.stage.type === 'timedOut' || (job.stage.type === 'exited' && !hasPassed(job));
}

/** What the sandbox seems to have refused a check that failed. */
export function refusalOf(job: Pick<Job, 'stage' | 'output' | 'ranOn' | 'blamesCode'>): 'network' | 'write' | null {
  const { output, ranOn } = job;
  if (!hasFailed(job) || !ranOn?.sandboxed || job.blamesCode) return null;
  if (ranOn.network !== 'all' && NO_NETWORK.test(output)) return 'network';
  if (ranOn.network === 'loopback' && NO_SERVICE.test(output)) return 'network';
  return NO_WRITE.test(output) ? 'write' : null;
}

/** Codex can mend neither the sandbox nor a result that is out of date. */
export function isForCodex(check: Pick<JobView, 'stage' | 'outdated' | 'blamesSandbox'>): boolean {
  return hasFailed(check) && !check.outdated && !check.blamesSandbox;
}

export function viewOf(job: Job, tree: string | null): JobView {
  const { id, script, stage, output, ranOn } = job;
  const outdated = !isActive(job) && ranOn !== null && ranOn.tree !== tree;
  const refusal = refusalOf(job);
  return {
    id,
    script,
    stage,
    output,
    outdated,
    blamesSandbox: refusal !== null,
    wantsNetwork: refusal === 'network',
  };
}

export function boundedOutput(output: string): string {
  if (output.length <= MAX_OUTPUT_CHARACTERS) return output;
  return `[The start of the output is left out.]\n${output.slice(-MAX_OUTPUT_CHARACTERS + 100)}`;
}

/** As much of the end of a script's output as fits in an error. */
export function lastWords(output: string): string {
  return output.trim().slice(-CHARACTERS_IN_ERROR);
}

/** Such as "Check failed". */
export function jobWords(kind: 'setup' | 'check', job: Pick<JobView, 'stage' | 'outdated'>): string {
  const name = kind === 'setup' ? 'Set-up' : 'Check';
  const words: Record<JobStage['type'], string> = {
    asking: `${name} needs your approval`,
    waiting: `${name} waiting`,
    running: kind === 'setup' ? 'Setting up' : 'Checking',
    exited: `${name} ${hasPassed(job) ? 'passed' : 'failed'}`,
    timedOut: `${name} timed out`,
    cancelled: `${name} cancelled`,
    broken: kind === 'setup' ? 'Set-up failed' : 'Check did not run',
  };
  return job.outdated ? `${name} out of date` : words[job.stage.type];
}

/** A sentence on how it ended, if that was not well. */
export function endWords(stage: JobStage): string | null {
  if (stage.type === 'broken') return stage.cause;
  if (stage.type === 'timedOut') return `It was stopped after ${stage.seconds} seconds.`;
  if (stage.type === 'cancelled') return 'It was cancelled.';
  return stage.type === 'exited' && stage.exitCode !== 0 ? `It exited with code ${stage.exitCode}.` : null;
}

export function failureMessage({
  kind,
  script,
  stage,
  output,
}: Pick<Job, 'kind' | 'script' | 'stage' | 'output'>): string {
  const end = output.trim().slice(-CHARACTERS_FOR_CODEX);
  return [
    `${kind === 'setup' ? 'This set-up script fails on your work.' : 'This check fails.'} Find the cause and fix it.`,
    fenced(script, 'sh'),
    `${endWords(stage)} ${end ? 'Its output ends:' : 'It printed nothing.'}`,
    ...(end ? [fenced(end)] : []),
  ].join('\n\n');
}
