import * as vscode from 'vscode';
import type { Threads } from '../threads/threads';
import type { Panels } from './panel/panels';
import { threadLook } from './tree/threadLook';

/** Gives a panel's menus what a row's menus go by, so that both show only what applies. */
export function trackActiveThread(threads: Threads, panels: Panels): vscode.Disposable {
  let current = '';
  const update = (): void => {
    const thread = threads.catalog.threads.get(panels.activeThreadId ?? '');
    const flags = thread ? ['thread', ...threadLook(threads, thread).flags].join(' ') : '';
    if (flags !== current) void vscode.commands.executeCommand('setContext', 'codexThreads.active', flags);
    current = flags;
  };
  return vscode.Disposable.from(
    panels.onDidChange.on(update),
    threads.catalog.onDidChange.on((ids) => ids.includes(panels.activeThreadId ?? '') && update()),
  );
}
