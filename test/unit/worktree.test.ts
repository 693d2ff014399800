import fs from 'node:fs';
import path from 'node:path';
import { test as base, expect } from 'vitest';
import { Git } from '../../src/git/git';
import type { Snapshot } from '../../src/model/forks/snapshot';
import { DEFAULT_FORK_SETTINGS } from '../../src/threads/snapshots/settings';
import { Snapshots } from '../../src/threads/snapshots/snapshots';
import { TASK, WORKTREE_INTENT } from '../../src/threads/storage/fileFormats';
import { RecordStore } from '../../src/threads/storage/recordStore';
import { origins } from '../../src/threads/tasks/worktrees/origins';
import { Worktrees } from '../../src/threads/tasks/worktrees/worktrees';
import { GIT_ENV, newRepository, type Repository, repositoryAt } from '../support/repository';
import { PROJECT_ROOT, scratchFolder } from '../support/scratchCodex';

const LOCAL = ['-c', 'protocol.file.allow=always'];
const large = (fill: string) => Buffer.alloc(10 * 1024 * 1024 + 1, fill);
const headOf = (repository: Repository) => repository.git('rev-parse', 'HEAD');
const branchesWith = (repository: Repository, commit: string) =>
  repository.git('branch', '--format=%(refname:short)', '--contains', commit);

function createBench(root: string) {
  const git = new Git({ env: GIT_ENV, trusted: () => true });
  const source = newRepository(path.join(root, 'source'), { a: '1' });
  const snapshots = new Snapshots(git, path.join(root, 'stores'), []);
  const options = { home: path.join(root, 'codex'), env: { HOME: root }, settings: () => DEFAULT_FORK_SETTINGS };
  const intents = new RecordStore(root, WORKTREE_INTENT, expect.unreachable);
  const tasks = new RecordStore(root, TASK, expect.unreachable);
  const worktrees = new Worktrees(git, snapshots, tasks, intents, options);

  async function fork(from = source, earlier?: Snapshot) {
    const origin = await origins({ git, snapshots, records: { tasks }, transcripts: { read: async () => [] } }).ofFork(
      'thread',
      from.root,
      'now',
    );
    const files = earlier ?? origin.base;
    const worktree = await worktrees.create({ ...origin, base: files, files }, 'try', async (made) => made);
    return {
      ...repositoryAt(worktree.folder),
      branch: worktree.branch,
      remove: () => worktrees.remove(worktree),
      async leftOut() {
        const { oversized, nested } = await worktrees.filesIn(worktree);
        return [...oversized, ...nested];
      },
    };
  }

  async function forkWithSubmodule() {
    const upstream = newRepository(path.join(root, 'upstream'), { inner: '1' });
    source.git(...LOCAL, 'submodule', 'add', upstream.root, 'libs/module');
    source.commit();
    const made = await fork();
    made.git(...LOCAL, 'submodule', 'update', '--init');
    const [module, twin] = [made, source].map((each) => repositoryAt(path.join(each.root, 'libs/module')));
    return { fork: made, module, twin };
  }
  return { root, source, worktrees, fork, forkWithSubmodule, take: () => snapshots.take(source.root) };
}

const test = base.extend<{ it: ReturnType<typeof createBench> }>({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's dependencies from this pattern.
  it: async ({}, use) => {
    const root = scratchFolder('worktree');
    await use(createBench(root));
    fs.rmSync(root, { recursive: true });
  },
});

test.for(['is still there', 'has been left', 'has lost its folder'])(
  'commits on a detached HEAD that %s get one branch when the worktree is removed',
  async (state, { it }) => {
    const fork = await it.fork();
    fork.git('switch', '--detach');
    fork.commit({ a: '2' });
    fork.git('switch', '--detach', 'HEAD');
    fork.commit({ a: '3' });
    const commit = headOf(fork);
    if (state === 'has been left') fork.git('switch', fork.branch);
    if (state === 'has lost its folder') fs.rmSync(fork.root, { recursive: true });
    const stays = await fork.remove();
    expect(branchesWith(it.source, commit)).toBe(`${fork.branch}-${commit.slice(0, 7)}`);
    expect(stays).toEqual([{ branch: branchesWith(it.source, commit) }]);
    expect(it.source.git('branch').split('\n')).toHaveLength(2);
    expect(fs.existsSync(fork.root)).toBe(false);
  },
);

test("a commit that only a fork's fork still has outlives both worktrees", async ({ it }) => {
  const parent = await it.fork();
  parent.git('switch', '--detach');
  parent.commit({ a: '2' });
  const commit = headOf(parent);
  const child = await it.fork(parent);
  await parent.remove();
  const stays = await child.remove();
  expect(branchesWith(it.source, commit)).toBe(child.branch);
  expect(stays).toEqual([{ branch: child.branch }]);
});

test('no branch stays for a commit that the source has amended or has checked out, or that we made', async ({ it }) => {
  const amended = await it.fork();
  it.source.git('-c', 'user.name=A', '-c', 'user.email=a@example.com', 'commit', '--amend', '--message', 'Other');
  it.source.git('switch', '--detach');
  it.source.commit({ a: '2' });
  for (const fork of [amended, await it.fork(), await it.fork(newRepository(path.join(it.root, 'empty')))])
    expect(await fork.remove()).toEqual([]);
  expect(it.source.git('branch', '--list', 'codex*')).toBe('');
});

test.for(['there', 'gone'])(
  "a submodule's commits get a branch in the source's submodule, with the folder %s",
  async (folder, { it }) => {
    const { fork, module, twin } = await it.forkWithSubmodule();
    module.commit({ inner: '2' });
    const commit = headOf(module);
    if (folder === 'gone') fs.rmSync(fork.root, { recursive: true });
    const stays = await fork.remove();
    expect(twin.git('show', `${commit}:inner`)).toBe('2');
    expect(stays).toEqual([{ branch: branchesWith(twin, commit), submodule: 'libs/module' }]);
    expect(twin.files()).toEqual({ inner: '1' });
  },
);

test('a repository whose commits have nowhere to go stops the removal, until they are pushed', async ({ it }) => {
  const fork = await it.fork();
  const inner = newRepository(path.join(fork.root, 'tool'), { inner: '1' });
  newRepository(path.join(fork.root, 'empty'));
  await expect(fork.remove()).rejects.toThrow(/tool has commits.*not removed/);
  expect(inner.git('show', 'HEAD:inner')).toBe('1');
  inner.git('remote', 'add', 'origin', newRepository(path.join(it.root, 'remote')).root);
  inner.git('push', 'origin', 'main:saved');
  expect(await fork.remove()).toEqual([]);
});

test('a submodule counts as changed only while it differs from the fork point', async ({ it }) => {
  const { fork, module, twin } = await it.forkWithSubmodule();
  const pinned = headOf(module);
  expect(await fork.leftOut()).toEqual([]);
  module.write({ untracked: '1' });
  expect(await fork.leftOut()).toEqual(['libs/module']);
  module.commit();
  fork.commit();
  expect(await fork.leftOut()).toEqual(['libs/module']);
  module.git('reset', '--hard', pinned);
  fork.git('reset', '--hard', 'main');
  expect(await fork.leftOut()).toEqual([]);
  expect(await fork.remove()).toEqual([]);
  expect(twin.git('branch')).toBe('* main');
});

test('a worktree that Git was killed in the middle of adding is removed, but not one that the user locked', async ({
  it,
}) => {
  const fork = await it.fork();
  it.source.git('worktree', 'lock', fork.root);
  await expect(fork.remove()).rejects.toThrow(/locked/);
  it.source.git('worktree', 'unlock', fork.root);
  it.source.git('worktree', 'lock', '--reason', 'initializing', fork.root);
  fork.write({ '.git': null });
  expect(await fork.remove()).toEqual([]);
  expect([it.source.git('branch'), fs.existsSync(fork.root)]).toEqual(['* main', false]);
});

test('the intent that version 1 stored opens whole', async ({ it }) => {
  fs.cpSync(path.join(PROJECT_ROOT, 'test/fixtures/storage/v1-intent'), it.root, { recursive: true });
  const folder = path.join(it.root, 'worktree-intents');
  const { value } = JSON.parse(fs.readFileSync(path.join(folder, fs.readdirSync(folder)[0]), 'utf8'));
  expect(it.worktrees.abandoned()).toEqual([value.worktree]);
});

test('a branch named codex-threads does not stand in the way', async ({ it }) => {
  it.source.git('branch', 'codex-threads');
  const fork = await it.fork();
  expect(fork.git('branch', '--show-current')).toMatch(/^codex-threads-try-/);
  await fork.remove();
  expect(it.source.git('branch')).toBe('  codex-threads\n* main');
});

test('what the source hides from Git is hidden in the fork, and nothing else', async ({ it }) => {
  it.source.commit({ local: 'shared', assumed: 'shared', absent: '1' });
  it.source.git('update-index', '--skip-worktree', 'local', 'absent');
  it.source.git('update-index', '--assume-unchanged', 'assumed');
  it.source.write({ local: 'mine', assumed: 'mine', absent: null, a: '2' });
  const fork = await it.fork();
  expect(fork.files()).toEqual(it.source.files());
  expect(fork.git('status', '--short')).toBe(' M a');
});

test('the fork of a sparse checkout shows nothing as deleted', async ({ it }) => {
  it.source.commit({ 'in/a': '1', 'out/a': '1' });
  it.source.git('sparse-checkout', 'set', '--cone', '--sparse-index', 'in');
  const fork = await it.fork();
  expect(fork.files()).toEqual({ a: '1', 'in/a': '1' });
  expect(fork.git('status', '--short')).toBe('');
});

test('a tracked file over 10 MB is in the fork, where Git and Keep notice a change to it', async ({ it }) => {
  it.source.commit({ 'data/big': large('a') });
  const fork = await it.fork();
  expect([fork.git('status', '--short'), await fork.leftOut()]).toEqual(['', []]);
  fork.write({ 'data/big': large('b') });
  expect([fork.git('status', '--short'), await fork.leftOut()]).toEqual([' M data/big', ['data/big']]);
});

test('a large file comes as it was at the turn, or as committed if it has changed since', async ({ it }) => {
  it.source.commit({ same: large('a'), changed: large('a') });
  it.source.write({ same: large('b') });
  const earlier = await it.take();
  it.source.write({ changed: large('c') });
  const fork = await it.fork(it.source, earlier);
  expect([fork.files().same?.[0], fork.files().changed?.[0]]).toEqual(['b', 'a']);
});

/** Like git-crypt's, this filter looks for its key in the checkout's own Git folder. */
function requireKey(source: Repository, key: string) {
  source.write({ [`.git/${key}`]: 'key' });
  source.git('config', 'filter.crypt.clean', `cat "$(git rev-parse --git-dir)/${key}" -`);
  source.git('config', 'filter.crypt.required', 'true');
  source.commit({ '.gitattributes': 'secret filter=crypt', secret: 'plain' });
}

test("git-crypt's keys serve a fork and its forks, and outlive them", async ({ it }) => {
  requireKey(it.source, 'git-crypt/keys/default');
  const parent = await it.fork();
  const child = await it.fork(parent);
  expect(parent.git('status', '--short')).toBe('');
  await parent.remove();
  expect(child.git('status', '--short')).toBe('');
  await child.remove();
  expect(it.source.files('.git/git-crypt')).toEqual({ '.git/git-crypt/keys/default': 'key' });
});

test('a fork in which a required filter cannot work is refused with the cause, and leaves nothing', async ({ it }) => {
  requireKey(it.source, 'other-key');
  await expect(it.fork()).rejects.toThrow(/filter “crypt”.*no fork or task was made.*other-key/s);
  expect(it.source.git('branch')).toBe('* main');
  expect(fs.readdirSync(path.join(it.root, '.codex-threads/worktrees/source'))).toEqual([]);
});
