import { createHash } from 'node:crypto';
import * as vscode from 'vscode';
import * as z from 'zod/mini';
import { nameIn } from '../../base/disk/nameIn';
import { Disposables } from '../../base/disposables';
import { Signal } from '../../base/signal';
import { type Difference, MAX_FILE_MEGABYTES, someOf } from '../../model/forks/snapshot';
import type { Threads } from '../../threads/threads';
import { type Diffs, diffTabs, mentionAuthors } from '../changes/diffs';
import { notify } from '../ui/notifications';
import { plain } from '../ui/plainText';
import { CurrentReview } from './currentReview';

/** The key carries the format's version. */
const OPEN = 'reviews.v1';
const Open = z.array(
  z.object({
    threadId: z.string(),
    title: z.string(),
    root: z.string(),
    paths: z.array(z.string()),
    stamp: z.string(),
  }),
);
type Review = z.infer<typeof Open>[number];

/** Which files there are, and what each is compared with. VS Code follows their content by itself. */
function stampOf({ changes }: Difference): string {
  return createHash('sha256')
    .update(JSON.stringify(changes.map(({ path: name, before, after }) => [name, before?.id, !after])))
    .digest('hex');
}

/** The tabs that show all of a thread's changes. VS Code restores them after a reload, but cannot add a file to one. */
export class OpenReviews {
  /** Fires when files outside the worktrees have come under review. */
  readonly onDidChange = new Signal();
  /** The review that the list shows. */
  readonly current: CurrentReview;
  private readonly owned = new Disposables();
  /** The threads whose tab may lack a file. */
  private readonly stale = new Set<string>();
  private readonly offered = new Map<string, string>();

  constructor(
    private readonly threads: Threads,
    private readonly diffs: Diffs,
    private readonly memento: vscode.Memento,
  ) {
    this.current = this.owned.add(new CurrentReview(threads, memento));
    this.owned.add(this.current.onDidChangeFiles.on(() => this.onDidChange.fire()));
    const mark = (ids: string[]): void => {
      for (const { threadId } of this.all) if (ids.includes(threadId)) this.stale.add(threadId);
      this.follow([]);
    };
    this.owned.add(threads.catalog.onDidChange.on(mark));
    this.owned.add(threads.files.keepStates.onDidChange.on((id) => mark([id])));
    this.owned.add(vscode.window.tabGroups.onDidChangeTabs(({ changed }) => this.follow(changed)));
  }

  /** The thread in whose open review this file is. */
  ownerOf(file: string): string | undefined {
    const has = ({ root, paths }: Review): boolean => paths.includes(nameIn(root, file));
    return (
      this.all.findLast((review) => has(review) && this.tabOf(review))?.threadId ??
      (this.current.fileAt(file) && this.current.threadId)
    );
  }

  /** Whether the tab in use shows all of this thread's changes. */
  isInUse(threadId: string): boolean {
    const tab = this.all.flatMap((review) => (review.threadId === threadId && this.tabOf(review)) || [])[0];
    return Boolean(tab?.isActive && tab.group.isActive);
  }

  async open(threadId: string): Promise<Difference> {
    const { catalog, files } = this.threads;
    const { root, ...difference } = await files.liveChanges(threadId);
    const { store, changes, oversized } = difference;
    const name = `Review “${plain(catalog.title(threadId), 40)}”`;
    if (root === null || changes.length === 0) {
      await this.diffs.show(name, difference, { before: threadId, after: threadId });
      return difference;
    }
    if (oversized.length > 0)
      notify('info', `Not shown, for being over ${MAX_FILE_MEGABYTES} MB: ${someOf(oversized)}.`);
    mentionAuthors(difference);
    const others = this.all.filter((review) => review.threadId !== threadId && this.tabOf(review));
    // A tab is known by its title alone.
    const title = others.some((other) => other.title === name) ? `${name} ${threadId.slice(-4)}` : name;
    const oldTitle = this.all.find((review) => review.threadId === threadId)?.title ?? title;
    const review = { threadId, title, root, paths: changes.map((change) => change.path), stamp: stampOf(difference) };
    await this.memento.update(OPEN, [...others, review]);
    await this.diffs.showLive(title, store, root, changes, threadId);
    // Closing it first would ask about unsaved edits, which the new tab now holds too.
    const tabs = [...new Set([oldTitle, title])].flatMap(diffTabs);
    const old = tabs.filter((tab) => !(tab.isActive && tab.group.isActive));
    if (old.length < tabs.length) await vscode.window.tabGroups.close(old, true);
    if (!files.taskOf(threadId)) this.onDidChange.fire();
    return difference;
  }

  dispose(): void {
    this.owned.dispose();
  }

  private get all(): Review[] {
    return Open.safeParse(this.memento.get(OPEN)).data ?? [];
  }

  private tabOf({ title }: Review): vscode.Tab | undefined {
    return diffTabs(title)[0];
  }

  /** A tab is opened afresh as the user turns to it. One that is in view is left alone, as a comment may be half typed. */
  private follow(turnedTo: readonly vscode.Tab[]): void {
    for (const review of this.all) {
      const { threadId } = review;
      const tab = this.stale.has(threadId) ? this.tabOf(review) : undefined;
      if (!tab?.isActive || this.threads.catalog.state(threadId).working) continue;
      this.stale.delete(threadId);
      const refresh = async (): Promise<unknown> => {
        const difference = await this.threads.files.liveChanges(threadId);
        const stamp = stampOf(difference);
        const gained = difference.changes.filter((change) => !review.paths.includes(change.path));
        if (difference.root === null || stamp === review.stamp || difference.changes.length === 0) return;
        if (turnedTo.includes(tab)) return this.open(threadId);
        if (this.offered.get(threadId) === stamp) return;
        this.offered.set(threadId, stamp);
        const what =
          gained.length > 0
            ? `lacks ${someOf(
                gained.map((change) => change.path),
                3,
              )}`
            : 'is out of date';
        return notify('info', `${review.title} ${what}.`, { Refresh: () => this.open(threadId) });
      };
      refresh().catch(() => {});
    }
  }
}
