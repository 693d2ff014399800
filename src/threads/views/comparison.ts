import { Lanes } from '../../base/lanes';
import { messageOf } from '../../base/log';
import { Signal } from '../../base/signal';
import { type Attempt, type ChangedFile, type ComparisonView, outcomeOf } from '../../model/forks/comparison';
import type { CountedChange } from '../../model/forks/snapshot';
import type { ThreadView } from '../../model/thread/threadView';
import type { Turn } from '../../model/transcript/transcript';
import type { Files } from '../tasks/files';
import type { WatchedThread } from './watchedThread';

function toFile({ path, before, after, lines, from }: CountedChange): ChangedFile {
  return { path, lines, kind: from ? 'rename' : before && after ? 'update' : after ? 'add' : 'delete' };
}

/** Some forks, followed side by side. It owns the threads that it is given. */
export class Comparison {
  readonly onDidChange = new Signal();
  private readonly files = new Map<string, Attempt['files']>();
  /** By thread, how far it had got when its files were last read. */
  private readonly progress = new Map<string, string>();
  private readonly reading = new Lanes();

  constructor(
    private readonly threads: WatchedThread[],
    private readonly forks: Files,
  ) {
    for (const thread of threads) thread.onDidChange.on(() => this.onDidChange.fire());
  }

  async view(): Promise<ComparisonView> {
    const all = await Promise.all(this.threads.map((thread) => this.read(thread)));
    const source = all[0]?.view.source;
    const shared = source && all.every(({ view }) => view.source?.id === source.id);
    const sameTurn = all.every(({ view }) => view.source?.afterTurn === source?.afterTurn);
    return {
      source: shared ? { id: source.id, title: source.title, afterTurn: sameTurn ? source.afterTurn : null } : null,
      fresh: all.every(({ view }) => !view.source && view.worktree),
      attempts: all.map(({ attempt }) => attempt),
    };
  }

  /** Reads the files again, which the user too can change. */
  refresh(): void {
    this.progress.clear();
    this.onDidChange.fire();
  }

  dispose(): void {
    for (const thread of this.threads) thread.dispose();
  }

  private async read(thread: WatchedThread): Promise<{ view: ThreadView; attempt: Attempt }> {
    const { history } = thread;
    while (history.hasEarlier && history.turns[0]?.inherited === false) await history.loadEarlier();
    const { view, turns } = await thread.snapshot();
    const { id, title, model, status, archived, worktree, task } = view;
    const own = turns.filter((turn) => !turn.inherited);
    this.followFiles(id, own, task);
    const tokens = view.tokens && { all: view.tokens.all, fixes: view.tokens.fixes };
    const files = this.files.get(id) ?? null;
    const outcome = outcomeOf(own);
    outcome.prompt ||= view.messages[0]?.text ?? '';
    return { view, attempt: { id, title, model, status, archived, worktree, task, files, tokens, ...outcome } };
  }

  private followFiles(threadId: string, own: Turn[], task: Attempt['task']): void {
    const last = own.at(-1);
    const ended = last?.items.filter(({ status }) => status !== 'running').length;
    const progress = JSON.stringify([last?.id, last?.status, ended, task?.changes]);
    if (this.progress.get(threadId) === progress) return;
    this.progress.set(threadId, progress);
    if (this.reading.length(threadId) > 1) return;
    void this.reading.run(threadId, async () => {
      const files = await this.forks.forkFiles(threadId).then((changes) => changes.map(toFile), messageOf);
      this.files.set(threadId, files);
      this.onDidChange.fire();
    });
  }
}
