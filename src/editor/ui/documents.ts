import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { applyPatch, parsePatch, reversePatch } from 'diff';
import untildify from 'untildify';
import * as vscode from 'vscode';
import { baseName } from '../../base/disk/pathKey';
import { exists } from '../../base/disk/userPath';
import { changeSides } from '../../model/transcript/fileChange';
import type { FileChange } from '../../model/transcript/item';
import { codeColumn } from './columns';
import { withOrigin } from './documentOrigin';
import { plain } from './plainText';

const SCHEME = 'codex-threads';
const MAX_DOCUMENTS = 40;

/** Opens what a transcript refers to: files at a line, edits as diffs, and long text as read-only documents. */
export class Documents {
  private readonly texts = new Map<string, string>();
  /** The thread from which each open file was opened, by its URI. */
  private readonly openers = new Map<string, string>();
  private readonly closings = vscode.workspace.onDidCloseTextDocument(({ uri }) => this.openers.delete(uri.toString()));
  private readonly registration = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: (uri) =>
      this.texts.get(uri.query) ?? 'This text is no longer loaded. Open it again from its thread.',
  });

  /** `name` gives the tab its title and the text its language. */
  uriOf(name: string, text: string, query: string = randomUUID()): vscode.Uri {
    // VS Code remembers a URI's text for longer than this object lives, so no URI may ever be used for another text.
    this.texts.delete(query);
    this.texts.set(query, text);
    for (const old of [...this.texts.keys()].slice(0, -MAX_DOCUMENTS)) this.texts.delete(old);
    return vscode.Uri.from({ scheme: SCHEME, path: `/${name}`, query });
  }

  async showText(name: string, text: string, threadId?: string): Promise<void> {
    const uri = withOrigin(this.sameUri(name, text), threadId ? { threadId } : undefined);
    await vscode.window.showTextDocument(uri, { preview: true, viewColumn: codeColumn() });
  }

  async showChange(change: FileChange, cwd: string | null, threadId: string): Promise<void> {
    const { before, after } = (await wholeFileSides(change, cwd)) ?? changeSides(change);
    const file = change.movedTo ?? change.path;
    const name = baseName(file);
    await vscode.commands.executeCommand(
      'vscode.diff',
      withOrigin(this.sameUri(name, before), { threadId, file }),
      withOrigin(this.sameUri(name, after), { threadId, file }),
      `${plain(name)} (Codex's edit)`,
      { viewColumn: codeColumn() },
    );
  }

  /** Follows web addresses and file paths, and nothing else: a `command:` link is just a file that does not exist. */
  async openLink(href: string, cwd: string | null, threadId?: string): Promise<void> {
    if (/^(https?|mailto):/i.test(href)) return void (await vscode.env.openExternal(vscode.Uri.parse(href)));
    const [, target = '', line, column] = /^(.*?)(?:(?::|#L)(\d+)(?:(?::|C)(\d+))?(?:-L?[\dC]+)?)?$/s.exec(href) ?? [];
    const file = path.resolve(cwd ?? '/', target.startsWith('file:') ? fileURLToPath(target) : untildify(target));
    const uri = vscode.Uri.file(file);
    if (await exists(file, 'folder')) return vscode.commands.executeCommand('revealInExplorer', uri);
    if (!(await exists(file, 'file'))) throw new Error(`There is no file ${file}.`);
    const at = new vscode.Position(Math.max(0, Number(line ?? 1) - 1), Math.max(0, Number(column ?? 1) - 1));
    if (threadId) this.openers.set(uri.toString(), threadId);
    const selection = line ? new vscode.Range(at, at) : undefined;
    await vscode.commands.executeCommand('vscode.open', uri, { selection, viewColumn: codeColumn() });
  }

  openerOf(uri: vscode.Uri): string | undefined {
    return this.openers.get(uri.toString());
  }

  dispose(): void {
    this.closings.dispose();
    this.registration.dispose();
  }

  /** A text that is opened again gets the URI that it had, and so its tab. */
  private sameUri(name: string, text: string): vscode.Uri {
    return this.uriOf(name, text, [...this.texts].find(([, known]) => known === text)?.[0]);
  }
}

/** Codex records only hunks. While they still fit the file, they can be shown in place. */
async function wholeFileSides(
  change: FileChange,
  cwd: string | null,
): Promise<{ before: string; after: string } | null> {
  if (change.kind !== 'update') return null;
  try {
    const [patch] = parsePatch(change.diff);
    if (!patch?.hunks.length) return null;
    const now = await readFile(path.resolve(cwd ?? '/', change.movedTo ?? change.path), 'utf8');
    const before = applyPatch(now, reversePatch(patch));
    if (before !== false) return { before, after: now };
    const after = applyPatch(now, patch);
    return after === false ? null : { before: now, after };
  } catch {
    return null;
  }
}
