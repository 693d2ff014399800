import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { test as base, expect } from 'vitest';
import * as z from 'zod/mini';
import { Outbox } from '../../src/threads/messages/outbox';
import { AGENCY } from '../../src/threads/storage/agentFormat';
import { BACKLOG } from '../../src/threads/storage/backlogFormat';
import { Drafts } from '../../src/threads/storage/drafts';
import { JOB, TASK, WORKTREE_INTENT } from '../../src/threads/storage/fileFormats';
import { CHOICES, DRAFT, KEEPER, LAUNCH, MESSAGE, QUEUE_OPTIONS, RUN } from '../../src/threads/storage/formats';
import { LANDING_QUEUE } from '../../src/threads/storage/landingFormat';
import { OPERATIONS } from '../../src/threads/storage/operationFormat';
import { HOSTING, TASK_PULL } from '../../src/threads/storage/pullFormat';
import { RecordStore } from '../../src/threads/storage/recordStore';
import { SEEN_FILES } from '../../src/threads/storage/seenFormat';
import { SETTINGS } from '../../src/threads/storage/settingsFormat';
import { ACCOUNT, SIGHTING } from '../../src/threads/storage/sightingFormat';
import { FORMER_WORKTREES } from '../../src/threads/storage/writtenFormat';

const test = base.extend<{ storage: string }>({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's dependencies from this pattern.
  storage: async ({}, use) => {
    const storage = fs.mkdtempSync(path.join(os.tmpdir(), 'migrations-'));
    await use(storage);
    fs.rmSync(storage, { recursive: true });
  },
});

const NOTE = { noun: 'note', folder: 'notes' };
const RELEASES = [
  { ...NOTE, schema: z.string() },
  { ...NOTE, schema: z.object({ text: z.string() }), upgrades: [(text) => ({ text })] },
  { ...NOTE, schema: z.array(z.string()), upgrades: [(text) => ({ text }), ({ text }) => [text]] },
];
const WITHOUT_CLOCK = { since: undefined, fromTurnId: null };
const filesIn = (folder: string) =>
  fs.readdirSync(folder).map((name) => fs.readFileSync(path.join(folder, name), 'utf8'));

test('an older record goes through each later upgrade as it is read, and its file changes only with it', async ({
  storage,
}) => {
  const [first, second, third] = RELEASES.map((format) => new RecordStore(storage, format, expect.unreachable));
  await first.update('a', () => 'one');
  await second.update('b', () => ({ text: 'two' }));
  const before = filesIn(path.join(storage, 'notes'));
  expect([second.get('a'), third.get('a'), third.get('b')]).toEqual([{ text: 'one' }, ['one'], ['two']]);
  expect(filesIn(path.join(storage, 'notes'))).toEqual(before);
  await third.update('a', (lines) => [...lines, 'more']);
  expect(filesIn(path.join(storage, 'notes'))).toContain('{"version":3,"key":"a","value":["one","more"]}');
});

test('a newer record is reported, and is neither replaced nor removed', async ({ storage }) => {
  const warnings: string[] = [];
  const [older, newer] = RELEASES.map((format) => new RecordStore(storage, format, (text) => warnings.push(text)));
  await newer.update('a', () => ({ text: 'precious' }));
  expect(older.get('a')).toBeNull();
  for (const value of ['other', null]) await expect(older.update('a', () => value)).rejects.toThrow(/left as it is/);
  expect(newer.get('a')).toEqual({ text: 'precious' });
  expect(warnings).toEqual([expect.stringContaining('needs a newer version')]);
});

test('a message that version 2 stored opens whole', ({ storage }) => {
  fs.cpSync(path.join(import.meta.dirname, '../fixtures/storage/v2'), storage, { recursive: true });
  const { value } = JSON.parse(filesIn(path.join(storage, 'outbox'))[0]);
  expect(new Outbox(storage, expect.unreachable).get(value.id)).toEqual({ ...value, ...WITHOUT_CLOCK });
});

test('a message that version 3 stored opens whole', ({ storage }) => {
  fs.cpSync(path.join(import.meta.dirname, '../fixtures/storage/v3'), storage, { recursive: true });
  const { value } = JSON.parse(filesIn(path.join(storage, 'outbox'))[0]);
  expect(new Outbox(storage, expect.unreachable).get(value.id)).toEqual(value);
});

test.for([
  ['v4', MESSAGE],
  ['v5', MESSAGE],
  ['v4', DRAFT],
  ['v5-draft', DRAFT],
  ['v5-task', TASK],
  ['v5-fixing', TASK],
  ['v7-stack', TASK],
  ['v6-waiting', DRAFT],
  ['v1-backlog', BACKLOG],
  ['v2-landings', LANDING_QUEUE],
  ['v2-operations', OPERATIONS],
  ['v3-drops', OPERATIONS],
  ['v1-keeper', RUN],
  ['v1-keeper', KEEPER],
  ['v1-sign-in', KEEPER],
  ['v1-sign-in', RUN],
  ['v1-launch', LAUNCH],
  ['v1-sightings', SIGHTING],
  ['v1-sightings', ACCOUNT],
  ['v1-settings', SETTINGS],
  ['v1-viewed', SEEN_FILES],
  ['v1-pulls', TASK_PULL],
  ['v1-pulls', HOSTING],
  ['v2-spare', WORKTREE_INTENT],
  ['v2-spare', JOB],
  ['v1-written', FORMER_WORKTREES],
  ['v1-keeper', QUEUE_OPTIONS],
] as const)('a sample in %s opens whole', ([samples, format], { storage }) => {
  fs.cpSync(path.join(import.meta.dirname, '../fixtures/storage', samples), storage, { recursive: true });
  const { key, value } = JSON.parse(filesIn(path.join(storage, format.folder))[0]);
  expect(new RecordStore(storage, format, expect.unreachable).get(key)).toEqual(value);
});

test('a draft that version 2 stored opens whole, and a change to one part keeps the others', async ({ storage }) => {
  fs.cpSync(path.join(import.meta.dirname, '../fixtures/storage/v2'), storage, { recursive: true });
  const { key, value } = JSON.parse(filesIn(path.join(storage, 'drafts'))[0]);
  const drafts = new Drafts(storage, expect.unreachable);
  expect(drafts.read(key)).toEqual({ ...value, images: [], place: null });
  await drafts.set(key, '');
  expect(drafts.read(key)).toEqual({ ...value, images: [], place: null, text: '' });
  await drafts.update(key, () => ({ edit: null, answers: [], variants: [] }));
  expect(filesIn(path.join(storage, 'drafts'))).toEqual([]);
});

test("a draft with images, and a folder's choices for new threads, open whole", ({ storage }) => {
  fs.cpSync(path.join(import.meta.dirname, '../fixtures/storage/v3'), storage, { recursive: true });
  fs.cpSync(path.join(import.meta.dirname, '../fixtures/storage/v1-choices'), storage, { recursive: true });
  for (const format of [DRAFT, CHOICES]) {
    const { key, value } = JSON.parse(filesIn(path.join(storage, format.folder))[0]);
    const added = format === DRAFT ? { place: null } : {};
    expect(new RecordStore(storage, format, expect.unreachable).get(key)).toEqual({ ...value, ...added });
  }
});

test.for([
  ['v1-agents', AGENCY],
  ['v2-choices', CHOICES],
] as const)('the sample %s, about the tools for agents, opens whole', ([sample, format], { storage }) => {
  fs.cpSync(path.join(import.meta.dirname, '../fixtures/storage', sample), storage, { recursive: true });
  const { key, value } = JSON.parse(filesIn(path.join(storage, format.folder))[0]);
  expect(new RecordStore(storage, format, expect.unreachable).get(key)).toEqual(value);
});

test('a message that version 1 paused opens whole, as paused by the user', ({ storage }) => {
  fs.cpSync(path.join(import.meta.dirname, '../fixtures/storage/v1-paused'), storage, { recursive: true });
  const { version, value } = JSON.parse(filesIn(path.join(storage, 'outbox'))[0]);
  expect([version, value.stage]).toEqual([1, { state: 'held', hold: { type: 'paused' } }]);
  const stage = { state: 'held', hold: { type: 'paused', by: 'user' } };
  expect(new Outbox(storage, expect.unreachable).get(value.id)).toEqual({ ...value, ...WITHOUT_CLOCK, stage });
});
