import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { test as base, expect } from 'vitest';
import { headOf } from '../../src/git/branch/status';
import { findTarget } from '../../src/git/branch/target';
import { Git } from '../../src/git/git';
import { removeWorktree } from '../../src/git/removal/removal';
import { applyMerge, planMerge } from '../../src/git/store/merge';
import { fillWorktree, registerWorktree, startingCommit } from '../../src/git/worktree';
import type { Snapshot } from '../../src/model/forks/snapshot';
import { Snapshots } from '../../src/threads/snapshots/snapshots';
import { type Files, GIT_ENV, newRepository, repositoryAt } from '../support/repository';
import { scratchFolder } from '../support/scratchCodex';

function createBench(root: string) {
  // As when the editor was started from a Git hook.
  const env = { ...GIT_ENV, GIT_DIR: path.join(root, 'elsewhere'), GIT_INDEX_FILE: path.join(root, 'index') };
  const git = new Git({ env, trusted: () => true });
  const source = newRepository(path.join(root, 'source'));
  const window = () => new Snapshots(git, path.join(root, 'stores'), [path.join(source.root, '.codex')]);
  const snapshots = window();
  let serial = 0;

  async function restore(snapshot: Snapshot) {
    const branch = `fork-${++serial}`;
    const commit = await startingCommit(git, source.root, snapshot.head);
    const worktree = { repository: path.join(source.root, '.git'), folder: path.join(root, branch), branch, commit };
    await registerWorktree(git, worktree);
    await fillWorktree(git, snapshots.store(snapshot.store), worktree, snapshot);
    return { ...repositoryAt(worktree.folder), remove: () => removeWorktree(git, worktree) };
  }

  async function mergeIn(from: Snapshot, to: Snapshot, unsaved: string[] = []) {
    const store = snapshots.store(from.store);
    const changes = await store.diff(from.tree, to.tree);
    const { writes, conflicts } = await planMerge(store, source.root, changes, (name) => unsaved.includes(name));
    const all = [...conflicts, ...(await applyMerge(store, source.root, writes))];
    return Object.fromEntries(all.map((conflict) => [conflict.path, conflict.reason]));
  }
  return { root, git, source, snapshots, window, restore, mergeIn, take: (cwd = source.root) => snapshots.take(cwd) };
}

const test = base.extend<{ it: ReturnType<typeof createBench> }>({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's dependencies from this pattern.
  it: async ({}, use) => {
    const root = scratchFolder('git');
    await use(createBench(root));
    fs.rmSync(root, { recursive: true });
  },
});

test('binary files, modes, links and odd names come back as they were, with no commit yet', async ({ it }) => {
  const names = ['-rf', 'a b', 'new\nline', 'tab\t"q"', ':(top)*', 'naïve/日本語', 'back\\slash'];
  it.source.write({ ...Object.fromEntries(names.map((name) => [name, name])), binary: Buffer.of(0, 255), run: '#!' });
  fs.chmodSync(path.join(it.source.root, 'run'), 0o755);
  fs.symlinkSync('../nowhere', path.join(it.source.root, 'link'));
  const fork = await it.restore(await it.take());
  expect(fork.files()).toEqual(it.source.files());
  expect(fork.files()).toMatchObject({ run: '(x) #!', link: '-> ../nowhere' });
});

test.runIf(process.platform === 'linux')('a name that is not UTF-8 reaches the fork', async ({ it }) => {
  const odd = (root: string) => Buffer.from(`${root}/caf\xe9`, 'latin1');
  fs.writeFileSync(odd(it.source.root), 'x');
  expect(fs.readFileSync(odd((await it.restore(await it.take())).root), 'utf8')).toBe('x');
});

test('no hook, filter or monitor runs, no line end changes, and a snapshot leaves .git alone', async ({ it }) => {
  const { source } = it;
  source.commit({ lf: 'a\n', crlf: 'a\r\n', id: '$Id$' });
  const trap = path.join(it.root, 'trap');
  fs.writeFileSync(trap, `#!/bin/sh\ntouch ${it.root}/sprung\n`, { mode: 0o755 });
  for (const hook of ['post-checkout', 'reference-transaction', 'post-index-change'])
    fs.cpSync(trap, path.join(source.root, '.git/hooks', hook));
  for (const name of ['core.fsmonitor', 'filter.x.clean', 'filter.x.smudge']) source.git('config', name, trap);
  source.git('config', 'core.autocrlf', 'true');
  source.write({ '.gitattributes': '* text eol=crlf ident filter=x', mixed: 'a\r\nb\n' });
  const before = source.files('.git/.');
  const snapshot = await it.take();
  expect(source.files('.git/.')).toEqual(before);
  const fork = await it.restore(snapshot);
  expect(fork.files()).toEqual(source.files());
  expect(await fork.remove()).toEqual([]);
  expect(fs.readdirSync(it.root).sort()).toEqual(['source', 'stores', 'trap']);
});

test('ignored, private, large and nested files are left out, and the last two are named', async ({ it }) => {
  const { source } = it;
  newRepository(path.join(source.root, 'module'), { inner: '1' });
  source.commit({ 'tracked.log': '1', grows: 'small' });
  await it.take();
  newRepository(path.join(source.root, 'clone'), { inner: '1' });
  source.write({ '.gitignore': '*.log', 'x.log': '1', '.codex/auth.json': '{}', '.git/info/exclude': 'local' });
  source.write({ local: '1', grows: Buffer.alloc(10 * 1024 * 1024 + 1) });
  const snapshot = await it.take();
  expect(snapshot).toMatchObject({ oversized: ['grows'], nested: ['clone', 'module'] });
  const fork = await it.restore(snapshot);
  expect(Object.keys(fork.files())).toEqual(['.gitignore', 'grows', 'tracked.log']);
  expect(fork.git('status', '--short')).toBe(' M grows\n?? .gitignore');
});

test('a snapshot outlives its commit being rewritten and collected', async ({ it }) => {
  const { source } = it;
  source.commit({ a: 'first' });
  const snapshot = await it.take();
  source.git('update-ref', '-d', 'HEAD');
  source.commit({ a: 'second' });
  source.git('reflog', 'expire', '--expire=now', '--all');
  source.git('gc', '--quiet', '--prune=now');
  expect(() => source.git('cat-file', '-e', String(snapshot.head))).toThrow();
  expect((await it.restore(snapshot)).files()).toEqual({ a: 'first' });
});

test('windows that take their first snapshots at once agree', async ({ it }) => {
  it.source.commit(Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`d${n % 7}/f${n}`, `file ${n}`])));
  const all = await Promise.all([1, 2, 3, 4].map(() => it.window().take(it.source.root)));
  expect(new Set(all.map(({ tree }) => tree)).size).toBe(1);
  expect((await it.restore(all[0])).files()).toEqual(it.source.files());
});

test('a damaged index of ours is rebuilt', async ({ it }) => {
  it.source.write({ a: '1' });
  const { store, tree } = await it.take();
  const indexes = path.join(it.snapshots.store(store).folder, 'indexes');
  for (const name of fs.readdirSync(indexes)) fs.writeFileSync(path.join(indexes, name), 'cut short');
  expect((await it.take()).tree).toBe(tree);
});

test('Git does not run in an untrusted workspace', async ({ it }) => {
  const git = new Git({ env: GIT_ENV, trusted: () => false });
  await expect(git.text(['status'], { cwd: it.source.root })).rejects.toThrow(/untrusted/);
});

test("a merge joins separate edits, and leaves each kind of conflict as the user's file was", async ({ it }) => {
  const { source } = it;
  const lines = '1\n2\n3\n4\n5\n';
  const same = { apart: lines, overlap: lines, unsaved: lines, edited: lines, removed: lines, 'out/a': '1' };
  source.commit({ ...same, binary: '\0a', '.gitignore': 'secret' });
  const start = await it.take();
  const fork = await it.restore(start);
  fork.write({ apart: `0\n${lines}`, overlap: 'fork', unsaved: 'fork', edited: null, removed: 'fork', 'out/a': '2' });
  fork.write({ binary: '\0b', '.gitignore': '', secret: 'fork', both: 'same' });
  fs.chmodSync(path.join(fork.root, 'apart'), 0o755);
  source.write({ apart: `${lines}6\n`, overlap: 'user', edited: 'user', removed: null, binary: '\0c' });
  source.write({ secret: 'user', both: 'same' });
  fs.renameSync(path.join(source.root, 'out'), path.join(it.root, 'outside'));
  fs.symlinkSync('../outside', path.join(source.root, 'out'));
  const before = source.files();

  expect(await it.mergeIn(start, await it.take(fork.root), ['unsaved'])).toEqual({
    overlap: 'overlap',
    secret: 'overlap',
    unsaved: 'unsaved',
    edited: 'deleted',
    removed: 'deleted',
    binary: 'unmergeable',
    'out/a': 'obstructed',
  });
  expect(source.files()).toEqual({ ...before, apart: `(x) 0\n${lines}6\n`, '.gitignore': '' });
  expect(fs.readFileSync(path.join(it.root, 'outside/a'), 'utf8')).toBe('1');
});

test('a file that is edited between planning and writing is not overwritten', async ({ it }) => {
  it.source.write({ a: 'fork' });
  const to = await it.take();
  it.source.write({ a: 'base' });
  const store = it.snapshots.store(to.store);
  const { writes } = await planMerge(store, to.root, await store.diff((await it.take()).tree, to.tree), () => false);
  it.source.write({ a: 'user' });
  expect(await applyMerge(store, to.root, writes)).toMatchObject([{ path: 'a' }]);
  expect(it.source.files()).toEqual({ a: 'user' });
});

test('merging turns any layout of files, folders and links into any other', async ({ it }) => {
  const leaf = fc.constantFrom('one', 'two', 'link', null);
  const node = fc.oneof(leaf, fc.record({ x: leaf, y: fc.oneof(leaf, fc.record({ z: leaf })) }));
  const layout = fc.record({ a: node, b: node });
  const lay = (name: string, value: unknown) => {
    const file = path.join(it.source.root, name);
    if (value === null) return;
    if (typeof value === 'object') for (const [key, inner] of Object.entries(value)) lay(path.join(name, key), inner);
    else if (value !== 'link') it.source.write({ [name]: value } as Files);
    else {
      fs.mkdirSync(path.dirname(file), { recursive: true });
      fs.symlinkSync('b', file);
    }
  };
  const become = async (value: object) => {
    for (const name of ['a', 'b']) fs.rmSync(path.join(it.source.root, name), { recursive: true, force: true });
    lay('', value);
    const snapshot = await it.take();
    it.source.git('add', '--all');
    return { snapshot, files: it.source.files() };
  };
  const property = fc.asyncProperty(layout, layout, async (first, second) => {
    const to = await become(first);
    const from = await become(second);
    expect(await it.mergeIn(from.snapshot, to.snapshot)).toEqual({});
    expect(it.source.files()).toEqual(to.files);
  });
  await fc.assert(property, { seed: 6, numRuns: 15 });
});

test('an edit of the same size and time is seen after a snapshot that found nothing new', async ({ it }) => {
  await sleep(1000 - (Date.now() % 1000));
  it.source.write({ a: 'one' });
  const [first] = [await it.take(), await it.take()];
  it.source.write({ a: 'two' });
  await sleep(1100);
  const [second, third] = [await it.take(), await it.take()];
  it.source.write({ a: 'one' });
  expect(second.tree).not.toBe(first.tree);
  expect([third.tree, (await it.take()).tree]).toEqual([second.tree, first.tree]);
});

test('what is remembered of HEAD and the target follows every way in which Git moves them', async ({ it }) => {
  const { git, source } = it;
  const [one, two] = ['one', 'two'].map((a) => [source.commit({ a }), source.git('rev-parse', 'HEAD')][1]);
  source.git('remote', 'add', 'origin', '/nowhere');
  const steps = [
    'reset --hard HEAD^',
    'pack-refs --all',
    `update-ref refs/remotes/origin/main ${one}`,
    'branch --set-upstream-to origin/main',
    `update-ref refs/remotes/origin/main ${two}`,
    'pack-refs --all',
    'update-ref -d refs/remotes/origin/main',
    'switch --create other',
    `reset --hard ${two}`,
    `switch --detach ${one}`,
    `branch --force main ${two}`,
    'switch main',
    'branch --move trunk',
  ];
  const answersOf = async (asked: Git) => [
    await headOf(asked, source.root),
    await findTarget(asked, source.root, 'main'),
  ];
  for (const step of steps) {
    for (let times = 0; times < 2; times++) await answersOf(git);
    source.git(...step.split(' '));
    expect(await answersOf(git), step).toEqual(await answersOf(new Git({ env: GIT_ENV, trusted: () => true })));
  }
});
