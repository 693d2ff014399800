import { setImmediate } from 'node:timers/promises';
import * as vscode from 'vscode';
import { Disposables } from '../../base/disposables';
import { Lane } from '../../base/lanes';
import { messageOf } from '../../base/log';
import { Signal } from '../../base/signal';
import { Throttle } from '../../base/throttle';
import { plural } from '../../base/words/plural';
import type { ThreadSummary } from '../../model/thread/thread';
import { type Branch, layOut, movesRow } from '../../model/tree/threadTree';
import type { Attention, Threads } from '../../threads/threads';
import { plain } from '../ui/plainText';
import type { Workspace } from '../workspace';
import type { Pins } from './pins';
import { RowClicks } from './rowClicks';
import { threadLook, threadTooltip } from './threadLook';
import { attemptsItem, groupItem, projectItem, spoken, threadItem } from './treeItem';

const VIEW_ID = 'codexThreads.threads';
const REDRAW_MS = 100;
/** A row that is redrawn loses its hover, so what a turn is doing is shown at a slower pace. */
const ACTIVITY_MS = 1000;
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

/** The sidebar's tree. Only rows that have changed are sent to VS Code again. */
export class ThreadsView implements vscode.TreeDataProvider<Row> {
  private readonly changed = new vscode.EventEmitter<Row[] | undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  /** Never disposed: VS Code 1.99 does that late and by id, so it would take away the view for the next Codex home. */
  readonly view = vscode.window.createTreeView(VIEW_ID, { treeDataProvider: this, showCollapseAll: true });
  /** Fires when the list is complete. */
  readonly onDidList = new Signal();
  private readonly owned = new Disposables();
  private readonly clicks = this.owned.add(new RowClicks());
  private roots: Row[] | undefined;
  private listed = false;
  private readonly threadRows = new Map<string, Row>();
  private readonly forkTurns = new Map<string, { of: ThreadSummary; turns: number | null }>();
  private laidOut: ReadonlyMap<string, ThreadSummary> = new Map();
  /** VS Code 1.99 can drop the selection when rows are redrawn. */
  private lastSelected: string | undefined;
  /** The row that VS Code last said was selected. */
  private withButtons: string | undefined;
  private pinned = new Set<string>();
  private runningExec = new Set<string>();
  private stale = { layout: false, threadIds: new Set<string>() };
  private readonly drawing = new Lane();
  private readonly redraws = this.owned.add(new Throttle(REDRAW_MS, () => this.drawing.run(() => this.draw())));

  constructor(
    private readonly threads: Threads,
    private readonly workspace: Workspace,
    private readonly pins: Pins,
    private readonly attention: Attention,
  ) {
    const clock = setInterval(() => this.view.visible && this.redraw([], true), MINUTE);
    this.owned.add(new vscode.Disposable(() => clearInterval(clock)));
    this.owned.add(threads.catalog.onDidChange.on((ids) => this.redraw(ids)));
    const active = new Set<string>();
    const activities = this.owned.add(
      new Throttle(ACTIVITY_MS, () => {
        this.redraw([...active]);
        active.clear();
      }),
    );
    this.owned.add(threads.catalog.onActivity.on((id) => active.add(id) && activities.request()));
    this.owned.add(threads.queues.onDidChange.on((id) => this.redraw([id])));
    this.owned.add(threads.views.plans.onDidChange.on((id) => this.redraw([id])));
    this.owned.add(threads.tasks.views.onDidChange.on((id) => this.redraw([id])));
    this.owned.add(threads.files.rewinds.onDidChange.on((id) => this.redraw([id], true)));
    this.owned.add(workspace.onDidChange.on(() => this.redraw([], true)));
    this.owned.add(attention.onDidChange.on((ids) => ids.length > 0 && this.redraw(ids)));
    this.owned.add(
      this.view.onDidChangeSelection(({ selection }) => {
        this.lastSelected = selection[0]?.threadId ?? this.lastSelected;
        const before = this.withButtons;
        this.withButtons = selection[0]?.threadId ?? before;
        this.redraw([before, this.withButtons].flatMap((id) => id ?? []));
      }),
    );
    this.owned.add(pins.onDidChange.on(() => this.redraw([], true)));
  }

  /** A thread that is opened from elsewhere may have no row to move the selection to, which leaves a stale one. */
  get selectedThreadId(): string | undefined {
    const selected = this.view.selection[0]?.threadId ?? this.lastSelected;
    return this.view.visible && selected === this.lastSelected ? selected : undefined;
  }

  async refresh(): Promise<void> {
    this.threads.wake();
    await vscode.window.withProgress({ location: { viewId: VIEW_ID } }, () => this.threads.catalog.refresh());
    this.listed = true;
    this.onDidList.fire();
    this.redraw([], true);
  }

  async getChildren(row?: Row): Promise<Row[]> {
    if (row) {
      row.children = this.rowsFor(row.branch.children(), row, row.children);
      return row.children;
    }
    if (!this.roots) {
      // Nothing is read until the view is first shown.
      this.roots = [];
      const { catalog } = this.threads;
      const listing = this.refresh().catch((error: unknown) => this.say(messageOf(error)));
      await this.drawing.run(async () => {
        // VS Code holds a change back for 200 ms, so the first answer waits for the first threads instead.
        const first = new Promise((resolve) =>
          this.owned.add(catalog.onDidChange.on(() => catalog.threads.size > 0 && resolve(null))),
        );
        if (catalog.threads.size === 0) await Promise.race([first, listing]);
        this.replaceRoots(await this.layOut());
      });
    }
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
    // A new thread's panel opens before its row is drawn.
    if (!row.drawn && row.threadId && row.threadId === this.lastSelected) void this.selectWhenDrawn(row.threadId);
    const item = this.itemOf(row.branch);
    row.drawn = JSON.stringify(item);
    return this.clicks.lasting(spoken(item));
  }

  resolveTreeItem(item: vscode.TreeItem, { threadId }: Row): vscode.TreeItem {
    const thread = this.threads.catalog.threads.get(threadId ?? '');
    return thread ? Object.assign(item, { tooltip: threadTooltip(this.threads, thread) }) : item;
  }

  dispose(): void {
    this.owned.dispose();
  }

  private async selectWhenDrawn(threadId: string): Promise<void> {
    await setImmediate();
    if (this.lastSelected === threadId) this.select(threadId);
  }

  private say(message: string): void {
    this.view.message = plain(message) || undefined;
  }

  private async layOut(): Promise<Branch[]> {
    const { projects } = this.workspace;
    const { threads, unreadable } = this.threads.catalog;
    this.laidOut = new Map(threads);
    this.pinned = this.pins.ids;
    this.runningExec = new Set(
      [...threads.values()].filter((thread) => this.isRunningExec(thread)).map(({ id }) => id),
    );
    this.say(unreadable > 0 ? `${plural(unreadable, 'file')} could not be read. The log says why.` : '');
    // The view also has no rows while the first ones are on their way, which must not read as "no threads".
    void vscode.commands.executeCommand('setContext', 'codexThreads.empty', this.listed && threads.size === 0);
    if (threads.size === 0) return [];
    return layOut({
      threads: threads.values(),
      workspace: projects.workspace,
      projectOf: (cwd) => projects.of(cwd),
      pinned: this.pinned,
      runningExec: this.runningExec,
      groups: this.threads.catalog.groups(),
      starters: this.threads.catalog.starters(),
      backups: this.threads.catalog.backups(),
      tasks: this.threads.files.known().map(({ threadId }) => threadId),
      now: Date.now(),
      pause: setImmediate,
    });
  }

  private isRunningExec(thread: ThreadSummary | undefined): boolean {
    return (
      thread?.kind === 'exec' && thread.lastTurnStatus === 'running' && this.threads.catalog.state(thread.id).working
    );
  }

  private rowsFor(branches: Branch[], parent: Row | undefined, before: Row[] = []): Row[] {
    const known = new Map(before.map((row) => [row.branch.id, row]));
    return branches.map((branch) => {
      const fields = { via: 'tree' as const, branch, parent, ...argumentOf(branch) };
      const row: Row = Object.assign(known.get(branch.id) ?? {}, fields);
      if (row.threadId) this.threadRows.set(row.threadId, row);
      return row;
    });
  }

  private redraw(threadIds: string[], layout = false): void {
    if (!this.roots) return;
    for (const id of threadIds) this.stale.threadIds.add(id);
    const moves = (id: string): boolean => {
      const thread = this.threads.catalog.threads.get(id);
      return movesRow(this.laidOut.get(id), thread) || this.runningExec.has(id) !== this.isRunningExec(thread);
    };
    this.stale.layout ||= layout || threadIds.some(moves);
    this.redraws.request();
  }

  private async draw(): Promise<void> {
    const { layout, threadIds } = this.stale;
    this.stale = { layout: false, threadIds: new Set() };
    const rows = layout
      ? this.replaceRoots(await this.layOut())
      : [...threadIds].flatMap((id) => this.threadRows.get(id) ?? []).filter((row) => this.looksDifferent(row));
    if (rows?.length !== 0) this.changed.fire(rows);
  }

  /** Returns the rows that changed, or undefined if the roots themselves did. */
  private replaceRoots(branches: Branch[]): Row[] | undefined {
    const before = this.roots;
    this.threadRows.clear();
    this.roots = this.rowsFor(branches, undefined, before);
    const below = this.roots.flatMap((row) => this.update(row));
    return sameRows(before, this.roots) ? below : undefined;
  }

  /** Brings a row's unfolded children up to date, and returns the highest rows that changed. */
  private update(row: Row): Row[] {
    const before = row.children;
    row.children = before && this.rowsFor(row.branch.children(), row, before);
    const below = row.children?.flatMap((child) => this.update(child)) ?? [];
    return this.looksDifferent(row) || !sameRows(before, row.children) ? [row] : below;
  }

  private looksDifferent(row: Row): boolean {
    return row.drawn !== undefined && row.drawn !== JSON.stringify(this.itemOf(row.branch));
  }

  private itemOf(branch: Branch): vscode.TreeItem {
    if (branch.type === 'group') return groupItem(branch);
    if (branch.type === 'attempts') return attemptsItem(branch);
    if (branch.type === 'project') return projectItem(branch);
    const thread = this.threads.catalog.threads.get(branch.thread.id) ?? branch.thread;
    const marks = { attention: this.attention, pinned: this.pinned.has(thread.id) };
    const look = threadLook(this.threads, thread, marks);
    return threadItem({ ...branch, thread }, look, this.forkTurn(thread), thread.id === this.withButtons);
  }

  /** Found only for rows that are drawn, as it can mean reading the source. A rewind into inherited turns changes it. */
  private forkTurn(thread: ThreadSummary): number | null {
    const { id, forkedFromId } = thread;
    const known = this.forkTurns.get(id);
    if (forkedFromId && known?.of !== thread) {
      const entry = { of: thread, turns: known?.turns ?? null };
      this.forkTurns.set(id, entry);
      const found = (turns: number | null): void => {
        entry.turns = turns;
        this.redraw([id]);
      };
      this.threads.catalog.forkPoint(id).then(
        (point) => found(point?.inheritedTurns ?? null),
        () => found(null),
      );
    }
    return known?.turns ?? null;
  }
}

function argumentOf(branch: Branch): Pick<Row, 'threadId' | 'cwd'> {
  if (branch.type === 'thread') return { threadId: branch.thread.id };
  return branch.type === 'project' && branch.project.folder ? { cwd: branch.project.folder } : {};
}

function sameRows(a: Row[] = [], b: Row[] = []): boolean {
  return a.length === b.length && a.every((row, index) => row === b[index]);
}
