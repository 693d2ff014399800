import type { BoardRow, BoardView } from '../../src/model/board/board';
import type { Lane } from '../../src/model/board/forkGraph';
import type { ToBoard } from '../../src/webview/protocol/messages';

export const NOW = Date.UTC(2026, 11, 25, 12);

export function boardRow(id: string, fields: Partial<BoardRow> = {}): BoardRow {
  return {
    id,
    title: id,
    project: null,
    cwd: '/home/ada/shop',
    working: false,
    execRun: null,
    need: null,
    lastTurn: 'completed',
    unread: false,
    words: 'It is done.',
    startedAt: NOW - 75_000,
    endedAt: NOW - 70_000,
    messages: { queued: 0, held: 0, undecided: 0 },
    goesOn: null,
    reading: null,
    unattended: false,
    resetsAt: null,
    lines: null,
    task: null,
    rewindCutOff: false,
    request: null,
    app: null,
    overlaps: [],
    hasRelatives: false,
    draft: '',
    ...fields,
  };
}

export function boardTask(fields: Partial<BoardRow['task']> = {}): BoardRow['task'] {
  return {
    files: 2,
    setup: null,
    check: null,
    keep: null,
    branch: null,
    landing: null,
    fixing: null,
    isAttempt: false,
    blocked: false,
    ...fields,
  };
}

export function boardOf(rows: BoardRow[], lanes?: Lane[], fields: Partial<BoardView> = {}): ToBoard {
  return {
    type: 'board',
    now: NOW,
    choices: { everywhere: false, graphOf: lanes?.[0].id ?? null },
    options: { userHome: '/home/ada', enterWhileBusy: 'steer' },
    view: { name: 'shop', everywhere: false, elsewhere: 0, limits: [], rows, ...fields },
    lanes,
  };
}

export function lane(id: string, count: number, fields: Partial<Lane> = {}): Lane {
  const turns = Array.from({ length: count }, (_, at) => ({ id: `${id}.${at + 1}`, status: 'completed' as const }));
  return { id, title: id, state: null, from: null, depth: fields.from?.after ?? 0, turns, ...fields };
}

const WAITING = { text: 'A prompt', cwd: '/shop', base: 'main', needsYou: false, isPaused: false, isStarting: false };
const waiting = (title: string, fields: object) => ({
  ...WAITING,
  taskId: title,
  title,
  landWhenGreen: true,
  after: [],
  at: null,
  repeat: null,
  history: [],
  ...fields,
});

export const BACKLOG: BoardView['backlog'] = {
  waiting: [
    waiting('Report', { reason: 'It waits for “<b>Tax</b>”, which was removed', needsYou: true }),
    waiting('Nightly', {
      reason: 'Every day at 2:00 · next Dec 26, 2:00 AM',
      repeat: '0 2 * * *',
      history: [{ threadId: 'run', dueAt: NOW, startedAt: NOW, outcome: 'unchanged', answer: 'Nothing to do.' }],
    }),
  ],
  count: 30,
  stuck: 1,
  isPaused: false,
  summary: {
    landed: [{ threadId: 'cart', title: '<b>Cart</b>'.repeat(12) }],
    ready: [],
    unchanged: [],
    needsYou: [{ threadId: 'wrap', title: 'Wrapping', reason: 'Check failed' }],
    working: 0,
    waiting: 28,
  },
};
