import { type BoardRow, groupOf, hasFailedNow } from '../../model/board/board';
import { isSecured, isStopped } from '../../model/forks/branch';
import { isForCodex, jobWords } from '../../model/forks/job';
import { canCancel, isLanding, landingWords, remedyOf } from '../../model/forks/landingWords';
import { keepWords } from '../../model/forks/undoStep';
import { KEEP_ICONS } from '../controls/tasks/keepIcons';

type Name =
  | 'cancelLanding'
  | 'continue'
  | 'dismissInterruption'
  | 'land'
  | 'open'
  | 'pushTarget'
  | 'resolveConflicts'
  | 'resumeQueue'
  | 'retry'
  | 'reviewChanges'
  | 'sendCheck'
  | 'sendConflicts'
  | 'stop'
  | 'tidy'
  | 'undoLand';

export interface RowAction {
  label: string;
  name: Name;
}

/** The one that is drawn as the row's primary button, if any is. A request has buttons of its own. */
export function primaryOf(row: BoardRow, actions: RowAction[]): RowAction | undefined {
  const group = groupOf(row);
  if (group === 'needsYou') return row.request ? undefined : actions.find(({ name }) => name !== 'reviewChanges');
  return actions.find(({ name }) => name === 'pushTarget' || (name === 'land' && group === 'ready'));
}

/** A row's state, which is always in words too, and what there is to do about it. The likeliest comes first. */
export function lookOf(row: BoardRow): { icon: string; state: string; actions: RowAction[] } {
  const { need, working, execRun, lastTurn, messages, task, lines, unread } = row;
  const look = (icon: string, state: string, ...actions: ([string, Name] | false)[]): ReturnType<typeof lookOf> => ({
    icon,
    state,
    actions: actions.flatMap((action) => (action ? { label: action[0], name: action[1] } : [])),
  });
  const resume: [string, Name] | false = messages.held + messages.queued > 0 && ['Resume', 'resumeQueue'];
  const tidy: [string, Name] = ['Archive and Remove', 'tidy'];
  const review: [string, Name] = ['Review', 'reviewChanges'];
  const land: [string, Name] = ['Land', 'land'];
  const landing = task?.landing;
  const secured = isSecured(task?.branch, task?.keep);
  const setup = task?.setup?.stage.type;
  if (need === 'request') return look('bell-dot', 'Waiting for you', working && ['Stop', 'stop']);
  if (need === 'question') return look('question', 'Has a question', ['Answer…', 'open']);
  if (working) return look('loading', 'Running', execRun !== 'foreign' && ['Stop', 'stop']);
  if (isLanding(landing))
    return look(
      landing.type === 'waiting' ? 'watch' : 'loading',
      landingWords(landing),
      canCancel(landing) && ['Cancel', 'cancelLanding'],
    );
  if (task?.setup) {
    const isUnderWay = setup === 'running' || setup === 'waiting';
    return look(isUnderWay ? 'loading' : 'tools', jobWords('setup', task.setup), !isUnderWay && ['Open', 'open']);
  }
  if (need === 'cutOff')
    return look('debug-disconnect', 'Interrupted', ['Continue', 'continue'], ['Dismiss', 'dismissInterruption']);
  if (row.goesOn) return look('watch', 'Waiting to go on');
  if (lastTurn === 'failed')
    return look(
      'error',
      'Failed',
      ['Retry', 'retry'],
      resume,
      secured ? tidy : task !== null && task.files !== 0 && review,
    );
  if (need) return look('debug-pause', resume ? 'Paused' : 'Has unsent messages', resume || ['Open', 'open']);
  if (row.rewindCutOff) return look('warning', 'Rewind unfinished', ['Open', 'open']);
  if (landing?.type === 'returned' && task?.branch?.place !== 'landed') {
    const remedy = remedyOf(landing);
    return look('warning', landing.reason, remedy ? ['Send to Codex', remedy] : review, remedy ? review : land);
  }
  if (task?.blocked)
    return look('git-merge', isStopped(task.branch) ? 'Git has stopped' : 'Update unfinished', ['Open', 'open']);
  if (task?.keep?.type === 'conflicts') return look('warning', keepWords(task.keep), ['Resolve…', 'resolveConflicts']);
  if (secured && task?.branch?.place === 'landed')
    return look(
      'git-merge',
      'Landed',
      task.branch.awaitsPush ? ['Push', 'pushTarget'] : tidy,
      landing?.type === 'landed' && ['Undo', 'undoLand'],
    );
  if (secured && task?.keep?.type === 'kept') return look('check', 'Kept', tidy);
  const ended =
    lastTurn === 'interrupted'
      ? 'Stopped'
      : lastTurn === 'unfinished'
        ? 'Interrupted'
        : lastTurn
          ? 'Done'
          : 'Not started';
  if (task && (task.files !== 0 || secured)) {
    if (task.check && hasFailedNow(task.check))
      return look(
        'error',
        ended,
        isForCodex(task.check) ? ['Send to Codex', 'sendCheck'] : ['Open', 'open'],
        review,
        land,
      );
    const [icon, state] = task.keep ? [KEEP_ICONS[task.keep.type], keepWords(task.keep)] : ['git-pull-request', ended];
    return look(icon, state, review, land);
  }
  const icon = unread ? 'circle-filled' : lastTurn === 'interrupted' ? 'stop-circle' : 'comment-discussion';
  return look(icon, unread ? 'Unread' : ended, lines !== null && review);
}
