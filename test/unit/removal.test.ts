import fs from 'node:fs';
import fsPromises from 'node:fs/promises';
import path from 'node:path';
import lockfile from 'proper-lockfile';
import { test as base, expect, onTestFinished, vi } from 'vitest';
import { keepBench } from '../support/keepBench';
import { newRepository, type Repository, repositoryAt } from '../support/repository';

/** Thirty lines, some of them changed. */
const text = (changes: Record<number, string> = {}) =>
  Array.from({ length: 30 }, (_, at) => `${changes[at + 1] ?? `line ${at + 1}`}\n`).join('');
const large = (fill: string) => Buffer.alloc(11 * 1024 * 1024, fill);
const modeOf = (...names: string[]) => fs.statSync(path.join(...names)).mode & 0o777;
const besides = (task: Repository) => fs.readdirSync(path.dirname(task.root));
const DAY_MS = 86_400_000;

async function open() {
  const bench = await keepBench({ a: text(), b: text(), '.gitignore': '.env\n*.local\nbuild/\n' });
  bench.source.git('config', 'user.name', 'Ada');
  bench.source.git('config', 'user.email', 'ada@example.com');
  return bench;
}

const test = base.extend<{ bench: Awaited<ReturnType<typeof open>> }>({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's dependencies from this pattern.
  bench: async ({}, use) => {
    const bench = await open();
    await use(bench);
    vi.restoreAllMocks();
    await bench.close();
  },
});

/** All that Restore has to bring back. Large files are cut short, so that a failure can be read. */
const stateOf = (task: Repository) => ({
  files: Object.entries(task.files()).map(([name, content]) => [name, content.length, content.slice(0, 400)]),
  status: task.git('status', '--porcelain=v2', '--branch'),
  staged: task.git('diff', '--cached'),
});

test('kept work that the user took out of a file with a newer commit is unsafe, and Keep brings it again', async ({
  bench,
}) => {
  const { files, source } = bench;
  (await bench.task('t')).write({ a: text({ 2: 'task' }) });
  source.commit({ a: text({ 28: 'mine' }) });
  await files.keep('t', []);
  expect(await files.hasUnkeptWork('t')).toBe(false);
  source.git('restore', '.');
  await expect(files.removeWorktree('t', false)).rejects.toThrow(/not kept.*: a\./);
  await files.keep('t', []);
  expect([source.files().a, await files.hasUnkeptWork('t')]).toEqual([text({ 2: 'task', 28: 'mine' }), false]);
});

test('a change is safe while a checkout, a stash or a branch has it, whatever has been written next to it', async ({
  bench,
}) => {
  const { files, source } = bench;
  (await bench.task('t')).write({ a: text({ 2: 'task' }).replace('line 9\n', ''), b: null, 'né w': 'one\ntwo\n' });
  expect(await files.onlyIn('t')).toEqual(['a', 'b', 'né w']);
  await files.keep('t', []);
  source.write({ a: text({ 2: 'task', 3: 'mine' }).replace('line 9\n', ''), 'né w': 'one\nmine\ntwo\n' });
  expect(await files.onlyIn('t')).toEqual([]);
  source.git('stash', '--include-untracked');
  source.write({ a: text({ 20: 'a newer stash' }) });
  source.git('stash');
  expect(await files.onlyIn('t')).toEqual([]);
  source.git('stash', 'branch', 'side', 'stash@{1}');
  source.commit();
  source.git('switch', 'main');
  expect(await files.onlyIn('t')).toEqual([]);
  source.git('branch', '-D', 'side');
  source.write({ a: text({ 2: 'task' }), 'né w': 'one\n' });
  expect(await files.onlyIn('t')).toEqual(['a', 'b', 'né w']);
});

test('a file that a fork inherited is unsafe once its source has gone, until the fork is committed', async ({
  bench,
}) => {
  const { files } = bench;
  const parent = await bench.task('parent');
  parent.write({ made: 'by a turn' });
  const child = await bench.fork('child', parent.root);
  expect(await files.hasUnkeptWork('child')).toBe(false);
  await files.removeWorktree('parent', true);
  await expect(files.removeWorktree('child', false)).rejects.toThrow(/not kept.*: made\./);
  child.write({ own: 'own' });
  await files.commit('child', 'Own');
  expect([child.git('show', '--format=', '--name-only'), await files.hasUnkeptWork('child')]).toEqual([
    'made\nown',
    false,
  ]);
});

test('a large file that was shrunk, rewritten, added or deleted is unsafe until Commit, and is restored', async ({
  bench,
}) => {
  const { files, source } = bench;
  source.commit({ shrunk: large('a'), rewritten: large('a'), deleted: large('a'), same: large('a') });
  const task = await bench.task('t');
  task.write({ shrunk: 'small', deleted: null });
  expect(await files.hasUnkeptWork('t')).toBe(true);
  task.write({ rewritten: large('b'), added: large('c') });
  await expect(files.removeWorktree('t', false)).rejects.toThrow(': added, deleted, rewritten, shrunk.');
  const before = stateOf(task);
  await files.removeWorktree('t', true);
  await files.restoreWorktree('t');
  expect(stateOf(task)).toEqual(before);
  const named = (await files.preview('t', [])).conflicts.map((conflict) => conflict.path);
  expect(named.sort()).toEqual(['added', 'rewritten', 'shrunk']);
  await files.commit('t', 'Own');
  expect([task.git('status', '--porcelain'), await files.hasUnkeptWork('t')]).toEqual(['', false]);
});

test('an ignored file that was copied in and edited is named by Keep, is unsafe, and comes back private', async ({
  bench,
}) => {
  const { files, source } = bench;
  source.write({ '.worktreeinclude': '.env\n*.local\n', '.env': 'A=1\n', 'same.local': '1', 'gone.local': '1' });
  fs.chmodSync(path.join(source.root, '.env'), 0o600);
  const task = await bench.task('t');
  task.write({ 'build/output': 'made by a program', 'gone.local': null });
  expect(await files.hasUnkeptWork('t')).toBe(false);
  task.write({ '.env': 'A=1\nKEY=2\n', 'build/output': null });
  const { root, conflicts } = await files.keep('t', []);
  expect(conflicts).toMatchObject([{ path: '.env', reason: 'ignored' }]);
  const incoming = () => files.fileInWorktree('t', root, conflicts[0]);
  expect(await incoming()).toBe(path.join(task.root, '.env'));
  const before = task.files();
  for (const _ of [1, 2]) {
    await expect(files.removeWorktree('t', false)).rejects.toThrow(': .env.');
    await files.removeWorktree('t', true);
    expect(besides(task).map((name) => modeOf(task.root, '..', name))).toEqual([0o700]);
    expect(await incoming()).toBeNull();
    expect(await files.restoreWorktree('t')).toEqual({});
    expect([task.files(), modeOf(task.root, '.env')]).toEqual([before, 0o600]);
    source.write({ '.worktreeinclude': '' });
  }
  source.write({ '.env': 'A=1\nKEY=2\nMORE=3\n' });
  expect(await files.hasUnkeptWork('t')).toBe(false);
});

test('an ignored file that an editor saved in another window is unsafe, also after a restore', async ({ bench }) => {
  const { files } = bench;
  const task = await bench.task('t');
  task.write({ 'new/notes.local': 'mine', 'new/plain': 'x', 'build/deep/saved': 'mine', 'build/output': 'made' });
  for (const name of ['new/notes.local', 'build/deep']) await bench.open().files.saves.note(path.join(task.root, name));
  await files.removeWorktree('t', true);
  await bench.saves.prune();
  await files.restoreWorktree('t');
  expect(await files.onlyIn('t')).toEqual(['build/deep/saved', 'new/notes.local', 'new/plain']);
});

test('what is only staged is unsafe, and comes back staged after Git has collected its garbage', async ({ bench }) => {
  const { files, source } = bench;
  const task = await bench.task('t');
  task.write({ a: text({ 2: 'staged' }) });
  task.git('add', 'a');
  task.write({ a: text() });
  expect(await files.hasUnkeptWork('t')).toBe(true);
  const before = stateOf(task);
  await files.removeWorktree('t', true);
  source.git('gc', '--quiet', '--prune=now');
  await files.restoreWorktree('t');
  expect(stateOf(task)).toEqual(before);
});

test('a detached HEAD, a merge under way, private files and a changed repository inside are restored', async ({
  bench,
}) => {
  const { files, source } = bench;
  const upstream = newRepository(path.join(bench.root, 'upstream'), { inner: '1' });
  const local = ['-c', 'protocol.file.allow=always', 'submodule'];
  source.git(...local, 'add', upstream.root, 'module');
  source.commit();
  const task = await bench.task('t');
  task.git(...local, 'update', '--init');
  task.git('switch', '--detach');
  task.commit({ a: text({ 2: 'detached' }) });
  expect(await files.onlyIn('t')).toEqual([]);
  source.commit({ a: text({ 2: 'main' }) });
  expect(() => task.git('merge', 'main')).toThrow();
  task.git('clone', upstream.root, 'clone');
  task.write({ 'module/inner': '2', 'clone/inner': '3', 'keys/key': 'secret' });
  for (const [name, mode] of Object.entries({ b: 0o600, keys: 0o700 })) fs.chmodSync(path.join(task.root, name), mode);
  expect(await files.onlyIn('t')).toEqual(['a', 'clone', 'keys/key', 'module']);
  const before = stateOf(task);
  await files.removeWorktree('t', true);
  await files.restoreWorktree('t');
  expect([stateOf(task), modeOf(task.root, 'b'), modeOf(task.root, 'keys')]).toEqual([before, 0o600, 0o700]);
  expect(task.git('rev-parse', 'MERGE_HEAD')).toBe(source.git('rev-parse', 'main'));
  expect(repositoryAt(path.join(task.root, 'module')).git('status', '--short')).toBe(' M inner');
});

test('a branch that has moved since is left alone, and a restored task can be committed and kept', async ({
  bench,
}) => {
  const { files, source } = bench;
  const task = await bench.task('t');
  task.write({ a: 'own' });
  const { branch, commit } = await files.commit('t', 'Own');
  await files.removeWorktree('t', false);
  expect(besides(task)).toEqual([]);
  source.git('branch', '--force', branch, 'main');
  task.write({ stray: 'mine' });
  await expect(files.restoreWorktree('t')).rejects.toThrow('There are files in');
  task.write({ stray: null });
  expect((await files.restoreWorktree('t')).notice).toContain(`on a new branch, ${branch}-2, because ${branch} has`);
  task.write({ b: 'more' });
  expect((await files.commit('t', 'More')).branch).toBe(`${branch}-2`);
  expect(task.git('rev-parse', 'HEAD~', branch)).toBe(`${commit}\n${source.git('rev-parse', 'main')}`);
  await files.keep('t', []);
  expect(source.files()).toEqual(task.files());
});

test('Restore says that the work came back uncommitted if its branch and commit are gone', async ({ bench }) => {
  const { files, source } = bench;
  const task = await bench.task('t');
  task.write({ a: 'own' });
  const { branch, commit } = await files.commit('t', 'Own');
  await files.removeWorktree('t', false);
  source.git('branch', '-D', branch);
  source.git('prune', '--expire=now');
  const { notice } = await files.restoreWorktree('t');
  expect(notice).toMatch(new RegExp(`^Its last commit, ${commit.slice(0, 7)}, .* uncommitted changes`));
  expect(task.git('status', '--porcelain')).toBe(' M a');
});

test('what a clean-up script deletes is restored, for as long as snapshots are kept', async ({ bench }) => {
  const { files, source } = bench;
  source.write({ '.worktreeinclude': '.env', '.env': 'old' });
  const task = await bench.task('t');
  task.write({ '.env': 'edited', added: 'new' });
  const before = task.files();
  await files.removeWorktree('t', true, { beforeRemoval: async () => void task.git('clean', '-fdx') });
  await bench.prune(Date.now() + 29 * DAY_MS);
  await files.restoreWorktree('t');
  expect(task.files()).toEqual(before);
  await files.removeWorktree('t', true);
  await bench.prune(Date.now() + 31 * DAY_MS);
  expect([files.taskOf('t'), besides(task)]).toEqual([null, []]);
});

test("what a set-up made is safe until it is changed, and the last release's removals can be restored", async ({
  bench,
}) => {
  const { files, records, snapshots } = bench;
  const task = await bench.task('t');
  task.write({ lockfile: 'made', a: 'formatted' });
  const { tree } = await snapshots.take(task.root);
  await records.tasks.update('t', (fork) => ({ ...fork, base: { ...fork.base, tree } }));
  expect(await files.onlyIn('t')).toEqual([]);
  task.write({ lockfile: 'changed' });
  expect(await files.onlyIn('t')).toEqual(['lockfile']);
  const before = stateOf(task);
  await files.removeWorktree('t', true);
  await records.tasks.update('t', (fork) => ({ ...fork, last: { ...fork.last, removal: undefined } }));
  await files.restoreWorktree('t');
  expect(stateOf(task)).toEqual(before);
});

test('on a full disk the space is freed, and the work can still be restored', async ({ bench }) => {
  const { files, source } = bench;
  source.write({ '.worktreeinclude': '.env', '.env': 'old' });
  const [clean, task] = [await bench.task('clean'), await bench.task('t')];
  task.write({ '.env': 'edited', a: 'own', b: null, 'new/file': 'new' });
  task.git('add', 'a');
  const before = [clean, task].map(stateOf);
  // The disk is full for as long as the worktree's link to this file exists.
  const filler = path.join(bench.root, 'filler');
  fs.writeFileSync(filler, '');
  // This is what Node gives on a full ext4.
  const full = (syscall: string) =>
    Object.assign(new Error('Full'), { syscall, code: syscall === 'mkdir' ? 'ENOENT' : 'ENOSPC' });
  const writers = [
    [lockfile, 'lock'],
    [bench.snapshots, 'take'],
    ...['cp', 'mkdir', 'open', 'writeFile'].map((name) => [fsPromises, name]),
  ];
  for (const [owner, name] of writers) {
    const real = owner[name].bind(owner);
    vi.spyOn(owner, name).mockImplementation((...args) =>
      fs.statSync(filler).nlink > 1 ? Promise.reject(full(name)) : real(...args),
    );
  }
  for (const [id, { root }] of Object.entries({ clean, t: task })) {
    fs.mkdirSync(path.join(root, 'build'));
    fs.linkSync(filler, path.join(root, 'build/filler'));
    if (id === 't') await expect(files.removeWorktree(id, false)).rejects.toThrow('not kept');
    await files.removeWorktree(id, id === 't');
    expect([fs.existsSync(root), fs.statSync(filler).nlink]).toEqual([false, 1]);
    await expect(files.keep(id, [])).rejects.toThrow('Restore the worktree first');
    await files.restoreWorktree(id);
  }
  expect([clean, task].map(stateOf)).toEqual(before);
});

test('where no copy can be kept at all, even force stops and says so', async ({ bench }) => {
  const task = await bench.task('t');
  task.write({ added: large('a') });
  const [full, { rename }] = [Object.assign(new Error('ENOSPC'), { code: 'ENOSPC' }), fsPromises];
  vi.spyOn(fsPromises, 'cp').mockRejectedValue(full);
  vi.spyOn(fsPromises, 'rename').mockImplementation((from, to) =>
    from === task.root ? Promise.reject(full) : rename(from, to),
  );
  await expect(bench.files.removeWorktree('t', true)).rejects.toThrow(
    /could not be kept: the disk is full.*withoutCopy/,
  );
  expect(task.git('status', '--short')).toBe('?? added');
  await bench.files.removeWorktree('t', true, { withoutCopy: true });
  expect(besides(task)).toEqual([]);
});

test('a worktree that has lost its link to Git is unsafe, and is kept whole when it is forced', async ({ bench }) => {
  const task = await bench.task('t');
  task.write({ a: 'own', '.git': null });
  await expect(bench.files.removeWorktree('t', false)).rejects.toThrow('is no longer a Git worktree');
  await bench.files.removeWorktree('t', true);
  await bench.files.restoreWorktree('t');
  expect(task.git('status', '--short')).toBe(' M a');
});

base('a worktree that holds a read-only folder is removed by a user who is not root', async () => {
  // Everything is loaded by now, so that user need not be able to read the project.
  if (process.geteuid?.() === 0) {
    process.seteuid(65534);
    onTestFinished(() => process.seteuid(0));
  }
  const bench = await open();
  const task = await bench.task('t');
  task.write({ 'build/cache/module/file': 'cached' });
  for (const name of ['build/cache/module', 'build/cache']) fs.chmodSync(path.join(task.root, name), 0o555);
  expect(() => task.write({ 'build/cache/module/file': null })).toThrow();
  await bench.files.removeWorktree('t', false);
  expect([besides(task), bench.source.git('branch')]).toEqual([[], '* main']);
  await bench.close();
});

test('branches that were left behind are listed, with whether each is merged', async ({ bench }) => {
  const { files, source } = bench;
  const branches: Record<string, string> = {};
  for (const id of ['merged', 'picked', 'squashed', 'open', 'present']) {
    const task = await bench.task(id);
    for (const content of ['1', '2']) task.commit({ [id]: content });
    branches[id] = task.git('branch', '--show-current');
    if (id !== 'present') await files.removeWorktree(id, false);
  }
  source.git('merge', branches.merged);
  source.git('cherry-pick', `main..${branches.picked}`);
  source.git('merge', '--squash', branches.squashed);
  source.commit();
  source.commit({ squashed: 'built on' });
  await bench.prune(Date.now() + 31 * DAY_MS);
  const listed = await files.leftBranches([source.root]);
  expect(Object.fromEntries(listed.map(({ branch, merged }) => [branch, merged]))).toEqual({
    [branches.merged]: true,
    [branches.picked]: true,
    [branches.squashed]: true,
    [branches.open]: false,
  });
});
