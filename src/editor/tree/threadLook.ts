import * as vscode from 'vscode';
import { age } from '../../base/words/age';
import { canStop, GOES_ON_WORDS, groupOf, standOf } from '../../model/board/stand';
import { appWords } from '../../model/forks/app';
import { branchWords, canLand } from '../../model/forks/branch';
import { hasPassed, isActive, jobWords } from '../../model/forks/job';
import { canCancel, isLanding, showsOwnCheck } from '../../model/forks/landingWords';
import { checkRank, type TaskView, taskFixWords } from '../../model/forks/task';
import { keepWords } from '../../model/forks/undoStep';
import { isCancelled } from '../../model/messages/outboxMessage';
import { isOpen } from '../../model/pulls/pullRequest';
import { pullWords } from '../../model/pulls/pullWords';
import type { Client, Holder, ThreadSummary } from '../../model/thread/thread';
import type { Attention, Facts, Threads } from '../../threads/threads';
import { withTilde } from '../settings';
import { plain } from '../ui/plainText';

/** How a thread reads in a row or a pick. Its state is always in words too, never in colour alone. */
export interface ThreadLook {
  icon: string;
  color?: string;
  /** Its state, who holds it and its age. */
  words: string[];
  /** Its first words say more than the end of a long title does. */
  isPressing: boolean;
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
  facts: Facts,
  pinned: boolean,
  task: TaskView | null | undefined,
): { icon: string; color?: string; word?: string } {
  const { lastTurn, cutOff, goesOn, working } = facts;
  const stand = standOf(facts);
  const color = groupOf(facts) === 'needsYou' ? 'list.warningForeground' : undefined;
  if (stand === 'request' || stand === 'question') return { icon: 'bell-dot', color, word: 'needs you' };
  if (stand === 'plan') return { icon: 'checklist', color, word: 'plan waits' };
  if (facts.reading === 'server') return { icon: 'loading~spin', word: 'being read' };
  if (working) return { icon: 'loading~spin', color, word: 'running' };
  if (stand === 'goesOn' && goesOn)
    return { icon: canStop(facts) ? 'loading~spin' : 'watch', word: GOES_ON_WORDS[goesOn].toLowerCase() };
  if (stand === 'landing')
    return task?.landing?.type === 'waiting'
      ? { icon: 'watch', word: 'waiting to land' }
      : { icon: 'loading~spin', word: 'landing' };
  if (task?.landing?.type === 'returned' && color) return { icon: 'warning', color, word: 'handed back' };
  if (lastTurn === 'failed') return { icon: 'error', color: 'list.errorForeground', word: 'failed' };
  if (cutOff) return { icon: 'debug-disconnect', color, word: 'interrupted' };
  if (lastTurn === 'interrupted') return { icon: 'stop-circle', color, word: 'stopped' };
  if (facts.unread && !color && groupOf(facts) !== 'working')
    return { icon: 'circle-filled', color: 'textLink.foreground', word: 'unread' };
  if (color && stand !== 'setupHeld' && stand !== 'checkFailed') return { icon: 'warning', color };
  if (task?.branch?.place === 'landed' && !task.setup) return { icon: 'git-merge' };
  if (stand === 'inReview') return { icon: 'git-pull-request' };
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
  { attention, pinned = false }: { attention?: Attention; pinned?: boolean } = {},
): ThreadLook {
  const now = threads.views.factsOf(thread.id, attention);
  const fork = threads.files.known().find(({ threadId }) => threadId === thread.id);
  const task = fork && threads.tasks.views.brief(thread.id);
  const { icon, color, word } = stateOf(thread, now, pinned, task);
  const states = threads.messages.undelivered(thread.id).flatMap((each) => (isCancelled(each) ? [] : each.state));
  const counted = (label: string, ...of: string[]): string | undefined => {
    const count = states.filter((state) => of.includes(state)).length;
    return count > 0 ? `${count} ${label}` : undefined;
  };
  const client = thread.client === 'terminal' || thread.client === 'desktop' ? thread.client : undefined;
  const keep = fork && threads.files.keepStates.of(thread.id);
  const job = task?.setup
    ? jobWords('setup', task.setup)
    : task?.check && !now.working && jobWords('check', task.check);
  const isHeard = now.reading !== 'server';
  const words = [
    word,
    now.status === 'running' && isHeard ? plain(threads.catalog.activity(thread.id) ?? '', 40) || undefined : undefined,
    keep ? keepWords(keep).toLowerCase() : undefined,
    now.rewindCutOff ? 'rewind unfinished' : undefined,
    task?.marked.length ? 'has conflicts' : undefined,
    task?.pull && plain([`#${task.pull.number}`, ...pullWords(task.pull)].join(' · '), 120),
    job && (task?.setup || showsOwnCheck(task)) ? job.toLowerCase() : undefined,
    task?.app ? appWords(task.app.state).toLowerCase() : undefined,
    (task && taskFixWords(task)) ?? undefined,
    ...(now.working ? [] : branchWords(task?.branch)).map((each) => plain(each, 60)),
    counted('queued', 'queued'),
    task?.setup ? undefined : counted('held', 'held'),
    counted('not sent', 'notSent'),
    counted('unconfirmed', 'unconfirmed'),
    pinned ? 'pinned' : undefined,
    (isHeard ? HOLDERS[now.holder].short : undefined) ?? client,
    now.working ? undefined : age(thread.updatedAt, Date.now()),
  ];
  const move = fork && threads.files.operations.of(fork, 'move').at(-1);
  const isIdle = !thread.archived && !now.working;
  const isMovable = fork ? move?.state === 'applying' : !thread.parentThreadId;
  const flags = [
    thread.archived ? 'archived' : now.working || now.goesOn === 'subagent' || now.goesOn === 'goal' ? 'busy' : 'idle',
    ...(now.lastTurn === 'failed' ? ['failed'] : []),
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
      ? [isOpen(task.pull) ? 'pushable' : task.prefersPull ? 'proposable' : 'ready']
      : []),
    ...(isOpen(task?.pull) ? ['pull'] : []),
    ...(task?.app ? ['app'] : []),
    ...(task?.app?.state.type === 'listening' ? ['serving'] : []),
    ...(canCancel(task?.landing) ? ['landing'] : []),
    ...(task?.landing?.type === 'landed' ? ['landed'] : []),
    ...(isIdle && isMovable ? ['movable'] : []),
    ...(isIdle && move && !fork?.last ? ['moved'] : []),
  ];
  const isPressing = word !== undefined || groupOf(now) !== 'done';
  return { icon, color, isPressing, words: words.filter((each) => each !== undefined), flags };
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
