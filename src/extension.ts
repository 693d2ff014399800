import type * as vscode from 'vscode';
import { Lifetime } from './editor/lifetime';

let lifetime: Lifetime | undefined;

export function activate(context: vscode.ExtensionContext): void {
  lifetime = new Lifetime(context);
}

export function deactivate(): Promise<void> | undefined {
  return lifetime?.dispose();
}
