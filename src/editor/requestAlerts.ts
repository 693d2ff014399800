import type * as vscode from 'vscode';
import type { UserRequest } from '../model/request';
import type { Threads } from '../threads/threads';
import { notify } from './notifications';
import type { Panels } from './panel/panels';

const WANTS: Record<UserRequest['type'], string> = {
  command: 'needs your approval to run a command',
  edit: 'needs your approval to change files',
  permissions: 'is asking for more access',
  questions: 'has a question for you',
};

/** Says when a hidden thread is waiting. It has no Allow button: an answer is given with the command or diff in view. */
export function alertOnRequests(threads: Threads, panels: Panels): vscode.Disposable {
  return threads.sessions.onEvent.on(({ session: { threadId }, event }) => {
    const asks =
      event.type === 'item' &&
      event.item.type === 'agent' &&
      event.item.status === 'completed' &&
      event.item.questions.length > 0;
    const type = event.type === 'request' ? event.request.type : asks ? 'questions' : null;
    if (!type || panels.isVisible(threadId)) return;
    notify('warning', `“${threads.catalog.title(threadId)}” ${WANTS[type]}.`, { Show: () => panels.open(threadId) });
  });
}
