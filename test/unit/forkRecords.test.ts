import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { COMMENTS } from '../../src/threads/storage/commentFormat';
import {
  JOB,
  SAVED_FILES,
  SCRIPT_CHOICES,
  TASK,
  TURN_FILES,
  UNSAVED_FILES,
} from '../../src/threads/storage/fileFormats';
import { LANDING_QUEUE } from '../../src/threads/storage/landingFormat';
import { OPERATIONS } from '../../src/threads/storage/operationFormat';
import { PORTS } from '../../src/threads/storage/portFormat';
import { TASK_PROCESSES } from '../../src/threads/storage/processFormat';
import { RecordStore } from '../../src/threads/storage/recordStore';

const SAMPLES = path.join(import.meta.dirname, '../fixtures/storage');

/** A sample as it is on disk, and as the store reads it. */
function open(samples: string, format) {
  const storage = path.join(SAMPLES, samples);
  const [name] = fs.readdirSync(path.join(storage, format.folder));
  const { key, value } = JSON.parse(fs.readFileSync(path.join(storage, format.folder, name), 'utf8'));
  return { stored: value, read: new RecordStore(storage, format, expect.unreachable).get(key) };
}

test.for([
  ['v1', TURN_FILES],
  ['v2', TURN_FILES],
  ['v1-saves', SAVED_FILES],
  ['v1-saves', UNSAVED_FILES],
  ['v1-tasks', JOB],
  ['v2-jobs', JOB],
  ['v3-jobs', JOB],
  ['v4-jobs', JOB],
  ['v2-processes', TASK_PROCESSES],
  ['v6-port', TASK],
  ['v1-ports', PORTS],
  ['v1-landings', LANDING_QUEUE],
  ['v1-processes', TASK_PROCESSES],
  ['v1-tasks', SCRIPT_CHOICES],
  ['v2-comments', COMMENTS],
] as const)('the sample of %s opens whole', ([samples, format]) => {
  const { stored, read } = open(samples, format);
  expect(read).toEqual(stored);
});

test("version 1's comments open whole, as the user's own that wait to be sent", () => {
  const { stored, read } = open('v1-tasks', COMMENTS);
  const [{ text, ...comment }] = stored.comments;
  const remarks = [{ id: comment.id, author: { type: 'user' }, text, delivery: { type: 'waiting' } }];
  expect(read).toEqual({ ...stored, comments: [{ ...comment, renamed: null, anchor: null, remarks }], awaited: [] });
});

test("version 1's rewinds open whole, as operations", () => {
  const { stored, read } = open('v1-rewinds', OPERATIONS);
  expect(read).toEqual({
    owner: stored.threadId,
    operations: stored.rewinds.map((each) => ({ ...each, kind: 'rewind' })),
  });
});

const ON_GIT = { id: expect.stringMatching(/^\w{12}$/), target: null, inherited: null };
const asTask = (fork) => ({ ...fork, ...ON_GIT, shared: fork.base.tree, group: null, commit: null });
const asKeeps = (steps, base: string) => steps.map((step) => ({ ...step, kind: 'keep', base }));

test.for(['v3', 'v4'])("%s's record of a worktree opens whole, with its Keeps and updates as operations", (samples) => {
  const { stored, read } = open(samples, TASK);
  const { keeps, updates, ...task } = stored;
  const logged = updates.flatMap(({ from, head, base, shared, keeps: earlier, ...step }) => [
    ...asKeeps(earlier, task.base.tree),
    {
      ...step,
      kind: 'update',
      move: null,
      pending: [],
      landedIn: null,
      inherited: null,
      brought: { root: from, files: shared, base, head },
    },
  ]);
  expect(read).toEqual({
    ...task,
    ...ON_GIT,
    unlogged: [...logged, ...asKeeps(keeps, updates.at(-1)?.base ?? task.base.tree)],
  });
});

test("version 2's record of a worktree opens whole", () => {
  const { stored, read } = open('v2', TASK);
  const { keeps, ...fork } = stored;
  expect(read).toEqual({ ...asTask(fork), unlogged: asKeeps(keeps, fork.base.tree) });
});

test("version 1's record of a worktree opens whole, with its Keep as the one step to undo", () => {
  const { stored, read } = open('v1', TASK);
  const { kept, ...fork } = stored;
  const { whole: _, ...step } = kept;
  const added = { root: fork.sourceRoot, state: 'applied', conflicts: [], left: [], replacedUntil: 0 };
  expect(read).toEqual({ ...asTask(fork), unlogged: asKeeps([{ ...step, ...added }], fork.base.tree) });
});
