import * as vscode from 'vscode';
import { hunksBetween, linesOf, printOf } from '../../model/forks/lineMap';
import { lineRange } from '../../model/forks/reviewComment';
import type { Threads } from '../../threads/threads';
import { chosen } from '../ui/chosen';
import { originOf } from '../ui/documentOrigin';
import { plain } from '../ui/plainText';
import { askInBox, draftIn } from '../ui/prompts';
import { pickOne } from '../ui/quickPick';
import type { CommentThreads } from './commentThreads';

/** The file in the snapshots that the left side of a review shows. */
export function blobOf(uri: vscode.Uri): { store: string; id: string } {
  const [store = '', id = ''] = uri.query.split('/');
  return { store, id };
}

/** Without the empty line after the last line end, which would pass for a blank line that was kept. */
function wholeLines(text: string): string[] {
  const lines = linesOf(text);
  return lines.at(-1) === '' ? lines.slice(0, -1) : lines;
}

/**
 * The inline diff draws deleted lines as a picture, with no cursor and no gutter, so they are chosen from a list. Those
 * nearest to the cursor come first.
 */
export async function commentOnDeleted({ files, messages, tasks }: Threads, shown: CommentThreads): Promise<void> {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  const diff = input instanceof vscode.TabInputTextDiff && originOf(input.original)?.isOld ? input : undefined;
  const editor = vscode.window.activeTextEditor;
  const right = diff?.modified ?? editor?.document.uri;
  const threadId = right && shown.ownerOf(diff?.original ?? right);
  if (!right || !threadId) throw new Error("Open a file of a thread's changes first, with Review.");
  const path = originOf(right)?.file ?? right.fsPath;
  const left = diff?.original ?? (originOf(right)?.isOld ? right : undefined);
  const old = left ? blobOf(left) : await tasks.comments.oldSideOf(threadId, path);
  const before = wholeLines(new TextDecoder().decode(await files.read(old.store, old.id)));
  const after = left === right ? '' : (await vscode.workspace.openTextDocument(right)).getText();
  const cursor = editor?.selection.active.line ?? 0;
  const side = editor?.document.uri.toString() === left?.toString() ? 'old' : 'now';
  const item = (start: number, end: number): vscode.QuickPickItem & { line: number; endLine: number } => {
    const lines = { line: start + 1, endLine: end };
    const label = end - start > 1 ? `All ${end - start} lines` : plain(before[start] ?? '', 120) || 'A blank line';
    return { ...lines, label, description: lineRange(lines) };
  };
  const items = hunksBetween(printOf(before), printOf(wholeLines(after)))
    .map((hunk) => ({ ...hunk.old, distance: Math.max(hunk[side].start - cursor, cursor - hunk[side].end, 0) }))
    .sort((a, b) => a.distance - b.distance)
    .flatMap(({ start, end }) => [
      ...(end - start > 1 ? [item(start, end)] : []),
      ...before.slice(start, end).map((_, at) => item(start + at, start + at + 1)),
    ]);
  if (items.length === 0) throw new Error('No line was deleted from this file.');
  const options = { title: 'Comment on Deleted Lines', placeHolder: 'Choose the lines', matchOnDescription: true };
  const { line, endLine, label } = chosen(await pickOne(items, options));
  const draft = draftIn(messages.drafts, `comment-${threadId}`);
  const text = await askInBox({ title: `Comment on: ${label}`, prompt: 'It waits for Send Review Comments.' }, draft);
  await tasks.comments.add(threadId, { path, line, endLine, text, old });
  await draft.save('');
}
