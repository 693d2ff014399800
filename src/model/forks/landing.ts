// A task's way onto its target, and the rule for what a queue of them does next.
import { fenced } from '../transcript/markdownText';
import type { JobEnd } from './job';
import { someOf } from './snapshot';

/** The project's check, as it was when the user chose Land. `subfolder` is where it runs, from the worktree's root. */
export interface LandingCheck {
  script: string;
  subfolder: string;
  seconds: number;
}

/** How a set-up or a check of the queue's worktree failed. */
export interface Failure {
  of: 'setup' | 'check';
  script: string;
  end: JobEnd;
  output: string;
  blamesSandbox: boolean;
}

/** Why a task was handed back. `others` are the ids of the landed tasks that it clashes with, or may. */
export type Setback =
  | { type: 'conflict'; files: string[]; others: string[] }
  /** `failedOn` is the target's commit then, for as long as further checks have yet to tell which of the `others` it is. */
  | { type: 'failure'; failure: Failure; others: string[]; isTargetBroken: boolean; failedOn: string | null }
  | { type: 'refusal'; reason: string }
  | { type: 'cancelled' };

/** The target went from the one commit to the other for this task. They are the same if it had the work already. */
export interface Span {
  from: string;
  commit: string;
}

export type LandingStage =
  /** `waitsFor` says why the target cannot be moved for now. */
  | { type: 'queued'; waitsFor: string | null }
  | ({ type: 'moving' } & Span)
  | ({ type: 'landed' } & Span)
  | { type: 'returned'; setback: Setback }
  /** The target goes from `tip` to `to`, and then the task gets its work back. */
  | ({ type: 'undoing'; tip: string; to: string } & Span);

/** One choice of Land for one task. */
export interface Landing {
  id: string;
  taskId: string;
  at: number;
  target: string;
  message: string;
  /** The tree of the work that the user agreed to. Once it is handed back, that of the work as it was left. */
  work: string;
  /** The files in which inherited changes may be committed with the task's own. */
  mixed: string[];
  check: LandingCheck | null;
  /** The commit on which the queue makes one for uncommitted work, if that can be taken back again. */
  parent: string | null;
  /** The task's commit that is to land. Null until its work is committed. */
  head: string | null;
  stage: LandingStage;
  /** It has ended, and the task's branch has been brought up to date. */
  isSettled: boolean;
  /** Nobody chose Land for this work, so none of it may run outside the sandbox. */
  isUnattended?: boolean;
}

/** The last commit of a target that the user has a hand in: `tip`, without the unattended landings on top. */
export function usersPartOf(tip: string, landings: Landing[]): string {
  for (const { isUnattended, stage } of landings)
    if (isUnattended && 'commit' in stage && stage.commit === tip && stage.from !== tip)
      return usersPartOf(stage.from, landings);
  return tip;
}

export const isQueued = ({ stage }: Landing): boolean => stage.type === 'queued' || stage.type === 'moving';

export function isUnexplained({ stage }: Landing): boolean {
  return stage.type === 'returned' && stage.setback.type === 'failure' && stage.setback.failedOn !== null;
}

export type Verdict = 'passed' | 'failed' | null;
export type QueueStep = { type: 'land' | 'check'; count: number } | { type: 'blame' };

/**
 * `verdicts[n]` is what is known of the first n + 1 tasks together, on top of the target. All are checked at once, and
 * a failure is halved until it is the first task's. Whatever has passed lands at once.
 */
export function nextStep(verdicts: Verdict[]): QueueStep {
  const passed = verdicts.lastIndexOf('passed') + 1;
  if (passed > 0) return { type: 'land', count: passed };
  const failed = verdicts.indexOf('failed') + 1;
  if (failed === 1) return { type: 'blame' };
  return { type: 'check', count: failed > 0 ? failed >> 1 : verdicts.length };
}

/** A landing as a screen shows it. */
export type LandingView =
  | { type: 'queued' | 'committing' | 'moving' | 'returning' | 'undoing'; target: string }
  | { type: 'waiting'; target: string; reason: string }
  /** `others` counts the tasks that are checked together with it. */
  | { type: 'settingUp' | 'checking'; target: string; others: number; output: string }
  | { type: 'landed'; target: string; commit: string; isChecked: boolean }
  | { type: 'returned'; target: string; setback: Setback; reason: string };

const quoted = (titles: string[], type: 'conjunction' | 'disjunction'): string =>
  new Intl.ListFormat('en', { type }).format(titles.map((title) => `“${title}”`));

/** A sentence on why a task did not land. `others` are the titles of the tasks that the setback names. */
export function setbackWords(setback: Setback, target: string, others: string[]): string {
  switch (setback.type) {
    case 'cancelled':
      return 'The landing was cancelled.';
    case 'refusal':
      return setback.reason;
    case 'conflict':
      return `It conflicts with ${others.length > 0 ? quoted(others, 'conjunction') : target} in ${someOf(setback.files, 3)}.`;
    case 'failure': {
      const { of, end, blamesSandbox } = setback.failure;
      const what = of === 'setup' ? 'set-up' : 'check';
      if (end.type === 'broken') return `The ${what} did not run. ${end.cause}`;
      if (blamesSandbox) return `The ${what} failed, and the sandbox seems to be the cause.`;
      if (setback.isTargetBroken) return `The ${what} fails on ${target} even without it.`;
      return `The ${what} failed ${others.length > 0 ? `together with ${quoted(others, 'disjunction')}` : `on top of ${target}`}.`;
    }
  }
}

/** What the other tasks were asked to do, so that a thread which mends a clash knows both intents. */
export function intentsMessage(prompts: string[]): string[] {
  if (prompts.length === 0) return [];
  const lead = `It clashes with ${prompts.length === 1 ? 'a task that has' : 'tasks that have'} landed meanwhile, and whose work is in this worktree now. Keep that working too. For context only, this was asked for there:`;
  return [lead, ...prompts.map((prompt) => fenced(prompt))];
}
