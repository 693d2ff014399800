import type * as vscode from 'vscode';
import { landingNews, newsKey } from '../../model/forks/landingWords';
import { messageKey } from '../../model/forks/landSheet';
import type { Threads } from '../../threads/threads';
import type { ThreadChoice } from '../commands/threadChoice';
import { type Listener, reportTaskNews } from './taskNews';

const RECENT_MS = 7 * 86_400_000;

/** Tells which landings have ended or come to wait. */
export function reportLandings(threads: Threads, choice: ThreadChoice, listener: Listener): vscode.Disposable {
  const { landings, messages } = threads;
  return reportTaskNews(threads, listener, {
    key: 'landingsTold.v1',
    onDidChange: landings.onDidChange,
    all: () =>
      landings.all().flatMap(({ threadId, landing }) => {
        // The backlog's summary tells of those that nobody chose.
        const id = !landing.isUnattended && Date.now() - landing.at < RECENT_MS && newsKey(landing);
        return id ? { threadId, landing, ids: [id] } : [];
      }),
    async take(fresh) {
      for (const { threadId, landing } of fresh)
        if (landing.stage.type === 'landed')
          await messages.drafts.update(messageKey(threadId), ({ text }) =>
            text === landing.message ? { text: '' } : {},
          );
    },
    async words(unseen) {
      const each = unseen.map(({ threadId, landing }) => ({
        landing,
        title: choice.title(threadId),
        reason: landings.reasonOf(landing),
      }));
      const level = unseen.every(({ landing }) => landing.stage.type === 'landed') ? 'info' : 'warning';
      return { level, text: landingNews(each) };
    },
  });
}
