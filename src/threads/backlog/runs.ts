// A schedule's runs, and the end of any task of the backlog.
import { type Entry, newEntry, type PastRun } from '../../model/backlog/entry';
import type { Progress } from '../../model/backlog/progress';
import { archiveActions } from '../actions/archive';
import type { Transcripts } from '../status/transcripts';
import type { Backlogs } from '../tasks/backlogs';
import type { Registry } from '../tasks/registry';
import type { Tidying } from '../tasks/tidying';
import { newTaskId } from '../tasks/worktrees/origins';
import { answerOf } from '../views/rest';

const MOST_RUNS = 30;
const ANSWER_CHARACTERS = 4000;
/** A task leaves the summary after this time, even if nobody has dismissed it. */
const TOLD_MS = 7 * 86_400_000;

export type RunParts = Parameters<typeof archiveActions>[0] & {
  backlogs: Backlogs;
  registry: Registry;
  tidying: Tidying;
  transcripts: Transcripts;
};

/** One write makes the run and moves the schedule on, past all that it has missed. Null if it has changed since it was `seen`. */
export async function makeRun(
  backlogs: Backlogs,
  repository: string,
  seen: Entry,
  dueAt: number,
): Promise<Entry | null> {
  const { id, order, landWhenGreen } = seen;
  const run = newEntry(newTaskId(), order, { at: dueAt, runOf: id, landWhenGreen });
  let isMade = false;
  await backlogs.change(repository, (entries) => {
    const now = entries.find((entry) => entry.id === id);
    isMade = JSON.stringify(now) === JSON.stringify(seen);
    if (!isMade || !now?.repeat) return entries;
    const next = { ...now, repeat: { ...now.repeat, since: Math.max(now.repeat.since, Date.now()) } };
    return entries.flatMap((entry) => (entry === now ? [run, next] : entry));
  });
  return isMade ? run : null;
}

/** A run goes into its schedule's history, and one that changed nothing is tidied away. It is safe to repeat. */
export async function finish(parts: RunParts, repository: string, entry: Entry, { type }: Progress): Promise<void> {
  const { backlogs, registry, tidying, transcripts } = parts;
  const task = registry.byId(entry.id);
  const isTidied = entry.runOf !== null && type === 'empty';
  if (task && entry.runOf) {
    const { threadId } = task;
    const answer = answerOf((await transcripts.read(threadId, 1).catch(() => []))[0]) ?? '';
    const outcome = type === 'empty' ? 'unchanged' : type === 'landed' ? 'landed' : 'removed';
    const times = { dueAt: entry.at ?? 0, startedAt: entry.startedAt ?? 0 };
    const run: PastRun = { threadId, ...times, outcome, answer: answer.slice(0, ANSWER_CHARACTERS).toWellFormed() };
    await backlogs.amend(
      repository,
      entry.runOf,
      ({ repeat }) =>
        repeat !== null &&
        !repeat.history.some((each) => each.threadId === threadId) && {
          repeat: { ...repeat, history: [...repeat.history, run].slice(-MOST_RUNS) },
        },
    );
    if (isTidied) {
      // The clean-up would run outside the sandbox, on work that has landed with no review.
      await tidying.remove(threadId, { force: false, cleanup: task.stack ? 'skip' : 'try' });
      await archiveActions(parts).setArchived(threadId, true);
    }
  }
  const isStale = ({ stage, startedAt }: Entry): boolean =>
    stage.type === 'done' && (startedAt ?? 0) < Date.now() - TOLD_MS;
  await backlogs.change(repository, (entries) =>
    entries.flatMap((each): Entry | [] => {
      if (each.id !== entry.id) return isStale(each) ? [] : each;
      return isTidied || type === 'removed' ? [] : { ...each, stage: { type: 'done' }, isPaused: false, isTold: false };
    }),
  );
}
