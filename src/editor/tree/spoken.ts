import type * as vscode from 'vscode';

/** Has a screen reader say a row's label and description. Left alone, it says the tooltip. */
export function spoken(item: vscode.TreeItem): vscode.TreeItem {
  return { ...item, accessibilityInformation: { label: [item.label, item.description].filter(Boolean).join(', ') } };
}
