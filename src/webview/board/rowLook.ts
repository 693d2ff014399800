import type { BoardRow } from '../../model/board/board';
import { canStop, GOES_ON_WORDS, groupOf, standOf } from '../../model/board/stand';
import { isSecured, isStopped } from '../../model/forks/branch';
import { isForCodex, jobWords } from '../../model/forks/job';
import { canCancel, isLanding, landingWords, remedyOf } from '../../model/forks/landingWords';
import { keepWords } from '../../model/forks/undoStep';
import { isOpen } from '../../model/pulls/pullRequest';
import { type PullAction, pullActions, pullSentence } from '../../model/pulls/pullWords';
import { clockTime } from '../../model/thread/failure';
import { KEEP_ICONS } from '../controls/tasks/keepIcons';
import { pullCommand } from '../controls/tasks/pull';
import type { PanelCommand } from '../protocol/messages';

type Name =
  | PullAction[1]
  | 'cancelLanding'
  | 'continue'
  | 'dismissInterruption'
  | 'implementPlan'
  | 'land'
  | 'markRead'
  | 'open'
  | 'pushTarget'
  | 'resolveConflicts'
  | 'resumeAtReset'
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
  /** Set for one that takes arguments. */
  command?: PanelCommand;
}

/** The one that is drawn as the row's primary button, if any is. A request has buttons of its own. */
export function primaryOf(row: BoardRow, actions: RowAction[]): RowAction | undefined {
  const group = groupOf(row);
  if (group === 'needsYou') return row.request ? undefined : actions.find(({ name }) => name !== 'reviewChanges');
  if (group !== 'working' && group !== 'landed' && isOpen(row.task?.pull))
    return pullActions(row.task.pull).isUrged ? actions.find(({ name }) => name !== 'reviewChanges') : undefined;
  return actions.find(({ name }) => name === 'pushTarget' || (name === 'land' && group === 'ready'));
}

type Offer = [label: string, name: Name, command?: PanelCommand];
interface Look {
  icon: string;
  state: string;
  actions: RowAction[];
}

const OPEN: Offer = ['Open', 'open'];
const STOP: Offer = ['Stop', 'stop'];
const DISMISS: Offer = ['Dismiss', 'markRead'];
const TIDY: Offer = ['Archive and Remove', 'tidy'];
const REVIEW: Offer = ['Review', 'reviewChanges'];
const LAND: Offer = ['Land', 'land'];

function look(icon: string, state: string, ...offers: (Offer | false)[]): Look {
  const actions = offers.flatMap((offer) => (offer ? { label: offer[0], name: offer[1], command: offer[2] } : []));
  return { icon, state, actions };
}

const resumeOf = ({ messages }: BoardRow): Offer | false =>
  messages.held + messages.queued > 0 && ['Resume', 'resumeQueue'];

/** A row's state, which is always in words too, and what there is to do about it. The likeliest comes first. */
export function lookOf(row: BoardRow, now: number): Look {
  const { working, goesOn, execRun, lastTurn, task, lines, resetsAt } = row;
  const stand = standOf(row);
  const landing = task?.landing;
  const stop = canStop(row) && execRun !== 'foreign' && STOP;
  const finish = !isOpen(task?.pull) && LAND;
  const ended = lastTurn ? ENDINGS[lastTurn] : 'Not started';
  const isAtRest = ['failure', 'message', 'ready', 'unpushed', 'inReview', 'kept', 'unread', 'done'].includes(stand);
  if (isAtRest && lastTurn === 'failed') return failedLook(row, now);
  switch (stand) {
    case 'request':
      return look('bell-dot', 'Waiting for you', stop);
    case 'question':
      return look('question', 'Has a question', ['Answer…', 'open'], stop);
    case 'failure':
      return failedLook(row, now);
    case 'cutOff':
      return look('debug-disconnect', 'Interrupted', ['Continue', 'continue'], ['Dismiss', 'dismissInterruption']);
    case 'message':
      if (row.unattended)
        return look('watch', 'Its messages wait, as nothing is running it', ['Run Now', 'resumeQueue']);
      return look(
        working ? 'loading' : 'debug-pause',
        `${working ? 'Running · ' : ''}${row.messages.held > 0 || (!working && resumeOf(row)) ? 'Paused' : 'Has unsent messages'}`,
        resumeOf(row) || OPEN,
        stop,
      );
    case 'plan':
      return look('checklist', 'Its plan waits', ['Implement', 'implementPlan'], OPEN, DISMISS);
    case 'running':
      return look('loading', 'Running', stop);
    case 'goesOn':
      if (goesOn === 'reset' && resetsAt !== null)
        return look('watch', `Resumes at ${clockTime(resetsAt, now)}`, [
          'Cancel',
          'resumeAtReset',
          { name: 'resumeAtReset', args: { enabled: false } },
        ]);
      return look(stop ? 'loading' : 'watch', GOES_ON_WORDS[goesOn ?? 'queue'], stop);
    case 'landing':
      return look(
        landing?.type === 'waiting' ? 'watch' : 'loading',
        isLanding(landing) ? landingWords(landing) : '',
        canCancel(landing) && ['Cancel', 'cancelLanding'],
      );
    case 'settingUp':
    case 'setupHeld': {
      const words = task?.setup ? jobWords('setup', task.setup) : '';
      return stand === 'settingUp' ? look('loading', words) : look('tools', words, OPEN);
    }
    case 'finishing':
    case 'unknown':
      if (row.reading === 'server') return look('loading', 'Asking Codex…');
      return look('loading', task ? 'Reading its files…' : 'Reading its last turn…');
    case 'rewindCutOff':
      return look('warning', 'Rewind unfinished', OPEN);
    case 'unreadable':
      return look('warning', 'Its worktree cannot be read', OPEN);
    case 'blocked':
    case 'returned': {
      if (landing?.type !== 'returned' || task?.branch?.place === 'landed')
        return look('git-merge', isStopped(task?.branch ?? null) ? 'Git has stopped' : 'Update unfinished', OPEN);
      const remedy = remedyOf(landing);
      return look('warning', landing.reason, remedy ? ['Send to Codex', remedy] : REVIEW, remedy ? REVIEW : LAND);
    }
    case 'landed':
      return look(
        'git-merge',
        'Landed',
        task?.branch?.awaitsPush ? ['Push', 'pushTarget'] : TIDY,
        landing?.type === 'landed' && ['Undo', 'undoLand'],
      );
    case 'kept':
      return look('check', 'Kept', isSecured(task?.branch, task?.keep) && TIDY);
    case 'checkFailed':
      return look(
        'error',
        ended === 'Done' ? 'Did not pass' : ended,
        task?.check && isForCodex(task.check) ? ['Send to Codex', 'sendCheck'] : OPEN,
        REVIEW,
        finish || ['Push', 'push'],
      );
    case 'keepOpen':
    case 'checking':
    case 'ready': {
      if (task?.keep?.type === 'conflicts')
        return look('warning', keepWords(task.keep), ['Resolve…', 'resolveConflicts']);
      const [icon, state] = task?.keep
        ? [KEEP_ICONS[task.keep.type], keepWords(task.keep)]
        : ['git-pull-request', stand === 'checking' && ended === 'Done' ? 'Being checked' : ended];
      return look(icon, state, REVIEW, finish);
    }
    case 'feedback':
    case 'unpushed':
    case 'inReview': {
      const pull = task?.pull;
      if (!pull) return look('git-pull-request', ended);
      const offers = pullActions(pull).actions.map(([label, name]): Offer => [label, name, pullCommand(name, pull)]);
      return look(stand === 'feedback' ? 'warning' : 'git-pull-request', pullSentence(pull), REVIEW, ...offers);
    }
    case 'unread':
    case 'done':
      if (stand === 'unread' && ended === 'Done') return look('circle-filled', 'Unread', lines !== null && REVIEW);
      return look(lastTurn === 'interrupted' ? 'stop-circle' : 'comment-discussion', ended, lines !== null && REVIEW);
  }
}

const ENDINGS: Record<NonNullable<BoardRow['lastTurn']>, string> = {
  running: 'Running',
  completed: 'Done',
  failed: 'Failed',
  interrupted: 'Stopped',
  unfinished: 'Interrupted',
};

function failedLook(row: BoardRow, now: number): Look {
  const { task, resetsAt, need } = row;
  return look(
    'error',
    'Failed',
    resetsAt !== null && resetsAt > now && ['Resume at Reset', 'resumeAtReset'],
    ['Retry', 'retry'],
    resumeOf(row),
    isSecured(task?.branch, task?.keep) ? TIDY : task !== null && task.files !== 0 && REVIEW,
    need === 'failure' && DISMISS,
  );
}
