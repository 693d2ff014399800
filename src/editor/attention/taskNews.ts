// Says once, in one notification, what has become of tasks out of sight, or with the window closed.
import * as vscode from 'vscode';
import type { Signal } from '../../base/signal';
import { Throttle } from '../../base/throttle';
import type { Threads } from '../../threads/threads';
import { runByHand } from '../commands/runByHand';
import { setting } from '../settings';
import { notify } from '../ui/notifications';
import type { Workspace } from '../workspace';

/** Tasks that land together end within this time of each other. */
const GATHER_MS = 1000;

export interface Listener {
  workspace: Workspace;
  memento: vscode.Memento;
  isVisible(threadId: string): boolean;
}

interface Source<News> {
  /** Where the ids of what has been told are kept. It carries the format's version. */
  key: string;
  onDidChange: Signal<string>;
  all(): News[];
  /** Is given each piece once, whether or not it is then said. */
  take?(fresh: News[]): Promise<void>;
  words(unseen: News[]): Promise<{ level: 'info' | 'warning'; text: string }>;
}

export function reportTaskNews<News extends { threadId: string; ids: string[] }>(
  { catalog, files }: Threads,
  { workspace, memento, isVisible }: Listener,
  { key, onDidChange, all, take, words }: Source<News>,
): vscode.Disposable {
  async function tell(): Promise<void> {
    const told = memento.get<string[]>(key, []);
    const ours = all().filter(
      ({ threadId }) => workspace.projects.of(files.taskOf(threadId)?.worktree.folder ?? null).inWorkspace,
    );
    const fresh = ours.filter(({ ids }) => ids.some((id) => !told.includes(id)));
    if (fresh.length === 0) return;
    await memento.update(
      key,
      ours.flatMap(({ ids }) => ids),
    );
    await take?.(fresh);
    const unseen = fresh.filter(({ threadId }) => !isVisible(threadId));
    if (unseen.length === 0 || !setting('notifications')) return;
    await catalog.refresh();
    const { level, text } = await words(unseen);
    if (text) notify(level, text, { 'Open Board': () => runByHand('board') });
  }

  // What could not be told is still on the board.
  const telling = new Throttle(GATHER_MS, () => tell().catch(() => {}));
  telling.request();
  return vscode.Disposable.from(
    telling,
    onDidChange.on(() => telling.request()),
  );
}
