import * as vscode from 'vscode';
import { Throttle } from '../../base/throttle';
import { hasFailed, isActive } from '../../model/forks/job';
import { remedyOf } from '../../model/forks/landingWords';
import { WAITING } from '../../model/messages/message';
import { lacking, type Need } from '../../model/thread/applies';
import type { ThreadSummary } from '../../model/thread/thread';
import type { Threads } from '../../threads/threads';
import type { Pins } from '../tree/pins';
import { threadLook } from '../tree/threadLook';
import type { ThreadChoice } from './threadChoice';

const UPDATE_MS = 50;

function needsIn(has: Partial<Record<Need, unknown>>): Need[] {
  return (Object.keys(has) as Need[]).filter((need) => has[need]);
}

function onRecord({ files, messages, tasks }: Threads, id: string): Need[] {
  const states = messages.undelivered(id).map(({ state }) => state);
  const fork = files.known().find(({ threadId }) => threadId === id);
  return needsIn({
    task: fork,
    worktree: fork?.last === null,
    kept: fork && files.operations.of(fork, 'keep').length,
    dropped: tasks.drops.of(id).length,
    rewound: files.rewinds.stateOf(id),
    message: states.length > 0,
    waiting: states.some((state) => WAITING.includes(state)),
    returned: states.some((state) => state === 'notSent' || state === 'unconfirmed'),
  });
}

/** What the thread in view has beyond the flags of its menus. */
function inDetail(
  { catalog, files, messages, tasks, views }: Threads,
  { id, archived, forkedFromId }: ThreadSummary,
): Need[] {
  const task = tasks.views.of(id, true);
  return needsIn({
    unarchived: !archived,
    plan: !archived && views.plans.of(id),
    forked: forkedFromId || task,
    held: catalog.state(id).queue.hold || messages.undelivered(id).length,
    conflicts: files.rewinds.stateOf(id)?.left.length,
    updated: task?.lastUpdate,
    marked: task?.marked.length,
    checking: task?.check && isActive(task.check),
    checkFailed:
      files.taskOf(id)?.last === null &&
      (remedyOf(task?.landing) === 'sendCheck' || (task?.check && hasFailed(task.check) && !task.check.blamesSandbox)),
  });
}

/** Keeps the context key current by which the palette offers only the commands that apply. Unset, it offers all. */
export function trackPalette(threads: Threads, choice: ThreadChoice, pins: Pins): vscode.Disposable {
  const { catalog, files, messages, queues, tasks } = threads;
  let current = '';
  const updates = new Throttle(UPDATE_MS, async () => {
    const id = await choice.inView();
    const thread = catalog.threads.get(id ?? '');
    const ids = id ? [id] : [...files.known().map(({ threadId }) => threadId), ...messages.threadIds()];
    const shown = thread
      ? [...threadLook(threads, thread, { pinned: pins.ids.has(thread.id) }).flags, ...inDetail(threads, thread)]
      : [];
    // The commands for comments look for a thread that has some, whichever is in view.
    const commented = tasks.comments.all().filter((each) => each.comments.length > 0);
    const comments = needsIn({
      commented: commented.length,
      comments: commented.some(({ threadId }) => tasks.comments.due(threadId)),
    });
    const recorded = ids.flatMap((each) => onRecord(threads, each));
    const lacks = lacking([...shown, ...comments, ...recorded], thread !== undefined).join(' ');
    if (lacks !== current) void vscode.commands.executeCommand('setContext', 'codexThreads.lacks', lacks);
    current = lacks;
  });
  // A window that is still asleep has not read the records of worktrees.
  files.all();
  updates.request();
  const signals = [
    catalog,
    queues,
    tasks.views,
    tasks.comments,
    files.keepStates,
    files.rewinds,
    threads.views.plans,
    pins,
  ];
  return vscode.Disposable.from(
    updates,
    choice.onScreenChange(updates.request),
    ...signals.map(({ onDidChange }) => onDidChange.on(() => updates.request())),
  );
}
