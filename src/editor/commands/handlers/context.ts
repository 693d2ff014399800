import * as vscode from 'vscode';
import type { CitedArgs } from '../../../commands/rows/message';
import { fenced } from '../../../model/transcript/markdownText';
import type { Threads } from '../../../threads/threads';
import type { CodeEditor } from '../../ui/codeEditor';
import { type Cited, cite, excerpt, fileOf, selectedIn } from '../../ui/excerpt';
import { terminalSelection } from '../../ui/selections';
import { type Handler, handler } from '../handler';
import type { Submission } from '../submission';

const NAMES = ['Selection', 'File', 'Terminal', 'Problem'] as const;

const SOURCES: Record<(typeof NAMES)[number], (args: CitedArgs, editor: CodeEditor) => Promise<Cited>> = {
  Selection: async (_args, editor) => selectedIn(editor.source),
  File: async (args, editor) => {
    const files = args.files ?? [fileOf(editor.source.document)];
    return (cwd) => files.map((file) => `File: ${cite(file, cwd)}`).join('\n');
  },
  Terminal: async () => {
    const selected = await terminalSelection();
    if (selected.trim() === '') throw new Error('Nothing is selected in the terminal.');
    return () => `Terminal output:\n${fenced(selected)}`;
  },
  Problem: async ({ problem }) => {
    if (!problem) throw new Error("Run this from a problem's Quick Fix menu.");
    const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(problem.uri));
    const lines = excerpt(document, new vscode.Range(problem.line, 0, problem.lastLine + 1, 0));
    return (cwd) => `${problem.message}\n${lines(cwd)}`;
  },
};

/** Steer and queue with what the user is looking at: `steerWithSelection`, `queueWithFile` and so on. */
export function contextHandlers({ catalog }: Threads, submission: Submission, editor: CodeEditor): Handler[] {
  return (['steer', 'queue'] as const).flatMap((intent) =>
    NAMES.map((name) =>
      handler(`${intent}With${name}`, async (args, table) => {
        const cited = await SOURCES[name](args, editor);
        const threadId = args.threadId === undefined ? undefined : await catalog.require(args.threadId);
        const suggestion = name === 'Problem' ? 'Fix this problem.' : undefined;
        return submission.submit(table, intent, { threadId, text: args.text, suggestion }, (id) =>
          cited(catalog.threads.get(id)?.cwd ?? null),
        );
      }),
    ),
  );
}

/** Offers each error and warning to Codex, in the Quick Fix menu. */
export function registerProblemActions(): vscode.Disposable {
  const provideCodeActions = (
    document: vscode.TextDocument,
    _range: unknown,
    context: vscode.CodeActionContext,
  ): vscode.CodeAction[] => {
    const [diagnostic] = context.diagnostics
      .filter(({ severity }) => severity <= vscode.DiagnosticSeverity.Warning)
      .sort((a, b) => a.severity - b.severity);
    if (!diagnostic || !vscode.workspace.isTrusted) return [];
    const { range, source, message, severity } = diagnostic;
    const said = `${vscode.DiagnosticSeverity[severity]}${source ? ` from ${source}` : ''}: ${message}`;
    const problem = { uri: document.uri.toString(), line: range.start.line, lastLine: range.end.line, message: said };
    return Object.entries({ steer: 'Steer Codex with This Problem…', queue: 'Queue This Problem for Codex…' }).map(
      ([intent, title]) => ({
        title,
        kind: vscode.CodeActionKind.QuickFix,
        diagnostics: [diagnostic],
        command: { title, command: `codexThreads.${intent}WithProblem`, arguments: [{ problem, via: 'tree' }] },
      }),
    );
  };
  return vscode.languages.registerCodeActionsProvider(
    { scheme: 'file' },
    { provideCodeActions },
    { providedCodeActionKinds: [vscode.CodeActionKind.QuickFix] },
  );
}
