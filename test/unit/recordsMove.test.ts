import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { Git } from '../../src/git/git';
import { Store } from '../../src/git/store/store';
import { NO_DRAFT } from '../../src/model/messages/draft';
import { Attachments } from '../../src/threads/storage/attachments';
import { Drafts } from '../../src/threads/storage/drafts';
import * as fileFormats from '../../src/threads/storage/fileFormats';
import * as formats from '../../src/threads/storage/formats';
import { folderInUse, moveRecords } from '../../src/threads/storage/move/move';
import { OPERATIONS } from '../../src/threads/storage/operationFormat';
import { TASK_PROCESSES } from '../../src/threads/storage/processFormat';
import { encode, type Format, fileName, RecordStore } from '../../src/threads/storage/recordStore';
import { SETTINGS } from '../../src/threads/storage/settingsFormat';

const { DRAFT, MESSAGE } = formats;
const { TURN_FILES, TASK } = fileFormats;
const SAMPLES = path.join(import.meta.dirname, '../fixtures/storage');
const FORMATS = Object.values({
  ...formats,
  ...fileFormats,
  OPERATIONS,
  SETTINGS,
  TASK_PROCESSES,
}).filter((each) => 'folder' in each) as Format<unknown>[];
const CHANGES = ['mkdir', 'rename', 'rm', 'unlink', 'symlink', 'chmod', 'copyFile', 'utimes', 'open'];

afterEach(() => void vi.restoreAllMocks());

function places() {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'move-')));
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  return { root, old: path.join(root, 'editor/home'), shared: path.join(root, 'records/home') };
}

function write(file: string, text: string, seconds = 1000) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text);
  fs.utimesSync(file, seconds, seconds);
}
const put = <T>(storage: string, format: Format<T>, key: string, value: T, seconds?: number) =>
  write(path.join(storage, format.folder, fileName(key)), encode(format, key, value), seconds);

function all<T>(storage: string, format: Format<T>) {
  const store = new RecordStore(storage, format, expect.unreachable);
  store.refresh();
  return store.values();
}
const sample = <T>(name: string, format: Format<T>) => all(path.join(SAMPLES, name), format)[0];
const message = (id: string, more = {}) => ({ ...sample('v5', MESSAGE), id, clientId: id, text: id, ...more });

/**
 * From the change numbered `killAt` on, none reaches the disk, not even one that would clean up. With `apart`, the editor's
 * folder is on another file system. Returns whether the kill came.
 */
async function move({ old, shared }: ReturnType<typeof places>, { apart = false, killAt = Infinity } = {}) {
  let count = 0;
  const intercept = (owner, name: string) => {
    const real = owner[name];
    vi.spyOn(owner, name).mockImplementation((...args) => {
      const fail = (code: string) => {
        const error = Object.assign(new Error(code), { code });
        if (owner === fs.promises) return Promise.reject(error);
        throw error;
      };
      if (count++ >= killAt) return fail('KILLED');
      const crosses = name.startsWith('rename') && args[0].startsWith(old) !== args[1].startsWith(old);
      return apart && crosses ? fail('EXDEV') : real(...args);
    });
  };
  for (const name of CHANGES) intercept(fs.promises, name);
  for (const name of CHANGES.filter((each) => each !== 'open')) intercept(fs, `${name}Sync`);
  await moveRecords(old, shared)
    .catch((error) => count > killAt || Promise.reject(error))
    .finally(() => vi.restoreAllMocks());
  return count > killAt;
}

test.for([false, true])('every frozen sample opens whole after the move (two file systems: %s)', async (apart) => {
  for (const name of fs.readdirSync(SAMPLES)) {
    const at = places();
    fs.cpSync(path.join(SAMPLES, name), at.old, { recursive: true });
    await move(at, { apart });
    const opened = (storage: string) => FORMATS.flatMap((format) => all(storage, format));
    expect(opened(at.shared), name).toEqual(opened(path.join(SAMPLES, name)));
    expect([at.shared, path.dirname(at.shared)].map((folder) => fs.statSync(folder).mode & 0o777)).toEqual([
      0o700, 0o700,
    ]);
    expect(folderInUse(at.old, at.shared)).toBe(at.shared);
  }
});

test.for([
  { apart: false, second: false },
  { apart: false, second: true },
  { apart: true, second: true },
])('a kill at any step loses and doubles nothing, while an older keeper goes on: %o', async ({ apart, second }) => {
  let killAt = 0;
  for (let killed = true; killed; killAt++) {
    const at = places();
    const { old, shared } = at;
    put(old, MESSAGE, 'waiting', message('waiting'));
    put(old, DRAFT, 'thread', { ...NO_DRAFT, text: 'mine' }, 2000);
    write(path.join(old, 'attachments/image.png'), 'image');
    write(path.join(old, 'snapshots/store/mine'), 'object');
    if (second) {
      put(shared, MESSAGE, 'theirs', message('theirs'));
      put(shared, DRAFT, 'thread', { ...NO_DRAFT, text: 'theirs' });
      write(path.join(shared, 'snapshots/store/theirs'), 'object');
    }
    killed = await move(at, { apart, killAt });

    // The keeper delivers the message if it can see it, and saves another.
    const waiting = path.join(old, MESSAGE.folder, fileName('waiting'));
    const delivered = fs.existsSync(waiting);
    fs.rmSync(waiting, { force: true });
    put(old, MESSAGE, 'later', message('later'));
    await move(at, { apart });

    const found = {
      messages: all(shared, MESSAGE)
        .map(({ id }) => id)
        .sort(),
      drafts: all(shared, DRAFT).map(({ text }) => text),
      objects: fs.readdirSync(path.join(shared, 'snapshots/store')),
      image: fs.readFileSync(path.join(old, 'attachments/image.png'), 'utf8'),
      link: fs.realpathSync(old),
      left: [old, shared].flatMap((folder) => fs.readdirSync(path.dirname(folder))),
    };
    expect(found, `killed at step ${killAt}`).toEqual({
      messages: ['later', ...(second ? ['theirs'] : []), ...(delivered ? [] : ['waiting'])],
      drafts: [second ? 'theirs\n\nmine' : 'mine'],
      objects: second ? ['mine', 'theirs'] : ['mine'],
      image: 'image',
      link: shared,
      left: ['home', 'home'],
    });
  }
  expect(killAt).toBeGreaterThan(second ? 20 : 6);
});

test('a window that was open before the move shares its records with a new one, and a later start changes nothing', async () => {
  const at = places();
  const before = new RecordStore(at.old, MESSAGE, expect.unreachable);
  before.watch();
  onTestFinished(() => before.dispose());
  await Promise.all([moveRecords(at.old, at.shared), moveRecords(at.old, at.shared)]);
  await before.update('old', () => message('old'));
  await new RecordStore(at.shared, MESSAGE, expect.unreachable).update('new', () => message('new'));
  await expect.poll(() => before.values().length).toBe(2);
  expect(all(at.shared, MESSAGE)).toHaveLength(2);
  expect(await move(at, { killAt: 0 })).toBe(false);
});

test('records stay in use where they are if the disk has no room for their snapshots', async () => {
  const at = places();
  write(path.join(at.old, 'snapshots/store/object'), 'object');
  put(at.old, MESSAGE, 'waiting', message('waiting'));
  fs.mkdirSync(path.dirname(at.shared));
  const full = move(at, { apart: true });
  vi.mocked(fs.promises.copyFile).mockRejectedValue(new Error('ENOSPC'));
  await expect(full).rejects.toThrow('ENOSPC');
  expect(all(folderInUse(at.old, at.shared), MESSAGE)).toHaveLength(1);
});

test.for([500, 2000])('of a record that both editors have, each side’s work stays (written at %i)', async (seconds) => {
  const at = places();
  const both = <T>(format: Format<T>, mine: T, theirs: T) => {
    put(at.old, format, 'key', mine, seconds);
    put(at.shared, format, 'key', theirs);
  };
  const accepted = message('key', { stage: { state: 'accepted', turnId: 'turn' } });
  both(MESSAGE, accepted, message('key', { stage: { state: 'queued', entryId: null } }));
  const draft = (text: string) => ({ ...NO_DRAFT, images: [text], edit: { messageId: text, before: '', text } });
  both(DRAFT, draft('mine'), draft('theirs'));
  const turn = sample('v2', TURN_FILES);
  both(TURN_FILES, { ...turn, end: null }, { ...turn, start: null });
  const history = sample('v1-rewinds', OPERATIONS);
  const rewinds = (...ids: string[]) => ({
    ...history,
    operations: ids.map((id) => ({ ...history.operations[0], turnIds: [id] })),
  });
  both(OPERATIONS, rewinds('both', 'mine'), rewinds('both', 'theirs'));
  const fork = sample('v2', TASK);
  const keeps = (...times: number[]) => ({
    ...fork,
    unlogged: times.map((time) => ({ ...fork.unlogged[0], at: time })),
  });
  both(TASK, keeps(1, seconds), keeps(1, 1000));
  await move(at);

  expect(all(at.shared, MESSAGE)).toEqual([accepted]);
  const [{ text, edit, images }] = all(at.shared, DRAFT);
  expect([[text, edit?.text].sort(), images.sort()]).toEqual([
    ['mine', 'theirs'],
    ['mine', 'theirs'],
  ]);
  expect(all(at.shared, TURN_FILES)).toEqual([turn]);
  expect(
    all(at.shared, OPERATIONS)[0]
      .operations.flatMap(({ turnIds }) => turnIds)
      .sort(),
  ).toEqual(['both', 'mine', 'theirs']);
  expect(all(at.shared, TASK)).toEqual([keeps(1, Math.min(seconds, 1000), Math.max(seconds, 1000))]);
});

test('two stores of one repository become one that has the files, and the private permissions, of both', async () => {
  const at = places();
  const git = new Git({ env: { PATH: process.env.PATH, HOME: at.root }, trusted: () => true });
  const storeIn = (storage: string) => new Store(git, path.join(storage, 'snapshots/store'));
  const ids: string[] = [];
  for (const storage of [at.old, at.shared]) {
    const store = storeIn(storage);
    await store.create();
    const id = await store.write(Buffer.from(storage));
    await store.privateFiles.note('/checkout', [{ path: 'key', id, permissions: 0o600 }]);
    await store.prune([await store.treeOf([['key', { mode: '100644', id }]])], 0, 0);
    ids.push(id);
  }
  await move(at, { apart: true });
  const store = storeIn(at.shared);
  await store.run(['fsck', '--no-dangling']);
  const permissionsOf = await store.privateFiles.lookUp();
  expect((await Promise.all(ids.map((id) => store.read(id)))).map(String)).toEqual([at.old, at.shared]);
  expect(ids.map((id) => permissionsOf('key', id))).toEqual([0o600, 0o600]);
});

test('a waiting message keeps its own data when both editors used one name, and pruning spares a draft’s image', async () => {
  const at = places();
  const [data, image] = ['report.txt', 'image.png'].map((name) => path.join(at.old, 'attachments', name));
  write(data, 'mine');
  write(image, 'image');
  write(path.join(at.shared, 'attachments/report.txt'), 'theirs');
  fs.chmodSync(path.join(at.shared, 'attachments'), 0o700);
  put(at.old, MESSAGE, 'data', message('data', { text: JSON.stringify(data) }));
  put(at.old, DRAFT, 'thread', { ...NO_DRAFT, images: [image] });
  await move(at);
  expect(fs.readFileSync(JSON.parse(all(at.shared, MESSAGE)[0].text), 'utf8')).toBe('mine');
  expect(fs.readFileSync(path.join(at.shared, 'attachments/report.txt'), 'utf8')).toBe('theirs');
  await new Attachments(at.shared, new Drafts(at.shared, expect.unreachable)).save('new', 'txt', Buffer.from('new'));
  expect(fs.readdirSync(path.dirname(image))).toEqual(['image.png', 'new.txt']);
});
