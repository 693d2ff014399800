import * as vscode from 'vscode';
import type { Alert, Attention, Catalog } from '../../threads/threads';
import type { Panels } from '../panel/panels';
import { setting } from '../settings';
import { notify } from '../ui/notifications';

/** Each is shown once, and stored under its key when it has been. */
const TIPS = {
  toldAboutKeeper:
    'Turns and queues go on in the background when you reload or close this window. “Codex Threads: Stop All” ends them, and the setting “Codex Threads: Keep Running” turns this off.',
  toldAboutPrivateServer:
    'Closing or reloading this window interrupts its running turns; queued messages are kept. The setting “Codex Threads: Keep Running” lets turns go on.',
};
/** A new thread's panel opens just after its turn starts. */
const PANEL_OPENS_MS = 1000;

const WORDS: Record<Alert['about'], string> = {
  command: 'needs your approval to run a command',
  edit: 'needs your approval to change files',
  permissions: 'is asking for more access',
  questions: 'has a question for you',
  tool: 'needs your approval to run a tool',
  form: 'has a form for you to fill in',
  link: 'asks you to open a link',
  failure: 'has failed',
};

/** The notifications that come unasked: a hidden thread is waiting or has failed, and, once, whether turns outlive the window. */
export function showAlerts(
  catalog: Catalog,
  attention: Attention,
  panels: Panels,
  isOnBoard: (threadId: string) => boolean,
  memento: vscode.Memento,
  namedOnReturn: Promise<string[]>,
): vscode.Disposable {
  let returning: Promise<string[]> | null = namedOnReturn;
  void namedOnReturn.then(() => {
    returning = null;
  });
  // There is no Allow button: an answer is given with the command or diff in view.
  const alerts = attention.onAlert.on(({ threadId, about, stillSo }) => {
    if (panels.isVisible(threadId) || !setting('notifications')) return;
    const named = returning;
    setTimeout(async () => {
      if ((await named)?.includes(threadId) || panels.isVisible(threadId) || isOnBoard(threadId) || !stillSo()) return;
      notify('warning', `“${catalog.title(threadId)}” ${WORDS[about]}.`, {
        'Open Thread': () => panels.open(threadId),
      });
    }, PANEL_OPENS_MS);
  });
  const firstTurn = attention.onDidChange.on(() => {
    const id = attention.running.find((each) => catalog.state(each).holder === 'thisWindow');
    const tip = id && catalog.endsWithWindow(id) ? 'toldAboutPrivateServer' : 'toldAboutKeeper';
    if (!id || memento.get(tip)) return;
    void memento.update(tip, true);
    setTimeout(
      () => (panels.isVisible(id) ? panels.inView(id)?.tip(TIPS[tip]) : notify('info', TIPS[tip])),
      PANEL_OPENS_MS,
    );
  });
  return vscode.Disposable.from(alerts, firstTurn);
}
