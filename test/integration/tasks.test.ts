import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { isRunning } from '../support/faults';
import { ENVIRONMENT, environment, startTask, taskProject } from '../support/tasks';
import { test } from '../support/world';

const ALWAYS = { worktreeSetup: () => 'always' as const };
const waitFor = (file: string) => `until [ -e "${file}" ]; do sleep 0.05; done`;

test('a task gets its branch from the prompt, its copied files and its set-up before the first turn, asked about once', async ({
  world,
  win,
  model,
}) => {
  const go = path.join(world.scratch.root, 'go');
  const setup = `cat .env\n${waitFor(go)}\nmkdir node_modules\necho "$CODEX_SOURCE_TREE_PATH $CODEX_WORKTREE_PATH" > made-by-setup`;
  const source = taskProject(world, { ...environment({ setup }), '.worktreeinclude': '.env' });
  source.write({ '.env': 'KEY=é' });
  world.scratch.configure(`sandbox_workspace_write.writable_roots = ["${source.root}"]`);
  const prompt = `$ ls -d node_modules > seen; touch ${source.root}/escaped`;
  const task = await startTask(world, win, prompt, { model: 'special', effort: 'high' });
  expect(task.git('branch', '--show-current')).toMatch(/^codex-threads\/ls-d-node-modules-/);
  await task.reaches('setup', { stage: { type: 'asking', offer: { setup } } });
  expect(win.catalog.state(task.id).need).toBe('message');

  // The thread is let go of while it waits, and must come back with its settings.
  await world.released(task.id);
  await win.tasks.setUp.run(task.id, { agree: true });
  await task.reaches('setup', { stage: { type: 'running' }, output: 'KEY=é' });
  await win.send(task.id, 'second');
  await win.queues.resume(task.id);
  expect([await win.states(task.id), await win.turns(task.id), model.requests]).toEqual([
    [`${prompt}: held`, 'second: held'],
    [],
    [],
  ]);
  expect([win.catalog.title(task.id), win.catalog.state(task.id).need]).toEqual([prompt, null]);

  fs.writeFileSync(go, '');
  await win.reached('second');
  await win.settled(task.id);
  expect(model.seen(task.id)).toEqual([prompt, 'second']);
  expect(model.requests[0]).toMatchObject({ model: 'special', effort: 'high' });
  expect(task.files()).toMatchObject({ seen: 'node_modules\n', 'made-by-setup': `${source.root} ${task.root}\n` });
  expect([(await win.turns(task.id)).length, source.files().escaped]).toEqual([2, undefined]);
  expect((await win.files.forkChanges(task.id)).changes.map((change) => change.path)).toEqual(['seen']);

  await win.settled((await startTask(world, win, 'not asked again')).id);
  source.write(environment({ setup: 'echo changed' }));
  await (await startTask(world, win, 'asked again')).reaches('setup', { stage: { type: 'asking' } });
});

test("a fork of a task takes its set-up from the user's checkout, and a program's fork never waits for an answer", async ({
  world,
  win,
}) => {
  taskProject(world, environment({ setup: 'echo "$CODEX_SOURCE_TREE_PATH" >> log' }));
  const plain = await win.converse(['one']);
  const unasked = await win.actions.fork({ threadId: plain, worktree: true, text: 'two' });
  expect(unasked.notice).toContain('set-up script did not run');
  await win.settled(unasked.threadId);
  expect(fs.existsSync(path.join(unasked.cwd, 'log'))).toBe(false);

  const task = await startTask(world, win, 'three');
  await win.tasks.setUp.run(task.id, { agree: true });
  await win.settled(task.id);
  task.write({ ...environment({ setup: 'touch escaped' }), log: null });
  const fork = await win.actions.fork({ threadId: task.id, worktree: true, text: 'four', byHand: true });
  await win.reached('four');
  expect(fs.readdirSync(fork.cwd)).not.toContain('escaped');
  expect(fs.readFileSync(path.join(fork.cwd, 'log'), 'utf8')).toBe(`${world.scratch.project}\n`);
});

test('a malformed file, a failure and Cancel each hold the prompt, until Retry works or it is started anyway', async ({
  world,
  model,
}) => {
  const win = world.open(ALWAYS);
  const source = taskProject(world, { [ENVIRONMENT]: '[setup' });
  const task = await startTask(world, win, 'one');
  await task.reaches('setup', { stage: { type: 'broken', cause: expect.stringContaining('in line 1') } });
  source.write(environment({ setup: 'echo "No registry" >&2\n(exit 3)\necho unreached' }));
  await win.tasks.setUp.run(task.id, { agree: true });
  await task.reaches('setup', { stage: { type: 'exited', exitCode: 3 }, output: 'No registry\n' });
  source.write(environment({ setup: 'sleep 600 &\necho $!\nwait' }));
  await win.tasks.setUp.run(task.id, { agree: true });
  await task.reaches('setup', { output: expect.stringMatching(/^\d+\n$/) });
  const sleeper = Number(task.view()?.setup?.output);
  await win.actions.stopAll(await win.actions.atWork());
  await task.reaches('setup', { stage: { type: 'cancelled' } });
  await expect.poll(() => isRunning(sleeper)).toBe(false);
  expect([await win.states(task.id), model.requests]).toEqual([['one: held'], []]);

  await win.tasks.setUp.skip(task.id);
  await win.settled(task.id);
  expect(model.requests.map(({ prompt }) => prompt)).toEqual(['one']);
});

test('with only a lockfile the install command is offered once, for all the attempts, which stay together', async ({
  world,
  win,
  model,
}) => {
  taskProject(world, { 'package-lock.json': '{}' });
  const variants = [{ text: 'same' }, { text: 'same', model: 'other' }, { text: 'different' }];
  const started = await win.actions.startAttempts({ cwd: world.scratch.project, variants, byHand: true });
  const ids = started.map(({ threadId }) => threadId);
  expect(started.map(({ sourceThreadId }) => sourceThreadId)).toEqual([null, null, null]);
  for (const id of ids)
    expect(win.tasks.views.of(id)?.setup?.stage).toMatchObject({
      offer: { setup: 'npm ci', lockfile: 'package-lock.json' },
    });
  await win.tasks.setUp.skip(ids[1]);
  for (const id of ids) await win.settled(id);
  expect(ids.map((id) => model.requests.find(({ threadId }) => threadId === id)?.model)).toEqual([
    'mock',
    'other',
    'mock',
  ]);
  expect((await win.catalog.relatives(ids[2])).siblings.map(({ title }) => title)).toEqual([
    'Try 1: same',
    'other: same',
    'different',
  ]);
  const [later, last] = [await startTask(world, win, 'later'), await startTask(world, win, 'last')];
  await win.tasks.setUp.skip(later.id);
  expect([later.view()?.setup, last.view()?.setup?.stage.type]).toEqual([null, 'asking']);
});

test('with the window closed, the keeper finishes the set-up, sends the prompt once and checks the result', async ({
  world,
  model,
}) => {
  const go = path.join(world.scratch.root, 'go');
  taskProject(world, environment({ setup: `echo waiting\n${waitFor(go)}`, test: 'grep new file' }));
  const first = world.open({ ...ALWAYS, kept: true });
  const task = await startTask(world, first, '$ echo new > file');
  await task.reaches('setup', { output: 'waiting\n' });
  await first.dispose();
  fs.writeFileSync(go, '');
  const jobs = path.join(world.storage, 'jobs');
  const stored = () =>
    fs
      .readdirSync(jobs)
      .filter((name) => name.endsWith('.json'))
      .map((name) => JSON.parse(fs.readFileSync(path.join(jobs, name), 'utf8')).value);
  await expect.poll(stored).toMatchObject([{ kind: 'check', stage: { exitCode: 0 }, output: 'new\n' }]);
  expect(model.seen(task.id)).toEqual(['$ echo new > file']);
  const second = world.open({ kept: true });
  const [turn] = await second.turns(task.id);
  expect(second.parts.records.turns.get(turn.id)?.start?.tree).toBe(second.files.require(task.id).base.tree);
  await expect
    .poll(() => second.tasks.views.of(task.id)?.check)
    .toMatchObject({ outdated: false, stage: { exitCode: 0 } });
});

test('another window reaches a task that has had no turn yet, in the server that has it', async ({ world }) => {
  taskProject(world, environment({ setup: 'true' }));
  const [first, second] = [world.open({ kept: true }), world.open({ kept: true })];
  for (const win of [first, second]) await win.actions.models();
  const task = await startTask(world, first, 'one');
  expect(await second.actions.configure(task.id, { model: 'other' })).toMatchObject({ model: 'other' });
});

test('a set-up is approved only by a yes, which another workspace can give, and what the user saves meanwhile stays theirs', async ({
  world,
}) => {
  const go = path.join(world.scratch.root, 'go');
  taskProject(world, environment({ setup: `touch made; echo waiting\n${waitFor(go)}` }));
  const first = world.open({ kept: false });
  const task = await startTask(world, first, 'one');
  await first.dispose();
  const second = world.open({ kept: false, workspace: 'another' });
  const setup = () => second.tasks.views.of(task.id)?.setup;
  await second.tasks.setUp.run(task.id, { agree: false });
  expect(setup()?.stage.type).toBe('asking');
  await second.tasks.setUp.run(task.id, { agree: true });
  await expect.poll(() => setup()?.output).toBe('waiting\n');
  task.write({ file: 'edited' });
  await second.tasks.setUp.noteSaved(task.id, path.join(task.root, 'file'));
  fs.writeFileSync(go, '');
  await second.reached('one');
  expect((await second.files.forkChanges(task.id)).changes.map((change) => change.path)).toEqual(['file']);
});

test('an attempt whose prompt was saved but not sent counts as started, so the composer does not offer it again', async ({
  world,
  win,
}) => {
  taskProject(world);
  win.parts.gate.admit = () => Promise.reject(new Error('No way through.'));
  const variants = [{ text: 'one' }, { text: 'two' }];
  const started = await win.actions.startAttempts({ cwd: world.scratch.project, variants, byHand: true });
  expect(await Promise.all(started.map(({ threadId }) => win.states(threadId)))).toEqual([
    ['one: notSent'],
    ['two: notSent'],
  ]);
});

test('with no keeper, a set-up that its window cut off says so, and holds the prompt', async ({ world }) => {
  taskProject(world, environment({ setup: 'echo waiting; sleep 600' }));
  const first = world.open({ ...ALWAYS, kept: false });
  const task = await startTask(world, first, 'one');
  await task.reaches('setup', { output: 'waiting\n' });
  await first.dispose();
  const second = world.open({ kept: false });
  expect(second.tasks.views.of(task.id)?.setup?.stage).toEqual({
    type: 'broken',
    cause: expect.stringContaining('cut off'),
  });
  expect(await second.states(task.id)).toEqual(['one: held']);
});

test('outside Git, or when the prompt cannot be saved, the cause is named and no worktree or branch is left', async ({
  world,
  win,
}) => {
  await expect(startTask(world, win, 'one')).rejects.toThrow(/is not in a Git repository\. A worktree needs one/);
  const source = taskProject(world);
  win.parts.outbox.add = () => Promise.reject(new Error('ENOSPC: no space left on device'));
  await expect(startTask(world, win, 'one')).rejects.toThrow('no space left on device');
  expect([source.git('branch', '--list'), source.git('worktree', 'list').split('\n').length]).toEqual(['* main', 1]);
  expect([await win.tasks.worktrees(), await win.files.leftovers(), await win.catalog.list()]).toEqual([[], [], []]);
});

test('the page of a new thread names a thread that is writing in its checkout, and remembers a worktree', async ({
  world,
  win,
  model,
}) => {
  const { root } = taskProject(world, { 'sub/file': '' });
  const page = win.views.watchNew(path.join(root, 'sub'));
  world.onClose(() => page.dispose());
  const shown = async () => (await page.snapshot()).view.start;
  const finish = [model.slow('reads'), model.slow('writes'), model.slow('apart')];
  await win.start('reads', { access: 'read-only' });
  await win.newThreads.start(
    path.join(root, 'sub'),
    { text: 'apart', place: { worktree: true } },
    { access: 'workspace-write' },
  );
  expect(await shown()).toEqual({ inRepository: true, worktree: true, rival: null, taskAccess: 'workspace-write' });
  const id = await win.start('writes', { access: 'workspace-write' });
  await expect.poll(shown).toMatchObject({ rival: { id } });
  for (const each of finish) each();
  await expect.poll(shown).toMatchObject({ rival: null });
});

test('comments outlast the window and reach the thread once, as one message, also on a plain thread', async ({
  world,
  model,
}) => {
  const source = taskProject(world, { 'sub/é b.js': 'one\ntwo\nthree\n' });
  const first = world.open();
  const id = await first.converse(['$ echo four >> "é b.js"'], {
    access: 'workspace-write',
    cwd: path.join(source.root, 'sub'),
  });
  source.write({ file: "the user's own" });
  expect(await first.files.liveChanges(id)).toMatchObject({ root: source.root, changes: [{ path: 'sub/é b.js' }] });
  const { comments } = first.tasks;
  await comments.add(id, { path: ' sub/é b.js ', line: 2, endLine: 3, text: 'Merge these' });
  await comments.add(id, { path: path.join(source.root, 'file'), line: 1, text: 'And this' });
  await expect(comments.add(id, { path: 'file', line: 2, text: 'x' })).rejects.toThrow('file has lines 1 to 1');
  await expect(comments.add(id, { path: '../other', line: 1, text: 'x' })).rejects.toThrow('outside the thread');
  await first.dispose();

  const second = world.open();
  await Promise.all([second.tasks.comments.send(id), second.tasks.comments.send(id)]);
  await second.settled(id);
  expect(model.seen(id).slice(1)).toEqual([
    "Address these review comments.\n\n../file:1\n```\nthe user's own\n```\nAnd this\n\né b.js:2-3\n```\ntwo\nthree\n```\nMerge these",
  ]);
  await expect(second.tasks.comments.send(id)).rejects.toThrow('has no comments to send');
});

test('the list says which worktrees are safe to remove, and the clean-up script runs before one goes', async ({
  world,
}) => {
  const win = world.open(ALWAYS);
  const source = taskProject(
    world,
    environment({ cleanup: 'test ! -e busy\ncat file >> "$CODEX_SOURCE_TREE_PATH/.env"' }),
  );
  const tasks = [];
  for (const text of ['$ echo kept > file', '$ echo unkept > file; touch busy', 'deleted'])
    tasks.push(await startTask(world, win, text));
  const [kept, unkept, deleted] = tasks;
  for (const { id } of tasks) await win.settled(id);
  await win.files.keep(kept.id, []);
  await win.actions.setArchived(kept.id, true);
  fs.rmSync(deleted.root, { recursive: true });
  expect(await win.tasks.worktrees()).toMatchObject([
    { threadId: kept.id, archived: true, risk: null, missing: false },
    { threadId: unkept.id, risk: 'unlanded' },
    { threadId: deleted.id, risk: null, missing: true },
  ]);
  const size = await win.tasks.sizeOf(kept.root);
  kept.write({ 'node_modules/big': Buffer.alloc(5000) });
  expect(await win.tasks.sizeOf(kept.root)).toBe(size + 5000);

  const remove = (id: string, force = false, cleanup = 'require') => win.tasks.remove(id, { force, cleanup });
  await expect(remove(unkept.id)).rejects.toThrow('has work that was not kept');
  await expect(remove(unkept.id, true)).rejects.toThrow('The clean-up script failed, so the worktree was not removed');
  await remove(unkept.id, true, 'try');
  for (const { id } of [kept, deleted]) await remove(id);
  expect([source.files()['.env'], source.git('branch', '--list'), await win.tasks.worktrees()]).toEqual([
    'kept\n',
    '* main',
    [],
  ]);
});

test('an ignored file that a patch made holds up Tidy, and Restore brings the archived task back to work', async ({
  world,
  model,
  win,
}) => {
  model.on(/^patch$/, ({ toolOutputs }, reply) =>
    toolOutputs.length > 0 ? reply.say('Done.') : reply.patch('*** Add File: .env\n+KEY=1'),
  );
  taskProject(world);
  const task = await startTask(world, win, 'patch');
  await win.settled(task.id);
  await world.open().files.saves.setUnsaved([path.join(task.root, 'file')]);
  expect(await win.tidy.plan(task.id, [])).toMatchObject({ unkept: { paths: ['.env'] }, looseEnds: ['unsaved files'] });
  await expect(win.tidy.apply(task.id, { archive: true, force: false, cleanup: 'require' })).rejects.toThrow('.env');
  await win.tasks.comments.add(task.id, { path: '.env', line: 1, text: 'Why?' });
  await win.tidy.apply(task.id, { archive: true, force: true, cleanup: 'require' });
  expect(win.tasks.comments.all()).toEqual([]);
  expect([fs.existsSync(task.root), win.tidy.restorable()]).toEqual([false, [task.id]]);

  expect(await win.tidy.restore(task.id)).toEqual({ cwd: task.root });
  expect(win.tasks.comments.all()).toHaveLength(1);
  await win.send(task.id, '$ cp .env file');
  await expect.poll(() => task.files().file).toBe('KEY=1\n');
});
