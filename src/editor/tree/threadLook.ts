import * as vscode from 'vscode';
import { age } from '../../base/words/age';
import { branchWords, canLand } from '../../model/forks/branch';
import { hasPassed, isActive, jobWords } from '../../model/forks/job';
import { canCancel, isLanding, showsOwnCheck } from '../../model/forks/landingWords';
import { isCutOff } from '../../model/forks/rewind';
import { checkRank, type TaskView, taskFixWords } from '../../model/forks/task';
import { keepWords } from '../../model/forks/undoStep';
import type { Client, Holder, ThreadSummary } from '../../model/thread/thread';
import type { ThreadState } from '../../model/thread/threadState';
import type { Threads } from '../../threads/threads';
import { withTilde } from '../settings';
import { plain } from '../ui/plainText';

/** How a thread reads in a row or a pick. Its state is always in words too, never in colour alone. */
export interface ThreadLook {
  icon: string;
  color?: string;
  /** Its state, who holds it and its age. */
  words: string[];
  /** What the context menus go by. */
  flags: string[];
}

const HOLDERS: Record<Holder, { short?: string; long?: string }> = {
  nobody: {},
  thisWindow: { long: "In this workspace's server" },
  otherWindow: {
    short: 'other workspace',
    long: "In another workspace's server: it can be steered, queued to and stopped from here",
  },
  daemon: { short: 'daemon', long: "In Codex's daemon: it can be steered, queued to and stopped from here" },
  exec: { short: 'in codex exec', long: 'Held by a "codex exec" run: messages wait until it exits' },
  otherProcess: { short: 'elsewhere', long: 'Held by another Codex process: it can be followed, queued to and forked' },
};

const CLIENTS: Record<Client, string> = {
  terminal: 'the terminal',
  editor: 'an editor',
  desktop: 'the desktop app',
  exec: 'codex exec',
  other: 'another client',
};

/** `task` is undefined for a thread with no worktree. */
function stateOf(
  thread: ThreadSummary,
  { status, lastTurn, cutOff, need }: ThreadState,
  pinned: boolean,
  task: TaskView | null | undefined,
): { icon: string; color?: string; word?: string } {
  switch (status) {
    case 'needsYou':
      return { icon: 'bell-dot', color: 'list.warningForeground', word: 'needs you' };
    case 'running':
      return { icon: 'loading~spin', word: 'running' };
    case 'failed':
      return { icon: 'error', color: 'list.errorForeground', word: 'failed' };
    case 'idle':
      break;
  }
  if (cutOff)
    return {
      icon: 'debug-disconnect',
      color: need === 'cutOff' ? 'list.warningForeground' : undefined,
      word: 'interrupted',
    };
  if (isLanding(task?.landing))
    return task.landing.type === 'waiting'
      ? { icon: 'watch', word: 'waiting to land' }
      : { icon: 'loading~spin', word: 'landing' };
  if (task?.landing?.type === 'returned')
    return { icon: 'warning', color: 'list.warningForeground', word: 'handed back' };
  if (lastTurn === 'interrupted') return { icon: 'stop-circle', word: 'stopped' };
  if (task?.branch?.place === 'landed' && !task.setup) return { icon: 'git-merge' };
  const job = task?.setup ?? task?.check;
  if (job && isActive(job)) return { icon: 'loading~spin' };
  if (task?.setup) return { icon: 'tools', color: 'list.warningForeground' };
  if (job && checkRank(task ?? null) !== 1)
    return hasPassed(job)
      ? { icon: 'pass', color: 'testing.iconPassed' }
      : { icon: 'error', color: 'testing.iconFailed' };
  if (pinned) return { icon: 'pinned' };
  if (thread.kind === 'subagent') return { icon: 'hubot' };
  return { icon: thread.forkedFromId ? 'repo-forked' : task !== undefined ? 'git-branch' : 'comment-discussion' };
}

export function threadLook(
  threads: Threads,
  thread: ThreadSummary,
  { unread = false, pinned = false } = {},
): ThreadLook {
  const now = threads.catalog.state(thread.id);
  const fork = threads.files.known().find(({ threadId }) => threadId === thread.id);
  const task = fork && threads.tasks.views.brief(thread.id);
  const state = stateOf(thread, now, pinned, task);
  const { icon, color, word } =
    unread && !state.word ? { icon: 'circle-filled', color: 'textLink.foreground', word: 'unread' } : state;
  const states = threads.messages.undelivered(thread.id).map((message) => message.state);
  const counted = (label: string, ...of: string[]): string | undefined => {
    const count = states.filter((state) => of.includes(state)).length;
    return count > 0 ? `${count} ${label}` : undefined;
  };
  const client = thread.client === 'terminal' || thread.client === 'desktop' ? thread.client : undefined;
  const keep = fork && threads.files.keepStates.of(thread.id);
  const rewind = threads.files.rewinds.stateOf(thread.id);
  const job = task?.setup
    ? jobWords('setup', task.setup)
    : task?.check && !now.working && jobWords('check', task.check);
  const words = [
    pinned ? 'pinned' : undefined,
    word,
    now.status === 'running' ? plain(threads.catalog.activity(thread.id) ?? '', 40) || undefined : undefined,
    keep ? keepWords(keep).toLowerCase() : undefined,
    isCutOff(rewind) ? 'rewind unfinished' : undefined,
    task?.marked.length ? 'has conflicts' : undefined,
    job && (task?.setup || showsOwnCheck(task)) ? job.toLowerCase() : undefined,
    (task && taskFixWords(task)) ?? undefined,
    ...(now.working ? [] : branchWords(task?.branch)).map((each) => plain(each, 60)),
    counted('queued', 'queued'),
    task?.setup ? undefined : counted('held', 'held'),
    counted('not sent', 'notSent'),
    counted('unconfirmed', 'unconfirmed'),
    HOLDERS[now.holder].short ?? client,
    now.working ? undefined : age(thread.updatedAt, Date.now()),
  ];
  const move = fork && threads.files.operations.of(fork, 'move').at(-1);
  const isIdle = !thread.archived && !now.working;
  const isMovable = fork ? move?.state === 'applying' : !thread.parentThreadId;
  const flags = [
    thread.archived ? 'archived' : now.working ? 'busy' : 'idle',
    ...(word === 'failed' ? ['failed'] : []),
    ...(now.execRun ? [`${now.execRun}Run`] : []),
    pinned ? 'pinned' : 'loose',
    ...(thread.forkedFromId || fork?.group ? ['kin'] : []),
    ...(keep?.type === 'conflicts' || task?.marked.length ? ['conflicts'] : []),
    ...(now.need === 'cutOff' ? ['cutOff'] : []),
    ...(now.holder === 'thisWindow' || now.holder === 'otherWindow' ? ['loaded'] : []),
    ...(fork ? [fork.last ? 'removed' : 'worktree'] : []),
    ...(isIdle &&
    !fork?.last &&
    task &&
    !task.setup &&
    !task.marked.length &&
    canLand(task.branch) &&
    !isLanding(task.landing)
      ? ['ready']
      : []),
    ...(canCancel(task?.landing) ? ['landing'] : []),
    ...(task?.landing?.type === 'landed' ? ['landed'] : []),
    ...(isIdle && isMovable ? ['movable'] : []),
    ...(isIdle && move && !fork?.last ? ['moved'] : []),
  ];
  return { icon, color, words: words.filter((each) => each !== undefined), flags };
}

export function threadIcon({ icon, color }: ThreadLook): vscode.ThemeIcon {
  return new vscode.ThemeIcon(icon, color ? new vscode.ThemeColor(color) : undefined);
}

/** Plain text, so that nothing in it renders. */
export function threadTooltip(threads: Threads, thread: ThreadSummary): string {
  const lines = [
    thread.title,
    thread.cwd && withTilde(thread.cwd),
    thread.forkedFromId &&
      `Forked from “${threads.catalog.threads.get(thread.forkedFromId)?.title ?? thread.forkedFromId}”`,
    HOLDERS[threads.catalog.state(thread.id).holder].long,
    `Started in ${CLIENTS[thread.client]}, last active ${new Date(thread.updatedAt).toLocaleString()}`,
    thread.id,
  ];
  return lines.flatMap((line) => (line ? plain(line) : [])).join('\n');
}
