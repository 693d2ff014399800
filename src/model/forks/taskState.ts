import { standOf, taskFactsOf } from '../board/stand';
import type { ThreadState } from '../thread/threadState';
import { isStopped } from './branch';
import { jobWords } from './job';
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

type Thread = Pick<ThreadState, 'need' | 'working' | 'goesOn' | 'lastTurn'>;

const NEED_WORDS: Record<NonNullable<ThreadState['need']>, string> = {
  request: 'Codex is waiting for an answer',
  question: 'Codex has a question',
  failure: 'Its last turn failed',
  cutOff: 'Its last turn was interrupted',
  message: 'It has messages that have not run',
  plan: 'Its plan waits to be implemented',
};

/** Where a task stands, in a program's terms. A program cannot mark a failed turn as read, so that stays `needsYou`. */
export function taskState(thread: Thread, task: TaskView): TaskState {
  const { branch, check, landing, lastUpdate, marked, setup } = task;
  const needsYou = (reason: string): TaskState => ({ state: 'needsYou', reason });
  const stand = standOf({
    ...thread,
    unread: false,
    rewindCutOff: false,
    reading: null,
    task: taskFactsOf(task, null),
  });
  if (stand === 'settingUp') return { state: 'settingUp', reason: null };
  if (stand === 'setupHeld' && setup) return needsYou(jobWords('setup', setup));
  if (thread.need) return needsYou(NEED_WORDS[thread.need]);
  if (stand === 'landing' && isLanding(landing)) return { state: 'landing', reason: landingWords(landing) };
  if (stand === 'running' || stand === 'goesOn') return { state: 'working', reason: null };
  if (stand === 'checking' && check) return { state: 'working', reason: jobWords('check', check) };
  if (!branch) return needsYou('Its worktree cannot be read');
  if (stand === 'blocked') {
    if (isStopped(branch)) return needsYou(`Git has stopped in a ${branch.underWay}`);
    if (lastUpdate === 'cutOff') return needsYou('Its update was cut off');
    return needsYou(landing?.type === 'returned' ? landing.reason : `It has conflicts in ${someOf(marked, 3)}`);
  }
  if (stand === 'returned' && landing?.type === 'returned') return needsYou(landing.reason);
  if (stand === 'landed') return { state: 'landed', reason: null };
  if (thread.lastTurn === 'failed') return needsYou(NEED_WORDS.failure);
  if (stand === 'checkFailed' && check) return needsYou(jobWords('check', check));
  return { state: branch.place === 'empty' ? 'empty' : 'ready', reason: null };
}
