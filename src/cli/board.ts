// The editor's board, as one table.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Window } from '../commands/window';
import type { BoardRow } from '../model/board/board';
import { GROUPS, groupOf, isPending, STAND_WORDS, standOf } from '../model/board/stand';
import { hasPassed } from '../model/forks/job';
import { pullWords } from '../model/pulls/pullWords';
import { STATUS_PATIENCE_MS } from '../threads/threads';
import { GROUP_STYLES, printTable, shortId } from './results';
import { printJson } from './terminal';

const DAY_MS = 86_400_000;
const POLL_MS = 25;

function detailOf(row: BoardRow): string {
  const { task, lines, messages, words } = row;
  const state = STAND_WORDS[standOf(row)];
  const waiting = messages.queued + messages.held;
  const parts = [
    !GROUPS[groupOf(row)].startsWith(state) && state,
    task?.pull && [`#${task.pull.number}`, ...pullWords(task.pull)].join(' · '),
    task?.fixing,
    task?.check && hasPassed(task.check) && !task.check.outdated && 'check passed',
    lines && `+${lines.added} −${lines.removed}`,
    waiting > 0 && `${waiting} queued`,
    words,
  ];
  return parts.filter(Boolean).join(' · ');
}

export async function showBoard({ threads, caller }: Window, everywhere: boolean, json: boolean): Promise<void> {
  const { projects } = caller;
  threads.watchRecords();
  const inWorkspace = (cwd: string | null): boolean => everywhere || projects.of(cwd).inWorkspace;
  // Only the editor knows which failures have been read, so here all of the day's need the user.
  const unread = (await threads.stands.list(STATUS_PATIENCE_MS)).flatMap(({ id, status, cwd, updatedAt }) =>
    status === 'failed' && updatedAt > Date.now() - DAY_MS && inWorkspace(cwd) ? id : [],
  );
  const never = (): boolean => false;
  const viewer = { inPanel: never, inComparison: never, inWorkspace, unread, saveUnread: never };
  const attention = threads.views.attention(viewer);
  const board = threads.views.board({ attention, projects });
  await threads.pulls.catchUp();
  await board.prepare(everywhere);
  const isRead = (): boolean => !board.view(everywhere).rows.some((row) => isPending(standOf(row)));
  for (const end = performance.now() + STATUS_PATIENCE_MS; !isRead() && performance.now() < end; ) await sleep(POLL_MS);
  const { rows } = board.view(everywhere);
  board.dispose();
  attention.dispose();
  if (json)
    printJson(
      rows.map((row) => {
        const { id: threadId, title, cwd } = row;
        return { threadId, title, cwd, group: groupOf(row), stand: standOf(row), detail: detailOf(row) };
      }),
    );
  else
    printTable(
      ['group', 'id', 'title', 'detail'],
      rows.map((row) => [
        { text: GROUPS[groupOf(row)], style: GROUP_STYLES[groupOf(row)] },
        shortId(threads, row.id),
        row.project ? `${row.title} (${row.project})` : row.title,
        detailOf(row),
      ]),
    );
}
