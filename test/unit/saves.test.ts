import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { MOST_SAVED, Saves } from '../../src/threads/snapshots/saves';
import { SAVED_FILES, UNSAVED_FILES } from '../../src/threads/storage/fileFormats';
import { RecordStore } from '../../src/threads/storage/recordStore';
import { newRepository } from '../support/repository';
import { scratchFolder } from '../support/scratchCodex';

function twoWindows() {
  const folder = scratchFolder('saves');
  const storage = path.join(folder, 'storage');
  const [one, other] = [0, 1].map(() => new Saves(storage, expect.unreachable));
  onTestFinished(async () => {
    await Promise.all([one.dispose(), other.dispose()]);
    fs.rmSync(folder, { recursive: true });
  });
  const { root } = newRepository(path.join(folder, 'shop'));
  return { folder, storage, root, one, other, at: (name: string) => path.join(root, name) };
}

test('a save is known in every window by its real path, within a bound, until its checkout has gone', async () => {
  const { folder, storage, root, one, other, at } = twoWindows();
  const saves = Array.from({ length: MOST_SAVED }, (_, n) => ({ file: at(`old${n}`), at: 1 }));
  await new RecordStore(storage, SAVED_FILES, expect.unreachable).update(root, () => ({ root, saves }));
  fs.symlinkSync(root, path.join(folder, 'link'));
  await one.note(at('.env'), 5);
  await one.note(path.join(folder, 'link/.env'), 7);
  expect([other.savedIn(root, 2), other.savedIn(root).length]).toEqual([[{ file: at('.env'), at: 7 }], MOST_SAVED]);
  fs.rmSync(root, { recursive: true });
  await other.prune();
  expect(one.savedIn(root)).toEqual([]);
});

test('unsaved files count in every window, until theirs has closed, died or fallen silent', async () => {
  const { storage, root, one, other, at } = twoWindows();
  await one.setUnsaved([at('a'), '/elsewhere']);
  expect(await other.unsavedIn(root, [at('b')])).toEqual(['b', 'a']);
  const records = new RecordStore(storage, UNSAVED_FILES, expect.unreachable);
  records.refresh();
  const [open] = records.values();
  await records.update('died', () => ({ ...open, id: 'died', pid: spawnSync('true').pid }));
  await records.update('silent', () => ({ ...open, id: 'silent', at: 0 }));
  await one.dispose();
  expect(other.unsaved()).toEqual([]);
  await other.prune();
  expect(fs.readdirSync(path.join(storage, UNSAVED_FILES.folder))).toEqual([]);
});
