// The one rule for what happens next to each task of a backlog. `BacklogRunner` carries it out, and screens show it.
import type { Entry, Repeat } from './entry';
import { goesOn, type Progress, takesSlot } from './progress';
import { nextRun, wasClockCorrected } from './schedule';

/** A schedule makes no further run while this many of its runs wait for the user. */
export const MOST_OPEN_RUNS = 3;

/** A task that has started. */
export interface Seen {
  progress: Progress;
  /** The tree of its files, if it is at rest. */
  files: string | null;
  /** The tasks whose work it stands on, each with the files that it had when that was brought. */
  standsOn: { id: string; files: string }[];
}

export interface BacklogFacts {
  now: number;
  slots: number;
  /** How many of the repository's tasks that are not in the backlog are in a turn. */
  othersWorking: number;
  /** When the usage limit that has been reached resets. */
  limitUntil: number | null;
  /** By id: the backlog's started tasks, those that stand on others, and those that any of these wait for. */
  tasks: ReadonlyMap<string, Seen>;
}

export type Wait =
  | { for: 'resume' | 'slot' | 'lastRun' | 'review' | 'ever' }
  | { for: 'time' | 'reset'; at: number }
  | { for: 'tasks'; ids: string[] }
  /** The task `id` has failed, or with no `reason` is gone. With no `id`, the entry's own start has failed. */
  | { for: 'user'; id: string | null; reason: string | null };

export type Step =
  | ({ type: 'wait' } & Wait)
  /** A schedule makes a run, or counts from now as the clock was wrong. */
  | { type: 'run'; dueAt: number }
  | { type: 'recount' }
  /** Its thread is set to go on when the usage limit resets. */
  | { type: 'resume'; at: number }
  /** `confirm` finds out whether a start reached its thread. `follow` puts a task on top of the others' present work. */
  | { type: 'start' | 'confirm' | 'setUp' | 'check' | 'follow' | 'land' | 'finish' };

const wait = (why: Wait): Step => ({ type: 'wait', ...why });

function scheduleStep({ id, at }: Entry, repeat: Repeat, entries: Entry[], { now, tasks }: BacklogFacts): Step {
  if (wasClockCorrected(repeat, now)) return { type: 'recount' };
  const dueAt = nextRun({ ...repeat, since: Math.max(repeat.since, (at ?? 0) - 1) });
  if (dueAt === null) return wait({ for: 'ever' });
  if (dueAt > now) return wait({ for: 'time', at: dueAt });
  const runs = entries.filter(({ runOf, stage }) => runOf === id && stage.type !== 'done');
  const isUnderWay = (run: Entry): boolean => {
    const progress = tasks.get(run.id)?.progress;
    return run.stage.type !== 'started' || !progress || goesOn(progress) || progress.type === 'asking';
  };
  if (runs.some(isUnderWay)) return wait({ for: 'lastRun' });
  return runs.length >= MOST_OPEN_RUNS ? wait({ for: 'review' }) : { type: 'run', dueAt };
}

/** Null if nothing but a slot is missing. */
function waitOf(entry: Entry, byId: Map<string, Entry>, { now, limitUntil, tasks }: BacklogFacts): Wait | null {
  const ids: string[] = [];
  for (const id of entry.after) {
    const [other, seen] = [byId.get(id), tasks.get(id)];
    const { progress = { type: 'removed' } as Progress, files } = seen ?? {};
    if (other?.stage.type === 'failed') return { for: 'user', id, reason: 'It could not be started' };
    if (other?.stage.type === 'waiting' || other?.stage.type === 'starting') ids.push(id);
    else if (progress.type === 'removed') return { for: 'user', id, reason: null };
    else if (progress.type === 'trouble') return { for: 'user', id, reason: progress.reason };
    else if (progress.type === 'landing' ? !progress.isHeldUp : !['green', 'empty', 'landed'].includes(progress.type))
      ids.push(id);
    // To start from the target in a moment is better than to start on its work now, and then follow.
    else if (other && seen && files && startedStep(other, seen, tasks)?.type === 'land') ids.push(id);
  }
  if (ids.length > 0) return { for: 'tasks', ids };
  if (entry.at !== null && entry.at > now) return { for: 'time', at: entry.at };
  return limitUntil !== null && limitUntil > now ? { for: 'reset', at: limitUntil } : null;
}

/** Whether a task at rest lacks what the tasks below it have finished since. */
function mustFollow({ progress, standsOn }: Seen, tasks: BacklogFacts['tasks']): boolean {
  if (progress.type !== 'green' && progress.type !== 'empty' && progress.type !== 'unchecked') return false;
  const below = standsOn.map(({ id, files }) => ({ had: files, ...tasks.get(id) }));
  const hasFinished = below.every((each) => ['green', 'empty', 'landed'].includes(each.progress?.type ?? ''));
  return hasFinished && below.some(({ progress, files, had }) => progress?.type === 'landed' || files !== had);
}

function startedStep(entry: Entry, seen: Seen, tasks: BacklogFacts['tasks']): Step | null {
  const { progress, files, standsOn } = seen;
  if (entry.stage.type !== 'started') return null;
  if (['empty', 'landed', 'removed'].includes(progress.type)) return { type: 'finish' };
  if (entry.isPaused) return null;
  if (progress.type === 'trouble' && progress.resetsAt && entry.resumesAt === null)
    return { type: 'resume', at: progress.resetsAt };
  if (progress.type !== 'green') return null;
  if (!entry.landWhenGreen) return entry.runOf ? null : { type: 'finish' };
  const isOnOthers = standsOn.some(({ id }) => tasks.get(id)?.progress.type !== 'empty');
  return isOnOthers || entry.held?.files === files ? null : { type: 'land' };
}

/** By task. One with nothing to do, and nothing to wait for, has no step. */
export function nextSteps(entries: Entry[], facts: BacklogFacts): Map<string, Step> {
  const { tasks } = facts;
  const byId = new Map(entries.map((entry) => [entry.id, entry]));
  const steps = new Map<string, Step>();
  let free = facts.slots - facts.othersWorking;
  for (const { id, stage } of entries) {
    const progress = tasks.get(id)?.progress;
    if (stage.type === 'starting' || (stage.type === 'started' && progress && takesSlot(progress))) free--;
  }
  for (const [id, seen] of tasks) {
    const entry = byId.get(id);
    const { type } = seen.progress;
    if (entry?.isPaused || entry?.stage.type === 'starting') continue;
    if (mustFollow(seen, tasks)) steps.set(id, { type: 'follow' });
    else if (type === 'unchecked') steps.set(id, { type: 'check' });
    else if (type === 'cutOff') steps.set(id, { type: 'setUp' });
  }
  function stepOf(entry: Entry): Step | null {
    const { id, stage, repeat, isPaused } = entry;
    if (stage.type === 'failed') return wait({ for: 'user', id: null, reason: stage.reason });
    if (stage.type === 'starting') return { type: 'confirm' };
    if (stage.type !== 'waiting') {
      const seen = tasks.get(id);
      return steps.get(id) ?? (seen ? startedStep(entry, seen, tasks) : null);
    }
    if (isPaused) return wait({ for: 'resume' });
    if (repeat) return scheduleStep(entry, repeat, entries, facts);
    const why = waitOf(entry, byId, facts) ?? (free-- > 0 ? null : ({ for: 'slot' } as const));
    return why ? wait(why) : { type: 'start' };
  }
  for (const entry of entries) {
    const step = stepOf(entry);
    if (step) steps.set(entry.id, step);
  }
  return steps;
}
