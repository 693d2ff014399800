import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { CannotRevertError } from '../../src/threads/threads';
import { oldestCodex, PROJECT_ROOT } from '../support/scratchCodex';
import { startTask, taskProject } from '../support/tasks';
import { onOldest, type TestWindow, test } from '../support/world';

const WRITE = { access: 'workspace-write' };
const [ONE, TWO, THREE] = ['$ echo one > file', '$ echo two > file; echo 2 > made', '$ echo three > file; rm other'];
const names = (list: { path: string }[]) => list.map((each) => each.path).sort();
const ids = async (win: TestWindow, threadId: string) => (await win.turns(threadId)).map(({ id }) => id);
const prompts = async (win: TestWindow, threadId: string) =>
  (await win.turns(threadId)).map(({ items }) => items.find(({ type }) => type === 'user')?.text);
async function foundIn(win: TestWindow, query: string) {
  const found: string[] = [];
  for await (const hit of win.transcripts.search(query, { signal: new AbortController().signal }))
    found.push(hit.threadId);
  return found;
}
const inPlace = test.skipIf(onOldest);

inPlace(
  'a rewind drops the turns and their changes, spares the user, returns the prompt, and can be undone',
  async ({ world, model }) => {
    const [win, other] = [world.open({ kept: true }), world.open({ kept: true })];
    const source = taskProject(world, { other: 'other\n' });
    const image = path.join(PROJECT_ROOT, 'media/icon.png');
    model.on(/image.*echo two/s, ({ toolOutputs }, reply) =>
      toolOutputs.length > 0 ? reply.say('Seen.') : reply.run(TWO.slice(2)),
    );
    const threadId = await win.converse([ONE], WRITE);
    const panel = await other.views.watch(threadId);
    world.onClose(() => panel.dispose());
    other.wake();
    await win.messages.submit('send', { threadId, text: TWO, images: [image] });
    await win.settled(threadId);
    source.write({ mine: 'between' });
    await win.send(threadId, THREE);
    await win.settled(threadId);
    const all = await ids(win, threadId);
    const fork = await win.actions.fork({ threadId, afterTurnId: all[1] });
    await win.messages.drafts.set(threadId, 'half typed');
    const [before, { createdAt }] = [source.files(), win.catalog.threads.get(threadId)];

    const { preview } = await win.actions.previewRewind(threadId, ` ${all[1]} `, []);
    expect(preview).toMatchObject({ turns: [{ prompt: TWO }, { prompt: THREE }], left: [], obstacle: null });
    expect(preview.files.map(({ path, kind }) => `${kind} ${path}`)).toEqual([
      'update file',
      'delete made',
      'add other',
    ]);
    expect(source.files()).toEqual(before);

    const { wholeId, writes } = await win.actions.rewind({ threadId, turnId: all[1] }, []);
    expect(names(writes)).toEqual(['file', 'made', 'other']);
    expect(source.files()).toMatchObject({ file: 'one\n', other: 'other\n', mine: 'between' });
    expect(source.git('status', '--porcelain')).toBe(' M file\n?? mine');
    expect(win.messages.drafts.read(threadId)).toMatchObject({ text: `half typed\n\n${TWO}`, images: [image] });
    expect([await ids(win, threadId), await ids(win, wholeId), await ids(win, fork.threadId)]).toEqual([
      [all[0]],
      all,
      all.slice(0, 2),
    ]);
    await expect.poll(async () => (await panel.snapshot()).turns.map(({ id }) => id)).toEqual([all[0]]);
    expect([...win.catalog.backups()]).toEqual([wholeId]);
    expect((await win.catalog.relatives(threadId)).forks.map(({ id }) => id)).toEqual([fork.threadId]);
    expect(Math.abs(win.catalog.threads.get(threadId).createdAt - createdAt)).toBeLessThan(500);
    expect(
      [await foundIn(win, 'rm other'), await foundIn(win, 'Ran it.')].map(
        (each) => each.filter((id) => id === threadId).length,
      ),
    ).toEqual([0, 1]);
    expect(await foundIn(win, 'rm other')).toEqual([wholeId]);

    await other.send(threadId, 'instead');
    await other.settled(threadId);
    expect([model.seen(threadId), await prompts(win, threadId), await win.states(threadId)]).toEqual([
      [ONE, 'instead'],
      [ONE, 'instead'],
      [],
    ]);

    expect(await other.actions.undoRewind(threadId, [])).toMatchObject({ threadId: wholeId, conflicts: [] });
    expect([source.files(), other.files.rewinds.stateOf(threadId), [...other.catalog.backups()]]).toEqual([
      before,
      null,
      [],
    ]);
    await other.send(wholeId, 'on');
    await other.settled(wholeId);
    expect(model.seen(wholeId)).toEqual([ONE, expect.stringContaining(TWO), THREE, 'on']);
  },
);

inPlace(
  'either half can be rewound alone, twice in a row and to before the first turn, and the thread is let go',
  async ({ world, model, win }) => {
    const source = taskProject(world, { other: 'other\n' });
    const start = source.files();
    const threadId = await win.converse([ONE, TWO, THREE], { ...WRITE, model: 'special' });
    const [all, end] = [await ids(win, threadId), source.files()];
    expect(await win.actions.rewind({ threadId, turnId: all[2], conversation: false }, [])).toMatchObject({
      wholeId: null,
    });
    expect([source.files().file, await ids(win, threadId), win.messages.drafts.get(threadId)]).toEqual([
      'two\n',
      all,
      '',
    ]);
    const second = await win.actions.rewind({ threadId, turnId: all[2], files: false }, []);
    expect([source.files().file, await ids(win, threadId)]).toEqual(['two\n', all.slice(0, 2)]);
    const third = await win.actions.rewind({ threadId, turnId: all[0] }, []);
    expect([source.files(), await ids(win, threadId)]).toEqual([start, []]);
    await world.released(threadId);
    await win.send(threadId, 'afresh');
    await win.settled(threadId);
    expect([model.seen(threadId), model.requests.at(-1)?.model]).toEqual([['afresh'], 'special']);

    const undone = [];
    for (let count = 0; count < 3; count++) undone.push((await win.actions.undoRewind(threadId, [])).threadId);
    expect([undone, source.files()]).toEqual([[third.wholeId, second.wholeId, threadId], end]);
    await expect(win.actions.undoRewind(threadId, [])).rejects.toThrow('has no rewind');
  },
);

inPlace(
  'a running turn is stopped only with consent, and neither its queue nor its goal runs afterwards',
  async ({ world, model, win }) => {
    taskProject(world);
    const threadId = await win.converse(['one'], WRITE);
    model.steps('slow', (reply) => reply.run('echo slow > file; sleep 60', { yield_time_ms: 30_000 }));
    await win.send(threadId, 'slow');
    await expect.poll(() => fs.readFileSync(path.join(world.scratch.project, 'file'), 'utf8')).toBe('slow\n');
    await win.queue(threadId, 'waiting');
    await win.actions.goal(threadId, { objective: 'Go on' });
    const turnId = (await ids(win, threadId))[1];
    await expect(win.actions.rewind({ threadId, turnId }, [])).rejects.toThrow('A turn is running');
    expect(await win.states(threadId)).toEqual(['waiting: queued']);

    expect(names((await win.actions.rewind({ threadId, turnId, stop: true }, [])).writes)).toEqual(['file']);
    await world.released(threadId);
    expect(await win.messagesOf(threadId)).toMatchObject([
      { text: 'waiting', state: 'held', reason: 'written before a rewind' },
    ]);
    expect(await win.actions.goal(threadId, {})).toMatchObject({ status: 'paused' });
    expect(model.requests.map(({ prompt }) => prompt)).toEqual(['one', 'slow']);
    await win.queues.resume(threadId);
    await win.settled(threadId);
    expect(model.seen(threadId).slice(0, 2)).toEqual(['one', 'waiting']);
  },
);

inPlace(
  "a clash and an unsaved file are named and can be tried again, and another thread's edit is left out",
  async ({ world, model, win }) => {
    const source = taskProject(world);
    const go = path.join(world.scratch.root, 'go');
    model.steps('slow', (reply) =>
      reply.run(`echo new | tee file unsaved plain; until [ -e ${go} ]; do sleep 0.05; done`, {
        yield_time_ms: 30_000,
      }),
    );
    model.steps('patch', (reply) => reply.patch('*** Add File: theirs\n+1'));
    const threadId = await win.start('slow', WRITE);
    await win.item(threadId, { type: 'command' });
    await win.converse(['patch'], WRITE);
    fs.writeFileSync(go, '');
    await win.settled(threadId);
    const [turnId] = await ids(win, threadId);
    await win.files.turnChanges(threadId, turnId);
    source.write({ file: 'mine\n' });
    const unsaved = [path.join(source.root, 'unsaved')];
    expect((await win.actions.previewRewind(threadId, turnId, unsaved)).preview.notes.join(' ')).toMatch(
      /“patch” worked in this folder at the same time.* Another thread's changes to theirs stay/,
    );
    const { writes, conflicts } = await win.actions.rewind({ threadId, turnId }, unsaved);
    expect([names(writes), names(conflicts)]).toEqual([['plain'], ['file', 'unsaved']]);
    expect(names((await win.actions.finishRewind(threadId, [])).writes)).toEqual(['unsaved']);
    expect(win.files.rewinds.stateOf(threadId)).toMatchObject({
      type: 'made',
      left: [{ path: 'file', reason: 'overlap' }],
    });
    await win.actions.finishRewind(threadId, [], true);
    expect([win.files.rewinds.stateOf(threadId)?.left, source.git('status', '--porcelain')]).toEqual([
      [],
      ' M file\n?? theirs',
    ]);
    await win.actions.undoRewind(threadId, []);
    expect(source.files()).toMatchObject({ file: 'mine\n', unsaved: 'new\n', plain: 'new\n' });
  },
);

test('a thread that Codex cannot revert says why, and is rewound in a fork with its files', async ({
  world,
  model,
}) => {
  // A keeper ends this version's server to make it let go of threads, even one that a window is about to write to.
  const win = world.open({ kept: false, codex: oldestCodex() });
  const source = taskProject(world);
  const threadId = await win.converse([ONE, TWO], WRITE);
  const [all, end] = [await ids(win, threadId), source.files()];
  expect((await win.actions.previewRewind(threadId, all[1], [])).preview.obstacle).toContain('older format');
  await expect(win.actions.rewind({ threadId, turnId: all[1] }, [])).rejects.toThrow(CannotRevertError);
  expect([source.files(), (await win.catalog.list()).length]).toEqual([end, 1]);

  const fork = await win.actions.rewind({ threadId, turnId: all[1], inFork: true }, []);
  expect([fork.wholeId, source.files().file, win.messages.drafts.get(fork.threadId)]).toEqual([threadId, 'one\n', TWO]);
  await win.send(fork.threadId, 'instead');
  await win.settled(fork.threadId);
  expect([model.seen(fork.threadId), await ids(win, threadId)]).toEqual([[ONE, 'instead'], all]);
  expect([(await win.actions.undoRewind(fork.threadId, [])).threadId, source.files()]).toEqual([threadId, end]);
});

inPlace.for(['thread/fork', 'thread/revert'].flatMap((method) => ['finish', 'undo'].map((then) => [method, then])))(
  'a crash at %s is reported, and the next window can %s it',
  async ([method, then], { world, win }) => {
    const source = taskProject(world);
    const threadId = await win.converse([ONE, TWO], WRITE);
    const [all, end] = [await ids(win, threadId), source.files()];
    // The window's records stop with it, so nothing is rolled back.
    const server = await win.parts.servers.for(null);
    const call = method === 'thread/fork' ? 'fork' : 'revert';
    const real = server[call].bind(server);
    server[call] = async (...args) => {
      await real(...args);
      win.parts.rewinds.amend = () => Promise.reject(new Error('Killed.'));
      throw new Error('Killed.');
    };
    await expect(win.actions.rewind({ threadId, turnId: all[1] }, [])).rejects.toThrow('Killed.');
    await win.dispose();

    const next = world.open();
    expect(next.files.rewinds.unfinished()).toEqual([threadId]);
    await expect(next.actions.rewind({ threadId, turnId: all[0] }, [])).rejects.toThrow(
      'Finish or undo the last rewind',
    );
    if (then === 'finish') {
      const { wholeId } = await next.actions.finishRewind(threadId, []);
      expect([await ids(next, threadId), await ids(next, wholeId), source.files().file]).toEqual([
        [all[0]],
        all,
        'one\n',
      ]);
      expect(next.messages.drafts.get(threadId)).toBe(TWO);
    } else
      expect([await ids(next, (await next.actions.undoRewind(threadId, [])).threadId), source.files()]).toEqual([
        all,
        end,
      ]);
    expect(next.files.rewinds.unfinished()).toEqual([]);
  },
);

inPlace(
  'in a worktree it changes only that, also into inherited turns, and Undo gives the task to the whole history',
  async ({ world, model, win }) => {
    const source = taskProject(world);
    const task = await startTask(world, win, ONE);
    await win.settled(task.id);
    await win.send(task.id, TWO);
    await win.settled(task.id);
    const all = await ids(win, task.id);
    const fork = await win.actions.fork({ threadId: task.id, worktree: true, text: '$ echo 1 > own' });
    await win.settled(fork.threadId);
    const panel = await win.panel(fork.threadId);
    await win.actions.rewind({ threadId: fork.threadId, turnId: all[1] }, []);
    expect([fs.readFileSync(path.join(fork.cwd, 'file'), 'utf8'), fs.readdirSync(fork.cwd).sort()]).toEqual([
      'one\n',
      ['.git', '.gitignore', 'file'],
    ]);
    expect([task.files().file, source.files().file, await ids(win, task.id)]).toEqual(['two\n', 'old\n', all]);
    await expect.poll(async () => (await panel()).source?.afterTurn).toBe(1);
    await win.send(fork.threadId, `$ touch ${task.root}/escaped`);
    await win.settled(fork.threadId);
    expect([model.seen(fork.threadId)[0], model.seen(fork.threadId).length, task.files().escaped]).toEqual([
      ONE,
      2,
      undefined,
    ]);

    const { wholeId } = await win.actions.rewind({ threadId: task.id, turnId: all[1] }, []);
    expect(names((await win.files.forkChanges(task.id)).changes)).toEqual(['file']);
    await win.actions.undoRewind(task.id, []);
    expect([win.files.taskOf(task.id), names((await win.files.keep(wholeId, [])).writes)]).toEqual([
      null,
      ['file', 'made'],
    ]);
  },
);

inPlace("Undo takes a reworded turn out again, and offers to resolve the user's own clash", async ({ world, win }) => {
  const source = taskProject(world);
  const threadId = await win.converse([TWO], WRITE);
  const old = source.files();
  await win.actions.rewind({ threadId, turnId: (await ids(win, threadId))[0] }, []);
  await win.send(threadId, '$ echo reworded > file; touch second');
  await win.settled(threadId);
  source.write({ made: 'mine\n' });
  expect(names((await win.actions.undoRewind(threadId, [])).conflicts)).toEqual(['made']);
  expect(source.files()).toEqual({ ...old, made: 'mine\n' });
  expect(await win.files.conflicts(threadId)).toMatchObject({ ofUndo: true, conflicts: [{ path: 'made' }] });
  expect(String((await win.files.markConflict(threadId, 'made')).text)).toMatch(/mine\n=+\n2/);
  await win.files.resolve(threadId, 'made', 'theirs', []);
  expect([source.files(), win.files.rewinds.stateOf(threadId)]).toEqual([old, null]);
});

inPlace('after Undo, a task has its title and its check', async ({ world, win }) => {
  taskProject(world);
  const task = await startTask(world, win, ONE);
  await win.settled(task.id);
  await win.parts.jobs.ended(await win.parts.checks.start(task.id, 'true'));
  await win.actions.rewind({ threadId: task.id, turnId: (await ids(win, task.id))[0] }, []);
  const { threadId } = await win.actions.undoRewind(task.id, []);
  expect([threadId, task.id].map((id) => win.catalog.title(id))).toEqual([ONE, `Rewound: ${ONE}`]);
  expect(win.parts.jobs.read('check', threadId)).toMatchObject({
    script: 'true',
    stage: { type: 'exited', exitCode: 0 },
  });
});

inPlace(
  'a refusal stops and holds nothing, and a message that waited for a rewind is held',
  async ({ world, model }) => {
    const [win, other] = [world.open({ kept: true }), world.open({ kept: true })];
    taskProject(world);
    const threadId = await win.converse([ONE, TWO], WRITE);
    const turnId = (await ids(win, threadId))[1];
    const finish = model.slow('slow');
    const rival = await win.start('slow', WRITE);
    await win.queues.pause(threadId);
    await win.queue(threadId, 'paused');
    expect((await win.actions.previewRewind(threadId, turnId, [])).preview.notes[0]).toContain(
      '“slow” is running in that folder',
    );
    await expect(win.actions.rewind({ threadId, turnId }, [])).rejects.toThrow('“slow” is running in that folder');
    expect(win.parts.outbox.of(threadId)).toMatchObject([{ stage: { hold: { by: 'user' } } }]);
    finish();
    await win.settled(rival);
    await win.queues.resume(threadId);
    await win.settled(threadId);

    const server = await win.parts.servers.for(null);
    const revert = server.revert.bind(server);
    let sending: Promise<unknown>;
    server.revert = async (...args) => {
      await new Promise((onSaved) => {
        sending = other.messages.submit('send', { threadId, text: 'meanwhile', onSaved });
      });
      return revert(...args);
    };
    await win.actions.rewind({ threadId, turnId }, []);
    expect(await sending).toMatchObject({ state: 'held', reason: 'written before a rewind' });
  },
);

inPlace(
  'a second rewind takes back what the first had to leave, a link is followed, and the title stays',
  async ({ world, model, win }) => {
    const source = taskProject(world, { target: 'old\n' });
    fs.symlinkSync('target', path.join(source.root, 'link'));
    const start = source.files();
    model.steps('patch', (reply) => reply.patch('*** Update File: link\n@@\n-old\n+new'));
    const threadId = await win.converse(['patch', TWO], WRITE);
    const all = await ids(win, threadId);
    const first = await win.actions.rewind({ threadId, turnId: all[1] }, [path.join(source.root, 'made')]);
    expect(names(first.conflicts)).toEqual(['made']);
    await win.actions.rewind({ threadId, turnId: all[0] }, []);
    expect([source.files(), win.catalog.title(threadId)]).toEqual([start, 'patch']);
    const twice = await Promise.allSettled([0, 1].map(() => win.actions.undoRewind(threadId, [])));
    expect([twice.map(({ status }) => status), source.files().target]).toEqual([['fulfilled', 'rejected'], 'new\n']);
  },
);

inPlace(
  'a review is rewound in a fork, and an Undo after the worktree has gone makes no folder',
  async ({ world, win }) => {
    taskProject(world);
    const task = await startTask(world, win, ONE);
    await win.settled(task.id);
    await win.actions.codexReview(task.id, {});
    await expect
      .poll(async () => (await win.turns(task.id)).map(({ status }) => status))
      .toEqual(['completed', 'completed']);
    await win.send(task.id, TWO);
    await win.settled(task.id);
    const all = await ids(win, task.id);
    expect((await win.actions.previewRewind(task.id, all[1], [])).preview.obstacle).toContain('before a review');
    const { threadId } = await win.actions.rewind({ threadId: task.id, turnId: all[1], inFork: true }, []);
    expect([await ids(win, threadId), task.files().file]).toEqual([[all[0]], 'one\n']);
    await win.files.removeWorktree(threadId, true);
    expect(await win.actions.undoRewind(threadId, [])).toMatchObject({ threadId: task.id, writes: [] });
    expect([fs.existsSync(task.root), win.warnings]).toEqual([
      false,
      [expect.stringContaining('no file was restored')],
    ]);
  },
);
