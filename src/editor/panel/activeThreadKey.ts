import * as vscode from 'vscode';
import { isNew } from '../../model/thread/newThread';
import type { Family, Threads } from '../../threads/threads';
import type { Pins } from '../tree/pins';
import { threadLook } from '../tree/threadLook';
import type { Panels } from './panels';

/** Gives a panel's menus what a row's menus go by, so that both show only what applies. */
export function trackActiveThread(threads: Threads, panels: Panels, pins: Pins): vscode.Disposable {
  let current = '';
  let family: Family | undefined;
  let threadId = '';
  // The last thread is remembered while another kind of tab is active, because a menu opened straight after coming back
  // would not wait for the key to be set again.
  let lastStarted = '';

  function update(): void {
    const thread = threads.catalog.threads.get(threadId);
    const kin = family?.forks.length ? ['kin'] : [];
    const flags = thread
      ? ['thread', ...threadLook(threads, thread, { pinned: pins.ids.has(thread.id) }).flags, ...kin].join(' ')
      : '';
    if (flags !== current) void vscode.commands.executeCommand('setContext', 'codexThreads.active', flags);
    current = flags;
  }

  function follow(): void {
    threadId = panels.tabs.all.find(({ tab }) => tab.active)?.threadId ?? lastStarted;
    if (!isNew(threadId)) lastStarted = threadId;
    if (threadId !== family?.threadId) {
      family?.dispose();
      family = threadId && !isNew(threadId) ? threads.catalog.family(threadId) : undefined;
      family?.onDidChange.on(update);
      void family?.learn();
    }
    update();
  }

  return vscode.Disposable.from(
    panels.onDidChange.on(follow),
    pins.onDidChange.on(update),
    threads.catalog.onDidChange.on((ids) => ids.includes(threadId) && update()),
    { dispose: () => family?.dispose() },
  );
}
