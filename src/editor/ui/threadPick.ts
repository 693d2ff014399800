import fuzzysort from 'fuzzysort';
import * as vscode from 'vscode';
import { byRecency, type ThreadSummary } from '../../model/thread/thread';
import type { Projects, Threads } from '../../threads/threads';
import { threadLook } from '../tree/threadLook';
import { prompting } from './focusReturn';
import { plain } from './plainText';
import { STAYING } from './quickPick';

const ROWS = 100;
/** Matching yields to the event loop after this many threads. */
const BATCH = 2000;

type Row = vscode.QuickPickItem & { id: string };

/** VS Code's own filter is not fuzzy, and would need a row for each of tens of thousands of threads. */
export function pickThread(
  threads: Threads,
  projects: Projects,
  placeholder: string,
  among?: ThreadSummary[],
): Promise<string | undefined> {
  const pick = vscode.window.createQuickPick<Row>();
  Object.assign(pick, { placeholder, busy: true, sortByLabel: false, ...STAYING });
  let all: ThreadSummary[] = [];
  let latest = 0;
  /** The query that the rows answer. They trail the keys by a moment. */
  let answered = '';

  function row(thread: ThreadSummary): Row {
    const { icon, words } = threadLook(threads, thread);
    const kind = thread.archived ? ['archived'] : thread.kind === 'interactive' ? [] : [thread.kind];
    const description = plain([projects.of(thread.cwd).name, ...kind, ...words, thread.id.slice(0, 13)].join(' · '));
    return { id: thread.id, label: `$(${icon}) ${plain(thread.title, 100)}`, description, alwaysShow: true };
  }

  async function filter(): Promise<void> {
    const run = ++latest;
    const query = pick.value.trim();
    const found = (
      query ? all.filter(({ id }) => query.length >= 4 && id.startsWith(query.toLowerCase())) : all.slice(0, ROWS)
    ).map((obj) => ({ obj, score: 2 }));
    for (let start = 0; query && start < all.length && run === latest; start += BATCH) {
      const key = (thread: ThreadSummary): string => `${thread.title} ${projects.of(thread.cwd).name}`;
      found.push(...fuzzysort.go(query, all.slice(start, start + BATCH), { key, limit: ROWS }));
      await new Promise(setImmediate);
    }
    const best = found.sort((a, b) => b.score - a.score).map(({ obj }) => obj);
    if (run !== latest) return;
    answered = query;
    const rows = [...new Set(best)].slice(0, ROWS);
    // New rows would lose a click that is under way.
    if (rows.length !== pick.items.length || rows.some(({ id }, index) => id !== pick.items[index]?.id))
      pick.items = rows.map(row);
  }

  async function load(): Promise<void> {
    if (!among) await threads.catalog.refresh();
    const ranked = (among ?? [...threads.catalog.threads.values()]).map((thread) => {
      const folded = thread.archived || thread.kind !== 'interactive';
      return { thread, rank: folded ? 2 : projects.of(thread.cwd).inWorkspace ? 0 : 1 };
    });
    all = ranked.sort((a, b) => a.rank - b.rank || byRecency(a.thread, b.thread)).map(({ thread }) => thread);
    await filter();
    pick.busy = false;
  }

  pick.onDidChangeValue(filter);
  pick.show();
  const picked = new Promise<string | undefined>((resolve, reject) => {
    load().catch(reject);
    pick.onDidAccept(async () => {
      const early = answered !== pick.value.trim();
      if (early) await filter();
      const chosen = early ? pick.items[0] : pick.selectedItems[0];
      if (chosen) resolve(chosen.id);
    });
    pick.onDidHide(() => resolve(undefined));
  }).finally(() => {
    latest++;
    pick.dispose();
    fuzzysort.cleanup();
  });
  return prompting(picked);
}
