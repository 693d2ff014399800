// A landing, as rows and cards say it.
import { plural } from '../../base/words/plural';
import type { LandingView } from './landing';

export type LandingProgress = Exclude<LandingView, { type: 'landed' | 'returned' }>;

export function isLanding(view: LandingView | null | undefined): view is LandingProgress {
  return Boolean(view) && view?.type !== 'landed' && view?.type !== 'returned';
}

/** Once the target is moving, it is too late. */
export function canCancel(view: LandingView | null | undefined): boolean {
  return isLanding(view) && view.type !== 'moving' && view.type !== 'undoing';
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
