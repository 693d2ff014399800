import * as vscode from 'vscode';
import { messageOf } from '../../base/log';
import { inert } from '../../base/words/inert';
import type { Plan } from '../../commands/consent';
import { CommandError } from '../../commands/errors';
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
  return confirmPlan({ question, detail, button, declined: '' });
}

export class QuietlyDeclined extends CommandError {
  constructor() {
    super('declined', 'That was not confirmed, so nothing was done.');
  }
}

/** False for the plan's other button. Cancel ends the command quietly, unless the plan has words for that. */
export async function confirmPlan({ question, detail, button, otherwise, declined }: Plan): Promise<boolean> {
  const buttons = otherwise ? [button, otherwise] : [button];
  const options = { modal: true, detail: inert(detail) };
  const pressed = await prompting(vscode.window.showWarningMessage(plain(question), options, ...buttons));
  if (pressed === undefined && declined === undefined) throw new QuietlyDeclined();
  return pressed === button;
}

/** A quiet sign, in the status bar, that something happened out of sight. */
export function mention(text: string): void {
  vscode.window.setStatusBarMessage(plain(text, 120), 5000);
}
