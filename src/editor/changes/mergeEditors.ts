import fs from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { isWithin, pathKey } from '../../base/disk/pathKey';
import { exists } from '../../base/disk/userPath';
import { Disposables } from '../../base/disposables';
import type { Conflict } from '../../model/forks/snapshot';
import type { Files, Resolution } from '../../threads/threads';
import { runByHand } from '../commands/runByHand';
import { finishButton } from '../ui/finishButton';
import { notify } from '../ui/notifications';
import type { Diffs } from './diffs';

type Apply = (threadId: string, name: string, resolution: Resolution) => Promise<unknown>;

/** A save that has not ended by then has failed, and VS Code's own question about the unsaved file takes over. */
const SAVE_WAIT_MS = 15_000;
const SAVE_PAUSE_MS = 250;

/**
 * VS Code drops a save that arrives while an automatic one is being prepared. That one can be of an earlier text, so
 * neither its event nor `isDirty` tells that all is saved. Only the result of a save does.
 */
async function save(draft: vscode.Uri): Promise<void> {
  const document = vscode.workspace.textDocuments.find(({ uri }) => uri.toString() === draft.toString());
  const end = Date.now() + SAVE_WAIT_MS;
  while (document && !(await document.save()) && Date.now() < end) await sleep(SAVE_PAUSE_MS);
}

/** The API has no type for a merge editor's tab. */
function resultOf({ input }: vscode.Tab): vscode.Uri | undefined {
  return input instanceof Object && 'result' in input && input.result instanceof vscode.Uri ? input.result : undefined;
}

/**
 * Opens conflicts in VS Code's merge editor. That editor replaces a conflict with the base's text until it is handled,
 * and saves as it goes, so it works on a draft in our storage. The user's file changes only when the merge is completed.
 * A draft's path says what it is for, which lets it outlast a reload: `<thread>/<yours>-<incoming>/<the file's path>`.
 */
export class MergeEditors {
  private readonly owned = new Disposables();
  private completing = false;

  constructor(
    private readonly folder: string,
    private readonly files: Files,
    private readonly diffs: Diffs,
    private readonly apply: Apply,
  ) {
    const { tabGroups } = vscode.window;
    const look = { id: 'merge', key: 'merging', name: 'Merge', label: 'Complete Merge', command: 'completeMerge' };
    const tooltip = 'Your file changes only when you complete the merge';
    const button = this.owned.add(finishButton({ ...look, tooltip }, () => this.active));
    this.owned.add(tabGroups.onDidChangeTabGroups(button.update));
    this.owned.add(
      tabGroups.onDidChangeTabs(({ closed }) => {
        button.update();
        for (const draft of closed.flatMap((tab) => this.draftOf(tab) ?? [])) if (!this.completing) this.offer(draft);
      }),
    );
  }

  async open(threadId: string, store: string, { path: name, before, after }: Conflict): Promise<void> {
    const { ours, text } = await this.files.markConflict(threadId, name);
    const draft = path.join(this.folder, threadId, `${ours.id}-${after?.id.slice(0, 8)}`, name);
    await fs.mkdir(path.dirname(draft), { recursive: true, mode: 0o700 });
    // The markers make the editor merge the rest itself. A draft that is there already holds the user's progress.
    if (!(await exists(draft, 'file'))) await fs.writeFile(draft, text, { mode: 0o600 });
    // VS Code has no public command for its merge editor. This is the one that its Git extension runs.
    await vscode.commands.executeCommand('_open.mergeEditor', {
      base: this.diffs.uriOf(store, name, before),
      input1: { uri: this.diffs.uriOf(store, name, after), title: 'Incoming' },
      input2: { uri: this.diffs.uriOf(store, name, ours), title: 'Yours' },
      output: vscode.Uri.file(draft),
    });
  }

  /** VS Code asks first if a conflict is still unhandled, and then saves and closes the editor. */
  async complete(): Promise<void> {
    const draft = this.active;
    if (!draft) throw new Error('No merge of a kept fork is open.');
    this.completing = true;
    try {
      await save(draft);
      if (this.active?.toString() !== draft.toString()) return;
      const outcome = await vscode.commands.executeCommand<{ successful: boolean } | undefined>(
        'mergeEditor.acceptMerge',
      );
      if (outcome?.successful) await this.use(draft);
    } finally {
      this.completing = false;
    }
  }

  dispose(): void {
    this.owned.dispose();
  }

  private get active(): vscode.Uri | undefined {
    const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
    return tab && this.draftOf(tab);
  }

  private draftOf(tab: vscode.Tab): vscode.Uri | undefined {
    const result = resultOf(tab);
    return result && isWithin(pathKey(result.fsPath), pathKey(this.folder)) ? result : undefined;
  }

  /** VS Code's own Complete Merge cannot be told from closing the tab. */
  private offer(draft: vscode.Uri): void {
    const [threadId, , ...names] = this.partsOf(draft);
    const name = names.join('/');
    const text = `The merge's result is not in your ${name} yet. Reopen it, and choose Complete Merge in the status bar.`;
    notify('info', text, { Reopen: () => runByHand('resolveConflicts', { threadId, path: name }) });
  }

  private async use(draft: vscode.Uri): Promise<void> {
    const [threadId = '', sides = '', ...names] = this.partsOf(draft);
    const [from = '', incoming = ''] = sides.split('-');
    await this.apply(threadId, names.join('/'), { from, incoming, content: await fs.readFile(draft.fsPath) });
    await fs.rm(draft.fsPath, { force: true });
  }

  private partsOf(draft: vscode.Uri): string[] {
    return path.relative(this.folder, draft.fsPath).split(path.sep);
  }
}
