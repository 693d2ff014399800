import path from 'node:path';
import * as vscode from 'vscode';
import { Disposables } from '../../base/disposables';
import { messageOf } from '../../base/log';
import { inert } from '../../base/words/inert';
import { plural } from '../../base/words/plural';
import { mayWeakenCheck, mendingSentence, mendingWords } from '../../model/forks/mending';
import {
  BADGES,
  badgeOf,
  isPartlySeen,
  isReverted,
  type ReviewFile,
  type ReviewList,
  shownOf,
  unseenWords,
} from '../../model/forks/reviewList';
import { type CountedChange, MAX_FILE_MEGABYTES } from '../../model/forks/snapshot';
import { lastStepOf } from '../../model/pulls/pullWords';
import type { Threads } from '../../threads/threads';
import { notify } from '../ui/notifications';
import { plain } from '../ui/plainText';
import type { CurrentReview } from './currentReview';
import type { FileDiffs } from './fileDiffs';

/** A row has a URI of its own, so that it gets its file's icon, and no badge but ours. */
const SCHEME = 'codex-review';

/** A row is also a command's argument. The one with no `path` is Land, or what takes its place for a pull request. */
interface Row {
  via: 'tree';
  threadId: string;
  path?: string;
}

function linesWords({ before, after, lines }: CountedChange): string {
  if (before && after && before.id === after.id) return before.mode === after.mode ? '' : 'mode changed';
  if (!lines) return 'binary';
  return [lines.added > 0 && `+${lines.added}`, lines.removed > 0 && `−${lines.removed}`].filter(Boolean).join(' ');
}

/** The list of the files under review. */
export class ReviewView implements vscode.TreeDataProvider<Row>, vscode.FileDecorationProvider {
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly rebadged = new vscode.EventEmitter<undefined>();
  readonly onDidChangeFileDecorations = this.rebadged.event;
  /** Never disposed, for the same reason as the view of the threads. */
  private readonly view = vscode.window.createTreeView('codexThreads.review', {
    treeDataProvider: this,
    manageCheckboxStateManually: true,
  });
  private readonly owned = new Disposables();
  /** What each row was drawn from, which is what its box marks. */
  private readonly drawn = new WeakMap<Row, { list: ReviewList; file: ReviewFile }>();
  private rows: Row[] = [];
  private lastStep = lastStepOf(null);
  private stamp = '';
  private badges = '';

  constructor(
    private readonly threads: Threads,
    private readonly current: CurrentReview,
    diffs: FileDiffs,
  ) {
    const { owned, view } = this;
    current.isInSight = () => view.visible || diffs.inView() !== undefined;
    owned.add(vscode.window.registerFileDecorationProvider(this));
    owned.add(current.onDidChange.on(() => this.draw()));
    owned.add(view.onDidChangeVisibility(() => current.catchUp()));
    owned.add(vscode.window.onDidChangeActiveTextEditor(() => view.visible && this.select(diffs.inView()?.path)));
    owned.add(
      view.onDidChangeCheckboxState(({ items }) => {
        for (const [row, state] of items) {
          const { list, file } = this.drawn.get(row) ?? {};
          const action = state === vscode.TreeItemCheckboxState.Checked ? 'mark' : 'unmark';
          if (list && file)
            threads.tasks.seen[action](list, [file]).catch((error: unknown) => notify('error', messageOf(error)));
        }
      }),
    );
    this.draw();
  }

  /** Shows the list, with this file's row selected, or else the last. */
  async reveal(name: string | undefined, focus = false): Promise<void> {
    const row = this.rows.find((each) => each.path === name) ?? this.rows.at(-1);
    // VS Code refuses a row that a later redraw has replaced.
    if (row) await Promise.resolve(this.view.reveal(row, { focus })).catch(() => {});
  }

  getChildren(parent?: Row): Row[] {
    return parent ? [] : this.rows;
  }

  getParent(): undefined {
    return undefined;
  }

  getTreeItem(row: Row): vscode.TreeItem {
    const { file } = this.drawn.get(row) ?? {};
    return file ? this.fileItem(row, file) : this.landItem(row);
  }

  provideFileDecoration(uri: vscode.Uri): vscode.FileDecoration | undefined {
    const file = uri.scheme === SCHEME && this.current.file(uri.path.slice(1));
    if (!file) return undefined;
    const word = BADGES[badgeOf(file)];
    const color = new vscode.ThemeColor(`gitDecoration.${word.toLowerCase()}ResourceForeground`);
    return new vscode.FileDecoration(badgeOf(file), word, color);
  }

  dispose(): void {
    this.owned.dispose();
  }

  private select(name: string | undefined): void {
    if (name !== undefined && this.current.file(name) && this.view.selection[0]?.path !== name) void this.reveal(name);
  }

  private draw(): void {
    const { current, threads, view } = this;
    const { list, threadId, problem, mending, sinceReview } = current;
    const files = list?.files ?? [];
    const task = threadId && list ? threads.tasks.views.of(threadId, true) : null;
    const hasLanded = task?.branch?.place === 'landed';
    const viewed = `${files.filter(({ news }) => !news).length.toLocaleString()} of ${plural(files.length, 'file')} viewed`;
    const since = files.some(isPartlySeen) ? ' · since my last review' : '';
    const scope = sinceReview ? since : list?.hasEarlier ? ' · all changes' : '';
    const state = hasLanded ? 'Landed.' : files.length > 0 ? viewed + scope : 'No changes.';
    const warning = mendingSentence(mending.filter(({ path: name }) => !current.file(name)));
    view.description = threadId && plain(threads.catalog.title(threadId), 60);
    view.message = list ? plain([state, warning ?? []].flat().join(' · ')) : plain(problem ?? 'Reading the changes…');
    const canLand = task !== null && !hasLanded && files.some((file) => !isReverted(file));
    this.lastStep = lastStepOf(task);
    const stamp = JSON.stringify([threadId, files, mending, sinceReview, canLand, this.lastStep]);
    if (stamp === this.stamp) return;
    this.stamp = stamp;
    this.rows = [];
    if (list) {
      for (const file of files) {
        const row: Row = { via: 'tree', threadId: list.threadId, path: file.path };
        this.drawn.set(row, { list, file });
        this.rows.push(row);
      }
      if (canLand) this.rows.push({ via: 'tree', threadId: list.threadId });
    }
    this.changed.fire(undefined);
    // VS Code takes every badge away while it asks again, so a mark must not cause that.
    const badges = files.map((file) => badgeOf(file) + file.path).join();
    if (badges !== this.badges) this.rebadged.fire(undefined);
    this.badges = badges;
  }

  private fileItem(row: Row, file: ReviewFile): vscode.TreeItem {
    const { path: name, from, news, stamp } = file;
    const mending = this.current.mending.find((each) => each.path === name || each.path === from);
    const folder = path.posix.dirname(name);
    const facts = [
      stamp ? `over ${MAX_FILE_MEGABYTES} MB` : linesWords(shownOf(file, this.current.sinceReview)),
      mending && mendingWords(mending),
      isReverted(file) && 'change taken back',
      folder !== '.' && folder,
      from && `was ${from}`,
      file.isGenerated && 'generated',
    ].filter(Boolean);
    const item = new vscode.TreeItem(plain(path.posix.basename(name)));
    const { Checked, Unchecked } = vscode.TreeItemCheckboxState;
    const label = [
      name,
      BADGES[badgeOf(file)],
      ...facts.filter((fact) => fact !== folder),
      news ? 'not viewed' : 'viewed',
    ];
    return Object.assign(item, {
      id: `${row.threadId}/${name}`,
      resourceUri: vscode.Uri.from({ scheme: SCHEME, path: `/${name}` }),
      iconPath:
        mending && mayWeakenCheck(mending)
          ? new vscode.ThemeIcon('warning', new vscode.ThemeColor('list.warningForeground'))
          : vscode.ThemeIcon.File,
      description: plain(facts.join(' · ')),
      tooltip: inert(label.join(' · ')),
      accessibilityInformation: { label: inert(label.join(', ')) },
      checkboxState: { state: news ? Unchecked : Checked, tooltip: news ? 'Mark as Viewed' : 'Mark as Not Viewed' },
      contextValue: isReverted(file) ? 'reverted' : 'file',
      command: { title: 'Open', command: 'codexThreads.reviewChanges', arguments: [row] },
    });
  }

  private landItem(row: Row): vscode.TreeItem {
    const unseen = this.current.list?.files.filter(({ news }) => news).length ?? 0;
    const [title, name, icon] = this.lastStep;
    return Object.assign(new vscode.TreeItem(title), {
      id: row.threadId,
      iconPath: new vscode.ThemeIcon(icon),
      description: unseen > 0 ? unseenWords(unseen) : 'all files viewed',
      command: { title, command: `codexThreads.${name}`, arguments: [row] },
    });
  }
}
