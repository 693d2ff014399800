import type * as vscode from 'vscode';
import { gatherRecords } from './editor/environment';
import { Lifetime } from './editor/lifetime';

let lifetime: Lifetime | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  await gatherRecords(context);
  lifetime = new Lifetime(context);
}

export function deactivate(): Promise<void> | undefined {
  return lifetime?.dispose();
}
