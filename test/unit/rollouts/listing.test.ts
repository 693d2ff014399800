import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { CORPUS, corpusThread, expectedThreads } from './corpus';
import {
  answer,
  completed,
  event,
  fileOf,
  header,
  legacyTurn,
  line,
  naming,
  started,
  turn,
  unmarkedTurn,
  uuid,
} from './rolloutLines';
import { bytesRead, find, openHome, said, scratchHome } from './scratchHome';

const ID = uuid(1);

test('a corrupt, empty or half-written file is counted, logged once and hides nothing', async () => {
  const { home, append, at, warnings } = scratchHome('corpus');
  append(fileOf(uuid(1)), '');
  append(fileOf(uuid(2)), 'not JSON\n');
  append(fileOf(uuid(3)), header(uuid(3)).slice(0, 50));
  append(`${fileOf(uuid(4))}.zst`, 'not zstd at all, but long enough');
  fs.mkdirSync(at(fileOf(uuid(5))));
  await home.refresh();
  await home.refresh();
  expect([home.threads.size, home.unreadable, warnings.length]).toEqual([expectedThreads.length, 5, 5]);
  expect(warnings).toContain(`Cannot read ${at(fileOf(uuid(1)))}: it is empty`);

  append(fileOf(uuid(3)), header(uuid(3)).slice(50));
  fs.rmSync(at(fileOf(uuid(2))));
  await home.refresh();
  expect([home.threads.has(uuid(3)), home.unreadable]).toEqual([true, 3]);
});

test('a home that does not exist has no threads, and is not created', async () => {
  const { home, warnings } = scratchHome();
  await home.refresh();
  expect([home.threads.size, await home.lookup(ID), await home.readTurns(ID), warnings]).toEqual([0, null, [], []]);
  expect(fs.existsSync(home.path)).toBe(false);
});

test('the JSON file of the TypeScript CLI is listed, read and searched', async () => {
  const { home, append } = scratchHome();
  const id = 'b1c2d3e4-0000-4000-8000-000000000000';
  const items = [
    { type: 'message', role: 'user', content: [{ type: 'input_text', text: 'List the files' }] },
    { type: 'function_call', name: 'shell', call_id: 'c', arguments: '{"command":["ls","my docs"]}' },
    {
      type: 'function_call_output',
      call_id: 'c',
      output: '{"output":"a.txt","metadata":{"exit_code":0,"duration_seconds":1}}',
    },
    { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'One file.' }] },
  ];
  const session = { id, timestamp: '2025-04-17T10:00:00Z', instructions: '' };
  append(`sessions/rollout-2025-04-17-${id}.json`, JSON.stringify({ session, items }, null, 2));
  expect(await home.lookup(id)).toMatchObject({ title: 'List the files', createdAt: Date.parse(session.timestamp) });
  expect((await home.readTurns(id))[0]?.items).toMatchObject([
    { text: 'List the files' },
    { command: "ls 'my docs'", output: 'a.txt', durationMs: 1000 },
    { text: 'One file.' },
  ]);
  expect(await find(home, 'a.txt')).toMatchObject([{ threadId: id }]);
});

test('a 0.29 file takes its folder from the context that Codex injected, and its title from the user', async () => {
  const { home, append } = scratchHome();
  const user = (text: string) => ({ type: 'message', role: 'user', content: [{ type: 'input_text', text }] });
  const lines = [{ id: ID }, user('<environment_context>\n  <cwd>/shop</cwd>\n</environment_context>'), user('Hello')];
  append(fileOf(ID), lines.map((each) => `${JSON.stringify(each)}\n`).join(''));
  expect(await home.lookup(ID)).toMatchObject({ title: 'Hello', cwd: '/shop' });
});

test.each(['0.20.0', '0.42.0'])(
  "a thread by %s is an exec run unless the terminal's history names it",
  async (version) => {
    const { id } = corpusThread('exec run', version);
    const listedWith = async (typedIn: string) => {
      const { home, append } = scratchHome('corpus');
      append('history.jsonl', `not JSON\n${JSON.stringify({ session_id: typedIn, ts: 1, text: 'Hello' })}\n`);
      await home.refresh();
      return home.threads.get(id);
    };
    expect(await listedWith(id)).toMatchObject({ kind: 'interactive', client: 'terminal' });
    expect(await listedWith(ID)).toMatchObject({ kind: 'exec', client: 'exec' });
  },
);

test('lines whose keys come in another order read the same', async () => {
  const { home, append } = scratchHome();
  const { id, file } = corpusThread('chat');
  const reversed = (_key: string, value: unknown) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;
  const lines = fs.readFileSync(path.join(CORPUS, file), 'utf8').trimEnd().split('\n');
  append(file, lines.map((each) => `${JSON.stringify(JSON.parse(each), reversed)}\n`).join(''));
  const original = openHome(CORPUS).home;
  expect(await home.readTurns(id)).toEqual(await original.readTurns(id));
  expect(await home.state(id)).toEqual(await original.state(id));
});

test.each([
  [{ originator: 'codex-tui', source: 'vscode' }, 'terminal', 'interactive'],
  [{ originator: 'codex_vscode', source: 'vscode' }, 'editor', 'interactive'],
  [{ originator: 'Codex Desktop', source: 'vscode' }, 'desktop', 'interactive'],
  [{ originator: 'codex_sdk_ts', source: 'exec' }, 'exec', 'exec'],
  [{ originator: 'someone', source: { custom: 'x' } }, 'other', 'interactive'],
  [{ originator: 'codex_exec', source: { subagent: { other: 'guardian' } } }, 'exec', 'subagent'],
])('a header with %j is from the client %s, of kind %s', async (fields, client, kind) => {
  const { home, append } = scratchHome();
  append(fileOf(ID), header(ID, fields));
  expect(await home.lookup(ID)).toMatchObject({ client, kind });
});

test('a thread that is present both plain and compressed has one row and one hit', async () => {
  const { home, append } = scratchHome('corpus');
  const { id, file } = corpusThread('compressed');
  expect(await find(home, 'zeppelins')).toMatchObject([{ threadId: id }]);
  append(file.replace('.zst', ''), header(id) + turn('t', 'Resumed notes on zeppelins'));
  expect(await find(home, 'zeppelins')).toMatchObject([
    { threadId: id, turnId: 't', snippet: 'Resumed notes on zeppelins' },
  ]);
  expect(home.threads.size).toBe(expectedThreads.length);
  expect(said(await home.readTurns(id))).toEqual(['Resumed notes on zeppelins']);
});

test('the title is the latest name, else the words that the user typed', async () => {
  const { home, append, at } = scratchHome('corpus');
  const { id } = corpusThread('IDE prompt');
  expect((await home.lookup(id))?.title).toBe('Why is the checkout total wrong?');
  append('session_index.jsonl', naming(id, 'Once') + naming(id, 'Twice\nover'));
  expect(await home.lookup(id)).toMatchObject({ name: 'Twice\nover', title: 'Twice over' });
  fs.writeFileSync(at('session_index.jsonl'), naming(uuid(9), 'Rewritten when a thread was deleted'));
  expect(await home.lookup(id)).toMatchObject({ name: null, title: 'Why is the checkout total wrong?' });
});

test('a fork does not take its inherited name as its title when its source is renamed', async () => {
  const { home, append } = scratchHome('corpus');
  const fork = corpusThread('whole fork');
  append('session_index.jsonl', naming(fork.forkedFromId ?? '', 'Renamed since'));
  expect(await home.lookup(fork.id)).toMatchObject({ name: 'checkout page', title: 'Make it a single page' });
});

test('a long legacy fork is titled by its own prompt without reading its copy of the source', async () => {
  const { home, append } = scratchHome();
  const bulk = event('agent_message', { message: 'x'.repeat(20_000) });
  const copy = Array.from({ length: 500 }, (_, index) => legacyTurn(uuid(index + 2), 'Theirs', bulk)).join('');
  const id = uuid(1000);
  const own = legacyTurn(uuid(1001), 'Mine', line('turn_context', { turn_id: uuid(1001), cwd: '/api' }));
  append(fileOf(id), header(id, { forked_from_id: ID, cli_version: '0.149.0' }) + header(ID) + copy + own);
  expect(await bytesRead(() => home.refresh())).toBeLessThan(copy.length / 10);
  expect(home.threads.get(id)).toMatchObject({ title: 'Mine', cwd: '/api' });
  expect(await home.forkPoint(id)).toEqual({ inheritedTurns: 500, lastInheritedTurnId: uuid(501) });
});

test('a 0.98 fork that asks its source’s next question again owns that turn', async () => {
  const { home, append } = scratchHome();
  const source = header(ID, { cli_version: '0.98.0' }) + unmarkedTurn('First');
  append(fileOf(ID), source + unmarkedTurn('Second', 'One way.'));
  append(
    fileOf(uuid(2)),
    header(uuid(2), { cli_version: '0.98.0', forked_from_id: ID }) + source + unmarkedTurn('Second', 'Another.'),
  );
  expect((await home.readTurns(uuid(2))).map((each) => each.inherited)).toEqual([true, false]);
});

test('a migrated sub-agent, whose start lies past its last line, is still shown', async () => {
  const { home, append } = scratchHome();
  append(
    fileOf(ID),
    header(ID, { parent_thread_id: uuid(0), subagent_history_start_ordinal: 99 }) + turn('t', 'Count'),
  );
  expect(said(await home.readTurns(ID))).toEqual(['Count']);
});

test('a first scan reports the newest threads first, and a later one only those that changed', async () => {
  const { home, append, at } = scratchHome();
  const ids = Array.from({ length: 250 }, (_, index) => uuid(index));
  for (const [index, id] of ids.entries()) {
    append(fileOf(id), header(id) + started('t'));
    fs.utimesSync(at(fileOf(id)), index, index);
  }
  const batches: string[][] = [];
  home.onDidChange.on((changed) => batches.push(changed));
  await home.refresh();
  expect(batches.length).toBeGreaterThan(1);
  expect(batches.splice(0).flat()).toEqual(ids.toReversed());

  const untouched = home.threads.get(uuid(3));
  append(fileOf(uuid(3)), answer('t', 'Nothing that a row shows'));
  append(fileOf(uuid(4)), completed('t'));
  fs.rmSync(at(fileOf(uuid(5))));
  await home.refresh();
  expect(batches.flat().sort()).toEqual([uuid(4), uuid(5)]);
  expect(home.threads.get(uuid(3))).toBe(untouched);
});

test('with a cache, only the files that changed are read again', async () => {
  const { root, append, at } = scratchHome('corpus');
  const cacheFile = path.join(root, 'storage/cache.jsonl');
  const first = openHome(at(''), { cacheFile }).home;
  await first.refresh();
  await first.dispose();
  const killed = corpusThread('writer killed');
  append(killed.file, completed(killed.turns[1]?.id ?? ''));
  fs.rmSync(at(corpusThread('IDE prompt').file));

  const [cached, fresh] = [openHome(at(''), { cacheFile }).home, openHome(at('')).home];
  expect(await bytesRead(() => cached.refresh())).toBeLessThan((await bytesRead(() => fresh.refresh())) / 10);
  expect(cached.threads).toEqual(fresh.threads);
  expect(cached.threads.get(killed.id)?.lastTurnStatus).toBe('completed');
});

test.each([
  [
    'is of another version',
    (text: string) => `{"version":8}\n${text.replace(/^\w{16}/gm, '').replaceAll('checkout', 'stale')}`,
  ],
  ['has changed on disk', (text: string) => text.replaceAll('checkout', 'chuckout')],
  ['is cut short', (text: string) => text.slice(0, text.length / 2)],
  ['holds the wrong types', (text: string) => text.replaceAll('"cwd":"/home/dev/shop"', '"cwd":7')],
])('a cache that %s is ignored', async (_how, damage) => {
  const cacheFile = path.join(scratchHome().root, 'cache.jsonl');
  const first = openHome(CORPUS, { cacheFile }).home;
  await first.refresh();
  await first.dispose();
  fs.writeFileSync(cacheFile, damage(fs.readFileSync(cacheFile, 'utf8')));
  const second = openHome(CORPUS, { cacheFile }).home;
  await second.refresh();
  expect(second.threads).toEqual(first.threads);
});
