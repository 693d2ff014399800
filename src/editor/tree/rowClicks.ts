import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { Disposables } from '../../base/disposables';

/**
 * VS Code forgets the arguments of a row's command as it redraws the row, so a click at that moment fails with "Actual
 * command not found". Each row therefore gets a command of its own, which needs no arguments.
 */
export class RowClicks {
  private readonly prefix = `_codexThreads.row.${randomUUID()}`;
  private readonly commands = new Map<string, vscode.Command>();
  private readonly owned = new Disposables();

  lasting(item: vscode.TreeItem): vscode.TreeItem {
    if (!item.id || !item.command) return item;
    const id = `${this.prefix}.${item.id}`;
    if (!this.commands.has(id)) this.owned.add(vscode.commands.registerCommand(id, () => this.run(id)));
    this.commands.set(id, item.command);
    return { ...item, command: { command: id, title: item.command.title } };
  }

  dispose(): void {
    this.owned.dispose();
  }

  private run(id: string): unknown {
    const known = this.commands.get(id);
    return known && vscode.commands.executeCommand(known.command, ...(known.arguments ?? []));
  }
}
