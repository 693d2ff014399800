import * as vscode from 'vscode';
import { byRecency, type ThreadSummary } from '../model/thread';
import type { Threads } from '../threads/threads';
import type { Panels } from './panel/panels';
import { plain } from './plainText';
import { withTilde } from './settings';
import { threadLook } from './tree/threadLook';
import type { ThreadsView } from './tree/threadsView';
import type { Workspace } from './workspace';

/** Which thread a command is about. */
export class ThreadChoice {
  constructor(
    private readonly threads: Threads,
    private readonly panels: Panels,
    private readonly tree: ThreadsView,
    private readonly workspace: Workspace,
  ) {}

  /** The one given, else the focused panel's, else the tree's selection, else this workspace's newest, else the user's pick. */
  async resolve(given: string | undefined): Promise<string> {
    const { catalog } = this.threads;
    const implied = given ?? this.panels.activeThreadId ?? this.tree.selectedThreadId;
    if (implied !== undefined) return catalog.require(implied);
    await catalog.refresh();
    return (await this.workspace.projects.newest(catalog.threads.values()))?.id ?? this.pick('Choose a thread');
  }

  /** A fuzzy pick over these threads, or over all of them. */
  async pick(placeHolder: string, among?: ThreadSummary[]): Promise<string> {
    const { catalog } = this.threads;
    const items = async (): Promise<(vscode.QuickPickItem & { id: string })[]> => {
      if (!among) await catalog.refresh();
      const { projects } = this.workspace;
      const rank = (thread: ThreadSummary): number =>
        thread.archived || thread.kind !== 'interactive' ? 2 : projects.of(thread.cwd).inWorkspace ? 0 : 1;
      const sorted = (among ?? [...catalog.threads.values()]).sort((a, b) => rank(a) - rank(b) || byRecency(a, b));
      return sorted.map((thread) => {
        const { icon, words } = threadLook(this.threads, thread);
        const kind = thread.archived ? ['archived'] : thread.kind === 'interactive' ? [] : [thread.kind];
        const description = plain(
          [projects.of(thread.cwd).name, ...kind, ...words, thread.id.slice(0, 13)].join(' · '),
        );
        return { id: thread.id, label: `$(${icon}) ${plain(thread.title, 100)}`, description };
      });
    };
    return chosen(await vscode.window.showQuickPick(items(), { placeHolder, matchOnDescription: true })).id;
  }

  /** An id, the start of one, or a name. Forks can share a name, so several matches are offered rather than guessed at. */
  async byIdOrName(typed: string, mayAsk: boolean): Promise<string> {
    const found = await this.threads.catalog.matching(typed);
    if (!found[0]) throw new Error(`No thread has the id or name "${typed.trim()}".`);
    if (found.length === 1) return found[0].id;
    if (mayAsk) return this.pick(plain(`Several threads match "${typed.trim()}"`), found);
    throw new Error(`Several threads match "${typed.trim()}": ${found.map(({ id }) => id).join(', ')}. Give one id.`);
  }

  /** The thread in words, with its folder when that is not this workspace. */
  describe(threadId: string): string {
    const cwd = this.threads.catalog.threads.get(threadId)?.cwd ?? null;
    const elsewhere = cwd && !this.workspace.projects.of(cwd).inWorkspace ? ` in ${plain(withTilde(cwd))}` : '';
    return `“${plain(this.threads.catalog.title(threadId), 60)}”${elsewhere}`;
  }
}

/** Ends the command quietly when the user has dismissed a prompt. */
export function chosen<T>(answer: T | undefined): T {
  if (answer === undefined) throw new vscode.CancellationError();
  return answer;
}
