import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { pathKey } from '../../src/base/disk/pathKey';
import { currentThread } from '../../src/model/thread/currentThread';
import type { ThreadSummary } from '../../src/model/thread/thread';
import { type Branch, layOut } from '../../src/model/tree/threadTree';
import { Projects } from '../../src/threads/status/projects';

const NOW = Date.UTC(2026, 11, 25, 12);
const DAY = 86_400_000;

function thread(id: string, fields: Partial<ThreadSummary> = {}): ThreadSummary {
  const plain = { name: null, cwd: '/repos/a', kind: 'interactive', client: 'terminal', archived: false } as const;
  return {
    id,
    title: id,
    ...plain,
    forkedFromId: null,
    parentThreadId: null,
    createdAt: NOW,
    updatedAt: NOW,
    lastTurnStatus: 'completed',
    ...fields,
  };
}

function tree(threads: ThreadSummary[], pinned: string[] = [], runningExec: string[] = [], more = {}) {
  const projects = new Projects([{ path: '/repos/a', name: 'a' }]);
  return layOut({
    threads,
    workspace: projects.workspace,
    projectOf: (cwd) => projects.of(cwd),
    pinned: new Set(pinned),
    runningExec: new Set(runningExec),
    ...more,
    now: NOW,
    pause: async () => {},
  });
}

const label = (row: Branch) =>
  row.type === 'thread' ? row.thread.id : `${row.type === 'group' ? row.label : row.project.name} (${row.count})`;
const outline = (rows: Branch[], indent = ''): string[] =>
  rows.flatMap((row) => [indent + label(row), ...outline(row.children(), `${indent}  `)]);
const threadIds = (rows: Branch[]): string[] =>
  rows.flatMap((row) => [...(row.type === 'thread' ? [row.thread.id] : []), ...threadIds(row.children())]);

test('an exec run is out of its folded group while it runs, and brings its source along', async () => {
  const runs = ['done', 'live', 'source'].map((id) => thread(id, { kind: 'exec' }));
  const rows = await tree([...runs, thread('fork', { kind: 'exec', forkedFromId: 'source' })], [], ['live', 'fork']);
  expect(outline(rows)).toEqual(['a (4)', '  source', '    fork', '  live', '  Exec runs (1)', '    done']);
});

test("the fork that has taken a task's worktree over stands in the task's place", async () => {
  const cwd = '/repos/a/task';
  const threads = [
    thread('source'),
    thread('task', { cwd, forkedFromId: 'source' }),
    thread('heir', { cwd, forkedFromId: 'task' }),
  ];
  expect(outline(await tree(threads, [], [], { tasks: ['heir'] }))).toEqual([
    'a (3)',
    '  source',
    '    heir',
    '      task',
  ]);
});

test('among 800 threads each has one row, and exec runs and sub-agents are folded and counted', async () => {
  const threads = Array.from({ length: 800 }, (_, n) =>
    thread(`t${n}`, {
      updatedAt: NOW - n * DAY * 0.2,
      ...(n < 200
        ? { kind: 'subagent', parentThreadId: n % 2 ? 't201' : 'gone' }
        : n % 4 === 0
          ? { kind: 'exec' }
          : {}),
    }),
  );
  const rows = await tree(threads);
  expect(threadIds(rows).sort()).toEqual(threads.map(({ id }) => id).sort());
  const top = rows[0].children().map(label);
  expect([label(rows[0]), top[0], top[8], ...top.slice(-2)]).toEqual([
    'a (800)',
    't201',
    expect.stringMatching(/^November 2026/),
    'Exec runs (150)',
    'Sub-agents (100)',
  ]);
  expect(rows[0].children()[0].children().map(label)).toEqual(['Sub-agents (100)']);
});

test('no row has more than 250 children, whether they are runs of one day, forks of one thread or projects', async () => {
  const many = (name: string, fields: (n: number) => Partial<ThreadSummary>) =>
    Array.from({ length: 2100 }, (_, n) => thread(`${name}${n}`, { updatedAt: NOW - 40 * DAY - n, ...fields(n) }));
  const threads = [
    ...many('run', () => ({ kind: 'exec' })),
    ...many('fork', () => ({ forkedFromId: 'run0' })),
    ...many('job', (n) => ({ cwd: `/jobs/${n}` })),
  ];
  const rows = await tree(threads);
  const everyRow = (level: Branch[]): Branch[] => level.flatMap((row) => [row, ...everyRow(row.children())]);
  expect(Math.max(...everyRow(rows).map((row) => row.children().length))).toBe(250);
  expect(new Set(everyRow(rows).map(({ id }) => id)).size).toBe(everyRow(rows).length);
  expect(threadIds(rows).sort()).toEqual(threads.map(({ id }) => id).sort());
});

test("this workspace's threads come first, subfolders included, whatever is newer elsewhere", async () => {
  const threads = [
    thread('b', { cwd: '/repos/ab' }),
    thread('a', { updatedAt: 1 }),
    thread('sub', { cwd: '/repos/a/api/', updatedAt: 2 }),
    thread('none', { cwd: null, updatedAt: 3 }),
  ];
  expect(outline(await tree(threads))).toEqual([
    'a (2)',
    '  sub',
    '  a',
    'Other projects (2)',
    '  ab (1)',
    '    b',
    '  No folder (1)',
    '    none',
  ]);
});

test('spellings of one folder are one project, and folders that differ by case on Linux are two', () => {
  const distinct = (...paths: string[]) => new Set(paths.map(pathKey)).size;
  expect(distinct('C:\\Repo', 'c:\\repo', '\\\\?\\C:\\Repo', 'c:/repo/')).toBe(1);
  expect(distinct('/mnt/c/Repo', '/mnt/c/repo')).toBe(1);
  expect(distinct('\\\\?\\UNC\\host\\Share', '\\\\host\\share')).toBe(1);
  expect(distinct('/home/caf\u00e9', '/home//./cafe\u0301/')).toBe(1);
  expect(distinct('/home/A', '/home/a')).toBe(2);
  expect(distinct('/home/.a', '/home/a')).toBe(2);
});

test('forks nest under their source, and stay in view when it is archived', async () => {
  const forks = [
    ...['f1', 'f2', 'f3'].map((id) => thread(id, { forkedFromId: 'source' })),
    thread('grandchild', { forkedFromId: 'f2', cwd: '/elsewhere' }),
  ];
  expect(outline(await tree([...forks, thread('source')]))).toEqual([
    'a (5)',
    '  source',
    '    f1',
    '    f2',
    '      grandchild',
    '    f3',
  ]);
  expect(outline(await tree([...forks, thread('source', { archived: true })]))).toEqual([
    'a (4)',
    '  f3',
    '  f2',
    '    grandchild',
    '  f1',
    'Archived (1)',
    '  source',
  ]);
});

test('a lineage cycle hides nothing, and a pinned thread leads however old it is', async () => {
  const threads = [
    thread('x', { forkedFromId: 'y' }),
    thread('y', { forkedFromId: 'x' }),
    thread('self', { forkedFromId: 'self' }),
    thread('old', { updatedAt: 1 }),
  ];
  expect(threadIds(await tree(threads, ['old']))).toEqual(['old', 'y', 'x', 'self']);
});

test("a link to the workspace and a Git worktree of it are the workspace's project, and a tie goes to the greater id", async () => {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'projects-')));
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], { cwd: root, stdio: 'pipe' });
  for (const name of ['shop', 'other']) git('init', name);
  git('-C', 'shop', 'commit', '--allow-empty', '-m', 'first');
  git('-C', 'shop', 'worktree', 'add', '../attempt');
  fs.symlinkSync('shop', path.join(root, 'link'));
  const projects = new Projects([{ path: path.join(root, 'shop'), name: 'shop' }]);
  const threads = ['attempt', 'link', 'other'].map((name) => thread(name, { cwd: path.join(root, name) }));
  expect((await projects.newest(threads))?.id).toBe('link');
  expect(threads.map(({ cwd }) => projects.of(cwd).name)).toEqual(['shop', 'shop', 'other']);
});

test('the current thread is the newest that a user started, by folder or by name', () => {
  const threads = [
    thread('mine', { cwd: '/repos/Shop 2', updatedAt: 2 }),
    thread('app', { cwd: '/repos/shop', updatedAt: 1, client: 'desktop' }),
    thread('script', { cwd: '/repos/shop', kind: 'exec' }),
    thread('filed', { cwd: '/repos/shop', archived: true }),
    thread('unrelated', { cwd: '/repos/shop2' }),
  ];
  const found = (query) => currentThread(threads, query)?.id;
  expect([
    found({ name: ' SHOP ' }),
    found({ name: 'shop 2' }),
    found({ name: 'shop', client: 'desktop' }),
    found({ name: 'shop 3' }),
  ]).toEqual(['mine', 'mine', 'app', 'app']);
  expect([found({ folders: ['/repos/shop/'] }), found({ name: 'blog' })]).toEqual(['app', undefined]);
});

test('attempts share a row in the order they were started, for as long as two of them are out of the archive', async () => {
  const groups = new Map(['a', 'b', 'c'].map((id) => [id, 'group']));
  const rows = async (...archived: string[]) => {
    const attempts = ['c', 'b', 'a'].map((id) =>
      thread(id, { updatedAt: NOW - (id === 'b' ? 0 : 9), archived: archived.includes(id) }),
    );
    const [project] = await tree([...attempts, thread('other', { updatedAt: NOW - 5 })], [], [], { groups });
    return project.children().map((row) => threadIds([row]));
  };
  expect(await rows()).toEqual([['a', 'b', 'c'], ['other']]);
  expect(await rows('b', 'c')).toEqual([['other'], ['a']]);
});

test("a removed worktree's thread stays in the project that it was made from", () => {
  const projects = new Projects([{ path: '/repos/a', name: 'a' }], (folder) =>
    folder.replace('/gone/task', '/repos/a'),
  );
  expect(projects.of('/gone/task/sub')).toBe(projects.workspace[0]);
});

test("a rewind's backup is folded under its thread, and goes to the archive with it", async () => {
  const family = (archived: boolean) => [thread('a', { archived }), thread('backup', { forkedFromId: 'a' })];
  const backups = new Set(['backup']);
  const [row] = (await tree(family(false), [], [], { backups }))[0].children();
  expect([row, row.children()]).toMatchObject([{ hasForks: false }, [{ label: 'Before rewinds', count: 1 }]]);
  expect(await tree(family(true), [], [], { backups })).toMatchObject([{ count: 0 }, { label: 'Archived', count: 2 }]);
});
