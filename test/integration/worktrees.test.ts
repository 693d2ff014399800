import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { DEFAULT_FORK_SETTINGS } from '../../src/threads/snapshots/settings';
import { WORKTREE_INTENT } from '../../src/threads/storage/fileFormats';
import { RecordStore } from '../../src/threads/storage/recordStore';
import { bundleWindow, windowProcess } from '../soak/windowProcess';
import { newRepository, repositoryAt } from '../support/repository';
import { PROJECT_ROOT } from '../support/scratchCodex';
import { gate } from '../support/scriptedModel';
import { type TestWindow, test, type World } from '../support/world';

const WRITES = { access: 'workspace-write' } as const;

/** Makes each prompt that starts with `$` run as a command. */
function obey({ model }: World) {
  model.on(/^\$ /, ({ prompt, toolOutputs }, reply) =>
    toolOutputs.length > 0 ? reply.say(`Ran ${prompt}`) : reply.run(prompt.slice(2)),
  );
}

async function changesOf(win: TestWindow, threadId: string, turnId: string) {
  const { changes, approximate } = await win.files.turnChanges(threadId, turnId);
  return { paths: changes.map((change) => change.path), approximate };
}

/** Puts a `git` on PATH that runs a line of shell before the real one. */
function gitAfter(world: World, line: string) {
  const folder = path.join(world.scratch.root, 'bin');
  fs.mkdirSync(folder);
  const script = `#!/bin/sh\n${line}\nPATH='${process.env.PATH}' exec git "$@"\n`;
  fs.writeFileSync(path.join(folder, 'git'), script, { mode: 0o755 });
  return { PATH: `${folder}:${process.env.PATH}` };
}

test('a worktree fork of a detached, dirty checkout has the same files, and writes only to its own', async ({
  world,
  win,
}) => {
  obey(world);
  const source = newRepository(world.scratch.project, { staged: 'old', unstaged: 'old', deleted: 'old' });
  source.git('switch', '--quiet', '--detach');
  source.write({ staged: 'new', added: 'new' });
  source.git('add', '--all');
  source.write({ unstaged: 'new', untracked: 'new', deleted: null });
  world.scratch.configure(`sandbox_workspace_write.writable_roots = ["${source.root}"]`);
  const state = () => [source.files(), source.files('.git/.')['.git/index'], source.git('rev-parse', 'HEAD')];
  const before = state();

  const id = await win.converse(['one'], WRITES);
  const [turn] = await win.turns(id);
  const fork = await win.actions.fork({ threadId: id, afterTurnId: turn.id, worktree: true });
  const worktree = repositoryAt(fork.cwd);
  expect(fork).toEqual({ threadId: expect.any(String), sourceThreadId: id, cwd: expect.stringContaining('worktrees') });
  expect(worktree.files()).toEqual(source.files());
  expect(worktree.git('rev-parse', 'HEAD')).toBe(source.git('rev-parse', 'HEAD'));
  expect(worktree.git('branch', '--show-current')).toMatch(/^codex-threads\/one-/);
  expect(worktree.git('diff', '--name-status')).toBe('D\tdeleted\nM\tstaged\nM\tunstaged');

  await world.released(fork.threadId);
  await win.send(fork.threadId, `$ printf mine > written; printf escaped > ${source.root}/written`);
  await win.settled(fork.threadId);
  expect(worktree.files().written).toBe('mine');
  expect(state()).toEqual(before);
});

test("a fork has the files of its turn, its source's subfolder, and the ignored files that were asked for", async ({
  world,
}) => {
  obey(world);
  const source = newRepository(world.scratch.project, { '.gitignore': '.env\n*.log', 'app/n': '0' });
  source.write({ 'app/.env': 'KEY=1', 'debug.log': 'noise' });
  const win = world.open({ forkSettings: () => ({ ...DEFAULT_FORK_SETTINGS, copyToWorktrees: ['**/.env'] }) });
  const cwd = path.join(source.root, 'app');
  const id = await win.converse(['$ printf 1 > n', '$ printf 2 > n; touch later'], { ...WRITES, cwd });
  const [first, second] = await win.turns(id);
  expect(await changesOf(win, id, second.id)).toEqual({ paths: ['app/later', 'app/n'], approximate: false });

  const after = await win.actions.fork({ threadId: id, afterTurnId: first.id, worktree: true });
  expect(path.basename(after.cwd)).toBe('app');
  expect(repositoryAt(path.dirname(after.cwd)).files()).toEqual({
    '.gitignore': '.env\n*.log',
    'app/.env': 'KEY=1',
    'app/n': '1',
  });
  const inherited = await win.actions.fork({ threadId: after.threadId, beforeTurnId: first.id, worktree: true });
  expect(repositoryAt(inherited.cwd).files().n).toBe('0');
  expect(inherited.notice).toBeUndefined();

  source.write({ 'old.log/a': '1' });
  const ignored = await win.actions.fork({ threadId: id, cwd: path.join(source.root, 'old.log'), worktree: true });
  expect(ignored.notice).toMatch(/starts empty, as old\.log/);
});

test("with no snapshot, a worktree fork is refused until today's files are asked for", async ({ world }) => {
  const source = newRepository(world.scratch.project);
  const win = world.open({ forkSettings: () => ({ ...DEFAULT_FORK_SETTINGS, snapshots: false }) });
  const id = await win.converse(['one']);
  source.write({ today: 'new' });
  const request = { threadId: id, afterTurnId: (await win.turns(id))[0].id, worktree: true };
  await expect(win.actions.fork(request)).rejects.toThrow(/no snapshot.*"currentFiles": true/);
  expect(await win.catalog.list()).toHaveLength(1);
  const fork = await win.actions.fork({ ...request, currentFiles: true });
  expect(fork.notice).toMatch(/today's files/);
  expect(repositoryAt(fork.cwd).files()).toEqual({ today: 'new' });
  expect(source.git('branch', '--list', 'main')).toBe('');
});

test("a thread from before turn ids were stored has no snapshots, and forks with today's files", async ({
  world,
  win,
}) => {
  const { root } = newRepository(world.scratch.project, { a: '1' });
  const threadId = '01a2ae38-068b-7690-905d-3ae8208cc2fc';
  const file = `sessions/2026/12/25/rollout-2026-12-25T17-20-37-${threadId}.jsonl`;
  fs.cpSync(path.join(PROJECT_ROOT, 'test/fixtures/corpus', file), path.join(world.scratch.home, file));
  const request = { threadId, cwd: root, worktree: true };
  const [first] = await win.turns(threadId);
  await expect(win.actions.fork({ ...request, afterTurnId: first.id })).rejects.toThrow(/currentFiles/);
  expect(repositoryAt((await win.actions.fork(request)).cwd).files()).toEqual({ a: '1' });
});

test('outside Git, or with a worktree folder inside the checkout, the error says what to do', async ({ world }) => {
  const worktreeFolder = path.join(world.scratch.project, 'trees');
  const win = world.open({ forkSettings: () => ({ ...DEFAULT_FORK_SETTINGS, worktreeFolder }) });
  const request = { threadId: await win.converse(['one']), worktree: true };
  await expect(win.actions.fork(request)).rejects.toThrow(/not in a Git repository.*plain fork/);
  newRepository(world.scratch.project);
  await expect(win.actions.fork(request)).rejects.toThrow(/codexThreads.worktreeFolder/);
  expect(fs.existsSync(worktreeFolder)).toBe(false);
});

test('a variant that fails leaves no worktree or branch, and the others run at once', async ({
  world,
  model,
  relayed: win,
}) => {
  const source = newRepository(world.scratch.project, { a: '1' });
  const id = await win.converse(['one']);
  const { open, opened } = gate();
  model.on(/^way/, (_request, reply) => reply.sayAround('Trying.', opened));
  win.faults.next('thread/fork', {
    result: { cwd: source.root, model: 'mock', approvalPolicy: 'never', thread: { id, status: { type: 'idle' } } },
  });
  const variants = ['a', 'b', 'c'].map((name) => ({ text: `way ${name}`, model: `model-${name}` }));
  const results = await win.actions.fanOut({ threadId: id, variants });
  const forks = results.filter((result) => 'threadId' in result);
  expect(results.filter((result) => 'error' in result)).toEqual([
    { sourceThreadId: id, error: expect.stringContaining('no fork was made') },
  ]);
  await expect.poll(() => model.requests.filter(({ prompt }) => prompt.startsWith('way'))).toHaveLength(2);
  open();
  for (const request of model.requests.slice(1)) expect(request.model).toBe(request.prompt.replace('way ', 'model-'));
  expect(fs.readdirSync(path.dirname(forks[0].cwd)).sort()).toEqual(forks.map(({ cwd }) => path.basename(cwd)).sort());
  expect(source.git('worktree', 'list').split('\n')).toHaveLength(3);
  expect(source.git('branch').split('\n')).toHaveLength(3);
  await expect(win.actions.fanOut({ threadId: id, variants: variants.slice(2) })).rejects.toThrow(/2 to 8/);
});

const TWO_ANSWERS = { all: { inputTokens: 24_000, outputTokens: 100 } };

test('forks are compared by their own turns, and marked on their source', async ({ world, win }) => {
  obey(world);
  newRepository(world.scratch.project, { a: '1\n' });
  const id = await win.converse(['one', 'two'], WRITES);
  const [first] = await win.turns(id);
  const variants = [{ text: '$ seq 2 4 > a' }, { text: '$ touch b; exit 3' }];
  const ids = (await win.actions.fanOut({ threadId: id, afterTurnId: first.id, variants })).map((f) => f.threadId);
  const [group, other] = ids.map((each) => win.files.taskOf(each).group);
  expect([group, win.catalog.groups().size]).toEqual([other ?? 'a group', 0]);
  const comparison = await win.views.compare(ids);
  const watched = await win.views.watch(id);
  world.onClose(() => [comparison.dispose(), watched.dispose()]);
  const both = { lastTurn: 'completed', turns: 1, tokens: TWO_ANSWERS };
  await expect
    .poll(() => comparison.view())
    .toMatchObject({
      source: { id, afterTurn: 1 },
      attempts: [
        { ...both, answer: 'Ran $ seq 2 4 > a', files: [{ path: 'a', lines: { added: 3, removed: 1 } }] },
        { ...both, prompt: variants[1].text, files: [{ path: 'b', kind: 'add' }], lastCommand: { exitCode: 3 } },
      ],
    });
  expect((await win.files.forkChanges(ids[1], ids[0])).changes.map((change) => change.path)).toEqual(['a', 'b']);
  const marks = async () => (await watched.snapshot()).view.forks.map(({ point }) => point?.lastInheritedTurnId);
  await expect.poll(marks).toEqual([first.id, first.id]);
  expect((await win.catalog.relatives(ids[0])).siblings.map((fork) => fork.id)).toEqual(ids);
});

test('forks that share a folder are compared by the snapshots of their own turns', async ({ world, win }) => {
  obey(world);
  newRepository(world.scratch.project, { a: '1' });
  const id = await win.converse(['one'], WRITES);
  const ids: string[] = [];
  for (const text of ['$ touch b', '$ touch c']) {
    const { threadId } = await win.actions.fork({ threadId: id, text });
    await win.settled(threadId);
    ids.push(threadId);
  }
  const comparison = await win.views.compare(ids);
  world.onClose(() => comparison.dispose());
  const changing = (path: string) => ({ worktree: null, files: [{ path }], tokens: TWO_ANSWERS });
  await expect.poll(() => comparison.view()).toMatchObject({ attempts: [changing('b'), changing('c')] });
});

test('Keep can be repeated and undone, and only kept work is removed without force', async ({ world, model, win }) => {
  obey(world);
  const source = newRepository(world.scratch.project, { a: '1', '.gitignore': '' });
  source.write({ notes: 'mine', grows: 'small' });
  const before = source.files();
  const id = await win.converse(['one'], WRITES);
  const finish = model.slow('think');
  const { threadId, cwd } = await win.actions.fork({ threadId: id, worktree: true, text: 'think' });
  const { files } = win;
  await win.reached('think');
  await expect(files.keep(threadId, [])).rejects.toThrow(/is running/);
  await expect(files.removeWorktree(threadId, true)).rejects.toThrow(/is running/);
  finish();
  await win.settled(threadId);

  const fork = repositoryAt(cwd);
  fork.write({ a: '2', '.gitignore': 'notes', grows: Buffer.alloc(11 * 1024 * 1024) });
  const { conflicts } = await files.keep(threadId, []);
  expect(conflicts).toMatchObject([{ path: 'grows', reason: 'oversized' }]);
  expect(source.files()).toEqual({ ...before, a: '2', '.gitignore': 'notes' });
  await files.keep(threadId, []);
  await files.undo(threadId, []);
  expect(source.files()).toEqual(before);

  await files.keep(threadId, []);
  fork.write({ a: '3', grows: 'small' });
  await expect(files.removeWorktree(threadId, false)).rejects.toThrow(/not kept.*"force": true/);
  expect((await files.keep(threadId, [])).conflicts).toEqual([]);
  expect(source.files().a).toBe('3');
  expect(source.git('diff', '--cached')).toBe('');
  fork.commit();
  const branch = fork.git('branch', '--show-current');
  expect(await files.removeWorktree(threadId, false)).toEqual([{ branch }]);
  expect(fs.existsSync(cwd)).toBe(false);
  expect(source.git('show', `${branch}:a`)).toBe('3');
  expect((await files.keep(threadId, [])).writes).toEqual([]);
  expect(source.files().notes).toBe('mine');
});

test("Keep can take the source's later turns out, sparing the user's edits between and after them, and be undone", async ({
  world,
  win,
}) => {
  obey(world);
  const lines = (...all: string[]) => all.map((line) => `${line}\n`).join('-\n');
  const source = newRepository(world.scratch.project, { a: lines('A', 'B', 'C', 'D'), gone: 'old', clash: 'old' });
  const id = await win.converse(
    ['$ touch early', '$ sed -i s/A/wrong/ a; rm gone; touch junk; echo x > clash'],
    WRITES,
  );
  const [first, wrong] = await win.turns(id);
  await win.files.turnChanges(id, wrong.id);
  source.write({ a: lines('wrong', 'between', 'C', 'D') });
  await win.send(id, '$ sed -i s/C/worse/ a');
  await win.settled(id);
  const text = '$ sed -i s/A/right/ a; touch new';
  const { threadId } = await win.actions.fork({ threadId: id, afterTurnId: first.id, worktree: true, text });
  await win.settled(threadId);
  source.write({ a: lines('wrong', 'between', 'worse', 'after'), clash: 'mine' });
  const before = source.files();

  const { files } = win;
  expect((await files.preview(threadId, [])).conflicts).toMatchObject([{ path: 'a', reason: 'overlap' }]);
  const reversal = await win.files.reversalFor(threadId);
  expect(reversal.turns).toBe(2);
  expect((await files.keep(threadId, [], { reversal })).conflicts).toMatchObject([{ path: 'clash' }]);
  expect(source.files()).toEqual({
    a: lines('right', 'between', 'C', 'after'),
    early: '',
    gone: 'old',
    clash: 'mine',
    new: '',
  });
  await files.undo(threadId, []);
  expect(source.files()).toEqual(before);
});

test('taking out a turn that stopped ignoring a file does not delete that file', async ({ world, win }) => {
  obey(world);
  const source = newRepository(world.scratch.project, { '.gitignore': '.env\n' });
  source.write({ '.env': 'KEY=1' });
  const id = await win.converse(['$ : > .gitignore'], WRITES);
  const { threadId } = await win.actions.fork({
    threadId: id,
    beforeTurnId: (await win.turns(id))[0].id,
    worktree: true,
  });
  const { conflicts } = await win.files.keep(threadId, [], { reversal: await win.files.reversalFor(threadId) });
  expect(conflicts).toMatchObject([{ path: '.env', reason: 'unignored' }]);
  expect(source.files()).toEqual({ '.gitignore': '.env\n', '.env': 'KEY=1' });
});

test('a fork whose window is killed is found and can be removed, but not while that window lives', async ({
  world,
  win,
}) => {
  const source = newRepository(world.scratch.project, { a: '1' });
  const threadId = await win.converse(['one']);
  const [reached, go] = ['reached', 'go'].map((name) => path.join(world.scratch.root, name));
  const wait = `touch ${reached}; while [ -e ${reached} ] && [ ! -e ${go} ]; do sleep 0.05; done; exit 1`;
  const env = { ...world.scratch.env, ...gitAfter(world, `case "$*" in *"ls-files -z -v"*) ${wait};; esac`) };
  const other = windowProcess(bundleWindow(world.scratch), { ...world.scratch, env }, () => {});
  world.onClose(() => other.end('kill'));
  const forking = other.call('fork', { threadId, worktree: true }).catch((error) => error.message);
  await expect.poll(() => fs.existsSync(reached)).toBe(true);
  const whole = await win.actions.fork({ threadId, worktree: true });
  expect(await win.files.leftovers()).toEqual([]);

  await other.end('kill');
  fs.writeFileSync(go, '');
  expect(await forking).toBe('window gone');
  const [leftover, ...more] = await win.files.leftovers();
  expect([repositoryAt(leftover.folder).files(), more]).toEqual([{ a: '1' }, []]);
  await win.files.removeLeftover(leftover);
  expect(await win.files.leftovers()).toEqual([]);
  expect(fs.readdirSync(path.dirname(whole.cwd))).toEqual([path.basename(whole.cwd)]);
  expect(source.git('branch').split('\n')).toHaveLength(2);

  // As when a window ends between recording the fork and dropping its intent.
  const { worktree } = win.files.require(whole.threadId);
  const intents = new RecordStore(world.storage, WORKTREE_INTENT, expect.unreachable);
  await intents.update(worktree.folder, () => ({ worktree, window: process.pid }));
  expect([await win.files.leftovers(), intents.get(worktree.folder)]).toEqual([[], null]);
});

test('a submodule that was only initialised, and a large file, are neither conflicts nor unkept work', async ({
  world,
  win,
}) => {
  const local = ['-c', 'protocol.file.allow=always', 'submodule'];
  const source = newRepository(world.scratch.project);
  source.git(...local, 'add', newRepository(path.join(world.scratch.root, 'upstream'), { inner: '1' }).root, 'module');
  source.commit({ a: '1', big: Buffer.alloc(11 * 1024 * 1024) });
  const { threadId, cwd } = await win.actions.fork({ threadId: await win.converse(['one']), worktree: true });
  repositoryAt(cwd).git(...local, 'update', '--init');
  repositoryAt(cwd).write({ a: '2' });
  expect(await win.files.keep(threadId, [])).toMatchObject({ writes: [{ path: 'a' }], conflicts: [] });
  expect(await win.files.removeWorktree(threadId, false)).toEqual([]);
});

test("another try at a worktree fork's first prompt is its sibling, with the files that it started from", async ({
  world,
  win,
}) => {
  const source = newRepository(world.scratch.project, { a: 'at the turn' });
  const id = await win.converse(['one'], WRITES);
  await win.files.turnChanges(id, (await win.turns(id))[0].id);
  source.write({ a: 'at the fork' });
  const first = await win.actions.fork({ threadId: id, worktree: true });
  repositoryAt(first.cwd).write({ b: 'by hand' });
  await win.send(first.threadId, 'first try');
  await win.settled(first.threadId);
  const turns = await win.turns(first.threadId);
  await win.files.turnChanges(first.threadId, turns[1].id);
  repositoryAt(first.cwd).write({ a: 'later' });
  source.write({ a: 'today' });

  const place = await win.actions.placeBefore(first.threadId, turns, turns[1].id);
  const second = await win.actions.fork({ ...place, worktree: true });
  expect(second.sourceThreadId).toBe(id);
  expect(repositoryAt(second.cwd).files().a).toBe('at the fork');
  expect((await win.files.forkChanges(second.threadId)).changes.map(({ path }) => path)).toEqual(['b']);
});

test('a snapshot that fails does not fail the send', async ({ world }) => {
  const win = world.open({
    kept: false,
    env: gitAfter(world, 'case "$*" in *write-tree*) echo "disk full" >&2; exit 1;; esac'),
  });
  newRepository(world.scratch.project, { a: '1' });
  const id = await win.converse(['one']);
  await expect(changesOf(win, id, (await win.turns(id))[0].id)).rejects.toThrow(/no snapshots/);
  expect(win.logged).toContainEqual(expect.stringMatching(/No snapshot.*disk full/));
  expect(win.warnings).toEqual([]);
});

test('a snapshot that hangs does not hold up the send, and is marked approximate', async ({ world }) => {
  obey(world);
  const go = path.join(world.scratch.root, 'go');
  const hang = `case "$*" in *diff-files*) until [ -e ${go} ]; do sleep 0.05; done;; esac`;
  const win = world.open({ env: gitAfter(world, hang) });
  newRepository(world.scratch.project, { a: '1' });
  const id = await win.converse(['$ printf 2 > a'], WRITES);
  fs.writeFileSync(go, '');
  const [turn] = await win.turns(id);
  const fork = await win.actions.fork({ threadId: id, beforeTurnId: turn.id, worktree: true });
  expect(fork.notice).toMatch(/approximate/);
  expect(await changesOf(win, id, turn.id)).toEqual({ paths: [], approximate: true });
  const watched = await win.views.watch(id);
  world.onClose(() => watched.dispose());
  expect((await watched.snapshot()).view.changedTurns).toEqual({ [turn.id]: { approximate: true } });
});

test('the files are read while the user types, so a first turn need not wait for that', async ({ world }) => {
  obey(world);
  const reads = path.join(world.scratch.root, 'reads');
  // Reading the large folder ends only when the test lets it, which it does not do once the message is sent.
  const slow = `case "$*" in *bigFileThreshold*) echo read >> ${reads}; until [ -e ${reads}-go ]; do sleep 0.05; done;; esac`;
  const win = world.open({ env: gitAfter(world, slow) });
  const { root } = newRepository(
    world.scratch.project,
    Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`f${n}`, `${n}`])),
  );
  fs.writeFileSync(`${reads}-go`, '');
  await Promise.all([win.files.prepareSnapshot(root), win.files.prepareSnapshot(root)]);
  fs.rmSync(`${reads}-go`);
  const id = await win.converse(['$ printf new > f1'], WRITES);
  expect((await changesOf(win, id, (await win.turns(id))[0].id)).paths).toEqual(['f1']);
  expect(fs.readFileSync(reads, 'utf8')).toBe('read\n');
});

test('a queued turn, and one that another process runs while it is shown, get snapshots too', async ({
  world,
  model,
  win,
}) => {
  newRepository(world.scratch.project, { a: '1' });
  const gates = { queued: gate(), outside: gate() };
  for (const [name, { opened }] of Object.entries(gates))
    model.steps(name, (reply) => opened.then(() => reply.run(`touch ${name}`)));
  const finish = model.slow('one');
  const id = await win.start('one', WRITES);
  const watched = await win.views.watch(id);
  world.onClose(() => watched.dispose());
  const follow = async (name: keyof typeof gates) => {
    await win.reached(name);
    const lastId = async () => String((await win.turns(id)).at(-1)?.id);
    await expect.poll(async () => win.parts.records.turns.get(await lastId())).toMatchObject({ end: null });
    gates[name].open();
    const turnId = await lastId();
    await expect.poll(async () => (await watched.snapshot()).view.changedTurns[turnId]).toEqual({ approximate: false });
    expect((await changesOf(win, id, turnId)).paths).toEqual([name]);
  };
  await win.queue(id, 'queued');
  finish();
  await follow('queued');
  await world.released(id);
  world.cli('exec', '--sandbox', 'workspace-write', 'resume', id, 'outside');
  await follow('outside');
});

test("a turn that ran while nobody looked gets no snapshot of today's files", async ({ world, win }) => {
  newRepository(world.scratch.project, { a: '1' });
  const id = await win.converse(['one']);
  await world.released(id);
  await world.cli('exec', 'resume', id, 'unseen');
  const watched = await win.views.watch(id);
  world.onClose(() => watched.dispose());
  const [, unseen] = await win.turns(id);
  await expect(win.actions.fork({ threadId: id, afterTurnId: unseen.id, worktree: true })).rejects.toThrow(
    /no snapshot/,
  );
});

test('a worktree fork keeps its source safe even when that is in the temporary folder', async ({ world, win }) => {
  obey(world);
  const source = newRepository(path.join(world.scratch.env.TMPDIR, 'shop'), { a: '1' });
  const id = await win.converse(['one'], { ...WRITES, cwd: source.root });
  const fork = await win.actions.fork({ threadId: id, worktree: true, text: `$ touch b ${source.root}/b` });
  await win.settled(fork.threadId);
  expect([repositoryAt(fork.cwd).files(), source.files()]).toEqual([{ a: '1', b: '' }, { a: '1' }]);
});

test('old snapshots are pruned, but not the fork point of a worktree that exists', async ({ world, win }) => {
  obey(world);
  const source = newRepository(world.scratch.project, { a: 'first' });
  const id = await win.converse(['$ printf second > a'], WRITES);
  const [turn] = await win.turns(id);
  const { store, changes } = await win.files.turnChanges(id, turn.id);
  const fork = await win.actions.fork({ threadId: id, afterTurnId: turn.id, worktree: true });
  repositoryAt(fork.cwd).write({ a: 'third' });
  const first = () => win.files.read(store, String(changes[0].before?.id));
  const inDays = (days: number) => Date.now() + days * 86_400_000;

  await win.parts.prune(inDays(29));
  expect(String(await first())).toBe('first');
  await win.parts.prune(inDays(31));
  await expect(first()).rejects.toThrow(/Git failed/);
  await expect(win.files.turnChanges(id, turn.id)).rejects.toThrow(/no snapshots/);
  await win.files.keep(fork.threadId, []);
  expect(source.files().a).toBe('third');
});
