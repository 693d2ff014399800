import * as vscode from 'vscode';
import { messageOf } from '../../base/log';
import { prompting } from './focusReturn';
import { plain } from './plainText';

export type Buttons = Record<string, () => unknown>;

const SHOW = {
  info: vscode.window.showInformationMessage,
  warning: vscode.window.showWarningMessage,
  error: vscode.window.showErrorMessage,
};

/** Every notification goes through here, so that none renders a link. It never waits for the user. */
export function notify(level: keyof typeof SHOW, text: string, buttons: Buttons = {}): void {
  // VS Code rejects every notification as the window closes. Reporting that would show another, and so on for ever.
  const pressed = Promise.resolve(SHOW[level](plain(text), ...Object.keys(buttons))).catch(() => undefined);
  pressed.then((chosen) => chosen && buttons[chosen]?.()).catch((error: unknown) => notify('error', messageOf(error)));
}

export async function confirm(question: string, detail: string, button: string): Promise<boolean> {
  return (
    (await prompting(vscode.window.showWarningMessage(plain(question), { modal: true, detail }, button))) === button
  );
}

/** A quiet sign, in the status bar, that something happened out of sight. */
export function mention(text: string): void {
  vscode.window.setStatusBarMessage(plain(text, 120), 5000);
}
