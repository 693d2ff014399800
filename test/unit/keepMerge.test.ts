import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { keepBench } from '../support/keepBench';
import { type Files, repositoryAt } from '../support/repository';

const lines = (word: string, changed: Record<number, string> = {}) =>
  Array.from({ length: 12 }, (_, at) => `${changed[at] ?? `${word} ${at}`}\n`).join('');
const crlf = (text: string) => text.replaceAll('\n', '\r\n');

async function open(committed: Files) {
  const bench = await keepBench(committed);
  onTestFinished(bench.close);
  const reasons = ({ conflicts }) => Object.fromEntries(conflicts.map((each) => [each.path, each.reason]));
  const keep = async () => reasons(await bench.files.keep('t', []));
  return { ...bench, keep, undo: async () => reasons(await bench.files.undo('t', [])) };
}

test('an edit follows a file that either side renamed, and so does its Undo', async () => {
  const { source, ...bench } = await open({
    a: lines('a'),
    b: lines('b'),
    c: lines('c'),
    d: lines('d'),
    twin: lines('d'),
  });
  const task = await bench.task('t');
  task.write({ a: lines('a', { 0: 'task' }), b: null, 'sub/"b" 2': lines('b'), d: lines('d', { 0: 'task' }) });
  task.write({ c: null, c2: lines('c', { 0: 'task' }) });
  source.write({ a: null, 'é a': lines('a', { 11: 'user' }), b: lines('b', { 11: 'user' }), d: null });
  source.write({ c: null, c2: lines('c', { 11: 'user' }) });
  fs.chmodSync(path.join(task.root, 'a'), 0o755);
  const [before, repository] = [source.files(), source.git('count-objects', '-v') + source.git('for-each-ref')];

  // A file that was always there is not the deleted one, however like it.
  expect(await bench.keep()).toEqual({ d: 'deleted' });
  const both = { 0: 'task', 11: 'user' };
  const kept = { 'é a': `(x) ${lines('a', both)}`, 'sub/"b" 2': lines('b', { 11: 'user' }), c2: lines('c', both) };
  expect(source.files()).toEqual({ ...kept, twin: lines('d') });
  expect(source.git('count-objects', '-v') + source.git('for-each-ref')).toBe(repository);
  expect((await bench.files.keep('t', [])).writes).toEqual([]);

  source.write({ c2: null, c3: kept.c2 });
  expect(await bench.undo()).toEqual({});
  const { c2, ...rest } = before;
  expect(source.files()).toEqual({ ...rest, c3: c2 });
});

test('a renamed file conflicts under its new name, with the content that the user had', async () => {
  const { source, ...bench } = await open({ a: lines('a'), b: lines('b') });
  (await bench.task('t')).write({ a: lines('a', { 0: 'task' }), b: null, b2: lines('b', { 0: 'task' }) });
  source.write({ a: null, a2: lines('a', { 0: 'user' }), b: lines('b', { 0: 'user' }) });
  expect(await bench.keep()).toEqual({ a2: 'overlap', b2: 'overlap' });
  expect(source.files()).toEqual({ a2: lines('a', { 0: 'user' }), b2: lines('b', { 0: 'user' }) });
  await bench.files.resolve('t', 'a2', 'theirs', []);
  expect(source.files().a2).toBe(lines('a', { 0: 'task' }));
});

test("the checkout's attributes and merge drivers decide, and never the task's", async () => {
  const attributes = 'log merge=union\nlock -merge\nown merge=own\n';
  const { source, ...bench } = await open({
    '.gitattributes': attributes,
    'driver.sh': 'echo driven >"$1"',
    log: 'first\n',
    lock: lines('l'),
    own: '0\n',
    plain: '0\n',
  });
  source.git('config', 'merge.own.driver', 'sh ./driver.sh %A');
  const task = await bench.task('t');
  task.write({ log: 'first\ntask\n', lock: lines('l', { 0: 'task' }), own: 'task\n', plain: 'task\n' });
  task.write({ '.gitattributes': '* merge=union\n', 'driver.sh': 'echo task >"$1"' });
  source.write({ log: 'first\nuser\n', lock: lines('l', { 11: 'user' }), own: 'user\n', plain: 'user\n' });
  expect(await bench.keep()).toEqual({ lock: 'unmergeable', plain: 'overlap' });
  expect(source.files()).toMatchObject({ log: 'first\nuser\ntask\n', own: 'driven\n' });

  // A union must not bring back a line that the user has reworded since.
  source.write({ '.gitattributes': `${attributes}#`, log: 'first\nuser\nreworded\n' });
  await bench.keep();
  expect(source.files().log).toBe('first\nuser\nreworded\n');
});

test.for(['text=auto', 'autocrlf'])('line ends cause no conflict, and stay as the file has them: %s', async (how) => {
  const attributes = `${how === 'autocrlf' ? '' : '* text=auto\n'}exact -text\n`;
  const text = lines('x');
  const { source, ...bench } = await open({
    '.gitattributes': attributes,
    dos: text,
    unix: text,
    mixed: text,
    exact: text,
  });
  const task = await bench.task('t');
  if (how === 'autocrlf') source.git('config', 'core.autocrlf', 'true');
  const edited = lines('x', { 0: 'task' });
  task.write({ dos: edited, unix: crlf(edited), mixed: edited, exact: edited });
  const mixed = (all: string) => all.replace('x 5\n', 'x 5\r\n');
  source.write({ dos: crlf(text), unix: lines('x', { 11: 'user' }), mixed: mixed(text), exact: crlf(text) });
  expect(await bench.keep()).toEqual({ exact: 'overlap' });
  expect(source.files()).toMatchObject({
    dos: crlf(edited),
    unix: lines('x', { 0: 'task', 11: 'user' }),
    mixed: mixed(edited),
  });
});

test('a Keep in which no file has changed on both sides starts no merge', async () => {
  const bench = await open({ a: lines('a'), b: lines('b'), c: 'c' });
  (await bench.task('t')).write({ a: null, a2: lines('a'), b: 'task' });
  bench.source.write({ c: 'user' });
  const git = vi.spyOn(bench.git, 'bytes');
  expect(await bench.keep()).toEqual({});
  expect(git.mock.calls.flatMap(([args]) => args).filter((word) => /^merge-(tree|file)|import/.test(word))).toEqual([]);
});

test("a sparse checkout can keep a task's new file outside the cone", async () => {
  const { source, ...bench } = await open({ 'in/a': lines('a'), 'out/b': lines('b') });
  source.git('sparse-checkout', 'init', '--cone');
  source.git('sparse-checkout', 'set', 'in');
  (await bench.task('t')).write({ 'in/a': lines('a', { 0: 'task' }), 'out/new': 'new' });
  source.write({ 'in/a': lines('a', { 11: 'user' }) });
  expect(await bench.files.forecast.read(source.root)).toEqual([{ threadIds: ['t'], files: ['in/a'], conflicts: [] }]);
  expect(await bench.keep()).toEqual({});
  expect(source.files()).toEqual({ 'in/a': lines('a', { 0: 'task', 11: 'user' }), 'out/new': 'new' });
});

test('a blobless clone can start and keep a task from another branch', async () => {
  const { source, ...bench } = await open({ a: lines('a') });
  source.git('switch', '-c', 'other');
  source.commit({ a: lines('a', { 5: 'other' }), b: 'other' });
  source.git('switch', 'main');
  source.git('config', 'uploadpack.allowFilter', 'true');
  const origin = path.join(bench.root, 'origin');
  fs.renameSync(source.root, origin);
  repositoryAt(origin).git('clone', '--quiet', '--filter=blob:none', `file://${origin}`, source.root);
  const task = await bench.task('t', { base: 'origin/other' });
  task.write({ a: lines('a', { 0: 'task', 5: 'other' }) });
  expect(await bench.keep()).toEqual({});
  expect(source.files()).toEqual({ a: lines('a', { 0: 'task' }) });
});

test('the markers of a conflict are round the lines that differ by more than their ends', async () => {
  const { source, ...bench } = await open({ '.gitattributes': '* text=auto\n', a: 'one\ntwo\n' });
  (await bench.task('t')).write({ a: 'task\ntwo\n' });
  source.write({ a: crlf('user\ntwo\n') });
  expect(await bench.keep()).toEqual({ a: 'overlap' });
  const { text } = await bench.files.markConflict('t', 'a');
  expect(String(text)).toBe(crlf('<<<<<<< Yours\nuser\n=======\ntask\n>>>>>>> Incoming\ntwo\n'));
});

test("a task's LFS files pass through the filter as its worktree is made, and not each time that it is looked at", async () => {
  const { source, ...bench } = await open({ a: 'a' });
  const log = path.join(bench.root, 'filtered');
  for (const kind of ['clean', 'smudge'])
    source.git('config', `filter.lfs.${kind}`, `echo %f >>'${log}'; tr a-z n-za-m`);
  source.write({ '.gitattributes': '*.bin filter=lfs\n', 'large.bin': 'content' });
  fs.utimesSync(path.join(source.root, 'large.bin'), 1, 1);
  source.commit({});
  (await bench.task('t')).write({ a: 'task' });
  fs.writeFileSync(log, '');
  await bench.files.forecast.read(source.root);
  expect(await bench.keep()).toEqual({});
  expect(fs.readFileSync(log, 'utf8')).toBe('');
});
