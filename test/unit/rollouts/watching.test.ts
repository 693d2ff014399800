import fs from 'node:fs';
import { expect, test } from 'vitest';
import { corpusThread } from './corpus';
import { completed, fileOf, header, naming, prompt, started, turn, uuid } from './rolloutLines';
import { said, scratchHome } from './scratchHome';

const ID = uuid(1);
const FILE = fileOf(ID);

test('a thread is followed from before its home exists, through appends, naming, revert, archive and deletion', async () => {
  const { home, append, at, warnings } = scratchHome();
  home.watch();
  const history = await home.openHistory(ID);
  const row = () => home.threads.get(ID);

  const kept = header(ID) + turn('a', 'One');
  append(FILE, kept + started('b') + prompt('b', 'Two'));
  await expect.poll(row).toMatchObject({ title: 'One', lastTurnStatus: 'running' });
  append(FILE, completed('b'));
  await expect.poll(row).toMatchObject({ lastTurnStatus: 'completed' });
  await expect.poll(() => history.turns[1]?.status).toBe('completed');
  const [first] = history.turns;

  append('session_index.jsonl', naming(ID, 'Named'));
  await expect.poll(row).toMatchObject({ title: 'Named' });

  const revert = `${ID}_${uuid(2)}`;
  const base = { history_base: { thread_id: ID, end_byte_offset: kept.length } };
  append(fileOf(revert, 'sessions/2026/02/03'), header(ID, base) + turn('c', 'Three'));
  await expect.poll(() => said(history.turns)).toEqual(['One', 'Three']);
  expect(history.turns[0]).toBe(first);

  fs.mkdirSync(at('archived_sessions'));
  fs.renameSync(at(FILE), at(fileOf(ID, 'archived_sessions')));
  fs.renameSync(at(fileOf(revert, 'sessions/2026/02/03')), at(fileOf(revert, 'archived_sessions')));
  await expect.poll(row).toMatchObject({ archived: true });
  expect([said(history.turns), history.notices]).toEqual([['One', 'Three'], []]);

  fs.rmSync(at('archived_sessions'), { recursive: true });
  await expect.poll(row).toBeUndefined();
  await expect.poll(() => history.notices).toEqual(['This thread is no longer in the Codex home.']);
  expect(warnings).toEqual([]);
});

test('a folder that is deleted and made again is still followed', async () => {
  const { home, append, at } = scratchHome();
  append(FILE, header(ID));
  home.watch();
  await expect.poll(() => home.threads.has(ID)).toBe(true);
  fs.rmSync(at('sessions'), { recursive: true });
  append(fileOf(uuid(2)), header(uuid(2)));
  await expect.poll(() => [...home.threads.keys()]).toEqual([uuid(2)]);
  append(fileOf(uuid(2)), turn('t', 'Heard'));
  await expect.poll(() => home.threads.get(uuid(2))?.title).toBe('Heard');
});

test('a lookup sees a file that was made a moment after its folder was listed', async () => {
  const { home, append } = scratchHome('corpus');
  for (let serial = 1; serial < 20; serial++) {
    append(fileOf(uuid(serial)), header(uuid(serial)));
    expect(await home.lookup(uuid(serial))).not.toBeNull();
  }
  expect(home.threads.has(corpusThread('chat').id)).toBe(false);
});

test('locks and the queue store are reported as they come, change and go', async () => {
  const { home, append, at } = scratchHome();
  const events: string[] = [];
  home.onDidChangeWriter.on((id) => events.push(id));
  home.onDidChangeQueues.on(() => events.push('queues'));
  const next = async (expected: string) => {
    await expect.poll(() => events).toContain(expected);
    events.length = 0;
  };
  append('config.toml', '');
  home.watch();
  expect(await home.hasQueueStore()).toBe(false);
  append(`thread-writer-locks/${ID}.lock`, '');
  await next(ID);
  append('queue_1.sqlite', '');
  await next('queues');
  expect(await home.hasQueueStore()).toBe(true);
  append('queue_1.sqlite-wal', 'frame');
  await next('queues');
  fs.rmSync(at(`thread-writer-locks/${ID}.lock`));
  await next(ID);
});
