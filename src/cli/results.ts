// Results as people read them. A row that has no words of its own here is shown by the shape of its result.
import path from 'node:path';
import { age } from '../base/words/age';
import { plural } from '../base/words/plural';
import { Message } from '../commands/fields';
import { type CommandName, type Result, rowOf } from '../commands/table';
import { STAND_WORDS, type Stand } from '../model/board/stand';
import { withUnseenShown } from '../model/transcript/unseen';
import type { Threads } from '../threads/threads';
import type { Fields } from './argument';
import { type Column, tableOf } from './columns';
import { kebab } from './flags';
import { messageWords } from './outcome';
import { print, type Span, type Style, tell, width } from './terminal';

const LISTED = 30;
/** Codex's ids begin with the time, and their first 8 characters are the same for a minute. These hold the millisecond. */
const SHORT_ID = 13;
const STATUSES: Record<Result<'status'>['status'], Span> = {
  idle: 'idle',
  running: { text: 'running', style: 'cyan' },
  needsYou: { text: 'needs you', style: 'yellow' },
  failed: { text: 'failed', style: 'red' },
};
export const GROUP_STYLES: Record<string, Style> = { needsYou: 'yellow', working: 'cyan', ready: 'green' };

interface Context {
  threads: Threads;
  fields: Fields;
}

/** In a terminal, a start of the id that no other thread has. */
export function shortId({ catalog }: Threads, id: string): string {
  if (width() === null) return id;
  const start = id.slice(0, SHORT_ID);
  return [...catalog.threads.keys()].some((other) => other !== id && other.startsWith(start)) ? id : start;
}

export function printTable(heads: string[], rows: Span[][]): void {
  const columns = heads.map((head): Column => ({ head, whole: /\bid$/.test(head) }));
  if (rows.length > 0) print(...tableOf(columns, rows, width()));
  else tell('There are none.');
}

const isRecord = (value: unknown): value is Fields => typeof value === 'object' && value !== null;
const isFlat = (value: unknown): boolean => [value].flat().every((each) => !isRecord(each));
const labelOf = (key: string): string => kebab(key).replaceAll('-', ' ');
const wordsOf = (value: unknown): string =>
  isFlat(value) ? [value ?? []].flat().join(', ') : (JSON.stringify(value) ?? '');

function outline(value: unknown, indent = ''): string[] {
  if (!isRecord(value) || isFlat(value)) return [indent + wordsOf(value)];
  if (Array.isArray(value))
    return value.flatMap((each) =>
      outline(each, `${indent}  `).map((line, at) => (at === 0 ? `${indent}- ${line.trimStart()}` : line)),
    );
  return Object.entries(value).flatMap(([key, each]) => {
    if (!isFlat(each)) return [`${indent}${labelOf(key)}:`, ...outline(each, `${indent}  `)];
    return wordsOf(each) ? `${indent}${labelOf(key)}: ${wordsOf(each).replaceAll('\n', `\n${indent}  `)}` : [];
  });
}

function printLines(...lines: string[]): void {
  for (const line of lines) if (line.trim()) print(line.trimEnd(), '\n');
}

function showShape(result: unknown): void {
  if (!Array.isArray(result)) printLines(...outline(result));
  else if (result.length > 0 && isFlat(result)) printLines(...result.map(String));
  else {
    const keys = [...new Set(result.flatMap((each) => Object.keys(each)))];
    printTable(
      keys.map(labelOf),
      result.map((each) => keys.map((key) => wordsOf(each[key]))),
    );
  }
}

/** Only the id goes to stdout, for `id=$(codex-threads new …)`. */
function showStarted({ threadId, taskId, cwd, notice }: Result<'new'>, { threads }: Context): void {
  printLines(threadId ?? taskId ?? '');
  tell([threadId ? `Started${cwd ? ` in ${cwd}` : ''}.` : 'The task waits.', notice].filter(Boolean).join(' '));
  if (threadId && threads.tasks.jobs.of('setup', threadId)?.stage.type === 'asking')
    tell(`Its set-up waits for your approval: codex-threads set-up ${shortId(threads, threadId)} --choice run`);
}

const OWN: { [Name in CommandName]?: (result: Result<Name>, context: Context) => void } = {
  new: showStarted,
  fork: showStarted,
  forkIntoWorktree: showStarted,
  list(all, { threads }) {
    const shown = width() ? all.filter(({ archived, kind }) => !archived && kind !== 'subagent').slice(0, LISTED) : all;
    printTable(
      ['id', 'status', 'title', 'folder', 'updated'],
      shown.map(({ id, status, title, cwd, updatedAt }) => [
        shortId(threads, id),
        width() ? STATUSES[status] : status,
        title,
        width() ? path.basename(threads.files.homeOf(cwd ?? '')) : (cwd ?? ''),
        width() ? age(updatedAt, Date.now()) : new Date(updatedAt).toISOString(),
      ]),
    );
    if (shown.length < all.length)
      tell(`A pipe or --json also gets the ${plural(all.length - shown.length, 'older or archived thread')}.`);
  },
  tasks: (tasks, { threads }) =>
    printTable(
      ['id', 'state', 'title', 'branch', 'files', 'reason'],
      tasks.map(({ threadId, taskId, state, group, title, branch, files, reason }) => [
        threadId ? shortId(threads, threadId) : taskId,
        { text: width() ? labelOf(state) : state, style: GROUP_STYLES[group] },
        title,
        branch ?? '',
        String(files.length),
        reason ?? '',
      ]),
    ),
  status({ stand, messages }) {
    printLines(stand === 'done' ? 'Idle.' : `${STAND_WORDS[stand as Stand]}.`);
    const rows = messages.map(({ id, state, text, reason }) => [id, state, text, reason ?? '']);
    if (rows.length > 0) printTable(['message id', 'state', 'text', 'reason'], rows);
  },
  wait({ answer, reason }) {
    printLines(answer ?? '');
    if (reason) tell(reason);
  },
  read({ turns }) {
    for (const { id, status, items } of turns) {
      print({ text: `Turn ${id} (${status})`, style: 'dim' }, '\n');
      for (const { type, text, byAgent } of items)
        print({ text: `${type}${byAgent ? ' (by an agent)' : ''}: `, style: 'bold' }, text.trimEnd(), '\n');
      print('\n');
    }
  },
  // What is to be approved must read as it will run.
  requests: (requests) => printLines(withUnseenShown(outline(requests).join('\n')) || 'There are none.'),
  blame(found, { threads }) {
    if (!found) return tell('No turn is known to have written that line.');
    const { threadId, turnId, prompt, certain } = found;
    const title = `${certain ? '' : 'A guess: '}“${threads.catalog.title(threadId)}”`;
    return printLines(title, `thread ${shortId(threads, threadId)}, turn ${turnId}`, prompt);
  },
  ask: ({ answer }) => printLines(answer),
  check: ({ ok, output, reason }) => printLines(output, reason ?? (ok ? 'The check passed.' : 'The check failed.')),
  checkSetup: (subjects) =>
    printLines(...subjects.map(({ ok, subject, text }) => `${ok ? '✓' : '✗'} ${subject}: ${text}`)),
  stop: ({ wasRunning }) => printLines(wasRunning ? 'Stopped.' : 'No turn was running.'),
  land(landed, { threads }) {
    for (const { threadId, commit, reason } of landed) {
      const title = `“${threads.catalog.title(threadId)}”`;
      printLines(commit ? `Landed ${title} as ${commit.slice(0, 10)}.` : `${title} did not land. ${reason ?? ''}`);
    }
  },
};

export function showResult(name: CommandName, result: unknown, context: Context): void {
  const own = OWN[name] as ((result: unknown, context: Context) => void) | undefined;
  const { done, output } = rowOf(name);
  const { threads, fields } = context;
  if (own) own(result, context);
  else if (output === Message) printLines(messageWords(name, result as Result<'send'>));
  else if (output) showShape(result);
  else if (!done) tell('Done.');
  else
    tell(`${typeof done === 'string' ? done : done.of(fields)} “${threads.catalog.title(String(fields.threadId))}”.`);
}
