// Who Wrote This?, as a command and as a hover.
import * as vscode from 'vscode';
import { inert } from '../../base/words/inert';
import { plural } from '../../base/words/plural';
import { writtenWords } from '../../model/forks/attribution';
import { clockTime } from '../../model/thread/failure';
import type { Authorship, Threads } from '../../threads/threads';
import { type Handler, handler, type Table } from '../commands/handler';
import { runByHand } from '../commands/runByHand';
import type { Panels } from '../panel/panels';
import { setting } from '../settings';
import { chosen } from '../ui/chosen';
import type { CodeEditor } from '../ui/codeEditor';
import { excerpt } from '../ui/excerpt';
import { confirm, notify } from '../ui/notifications';
import { plain } from '../ui/plainText';
import { quietly } from '../ui/progress';
import { pickOne } from '../ui/quickPick';

const COMMAND = 'codexThreads.whoWrote';
const ACTIONS = {
  open: { label: 'Open the Turn', icon: 'go-to-file' },
  ask: { label: 'Ask This Thread', icon: 'comment-discussion' },
  fork: { label: 'Fork from Before the Turn', icon: 'repo-forked' },
} as const;
type Action = keyof typeof ACTIONS;
const NAMES = Object.keys(ACTIONS) as Action[];

const guessWords = ({ guessed, lines }: Authorship): string =>
  guessed.length === lines.length ? 'a guess' : `a guess for ${plural(guessed.length, 'line')}`;

const factsOf = (turn: Authorship): string =>
  [!turn.certain && guessWords(turn), turn.model, turn.at && clockTime(turn.at, Date.now())]
    .filter(Boolean)
    .join(' · ');

async function authorsOf(
  { authors }: Threads,
  document: vscode.TextDocument,
  { start, end }: vscode.Range,
): Promise<Authorship[]> {
  if (document.uri.scheme !== 'file')
    throw new Error('This is not a file on disk. Open the file itself, and ask there.');
  // A selection of whole lines ends at the start of the next.
  const last = end.character === 0 && end.line > start.line ? end.line : end.line + 1;
  const found = await authors.of(
    document.uri.fsPath,
    start.line + 1,
    last,
    document.isDirty ? document.getText() : undefined,
  );
  authors.readAhead();
  return found;
}

export function whoWroteHandler(threads: Threads, panels: Panels, codeEditor: CodeEditor): Handler {
  const titleOf = ({ threadId }: Authorship): string => plain(threads.catalog.title(threadId), 60);

  async function pickTurn(found: Authorship[]): Promise<Authorship | undefined> {
    const items = found.map((turn) => ({
      label: titleOf(turn),
      description: `${plural(turn.lines.length, 'line')} from ${turn.lines[0]} · ${plain(factsOf(turn))}`,
      detail: plain(turn.prompt, 200),
      turn,
    }));
    const options = { title: 'Who Wrote This?', placeHolder: `${plural(found.length, 'turn')} wrote these lines` };
    return (await pickOne(items, options))?.turn;
  }

  async function pickAction(turn: Authorship, isSelection: boolean): Promise<Action | undefined> {
    const details = {
      open: `Prompt: ${plain(turn.prompt, 200)}`,
      ask: turn.answer && `Codex said: ${plain(turn.answer, 200)}`,
      fork: 'A new thread with the history up to that prompt, which you can edit',
    };
    const items = NAMES.map((action) => ({
      label: `$(${ACTIONS[action].icon}) ${ACTIONS[action].label}`,
      detail: details[action],
      action,
    }));
    const title = `${writtenWords(turn, isSelection)} by “${titleOf(turn)}”`;
    return (await pickOne(items, { title, placeHolder: plain(factsOf(turn)) }))?.action;
  }

  /** Most lines come from tasks that have been tidied, and those can be neither asked nor forked as they are. */
  async function bringBack(turn: Authorship, { call }: Table): Promise<void> {
    const { threadId } = turn;
    const isRemoved = threads.tidy.restorable().includes(threadId);
    if (!isRemoved && !threads.catalog.threads.get(threadId)?.archived) return;
    const [question, button] = isRemoved
      ? [`Restore the worktree of “${titleOf(turn)}”?`, 'Restore Worktree']
      : [`Unarchive “${titleOf(turn)}”?`, 'Unarchive'];
    const detail = 'The thread has been put away, and cannot be asked or forked until it is back.';
    if (!(await confirm(question, detail, button))) throw new vscode.CancellationError();
    if (!isRemoved) return void (await call('unarchive', { threadId }));
    const { notice } = await quietly('Restoring the worktree…', () => call('restoreWorktree', { threadId }));
    if (notice) notify('warning', notice);
  }

  return handler('whoWrote', async ({ uri, line, action }, table) => {
    const document = uri ? await vscode.workspace.openTextDocument(vscode.Uri.parse(uri)) : codeEditor.current.document;
    const range = line ? new vscode.Range(line - 1, 0, line - 1, 0) : codeEditor.current.selection;
    const found = await quietly('Looking for the turn…', () => authorsOf(threads, document, range));
    if (!found[0])
      return notify(
        'info',
        `No turn of Codex is known to have written ${range.isSingleLine ? 'this line' : 'these lines'}.`,
      );
    await threads.catalog.require(found[0].threadId);
    const turn = found.length > 1 ? chosen(await pickTurn(found)) : found[0];
    const { threadId, turnId } = turn;
    const wanted = action ?? chosen(await pickAction(turn, !range.isSingleLine));
    if (wanted !== 'open') await bringBack(turn, table);
    switch (wanted) {
      case 'open':
        return runByHand('open', { threadId, turnId });
      case 'fork':
        return runByHand('editAndFork', { threadId, turnId });
      case 'ask': {
        const cited = excerpt(document, range)(threads.catalog.threads.get(threadId)?.cwd ?? null);
        return panels.compose(threadId, `${cited}\n\nWhy did you write this?`);
      }
    }
  });
}

/** It does nothing until a line is pointed at. */
export function registerAuthorHover(threads: Threads, warn: (error: unknown) => void): vscode.Disposable {
  async function provideHover(document: vscode.TextDocument, { line }: vscode.Position): Promise<vscode.Hover | null> {
    if (!vscode.workspace.isTrusted || setting('whoWroteHover') === false) return null;
    const { range } = document.lineAt(line);
    threads.wake();
    const [turn] = (await authorsOf(threads, document, range).catch(warn)) ?? [];
    if (!turn) return null;
    await threads.catalog.require(turn.threadId);
    // Only `links` may run a command, and no word of a user's or a model's is in it.
    const words = new vscode.MarkdownString();
    // Markdown would make a link of a bare address.
    const add = (text: string, limit: number): unknown =>
      words.appendText(
        plain(inert(text), limit).replace(/:\/\/|www\./g, (found) => `${found[0]}\u200b${found.slice(1)}`),
      );
    words.appendMarkdown(turn.certain ? 'Codex wrote this in **' : 'Codex probably wrote this in **');
    add(threads.catalog.title(turn.threadId), 60);
    words.appendMarkdown('** · ');
    add(factsOf(turn), 100);
    for (const [lead, text] of [
      ['Prompt', turn.prompt],
      ['Codex said', turn.answer],
    ] as const) {
      if (!text) continue;
      words.appendMarkdown(`\n\n*${lead}:* `);
      add(text, 200);
    }
    const link = (action: Action): string => {
      const args = encodeURIComponent(
        JSON.stringify([{ uri: document.uri.toString(), line: line + 1, action, via: 'tree' }]),
      );
      return `[${ACTIONS[action].label}](<command:${COMMAND}?${args}>)`;
    };
    const links = new vscode.MarkdownString(NAMES.map(link).join(' · '));
    links.isTrusted = { enabledCommands: [COMMAND] };
    return new vscode.Hover([words, links], range);
  }
  return vscode.languages.registerHoverProvider({ scheme: 'file' }, { provideHover });
}
