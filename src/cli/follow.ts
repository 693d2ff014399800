// Streams a thread from its last turn until it is at rest.
import { sep } from 'node:path';
import type { Result } from '../commands/table';
import { ownWords } from '../model/thread/prompt';
import { byAgent, type Item, itemText } from '../model/transcript/item';
import type { Turn } from '../model/transcript/transcript';
import type { Threads } from '../threads/threads';
import { print, printJson, type Span, tell } from './terminal';

const OUTPUT_LINES = 5;

type Event =
  | { type: 'turn'; turnId: string; status: Turn['status'] }
  /** More of an answer that is being written. */
  | { type: 'text'; turnId: string; itemId: string; text: string }
  /** Once as it begins, if that is seen, and once as it ends. */
  | { type: 'item'; turnId: string; item: Item }
  | ({ type: 'end' } & Result<'wait'>);

/** Gives a function that returns what the turns have gained since it was last called. */
function differ(): (turns: Turn[]) => Event[] {
  const statuses = new Map<string, string>();
  const said = new Map<string, string>();
  const changes = (key: string, status: string): boolean => statuses.get(key) !== status && !!statuses.set(key, status);
  function* eventsOf({ id: turnId, items, status }: Turn): Generator<Event> {
    if (!statuses.has(turnId) && changes(turnId, 'running')) yield { type: 'turn', turnId, status: 'running' };
    for (const item of items) {
      // A prompt has one id when it is announced and another in the rollout.
      const key = `${turnId} ${(item.type === 'user' && item.clientId) || item.id}`;
      const before = said.get(key) ?? '';
      if (item.type !== 'agent' || item.status !== 'running') {
        if (changes(key, item.status)) yield { type: 'item', turnId, item };
      } else if (item.text !== before && item.text.startsWith(before)) {
        said.set(key, item.text);
        yield { type: 'text', turnId, itemId: item.id, text: item.text.slice(before.length) };
      }
    }
    if (changes(turnId, status)) yield { type: 'turn', turnId, status };
  }
  return (turns) => {
    const first = turns.findIndex(({ id }) => statuses.has(id));
    return turns.slice(first).flatMap((turn) => [...eventsOf(turn)]);
  };
}

const marked = (mark: string, text: string): string => `${mark}${text.trim().replaceAll('\n', `\n${mark}`)}\n`;

const within = (cwd: string, file: string): string =>
  cwd && file.startsWith(cwd + sep) ? file.slice(cwd.length + 1) : file;

function spansOf(item: Item, hasBegun: boolean, cwd: string): Span[] {
  const end = item.status === 'running' || item.status === 'completed' ? '' : ` (${item.status})`;
  if (item.type === 'command') {
    const lines = item.status === 'running' ? '' : item.output.trimEnd().split('\n').slice(-OUTPUT_LINES).join('\n');
    const output = `${lines}${item.exitCode ? `\n(exit status ${item.exitCode})` : end}`.trim();
    const command: Span = { text: hasBegun ? '' : marked('$ ', item.command), style: 'cyan' };
    return [command, { text: output && marked('  ', output), style: 'dim' }];
  }
  if (item.status === 'running') return [];
  if (item.type === 'user')
    return [{ text: marked(byAgent(item) ? 'agent> ' : '> ', ownWords(item.text)), style: 'bold' }];
  if (item.type === 'edit')
    return item.changes.map(({ kind, path }) => ({ text: `${kind} ${within(cwd, path)}${end}\n`, style: 'green' }));
  if (item.type === 'tool') return [{ text: `${item.name}${end}\n`, style: 'cyan' }];
  const text = item.type === 'compaction' ? 'The history was compacted.' : itemText(item);
  return text.trim() ? [{ text: marked('', text), style: item.type === 'plan' ? undefined : 'dim' }] : [];
}

function narrator(cwd: string): (event: Event) => void {
  const shown = new Map<string, string>();
  let isMidLine = false;
  let open = '';
  function say(key: string, ...spans: Span[]): void {
    const text = spans.map((span) => (typeof span === 'string' ? span : span.text)).join('');
    if (text === '') return;
    print(isMidLine && key !== open ? '\n' : '', ...spans);
    [isMidLine, open] = [!text.endsWith('\n'), key];
  }
  return (event) => {
    if (event.type === 'end') {
      if (isMidLine) print('\n');
      if (event.reason) tell(event.reason);
    } else if (event.type === 'turn') {
      if (event.status !== 'running') say('', { text: `(turn ${event.status})\n`, style: 'dim' });
    } else {
      const key = `${event.turnId} ${event.type === 'text' ? event.itemId : event.item.id}`;
      const before = shown.get(key);
      shown.set(key, (before ?? '') + (event.type === 'text' ? event.text : ''));
      if (event.type === 'text') say(key, event.text);
      else if (event.item.type !== 'agent') say(key, ...spansOf(event.item, key === open, cwd));
      // An answer that was joined late lacks its start, so it is given again whole.
      else if (!event.item.text.startsWith(before ?? '')) say('', event.item.text);
      else say(key, event.item.text.slice(before?.length));
    }
  };
}

function printEvent(event: Event): void {
  if (event.type !== 'item') printJson(event);
  else {
    const { id, type, status } = event.item;
    printJson({ ...event, item: { id, type, status, text: itemText(event.item), byAgent: byAgent(event.item) } });
  }
}

export async function follow(
  threads: Threads,
  id: string,
  json: boolean,
  signal: AbortSignal,
): Promise<Result<'wait'>> {
  const [emit, eventsIn] = [json ? printEvent : narrator(threads.catalog.threads.get(id)?.cwd ?? ''), differ()];
  threads.wake();
  const watched = await threads.views.watch(id);
  let showing = Promise.resolve();
  let isDue = false;
  let isAtRest = false;
  function show(): void {
    if (isDue) return;
    isDue = true;
    showing = showing.then(async () => {
      isDue = false;
      const { turns } = await watched.snapshot();
      // A turn that has just begun looks unfinished until its server has been heard.
      if (!isAtRest && turns.at(-1)?.status === 'unfinished') return;
      for (const event of eventsIn(turns)) emit(event);
    });
    // The failure is thrown where this is awaited, at the end.
    showing.catch(() => {});
  }
  try {
    watched.onDidChange.on(show);
    show();
    const rest = await threads.wait(id, { signal });
    await watched.history.catchUp();
    isAtRest = true;
    show();
    await showing;
    emit({ type: 'end', ...rest });
    return rest;
  } finally {
    watched.dispose();
  }
}
