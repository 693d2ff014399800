import fs from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { processExists } from '../../base/process/processExists';
import { tabIconOf } from '../../model/board/stand';
import type { Attention, Overview, Threads } from '../../threads/threads';
import type { Panels } from './panels';

/** A tab that has not been shown for this long after its window ended has no icon. */
const KEPT_MS = 30 * 86_400_000;

/**
 * Gives each thread's tab the icon of its state. After a reload, VS Code draws a background tab with the icon that it had,
 * and no API can reach it until it is shown. So the icons are copies, which all become the plain one as the window ends.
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
  let isCopied = false;
  const drawn = new WeakMap<vscode.WebviewPanel, string>();

  function fileOf(state: string): string {
    if (state === 'idle') return path.join(media, 'icon.png');
    if (!isCopied) fs.cpSync(path.join(media, 'states'), own, { recursive: true });
    isCopied = true;
    return path.join(own, `${state}.svg`);
  }

  function draw(): void {
    for (const { tab, threadId } of panels.tabs.all) {
      const state = tabIconOf(views.factsOf(threadId, attention));
      if (drawn.get(tab) !== state) tab.iconPath = vscode.Uri.file(fileOf(state));
      drawn.set(tab, state);
    }
  }

  function makePlain(folder: string): void {
    // Every window leaves such copies, so they are the small drawing and not the picture.
    const svg = fs.readFileSync(path.join(media, 'threads.svg'), 'utf8').replaceAll('currentColor', '#888');
    for (const name of fs.readdirSync(folder)) fs.writeFileSync(path.join(folder, name), svg);
  }

  /** A window that was killed has left its states. Icons are no reason to fail, as on a full disk. */
  function retire(folder: string): void {
    try {
      const { mtimeMs, size } = fs.statSync(path.join(folder, 'running.svg'));
      if (size === fs.statSync(path.join(media, 'states', 'running.svg')).size) makePlain(folder);
      else if (mtimeMs < Date.now() - KEPT_MS) fs.rmSync(folder, { recursive: true, force: true });
    } catch {}
  }

  for (const pid of fs.existsSync(copies) ? fs.readdirSync(copies) : [])
    if (!processExists(Number(pid))) retire(path.join(copies, pid));
  return vscode.Disposable.from(panels.onDidChange.on(draw), overview.onDidChange.on(draw), {
    dispose: () => retire(own),
  });
}
