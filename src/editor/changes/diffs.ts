import { createHash } from 'node:crypto';
import path from 'node:path';
import * as vscode from 'vscode';
import { exists } from '../../base/disk/userPath';
import { type OwnDifference, othersWords, unknownWords } from '../../model/forks/authorship';
import { type Change, type Conflict, type Entry, MAX_FILE_MEGABYTES, someOf } from '../../model/forks/snapshot';
import type { Files } from '../../threads/threads';
import { focusCodeColumn } from '../ui/columns';
import { withOrigin } from '../ui/documentOrigin';
import type { Documents } from '../ui/documents';
import { notify } from '../ui/notifications';
import { plain } from '../ui/plainText';

export const SCHEME = 'codex-threads-snapshot';

export function uriOf(store: string, name: string, entry: Pick<Entry, 'id'> | null): vscode.Uri | undefined {
  return entry ? vscode.Uri.from({ scheme: SCHEME, path: `/${name}`, query: `${store}/${entry.id}` }) : undefined;
}

/**
 * The left side of a review. It has the path of the real file, since VS Code takes a diff between two paths for a rename.
 */
export function oldSideOf(
  threadId: string,
  root: string,
  name: string,
  { store, id }: { store: string; id: string },
): vscode.Uri {
  const { path: full } = vscode.Uri.file(path.join(root, name));
  return withOrigin(vscode.Uri.from({ scheme: SCHEME, path: full, query: `${store}/${id}` }), {
    threadId,
    file: name,
    isOld: true,
  });
}

/** Stands for the side of a diff that has no file. */
export function emptySideOf(threadId: string, name: string): vscode.Uri {
  return withOrigin(vscode.Uri.from({ scheme: SCHEME, path: `/${name}` }), { threadId });
}

/** Says what a diff leaves out for being another's, and what in it is not known to be the thread's. */
export function mentionAuthors({ shares }: Pick<OwnDifference, 'shares'>): void {
  if (!shares) return;
  const doubt = shares.unknown.length > 0 ? [unknownWords(shares.unknown)] : [];
  const words = [...doubt, ...othersWords(shares, 'are not shown')];
  if (words.length > 0) notify('info', words.join(' '));
}

/** The threads whose files are on each side of a diff. */
interface Sides {
  before: string;
  after: string;
}

/** A file system and not a text provider, so that VS Code itself deals with images and encodings. */
function snapshotFiles(files: Files): vscode.FileSystemProvider {
  const readFile = async (uri: vscode.Uri): Promise<Uint8Array> => {
    const [store = '', id = ''] = uri.query.split('/');
    return uri.query ? files.read(store, id) : new Uint8Array();
  };
  const refuse = (uri: vscode.Uri): never => {
    throw vscode.FileSystemError.NoPermissions(uri);
  };
  return {
    readFile,
    stat: async (uri) => ({ type: vscode.FileType.File, ctime: 0, mtime: 0, size: (await readFile(uri)).length }),
    onDidChangeFile: new vscode.EventEmitter<vscode.FileChangeEvent[]>().event,
    watch: () => vscode.Disposable.from(),
    readDirectory: () => [],
    createDirectory: refuse,
    writeFile: refuse,
    delete: refuse,
    rename: refuse,
  };
}

/** Goes by the label, to which VS Code adds a count. A tab is good only until the next `await`, as VS Code may make it anew. */
export function diffTabs(title: string): vscode.Tab[] {
  const shown = plain(title, 120);
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  return tabs.filter(({ label }) => label === shown || label.startsWith(`${shown} (`));
}

/** `vscode.changes` makes a new tab each time. This command, which the Git extension uses, goes to the tab that has the same source. */
async function openDiffs(
  title: string,
  resources: { originalUri?: vscode.Uri; modifiedUri?: vscode.Uri }[],
): Promise<void> {
  const sides = resources.map(({ originalUri, modifiedUri }) => `${originalUri} ${modifiedUri}`);
  const id = createHash('sha256')
    .update(JSON.stringify([title, sides]))
    .digest('hex');
  const multiDiffSourceUri = vscode.Uri.from({ scheme: 'multi-diff-editor', path: id });
  await focusCodeColumn(diffTabs(title)[0]?.group.viewColumn);
  const options = { title: plain(title, 120), multiDiffSourceUri, resources };
  await vscode.commands.executeCommand('_workbench.openMultiDiffEditor', options);
}

/** Shows snapshots in VS Code's diff and merge editors. */
export class Diffs {
  private readonly registration: vscode.Disposable;

  constructor(
    files: Files,
    private readonly documents: Documents,
  ) {
    const options = { isReadonly: true, isCaseSensitive: true };
    this.registration = vscode.workspace.registerFileSystemProvider(SCHEME, snapshotFiles(files), options);
  }

  /** All of it, or the one file that is named. */
  async show(
    title: string,
    { store, changes, oversized, approximate, shares }: OwnDifference,
    sides: Sides,
    only?: string,
  ): Promise<void> {
    const shown = changes.filter((change) => only === undefined || change.path === only);
    if (oversized.length > 0 && only === undefined)
      notify('info', `Not compared, for being over ${MAX_FILE_MEGABYTES} MB: ${someOf(oversized)}.`);
    if (only === undefined) mentionAuthors({ shares });
    const doubt = approximate ? ' A snapshot was taken late, so it may hide changes that were made.' : '';
    if (shown.length === 0) notify('info', `${title}: no files differ.${doubt}`);
    else await this.showChanges(approximate ? `${title} (approximate)` : title, store, shown, sides);
  }

  async showChanges(title: string, store: string, changes: Change[], sides: Sides): Promise<void> {
    const side = (name: string, entry: Entry | null, threadId: string): vscode.Uri | undefined => {
      const uri = uriOf(store, name, entry);
      return uri && withOrigin(uri, { threadId });
    };
    const rows = changes.map(({ path: name, before, after }) => ({
      originalUri: side(name, before, sides.before),
      modifiedUri: side(name, after, sides.after),
    }));
    await openDiffs(title, rows);
  }

  /** The right side is the files themselves, which can be edited there and follow what is written to them. */
  async showLive(title: string, store: string, root: string, changes: Change[], threadId: string): Promise<void> {
    const rows = changes.map(({ path: name, before, after }) => ({
      originalUri: before ? oldSideOf(threadId, root, name, { store, id: before.id }) : undefined,
      modifiedUri: after ? vscode.Uri.file(path.join(root, name)) : undefined,
    }));
    await openDiffs(title, rows);
    await vscode.commands.executeCommand('workbench.action.keepEditor');
  }

  async close(title: string): Promise<void> {
    await vscode.window.tabGroups.close(diffTabs(title));
  }

  /** A side that has no file is shown as an empty text. */
  uriOf(store: string, name: string, entry: Entry | null): vscode.Uri {
    return uriOf(store, name, entry) ?? this.documents.uriOf(name, '');
  }

  /** Shows the incoming file beside the user's, or whichever of the two there is. `onDisk` is one that no snapshot holds. */
  async showConflict(store: string, root: string, { path: name, after }: Conflict, onDisk?: string): Promise<void> {
    const file = vscode.Uri.file(path.join(root, name));
    const theirs = onDisk ? vscode.Uri.file(onDisk) : uriOf(store, name, after);
    const ours = (await exists(file.fsPath, 'file')) ? file : undefined;
    await focusCodeColumn();
    if (theirs && ours)
      await vscode.commands.executeCommand('vscode.diff', theirs, ours, `${plain(name)} (incoming ↔ yours)`);
    else if (theirs ?? ours) await vscode.commands.executeCommand('vscode.open', theirs ?? ours);
  }

  dispose(): void {
    this.registration.dispose();
  }
}
