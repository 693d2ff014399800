import type { PullView } from '../pulls/pullRequest';
import { oneLine, titleOf } from '../thread/prompt';
import type { AppView } from './app';
import type { BranchView } from './branch';
import { type FixView, fixWords } from './fixing';
import { hasFailed, hasPassed, type JobView } from './job';
import type { LandingView } from './landing';

/** Where the work of a thread with a worktree stands. */
export interface TaskView {
  /** Its own changes. Null until its files have been read. */
  changes: { files: number; added: number; removed: number } | null;
  /** Null until Git has been asked. */
  branch: BranchView | null;
  /** The files with a conflict that nobody has resolved. */
  marked: string[];
  lastUpdate: 'applied' | 'cutOff' | null;
  /** Null once it no longer holds the thread's messages. */
  setup: JobView | null;
  check: JobView | null;
  /** Set if a failed check or a conflict goes to the thread by itself. `taskFixWords` has its words. */
  fix?: FixView;
  landing: LandingView | null;
  pull?: PullView;
  /** In its repository, Open Pull Request comes before Land. */
  prefersPull?: boolean;
  /** What a click on Check would run, if that is known. */
  checkCommand: string | null;
  app: AppView | null;
  /** What Run App would run, if the project says. */
  appCommand: string | null;
  /** The names of the repository's actions. */
  actions: string[];
}

/** Such as "fixing, try 2 of 3", or why that has ended while a failure or a conflict is still there. */
export function taskFixWords({ check, fix, landing, marked, pull }: TaskView): string | null {
  const hasFailure = (check !== null && hasFailed(check) && !check.outdated) || pull?.news.failure === true;
  return fixWords(fix, hasFailure || marked.length > 0 || landing?.type === 'returned');
}

/** Passing attempts come first, and failing ones last. A result that is out of date counts for nothing. */
export function checkRank(task: TaskView | null): number {
  const check = task?.check;
  if (!check || check.outdated) return 1;
  return hasPassed(check) ? 0 : hasFailed(check) ? 2 : 1;
}

/** About as much of a title as a row or a tab shows. */
const SEEN_CHARACTERS = 30;

/** A prompt from the first word that not all of these have. */
function ownEnding(text: string, twins: { text: string }[]): string | null {
  const wordsOf = (prompt: string): string[] => prompt.trim().split(/\s+/);
  const [words, all] = [wordsOf(text), twins.map((twin) => wordsOf(twin.text))];
  const first = words.findIndex((word, at) => all.some((other) => other[at] !== word));
  return first > 0 ? `…${words.slice(first).join(' ')}` : null;
}

/** Names for the attempts that would otherwise share a title. What differs comes first, as rows and tabs are cut short. */
export function attemptNames(attempts: { text: string; model?: string }[]): (string | undefined)[] {
  return attempts.map((attempt, at) => {
    const title = titleOf(attempt.text);
    const twins = attempts.filter(
      ({ text }) => titleOf(text).slice(0, SEEN_CHARACTERS) === title.slice(0, SEEN_CHARACTERS),
    );
    if (twins.length < 2) return undefined;
    const model = attempt.model?.trim();
    const isTelling = model && twins.filter((twin) => twin.model?.trim() === model).length === 1;
    return oneLine(`${isTelling ? model : `Try ${at + 1}`}: ${ownEnding(attempt.text, twins) ?? title}`);
  });
}

/** The start of a branch's name. */
export function slugOf(label: string): string {
  const plain = titleOf(label).normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
  return (plain.match(/[a-z0-9]{1,20}/g) ?? ['task']).slice(0, 4).join('-');
}
