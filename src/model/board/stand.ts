// The one answer to where a thread stands. Every group, count and state word goes by it.
import { type BranchView, isCommitted, isStopped } from '../forks/branch';
import { hasFailed, type JobView } from '../forks/job';
import type { LandingView } from '../forks/landing';
import { isLanding } from '../forks/landingWords';
import type { TaskView } from '../forks/task';
import type { KeepState } from '../forks/undoStep';
import { hasNews, isOpen } from '../pulls/pullRequest';
import type { ThreadState } from '../thread/threadState';

export const GROUPS = {
  needsYou: 'Needs you',
  working: 'Working',
  unknown: 'Being read',
  ready: 'Ready',
  inReview: 'In review',
  review: 'To review',
  landed: 'Landed',
  done: 'Done recently',
};
export type Group = keyof typeof GROUPS;

/** The most urgent first. */
const STANDS = {
  request: 'needsYou',
  question: 'needsYou',
  failure: 'needsYou',
  cutOff: 'needsYou',
  message: 'needsYou',
  plan: 'needsYou',
  setupHeld: 'needsYou',
  rewindCutOff: 'needsYou',
  blocked: 'needsYou',
  keepOpen: 'needsYou',
  unreadable: 'needsYou',
  returned: 'needsYou',
  checkFailed: 'needsYou',
  feedback: 'needsYou',
  running: 'working',
  landing: 'working',
  settingUp: 'working',
  goesOn: 'working',
  checking: 'working',
  finishing: 'working',
  unknown: 'unknown',
  ready: 'ready',
  unpushed: 'ready',
  inReview: 'inReview',
  unread: 'review',
  landed: 'landed',
  kept: 'done',
  done: 'done',
} as const satisfies Record<string, Group>;
export type Stand = keyof typeof STANDS;

type Job = Pick<JobView, 'stage' | 'outdated' | 'blamesSandbox'>;

export interface TaskFacts extends Pick<TaskView, 'pull' | 'prefersPull'> {
  /** Null until its worktree has been read, and if that fails. */
  files: number | null;
  setup: Job | null;
  check: Job | null;
  keep: KeepState | null;
  branch: BranchView | null;
  landing: LandingView | null;
  /** It has open conflicts, its update was cut off, or Git has stopped in a rebase. */
  blocked: boolean;
}

export interface StandFacts extends Pick<ThreadState, 'need' | 'working' | 'goesOn'> {
  unread: boolean;
  rewindCutOff: boolean;
  /**
   * Its `server` has yet to say what it is doing. Or its files or its last turn have yet to be read: for the `first` time,
   * or `again` since a turn.
   */
  reading: 'server' | 'first' | 'again' | null;
  task: TaskFacts | null;
}

const withoutOutput = (job: JobView | null): Job | null =>
  job && { stage: job.stage, outdated: job.outdated, blamesSandbox: job.blamesSandbox };

export function taskFactsOf(task: TaskView, keep: KeepState | null): TaskFacts {
  return {
    files: task.changes?.files ?? null,
    setup: withoutOutput(task.setup),
    check: withoutOutput(task.check),
    keep,
    branch: task.branch,
    landing: task.landing,
    pull: task.pull,
    prefersPull: task.prefersPull,
    blocked: task.marked.length > 0 || task.lastUpdate === 'cutOff' || isStopped(task.branch),
  };
}

const isUnderWay = (job: Job | null | undefined): boolean =>
  job?.stage.type === 'running' || job?.stage.type === 'waiting';

/** The first line that fits decides. */
export function standOf({ need, working, goesOn, unread, rewindCutOff, reading, task }: StandFacts): Stand {
  if (reading === 'server' && need !== 'request' && need !== 'question') return 'unknown';
  if (need === 'message' && task?.setup && !isUnderWay(task.setup)) return 'setupHeld';
  if (need) return need;
  if (working) return 'running';
  if (isLanding(task?.landing)) return 'landing';
  if (isUnderWay(task?.setup)) return 'settingUp';
  if (goesOn) return 'goesOn';
  // A task that was handed back needs the user, whatever its own check, which runs again, is going to say.
  if (isUnderWay(task?.check) && task?.landing?.type !== 'returned') return 'checking';
  if (task?.setup) return 'setupHeld';
  if (rewindCutOff) return 'rewindCutOff';
  if (reading) return reading === 'again' ? 'finishing' : 'unknown';
  return (task && standOfWork(task)) ?? (unread ? 'unread' : 'done');
}

/** Null for a task that has changed nothing. */
function standOfWork({ files, check, keep, branch, landing, pull, blocked }: TaskFacts): Stand | null {
  if (blocked) return 'blocked';
  if (keep?.type === 'conflicts' || keep?.type === 'keepUnfinished' || keep?.type === 'undoUnfinished')
    return 'keepOpen';
  if (files === null) return 'unreadable';
  if (branch?.place === 'landed') return 'landed';
  if (landing?.type === 'returned') return 'returned';
  const isFailing = check && hasFailed(check) && !check.outdated;
  if (isOpen(pull) && hasNews(pull)) return 'feedback';
  if (isOpen(pull)) return pull.sync !== 'ahead' ? 'inReview' : isFailing ? 'checkFailed' : 'unpushed';
  if (keep?.type === 'kept') return 'kept';
  if (files === 0 && !isCommitted(branch)) return null;
  return isFailing ? 'checkFailed' : 'ready';
}

/** Whether the stand is one that holds only until something has been read. */
export const isPending = (stand: Stand): boolean => stand === 'unknown' || stand === 'finishing';

export const groupOf = (facts: StandFacts): Group => STANDS[standOf(facts)];

const ORDER = Object.keys(STANDS);
export const byUrgency = (a: StandFacts, b: StandFacts): number =>
  ORDER.indexOf(standOf(a)) - ORDER.indexOf(standOf(b));

/** A tab has few icons, so each stands for a whole group. Waiting for a limit or for `codex exec` is not drawn as work. */
export function tabIconOf(
  facts: StandFacts & Pick<ThreadState, 'lastTurn'>,
): 'needsYou' | 'running' | 'failed' | 'unread' | 'idle' {
  const [stand, group] = [standOf(facts), groupOf(facts)];
  if (group === 'needsYou') return stand === 'failure' ? 'failed' : 'needsYou';
  if (group === 'working' && (stand !== 'goesOn' || canStop(facts))) return 'running';
  return facts.lastTurn === 'failed' ? 'failed' : facts.unread ? 'unread' : 'idle';
}

export const GOES_ON_WORDS: Record<NonNullable<ThreadState['goesOn']>, string> = {
  message: 'Sending…',
  queue: 'Waiting to go on',
  reset: 'Waiting for the limit to reset',
  exec: 'Waiting for codex exec',
  goal: 'Pursuing its goal',
  subagent: 'A sub-agent is working',
};

/** Whether Stop would end what the thread goes on with. */
export const canStop = ({ working, goesOn }: Pick<ThreadState, 'working' | 'goesOn'>): boolean =>
  working || (goesOn !== null && goesOn !== 'reset' && goesOn !== 'exec');

/** For a caller with no screen, which cannot show the request or the job itself. */
export const STAND_WORDS: Record<Stand, string> = {
  request: 'Waiting for an approval or an answer',
  question: 'Codex asked a question',
  failure: 'The turn failed',
  cutOff: 'The turn was cut off',
  message: 'A message is held or was not sent',
  plan: 'A plan is waiting',
  setupHeld: 'Not set up',
  rewindCutOff: 'A rewind was cut off',
  blocked: 'Its update is not finished',
  keepOpen: 'Its Keep is not finished',
  unreadable: 'Its worktree cannot be read',
  returned: 'Its landing was handed back',
  checkFailed: 'The check failed',
  feedback: 'Its pull request has a failure, a comment or a conflict',
  running: 'Running',
  landing: 'Landing',
  settingUp: 'Setting up',
  goesOn: 'Waiting to go on',
  checking: 'Checking',
  finishing: 'Finishing',
  unknown: 'Being read',
  ready: 'Ready',
  unpushed: 'Has work that its pull request lacks',
  inReview: 'In review',
  unread: 'Unread',
  landed: 'Landed',
  kept: 'Kept',
  done: 'Done',
};
