import * as vscode from 'vscode';
import type { CommandName } from '../../commands/table';

export function runByHand(name: CommandName, args: object = {}): Thenable<unknown> {
  return vscode.commands.executeCommand(`codexThreads.${name}`, { ...args, via: 'tree' });
}
