import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { gate } from '../support/scriptedModel';
import { taskProject } from '../support/tasks';
import { type TestWindow, test, type World } from '../support/world';

const WRITE = { access: 'workspace-write' };
const names = (list: { path: string }[]) => list.map((each) => each.path).sort();
const lastId = async (win: TestWindow, threadId: string) => (await win.turns(threadId)).at(-1).id;

/** Starts a turn whose command goes on until `finish` is called. Nothing tells that the command only waits. */
async function startWaiting(world: World, win: TestWindow, first: string, request: object) {
  const go = path.join(world.scratch.root, 'go');
  const command = `${first}; sh -c 'until [ -e ${go} ]; do sleep 0.05; done'`;
  world.model.steps('wait', (reply) => reply.run(command, { yield_time_ms: 30_000 }));
  const threadId = await win.start('wait', request);
  await win.item(threadId, { type: 'command' });
  const turnId = await lastId(win, threadId);
  await expect.poll(() => win.files.hasStartSnapshot(threadId, turnId)).toBe(true);
  return { threadId, turnId, finish: () => fs.writeFileSync(go, '') };
}

test('a save in another window stays, what is not known is marked, and that can be left out', async ({
  world,
  win,
}) => {
  const source = taskProject(world);
  const { saves } = world.open().files;
  const { threadId, turnId, finish } = await startWaiting(world, win, 'touch own', WRITE);
  source.write({ file: 'saved\n', outside: 'by another editor' });
  await saves.note(path.join(source.root, 'file'));
  finish();
  await win.settled(threadId);

  expect((await win.actions.previewRewind(threadId, turnId, [])).preview).toMatchObject({
    files: [
      { path: 'outside', unknown: true },
      { path: 'own', unknown: false },
    ],
    notes: expect.arrayContaining(['Your changes to file stay.']),
  });
  expect(win.parts.records.turns.get(turnId).threadId).toBe(threadId);
  const request = { threadId, turnId, conversation: false };
  await expect(win.actions.rewind({ ...request, leaveOut: ['outsid'] }, [])).rejects.toThrow('outsid is not among');
  await saves.setUnsaved([path.join(source.root, 'own')]);
  expect(await win.actions.rewind({ ...request, leaveOut: true }, [])).toMatchObject({
    writes: [],
    conflicts: [{ path: 'own', reason: 'unsaved' }],
  });
  await saves.setUnsaved([]);
  await win.actions.finishRewind(threadId, []);
  expect(source.git('status', '--porcelain')).toBe(' M file\n?? outside');
});

test('a read-only thread has changed nothing, and each thread in a checkout shows its own changes', async ({
  world,
  win,
}) => {
  const source = taskProject(world);
  const reader = await startWaiting(world, win, 'cat file', { access: 'read-only' });
  const writer = await win.converse(['$ seq 3 >> file'], WRITE);
  await win.files.turnChanges(writer, await lastId(win, writer));
  source.write({ mine: '1' });
  reader.finish();
  await win.settled(reader.threadId);

  const graph = win.views.graph(reader.threadId);
  world.onClose(() => graph.dispose());
  expect((await graph.detail(reader.threadId, reader.turnId)).files).toEqual([]);
  expect(await win.files.liveChanges(reader.threadId)).toMatchObject({
    changes: [],
    shares: { thread: ['file'], user: ['mine'] },
  });
  expect((await win.files.liveChanges(writer)).changes).toMatchObject([{ path: 'file', lines: { added: 3 } }]);
  expect((await win.actions.previewRewind(reader.threadId, reader.turnId, [])).writes).toEqual([]);
});

test("what is written after a turn's last command has ended is the user's", async ({ world, model, win }) => {
  const source = taskProject(world);
  const answer = gate();
  model.steps(
    'build',
    (reply) => reply.run('touch b$((1))'),
    (reply) => reply.sayAround('Built.', answer.opened),
  );
  const threadId = await win.start('build', WRITE);
  await win.item(threadId, { type: 'command', status: 'completed' });
  const ended = Date.now();
  // The file system's clock runs a little behind.
  const touch = () => {
    source.write({ mine: '1' });
    return Math.floor(fs.statSync(path.join(source.root, 'mine')).ctimeMs);
  };
  await expect.poll(touch).toBeGreaterThan(ended);
  answer.open();
  await win.settled(threadId);
  expect(names((await win.files.turnChanges(threadId, await lastId(win, threadId))).changes)).toEqual(['b1']);
});

test('a turn whose server was killed gets an approximate end, and can be rewound', async ({ world }) => {
  const win = world.open({ kept: false });
  const source = taskProject(world);
  const { threadId, turnId, finish } = await startWaiting(world, win, 'echo half > file', WRITE);
  await expect.poll(() => source.files().file).toBe('half\n');
  win.faults.signal('SIGKILL');
  finish();
  await expect.poll(() => win.parts.records.turns.get(turnId).end?.approximate).toBe(true);
  expect((await win.actions.previewRewind(threadId, turnId, [])).preview.notes.join()).toContain('approximate');
  await win.actions.rewind({ threadId, turnId, conversation: false }, []);
  expect(source.files().file).toBe('old\n');
});
