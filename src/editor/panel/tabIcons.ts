import fs from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { processExists } from '../../base/process/processExists';
import { tabIconOf } from '../../model/board/stand';
import type { Attention, Overview, Threads } from '../../threads/threads';
import type { Panels } from './panels';

/**
 * Gives each thread's tab the icon of its state. After a reload, VS Code draws a background tab with the icon that it had,
 * and no API can reach it until it is shown. So the icons are copies that end with the window, and never outlive their fact.
 */
export function showTabIcons(
  views: Threads['views'],
  overview: Overview,
  attention: Attention,
  panels: Panels,
  { extensionPath, globalStorageUri }: vscode.ExtensionContext,
): vscode.Disposable {
  const media = path.join(extensionPath, 'media');
  const copies = path.join(globalStorageUri.fsPath, 'tab-icons');
  const own = path.join(copies, String(process.pid));
  const remove = (folder: string): void => fs.rmSync(folder, { recursive: true, force: true });
  const drawn = new WeakMap<vscode.WebviewPanel, string>();

  function fileOf(state: string): string {
    if (state === 'idle') return path.join(media, 'icon.png');
    if (!fs.existsSync(own)) fs.cpSync(path.join(media, 'states'), own, { recursive: true });
    return path.join(own, `${state}.svg`);
  }

  function draw(): void {
    for (const { tab, threadId } of panels.tabs.all) {
      const state = tabIconOf(views.factsOf(threadId, attention));
      if (drawn.get(tab) !== state) tab.iconPath = vscode.Uri.file(fileOf(state));
      drawn.set(tab, state);
    }
  }

  for (const pid of fs.existsSync(copies) ? fs.readdirSync(copies) : [])
    if (!processExists(Number(pid))) remove(path.join(copies, pid));
  return vscode.Disposable.from(panels.onDidChange.on(draw), overview.onDidChange.on(draw), {
    dispose: () => remove(own),
  });
}
