import * as vscode from 'vscode';
import * as z from 'zod/mini';
import { nameIn } from '../../base/disk/nameIn';
import { Disposables } from '../../base/disposables';
import { messageOf } from '../../base/log';
import { Signal } from '../../base/signal';
import { Throttle } from '../../base/throttle';
import type { MendingChange } from '../../model/forks/mending';
import type { ReviewFile, ReviewList } from '../../model/forks/reviewList';
import type { Threads } from '../../threads/threads';

/** The key carries the format's version. */
const CURRENT = 'currentReview.v1';
const Choice = z.object({ threadId: z.string(), sinceReview: z.boolean() });
type Choice = z.infer<typeof Choice>;

const SOON_MS = 100;
/** How often the files of a running turn are read. */
const WORKING_MS = 2000;

/** The thread that this window is reviewing, with its files as they were last read. */
export class CurrentReview {
  readonly onDidChange = new Signal();
  /** Fires only if the list has other paths than before. */
  readonly onDidChangeFiles = new Signal();
  list: ReviewList | null = null;
  mending: MendingChange[] = [];
  /** Why the files could not be read. */
  problem: string | null = null;
  /** Whether anything shows the list. Git is not asked for one that is out of sight. */
  isInSight = (): boolean => false;
  private choice: Choice | undefined;
  private isStale = true;
  private mendingStamp = '';
  private readonly owned = new Disposables();
  private readonly soon = this.owned.add(new Throttle(SOON_MS, () => this.catchUp()));

  constructor(
    private readonly threads: Threads,
    private readonly memento: vscode.Memento,
  ) {
    const { catalog, files, tasks } = threads;
    const { owned } = this;
    this.choice = Choice.safeParse(memento.get(CURRENT)).data;
    const working = owned.add(new Throttle(WORKING_MS, this.soon.request));
    const notice = (id: string | undefined, isUrgent = false): void => {
      if (!id || id !== this.threadId) return;
      this.isStale = true;
      (!isUrgent && catalog.state(id).working ? working : this.soon).request();
    };
    for (const signal of [catalog.onActivity, tasks.views.onDidChange, files.rewinds.onDidChange])
      owned.add(signal.on((id) => notice(id)));
    owned.add(catalog.onDidChange.on((ids) => notice(ids.find((id) => id === this.threadId))));
    owned.add(tasks.seen.onDidChange.on((id) => notice(id, true)));
    owned.add(vscode.workspace.onDidSaveTextDocument(({ uri }) => this.fileAt(uri.fsPath) && notice(this.threadId)));
    owned.add(vscode.window.onDidChangeWindowState(({ focused }) => focused && notice(this.threadId)));
    owned.add(vscode.window.tabGroups.onDidChangeTabs(this.soon.request));
    this.soon.request();
    this.announce();
  }

  get threadId(): string | undefined {
    return this.choice?.threadId;
  }

  /** Its diffs show only what is new to the user. */
  get sinceReview(): boolean {
    return this.choice?.sinceReview ?? false;
  }

  file(name: string | undefined): ReviewFile | undefined {
    return this.list?.files.find(({ path }) => path === name);
  }

  fileAt(file: string): ReviewFile | undefined {
    return this.list?.root ? this.file(nameIn(this.list.root, file)) : undefined;
  }

  begin(list: ReviewList, sinceReview: boolean): void {
    if (list.threadId !== this.threadId) this.mending = [];
    this.choose({ threadId: list.threadId, sinceReview });
    this.show(list);
  }

  close(): void {
    this.choose(undefined);
    this.show(null);
  }

  /** Reads the files now. Null if the review has ended meanwhile. */
  async refresh(): Promise<ReviewList | null> {
    const { threadId } = this;
    if (!threadId) return null;
    this.isStale = false;
    const list = await this.threads.tasks.seen.list(await this.threads.catalog.require(threadId));
    if (threadId !== this.threadId) return null;
    if (list.root === null) this.close();
    else this.show(list);
    return this.list;
  }

  /** Call it when the list may have come into sight. */
  catchUp(): void {
    const { threadId } = this;
    if (!this.isStale || !this.isInSight()) return;
    this.threads.wake();
    this.refresh().catch((error: unknown) => {
      if (threadId === this.threadId) this.show(null, messageOf(error));
    });
  }

  dispose(): void {
    this.owned.dispose();
  }

  private choose(choice: Choice | undefined): void {
    this.choice = choice;
    void this.memento.update(CURRENT, choice);
  }

  private show(list: ReviewList | null, problem: string | null = null): void {
    const pathsOf = (each: ReviewList | null): string => `${each?.threadId} ${each?.files.map(({ path }) => path)}`;
    const isOther = pathsOf(list) !== pathsOf(this.list);
    Object.assign(this, { list, problem });
    this.announce();
    if (isOther) this.onDidChangeFiles.fire();
    if (list) this.readMending(list).catch(() => {});
  }

  private announce(): void {
    const mode = !this.list?.hasEarlier ? 'first' : this.sinceReview ? 'since' : 'everything';
    void vscode.commands.executeCommand('setContext', 'codexThreads.reviewing', this.choice && mode);
    this.onDidChange.fire();
  }

  /** It reads the thread's history, so the list does not wait for it. */
  private async readMending({ threadId, tree }: ReviewList): Promise<void> {
    const stamp = `${threadId} ${tree} ${this.threads.catalog.state(threadId).working}`;
    if (stamp === this.mendingStamp || !this.threads.files.taskOf(threadId)) return;
    this.mendingStamp = stamp;
    const mending = await this.threads.tasks.mendingChanges(threadId);
    if (stamp !== this.mendingStamp || threadId !== this.threadId) return;
    this.mending = mending;
    this.onDidChange.fire();
  }
}
