import * as vscode from 'vscode';
import type { CommandName } from '../../commands/table';

export function runByHand(name: CommandName, args: object = {}): Thenable<unknown> {
  return vscode.commands.executeCommand(`codexThreads.${name}`, { ...args, via: 'tree' });
}

/** As `runByHand`, but it rejects with the command's error, which the page then shows. */
export function runFromPage(name: CommandName, args: object): Thenable<unknown> {
  return vscode.commands.executeCommand(`codexThreads.${name}`, { ...args, via: 'panel' });
}
