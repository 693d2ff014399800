import * as vscode from 'vscode';
import { messageOf } from '../../model/log';
import { Signal } from '../../model/signal';
import type { ThreadSummary } from '../../model/thread';
import { type Branch, layOut } from '../../model/threadTree';
import type { Threads } from '../../threads/threads';
import type { Attention } from '../attention/attention';
import { Disposables } from '../disposables';
import type { Pins } from '../pins';
import { plain } from '../plainText';
import { withTilde } from '../settings';
import type { Workspace } from '../workspace';
import { spoken } from './spoken';
import { threadIcon, threadLook, threadTooltip } from './threadLook';

const VIEW_ID = 'codexThreads.threads';
const REDRAW_MS = 100;
/** A row is cut at its end, so a longer title would push the state out of sight. */
const TITLE_CHARACTERS = 40;
const MINUTE = 60_000;

/** A row that VS Code has been given. It is also a command's argument, hence `via`, `threadId` and `cwd`. */
interface Row {
  via: 'tree';
  threadId?: string;
  cwd?: string;
  branch: Branch;
  /** The item and the children that VS Code last got, to tell whether it needs them again. */
  drawn?: string;
  children?: Row[];
  parent?: Row;
}

/** Whether the change can move a row. An append to a thread that is already running, within the minute, cannot. */
function moves(before: ThreadSummary | undefined, after: ThreadSummary | undefined): boolean {
  if (!before || !after) return before !== after;
  const minute = ({ updatedAt }: ThreadSummary): number => Math.floor(updatedAt / MINUTE);
  const sameTurn =
    before.lastTurnStatus === after.lastTurnStatus &&
    (after.lastTurnStatus === 'running' || before.updatedAt === after.updatedAt);
  return (
    !sameTurn || before.cwd !== after.cwd || before.archived !== after.archived || minute(before) !== minute(after)
  );
}

/** The sidebar's tree. Only rows that have changed are sent to VS Code again. */
export class ThreadsView implements vscode.TreeDataProvider<Row> {
  private readonly changed = new vscode.EventEmitter<Row[] | undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  readonly view = vscode.window.createTreeView(VIEW_ID, { treeDataProvider: this, showCollapseAll: true });
  /** Fires when the list is complete. */
  readonly onDidList = new Signal();
  private readonly owned = new Disposables();
  private roots: Row[] | undefined;
  private readonly threadRows = new Map<string, Row>();
  private readonly forkTurns = new Map<string, number | null>();
  private laidOut: ReadonlyMap<string, ThreadSummary> = new Map();
  /** VS Code 1.99 can drop the selection when rows are redrawn. */
  private lastSelected: string | undefined;
  private pinned = new Set<string>();
  private stale = { layout: false, threadIds: new Set<string>() };
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly threads: Threads,
    private readonly workspace: Workspace,
    private readonly pins: Pins,
    private readonly attention: Attention,
  ) {
    const clock = setInterval(() => this.view.visible && this.redraw([], true), MINUTE);
    this.owned.add(this.view);
    this.owned.add(new vscode.Disposable(() => clearInterval(clock)));
    this.owned.add(threads.catalog.onDidChange.on((ids) => this.redraw(ids)));
    this.owned.add(threads.outbox.onDidChange.on((id) => this.redraw([id])));
    this.owned.add(workspace.onDidChange.on(() => this.redraw([], true)));
    this.owned.add(attention.onDidChange.on((ids) => ids.length > 0 && this.redraw(ids)));
    this.owned.add(pins.onDidChange.on(() => this.redraw([], true)));
  }

  get selectedThreadId(): string | undefined {
    return this.view.visible ? (this.view.selection[0]?.threadId ?? this.lastSelected) : undefined;
  }

  async refresh(): Promise<void> {
    this.threads.wake();
    await vscode.window.withProgress({ location: { viewId: VIEW_ID } }, () => this.threads.catalog.refresh());
    await vscode.commands.executeCommand('setContext', 'codexThreads.listed', true);
    this.onDidList.fire();
    this.redraw([], true);
  }

  getChildren(row?: Row): Row[] {
    if (row) {
      row.children = this.rowsFor(row, row.children);
      return row.children;
    }
    // Nothing is read until the view is first shown.
    if (!this.roots) this.refresh().catch((error: unknown) => this.say(messageOf(error)));
    this.roots ??= this.rowsFor(undefined, []);
    return this.roots;
  }

  getParent(row: Row): Row | undefined {
    return row.parent;
  }

  /** Moves the selection to a thread that is in view, as the Explorer follows the active file. */
  select(threadId: string): void {
    this.lastSelected = threadId;
    const row = this.threadRows.get(threadId);
    // A row that is being replaced cannot be revealed, which does no harm.
    if (row && this.view.visible) this.view.reveal(row).then(undefined, () => {});
  }

  getTreeItem(row: Row): vscode.TreeItem {
    const item = this.itemOf(row.branch);
    row.drawn = JSON.stringify(item);
    return spoken(item);
  }

  resolveTreeItem(item: vscode.TreeItem, { threadId }: Row): vscode.TreeItem {
    const thread = this.threads.catalog.threads.get(threadId ?? '');
    return thread ? Object.assign(item, { tooltip: threadTooltip(this.threads, thread) }) : item;
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.owned.dispose();
  }

  private say(message: string): void {
    this.view.message = plain(message) || undefined;
  }

  private layOut(): Branch[] {
    const { projects } = this.workspace;
    const { threads, unreadable } = this.threads.catalog;
    this.laidOut = new Map(threads);
    this.pinned = this.pins.ids;
    this.say(
      unreadable > 0 ? `${unreadable} ${unreadable === 1 ? 'file' : 'files'} could not be read. The log says why.` : '',
    );
    if (threads.size === 0) return [];
    return layOut({
      threads,
      workspace: projects.workspace,
      projectOf: (cwd) => projects.of(cwd),
      pinned: this.pinned,
      now: Date.now(),
    });
  }

  private rowsFor(parent: Row | undefined, before: Row[] = []): Row[] {
    const known = new Map(before.map((row) => [row.branch.id, row]));
    return (parent?.branch.children() ?? this.layOut()).map((branch) => {
      const row = Object.assign(
        known.get(branch.id) ?? { via: 'tree' as const },
        { branch, parent },
        argumentOf(branch),
      );
      if (branch.type === 'thread') this.threadRows.set(branch.id, row);
      return row;
    });
  }

  private redraw(threadIds: string[], layout = false): void {
    if (!this.roots) return;
    for (const id of threadIds) this.stale.threadIds.add(id);
    this.stale.layout ||=
      layout || threadIds.some((id) => moves(this.laidOut.get(id), this.threads.catalog.threads.get(id)));
    this.timer ??= setTimeout(() => this.draw(), REDRAW_MS);
  }

  private draw(): void {
    const { layout, threadIds } = this.stale;
    this.stale = { layout: false, threadIds: new Set() };
    this.timer = undefined;
    const rows = layout
      ? []
      : [...threadIds].flatMap((id) => this.threadRows.get(id) ?? []).filter((row) => this.looksDifferent(row));
    if (layout) {
      const before = this.roots ?? [];
      this.threadRows.clear();
      this.roots = this.rowsFor(undefined, before);
      const below = this.roots.flatMap((row) => this.update(row));
      if (sameRows(before, this.roots)) rows.push(...below);
      else this.changed.fire(undefined);
    }
    if (rows.length > 0) this.changed.fire(rows);
  }

  /** Brings a row's unfolded children up to date, and returns the highest rows that changed. */
  private update(row: Row): Row[] {
    const before = row.children;
    row.children = before && this.rowsFor(row, before);
    const below = row.children?.flatMap((child) => this.update(child)) ?? [];
    return this.looksDifferent(row) || !sameRows(before, row.children) ? [row] : below;
  }

  private looksDifferent(row: Row): boolean {
    return row.drawn !== undefined && row.drawn !== JSON.stringify(this.itemOf(row.branch));
  }

  private itemOf(branch: Branch): vscode.TreeItem {
    const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;
    const { id } = branch;
    if (branch.type === 'group') {
      const iconPath = new vscode.ThemeIcon(branch.icon ?? 'history');
      return { id, label: branch.label, description: String(branch.count), iconPath, collapsibleState: Collapsed };
    }
    if (branch.type === 'project') {
      const { name, folder, inWorkspace } = branch.project;
      const place = folder ? plain(withTilde(folder)) : '';
      return {
        id,
        label: plain(name),
        description: inWorkspace
          ? String(branch.count || 'no threads yet')
          : [branch.count, place].filter(Boolean).join(' · '),
        tooltip: place,
        iconPath: new vscode.ThemeIcon(inWorkspace ? 'root-folder' : 'repo'),
        contextValue: folder ? 'project' : undefined,
        collapsibleState: inWorkspace ? Expanded : Collapsed,
      };
    }
    const thread = this.threads.catalog.threads.get(id) ?? branch.thread;
    const look = threadLook(this.threads, thread, this.attention.unread.has(id));
    const pinned = this.pinned.has(id);
    const turn = this.forkTurn(thread);
    return {
      id,
      label: plain(thread.title, TITLE_CHARACTERS),
      description: [...(pinned ? ['pinned'] : []), ...look.words, ...(turn ? [`after turn ${turn}`] : [])].join(' · '),
      iconPath: threadIcon(look),
      contextValue: ['thread', ...look.flags, ...(branch.hasForks ? ['kin'] : []), pinned ? 'pinned' : 'loose'].join(
        ' ',
      ),
      command: {
        command: 'codexThreads.open',
        title: 'Open',
        arguments: [{ threadId: id, via: 'tree', preview: true }],
      },
      collapsibleState: branch.hasForks ? Expanded : branch.hasSubagents ? Collapsed : None,
    };
  }

  /** Found only for rows that are drawn, as it can mean reading the source. */
  private forkTurn({ id, forkedFromId }: ThreadSummary): number | null {
    if (forkedFromId && !this.forkTurns.has(id)) {
      this.forkTurns.set(id, null);
      const found = (turns: number | null): void => {
        this.forkTurns.set(id, turns);
        this.redraw([id]);
      };
      this.threads.home.forkPoint(id).then(
        (point) => found(point?.inheritedTurns ?? null),
        () => found(null),
      );
    }
    return this.forkTurns.get(id) ?? null;
  }
}

function argumentOf(branch: Branch): Pick<Row, 'threadId' | 'cwd'> {
  if (branch.type === 'thread') return { threadId: branch.id };
  return branch.type === 'project' && branch.project.folder ? { cwd: branch.project.folder } : {};
}

function sameRows(a: Row[] = [], b: Row[] = []): boolean {
  return a.length === b.length && a.every((row, index) => row === b[index]);
}
