import * as vscode from 'vscode';
import { isWithin, pathKey } from '../../base/disk/pathKey';
import { guessedThread, type OnScreen, threadInView } from '../../model/thread/commandTarget';
import type { ThreadSummary } from '../../model/thread/thread';
import { NoThreadError, type Threads } from '../../threads/threads';
import type { Panels } from '../panel/panels';
import { withTilde } from '../settings';
import type { ThreadsView } from '../tree/threadsView';
import { chosen } from '../ui/chosen';
import { originOf } from '../ui/documentOrigin';
import type { Documents } from '../ui/documents';
import { mention } from '../ui/notifications';
import { plain } from '../ui/plainText';
import { pickThread } from '../ui/threadPick';
import type { Workspace } from '../workspace';

/** Which thread a command is about. */
export class ThreadChoice {
  constructor(
    private readonly threads: Threads,
    private readonly panels: Panels,
    private readonly tree: ThreadsView,
    private readonly workspace: Workspace,
    private readonly documents: Documents,
  ) {}

  /** The one given, else the one in view, else a guess or the user's pick. `final`: the command cannot be taken back. */
  async resolve(given: string | undefined, final = false): Promise<string> {
    const { catalog } = this.threads;
    const { projects } = this.workspace;
    const id = given ?? threadInView(await this.onScreen(), final);
    if (id !== undefined) return catalog.require(id);
    await catalog.refresh();
    const likeliest =
      catalog.threads.get(this.panels.lastThreadId ?? '') ?? (await projects.newest(catalog.threads.values()));
    const rivals = (final ? [...catalog.threads.values()] : []).filter(
      ({ id, kind, cwd }) => kind !== 'subagent' && catalog.state(id).working && projects.of(cwd).inWorkspace,
    );
    const guess = guessedThread(likeliest, rivals);
    return guess ?? (rivals.length > 0 ? this.pick('Choose the thread to stop', rivals) : this.pick('Choose a thread'));
  }

  /**
   * For a command with no box to name its thread in. `done` gives what it did, in words that the thread's title follows.
   * They are shown if no thread was given, and an error then names the thread too.
   */
  async act<Result>(
    given: string | undefined,
    action: (id: string) => Promise<Result>,
    done: (result: Result) => string = String,
    { final = false, say = (words: string, _id: string): void => mention(words) } = {},
  ): Promise<Result> {
    const id = await this.resolve(given, final);
    if (given !== undefined) return action(id);
    const result = await action(id).catch((error: unknown) => {
      if (error instanceof Error) error.message = `${this.describe(id)}: ${error.message}`;
      throw error;
    });
    say(`${done(result)} ${this.describe(id)}.`, id);
    return result;
  }

  /** The thread that the user is looking at, if there is one. */
  async inView(): Promise<string | undefined> {
    return threadInView(await this.onScreen());
  }

  /** Calls the listener whenever `inView` may have changed. */
  onScreenChange(listener: () => void): vscode.Disposable {
    const { panels, tree } = this;
    return vscode.Disposable.from(
      panels.onDidChange.on(listener),
      vscode.window.onDidChangeActiveTextEditor(listener),
      tree.view.onDidChangeSelection(listener),
      tree.view.onDidChangeVisibility(listener),
    );
  }

  /** Lets the user put another thread in this one's place. Escape keeps this one. */
  async change(threadId: string): Promise<string> {
    const placeholder = `Choose a thread in place of ${this.title(threadId)}`;
    return (await pickThread(this.threads, this.workspace.projects, placeholder)) ?? threadId;
  }

  /** A fuzzy pick over these threads, or over all of them. */
  async pick(placeholder: string, among?: ThreadSummary[]): Promise<string> {
    return chosen(await pickThread(this.threads, this.workspace.projects, placeholder, among));
  }

  /** An id, the start of one, or a name. Forks can share a name, so several matches are offered rather than guessed at. */
  async byIdOrName(typed: string, mayAsk: boolean): Promise<string> {
    const found = await this.threads.catalog.matching(typed);
    if (!found[0]) throw new NoThreadError(`No thread has the id or name "${typed.trim()}".`);
    if (found.length === 1) return found[0].id;
    if (mayAsk) return this.pick(plain(`Several threads match "${typed.trim()}"`), found);
    throw new Error(`Several threads match "${typed.trim()}": ${found.map(({ id }) => id).join(', ')}. Give one id.`);
  }

  /** Its title in quotes, safe to show. */
  title(threadId: string, limit = 40): string {
    return `“${plain(this.threads.catalog.title(threadId), limit)}”`;
  }

  /** The thread in words, with its folder when that is not this workspace. */
  describe(threadId: string): string {
    const cwd = this.threads.catalog.threads.get(threadId)?.cwd ?? null;
    const elsewhere = cwd && !this.workspace.projects.of(cwd).inWorkspace ? ` in ${plain(withTilde(cwd))}` : '';
    return this.title(threadId, 60) + elsewhere;
  }

  private async onScreen(): Promise<OnScreen> {
    const { panels, tree, documents } = this;
    const uri = vscode.window.activeTextEditor?.document.uri;
    const tabs = { focused: panels.activeThreadId, visible: panels.visibleThreadIds, selected: tree.selectedThreadId };
    return uri && !tabs.focused ? { ...tabs, opener: documents.openerOf(uri), owners: await this.ownersOf(uri) } : tabs;
  }

  /** For a file in a worktree, its fork comes first, and then any other thread that works there. */
  private async ownersOf(uri: vscode.Uri): Promise<string[]> {
    const { catalog, files } = this.threads;
    const origin = originOf(uri);
    if (origin) return [origin.threadId];
    const fork = uri.scheme === 'file' ? files.taskAt(uri.fsPath) : null;
    if (!fork) return [];
    await catalog.refresh();
    const folder = pathKey(fork.worktree.folder);
    const there = [...catalog.threads.values()].filter(
      ({ cwd, archived }) => !archived && cwd && isWithin(pathKey(cwd), folder),
    );
    return there.map(({ id }) => id).sort((a, b) => Number(b === fork.threadId) - Number(a === fork.threadId));
  }
}
