import * as vscode from 'vscode';
import { Throttle } from '../../base/throttle';
import { hasNews, type PullView } from '../../model/pulls/pullRequest';
import { newsSentence } from '../../model/pulls/pullWords';
import type { Threads } from '../../threads/threads';
import { runByHand } from '../commands/runByHand';
import type { ThreadChoice } from '../commands/threadChoice';
import { setting } from '../settings';
import { notify } from '../ui/notifications';
import type { Workspace } from '../workspace';

/** The key carries the format's version. */
const TOLD = 'pullsTold.v1';
const GATHER_MS = 1000;

function wordsFor(pull: PullView): string | null {
  if (pull.state !== 'open') return `Pull request #${pull.number} was ${pull.state}`;
  return hasNews(pull) ? newsSentence(pull) : null;
}

/** Says once, in one notification, what has become of pull requests out of sight, or with the window closed. */
export function reportPulls(
  { catalog, files, pulls, tasks }: Threads,
  choice: ThreadChoice,
  workspace: Workspace,
  memento: vscode.Memento,
  isVisible: (threadId: string) => boolean,
): vscode.Disposable {
  async function tell(): Promise<void> {
    const told = memento.get<string[]>(TOLD, []);
    const ours = pulls
      .news()
      .filter(({ threadId }) => workspace.projects.of(files.taskOf(threadId)?.worktree.folder ?? null).inWorkspace);
    const fresh = ours.filter(({ ids }) => ids.some((id) => !told.includes(id)));
    if (fresh.length === 0) return;
    await memento.update(
      TOLD,
      ours.flatMap(({ ids }) => ids),
    );
    const unseen = fresh.filter(({ threadId }) => !isVisible(threadId));
    if (unseen.length === 0 || !setting('notifications')) return;
    await catalog.refresh();
    const views = await Promise.all(
      unseen.map(async ({ threadId }) => ({ threadId, pull: await pulls.view(threadId) })),
    );
    const sentences = views.flatMap(({ threadId, pull }) => {
      const words = wordsFor(pull);
      return words ? `${choice.title(threadId)}: ${words}.` : [];
    });
    const level = views.some(({ pull }) => hasNews(pull)) ? 'warning' : 'info';
    if (sentences.length > 0) notify(level, sentences.join(' '), { 'Open Board': () => runByHand('board') });
  }

  // What could not be told is still on the board.
  const telling = new Throttle(GATHER_MS, () => tell().catch(() => {}));
  telling.request();
  return vscode.Disposable.from(
    telling,
    tasks.views.onDidChange.on(() => telling.request()),
  );
}
