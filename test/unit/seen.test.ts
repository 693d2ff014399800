// What is new to the user in a task, on real Git with no Codex.
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { failureMessage } from '../../src/model/forks/job';
import { mayWeakenCheck } from '../../src/model/forks/mending';
import { badgeOf } from '../../src/model/forks/reviewList';
import { CONTINUE } from '../../src/model/messages/ourPrompts';
import { mendingChanges } from '../../src/threads/tasks/review/mending';
import { Seen } from '../../src/threads/tasks/review/seen';
import { keepBench } from '../support/keepBench';
import type { Files } from '../support/repository';

/** Twelve lines, with some of them replaced. */
const text = (name: string, edits: Record<number, string> = {}) =>
  Array.from({ length: 12 }, (_, at) => `${edits[at + 1] ?? `${name} line ${at + 1}`}\n`).join('');

async function reviewing(committed: Files) {
  const bench = await keepBench(committed);
  onTestFinished(bench.close);
  const task = await bench.task('t');
  const seen = new Seen(bench);
  const linesOf = async (store: string, entry) =>
    entry ? String(await bench.snapshots.read(store, entry.id)).split(/\r?\n/) : [];
  /** By file that is not viewed, the lines that its diff takes out and puts in. */
  async function news() {
    const { store, files } = await seen.list('t');
    const found = {};
    for (const { path: name, news: change } of files) {
      if (!change) continue;
      const [old, now] = [await linesOf(store, change.before), await linesOf(store, change.after)];
      const only = (these: string[], those: string[]) => these.filter((line) => line && !those.includes(line));
      found[name] = [...only(old, now).map((line) => `-${line}`), ...only(now, old).map((line) => `+${line}`)];
    }
    return found;
  }
  /** As a user would by hand. */
  function rebase() {
    task.commit();
    task.git('-c', 'user.name=Ada', '-c', 'user.email=ada@example.com', 'rebase', '-X', 'theirs', 'main');
  }
  return { bench, task, seen, news, rebase };
}

test('files have Git’s badges, generated ones come last, and only what has changed since a mark is new', async () => {
  const { bench, task, seen, news } = await reviewing({
    '.gitattributes': 'api.js linguist-generated\ndist/own.js -linguist-generated\n',
    ...Object.fromEntries(['edited', 'gone', 'old', 'run'].map((name) => [name, text(name)])),
  });
  const made = { 'api.js': 'a', 'dist/own.js': 'b', 'package-lock.json': '{}', picture: Buffer.of(0, 1) };
  const large = Buffer.alloc(10 * 2 ** 20 + 1);
  task.write({ ...made, large, edited: text('edited', { 1: 'one' }), gone: null, old: null, renamed: text('old') });
  const { files, hasEarlier } = await seen.list('t');
  expect(files.map((file) => `${badgeOf(file)} ${file.path}`).join(', ')).toBe(
    'A dist/own.js, M edited, D gone, A large, A picture, R renamed, A api.js, A package-lock.json',
  );
  expect(hasEarlier).toBe(false);
  await expect(seen.markPaths('t', ['edited', 'run'])).rejects.toThrow('has not changed run');

  // A turn writes again while the user looks at the list.
  const shown = await seen.list('t');
  task.write({ edited: text('edited', { 1: 'one', 9: 'nine' }) });
  await seen.mark(shown, shown.files);
  task.write({ 'api.js': null, renamed: text('old', { 2: 'two' }) });
  fs.chmodSync(path.join(task.root, 'run'), 0o755);
  const expected = {
    edited: ['-edited line 9', '+nine'],
    renamed: ['-old line 2', '+two'],
    run: [],
    'api.js': ['-a'],
  };
  expect(await news()).toEqual(expected);
  task.write({ large: Buffer.concat([large, Buffer.of(1)]) });
  expect((await seen.list('t')).files.find((file) => file.path === 'large')?.news).not.toBeNull();
  task.write({ large: null });

  // Only the record names the version of `edited` that was seen.
  await bench.prune(Date.now() + 40 * 86_400_000);
  await seen.handOver('t', 'next');
  await bench.registry.handOver('t', 'next');
  const other = new Seen(bench.open());
  const { store, files: later } = await other.list('next');
  const known = later.find((file) => file.path === 'edited')?.news?.before;
  expect(String(await bench.snapshots.read(store, known.id))).toBe(text('edited', { 1: 'one' }));
  await other.markPaths('next');
  const marked = await other.list('next');
  expect(marked.files.filter((file) => file.news || file.path === 'api.js')).toEqual([]);
  await other.unmark(marked, marked.files);
  expect((await other.list('next')).files.filter((file) => !file.news)).toEqual([]);
});

test('what a rebase brings is never new, across renames on either side and line ends, but a resolution is', async () => {
  const names = ['clean', 'clash', 'ours', 'theirs', 'a.bat', 'other'];
  const all = (edits: Record<number, string>) => Object.fromEntries(names.map((name) => [name, text(name, edits)]));
  const { bench, task, seen, news, rebase } = await reviewing({ ...all({}), '.gitattributes': '*.bat eol=crlf\n' });
  const { other: _, ours, ...edited } = all({ 2: 'task' });
  task.write({ ...edited, ours: null, oursMoved: ours });
  await seen.markPaths('t');
  const { theirs, ...incoming } = all({ 11: 'main' });
  bench.source.commit({
    ...incoming,
    theirs: null,
    theirsMoved: theirs,
    clash: text('clash', { 2: 'rival', 11: 'main' }),
  });
  rebase();
  task.write({ 'a.bat': text('a.bat', { 2: 'task', 11: 'main' }) });
  expect(await news()).toEqual({ clash: ['-rival', '+task'] });

  await seen.markPaths('t', ['clash']);
  task.git('checkout', '--', 'a.bat');
  bench.source.git('merge', '--ff-only', task.git('rev-parse', 'HEAD'));
  expect((await seen.list('t')).files).toEqual([]);
});

test('the user’s own saves and drops are not new, and only opened files are marked, as they were opened', async () => {
  const { bench, task, seen, news } = await reviewing({ a: text('a'), b: text('b'), c: text('c') });
  task.write({ a: text('a', { 1: 'codex' }), b: text('b', { 1: 'codex' }), c: text('c', { 1: 'codex', 9: 'bad' }) });
  const list = await seen.list('t');
  await seen.noteOpened(list, list.files[0]);
  await seen.markPaths('t', ['c']);
  for (const name of ['a', 'b']) {
    const saved = seen.expectSave('t', path.join(task.root, name));
    task.write({ [name]: text(name, { 1: 'codex', 6: 'mine' }) });
    await saved();
  }
  task.write({ a: text('a', { 1: 'codex', 6: 'mine', 12: 'later' }), c: text('c', { 1: 'codex' }) });
  const dropped = (await bench.files.liveChanges('t')).changes[2];
  await seen.noteOwn('t', [{ path: 'c', before: list.files[2].after, after: dropped.after }]);
  await seen.markOpened('t');
  expect(await news()).toEqual({ a: ['-a line 12', '+later'], b: ['-b line 1', '+codex'] });
});

test('changes to tests and to the check are pointed out only if a turn made them for a failed check', async () => {
  const tests = Object.fromEntries(['kept', 'bent', 'cut', 'back'].map((name) => [`test/${name}.js`, name]));
  const manifest = JSON.stringify({ scripts: { test: 'sh ./tools/verify.sh', start: 'node app.js' } });
  const { bench, task } = await reviewing({
    ...tests,
    'package.json': manifest,
    'tools/verify.sh': '1',
    'app.js': '1',
  });
  const turns = [];
  bench.transcripts.read = async () => turns;
  async function turn(text: string, files: Files) {
    const [turnId, start] = [`turn-${turns.length}`, await bench.snapshots.take(task.root)];
    task.write(files);
    const end = await bench.snapshots.take(task.root);
    await bench.records.turns.update(turnId, () => ({ turnId, start, end }));
    const items = [
      { type: 'user', text },
      { type: 'command', command: 'make' },
    ];
    turns.push({ id: turnId, status: 'completed', items });
  }
  const failure = failureMessage({
    kind: 'check',
    script: 'npm test',
    stage: { type: 'exited', exitCode: 1 },
    output: '',
  });
  await turn('Add a tax', { 'test/kept.js': 'asked for', 'test/own.js': 'own' });
  await turn(failure, {
    'app.js': '2',
    'test/bent.js': '2',
    'test/back.js': '2',
    'test/new.js': '1',
    'test/own.js': null,
  });
  await turn(CONTINUE, { 'test/cut.js': null, 'test/back.js': 'back', 'test/new.js': '2', 'tools/verify.sh': '2' });
  const jobs = { of: () => ({ script: 'npm test', cwd: task.root }) };
  const found = await mendingChanges({ ...bench, jobs }, 't');
  expect(found.map((each) => `${each.path} ${each.of} ${each.kind} ${mayWeakenCheck(each)}`).sort()).toEqual([
    'test/bent.js test changed true',
    'test/cut.js test deleted true',
    'test/new.js test added false',
    'test/own.js test deleted true',
    'tools/verify.sh check changed true',
  ]);
});
