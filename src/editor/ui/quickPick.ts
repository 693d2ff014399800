import * as vscode from 'vscode';
import { prompting } from './focusReturn';

type Options = Omit<vscode.QuickPickOptions, 'canPickMany' | 'ignoreFocusOut'>;

/** A page that has just been shown takes the focus a moment later, which would close the pick as if by Escape. */
export const STAYING = { ignoreFocusOut: true };

export function pickOne<Item extends vscode.QuickPickItem>(
  items: readonly Item[] | Thenable<readonly Item[]>,
  options: Options,
): Promise<Item | undefined> {
  return prompting(vscode.window.showQuickPick(items, { ...options, ...STAYING }));
}

export function pickMany<Item extends vscode.QuickPickItem>(
  items: readonly Item[],
  options: Options,
): Promise<Item[] | undefined> {
  return prompting(vscode.window.showQuickPick(items, { ...options, ...STAYING, canPickMany: true }));
}
