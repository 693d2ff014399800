// How far a task has got, in the terms of what waits for it.

import { isForCodex } from '../forks/job';
import { isLanding } from '../forks/landingWords';
import type { TaskView } from '../forks/task';
import { type TaskThread, taskState } from '../forks/taskState';
import type { Failure } from '../thread/failure';

export type Progress =
  /** `reading`: it is at rest, and its files are being read. `asking`: its turn waits for an answer. */
  | { type: 'working' | 'reading' | 'asking' | 'landed' | 'removed' }
  /** Its check, or its set-up, has to run, and nothing has asked for that. */
  | { type: 'unchecked' | 'cutOff' }
  /** A landing that `isHeldUp` waits for the user's checkout. */
  | { type: 'landing'; isHeldUp: boolean }
  /** It has finished: with no changes, or with work that has passed the check, if the project has one. */
  | { type: 'empty' | 'green' }
  /** One that `keepsSlot` failed in a way in which the next would too. */
  | { type: 'trouble'; reason: string; keepsSlot: boolean; resetsAt?: number };

export interface ProgressFacts {
  thread: TaskThread;
  task: TaskView;
  /** The project has a check that runs unasked. */
  hasCheck: boolean;
  /** Of its last turn. */
  failure: Failure | null;
}

const trouble = (reason: string, keepsSlot = false): Progress => ({ type: 'trouble', reason, keepsSlot });

/** Between a failure and the try that follows it, no record shows any work. */
function isFixComing({ check, fix, landing, marked }: TaskView): boolean {
  if (!fix || fix.stopped) return false;
  const setback = landing?.type === 'returned' ? landing.setback : null;
  const isCodes = setback?.type === 'failure' && !setback.isTargetBroken;
  return (
    marked.length > 0 ||
    (check !== null && isForCodex(check)) ||
    (isCodes && isForCodex({ ...setback.failure, stage: setback.failure.end, outdated: false }))
  );
}

export function progressOf({ thread, task, hasCheck, failure }: ProgressFacts): Progress {
  const { check, landing, setup } = task;
  const { state, reason, stand, group } = taskState(thread, task);
  if (stand === 'request' || stand === 'question') return { type: 'asking' };
  if (stand === 'landing') return { type: 'landing', isHeldUp: isLanding(landing) && landing.type === 'waiting' };
  if (group === 'unknown') return { type: 'reading' };
  if (group === 'working') return { type: 'working' };
  if (stand === 'landed') return { type: 'landed' };
  if (stand === 'setupHeld')
    return setup?.stage.type === 'broken' && setup.script
      ? { type: 'cutOff' }
      : trouble(reason ?? '', setup?.stage.type !== 'cancelled');
  const isMendable = stand === 'checkFailed' || stand === 'returned' || stand === 'blocked';
  if (isMendable && thread.lastTurn === 'completed' && isFixComing(task)) return { type: 'working' };
  if (failure?.cause === 'usageLimit' && failure.resetsAt)
    return { type: 'trouble', reason: 'It has reached the usage limit', keepsSlot: true, resetsAt: failure.resetsAt };
  if (state === 'needsYou')
    return trouble(reason ?? '', ['signIn', 'network', 'usageLimit'].includes(failure?.cause ?? ''));
  if (thread.lastTurn !== 'completed') return trouble('It was stopped before it had finished');
  if (state === 'empty') return { type: 'empty' };
  if (check?.stage.type === 'cancelled' && !check.outdated) return trouble('Its check was cancelled');
  if (hasCheck && (!check || check.outdated || check.stage.type === 'broken')) return { type: 'unchecked' };
  return { type: 'green' };
}

export function takesSlot(progress: Progress): boolean {
  return progress.type === 'trouble'
    ? progress.keepsSlot
    : ['working', 'reading', 'unchecked', 'cutOff'].includes(progress.type);
}

/** It changes with nobody's help. */
export function goesOn(progress: Progress): boolean {
  return progress.type !== 'trouble' && (takesSlot(progress) || progress.type === 'landing');
}
