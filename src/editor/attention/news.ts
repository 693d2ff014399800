import * as vscode from 'vscode';
import { messageOf } from '../../base/log';
import { Throttle } from '../../base/throttle';
import { newsWords, threadsOf } from '../../model/thread/newsWords';
import type { Attention, Threads } from '../../threads/threads';
import { runByHand } from '../commands/runByHand';
import type { ThreadChoice } from '../commands/threadChoice';
import type { Panels } from '../panel/panels';
import { setting } from '../settings';
import { type Buttons, notify } from '../ui/notifications';

/** The turns of a server that has died are found to be cut off within this time of each other. */
const GATHER_MS = 1000;

/** Says, in one notification, what happened while the window was closed, and later which turns a crash has cut off. */
export class NewsNotice {
  /** Resolves to the threads whose requests the first notification has named. */
  readonly named: Promise<string[]>;
  private readonly owned: vscode.Disposable;

  constructor(
    private readonly threads: Threads,
    private readonly attention: Attention,
    private readonly choice: ThreadChoice,
    private readonly panels: Panels,
    log: vscode.LogOutputChannel,
  ) {
    const tell = (first: boolean): Promise<string[]> =>
      this.tell(first).catch((error: unknown) => {
        log.warn(messageOf(error));
        return [];
      });
    this.named = tell(true);
    const later = new Throttle(GATHER_MS, () => this.named.then(() => tell(false)));
    this.owned = vscode.Disposable.from(later, threads.views.onNews.on(later.request));
  }

  dispose(): void {
    this.owned.dispose();
  }

  private async tell(onReturn: boolean): Promise<string[]> {
    const all = await this.threads.views.news();
    this.attention.markUnread([...all.completed, ...all.failed]);
    const { backlog, files } = this.threads;
    // The backlog's summary tells of its own tasks.
    const isOther = (id: string): boolean => backlog.find(files.taskOf(id)?.id ?? '')?.isTold !== false;
    const ended = { completed: all.completed.filter(isOther), failed: all.failed.filter(isOther) };
    const news = { ...all, ...ended, waiting: onReturn ? all.waiting.filter(isOther) : [] };
    const ids = threadsOf(news);
    if (ids.length === 0 || !setting('notifications')) return onReturn ? all.waiting.filter((id) => !isOther(id)) : [];
    const show = async (): Promise<unknown> => {
      const among = ids.flatMap((id) => this.threads.catalog.threads.get(id) ?? []);
      return this.panels.open(ids.length > 1 ? await this.choice.pick('Open a thread', among) : String(ids[0]));
    };
    const [only, ...others] = news.cutOff;
    const going: Buttons =
      others.length > 0
        ? { 'Continue All': () => runByHand('continueAll') }
        : { Continue: () => runByHand('continue', { threadId: only }) };
    const words = newsWords(news, (id) => this.choice.title(id));
    const level = ids.length === news.completed.length ? 'info' : 'warning';
    const buttons = {
      ...(only && vscode.workspace.isTrusted ? going : {}),
      'Open Thread': () => show().catch(() => {}),
    };
    notify(level, onReturn ? `While you were away, ${words}` : words, buttons);
    return onReturn ? all.waiting : [];
  }
}
