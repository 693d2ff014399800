import * as vscode from 'vscode';
import { messageOf } from '../../base/log';
import { Throttle } from '../../base/throttle';
import { age } from '../../base/words/age';
import { plural } from '../../base/words/plural';
import type { Threads } from '../../threads/threads';
import { cite } from '../ui/excerpt';
import { prompting } from '../ui/focusReturn';
import { plain } from '../ui/plainText';
import { draftIn, saveOrReport } from '../ui/prompts';
import type { SearchFilters } from './searchFilters';

const HITS_SHOWN = 200;
const TYPING_MS = 120;
const REDRAW_MS = 80;

export type Hit = vscode.QuickPickItem & { threadId: string; turnId: string | null; query: string };

/** A pick whose results stream in, newest first. Each keystroke cancels the search before it, and Escape keeps the query. */
export async function pickHit(
  threads: Threads,
  subject: string,
  filters: SearchFilters,
  within?: string,
): Promise<Hit | undefined> {
  const { drafts } = threads.messages;
  const key = `search-${within ?? filters.options.changedFile ?? ''}`;
  const { text: value } = await drafts.latest(key);
  const pick = vscode.window.createQuickPick<Hit>();
  // VS Code would otherwise sort the rows by how well their label matches.
  Object.assign(pick, {
    placeholder: 'Text in a prompt, an answer, a command, its output or a name',
    sortByLabel: false,
    value,
  });
  let current = new AbortController();
  const title = (): string => [subject, ...filters.words].join(' · ');

  async function search(query: string, signal: AbortSignal): Promise<void> {
    const hits: Hit[] = [];
    const show = (): void => {
      if (signal.aborted || (hits.length === pick.items.length && hits.at(-1) === pick.items.at(-1))) return;
      const active = pick.activeItems.filter((item) => hits.includes(item));
      pick.items = [...hits];
      if (active.length > 0) pick.activeItems = active;
    };
    const redraw = new Throttle(REDRAW_MS, show);
    try {
      for await (const hit of threads.transcripts.search(query, { signal, threadId: within, ...filters.options })) {
        const thread = threads.catalog.threads.get(hit.threadId);
        const detail =
          thread && !within
            ? plain(
                `${thread.title} · ${thread.archived ? 'archived · ' : ''}${age(hit.at ?? thread.updatedAt, Date.now())}`,
              )
            : undefined;
        // With no query, the snippet is the changed file's path.
        const words = query ? hit.snippet : cite(hit.snippet, thread?.cwd ?? null);
        if (hits.push({ ...hit, query, label: plain(words, 200), detail, alwaysShow: true }) === HITS_SHOWN) break;
        redraw.request();
      }
    } finally {
      redraw.dispose();
    }
    show();
    if (signal.aborted) return;
    const noun = within ? 'matching turn' : 'result';
    const count = hits.length === HITS_SHOWN ? `the newest ${plural(HITS_SHOWN, noun)}` : plural(hits.length, noun);
    Object.assign(pick, {
      busy: false,
      title: query || filters.options.changedFile ? `${title()}: ${count}` : title(),
    });
  }

  function restart(): void {
    const query = pick.value;
    current.abort();
    current = new AbortController();
    const { signal } = current;
    Object.assign(pick, { busy: true, title: title(), items: [], buttons: within ? [] : filters.buttons });
    const failed = (error: unknown): unknown => Object.assign(pick, { busy: false, title: plain(messageOf(error)) });
    setTimeout(() => signal.aborted || search(query, signal).catch(failed), TYPING_MS);
  }
  pick.onDidChangeValue(restart);
  pick.onDidTriggerButton((button) => {
    filters.toggle(button);
    restart();
  });
  restart();
  pick.show();
  const picked = new Promise<Hit | undefined>((resolve) => {
    pick.onDidAccept(() => pick.selectedItems[0] && resolve(pick.selectedItems[0]));
    pick.onDidHide(() => resolve(undefined));
  }).finally(() => {
    current.abort();
    pick.dispose();
  });
  const hit = await prompting(picked);
  await saveOrReport(draftIn(drafts, key), hit ? '' : pick.value);
  return hit;
}
