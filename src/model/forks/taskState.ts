import { type Group, groupOf, type Stand, type StandFacts, standOf } from '../board/stand';
import { newsSentence } from '../pulls/pullWords';
import type { ThreadState } from '../thread/threadState';
import { isStopped } from './branch';
import { jobWords } from './job';
import { isLanding, landingWords } from './landingWords';
import { someOf } from './snapshot';
import type { TaskView } from './task';
import { keepWords } from './undoStep';

export const TASK_STATES = [
  'waiting',
  'settingUp',
  'working',
  'needsYou',
  'empty',
  'ready',
  'landing',
  'inReview',
  'landed',
] as const;

export interface TaskState {
  state: (typeof TASK_STATES)[number];
  /** Why it needs the user, or what it is at work on besides a turn. */
  reason: string | null;
  stand: Stand;
  group: Group;
}

export type TaskThread = StandFacts & Pick<ThreadState, 'lastTurn'>;

const NEED_WORDS: Record<NonNullable<ThreadState['need']>, string> = {
  request: 'Codex is waiting for an answer',
  question: 'Codex has a question',
  failure: 'Its last turn failed',
  cutOff: 'Its last turn was interrupted',
  message: 'It has messages that have not run',
  plan: 'Its plan waits to be implemented',
};

/** Why a task is under Needs you. */
function needOf(thread: TaskThread, { branch, check, landing, lastUpdate, marked, pull, setup }: TaskView): string {
  const stand = standOf(thread);
  const keep = thread.task?.keep;
  if (stand === 'setupHeld' && setup) return jobWords('setup', setup);
  if (thread.need) return NEED_WORDS[thread.need];
  if (stand === 'rewindCutOff') return 'Its rewind was cut off';
  if (stand === 'keepOpen' && keep) return keepWords(keep);
  if (stand === 'checkFailed' && check) return jobWords('check', check);
  if (stand === 'feedback' && pull) return newsSentence(pull);
  if (!branch || stand === 'unreadable') return 'Its worktree cannot be read';
  if (isStopped(branch)) return `Git has stopped in a ${branch.underWay}`;
  if (lastUpdate === 'cutOff') return 'Its update was cut off';
  return landing?.type === 'returned' ? landing.reason : `It has conflicts in ${someOf(marked, 3)}`;
}

function stateOf(thread: TaskThread, task: TaskView): Pick<TaskState, 'state' | 'reason'> {
  const { branch, check, landing } = task;
  const [stand, group] = [standOf(thread), groupOf(thread)];
  if (group === 'needsYou') return { state: 'needsYou', reason: needOf(thread, task) };
  if (stand === 'settingUp' || stand === 'landed' || stand === 'inReview') return { state: stand, reason: null };
  if (stand === 'landing' && isLanding(landing)) return { state: 'landing', reason: landingWords(landing) };
  if (group === 'working' || group === 'unknown')
    return { state: 'working', reason: stand === 'checking' && check ? jobWords('check', check) : null };
  // That the user has read a failure does not make the work ready for a program.
  if (thread.lastTurn === 'failed') return { state: 'needsYou', reason: NEED_WORDS.failure };
  return { state: branch?.place === 'empty' ? 'empty' : 'ready', reason: null };
}

/** A task's stand, also in the coarser terms that programs had first. */
export function taskState(thread: TaskThread, task: TaskView): TaskState {
  return { ...stateOf(thread, task), stand: standOf(thread), group: groupOf(thread) };
}
