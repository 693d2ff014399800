import type * as vscode from 'vscode';
import { hasNews, type PullView } from '../../model/pulls/pullRequest';
import { newsSentence } from '../../model/pulls/pullWords';
import type { Threads } from '../../threads/threads';
import type { ThreadChoice } from '../commands/threadChoice';
import { type Listener, reportTaskNews } from './taskNews';

function wordsFor(pull: PullView): string | null {
  if (pull.state !== 'open') return `Pull request #${pull.number} was ${pull.state}`;
  return hasNews(pull) ? newsSentence(pull) : null;
}

/** Tells what has become of pull requests. */
export function reportPulls(threads: Threads, choice: ThreadChoice, listener: Listener): vscode.Disposable {
  const { pulls, tasks } = threads;
  return reportTaskNews(threads, listener, {
    key: 'pullsTold.v1',
    onDidChange: tasks.views.onDidChange,
    all: () => pulls.news(),
    async words(unseen) {
      const views = await Promise.all(
        unseen.map(async ({ threadId }) => ({ threadId, pull: await pulls.view(threadId) })),
      );
      const sentences = views.flatMap(({ threadId, pull }) => {
        const words = wordsFor(pull);
        return words ? `${choice.title(threadId)}: ${words}.` : [];
      });
      return { level: views.some(({ pull }) => hasNews(pull)) ? 'warning' : 'info', text: sentences.join(' ') };
    },
  });
}
