import * as vscode from 'vscode';

/** Ends the command quietly when the user has dismissed a prompt. */
export function chosen<T>(answer: T | undefined): T {
  if (answer === undefined) throw new vscode.CancellationError();
  return answer;
}
