import * as vscode from 'vscode';
import type { ArgsOf, Shape } from '../../commands/row';

export { flag, text, text as threadId } from '../../commands/fields';

export interface Command {
  name: string;
  shape: Shape;
  run(args: Record<string, unknown>, byHand: boolean): unknown;
}

/** A command that has no row in the table. */
export function command<Fields extends Shape>(
  name: string,
  shape: Fields,
  run: (args: ArgsOf<Fields>, byHand: boolean) => unknown,
): Command {
  return { name, shape, run: run as Command['run'] };
}

export function runByHand(name: string, args: object = {}): Thenable<unknown> {
  return vscode.commands.executeCommand(`codexThreads.${name}`, { ...args, via: 'tree' });
}
