import type { BoardRow } from '../../model/board/board';
import { isSecured, isStopped } from '../../model/forks/branch';
import { jobWords } from '../../model/forks/job';
import { keepWords } from '../../model/forks/undoStep';
import { KEEP_ICONS } from '../controls/tasks/keepIcons';

type Name =
  | 'commit'
  | 'continue'
  | 'dismissInterruption'
  | 'keep'
  | 'open'
  | 'resolveConflicts'
  | 'resumeQueue'
  | 'retry'
  | 'reviewChanges'
  | 'stop'
  | 'tidy';

export interface RowAction {
  label: string;
  name: Name;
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
  const secured = isSecured(task?.branch, task?.keep);
  const setup = task?.setup?.stage.type;
  if (need === 'request') return look('bell-dot', 'Waiting for you', working && ['Stop', 'stop']);
  if (need === 'question') return look('question', 'Has a question', ['Answer…', 'open']);
  if (working) return look('loading', 'Running', execRun !== 'foreign' && ['Stop', 'stop']);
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
  if (task?.blocked)
    return look('git-merge', isStopped(task.branch) ? 'Git has stopped' : 'Update unfinished', ['Open', 'open']);
  if (task?.keep?.type === 'conflicts') return look('warning', keepWords(task.keep), ['Resolve…', 'resolveConflicts']);
  if (secured && task?.branch?.place === 'landed') return look('git-merge', 'Landed', tidy);
  if (secured && task?.keep?.type === 'kept') return look('check', 'Kept', tidy);
  const ended =
    lastTurn === 'interrupted'
      ? 'Stopped'
      : lastTurn === 'unfinished'
        ? 'Interrupted'
        : lastTurn
          ? 'Done'
          : 'Not started';
  if (secured) return look('git-commit', ended, tidy);
  if (task && task.files !== 0) {
    const [icon, state] = task.keep ? [KEEP_ICONS[task.keep.type], keepWords(task.keep)] : ['git-pull-request', ended];
    return look(icon, state, review, ['Keep in Checkout…', 'keep'], ['Commit…', 'commit']);
  }
  const icon = unread ? 'circle-filled' : lastTurn === 'interrupted' ? 'stop-circle' : 'comment-discussion';
  return look(icon, unread ? 'Unread' : ended, lines !== null && review);
}
