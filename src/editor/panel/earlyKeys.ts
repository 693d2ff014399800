import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { ThreadPanel } from './threadPanel';

/** How long a page that is ready gets to take the focus. It cannot while it is covered, or its window is in the background. */
const FOCUS_WAIT_MS = 1000;

/**
 * A page hears no key until it has loaded, so an input box takes them meanwhile. `open` must leave the focus in that box.
 * The page then takes the focus itself, because VS Code drops the keys that come while it hands the focus to a page.
 */
export async function withEarlyKeys(open: () => Promise<ThreadPanel>): Promise<void> {
  const box = vscode.window.createInputBox();
  Object.assign(box, { placeholder: 'Opening the thread. What you type goes to its composer.', ignoreFocusOut: true });
  let isOpen = true;
  const hidden = new Promise<void>((resolve) => box.onDidHide(resolve)).then(() => (isOpen = false));
  let enteredAt: number | undefined;
  box.onDidAccept(() => {
    enteredAt ||= box.value.length;
  });
  box.show();
  try {
    // VS Code sends the request for the box from a timer, which the work of opening would hold up.
    await sleep(0);
    const panel = await open();
    const { threadId } = panel;
    await Promise.race([panel.shown, hidden]);
    if (isOpen) await Promise.race([panel.takeFocus(), hidden, sleep(FOCUS_WAIT_MS)]);
    // The last keys can still be on their way from the box, and are here once it has closed.
    box.hide();
    await hidden;
    await panel.addEarlyKeys(threadId, box.value, enteredAt);
  } finally {
    box.dispose();
  }
}
