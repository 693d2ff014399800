import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import * as z from 'zod/mini';
import { withLock } from '../../src/base/disk/lock';
import { removeFile, writeFile } from '../../src/git/disk';
import { fileName, RecordStore } from '../../src/threads/storage/recordStore';

function scratch() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'lock-'));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  return folder;
}

/** What a sleep leaves behind: a lock that has not been renewed. */
const age = (file: string) => fs.utimesSync(`${file}.lock`, 0, 0);

test.for(['write', 'removal'])(
  'a %s that slept through losing its lock is decided again, on the new record',
  async (kind) => {
    const storage = scratch();
    const store = new RecordStore(
      storage,
      { noun: 'list', folder: 'lists', schema: z.array(z.string()) },
      expect.unreachable,
    );
    await store.update('a', () => []);
    const file = path.join(storage, 'lists', fileName('a'));
    const other = `const [, file, text] = process.argv;
    const unlock = require('proper-lockfile').lockSync(file); fs.writeFileSync(file, text); unlock();`;
    await store.update('a', (list) => {
      if (list?.length) return [...list, 'mine'];
      age(file);
      execFileSync(process.execPath, ['-e', other, file, JSON.stringify({ version: 1, key: 'a', value: ['theirs'] })]);
      return kind === 'write' ? ['mine'] : null;
    });
    expect(store.get('a')).toEqual(['theirs', 'mine']);
  },
);

test("a holder that lost its lock does not release its successor's", async () => {
  const file = path.join(scratch(), 'file');
  await withLock(file, async ({ confirm }) => {
    confirm();
    fs.rmdirSync(`${file}.lock`);
    fs.mkdirSync(`${file}.lock`);
    expect(confirm).toThrow(/took over/);
  });
  expect(fs.existsSync(`${file}.lock`)).toBe(true);
});

test("a change to the user's files goes no further once its lock is lost", async () => {
  const root = scratch();
  const write = (name: string) => writeFile(root, name, '100644', Buffer.from('ours'));
  await withLock(path.join(root, 'folder'), async () => {
    await write('a');
    fs.rmdirSync(path.join(root, 'folder.lock'));
    await expect(write('b')).rejects.toThrow(/took over/);
    await expect(removeFile(root, 'a')).rejects.toThrow(/took over/);
  });
  expect(fs.readdirSync(root)).toEqual(['a']);
});
