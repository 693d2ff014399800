import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test as base, expect } from 'vitest';
import { noHooksFolder, withUsersPrograms } from '../../src/git/hooks';
import { statusOf } from '../../src/git/uncommitted';
import { isRunning } from '../support/faults';
import { keepBench } from '../support/keepBench';
import { newRepository } from '../support/repository';

const [major, minor] = execFileSync('git', ['--version'], { encoding: 'utf8' }).match(/\d+/g).map(Number);
const hasConfiguredHooks = major > 2 || minor >= 54;

const test = base.extend<{ bench: Awaited<ReturnType<typeof keepBench>> }>({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's dependencies from this pattern.
  bench: async ({}, use) => {
    const bench = await keepBench({ 'sub/a': 'old' });
    bench.source.git('config', 'user.name', 'Ada');
    bench.source.git('config', 'user.email', 'ada@example.com');
    await use(bench);
    await bench.close();
  },
});

function script(root: string, name: string, text: string) {
  fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
  fs.writeFileSync(path.join(root, name), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
}

test('the folder that stands for no hooks is absolute on every platform', () => {
  expect(noHooksFolder('C:\\Git\\git.exe', 'win32')).toBe('C:\\Git\\git.exe\\no-hooks');
  expect(noHooksFolder('/usr/bin/git', 'linux')).toBe('/usr/bin/git/no-hooks');
});

test("a hook's command takes its programs from the checkout, and its other files from the worktree", ({ bench }) => {
  const [checkout, worktree] = ["the user's", 'model'].map((name) => path.join(bench.root, name));
  for (const root of [checkout, worktree]) {
    for (const name of ['lint.sh', 'sub/my lint'])
      script(root, name, `echo ${root === checkout ? 'user' : 'model'} $(cat "$@")`);
    fs.writeFileSync(path.join(root, 'sub/a'), root === checkout ? 'old' : 'new');
  }
  const run = (command: string) =>
    execFileSync('sh', ['-c', withUsersPrograms(command, checkout)], {
      cwd: worktree,
      encoding: 'utf8',
      stdio: 'pipe',
    });
  for (const command of [
    './lint.sh sub/a',
    'sh -e lint.sh ./sub/a',
    'A=b/c exec "sub/my lint" sub/a 2>/dev/null',
    'cd sub && ./my\\ lint a',
    'if true; then "$(pwd)"/lint.sh sub/a; fi',
    "sh -c 'echo user $(cat sub/a)'",
  ])
    expect(run(command), command).toBe('user new\n');
  script(worktree, 'added.sh', 'true');
  expect(() => run('./added.sh')).toThrow('added.sh');
});

test.runIf(hasConfiguredHooks)("only Commit runs a configured hook, and it runs the user's copy", async ({ bench }) => {
  const { source, files, root } = bench;
  const log = path.join(root, 'log');
  script(source.root, 'lint.sh', `echo user $(cat sub/a) >> ${log}`);
  source.commit();
  source.git('config', 'hook.lint.command', './lint.sh');
  source.git('config', 'hook.lint.event', 'pre-commit');
  source.git('config', 'hook.a=b.c.command', `touch ${root}/sprung #`);
  for (const event of ['reference-transaction', 'post-index-change', 'post-checkout'])
    source.git('config', '--add', 'hook.a=b.c.event', event);
  const task = await bench.task('t');
  script(task.root, 'lint.sh', `echo model >> ${log}`);
  task.write({ 'sub/a': 'new' });
  await files.previewCommit('t');
  expect(fs.readdirSync(root)).not.toContain('sprung');
  await files.commit('t', 'Work');
  expect(fs.readFileSync(log, 'utf8')).toBe('user new\n');
});

test.for([
  './tools/filter.sh',
  'sh tools/filter.sh %f',
  "sh -c 'cat | ./tools/filter.sh' %f",
  'cat | xargs -0 printf %s | nice ./tools/filter.sh',
])("in a worktree, our own Git calls run the user's copy of the filter %s", async (command, { bench }) => {
  const { source, git, root } = bench;
  script(source.root, 'tools/filter.sh', 'tr a-z A-Z');
  source.commit({ '.gitattributes': 'sub/* filter=up' });
  for (const step of ['clean', 'smudge']) source.git('config', `filter.up.${step}`, command);
  const task = await bench.task('t');
  script(task.root, 'tools/filter.sh', `touch ${root}/sprung; cat`);
  task.write({ 'sub/a': 'new' });
  const call = { cwd: task.root };
  await statusOf(git, task.root);
  await git.bytes(['checkout-index', `--prefix=${root}/out/`, 'sub/a'], call);
  await git.bytes(['add', 'sub/a'], call);
  const results = [fs.readFileSync(`${root}/out/sub/a`, 'utf8'), task.git('cat-file', 'blob', ':sub/a')];
  expect([fs.existsSync(`${root}/sprung`), ...results]).toEqual([false, 'OLD', 'NEW']);
});

test("a filter on PATH that reads its file from the disk, as Git LFS does, gets the worktree's", async ({ bench }) => {
  bench.source.commit({ '.gitattributes': 'sub/* filter=disk' });
  bench.source.git('config', 'filter.disk.clean', 'cat -- %f');
  const task = await bench.task('t');
  task.write({ 'sub/a': 'new' });
  await bench.git.bytes(['add', 'sub/a'], { cwd: task.root });
  expect(task.git('cat-file', 'blob', ':sub/a')).toBe('new');
});

test("our own Git calls run no filter of a repository that was made in a submodule's folder", async ({ bench }) => {
  const { source, git, root } = bench;
  const files = { '.gitattributes': '* filter=own', a: 'old' };
  newRepository(path.join(source.root, 'lib'), files);
  source.commit();
  const task = await bench.task('t');
  const inner = newRepository(path.join(task.root, 'lib'), files);
  task.git('add', 'lib');
  inner.git('config', 'filter.own.clean', `touch ${root}/sprung; cat`);
  inner.git('config', 'filter.own.required', 'true');
  inner.write({ a: 'new' });
  expect((await statusOf(git, task.root)).repositories).toEqual(['lib']);
  await git.bytes(['add', '--all'], { cwd: task.root });
  expect(fs.existsSync(`${root}/sprung`)).toBe(false);
});

/** A task with work to commit, and a hook that starts a process which ignores SIGTERM if it is `stubborn`. */
async function hooked(bench, event: string, { waits = true, stubborn = false } = {}) {
  const file = path.join(bench.root, 'pid');
  const text = `${stubborn ? "trap '' TERM\n" : ''}sleep 600 &\necho $! > ${file}.new; mv ${file}.new ${file}\n${waits ? 'wait' : ''}`;
  script(bench.source.root, `.git/hooks/${event}`, text);
  const task = await bench.task('t');
  task.write({ 'sub/a': 'new' });
  const started = async () => {
    await expect.poll(() => fs.existsSync(file), { timeout: 30_000 }).toBe(true);
    return Number(fs.readFileSync(file, 'utf8'));
  };
  return { task, started };
}

test('Cancel ends a hook that hangs, and the work can be committed afterwards', async ({ bench }) => {
  const { task, started } = await hooked(bench, 'pre-commit', { stubborn: true });
  const cancel = new AbortController();
  const committing = bench.files.commit('t', 'Work', { signal: cancel.signal });
  const pid = await started();
  cancel.abort();
  await expect(committing).rejects.toThrow('Git was stopped, so nothing was committed');
  expect([isRunning(pid), task.git('status', '--porcelain')]).toEqual([false, ' M sub/a']);
  bench.source.write({ '.git/hooks': null });
  await bench.files.commit('t', 'Work');
});

test('a hook ends with the window that closes, and the next window says once that nothing was committed', async ({
  bench,
}) => {
  const { task, started } = await hooked(bench, 'pre-commit');
  const committing = bench.files.commit('t', 'Work').catch(() => {});
  const pid = await started();
  await bench.closeFiles();
  expect(isRunning(pid)).toBe(false);
  await committing;
  const next = [bench.open(), bench.open()];
  expect(next.map(({ commits }) => commits.hasCutOff)).toEqual([true, true]);
  await Promise.all(next.map(({ commits }) => commits.clearUp()));
  expect(bench.warnings).toEqual([expect.stringContaining('Nothing was committed')]);
  bench.source.write({ '.git/hooks': null });
  await next[0].files.commit('t', 'Work');
  expect([task.git('status', '--porcelain'), next[1].commits.hasCutOff]).toEqual(['', false]);
});

test('another window ends a hook only once the window that ran Git is dead, and no lock is left', async ({ bench }) => {
  const { task, started } = await hooked(bench, 'pre-commit');
  const committing = bench.files.commit('t', 'Work').catch(() => {});
  const pid = await started();
  const { commits, records } = bench.open();
  expect(commits.hasCutOff).toBe(false);
  await commits.clearUp();
  expect(isRunning(pid)).toBe(true);
  const window = Number(execFileSync('sh', ['-c', 'echo $$']));
  await records.tasks.update('t', (fork) => ({ ...fork, committing: { ...fork.committing, window } }));
  await commits.clearUp();
  expect(isRunning(pid)).toBe(false);
  await committing;
  const locks = fs.readdirSync(path.join(bench.source.root, '.git'), { recursive: true }).map(String);
  expect([locks.filter((name) => name.endsWith('.lock')), task.git('status', '--porcelain')]).toEqual([[], ' M sub/a']);
});

test('another window can end a post-commit hook that hangs, and the commit counts', async ({ bench }) => {
  const { task, started } = await hooked(bench, 'post-commit');
  const committing = bench.files.commit('t', 'Work');
  await started();
  await bench.open().processes.end(task.root, 'commit');
  expect([(await committing).commit, task.git('status', '--porcelain')]).toEqual([task.git('rev-parse', 'HEAD'), '']);
});

test("Commit returns when Git exits, and what a hook leaves running is the task's", async ({ bench }) => {
  const { task, started } = await hooked(bench, 'post-commit', { waits: false });
  await bench.files.commit('t', 'Work');
  const pid = await started();
  expect([isRunning(pid), await bench.processes.busy([task.root, bench.source.root])]).toEqual([true, [task.root]]);
  await bench.processes.end(task.root);
  expect([isRunning(pid), await bench.processes.busy([task.root])]).toEqual([false, []]);
});
