import * as vscode from 'vscode';
import { Throttle } from '../../base/throttle';
import { hasFailed, isActive } from '../../model/forks/job';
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

function onRecord({ files, messages }: Threads, id: string): Need[] {
  const states = messages.undelivered(id).map(({ state }) => state);
  const fork = files.known().find(({ threadId }) => threadId === id);
  return needsIn({
    worktree: fork?.last === null,
    kept: fork?.keeps.length,
    rewound: files.rewinds.stateOf(id),
    message: states.length > 0,
    waiting: states.some((state) => WAITING.includes(state)),
    returned: states.some((state) => state === 'notSent' || state === 'unconfirmed'),
  });
}

/** What the thread in view has beyond the flags of its menus. */
function inDetail({ files, tasks }: Threads, { id, archived }: ThreadSummary): Need[] {
  const task = tasks.views.of(id, true);
  return needsIn({
    unarchived: !archived,
    conflicts: files.rewinds.stateOf(id)?.left.length,
    updated: task?.lastUpdate,
    marked: task?.marked.length,
    checking: task?.check && isActive(task.check),
    checkFailed: task?.check && hasFailed(task.check),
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
    const lacks = lacking([...shown, ...ids.flatMap((each) => onRecord(threads, each))], thread !== undefined).join(
      ' ',
    );
    if (lacks !== current) void vscode.commands.executeCommand('setContext', 'codexThreads.lacks', lacks);
    current = lacks;
  });
  // A window that is still asleep has not read the records of worktrees.
  files.all();
  updates.request();
  const signals = [catalog, queues, tasks.views, files.keepStates, files.rewinds, pins];
  return vscode.Disposable.from(
    updates,
    choice.onScreenChange(updates.request),
    ...signals.map(({ onDidChange }) => onDidChange.on(() => updates.request())),
  );
}
