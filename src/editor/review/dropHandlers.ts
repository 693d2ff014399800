import { resolve } from 'node:path';
import * as vscode from 'vscode';
import type { Args, Outcome } from '../../commands/table';
import { droppedWords } from '../../model/messages/dropNote';
import type { Threads } from '../../threads/threads';
import { saveFirst } from '../changes/unsavedFiles';
import { button, type Handler, handler } from '../commands/handler';
import { runByHand } from '../commands/runByHand';
import type { ThreadChoice } from '../commands/threadChoice';
import { notify } from '../ui/notifications';
import type { DropTarget, DropTargets } from './dropTargets';

/** What VS Code hands a command in the menu of a line's number. */
interface LineNumber {
  uri: vscode.Uri;
  lineNumber: number;
}

export function dropHandlers({ files }: Threads, choice: ThreadChoice, targets: DropTargets): Handler[] {
  function require(uri = vscode.window.activeTextEditor?.document.uri): DropTarget {
    const target = uri && targets.of(uri);
    if (target) return target;
    throw new Error('Open a file of a review first. Choose Review Changes in its thread.');
  }

  async function drop({ threadId, path }: DropTarget, lines: Partial<Args<'dropChanges'>> = {}): Promise<unknown> {
    const root = files.taskOf(threadId)?.worktree.folder ?? (await files.liveChanges(threadId)).root ?? '';
    await saveFirst(root, 'dropping', 'Save and Drop', resolve(root, path));
    return runByHand('dropChanges', { threadId, paths: [path], ...lines });
  }

  return [
    handler('dropChanges', async (args, { byHand, call }) => {
      const threadId = await choice.resolve(args.threadId);
      async function show(made: Outcome<'dropChanges'>): Promise<void> {
        notify('info', `Dropped ${droppedWords(made)}. Codex is told with your next message.`, {
          Undo: () => runByHand('undoDrop', { threadId, dropId: made.id }),
        });
        if (!made.hunk) await targets.close(threadId, made.files);
      }
      return call('dropChanges', { ...args, threadId, paths: args.paths ?? [] }, byHand ? { show } : {});
    }),

    handler('undoDrop', async (args, { byHand, call }) => {
      const inReview = byHand ? targets.active()?.threadId : undefined;
      const threadId = await choice.resolve(args.threadId ?? inReview);
      const show = (undone: Outcome<'undoDrop'>): void => notify('info', `Brought back ${droppedWords(undone)}.`);
      return call('undoDrop', { ...args, threadId }, byHand ? { show } : {});
    }),

    button<DropTarget | vscode.Uri | undefined>('dropFile', (from) => {
      if (from && 'threadId' in from) return drop(from);
      // The title of a diff of several files gives that diff's own URI.
      return drop((from instanceof vscode.Uri && targets.of(from)) || require());
    }),

    button<LineNumber | vscode.Uri | undefined>('dropHunk', (from) => {
      if (from && 'lineNumber' in from) {
        const target = require(from.uri);
        return drop(target, { line: from.lineNumber, old: target.isOld, from: targets.leftOf(from.uri) });
      }
      const target = require();
      const { start, end } = vscode.window.activeTextEditor?.selection ?? new vscode.Selection(0, 0, 0, 0);
      // A selection of whole lines ends at the start of the next.
      const endLine = end.line + (end.character === 0 && end.line > start.line ? 0 : 1);
      return drop(target, {
        line: start.line + 1,
        endLine,
        old: target.isOld,
        from: targets.leftOf(vscode.window.activeTextEditor?.document.uri),
      });
    }),
  ];
}
