import * as vscode from 'vscode';
import { Throttle } from '../../base/throttle';
import { type Summary, summaryWords } from '../../model/backlog/view';
import type { Threads } from '../../threads/threads';
import { runByHand } from '../commands/runByHand';
import { setting } from '../settings';
import { notify } from '../ui/notifications';
import type { Workspace } from '../workspace';

/** The key carries the format's version. */
const TOLD = 'backlogTold.v1';
const GATHER_MS = 2000;

interface Told {
  stages: string[];
  news: string[];
}

const newsIn = ({ landed, ready, unchanged, needsYou }: Summary): string[] =>
  Object.entries({ landed, ready, unchanged, needsYou }).flatMap(([kind, tasks]) =>
    tasks.map(({ threadId, title }) => `${kind} ${threadId ?? title}`),
  );

/** Says in one notification what has become of the backlog: as the window opens, and whenever it comes to rest out of sight. */
export function reportBacklog(
  { views, wake }: Threads,
  workspace: Workspace,
  memento: vscode.Memento,
  isBoardInView: () => boolean,
): vscode.Disposable {
  const { backlog } = views;
  let isReturn = true;
  async function tell(): Promise<void> {
    const [told, stages, onReturn] = [memento.get<Told>(TOLD, { stages: [], news: [] }), backlog.untold, isReturn];
    isReturn = false;
    if (stages.every((stage) => stage.endsWith('done') && told.stages.includes(stage))) return;
    wake();
    const isOurs = (cwd: string): boolean => workspace.projects.of(cwd).inWorkspace;
    const { summary } = onReturn ? await backlog.read(isOurs) : backlog.of(isOurs);
    if (!onReturn && summary.working > 0) return;
    const news = newsIn(summary);
    if (JSON.stringify(told) !== JSON.stringify({ stages, news })) await memento.update(TOLD, { stages, news });
    if (news.every((each) => told.news.includes(each)) || (!onReturn && isBoardInView()) || !setting('notifications'))
      return;
    const words = summaryWords(summary);
    notify(summary.needsYou.length > 0 ? 'warning' : 'info', onReturn ? `While you were away, ${words}` : words, {
      'Open Board': () => runByHand('board'),
    });
  }

  // What could not be told is still on the board.
  const telling = new Throttle(GATHER_MS, () => tell().catch(() => {}));
  telling.request();
  return vscode.Disposable.from(telling, backlog.onDidChange.on(telling.request));
}
