import type * as vscode from 'vscode';
import { Lifetime } from './editor/lifetime';

let lifetime: Lifetime | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  lifetime = await Lifetime.begin(context);
}

export function deactivate(): Promise<void> | undefined {
  return lifetime?.dispose();
}
