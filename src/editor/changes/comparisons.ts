import * as vscode from 'vscode';
import * as z from 'zod/mini';
import type { Comparison } from '../../threads/threads';
import { FromComparison, type ToComparison } from '../../webview/protocol/messages';
import { runByHand } from '../commands/runByHand';
import { type Feed, type LinkOwner, Page, type PageHost } from '../pages/page';
import { PageTabs } from '../pages/pageTabs';

const Memory = z.object({ threadIds: z.array(z.string()) });

/** One editor tab that shows forks side by side. */
class ComparisonPanel extends Page<FromComparison, ToComparison, Feed<ToComparison> & Comparison> {
  constructor(
    readonly tab: vscode.WebviewPanel,
    host: PageHost,
    readonly threadIds: string[],
  ) {
    super(tab.webview, host, { bundle: 'comparison', updateMs: 100, messages: FromComparison });
    tab.iconPath = vscode.Uri.joinPath(host.extensionUri, 'media', 'icon.png');
    this.owned.add(tab.onDidChangeViewState(() => tab.visible && this.feed?.refresh()));
  }

  protected async handle(message: FromComparison): Promise<unknown> {
    if (message.type === 'runSideBySide')
      return runByHand('runSideBySide', { threadIds: message.threadIds.filter((id) => this.threadIds.includes(id)) });
    if (message.type === 'act') return this.threadIds.includes(message.threadId) && runByHand(message.action, message);
    return this.follow(async () => {
      const comparison = await this.host.threads.views.compare(this.threadIds);
      const update = async (): Promise<ToComparison> => ({ type: 'comparison', view: await comparison.view() });
      return Object.assign(comparison, { update });
    });
  }

  protected ownerOf(threadId = ''): LinkOwner {
    return { threadId, cwd: this.host.threads.catalog.threads.get(threadId)?.cwd ?? null };
  }
}

/** The open comparisons, one for each set of forks. */
export class Comparisons extends PageTabs<ComparisonPanel> {
  constructor(private readonly host: PageHost) {
    super('codexThreads.comparison');
  }

  open(threadIds: string[]): void {
    const known = this.pages.find((panel) => panel.threadIds.toSorted().join() === threadIds.toSorted().join());
    if (known) known.tab.reveal();
    else {
      const areForks = threadIds.some((id) => this.host.threads.catalog.threads.get(id)?.forkedFromId);
      const tab = this.createTab(`Compare ${threadIds.length} ${areForks ? 'Forks' : 'Attempts'}`);
      this.add(new ComparisonPanel(tab, this.host, threadIds));
      this.onDidChange.fire();
    }
  }

  /** The forks of the comparison that this one is in: the one in use, else one in view, else the last one opened. */
  around(threadId: string): string[] | undefined {
    const all = this.pages.filter(({ threadIds }) => threadIds.includes(threadId));
    return (all.find(({ tab }) => tab.active) ?? all.find(({ tab }) => tab.visible) ?? all.at(-1))?.threadIds;
  }

  isVisible(threadId: string): boolean {
    return this.pages.some(({ tab, threadIds }) => tab.visible && threadIds.includes(threadId));
  }

  protected restore(tab: vscode.WebviewPanel, state: unknown): void {
    const threadIds = Memory.safeParse(state).data?.threadIds;
    if (threadIds) this.add(new ComparisonPanel(tab, this.host, threadIds));
    else tab.dispose();
  }
}
