import * as vscode from 'vscode';
import { exists } from '../../base/disk/userPath';
import { terminalLines } from '../../model/transcript/terminalLines';
import type { Tasks } from '../../threads/threads';
import { plain } from './plainText';
import { pickOne } from './quickPick';
import { openTerminal } from './terminal';

/** A shell would run every line but the last, so the user picks one. Undefined if they did not. */
async function pickLine(code: string): Promise<string | undefined> {
  const lines = terminalLines(code);
  if (lines.length < 2) return lines[0];
  const copy = { label: '$(copy) Copy All Lines', line: undefined };
  const picked = await pickOne([...lines.map((line) => ({ label: plain(line), line })), copy], {
    title: 'Insert in Terminal',
    placeHolder: 'Choose one line, as a terminal would run several',
  });
  if (picked === copy) await vscode.env.clipboard.writeText(code);
  return picked?.line;
}

/** Types a command without running it. The terminal is a new one, since a program in an old one could act on any key. */
export async function insertInTerminal(apps: Tasks['apps'], code: string, cwd: string | null): Promise<void> {
  const line = await pickLine(code);
  if (line === undefined) return;
  // Python's extension types a command and Enter into each new terminal that does not start hidden.
  const terminal = await openTerminal(apps, {
    cwd: cwd && (await exists(cwd, 'folder')) ? cwd : undefined,
    hideFromUser: true,
  });
  terminal.sendText(line, false);
}
