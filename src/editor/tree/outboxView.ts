import * as vscode from 'vscode';
import { Disposables } from '../../base/disposables';
import { Throttle } from '../../base/throttle';
import { inert } from '../../base/words/inert';
import { type MessageState, type ShownMessage, WAITING } from '../../model/messages/message';
import { isCancelled } from '../../model/messages/outboxMessage';
import { holdReason, type QueueVerdict } from '../../model/messages/queuePolicy';
import { clockTime } from '../../model/thread/failure';
import type { Threads } from '../../threads/threads';
import { plain } from '../ui/plainText';
import { RowClicks } from './rowClicks';
import { openCommand, spoken } from './treeItem';

const REDRAW_MS = 100;
/** Every message passes through the outbox, and the view must not come and go with each. */
const APPEAR_MS = 1000;
const DRAGGED = 'application/vnd.code.tree.codexthreads.outbox';

/** A row is also a command's argument. */
type Row = { via: 'tree'; threadId: string; messageId?: string; shown?: ShownMessage };

const ICONS: Record<MessageState, vscode.ThemeIcon> = {
  sending: new vscode.ThemeIcon('loading~spin'),
  accepted: new vscode.ThemeIcon('watch'),
  queued: new vscode.ThemeIcon('list-ordered'),
  held: new vscode.ThemeIcon('debug-pause'),
  delivered: new vscode.ThemeIcon('check'),
  notSent: new vscode.ThemeIcon('error', new vscode.ThemeColor('list.errorForeground')),
  unconfirmed: new vscode.ThemeIcon('question', new vscode.ThemeColor('list.warningForeground')),
};

function describe({ state: queue, resumeAt }: QueueVerdict): string {
  if (resumeAt) return `resumes at ${clockTime(resumeAt, Date.now())}`;
  switch (queue.type) {
    case 'flowing':
      return '';
    case 'unattended':
      return 'waiting: nothing is running this thread';
    case 'paused':
      return queue.by === 'user' ? 'paused' : `paused: ${holdReason(queue, Date.now())}`;
    case 'waitingForExec':
      return 'waiting for codex exec to finish';
    case 'setup':
    case 'failed':
      return `held: ${holdReason(queue, Date.now())}`;
  }
}

/** Every message that has not been delivered, across all threads. */
export class OutboxView implements vscode.TreeDataProvider<Row>, vscode.TreeDragAndDropController<Row> {
  readonly dragMimeTypes = [DRAGGED];
  readonly dropMimeTypes = [DRAGGED];
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  /** Never disposed, for the same reason as the view of the threads. */
  private readonly view = vscode.window.createTreeView('codexThreads.outbox', {
    treeDataProvider: this,
    dragAndDropController: this,
  });
  private readonly owned = new Disposables();
  private readonly appearing = this.owned.add(new Throttle(APPEAR_MS, () => this.setShown(this.count > 0)));
  private readonly clicks = this.owned.add(new RowClicks());
  private dragged: Row | undefined;

  constructor(private readonly threads: Threads) {
    const { catalog, messages, queues } = threads;
    const { request } = this.owned.add(new Throttle(REDRAW_MS, () => this.draw()));
    request();
    this.owned.add(queues.onDidChange.on(request));
    this.owned.add(catalog.onDidChange.on((ids) => messages.threadIds().some((id) => ids.includes(id)) && request()));
  }

  getChildren(row?: Row): Row[] {
    const { messages } = this.threads;
    if (row)
      return messages
        .shown(row.threadId)
        .map((shown) => ({ via: 'tree', threadId: row.threadId, messageId: shown.id, shown }));
    return messages
      .threadIds()
      .filter((id) => messages.undelivered(id).length > 0)
      .sort()
      .map((threadId) => ({ via: 'tree', threadId }));
  }

  getTreeItem(row: Row): vscode.TreeItem {
    return this.clicks.lasting(spoken(this.itemOf(row)));
  }

  private itemOf({ threadId, shown }: Row): vscode.TreeItem {
    const { catalog, messages } = this.threads;
    const { working, execRun, queue } = catalog.state(threadId);
    const command = openCommand(threadId);
    if (shown) {
      return {
        id: `${threadId}/${shown.id}`,
        label: plain(shown.text, 24) || 'Image',
        description: plain(shown.label),
        tooltip: inert(
          [shown.label, shown.note, '', shown.text.slice(0, 1000)].filter((line) => line !== null).join('\n'),
        ),
        iconPath: isCancelled(shown) ? new vscode.ThemeIcon('circle-slash') : ICONS[shown.state],
        contextValue: `message ${shown.state}${working && !execRun ? ' steerable' : ''}`,
        command,
      };
    }
    const resets = queue.state.type === 'failed' && queue.state.failure.resetsAt && !queue.resumeAt;
    return {
      id: threadId,
      label: plain(catalog.title(threadId), 60),
      description: plain(describe(queue)),
      iconPath: new vscode.ThemeIcon('comment-discussion'),
      contextValue: `outbox ${messages.undelivered(threadId).some(({ state }) => WAITING.includes(state)) ? queue.state.type : 'empty'}${resets ? ' resets' : ''}`,
      collapsibleState: vscode.TreeItemCollapsibleState.Expanded,
      command,
    };
  }

  handleDrag([row]: readonly Row[]): void {
    this.dragged = row;
  }

  async handleDrop(target: Row | undefined): Promise<void> {
    const { threadId, messageId } = this.dragged ?? {};
    if (!messageId || !target || target.threadId !== threadId) return;
    const waiting = this.threads.messages.undelivered(threadId).filter(({ state }) => WAITING.includes(state));
    const index = Math.max(
      0,
      waiting.findIndex(({ id }) => id === target.messageId),
    );
    await vscode.commands.executeCommand('codexThreads.moveMessage', { via: 'tree', threadId, messageId, index });
  }

  dispose(): void {
    this.view.description = undefined;
    this.owned.dispose();
  }

  private get count(): number {
    const { messages } = this.threads;
    return messages.threadIds().flatMap((id) => messages.undelivered(id)).length;
  }

  private setShown(shown: boolean): void {
    void vscode.commands.executeCommand('setContext', 'codexThreads.undelivered', shown);
  }

  private draw(): void {
    const { count } = this;
    this.view.description = count > 0 ? String(count) : undefined;
    if (count > 0) this.appearing.request();
    else {
      this.appearing.cancel();
      this.setShown(false);
    }
    this.changed.fire(undefined);
  }
}
