import type { ThreadState } from '../thread/threadState';
import { isStopped } from './branch';
import { hasFailed, isActive, jobWords } from './job';
import { isLanding, landingWords } from './landingWords';
import { someOf } from './snapshot';
import type { TaskView } from './task';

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
}

type Thread = Pick<ThreadState, 'need' | 'working' | 'lastTurn'> & { goesOn: boolean };

const NEED_WORDS: Record<NonNullable<ThreadState['need']>, string> = {
  request: 'Codex is waiting for an answer',
  question: 'Codex has a question',
  failure: 'Its last turn failed',
  cutOff: 'Its last turn was interrupted',
  message: 'It has messages that have not run',
  plan: 'Its plan waits to be implemented',
};

/** The first line that fits decides. */
export function taskState({ need, working, lastTurn, goesOn }: Thread, task: TaskView): TaskState {
  const { branch, check, landing, lastUpdate, marked, setup } = task;
  const needsYou = (reason: string): TaskState => ({ state: 'needsYou', reason });
  if (setup) return isActive(setup) ? { state: 'settingUp', reason: null } : needsYou(jobWords('setup', setup));
  if (need) return needsYou(NEED_WORDS[need]);
  if (isLanding(landing)) return { state: 'landing', reason: landingWords(landing) };
  if (working || goesOn) return { state: 'working', reason: null };
  if (!branch) return needsYou('Its worktree cannot be read');
  if (isStopped(branch)) return needsYou(`Git has stopped in a ${branch.underWay}`);
  if (lastUpdate === 'cutOff') return needsYou('Its update was cut off');
  if (landing?.type === 'returned' && branch.place !== 'landed') return needsYou(landing.reason);
  if (marked.length > 0) return needsYou(`It has conflicts in ${someOf(marked, 3)}`);
  if (branch.place === 'landed') return { state: 'landed', reason: null };
  if (check && isActive(check)) return { state: 'working', reason: jobWords('check', check) };
  if (lastTurn === 'failed') return needsYou(NEED_WORDS.failure);
  if (branch.place === 'empty') return { state: 'empty', reason: null };
  if (check && hasFailed(check) && !check.outdated) return needsYou(jobWords('check', check));
  return { state: 'ready', reason: null };
}
