import * as vscode from 'vscode';
import type { Threads } from '../threads/threads';
import { notify } from './notifications';

const TOLD = 'toldAboutPrivateServer';

/** Says once, at the first turn that runs in this window's own server, that the turn depends on the window. */
export function tellAboutPrivateServer(threads: Threads, memento: vscode.Memento): vscode.Disposable {
  return threads.sessions.onEvent.on(({ session, event }) => {
    if (event.type !== 'turnStarted' || session.server?.transport.kind !== 'private' || memento.get(TOLD)) return;
    void memento.update(TOLD, true);
    notify('info', 'Closing or reloading this window interrupts its running turns. Queued messages are kept.', {
      'Keep Turns Running…': () =>
        vscode.commands.executeCommand('workbench.action.openSettings', 'codexThreads.startDaemon'),
    });
  });
}
