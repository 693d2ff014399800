import * as vscode from 'vscode';
import { Throttle } from '../../base/throttle';
import { landingNews, newsKey } from '../../model/forks/landingWords';
import { messageKey } from '../../model/forks/landSheet';
import type { Threads } from '../../threads/threads';
import { runByHand } from '../commands/runByHand';
import type { ThreadChoice } from '../commands/threadChoice';
import { setting } from '../settings';
import { notify } from '../ui/notifications';
import type { Workspace } from '../workspace';

/** The key carries the format's version. */
const TOLD = 'landingsTold.v1';
/** Tasks that land together end within this time of each other. */
const GATHER_MS = 1000;
const RECENT_MS = 7 * 86_400_000;

/** Says once, in one notification, which landings have ended or come to wait out of sight, or with the window closed. */
export function reportLandings(
  { catalog, files, landings, messages }: Threads,
  choice: ThreadChoice,
  workspace: Workspace,
  memento: vscode.Memento,
  isVisible: (threadId: string) => boolean,
): vscode.Disposable {
  async function tell(): Promise<void> {
    const told = memento.get<string[]>(TOLD, []);
    const ours = landings.all().filter(({ threadId, landing }) => {
      // The backlog's summary tells of those that nobody chose.
      const isRecent = !landing.isUnattended && newsKey(landing) !== null && Date.now() - landing.at < RECENT_MS;
      return isRecent && workspace.projects.of(files.taskOf(threadId)?.worktree.folder ?? null).inWorkspace;
    });
    const fresh = ours.filter(({ landing }) => !told.includes(newsKey(landing) ?? ''));
    if (fresh.length === 0) return;
    await memento.update(
      TOLD,
      ours.map(({ landing }) => newsKey(landing)),
    );
    for (const { threadId, landing } of fresh)
      if (landing.stage.type === 'landed')
        await messages.drafts.update(messageKey(threadId), ({ text }) =>
          text === landing.message ? { text: '' } : {},
        );
    const unseen = fresh.filter(({ threadId }) => !isVisible(threadId));
    if (unseen.length === 0 || !setting('notifications')) return;
    await catalog.refresh();
    const each = unseen.map(({ threadId, landing }) => ({
      landing,
      title: choice.title(threadId),
      reason: landings.reasonOf(landing),
    }));
    const level = unseen.every(({ landing }) => landing.stage.type === 'landed') ? 'info' : 'warning';
    notify(level, landingNews(each), { 'Open Board': () => runByHand('board') });
  }

  // What could not be told is still on the board.
  const telling = new Throttle(GATHER_MS, () => tell().catch(() => {}));
  telling.request();
  return vscode.Disposable.from(
    telling,
    landings.onDidChange.on(() => telling.request()),
  );
}
