// A landing, as rows and cards say it.
import { listOf, plural } from '../../base/words/plural';
import type { BranchView } from './branch';
import type { Landing, LandingView } from './landing';

export type LandingProgress = Exclude<LandingView, { type: 'landed' | 'returned' }>;

export function isLanding(view: LandingView | null | undefined): view is LandingProgress {
  return Boolean(view) && view?.type !== 'landed' && view?.type !== 'returned';
}

/** Once the target is moving, it is too late. */
export function canCancel(view: LandingView | null | undefined): boolean {
  return isLanding(view) && !['moving', 'returning', 'undoing'].includes(view.type);
}

/** A landing's check has the last word over the task's own. */
export function showsOwnCheck(
  task: { branch: BranchView | null; landing: LandingView | null } | null | undefined,
): boolean {
  return !isLanding(task?.landing) && task?.landing?.type !== 'returned' && task?.branch?.place !== 'landed';
}

export function landingWords(view: LandingProgress): string {
  switch (view.type) {
    case 'queued':
      return `Queued for ${view.target}`;
    case 'committing':
      return 'Committing';
    case 'waiting':
      return `Waiting to land. ${view.reason}`;
    case 'settingUp':
      return 'Setting up to check';
    case 'checking':
      return `Checking ${view.others > 0 ? `with ${plural(view.others, 'other')} ` : ''}on top of ${view.target}`;
    case 'moving':
      return `Landing on ${view.target}`;
    case 'returning':
      return 'Leaving the queue';
    case 'undoing':
      return `Coming off ${view.target}`;
  }
}

/** The command that gives a handed-back task's thread what went wrong. Null if Codex could do nothing about it. */
export function remedyOf(view: LandingView | null | undefined): 'sendCheck' | 'sendConflicts' | null {
  if (view?.type !== 'returned') return null;
  const { setback } = view;
  if (setback.type === 'conflict') return 'sendConflicts';
  if (setback.type !== 'failure' || setback.isTargetBroken) return null;
  return setback.failure.blamesSandbox || setback.failure.end.type === 'broken' ? null : 'sendCheck';
}

/** What the check has printed, while it runs or once it has failed. */
export function outputOf(view: LandingView | null | undefined): string {
  if (view?.type === 'returned') return view.setback.type === 'failure' ? view.setback.failure.output : '';
  return view && 'output' in view ? view.output : '';
}

/** What tells one piece of news about a landing from another. Null while there is none. */
export function newsKey({ id, stage, isSettled }: Landing): string | null {
  if (stage.type === 'queued') return stage.waitsFor ? `${id} waits` : null;
  const hasEnded = stage.type === 'landed' || (stage.type === 'returned' && stage.setback.type !== 'cancelled');
  return hasEnded && isSettled ? id : null;
}

/** Such as `3 tasks landed on main. “Tax” was handed back. It conflicts with main in a.js.` */
export function landingNews(all: { landing: Landing; title: string; reason: string }[]): string {
  const sentence = (
    type: Landing['stage']['type'],
    words: (first: (typeof all)[0], isOne: boolean) => string,
  ): string[] => {
    const [first, ...others] = all.filter(({ landing }) => landing.stage.type === type);
    const isOne = others.length === 0;
    return first ? [`${isOne ? first.title : plural(others.length + 1, 'task')} ${words(first, isOne)}`] : [];
  };
  const targets = new Set(all.flatMap(({ landing }) => (landing.stage.type === 'landed' ? landing.target : [])));
  return [
    ...sentence('landed', () => `landed on ${listOf([...targets])}.`),
    ...sentence('returned', ({ reason }, isOne) => (isOne ? `was handed back. ${reason}` : 'were handed back.')),
    ...sentence(
      'queued',
      ({ landing: { stage } }, isOne) =>
        `${isOne ? 'is' : 'are'} waiting to land. ${'waitsFor' in stage ? stage.waitsFor : ''}`,
    ),
  ].join(' ');
}
